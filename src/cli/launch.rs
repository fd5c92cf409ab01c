//! Runs a subcommand with signals turned into cancellation, and gives its exit code.

use std::path::Path;
use std::process::ExitCode;

use super::error::CliError;
use super::print;
use crate::formats::Decoded;
use crate::khronos::Rules;
use crate::process::{Cancel, Interrupts, Janitor};
use crate::session::{self, Context, system};

pub fn run(work: impl FnOnce(&Context) -> Result<u8, CliError>) -> ExitCode {
    let mut interrupts = None;
    let prepare_and_work = || {
        let abort = Cancel::default();
        interrupts = Some(Interrupts::forward_to(abort.clone()).map_err(system("handle signals"))?);
        let executable = std::env::current_exe().map_err(system("find our own executable"))?;
        let _janitor = Janitor::start(&executable).map_err(system("start the clean-up process"))?;
        work(&Context::new(Some(executable), abort))
    };
    let code = prepare_and_work().unwrap_or_else(CliError::show);
    let signalled = interrupts.as_ref().and_then(Interrupts::exit_code);
    signalled.unwrap_or(code).into()
}

/// Runs `work` on the module in a file. The file is read first, while a signal may still simply
/// end us: a pipe can keep us waiting, and there are no children yet.
pub fn run_on(
    input: &Path,
    work: impl FnOnce(&Context, Vec<u32>) -> Result<u8, CliError>,
) -> ExitCode {
    match session::read(input) {
        Ok(bytes) => run(|context| work(context, decode(input, &bytes, context)?)),
        Err(error) => CliError::from(error).show().into(),
    }
}

pub fn decode(input: &Path, bytes: &[u8], context: &Context) -> Result<Vec<u32>, CliError> {
    let Decoded { words, notes } = context.decode(input, bytes, &Rules::universal())?;
    notes.iter().for_each(|note| print::status(note));
    Ok(words)
}
