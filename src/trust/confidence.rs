//! What a run has found out about its test.

use super::odds::{Claim, Odds, Tally};

/// How far the result and the test can be trusted.
#[derive(Clone, Copy, Debug)]
pub struct Confidence {
    /// False only if the run was aborted first, or ran far past its time limit.
    pub is_confirmed: bool,
    pub is_flaky: bool,
    /// The runs that measured the test, on modules with the bug and without.
    pub with_bug: Tally,
    pub without_bug: Tally,
    /// Candidates that timed out twice, and so were left out.
    pub abandoned: usize,
}

impl Confidence {
    /// How many more chances the result needs, to show the bug in all but one try of a thousand.
    pub fn retries_needed(&self) -> usize {
        let miss = 1.0 - self.with_bug.rate().unwrap_or(1.0);
        (1e-3_f64.ln() / miss.ln()) as usize
    }

    /// Repeats a test outside the search until its runs prove the claim or refute it, or until one
    /// gives no answer. A test that seems steady has `retries` more chances each time.
    pub fn settle<E>(
        &self,
        claim: Claim,
        retries: usize,
        mut run: impl FnMut() -> Result<Option<bool>, E>,
    ) -> Result<Option<bool>, E> {
        let odds = Odds {
            is_flaky: self.is_flaky,
            with_bug: self.with_bug,
            without_bug: self.without_bug,
            retreats: 0,
        };
        let (mut tally, mut misses) = (Tally::default(), 0);
        loop {
            if let Ok(holds) = odds.weigh(claim, tally) {
                return Ok(Some(holds));
            }
            let Some(shows) = run()? else {
                return Ok(None);
            };
            misses = if shows { 0 } else { misses + 1 };
            if shows || self.is_flaky || misses > retries {
                tally += Tally::of(shows);
            }
        }
    }

    /// In words, if the test is flaky.
    pub fn flakiness(&self) -> Option<String> {
        let share = |tally: Tally| {
            let percent = 100.0 * tally.rate().unwrap_or(0.0);
            format!("{percent:.0}% of runs ({} of {})", tally.shown, tally.runs)
        };
        let (real, accidental) = (share(self.with_bug), share(self.without_bug));
        self.is_flaky.then(|| match self.without_bug.shown {
            0 => format!("the bug shows in {real}"),
            _ => format!("the bug shows in {real}, and a module without it passes in {accidental}"),
        })
    }
}
