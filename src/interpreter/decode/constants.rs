//! Constants and specialisation constants, which are worked out before the run.

use spirv::{Decoration, Op};

use super::types::Form;
use super::{Decoded, Decoder, Malformed, Refusal, Value, require};
use crate::interpreter::Undefined;
use crate::interpreter::program::Pure;
use crate::interpreter::pure::{self, undefined};
use crate::interpreter::scalar::{Kind, Scalar};
use crate::ir::{Id, Instruction, OpExt};
use crate::pipeline::little_endian;

impl Decoder<'_> {
    pub(super) fn constant(&mut self, constant: &Instruction) -> Decoded {
        let op = constant.op();
        if !op.declares_constant() && op != Op::Undef {
            return Err(Refusal::of(constant));
        }
        let result = self.define(constant)?;
        let is_pointer = matches!(self.types[result.ty].form, Form::Pointer(..));
        let value = match op {
            Op::ConstantTrue | Op::ConstantFalse | Op::Constant => self.number(constant, result)?,
            Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstant => {
                self.number(constant, result)?
            }
            Op::ConstantNull if is_pointer => {
                Pure::Fill(undefined(self.at, Undefined::OutOfBounds))
            }
            Op::ConstantNull => Pure::Fill(Scalar::Exact(0)),
            Op::SpecConstantOp => {
                let inner = constant.word(0).and_then(Op::from_u32).ok_or(Malformed)?;
                let operands = constant.operands[1..].iter().copied();
                let inner = Instruction::new(inner, constant.ty, constant.result, operands);
                self.pure(&inner, result)?
            }
            _ => self.pure(constant, result)?,
        };
        let registers = &mut self.program.registers;
        if let Err(origin) = pure::execute(&value, self.at, result.span, registers) {
            registers[result.span.range()].fill(Scalar::Undefined(origin));
        }
        Ok(())
    }

    fn number(&self, constant: &Instruction, result: Value) -> Decoded<Pure> {
        let ty = &self.types[result.ty];
        let shape = ty.shape.filter(|_| ty.scalars == 1).ok_or(Malformed)?;
        let spec_id = (constant.result.filter(|_| constant.op().is_spec_constant()))
            .and_then(|id| self.module.decoration_value(id, None, Decoration::SpecId));
        let chosen = spec_id.and_then(|id| Some((id, self.inputs.specialisation.get(&id)?)));
        let size = ty.format.map_or(4, |format| format.bytes() as usize);
        let bits = match (chosen, constant.op()) {
            (Some((id, bytes)), _) if bytes.len() != size => {
                let given = bytes.len();
                return Err(Refusal::Unfit(format!(
                    "specialisation constant {id} takes {size} bytes, not {given}"
                )));
            }
            (Some((_, bytes)), _) => little_endian(bytes),
            (None, Op::ConstantTrue | Op::SpecConstantTrue) => 1,
            (None, _) => {
                require(constant.operands.len() == usize::from(shape.bits + 24) / 32)?;
                (constant.operands.iter()).rfold(0, |high, low| high << 32 | u64::from(low.word()))
            }
        };
        let bits = (ty.format).map_or((bits != 0).into(), |format| format.truncate(bits));
        Ok(Pure::Fill(Scalar::Exact(bits)))
    }

    /// The value of an integer constant.
    pub(super) fn known(&self, id: Option<Id>) -> Decoded<u64> {
        let value = self.value(id)?;
        require(self.types.lanes_of(value.ty, Kind::Int)?.rows == 1)?;
        match self.program.registers[value.span.start as usize] {
            Scalar::Exact(bits) => Ok(bits),
            Scalar::Undefined(origin)
                if id.and_then(|id| self.module.def_at(id)) < Some(self.module.globals_end()) =>
            {
                Err(Refusal::Undefined(origin))
            }
            _ => Err(Malformed),
        }
    }
}
