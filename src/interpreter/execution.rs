//! What a defined run must leave behind, and where a driver departs from it.

use std::collections::BTreeMap;
use std::fmt;

use super::arithmetic::{bounds_of, to_f64};
use super::place::{Place, Shapes, shapes};
use super::program::{Format, Program};
use super::scalar::Scalar;
use crate::pipeline::{Inputs, Numeric, Picture, Resource, Results, little_endian};

pub struct Execution {
    /// With the likeliest value for each float that drivers may round differently.
    pub results: Results,
    pub steps: u64,
    /// How many bytes of each buffer it needed.
    pub reaches: BTreeMap<Resource, u32>,
    /// Every scalar that the shader left, in the order of the places.
    written: Vec<Expected>,
    /// A presumed value steered the run, so a driver may leave anything anywhere.
    is_presumed: bool,
    is_exact: bool,
    images: Shapes,
}

/// The values are as people read them: in the type that was stored, and with any tolerance.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub place: Place,
    pub expected: String,
    pub actual: String,
    pub actual_bits: Option<u64>,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (place, expected) = (self.place, &self.expected);
        write!(out, "{place}: expected {expected}, got {}", self.actual)
    }
}

#[derive(Clone, Copy)]
pub enum Allowed {
    Bits(u64),
    /// For a float.
    Between(f64, f64),
    Anything,
}

pub(super) struct Expected {
    place: Place,
    format: Format,
    /// Never undefined.
    value: Scalar,
    /// It is what an attachment was cleared to, and not the shader's.
    is_cleared: bool,
}

/// What a value is compared with: a driver's bits, or all that another run allows.
type Found = Option<Scalar>;

