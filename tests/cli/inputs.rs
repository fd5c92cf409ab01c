//! Every form of input and output, invalid modules, and the limits.

use std::fmt::Write;
use std::fs::File;
use std::process::Command;

use crate::sandbox::{EXECUTABLE, INPUT, OUTPUT, Run, SHADER, Sandbox, assemble, binary, contains};

const NEEDLE: &str = "grep -q needle";

/// Finds only the very bytes of the input interesting, so no search is worth its time.
const SAME: [&str; 4] = [
    "--test",
    r#"cmp -s "$SANDBOX/shader.spv""#,
    "--only",
    "debug-info",
];

/// As spirv-dis writes it, with gaps in the ids and slack in the bound.
const ASSEMBLY: &str = r#"; SPIR-V
; Version: 1.3
; Generator: Khronos Glslang Reference Front End; 11
; Bound: 90
; Schema: 0
               OpCapability Shader
               OpCapability Linkage
               OpMemoryModel Logical GLSL450
               OpName %77 "needle é"
               OpName %40 "hay"
         %77 = OpTypeFloat 32
         %40 = OpTypeBool
"#;

#[rustfmt::skip]
const WORDS: [u32; 25] = [
    0x0723_0203, 0x0001_0300, 0x0008_000b, 90, 0,
    0x0002_0011, 1,
    0x0002_0011, 5,
    0x0003_000e, 0, 1,
    0x0005_0005, 77, 0x6465_656e, 0xc320_656c, 0xa9,
    0x0003_0005, 40, 0x0079_6168,
    0x0003_0016, 77, 32,
    0x0002_0014, 40,
];

fn bytes(words: &[u32]) -> Vec<u8> {
    bytemuck::cast_slice(words).to_vec()
}

fn rows<T>(items: &[T], width: usize, row: impl Fn(usize, &[T]) -> String) -> String {
    let rows = items.chunks(width).enumerate();
    rows.map(|(index, items)| row(index * width, items) + "\n")
        .collect()
}

fn joined<T>(items: &[T], separator: &str, item: impl Fn(&T) -> String) -> String {
    items.iter().map(item).collect::<Vec<_>>().join(separator)
}

/// [`WORDS`] in each form.
fn forms() -> Vec<(&'static str, Vec<u8>)> {
    let little: Vec<u8> = WORDS.iter().flat_map(|word| word.to_le_bytes()).collect();
    let windows = format!("\u{feff}{}", ASSEMBLY.replace('\n', "\r\n"));
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let words = rows(&WORDS, 8, |_, row| {
        joined(row, "", |word| format!("{word:#010x},"))
    });
    let c_bytes = joined(&little, ", ", |byte| format!("{byte:#04x}"));
    let digits = |bytes: &[u8]| joined(bytes, "", |byte| format!("{byte:02x}"));
    let xxd = rows(&little, 16, |at, row| {
        let pairs: Vec<_> = row.chunks(2).map(digits).collect();
        format!("{at:08x}: {:39}  ab cd", pairs.join(" "))
    });
    vec![
        ("little-endian", little.clone()),
        (
            "big-endian",
            WORDS.iter().flat_map(|word| word.to_be_bytes()).collect(),
        ),
        ("assembly", ASSEMBLY.into()),
        ("CRLF", ASSEMBLY.replace('\n', "\r\n").into()),
        ("BOM", windows.clone().into()),
        ("UTF-16LE", utf16(&windows, u16::to_le_bytes)),
        ("UTF-16BE", utf16(&windows, u16::to_be_bytes)),
        (
            "hex words",
            joined(&WORDS, " ", |word| format!("{word:08x}")).into(),
        ),
        (
            "hex bytes",
            joined(&little, " ", |byte| format!("{byte:02X}")).into(),
        ),
        ("glslang -x", format!("\t// 1112.0.0\n{words}").into()),
        (
            "UTF-16 hex",
            utf16(&format!("\u{feff}{words}"), u16::to_le_bytes),
        ),
        (
            "glslang --vn",
            format!("\t// 1112.0.0\n\t #pragma once\nconst uint32_t a[] = {{\n{words}}};\n").into(),
        ),
        (
            "xxd -i",
            format!("unsigned char a[] = {{\n{c_bytes}\n}};\nunsigned int a_len = 100;\n").into(),
        ),
        ("xxd -p", rows(&little, 30, |_, row| digits(row)).into()),
        ("xxd", xxd.into()),
    ]
}

fn sandbox_with(words: &[u32]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(INPUT, bytes(words));
    sandbox
}

#[track_caller]
fn convert(sandbox: &Sandbox, arguments: &[&str]) {
    sandbox.run(&[arguments, &SAME].concat()).succeeds();
}

