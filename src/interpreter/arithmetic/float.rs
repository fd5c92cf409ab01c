//! Float operations that work lane by lane.

use std::f64::consts::PI;

use spirv::{GlslStd450Op as Glsl, Op};

use super::elementary as math;
use super::interval::Interval;
use super::real::Real;
use super::shapes::{self, component, signature};
use super::{Operands, Operation, Rule, Site};
use crate::interpreter::Undefined;
use crate::interpreter::scalar::{Kind, Scalar, Scalars};

/// Takes as many operands as its rule allows.
pub type Function = fn(&[Real]) -> Real;

pub(super) fn rule(operation: Operation) -> Option<Rule> {
    match operation {
        Operation::Core(op) => core(op),
        Operation::Glsl(op) => glsl(op),
    }
}

fn core(op: Op) -> Option<Rule> {
    Some(match op {
        Op::FNegate => uniform::<1>(|x| -x[0]),
        Op::FAdd => uniform::<2>(|x| x[0] + x[1]),
        Op::FSub => uniform::<2>(|x| x[0] - x[1]),
        Op::FMul => uniform::<2>(|x| x[0] * x[1]),
        Op::FDiv => uniform::<2>(|x| x[0] / x[1]),
        Op::FRem => uniform::<2>(|x| remainder(x[0], x[1], f64::trunc)),
        Op::FMod => uniform::<2>(|x| remainder(x[0], x[1], f64::floor)),
        Op::FmaKHR => uniform::<3>(|x| x[0] * x[1] + x[2]),
        Op::VectorTimesScalar | Op::MatrixTimesScalar => Rule::Float(
            |site| {
                signature(site, |result, [a, b]| {
                    result.kind == Kind::Float && a == result && b == component(a)
                })
            },
            |x| x[0] * x[1],
        ),
        _ => return None,
    })
}

fn glsl(op: Glsl) -> Option<Rule> {
    Some(match op {
        Glsl::Round => uniform::<1>(|x| round(x[0])),
        Glsl::RoundEven => uniform::<1>(|x| x[0].map(f64::round_ties_even)),
        Glsl::Trunc => uniform::<1>(|x| x[0].map(f64::trunc)),
        Glsl::Floor => uniform::<1>(|x| x[0].map(f64::floor)),
        Glsl::Ceil => uniform::<1>(|x| x[0].map(f64::ceil)),
        Glsl::Fract => uniform::<1>(|x| fraction(x[0], f64::floor)),
        Glsl::FAbs => uniform::<1>(|x| abs(x[0])),
        Glsl::FSign => uniform::<1>(|x| x[0].map(|x| if x == 0.0 { 0.0 } else { x.signum() })),
        Glsl::FMin | Glsl::NMin => uniform::<2>(|x| x[0].combine(x[1], f64::min)),
        Glsl::FMax | Glsl::NMax => uniform::<2>(|x| x[0].combine(x[1], f64::max)),
        Glsl::FClamp | Glsl::NClamp => uniform::<3>(|x| clamp(x[0], x[1], x[2])),
        Glsl::Step => uniform::<2>(|x| x[0].combine(x[1], |edge, x| f64::from(x >= edge))),
        Glsl::SmoothStep => uniform::<3>(|x| smooth_step(x[0], x[1], x[2])),
        Glsl::FMix => uniform::<3>(|x| mix(x[0], x[1], x[2])),
        Glsl::Fma => uniform::<3>(|x| x[0] * x[1] + x[2]),
        Glsl::Radians => uniform::<1>(|x| x[0] * x[0].constant(PI / 180.0)),
        Glsl::Degrees => uniform::<1>(|x| x[0] * x[0].constant(180.0 / PI)),

        Glsl::Sin => uniform::<1>(|x| math::sin(x[0])),
        Glsl::Cos => uniform::<1>(|x| math::cos(x[0])),
        Glsl::Tan => uniform::<1>(|x| (math::sin(x[0]) / math::cos(x[0])).inherited()),
        Glsl::Asin => uniform::<1>(|x| math::atan2(x[0], math::other_leg(x[0])).inherited()),
        Glsl::Acos => uniform::<1>(|x| math::acos(x[0])),
        Glsl::Atan => uniform::<1>(|x| math::atan2(x[0], x[0].constant(1.0))),
        Glsl::Atan2 => uniform::<2>(|x| math::atan2(x[0], x[1])),
        Glsl::Sinh => uniform::<1>(|x| math::sinh(x[0])),
        Glsl::Cosh => uniform::<1>(|x| math::cosh(x[0])),
        Glsl::Tanh => uniform::<1>(|x| (math::sinh(x[0]) / math::cosh(x[0])).inherited()),
        Glsl::Asinh => uniform::<1>(|x| math::inverse_hyperbolic(x[0], 1.0)),
        Glsl::Acosh => uniform::<1>(|x| math::inverse_hyperbolic(x[0].require(|x| x >= 1.0), -1.0)),
        Glsl::Atanh => uniform::<1>(|x| math::atanh(x[0])),
        Glsl::Exp => uniform::<1>(|x| math::exponential(x[0], f64::exp)),
        Glsl::Exp2 => uniform::<1>(|x| math::exponential(x[0], f64::exp2)),
        Glsl::Log => uniform::<1>(|x| math::logarithm(x[0], f64::ln)),
        Glsl::Log2 => uniform::<1>(|x| math::logarithm(x[0], f64::log2)),
        Glsl::Pow => uniform::<2>(|x| math::pow(x[0], x[1])),
        Glsl::Sqrt => uniform::<1>(|x| math::sqrt(x[0])),
        Glsl::InverseSqrt => uniform::<1>(|x| math::inverse_sqrt(x[0])),
        _ => return None,
    })
}

