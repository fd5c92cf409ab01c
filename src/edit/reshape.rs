//! Changes composite types, and everything that indexes, builds or describes them.

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use super::patch::Patch;
use super::{Change, Shape};
use crate::analysis::{Analysis, IndexStep};
use crate::ir::{Id, OpExt, Operand};

enum Plan {
    /// The members that go, in order.
    Without(Vec<u32>),
    Shortened(u32),
    Unwrapped,
    Struct,
}

type Plans = FxHashMap<Id, Plan>;

/// A member's new index, unless it goes.
fn renumbered(gone: &[u32], member: u32) -> Option<u32> {
    gone.binary_search(&member)
        .err()
        .map(|below| member - below as u32)
}

pub fn reshape(patch: &mut Patch, changes: &[&Change]) {
    let mut plans = Plans::default();
    for change in changes {
        let Change::Reshape { ty, shape } = **change else {
            continue;
        };
        let plan = plans.entry(ty).or_insert(match shape {
            Shape::Without(_) => Plan::Without(Vec::new()),
            Shape::Shortened(length) => Plan::Shortened(length),
            Shape::Unwrapped => Plan::Unwrapped,
            Shape::Struct => Plan::Struct,
        });
        if let (Plan::Without(gone), Shape::Without(member)) = (plan, shape) {
            gone.push(member);
        }
    }
    for plan in plans.values_mut() {
        if let Plan::Without(gone) = plan {
            gone.sort_unstable();
            gone.dedup();
        }
    }
    if plans.is_empty() {
        return;
    }
    for (at, instruction) in patch.module.iter() {
        if let Some(plan) = instruction.result.and_then(|id| plans.get(&id)) {
            declaration(patch, at, plan);
        }
        match instruction.op() {
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                construction(patch, at, &plans)
            }
            Op::VectorShuffle => shuffle(patch, at, &plans),
            op if op.describes_target() || op == Op::GroupMemberDecorate => {
                annotation(patch, at, &plans)
            }
            _ => indexing(patch, at, &plans),
        };
    }
}

fn drop_each(patch: &mut Patch, at: usize, gone: &[u32]) {
    gone.iter()
        .for_each(|&index| patch.drop_operands(at, index as usize..index as usize + 1));
}

/// Sets an index or a length, whether it is a literal or the id of a constant.
fn set_number(patch: &mut Patch, at: usize, operand: usize, number: u32) -> Option<()> {
    let new = match *patch.module[at].operands.get(operand)? {
        Operand::Id(old) => Operand::Id(patch.number(patch.module.type_of(old)?, number)?),
        _ => Operand::Literal(number),
    };
    patch.edit(at).operands[operand] = new;
    Some(())
}

fn declaration(patch: &mut Patch, at: usize, plan: &Plan) -> Option<()> {
    let ty = &patch.module[at];
    match plan {
        Plan::Without(gone) => drop_each(patch, at, gone),
        Plan::Shortened(length) => set_number(patch, at, 1, *length)?,
        Plan::Unwrapped => patch.replace(ty.result?, ty.id(0)?),
        Plan::Struct => {
            patch.edit(at).opcode = Op::TypeStruct as u16;
            patch.drop_operands(at, 1..ty.operands.len());
        }
    }
    Some(())
}

/// How many lanes a vector type is going to have, if it stays a vector.
fn new_lanes(module: &Analysis, plans: &Plans, ty: Id) -> Option<u32> {
    match plans.get(&ty) {
        Some(Plan::Shortened(lanes)) => Some(*lanes),
        Some(_) => None,
        None => module.lanes(ty),
    }
}

