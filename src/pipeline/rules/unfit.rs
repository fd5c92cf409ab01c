//! Why a pipeline must not reach the driver.

use crate::pipeline::PlanError;

#[derive(Debug, thiserror::Error)]
pub enum Unfit {
    /// No device has to take it.
    #[error("{0}")]
    Invalid(String),
    #[error("the device lacks {0}")]
    Lacks(String),
    /// The shortcoming is ours.
    #[error("{0}")]
    Unhandled(String),
}

impl From<PlanError> for Unfit {
    fn from(error: PlanError) -> Self {
        match error {
            PlanError::Parse(_)
            | PlanError::NoEntryPoint
            | PlanError::UnknownEntryPoint { .. }
            | PlanError::SpecSize { .. } => Unfit::Invalid(error.to_string()),
            _ => Unfit::Unhandled(error.to_string()),
        }
    }
}

/// Returns [`Unfit::Invalid`] with the message unless the condition holds.
macro_rules! demand {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::pipeline::rules::unfit::Unfit::Invalid(format!($($message)+)));
        }
    };
}
pub(super) use demand;