/// Runs `script` in a shell whose memory is capped, with the executable as `$0`.
fn capped(sandbox: &Sandbox, script: &str) -> Run {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -v 800000 && {script}"), EXECUTABLE]);
    // Each thread's arena would count against the cap.
    shell
        .env("MALLOC_ARENA_MAX", "1")
        .env("RAYON_NUM_THREADS", "2");
    shell.current_dir(sandbox.path("")).output().unwrap().into()
}

#[test]
fn every_form_gives_the_same_words() {
    let sandbox = sandbox_with(&WORDS);
    for (name, contents) in forms() {
        sandbox.write(name, contents);
        convert(&sandbox, &[name, "-o", OUTPUT]);
        assert_eq!(sandbox.read(OUTPUT), bytes(&WORDS), "{name}");
    }
}

#[test]
fn every_form_on_standard_input_gives_the_same_result() {
    let sandbox = sandbox_with(&WORDS);
    sandbox.reduce(NEEDLE, &[]).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
    for (name, contents) in forms() {
        sandbox.write("form", contents);
        let mut command = sandbox.command(&["-", "--test", NEEDLE, "-o", name]);
        command.stdin(File::open(sandbox.path("form")).unwrap());
        Run::from(command.output().unwrap()).succeeds();
        assert_eq!(sandbox.read(name), sandbox.read(OUTPUT), "{name}");
    }
}

#[test]
fn other_languages_are_named() {
    let sandbox = Sandbox::new();
    for (contents, name) in [
        (&include_bytes!("../../corpus/demo.frag")[..], "GLSL source"),
        (include_bytes!("../../corpus/particles.hlsl"), "HLSL source"),
        (include_bytes!("../../corpus/sparse.cl"), "OpenCL C"),
        (b"DXBC\x01\x02\x00\x00", "DXIL"),
        (
            b"; a shader\ntarget triple = \"dxil-ms-dx\"\n!dx.version = !{!0}",
            "DXIL",
        ),
        (b"BC\xc0\xde\x35\x14", "LLVM"),
        (b"\x1f\x8b\x08\x00", "compressed"),
        (b"Dear all,", "magic number"),
    ] {
        sandbox.write(INPUT, contents);
        sandbox.reduce("true", &[]).fails(1, &[INPUT, name]);
    }
}

#[test]
fn a_mistake_in_assembly_has_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write(INPUT, ASSEMBLY.replace("OpTypeBool", "OpTypeBoole"));
    sandbox
        .reduce("true", &[])
        .fails(1, &["line 12", "OpTypeBoole"]);
}

#[test]
fn the_outputs_name_chooses_its_form() {
    let sandbox = sandbox_with(&WORDS);
    convert(&sandbox, &[INPUT, "-o", "a.spvasm"]);
    assert_eq!(sandbox.read("a.spvasm"), ASSEMBLY.as_bytes());
    convert(&sandbox, &["a.spvasm", "-o", "a.txt"]);
    assert_eq!(sandbox.read("a.txt"), bytes(&WORDS));
}

#[test]
fn the_test_can_take_assembly() {
    let sandbox = Sandbox::new();
    sandbox
        .reduce("grep -q OpFMul", &[])
        .fails(1, &["not interesting"]);
    let test = "grep -q 'OpName %[0-9]* .needle'";
    sandbox.reduce(test, &["--test-format", "asm"]).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
    assert!(sandbox.read(OUTPUT).starts_with(&bytes(&WORDS[..1])));

    sandbox.write(INPUT, bytes(&invalid_modules()[2]));
    let flags = [
        "--test-format",
        "asm",
        "--no-validate",
        "--only",
        "debug-info",
    ];
    sandbox.reduce("grep -q 0x0002fff0", &flags).succeeds();
}

/// With a wrong type, an undefined id, an unknown opcode and a missing end.
fn invalid_modules() -> [Vec<u32>; 4] {
    [
        assemble(&SHADER.replace("OpFMul", "OpIMul")),
        assemble(&SHADER.replace("%sum %sum", "%lost %lost")),
        [assemble(SHADER), vec![2 << 16 | 0xfff0, 7]].concat(),
        assemble(&SHADER.replace("OpFunctionEnd", "")),
    ]
}

#[test]
fn an_invalid_module_needs_no_validate() {
    for words in invalid_modules() {
        let sandbox = sandbox_with(&words);
        sandbox
            .reduce(NEEDLE, &[])
            .fails(1, &["not valid", "--no-validate", "--validator"]);
        sandbox.reduce(NEEDLE, &["--no-validate"]).succeeds();
        sandbox.assert_reduced_to_needle(OUTPUT);
    }
}

#[test]
fn an_invalid_module_survives_assembly() {
    for words in invalid_modules() {
        let sandbox = sandbox_with(&words);
        convert(&sandbox, &[INPUT, "--no-validate", "-o", "a.spvasm"]);
        convert(&sandbox, &["a.spvasm", "--no-validate", "-o", OUTPUT]);
        assert_eq!(sandbox.read(OUTPUT), bytes(&words));
    }
}

