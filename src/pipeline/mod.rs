//! What a module needs in order to run: its resources, its attachments and the stages round it.

pub mod archive;
mod as_written;
mod attributes;
mod companions;
mod defaults;
mod derive;
pub mod description;
mod descriptors;
mod error;
mod executable;
mod hints;
mod images;
mod inputs;
mod inputs_file;
mod locations;
mod members;
pub mod parts;
mod replay;
mod results;
pub mod rules;
mod run;
mod shader;
mod shape;
mod simplify;
mod sources;
mod specialise;
mod stages;
mod subgroups;
pub mod tables;
#[cfg(test)]
pub mod tests;
mod texels;
mod variables;
mod varyings;
mod writer;

use std::collections::BTreeMap;

use spirv::{BuiltIn, ExecutionModel, StorageClass};

pub use as_written::as_written;
pub use derive::Extras;
pub use error::PlanError;
pub use executable::{Executable, Statistic};
pub use hints::what_to_set;
pub use images::{Comparison, Filter, Image, ImageShape, ImageType, Sampler, Wrap};
pub use inputs::{
    Binding, DEPTH, Inputs, RUNTIME_ARRAY_LENGTH, Resource, flat_input, interpolated_input,
};
pub use inputs_file::InputsError;
pub use results::{Picture, Results};
pub use run::{RunPlan, plan_run};
use shader::Shader;
pub use simplify::Simplification;
pub use specialise::little_endian;
pub use subgroups::{LARGEST_SUBGROUP, Seat, Subgroups};
pub use texels::{DEPTH32, Encoding, RGBA8, TexelFormat};
pub use variables::MOST_DESCRIPTORS;

use crate::khronos::Tools;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stage {
    pub model: ExecutionModel,
    pub entry: String,
    pub words: Vec<u32>,
    /// Cooperative matrices do, before SPIR-V 1.6.
    pub needs_full_subgroups: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorKind {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorKind,
    /// `None` for a runtime array.
    pub count: Option<u32>,
    pub stages: Vec<ExecutionModel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Numeric {
    Float,
    Signed,
    Unsigned,
}

/// What one location holds. Three or four components of 64 bits fill the next location too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub location: u32,
    pub numeric: Numeric,
    pub bits: u32,
    pub components: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    Points,
    Lines,
    LinesAdjacency,
    Triangles,
    TrianglesAdjacency,
    Patches(u32),
}

/// Descriptors are sorted by set and binding, attributes by location.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The module's own, then the user's companions, then generated ones.
    pub stages: Vec<Stage>,
    pub descriptors: Vec<Descriptor>,
    pub push_constant_bytes: u32,
    pub vertex_inputs: Vec<Attribute>,
    pub colour_outputs: Vec<Attribute>,
    /// The location is the attachment's index.
    pub input_attachments: Vec<Attribute>,
    pub writes_depth: bool,
    pub writes_stencil: bool,
    pub topology: Topology,
    /// Each `SpecId` with the bytes of its value.
    pub specialisation: Vec<(u32, Vec<u8>)>,
}

/// The bytes of the user's value for each `SpecId` that the module has.
pub fn specialisation(
    words: &[u32],
    spec: &[(u32, String)],
    tools: &Tools,
) -> Result<BTreeMap<u32, Vec<u8>>, PlanError> {
    if spec.is_empty() {
        return Ok(BTreeMap::new());
    }
    let shader = Shader::new(words, None, |_| true)?;
    Ok(BTreeMap::from_iter(specialise::parse(
        &[shader],
        spec,
        tools,
    )?))
}

/// The ids in `spec` that none of the modules has a constant for.
pub fn unknown_constants(modules: &[&[u32]], spec: &[(u32, String)]) -> Vec<u32> {
    let shaders = modules
        .iter()
        .flat_map(|words| Shader::new(words, None, |_| true));
    let shaders = Vec::from_iter(shaders.take(if spec.is_empty() { 0 } else { usize::MAX }));
    let is_known = |id| (shaders.iter()).any(|it| specialise::type_of(&it.module, id).is_some());
    spec.iter()
        .map(|(id, _)| *id)
        .filter(|id| !is_known(*id))
        .collect()
}

/// The reverse of [`specialisation`].
pub fn spell_specialisation(
    words: &[u32],
    values: &BTreeMap<u32, Vec<u8>>,
    tools: &Tools,
) -> Result<Vec<(u32, String)>, PlanError> {
    specialise::spell(&Shader::new(words, None, |_| true)?.module, values, tools)
}

/// Plans a pipeline round the entry point called `entry`, or the first.
///
/// An id in `spec` that no stage has is ignored, as a reduction may have removed it.
pub fn plan(
    words: &[u32],
    entry: Option<&str>,
    with: &[Vec<u32>],
    spec: &[(u32, String)],
    tools: &Tools,
) -> Result<Plan, PlanError> {
    let mut shaders = stages::given(words, entry, with)?;
    let specialisation = specialise::parse(&shaders, spec, tools)?;
    for shader in &mut shaders {
        shader.integers = specialise::integers(&shader.module, &specialisation);
    }
    stages::complete(&mut shaders, tools)?;
    Plan::of(&shaders, specialisation)
}

impl Plan {
    fn of(shaders: &[Shader], specialisation: Vec<(u32, Vec<u8>)>) -> Result<Self, PlanError> {
        let fragment = stages::find(shaders, ExecutionModel::Fragment);
        let writes = |built_in| {
            fragment.is_some_and(|shader| shader.has_built_in(StorageClass::Output, built_in))
        };
        let vertex = stages::find(shaders, ExecutionModel::Vertex);
        Ok(Plan {
            descriptors: descriptors::descriptors(shaders)?,
            push_constant_bytes: descriptors::push_constant_bytes(shaders)?,
            vertex_inputs: attributes::located(vertex, StorageClass::Input)?,
            colour_outputs: attributes::located(fragment, StorageClass::Output)?,
            input_attachments: attributes::input_attachments(fragment)?,
            writes_depth: writes(BuiltIn::FragDepth),
            writes_stencil: writes(BuiltIn::FragStencilRefEXT),
            topology: stages::topology(shaders),
            specialisation,
            stages: shaders.iter().map(Shader::stage).collect(),
        })
    }
}
