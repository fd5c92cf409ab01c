//! The extensions and features that a stage's code needs. Capabilities declare only some of them.

use spirv::{AddressingModel, Op, Scope, StorageClass};
use spirv::{Capability, Decoration, ExecutionMode, ExecutionModel, ImageFormat, ImageOperands};

use super::setup::Setup;
use super::unfit::{Unfit, demand};
use super::view::StageView;
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, MaskKind, Operand, Version};
use crate::khronos::Tools;
use crate::pipeline::description::Structure;
use crate::pipeline::shader::Shader;
use crate::pipeline::{DescriptorKind, descriptors, tables};

pub fn check(stage: &StageView) -> Result<(), Unfit> {
    let module = &stage.module;
    demand!(
        stage.has_full_subgroups() || !stage.needs_full_subgroups(),
        "cooperative matrices need full subgroups, or SPIR-V 1.6"
    );
    has_workgroup(stage)?;
    addresses(stage)?;
    // 00714 and 00715.
    for mode in [ExecutionMode::OutputVertices, ExecutionMode::Invocations] {
        demand!(
            stage.model != ExecutionModel::Geometry || stage.has_mode(mode),
            "a Geometry stage lacks the mode {mode:?}"
        );
    }
    let texts = |op| module.with_op(op).filter_map(|(_, it)| it.text());
    for set in texts(Op::ExtInstImport) {
        // A vendor's set has the name of its extension.
        demand!(
            set == "GLSL.std.450"
                || set.starts_with("NonSemantic.")
                || texts(Op::Extension).any(|extension| extension == set),
            "Vulkan has no set of instructions {set:?}"
        );
    }
    for write in stage.code().filter(|it| it.op() == Op::ImageWrite) {
        // 07112
        let image = write.id(0).and_then(|it| module.def(module.type_of(it)?));
        let format = image.and_then(|it| ImageFormat::from_u32(it.word(6)?));
        let name = format.map_or(String::new(), |it| format!("{it:?}"));
        let needed = name
            .trim_end_matches("Snorm")
            .matches(['R', 'G', 'g', 'B', 'b', 'a', 'A'])
            .count() as u32;
        let texel = write.id(2).and_then(|it| module.lanes(module.type_of(it)?));
        demand!(
            texel.unwrap_or(1) >= needed,
            "a texel has too few components for {name}"
        );
    }
    Ok(())
}

/// A driver takes an undefined side for zero, and divides by it.
fn has_workgroup(stage: &Shader) -> Result<(), Unfit> {
    use ExecutionModel::{GLCompute, MeshEXT, MeshNV, TaskEXT, TaskNV};
    if matches!(stage.model, GLCompute | TaskEXT | TaskNV | MeshEXT | MeshNV) {
        let unknown = || {
            Unfit::Unhandled(
                "the size of the workgroup is undefined, or is beyond what the probe can work out"
                    .into(),
            )
        };
        let size = stage.workgroup_size().ok_or_else(unknown)?;
        demand!(
            !size.contains(&0),
            "a workgroup of {size:?} has no invocation"
        );
    }
    Ok(())
}

/// SPIR-V's rules for physical pointers that the validator leaves out.
fn addresses(stage: &Shader) -> Result<(), Unfit> {
    let module = &stage.module;
    let is_address = |value: Option<Id>| {
        value.and_then(|it| module.pointer_class(it)) == Some(StorageClass::PhysicalStorageBuffer)
    };
    let is_logical = (module.with_op(Op::MemoryModel))
        .any(|(_, it)| it.word(0) == Some(AddressingModel::Logical as u32));
    for it in stage.code() {
        let operands = it.ids().map(|(_, id)| Some(id));
        if !operands.chain([it.result]).any(is_address) {
            continue;
        }
        demand!(
            !is_logical,
            "buffer addresses need the addressing model PhysicalStorageBuffer64"
        );
        let bits = |value: Option<Id>| {
            let ty = module.type_of(value.filter(|_| !is_address(value))?)?;
            Some(scalar(module, ty)?.1 * module.lanes(ty).unwrap_or(1))
        };
        demand!(
            it.op() != Op::Bitcast || bits(it.result).or(bits(it.id(0))).is_none_or(|it| it == 64),
            "a buffer address is cast to or from a value that does not have 64 bits"
        );
    }
    Ok(())
}

