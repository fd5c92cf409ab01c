//! The models by themselves. `reducer/simulation.rs` tests the searches that use them.

use std::sync::Arc;

use super::*;

/// The rounds that finding `answer` takes.
fn bisect(weights: &[f64], answer: usize, slots: usize) -> usize {
    let mut boundary = Boundary::new(weights.iter().copied());
    let mut rounds = 0;
    while boundary.open().count() > 1 {
        let probes = boundary.probes(slots);
        assert_eq!(
            probes.len(),
            slots.min(boundary.open().count() - 1),
            "a slot is idle"
        );
        probes
            .into_iter()
            .for_each(|length| boundary.record(length, length >= answer));
        rounds += 1;
    }
    assert_eq!(boundary.open(), answer..=answer);
    rounds
}

#[test]
fn n_slots_cut_a_list_in_n_plus_one_parts() {
    let weights = [1.0; 1000];
    for slots in [1, 2, 3, 9, 16] {
        let floor = 1000f64.log(slots as f64 + 1.0).ceil() as usize;
        let worst = (0..1000)
            .map(|answer| bisect(&weights, answer, slots))
            .max();
        assert!(
            worst <= Some(floor + usize::from(slots == 9)),
            "{slots} slots: {worst:?} rounds"
        );
    }
}

#[test]
fn weighted_bisection_is_within_a_test_of_the_entropy() {
    let mut random = fastrand::Rng::with_seed(5);
    let weights: Vec<f64> = (0..500).map(|_| random.f64().powi(12) + 1e-6).collect();
    let total: f64 = weights.iter().sum();
    let chances = weights.iter().map(|weight| weight / total);
    let entropy: f64 = chances.clone().map(|chance| -chance * chance.log2()).sum();
    let tests: f64 = chances
        .enumerate()
        .map(|(answer, chance)| chance * bisect(&weights, answer, 1) as f64)
        .sum();
    assert!(
        entropy <= tests && tests < entropy + 1.0,
        "{tests} tests for {entropy} bits"
    );
}

#[test]
fn a_pass_outweighs_a_failure_that_contradicts_it() {
    let mut boundary = Boundary::new([1.0; 10]);
    boundary.record(7, false);
    boundary.record(3, true);
    assert_eq!(boundary.open(), 0..=3);
}

#[test]
fn favourites_are_named_only_when_they_stand_out() {
    assert_eq!(
        Boundary::new([1.0, 8.0, 1.0, 3.0]).favourites(2, 0.8),
        Some(vec![1, 3])
    );
    assert_eq!(Boundary::new([1.0; 4]).favourites(2, 0.8), None);
}

fn profile(items: &[u64]) -> Profile {
    Profile::new(
        items.iter().map(|&id| Trait { id, weight: 0.1 }).collect(),
        1.0,
    )
}

#[test]
fn a_failure_rules_out_its_supersets_until_it_is_in_doubt() {
    let best = profile(&[1, 2, 3]);
    let mut beliefs = Beliefs::new();
    beliefs.rebase(&best, Doubt::None);
    beliefs.failed([Arc::new(best.difference(&profile(&[2, 3])))]);
    let (superset, other) = (
        best.difference(&profile(&[3])),
        best.difference(&profile(&[1, 3])),
    );
    assert_eq!(beliefs.chance(&superset), 0.0);
    assert!(beliefs.chance(&other) > 0.8);
    beliefs.rebase(&best, Doubt::EarlierFailures);
    assert!((0.001..0.05).contains(&beliefs.chance(&superset)));
}

/// Edits of one class, each with a site of its own.
fn edits(class: u64, count: u64) -> Vec<Edit> {
    let edit = |id| Edit {
        id,
        class,
        family: class,
        gain: 1.0,
        sites: [id][..].into(),
        kinds: Default::default(),
    };
    (class * 1000..class * 1000 + count).map(edit).collect()
}

#[test]
fn batches_shrink_after_failures_and_grow_again_after_successes() {
    let (mut odds, mut left) = (Odds::default(), edits(1, 500));
    let mut next = |passes: bool| {
        let (chosen, _) = odds.choose(&left, Stake::NONE);
        let batch = Vec::from_iter(chosen.iter().map(|&index| left[index].clone()));
        if passes {
            odds.passed(&batch);
            left.retain(|edit| batch.iter().all(|gone| gone.id != edit.id));
        } else {
            odds.failed(&batch, true);
        }
        batch.len()
    };
    let shrinking = [false; 4].map(&mut next);
    let growing = [true; 8].map(&mut next);
    assert!(shrinking[0] == 500 && shrinking[3] < 4, "{shrinking:?}");
    assert!(growing[7] > 16, "{growing:?}");
}

#[test]
fn a_timeout_puts_its_edit_off_and_blames_no_other() {
    let (mut odds, all) = (Odds::default(), edits(1, 2));
    let chances = |odds: &Odds| [0, 1].map(|index| odds.stake(&all[index..=index]).chance);
    let before = chances(&odds);
    odds.failed(&all[..1], false);
    let after = chances(&odds);
    assert!(after[0] < before[0] && after[1] == before[1]);
    odds.failed(&all[..1], true);
    assert!(chances(&odds)[1] < before[1]);
}
