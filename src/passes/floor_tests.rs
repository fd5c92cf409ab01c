//! Whole reductions that must leave nothing for a person to edit by hand.

use spirv::Op;

use super::testing::{assemble, listing};
use crate::Reducer;
use crate::analysis::Analysis;
use crate::ir::Module;

/// The result, and how many tests it took.
fn reduce(text: &str, has_bug: impl Fn(&Analysis) -> bool + Send + Sync) -> (Analysis, usize) {
    let read = |words: &[u32]| Analysis::new(Module::from_words(words).unwrap());
    let reducer = Reducer::new(|words| has_bug(&read(words))).jobs(1);
    let reduction = reducer.reduce(&assemble(text).to_words()).unwrap();
    (read(reduction.words()), reduction.tests())
}

fn longest(module: &Analysis, op: Op) -> Option<u32> {
    let types = module.with_op(op);
    types
        .filter_map(|(_, ty)| module.part_count(ty.result?))
        .max()
}

#[test]
fn an_array_ends_at_the_threshold_in_few_tests() {
    let text = "%n = OpConstant %int 50000; %t = OpTypeArray %int %n --- OpReturn";
    for threshold in [37, 4097, 49999] {
        let (result, tests) = reduce(text, |it| longest(it, Op::TypeArray) >= Some(threshold));
        assert_eq!(longest(&result, Op::TypeArray), Some(threshold));
        assert!(tests < 70, "{tests} tests for {threshold}");
    }
}

#[test]
fn a_constant_table_that_holds_its_own_length_ends_at_the_threshold() {
    let text = format!(
        "%n = OpConstant %int 100; %t = OpTypeArray %int %n; %c = OpConstantComposite %t {} --- OpReturn",
        "%n ".repeat(100)
    );
    let (result, _) = reduce(&text, |it| {
        let mut tables = it.with_op(Op::ConstantComposite);
        tables.any(|(_, table)| table.operands.len() >= 21)
    });
    assert_eq!(longest(&result, Op::TypeArray), Some(21));
    assert_eq!(result.with_op(Op::Constant).count(), 1);
}

#[test]
fn an_array_that_must_keep_its_size_loses_its_vectors() {
    let text = "%n = OpConstant %int 100; %t = OpTypeArray %vec4 %n --- OpReturn";
    let scalars = |it: &Analysis| {
        Some(longest(it, Op::TypeArray)? * longest(it, Op::TypeVector).unwrap_or(1))
    };
    let (result, _) = reduce(text, |it| scalars(it) >= Some(350));
    assert_eq!(longest(&result, Op::TypeArray), Some(350));
}

#[test]
fn two_of_a_thousand_cases_are_found_in_few_tests() {
    let cases: String = (0..1000).map(|case| format!("{case} %end ")).collect();
    let text =
        format!("OpSelectionMerge %end None; OpSwitch %i0 %end {cases}; %end = OpLabel; OpReturn");
    let cases = |module: &Analysis| -> Vec<u32> {
        let switches = module.with_op(Op::Switch);
        let literals = switches.flat_map(|(_, switch)| switch.operands[2..].iter().step_by(2));
        literals.map(|literal| literal.word()).collect()
    };
    let (result, tests) = reduce(&text, |it| [333, 777].iter().all(|n| cases(it).contains(n)));
    assert_eq!(cases(&result), [333, 777]);
    assert!(tests < 120, "{tests} tests");
}

#[test]
fn a_thousand_members_end_at_the_threshold() {
    let text = format!("%s = OpTypeStruct {} --- OpReturn", "%int ".repeat(1000));
    let (result, tests) = reduce(&text, |it| longest(it, Op::TypeStruct) >= Some(301));
    assert_eq!(longest(&result, Op::TypeStruct), Some(301));
    assert!(tests < 70, "{tests} tests");
}

#[test]
fn of_two_results_of_one_size_the_reachable_one_wins() {
    let text = "OpReturn; %dead = OpLabel; %x = OpFNegate %float %f1; OpReturn";
    let (result, _) = reduce(text, |it| {
        it.with_op(Op::FNegate).count() == 1 && it.blocks().count() == 2
    });
    let (at, _) = result.with_op(Op::FNegate).next().unwrap();
    let (function, block) = result.block_at(at).unwrap();
    assert!(
        result.flow(function).is_reachable(block),
        "{}",
        listing(&result)
    );
}

#[test]
fn source_text_goes_from_every_instruction_that_has_to_stay() {
    let text = "OpCapability Shader; %set = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
        OpMemoryModel Logical GLSL450; OpEntryPoint Vertex %main \"main\"
        %file = OpString \"secret.vert\"; %text = OpString \"a secret\"; %rest = OpString \"more secrets\"
        OpSource GLSL 450 %file \"secret\"; OpSourceContinued \"secret\"; OpSourceExtension \"secret\"
        OpModuleProcessed \"-D secret\"; %void = OpTypeVoid; %fn = OpTypeFunction %void
        %uint = OpTypeInt 32 0; %one = OpConstant %uint 1; %column = OpConstant %uint 15
        %source = OpExtInst %void %set DebugSource %file %text
        %more = OpExtInst %void %set DebugSourceContinued %rest
        %main = OpFunction %void None %fn; %entry = OpLabel
        %line = OpExtInst %void %set DebugLine %source %one %one %one %column; OpReturn; OpFunctionEnd";
    let needed = [
        "OpSourceContinued",
        "OpSourceExtension",
        "OpModuleProcessed",
        "DebugSourceContinued",
        "DebugLine",
        "%uint_15",
    ];
    let (result, _) = reduce(&text.replace(';', "\n"), |it| {
        let text = listing(it);
        let has_text = |line: &str| {
            line.split("DebugSource ")
                .skip(1)
                .any(|rest| rest.contains(' '))
        };
        needed.iter().all(|part| text.contains(part)) && text.lines().any(has_text)
    });
    let mut texts = result.iter().filter(|(_, each)| each.op().is_debug());
    let tells = |text: String| text.trim().len() > 3;
    assert!(
        !texts.any(|(_, each)| each.text().is_some_and(tells)),
        "{}",
        listing(&result)
    );
}

#[test]
fn of_a_source_text_little_more_stays_than_the_bug_needs() {
    let source = format!("{0} needle {0}", "hay and straw ".repeat(50));
    let text = format!("OpModuleProcessed \"{source}\" --- --- OpReturn");
    let (result, _) = reduce(&text, |it| listing(it).contains("needle"));
    let (_, holder) = result.with_op(Op::ModuleProcessed).next().unwrap();
    assert!(holder.text().unwrap().len() < 30, "{}", listing(&result));
}
