//! Runs the steps that touch registers only. Specialisation constants are worked out with them too.

use smallvec::SmallVec;

use super::pointer::Pointer;
use super::program::{Chain, Index, Pure, Span};
use super::scalar::{Origin, Scalar};
use super::{Undefined, arithmetic, relaxed};

pub fn undefined(at: u32, cause: Undefined) -> Scalar {
    Scalar::Undefined(Origin { at, cause })
}

/// The bits of a value that the instruction at `at` needs exactly.
pub fn exact(value: Scalar, at: u32) -> Result<u64, Origin> {
    let cause = Undefined::Rounding;
    match value {
        Scalar::Exact(bits) => Ok(bits),
        Scalar::Rounded { .. } => Err(Origin { at, cause }),
        Scalar::Undefined(origin) => Err(origin),
    }
}

#[inline]
pub fn copy(registers: &mut [Scalar], from: Span, to: u32) {
    match from.len {
        1 => registers[to as usize] = registers[from.start as usize],
        _ => registers.copy_within(from.range(), to as usize),
    }
}

/// Fails if it is undefined even to run the step, whatever becomes of its result.
#[inline]
pub fn execute(pure: &Pure, at: u32, result: Span, registers: &mut [Scalar]) -> Result<(), Origin> {
    let first = result.start as usize;
    match *pure {
        Pure::Copy(from) => copy(registers, from, result.start),
        Pure::Gather(ref parts) => {
            let mut to = result.start;
            for &part in parts {
                copy(registers, part, to);
                to += part.len;
            }
        }
        Pure::Fill(value) => registers[result.range()].fill(value),
        Pure::Select {
            condition,
            then,
            otherwise,
        } => {
            for lane in 0..result.len {
                let read = |span: Span| registers[(span.start + lane.min(span.len - 1)) as usize];
                registers[first + lane as usize] = match exact(read(condition), at) {
                    Ok(0) => read(otherwise),
                    Ok(_) => read(then),
                    Err(origin) => Scalar::Undefined(origin),
                };
            }
        }
        Pure::ExtractLane { vector, index } => {
            registers[first] = match checked(index, at, registers) {
                Ok(index) => registers[vector.start as usize + index as usize],
                Err(origin) => Scalar::Undefined(origin),
            };
        }
        Pure::InsertLane {
            vector,
            lane,
            index,
        } => match checked(index, at, registers) {
            Ok(index) => {
                copy(registers, vector, result.start);
                registers[first + index as usize] = registers[lane as usize];
            }
            Err(origin) => registers[result.range()].fill(Scalar::Undefined(origin)),
        },
        Pure::Chain(ref chain) => {
            registers[first] =
                follow(chain, at, registers).map_or_else(Scalar::Undefined, Pointer::pack);
        }
        Pure::Arithmetic(ref site, ref operands) => {
            let values = {
                let operands = operands.iter().map(|span| &registers[span.range()]);
                let operands: SmallVec<[_; 4]> = operands.collect();
                arithmetic::trap(site, &operands).map_or(Ok(()), Err)?;
                arithmetic::evaluate(site, &operands)
            };
            for (register, value) in registers[result.range()].iter_mut().zip(&values) {
                *register = *value;
            }
        }
        Pure::Relax(from, numeric) => {
            for (to, from) in result.range().zip(from.range()) {
                registers[to] = relaxed::relax(registers[from], numeric, at);
            }
        }
    }
    Ok(())
}

fn out_of_bounds(at: u32) -> Origin {
    let cause = Undefined::OutOfBounds;
    Origin { at, cause }
}

fn checked(index: Index, at: u32, registers: &[Scalar]) -> Result<u64, Origin> {
    let value = exact(registers[index.register as usize], at)?;
    match value < index.end {
        true => Ok(value),
        false => Err(out_of_bounds(at)),
    }
}

fn follow(chain: &Chain, at: u32, registers: &[Scalar]) -> Result<Pointer, Origin> {
    let mut pointer = Pointer::unpack(exact(registers[chain.base as usize], at)?);
    if let Some(index) = chain.descriptor {
        pointer.view = (pointer.view).saturating_add(checked(index, at, registers)? as u16);
    }
    let mut offset = chain.offset.saturating_add(pointer.offset.into());
    for &(index, stride) in &chain.indices {
        let index = checked(index, at, registers)?;
        offset = offset.saturating_add(index.saturating_mul(stride.into()));
    }
    pointer.offset = offset.try_into().map_err(|_| out_of_bounds(at))?;
    pointer.qualifiers |= chain.qualifiers;
    Ok(pointer)
}
