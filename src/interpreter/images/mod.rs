//! Reads, writes and queries of images. To the memory, an image is a buffer of decoded texels.

mod cube;
mod detail;
mod sampling;
mod texels;

use std::rc::Rc;

use spirv::MemorySemantics;

use super::arithmetic::{Interval, bounds_of, within};
use super::fault::{Harm, MayHalt};
use super::machine::{Invocation, Machine};
use super::pointer::Pointer;
use super::program::{Field, Format, Qualifiers, Sharing, Space, Span, Step};
use super::pure::likely;
use super::scalar::{Origin, Scalar, Scalars};
use super::{Undefined, Watcher};
use crate::pipeline::{Binding, DEPTH32, Filter, ImageShape, ImageType, Numeric, Sampler};
use sampling::Texture;

/// The offsets that every device takes.
const OFFSETS: std::ops::RangeInclusive<i64> = -8..=7;

/// An image as one variable sees it.
pub struct BoundImage {
    pub binding: Binding,
    pub ty: ImageType,
    pub shape: ImageShape,
    pub view: u16,
    pub qualifiers: Qualifiers,
    texel: Space,
}

impl BoundImage {
    pub fn new(
        binding: Binding,
        ty: ImageType,
        shape: ImageShape,
        view: u16,
        qualifiers: Qualifiers,
    ) -> Self {
        let field = |component| Field {
            offset: 4 * component as u32,
            format: Format {
                numeric: ty.numeric,
                bits: 32,
            },
        };
        let texel = Space::Buffer(Rc::from_iter((0..shape.format.components()).map(field)));
        Self {
            binding,
            ty,
            shape,
            view,
            qualifiers,
            texel,
        }
    }
}

/// Operands are of 32 bits, and as many as the type of the image needs.
pub struct ImageAccess {
    pub operation: ImageOperation,
    pub ty: ImageType,
    /// The register of the image. That of any sampler follows.
    pub image: u32,
    pub coordinate: Span,
    pub reference: Option<u32>,
    pub lod: Option<u32>,
    pub bias: Option<u32>,
    pub least_lod: Option<u32>,
    pub gradients: Option<[Span; 2]>,
    /// For each axis; in a gather, perhaps for each of four texels.
    pub offsets: Span,
}

#[derive(Clone, Copy)]
pub enum ImageOperation {
    Sample,
    /// With the component.
    Gather(usize),
    QueryLod,
    Read(Sharing),
    Write(Span, Sharing),
    Pointer,
    QuerySize,
    QueryLevels,
}

/// Reads operands, and notes whether any is presumed.
struct Operands<'a> {
    registers: &'a [Scalar],
    at: u32,
    is_presumed: bool,
}

impl Operands<'_> {
    fn integer(&mut self, register: u32) -> Result<i64, Origin> {
        let bits = likely(
            self.registers[register as usize],
            self.at,
            &mut self.is_presumed,
        )?;
        Ok((bits as u32).cast_signed().into())
    }

    fn real(&mut self, register: u32) -> Result<Interval, Origin> {
        let value = self.registers[register as usize];
        self.is_presumed |= value.is_presumed();
        let value = bounds_of(value, 32)?;
        match value.likely.is_finite() {
            true => Ok(value),
            false => self.fails(Undefined::NotFinite),
        }
    }

    fn reals(&mut self, span: Span) -> Result<Vec<Interval>, Origin> {
        span.range().map(|it| self.real(it as u32)).collect()
    }

    fn offsets(&mut self, span: Span) -> Result<Vec<i64>, Origin> {
        let all = span
            .range()
            .map(|it| self.integer(it as u32))
            .collect::<Result<Vec<_>, _>>()?;
        match all.iter().all(|offset| OFFSETS.contains(offset)) {
            true => Ok(all),
            false => self.fails(Undefined::Domain),
        }
    }

    fn fails<T>(&self, cause: Undefined) -> Result<T, Origin> {
        Err(Origin { at: self.at, cause })
    }
}

impl ImageAccess {
    pub fn writes(&self) -> bool {
        matches!(self.operation, ImageOperation::Write(..))
    }

    pub fn run<W: Watcher>(
        &self,
        machine: &mut Machine<W>,
        it: &mut Invocation,
        step: &Step,
    ) -> MayHalt {
        let (program, at, actor) = (machine.program, step.at, it.actor(step.at));
        let mut operands = Operands {
            registers: &it.registers,
            at,
            is_presumed: false,
        };
        let address = |origin| actor.suffers(origin, Harm::Address);
        let unsuitable = || actor.commits(Undefined::UnsuitableImage);
        let index = operands.integer(self.image).map_err(address)?;
        let image = program
            .images
            .get(index as usize)
            .filter(|it| it.ty == self.ty)
            .ok_or_else(unsuitable)?;
        let format = image.shape.format;
        let result = match self.operation {
            ImageOperation::Sample | ImageOperation::Gather(_) | ImageOperation::QueryLod => {
                let index = operands.integer(self.image + 1).map_err(address)?;
                let sampler = program
                    .samplers
                    .get(index as usize)
                    .filter(|it| self.suits(image, it));
                let (sampler, texels) = (
                    *sampler.ok_or_else(unsuitable)?,
                    machine.memory.initial(image.view),
                );
                self.sample(image, sampler, texels, &mut operands)
            }
            ImageOperation::QueryLevels => Ok(Scalars::from_elem(
                Scalar::Exact(image.shape.levels.into()),
                1,
            )),
            ImageOperation::QuerySize => self.size(&image.shape, &mut operands),
            ImageOperation::Pointer => self
                .locate(image, &mut operands)
                .map(|it| Scalars::from_elem(it.pack(), 1)),
            ImageOperation::Read(sharing) => {
                let pointer = self.locate(image, &mut operands).map_err(address)?;
                let mut texel = Scalars::from_buf(texels::missing(format.numeric()));
                let held = &mut texel[..format.components()];
                machine
                    .memory
                    .load(it.visitor(at, sharing), &image.texel, pointer, held)?;
                for (component, value) in held.iter_mut().enumerate() {
                    *value = texels::read(*value, format, component);
                }
                Ok(texel)
            }
            ImageOperation::Write(texel, sharing) => {
                let pointer = self.locate(image, &mut operands).map_err(address)?;
                machine.is_presumed |= operands.is_presumed;
                let given = it.registers[texel.range()]
                    .get(..format.components())
                    .ok_or_else(unsuitable)?;
                let written = given
                    .iter()
                    .enumerate()
                    .map(|(component, &it)| texels::written(it, format, component, at));
                let written = Scalars::from_iter(written);
                it.writes(pointer, at, MemorySemantics::IMAGE_MEMORY)?;
                return match it.is_helper {
                    true => Ok(()),
                    false => machine.memory.store(
                        it.visitor(at, sharing),
                        &image.texel,
                        pointer,
                        &written,
                    ),
                };
            }
        };
        let is_presumed = operands.is_presumed;
        let result =
            result.unwrap_or_else(|origin| Scalars::from_elem(Scalar::Undefined(origin), 4));
        it.set(
            step.result,
            result.iter().map(|it| it.presumed_if(is_presumed)),
        );
        Ok(())
    }

