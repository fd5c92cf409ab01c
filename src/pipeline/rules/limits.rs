//! The sizes in a stage that a device puts limits on.

use spirv::ExecutionModel::*;
use spirv::StorageClass::{Input, Output};
use spirv::{BuiltIn, Decoration, ExecutionMode, ImageOperands, Op, Scope};

use super::code::{image_operands, is_gather, is_group_operation};
use super::setup::{Setup, within};
use super::unfit::{Unfit, demand};
use super::view::StageView;
use crate::ir::{Id, Instruction, MaskKind, Operand};
use crate::pipeline::shader::Shader;
use crate::pipeline::shape::{Marks, Shape};
use crate::pipeline::tables::vk;
use crate::pipeline::varyings::varyings;

const COMPONENTS_PER_LOCATION: u64 = 4;

pub fn check(stage: &StageView, setup: &Setup) -> Result<(), Unfit> {
    workgroup(stage, setup)?;
    subgroups(stage, setup)?;
    locations(stage, setup)?;
    counts(stage, setup)?;
    float_controls(stage, setup)?;
    portability(stage, setup)?;
    stage
        .code()
        .try_for_each(|it| texel_offsets(it, stage, setup))
}

/// 06429 to 06432, and 07291 to 07298.
fn workgroup(stage: &StageView, setup: &Setup) -> Result<(), Unfit> {
    let kind = match stage.model {
        GLCompute => "Compute",
        TaskEXT | TaskNV => "Task",
        MeshEXT | MeshNV => "Mesh",
        _ => return Ok(()),
    };
    let size = stage.workgroup_size().unwrap_or([1; 3]);
    let limits = setup.property(&format!("max{kind}WorkGroupSize"));
    for (side, limit) in size.into_iter().zip(limits.items()) {
        within(
            side.into(),
            limit.bits(),
            "invocations along one side of a workgroup",
        )?;
    }
    let total = size.into_iter().map(u64::from).fold(1, u64::saturating_mul);
    let limit = format!("max{kind}WorkGroupInvocations");
    setup.within(total, &limit, "invocations in a workgroup")?;
    if let Some(required) = stage.required_subgroup_size().filter(|&it| it != 0) {
        let subgroups = total.div_ceil(required.into());
        setup.within(
            subgroups,
            "maxComputeWorkgroupSubgroups",
            "subgroups in a workgroup",
        )?;
    }
    match stage.has_full_subgroups() {
        true => fills_subgroups(stage, setup),
        false => Ok(()),
    }
}

/// 02757 to 02759.
pub fn fills_subgroups(stage: &StageView, setup: &Setup) -> Result<(), Unfit> {
    let subgroup = match stage.required_subgroup_size() {
        Some(required) => required.into(),
        None if stage.allows_varying_subgroups() => setup.limit("maxSubgroupSize"),
        None => setup.limit("subgroupSize"),
    };
    match stage.workgroup_size() {
        Some([width, ..]) if u64::from(width) % subgroup.max(1) != 0 => Err(Unfit::Lacks(format!(
            "subgroups that fill a workgroup {width} wide (they have {subgroup} invocations)"
        ))),
        _ => Ok(()),
    }
}

/// 06342, 06343, 06379 and 02755.
fn subgroups(stage: &StageView, setup: &Setup) -> Result<(), Unfit> {
    let lacks = |thing: &str| {
        Err(Unfit::Lacks(format!(
            "{thing} in a {:?} stage",
            stage.model
        )))
    };
    let is_among = |stages| setup.limit(stages) & u64::from(stage.flag()) != 0;
    let is_barrier = |it: &Instruction| {
        it.op() == Op::ControlBarrier && stage.integer(it.id(0)) == Some(Scope::Subgroup as u64)
    };
    let uses_subgroups = stage
        .code()
        .any(|it| is_group_operation(it) || is_barrier(it))
        || stage.has_mode(ExecutionMode::SubgroupUniformControlFlowKHR);
    if uses_subgroups && !is_among("subgroupSupportedStages") {
        return lacks("subgroup operations");
    }
    let quads = [
        Op::GroupNonUniformQuadBroadcast,
        Op::GroupNonUniformQuadSwap,
    ];
    if !matches!(stage.model, Fragment | GLCompute)
        && stage.code().any(|it| quads.contains(&it.op()))
        && setup.limit("subgroupQuadOperationsInAllStages") == 0
    {
        return lacks("quad operations");
    }
    if let Some(size) = stage.required_subgroup_size() {
        let sizes = setup.limit("minSubgroupSize")..=setup.limit("maxSubgroupSize");
        if !(size.is_power_of_two()
            && sizes.contains(&size.into())
            && is_among("requiredSubgroupSizeStages"))
        {
            return lacks(&format!("subgroups of {size}"));
        }
    }
    Ok(())
}

