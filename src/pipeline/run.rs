//! The pipeline that executes a compute or fragment shader on its inputs.

use std::collections::BTreeSet;

use spirv::StorageClass::{Input, Output};
use spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};

use super::locations::parts;
use super::varyings::varyings;
use super::{
    DescriptorKind, Inputs, Plan, PlanError, Shader, companions, descriptors, specialise, stages,
};
use crate::khronos::Tools;

pub struct RunPlan {
    /// Its descriptors are all buffers.
    pub pipeline: Plan,
    /// The location and component of all that the shader declares as a colour output.
    pub outputs: BTreeSet<(u32, u32)>,
    /// The size of the largest uniform block.
    pub uniform_bytes: u32,
}

pub fn plan_run(words: &[u32], inputs: &Inputs, tools: &Tools) -> Result<RunPlan, PlanError> {
    let mut shader = Shader::new(words, inputs.entry.as_deref(), |_| true)?;
    let specialisation = specialise::fit(&shader.module, &inputs.specialisation)?;
    shader.integers = specialise::integers(&shader.module, &specialisation);
    if let Some(thing) = beyond_a_run(&shader)? {
        return Err(PlanError::NotSupplied(thing));
    }
    let mut outputs = BTreeSet::new();
    for variable in shader.variables(Output) {
        for part in parts(&shader, variable)? {
            outputs.extend(part.places());
        }
    }
    let uniform_bytes = descriptors::uniform_bytes(&shader);
    let vertex = (shader.model == ExecutionModel::Fragment)
        .then(|| stages::generated(&companions::triangle(&shader)?, tools))
        .transpose()?;
    let shaders: Vec<_> = [shader].into_iter().chain(vertex).collect();
    Ok(RunPlan {
        pipeline: Plan::of(&shaders, specialisation)?,
        outputs,
        uniform_bytes,
    })
}

/// The first thing that the shader needs and `Inputs` cannot give.
fn beyond_a_run(shader: &Shader) -> Result<Option<String>, PlanError> {
    use ExecutionModel::{Fragment, GLCompute};
    if !matches!(shader.model, GLCompute | Fragment) {
        return Ok(Some(format!("a {:?} stage", shader.model)));
    }
    for descriptor in descriptors::descriptors(std::slice::from_ref(shader))? {
        use DescriptorKind::*;
        let thing = match descriptor.kind {
            UniformBuffer | StorageBuffer => continue,
            Sampler => "samplers",
            CombinedImageSampler | SampledImage | StorageImage => "images",
            UniformTexelBuffer | StorageTexelBuffer => "texel buffers",
            InputAttachment => "input attachments",
            AccelerationStructure => "acceleration structures",
        };
        let (set, binding) = (descriptor.set, descriptor.binding);
        return Ok(Some(format!("{thing} (set {set} binding {binding})")));
    }
    let module = &shader.module;
    let mut pointers =
        (module.with_op(Op::TypePointer)).chain(module.with_op(Op::TypeUntypedPointerKHR));
    if pointers.any(|(_, it)| it.word(0) == Some(StorageClass::PhysicalStorageBuffer as u32)) {
        return Ok(Some("buffer addresses".into()));
    }
    for built_in in [BuiltIn::ClipDistance, BuiltIn::CullDistance] {
        if shader.has_built_in(Input, built_in) {
            return Ok(Some(format!("the input {built_in:?}")));
        }
    }
    let is_special =
        |it: &super::varyings::Varying| it.copies.is_some() || it.any(|marks| marks.per_primitive);
    if varyings(Some(shader), Input)?.iter().any(is_special) {
        return Ok(Some("inputs per vertex or per primitive".into()));
    }
    let index = |id| module.decoration_value(id, None, Decoration::Index);
    let blends = (shader.variables(Output)).any(|it| index(it.id).unwrap_or(0) != 0);
    Ok(blends.then(|| "dual-source blending".into()))
}
