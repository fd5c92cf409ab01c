//! A module that might become the next best.

use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::xxh3_128;

use super::measure::Measure;
use crate::analysis::Analysis;
use crate::edit;
use crate::ir::{Id, Module};
use crate::khronos::Tools;
use crate::passes::Pass;
use crate::search::{Difference, Profile};

/// Equal for modules that differ only in how their ids are numbered.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u128);

/// A module with what the loop asks about it again and again.
pub struct Specimen {
    pub module: Arc<Analysis>,
    pub measure: Measure,
    /// Tells this specimen from every other, even an equal one with other ids.
    pub serial: u64,
    /// Filled by [`Gate::profile`](super::gate::Gate::profile).
    pub(super) profile: OnceLock<Profile>,
    fingerprint: OnceLock<Fingerprint>,
}

impl Specimen {
    pub fn new(module: Arc<Analysis>) -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (serial, (profile, fingerprint)) =
            (COUNT.fetch_add(1, Ordering::Relaxed), Default::default());
        Arc::new(Self {
            measure: Measure::of(&module),
            module,
            serial,
            profile,
            fingerprint,
        })
    }

    /// Whether looking at every opportunity again costs less than a test.
    pub fn is_small(&self) -> bool {
        self.measure.instructions <= 150
    }

    /// What the optimiser makes of it. One that fails, crashes or hangs just gives nothing.
    pub fn optimised(&self, tools: &Tools, flags: &[&str]) -> Option<Arc<Self>> {
        let words = tools.optimise(&self.module.to_words(), flags).ok()?;
        let module = edit::adopt_keys(&self.module, Module::from_words(&words).ok()?);
        Some(Self::new(Arc::new(Analysis::new(module))))
    }

    pub fn fingerprint(&self) -> Fingerprint {
        *self.fingerprint.get_or_init(|| {
            let module = &self.module;
            let mut words = vec![module.version.0, module.has_unused_ids().into()];
            // Positions stand in for ids; the marker keeps an undefined id apart from them.
            let place = |id: Id| module.def_at(id).map_or(id.0 | 1 << 31, |at| at as u32);
            for instruction in &module.instructions {
                words.push((instruction.word_count() as u32) << 16 | u32::from(instruction.opcode));
                words.extend(instruction.ty.map(place));
                words.extend(
                    instruction
                        .operands
                        .iter()
                        .map(|word| word.id().map_or(word.word(), place)),
                );
            }
            Fingerprint(xxh3_128(bytemuck::cast_slice(&words)))
        })
    }
}

/// What one pass contributed to a candidate.
#[derive(Clone, Copy)]
pub struct Contribution {
    pub pass: &'static Pass,
    pub from: Measure,
    pub to: Measure,
}

#[derive(Clone)]
pub struct Candidate {
    pub specimen: Arc<Specimen>,
    /// The serial of the best module that it was made from.
    pub base: u64,
    /// Why it was chosen, for `--verbose`.
    pub reason: Cow<'static, str>,
    /// From the best module to this one.
    pub steps: Vec<Contribution>,
    /// From the best module, unless that is too large to learn from.
    pub difference: Option<Arc<Difference>>,
    /// The predicted chance of passing, if a prediction chose this candidate.
    pub chance: Option<f64>,
}

impl Candidate {
    /// A module as it is, as the start of a candidate.
    pub fn unchanged(specimen: &Arc<Specimen>) -> Self {
        Self {
            specimen: Arc::clone(specimen),
            base: specimen.serial,
            reason: Cow::Borrowed(""),
            steps: Vec::new(),
            difference: None,
            chance: None,
        }
    }

    /// What one pass makes of the best module, with nothing for the beliefs to learn.
    pub fn leap(best: &Arc<Specimen>, pass: &'static Pass, specimen: Arc<Specimen>) -> Self {
        Self::unchanged(best).then(pass, specimen)
    }

    /// With one more step, and no prediction yet.
    pub fn then(&self, pass: &'static Pass, specimen: Arc<Specimen>) -> Self {
        let (from, to) = (self.specimen.measure, specimen.measure);
        Self {
            steps: [&self.steps[..], &[Contribution { pass, from, to }]].concat(),
            base: self.base,
            ..Self::unchanged(&specimen)
        }
    }

    pub fn because(self, reason: impl Into<Cow<'static, str>>) -> Self {
        Self {
            reason: reason.into(),
            ..self
        }
    }

    pub fn chance(&self) -> f64 {
        self.chance.unwrap_or(1.0)
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", self.reason)?;
        for (index, step) in self.steps.iter().enumerate() {
            let gain = step.from.instructions as i64 - step.to.instructions as i64;
            write!(
                out,
                "{} {} {:+}",
                if index == 0 { ":" } else { "," },
                step.pass.name,
                -gain
            )?;
        }
        write!(out, "; {} instructions", self.specimen.measure.instructions)?;
        self.chance
            .map_or(Ok(()), |chance| write!(out, ", chance {chance:.2}"))
    }
}
