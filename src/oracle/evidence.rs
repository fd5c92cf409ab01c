//! What a tool did with one module, for a report to show.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use super::runner::Manner;
use super::tool::{Outcome, Run, Tool, Trial};
use super::{OracleError, Slot, shell};
use crate::process::{Cancel, Fault, Frame};

/// No module that we take is larger.
const MOST_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub struct Evidence {
    pub printed: String,
    /// The failure in this module's own words, if those may differ from the input's.
    pub signature: Option<String>,
    /// Of a crash, from the innermost.
    pub frames: Vec<String>,
    /// What earlier commands of the line made for the one that failed.
    pub handed: Vec<Vec<u8>>,
}

fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = File::open(path).ok()?;
    file.take(MOST_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

impl Tool {
    /// All that another command prints for a module when it is run as this one is, if it succeeds.
    pub fn ask(
        &self,
        command: &str,
        (words, slot, cancel): (&[u32], Slot, &Cancel),
    ) -> Result<Option<Vec<u8>>, OracleError> {
        let mut options = self.runner.options.clone();
        (options.timeout, options.temp_file_prefix) = (self.time_limit(), None);
        let tool = Tool::new(command, options)?;
        let Some(trial) = tool.trial(words, slot, cancel)? else {
            return Ok(None);
        };
        Ok(match tool.run(&trial, Manner::Printing)?.outcome {
            Outcome::Succeeded => read(&trial.candidate.stdout_file()),
            _ => None,
        })
    }

    /// Of the trial's last run, which has failed.
    pub(super) fn evidence(&self, trial: &Trial, run: &Run) -> Result<Evidence, OracleError> {
        let stage = match &run.outcome {
            Outcome::Failed(failure) => failure.stage.as_ref().map_or(0, |&(index, _)| index),
            _ => 0,
        };
        let (stages, text) = (&self.runner.template.stages, &self.runner.text);
        let handed = match stage.checked_sub(1) {
            None => Vec::new(),
            Some(previous) if stages[previous].piped => {
                let ask = |it: String| self.ask(&it, (trial.words, trial.slot, trial.cancel));
                let printed = shell::feeding(text, stages[stage].start).map(ask);
                Vec::from_iter(printed.transpose()?.flatten())
            }
            Some(_) => files_named_in(text, trial),
        };
        Ok(Evidence {
            printed: run.output(),
            signature: None,
            frames: match (&run.fault, run.site()) {
                (Some(Fault::Site { frames, .. }), Some(_)) => Frame::describe(frames),
                _ => Vec::new(),
            },
            handed,
        })
    }
}

/// Those in the private folder that the line names twice, once to write and once to read.
fn files_named_in(line: &str, trial: &Trial) -> Vec<Vec<u8>> {
    let entries = fs::read_dir(trial.candidate.folder()).into_iter().flatten();
    let files = (entries.flatten())
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
        .filter(|entry| line.matches(&*entry.file_name().to_string_lossy()).count() > 1);
    let mut paths = Vec::from_iter(files.map(|entry| entry.path()));
    paths.sort();
    Vec::from_iter(paths.iter().filter_map(|path| read(path)))
}
