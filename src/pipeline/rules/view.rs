//! The stages of a described pipeline, read and specialised.

use std::ops::Deref;

use spirv::ExecutionModel;

use super::unfit::{Unfit, demand};
use crate::pipeline::description::{Pipeline, Struct};
use crate::pipeline::parts::{StageInfo, stage_flag};
use crate::pipeline::shader::Shader;
use crate::pipeline::specialise;

pub struct View<'a> {
    pub pipeline: &'a Pipeline,
    /// In the order in which data flows.
    pub stages: Vec<StageView<'a>>,
}

pub struct StageView<'a> {
    pub info: &'a Struct,
    /// The pipeline or the library that lists it.
    pub owner: &'a Struct,
    pub shader: Shader,
}

impl<'a> View<'a> {
    pub fn new(pipeline: &'a Pipeline) -> Result<Self, Unfit> {
        let stages = pipeline.stages().into_iter().map(StageView::new);
        let stages = stages.collect::<Result<_, _>>()?;
        Ok(View { pipeline, stages })
    }

    pub fn stage(&self, model: ExecutionModel) -> Option<&StageView<'a>> {
        self.stages.iter().find(|stage| stage.model == model)
    }
}

impl<'a> StageView<'a> {
    fn new(stage: StageInfo<'a>) -> Result<Self, Unfit> {
        let (StageInfo { info, owner, .. }, name) = (stage, stage.name());
        if stage.model().is_none() || info.child("module").is_none() {
            let cause = format!("a {name} stage is of an unknown kind, or has no module");
            return Err(Unfit::Unhandled(cause));
        }
        let fits = |model| stage_flag(model) == info.number("stage");
        let mut shader = Shader::new(&stage.words(), Some(stage.entry()), fits)?;
        demand!(
            fits(shader.model),
            "the {name} stage has a {:?} entry point",
            shader.model
        );
        let constants = stage.constants().ok_or_else(|| {
            Unfit::Invalid(format!(
                "a constant of the {name} stage lies outside its data"
            ))
        })?;
        let constants = specialise::fit(&shader.module, &constants.into_iter().collect())?;
        shader.integers = specialise::integers(&shader.module, &constants);
        Ok(StageView {
            info,
            owner,
            shader,
        })
    }

    pub fn flag(&self) -> u32 {
        self.info.number("stage")
    }

    pub fn required_subgroup_size(&self) -> Option<u32> {
        let required = self
            .info
            .next("VkPipelineShaderStageRequiredSubgroupSizeCreateInfo");
        required.map(|it| it.number("requiredSubgroupSize"))
    }

    pub fn has_full_subgroups(&self) -> bool {
        let full = "VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT";
        self.info.has_flag("flags", full)
    }

    pub fn allows_varying_subgroups(&self) -> bool {
        let varying = "VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT";
        self.info.has_flag("flags", varying)
    }
}

impl Deref for StageView<'_> {
    type Target = Shader;

    fn deref(&self) -> &Shader {
        &self.shader
    }
}
