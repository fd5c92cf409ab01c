//! Integer dot products: the types of their operands, and the capability for each kind of input.

use spirv::{Capability, Op};

use super::{Rule, any, operand_type};
use crate::analysis::Analysis;
use crate::ir::Instruction;

pub const RULES: &[Rule] = &[
    Rule::Universal(input_without_capability),
    Rule::Universal(mistyped_product),
];

fn products(module: &Analysis) -> impl Iterator<Item = &Instruction> {
    let code = module.code().map(|(_, each)| each);
    code.filter(|each| (Op::SDot..=Op::SUDotAccSat).contains(&each.op()))
}

/// An integer type, or a vector of one.
struct Integers {
    lanes: Option<u32>,
    width: u32,
    is_signed: bool,
}

fn integers(module: &Analysis, ty: &Instruction) -> Option<Integers> {
    let lanes = module.lanes(ty.result?);
    let scalar = ty.id(0).map_or(Some(ty), |lane| module.def(lane))?;
    (scalar.op() == Op::TypeInt).then_some(Integers {
        lanes,
        width: scalar.word(0)?,
        is_signed: scalar.word(1)? == 1,
    })
}

fn input_without_capability(module: &Analysis) -> bool {
    any(products(module), |product| {
        let input = integers(module, operand_type(module, product, 0)?)?;
        let takes_all = || module.declares(Capability::DotProductInputAll);
        Some(!match (input.lanes, input.width) {
            (None, _) => module.declares(Capability::DotProductInput4x8BitPacked),
            (Some(4), 8) => module.declares(Capability::DotProductInput4x8Bit) || takes_all(),
            _ => takes_all(),
        })
    })
}

fn mistyped_product(module: &Analysis) -> bool {
    products(module).any(|product| is_well_typed(module, product) != Some(true))
}

fn is_well_typed(module: &Analysis, product: &Instruction) -> Option<bool> {
    let op = product.op();
    let input = |index| integers(module, operand_type(module, product, index)?);
    let (first, second) = (input(0)?, input(1)?);
    let result = integers(module, module.def(product.ty?)?)?;
    let accumulates = op >= Op::SDotAccSat;
    let is_unsigned = matches!(op, Op::UDot | Op::UDotAccSat);
    let has_format = product.operands.len() > 2 + usize::from(accumulates);
    let inputs_fit = match first.lanes {
        None => first.width == 32 && has_format,
        Some(_) => {
            result.width >= first.width
                && !(is_unsigned && first.is_signed)
                && (matches!(op, Op::SDot | Op::SDotAccSat) || !second.is_signed)
        }
    };
    Some(
        inputs_fit
            && (first.lanes, first.width) == (second.lanes, second.width)
            && result.lanes.is_none()
            && !(is_unsigned && result.is_signed)
            && (!accumulates || module.type_of(product.id(2)?) == product.ty),
    )
}
