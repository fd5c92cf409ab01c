//! Everything that can end a reduction without a result.

use std::io;
use std::path::PathBuf;

use super::limits::LimitError;
use crate::formats::{DecodeError, WriteError};
use crate::interpreter::Stop;
use crate::ir::ParseError;
use crate::khronos::{ToolError, UnknownRules};
use crate::oracle::{ArgumentError, OracleError};
use crate::passes::UnknownPass;
use crate::pipeline::archive::{ArchiveError, ObjectHash};
use crate::pipeline::rules::Unfit;
use crate::pipeline::{InputsError, PlanError};
use crate::probe::ProbeError;
use crate::reducer::{ReduceError, TargetError};

#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error(transparent)]
    Arguments(#[from] ArgumentError),
    #[error(transparent)]
    UnknownPass(#[from] UnknownPass),
    #[error(transparent)]
    UnknownRules(#[from] UnknownRules),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error("the {writer} {path:?} would overwrite the {victim}")]
    Overwrite {
        writer: &'static str,
        path: PathBuf,
        victim: &'static str,
    },
    #[error("another run is writing {0:?}; wait for it, or choose another output with -o")]
    InUse(PathBuf),
    #[error("cannot read {path:?}: {cause}")]
    Read { path: PathBuf, cause: io::Error },
    #[error("{path:?} is not a SPIR-V module: {cause}")]
    Format { path: PathBuf, cause: DecodeError },
    #[error("cannot read {0:?}: {1}")]
    Archive(PathBuf, ArchiveError),
    #[error("cannot read the pipeline {0}: {1}")]
    Pipeline(ObjectHash, ArchiveError),
    #[error(
        "the archive holds no pipeline; Fossilize's layer leaves out one that fails, unless FOSSILIZE_DUMP_SYNC=1"
    )]
    NoPipeline,
    #[error("cannot write the C program {0:?}: {1}")]
    CProgram(PathBuf, Unfit),
    /// A flag does not fit the input.
    #[error("{0}")]
    Misused(String),
    #[error("cannot use the inputs in {path:?}: {cause}")]
    Inputs { path: PathBuf, cause: InputsError },
    #[error("a report's name must end in .json, .md, .html, .c or .amber, which {0:?} does not")]
    ReportName(PathBuf),
    #[error("cannot write the Amber script {path:?}: {cause}")]
    Amber { path: PathBuf, cause: String },
    #[error("cannot use the folder {path:?}: {cause}")]
    Folder { path: PathBuf, cause: io::Error },
    #[error("cannot use the pattern: {0}")]
    Pattern(#[from] regex::Error),
    #[error("the input is not a SPIR-V module: {0}")]
    Malformed(#[from] ParseError),
    #[error("the input is beyond a limit: {0}")]
    Limit(#[from] LimitError),
    #[error("the input is not valid under the rules of {rules}:\n{message}")]
    Invalid { rules: String, message: String },
    #[error("cannot validate the input: {0}")]
    Validator(ToolError),
    #[error("the validator does not accept the input (--no-validate does without one): {0}")]
    Refused(String),
    #[error("cannot start the validator {command:?}: {cause}")]
    NoValidator { command: String, cause: String },
    #[error("the input has undefined behaviour: {0}")]
    Undefined(Stop),
    #[error("cannot tell whether the input is defined: {0}")]
    NotInterpreted(Stop),
    #[error("interrupted before the input was found interesting")]
    Stopped,
    #[error("the time limit came before the input was found valid and interesting")]
    OutOfTime,
    #[error(
        "cannot write the module as assembly; choose an output that does not end in .spvasm: {0}"
    )]
    Disassembly(ToolError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error(transparent)]
    Oracle(#[from] OracleError),
    #[error(transparent)]
    Probe(#[from] ProbeError),
    #[error(transparent)]
    Reduce(#[from] ReduceError),
    #[error("{cause}\nthe best result so far is in {output:?}")]
    Midway { cause: ReduceError, output: PathBuf },
    #[error("cannot {task}: {cause}")]
    System {
        task: &'static str,
        cause: io::Error,
    },
}

pub fn system(task: &'static str) -> impl Fn(io::Error) -> SessionError {
    move |cause| SessionError::System { task, cause }
}
