//! Filtering and gathering. A result spans every texel and weight that a driver may choose.

use super::cube;
use super::texels::as_read;
use crate::interpreter::Undefined;
use crate::interpreter::arithmetic::Interval;
use crate::pipeline::{Comparison, Filter, ImageShape, ImageType, Numeric, Sampler, Wrap};

/// A device need keep only four bits of a place within a texel, or between two levels.
pub const SNAP: f64 = 1.0 / 16.0;
/// How many texels a coordinate may be uncertain by.
const WIDEST: f64 = 4.0;
/// Beyond so many texels, a driver's fixed-point coordinates may overflow.
const FARTHEST: f64 = 32_000.0;
/// Vulkan does not bound the arithmetic of a filter. This is about that of a half.
const BLEND_ERROR: f64 = 1.0 / 512.0;

pub type Colour = [Interval; 4];
type Sampled<T = Colour> = Result<T, Undefined>;

pub struct Texture<'a> {
    pub ty: ImageType,
    pub shape: ImageShape,
    pub sampler: Sampler,
    pub texels: &'a [u8],
    /// What depths are compared with.
    pub reference: Option<Interval>,
}

/// A texel or a level, and how much of the next one a linear filter blends in.
#[derive(Clone, Copy)]
struct Tap {
    index: i64,
    weight: Option<f64>,
}

/// The taps at which a filter over `place` is at its extremes, the likeliest first.
fn taps(place: Interval, filter: Filter) -> Vec<Tap> {
    let whole = (place.low.ceil() as i64..=place.high.floor() as i64).map(|it| it as f64);
    let tap = |at: f64| Tap {
        index: at.floor() as i64,
        weight: (filter == Filter::Linear).then(|| at - at.floor()),
    };
    let mut all = Vec::from_iter(
        [place.likely, place.low, place.high]
            .into_iter()
            .chain(whole)
            .map(tap),
    );
    all.dedup_by_key(|it| (it.index, it.weight));
    all
}

/// The likeliest value is the first one's.
fn any_of(colours: impl IntoIterator<Item = Sampled>) -> Sampled {
    let join = |a: Sampled, b: Sampled| {
        let (a, b) = (a?, b?);
        Ok([0, 1, 2, 3].map(|it| a[it].join(b[it])))
    };
    colours
        .into_iter()
        .reduce(join)
        .unwrap_or(Err(Undefined::Domain))
}

