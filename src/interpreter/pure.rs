//! Runs the steps that touch registers only. Specialisation constants are worked out with them too.

use smallvec::SmallVec;

use super::pointer::Pointer;
use super::program::{Chain, Index, Pure, Relation, Span};
use super::relaxed::relax;
use super::scalar::{Address, Origin, Scalar, granting};
use super::{Undefined, arithmetic};

pub fn undefined(at: u32, cause: Undefined) -> Scalar {
    Scalar::Undefined(Origin { at, cause })
}

/// The bits of a value that the instruction at `at` needs exactly.
pub fn exact(value: Scalar, at: u32) -> Result<u64, Origin> {
    let cause = Undefined::Rounding;
    match value {
        Scalar::Exact(bits) => Ok(bits),
        Scalar::Rounded { .. } | Scalar::Presumed { .. } => Err(Origin { at, cause }),
        Scalar::Address(_) => Err(Origin {
            at,
            cause: Undefined::AddressBits,
        }),
        Scalar::Undefined(origin) => Err(origin),
    }
}

/// The same for a value that may be presumed, which is then noted.
#[inline]
pub fn likely(value: Scalar, at: u32, is_presumed: &mut bool) -> Result<u64, Origin> {
    *is_presumed |= value.is_presumed();
    exact(value.granted(), at)
}

pub fn presume(values: &mut [Scalar]) {
    for value in values {
        *value = value.presumed_if(true);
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
    let (first, mut is_presumed) = (result.start as usize, false);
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
                let chosen = match exact(read(condition).granted(), at) {
                    Ok(0) => read(otherwise),
                    Ok(_) => read(then),
                    Err(origin) => Scalar::Undefined(origin),
                };
                registers[first + lane as usize] =
                    chosen.presumed_if(read(condition).is_presumed());
            }
        }
        Pure::ExtractLane { vector, index } => {
            registers[first] = match checked(index, at, registers, &mut is_presumed) {
                Ok(index) => registers[vector.start as usize + index as usize],
                Err(origin) => Scalar::Undefined(origin),
            };
        }
        Pure::InsertLane {
            vector,
            lane,
            index,
        } => match checked(index, at, registers, &mut is_presumed) {
            Ok(index) => {
                copy(registers, vector, result.start);
                registers[first + index as usize] = registers[lane as usize];
            }
            Err(origin) => registers[result.range()].fill(Scalar::Undefined(origin)),
        },
        Pure::Relate(pointers, relation) => {
            // Only pointers within their arrays may be compared, which cannot be told here.
            is_presumed = true;
            let pointers = pointers.map(|it| registers[it as usize].granted());
            registers[first] =
                relate(pointers, relation, at).map_or_else(Scalar::Undefined, Scalar::Exact);
        }
        Pure::Chain(ref chain) => {
            is_presumed = chain.is_presumed;
            registers[first] =
                follow(chain, at, registers, &mut is_presumed).unwrap_or_else(Scalar::Undefined);
        }
        Pure::Resolve { address, alignment } => {
            let pointer = resolve(registers[address as usize], alignment, at);
            registers[first] = pointer.map_or_else(Scalar::Undefined, Pointer::pack);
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
        Pure::Relax(from, ref types) => {
            for ((to, from), numeric) in result.range().zip(from.range()).zip(types.iter()) {
                registers[to] = match *numeric {
                    Some(numeric) => granting([registers[from]], |[it]| relax(it, numeric, at)),
                    None => registers[from],
                };
            }
        }
    }
    if is_presumed {
        presume(&mut registers[result.range()]);
    }
    Ok(())
}

fn out_of_bounds(at: u32) -> Origin {
    let cause = Undefined::OutOfBounds;
    Origin { at, cause }
}

fn checked(
    index: Index,
    at: u32,
    registers: &[Scalar],
    is_presumed: &mut bool,
) -> Result<u64, Origin> {
    let value = likely(registers[index.register as usize], at, is_presumed)?;
    match value < index.end {
        true => Ok(value),
        false => Err(out_of_bounds(at)),
    }
}

fn follow(
    chain: &Chain,
    at: u32,
    registers: &[Scalar],
    is_presumed: &mut bool,
) -> Result<Scalar, Origin> {
    let base = registers[chain.base as usize];
    let mut distance = i128::from(chain.offset);
    if let Some((register, width, stride)) = chain.element {
        let steps = likely(registers[register as usize], at, is_presumed)? << (64 - width);
        distance += i128::from(steps.cast_signed() >> (64 - width)) * i128::from(stride);
    }
    for &(index, stride) in &chain.indices {
        distance += i128::from(checked(index, at, registers, is_presumed)?) * i128::from(stride);
    }
    if chain.is_physical {
        let mut address = whole_address(base, at)?;
        // An address cannot be presumed.
        if *is_presumed {
            return Err(Origin {
                at,
                cause: Undefined::NotFinite,
            });
        }
        address.offset = (distance + i128::from(address.offset))
            .try_into()
            .map_err(|_| out_of_bounds(at))?;
        address.qualifiers |= chain.qualifiers;
        return Ok(Scalar::Address(address));
    }
    let mut pointer = Pointer::unpack(likely(base, at, is_presumed)?);
    if let Some(index) = chain.descriptor {
        pointer.view =
            (pointer.view).saturating_add(checked(index, at, registers, is_presumed)? as u16);
    }
    pointer.offset = (distance + i128::from(pointer.offset))
        .try_into()
        .map_err(|_| out_of_bounds(at))?;
    pointer.qualifiers |= chain.qualifiers;
    Ok(pointer.pack())
}

fn relate([left, right]: [Scalar; 2], relation: Relation, at: u32) -> Result<u64, Origin> {
    let [left, right] = [exact(left, at)?, exact(right, at)?].map(Pointer::unpack);
    let distance = i64::from(left.offset) - i64::from(right.offset);
    match relation {
        Relation::Equal(answer) => {
            Ok(((left.view == right.view && distance == 0) == answer).into())
        }
        Relation::Distance { stride, bits } => {
            let stride = i64::from(stride.get());
            match left.view == right.view && distance % stride == 0 {
                true => Ok((distance / stride).cast_unsigned() & u64::MAX >> (64 - bits)),
                false => Err(out_of_bounds(at)),
            }
        }
    }
}

fn whole_address(value: Scalar, at: u32) -> Result<Address, Origin> {
    match value {
        Scalar::Address(address) if address.half.is_none() => Ok(address),
        Scalar::Undefined(origin) => Err(origin),
        _ => Err(Origin {
            at,
            cause: Undefined::NoBuffer,
        }),
    }
}

fn resolve(value: Scalar, alignment: u32, at: u32) -> Result<Pointer, Origin> {
    let Address {
        view,
        offset,
        qualifiers,
        ..
    } = whole_address(value, at)?;
    let offset = u32::try_from(offset).map_err(|_| out_of_bounds(at))?;
    match offset.is_multiple_of(alignment) {
        true => Ok(Pointer {
            offset,
            view,
            qualifiers,
        }),
        false => Err(Origin {
            at,
            cause: Undefined::Misaligned,
        }),
    }
}
