//! Small shaders in assembly, with what they must give or why they are undefined.

mod addresses;
mod concurrency;
mod fragments;
mod hostile;
mod images;
mod memory;
mod presumed;
mod subgroups;
mod uniformity;
mod values;

use super::*;
use crate::ir::Module;
use crate::khronos::{Rules, Tools};
use crate::pipeline::{Binding, Results};

const OUT: Binding = Binding {
    set: 0,
    binding: 0,
    element: 0,
};

/// `%out` is a buffer of words at [`OUT`]. `%u264` and `%u72` are the semantics that order
/// Workgroup memory and buffers, and `%u1` and `%u2` the scopes of the device and the workgroup.
const DECORATIONS: &str = "OpDecorate %words ArrayStride 4; OpMemberDecorate %Out 0 Offset 0
    OpDecorate %Out Block; OpDecorate %out DescriptorSet 0; OpDecorate %out Binding 0";
const GLOBALS: &str = "%void = OpTypeVoid; %fn = OpTypeFunction %void; %bool = OpTypeBool
    %uint = OpTypeInt 32 0; %float = OpTypeFloat 32; %uvec3 = OpTypeVector %uint 3
    %vec2 = OpTypeVector %float 2; %vec4 = OpTypeVector %float 4
    %true = OpConstantTrue %bool; %false = OpConstantFalse %bool; %undef = OpUndef %uint
    %u0 = OpConstant %uint 0; %u1 = OpConstant %uint 1; %u2 = OpConstant %uint 2
    %u3 = OpConstant %uint 3; %u72 = OpConstant %uint 72; %u264 = OpConstant %uint 264
    %f1 = OpConstant %float 1; %f3 = OpConstant %float 3
    %pair = OpTypeArray %uint %u2; %words = OpTypeRuntimeArray %uint; %Out = OpTypeStruct %words
    %pOut = OpTypePointer StorageBuffer %Out; %out = OpVariable %pOut StorageBuffer
    %pWord = OpTypePointer StorageBuffer %uint; %pLocal = OpTypePointer Function %uint
    %pShared = OpTypePointer Workgroup %uint";

/// Completes a shader from up to three parts that `---` divides, counted from the end: decorations,
/// globals, and the body of `%main`, with other functions after `===`. `;` ends a line, and
/// `out[I] = V` stores a word.
fn complete(header: &str, more_globals: &str, parts: &str) -> String {
    let (parts, functions) = parts.split_once("===").unwrap_or((parts, ""));
    let mut parts = parts.rsplit("---");
    let [body, globals, decorations] = [(); 3].map(|()| parts.next().unwrap_or(""));
    let text = format!(
        "OpCapability Shader; {header}; {decorations}; {DECORATIONS}; {GLOBALS}; {more_globals}
         {globals}; %main = OpFunction %void None %fn; %entry = OpLabel; {body}; OpReturn
         OpFunctionEnd; {functions}"
    );
    let lines = text.split([';', '\n']).enumerate().map(|(number, line)| {
        match (line.trim().strip_prefix("out[")).and_then(|rest| rest.split_once("] = ")) {
            Some((index, value)) => format!(
                "%to{number} = OpAccessChain %pWord %out %u0 {index}\nOpStore %to{number} {value}\n"
            ),
            None => format!("{line}\n"),
        }
    });
    format!("; Version: 1.3\n{}", lines.collect::<String>())
}

/// The local index is at `%index`.
fn compute(invocations: u32, parts: &str) -> String {
    let header = format!(
        "OpCapability Int8; OpCapability Int64; OpCapability VariablePointers
         OpCapability StorageBuffer8BitAccess; OpExtension \"SPV_KHR_8bit_storage\"
         %glsl = OpExtInstImport \"GLSL.std.450\"; OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %index %global
         OpExecutionMode %main LocalSize {invocations} 1 1; OpName %undef \"nothing\"
         OpDecorate %index BuiltIn LocalInvocationIndex
         OpDecorate %global BuiltIn GlobalInvocationId"
    );
    let globals = "%pIndex = OpTypePointer Input %uint; %index = OpVariable %pIndex Input
        %pGlobal = OpTypePointer Input %uvec3; %global = OpVariable %pGlobal Input";
    complete(&header, globals, parts)
}

/// An empty `extension` is left out.
fn declaring(text: &str, capability: &str, extension: &str) -> String {
    let text = text.replacen(
        "OpCapability",
        &format!("OpCapability {capability}\nOpCapability"),
        1,
    );
    match extension {
        "" => text,
        _ => text.replacen(
            "OpExtension",
            &format!("OpExtension \"{extension}\"\nOpExtension"),
            1,
        ),
    }
}

fn with_mode(text: &str, mode: &str) -> String {
    text.replacen(
        "OpExecutionMode",
        &format!("OpExecutionMode %main {mode}\nOpExecutionMode"),
        1,
    )
}

fn bytes_mut(results: &mut Results, binding: Binding) -> &mut Vec<u8> {
    results.buffers.get_mut(&binding.into()).unwrap()
}

fn assemble(text: &str) -> Vec<u32> {
    let tools = Tools::in_process();
    let words = (tools.assemble(text)).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let valid = tools.diagnose(&words, &Rules::named("spv1.6").unwrap());
    valid.unwrap_or_else(|error| panic!("{error}\n{text}"));
    words
}

fn analyse(words: &[u32]) -> Analysis {
    Analysis::new(Module::from_words(words).unwrap())
}

/// With eight words of zero at [`OUT`].
fn inputs() -> Inputs {
    Inputs {
        buffers: [(OUT.into(), vec![0; 32])].into(),
        ..Inputs::default()
    }
}

fn run_on(text: &str, inputs: &Inputs) -> Result<Execution, Stop> {
    run(&analyse(&assemble(text)), inputs, 100_000, &mut ())
}

fn run_group(invocations: u32, parts: &str) -> Result<Execution, Stop> {
    run_on(&compute(invocations, parts), &inputs())
}

fn run_one(parts: &str) -> Result<Execution, Stop> {
    run_group(1, parts)
}

#[track_caller]
fn assert_words(result: Result<Execution, Stop>, expected: &[u32]) {
    let words: Vec<u32> =
        bytemuck::pod_collect_to_vec(&result.unwrap().results.buffers[&OUT.into()]);
    assert_eq!(&words[..expected.len()], expected);
}

/// Returns the message.
#[track_caller]
fn assert_undefined(result: Result<Execution, Stop>, expected: Undefined) -> String {
    match result.map(|execution| execution.results) {
        Err(Stop::Undefined { cause, message }) if cause == expected => message,
        other => panic!("not {expected:?}: {other:?}"),
    }
}

#[track_caller]
fn assert_refused(result: Result<Execution, Stop>, name: &str) {
    match result.map(|execution| execution.results) {
        Err(Stop::Unsupported(what)) if what.contains(name) => {}
        other => panic!("not refused for {name}: {other:?}"),
    }
}
