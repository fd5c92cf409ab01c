//! The files that one reduction writes.

use std::path::{Path, PathBuf};

use super::args::Args;
use super::error::CliError;
use crate::formats::{Destination, Form};
use crate::khronos::Tools;

pub struct Outputs<'a> {
    pub module: Destination,
    pub report: Option<Destination>,
    /// The folder for accepted steps, and the number of the next.
    steps: Option<(PathBuf, usize)>,
    tools: &'a Tools,
}

impl<'a> Outputs<'a> {
    /// Fails if a file cannot be written, or would destroy another by accident.
    pub fn new(input: &Path, args: &Args, tools: &'a Tools) -> Result<Self, CliError> {
        let module =
            Destination::new(&args.output.clone().unwrap_or_else(|| default_output(input)))?;
        let report = args.report.as_deref().map(Destination::new).transpose()?;
        let clash = match &report {
            _ if args.output.is_none() && module.replaces(input) => {
                Some(("output", &module, "input"))
            }
            Some(report) if report.replaces(input) => Some(("report", report, "input")),
            Some(report) if report.is_same_as(&module) => Some(("report", report, "output")),
            _ => None,
        };
        if let Some((writer, file, victim)) = clash {
            return Err(CliError::Overwrite {
                writer,
                path: file.path().to_owned(),
                victim,
            });
        }
        let steps = args.keep_temps.as_deref().map(steps_folder).transpose()?;
        Ok(Self {
            module,
            report,
            steps,
            tools,
        })
    }

    fn encode(&self, words: &[u32]) -> Result<Vec<u8>, CliError> {
        Form::of_path(self.module.path())
            .encode(words, self.tools)
            .map_err(CliError::Disassembly)
    }

    /// Saves a new best module, with what the test printed for it.
    pub fn update(&mut self, words: &[u32], printed: Option<String>) -> Result<(), CliError> {
        self.module.update(&self.encode(words)?)?;
        if let Some((folder, next)) = &mut self.steps {
            let step = folder.join(format!("step-{next:04}.spv"));
            *next += 1;
            Destination::new(&step)?.finish(bytemuck::cast_slice(words))?;
            Destination::new(&step.with_extension("txt"))?
                .finish(printed.unwrap_or_default().as_bytes())?;
        }
        Ok(())
    }

    pub fn finish(&self, words: &[u32]) -> Result<(), CliError> {
        Ok(self.module.finish(&self.encode(words)?)?)
    }
}

/// Numbers go on from those of an earlier run, whose steps stay.
fn steps_folder(folder: &Path) -> Result<(PathBuf, usize), CliError> {
    let files = std::fs::create_dir_all(folder).and_then(|()| folder.read_dir());
    let files = files.map_err(|cause| CliError::Folder {
        path: folder.to_owned(),
        cause,
    })?;
    let number = |name: &str| {
        name.strip_prefix("step-")?
            .strip_suffix(".spv")?
            .parse::<u32>()
            .ok()
    };
    let last = files
        .flatten()
        .filter_map(|file| number(file.file_name().to_str()?))
        .max();
    Ok((folder.to_owned(), last.map_or(0, |last| last as usize + 1)))
}

/// Only `.spv` and `.spvasm` are dropped from the name, so that `a.vert` and `a.frag` get different
/// results.
fn default_output(input: &Path) -> PathBuf {
    let has = |wanted: &str| {
        input
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
    };
    let mut name = match input.file_name() {
        Some(name) if name == "-" => "stdin".into(),
        _ if has("spv") || has("spvasm") => input.file_stem().unwrap_or_default().to_owned(),
        name => name.unwrap_or_default().to_owned(),
    };
    name.push(".reduced.spv");
    name.into()
}
