//! What happens to the users of a killed id. This is the only place that decides it.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::patch::{Patch, Replacements};
use crate::analysis::{Analysis, Use};
use crate::ir::{Id, Instruction, OpExt};

/// Mends every reference to an id that `before` defined and the patch's module does not.
pub fn mend(patch: &mut Patch, before: &Analysis, mut replaced: Replacements) {
    let module = patch.module;
    let mut broken: Vec<(Use, &Instruction)> = (0..module.len())
        .flat_map(|at| module.references(at))
        .filter(|&(_, id)| module.def_at(id).is_none())
        .filter_map(|(usage, id)| Some((usage, before.def(id)?)))
        .collect();

    // Stand-ins wait until all deaths are known, so that none is of a type that then dies.
    let mut wanting = Vec::new();
    let mut waiting_on_type = FxHashMap::<Id, Vec<_>>::default();
    while let Some((usage, def)) = broken.pop() {
        let at = usage.at();
        if patch.is_removed(at) {
            continue;
        }
        let ty = def.ty.map(|ty| replaced.resolve(ty));
        let dies = match (usage.operand(), ty.filter(|&ty| has_stand_in(patch, ty))) {
            (Some(index), Some(ty)) if module.is_free_of(&module[at], index, def) => {
                wanting.push((at, index, ty));
                waiting_on_type.entry(ty).or_default().push((usage, def));
                false
            }
            (Some(index), _) => !outlives(patch, at, index),
            (None, _) => true,
        };
        if dies {
            let is_parameter = module[at].op() == Op::FunctionParameter;
            let function = module.function_at(at).filter(|_| is_parameter);
            let victim = function.map_or(at, |function| function.range.start);
            for def in patch
                .extent(victim)
                .filter(|&at| !patch.is_removed(at))
                .map(|at| &module[at])
            {
                let uses = def.result.map_or(&[][..], |id| module.uses(id));
                broken.extend(uses.iter().map(|&usage| (usage, def)));
                let let_down = def.result.and_then(|ty| waiting_on_type.remove(&ty));
                broken.extend(let_down.into_iter().flatten());
            }
            patch.kill(victim);
        }
    }
    for (at, index, ty) in wanting {
        if has_stand_in(patch, ty) && !patch.is_removed(at) {
            patch
                .stand_in(ty)
                .into_iter()
                .for_each(|id| patch.set_operand(at, index, id));
        }
    }
}

fn has_stand_in(patch: &Patch, ty: Id) -> bool {
    let module = patch.module;
    let is_possible = if patch.policy.no_undef {
        module.can_be_null(ty)
    } else {
        module.can_be_undef(ty)
    };
    is_possible && module.def_at(ty).is_some_and(|at| !patch.is_removed(at))
}

/// Takes an operand from an instruction that can do without it, and says whether it could.
fn outlives(patch: &mut Patch, at: usize, index: usize) -> bool {
    let user = &patch.module[at];
    let dropped = match user.op() {
        Op::EntryPoint if index > 1 => index..index + 1,
        Op::GroupDecorate if index > 0 => index..index + 1,
        Op::GroupMemberDecorate if index > 0 => index..index + 2,
        Op::Phi if index % 2 == 1 => index - 1..index + 1,
        Op::Source | Op::Variable => index..user.operands.len(),
        op if op.is_terminator() || op.is_merge() => {
            // A branch that has lost its merge instruction would be unstructured.
            let block = patch
                .module
                .block_at(at)
                .map(|(function, block)| &function.blocks[block]);
            patch.rewrite(
                block.map_or(at, |block| block.terminator()),
                Instruction::statement(Op::Unreachable, []),
            );
            return true;
        }
        _ => return false,
    };
    patch.drop_operands(at, dropped);
    true
}

/// Deals with an operand whose definition lives on but is out of the user's reach.
pub fn cut_off(patch: &mut Patch, at: usize, index: usize) {
    let (module, user) = (patch.module, &patch.module[at]);
    let ty = user.id(index).and_then(|id| module.type_of(id));
    match ty
        .filter(|_| module.is_free_operand(user, index))
        .and_then(|ty| patch.stand_in(ty))
    {
        Some(id) => patch.set_operand(at, index, id),
        None if outlives(patch, at, index) => {}
        None => patch.kill(at),
    }
}
