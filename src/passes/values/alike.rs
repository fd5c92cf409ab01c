//! Gives an instruction with no use the type and operands of a simpler one of its opcode, for bugs
//! that need several of a kind.

use rustc_hash::FxHashMap;
use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{Instruction, OpExt};
use crate::passes::suspicion;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let code = || {
        let is_plain = |op: Op| {
            !op.is_terminator() && !matches!(op, Op::Phi | Op::FunctionCall | Op::Variable)
        };
        module
            .code()
            .filter(move |(_, each)| is_plain(each.op()) && !module.is_debug(each))
    };
    let mut models = FxHashMap::<_, &Instruction>::default();
    for (_, each) in code() {
        let model = models.entry(suspicion::kind(module, each)).or_insert(each);
        if each.operands.len() < model.operands.len() {
            *model = each;
        }
    }
    code()
        .filter_map(|(at, each)| {
            let model = models[&suspicion::kind(module, each)];
            let differs = (model.ty, &model.operands) != (each.ty, &each.operands);
            let fits = model.ids().all(|(_, id)| {
                module.is_available(id, at) && module.op_of(id) != Some(Op::SampledImage)
            });
            let copy = Instruction {
                key: each.key,
                result: each.result,
                ..model.clone()
            };
            (differs && fits && each.result.is_none_or(|id| !module.is_used(id)))
                .then(|| Change::Rewrite(Box::new(copy)).into())
        })
        .collect()
}
