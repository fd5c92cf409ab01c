//! Finds things in a described pipeline, whether it has them itself or links them from libraries.

use std::sync::Arc;

use spirv::ExecutionModel::{self, *};

use super::description::{Pipeline, Struct, Tag, Value};
use super::tables::vk;

/// In the order in which data flows. Of two models with one flag, the first is the usual one.
#[rustfmt::skip]
const STAGES: [(ExecutionModel, &str, &str); 16] = [
    (GLCompute, "VK_SHADER_STAGE_COMPUTE_BIT", "comp"),
    (Vertex, "VK_SHADER_STAGE_VERTEX_BIT", "vert"),
    (TessellationControl, "VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT", "tesc"),
    (TessellationEvaluation, "VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT", "tese"),
    (Geometry, "VK_SHADER_STAGE_GEOMETRY_BIT", "geom"),
    (TaskEXT, "VK_SHADER_STAGE_TASK_BIT_EXT", "task"),
    (TaskNV, "VK_SHADER_STAGE_TASK_BIT_EXT", "task"),
    (MeshEXT, "VK_SHADER_STAGE_MESH_BIT_EXT", "mesh"),
    (MeshNV, "VK_SHADER_STAGE_MESH_BIT_EXT", "mesh"),
    (Fragment, "VK_SHADER_STAGE_FRAGMENT_BIT", "frag"),
    (RayGenerationKHR, "VK_SHADER_STAGE_RAYGEN_BIT_KHR", "rgen"),
    (IntersectionKHR, "VK_SHADER_STAGE_INTERSECTION_BIT_KHR", "rint"),
    (AnyHitKHR, "VK_SHADER_STAGE_ANY_HIT_BIT_KHR", "rahit"),
    (ClosestHitKHR, "VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR", "rchit"),
    (MissKHR, "VK_SHADER_STAGE_MISS_BIT_KHR", "rmiss"),
    (CallableKHR, "VK_SHADER_STAGE_CALLABLE_BIT_KHR", "rcall"),
];

/// Zero for a model that Vulkan lacks.
pub fn stage_flag(model: ExecutionModel) -> u32 {
    (STAGES.iter().find(|row| row.0 == model)).map_or(0, |row| vk(row.1))
}

#[derive(Clone, Copy)]
pub struct StageInfo<'a> {
    pub info: &'a Struct,
    /// The pipeline or the library that lists it.
    pub owner: &'a Struct,
    /// Among the pipeline's descendants.
    position: usize,
}

impl StageInfo<'_> {
    pub fn words(&self) -> Arc<[u32]> {
        match self.info.child("module").map(|module| module.get("code")) {
            Some(Value::Code(words)) => Arc::clone(words),
            _ => Arc::default(),
        }
    }

    pub fn entry(&self) -> &str {
        match self.info.get("name") {
            Value::Text(name) => name,
            _ => "",
        }
    }

    /// Later stages have higher ranks.
    pub fn rank(&self) -> usize {
        let rank = STAGES.iter().position(|row| self.info.says("stage", row.1));
        rank.unwrap_or(STAGES.len())
    }

    pub fn model(&self) -> Option<ExecutionModel> {
        STAGES.get(self.rank()).map(|row| row.0)
    }

    pub fn name(&self) -> String {
        (self.model()).map_or_else(|| self.info.spell("stage"), |model| format!("{model:?}"))
    }

    /// As glslang names its files.
    pub fn extension(&self) -> &'static str {
        STAGES.get(self.rank()).map_or("stage", |row| row.2)
    }

    /// Each `SpecId` with the bytes of its value. `None` if one lies outside the data.
    pub fn constants(&self) -> Option<Vec<(u32, Vec<u8>)>> {
        let Some(constants) = self.info.child("specializationInfo") else {
            return Some(Vec::new());
        };
        let data = match constants.get("data") {
            Value::Bytes(data) => &data[..],
            _ => &[],
        };
        let value = |entry: &Struct| {
            let from = data.get(entry.number("offset") as usize..)?;
            let bytes = from.get(..usize::try_from(entry.get("size").bits()).ok()?)?;
            Some((entry.number("constantID"), bytes.to_vec()))
        };
        constants.children("mapEntries").map(value).collect()
    }
}

impl Pipeline {
    /// Its own create info, then those of its libraries.
    pub fn parts(&self) -> Vec<&Struct> {
        let mut all = self.info.descendants();
        all.retain(|it| is_pipeline(it));
        all
    }

