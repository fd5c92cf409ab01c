//! What the oracles share that hold something to the interpreter's run of a candidate.

use std::sync::{Arc, Mutex};

use super::Disagreement;
use super::outputs::Outputs;
use crate::analysis::Analysis;
use crate::interpreter::{self, Execution, STEP_LIMIT, Stop};
use crate::ir::Module;
use crate::pipeline::Inputs;
use crate::process::{Cancel, locked};

/// Disagreements hold pictures, so fewer are remembered the larger those are.
const REMEMBERED_PIXELS: usize = 1 << 20;
const FEWEST_REMEMBERED: usize = 8;

pub struct Reference {
    inputs: Mutex<Arc<Inputs>>,
    pub found: Outputs<Arc<Disagreement>>,
}

impl Reference {
    pub fn new(inputs: Inputs) -> Self {
        let pixels = inputs.size[0] as usize * inputs.size[1] as usize;
        Self {
            inputs: Mutex::new(Arc::new(inputs)),
            found: Outputs::at_most((REMEMBERED_PIXELS / pixels.max(1)).max(FEWEST_REMEMBERED)),
        }
    }

    pub fn inputs(&self) -> Arc<Inputs> {
        Arc::clone(&locked(&self.inputs))
    }

    pub fn use_inputs(&self, inputs: &Inputs) {
        *locked(&self.inputs) = Arc::new(inputs.clone());
    }

    pub fn description(&self, words: &[u32]) -> Option<String> {
        Some(self.found.latest(words)?.describe(usize::MAX) + "\n")
    }
}

pub fn analyse(words: &[u32]) -> Result<Analysis, Stop> {
    let module = Module::from_words(words).map_err(|why| Stop::Unfit(why.to_string()))?;
    Ok(Analysis::new(module))
}

pub fn interpret(
    module: &Analysis,
    inputs: &Inputs,
    mut cancel: &Cancel,
) -> Result<Execution, Stop> {
    interpreter::run(module, inputs, STEP_LIMIT, &mut cancel)
}

/// Why there is no disagreement with `expected`, whose runner is `subject`.
pub fn agreement(subject: &str, expected: &Execution) -> String {
    if expected.results.buffers.is_empty() && expected.results.pictures.is_empty() {
        "it has no storage buffer or colour output, so there is nothing to compare".to_owned()
    } else if expected.is_presumed() {
        "its course hangs on an infinity or on the sign of a zero, so Vulkan promises none of its results".to_owned()
    } else {
        format!(
            "{subject} agrees with the interpreter; if the bug needs certain data, give it with --inputs"
        )
    }
}
