//! Images and samplers: their variables, and the instructions on them.

use spirv::{ImageOperands as Mask, Op};

use super::types::{Form, Ty};
use super::{Decoded, Decoder, Malformed, Refusal, Value, require};
use crate::interpreter::arithmetic::Operation;
use crate::interpreter::images::{BoundImage, ImageAccess, ImageOperation};
use crate::interpreter::program::{Action, Derivative, Pure, Qualifiers, Sharing, Source, Span};
use crate::interpreter::scalar::{Kind, Scalar, Shape};
use crate::ir::{Id, Instruction, OpExt};
use crate::pipeline::{ImageType, Numeric};

/// Sampling counts as this many steps.
pub const SAMPLING_WORK: u32 = 100;

pub fn is_image_instruction(op: Op) -> bool {
    (Op::SampledImage..=Op::ImageQueryLevels).contains(&op) || op == Op::ImageTexelPointer
}

/// The optional operands of an instruction.
#[derive(Default)]
struct Options {
    bias: Option<Id>,
    lod: Option<Id>,
    gradients: Option<[Option<Id>; 2]>,
    offsets: Option<Id>,
    least_lod: Option<Id>,
    scope: Option<Id>,
    is_shared: bool,
}

fn options(it: &Instruction, first: usize, ty: ImageType) -> Decoded<Options> {
    let (mask, mut options) = (
        Mask::from_bits_retain(it.word(first).unwrap_or(0)),
        Options::default(),
    );
    let mut ids = (first + 1..).map(|index| it.id(index));
    let mut next = || ids.next().flatten();
    for bit in mask.iter() {
        match bit {
            Mask::BIAS => options.bias = next(),
            Mask::LOD => options.lod = next(),
            Mask::GRAD => options.gradients = Some([next(), next()]),
            Mask::CONST_OFFSET | Mask::OFFSET | Mask::CONST_OFFSETS | Mask::OFFSETS => {
                options.offsets = next()
            }
            Mask::MIN_LOD => options.least_lod = next(),
            Mask::MAKE_TEXEL_AVAILABLE | Mask::MAKE_TEXEL_VISIBLE => options.scope = next(),
            Mask::NON_PRIVATE_TEXEL => options.is_shared = true,
            Mask::VOLATILE_TEXEL | Mask::NONTEMPORAL => {}
            Mask::SIGN_EXTEND if ty.numeric == Numeric::Signed => {}
            Mask::ZERO_EXTEND if ty.numeric == Numeric::Unsigned => {}
            _ => return Err(Refusal::unsupported(format!("the image operand {bit:?}"))),
        }
    }
    Ok(options)
}

