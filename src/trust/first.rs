//! The first test of a module, with further chances for a bug that does not always show.

use std::time::{Duration, Instant};

/// A bug that shows half the time is missed in so many runs once in 16,000.
const RUNS: usize = 14;
/// A test that is simply wrong should be refused soon, so a slow one gets fewer.
const PATIENCE: Duration = Duration::from_secs(120);
const MOST_TIMEOUTS: usize = 2;

#[derive(Clone, Copy)]
pub struct Chances {
    /// Beyond the first, however long they take.
    pub retries: usize,
    /// Whether to go on beyond those, as nothing is known of the test.
    pub is_generous: bool,
    /// A run that takes so long has timed out.
    pub limit: Option<Duration>,
}

/// Repeats `test` while `is_miss` holds for its answer. Gives the last, and the number of runs.
pub fn first_pass<T>(
    chances: Chances,
    mut test: impl FnMut() -> T,
    is_miss: impl Fn(&T) -> bool,
) -> (T, usize) {
    let (mut runs, mut timeouts, mut spent) = (0, 0, Duration::ZERO);
    loop {
        let started = Instant::now();
        let (answer, time) = (test(), started.elapsed());
        (runs, spent) = (runs + 1, spent + time);
        timeouts += usize::from(chances.limit.is_some_and(|limit| time >= limit));
        let goes_on =
            chances.is_generous && runs < RUNS && spent < PATIENCE && timeouts < MOST_TIMEOUTS;
        if !is_miss(&answer) || (runs > chances.retries && !goes_on) {
            return (answer, runs);
        }
    }
}
