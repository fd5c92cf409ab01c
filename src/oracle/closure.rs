//! The oracle that asks a function.

use super::{Oracle, OracleError, Screening, Slot, Verdict};
use crate::process::Cancel;

pub type PredicateError = Box<dyn std::error::Error + Send + Sync>;
pub type Predicate<'a> = dyn Fn(&[u32]) -> Result<bool, PredicateError> + Sync + 'a;

pub struct Closure<F>(pub F);

impl<F: Fn(&[u32]) -> Result<bool, PredicateError> + Sync> Oracle for Closure<F> {
    fn screen(&self, words: &[u32], _: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        Ok(if cancel.is_cancelled() {
            Screening::Cancelled
        } else if (self.0)(words).map_err(OracleError::Predicate)? {
            Screening::Fails(None)
        } else {
            Verdict::Boring.into()
        })
    }
}
