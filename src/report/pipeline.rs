//! What a report says of a result that is a pipeline.

use serde_json::{Value, json};

use crate::khronos::Tools;
use crate::pipeline::description::Pipeline;
use crate::pipeline::rules::PipelineRules;

pub struct PipelineState {
    pub stages: Vec<String>,
    /// What the stages could do without. A complete reduction has lost the bug without each.
    pub needs: Vec<String>,
}

impl PipelineState {
    /// `None` for a module.
    pub fn of(words: &[u32], tools: &Tools) -> Option<Self> {
        let pipeline = Pipeline::in_words(words)?;
        let is_lawless = !PipelineRules::hold_for(&pipeline, tools);
        let mut needs = Vec::new();
        for step in pipeline.simplifications() {
            let is_new = !step.is_shortcut && !needs.contains(&step.what);
            if is_new && (is_lawless || PipelineRules::hold_for(&pipeline.simplified(&step), tools))
            {
                needs.push(step.what);
            }
        }
        let stages = pipeline.stages().iter().map(|stage| stage.name()).collect();
        Some(PipelineState { stages, needs })
    }

    /// The state is needed only if the reduction has come to its end.
    pub fn lines(&self, is_complete: bool) -> Vec<String> {
        let label = if is_complete { "Needs" } else { "Has" };
        let needs = self.needs.iter().map(|state| format!("{label}: {state}"));
        let plain =
            (self.needs.is_empty()).then(|| "Needs: no state but what its stages use".to_owned());
        let stages = format!("Stages: {}", self.stages.join(", "));
        [stages].into_iter().chain(needs).chain(plain).collect()
    }

    pub fn to_json(&self) -> Value {
        json!({ "stages": self.stages, "needs": self.needs })
    }
}

/// The listing of a module, or those of a pipeline's stages, each under its name.
pub fn listings<E>(words: &[u32], list: impl Fn(&[u32]) -> Result<String, E>) -> Result<String, E> {
    let Some(pipeline) = Pipeline::in_words(words) else {
        return list(words);
    };
    let stages = pipeline.stages().into_iter();
    let stages = stages.map(|it| Ok(format!("; The {} stage\n{}", it.name(), list(&it.words())?)));
    Ok(stages.collect::<Result<Vec<_>, E>>()?.join("\n"))
}
