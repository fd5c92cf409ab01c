//! Replaces an instruction by an equal one that dominates it.

use rustc_hash::FxHashMap;
use spirv::{Op, StorageClass};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{Id, Instruction, OpExt};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut latest = FxHashMap::default();
    let mut originals = FxHashMap::<Id, Id>::default();
    let mut found = Vec::new();
    // The last place at which memory may have changed.
    let mut last_effect = 0;
    for (at, each) in module.code() {
        if module.is_debug(each) {
            continue;
        }
        if !module.is_pure(each) {
            last_effect = at;
            continue;
        }
        let is_computed = !each.op().is_variable() && !each.is_opaque();
        let Some(id) = each.result.filter(|_| is_computed) else {
            continue;
        };
        // Instructions on equal operands are equal, whether or not those operands get merged.
        let mut content = each.clone();
        content.map_references(|part| originals.get(&part).copied().unwrap_or(part));
        let decorations: Vec<_> = (module.decorations(id))
            .map(|applied| (applied.kind(), applied.parameters()))
            .collect();
        let stretch = depends_on_place(module, each).then_some(last_effect);
        let content = (content.opcode, content.ty, content.operands);
        let original = latest.entry((content, decorations, stretch)).or_insert(id);
        if *original == id || !module.is_available(*original, at) {
            *original = id;
        } else {
            originals.insert(id, *original);
            found.push(Change::replace(id, *original).into());
        }
    }
    found
}

/// Whether an instruction reads memory that may change, or has a meaning only in its own block.
fn depends_on_place(module: &Analysis, each: &Instruction) -> bool {
    let is_handle = each.ty.and_then(|ty| module.op_of(ty)) == Some(Op::TypeSampledImage);
    let is_fixed = |class| matches!(class, StorageClass::Input | StorageClass::PushConstant);
    is_handle
        || match each.op() {
            Op::Load => !(each.id(0).and_then(|it| module.pointer_class(it))).is_some_and(is_fixed),
            op => matches!(op, Op::ImageRead | Op::ImageSparseRead | Op::Phi),
        }
}
