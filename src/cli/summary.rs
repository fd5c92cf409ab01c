//! The lines that end a run.

use crate::report::Report;

pub fn summary(report: &Report) -> String {
    let outcome = report.outcome;
    let (before, after) = (outcome.before, outcome.after);
    let verb = if outcome.stopped {
        "Interrupted after reducing"
    } else {
        "Reduced"
    };
    let smaller = 100.0 * (1.0 - after.bytes as f64 / before.bytes as f64);
    let timeouts = match outcome.timeouts {
        0 => String::new(),
        count => format!(", {count} timed out"),
    };
    [
        format!(
            "{verb} {} instructions to {} ({} bytes to {}, {smaller:.1}% smaller)",
            before.instructions, after.instructions, before.bytes, after.bytes
        ),
        format!(
            "Tests: {} in {:.1} s{timeouts}",
            report.tests(),
            report.elapsed.as_secs_f64()
        ),
        format!("Result: {}", report.output.display()),
    ]
    .join("\n")
}
