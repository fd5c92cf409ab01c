//! What a format makes of a value on its way into an image, and out of it.

use crate::interpreter::Undefined;
use crate::interpreter::arithmetic::{Interval, bounds_of, within};
use crate::interpreter::pure::{exact, undefined};
use crate::interpreter::scalar::{Scalar, granting};
use crate::pipeline::{Numeric, TexelFormat};

/// For the division that turns a normalised component into a float, which Vulkan does not bound.
const CONVERSION_ERROR: f64 = 1.0 / (1 << 20) as f64;

/// What stands in for the components that a format lacks.
pub fn missing(numeric: Numeric) -> [Scalar; 4] {
    let one = if numeric == Numeric::Float {
        1f32.to_bits()
    } else {
        1
    };
    [0, 0, 0, one.into()].map(Scalar::Exact)
}

/// All that a driver may read of a float that a component holds.
pub fn as_read(value: Interval, format: TexelFormat, component: usize) -> Interval {
    if format.steps(component).is_some() {
        let is_end = value.is_point() && value.low.fract() == 0.0;
        return if is_end {
            value
        } else {
            value.widen(|bound| bound.abs() * CONVERSION_ERROR)
        };
    }
    let smallest_normal = match format.widths[component] {
        32 => f32::MIN_POSITIVE.into(),
        _ => 1.0 / 16384.0,
    };
    let flushed = [value.low, value.high].map(|bound| {
        if bound.abs() < smallest_normal {
            0.0
        } else {
            bound
        }
    });
    value.join(Interval::spanning(value.likely, flushed))
}

pub fn read(value: Scalar, format: TexelFormat, component: usize) -> Scalar {
    granting([value], |[value]| match bounds_of(value, 32) {
        Ok(held) if format.numeric() == Numeric::Float && held.likely.is_finite() => {
            let read = as_read(held, format, component);
            within(read.likely, read.low, read.high, 32)
        }
        _ => value,
    })
}

pub fn written(value: Scalar, format: TexelFormat, component: usize, at: u32) -> Scalar {
    granting([value], |[value]| {
        if format.numeric() != Numeric::Float {
            return match exact(value, at) {
                Ok(bits) if format.nearest(component, bits as u32) == bits as u32 => value,
                Ok(_) => undefined(at, Undefined::ConversionOutOfRange),
                Err(origin) => Scalar::Undefined(origin),
            };
        }
        let (given, width) = match bounds_of(value, 32) {
            Ok(given) => (given, format.widths[component]),
            Err(origin) => return Scalar::Undefined(origin),
        };
        let nearest = |x: f64| {
            f64::from(f32::from_bits(
                format.nearest(component, (x as f32).to_bits()),
            ))
        };
        let held = match format.steps(component) {
            _ if width == 32 => return read(value, format, component),
            _ if !given.likely.is_finite() => return undefined(at, Undefined::NotFinite),
            // Either neighbour is allowed.
            Some(steps) => {
                let neighbours = [(given.low * steps).floor(), (given.high * steps).ceil()];
                Interval::spanning(
                    nearest(given.likely),
                    neighbours.map(|it| nearest(it / steps)),
                )
            }
            None if given.magnitude() > 64_000.0 => return undefined(at, Undefined::NotFinite),
            None if given.is_point() && nearest(given.low) == given.low => {
                as_read(given, format, component)
            }
            None => {
                let unit = 0.5f64.powi(i32::from(width.min(15)) - 5);
                let rounded = given.widen(|bound| unit * bound.abs().max(1.0 / 16384.0));
                let ends =
                    [rounded.low, rounded.high].map(|it| if width < 16 { it.max(0.0) } else { it });
                as_read(
                    Interval::spanning(nearest(given.likely), ends),
                    format,
                    component,
                )
            }
        };
        within(held.likely, held.low, held.high, 32)
    })
}
