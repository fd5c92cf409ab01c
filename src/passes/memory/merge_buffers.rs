//! Points all accesses of one buffer into another, which need not have the same type.

use spirv::{Decoration, Op, StorageClass};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity, Value};
use crate::ir::{Id, Instruction, Operand};

/// How many other buffers each one is offered to.
const CHOICES: usize = 2;
/// Bounds the walk through a buffer's type.
const MOST_PARTS: usize = 256;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    use StorageClass::*;
    let is_buffer = |global: &&Instruction| {
        let class = global.storage_class();
        global.op() == Op::Variable
            && matches!(class, Some(StorageBuffer | Uniform | PushConstant))
            && global.result.is_some_and(|id| module.is_used(id))
    };
    let globals = module.globals().map(|(_, global)| global);
    let mut buffers: Vec<_> = globals.filter(is_buffer).collect();
    // Storage buffers can take every access.
    buffers.sort_by_key(|buffer| buffer.storage_class() != Some(StorageBuffer));
    let mut found = Vec::new();
    for old in buffers.iter().rev() {
        let others = buffers.iter().filter(|new| new.key != old.key);
        let merges = others
            .take(4 * CHOICES)
            .filter_map(|new| merge(module, old, new));
        found.extend(merges.take(CHOICES));
    }
    found
}

fn merge(module: &Analysis, old: &Instruction, new: &Instruction) -> Option<Opportunity> {
    let (buffer, block) = (new.result?, module.pointee(new.ty?)?);
    // Holding both keeps two buffers from merely changing places.
    let mut changes = vec![Change::Hold(old.key), Change::Hold(new.key)];
    for usage in module.strong_uses(old.result?) {
        let user = &module[usage.at()];
        let is_whole = matches!(user.op(), Op::Load | Op::Store);
        if old.ty == new.ty || is_whole && module.pointee(old.ty?) == Some(block) {
            changes.push(Change::set_operand(user, usage.operand()?, buffer));
        } else {
            changes.extend(redirect(module, user, new)?);
        }
    }
    // The buffer that stays may now be both read and written.
    let decorations = module.decorations(buffer).chain(module.decorations(block));
    let limits = decorations.filter(|applied| {
        matches!(
            applied.kind(),
            Some(Decoration::NonWritable | Decoration::NonReadable)
        )
    });
    changes.extend(limits.map(|applied| Change::Remove(applied.instruction.key)));
    Some(changes.into_iter().collect())
}

/// Leads an access chain to a part of `buffer` that has the type that it led to before. Its indices
/// into arrays stay, as far as there are arrays on the new way.
fn redirect(module: &Analysis, chain: &Instruction, buffer: &Instruction) -> Option<Vec<Change>> {
    if !matches!(chain.op(), Op::AccessChain | Op::InBoundsAccessChain) {
        return None;
    }
    let wanted = module.pointee(chain.ty?)?;
    let (_, pointer) = module.globals().find(|(_, ty)| {
        ty.op() == Op::TypePointer
            && ty.storage_class() == buffer.storage_class()
            && ty.id(1) == Some(wanted)
    })?;
    let path = path_to(module, module.pointee(buffer.ty?)?, wanted)?;
    let steps = module.index_steps(chain);
    let computed = steps.iter().filter(|step| step.index.is_none());
    let mut computed = computed.filter_map(|step| chain.id(step.operand));
    let ty = module.type_of(chain.id(1)?)?;

    let base = Operand::Id(buffer.result?);
    let mut changes = vec![Change::Rewrite(Box::new(Instruction {
        ty: pointer.result,
        operands: std::iter::repeat_n(base, 1 + path.len()).collect(),
        ..chain.clone()
    }))];
    for (index, member) in (1..).zip(path) {
        let kept = member.is_none().then(|| computed.next()).flatten();
        let bits = member.unwrap_or(0).into();
        let value = kept.map_or(Value::Scalar { ty, bits }, Value::Existing);
        let user = chain.key;
        changes.push(Change::SetOperand { user, index, value });
    }
    Some(changes)
}

/// The shortest way from a type to a part: a member's number for a struct, else `None`.
fn path_to(module: &Analysis, whole: Id, wanted: Id) -> Option<Vec<Option<u32>>> {
    let mut parts = vec![(whole, Vec::new())];
    for next in 0..MOST_PARTS {
        let (ty, path) = parts.get(next)?.clone();
        if ty == wanted {
            return Some(path);
        }
        let indices = match module.op_of(ty)? {
            Op::TypeStruct => (0..module.part_count(ty)?).map(Some).collect(),
            _ => vec![None],
        };
        let inner = indices.into_iter().filter_map(|index| {
            Some((module.part_type(ty, index)?, [&path[..], &[index]].concat()))
        });
        parts.extend(inner.take(MOST_PARTS.saturating_sub(parts.len())));
    }
    None
}
