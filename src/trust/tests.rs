use std::sync::Mutex;
use std::time::Duration;

use super::{Chances, Tally, Wary, first_pass};
use crate::oracle::{Closure, LIMIT_FACTOR, Oracle, OracleError, Screening, Slot, Verdict};
use crate::process::{Cancel, locked};

const INPUT: &[u32] = &[1];
const CANDIDATE: &[u32] = &[2];

fn wary(inner: &dyn Oracle, retries: usize, confirm: usize) -> Wary<'_> {
    Wary::new(inner, (INPUT, Tally::of(true)), 1, (retries, confirm))
}

fn ask(wary: &Wary) -> Result<Verdict, OracleError> {
    wary.test(CANDIDATE, Slot(0), &Cancel::default())
}

#[test]
fn a_steady_test_is_repeated_only_as_the_user_asks() {
    for (passes, retries, confirm, tests) in [
        (false, 0, 2, 1),
        (true, 2, 0, 1),
        (false, 2, 0, 3),
        (true, 0, 2, 3),
    ] {
        let inner = Closure(|_: &[u32]| Ok(passes));
        let wary = wary(&inner, retries, confirm);
        for _ in 0..2 {
            assert_eq!(ask(&wary).unwrap() == Verdict::Interesting, passes);
            assert_eq!(wary.tests(), 1 + tests);
        }
    }
}

#[test]
fn the_input_has_more_chances_than_a_file_of_many() {
    for (is_generous, retries, runs) in
        [(false, 0, 1), (false, 2, 3), (true, 2, 14), (true, 20, 21)]
    {
        let limit = None;
        let chances = Chances {
            retries,
            is_generous,
            limit,
        };
        assert_eq!(first_pass(chances, || (), |()| true).1, runs);
        assert_eq!(first_pass(chances, || (), |()| false).1, 1);
    }
}

/// Every module has the bug, and takes so many pretended seconds. The default limit starts at 5.
struct Slow {
    input: u64,
    candidate: u64,
    limit: Mutex<Duration>,
}

impl Slow {
    fn new(input: u64, candidate: u64) -> Self {
        let limit = Mutex::new(Duration::from_secs(5));
        Slow {
            input,
            candidate,
            limit,
        }
    }
}

impl Oracle for Slow {
    fn screen(&self, words: &[u32], _: Slot, _: &Cancel) -> Result<Screening, OracleError> {
        let seconds = if words == INPUT {
            self.input
        } else {
            self.candidate
        };
        Ok(match Duration::from_secs(seconds) < *locked(&self.limit) {
            true => Screening::Fails(None),
            false => Screening::TimedOut,
        })
    }

    fn time_limit(&self) -> Option<Duration> {
        Some(*locked(&self.limit))
    }

    fn expect_time(&self, time: Duration) {
        *locked(&self.limit) = (time * LIMIT_FACTOR).max(Duration::from_secs(5));
    }
}

#[test]
fn the_limit_rises_with_a_slow_machine_and_falls_again() {
    let slow = Slow::new(30, 30);
    let wary = wary(&slow, 0, 20);
    assert_eq!(ask(&wary).unwrap(), Verdict::Interesting);
    assert_eq!(wary.state().abandoned, 0);
    // The pretended runs take no real time.
    assert!(wary.state().timeouts > 3);
}

#[test]
fn an_endless_candidate_is_asked_twice_and_leaves_the_limit_alone() {
    let slow = Slow::new(1, 1000);
    let wary = wary(&slow, 0, 0);
    assert_eq!(ask(&wary).unwrap(), Verdict::TimedOut);
    assert_eq!(slow.time_limit(), Some(Duration::from_secs(5)));
    let state = wary.state();
    assert_eq!((state.timeouts, state.abandoned), (2, 1));
}

#[test]
fn a_best_module_that_never_answers_ends_the_run() {
    let slow = Slow::new(1000, 1000);
    assert!(matches!(
        ask(&wary(&slow, 0, 0)),
        Err(OracleError::BugGone(_))
    ));
}
