//! A module that might become the next best.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use xxhash_rust::xxh3::xxh3_128;

use super::measure::Measure;
use super::traits;
use crate::analysis::Analysis;
use crate::ir::Id;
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
    profile: OnceLock<Profile>,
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

    pub fn profile(&self) -> &Profile {
        self.profile.get_or_init(|| traits::profile(&self.module))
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
    /// From the best module to this one.
    pub steps: Vec<Contribution>,
    /// From the best module, unless that is too large to learn from.
    pub difference: Option<Arc<Difference>>,
    /// The predicted chance of passing, if a prediction chose this candidate.
    pub chance: Option<f64>,
}

impl Candidate {
    /// A module as it is: the start of a candidate.
    pub fn unchanged(specimen: &Arc<Specimen>) -> Self {
        Self {
            specimen: Arc::clone(specimen),
            steps: Vec::new(),
            difference: None,
            chance: None,
        }
    }

    /// What one pass makes of the best module, with nothing for the beliefs to learn.
    pub fn leap(best: &Specimen, pass: &'static Pass, specimen: Arc<Specimen>) -> Self {
        let (from, to) = (best.measure, specimen.measure);
        Self {
            steps: vec![Contribution { pass, from, to }],
            ..Self::unchanged(&specimen)
        }
    }

    pub fn chance(&self) -> f64 {
        self.chance.unwrap_or(1.0)
    }
    /// Whether `other` has nothing left to tell once this one has passed.
    pub fn supersedes(&self, other: &Candidate) -> bool {
        let differences = self.difference.as_ref().zip(other.difference.as_ref());
        self.specimen.measure < other.specimen.measure
            && (other.steps.is_empty() || differences.is_some_and(|(own, other)| own.covers(other)))
    }
}
