//! `OpSpecConstantOp`, whose operands are held to the types that the plain instruction takes.

use spirv::Op;

use super::{Rule, globals};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, Version};

pub const RULES: &[Rule] = &[Rule::Universal(mistyped_operation)];

fn mistyped_operation(module: &Analysis) -> bool {
    globals(module, Op::SpecConstantOp)
        .any(|constant| is_well_typed(module, constant) != Some(true))
}

/// A type, as a scalar or a vector of scalars.
#[derive(Clone, Copy)]
struct Shape {
    id: Id,
    scalar: Op,
    width: Option<u32>,
    is_signed: bool,
    lanes: Option<u32>,
}

impl Shape {
    fn of(module: &Analysis, id: Id) -> Option<Shape> {
        let lanes = module.lanes(id);
        let scalar = module.def(lanes.and(module.part_type(id, None)).unwrap_or(id))?;
        Some(Shape {
            id,
            scalar: scalar.op(),
            width: scalar.word(0),
            is_signed: scalar.word(1) == Some(1),
            lanes,
        })
    }
}

fn is_well_typed(module: &Analysis, constant: &Instruction) -> Option<bool> {
    use Op::*;
    let result = Shape::of(module, constant.ty?)?;
    let shape = |(_, id)| Shape::of(module, module.type_of(id)?);
    let operands: Vec<Shape> = constant.ids().map(shape).collect::<Option<_>>()?;
    let (first, last) = (*operands.first()?, *operands.last()?);
    let all_of = |scalar| {
        let fits = |operand: &Shape| operand.scalar == scalar && operand.lanes == result.lanes;
        operands.iter().all(fits)
    };
    let all_are_result = |operands: &[Shape]| operands.iter().all(|it| it.id == result.id);
    let integers = result.scalar == TypeInt && all_of(TypeInt);
    let keeps_width = first.width == result.width;
    let indexed = || {
        let steps = module.index_steps(constant);
        let in_bounds = steps.iter().all(|step| {
            let count = module.part_count(step.composite);
            count.is_none() || step.index < count
        });
        let step = steps.last().filter(|_| in_bounds)?;
        module
            .part_type(step.composite, step.index)
            .filter(|_| step.operand + 1 == constant.operands.len())
    };
    Some(match module.operation(constant).0 {
        IAdd | ISub | IMul | SDiv | SRem | SMod | SNegate | Not | BitwiseOr | BitwiseXor
        | BitwiseAnd => integers && keeps_width && last.width == result.width,
        UDiv | UMod => integers && !result.is_signed && all_are_result(&operands),
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => integers && keeps_width,
        SConvert => integers && !keeps_width,
        UConvert => integers && !keeps_width && !result.is_signed,
        FConvert => result.scalar == TypeFloat && all_of(TypeFloat) && first.id != result.id,
        QuantizeToF16 => all_of(TypeFloat) && result.width == Some(32) && first.id == result.id,
        FAdd | FSub | FMul | FDiv | FRem | FMod | FNegate => {
            all_of(TypeFloat) && all_are_result(&operands)
        }
        LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot => {
            all_of(TypeBool) && all_are_result(&operands)
        }
        op if (IEqual..=SLessThanEqual).contains(&op) => {
            result.scalar == TypeBool && all_of(TypeInt) && first.width == last.width
        }
        Select => {
            let is_scalar_choice = first.lanes.is_none() && module.version >= Version::minor(4);
            first.scalar == TypeBool
                && (first.lanes == result.lanes || is_scalar_choice)
                && all_are_result(&operands[1..])
        }
        CompositeExtract => indexed()? == result.id,
        CompositeInsert => indexed()? == first.id && last.id == result.id,
        VectorShuffle => {
            let (picks, lanes) = (
                constant.operands.get(3..)?,
                first.lanes?.checked_add(last.lanes?)?,
            );
            let component = |vector: Shape| module.part_type(vector.id, None);
            picks.len() == result.lanes? as usize
                && picks
                    .iter()
                    .all(|pick| pick.word() < lanes || pick.word() == u32::MAX)
                && operands
                    .iter()
                    .all(|&it| component(it) == component(result))
        }
        _ => true,
    })
}
