//! What a report says of a result that is a pipeline.

use serde_json::{Value, json};

use crate::khronos::Tools;
use crate::pipeline::description::Pipeline;
use crate::pipeline::rules::PipelineRules;

pub struct PipelineState {
    pub stages: Vec<String>,
    /// What the stages could do without.
    pub state: Vec<String>,
    /// Whether the search of the state came to its end, and so lost the bug without each.
    pub is_searched: bool,
}

impl PipelineState {
    /// `None` for a module.
    pub fn of(words: &[u32], is_searched: bool, tools: &Tools) -> Option<Self> {
        let pipeline = Pipeline::in_words(words)?;
        let is_lawless = !PipelineRules::hold_for(&pipeline, tools);
        let mut state = Vec::new();
        for step in pipeline.simplifications() {
            let is_new = !step.is_shortcut && !state.contains(&step.what);
            if is_new && (is_lawless || PipelineRules::hold_for(&pipeline.simplified(&step), tools))
            {
                state.push(step.what);
            }
        }
        let stages = pipeline.stages().iter().map(|stage| stage.name()).collect();
        Some(PipelineState {
            stages,
            state,
            is_searched,
        })
    }

    pub fn lines(&self) -> Vec<String> {
        let label = if self.is_searched { "Needs" } else { "Has" };
        let state = self.state.iter().map(|state| format!("{label}: {state}"));
        let plain =
            (self.state.is_empty()).then(|| format!("{label}: no state but what its stages use"));
        let stages = format!("Stages: {}", self.stages.join(", "));
        [stages].into_iter().chain(state).chain(plain).collect()
    }

    pub fn to_json(&self) -> Value {
        let needs = self.is_searched.then_some(&self.state);
        json!({ "stages": self.stages, "has": self.state, "needs": needs })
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
