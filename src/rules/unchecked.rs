//! Modules that are newer than the validator. What it cannot check may go, but not change.

use rustc_hash::FxHashSet;
use spirv::{Capability, Op};

use super::outline::{Outline, Outlines};
use crate::analysis::Analysis;
use crate::ir::{Instruction, OpExt, Version};
use crate::khronos::{Rules, Tools};

/// The names of what `module` declares and the validator of `rules` has never heard of.
pub fn unknown_names(module: &Analysis, rules: &Rules, tools: &Tools) -> Vec<String> {
    let (mut names, mut asked) = (Vec::new(), FxHashSet::default());
    for (_, declaration) in module.globals().filter(|(_, it)| is_declaration(it)) {
        let (op, number) = (declaration.op(), declaration.word(0).unwrap_or_default());
        let name = match (op, Capability::from_u32(number)) {
            (Op::Capability, Some(capability)) => format!("capability {capability:?}"),
            (Op::Capability, None) => format!("capability {number}"),
            (Op::Source, _) => format!("source language {number}"),
            _ => format!("{:?}", declaration.text().unwrap_or_default()),
        };
        let is_whole = !declaration.operands.is_empty() && !declaration.has_opaque_words();
        if is_whole && asked.insert(name.clone()) && !tools.knows(declaration, rules) {
            names.push(name);
        }
    }
    names
}

fn is_declaration(instruction: &Instruction) -> bool {
    matches!(
        instruction.op(),
        Op::Capability | Op::Extension | Op::ExtInstImport | Op::Source
    )
}

/// The part of an input that has to be taken out before the validator accepts the rest.
pub struct Unchecked {
    pub count: usize,
    outlines: FxHashSet<Outline>,
    version: Version,
    /// What any of it may need, for all we know.
    foundations: Vec<Instruction>,
    execution_models: Vec<Option<u32>>,
}

impl Unchecked {
    pub fn new(input: &Analysis, rest: &Analysis) -> Self {
        let outlines = Outlines::new(input);
        let is_foundation =
            |it: &&Instruction| matches!(it.op(), Op::Capability | Op::Extension | Op::MemoryModel);
        Unchecked {
            count: taken_out(input, rest).count(),
            outlines: taken_out(input, rest).map(|it| outlines.of(it)).collect(),
            version: input.version,
            foundations: input
                .instructions
                .iter()
                .filter(is_foundation)
                .cloned()
                .collect(),
            execution_models: execution_models(input).collect(),
        }
    }

    /// Whether all that `candidate` has beyond `rest` is as in the input, with what it may need.
    pub fn is_intact(&self, candidate: &Analysis, outlines: &Outlines, rest: &Analysis) -> bool {
        let unchecked: Vec<_> = taken_out(candidate, rest).collect();
        let needs_capabilities = !unchecked.iter().all(|it| is_declaration(it));
        let is_kept = |needed: &Instruction| {
            let mut globals = candidate.globals();
            needed.op() == Op::Capability && !needs_capabilities
                || globals
                    .any(|(_, it)| (it.opcode, &it.operands) == (needed.opcode, &needed.operands))
        };
        let is_as_it_was = |it: &&Instruction| {
            let is_stand_in = it.op() == Op::Undef;
            is_stand_in || self.outlines.contains(&outlines.of(it))
        };
        unchecked.is_empty()
            || unchecked.iter().all(is_as_it_was)
                && candidate.version == self.version
                && self.foundations.iter().all(is_kept)
                && execution_models(candidate).all(|it| self.execution_models.contains(&it))
    }
}

/// Names mean nothing, and a decoration counts with its target.
fn taken_out<'a>(module: &'a Analysis, rest: &Analysis) -> impl Iterator<Item = &'a Instruction> {
    let goes_with_target = |it: &Instruction| {
        it.op().describes_target() && it.id(0).is_some_and(|target| rest.def(target).is_none())
    };
    (module.instructions.iter())
        .filter(move |it| rest.position(it.key).is_none() && !goes_with_target(it))
}

fn execution_models(module: &Analysis) -> impl Iterator<Item = Option<u32>> {
    module.with_op(Op::EntryPoint).map(|(_, it)| it.word(0))
}
