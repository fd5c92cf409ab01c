//! The instructions that move the parts of values about.

use spirv::Op;

use super::types::Form;
use super::{Decoded, Decoder, Malformed, Value, require};
use crate::interpreter::Undefined;
use crate::interpreter::program::{Pure, Span};
use crate::interpreter::pure::undefined;
use crate::interpreter::scalar::Kind;
use crate::ir::Instruction;

impl Decoder<'_> {
    /// Any instruction that touches registers only.
    pub(super) fn pure(&mut self, it: &Instruction, result: Value) -> Decoded<Pure> {
        Ok(match it.op() {
            Op::Undef => Pure::Fill(undefined(self.at, Undefined::Undef)),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => {
                Pure::Copy(self.moved(it.id(0), result.ty)?)
            }
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                self.construct(it, result)?
            }
            Op::CompositeConstructReplicateEXT
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstantCompositeReplicateEXT => self.replicate(it, result)?,
            Op::CompositeExtract => {
                let part = self.select_part(self.operand(it, 0)?, it, 1)?;
                require(self.types.are_alike(part.ty, result.ty))?;
                Pure::Copy(part.span)
            }
            Op::CompositeInsert => {
                let (span, ty) = (self.moved(it.id(1), result.ty)?, result.ty);
                let old = self.select_part(Value { span, ty }, it, 2)?;
                let start = old.span.start - span.start;
                let end = start + old.span.len;
                let new = self.moved(it.id(0), old.ty)?;
                gather(vec![
                    span.part(0, start),
                    new,
                    span.part(end, span.len - end),
                ])
            }
            Op::VectorShuffle => self.shuffle(it, result)?,
            Op::VectorExtractDynamic => {
                let vector = self.lanes_like(self.operand(it, 0)?, result)?;
                require(result.span.len == 1)?;
                let index = self.index(it.id(1), Some(vector.len))?;
                Pure::ExtractLane { vector, index }
            }
            Op::VectorInsertDynamic => Pure::InsertLane {
                vector: self.moved(it.id(0), result.ty)?,
                lane: self.lanes_like(self.operand(it, 1)?, result)?.start,
                index: self.index(it.id(2), Some(result.span.len))?,
            },
            Op::Select => {
                let condition = self.operand(it, 0)?;
                let lanes = self.types.lanes_of(condition.ty, Kind::Bool)?.rows;
                require(lanes == 1 || u32::from(lanes) == result.span.len)?;
                Pure::Select {
                    condition: condition.span,
                    then: self.moved(it.id(1), result.ty)?,
                    otherwise: self.moved(it.id(2), result.ty)?,
                }
            }
            _ => self.arithmetic(it, result)?,
        })
    }

    /// Checks that both are scalars or vectors of the same kind of number.
    fn lanes_like(&self, value: Value, other: Value) -> Decoded<Span> {
        let shape = self.types[other.ty].shape.ok_or(Malformed)?;
        require(
            shape.columns == 1 && self.types.lanes_of(value.ty, shape.kind)?.bits == shape.bits,
        )?;
        Ok(value.span)
    }

    fn select_part(&self, mut value: Value, it: &Instruction, skipped: usize) -> Decoded<Value> {
        for index in it.operands.iter().skip(skipped) {
            let (ty, first) = self.types.part(value.ty, index.word())?;
            let span = value.span.part(first, self.types[ty].scalars);
            value = Value { span, ty };
        }
        Ok(value)
    }

    fn construct(&self, it: &Instruction, result: Value) -> Decoded<Pure> {
        let is_vector = (self.types[result.ty].shape).is_some_and(|shape| shape.columns == 1);
        let parts = (0..it.operands.len()).map(|index| match is_vector {
            true => self.lanes_like(self.operand(it, index)?, result),
            false => self.moved(it.id(index), self.types.part(result.ty, index as u32)?.0),
        });
        let parts = parts.collect::<Decoded<Vec<_>>>()?;
        require(parts.iter().map(|part| part.len).sum::<u32>() == result.span.len)?;
        Ok(gather(parts))
    }

    fn replicate(&mut self, it: &Instruction, result: Value) -> Decoded<Pure> {
        let count = match self.types[result.ty].form {
            Form::Sequence { length, .. } => length.unwrap_or(0),
            Form::Struct { ref members, .. } => members.len() as u32,
            _ => return Err(Malformed),
        };
        self.burn(count as usize)?;
        let parts =
            (0..count).map(|index| self.moved(it.id(0), self.types.part(result.ty, index)?.0));
        Ok(gather(parts.collect::<Decoded<_>>()?))
    }

    fn shuffle(&mut self, it: &Instruction, result: Value) -> Decoded<Pure> {
        let first = self.lanes_like(self.operand(it, 0)?, result)?;
        let second = self.lanes_like(self.operand(it, 1)?, result)?;
        require(it.operands.len() - 2 == result.span.len as usize)?;
        let lanes = it.operands[2..].iter().map(|lane| match lane.word() {
            u32::MAX => self.literal(undefined(self.at, Undefined::Undef)),
            lane if lane < first.len => Ok(first.part(lane, 1)),
            lane if lane - first.len < second.len => Ok(second.part(lane - first.len, 1)),
            _ => Err(Malformed),
        });
        Ok(gather(lanes.collect::<Decoded<_>>()?))
    }
}

fn gather(mut parts: Vec<Span>) -> Pure {
    parts.retain(|part| part.len > 0);
    Pure::Gather(parts.into())
}
