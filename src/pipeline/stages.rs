//! Which stages a pipeline has, and which it lacks.

use spirv::ExecutionModel::{self, *};
use spirv::{Capability, ExecutionMode, Op, StorageClass};

use super::varyings::varyings;
use super::{PlanError, Shader, Topology, companions, specialise};
use crate::khronos::Tools;

const RAYS: [ExecutionModel; 6] = [
    RayGenerationKHR,
    IntersectionKHR,
    AnyHitKHR,
    ClosestHitKHR,
    MissKHR,
    CallableKHR,
];
const CLASSIC: [ExecutionModel; 5] = [
    Vertex,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Fragment,
];
const PIPELINES: [&[ExecutionModel]; 5] = [
    &[GLCompute],
    &CLASSIC,
    &[TaskEXT, MeshEXT, Fragment],
    &[TaskNV, MeshNV, Fragment],
    &RAYS,
];

fn go_together(a: ExecutionModel, b: ExecutionModel) -> bool {
    let share_a_pipeline = PIPELINES
        .iter()
        .any(|models| models.contains(&a) && models.contains(&b));
    share_a_pipeline && (a != b || RAYS.contains(&a))
}

pub fn find(shaders: &[Shader], model: ExecutionModel) -> Option<&Shader> {
    shaders.iter().find(|shader| shader.model == model)
}

fn first_of<'a>(shaders: &'a [Shader], models: &[ExecutionModel]) -> Option<&'a Shader> {
    models.iter().find_map(|&model| find(shaders, model))
}

/// The user's stages. Of a companion's entry points, the first that fits is taken.
pub fn given(
    words: &[u32],
    entry: Option<&str>,
    with: &[Vec<u32>],
) -> Result<Vec<Shader>, PlanError> {
    let main = Shader::new(words, entry, |_| true)?;
    if !PIPELINES.iter().any(|models| models.contains(&main.model)) {
        return Err(PlanError::UnsupportedStage(main.model));
    }
    let mut shaders = vec![main];
    for words in with {
        let rival = |model| {
            shaders
                .iter()
                .find(|shader| !go_together(shader.model, model))
        };
        let shader = Shader::new(words, None, |model| rival(model).is_none())?;
        if let Some(rival) = rival(shader.model) {
            return Err(PlanError::StageClash(rival.model, shader.model));
        }
        shaders.push(shader);
    }
    Ok(shaders)
}

pub fn complete(shaders: &mut Vec<Shader>, tools: &Tools) -> Result<(), PlanError> {
    while let Some(text) = next_companion(shaders)? {
        shaders.push(generated(&text, tools)?);
    }
    Ok(())
}

pub fn generated(text: &str, tools: &Tools) -> Result<Shader, PlanError> {
    let mut shader = Shader::new(&tools.assemble(text)?, None, |_| true)?;
    shader.integers = specialise::integers(&shader.module, &[]);
    Ok(shader)
}

/// Inner stages come first, so that the outer ones can be fitted to them.
fn next_companion(shaders: &[Shader]) -> Result<Option<String>, PlanError> {
    let stage = |model| find(shaders, model);
    let lacks = |model| stage(model).is_none();
    let fragment = stage(Fragment);
    let last = first_of(
        shaders,
        &[MeshEXT, MeshNV, Geometry, TessellationEvaluation, Vertex],
    );
    let text = if !lacks(GLCompute) {
        return Ok(None);
    } else if first_of(shaders, &RAYS).is_some() {
        let calls =
            (shaders.iter()).any(|it| it.code().any(|it| it.op() == Op::ExecuteCallableKHR));
        if lacks(RayGenerationKHR) {
            companions::ray_generation(shaders)
        } else if calls && lacks(CallableKHR) {
            companions::callable(shaders)
        } else {
            return Ok(None);
        }
    } else if let (Some(control), None) =
        (stage(TessellationControl), stage(TessellationEvaluation))
    {
        companions::evaluation(control, first_of(shaders, &[Geometry, Fragment]))
    } else if let (None, Some(evaluation)) =
        (stage(TessellationControl), stage(TessellationEvaluation))
    {
        companions::control(stage(Vertex), evaluation)
    } else if last.is_none() {
        let task = first_of(shaders, &[TaskEXT, TaskNV]);
        let inputs = varyings(fragment, StorageClass::Input)?;
        if task.is_some()
            || inputs
                .iter()
                .any(|input| input.any(|marks| marks.per_primitive))
        {
            let is_nv = task.or(fragment).is_some_and(|shader| {
                shader.model != TaskEXT && shader.module.declares(Capability::MeshShadingNV)
            });
            companions::mesh(if is_nv { MeshNV } else { MeshEXT }, task, fragment)
        } else {
            companions::vertex(fragment)
        }
    } else if lacks(Vertex) && lacks(MeshEXT) && lacks(MeshNV) {
        companions::vertex(first_of(shaders, &CLASSIC))
    } else if let (None, Some(mesh)) = (stage(TaskEXT), stage(MeshEXT))
        && mesh
            .variables(StorageClass::TaskPayloadWorkgroupEXT)
            .next()
            .is_some()
    {
        companions::task(mesh)
    } else if fragment.is_none() {
        companions::fragment(last)
    } else {
        return Ok(None);
    };
    text.map(Some)
}

pub fn topology(shaders: &[Shader]) -> Topology {
    const INPUTS: [(ExecutionMode, Topology); 4] = [
        (ExecutionMode::InputPoints, Topology::Points),
        (ExecutionMode::InputLines, Topology::Lines),
        (ExecutionMode::InputLinesAdjacency, Topology::LinesAdjacency),
        (
            ExecutionMode::InputTrianglesAdjacency,
            Topology::TrianglesAdjacency,
        ),
    ];
    if let Some(control) = find(shaders, TessellationControl) {
        return Topology::Patches(companions::patch_size(control));
    }
    let geometry = find(shaders, Geometry);
    let input = INPUTS
        .into_iter()
        .find(|(mode, _)| geometry.is_some_and(|shader| shader.has_mode(*mode)));
    input.map_or(Topology::Triangles, |(_, topology)| topology)
}
