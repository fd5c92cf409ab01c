use std::sync::Arc;

use super::{Demand, Leniency, Standard};
use crate::analysis::Analysis;
use crate::ir::Module;
use crate::khronos::Tools;

const SHADER: &str = r#"; Version: 1.0
    OpCapability Shader
    OpCapability Int64
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %1 "main"
    OpExecutionMode %1 LocalSize 1 1 1
    %2 = OpTypeVoid
    %3 = OpTypeFunction %2
    %4 = OpTypeFloat 32
    %5 = OpConstant %4 1
    %6 = OpTypeInt 32 0
    %7 = OpConstant %6 1
    %1 = OpFunction %2 None %3
    %8 = OpLabel
    %10 = OpFAdd %4 %5 %5
    %11 = OpFSub %4 %10 %5
    %12 = OpFMul %4 %11 %11
    OpReturn
    OpFunctionEnd"#;

fn module(text: &str) -> Module {
    Module::from_words(&Tools::in_process().assemble(text).unwrap()).unwrap()
}

fn standard(text: &str, leniency: Leniency) -> Option<Standard> {
    let demand = Demand {
        leniency,
        ..Demand::default()
    };
    demand.standard(&module(text), &Tools::in_process()).ok()
}

/// Each row is an edit of the input, and whether its result may be tested.
fn check(input: &str, standard: &Standard, edits: &[(&str, &str, bool)]) {
    for &(old, new, is_admitted) in edits {
        assert!(input.contains(old), "{old}");
        let candidate = Arc::new(Analysis::new(module(&input.replace(old, new))));
        let found = standard.admits(&candidate, &Tools::in_process()).is_ok();
        assert_eq!(found, is_admitted, "{old} -> {new}");
    }
}

#[test]
fn a_candidate_may_keep_the_inputs_fault_and_gain_no_other() {
    let input = SHADER.replace("OpFSub", "OpISub");
    assert!(standard(&input, Leniency::EitherRelease).is_none());
    let standard = standard(&input, Leniency::KeepFault).unwrap();
    assert_eq!(standard.rules.to_string(), "Vulkan 1.0");
    assert!(standard.kept_fault().unwrap().contains("ISub"));
    let edits = [
        ("%12 = OpFMul %4 %11 %11", "", true),
        ("%10 %5", "%5 %5", true),
        ("OpISub", "OpFSub", true),
        ("OpISub", "OpIMul", false),
        // Before the fault, behind it, and where only Vulkan objects.
        ("OpFAdd", "OpIAdd", false),
        ("OpFMul", "OpIMul", false),
        ("OpReturn", "%13 = OpBitReverse %6 %5\nOpReturn", false),
        ("OpReturn", "OpMemoryBarrier %7 %7\nOpReturn", false),
    ];
    check(&input, &standard, &edits);
}

#[test]
fn faults_behind_the_first_may_stay_or_go() {
    let many: String = (20..120)
        .map(|id| format!("%{id} = OpIMul %4 %5 %5\n"))
        .collect();
    let input =
        (SHADER.replace("%5 %5\n", "%5 %99999\n")).replace("OpReturn", &format!("{many}OpReturn"));
    let edits = [
        ("%50 = OpIMul %4 %5 %5", "", true),
        (many.as_str(), "", true),
        ("OpFSub", "OpISub", false),
    ];
    check(
        &input,
        &standard(&input, Leniency::KeepFault).unwrap(),
        &edits,
    );
}

#[test]
fn a_fault_in_control_flow_hides_none_elsewhere() {
    let input = SHADER.replace("OpReturn", "OpBranch %9\n%9 = OpLabel\nOpBranch %9");
    let edits = [
        ("%12 = OpFMul %4 %11 %11", "", true),
        ("OpFMul", "OpIMul", false),
        ("%2 = ", "OpDecorate %5 Location 0\n%2 = ", false),
    ];
    check(
        &input,
        &standard(&input, Leniency::KeepFault).unwrap(),
        &edits,
    );
}

#[test]
fn what_the_validator_does_not_know_may_go_but_not_change() {
    let capability = "OpUnknown(17, 2) 64000";
    let extension = "OpExtension \"SPV_XYZ_future\"";
    let novelty = "OpUnknown(65000, 4) %4 %11 %10";
    let input = (SHADER.replace("%11 = OpFSub %4 %10 %5", novelty)).replace(
        "OpMemoryModel",
        &format!("{capability}\n{extension}\nOpMemoryModel"),
    );
    let standard = standard(&input, Leniency::None).unwrap();
    assert_eq!(standard.rules.to_string(), "Vulkan 1.0");
    assert_eq!(standard.kept_fault(), None);
    let warning = standard.warning.as_ref().unwrap();
    for phrase in ["capability 64000", "SPV_XYZ_future", "2 of 20 instructions"] {
        assert!(warning.contains(phrase), "{warning}");
    }
    let code = format!("{novelty}\n    %12 = OpFMul %4 %11 %11");
    let edits = [
        ("%12 = OpFMul %4 %11 %11", "", true),
        ("OpFAdd", "OpFDiv", true),
        (code.as_str(), "", true),
        ("OpFMul", "OpIMul", false),
        ("%11 %10", "%11 %7", false),
        ("OpFAdd %4 %5 %5", "OpIAdd %6 %7 %7", false),
        (capability, "", false),
        (extension, "", false),
        ("OpCapability Int64", "", false),
    ];
    check(&input, &standard, &edits);
    let unused = input.replace(&code, "");
    let edits = [(capability, "", true), (extension, "", false)];
    check(&unused, &standard, &edits);
}

#[test]
fn a_fault_that_cannot_be_taken_out_loosens_no_rule() {
    let input = SHADER.replace("OpExecutionMode", ";");
    let standard = standard(&input, Leniency::KeepFault).unwrap();
    assert_eq!(standard.rules.to_string(), "Vulkan 1.0");
}

#[test]
fn an_unknown_source_language_excuses_nothing_else() {
    let newer = SHADER.replace("%2 = ", "OpSource !99 1\n%2 = ");
    assert!(standard(&newer, Leniency::None).is_some());
    assert!(standard(&newer.replace("OpFAdd", "OpIAdd"), Leniency::None).is_none());
}
