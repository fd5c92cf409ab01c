use std::sync::Arc;

use super::*;
use crate::Reducer;
use crate::edit::{self, Policy, Sweep};
use crate::ir::{Id, Module};
use crate::khronos::Tools;
use crate::passes::testing::{corpus, shader};

fn unvalidated(text: &str) -> Module {
    Module::from_words(&Tools::in_process().assemble(text).unwrap()).unwrap()
}

#[test]
fn a_valid_module_has_nothing_to_remove() {
    for (name, module, _) in corpus() {
        assert_eq!(find(&module), [], "{name}");
    }
}

/// Each case has faults that the bug needs, which mention 77, and others, which mention 88.
#[test]
fn needed_faults_stay_and_others_go() {
    let with_ids = |text: &str| {
        let mut module = unvalidated(&shader(text));
        for each in &mut module.instructions {
            // The assembler knows neither duplicate ids nor unknown opcodes.
            each.result = each.result.map(|id| Id(id.0 % 100));
            if each.op() == Op::EmitStreamVertex {
                each.opcode = 0xfff0;
            }
        }
        module
    };
    let cases = [
        "OpStore %77 %77; OpStore %88 %88 --- OpReturn",
        "OpReturn === OpStore %88 %88; OpStore %77 %77; %88 = OpLabel",
        "OpReturn; OpStore %88 %88; OpStore %77 %77; OpBranch %88",
        "%88 = OpUndef %int; OpStore %77 %88; OpStore %88 %88",
        "OpReturn === %88 = OpFunction %void None %fn; %l = OpLabel; OpStore %77 %77; OpReturn",
        "OpSelectionMerge %88 None; OpStore %88 %88; OpStore %77 %77; OpReturn",
        "%77 = OpUndef %int; %177 = OpUndef %int; %88 = OpUndef %int; %188 = OpUndef %int --- OpReturn",
        "OpEmitStreamVertex %77; OpEmitStreamVertex %88; OpReturn === OpEmitStreamVertex %88",
        "%t = OpTypeInt 8 0; OpName %77 \"\"; OpName %88 \"\" --- OpReturn === OpDecorate %88 Flat",
        "%a = OpTypeVector %77 2; %77 = OpTypeInt 8 0; %88 = OpTypeVector %88 2 --- OpReturn",
    ];
    for case in cases {
        let mentions = |words: &[u32], id: u32| -> Vec<u16> {
            let all = Module::from_words(words).unwrap().instructions.into_iter();
            let mentioning = all.filter(|each| each.words().any(|word| word == id));
            mentioning.map(|each| each.opcode).collect()
        };
        let input = with_ids(case).to_words();
        let needed = mentions(&input, 77);
        let reduce = |input: &[u32]| {
            let reducer = Reducer::new(|words| mentions(words, 77) == needed);
            reducer.validate(false).jobs(1).reduce(input).unwrap()
        };
        // The first run gains no fault. The second makes no headway so, and the test alone judges.
        let result = reduce(reduce(&input).words());
        assert_eq!(mentions(result.words(), 77), needed, "{case}");
        let others = mentions(result.words(), 88);
        assert!(
            others.iter().all(|op| needed.contains(op)) && others.len() <= 1,
            "{case}: {others:?}"
        );
        assert!(
            result.instructions() <= 9 + needed.len(),
            "{case}: {}",
            result.instructions()
        );
    }
}

#[test]
fn repairs_leave_alone_what_was_wrong_before() {
    let base = Arc::new(Analysis::new(unvalidated(&shader(
        "%early = OpTypeVector %late 2; %late = OpTypeInt 8 0; %twin = OpTypeInt 8 0
         %90 = OpTypeInt 16 0; %p = OpTypePointer Output %int; %unlisted = OpVariable %p Output
         %91 = OpVariable %p Output
         --- OpStore %unlisted %later; %later = OpIAdd %int %i1 %i1; OpBranch %first
         %second = OpLabel; %phi = OpPhi %int %i1 %entry; OpReturn
         %first = OpLabel; OpBranch %second",
    ))));
    // Edits that change no word, but call for every repair.
    let touched = [90, 91].map(|id| base.def(Id(id)).unwrap()).into_iter();
    let touched = touched.chain(base.with_op(Op::Return).map(|(_, each)| each));
    let edit: Opportunity = touched
        .map(|each| Change::Rewrite(Box::new(each.clone())))
        .collect();
    let result = edit::apply(&base, [&edit], &Policy::default(), Sweep::No);
    assert_eq!(result.instructions, base.instructions);
}