impl Decoder<'_> {
    /// Fills registers with a variable's images and samplers, and returns the first.
    pub(super) fn opaque_variable(
        &mut self,
        id: Id,
        ty: Ty,
        qualifiers: Qualifiers,
    ) -> Decoded<u32> {
        let (element, bindings) = self.descriptors(id, ty)?;
        let Form::Opaque { image, has_sampler } = self.types[element].form else {
            return Err(Refusal::unsupported("uniforms that are not in a block"));
        };
        let (first, unsupplied) = (self.program.registers.len() as u32, || {
            Refusal::unsupported("such descriptors")
        });
        for binding in bindings {
            if let Some(ty) = image {
                let shape = self
                    .inputs
                    .images
                    .get(&binding)
                    .ok_or_else(unsupplied)?
                    .shape;
                let view = self.view(Source::Image(binding), ty.is_storage, Some(id))?;
                let qualifiers = Qualifiers {
                    read_only: qualifiers.read_only || !ty.is_storage,
                    ..qualifiers
                };
                self.literal(Scalar::Exact(self.program.images.len() as u64))?;
                self.program
                    .images
                    .push(BoundImage::new(binding, ty, shape, view, qualifiers));
                self.program.granule = self.program.granule.min(4);
            }
            if has_sampler {
                self.literal(Scalar::Exact(self.program.samplers.len() as u64))?;
                (self.program.samplers)
                    .push(*self.inputs.samplers.get(&binding).ok_or_else(unsupplied)?);
            }
        }
        Ok(first)
    }

    pub(super) fn image_instruction(&mut self, it: &Instruction, result: Option<Value>) -> Decoded {
        let (op, name) = (it.op(), it.op().name());
        let handle = match op {
            Op::ImageTexelPointer => {
                let handle = self.temporary(self.address(it.id(0))?.pointee.ty)?;
                self.load(it.id(0), handle, &[])?;
                handle
            }
            _ => self.operand(it, 0)?,
        };
        let Form::Opaque {
            image: Some(ty),
            has_sampler,
        } = self.types[handle.ty].form
        else {
            return Err(Malformed);
        };
        let (span, mut target) = (
            result.map_or(Span::default(), |it| it.span),
            self.target(it.id(0)),
        );
        if let Op::SampledImage | Op::Image = op {
            let mut parts = vec![handle.span.part(0, 1)];
            if op == Op::SampledImage {
                parts.push(self.operand(it, 1)?.span);
                target.may_diverge |= self.target(it.id(1)).may_diverge;
            }
            require(parts.iter().map(|it| it.len).sum::<u32>() == span.len)?;
            self.targets.extend(it.result.zip(Some(target)));
            self.emit(span, Action::Pure(Pure::Gather(parts.into())));
            return Ok(());
        }
        // An atomic's own pointer is what must be `NonUniform`.
        match op {
            Op::ImageTexelPointer => self.targets.extend(it.result.zip(Some(target))),
            _ => (handle.span.range()).for_each(|register| {
                self.demand_one_descriptor(it.id(0), register as u32, u64::MAX)
            }),
        }

        let (compares, gathers) = (name.contains("Dref"), name.contains("Gather"));
        let fixed = 2 + usize::from(
            compares || gathers || matches!(op, Op::ImageWrite | Op::ImageTexelPointer),
        );
        let options = options(it, fixed, ty)?;
        let sharing = match self.has_vulkan_memory_model {
            true => self.sharing_of(options.is_shared, options.scope)?,
            false => Sharing::Ordered,
        };
        let operation = match op {
            Op::ImageFetch | Op::ImageRead => ImageOperation::Read(sharing),
            Op::ImageWrite => ImageOperation::Write(self.texel(self.operand(it, 2)?, ty)?, sharing),
            Op::ImageTexelPointer => ImageOperation::Pointer,
            Op::ImageQuerySize | Op::ImageQuerySizeLod => ImageOperation::QuerySize,
            Op::ImageQueryLevels => ImageOperation::QueryLevels,
            Op::ImageQueryLod => ImageOperation::QueryLod,
            Op::ImageDrefGather => ImageOperation::Gather(0),
            Op::ImageGather => ImageOperation::Gather(
                Some(self.known(it.id(2))? as usize)
                    .filter(|&it| it < 4)
                    .ok_or(Malformed)?,
            ),
            _ if name.starts_with("ImageSample") => ImageOperation::Sample,
            _ => return Err(Refusal::of(it)),
        };
        let mut access = ImageAccess {
            operation,
            ty,
            image: handle.span.start,
            coordinate: Span::default(),
            reference: None,
            lod: None,
            bias: self.optional(options.bias, Kind::Float)?,
            least_lod: self.optional(options.least_lod, Kind::Float)?,
            gradients: None,
            offsets: Span::default(),
        };
        if let Some(offsets) = options.offsets {
            let offsets = self.value(Some(offsets))?;
            let is_int = self.types[offsets.ty]
                .format
                .is_some_and(|it| it.bits == 32 && it.numeric != Numeric::Float);
            require(
                is_int
                    && !ty.is_cube()
                    && (offsets.span.len as usize == ty.axes() || gathers && offsets.span.len == 8),
            )?;
            access.offsets = offsets.span;
        }
        match operation {
            ImageOperation::QuerySize | ImageOperation::QueryLevels => {
                self.numbers(it.result, Kind::Int, 1)?;
                let most = if op == Op::ImageQueryLevels {
                    1
                } else {
                    ty.axes() + usize::from(ty.is_arrayed)
                };
                require(span.len as usize == most)?;
                access.lod = self.optional(it.id(1), Kind::Int)?;
            }
            ImageOperation::Read(_) | ImageOperation::Write(..) | ImageOperation::Pointer => {
                access.coordinate = self.numbers(
                    it.id(1),
                    Kind::Int,
                    ty.axes() + usize::from(ty.is_arrayed || ty.is_cube()),
                )?;
                access.lod = self.optional(options.lod, Kind::Int)?;
            }
            _ => {
                require(has_sampler && (!gathers || ty.axes() == 2))?;
                self.sampling(it, &options, &mut access)?;
            }
        }
        match (operation, result) {
            (ImageOperation::Pointer, _) => require(span.len == 1)?,
            (ImageOperation::QueryLod, _) => drop(self.numbers(it.result, Kind::Float, 2)?),
            (
                ImageOperation::Sample | ImageOperation::Gather(_) | ImageOperation::Read(_),
                Some(result),
            ) => drop(self.texel(result, ty)?),
            _ => {}
        }
        self.emit(span, Action::Image(Box::new(access)));
        // The precision of an image is that of its texels.
        match (operation, result) {
            (
                ImageOperation::Sample | ImageOperation::Gather(_) | ImageOperation::Read(_),
                Some(result),
            ) => self.relax(result, target.is_relaxed),
            _ => Ok(()),
        }
    }

    fn sampling(
        &mut self,
        it: &Instruction,
        options: &Options,
        access: &mut ImageAccess,
    ) -> Decoded {
        let (name, ty) = (it.op().name(), access.ty);
        let axes = if ty.is_cube() { 3 } else { ty.axes() };
        let (projects, asks) = (name.contains("Proj"), it.op() == Op::ImageQueryLod);
        access.coordinate = self.numbers(
            it.id(1),
            Kind::Float,
            axes + usize::from(projects || ty.is_arrayed && !asks),
        )?;
        access.reference =
            self.optional(it.id(2).filter(|_| name.contains("Dref")), Kind::Float)?;
        access.lod = self.optional(options.lod, Kind::Float)?;
        if projects {
            require(!ty.is_arrayed)?;
            let divisor = access.coordinate.part(axes as u32, 1);
            let one = Shape {
                kind: Kind::Float,
                bits: 32,
                rows: 1,
                columns: 1,
            };
            let quotients = self.allocate(axes as u32 + 1)?;
            let dividends =
                (access.coordinate.range().take(axes).map(|it| it as u32)).chain(access.reference);
            for (index, start) in (0..).zip(dividends) {
                let mut site =
                    self.site_of(it, Operation::Core(Op::FDiv), vec![one], vec![one; 2])?;
                site.relaxed_precision = false;
                let operands = [Span { start, len: 1 }, divisor];
                self.emit(
                    quotients.part(index, 1),
                    Action::Pure(Pure::Arithmetic(Box::new(site), operands.into())),
                );
            }
            access.coordinate = quotients.part(0, axes as u32);
            access.reference = access.reference.and(Some(quotients.start + axes as u32));
        }
        if let Some([x, y]) = options.gradients {
            access.gradients = Some([
                self.numbers(x, Kind::Float, axes)?,
                self.numbers(y, Kind::Float, axes)?,
            ]);
        } else if asks || name.contains("Implicit") {
            self.allow_derivatives()?;
            let gradients = [self.allocate(axes as u32)?, self.allocate(axes as u32)?];
            for (gradient, is_vertical) in gradients.into_iter().zip([false, true]) {
                let derivative = Derivative {
                    operand: access.coordinate.part(0, axes as u32),
                    bits: 32,
                    is_vertical,
                    is_fine: false,
                };
                self.emit(gradient, Action::Derivative(Box::new(derivative)));
            }
            access.gradients = Some(gradients);
        }
        Ok(())
    }

    /// The first `count` lanes of an operand.
    fn numbers(&self, id: Option<Id>, kind: Kind, count: usize) -> Decoded<Span> {
        let value = self.value(id)?;
        if self.types.lanes_of(value.ty, kind)?.bits != 32 {
            return Err(Refusal::unsupported(
                "operands of an image that are not of 32 bits",
            ));
        }
        require(value.span.len as usize >= count)?;
        Ok(value.span.part(0, count as u32))
    }

    fn optional(&self, id: Option<Id>, kind: Kind) -> Decoded<Option<u32>> {
        id.map(|id| Ok(self.numbers(Some(id), kind, 1)?.start))
            .transpose()
    }

    fn texel(&self, value: Value, ty: ImageType) -> Decoded<Span> {
        let kind = if ty.numeric == Numeric::Float {
            Kind::Float
        } else {
            Kind::Int
        };
        match self.types.lanes_of(value.ty, kind)?.bits {
            32 => Ok(value.span),
            _ => Err(Refusal::unsupported("texels that are not of 32 bits")),
        }
    }
}
