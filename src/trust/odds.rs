//! What repeated runs prove of a module: Wald's sequential test, between the rate at which modules
//! with the bug show it and the rate at which others seem to.

use std::ops::AddAssign;

/// The rate of accidents that a result must be proof against, even if none has been seen.
const ACCIDENTS: f64 = 0.05;
/// Runs of a steady test that confirm a result. Accidents give as many once in 8,000 times.
pub const CONFIRMATIONS: usize = 3;
/// The odds that those runs give.
const CONFIRMED: f64 = 7999.0;
/// The odds at which a candidate is accepted. A mistake costs a retreat, after each of which they
/// rise by the factor. This and the next are round figures, checked with `benches/flaky.rs`.
const ACCEPTED: f64 = 40.0;
const AFTER_RETREAT: f64 = 3.0;
/// The odds against a candidate at which it is rejected. A mistake leaves the result larger.
const REJECTED: f64 = 12.0;
/// Those against a module that was once the best. A mistake undoes work.
const DISOWNED: f64 = 300.0;
/// How many runs the assumed rate of accidents weighs, against those that were seen.
const ASSUMED_RUNS: f64 = 10.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub shown: usize,
    pub runs: usize,
}

impl Tally {
    pub fn of(shown: bool) -> Self {
        let (shown, runs) = (usize::from(shown), 1);
        Tally { shown, runs }
    }

    pub fn missed(self) -> usize {
        self.runs - self.shown
    }

    pub fn rate(self) -> Option<f64> {
        (self.runs > 0).then(|| self.shown as f64 / self.runs as f64)
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.shown += other.shown;
        self.runs += other.runs;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    /// A candidate has the bug.
    Candidate,
    /// The best module shows it still.
    Reminder,
    /// A module is fit to be the result.
    Result,
}

#[derive(Clone, Copy, Default)]
pub struct Odds {
    /// Whether the test has contradicted itself.
    pub is_flaky: bool,
    pub with_bug: Tally,
    pub without_bug: Tally,
    pub retreats: i32,
}

impl Odds {
    pub fn learn(&mut self, has_bug: bool, runs: Tally) {
        match has_bug {
            true => self.with_bug += runs,
            false => self.without_bug += runs,
        }
    }

    /// Whether the claim holds, or else the fewest further runs that could prove it.
    pub fn weigh(&self, claim: Claim, tally: Tally) -> Result<bool, usize> {
        let (needed, refuted) = match claim {
            Claim::Candidate => (ACCEPTED * AFTER_RETREAT.powi(self.retreats), REJECTED),
            Claim::Reminder => (1.5, DISOWNED),
            Claim::Result => (CONFIRMED, DISOWNED),
        };
        if !self.is_flaky {
            let needed = if claim == Claim::Result {
                CONFIRMATIONS
            } else {
                1
            };
            return match needed.saturating_sub(tally.shown) {
                _ if tally.missed() > 0 => Ok(false),
                0 => Ok(true),
                more => Err(more),
            };
        }
        let (real, accidental) = self.rates(claim);
        let (pass, miss) = (real / accidental, (1.0 - real) / (1.0 - accidental));
        let evidence = tally.shown as f64 * pass.ln() + tally.missed() as f64 * miss.ln();
        match needed.ln() - evidence {
            _ if evidence <= -refuted.ln() => Ok(false),
            ..=0.0 => Ok(true),
            lacking => Err((lacking / pass.ln()).ceil() as usize),
        }
    }

    /// How many misses in a row a module with the bug has once in a million times.
    pub fn longest_drought(&self) -> usize {
        (1e-6_f64.ln() / (1.0 - self.rates(Claim::Result).0).ln()) as usize
    }

    /// How often a module passes with the bug, and without.
    fn rates(&self, claim: Claim) -> (f64, f64) {
        let (with, without) = (self.with_bug, self.without_bug);
        let (shown, runs) = (with.shown as f64 + 1.0, with.runs as f64 + 2.0);
        let mean = shown / runs;
        // A rate that is put too high rejects good modules, so it is lowered by its standard error.
        let real = mean - (mean * (1.0 - mean) / (runs + 1.0)).sqrt();
        // A rare bug could not be told from so many accidents.
        let assumed = ACCIDENTS.min(real / 8.0);
        let seen =
            (without.shown as f64 + assumed * ASSUMED_RUNS) / (without.runs as f64 + ASSUMED_RUNS);
        let accidental = match claim {
            Claim::Result => seen.max(assumed),
            _ => seen,
        };
        // The runs needed grow without bound as the two rates meet.
        (real, accidental.min(real / 1.5))
    }
}