pub fn ask(stage: &StageView, setup: &mut Setup) -> Result<(), Unfit> {
    declarations(&stage.module, setup)?;
    match stage.model {
        ExecutionModel::TaskEXT | ExecutionModel::TaskNV => {
            setup.need("taskShader", "task shaders")?
        }
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => {
            setup.need("meshShader", "mesh shaders")?
        }
        _ => {}
    }
    if stage.required_subgroup_size().is_some() || stage.allows_varying_subgroups() {
        setup.need("subgroupSizeControl", "control of the subgroup size")?;
    }
    if stage.has_full_subgroups() {
        setup.need("computeFullSubgroups", "full subgroups")?;
    }
    stores(stage, setup)?;
    let globals = stage.module.globals().map(|(_, it)| it);
    for instruction in globals.chain(stage.code()) {
        if let Some(feature) = feature_for(instruction, stage) {
            setup.need(
                feature,
                &format!("support for this use of Op{:?}", instruction.op()),
            )?;
        }
    }
    Ok(())
}

fn declarations(module: &Analysis, setup: &mut Setup) -> Result<(), Unfit> {
    if module.version > Version::minor(5) {
        setup.need("1.3", "SPIR-V 1.6")?;
    }
    let extensions = module
        .with_op(Op::Extension)
        .filter_map(|(_, it)| it.text());
    let capabilities = module
        .with_op(Op::Capability)
        .filter_map(|(_, it)| it.word(0));
    let capabilities = capabilities.map(|number| match Capability::from_u32(number) {
        Some(capability) => format!("{capability:?}"),
        None => newer_capability(number).unwrap_or_else(|| number.to_string()),
    });
    let all =
        (extensions.map(|it| ("extension", it))).chain(capabilities.map(|it| ("capability", it)));
    for (kind, name) in all {
        let unknown = || format!("the probe does not know what the {kind} {name} needs");
        let options = tables::options(&name).ok_or_else(|| Unfit::Unhandled(unknown()))?;
        setup.need(options, &format!("the {kind} {name}"))?;
    }
    Ok(())
}

/// Vulkan's registry has only the names of capabilities, which an installed SPIRV-Tools may know.
fn newer_capability(number: u32) -> Option<String> {
    let (version, declare) = (Version::minor(6).0, 2 << 16 | Op::Capability as u32);
    let words = [spirv::MAGIC_NUMBER, version, 0, 1, 0, declare, number];
    let text = Tools::newest_in_process().disassemble(&words).ok()?;
    let (_, name) = text.split_once("OpCapability ")?;
    Some(name.trim().to_owned())
}

/// 06340 and 06341.
fn stores(stage: &Shader, setup: &mut Setup) -> Result<(), Unfit> {
    use DescriptorKind::{StorageBuffer, StorageImage, StorageTexelBuffer};
    use ExecutionModel::*;
    let feature = match stage.model {
        Fragment => "fragmentStoresAndAtomics",
        Vertex | TessellationControl | TessellationEvaluation | Geometry => {
            "vertexPipelineStoresAndAtomics"
        }
        _ => return Ok(()),
    };
    let module = &stage.module;
    for (variable, descriptor) in descriptors::of_stage(stage)? {
        let (ty, _) = stage.elements(variable)?;
        let is_marked = |id, member| {
            module
                .decoration(id, member, Decoration::NonWritable)
                .is_some()
        };
        let members = module.part_count(ty);
        let is_read_only = is_marked(variable.id, None)
            || members.is_some_and(|count| (0..count).all(|it| is_marked(ty, Some(it))));
        if !is_read_only
            && matches!(
                descriptor.kind,
                StorageBuffer | StorageImage | StorageTexelBuffer
            )
        {
            setup.need(feature, &format!("stores in a {:?} stage", stage.model))?;
        }
    }
    Ok(())
}