/// 06272.
fn locations(stage: &Shader, setup: &Setup) -> Result<(), Unfit> {
    let (inputs, outputs) = match stage.model {
        // Attributes and attachments have limits of their own.
        Vertex => (None, Some("maxVertexOutputComponents")),
        Fragment => (Some("maxFragmentInputComponents"), None),
        MeshEXT => (None, Some("maxMeshOutputComponents")),
        TessellationControl => (
            Some("maxTessellationControlPerVertexInputComponents"),
            Some("maxTessellationControlPerVertexOutputComponents"),
        ),
        TessellationEvaluation => (
            Some("maxTessellationEvaluationInputComponents"),
            Some("maxTessellationEvaluationOutputComponents"),
        ),
        Geometry => (
            Some("maxGeometryInputComponents"),
            Some("maxGeometryOutputComponents"),
        ),
        _ => return Ok(()),
    };
    for (class, side, limit) in [(Input, "input", inputs), (Output, "output", outputs)] {
        let Some(limit) = limit else { continue };
        let all = varyings(Some(stage), class)?;
        let located = all.iter().filter(|varying| !varying.is_built_in());
        let end = located.map(|it| it.shape.end_location(it.marks, 0)).max();
        let things = format!("{side} locations in a {:?} stage", stage.model);
        let limit = setup.limit(limit) / COMPONENTS_PER_LOCATION;
        within(end.unwrap_or(0).into(), limit, &things)?;

        // 00708 to 00710.
        let length = |built_in| {
            let own = all.iter().map(|it| (&it.shape, it.marks));
            let members = all
                .iter()
                .flat_map(|it| it.shape.members())
                .map(|(it, marks)| (it, *marks));
            let is_it = |(_, marks): &(_, Marks)| marks.built_in == Some(built_in);
            match own.chain(members).find(is_it) {
                Some((Shape::Array(_, length), _)) => u64::from(*length),
                _ => 0,
            }
        };
        let (clip, cull) = (length(BuiltIn::ClipDistance), length(BuiltIn::CullDistance));
        // Blocks of built-ins have one of each, used or not.
        if clip > 1 || cull > 1 {
            setup.within(clip, "maxClipDistances", "clip distances")?;
            setup.within(cull, "maxCullDistances", "cull distances")?;
            setup.within(
                clip + cull,
                "maxCombinedClipAndCullDistances",
                "clip and cull distances",
            )?;
        }
    }
    Ok(())
}

/// 00711 to 00715, 07115, 07116, and 06310 to 06313.
fn counts(stage: &Shader, setup: &Setup) -> Result<(), Unfit> {
    use ExecutionMode::{Invocations, OutputPrimitivesEXT, OutputVertices};
    let limits: &[_] = match stage.model {
        TessellationControl | TessellationEvaluation => {
            &[(OutputVertices, "maxTessellationPatchSize")]
        }
        Geometry => &[
            (OutputVertices, "maxGeometryOutputVertices"),
            (Invocations, "maxGeometryShaderInvocations"),
        ],
        MeshEXT | MeshNV => &[
            (OutputVertices, "maxMeshOutputVertices"),
            (OutputPrimitivesEXT, "maxMeshOutputPrimitives"),
        ],
        _ => &[],
    };
    for (mode, limit) in limits {
        let count = stage.mode(*mode);
        demand!(count != Some(0), "a {:?} stage has {mode:?} 0", stage.model);
        setup.within(count.unwrap_or(0), limit, &format!("{mode:?}"))?;
    }
    let module = &stage.module;
    if stage.model == Geometry {
        let outputs = varyings(Some(stage), Output)?;
        let located = outputs.iter().filter(|it| !it.is_built_in());
        let scalars: u64 = located.map(|it| it.shape.scalars().len() as u64).sum();
        let vertices = u64::from(stage.mode(OutputVertices).unwrap_or(0));
        let limit = "maxGeometryTotalOutputComponents";
        setup.within(
            scalars * vertices,
            limit,
            "components from a geometry stage",
        )?;
    }
    for variable in stage.variables(Input).chain(stage.variables(Output)) {
        let value = |kind| {
            module
                .decoration_value(variable.id, None, kind)
                .map(u64::from)
        };
        if value(Decoration::BuiltIn) == Some(BuiltIn::SampleMask as u64) {
            let words = stage.elements(variable)?.1.unwrap_or(1);
            setup.within(words, "maxSampleMaskWords", "words of a sample mask")?;
        }
        if setup.is_enabled("transformFeedback") {
            let count = |kind| value(kind).map_or(0, |highest| highest + 1);
            setup.within(
                count(Decoration::Stream),
                "maxTransformFeedbackStreams",
                "streams",
            )?;
            let (buffers, stride) = (count(Decoration::XfbBuffer), value(Decoration::XfbStride));
            setup.within(buffers, "maxTransformFeedbackBuffers", "feedback buffers")?;
            let limit = "maxTransformFeedbackBufferDataStride";
            setup.within(stride.unwrap_or(0), limit, "bytes of feedback for a vertex")?;
        }
    }
    let streams = [Op::EmitStreamVertex, Op::EndStreamPrimitive];
    let used = stage.code().filter(|it| streams.contains(&it.op()));
    let count = used
        .filter_map(|it| stage.integer(it.id(0))?.checked_add(1))
        .max();
    setup.within(count.unwrap_or(0), "maxTransformFeedbackStreams", "streams")?;
    // 12296.
    let vectors = module.with_op(Op::TypeVectorIdEXT);
    let lanes = vectors.filter_map(|(_, it)| stage.integer(it.id(1))).max();
    setup.within(
        lanes.unwrap_or(0),
        "maxVectorComponents",
        "components in a vector",
    )
}

