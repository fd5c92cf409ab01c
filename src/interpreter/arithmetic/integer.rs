//! Integer operations that work lane by lane.

use spirv::{GlslStd450Op as Glsl, Op};

use super::shapes::{self, is, signature};
use super::{Operands, Operation, Rule, Site, scalar};
use crate::interpreter::Undefined;
use crate::interpreter::scalar::{Kind, Origin, Scalars};

/// One lane of each operand, zero-extended.
pub struct Lane {
    pub unsigned: [u64; 4],
    /// The width of the first operand.
    bits: u8,
    no_signed_wrap: bool,
    no_unsigned_wrap: bool,
}

type Computed = Result<u64, Undefined>;
/// May leave bits set above the result's width.
pub type Function = fn(&Lane) -> Computed;

#[inline]
pub fn mask(bits: u8) -> u64 {
    u64::MAX.checked_shr(64 - u32::from(bits)).unwrap_or(0)
}

#[inline]
pub fn sign_extend(value: u64, bits: u8) -> i64 {
    let spare = 64 - u32::from(bits);
    (value << spare) as i64 >> spare
}

#[inline]
pub(super) fn rule(operation: Operation) -> Option<Rule> {
    match operation {
        Operation::Core(op) => core(op),
        Operation::Glsl(op) => glsl(op),
    }
}

#[inline]
fn core(op: Op) -> Option<Rule> {
    let resize = |function| {
        Rule::Integer(
            |site| shapes::conversion(site, Kind::Int, Kind::Int),
            function,
        )
    };
    let compare = |function| Rule::Integer(|site| shapes::comparison(site, Kind::Int), function);
    Some(match op {
        Op::IAdd => uniform::<2>(|x| x.wrapping(i128::checked_add, x.u(0).wrapping_add(x.u(1)))),
        Op::ISub => uniform::<2>(|x| x.wrapping(i128::checked_sub, x.u(0).wrapping_sub(x.u(1)))),
        Op::IMul => uniform::<2>(|x| x.wrapping(i128::checked_mul, x.u(0).wrapping_mul(x.u(1)))),
        Op::SNegate => uniform::<1>(|x| x.wrapping(|a, _| Some(-a), x.u(0).wrapping_neg())),
        Op::UDiv => uniform::<2>(|x| x.u(0).checked_div(x.u(1)).ok_or(Undefined::DivisionByZero)),
        Op::UMod => uniform::<2>(|x| x.u(0).checked_rem(x.u(1)).ok_or(Undefined::DivisionByZero)),
        Op::SDiv => uniform::<2>(|x| x.quotient()),
        Op::SRem | Op::SMod => uniform::<2>(|x| x.remainder()),

        Op::Not => uniform::<1>(|x| Ok(!x.u(0))),
        Op::BitwiseAnd => uniform::<2>(|x| Ok(x.u(0) & x.u(1))),
        Op::BitwiseOr => uniform::<2>(|x| Ok(x.u(0) | x.u(1))),
        Op::BitwiseXor => uniform::<2>(|x| Ok(x.u(0) ^ x.u(1))),
        Op::BitReverse => uniform::<1>(|x| Ok(x.u(0).reverse_bits() >> (64 - x.bits))),
        Op::BitCount => resize(|x| Ok(x.u(0).count_ones().into())),
        Op::ShiftLeftLogical => {
            shift(|x| x.wrapping(|a, _| a.checked_mul(1 << x.u(1)), x.u(0) << x.distance()?))
        }
        Op::ShiftRightLogical => shift(|x| Ok(x.u(0) >> x.distance()?)),
        Op::ShiftRightArithmetic => shift(|x| Ok((x.s(0) >> x.distance()?) as u64)),
        Op::BitFieldInsert => field::<4>(|x| {
            let (offset, count) = x.field(2)?;
            let field = mask(count).wrapping_shl(offset);
            Ok(x.u(0) & !field | x.u(1).wrapping_shl(offset) & field)
        }),
        Op::BitFieldUExtract => field::<3>(|x| {
            let (offset, count) = x.field(1)?;
            Ok(x.u(0).wrapping_shr(offset) & mask(count))
        }),
        Op::BitFieldSExtract => field::<3>(|x| match x.field(1)? {
            (_, 0) => Ok(0),
            (offset, count) => Ok(sign_extend(x.u(0) >> offset, count) as u64),
        }),

        Op::UConvert => resize(|x| Ok(x.u(0))),
        Op::SConvert => resize(|x| Ok(x.s(0) as u64)),

        Op::IEqual => compare(|x| Ok((x.u(0) == x.u(1)).into())),
        Op::INotEqual => compare(|x| Ok((x.u(0) != x.u(1)).into())),
        Op::ULessThan => compare(|x| Ok((x.u(0) < x.u(1)).into())),
        Op::ULessThanEqual => compare(|x| Ok((x.u(0) <= x.u(1)).into())),
        Op::UGreaterThan => compare(|x| Ok((x.u(0) > x.u(1)).into())),
        Op::UGreaterThanEqual => compare(|x| Ok((x.u(0) >= x.u(1)).into())),
        Op::SLessThan => compare(|x| Ok((x.s(0) < x.s(1)).into())),
        Op::SLessThanEqual => compare(|x| Ok((x.s(0) <= x.s(1)).into())),
        Op::SGreaterThan => compare(|x| Ok((x.s(0) > x.s(1)).into())),
        Op::SGreaterThanEqual => compare(|x| Ok((x.s(0) >= x.s(1)).into())),
        _ => return None,
    })
}

