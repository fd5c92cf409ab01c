//! Changes to what a function takes and returns.

use spirv::Op;

use super::patch::Patch;
use crate::analysis::{Analysis, Function};
use crate::ir::{Instruction, Operand, Operands};

/// Makes a function and its calls void. What used a call's result gets a stand-in.
pub fn drop_result(patch: &mut Patch, function: &Function) {
    let module = patch.module;
    let void = patch.global(Op::TypeVoid, None, []);
    patch.edit(function.range.start).ty = Some(void);
    for at in function
        .range
        .clone()
        .filter(|&at| module[at].op() == Op::ReturnValue)
    {
        patch.rewrite(at, Instruction::statement(Op::Return, []));
    }
    for at in module.only_calls(function.id).unwrap_or_default() {
        // Under a new id, so that the old one counts as killed.
        let result = patch.fresh_id();
        let call = patch.edit(at);
        (call.ty, call.result) = (Some(void), Some(result));
    }
}

/// Ends a block with a return, or as unreachable if there is no value to return.
pub fn return_at(patch: &mut Patch, terminator: usize) -> Option<()> {
    let module = patch.module;
    let ty = module[module.function_at(terminator)?.range.start].ty?;
    let end = if module.op_of(ty) == Some(Op::TypeVoid) {
        Instruction::statement(Op::Return, [])
    } else if let Some(value) = patch.stand_in(ty) {
        Instruction::statement(Op::ReturnValue, [Operand::Id(value)])
    } else {
        Instruction::statement(Op::Unreachable, [])
    };
    patch.rewrite(terminator, end);
    Some(())
}

/// Gives each function the type that its parameters and result call for.
pub fn retype_functions(patch: &mut Patch, base: &Analysis) {
    let module = patch.module;
    for function in module.functions() {
        let was_mistyped = || {
            base.function(function.id)
                .and_then(|old| better_signature(base, old))
                .is_some()
        };
        if let Some(wanted) = better_signature(module, function).filter(|_| !was_mistyped()) {
            let ty = patch.global(Op::TypeFunction, None, wanted);
            patch.set_operand(function.range.start, 1, ty);
        }
    }
}

/// The operands that a function's type should have, if it has others.
fn better_signature(module: &Analysis, function: &Function) -> Option<Operands> {
    let at = function.range.start;
    let parts = [at].into_iter().chain(function.parameters.iter().copied());
    let wanted: Operands = parts
        .filter_map(|at| module[at].ty)
        .map(Operand::Id)
        .collect();
    (module.def(module[at].id(1)?)?.operands != wanted).then_some(wanted)
}
