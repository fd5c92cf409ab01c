//! Reduces the test's command, with the module held fixed but for the passes that it takes over.

use std::path::Path;
use std::sync::Arc;

use super::case::{Case, Search};
use super::error::SessionError;
use super::start::{self, Checked};
use crate::analysis::Analysis;
use crate::formats;
use crate::oracle::shell::{Line, Optimiser, culprits};
use crate::oracle::{Oracle, OracleError, Screening, Slot};
use crate::process::Cancel;
use crate::reducer::ReduceError;
use crate::report::{Report, ShortCommand};
use crate::trust::Claim;

/// A command, and a module for which it shows the bug.
type Pair = (Line, Vec<u32>);

struct Shortener<'c, 'a> {
    case: &'c mut Case<'a>,
    checked: &'c Checked,
    report: &'c mut Report,
    slot: Slot,
    best: Pair,
    /// Those that were the best before, from the given one on.
    earlier: Vec<Pair>,
}

impl Case<'_> {
    /// If that is asked for, gives the report of a finished reduction its short command. If that is
    /// another, the case goes on with it, and this gives the module for it.
    pub(super) fn shorten(
        &mut self,
        checked: &Checked,
        report: &mut Report,
    ) -> Result<Option<Vec<u32>>, SessionError> {
        let session = self.session;
        let is_due = session.request.reduces_command && !report.reduced.stopped;
        let (Some(line), true, Some(tool)) = (self.test.line(), is_due, self.oracle.tool_mut())
        else {
            return Ok(None);
        };
        // How a tool fails without an option is no finding.
        let (others, lease) = (std::mem::take(&mut tool.others), session.pool.acquire());
        let mut shortener = Shortener {
            best: (line, report.reduced.words.clone()),
            earlier: Vec::new(),
            slot: lease.slot(),
            case: self,
            checked,
            report,
        };
        shortener.search()?;
        let is_complete = !shortener.is_spent();
        shortener.confirm()?;
        let (is_shorter, (line, words)) = (!shortener.earlier.is_empty(), shortener.best);
        self.use_command(&line.to_string())?;
        if let Some(tool) = self.oracle.tool_mut() {
            tool.others = others;
        }
        report.reduced.stopped |= !is_complete;
        report.interrupted = checked.abort.is_cancelled();
        if is_shorter || is_complete {
            report.short_command = Some(ShortCommand {
                line: line.to_string(),
                culprits: culprits(&line),
                module: None,
                whole_module: None,
            });
        }
        Ok(is_shorter.then_some(words))
    }

    /// Shortens the command and reduces the module for it in turn, `width` tests at once, and gives that
    /// module. The report gains the short command, and keeps its result for the whole one.
    pub fn shorten_apart(
        &mut self,
        checked: &mut Checked,
        report: &mut Report,
        width: usize,
    ) -> Result<Vec<u32>, SessionError> {
        let whole = report.reduced.words.clone();
        while let Some(words) = self.shorten(checked, report)? {
            self.go_on_from(checked, &words, report)?;
            report.reduced.words = words;
            let search = Search {
                oracle: &*self.oracle,
                width,
                input: Path::new(""),
                output: Path::new(""),
                inputs: None,
            };
            let later = match self.reduce(checked, search, &mut |_| Ok(())) {
                // What has been confirmed already stands.
                Err(ReduceError::Oracle(OracleError::BugGone(_))) => break,
                later => later?,
            };
            let start = later.reduced.history.first().map_or(0, |&(tests, _)| tests);
            report.reduced.tests += later.reduced.tests - start;
            report.reduced.stopped |= later.reduced.stopped;
            if later.confidence.is_confirmed {
                report.reduced.words = later.reduced.words;
            }
        }
        Ok(std::mem::replace(&mut report.reduced.words, whole))
    }

    /// Makes `words` the checked module, to be reduced with what `earlier` has left of the limits.
    pub(super) fn go_on_from(
        &self,
        checked: &mut Checked,
        words: &[u32],
        earlier: &Report,
    ) -> Result<(), SessionError> {
        let last = start::last_module(words)?;
        checked.module = start::parse(&last)?;
        checked.archive = (*last != *words).then(|| words.to_vec());
        // A first run that seems to have missed makes the search measure the test again.
        checked.tries = 1 + usize::from(earlier.confidence.is_flaky);
        checked.may_stop_validating = false;
        let limit = self.session.request.step_limit;
        checked.settings.step_limit = limit.map(|it| it.saturating_sub(earlier.reduced.tests));
        checked.settings.standard.clone_from(&earlier.standard);
        Ok(())
    }

    /// Whether the result also shows the bug with the command as it was given.
    pub(super) fn needs_no_short_command(
        &mut self,
        report: &mut Report,
    ) -> Result<bool, OracleError> {
        let (session, short) = (self.session, self.test.tools().concat());
        self.use_command(&session.request.test.tools().concat())?;
        let (words, lease) = (report.reduced.words.clone(), session.pool.acquire());
        let trial = (&words[..], lease.slot(), &session.context.abort);
        let shows = self.shows(Claim::Candidate, trial, report)?;
        self.use_command(&short)?;
        Ok(shows)
    }

    fn use_command(&mut self, line: &str) -> Result<(), OracleError> {
        self.test.use_command(line);
        (self.oracle.tool_mut()).map_or(Ok(()), |tool| tool.use_command(line))
    }

    /// Runs the test as often as its record in `report` calls for. Once cancelled, nothing shows.
    fn shows(
        &self,
        claim: Claim,
        (words, slot, cancel): (&[u32], Slot, &Cancel),
        report: &mut Report,
    ) -> Result<bool, OracleError> {
        let (confidence, tests) = (report.confidence, &mut report.reduced.tests);
        let answer = confidence.settle(claim, self.session.request.retries, || {
            *tests += 1;
            Ok::<_, OracleError>(match self.oracle.screen(words, slot, cancel)? {
                Screening::Cancelled => None,
                answer => Some(matches!(answer, Screening::Fails(_))),
            })
        })?;
        Ok(answer == Some(true))
    }
}