fn construction(patch: &mut Patch, at: usize, plans: &Plans) -> Option<()> {
    let (module, built) = (patch.module, &patch.module[at]);
    let ty = built.ty?;
    // A vector can be built from other vectors, and then operands do not line up with lanes.
    if module
        .lanes(ty)
        .is_some_and(|lanes| lanes as usize != built.operands.len())
    {
        let mut types = built
            .ids()
            .filter_map(|(_, part)| module.type_of(part))
            .chain([ty]);
        types.find(|ty| plans.contains_key(ty))?;
        let lane = patch.stand_in(module.part_type(ty, None)?);
        match lane.zip(new_lanes(module, plans, ty)) {
            Some((lane, count)) => {
                patch.edit(at).operands = (0..count.min(16)).map(|_| Operand::Id(lane)).collect()
            }
            None => patch.kill(at),
        }
        return Some(());
    }
    match plans.get(&ty)? {
        Plan::Without(gone) => drop_each(patch, at, gone),
        Plan::Shortened(length) => patch.drop_operands(at, *length as usize..built.operands.len()),
        Plan::Unwrapped => patch.replace(built.result?, built.id(0)?),
        Plan::Struct => patch.drop_operands(at, 1..built.operands.len()),
    }
    Some(())
}

fn shuffle(patch: &mut Patch, at: usize, plans: &Plans) -> Option<()> {
    let (module, shuffle) = (patch.module, &patch.module[at]);
    let types = [
        shuffle.ty?,
        module.type_of(shuffle.id(0)?)?,
        module.type_of(shuffle.id(1)?)?,
    ];
    types.iter().find(|ty| plans.contains_key(ty))?;
    let [Some(result), Some(first), Some(second)] = types.map(|ty| new_lanes(module, plans, ty))
    else {
        patch.kill(at);
        return None;
    };
    let operands = &mut patch.edit(at).operands;
    operands.truncate((result as usize).saturating_add(2));
    for lane in operands
        .iter_mut()
        .skip(2)
        .filter(|lane| lane.word() >= first.saturating_add(second))
    {
        *lane = Operand::Literal(0);
    }
    Some(())
}

fn annotation(patch: &mut Patch, at: usize, plans: &Plans) -> Option<()> {
    let annotation = &patch.module[at];
    let new_member = |target: usize| match plans.get(&annotation.id(target)?)? {
        Plan::Without(gone) => Some(renumbered(gone, annotation.word(target + 1)?)),
        _ => None,
    };
    if annotation.op() == Op::GroupMemberDecorate {
        for target in (1..annotation.operands.len()).step_by(2) {
            match new_member(target) {
                Some(Some(member)) => set_number(patch, at, target + 1, member)?,
                Some(None) => patch.drop_operands(at, target..target + 2),
                None => {}
            }
        }
    } else if annotation.op() == Op::MemberName || annotation.decoration_index() == Some(2) {
        match new_member(0)? {
            Some(member) => set_number(patch, at, 1, member)?,
            None => patch.kill(at),
        }
    } else if let (Some(Decoration::ArrayStride), Plan::Struct) =
        (annotation.decoration(), plans.get(&annotation.id(0)?)?)
    {
        let offset = [0, Decoration::Offset as u32, 0].map(Operand::Literal);
        let stride = patch.edit(at);
        stride.opcode = Op::MemberDecorate as u16;
        stride.operands.truncate(1);
        stride.operands.extend(offset);
    }
    Some(())
}

fn indexing(patch: &mut Patch, at: usize, plans: &Plans) -> Option<()> {
    let (module, user) = (patch.module, &patch.module[at]);
    let (op, start) = module.operation(user);
    let steps = module.index_steps(user);
    let mut remaining = steps.len();
    for IndexStep {
        composite,
        operand,
        index,
    } in steps
    {
        let new_index = match plans.get(&composite) {
            None => continue,
            Some(Plan::Without(gone)) => renumbered(gone, index?),
            Some(Plan::Shortened(length)) if index < Some(*length) => continue,
            Some(Plan::Shortened(_) | Plan::Struct) => Some(0),
            Some(Plan::Unwrapped) => {
                patch.drop_operands(at, operand..operand + 1);
                remaining -= 1;
                if remaining == 0 && matches!(op, Op::CompositeExtract | Op::CompositeInsert) {
                    patch.replace(user.result?, user.id(start)?);
                } else if op == Op::ArrayLength {
                    patch.kill(at);
                }
                continue;
            }
        };
        match new_index {
            Some(new) if Some(new) == index => {}
            Some(new) => set_number(patch, at, operand, new)?,
            None if op == Op::CompositeInsert => patch.replace(user.result?, user.id(start + 1)?),
            None => patch.kill(at),
        }
    }
    Some(())
}