    /// In the order in which data flows.
    pub fn stages(&self) -> Vec<StageInfo<'_>> {
        let all = self.info.descendants();
        let mut stages = Vec::new();
        for owner in self.parts() {
            for info in owner.children("stages").chain(owner.child("stage")) {
                let position = all.iter().position(|it| std::ptr::eq(*it, info));
                stages.extend(position.map(|position| StageInfo {
                    info,
                    owner,
                    position,
                }));
            }
        }
        stages.sort_by_key(StageInfo::rank);
        stages
    }

    /// Such as "Vertex, Fragment".
    pub fn stage_names(&self) -> String {
        let mut stages = self.stages();
        stages.sort_by_key(|stage| stage.position);
        match Vec::from_iter(stages.iter().map(StageInfo::name)).join(", ") {
            none if none.is_empty() => "no stage".to_owned(),
            names => names,
        }
    }

    /// With another module in the stage that has this index in [`Self::stages`].
    pub fn with_module(&self, index: usize, words: &[u32]) -> Pipeline {
        let stage = self.stages()[index].info;
        self.with_replaced(stage, &stage.clone().with("module", module_info(words)))
    }

    /// Wherever it stands, so that libraries which share it still agree.
    pub fn with_replaced(&self, old: &Struct, new: &Struct) -> Pipeline {
        let mut pipeline = self.clone();
        for root in [
            &mut pipeline.info,
            &mut pipeline.features,
            &mut pipeline.application,
        ] {
            root.change_all(&mut |it| {
                if it == old {
                    *it = new.clone();
                }
            });
        }
        pipeline
    }

    /// A member such as `rasterizationState`, of whichever part has it.
    pub fn state(&self, key: &str) -> Option<&Struct> {
        self.parts().into_iter().find_map(|part| part.child(key))
    }

    pub fn is_dynamic(&self, state: &str) -> bool {
        let lists = self
            .parts()
            .into_iter()
            .filter_map(|it| it.child("dynamicState"));
        (lists.flat_map(|list| list.get("dynamicState").items())).any(|it| *it == vk(state).into())
    }

    /// With these bits of `VkPipelineCreateFlags`, also in its libraries.
    pub fn with_flags(&self, bits: u32) -> Pipeline {
        let mut pipeline = self.clone();
        pipeline.info.change_all(&mut |info| {
            if info.has_pipeline_flags() {
                info.set("flags", info.get("flags").bits() | u64::from(bits));
            }
        });
        pipeline
    }

    pub fn is_library(&self) -> bool {
        let flags = self.info.next("VkPipelineCreateFlags2CreateInfoKHR");
        (flags.unwrap_or(&self.info)).has_flag("flags", "VK_PIPELINE_CREATE_LIBRARY_BIT_KHR")
    }
}

impl Struct {
    pub fn has_pipeline_flags(&self) -> bool {
        is_pipeline(self) || self.is("VkPipelineCreateFlags2CreateInfoKHR")
    }
}

fn is_pipeline(info: &Struct) -> bool {
    Tag::of(info).is_some_and(|tag| tag.handle == "VkPipeline")
}

/// The subpass that a pipeline or a library is for, unless it renders dynamically.
pub fn subpass(part: &Struct) -> Option<&Struct> {
    (part.child("renderPass")?.children("subpasses")).nth(part.number("subpass") as usize)
}

pub fn view_mask(part: &Struct) -> u32 {
    let Some(pass) = part.child("renderPass") else {
        let rendering = part.next("VkPipelineRenderingCreateInfo");
        return rendering.map_or(0, |it| it.number("viewMask"));
    };
    let masks = pass.next("VkRenderPassMultiviewCreateInfo");
    match masks.and_then(|it| {
        it.get("viewMasks")
            .items()
            .get(part.number("subpass") as usize)
    }) {
        Some(mask) => mask.bits() as u32,
        None => subpass(part).map_or(0, |it| it.number("viewMask")),
    }
}

pub fn module_info(words: &[u32]) -> Struct {
    Struct::new("VkShaderModuleCreateInfo").with("code", Value::Code(words.into()))
}

/// `None` for no constants.
pub fn specialisation_info(constants: &[(u32, Vec<u8>)]) -> Option<Struct> {
    let (mut entries, mut data) = (Vec::new(), Vec::new());
    for (id, value) in constants {
        // Drivers read each value in place.
        data.resize(data.len().next_multiple_of(value.len().max(1)), 0);
        let entry = Struct::new("VkSpecializationMapEntry").with("constantID", *id);
        entries.push((entry.with("offset", data.len() as u64)).with("size", value.len() as u64));
        data.extend(value);
    }
    let info = Struct::new("VkSpecializationInfo").with("data", Value::Bytes(data));
    (!entries.is_empty()).then(|| info.with("mapEntries", entries))
}
