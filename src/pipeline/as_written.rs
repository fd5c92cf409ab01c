//! A copy of a module whose float arithmetic a driver must neither regroup nor fuse.

use rustc_hash::FxHashSet;
use spirv::{Decoration, Op};

use crate::ir::{Instruction, Module, Operand};

/// `None` if the module leaves a driver no such freedom.
pub fn as_written(words: &[u32]) -> Option<Vec<u32>> {
    let mut module = Module::from_words(words).ok()?;
    let all = &mut module.instructions;
    let marked: FxHashSet<_> = (all.iter())
        .filter(|it| it.decoration() == Some(Decoration::NoContraction))
        .filter_map(|it| it.id(0))
        .collect();
    let mark = Operand::Literal(Decoration::NoContraction as u32);
    let mut floats = FxHashSet::default();
    for it in all.iter() {
        let is_of_floats =
            matches!(it.op(), Op::TypeVector | Op::TypeMatrix) && floats.contains(&it.id(0));
        if it.op() == Op::TypeFloat || is_of_floats {
            floats.insert(it.result);
        }
    }
    let marks: Vec<_> = (all.iter())
        .filter(|it| may_be_regrouped(it.op()) && floats.contains(&it.ty))
        .filter_map(|it| it.result.filter(|id| !marked.contains(id)))
        .map(|id| Instruction::statement(Op::Decorate, [Operand::Id(id), mark]))
        .collect();
    // A shader without decorations has no results.
    let at = all.iter().position(|it| it.decoration().is_some())?;
    if marks.is_empty() {
        return None;
    }
    all.splice(at..at, marks);
    Some(module.to_words())
}

fn may_be_regrouped(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        FNegate
            | FAdd
            | FSub
            | FMul
            | FDiv
            | FRem
            | FMod
            | FmaKHR
            | ExtInst
            | FConvert
            | Dot
            | OuterProduct
            | VectorTimesScalar
            | MatrixTimesScalar
            | VectorTimesMatrix
            | MatrixTimesVector
            | MatrixTimesMatrix
    )
}
