//! Roots, exponentials and trigonometry, with the errors that Vulkan allows them.

use std::f64::consts::{FRAC_PI_2, PI};

use super::interval::Interval;
use super::real::Real;
use crate::interpreter::Undefined;

fn by_precision(x: Real, half: f64, single: f64) -> f64 {
    if x.format.is_half() { half } else { single }
}

pub fn sqrt(x: Real) -> Real {
    // The errors of an inverse root and of a division.
    x.require(|x| x >= 0.0)
        .then(|value| x.roughly(value.map(f64::sqrt), 2.0 + 2.5))
}

pub fn inverse_sqrt(x: Real) -> Real {
    x.require(|x| x > 0.0)
        .then(|value| x.roughly(value.map(|x| x.sqrt().recip()), 2.0))
}

pub fn exponential(x: Real, function: fn(f64) -> f64) -> Real {
    x.then(|value| {
        let ulps = by_precision(x, 1.0, 3.0) + 2.0 * value.magnitude();
        x.roughly(value.map(|x| function(x).max(f64::MIN_POSITIVE)), ulps)
    })
}

pub fn logarithm(x: Real, function: fn(f64) -> f64) -> Real {
    x.require(|x| x > 0.0).then(|value| {
        let is_near_one = value.low <= 2.0 && value.high >= 0.5;
        let absolute = if is_near_one {
            by_precision(x, -7.0, -21.0).exp2()
        } else {
            0.0
        };
        let relative = 3.0 * x.format.listed_epsilon();
        x.exactly(
            value
                .map(function)
                .widen(|bound| absolute.max(relative * bound.abs())),
        )
    })
}

pub fn pow(x: Real, y: Real) -> Real {
    let formula = |x| exponential(y * logarithm(x, f64::log2), f64::exp2);
    x.require(|x| x >= 0.0).then(|base| {
        if base.low > 0.0 {
            return formula(x).inherited();
        }
        y.require(|y| y > 0.0).then(|power| {
            if base.is_zero() {
                return x;
            }
            let greatest = formula(x.constant(base.high.max(2.0 * x.format.smallest_normal())));
            let likely = base.likely.powf(power.likely);
            greatest.then(|greatest| x.exactly(Interval::spanning(likely, [0.0, greatest.high])))
        })
    })
}

pub fn sin(x: Real) -> Real {
    wave(x, f64::sin, &[-FRAC_PI_2, FRAC_PI_2])
}

pub fn cos(x: Real) -> Real {
    wave(x, f64::cos, &[-PI, 0.0, PI])
}

fn wave(x: Real, function: fn(f64) -> f64, peaks: &[f64]) -> Real {
    x.then(|angle| {
        let likely = function(angle.likely);
        // The float nearest to pi is a little larger, and no driver tells them apart.
        let range = if angle.magnitude() <= f64::from(std::f32::consts::PI) {
            let peaks = peaks.iter().copied().filter(|&peak| angle.contains(peak));
            Interval::spanning(likely, peaks.chain([angle.low, angle.high]).map(function))
        } else {
            Interval::spanning(likely, [-1.0, 1.0])
        };
        x.exactly(range.widen(|_| by_precision(x, -7.0, -11.0).exp2()))
    })
}

pub fn atan2(y: Real, x: Real) -> Real {
    y.both(x, |rise, run| {
        if rise.contains(0.0) && run.contains(0.0) {
            let is_origin = rise.likely == 0.0 && run.likely == 0.0;
            return x.undefined(if is_origin {
                Undefined::Domain
            } else {
                Undefined::Rounding
            });
        }
        let mut angle = rise.combine(run, f64::atan2);
        // On the negative axis, the sign of a zero decides.
        if rise.contains(0.0) && run.low < 0.0 {
            angle = Interval::spanning(angle.likely, [-PI, PI]);
        }
        x.roughly(angle, by_precision(x, 5.0, 4096.0))
    })
}

/// The cosine for a sine, or the reverse.
pub fn other_leg(x: Real) -> Real {
    let square = x.require(|x| x.abs() <= 1.0).square();
    sqrt((x.constant(1.0) - square).map(|rest| rest.max(0.0)))
}

pub fn acos(x: Real) -> Real {
    // The root is never a negative zero, so -1 gives pi.
    let leg = other_leg(x);
    leg.both(x, |rise, run| {
        x.roughly(
            rise.combine(run, |rise, run| rise.abs().atan2(run)),
            by_precision(x, 5.0, 4096.0),
        )
    })
    .inherited()
}

pub fn sinh(x: Real) -> Real {
    ((exponential(x, f64::exp) - exponential(-x, f64::exp)) * x.constant(0.5)).inherited()
}

pub fn cosh(x: Real) -> Real {
    ((exponential(x, f64::exp) + exponential(-x, f64::exp)) * x.constant(0.5)).inherited()
}

/// `asinh` for an `offset` of 1, and `acosh` for -1.
pub fn inverse_hyperbolic(x: Real, offset: f64) -> Real {
    let radicand = (x.square() + x.constant(offset)).map(|radicand| radicand.max(0.0));
    logarithm(x + sqrt(radicand), f64::ln).inherited()
}

pub fn atanh(x: Real) -> Real {
    let (x, one) = (x.require(|x| x.abs() < 1.0), x.constant(1.0));
    (logarithm((one + x) / (one - x), f64::ln) * one.constant(0.5)).inherited()
}
