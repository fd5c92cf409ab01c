//! Keeps the default time limit in step with how long the test takes on modules that have the bug.
//! Others say little, as they often fail at once.

use std::collections::VecDeque;
use std::time::Duration;

use crate::oracle::{LIMIT_FACTOR, Oracle};

const REMEMBERED: usize = 8;
/// How much longer a module that has passed gets, each time that it times out.
const STRETCH: u32 = 4;

pub struct Pace {
    recent: VecDeque<Duration>,
    /// The limit that suited the input, which may be the slowest module of all.
    first_limit: Duration,
}

impl Pace {
    pub fn new(oracle: &dyn Oracle) -> Self {
        let first_limit = oracle.time_limit().unwrap_or_default();
        Pace {
            recent: [first_limit / LIMIT_FACTOR].into(),
            first_limit,
        }
    }

    pub fn passed_after(&mut self, time: Duration, oracle: &dyn Oracle) {
        self.recent.push_front(time);
        self.recent.truncate(REMEMBERED);
        oracle.expect_time(self.recent.iter().copied().fold(time, Duration::max));
    }

    /// A module that has passed has run into `limit`. The longer one holds until the next pass.
    pub fn outrun(&self, limit: Duration, oracle: &dyn Oracle) {
        let longer = limit.saturating_mul(STRETCH).max(self.first_limit);
        oracle.expect_time(longer / LIMIT_FACTOR);
    }
}
