//! The JSON report. Its fields are a promise, so they are spelled out here and not derived from
//! the reducer's types.

use serde_json::{Value, json};

use super::{PipelineState, Report};
use crate::interpreter::{Mismatch, Place};
use crate::khronos::{Release, Rules};
use crate::pipeline::Resource;
use crate::reducer::{PassGain, Size};
use crate::rules::Standard;

/// Rises when a field goes or changes its meaning, and not when one is added.
const VERSION: u32 = 1;

impl Report {
    pub(super) fn to_json(&self) -> String {
        let (reduced, confidence) = (&self.reduced, self.confidence);
        let history = reduced
            .history
            .iter()
            .map(|&(tests, best)| json!({ "tests": tests, "size": size(best) }));
        let others = self.others.iter().map(
            |(signature, path)| json!({ "signature": signature, "module": path.to_string_lossy() }),
        );
        let report = json!({
            "version": VERSION,
            "input": self.input.to_string_lossy(),
            "output": self.output.to_string_lossy(),
            "test": self.test,
            "reduced_command": self.short_command.as_ref().map(|it| &it.line),
            "signature": self.signature,
            "pipeline": self.pipeline.as_ref().map(PipelineState::to_json),
            "inputs": self.inputs.as_ref().map(|path| path.to_string_lossy()),
            "mismatches": self.disagreement.as_deref().map(|found| json!({
                "count": found.count,
                "fault": found.fault.as_ref().map(ToString::to_string),
                "first": found.first.iter().map(mismatch).collect::<Value>(),
            })),
            "other_failures": others.collect::<Value>(),
            "validator_arguments": self.standard.as_ref().and_then(Standard::passed_rules).map(Rules::arguments),
            "spirv_tools": self.validator.map(|Release(year, number)| format!("{year}.{number}")),
            "jobs": self.jobs,
            "timeout_seconds": self.timeout.map(|timeout| timeout.as_secs_f64()),
            "before": size(reduced.before),
            "after": size(reduced.after),
            "tests": reduced.tests,
            "timeouts": reduced.timeouts,
            "seconds": self.elapsed.as_secs_f64(),
            "interrupted": self.interrupted,
            "complete": !reduced.stopped && confidence.abandoned == 0,
            "confirmed": confidence.is_confirmed.then_some(true),
            "flaky": confidence.is_flaky,
            "bug_rate": confidence.with_bug.rate(),
            "accident_rate": confidence.without_bug.rate(),
            "passes": reduced.passes.iter().map(pass).collect::<Value>(),
            "history": history.collect::<Value>(),
        });
        format!("{report:#}\n")
    }
}

fn mismatch(mismatch: &Mismatch) -> Value {
    let place = match mismatch.place {
        Place::Buffer { resource, offset } => match resource {
            Resource::Bound(binding) => json!({
                "set": binding.set,
                "binding": binding.binding,
                "element": binding.element,
                "offset": offset,
            }),
            Resource::Addressed(id) => json!({ "addressed_buffer": id, "offset": offset }),
            Resource::PushConstants => json!({ "offset": offset }),
        },
        Place::Texel {
            binding,
            z,
            y,
            x,
            component,
        } => json!({
            "set": binding.set,
            "binding": binding.binding,
            "element": binding.element,
            "x": x, "y": y, "z": z, "component": component,
        }),
        Place::Pixel {
            location,
            y,
            x,
            component,
        } => json!({ "location": location, "x": x, "y": y, "component": component }),
    };
    json!({ "place": place, "expected": mismatch.expected, "actual": mismatch.actual })
}

fn size(size: Size) -> Value {
    json!({ "instructions": size.instructions, "bytes": size.bytes })
}

fn pass(pass: &PassGain) -> Value {
    json!({
        "name": pass.name,
        "candidates": pass.candidates,
        "invalid": pass.invalid,
        "tests": pass.tests,
        "steps": pass.steps,
        "gain": { "instructions": pass.instructions, "bytes": pass.bytes },
    })
}
