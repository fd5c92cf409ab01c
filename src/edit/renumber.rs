//! New ids for old instructions, and old keys for new ones.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, Key, Module};

/// Numbers the results from 1, in their old order, which tools can depend on.
/// A module with a word that may or may not be an id stays as it is.
pub fn renumber(module: &Arc<Analysis>) -> Arc<Analysis> {
    let mut ids: Vec<Id> = module
        .instructions
        .iter()
        .filter_map(|def| def.result)
        .collect();
    ids.sort_unstable();
    ids.dedup();
    let numbering: FxHashMap<Id, Id> = ids.into_iter().zip((1..).map(Id)).collect();
    let is_unsure = |instruction: &Instruction| {
        instruction.has_opaque_words()
            || instruction
                .references()
                .any(|id| !numbering.contains_key(&id))
    };
    if module.instructions.iter().any(is_unsure) {
        return Arc::clone(module);
    }
    let mut renumbered = Module::clone(module);
    renumbered.bound = numbering.len() as u32 + 1;
    for instruction in &mut renumbered.instructions {
        instruction.map_references(|id| numbering[&id]);
        instruction.result = instruction.result.map(|id| numbering[&id]);
    }
    Arc::new(Analysis::new(renumbered))
}

/// Gives a module that an outside tool made from `base` the keys of the instructions that it kept:
/// those with the same result, or with none and the same words.
pub fn adopt_keys(base: &Analysis, mut rewritten: Module) -> Module {
    let identity = |instruction: &Instruction| match instruction.result {
        Some(id) => vec![0, id.0],
        None => instruction.words().collect(),
    };
    let mut keys = FxHashMap::<Vec<u32>, Vec<Key>>::default();
    for old in base.instructions.iter().rev() {
        keys.entry(identity(old)).or_default().push(old.key);
    }
    rewritten.next_key = base.next_key;
    for new in &mut rewritten.instructions {
        new.key = keys
            .get_mut(&identity(new))
            .and_then(Vec::pop)
            .unwrap_or_else(|| {
                let fresh = rewritten.next_key;
                rewritten.next_key = Key(fresh.0.wrapping_add(1));
                fresh
            });
    }
    rewritten
}