fn glsl(op: Glsl) -> Option<Rule> {
    Some(match op {
        Glsl::SAbs => uniform::<1>(|x| x.wrapping(|a, _| Some(a.abs()), x.s(0).unsigned_abs())),
        Glsl::SSign => uniform::<1>(|x| Ok(x.s(0).signum() as u64)),
        Glsl::UMin => uniform::<2>(|x| Ok(x.u(0).min(x.u(1)))),
        Glsl::UMax => uniform::<2>(|x| Ok(x.u(0).max(x.u(1)))),
        Glsl::SMin => uniform::<2>(|x| Ok(x.s(0).min(x.s(1)) as u64)),
        Glsl::SMax => uniform::<2>(|x| Ok(x.s(0).max(x.s(1)) as u64)),
        Glsl::UClamp => uniform::<3>(|x| clamp(x.u(0), x.u(1), x.u(2))),
        Glsl::SClamp => uniform::<3>(|x| Ok(clamp(x.s(0), x.s(1), x.s(2))? as u64)),
        Glsl::FindILsb => uniform::<1>(|x| Ok(highest_bit(x.u(0) & x.u(0).wrapping_neg()))),
        Glsl::FindUMsb => uniform::<1>(|x| Ok(highest_bit(x.u(0)))),
        Glsl::FindSMsb => uniform::<1>(|x| Ok(highest_bit(x.s(0).max(!x.s(0)) as u64))),
        _ => return None,
    })
}

fn uniform<const N: usize>(function: Function) -> Rule {
    Rule::Integer(|site| shapes::uniform::<N>(site, Kind::Int), function)
}

fn shift(function: Function) -> Rule {
    let fits = |site: &Site| {
        signature(site, |result, [base, by]| {
            is(result, Kind::Int) && base == result && is(by, Kind::Int) && by.rows == result.rows
        })
    };
    Rule::Integer(fits, function)
}

/// The last two operands are a scalar offset and count.
fn field<const N: usize>(function: Function) -> Rule {
    let fits = |site: &Site| {
        signature::<N>(site, |result, operands| {
            let (values, place) = operands.split_at(N - 2);
            is(result, Kind::Int)
                && values.iter().all(|&value| value == result)
                && place
                    .iter()
                    .all(|&part| is(part, Kind::Int) && part.rows == 1)
        })
    };
    Rule::Integer(fits, function)
}

fn clamp<T: Ord>(value: T, low: T, high: T) -> Result<T, Undefined> {
    if low > high {
        return Err(Undefined::Domain);
    }
    Ok(value.clamp(low, high))
}

/// -1 if there is none.
fn highest_bit(value: u64) -> u64 {
    value.checked_ilog2().map_or(u64::MAX, u64::from)
}

impl Lane {
    #[inline]
    fn u(&self, operand: usize) -> u64 {
        self.unsigned[operand]
    }

    #[inline]
    fn s(&self, operand: usize) -> i64 {
        sign_extend(self.unsigned[operand], self.bits)
    }

