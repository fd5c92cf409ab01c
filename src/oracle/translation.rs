//! Compares a module with what a tool has made of it, both in the interpreter.

use super::Disagreement;
use crate::analysis::Analysis;
use crate::interpreter::{self, Execution, Stop, Undefined};
use crate::ir::Module;
use crate::pipeline::Inputs;
use crate::process::Cancel;

/// A translation is endless once it has run this many times as long as the original, and some more.
const STEP_FACTOR: u64 = 1000;
const SPARE_STEPS: u64 = 1_000_000;
/// The same where that would pass the limit on steps.
const LEAST_FACTOR: u64 = 20;

/// `None` if the translation gives nothing that `expected`, the run of `original`, rules out. It fails
/// if the interpreter cannot tell.
pub fn compare_translation(
    (original, mut expected): (&Analysis, Execution),
    translation: &[u32],
    inputs: &Inputs,
    step_limit: u64,
    mut cancel: &Cancel,
) -> Result<Option<Disagreement>, Stop> {
    let module = Module::from_words(translation).map_err(|why| Stop::Unfit(why.to_string()))?;
    let module = Analysis::new(module);
    // A way through GLSL leaves one entry point, called `main`.
    let first = || original.entry_points().next().and_then(|(_, it)| it.text());
    let entry =
        (inputs.entry.clone().or_else(first)).filter(|_| module.entry_points().count() != 1);
    // Both get the original's defaults, whatever became of its types.
    let inputs = inputs
        .completed(original)
        .map_err(|why| Stop::Unfit(why.to_string()))?;
    let inputs = Inputs {
        entry,
        ..inputs.into_owned()
    };
    let limit = (expected
        .steps
        .saturating_mul(STEP_FACTOR)
        .saturating_add(SPARE_STEPS))
    .min(step_limit.max(expected.steps.saturating_mul(LEAST_FACTOR)));
    let found = match interpreter::run(&module, &inputs, limit, &mut cancel) {
        Ok(mut actual) => {
            let inputs = inputs
                .completed(&module)
                .map_err(|why| Stop::Unfit(why.to_string()))?;
            actual.align(&expected, &inputs);
            expected.align(&actual, &inputs);
            Disagreement::new(
                expected.mismatches_of(&actual),
                expected.results,
                actual.results,
            )
        }
        Err(stop) if is_a_fault(&stop) && !expected.is_presumed() => {
            Some(Disagreement::of_fault(stop))
        }
        Err(stop) => return Err(stop),
    };
    Ok(found.map(|found| Disagreement {
        translation: Some(translation.to_vec()),
        ..found
    }))
}

/// A tool may regroup floats and reshape control flow. What the interpreter can then no longer
/// promise is no fault of the tool's.
fn is_a_fault(stop: &Stop) -> bool {
    use Undefined::*;
    match stop {
        Stop::Undefined { cause, .. } => !matches!(
            cause,
            Rounding | NotFinite | RelaxedRange | Reconvergence | DivergentDerivative
        ),
        Stop::Endless(_) => true,
        Stop::Unsupported(_) | Stop::Unfit(_) | Stop::Interrupted => false,
    }
}