#[test]
fn the_users_validator_replaces_the_embedded_one() {
    let sandbox = sandbox_with(&invalid_modules()[2]);
    sandbox.script("val.sh", r#"[ "$1" = --new ] && grep -q hay "$2""#);
    sandbox
        .reduce(NEEDLE, &["--validator", "./val.sh --new"])
        .succeeds();
    let result = sandbox.read(OUTPUT);
    assert!(contains(&result, "needle") && contains(&result, "hay"));
    assert!(result.len() < sandbox.read(INPUT).len());
}

#[test]
fn the_users_validator_gets_a_binary_whatever_the_test_gets() {
    let sandbox = Sandbox::new();
    let flags = ["--validator", "! grep -q OpName {}", "--test-format", "asm"];
    sandbox
        .reduce("grep -q 'OpName.*needle'", &flags)
        .succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn the_users_validator_can_refuse_the_input_or_be_missing() {
    let sandbox = Sandbox::new();
    sandbox.script("val.sh", "echo too old >&2; exit 1");
    sandbox
        .reduce(NEEDLE, &["--validator", "./val.sh"])
        .fails(1, &["too old", "--no-validate"]);
    sandbox
        .reduce(NEEDLE, &["--validator", "./lost.sh"])
        .fails(1, &["validator", "lost.sh"]);
    assert!(!sandbox.path(OUTPUT).exists());
}

#[test]
fn too_many_bytes_are_refused() {
    let sandbox = Sandbox::new();
    let sparse = File::create(sandbox.path("huge")).unwrap();
    sparse.set_len(4 << 30).unwrap();
    for input in ["huge", "/dev/zero", "- < /dev/zero"] {
        capped(&sandbox, &format!(r#""$0" {input} --test true -o out"#)).fails(1, &["256 MiB"]);
    }
}

#[test]
fn a_huge_bound_allocates_nothing_huge() {
    let script = format!(r#""$0" {INPUT} --test '{NEEDLE}' -j 1"#);
    let text = |id: u32| ASSEMBLY.replace("%77", &format!("%{id}"));
    let sandbox = Sandbox::new();
    sandbox.write(INPUT, text(4_194_302));
    capped(&sandbox, &script).succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);

    let mut words = WORDS;
    words[3] = u32::MAX;
    for input in [
        text(4_194_303).into(),
        text(4_000_000_000).into(),
        bytes(&words),
    ] {
        sandbox.write(INPUT, input);
        capped(&sandbox, &script).fails(1, &["id bound", "4194303"]);
    }
}

#[test]
fn an_id_far_beyond_the_bound_allocates_nothing_huge() {
    let mut words = WORDS;
    (words[13], words[21]) = (u32::MAX, u32::MAX);
    let sandbox = sandbox_with(&words);
    capped(
        &sandbox,
        &format!(r#""$0" {INPUT} --test '{NEEDLE}' -j 1 --no-validate"#),
    )
    .succeeds();
    sandbox.assert_reduced_to_needle(OUTPUT);
}

/// The shader with `count` selections, each inside the last or after it.
fn selections(count: usize, nested: bool) -> Vec<u8> {
    let mut code = String::new();
    for n in 0..count {
        write!(
            code,
            "OpSelectionMerge %merge{n} None\nOpBranchConditional %true %then{n} %merge{n}\n"
        )
        .unwrap();
        let (first, second) = if nested {
            ("merge", "then")
        } else {
            ("then", "merge")
        };
        write!(
            code,
            "%{first}{n} = OpLabel\nOpReturn\n%{second}{n} = OpLabel\n"
        )
        .unwrap();
    }
    let constants = "%bool = OpTypeBool\n%true = OpConstantTrue %bool\n%main =";
    binary(
        &SHADER
            .replace("%main =", constants)
            .replace("OpReturn", &(code + "OpReturn")),
    )
}

fn nested_types(depth: usize) -> Vec<u8> {
    let mut types = "%type0 = OpTypeBool\n".to_owned();
    for n in 0..depth {
        writeln!(types, "%type{} = OpTypeStruct %type{n}", n + 1).unwrap();
    }
    binary(&SHADER.replace("%main =", &(types + "%main =")))
}

#[test]
fn deep_nesting_is_refused() {
    let sandbox = Sandbox::new();
    for (input, cause) in [
        (selections(1024, true), "control flow nests 1024 deep"),
        (nested_types(1024), "types nest 1024 deep"),
    ] {
        sandbox.write(INPUT, input);
        capped(&sandbox, &format!(r#""$0" {INPUT} --test true"#)).fails(1, &[cause, "1023"]);
    }
    for input in [
        selections(1023, true),
        selections(2000, false),
        nested_types(1023),
    ] {
        sandbox.write(INPUT, input);
        sandbox
            .reduce("false", &["--no-validate"])
            .fails(1, &["not interesting"]);
    }
}
