//! Names the things that are mistaken for SPIR-V.

use super::DecodeError;

/// What it is, and what to do about it.
type Kind = (&'static str, &'static str);

const DXIL: Kind = ("DXIL or DXBC", "compile its source with `dxc -spirv`");
const LLVM: Kind = ("LLVM IR", "translate it with `llvm-spirv`");
const ARCHIVE: Kind = ("a compressed file", "unpack it first");

const SIGNATURES: [(&[u8], Kind); 9] = [
    (b"DXBC", DXIL),
    (b"DXIL", DXIL),
    (b"BC\xc0\xde", LLVM),
    (b"\x1f\x8b", ARCHIVE),
    (b"PK\x03\x04", ARCHIVE),
    (b"\x28\xb5\x2f\xfd", ARCHIVE),
    (b"\xfd7zXZ", ARCHIVE),
    (b"\x7fELF", ("an ELF file", "extract the module from it")),
    (
        b"\xff\xfe\x03\x00\x02\x00#\x00\x07\x00",
        (
            "a binary that PowerShell's `>` has turned into text, which loses bytes",
            "have the compiler write the file itself",
        ),
    ),
];

/// The first row with a phrase in the text wins, so languages that quote others come first.
const PHRASES: [(&[&str], Kind); 12] = [
    (
        &["version https://git-lfs"],
        ("a Git LFS pointer", "fetch the file with `git lfs pull`"),
    ),
    (
        &["// Id's are bound by"],
        (
            "glslang's listing, which no assembler reads",
            "give the binary, or the output of spirv-dis",
        ),
    ),
    (
        &["module, <id> bound of"],
        (
            "RenderDoc's listing, which no assembler reads",
            "save the shader's binary from RenderDoc, and give that",
        ),
    ),
    (
        &["= OpType", "= OpLabel", "= OpLoad ", "OpFunctionEnd"],
        (
            "a part of a module's assembly",
            "give all of it, from its OpCapability and OpMemoryModel on",
        ),
    ),
    (&["!dx.", "@dx.op."], DXIL),
    (&["target triple = ", "; ModuleID = "], LLVM),
    (
        &["#version ", "gl_Position", "gl_Frag", "layout(", "layout ("],
        ("GLSL source", "compile it with `glslangValidator -V`"),
    ),
    (
        &["<metal_stdlib>"],
        ("Metal source", "give the module that it was made from"),
    ),
    (
        &["@vertex", "@fragment", "@compute"],
        ("WGSL source", "compile it with naga or tint"),
    ),
    (
        &["__kernel ", "kernel void ", "get_global_id("],
        (
            "OpenCL C source",
            "compile it with `clang --target=spirv64`",
        ),
    ),
    (
        &[
            "SV_",
            "[numthreads",
            "[shader(",
            "cbuffer ",
            ": register(",
            "float4 ",
        ],
        ("HLSL source", "compile it with `dxc -spirv`"),
    ),
    (
        &["void main()"],
        ("GLSL or HLSL source", "compile it to SPIR-V first"),
    ),
];

pub fn by_signature(bytes: &[u8]) -> Option<DecodeError> {
    let &(_, (what, advice)) = SIGNATURES.iter().find(|row| bytes.starts_with(row.0))?;
    Some(DecodeError::Foreign { what, advice })
}

pub fn by_phrases(text: &str) -> Option<DecodeError> {
    // A binary may well embed source code.
    if text.contains('\0') {
        return None;
    }
    let &(_, (what, advice)) = PHRASES
        .iter()
        .find(|(phrases, _)| phrases.iter().any(|phrase| text.contains(phrase)))?;
    Some(DecodeError::Foreign { what, advice })
}
