//! What the validator holds against an input, so that its candidates may keep that and gain nothing.
//!
//! The validator stops at its first complaint. To see what is behind it, the instruction that it
//! blames is taken out, and the rest is validated again.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::outline::{Outline, Outlines};
use super::unchecked::Unchecked;
use crate::analysis::Analysis;
use crate::edit::{self, Change, Opportunity, Policy, Sweep};
use crate::ir::{Instruction, OpExt};
use crate::khronos::{Complaint, Rules, ToolError, Tools};
use crate::passes;

/// Validations spent on the input, and on a candidate, which starts with what the input taught.
const INPUT_ROUNDS: usize = 64;
const CANDIDATE_ROUNDS: usize = 8;

/// Code of one opcode that is blamed this often is taken out all at once.
const REPEATS: usize = 4;

pub struct Faults {
    /// The gist of each complaint, in order.
    gists: Vec<String>,
    blamed: FxHashSet<Outline>,
    /// Whether the validator came to an end, with all of that taken out.
    is_complete: bool,
    is_well_formed: bool,
    /// Set if the complaints are about what the validator does not know, and no faults at all.
    pub(super) unchecked: Option<Unchecked>,
}

impl Faults {
    /// Also gives what is left of the input without them.
    pub(super) fn of(
        input: &Arc<Analysis>,
        rules: &Rules,
        tools: &Tools,
    ) -> Result<(Faults, Arc<Analysis>), ToolError> {
        let mut faults = Faults {
            gists: Vec::new(),
            blamed: FxHashSet::default(),
            is_complete: false,
            is_well_formed: passes::malformed(input).is_empty(),
            unchecked: None,
        };
        let (outlines, mut rest) = (Outlines::new(input), Arc::clone(input));
        let mut repeats = FxHashMap::<u16, usize>::default();
        for _ in 0..INPUT_ROUNDS {
            let Some(complaint) = complaint(&rest, rules, tools)? else {
                faults.is_complete = true;
                break;
            };
            faults.gists.push(complaint.gist());
            let culprit = complaint.at.and_then(|at| rest.instructions.get(at));
            let original = culprit.and_then(|it| input.position(it.key));
            if let Some(at) = original.filter(|&at| !is_structure(input, at)) {
                let count = repeats.entry(input[at].opcode).or_default();
                *count += usize::from(at >= input.globals_end());
                let kin = (input.instructions[input.globals_end()..].iter())
                    .filter(|it| *count >= REPEATS && it.opcode == input[at].opcode);
                faults
                    .blamed
                    .extend(kin.chain([&input[at]]).map(|it| outlines.of(it)));
            }
            let known = faults.known_in(input, &outlines);
            match without(&rest, Some(&complaint), &known) {
                Some(less) => rest = less,
                None => break,
            }
        }
        Ok((faults, rest))
    }

    /// The gist of the validator's first complaint.
    pub fn gist(&self) -> Option<&str> {
        self.gists.first().map(String::as_str)
    }

    pub(super) fn admit(
        &self,
        candidate: &Arc<Analysis>,
        rules: &Rules,
        tools: &Tools,
    ) -> Result<(), ToolError> {
        let rejected = |why: &str| Err(ToolError::Rejected(why.to_owned()));
        if self.is_well_formed && !passes::malformed(candidate).is_empty() {
            return rejected("it is not well formed, as the input is");
        }
        let outlines = Outlines::new(candidate);
        let known = self.known_in(candidate, &outlines);
        let mut rest = Arc::clone(candidate);
        if self.unchecked.is_some() {
            rest = without(&rest, None, &known).unwrap_or(rest);
        }
        let mut open = None;
        for round in 0..CANDIDATE_ROUNDS {
            open = complaint(&rest, rules, tools)?;
            let Some(complaint) = &open else { break };
            let allowed = match (round, &self.unchecked) {
                (0, None) => self.gists.get(..1).unwrap_or_default(),
                _ => &self.gists,
            };
            if !allowed.contains(&complaint.gist()) {
                return rejected(&complaint.message);
            }
            match without(&rest, Some(complaint), &known) {
                Some(less) => rest = less,
                None => break,
            }
        }
        match (open, &self.unchecked) {
            (Some(complaint), _) if self.is_complete => rejected(&complaint.message),
            (_, Some(unchecked)) if !unchecked.is_intact(candidate, &outlines, &rest) => {
                rejected("it changes what the validator cannot check")
            }
            _ => Ok(()),
        }
    }

    /// The removal of each instruction that is like one that was blamed in the input.
    fn known_in(&self, module: &Analysis, outlines: &Outlines) -> Vec<Opportunity> {
        let is_known = |it: &&Instruction| self.blamed.contains(&outlines.of(it));
        let known = module.instructions.iter().filter(is_known);
        known.map(|it| Change::Remove(it.key).into()).collect()
    }
}

/// A crash counts as a complaint, about no instruction.
fn complaint(
    module: &Analysis,
    rules: &Rules,
    tools: &Tools,
) -> Result<Option<Complaint>, ToolError> {
    match tools.complaint(&module.to_words(), rules) {
        Err(error @ ToolError::Crashed(_)) => Ok(Some(Complaint {
            message: error.to_string(),
            at: None,
        })),
        answer => answer,
    }
}

/// Whether the instruction is part of a function's frame or control flow, which cannot go alone.
fn is_structure(module: &Analysis, at: usize) -> bool {
    let op = module[at].op();
    module.function_at(at).is_some()
        && (op.is_terminator()
            || op.is_merge()
            || matches!(
                op,
                Op::Function | Op::FunctionParameter | Op::Label | Op::FunctionEnd
            ))
}

/// The module without the `known` faults and what `complaint` blames, unless that changes nothing.
fn without(
    module: &Arc<Analysis>,
    complaint: Option<&Complaint>,
    known: &[Opportunity],
) -> Option<Arc<Analysis>> {
    let remove = |at: usize| Opportunity::from(Change::Remove(module[at].key));
    let blamed = match complaint.map(|it| it.at.filter(|&at| at < module.len())) {
        None => Vec::new(),
        Some(None) => passes::malformed(module),
        Some(Some(at)) => match module.function_at(at).filter(|_| is_structure(module, at)) {
            Some(function) => {
                let emptied = passes::empty_body(module, function);
                vec![emptied.unwrap_or_else(|| remove(function.range.start))]
            }
            None => vec![remove(at)],
        },
    };
    let less = edit::apply(
        module,
        blamed.iter().chain(known),
        &Policy::default(),
        Sweep::No,
    );
    (less.instructions != module.instructions).then_some(less)
}
