//! The lines that end a run.

use crate::report::Report;

const SHOWN_MISMATCHES: usize = 4;

/// For a run that could have used the flag.
pub const COMMAND_HINT: &str = "--reduce-command finds the options of the command that a bug needs";

pub fn summary(report: &Report) -> String {
    let reduced = &report.reduced;
    let (before, after) = (reduced.before, reduced.after);
    let verb = if report.interrupted {
        "Interrupted after reducing"
    } else if reduced.stopped {
        "Stopped at the limit after reducing"
    } else {
        "Reduced"
    };
    let smaller = 100.0 * (1.0 - after.bytes as f64 / before.bytes as f64);
    let timeouts = match reduced.timeouts {
        0 => String::new(),
        count => format!(", {count} timed out"),
    };
    let others = report.others.iter().map(|(signature, path)| {
        format!("Another failure, saved as {}: {signature}", path.display())
    });
    [
        format!(
            "{verb} {} instructions to {} ({} bytes to {}, {smaller:.1}% smaller)",
            before.instructions, after.instructions, before.bytes, after.bytes
        ),
        format!(
            "Tests: {} in {:.1} s{timeouts}",
            reduced.tests,
            report.elapsed.as_secs_f64()
        ),
        format!("Result: {}", report.output.display()),
    ]
    .into_iter()
    .chain((report.short_command.as_ref()).map(|it| format!("Command: {}", it.line)))
    .chain((report.confidence.flakiness()).map(|rates| format!("Flaky: {rates}")))
    .chain((report.inputs.as_ref()).map(|path| format!("Inputs: {}", path.display())))
    .chain((report.disagreement.as_ref()).map(|found| found.describe(SHOWN_MISMATCHES)))
    .chain((report.pipeline.iter()).flat_map(|state| state.lines()))
    .chain(others)
    .collect::<Vec<_>>()
    .join("\n")
}

/// Reasons to doubt the result.
pub fn warnings(report: &Report) -> impl Iterator<Item = String> {
    // Only built-in tests have a signature, and --check is not for them.
    let trivial = match report.signature {
        Some(_) => {
            "the result is a trivial module, so the cause is either the input's header, such as its version, or not the input at all; check the arguments"
        }
        None => {
            "the result is a trivial module, so the test probably accepts anything; --check will tell"
        }
    };
    let abandoned = report.confidence.abandoned;
    let slow = format!(
        "the run is not complete: {abandoned} candidates timed out twice, and were left out; if they are not endless, raise --timeout or lower -j, and --resume"
    );
    let trivial = report.reduced.is_trivial.then(|| trivial.to_owned());
    trivial.into_iter().chain((abandoned > 0).then_some(slow))
}