impl Shortener<'_, '_> {
    fn search(&mut self) -> Result<(), SessionError> {
        for index in 0..Optimiser::all_in(&self.best.0).count() {
            while self.open_preset(index)? {}
        }
        self.drop_options()?;
        while self.apply_leading_passes()? {
            self.drop_options()?;
        }
        Ok(())
    }

    fn is_spent(&self) -> bool {
        let limit = self.case.session.request.step_limit;
        self.checked.stop.is_cancelled() || limit.is_some_and(|it| self.report.reduced.tests >= it)
    }

    /// Takes the pair if it shows the bug. Without `words`, the module stays.
    fn attempt(&mut self, line: Line, words: Option<Vec<u32>>) -> Result<bool, OracleError> {
        if self.is_spent() {
            return Ok(false);
        }
        let words = words.unwrap_or_else(|| self.best.1.clone());
        self.case.use_command(&line.to_string())?;
        let trial = (&words[..], self.slot, &self.checked.stop);
        let shows = self.case.shows(Claim::Candidate, trial, self.report)?;
        if shows {
            self.earlier
                .push(std::mem::replace(&mut self.best, (line, words)));
        }
        Ok(shows)
    }

    /// Goes back to the last pair that is as certain as a result must be.
    fn confirm(&mut self) -> Result<(), OracleError> {
        while !self.earlier.is_empty() {
            self.case.use_command(&self.best.0.to_string())?;
            let trial = (&self.best.1[..], self.slot, &self.checked.overtime);
            if self.case.shows(Claim::Result, trial, self.report)? {
                break;
            }
            self.best = self.earlier.remove(self.earlier.len() - 1);
        }
        Ok(())
    }

    fn ask(&self, command: &str) -> Result<Option<Vec<u8>>, OracleError> {
        let trial = (&self.best.1[..], self.slot, &self.checked.stop);
        (self.case.oracle.tools().first()).map_or(Ok(None), |tool| tool.ask(command, trial))
    }

    fn open_preset(&mut self, index: usize) -> Result<bool, OracleError> {
        let optimiser = Optimiser::all_in(&self.best.0).nth(index);
        let Some(((preset, question), optimiser)) = optimiser
            .as_ref()
            .and_then(Optimiser::preset)
            .zip(optimiser)
        else {
            return Ok(false);
        };
        let help = self.ask(&question)?.unwrap_or_default();
        let opened = optimiser.opened(preset, &String::from_utf8_lossy(&help));
        opened.map_or(Ok(false), |line| self.attempt(line, None))
    }

    /// In ever shorter runs, from the last, as what follows a crash never matters.
    fn drop_options(&mut self) -> Result<(), OracleError> {
        let mut length = self.best.0.options().len();
        while length > 0 {
            let (mut end, mut has_gained) = (self.best.0.options().len(), false);
            while end > 0 {
                let (line, start) = (self.best.0.clone(), end.saturating_sub(length));
                let run = &line.options()[start..end];
                has_gained |= self.attempt(line.without(run), None)?
                    || match line.without_flag(run[0]).filter(|_| length == 1) {
                        Some(line) => self.attempt(line, None)?,
                        None => false,
                    };
                end = start;
            }
            length = match length {
                1 => usize::from(has_gained),
                _ => length.min(self.best.0.options().len()).div_ceil(2),
            };
        }
        Ok(())
    }

    /// As many as leave a module that shows the bug with the rest, and that is fit to be a candidate.
    fn apply_leading_passes(&mut self) -> Result<bool, SessionError> {
        let (line, session) = (self.best.0.clone(), self.case.session);
        let (request, kept) = (&session.request, &session.request.constraints);
        // The passes know nothing of these.
        let is_bound = kept.keep_interface || kept.keep_names || kept.no_undef;
        if is_bound || request.target_function.is_some() {
            return Ok(false);
        }
        for optimiser in Optimiser::all_in(&line) {
            let passes = optimiser.passes();
            for leading in (1..passes.len()).rev().map(|count| &passes[..count]) {
                let printed = optimiser.applying(leading).map(|it| self.ask(&it));
                let decode = |bytes: Vec<u8>| formats::decode(&bytes, &session.context.tools).ok();
                if let Some(words) = printed.transpose()?.flatten().and_then(decode)
                    && self.is_fit(&words)?
                    && self.attempt(line.without(leading), Some(words))?
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// A pass that breaks the module is not innocent.
    fn is_fit(&self, words: &[u32]) -> Result<bool, SessionError> {
        let (stop, tools) = (&self.checked.stop, &self.case.session.context.tools);
        let Ok(mut module) = start::parse(words) else {
            return Ok(false);
        };
        tools.explain(&mut module);
        let module = Arc::new(Analysis::new(module));
        let accepts = |validator: &dyn Oracle| validator.screen(words, self.slot, stop);
        let answer = self.checked.validator.as_ref().map(|it| accepts(it));
        Ok(
            matches!(answer.transpose()?, None | Some(Screening::Fails(_)))
                && (self.report.standard.as_ref())
                    .is_none_or(|it| it.admits(&module, tools).is_ok())
                && self.case.check_defined(words, stop).is_ok(),
        )
    }
}
