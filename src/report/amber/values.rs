//! Data and expectations. In Amber a buffer has one type, which its expectations must go by, so
//! those of another type go by a copy.

use std::collections::{BTreeMap, BTreeSet};

use crate::interpreter::{Allowed, Execution, Mismatch, Place, from_f64};
use crate::pipeline::{
    Binding, DEPTH32, Encoding, Image, Numeric, RGBA8, Resource, TexelFormat, little_endian,
};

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
    /// For each element. Those that `wide` covers are open.
    after: Vec<Allowed>,
    /// The offset, the size and the bounds of each float that is wider than an element.
    wide: Vec<(usize, usize, [f64; 2])>,
}

impl<'a> Data<'a> {
    pub fn plain(bytes: &'a [u8]) -> Self {
        Self {
            before: bytes,
            size: 1 << bytes.len().trailing_zeros().min(2),
            is_float: false,
            after: Vec::new(),
            wide: Vec::new(),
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
        let rounded = loose.iter().any(|it| matches!(it.2, Allowed::Between(..)));
        let mut data = Self::plain(before);
        data.size = (loose.iter().map(|it| it.1).min())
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
            if let Allowed::Between(low, high) = allowed
                && size > data.size
            {
                data.wide.push((offset, size, [low, high]));
            }
        }
        // As a float, an integer would lose its bits or be a NaN.
        let is_ordinary = |word: &[u8]| {
            Some(f32::from_bits(little_endian(word) as u32))
                .is_some_and(|it| it.is_normal() || it == 0.0)
        };
        data.is_float = rounded
            && data.wide.is_empty()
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
        let mut copies = Copies {
            name,
            size: self.size,
            types: BTreeSet::new(),
        };
        let runs = self
            .after
            .chunk_by(|a, b| matches!([a, b], [Allowed::Bits(_), Allowed::Bits(_)]));
        for run in runs.flat_map(|run| run.chunks(PER_LINE)) {
            let start = format!("EXPECT {name} IDX {}", index * self.size);
            index += run.len();
            match run[0] {
                Allowed::Anything if self.is_in_wide((index - 1) * self.size) => {}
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
                    lines.push(copies.bounds((index - 1) * self.size, self.size, [low, high]));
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
        lines.extend(
            self.wide
                .iter()
                .map(|&(offset, size, ends)| copies.bounds(offset, size, ends)),
        );
        let made = copies.types.iter().map(|ty| {
            format!("BUFFER {name}_{ty} DATA_TYPE {ty} SIZE 1 FILL 0\nCOPY {name} TO {name}_{ty}")
        });
        Vec::from_iter(made).into_iter().chain(lines)
    }

    fn is_in_wide(&self, offset: usize) -> bool {
        let next = self.wide.partition_point(|it| it.0 + it.1 <= offset);
        self.wide.get(next).is_some_and(|it| it.0 <= offset)
    }

    /// Whether an expectation fails on this wrong value. Amber lets a NaN pass for any float.
    pub fn rejects(&self, buffer: Resource, wrong: &Mismatch) -> bool {
        let (Place::Buffer { resource, offset }, Some(bits)) = (wrong.place, wrong.actual_bits)
        else {
            return false;
        };
        let (offset, actual) = (offset as usize, f32::from_bits(bits as u32));
        resource == buffer
            && match self.after.get(offset / self.size) {
                None | Some(Allowed::Anything) => self.is_in_wide(offset),
                _ if !self.is_float => true,
                Some(&Allowed::Bits(own)) => {
                    !actual.is_nan() && actual != f32::from_bits(own as u32)
                }
                _ => !actual.is_nan(),
            }
    }
}

/// A buffer of unsigned integers of `size` bytes, and the other types that it is copied as.
struct Copies<'a> {
    name: &'a str,
    size: usize,
    types: BTreeSet<String>,
}

impl Copies<'_> {
    /// Holds the bits of a float to its bounds. Those of one sign are in the order of their sizes.
    fn bounds(&mut self, offset: usize, size: usize, [low, high]: [f64; 2]) -> String {
        let width = 8 * size as u8;
        let checks = match (low > 0.0, high < 0.0) {
            // Negative floats are the greatest as unsigned integers, and the least as signed ones.
            (false, false) => [("uint", "LE", -low.abs()), ("int", "LE", high.abs())],
            (_, true) => [("uint", "GE", high), ("uint", "LE", low)],
            (true, _) => [("uint", "GE", low), ("uint", "LE", high)],
        };
        let lines = checks.map(|(kind, relation, end)| {
            let mut name = self.name.to_owned();
            if (kind, size) != ("uint", self.size) {
                name += &format!("_{kind}{width}");
                self.types.insert(format!("{kind}{width}"));
            }
            format!(
                "EXPECT {name} IDX {offset} {relation} {}",
                from_f64(end, width)
            )
        });
        format!(
            "# The bits of a float from {low:e} to {high:e}.\n{}",
            lines.join("\n")
        )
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

/// The least and the most of each component, by the index of its texel.
pub struct Texels {
    format: TexelFormat,
    bounds: BTreeMap<usize, Vec<[f64; 2]>>,
    /// The index and the bits of each component that is known to be wrong.
    wrong: Vec<(usize, u64)>,
}

impl Texels {
    /// What the shader does not write must stay as it is.
    pub fn of_image(at: Binding, image: &Image, run: &Execution, wrong: &[Mismatch]) -> Self {
        let (format, [width, height, _]) = (image.shape.format, image.shape.size);
        let index = |place| match place {
            Place::Buffer { resource, offset } if resource == at.into() => {
                Some(offset as usize / 4)
            }
            Place::Texel {
                binding,
                z,
                y,
                x,
                component,
            } if binding == at => Some(
                ((z * height + y) * width + x) as usize * format.components() + component as usize,
            ),
            _ => None,
        };
        Self::new(format, &image.texels, index, run, wrong)
    }

    pub fn of_picture(
        own: u32,
        width: u32,
        format: TexelFormat,
        run: &Execution,
        wrong: &[Mismatch],
    ) -> Self {
        let index = |place| match place {
            Place::Pixel {
                location,
                y,
                x,
                component,
            } if location == own => Some((4 * (y * width + x) + component) as usize),
            _ => None,
        };
        Self::new(format, &[], index, run, wrong)
    }

    /// `index` counts in components.
    fn new(
        format: TexelFormat,
        before: &[u8],
        index: impl Fn(Place) -> Option<usize>,
        run: &Execution,
        wrong: &[Mismatch],
    ) -> Self {
        let (count, open) = (format.components(), [f64::NEG_INFINITY, f64::INFINITY]);
        let before = before.chunks(4).map(|it| Allowed::Bits(little_endian(it)));
        let written = run
            .written()
            .filter_map(|(place, _, allowed)| Some((index(place)?, allowed)));
        let mut bounds = BTreeMap::new();
        for (index, allowed) in before.enumerate().chain(written) {
            bounds.entry(index / count).or_insert(vec![open; count])[index % count] = match allowed
            {
                Allowed::Bits(bits) => [number(format, bits as u32); 2],
                Allowed::Between(low, high) => [low, high],
                Allowed::Anything => open,
            };
        }
        // No bound that Amber takes would let an infinity pass.
        if format.encoding == Encoding::Float {
            bounds.retain(|_, texel| texel.iter().flatten().all(|it| it.is_finite()));
        }
        let wrong = wrong
            .iter()
            .filter_map(|it| index(it.place).zip(it.actual_bits))
            .collect();
        Self {
            format,
            bounds,
            wrong,
        }
    }

    /// Amber has one tolerance for a whole texel, so each gets two bounds.
    pub fn expectations(&self, name: &str) -> Vec<String> {
        let (format, texels) = (self.format, Vec::from_iter(&self.bounds));
        let runs = texels.chunk_by(|a, b| a.0 + 1 == *b.0);
        let lines = runs
            .flat_map(|run| run.chunks(PER_LINE / format.components()))
            .map(|line| {
                let start = format!("EXPECT {name} IDX {}", line[0].0 * format.bytes());
                let [least, most] = [0, 1].map(|end| {
                    let bounds = line.iter().flat_map(|it| it.1);
                    Vec::from_iter(bounds.map(|it| component(format, it[end]))).join(" ")
                });
                match least == most && format.encoding != Encoding::Float {
                    true => format!("{start} EQ {least}"),
                    false => format!("{start} GE {least}\n{start} LE {most}"),
                }
            });
        lines.collect()
    }

    /// Whether an expectation fails on one of the wrong values.
    pub fn rejects(&self) -> bool {
        let (format, count) = (self.format, self.format.components());
        self.wrong.iter().any(|&(index, bits)| {
            let actual = number(format, bits as u32);
            self.bounds.get(&(index / count)).is_some_and(|texel| {
                let [low, high] = texel[index % count];
                let differs = |end| component(format, end) != component(format, actual);
                (actual < low && differs(low)) || (actual > high && differs(high))
            })
        })
    }
}
