//! Why the tools gave no answer.

use super::complaint::Complaint;

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The tool ran and refused, with this message.
    #[error("{0}")]
    Rejected(String),
    #[error("SPIRV-Tools crashed ({0})")]
    Crashed(std::process::ExitStatus),
    #[error("SPIRV-Tools ran out of time")]
    TimedOut,
    #[error("SPIRV-Tools was interrupted")]
    Cancelled,
    #[error("cannot run the SPIRV-Tools worker: {0}")]
    Unavailable(std::io::Error),
}

/// A [`ToolError`] that keeps the place of a complaint.
pub enum Refusal {
    Rejected(Complaint),
    Failed(ToolError),
}

impl Refusal {
    pub fn saying(message: impl Into<String>) -> Self {
        let message = message.into();
        Refusal::Rejected(Complaint { message, at: None })
    }

    pub fn unavailable(cause: std::io::Error) -> Self {
        Refusal::Failed(ToolError::Unavailable(cause))
    }
}

impl From<Refusal> for ToolError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Rejected(complaint) => ToolError::Rejected(complaint.message),
            Refusal::Failed(error) => error,
        }
    }
}
