//! Vectors of floats packed into one word.

use spirv::GlslStd450Op as Glsl;

use super::convert::resize;
use super::float::round;
use super::format::Format;
use super::integer::{mask, sign_extend};
use super::interval::Interval;
use super::real::Real;
use super::shapes::{signature, vector};
use super::{Operands, Operation, Rule, Site, scalar};
use crate::interpreter::scalar::{Kind, Origin, Scalar, Scalars, Shape};

const WORD: Shape = vector(Kind::Int, 32, 1);

/// Gives a lane's bits from a float, and whether they are only presumed; or the reverse.
type Pack = fn(&Site, Scalar, u8) -> Result<(u64, bool), Origin>;
type Unpack = fn(&Site, u64, u8) -> Scalar;

pub(super) fn rule(operation: Operation) -> Option<Rule> {
    let Operation::Glsl(op) = operation else {
        return None;
    };
    Some(match op {
        Glsl::PackSnorm4x8 => Rule::Whole(packs::<4>, |site, x| pack(site, x, to_fixed::<true>)),
        Glsl::PackUnorm4x8 => Rule::Whole(packs::<4>, |site, x| pack(site, x, to_fixed::<false>)),
        Glsl::PackSnorm2x16 => Rule::Whole(packs::<2>, |site, x| pack(site, x, to_fixed::<true>)),
        Glsl::PackUnorm2x16 => Rule::Whole(packs::<2>, |site, x| pack(site, x, to_fixed::<false>)),
        Glsl::PackHalf2x16 => Rule::Whole(packs::<2>, |site, x| pack(site, x, to_half)),
        Glsl::UnpackSnorm4x8 => {
            Rule::Whole(unpacks::<4>, |site, x| unpack(site, x, from_fixed::<true>))
        }
        Glsl::UnpackUnorm4x8 => {
            Rule::Whole(unpacks::<4>, |site, x| unpack(site, x, from_fixed::<false>))
        }
        Glsl::UnpackSnorm2x16 => {
            Rule::Whole(unpacks::<2>, |site, x| unpack(site, x, from_fixed::<true>))
        }
        Glsl::UnpackUnorm2x16 => {
            Rule::Whole(unpacks::<2>, |site, x| unpack(site, x, from_fixed::<false>))
        }
        Glsl::UnpackHalf2x16 => Rule::Whole(unpacks::<2>, |site, x| unpack(site, x, from_half)),
        _ => return None,
    })
}

fn packs<const LANES: u8>(site: &Site) -> bool {
    signature(site, |result, [a]| {
        result == WORD && a == vector(Kind::Float, 32, LANES)
    })
}

fn unpacks<const LANES: u8>(site: &Site) -> bool {
    signature(site, |result, [a]| {
        a == WORD && result == vector(Kind::Float, 32, LANES)
    })
}

fn pack(site: &Site, operands: Operands, encode: Pack) -> Scalars {
    let lanes = site.operands[0].rows;
    let bits = 32 / lanes;
    let mut is_presumed = false;
    let word = (0..lanes).try_fold(0, |word, lane| {
        let (field, is_fragile) = encode(site, site.lane(operands, 0, lane.into()), bits)?;
        is_presumed |= is_fragile;
        Ok(word | (field & mask(bits)) << (lane * bits))
    });
    smallvec::smallvec![scalar(word).presumed_if(is_presumed)]
}

fn unpack(site: &Site, operands: Operands, decode: Unpack) -> Scalars {
    let bits = 32 / site.result[0].rows;
    let lane = |lane| match site.exact(site.lane(operands, 0, 0)) {
        Ok(word) => decode(site, word >> (lane * usize::from(bits)) & mask(bits), bits),
        Err(origin) => Scalar::Undefined(origin),
    };
    site.lanes().map(lane).collect()
}

fn full(site: &Site, width: u8) -> Format {
    Format::new(width, false, site.at)
}

fn to_fixed<const SIGNED: bool>(
    site: &Site,
    value: Scalar,
    bits: u8,
) -> Result<(u64, bool), Origin> {
    let least = if SIGNED { -1.0 } else { 0.0 };
    let x = Real::read(value, full(site, 32)).map(|x| x.clamp(least, 1.0));
    let one = x.constant(mask(bits - u8::from(SIGNED)) as f64);
    Ok((round(x * one).point()? as i64 as u64, false))
}

fn from_fixed<const SIGNED: bool>(site: &Site, field: u64, bits: u8) -> Scalar {
    let real = |value: f64| Real::new(Interval::point(value), full(site, 32));
    let value = if SIGNED {
        sign_extend(field, bits) as f64
    } else {
        field as f64
    };
    let quotient = real(value) / real(mask(bits - u8::from(SIGNED)) as f64);
    let clamped = if SIGNED {
        quotient.map(|x| x.clamp(-1.0, 1.0))
    } else {
        quotient
    };
    clamped
        .then(|value| Real::rounded(value, site.format(site.result[0])))
        .scalar()
}

fn to_half(site: &Site, value: Scalar, _: u8) -> Result<(u64, bool), Origin> {
    site.bits_of(resize(value, full(site, 32), full(site, 16)), 16)
}

fn from_half(site: &Site, field: u64, _: u8) -> Scalar {
    resize(
        Scalar::Exact(field),
        full(site, 16),
        site.format(site.result[0]),
    )
}
