//! Operations that take a float apart, or put one together.

use spirv::GlslStd450Op as Glsl;

use super::float::fraction;
use super::format::bit_span;
use super::integer::{mask, sign_extend};
use super::real::Real;
use super::shapes::{is, signature};
use super::{Operands, Operation, Rule, Site, scalar};
use crate::interpreter::Undefined;
use crate::interpreter::scalar::{Kind, Origin, Scalar, Scalars, Shape};

pub(super) fn rule(operation: Operation) -> Option<Rule> {
    Some(match operation {
        Operation::Glsl(Glsl::ModfStruct) => {
            Rule::Whole(|site| fits_split(site, |a, whole| whole == a), modf)
        }
        Operation::Glsl(Glsl::FrexpStruct) => {
            Rule::Whole(|site| fits_split(site, fits_exponent), frexp)
        }
        Operation::Glsl(Glsl::Ldexp) => Rule::Whole(
            |site| {
                signature(site, |result, [a, exponent]| {
                    is(a, Kind::Float) && a == result && fits_exponent(a, exponent)
                })
            },
            ldexp,
        ),
        _ => return None,
    })
}

fn fits_split(site: &Site, fits_second: fn(Shape, Shape) -> bool) -> bool {
    matches!(site.result[..], [first, second]
        if is(first, Kind::Float) && site.operands == [first] && fits_second(first, second))
}

fn fits_exponent(float: Shape, exponent: Shape) -> bool {
    is(exponent, Kind::Int) && exponent.rows == float.rows
}

fn modf(site: &Site, operands: Operands) -> Scalars {
    let lanes = site.reals(operands, 0);
    let fractions = lanes.iter().map(|&x| fraction(x, f64::trunc));
    fractions
        .chain(lanes.iter().map(|x| x.map(f64::trunc)))
        .map(Real::scalar)
        .collect()
}

/// In two steps, as the power alone may be out of range.
fn scale(x: f64, exponent: i32) -> f64 {
    x * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2)
}

fn exponent(x: Real) -> Result<i32, Origin> {
    let value = x.value?;
    if value.is_zero() {
        return Ok(0);
    }
    let [low, high] = [value.low, value.high].map(|bound| bit_span(bound).0 + 1);
    if low != high || value.contains(0.0) {
        return Err(x.format.origin(Undefined::Rounding));
    }
    Ok(low)
}

fn frexp(site: &Site, operands: Operands) -> Scalars {
    let lanes = site.reals(operands, 0);
    let significand = |&x: &Real| {
        exponent(x).map_or_else(Scalar::Undefined, |exponent| {
            x.map(|x| scale(x, -exponent)).scalar()
        })
    };
    let exponent =
        |&x: &Real| scalar(exponent(x).map(|exponent| exponent as u64 & mask(site.result[1].bits)));
    lanes
        .iter()
        .map(significand)
        .chain(lanes.iter().map(exponent))
        .collect()
}

fn ldexp(site: &Site, operands: Operands) -> Scalars {
    let compute = |lane| {
        let x = site.real(operands, 0, lane);
        let value = x.value?;
        let exponent = sign_extend(
            site.exact(site.lane(operands, 1, lane))?,
            site.operands[1].bits,
        );
        if exponent > i64::from(bit_span(x.format.largest()).0 + 1) {
            return Err(site.origin(Undefined::Domain));
        }
        let scaled = Real::rounded(
            value.map(|x| scale(x, exponent.max(-2200) as i32)),
            x.format,
        );
        // A denormal power of two may be flushed, whatever it multiplies.
        let may_flush = exponent < bit_span(x.format.smallest_normal()).0.into();
        Ok(if may_flush {
            scaled.or(x.constant(0.0))
        } else {
            scaled
        })
    };
    site.lanes()
        .map(|lane| compute(lane).map_or_else(Scalar::Undefined, Real::scalar))
        .collect()
}
