//! What a defined run must leave behind, and where a driver departs from it.

use std::collections::BTreeMap;
use std::fmt;

use super::arithmetic::to_f64;
use super::program::Format;
use super::scalar::Scalar;
use crate::pipeline::{Binding, Numeric, Picture, Results};

pub struct Execution {
    /// With the likeliest value for each float that drivers may round differently.
    pub results: Results,
    pub steps: u64,
    /// Every scalar that the shader left, in the order of the places.
    written: Vec<Expected>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Buffer {
        binding: Binding,
        offset: u32,
    },
    Pixel {
        location: u32,
        y: u32,
        x: u32,
        component: u32,
    },
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Buffer { binding, offset } => write!(out, "{binding} offset {offset}"),
            Self::Pixel {
                location,
                y,
                x,
                component,
            } => write!(
                out,
                "location {location} pixel ({x}, {y}) component {component}"
            ),
        }
    }
}

/// The values are as people read them: in the type that was stored, and with any tolerance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub place: Place,
    pub expected: String,
    pub actual: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (place, expected) = (self.place, &self.expected);
        write!(out, "{place}: expected {expected}, got {}", self.actual)
    }
}

pub(super) struct Expected {
    pub place: Place,
    pub format: Format,
    /// Never undefined.
    pub value: Scalar,
}

impl Execution {
    pub(super) fn new(
        buffers: BTreeMap<Binding, Vec<u8>>,
        mut written: Vec<Expected>,
        size: [u32; 2],
        steps: u64,
    ) -> Self {
        written.sort_unstable_by_key(|expected| expected.place);
        let mut pictures = BTreeMap::new();
        for expected in &written {
            if let Place::Pixel {
                location,
                y,
                x,
                component,
            } = expected.place
            {
                let picture = pictures.entry(location).or_insert_with(|| Picture {
                    size,
                    numeric: expected.format.numeric,
                    pixels: vec![[0; 4]; (size[0] * size[1]) as usize],
                });
                picture.pixels[(y * size[0] + x) as usize][component as usize] =
                    expected.value.likeliest() as u32;
            }
        }
        Self {
            results: Results { buffers, pictures },
            steps,
            written,
        }
    }

    /// Whether every correct driver gives `results` bit for bit.
    pub fn is_exact(&self) -> bool {
        let is_exact = |it: &Expected| matches!(it.value, Scalar::Exact(_)) && !it.is_any_nan();
        self.written.iter().all(is_exact)
    }

    /// Where `actual` is something that no correct driver gives, in the order of the places.
    pub fn mismatches(&self, actual: &Results) -> Vec<Mismatch> {
        let mut all = Vec::new();
        for expected in &self.written {
            let found = read(actual, expected.place, expected.format);
            if !found.is_some_and(|found| expected.allows(found)) {
                all.push(Mismatch {
                    place: expected.place,
                    expected: expected.to_string(),
                    actual: found.map_or(MISSING.to_owned(), |bits| typed(bits, expected.format)),
                });
            }
        }
        for (&binding, expected) in &self.results.buffers {
            let actual = actual.buffers.get(&binding).map_or(&[][..], Vec::as_slice);
            if expected != actual {
                self.find_stray_writes(binding, expected, actual, &mut all);
            }
        }
        all.sort_by_key(|mismatch| mismatch.place);
        all
    }

    /// Compares the bytes that the shader does not write, a word at a time.
    fn find_stray_writes(
        &self,
        binding: Binding,
        expected: &[u8],
        actual: &[u8],
        all: &mut Vec<Mismatch>,
    ) {
        let place = |offset: usize| Place::Buffer {
            binding,
            offset: offset as u32,
        };
        let mut is_written = vec![false; expected.len()];
        let first = self.written.partition_point(|it| it.place < place(0));
        let rest = self.written[first..].iter();
        for it in rest.take_while(|it| it.place < place(expected.len())) {
            if let Place::Buffer { offset, .. } = it.place {
                is_written[offset as usize..][..it.format.bytes() as usize].fill(true);
            }
        }
        let hex = |bytes: &[u8]| format!("{:#01$x}", little_endian(bytes), 2 + 2 * bytes.len());
        for start in (0..expected.len()).step_by(4) {
            let word = start..expected.len().min(start + 4);
            let differs = |at: usize| !is_written[at] && actual.get(at) != Some(&expected[at]);
            if word.clone().any(differs) {
                let found = actual.get(word.clone());
                all.push(Mismatch {
                    place: place(start),
                    expected: format!("{} (not written)", hex(&expected[word])),
                    actual: found.map_or(MISSING.to_owned(), hex),
                });
                if found.is_none() {
                    return;
                }
            }
        }
    }
}

const MISSING: &str = "nothing";

impl Expected {
    /// A buffer keeps a NaN's bits, but an attachment need not.
    fn is_any_nan(&self) -> bool {
        matches!(self.place, Place::Pixel { .. })
            && self.format.numeric == Numeric::Float
            && to_f64(self.value.likeliest(), self.format.bits).is_nan()
    }

    fn allows(&self, found: u64) -> bool {
        let number = || to_f64(found, self.format.bits);
        match self.value {
            _ if self.is_any_nan() => number().is_nan(),
            Scalar::Rounded { bits, low, high } => {
                found == bits || (low..=high).contains(&number())
            }
            value => found == value.likeliest(),
        }
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", typed(self.value.likeliest(), self.format))?;
        match self.value {
            Scalar::Rounded { low, high, .. } => {
                let [low, high] = [low, high].map(|bound| float(bound, self.format.bits));
                write!(out, " (from {low} to {high})")
            }
            _ => Ok(()),
        }
    }
}

impl Scalar {
    pub(super) fn likeliest(self) -> u64 {
        match self {
            Self::Exact(bits) | Self::Rounded { bits, .. } => bits,
            Self::Undefined(_) => 0,
        }
    }
}

pub(super) fn little_endian(bytes: &[u8]) -> u64 {
    (bytes.iter()).rfold(0, |high, &low| high << 8 | u64::from(low))
}

fn read(results: &Results, place: Place, format: Format) -> Option<u64> {
    match place {
        Place::Buffer { binding, offset } => {
            let bytes = results.buffers.get(&binding)?.get(offset as usize..)?;
            Some(little_endian(bytes.get(..format.bytes() as usize)?))
        }
        Place::Pixel {
            location,
            y,
            x,
            component,
        } => {
            let picture = results.pictures.get(&location)?;
            let index = y as usize * picture.size[0] as usize + x as usize;
            Some(picture.pixels.get(index)?[component as usize].into())
        }
    }
}

fn float(number: f64, bits: u8) -> String {
    match bits {
        64 => format!("{number:?}"),
        _ => format!("{:?}", number as f32),
    }
}

fn typed(bits: u64, format: Format) -> String {
    match format.numeric {
        Numeric::Unsigned => bits.to_string(),
        Numeric::Signed => format.sign_extend(bits).to_string(),
        Numeric::Float => match to_f64(bits, format.bits) {
            number if number.is_nan() => format!("NaN ({bits:#x})"),
            number => float(number, format.bits),
        },
    }
}
