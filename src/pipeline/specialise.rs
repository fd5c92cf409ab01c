//! The user's values for specialisation constants, and the array lengths that follow from them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op};

use super::{PlanError, Shader};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction};
use crate::khronos::{ToolError, Tools};

fn spec_id(module: &Analysis, constant: &Instruction) -> Option<u32> {
    let settable = matches!(
        constant.op(),
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
    );
    module.decoration_value(
        constant.result.filter(|_| settable)?,
        None,
        Decoration::SpecId,
    )
}

pub fn type_of(module: &Analysis, id: u32) -> Option<&Instruction> {
    let (_, constant) = module
        .globals()
        .find(|(_, it)| spec_id(module, it) == Some(id))?;
    module.def(constant.ty?)
}

/// Of two values for one id, the later counts.
pub fn parse(
    shaders: &[Shader],
    spec: &[(u32, String)],
    tools: &Tools,
) -> Result<Vec<(u32, Vec<u8>)>, PlanError> {
    let mut values = BTreeMap::new();
    for (id, value) in spec {
        let ty = (shaders.iter()).find_map(|shader| type_of(&shader.module, *id));
        if let Some(ty) = ty {
            values.insert(*id, bytes(*id, value, ty, tools)?);
        }
    }
    Ok(values.into_iter().collect())
}

/// The values that the module has a constant for.
pub fn fit(
    module: &Analysis,
    given: &BTreeMap<u32, Vec<u8>>,
) -> Result<Vec<(u32, Vec<u8>)>, PlanError> {
    let mut values = BTreeMap::new();
    for (_, constant) in module.globals() {
        let Some((&id, bytes)) = spec_id(module, constant).and_then(|id| given.get_key_value(&id))
        else {
            continue;
        };
        // A Boolean has no width, and takes 32 bits.
        let bits = constant.ty.and_then(|ty| module.def(ty)?.word(0));
        let (expected, given) = (bits.unwrap_or(32) as usize / 8, bytes.len());
        if expected != given {
            return Err(PlanError::SpecSize {
                id,
                expected,
                given,
            });
        }
        values.insert(id, bytes.clone());
    }
    Ok(values.into_iter().collect())
}

/// The values that the module has a constant for, as [`parse`] takes them.
pub fn spell(
    module: &Analysis,
    given: &BTreeMap<u32, Vec<u8>>,
    tools: &Tools,
) -> Result<Vec<(u32, String)>, PlanError> {
    let mut spelt = Vec::new();
    for (id, bytes) in fit(module, given)? {
        let Some(ty) = type_of(module, id).filter(|_| (1..=8).contains(&bytes.len())) else {
            continue;
        };
        let (value, bits) = (little_endian(&bytes), 8 * bytes.len());
        let text = match (ty.op(), ty.word(1)) {
            (Op::TypeInt, Some(0)) => value.to_string(),
            (Op::TypeInt, _) => ((value as i64) << (64 - bits) >> (64 - bits)).to_string(),
            (Op::TypeFloat, _) => spell_float(value, bits, tools)?,
            _ => (value != 0).to_string(),
        };
        spelt.push((id, text));
    }
    Ok(spelt)
}

/// The disassembler's text stands for the same bits, even those of a NaN.
fn spell_float(value: u64, bits: usize, tools: &Tools) -> Result<String, ToolError> {
    let mut words = tools.assemble(&format!("%1 = OpTypeFloat {bits}\n%2 = OpConstant %1 0"))?;
    let count = bits.div_ceil(32);
    words.truncate(words.len() - count);
    words.extend(&[value as u32, (value >> 32) as u32][..count]);
    let text = tools.disassemble(&words)?;
    Ok(text
        .split_whitespace()
        .last()
        .unwrap_or_default()
        .to_owned())
}

pub fn little_endian(bytes: &[u8]) -> u64 {
    (bytes.iter()).rfold(0, |high, &low| high << 8 | u64::from(low))
}

fn bytes(id: u32, value: &str, ty: &Instruction, tools: &Tools) -> Result<Vec<u8>, PlanError> {
    let refusal = |expected: String| PlanError::SpecValue {
        id,
        value: value.to_owned(),
        expected,
    };
    let bits = ty.word(0).unwrap_or(0);
    let (definition, kind) = match (ty.op(), ty.word(1)) {
        (Op::TypeFloat, _) => (format!("OpTypeFloat {bits}"), "a float"),
        (Op::TypeInt, Some(0)) => (format!("OpTypeInt {bits} 0"), "an unsigned integer"),
        (Op::TypeInt, _) => (format!("OpTypeInt {bits} 1"), "a signed integer"),
        _ => {
            return match value {
                "true" | "1" => Ok(1u32.to_le_bytes().into()),
                "false" | "0" => Ok(0u32.to_le_bytes().into()),
                _ => Err(refusal("true or false".into())),
            };
        }
    };
    let refusal = || refusal(format!("{kind} of {bits} bits"));
    if !value
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    {
        return Err(refusal());
    }
    // The assembler knows every width's range and rounding, and hexadecimal floats.
    let words = match tools.assemble(&format!("%1 = {definition}\n%2 = OpConstant %1 {value}")) {
        Err(ToolError::Rejected(_)) => return Err(refusal()),
        words => words?,
    };
    let literal = &words[words.len().saturating_sub(bits.div_ceil(32) as usize)..];
    Ok(literal
        .iter()
        .flat_map(|word| word.to_le_bytes())
        .take(bits as usize / 8)
        .collect())
}

