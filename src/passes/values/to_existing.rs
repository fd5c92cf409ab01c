//! Points the uses of a value at another of its type: a global, or one that dominates it.

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{Id, Instruction, OpExt};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let is_value = |def: &Instruction| {
        let ty = def.ty.and_then(|ty| module.op_of(ty));
        def.op() != Op::Function && ty.is_some_and(|ty| ty != Op::TypeVoid)
    };
    let values = || {
        module
            .iter()
            .filter(|(_, def)| is_value(def))
            .filter_map(|(at, def)| Some((at, def.ty?, def.result?)))
    };
    let home = |at| module.function_at(at).map(|function| function.id);

    // Only the first two of a type in each scope are offered, so that all uses gather on few values.
    let mut earliest = FxHashMap::<_, Vec<Id>>::default();
    for (at, ty, id) in values() {
        let is_declared = module[at].op().is_variable() || module[at].op() == Op::FunctionParameter;
        let ids = earliest.entry((home(at), ty)).or_default();
        ids.extend((ids.len() < 2 && (is_declared || !module.is_pointer_type(ty))).then_some(id));
    }

    let mut found = Vec::new();
    for (at, ty, old) in values() {
        let uses = || {
            module
                .strong_uses(old)
                .filter_map(|usage| Some((&module[usage.at()], usage.operand()?)))
        };
        if !module.is_used(old) || !uses().all(|(user, index)| module.is_free_operand(user, index))
        {
            continue;
        }
        let scopes = [None].into_iter().chain(home(at).map(Some));
        let others = scopes
            .filter_map(|scope| earliest.get(&(scope, ty)))
            .flatten();
        let in_constant = uses().any(|(user, _)| user.op().declares_constant());
        let is_workgroup_size = in_constant
            && uses().any(|(user, _)| user.result.is_some_and(|id| module.is_exported(id)));
        let fits = |&&new: &&Id| {
            // A sampled image has to be used in the block that makes it.
            let block = |at| module.block_at(at).map(|(_, block)| block);
            let is_in_reach = module.op_of(new) != Some(Op::SampledImage)
                || module[at].op() == Op::SampledImage
                    && module.def_at(new).and_then(block) == block(at);
            new != old
                && is_in_reach
                && (!is_workgroup_size || module.scalar_bits(new) > Some(0))
                && module.is_available(new, at)
                && !(in_constant && module.op_of(new).is_some_and(OpExt::is_spec_constant))
        };
        found.extend(others.filter(fits).take(2).map(|&new| {
            let hold = module
                .def(new)
                .filter(|_| module.def_at(new) > Some(at))
                .map(|def| Change::Hold(def.key));
            uses()
                .map(|(user, index)| Change::set_operand(user, index, new))
                .chain(hold)
                .collect()
        }));
    }
    let constants = module.globals().filter(|(_, def)| !def.op().is_variable());
    found.extend(constants.filter_map(|(_, constant)| by_other_operand(module, constant)));
    found
}

/// Turns `x + 1` into `x + x`. The constant goes, and a compiler can fold neither.
fn by_other_operand(module: &Analysis, constant: &Instruction) -> Option<Opportunity> {
    let ty = constant.ty?;
    let mut uses = module.strong_uses(constant.result?);
    let (usage, None) = (uses.next()?, uses.next()) else {
        return None;
    };
    let (user, index) = (&module[usage.at()], usage.operand()?);
    let is_computed = |id| module.def_at(id) >= Some(module.globals_end());
    let (_, other) = user.ids().find(|&(_, id)| {
        module.type_of(id) == Some(ty) && is_computed(id) && module.op_of(id) != Some(Op::Function)
    })?;
    (user.op() != Op::Phi && module.is_free_operand(user, index))
        .then(|| Change::set_operand(user, index, other).into())
}
