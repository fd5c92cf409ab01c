//! Everything that can end the command without a result.

use std::io;
use std::path::PathBuf;

use crate::formats::{DecodeError, WriteError};
use crate::khronos::ToolError;
use crate::oracle::OracleError;
use crate::passes::UnknownPass;
use crate::pipeline::InputsError;
use crate::reducer::ReduceError;
use crate::start::StartError;
use crate::triage::TriageError;

#[derive(Debug, thiserror::Error)]
pub enum CliError {
    #[error(transparent)]
    UnknownPass(#[from] UnknownPass),
    #[error("the {writer} {path:?} would overwrite the {victim}")]
    Overwrite {
        writer: &'static str,
        path: PathBuf,
        victim: &'static str,
    },
    #[error("cannot read {path:?}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    #[error("{path:?} is not a SPIR-V module: {cause}")]
    Format { path: PathBuf, cause: DecodeError },
    #[error("cannot use the inputs in {path:?}: {cause}")]
    Inputs { path: PathBuf, cause: InputsError },
    #[error("cannot use the folder {path:?}: {cause}")]
    Folder { path: PathBuf, cause: io::Error },
    #[error(
        "cannot write the module as assembly; choose an output that does not end in .spvasm: {0}"
    )]
    Disassembly(ToolError),
    #[error("the validator does not accept the input (--no-validate does without one): {0}")]
    Refused(String),
    #[error("cannot start the validator {command:?}: {cause}")]
    NoValidator { command: String, cause: String },
    #[error(transparent)]
    Reduce(ReduceError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Oracle(#[from] OracleError),
    #[error("{0}{advice}", advice = start_advice(.0))]
    Start(#[from] StartError),
    #[error("{cause}\nthe best result so far is in {output:?}")]
    Midway { cause: ReduceError, output: PathBuf },
    #[error(transparent)]
    Triage(#[from] TriageError),
    #[error("{0}")]
    Driver(String),
    #[error("{0}")]
    Usage(String),
    #[error("cannot {task}: {cause}")]
    System {
        task: &'static str,
        cause: io::Error,
    },
}

fn start_advice(error: &StartError) -> &'static str {
    if error.is_validators_doing() {
        "\n--no-validate reduces it as it is; --validator CMD uses another validator, such as a newer spirv-val"
    } else {
        ""
    }
}

impl CliError {
    /// 2 for a mistake in the arguments, as clap has it, and otherwise 1.
    pub fn exit_code(&self) -> u8 {
        match self {
            CliError::UnknownPass(_)
            | CliError::Start(StartError::Target(_))
            | CliError::Triage(
                TriageError::OtherTest { .. }
                | TriageError::OtherProgram { .. }
                | TriageError::Occupied(_),
            )
            | CliError::Usage(_)
            | CliError::Overwrite { .. }
            | CliError::Oracle(OracleError::Syntax(_)) => 2,
            _ => 1,
        }
    }
}

pub fn system(task: &'static str) -> impl Fn(io::Error) -> CliError {
    move |cause| CliError::System { task, cause }
}
