//! The figures of a reduction.

use super::candidate::Candidate;

use super::measure::Measure;
use crate::ir::Module;
use crate::passes::Pass;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    pub instructions: usize,
    pub bytes: usize,
}

impl Size {
    pub fn of(module: &Module) -> Self {
        Self {
            instructions: module.instructions.len(),
            bytes: module.word_count() * 4,
        }
    }
}

impl From<Measure> for Size {
    fn from(measure: Measure) -> Self {
        Self {
            instructions: measure.instructions,
            bytes: measure.words * 4,
        }
    }
}

pub struct Progress {
    pub size: Size,
    pub pass: &'static str,
    /// Whether the last tests gained next to nothing.
    pub is_polish: bool,
}

#[derive(Clone, Debug, Default)]
pub struct PassGain {
    pub name: &'static str,
    pub speculative: bool,
    /// Tests of candidates that this pass had a part in. One test can count for several passes.
    pub tests: usize,
    /// Its edits that were kept.
    pub steps: usize,
    pub instructions: i64,
    pub bytes: i64,
    /// Its edits that went to the validator, and how many of them it rejected.
    pub candidates: usize,
    pub invalid: usize,
}

pub struct Reduced {
    pub words: Vec<u32>,
    pub before: Size,
    pub after: Size,
    /// Tests started, cancelled ones included.
    pub tests: usize,
    pub timeouts: usize,
    /// Spent on validating candidates, added up over threads.
    pub validator_time: std::time::Duration,
    pub passes: Vec<PassGain>,
    /// The number of tests and the size, at the start and at each gain.
    pub history: Vec<(usize, Size)>,
    /// Whether it was stopped while there was more to try.
    pub stopped: bool,
    /// Of the last candidates that failed, those made from the result, from the most alike.
    pub near_misses: Vec<Vec<u32>>,
    /// Whether nothing but empty functions is left.
    pub is_trivial: bool,
}

/// For each row of a ledger: steps, instructions and bytes.
pub struct Credits(Vec<(usize, i64, i64)>);

#[derive(Default)]
pub struct Ledger {
    pub tests: usize,
    pub timeouts: usize,
    pub passes: Vec<PassGain>,
    pub history: Vec<(usize, Size)>,
}

impl Ledger {
    fn row(&mut self, pass: &Pass) -> &mut PassGain {
        let index = self
            .passes
            .iter()
            .position(|row| row.name == pass.name)
            .unwrap_or_else(|| {
                self.passes.push(PassGain {
                    name: pass.name,
                    speculative: pass.is_speculative(),
                    ..PassGain::default()
                });
                self.passes.len() - 1
            });
        &mut self.passes[index]
    }

    /// Instructions removed for each test that a pass had a part in.
    pub fn gain_per_test(&self, pass: &Pass) -> i64 {
        let row = self.passes.iter().find(|row| row.name == pass.name);
        row.map_or(0, |row| row.instructions / (row.tests as i64 + 1))
    }

    pub fn validated(&mut self, pass: &Pass, (candidates, invalid): (usize, usize)) {
        let row = self.row(pass);
        (row.candidates, row.invalid) = (candidates, invalid);
    }

    pub fn tested(&mut self, candidate: &Candidate) {
        self.tests += 1;
        for (index, step) in candidate.steps.iter().enumerate() {
            let is_first = candidate.steps[..index]
                .iter()
                .all(|other| other.pass.name != step.pass.name);
            self.row(step.pass).tests += usize::from(is_first);
        }
    }

    /// What the passes have gained on the way to the best module.
    pub fn credits(&self) -> Credits {
        let credit = |row: &PassGain| (row.steps, row.instructions, row.bytes);
        Credits(self.passes.iter().map(credit).collect())
    }

    /// `credits` are those of the candidate's base. What was gained since then is not in it.
    pub fn accepted(&mut self, candidate: &Candidate, credits: &Credits) {
        for (index, row) in self.passes.iter_mut().enumerate() {
            (row.steps, row.instructions, row.bytes) =
                credits.0.get(index).copied().unwrap_or_default();
        }
        for step in &candidate.steps {
            let row = self.row(step.pass);
            row.steps += 1;
            row.instructions += step.from.instructions as i64 - step.to.instructions as i64;
            row.bytes += (step.from.words as i64 - step.to.words as i64) * 4;
        }
        self.history
            .push((self.tests, candidate.specimen.measure.into()));
    }
}
