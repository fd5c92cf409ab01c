//! The searches of one reduction: of the module, and in turn of the command and the module again.

use std::io;
use std::path::Path;

use super::case::{Case, Search};
use super::error::SessionError;
use super::event::Event;
use super::outputs::Outputs;
use super::start::Checked;
use crate::report::Report;
use crate::subject;

pub struct Run<'r, 'o> {
    pub outputs: Option<&'r mut Outputs<'o>>,
    /// What the report calls the input, the result, and the saved inputs.
    pub paths: (&'r Path, &'r Path, Option<&'r Path>),
    pub observe: &'r mut dyn FnMut(Event),
}

impl Run<'_, '_> {
    /// Reduces the checked module, and keeps the best in the output.
    pub fn search(&mut self, case: &Case, checked: &mut Checked) -> Result<Report, SessionError> {
        let (oracle, (input, output, inputs)) = (&*case.oracle, self.paths);
        let search = Search {
            oracle,
            width: case.session.pool.jobs(),
            input,
            output,
            inputs,
        };
        let report = case.reduce(checked, search, &mut |event| {
            if let Some(outputs) = &mut self.outputs {
                match event {
                    Event::Best(words, _) => outputs.update(words, oracle.output_for(words)),
                    Event::Back(words) => outputs.take_back_to(words),
                    _ => Ok(()),
                }
                .map_err(io::Error::other)?;
                (outputs.save_others(oracle.take_other_failures())).map_err(io::Error::other)?;
            }
            (self.observe)(event);
            Ok(())
        });
        report.map_err(|cause| match self.outputs {
            Some(_) => SessionError::Midway {
                cause,
                output: output.to_owned(),
            },
            None => cause.into(),
        })
    }

    /// Goes on from a finished search for as long as the command gets shorter.
    pub fn shorten(
        &mut self,
        case: &mut Case,
        checked: &mut Checked,
        mut report: Report,
    ) -> Result<Report, SessionError> {
        let mut first_result = None;
        while let Some(words) = case.shorten(checked, &mut report)? {
            let note = format!("Going on with this command: {}", case.test.tools().concat());
            (self.observe)(Event::Note(&note));
            first_result.get_or_insert_with(|| report.reduced.words.clone());
            case.go_on_from(checked, &words, &report)?;
            if let Some(outputs) = &mut self.outputs {
                outputs.update(&words, case.oracle.output_for(&words))?;
            }
            report = joined(report, self.search(case, checked)?);
        }
        if let Some(words) = first_result.filter(|it| *it != report.reduced.words)
            && !case.needs_no_short_command(&mut report)?
            && let Some(outputs) = &mut self.outputs
        {
            let path = outputs.save_for_whole_command(&words)?;
            (self.observe)(Event::Warning(&format!(
                "the result is for the command `{}`; the one for the whole command is {}",
                case.test.tools().concat(),
                path.display()
            )));
            if let Some(short) = &mut report.short_command {
                short.whole_module = Some(path);
            }
        }
        if case.session.request.reduces_command && report.reduced.stopped {
            (self.observe)(Event::Warning(match report.short_command {
                None => "the command was not shortened, as the run stopped first",
                Some(_) => "the run has stopped early, so the command may get shorter still",
            }));
        }
        report.elapsed = case.started.elapsed();
        Ok(report)
    }
}

/// The report of the later search, with the figures of both.
fn joined(earlier: Report, mut later: Report) -> Report {
    let (old, new) = (earlier.reduced, &mut later.reduced);
    let start = new.history.first().map_or(0, |&(tests, _)| tests);
    let count = |tests: usize| old.tests + tests - start;
    let history = new
        .history
        .iter()
        .map(|&(tests, size)| (count(tests), size));
    new.history = old.history.iter().copied().chain(history).collect();
    (new.tests, new.timeouts) = (count(new.tests), old.timeouts + new.timeouts);
    new.before = old.before;
    subject::add_figures(new, old);
    Report {
        test: earlier.test,
        short_command: earlier.short_command,
        ..later
    }
}
