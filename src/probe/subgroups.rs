//! Asks a device how it divides a workgroup into subgroups.

use std::time::Duration;

use super::answer::Answer;
use super::order::Target;
use super::parent::{Probe, ProbeError};
use crate::analysis::Analysis;
use crate::interpreter;
use crate::khronos::Tools;
use crate::pipeline::{Inputs, Subgroups};

const LIMIT: Duration = Duration::from_secs(60);

/// The size of the module's workgroups, if it could tell how they are divided.
pub fn divided_workgroup(module: &Analysis, inputs: &Inputs) -> Option<[u32; 3]> {
    Subgroups::matter_to(module).then(|| interpreter::workgroup_size(module, inputs))?
}

impl Probe<'_> {
    /// Without `size`, subgroups have the device's own. If the device cannot say, its answer is why.
    pub fn subgroups(
        &self,
        workgroup: [u32; 3],
        size: Option<u32>,
        target: &Target,
        tools: &Tools,
    ) -> Result<Result<Subgroups, Answer>, ProbeError> {
        let question = Subgroups::question(workgroup, size, tools);
        let (words, inputs) = question.map_err(|why| ProbeError::Failed(why.to_string()))?;
        let (reply, results) = self.run(&words, &inputs, target, LIMIT)?;
        Ok(
            match (
                results.map(|it| Subgroups::from_answer(workgroup, &it)),
                size,
            ) {
                (Some(Some(found)), Some(size)) if found.size != size => Err(Answer::Lacks(
                    format!("subgroups of {size} (it has {})", found.size),
                )),
                (Some(Some(found)), _) => Ok(found),
                (Some(None), _) => Err(Answer::Unhandled(format!(
                    "the device's subgroup built-ins contradict each other in a workgroup of {workgroup:?}"
                ))),
                (None, _) => Err(reply.answer),
            },
        )
    }
}
