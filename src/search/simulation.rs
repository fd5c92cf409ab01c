//! The searches against made-up bugs: tests beside the information floor, and rounds beside slots.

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

/// Removes items as the reducer removes instructions, and gives the tests and rounds that it took.
fn minimise(count: u64, needed: &[u64], slots: usize) -> (usize, usize) {
    let mut best: Vec<u64> = (0..count).collect();
    let mut beliefs = Beliefs::new();
    let (mut tests, mut rounds) = (0, 0);
    loop {
        let whole = profile(&best);
        beliefs.rebase(&whole, Doubt::None);
        let losing = |gone: &[u64]| profile(gone).difference(&Profile::default());
        let mut assumed = beliefs.clone();
        let mut round = Vec::new();
        while round.len() < slots {
            let mut gone = Vec::new();
            take_by_halving(best.len(), |range| {
                let more = [&gone[..], &best[range]].concat();
                if assumed.chance(&losing(&more)) < 0.4 {
                    return Fit::TooMuch;
                }
                gone = more;
                Fit::Done
            });
            if gone.is_empty() {
                gone.extend(
                    best.iter()
                        .find(|&&item| assumed.chance(&losing(&[item])) > 0.0),
                );
            }
            if gone.is_empty() {
                break;
            }
            round.push((assumed.chance(&losing(&gone)), gone.clone()));
            assumed.failed([Arc::new(losing(&gone))]);
        }
        if round.is_empty() {
            assert_eq!(best, needed);
            return (tests, rounds);
        }
        (tests, rounds) = (tests + round.len(), rounds + 1);
        let mut largest = Vec::new();
        for (chance, gone) in round {
            let passed = !gone.iter().any(|item| needed.contains(item));
            beliefs.calibrate(chance, passed);
            if passed {
                beliefs.passed(&losing(&gone));
                largest = std::cmp::max_by_key(largest, gone, Vec::len);
            } else {
                beliefs.failed([Arc::new(losing(&gone))]);
            }
        }
        best.retain(|item| !largest.contains(item));
    }
}

/// Means over some random bugs, and the bits that it takes to name one.
fn simulate(count: u64, needs: usize, slots: usize) -> (f64, f64, f64) {
    const BUGS: usize = 4;
    let mut random = fastrand::Rng::with_seed(6);
    let (mut tests, mut rounds) = (0.0, 0.0);
    for _ in 0..BUGS {
        let mut needed = random.choose_multiple(0..count, needs);
        needed.sort_unstable();
        let run = minimise(count, &needed, slots);
        (tests, rounds) = (
            tests + run.0 as f64 / BUGS as f64,
            rounds + run.1 as f64 / BUGS as f64,
        );
    }
    let bits = (0..needs as u64)
        .map(|chosen| ((count - chosen) as f64 / (chosen + 1) as f64).log2())
        .sum();
    (tests, rounds, bits)
}

#[test]
fn tests_stay_near_the_information_floor_however_much_is_needed() {
    for needs in [1, 3, 10, 30] {
        let (tests, _, bits) = simulate(128, needs, 1);
        assert!(
            tests < bits * 1.25 + 5.0,
            "{needs} needed: {tests} tests for {bits} bits"
        );
    }
}

#[test]
fn rounds_fall_as_slots_are_added() {
    let rounds = [1, 4, 16].map(|slots| simulate(128, 10, slots).1);
    assert!(
        rounds[1] < rounds[0] / 2.5 && rounds[2] < rounds[0] / 4.5,
        "{rounds:?}"
    );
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