    /// `wrapped`, unless a decoration promises that `unbounded` stays in range, and it does not.
    #[inline]
    fn wrapping(&self, unbounded: impl Fn(i128, i128) -> Option<i128>, wrapped: u64) -> Computed {
        let signed = || Some(sign_extend(wrapped, self.bits).into());
        let unsigned = || Some((wrapped & mask(self.bits)).into());
        if self.no_signed_wrap && unbounded(self.s(0).into(), self.s(1).into()) != signed()
            || self.no_unsigned_wrap && unbounded(self.u(0).into(), self.u(1).into()) != unsigned()
        {
            return Err(Undefined::Wrap);
        }
        Ok(wrapped)
    }

    fn quotient(&self) -> Computed {
        match self.s(1) {
            0 => Err(Undefined::DivisionByZero),
            -1 if self.s(0) == i64::MIN >> (64 - self.bits) => Err(Undefined::DivisionOverflow),
            divisor => Ok((self.s(0) / divisor) as u64),
        }
    }

    /// Vulkan defines signed remainders only where they are the same as unsigned ones.
    fn remainder(&self) -> Computed {
        self.quotient()?;
        if self.s(0) < 0 || self.s(1) < 0 {
            return Err(Undefined::NegativeRemainder);
        }
        Ok((self.s(0) % self.s(1)) as u64)
    }

    fn distance(&self) -> Computed {
        if self.u(1) >= self.bits.into() {
            return Err(Undefined::OversizedShift);
        }
        Ok(self.u(1))
    }

    /// The offset at `operand`, and the count after it.
    fn field(&self, operand: usize) -> Result<(u32, u8), Undefined> {
        let (offset, count) = (self.u(operand), self.u(operand + 1));
        if offset.saturating_add(count) > self.bits.into() {
            return Err(Undefined::OversizedBitField);
        }
        Ok((offset as u32, count as u8))
    }
}

#[inline]
pub fn evaluate(site: &Site, operands: Operands, function: Function) -> Scalars {
    let compute = |index| {
        let mut lane = Lane {
            unsigned: [0; 4],
            bits: site.operands[0].bits,
            no_signed_wrap: site.no_signed_wrap,
            no_unsigned_wrap: site.no_unsigned_wrap,
        };
        for operand in 0..site.operands.len() {
            lane.unsigned[operand] = site.exact(site.lane(operands, operand, index))?;
        }
        let result =
            function(&lane).map_err(|cause| site.origin(cause))? & mask(site.result[0].bits);
        if site.relaxed_precision && !survives_16_bits(site, lane, function, result) {
            return Err(site.origin(Undefined::RelaxedRange));
        }
        Ok(result)
    };
    let mut result = Scalars::new();
    for index in site.lanes() {
        result.push(scalar(compute(index)));
    }
    result
}

/// Whether a driver that takes RelaxedPrecision as leave to compute in 16 bits gets `result` too.
fn survives_16_bits(site: &Site, mut lane: Lane, function: Function, result: u64) -> bool {
    if lane.bits == 32 {
        lane.bits = 16;
        lane.unsigned = lane.unsigned.map(|value| value & mask(16));
    }
    let width = site.result[0].bits;
    function(&lane).is_ok_and(|narrow| match width {
        32 => extends_to(narrow, result),
        _ => narrow & mask(width) == result,
    })
}

/// Whether the low 16 bits of `narrow` can stand for the 32 of `full`.
pub fn extends_to(narrow: u64, full: u64) -> bool {
    narrow & mask(16) == full || sign_extend(narrow, 16) == sign_extend(full, 32)
}

pub fn trap(site: &Site, operands: Operands, signed: bool) -> Option<Origin> {
    let bits = site.result[0].bits;
    site.lanes().find_map(|lane| {
        let operand = |operand| site.exact(site.lane(operands, operand, lane).granted());
        match operand(1) {
            Err(origin) => Some(origin),
            Ok(0) => Some(site.origin(Undefined::DivisionByZero)),
            Ok(divisor) if signed && divisor == mask(bits) => match operand(0) {
                Err(origin) => Some(origin),
                Ok(dividend) => {
                    (dividend == 1 << (bits - 1)).then(|| site.origin(Undefined::DivisionOverflow))
                }
            },
            Ok(_) => None,
        }
    })
}
