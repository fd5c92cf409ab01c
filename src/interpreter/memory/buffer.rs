//! One buffer: its first bytes, and what is known of the pages that the shader has touched.

use super::history::History;
use super::{Actor, Cell, MayHalt};
use crate::interpreter::execution::Expected;
use crate::interpreter::fault::Harm;
use crate::interpreter::program::{self, Format, Source};
use crate::interpreter::pure::undefined;
use crate::interpreter::scalar::{Address, Scalar};
use crate::interpreter::{Place, Stop, Undefined};
use crate::pipeline::{Inputs, Numeric, Resource, little_endian};

/// An aligned scalar never lies across two pages.
const PAGE_BYTES: u32 = 128;

pub struct Buffer<'a> {
    declared: &'a program::Buffer,
    pub initial: &'a [u8],
    /// The end of the last scalar that was touched.
    pub reach: u32,
    granule: u32,
    pages: Vec<Option<Box<Page>>>,
}

struct Page {
    bytes: [u8; PAGE_BYTES as usize],
    granules: Box<[Granule]>,
}

#[derive(Default)]
struct Granule {
    history: History,
    written: Option<Written>,
}

/// The scalar that a granule was last written as a part of.
#[derive(Clone, Copy)]
struct Written {
    value: Scalar,
    format: Format,
    by: Actor,
}

/// The bytes and granules of one scalar.
pub struct Stored<'a> {
    bytes: &'a mut [u8],
    granules: &'a mut [Granule],
    format: Format,
    /// What it is while any of it has never been written, if not its bytes.
    unwritten: Option<Scalar>,
}

/// Far more than any device has.
static WORKGROUP: [u8; 1 << 20] = [0; _];

impl<'a> Buffer<'a> {
    pub fn new(declared: &'a program::Buffer, granule: u32, inputs: &'a Inputs) -> Self {
        Self {
            declared,
            initial: match declared.source {
                Source::Given(resource) => inputs.contents(resource),
                Source::Image(binding) => inputs.contents(binding.into()),
                Source::Workgroup => &WORKGROUP,
            },
            reach: 0,
            granule,
            pages: Vec::new(),
        }
    }

    /// Returns how many granules it no longer tracks.
    pub fn start_workgroup(&mut self) -> usize {
        if self.declared.source != Source::Workgroup {
            return 0;
        }
        let pages = self.pages.drain(..).flatten();
        pages.map(|page| page.granules.len()).sum()
    }

    pub fn len(&self) -> u32 {
        self.initial.len().try_into().unwrap_or(u32::MAX)
    }

