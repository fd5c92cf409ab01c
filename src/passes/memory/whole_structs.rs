//! Accesses a struct of one member as a whole. That needs no access chain, and so no pointer type
//! and no index.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{Id, Instruction};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let variables = module.with_op(Op::Variable);
    let each: Vec<_> = variables
        .filter_map(|(_, variable)| all_chains(module, variable))
        .collect();
    // An index that several variables share goes only with the last.
    let all = (each.len() > 1).then(|| each.iter().flat_map(|one| one.0.clone()).collect());
    all.into_iter().chain(each).collect()
}

fn all_chains(module: &Analysis, variable: &Instruction) -> Option<Opportunity> {
    let ty = module.pointee(variable.ty?)?;
    let has_one_member = module.op_of(ty)? == Op::TypeStruct && module.part_count(ty)? == 1;
    if !has_one_member || !module.can_be_undef(ty) {
        return None;
    }
    let is_only_accessed = |&chain: &Id| {
        module.strong_uses(chain).all(|usage| {
            matches!(module[usage.at()].op(), Op::Load | Op::Store) && usage.operand() == Some(0)
        })
    };
    let chains: Opportunity = (module.users(variable.result?))
        .filter(|user| user.op() == Op::AccessChain && user.operands.len() == 2)
        .filter_map(|chain| chain.result.filter(is_only_accessed))
        .map(Change::AccessWhole)
        .collect();
    (!chains.0.is_empty()).then_some(chains)
}
