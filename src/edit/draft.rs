//! A module on its way from the base to a candidate.

use std::sync::Arc;

use super::patch::{Patch, Touched};
use super::{Policy, mend};
use crate::analysis::Analysis;

pub struct Draft<'a> {
    pub base: &'a Analysis,
    pub module: Arc<Analysis>,
    pub touched: Touched,
    policy: &'a Policy,
}

impl<'a> Draft<'a> {
    pub fn new(base: &'a Arc<Analysis>, policy: &'a Policy) -> Self {
        Self {
            base,
            module: Arc::clone(base),
            touched: Touched::default(),
            policy,
        }
    }

    /// Makes one patch and mends the references that it leaves dangling, so that the next patch
    /// sees a whole module and a fresh analysis. Says whether anything changed.
    pub fn edit(&mut self, make: impl FnOnce(&mut Patch)) -> bool {
        let before = Arc::clone(&self.module);
        let mut patch = Patch::new(&before, self.policy);
        make(&mut patch);
        let Some((edited, replaced)) = patch.commit(&mut self.touched) else {
            return false;
        };

        let edited = Analysis::new(edited);
        let mut patch = Patch::new(&edited, self.policy);
        mend::mend(&mut patch, &before, replaced);
        let mended = patch
            .commit(&mut self.touched)
            .map(|(mended, _)| Analysis::new(mended));
        self.module = Arc::new(mended.unwrap_or(edited));
        true
    }
}