fn uniform<const N: usize>(function: Function) -> Rule {
    Rule::Float(|site| shapes::uniform::<N>(site, Kind::Float), function)
}

pub fn evaluate(site: &Site, operands: Operands, function: Function) -> Scalars {
    let count = site.operands.len();
    let compute = |lane| {
        let mut reals = [site.real(operands, 0, lane); 3];
        for (operand, real) in reals.iter_mut().enumerate().take(count).skip(1) {
            *real = site.real(operands, operand, lane);
        }
        // An operand's origin comes before anything that this instruction adds.
        match reals.iter().find_map(|real| real.value.err()) {
            Some(origin) => Scalar::Undefined(origin),
            None => function(&reals[..count]).scalar(),
        }
    };
    site.lanes().map(compute).collect()
}

fn remainder(x: Real, y: Real, whole: fn(f64) -> f64) -> Real {
    (x - y * (x / y).map(whole)).inherited()
}

/// A half may go either way.
pub fn round(x: Real) -> Real {
    let ties = |tie: fn(f64) -> f64| {
        x.map(|x| {
            if x.fract().abs() == 0.5 {
                tie(x)
            } else {
                x.round()
            }
        })
    };
    x.map(f64::round_ties_even)
        .or(ties(f64::floor))
        .or(ties(f64::ceil))
}

/// What is left of `x` without its `whole` part.
pub fn fraction(x: Real, whole: fn(f64) -> f64) -> Real {
    x.then(|value| {
        let rest = value.map(|x| x - whole(x));
        if whole(value.low) != whole(value.high) {
            let least = if value.low < 0.0 && whole(-0.5) == 0.0 {
                -1.0
            } else {
                0.0
            };
            return x.exactly(Interval::spanning(rest.likely, [least, 1.0]));
        }
        // Only a small negative number can lose bits.
        if whole(value.low) == -1.0 && value.high > -0.5 {
            return (x + x.constant(1.0)).map(|rest| rest.min(1.0));
        }
        x.exactly(rest)
    })
}

fn abs(x: Real) -> Real {
    x.combine(-x, f64::max).map(|x| x.max(0.0))
}

/// `low`, if its order with `high` surely `holds`.
fn ordered(low: Real, high: Real, holds: fn(&f64, &f64) -> bool) -> Real {
    low.both(high, |a, b| {
        match (holds(&a.high, &b.low), holds(&a.likely, &b.likely)) {
            (true, _) => low,
            (false, true) => low.undefined(Undefined::Rounding),
            (false, false) => low.undefined(Undefined::Domain),
        }
    })
}

fn clamp(x: Real, low: Real, high: Real) -> Real {
    x.combine(ordered(low, high, f64::le), f64::max)
        .combine(high, f64::min)
}

fn smooth_step(from: Real, to: Real, x: Real) -> Real {
    let from = ordered(from, to, f64::lt);
    let t = ((x - from) / (to - from)).map(|t| t.clamp(0.0, 1.0));
    (t.square() * (x.constant(3.0) - x.constant(2.0) * t)).inherited()
}

/// Drivers use both formulas.
fn mix(x: Real, y: Real, a: Real) -> Real {
    (x * (a.constant(1.0) - a) + y * a)
        .or(x + (y - x) * a)
        .inherited()
}
