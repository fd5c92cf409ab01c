//! What holds for every pass.

use super::slice::{Closure, Slicer};
use super::testing::{corpus, listing};
use super::*;
use crate::edit::{self, Policy};
use crate::khronos::{Rules, Tools};

fn check(what: &str, result: &Analysis, rules: &Rules, faults: &mut Vec<String>) {
    if let Err(error) = Tools::in_process().diagnose(&result.to_words(), rules) {
        let shown = if faults.is_empty() && result.len() < 200 {
            listing(result)
        } else {
            String::new()
        };
        faults.push(format!("{what}: {error}\n{shown}"));
    }
}

#[test]
fn random_subsets_of_opportunities_leave_valid_modules() {
    let mut random = fastrand::Rng::with_seed(3);
    let (mut faults, mut checked) = (Vec::new(), 0);
    for (name, module, rules) in corpus() {
        for pass in all().filter(|pass| !pass.is_speculative()) {
            let found = pass.find(&module);
            for share in [0.1, 0.4, 1.0].into_iter().filter(|_| !found.is_empty()) {
                let policy = Policy {
                    no_undef: random.bool(),
                    ..Policy::default()
                };
                let sweep = if random.bool() {
                    pass.sweep()
                } else {
                    Sweep::No
                };
                let subset = found.iter().filter(|_| random.f64() < share);
                let result = edit::apply(&module, subset, &policy, sweep);
                check(
                    &format!("{} on {name}", pass.name),
                    &result,
                    &rules,
                    &mut faults,
                );
                checked += 1;
            }
        }
    }
    assert!(
        faults.is_empty() && checked > 500,
        "{} of {checked}:\n{}",
        faults.len(),
        faults.join("\n")
    );
}

#[test]
fn random_slices_are_valid_and_keep_their_items() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut faults = Vec::new();
    for (name, module, rules) in corpus() {
        let policy = Policy::default();
        let slicer = Slicer::new(&module, &policy);
        let items = slicer.first_ranking().items;
        for round in 0..16 {
            let mut kept = items[..random.usize(..items.len()) * (round % 2)].to_vec();
            let chosen = items[random.usize(..items.len())];
            kept.push(chosen);
            let closure = if round < 12 {
                Closure::Hard
            } else {
                Closure::Soft
            };
            let result = edit::apply(
                &module,
                [&slicer.cut(kept.into_iter(), closure)],
                &policy,
                Sweep::No,
            );
            check(&format!("slice of {name}"), &result, &rules, &mut faults);
            if result.position(module[chosen].key).is_none() {
                faults.push(format!(
                    "slice of {name} lost {:?} {:?}",
                    module[chosen].op(),
                    module[chosen].result
                ));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn names_are_unique_and_documented() {
    let manual = include_str!("../../docs/passes.md");
    for pass in all() {
        assert_eq!(all().filter(|other| other.name == pass.name).count(), 1);
        assert!(
            manual.contains(&format!("| `{}` |", pass.name)),
            "{} is not in the manual",
            pass.name
        );
    }
}

#[test]
fn a_selection_honours_only_and_skip() {
    let names = |only: &[&str], skip: &[&str]| {
        let owned = |names: &[&str]| {
            names
                .iter()
                .map(|&name| name.to_owned())
                .collect::<Vec<_>>()
        };
        Selection::new(&owned(only), &owned(skip))
            .map(|chosen| chosen.passes().map(|pass| pass.name).collect::<Vec<_>>())
    };
    assert_eq!(
        names(&["dead-code", "slice"], &["slice"]).unwrap(),
        ["dead-code"]
    );
    assert_eq!(names(&[], &["slice"]).unwrap().len(), all().count() - 1);
    assert_eq!(names(&[], &["slices"]).unwrap_err().0, "slices");
}