fn feature_for(it: &Instruction, stage: &Shader) -> Option<&'static str> {
    use Op::*;
    let module = &stage.module;
    let width_of = |value: Option<Id>| Some(scalar(module, module.type_of(value?)?)?.1);
    Some(match it.op() {
        TerminateInvocation => "shaderTerminateInvocation",
        ExtInstWithForwardRefsKHR => "shaderRelaxedExtendedInstruction",
        ExecutionModeId if it.word(1)? == spirv::ExecutionMode::LocalSizeId as u32 => {
            "maintenance4"
        }
        ExecutionMode => return feature_for_mode(it),
        Variable if it.storage_class()? == StorageClass::Workgroup && it.id(1).is_some() => {
            "shaderZeroInitializeWorkgroupMemory"
        }
        TypePointer if it.storage_class()? == StorageClass::Uniform => {
            let block = module.def(it.id(1)?).filter(|it| it.op() == TypeStruct)?;
            let is_unsized = module.op_of(block.operands.last()?.id()?)? == TypeRuntimeArray;
            let is_uniform = module.has_decoration(block.result?, Decoration::Block);
            (is_unsized && is_uniform).then_some("shaderUniformBufferUnsizedArray")?
        }
        ReadClockKHR if stage.integer(it.id(0))? == Scope::Device as u64 => "shaderDeviceClock",
        ReadClockKHR => "shaderSubgroupClock",
        FmaKHR => known(&format!("shaderFmaFloat{}", width_of(it.result)?))?,
        GroupNonUniformRotateKHR if it.id(3).is_some() => "shaderSubgroupRotateClustered",
        GroupNonUniformBroadcast | GroupNonUniformQuadBroadcast
            if stage.integer(it.id(2)).is_none() =>
        {
            "subgroupBroadcastDynamicId"
        }
        _ if is_group_operation(it) => match scalar(module, it.ty?)? {
            (TypeInt, 8 | 16 | 64) | (TypeFloat, 16) => "shaderSubgroupExtendedTypes",
            _ => return None,
        },
        BitCount | BitReverse | BitFieldInsert | BitFieldSExtract | BitFieldUExtract => {
            (width_of(it.id(0))? != 32).then_some("maintenance9")?
        }
        AtomicLoad
        | AtomicStore
        | AtomicExchange
        | AtomicCompareExchange
        | AtomicIIncrement
        | AtomicIDecrement
        | AtomicIAdd
        | AtomicISub
        | AtomicSMin
        | AtomicUMin
        | AtomicSMax
        | AtomicUMax
        | AtomicAnd
        | AtomicOr
        | AtomicXor
        | AtomicFAddEXT
        | AtomicFMinEXT
        | AtomicFMaxEXT => return feature_for_atomic(it, module),
        _ if image_operands(it).contains(ImageOperands::OFFSET) && !is_gather(it) => "maintenance8",
        _ => return None,
    })
}

/// 06293 to 06307, 06379 and 06767.
fn feature_for_mode(it: &Instruction) -> Option<&'static str> {
    use ExecutionMode::*;
    let (mode, width) = (ExecutionMode::from_u32(it.word(1)?)?, it.word(2));
    match mode {
        DenormPreserve
        | DenormFlushToZero
        | SignedZeroInfNanPreserve
        | RoundingModeRTE
        | RoundingModeRTZ => {
            let ending = format!("Float{}&1", width?);
            let widths = tables::options(&format!("{mode:?}"))?;
            widths.split(',').find(|option| option.ends_with(&ending))
        }
        SubgroupUniformControlFlowKHR => Some("shaderSubgroupUniformControlFlow"),
        EarlyAndLateFragmentTestsAMD => Some("shaderEarlyAndLateFragmentTests"),
        _ => None,
    }
}

/// 06278 to 06288, and 06337 to 06339.
fn feature_for_atomic(it: &Instruction, module: &Analysis) -> Option<&'static str> {
    let ty = it.ty.or_else(|| module.type_of(it.id(3)?))?;
    let place = match module.pointer_class(it.id(0)?)? {
        StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => "Shared",
        StorageClass::Image => "Image",
        _ => "Buffer",
    };
    let operation = match it.op() {
        Op::AtomicFAddEXT => "AtomicAdd",
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "AtomicMinMax",
        _ => "Atomics",
    };
    match scalar(module, ty)? {
        _ if module.lanes(ty).is_some() => Some("shaderFloat16VectorAtomics"),
        (Op::TypeFloat, bits) => known(&format!("shader{place}Float{bits}{operation}")),
        (_, 64) => known(&format!("shader{place}Int64Atomics")),
        _ => None,
    }
}

/// The table's own copy of a feature's name.
fn known(feature: &str) -> Option<&'static str> {
    let kind = Structure::all().iter().find(|kind| kind.has(feature))?;
    Some(&kind.members()[kind.position(feature)?].key)
}

/// The kind and the width of a scalar type, or of a vector's lanes.
fn scalar(module: &Analysis, ty: Id) -> Option<(Op, u32)> {
    let lane = module.lanes(ty).and_then(|_| module.part_type(ty, None));
    let ty = module.def(lane.unwrap_or(ty))?;
    Some((ty.op(), ty.word(0)?))
}

pub fn is_group_operation(it: &Instruction) -> bool {
    use Op::*;
    let within = |first: Op, last: Op| (first as u16..=last as u16).contains(&it.opcode);
    within(GroupNonUniformElect, GroupNonUniformQuadSwap)
        || within(SubgroupBallotKHR, SubgroupFirstInvocationKHR)
        || within(SubgroupAllKHR, SubgroupReadInvocationKHR)
}

pub fn is_gather(it: &Instruction) -> bool {
    use Op::*;
    matches!(
        it.op(),
        ImageGather | ImageDrefGather | ImageSparseGather | ImageSparseDrefGather
    )
}

pub fn image_operands(it: &Instruction) -> ImageOperands {
    let mask = it.operands.iter().find_map(|operand| match operand {
        Operand::Mask(MaskKind::Image, bits) => Some(*bits),
        _ => None,
    });
    ImageOperands::from_bits_retain(mask.unwrap_or(0))
}