impl Execution {
    pub(super) fn new(
        program: &Program,
        buffers: BTreeMap<Resource, Vec<u8>>,
        mut written: Vec<Expected>,
        inputs: &Inputs,
        steps: u64,
        is_presumed: bool,
    ) -> Self {
        let (mut is_exact, size) = (!is_presumed, inputs.size);
        for expected in &mut written {
            is_exact &= expected.loosen(program);
        }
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
            reaches: BTreeMap::new(),
            written,
            is_presumed,
            is_exact,
            images: shapes(inputs),
        }
    }

    /// Whether every correct driver gives `results` bit for bit.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// Whether a value that is not promised has steered the run, so that nothing is ruled out.
    pub fn is_presumed(&self) -> bool {
        self.is_presumed
    }

    /// Where `actual` is something that no correct driver gives, in the order of the places.
    pub fn mismatches(&self, actual: &Results) -> Vec<Mismatch> {
        self.compare(actual, None, false)
    }

    /// Where `actual` departs from a value that is all but certain, though not promised.
    pub fn surprises(&self, actual: &Results) -> Vec<Mismatch> {
        self.compare(actual, None, true)
    }

    /// Where all that another module may give is ruled out. Both must have been [aligned](Self::align).
    pub fn mismatches_of(&self, other: &Self) -> Vec<Mismatch> {
        match other.is_presumed {
            true => Vec::new(),
            false => self.compare(&other.results, Some(other), false),
        }
    }

    /// Every scalar that the shader left, with what a driver is held to.
    pub fn written(&self) -> impl Iterator<Item = (Place, u8, Allowed)> {
        self.written.iter().map(|it| {
            let allowed = match it.value {
                Scalar::Exact(bits)
                    if it.format.numeric != Numeric::Float
                        || !to_f64(bits, it.format.bits).is_nan() =>
                {
                    Allowed::Bits(bits)
                }
                Scalar::Rounded { low, high, .. } => Allowed::Between(low, high),
                _ => Allowed::Anything,
            };
            (it.place, it.format.bits, allowed)
        })
    }

    /// Adds, as they were before the run, the buffers and pictures that only `other` has.
    pub fn align(&mut self, other: &Self, inputs: &Inputs) {
        for &resource in other.results.buffers.keys() {
            let own = self.results.buffers.entry(resource);
            own.or_insert_with(|| inputs.contents(resource).to_vec());
        }
        for (&location, picture) in &other.results.pictures {
            self.results
                .pictures
                .entry(location)
                .or_insert_with(|| Picture {
                    pixels: vec![[0; 4]; picture.pixels.len()],
                    ..*picture
                });
        }
    }

    /// Looks either at the values that are presumed, or at the others.
    fn compare(&self, actual: &Results, run: Option<&Self>, presumed: bool) -> Vec<Mismatch> {
        let mut all = Vec::new();
        let counts = |it: &&Expected| presumed == (self.is_presumed || it.value.is_presumed());
        for expected in self.written.iter().filter(counts) {
            let found: Found = match run
                .and_then(|run| run.inexact_at(expected.place, expected.format))
            {
                Some(other) if other.value.is_presumed() => continue,
                Some(other) if (other.place, other.format) == (expected.place, expected.format) => {
                    Some(other.value)
                }
                Some(_) => continue,
                None => read(actual, expected.place, expected.format).map(Scalar::Exact),
            };
            if !found.is_some_and(|found| expected.allows(found)) {
                let typed = |found: Scalar| typed(found.likeliest(), expected.format);
                all.push(Mismatch {
                    place: expected.place,
                    expected: expected.to_string(),
                    actual: found.map_or(MISSING.to_owned(), typed),
                    actual_bits: found.map(|it| it.likeliest()),
                });
            }
        }
        for (&resource, expected) in &self.results.buffers {
            let actual = actual.buffers.get(&resource).map_or(&[][..], Vec::as_slice);
            if expected != actual && presumed == self.is_presumed {
                self.find_stray_writes(resource, expected, actual, &mut all);
            }
        }
        all.sort_by_key(|mismatch| mismatch.place);
        for mismatch in &mut all {
            if let Place::Buffer { resource, offset } = mismatch.place {
                mismatch.place =
                    Place::texel(resource, offset, &self.images).unwrap_or(mismatch.place);
            }
        }
        all
    }

    /// A scalar that overlaps this one, and whose bits are not settled.
    fn inexact_at(&self, place: Place, format: Format) -> Option<&Expected> {
        let first = self
            .written
            .partition_point(|it| it.place.after(it.format) <= place);
        let mut overlapping = self.written[first..]
            .iter()
            .take_while(|it| it.place < place.after(format));
        overlapping.find(|it| !matches!(it.value, Scalar::Exact(_)))
    }

    /// Compares the bytes that the shader does not write, a word at a time.
    fn find_stray_writes(
        &self,
        resource: Resource,
        expected: &[u8],
        actual: &[u8],
        all: &mut Vec<Mismatch>,
    ) {
        let place = |offset: usize| Place::Buffer {
            resource,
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
                    actual_bits: found.map(little_endian),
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
    pub fn new(place: Place, format: Format, value: Scalar) -> Self {
        Self {
            place,
            format,
            value,
            is_cleared: false,
        }
    }

    pub fn cleared(place: Place, format: Format) -> Self {
        Self {
            is_cleared: true,
            ..Self::new(place, format, Scalar::Exact(0))
        }
    }

    /// Allows for what any move may do to a zero, an infinity or a NaN. Says whether the bits are
    /// settled all the same. A driver loses the sign of a zero by turning a choice into arithmetic.
    fn loosen(&mut self, program: &Program) -> bool {
        let Scalar::Exact(bits) = self.value else {
            return false;
        };
        if self.is_cleared || !self.format.is_fragile(bits) {
            return true;
        }
        let number = to_f64(bits, self.format.bits);
        let is_in_buffer = matches!(self.place, Place::Buffer { resource, .. }
            if !program.images.iter().any(|it| Resource::from(it.binding) == resource));
        if is_in_buffer && program.floats.preserves(self.format.bits) {
            return !number.is_nan();
        }
        if number == 0.0 {
            let (low, high) = (0.0, 0.0);
            self.value = Scalar::Rounded { bits, low, high };
        } else {
            self.value = self.value.presumed_if(true);
        }
        !program.chooses && (is_in_buffer || !number.is_nan())
    }

    fn allows(&self, found: Scalar) -> bool {
        let value = self.value.granted();
        if value.likeliest() == found.likeliest() {
            return true;
        }
        if self.format.numeric != Numeric::Float {
            return false;
        }
        match [value, found].map(|it| bounds_of(it, self.format.bits)) {
            [Ok(own), Ok(other)] if own.likely.is_nan() => other.likely.is_nan(),
            _ if matches!([value, found], [Scalar::Exact(_), Scalar::Exact(_)]) => false,
            [Ok(own), Ok(other)] => own.low <= other.high && other.low <= own.high,
            _ => false,
        }
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", typed(self.value.likeliest(), self.format))?;
        match self.value.granted() {
            Scalar::Rounded { low, high, .. } if low != high => {
                let [low, high] = [low, high].map(|bound| float(bound, self.format.bits));
                write!(out, " (from {low} to {high})")
            }
            _ => Ok(()),
        }
    }
}

fn read(results: &Results, place: Place, format: Format) -> Option<u64> {
    match place {
        Place::Buffer { resource, offset } => {
            let bytes = results.buffers.get(&resource)?.get(offset as usize..)?;
            Some(little_endian(bytes.get(..format.bytes() as usize)?))
        }
        Place::Texel { .. } => None,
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
