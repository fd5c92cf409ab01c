//! The pipeline that executes a compute or fragment shader on its inputs.

use std::collections::{BTreeMap, BTreeSet};

use spirv::StorageClass::{Input, Output};
use spirv::{BuiltIn, Capability, Decoration, ExecutionModel, Op};

use super::locations::parts;
use super::variables::Variables;
use super::varyings::varyings;
use super::{
    Binding, DescriptorKind, ImageType, Inputs, Plan, PlanError, Shader, companions, descriptors,
    specialise, stages,
};
use crate::khronos::Tools;

pub struct RunPlan {
    pub pipeline: Plan,
    /// The location and component of all that the shader declares as a colour output.
    pub outputs: BTreeSet<(u32, u32)>,
    /// The size of the largest uniform block.
    pub uniform_bytes: u32,
    /// Completed.
    pub inputs: Inputs,
    pub images: BTreeMap<Binding, ImageType>,
    /// Without that, the device need not have addresses.
    pub takes_addresses: bool,
    /// To require of a driver, which may otherwise choose one for each shader.
    pub subgroup_size: Option<u32>,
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
    let inputs = inputs.completed(&shader.module)?.into_owned();
    let images = images(&Variables::of(&shader.module, &inputs))?;
    let takes_addresses = shader
        .module
        .declares(Capability::PhysicalStorageBufferAddresses);
    let subgroup_size =
        (inputs.subgroup_size).filter(|_| shader.model == ExecutionModel::GLCompute);
    let uniform_bytes = descriptors::uniform_bytes(&shader);
    let vertex = (shader.model == ExecutionModel::Fragment)
        .then(|| stages::generated(&companions::triangle(&shader)?, tools))
        .transpose()?;
    let shaders: Vec<_> = [shader].into_iter().chain(vertex).collect();
    Ok(RunPlan {
        pipeline: Plan::of(&shaders, specialisation)?,
        outputs,
        uniform_bytes,
        inputs,
        images,
        takes_addresses,
        subgroup_size,
    })
}

fn images(variables: &Variables) -> Result<BTreeMap<Binding, ImageType>, PlanError> {
    let (module, mut all) = (variables.module, BTreeMap::new());
    let is_image = |ty| matches!(module.op_of(ty), Some(Op::TypeImage | Op::TypeSampledImage));
    for variable in variables.all.iter().filter(|it| is_image(it.ty)) {
        for binding in variable.resources.iter().filter_map(|it| it.binding()) {
            let beyond = |thing| PlanError::NotSupplied(format!("{thing} ({binding})"));
            let ty = ImageType::of(module, variable.ty).map_err(beyond)?;
            let first = *all.entry(binding).or_insert(ty);
            if (first.dim, first.is_arrayed) != (ty.dim, ty.is_arrayed) {
                return Err(beyond("images of two kinds on one binding"));
            }
        }
    }
    Ok(all)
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
            InputAttachment => "input attachments",
            AccelerationStructure => "acceleration structures",
            _ => continue,
        };
        let (set, binding) = (descriptor.set, descriptor.binding);
        return Ok(Some(format!("{thing} (set {set} binding {binding})")));
    }
    let module = &shader.module;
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