/// The value of each integer or boolean constant that can be worked out, zero-extended.
pub fn integers(module: &Analysis, specialisation: &[(u32, Vec<u8>)]) -> FxHashMap<Id, u64> {
    let mut known = FxHashMap::default();
    for (_, constant) in module.globals() {
        let (Some(id), Some(bits)) = (
            constant.result,
            constant.ty.and_then(|ty| width(module, ty)),
        ) else {
            continue;
        };
        let chosen =
            spec_id(module, constant).and_then(|id| specialisation.iter().find(|it| it.0 == id));
        let value = match (chosen, constant.op()) {
            (Some((_, bytes)), _) => Some(little_endian(bytes)),
            (_, Op::SpecConstant) => Some(
                constant
                    .operands
                    .iter()
                    .rfold(0, |high, low| high << 32 | u64::from(low.word())),
            ),
            (_, Op::SpecConstantTrue) => Some(1),
            (_, Op::SpecConstantFalse) => Some(0),
            (_, Op::SpecConstantOp) => evaluate(module, constant, &known),
            _ => module.scalar_bits(id),
        };
        known.extend(value.map(|value| (id, value & u64::MAX >> (64 - bits))));
    }
    known
}

fn width(module: &Analysis, ty: Id) -> Option<u32> {
    let ty = module.def(ty)?;
    match ty.op() {
        Op::TypeBool => Some(1),
        Op::TypeInt => ty.word(0).filter(|bits| (1..=64).contains(bits)),
        _ => None,
    }
}

fn evaluate(module: &Analysis, constant: &Instruction, known: &FxHashMap<Id, u64>) -> Option<u64> {
    let unsigned = |index| known.get(&constant.id(index)?).copied();
    let signed = |index| {
        let spare = 64 - width(module, module.type_of(constant.id(index)?)?)?;
        Some((unsigned(index)? as i64) << spare >> spare)
    };
    let (a, b) = (unsigned(1), unsigned(2));
    Some(match Op::from_u32(constant.word(0)?)? {
        Op::CompositeExtract => {
            let composite = module.def(constant.id(1)?)?;
            let listed = matches!(
                composite.op(),
                Op::ConstantComposite | Op::SpecConstantComposite
            );
            *known.get(
                &composite
                    .id(constant.word(2)? as usize)
                    .filter(|_| listed)?,
            )?
        }
        Op::Select => unsigned(if a? != 0 { 2 } else { 3 })?,
        Op::UConvert => a?,
        Op::SConvert => signed(1)? as u64,
        Op::SNegate => a?.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a?,
        Op::IAdd => a?.wrapping_add(b?),
        Op::ISub => a?.wrapping_sub(b?),
        Op::IMul => a?.wrapping_mul(b?),
        Op::UDiv => a?.checked_div(b?)?,
        Op::UMod => a?.checked_rem(b?)?,
        Op::SDiv => signed(1)?.checked_div(signed(2)?)? as u64,
        Op::SRem => signed(1)?.checked_rem(signed(2)?)? as u64,
        Op::SMod => {
            let divisor = signed(2)?;
            signed(1)?
                .checked_rem(divisor)?
                .checked_add(divisor)?
                .checked_rem(divisor)? as u64
        }
        Op::ShiftLeftLogical => a?.checked_shl(b?.try_into().ok()?)?,
        Op::ShiftRightLogical => a?.checked_shr(b?.try_into().ok()?)?,
        Op::ShiftRightArithmetic => signed(1)?.checked_shr(b?.try_into().ok()?)? as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a? & b?,
        Op::BitwiseOr | Op::LogicalOr => a? | b?,
        Op::BitwiseXor => a? ^ b?,
        Op::IEqual | Op::LogicalEqual => (a? == b?).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a? != b?).into(),
        Op::ULessThan => (a? < b?).into(),
        Op::ULessThanEqual => (a? <= b?).into(),
        Op::UGreaterThan => (a? > b?).into(),
        Op::UGreaterThanEqual => (a? >= b?).into(),
        Op::SLessThan => (signed(1)? < signed(2)?).into(),
        Op::SLessThanEqual => (signed(1)? <= signed(2)?).into(),
        Op::SGreaterThan => (signed(1)? > signed(2)?).into(),
        Op::SGreaterThanEqual => (signed(1)? >= signed(2)?).into(),
        _ => return None,
    })
}
