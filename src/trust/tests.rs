use std::sync::Mutex;
use std::time::Duration;

use super::early::EarlyConfirmation;
use super::inquiry::Inquiry;
use super::pace::Pace;
use super::{CONFIRMATIONS, Chances, Tally, Wary, first_pass};
use crate::oracle::{Closure, LIMIT_FACTOR, Oracle, OracleError, Pool, Screening, Slot, Verdict};
use crate::process::{Cancel, locked};
use crate::reducer::{Progress, Size, Update};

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

const LEAST_LIMIT: Duration = Duration::from_millis(5);

/// Every module has the bug, and takes so many milliseconds. A timeout is told at once.
struct Slow {
    input: u64,
    candidate: u64,
    limit: Mutex<Duration>,
}

impl Slow {
    fn new(input: u64, candidate: u64) -> Self {
        let limit = Mutex::new(LEAST_LIMIT);
        Slow {
            input,
            candidate,
            limit,
        }
    }
}

impl Oracle for Slow {
    fn screen(&self, words: &[u32], _: Slot, _: &Cancel) -> Result<Screening, OracleError> {
        let time = Duration::from_millis(if words == INPUT {
            self.input
        } else {
            self.candidate
        });
        if time >= *locked(&self.limit) {
            return Ok(Screening::TimedOut);
        }
        std::thread::sleep(time);
        Ok(Screening::Fails(None))
    }

    fn time_limit(&self) -> Option<Duration> {
        Some(*locked(&self.limit))
    }

    fn expect_time(&self, time: Duration) {
        *locked(&self.limit) = (time * LIMIT_FACTOR).max(LEAST_LIMIT);
    }
}

#[test]
fn the_limit_rises_with_a_slow_machine() {
    let slow = Slow::new(30, 30);
    let wary = wary(&slow, 0, 0);
    assert_eq!(ask(&wary).unwrap(), Verdict::Interesting);
    let state = wary.state();
    assert_eq!((state.timeouts, state.abandoned), (3, 0));
}

#[test]
fn the_limit_falls_after_a_timeout_and_once_slow_runs_are_past() {
    let (slow, ms) = (Slow::new(0, 0), Duration::from_millis);
    let mut pace = Pace::new(&slow);
    pace.passed_after(ms(100), &slow);
    pace.outrun(ms(1000), &slow);
    assert_eq!(slow.time_limit(), Some(ms(4000)));
    for limit in [1000, 1000, 1000, 1000, 1000, 1000, 1000, 10] {
        pace.passed_after(ms(1), &slow);
        assert_eq!(slow.time_limit(), Some(ms(limit)));
    }
}

#[test]
fn an_endless_candidate_is_asked_twice() {
    let slow = Slow::new(0, u64::MAX);
    let wary = wary(&slow, 0, 0);
    assert_eq!(ask(&wary).unwrap(), Verdict::TimedOut);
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

/// Whether the best module counts as confirmed, the runs that it had, and whether they were a surprise.
fn confirmed_early(passes: bool, updates: &[Update]) -> (bool, usize, bool) {
    let inner = Closure(|_: &[u32]| Ok(passes));
    let (wary, never) = (&wary(&inner, 0, 0), &Cancel::default());
    wary.resume_from(CANDIDATE);
    let inquiry = Inquiry {
        wary,
        pool: &Pool::new(1),
        stop: never,
        abort: never,
    };
    let is_confirmed = std::thread::scope(|scope| {
        let mut early = EarlyConfirmation::new(scope, inquiry);
        updates.iter().for_each(|update| early.follow(update));
        early.finish().unwrap()
    });
    let runs = wary.tests() - 1;
    (is_confirmed, runs, wary.state().is_surprised)
}

#[test]
fn a_confirmation_in_spare_slots_counts_only_if_nothing_follows_it() {
    let progress = &Progress {
        size: Size {
            instructions: 1,
            bytes: 4,
        },
        pass: "",
        is_polish: false,
    };
    let (ending, words) = (|| Update::Ending(CONFIRMATIONS), CANDIDATE);
    assert_eq!(confirmed_early(true, &[ending()]), (true, 3, false));
    assert_eq!(confirmed_early(false, &[ending()]), (false, 1, true));
    assert_eq!(
        confirmed_early(true, &[Update::Ending(2)]),
        (false, 0, false)
    );
    for next in [Update::Testing(progress), Update::Best { words, progress }] {
        let (is_confirmed, _, is_surprised) = confirmed_early(true, &[ending(), next]);
        assert!(!is_confirmed && !is_surprised);
    }
}