    fn suits(&self, image: &BoundImage, sampler: &Sampler) -> bool {
        let blends = [sampler.filter, sampler.mipmap].contains(&Filter::Linear);
        let compares = self.reference.is_some();
        matches!(self.operation, ImageOperation::QueryLod)
            || compares == sampler.compare.is_some()
                && (!compares || image.shape.format == DEPTH32)
                && (!blends || self.ty.numeric == Numeric::Float)
    }

    fn locate(&self, image: &BoundImage, operands: &mut Operands) -> Result<Pointer, Origin> {
        let (axes, offsets) = (self.ty.axes(), operands.offsets(self.offsets)?);
        let mut place = [0; 3];
        for (axis, at) in place.iter_mut().enumerate().take(axes) {
            *at = operands.integer(self.coordinate.start + axis as u32)?
                + offsets.get(axis).unwrap_or(&0);
        }
        let layer = (self.ty.is_arrayed || self.ty.is_cube())
            .then_some(self.coordinate.start + axes as u32);
        let [layer, level] =
            [layer, self.lod].map(|it| it.map_or(Ok(0), |it| operands.integer(it)));
        match image.shape.index(level?, place, layer?) {
            Some(index) => Ok(Pointer {
                offset: (4 * image.shape.format.components() * index) as u32,
                view: image.view,
                qualifiers: image.qualifiers,
            }),
            None => operands.fails(Undefined::OutOfBounds),
        }
    }

    fn size(&self, shape: &ImageShape, operands: &mut Operands) -> Result<Scalars, Origin> {
        let level = self.lod.map_or(Ok(0), |it| operands.integer(it))?;
        if !(0..shape.levels.into()).contains(&level) {
            return operands.fails(Undefined::OutOfBounds);
        }
        let layers = shape.layers / if self.ty.is_cube() { 6 } else { 1 };
        let sides = shape.size_at(level as u32).into_iter().take(self.ty.axes());
        Ok(sides
            .chain([layers])
            .map(|it| Scalar::Exact(it.into()))
            .collect())
    }

    fn sample(
        &self,
        image: &BoundImage,
        sampler: Sampler,
        texels: &[u8],
        operands: &mut Operands,
    ) -> Result<Scalars, Origin> {
        let texture = Texture {
            ty: self.ty,
            shape: image.shape,
            sampler,
            texels,
            reference: self.reference.map(|it| operands.real(it)).transpose()?,
        };
        let (place, offsets) = (
            operands.reals(self.coordinate)?,
            operands.offsets(self.offsets)?,
        );
        let colour = match self.operation {
            ImageOperation::Gather(component) => texture.gather(&place, &offsets, component),
            ImageOperation::QueryLod => {
                let lod = self.level_of_detail(&image.shape, &place, operands)?;
                detail::query(lod, &image.shape)
            }
            _ => {
                let lod = self.level_of_detail(&image.shape, &place, operands)?;
                texture.sample(&place, &offsets, lod)
            }
        };
        let is_float =
            self.ty.numeric == Numeric::Float || matches!(self.operation, ImageOperation::QueryLod);
        let scalar = |value: Interval| match is_float {
            true => within(value.likely, value.low, value.high, 32),
            false if value.is_point() => Scalar::Exact((value.low as i64 as u32).into()),
            false => super::pure::undefined(operands.at, Undefined::Rounding),
        };
        match colour {
            Ok(colour) => Ok(colour.into_iter().map(scalar).collect()),
            Err(cause) => operands.fails(cause),
        }
    }

    fn level_of_detail(
        &self,
        shape: &ImageShape,
        place: &[Interval],
        operands: &mut Operands,
    ) -> Result<Interval, Origin> {
        let base = match (self.lod, self.gradients) {
            (Some(lod), _) => operands.real(lod)?,
            (None, Some([x, y])) => {
                let gradients = [operands.reals(x)?, operands.reals(y)?];
                detail::from_gradients(self.ty, shape, place, &gradients)
            }
            (None, None) => Interval::point(0.0),
        };
        let [bias, least] =
            [self.bias, self.least_lod].map(|it| it.map(|it| operands.real(it)).transpose());
        Ok(detail::adjusted(base, bias?, least?))
    }
}
