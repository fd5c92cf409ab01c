//! `spv-reduce probe` on a Fossilize archive: a verdict for each pipeline.

use super::args::ProbeArgs;
use super::error::CliError;
use super::print;
use crate::pipeline::archive::{Archive, ArchiveError};
use crate::pipeline::description::Pipeline;
use crate::probe::{Answer, Target};
use crate::session::{self, Context, SessionError};

/// Exits as for the first pipeline that is not built. `probe` shows one, and labels its verdict.
pub fn run(
    mut archive: Archive,
    args: &ProbeArgs,
    context: &Context,
    probe: impl Fn(&Pipeline, &str) -> Result<u8, CliError>,
) -> Result<u8, CliError> {
    let target = args.pipeline.over(Target::default());
    let mut first_failure = 0;
    for hash in session::choose_pipelines(&archive, args.hash, &target)? {
        if context.abort.is_cancelled() {
            break;
        }
        let label = format!("{hash} ");
        let code = match archive.pipeline(hash) {
            Ok(pipeline) => probe(&pipeline, &label)?,
            Err(ArchiveError::Unhandled(cause)) => {
                let answer = Answer::Unhandled(cause);
                print::result(&format!("{label}{answer}"));
                answer.exit_code()
            }
            Err(damage) => CliError::from(SessionError::Pipeline(hash, damage)).show(),
        };
        first_failure = if first_failure == 0 {
            code
        } else {
            first_failure
        };
    }
    Ok(first_failure)
}