    pub fn cell(
        &mut self,
        actor: Actor,
        offset: u32,
        format: Format,
        room: &mut usize,
    ) -> MayHalt<Cell<'_>> {
        self.reach = self.reach.max(offset.saturating_add(format.bytes()));
        let from = |offset: u32, len: u32| {
            let rest = self.initial.get(offset as usize..).unwrap_or_default();
            &rest[..rest.len().min(len as usize)]
        };
        let (size, initial) = (format.bytes(), from(offset, format.bytes()));
        // Zeros follow the push constants.
        if initial.len() < size as usize
            && self.declared.source != Source::Given(Resource::PushConstants)
        {
            return Err(actor.commits(Undefined::OutOfBounds));
        }
        let unwritten = self.unwritten(actor.at, offset, format);
        if !self.declared.is_storage {
            return Ok(Cell::Constant(
                unwritten.unwrap_or(Scalar::Exact(little_endian(initial))),
            ));
        }
        let (number, within) = ((offset / PAGE_BYTES) as usize, offset % PAGE_BYTES);
        if self.pages.len() <= number {
            self.pages.resize_with(number + 1, || None);
        }
        let page = match &mut self.pages[number] {
            Some(page) => page,
            vacant => {
                let count = (PAGE_BYTES / self.granule) as usize;
                let refusal = || Stop::Unsupported("so many accesses to buffers".to_owned());
                *room = room.checked_sub(count).ok_or_else(refusal)?;
                let (initial, mut bytes) =
                    (from(offset - within, PAGE_BYTES), [0; PAGE_BYTES as _]);
                bytes[..initial.len()].copy_from_slice(initial);
                let granules = (0..count).map(|_| Granule::default()).collect();
                vacant.insert(Box::new(Page { bytes, granules }))
            }
        };
        Ok(Cell::Storage(Stored {
            unwritten,
            ..page.stored(within, format, self.granule)
        }))
    }

    /// What a scalar starts as, if its bytes do not say.
    fn unwritten(&self, at: u32, offset: u32, format: Format) -> Option<Scalar> {
        if self.declared.source == Source::Workgroup {
            return Some(undefined(at, Undefined::Uninitialised));
        }
        let all = &self.declared.addresses;
        let &(start, view) = all.get(all.partition_point(|it| it.0 + 8 <= offset))?;
        let half = match (format.numeric, format.bits, offset.checked_sub(start)) {
            _ if offset.saturating_add(format.bytes()) <= start => return None,
            (Numeric::Signed | Numeric::Unsigned, 64, Some(0)) => None,
            (Numeric::Signed | Numeric::Unsigned, 32, Some(within)) => Some(within as u8 / 4),
            _ => return Some(undefined(at, Undefined::AddressBits)),
        };
        let (offset, qualifiers) = Default::default();
        Some(Scalar::Address(Address {
            view,
            offset,
            half,
            qualifiers,
        }))
    }

    /// The bytes of a storage buffer or image, unless something undefined is left in it.
    pub fn finish(self, all: &mut Vec<Expected>) -> MayHalt<Option<(Resource, Vec<u8>)>> {
        let resource = match self.declared.source {
            Source::Given(resource) if self.declared.is_storage => resource,
            Source::Image(binding) if self.declared.is_storage => binding.into(),
            _ => return Ok(None),
        };
        let mut bytes = self.initial.to_vec();
        for (number, page) in self.pages.into_iter().enumerate() {
            let Some(mut page) = page else { continue };
            let start = number * PAGE_BYTES as usize;
            (bytes[start..].iter_mut().zip(page.bytes)).for_each(|(to, from)| *to = from);
            let mut within = 0;
            while let Some(granule) = page.granules.get((within / self.granule) as usize) {
                let offset = start as u32 + within;
                let place = Place::Buffer { resource, offset };
                let Some(Written { mut format, by, .. }) = granule.written else {
                    within += self.granule;
                    continue;
                };
                // What is left of a scalar that was partly overwritten is only bits.
                if within % format.bytes() != 0
                    || !page.stored(within, format, self.granule).is_whole()
                {
                    (format.numeric, format.bits) = (Numeric::Unsigned, self.granule as u8 * 8);
                }
                match page.stored(within, format, self.granule).get(by.at) {
                    Scalar::Undefined(origin) => {
                        return Err(by.suffers(origin, Harm::Output(place)));
                    }
                    Scalar::Address(_) => all.push(Expected::new(
                        place,
                        format,
                        Scalar::Exact(0).presumed_if(true),
                    )),
                    value => all.push(Expected::new(place, format, value)),
                }
                within += format.bytes();
            }
        }
        Ok(Some((resource, bytes)))
    }
}

impl Page {
    fn stored(&mut self, within: u32, format: Format, granule: u32) -> Stored<'_> {
        let (start, end) = (within as usize, (within + format.bytes()) as usize);
        let shift = granule.trailing_zeros();
        Stored {
            bytes: &mut self.bytes[start..end],
            granules: &mut self.granules[start >> shift..end >> shift],
            format,
            unwritten: None,
        }
    }
}

impl Stored<'_> {
    pub fn histories(&mut self) -> impl Iterator<Item = &mut History> {
        self.granules.iter_mut().map(|granule| &mut granule.history)
    }

    /// Whether it was last written as one scalar of this type. Alignment rules out two halves.
    fn is_whole(&self) -> bool {
        let fits = |granule: &Granule| granule.written.is_some_and(|it| it.format == self.format);
        self.granules.iter().all(fits)
    }

    pub fn get(&self, at: u32) -> Scalar {
        let (mut value, mut is_presumed) = (Scalar::Exact(little_endian(self.bytes)), false);
        for granule in &*self.granules {
            let Some(written) = &granule.written else {
                match self.unwritten {
                    Some(value) if self.granules.iter().all(|it| it.written.is_none()) => {
                        return value;
                    }
                    Some(Scalar::Address(_)) => return undefined(at, Undefined::AddressBits),
                    Some(value) => return value,
                    None => continue,
                }
            };
            is_presumed |= written.value.is_presumed();
            match written.value.granted() {
                Scalar::Exact(bits) => {
                    is_presumed |= written.format != self.format && written.format.is_fragile(bits);
                }
                Scalar::Undefined(origin) => return Scalar::Undefined(origin),
                inexact if self.is_whole() => value = inexact,
                Scalar::Address(_) => return undefined(at, Undefined::AddressBits),
                _ => return undefined(at, Undefined::Rounding),
            }
        }
        value.presumed_if(is_presumed)
    }

    pub fn set(&mut self, by: Actor, value: Scalar) {
        let (format, bytes) = (self.format, value.likeliest().to_le_bytes());
        self.bytes.copy_from_slice(&bytes[..self.bytes.len()]);
        for granule in &mut *self.granules {
            granule.written = Some(Written { value, format, by });
        }
    }
}
