//! The edits that one pass offers for one module, in the terms of [`crate::search::Odds`].

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::edit::{Footprint, Footprints, Opportunity, Sweep};
use crate::passes::{Pass, suspicion};
use crate::reducer::candidate::Specimen;
use crate::reducer::gate::Gate;
use crate::search::Edit;

/// How many removed instructions a survey may follow in all, and how many for any one edit at least.
const EFFORT: usize = 100_000;
const SHORTEST_FOOTPRINT: usize = 16;
/// What an edit is worth, in instructions, that removes none: one that replaces an operand, and any
/// other. The first seldom leads to a removal.
const OPERAND_GAIN: f64 = 0.1;
const OTHER_GAIN: f64 = 0.5;

/// A group's edits fall into families by what they remove: nothing, one instruction, and so on by
/// powers of two up to this one.
const FAMILY_SIZES: usize = 2;

/// A pass with a way of sweeping. A bug may need what an edit leaves unused, so each has two.
#[derive(Clone, Copy)]
pub struct Group {
    pub pass: &'static Pass,
    pub sweep: Sweep,
}

pub struct Survey {
    /// The serial of the module.
    pub serial: u64,
    /// Sorted by class.
    pub edits: Vec<Edit>,
    /// One for each edit, with its place in the pass's own order.
    pub opportunities: Vec<(usize, Opportunity)>,
}

pub fn hash(what: impl Hash) -> u64 {
    FxBuildHasher.hash_one(what)
}

impl Survey {
    pub fn new(gate: &Gate, group: Group, specimen: &Specimen) -> Self {
        let found = gate.opportunities(group.pass, specimen);
        let mut described = Vec::with_capacity(found.len());
        if let Some(most) = EFFORT.checked_div(found.len()) {
            let mut footprints = Footprints::new(&specimen.module, most.max(SHORTEST_FOOTPRINT));
            described.extend(found.into_iter().enumerate().map(|(place, opportunity)| {
                let footprint = footprints.of(&opportunity, group.sweep);
                (
                    describe(specimen, group, &opportunity, &footprint),
                    (place, opportunity),
                )
            }));
        }
        described.sort_by_key(|(edit, _)| edit.class);
        let (edits, opportunities) = described.into_iter().unzip();
        Self {
            serial: specimen.serial,
            edits,
            opportunities,
        }
    }
}

fn describe(
    specimen: &Specimen,
    group: Group,
    opportunity: &Opportunity,
    footprint: &Footprint,
) -> Edit {
    let module = &specimen.module;
    let kind = footprint
        .subject
        .map(|at| suspicion::kind(module, &module[at]));
    let size = footprint.removed.len().checked_ilog2();
    let mut sites: SmallVec<_> = footprint
        .removed
        .iter()
        .map(|&at| hash(module[at].key))
        .collect();
    if sites.is_empty() {
        sites.push(hash((
            footprint.subject.map(|at| module[at].key),
            footprint.operand,
        )));
    }
    let mut kinds: SmallVec<_> = footprint
        .removed
        .iter()
        .map(|&at| hash(suspicion::kind(module, &module[at])))
        .collect();
    kinds.sort_unstable();
    kinds.dedup();
    Edit {
        kinds,
        // Where there is nothing to sweep, the two groups of a pass share an edit's history.
        id: hash((opportunity, size)),
        class: hash((
            group.pass.name,
            group.sweep,
            kind,
            footprint.substitute,
            size,
        )),
        family: hash((
            group.pass.name,
            group.sweep,
            size.map(|size| FAMILY_SIZES.min(size as usize)),
        )),
        gain: match (footprint.gain, footprint.operand.and(footprint.substitute)) {
            (0, Some(_)) => OPERAND_GAIN,
            (0, None) => OTHER_GAIN,
            (gain, _) => gain as f64,
        },
        sites,
    }
}
