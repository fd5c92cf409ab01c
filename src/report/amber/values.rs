//! Data and expectations. In Amber a buffer has one type, which its expectations must go by.

use std::collections::BTreeMap;

use crate::interpreter::{Allowed, Execution, Place, from_f64, little_endian};
use crate::pipeline::{Binding, DEPTH32, Encoding, Image, Numeric, RGBA8, Resource, TexelFormat};

const PER_LINE: usize = 8;

/// Amber takes a number for a float only if it has a point, and takes no infinity.
fn decimal(number: f64) -> String {
    let text = number.clamp(f32::MIN.into(), f32::MAX.into()).to_string();
    if text.contains('.') {
        text
    } else {
        text + ".0"
    }
}

fn data(values: &[String]) -> String {
    let lines = values
        .chunks(PER_LINE)
        .map(|line| format!("  {}\n", line.join(" ")));
    format!("DATA\n{}END", lines.collect::<String>())
}

pub struct Data<'a> {
    before: &'a [u8],
    /// Of an element, in bytes.
    size: usize,
    is_float: bool,
    /// For each element.
    after: Vec<Allowed>,
}

impl<'a> Data<'a> {
    pub fn plain(bytes: &'a [u8]) -> Self {
        Self {
            before: bytes,
            size: 1 << bytes.len().trailing_zeros().min(2),
            is_float: false,
            after: Vec::new(),
        }
    }

    pub fn of_buffer(before: &'a [u8], buffer: Resource, run: &Execution) -> Self {
        let written = run
            .written()
            .filter_map(|(place, width, allowed)| match place {
                Place::Buffer { resource, offset } if resource == buffer => {
                    Some((offset as usize, usize::from(width / 8), allowed))
                }
                _ => None,
            });
        let loose = Vec::from_iter(written.filter(|it| !matches!(it.2, Allowed::Bits(_))));
        let rounded = loose.iter().find(|it| matches!(it.2, Allowed::Between(..)));
        let mut data = Self::plain(before);
        data.size = rounded
            .map(|it| it.1)
            .filter(|&size| before.len().is_multiple_of(size))
            .unwrap_or(data.size);
        let after = run
            .results
            .buffers
            .get(&buffer)
            .map_or(before, Vec::as_slice);
        data.after = after
            .chunks(data.size)
            .map(|it| Allowed::Bits(little_endian(it)))
            .collect();
        for &(offset, size, allowed) in &loose {
            let elements = offset / data.size..(offset + size).div_ceil(data.size);
            data.after[elements].fill(if size == data.size {
                allowed
            } else {
                Allowed::Anything
            });
        }
        // As a float, an integer would lose its bits or be a NaN.
        let is_ordinary = |word: &[u8]| {
            Some(f32::from_bits(little_endian(word) as u32))
                .is_some_and(|it| it.is_normal() || it == 0.0)
        };
        data.is_float = rounded.is_some()
            && data.size == 4
            && before.chunks(4).chain(after.chunks(4)).all(is_ordinary);
        data
    }

    fn text(&self, bits: u64) -> String {
        match self.is_float {
            true => decimal(f32::from_bits(bits as u32).into()),
            false => bits.to_string(),
        }
    }

    pub fn declaration(&self, name: &str) -> String {
        let ty = if self.is_float {
            "float".to_owned()
        } else {
            format!("uint{}", 8 * self.size)
        };
        let values = Vec::from_iter(
            self.before
                .chunks(self.size)
                .map(|it| self.text(little_endian(it))),
        );
        format!("BUFFER {name} DATA_TYPE {ty} {}", data(&values))
    }

    pub fn expectations(&self, name: &str) -> impl Iterator<Item = String> {
        let (mut lines, mut index) = (Vec::new(), 0);
        let runs = self
            .after
            .chunk_by(|a, b| matches!([a, b], [Allowed::Bits(_), Allowed::Bits(_)]));
        for run in runs.flat_map(|run| run.chunks(PER_LINE)) {
            let start = format!("EXPECT {name} IDX {}", index * self.size);
            index += run.len();
            match run[0] {
                Allowed::Anything => lines.push(format!("# {start}: Vulkan leaves it open.")),
                Allowed::Between(low, high) if self.is_float => {
                    // Amber rounds the middle to a float.
                    let middle = f64::from(low.midpoint(high) as f32);
                    let tolerance = (high - middle).max(middle - low);
                    lines.push(format!(
                        "{start} TOLERANCE {} EQ {}",
                        decimal(tolerance),
                        decimal(middle)
                    ));
                }
                Allowed::Between(low, high) => {
                    // The bits of floats of one sign are in the order of their sizes.
                    let width = 8 * self.size as u8;
                    let ends = match (low > 0.0, high < 0.0) {
                        (false, false) => [0.0, -low.abs()],
                        (_, true) => [high, low],
                        (true, _) => [low, high],
                    };
                    let [least, most] = ends.map(|end| from_f64(end, width));
                    lines.push(format!("# The bits of a float from {low:e} to {high:e}."));
                    lines.push(format!("{start} GE {least}\n{start} LE {most}"));
                }
                Allowed::Bits(_) => {
                    let values = run.iter().filter_map(|it| match *it {
                        Allowed::Bits(bits) => Some(self.text(bits)),
                        _ => None,
                    });
                    let exactly = if self.is_float { " TOLERANCE 0.0" } else { "" };
                    lines.push(format!(
                        "{start}{exactly} EQ {}",
                        Vec::from_iter(values).join(" ")
                    ));
                }
            }
        }
        lines.into_iter()
    }
}

