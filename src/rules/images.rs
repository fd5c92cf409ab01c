//! Image formats and coordinates.

use spirv::{Dim, ImageFormat, ImageOperands, Op};

use super::{Rule, any, globals, operand_type};
use crate::analysis::Analysis;
use crate::ir::{Instruction, MaskKind, Operand};

pub const RULES: &[Rule] = &[
    Rule::Vulkan(format_of_other_type),
    Rule::Vulkan(format_of_other_sign),
    Rule::Universal(subpass_read_elsewhere),
    Rule::Universal(coordinate_of_other_width),
];

/// The scalar type of an image's format: its opcode, width and, for an integer, signedness.
fn format_scalar(image: &Instruction) -> Option<(Op, u32, bool)> {
    use ImageFormat::*;
    Some(match ImageFormat::from_u32(image.word(6)?)? {
        Unknown => return None,
        R64i => (Op::TypeInt, 64, true),
        R64ui => (Op::TypeInt, 64, false),
        format if format >= Rgba32ui => (Op::TypeInt, 32, false),
        format if format >= Rgba32i => (Op::TypeInt, 32, true),
        _ => (Op::TypeFloat, 32, false),
    })
}

fn format_of_other_type(module: &Analysis) -> bool {
    any(globals(module, Op::TypeImage), |image| {
        let ((op, width, _), sampled) = (format_scalar(image)?, module.def(image.id(0)?)?);
        Some(sampled.op() != op || sampled.word(0) != Some(width))
    })
}

/// The instructions that take an image, then a coordinate, each with the image's type.
fn accesses(module: &Analysis) -> impl Iterator<Item = (&Instruction, &Instruction)> {
    use Op::*;
    module.code().filter_map(|(_, access)| {
        let op = access.op();
        let takes_coordinate = (ImageSampleImplicitLod..=ImageWrite).contains(&op)
            || (ImageSparseSampleImplicitLod..=ImageSparseDrefGather).contains(&op)
            || matches!(op, ImageSparseRead | ImageQueryLod);
        let ty = operand_type(module, takes_coordinate.then_some(access)?, 0)?;
        match ty.op() {
            TypeSampledImage => Some((access, module.def(ty.id(0)?)?)),
            _ => Some((access, ty)),
        }
    })
}

fn format_of_other_sign(module: &Analysis) -> bool {
    any(accesses(module), |(access, image)| {
        let (_, _, signed) = format_scalar(image).filter(|scalar| scalar.0 == Op::TypeInt)?;
        let has = |flag: ImageOperands| {
            access.operands.iter().any(
                |word| matches!(word, Operand::Mask(MaskKind::Image, bits) if bits & flag.bits() != 0),
            )
        };
        let declared_signed = module.def(image.id(0)?)?.word(1) == Some(1);
        let read_signed =
            has(ImageOperands::SIGN_EXTEND) || declared_signed && !has(ImageOperands::ZERO_EXTEND);
        Some(signed != read_signed)
    })
}

fn subpass_read_elsewhere(module: &Analysis) -> bool {
    let reads =
        accesses(module).filter(|(_, image)| image.word(1) == Some(Dim::DimSubpassData as u32));
    any(reads, |(read, _)| {
        let place = module.def(read.id(1)?)?;
        Some(match place.op() {
            Op::ConstantNull => false,
            Op::ConstantComposite => place.ids().any(|(_, id)| module.scalar_bits(id) != Some(0)),
            _ => true,
        })
    })
}

fn coordinate_of_other_width(module: &Analysis) -> bool {
    any(accesses(module), |(access, _)| {
        let ty = operand_type(module, access, 1)?;
        let scalar = ty.id(0).map_or(Some(ty), |lane| module.def(lane))?;
        Some(scalar.word(0) != Some(32))
    })
}
