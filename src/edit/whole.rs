//! Loads and stores a struct of one member as a whole, in place of that member.

use spirv::Op;

use super::patch::Patch;
use crate::ir::{Id, Instruction, Operand};

/// `chain` leads to the only member of a struct, and only loads and stores go through it.
pub fn access_whole(patch: &mut Patch, chain: Id) -> Option<()> {
    let module = patch.module;
    let base = module.def(chain)?.id(0)?;
    let ty = module.pointee(module.type_of(base)?)?;
    for usage in module.strong_uses(chain) {
        let (at, whole) = (usage.at(), patch.fresh_id());
        let access = &module[at];
        let new = |op, operands| Instruction::new(op, Some(ty), Some(whole), operands);
        if access.op() == Op::Load {
            patch.insert(at, new(Op::Load, access.operands.clone()));
            let member = [Operand::Id(whole), Operand::Literal(0)];
            let extract = Instruction::new(Op::CompositeExtract, access.ty, access.result, member);
            patch.rewrite(at, extract);
        } else {
            patch.insert(
                at,
                new(Op::CompositeConstruct, access.operands.get(1..2)?.into()),
            );
            patch.set_operand(at, 1, whole);
        }
    }
    patch.replace(chain, base);
    Some(())
}
