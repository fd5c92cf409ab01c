//! What every subcommand that starts processes needs.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use super::error::{CliError, system};
use super::print;
use crate::formats;
use crate::khronos::Tools;
use crate::process::{Cancel, Interrupts, Janitor};

pub struct Context {
    /// Cancelled by a signal.
    pub abort: Cancel,
    pub tools: Arc<Tools>,
    /// These go on working after a signal, so that the result can still be written as assembly.
    pub saving_tools: Tools,
}

impl Context {
    /// Runs `work` with signals turned into cancellation, and gives the exit code.
    pub fn run(work: impl FnOnce(&Context) -> Result<u8, CliError>) -> ExitCode {
        let mut interrupts = None;
        let prepare_and_work = || {
            let abort = Cancel::default();
            interrupts =
                Some(Interrupts::forward_to(abort.clone()).map_err(system("handle signals"))?);
            let executable = std::env::current_exe().map_err(system("find our own executable"))?;
            let _janitor =
                Janitor::start(&executable).map_err(system("start the clean-up process"))?;
            let tools = Arc::new(Tools::with_worker(executable.clone()).stopped_by(abort.clone()));
            work(&Context {
                abort,
                tools,
                saving_tools: Tools::with_worker(executable),
            })
        };
        let code = prepare_and_work().unwrap_or_else(|error| fail(&error));
        ExitCode::from(
            interrupts
                .as_ref()
                .and_then(Interrupts::exit_code)
                .unwrap_or(code),
        )
    }

    /// Runs `work` on the module in a file. The file is read first, while a signal may still simply
    /// end us: a pipe can keep us waiting, and there are no children yet.
    pub fn run_on(
        input: &Path,
        work: impl FnOnce(&Context, Vec<u32>) -> Result<u8, CliError>,
    ) -> ExitCode {
        match read(input) {
            Ok(bytes) => Self::run(|context| work(context, context.decode(input, &bytes)?)),
            Err(error) => fail(&error).into(),
        }
    }

    pub fn load(&self, path: &Path) -> Result<Vec<u32>, CliError> {
        self.decode(path, &read(path)?)
    }

    fn decode(&self, path: &Path, bytes: &[u8]) -> Result<Vec<u32>, CliError> {
        formats::decode(bytes, &self.tools).map_err(|cause| CliError::Format {
            path: path.to_owned(),
            cause,
        })
    }
}

fn read(path: &Path) -> Result<Vec<u8>, CliError> {
    formats::read(path).map_err(|cause| CliError::Read {
        path: path.to_owned(),
        cause,
    })
}

fn fail(error: &CliError) -> u8 {
    print::status(&format!("error: {error}"));
    error.exit_code()
}
