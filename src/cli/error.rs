//! Everything that can end the command without a result.

use super::print;
use crate::capture::CaptureError;
use crate::khronos::ToolError;
use crate::oracle::OracleError;
use crate::pipeline::PlanError;
use crate::probe::ProbeError;
use crate::session::SessionError;
use crate::triage::TriageError;

#[derive(Debug, thiserror::Error)]
pub enum CliError {
    #[error("{0}{advice}", advice = advice(.0))]
    Session(SessionError),
    #[error(transparent)]
    Triage(TriageError),
    #[error(transparent)]
    Capture(CaptureError),
    #[error("{0}")]
    Usage(String),
}

impl<E: Into<SessionError>> From<E> for CliError {
    fn from(error: E) -> Self {
        CliError::Session(error.into())
    }
}

fn advice(error: &SessionError) -> &'static str {
    match error {
        SessionError::Invalid { .. } => {
            "\n--invalid, in place of a test, keeps this complaint; --no-validate lets your test judge the module with its fault; --validator CMD uses another validator"
        }
        SessionError::Validator(ToolError::Crashed(_) | ToolError::TimedOut) => {
            "\n--no-validate reduces it as it is; --validator CMD uses another validator"
        }
        _ => "",
    }
}

impl CliError {
    /// Gives the exit code: 2 for a mistake in the arguments, as clap has it, and otherwise 1.
    pub fn show(self) -> u8 {
        print::status(&format!("error: {self}"));
        match self {
            CliError::Session(
                SessionError::Arguments(_)
                | SessionError::Misused(_)
                | SessionError::UnknownPass(_)
                | SessionError::Target(_)
                | SessionError::ReportName(_)
                | SessionError::Plan(PlanError::SpecValue { .. })
                | SessionError::Probe(ProbeError::Misused(_))
                | SessionError::Overwrite { .. }
                | SessionError::Oracle(OracleError::Syntax(_)),
            )
            | CliError::Triage(
                TriageError::OtherTest { .. }
                | TriageError::OtherProgram { .. }
                | TriageError::Occupied(_),
            )
            | CliError::Capture(CaptureError::NoFile(_) | CaptureError::Overwrite(_))
            | CliError::Usage(_) => 2,
            // As a shell has it.
            CliError::Capture(CaptureError::Start { cause, .. }) => match cause.kind() {
                std::io::ErrorKind::NotFound => 127,
                _ => 126,
            },
            _ => 1,
        }
    }
}

impl From<TriageError> for CliError {
    fn from(error: TriageError) -> Self {
        CliError::Triage(error)
    }
}
