use spirv::{Op, StorageClass};

use crate::analysis::Analysis;
use crate::edit::{self, Change, Opportunity, Policy, Sweep};
use crate::interpreter::{self, Execution, Stop, Trace};
use crate::ir::{Instruction, Module};
use crate::khronos::{Rules, Tools};
use crate::oracle::{Closure, Pool};
use crate::passes::Selection;
use crate::passes::testing::defined_shader;
use crate::pipeline::Inputs;
use crate::process::Cancel;
use crate::reducer::{Job, Settings, reduce, traits};

fn run(module: Module) -> Result<Execution, Stop> {
    interpreter::run(
        &Analysis::new(module),
        &Inputs::default(),
        1_000_000,
        &mut (),
    )
}

/// Reduces against a driver that takes `right` for `wrong`, unless it can fold the operation.
fn reduced(shader: &str, right: Op, wrong: Op, only: &[String]) -> Analysis {
    let shows = |words: &[u32]| {
        let module = Analysis::new(Module::from_words(words).unwrap());
        let expected = run(module.clone()).expect("only defined candidates are tested");
        assert!(expected.is_exact() && module.with_op(Op::Undef).next().is_none());
        let mut faulty = module.clone();
        for (at, operation) in module.with_op(right) {
            if operation
                .ids()
                .any(|(_, id)| module.def_at(id) >= Some(module.globals_end()))
            {
                faulty.instructions[at].opcode = wrong as u16;
            }
        }
        run(faulty).is_ok_and(|actual| actual.results != expected.results)
    };
    let job = Job {
        tools: &Tools::in_process(),
        oracle: &Closure(|words: &[u32]| Ok(shows(words))),
        validator: None,
        pool: &Pool::new(1),
        stop: Cancel::default(),
        settings: Settings {
            standard: Rules::named("vulkan1.1").ok().map(Into::into),
            passes: Selection::new(only, &[]).unwrap(),
            defined: Some(Inputs::default()),
            ..Settings::default()
        },
    };
    let outcome = reduce(
        Module::clone(&defined_shader(shader)),
        &job,
        &mut |_| Ok(()),
    )
    .unwrap();
    assert!(shows(&outcome.words));
    Analysis::new(Module::from_words(&outcome.words).unwrap())
}

#[test]
fn one_wrong_operation_is_found_through_a_single_checksum() {
    let result = reduced("machine", Op::ShiftLeftLogical, Op::ShiftRightLogical, &[]);
    assert!(result.len() <= 30, "{}", result.len());
}

#[test]
fn taps_narrow_down_where_the_result_goes_wrong() {
    let result = reduced("table", Op::BitwiseXor, Op::BitwiseOr, &["taps".to_owned()]);
    assert!(
        result.len() < defined_shader("table").len() * 3 / 4,
        "{}",
        result.len()
    );
}

#[test]
fn a_candidate_loses_the_traits_of_all_that_no_longer_reaches_an_output() {
    let module = defined_shader("table");
    let is_output = |store: &Instruction| {
        let class = store.id(0).and_then(|it| module.pointer_class(it));
        matches!(
            class,
            Some(StorageClass::StorageBuffer | StorageClass::Uniform)
        )
    };
    let stores = module.with_op(Op::Store).filter(|(_, it)| is_output(it));
    let cut = Opportunity::from_iter(stores.map(|(_, store)| Change::Remove(store.key)));
    let silent = edit::apply(&module, [&cut], &Policy::default(), Sweep::No);
    let [unrun, run] = [false, true].map(|runs| {
        let [before, after] = [&module, &silent].map(|module| {
            let trace = Trace::of(module, &Inputs::default(), 1_000_000, &Cancel::default());
            traits::profile(module, Some(&trace.unwrap()).filter(|_| runs))
        });
        before.difference(&after).lost.len()
    });
    assert!(run > 4 * unrun, "{run} with the run, {unrun} without");
}
