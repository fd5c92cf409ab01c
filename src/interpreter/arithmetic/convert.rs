//! Conversions to and from floats.

use spirv::Op;

use super::format::Format;
use super::integer::{extends_to, mask, sign_extend};
use super::interval::Interval;
use super::real::Real;
use super::shapes::{conversion, uniform};
use super::{Operands, Operation, Rule, Site, scalar};
use crate::interpreter::Undefined;
use crate::interpreter::scalar::{Kind, Scalar, Scalars};

pub(super) fn rule(operation: Operation) -> Option<Rule> {
    let Operation::Core(op) = operation else {
        return None;
    };
    let from_float = |site: &Site| conversion(site, Kind::Float, Kind::Int);
    let to_float = |site: &Site| conversion(site, Kind::Int, Kind::Float);
    Some(match op {
        Op::ConvertFToS => Rule::Whole(from_float, truncate::<true>),
        Op::ConvertFToU => Rule::Whole(from_float, truncate::<false>),
        Op::ConvertSToF => Rule::Whole(to_float, from_integer::<true>),
        Op::ConvertUToF => Rule::Whole(to_float, from_integer::<false>),
        Op::FConvert => Rule::Whole(
            |site| conversion(site, Kind::Float, Kind::Float),
            |site, operands| {
                let (from, to) = (site.format(site.operands[0]), site.format(site.result[0]));
                site.lanes()
                    .map(|lane| resize(site.lane(operands, 0, lane), from, to))
                    .collect()
            },
        ),
        Op::QuantizeToF16 => Rule::Float(
            |site| uniform::<1>(site, Kind::Float),
            |x| {
                let half = Format::new(16, false, x[0].format.at);
                x[0].then(|value| Real::rounded(value, half))
                    .then(|value| x[0].exactly(value))
            },
        ),
        _ => return None,
    })
}

pub fn resize(value: Scalar, from: Format, to: Format) -> Scalar {
    Real::read(value, from)
        .then(|value| Real::rounded(value, to))
        .scalar()
}

fn truncate<const SIGNED: bool>(site: &Site, operands: Operands) -> Scalars {
    let bits = site.result[0].bits;
    let least = if SIGNED { -1_i128 << (bits - 1) } else { 0 };
    let range = least..=least + i128::from(mask(bits));
    let convert = |lane| {
        let Interval { likely, low, high } = site.real(operands, 0, lane).value?;
        if !range.contains(&(likely as i128)) {
            return Err(site.origin(Undefined::ConversionOutOfRange));
        }
        if low.trunc() != high.trunc() {
            return Err(site.origin(Undefined::Rounding));
        }
        let result = likely as i128 as u64 & mask(bits);
        if site.relaxed_precision && bits == 32 && !extends_to(result, result) {
            return Err(site.origin(Undefined::RelaxedRange));
        }
        Ok(result)
    };
    site.lanes().map(convert).map(scalar).collect()
}

fn from_integer<const SIGNED: bool>(site: &Site, operands: Operands) -> Scalars {
    let convert = |bits: u64| {
        let integer: i128 = if SIGNED {
            sign_extend(bits, site.operands[0].bits).into()
        } else {
            bits.into()
        };
        let nearest = integer as f64;
        let mut value = Interval::point(nearest);
        if nearest as i128 != integer {
            value = value.widen(|_| 0.0);
        }
        Real::rounded(value, site.format(site.result[0])).scalar()
    };
    let lane = |lane| {
        site.exact(site.lane(operands, 0, lane))
            .map_or_else(Scalar::Undefined, convert)
    };
    site.lanes().map(lane).collect()
}