pub fn attachment(numeric: Numeric) -> TexelFormat {
    let name = match numeric {
        Numeric::Float => "rgba32f",
        Numeric::Signed => "rgba32i",
        Numeric::Unsigned => "rgba32ui",
    };
    TexelFormat::named(name).unwrap_or(RGBA8)
}

/// Vulkan's name, for a colour format that is not packed.
pub fn format_name(format: TexelFormat) -> Option<String> {
    let suffix = match format.encoding {
        Encoding::Unorm => "UNORM",
        Encoding::Snorm => "SNORM",
        Encoding::Float => "SFLOAT",
        Encoding::Uint => "UINT",
        Encoding::Sint => "SINT",
    };
    let parts = "RGBA"
        .chars()
        .zip(format.widths)
        .map(|(letter, width)| format!("{letter}{width}"));
    (format != DEPTH32 && format.widths[0].is_multiple_of(8))
        .then(|| format!("{}_{suffix}", parts.collect::<String>()))
}

/// Amber takes a normalised component as its integer.
fn component(format: TexelFormat, value: f64) -> String {
    let most = 2f64.powi(format.widths[0].into());
    match (format.encoding, format.steps(0)) {
        (Encoding::Unorm, Some(steps)) => (value.clamp(0.0, 1.0) * steps).round(),
        (_, Some(steps)) => (value.clamp(-1.0, 1.0) * steps).round(),
        (Encoding::Uint, _) => value.clamp(0.0, most - 1.0),
        (Encoding::Sint, _) => value.clamp(-most / 2.0, most / 2.0 - 1.0),
        _ => return decimal(value),
    }
    .to_string()
}

fn number(format: TexelFormat, bits: u32) -> f64 {
    match format.numeric() {
        Numeric::Float => f32::from_bits(bits).into(),
        Numeric::Signed => bits.cast_signed().into(),
        Numeric::Unsigned => bits.into(),
    }
}

/// `None` if one is not finite.
pub fn texels(image: &Image) -> Option<String> {
    let format = image.shape.format;
    let numbers = image
        .texels
        .chunks(4)
        .map(|it| number(format, little_endian(it) as u32));
    let values = numbers.map(|it| it.is_finite().then(|| component(format, it)));
    Some(data(&values.collect::<Option<Vec<_>>>()?))
}

pub fn image_expectations(
    name: &str,
    image: Binding,
    format: TexelFormat,
    run: &Execution,
) -> Vec<String> {
    let written = run.written().filter_map(|(place, _, allowed)| match place {
        Place::Buffer { resource, offset } if resource == image.into() => {
            Some((offset as usize / 4, allowed))
        }
        _ => None,
    });
    texel_expectations(name, format, written)
}

pub fn picture_expectations(
    name: &str,
    own: u32,
    width: u32,
    format: TexelFormat,
    run: &Execution,
) -> Vec<String> {
    let written = run.written().filter_map(|(place, _, allowed)| match place {
        Place::Pixel {
            location,
            y,
            x,
            component,
        } if location == own => Some(((4 * (y * width + x) + component) as usize, allowed)),
        _ => None,
    });
    texel_expectations(name, format, written)
}

/// `written` counts in components. Amber has one tolerance for a whole texel, so each gets two bounds.
fn texel_expectations(
    name: &str,
    format: TexelFormat,
    written: impl Iterator<Item = (usize, Allowed)>,
) -> Vec<String> {
    let (count, open) = (format.components(), [f64::NEG_INFINITY, f64::INFINITY]);
    let mut texels = BTreeMap::new();
    for (index, allowed) in written {
        texels.entry(index / count).or_insert(vec![open; count])[index % count] = match allowed {
            Allowed::Bits(bits) => [number(format, bits as u32); 2],
            Allowed::Between(low, high) => [low, high],
            Allowed::Anything => open,
        };
    }
    let lines = texels.iter().map(|(index, bounds)| {
        let start = format!("EXPECT {name} IDX {}", index * format.bytes());
        let [least, most] = [0, 1].map(|end| {
            Vec::from_iter(bounds.iter().map(|it| component(format, it[end]))).join(" ")
        });
        match least == most && format.encoding != Encoding::Float {
            true => format!("{start} EQ {least}"),
            false => format!("{start} GE {least}\n{start} LE {most}"),
        }
    });
    lines.collect()
}
