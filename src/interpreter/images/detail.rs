//! The level of detail, within the bounds of Vulkan's "Scale Factor Operation".

use super::sampling::{Colour, SNAP};
use crate::interpreter::Undefined;
use crate::interpreter::arithmetic::Interval;
use crate::pipeline::{ImageShape, ImageType};

/// The least that a device may clamp a bias to.
const SURE_BIAS: f64 = 2.0;

/// `gradients` are along x and y. The result may be infinite.
pub fn from_gradients(
    ty: ImageType,
    shape: &ImageShape,
    place: &[Interval],
    gradients: &[Vec<Interval>; 2],
) -> Interval {
    let major =
        |of: fn(Interval) -> f64| place.iter().take(3).map(|&it| of(it)).fold(0.0, f64::max);
    let scale = |gradient: &Vec<Interval>| {
        let side = |axis: usize| f64::from(shape.size[if ty.is_cube() { 0 } else { axis }]);
        let each = |of: fn(Interval) -> f64| {
            (gradient.iter().enumerate()).map(move |(axis, &it)| of(it) * side(axis))
        };
        let likely = each(|it| it.likely.powi(2))
            .enumerate()
            .map(|(axis, it)| it * side(axis))
            .sum::<f64>()
            .sqrt();
        let high = std::f64::consts::SQRT_2 * each(Interval::magnitude).sum::<f64>();
        match ty.is_cube() {
            // Drivers differ in how they carry a derivative over to a face.
            true => Interval {
                likely: likely / 2.0 / major(|it| it.likely.abs()),
                low: 0.0,
                high: high / major(Interval::least_magnitude),
            },
            false => Interval {
                likely,
                low: each(Interval::least_magnitude).fold(0.0, f64::max),
                high,
            },
        }
    };
    let [x, y] = gradients.each_ref().map(scale);
    let lod = x.combine(y, f64::max).map(f64::log2);
    Interval::spanning(lod.likely, [lod.low - SNAP, lod.high + SNAP])
}

pub fn adjusted(mut lod: Interval, bias: Option<Interval>, least: Option<Interval>) -> Interval {
    if let Some(bias) = bias {
        lod = lod.combine(
            bias.join(bias.map(|it| it.clamp(-SURE_BIAS, SURE_BIAS))),
            |a, b| a + b,
        );
    }
    least.map_or(lod, |least| lod.combine(least, f64::max))
}

/// The level that would be read, and the level of detail.
pub fn query(lod: Interval, shape: &ImageShape) -> Result<Colour, Undefined> {
    if !lod.magnitude().is_finite() {
        return Err(Undefined::NotFinite);
    }
    let level = lod.map(|it| it.clamp(0.0, f64::from(shape.levels - 1)));
    let level = Interval::spanning(level.likely.round(), [level.low.floor(), level.high.ceil()]);
    Ok([level, lod, lod, lod])
}
