//! Finds out about a result what only a report for people needs.

use super::case::Case;
use super::request::Validation;
use super::start::Checked;
use crate::khronos::ToolError;
use crate::oracle::{Evidence, OracleError, Screening, Slot};
use crate::pipeline::archive::modules_in;
use crate::process::Cancel;
use crate::report::Report;
use crate::trust::Claim;

/// The near misses that are tried again after a limit has ended the search.
const MISSES_IN_OVERTIME: usize = 2;

impl Case<'_> {
    /// An interrupted run gets what is known without a further test, as does any unless it `may_test`.
    pub fn complete(
        &self,
        checked: &Checked,
        report: &mut Report,
        may_test: bool,
    ) -> Result<(), OracleError> {
        let cancel = checked.overtime.child();
        if !may_test {
            cancel.cancel();
        }
        let lease = self.session.pool.acquire();
        report.evidence = self.evidence(report, lease.slot(), &cancel)?;
        report.passing = self.passing(report, lease.slot(), &cancel)?;
        report.invalid = self.fault(report);
        Ok(())
    }

    /// Of a run that showed the bug.
    fn evidence(
        &self,
        report: &mut Report,
        slot: Slot,
        abort: &Cancel,
    ) -> Result<Option<Evidence>, OracleError> {
        let reduced = &mut report.reduced;
        if self.test.is_about_failure() {
            for _ in 0..=report.confidence.retries_needed() {
                reduced.tests += usize::from(!abort.is_cancelled());
                if let Some(evidence) = self.oracle.evidence(&reduced.words, slot, abort)? {
                    return Ok(Some(evidence));
                }
            }
        }
        let tool = self.oracle.tools().first();
        let printed = tool.and_then(|tool| tool.outputs.latest(&reduced.words));
        Ok(printed.map(|printed| Evidence {
            signature: self.oracle.failure_in(&printed),
            printed,
            ..Evidence::default()
        }))
    }

    /// To the search, a module that fails in another way was as good as one that passes. It also saw
    /// these under other ids.
    fn passing(
        &self,
        report: &mut Report,
        slot: Slot,
        abort: &Cancel,
    ) -> Result<Option<Vec<u32>>, OracleError> {
        let reduced = &mut report.reduced;
        let most = if reduced.stopped {
            MISSES_IN_OVERTIME
        } else {
            usize::MAX
        };
        for words in reduced.near_misses.iter().take(most) {
            let run = || -> Result<_, OracleError> {
                reduced.tests += usize::from(!abort.is_cancelled());
                Ok(match self.oracle.screen(words, slot, abort)? {
                    Screening::Fails(_) => Some(true),
                    Screening::Passes(_) => Some(false),
                    _ => None,
                })
            };
            let retries = self.session.request.retries;
            if report.confidence.settle(Claim::Result, retries, run)? == Some(false) {
                return Ok(Some(words.clone()));
            }
        }
        Ok(None)
    }

    /// What the validator holds against the result.
    fn fault(&self, report: &Report) -> Option<String> {
        let is_ours = matches!(self.session.request.validation, Validation::Tools(_));
        let standard = report.standard.as_ref();
        if !standard.map_or(is_ours, |it| it.kept_fault().is_some()) {
            return None;
        }
        let tools = &self.session.context.saving_tools;
        let complaint = |module: &[u32]| match tools.diagnose(module, &self.rules) {
            Err(ToolError::Rejected(message)) => Some(message),
            _ => None,
        };
        (modules_in(&report.reduced.words).iter()).find_map(|it| complaint(it))
    }
}