/// 06289 to 06292.
fn float_controls(stage: &Shader, setup: &Setup) -> Result<(), Unfit> {
    use ExecutionMode::{DenormFlushToZero, DenormPreserve, RoundingModeRTE, RoundingModeRTZ};
    for (modes, property) in [
        (
            [DenormPreserve, DenormFlushToZero],
            "denormBehaviorIndependence",
        ),
        (
            [RoundingModeRTE, RoundingModeRTZ],
            "roundingModeIndependence",
        ),
    ] {
        let is_used = |mode, widths: &[u32]| {
            let mut all = stage.modes(Op::ExecutionMode, mode);
            all.any(|it| it.word(2).is_some_and(|width| widths.contains(&width)))
        };
        let are_mixed = |widths| modes.iter().all(|mode| is_used(*mode, widths));
        let is = |name| setup.limit(property) == u64::from(vk(name));
        if are_mixed(&[16, 32, 64]) && is("VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE")
            || are_mixed(&[16, 64]) && is("VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY")
        {
            return Err(Unfit::Lacks(format!(
                "{modes:?} for different widths at once"
            )));
        }
    }
    Ok(())
}

/// 06325 to 06327.
fn portability(stage: &Shader, setup: &Setup) -> Result<(), Unfit> {
    let interpolates = stage
        .module
        .declares(spirv::Capability::InterpolationFunction);
    let uses = [
        (interpolates, "shaderSampleRateInterpolationFunctions"),
        (
            stage.has_mode(ExecutionMode::Isolines),
            "tessellationIsolines",
        ),
        (
            stage.has_mode(ExecutionMode::PointMode),
            "tessellationPointMode",
        ),
    ];
    let is_subset = setup.has_extension("VK_KHR_portability_subset");
    match uses
        .iter()
        .find(|(used, name)| is_subset && *used && !setup.is_enabled(name))
    {
        Some((_, feature)) => Err(Unfit::Lacks(format!("the feature {feature}"))),
        None => Ok(()),
    }
}

/// 06376, 06377, 06435 and 06436.
fn texel_offsets(it: &Instruction, stage: &Shader, setup: &Setup) -> Result<(), Unfit> {
    let mask = image_operands(it);
    if !mask.intersects(
        ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS,
    ) {
        return Ok(());
    }
    // Only these come before an offset. A gradient has two operands.
    let before = (mask & (ImageOperands::BIAS | ImageOperands::LOD | ImageOperands::GRAD)).bits();
    let skipped = before.count_ones() as usize + usize::from(mask.contains(ImageOperands::GRAD));
    let operands =
        (it.operands.iter()).skip_while(|it| !matches!(it, Operand::Mask(MaskKind::Image, _)));
    let mut pending: Vec<Id> = operands
        .skip(1 + skipped)
        .take(1)
        .filter_map(|it| it.id())
        .collect();
    let [least, most] = match is_gather(it) {
        true => ["minTexelGatherOffset", "maxTexelGatherOffset"],
        false => ["minTexelOffset", "maxTexelOffset"],
    }
    .map(|name| setup.limit(name) as i32);
    // Four vectors in an array at most.
    for _ in 0..16 {
        let Some(constant) = pending.pop().and_then(|id| stage.module.def(id)) else {
            break;
        };
        if matches!(
            constant.op(),
            Op::ConstantComposite | Op::SpecConstantComposite
        ) {
            pending.extend(constant.ids().map(|(_, id)| id));
        } else if let Some(offset) = stage.signed_integer(constant.result)
            && !(least.into()..=most.into()).contains(&offset)
        {
            return Err(Unfit::Lacks(format!(
                "the texel offset {offset} (it has {least} to {most})"
            )));
        }
    }
    Ok(())
}