impl Texture<'_> {
    pub fn sample(&self, place: &[Interval], offsets: &[i64], lod: Interval) -> Sampled {
        let (last, mipmap) = (f64::from(self.shape.levels - 1), self.sampler.mipmap);
        let lod = match lod.is_point() && lod.low.fract() == 0.0 {
            true => lod,
            false => lod.widen(|_| SNAP),
        };
        let shift = if mipmap == Filter::Nearest { 0.5 } else { 0.0 };
        let levels = taps(lod.map(|it| it.max(0.0).min(last) + shift), mipmap);
        let filter = self.sampler.filter;
        let at_level = |level: i64| {
            self.on_layers(place, |layer, place| {
                let axes = self.axes(level, place, offsets, filter, filter)?;
                self.filter(level, layer, &axes, [0; 3])
            })
        };
        any_of(levels.into_iter().map(|tap| self.blend(tap, at_level)))
    }

    pub fn gather(&self, place: &[Interval], offsets: &[i64], component: usize) -> Sampled {
        let mut gathered = [Interval::point(0.0); 4];
        for (index, corner) in [[0, 1], [1, 1], [1, 0], [0, 0]].into_iter().enumerate() {
            let own = match offsets.len() {
                8 => [0, 1].map(|axis| offsets[2 * index + axis]),
                _ => [0, 1].map(|axis| corner[axis] + offsets.get(axis).unwrap_or(&0)),
            };
            let colour = self.on_layers(place, |layer, place| {
                let axes = self.axes(0, place, &own, Filter::Linear, Filter::Nearest)?;
                self.filter(0, layer, &axes, [0; 3])
            });
            gathered[index] = colour?[component];
        }
        Ok(gathered)
    }

    /// Over each layer or face that may be chosen.
    fn on_layers(&self, place: &[Interval], read: impl Fn(i64, &[Interval]) -> Sampled) -> Sampled {
        let (axes, faces) = if self.ty.is_cube() {
            (3, 6)
        } else {
            (self.ty.axes(), 1)
        };
        let layer = place.get(axes).filter(|_| self.ty.is_arrayed);
        let layer = layer.map_or(Interval::point(0.0), |it| {
            it.map(|it| it.clamp(0.0, f64::from(self.shape.layers / faces - 1)))
        });
        let layers = taps(layer.map(|it| it + 0.5).widen(|_| SNAP), Filter::Nearest);
        any_of(layers.into_iter().map(|layer| {
            match self.ty.is_cube() {
                true => any_of(
                    cube::faces(place)
                        .iter()
                        .map(|(face, place)| read(6 * layer.index + *face as i64, place)),
                ),
                false => read(layer.index, &place[..axes]),
            }
        }))
    }

    /// `footprint` says which texels are chosen, and `weights` whether they are blended.
    fn axes(
        &self,
        level: i64,
        place: &[Interval],
        offsets: &[i64],
        footprint: Filter,
        weights: Filter,
    ) -> Sampled<Vec<Vec<Tap>>> {
        let size = self.shape.size_at(level as u32);
        let axis = |(axis, place): (usize, &Interval)| {
            let side = f64::from(size[axis]);
            let shift = *offsets.get(axis).unwrap_or(&0) as f64
                - if footprint == Filter::Linear {
                    0.5
                } else {
                    0.0
                };
            let mut texel = place.map(|it| it * side + shift).widen(|_| SNAP);
            if texel.magnitude() > FARTHEST {
                return Err(Undefined::Rounding);
            }
            if self.ty.is_cube() && footprint == Filter::Nearest {
                texel = texel.map(|it| it.clamp(0.0, side - 1.0));
            } else if matches!(self.sampler.wrap, Wrap::ClampToEdge | Wrap::ClampToBorder) {
                texel = texel.map(|it| it.clamp(-1.0, side));
            }
            match texel.high - texel.low <= WIDEST {
                true => Ok(taps(texel, weights)),
                false => Err(Undefined::Rounding),
            }
        };
        place.iter().enumerate().map(axis).collect()
    }

    /// Settles the last of `axes` in each way, and so on down to single texels.
    fn filter(&self, level: i64, layer: i64, axes: &[Vec<Tap>], texel: [i64; 3]) -> Sampled {
        let Some((last, rest)) = axes.split_last() else {
            return self.wrapped(level, layer, texel);
        };
        let at = |index| {
            let mut texel = texel;
            texel[rest.len()] = index;
            self.filter(level, layer, rest, texel)
        };
        any_of(last.iter().map(|&tap| self.blend(tap, at)))
    }

    fn blend(&self, tap: Tap, read: impl Fn(i64) -> Sampled) -> Sampled {
        let first = read(tap.index)?;
        let Some(weight) = tap.weight else {
            return Ok(first);
        };
        // The filter's arithmetic has its error even where all the weight is on one side.
        let second = if weight == 0.0 {
            first
        } else {
            read(tap.index + 1)?
        };
        Ok([0, 1, 2, 3].map(|component| {
            let (a, b, format) = (first[component], second[component], self.shape.format);
            let mixed = a.combine(b, |a, b| a + (b - a) * weight);
            // How the results of comparisons are filtered is up to the driver.
            if self.reference.is_some() {
                return mixed.join(a).join(b).widen(|_| BLEND_ERROR);
            }
            // A driver may blend normalised components in their own precision.
            let steps = (component < format.components())
                .then(|| format.steps(component))
                .flatten();
            mixed.widen(|_| {
                BLEND_ERROR * a.magnitude().max(b.magnitude()) + steps.map_or(0.0, f64::recip)
            })
        }))
    }

    fn wrapped(&self, level: i64, layer: i64, mut texel: [i64; 3]) -> Sampled {
        let size = self.shape.size_at(level as u32).map(i64::from);
        if self.ty.is_cube() {
            let ([x, y, _], side) = (texel, size[0]);
            let ([near_x, near_y], face) = ([x, y].map(|it| it.clamp(0, side - 1)), layer % 6);
            let over = |texel: [i64; 2]| {
                let (other, [x, y]) =
                    cube::neighbour(face as usize, texel.map(|it| it.clamp(-1, side)), side);
                self.texel(level, layer - face + other as i64, [x, y, 0])
            };
            // There is no one texel beyond a corner.
            return match (x == near_x, y == near_y) {
                (true, true) => self.texel(level, layer, texel),
                (false, false) => any_of([[near_x, near_y], [x, near_y], [near_x, y]].map(over)),
                _ => over([x, y]),
            };
        }
        for (at, side) in texel.iter_mut().zip(size) {
            *at = match self.sampler.wrap {
                Wrap::Repeat => at.rem_euclid(side),
                Wrap::MirroredRepeat => at
                    .rem_euclid(2 * side)
                    .min(2 * side - 1 - at.rem_euclid(2 * side)),
                Wrap::ClampToEdge => (*at).clamp(0, side - 1),
                Wrap::ClampToBorder => *at,
            };
        }
        self.texel(level, layer, texel)
    }

    /// One that the image lacks is the border.
    fn texel(&self, level: i64, layer: i64, texel: [i64; 3]) -> Sampled {
        let (format, index) = (self.shape.format, self.shape.index(level, texel, layer));
        let mut colour = [0.0, 0.0, 0.0, 1.0].map(Interval::point);
        for (component, value) in colour.iter_mut().enumerate().take(format.components()) {
            let word =
                |index: usize| self.texels.as_chunks().0[index * format.components() + component];
            let bits = index.map_or(0, |index| u32::from_le_bytes(word(index)));
            *value = match format.numeric() {
                Numeric::Float if !f32::from_bits(bits).is_finite() => {
                    return Err(Undefined::NotFinite);
                }
                Numeric::Float => as_read(
                    Interval::point(f32::from_bits(bits).into()),
                    format,
                    component,
                ),
                Numeric::Signed => Interval::point(bits.cast_signed().into()),
                Numeric::Unsigned => Interval::point(bits.into()),
            };
        }
        Ok(match self.reference.zip(self.sampler.compare) {
            Some((reference, comparison)) => [compare(reference, comparison, colour[0]); 4],
            None => colour,
        })
    }
}

fn compare(reference: Interval, comparison: Comparison, depth: Interval) -> Interval {
    // Vulkan's number for a comparison has a bit for each of less, equal and greater.
    let holds =
        |gap: f64| f64::from(comparison as u8 >> (u8::from(gap >= 0.0) + u8::from(gap > 0.0)) & 1);
    let gap = reference.combine(depth, |reference, depth| reference - depth);
    let ends = [gap.low, gap.high, 0f64.clamp(gap.low, gap.high)];
    Interval::spanning(holds(gap.likely), ends.map(holds))
}
