//! The files that one reduction writes.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::args::Args;
use super::error::CliError;
use crate::formats::{Destination, Form};
use crate::khronos::Tools;
use crate::oracle::OtherFailure;
use crate::pipeline::Inputs;
use crate::report::View;

pub struct Outputs<'a> {
    pub module: Destination,
    pub reports: Vec<(View, Destination)>,
    /// The other failures saved so far: each signature and its file.
    pub others: Vec<(String, PathBuf)>,
    /// Where the inputs were saved.
    pub inputs: Option<PathBuf>,
    /// The files that the run reads.
    sources: Vec<PathBuf>,
    /// The folder for accepted steps, and the number of the next.
    steps: Option<(PathBuf, usize)>,
    tools: &'a Tools,
}

impl<'a> Outputs<'a> {
    /// Fails if a file cannot be written, or would destroy another by accident.
    pub fn new(input: &Path, args: &Args, tools: &'a Tools) -> Result<Self, CliError> {
        let module = Destination::new(
            &args
                .output
                .clone()
                .unwrap_or_else(|| named_after(input, ".reduced.spv")),
        )?;
        let overwrite = |writer, file: &Destination, victim| {
            Err(CliError::Overwrite {
                writer,
                path: file.path().to_owned(),
                victim,
            })
        };
        if args.output.is_none() && module.replaces(input) {
            return overwrite("output", &module, "input");
        }
        let data = args.test.inputs.inputs.as_deref();
        let replaces_data = |file: &Destination| data.is_some_and(|data| file.replaces(data));
        if replaces_data(&module) {
            return overwrite("output", &module, "inputs file");
        }
        let mut reports = Vec::new();
        for (view, path) in &args.report {
            match Destination::new(path)? {
                report if report.replaces(input) => return overwrite("report", &report, "input"),
                report if replaces_data(&report) => {
                    return overwrite("report", &report, "inputs file");
                }
                report if report.is_same_as(&module) => {
                    return overwrite("report", &report, "output");
                }
                report => reports.push((*view, report)),
            }
        }
        let steps = args.keep_temps.as_deref().map(steps_folder).transpose()?;
        Ok(Self {
            module,
            reports,
            others: Vec::new(),
            inputs: None,
            sources: data
                .into_iter()
                .chain([input])
                .map(Path::to_owned)
                .collect(),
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

    /// Saves modules that fail in another way beside the result. Each is named after its signature,
    /// so a later run replaces only its like.
    pub fn save_others(&mut self, failures: Vec<OtherFailure>) -> Result<(), CliError> {
        for OtherFailure {
            signature, words, ..
        } in failures
        {
            let path = self.beside(&format!(
                "other-{:08x}.spv",
                xxh3_64(signature.as_bytes()) as u32
            ));
            Destination::new(&path)?.finish(bytemuck::cast_slice(&words))?;
            self.others.push((signature, path));
        }
        Ok(())
    }

    /// Saves the inputs beside the result, under the first name that is not the user's.
    pub fn save_inputs(&mut self, inputs: &Inputs) -> Result<(), CliError> {
        for attempt in 1.. {
            let path = self.beside(&match attempt {
                1 => "inputs.json".to_owned(),
                _ => format!("inputs-{attempt}.json"),
            });
            let is_at = |source: &PathBuf| {
                source
                    .canonicalize()
                    .is_ok_and(|real| path.canonicalize().is_ok_and(|own| own == real))
            };
            if self.sources.iter().any(is_at) {
                continue;
            }
            let file = Destination::new(&path)?;
            if !self
                .reports
                .iter()
                .any(|(_, report)| report.is_same_as(&file))
            {
                file.finish(inputs.to_json().as_bytes())?;
                self.inputs = Some(path);
                break;
            }
        }
        Ok(())
    }

    /// A pipe or a device has no folder of its own to put files in.
    fn beside(&self, extension: &str) -> PathBuf {
        match self.module.path() {
            output if output.is_file() => output.with_extension(extension),
            _ => Path::new("reduced").with_extension(extension),
        }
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
pub fn named_after(input: &Path, ending: &str) -> PathBuf {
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
    name.push(ending);
    name.into()
}
