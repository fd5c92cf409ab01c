//! The files that one reduction writes.

use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::error::SessionError;
use crate::formats::{Destination, Form};
use crate::khronos::Tools;
use crate::oracle::OtherFailure;
use crate::pipeline::Inputs;
use crate::report::View;

#[derive(Default)]
pub struct Files {
    pub input: PathBuf,
    /// The file that the request's inputs were read from.
    pub inputs: Option<PathBuf>,
    /// Without it, the output is named after the input.
    pub output: Option<PathBuf>,
    /// Go on from the output, if it is there.
    pub resume: bool,
    pub reports: Vec<PathBuf>,
    /// The folder for accepted steps.
    pub steps: Option<PathBuf>,
}

impl Files {
    fn sources(&self) -> impl Iterator<Item = (&'static str, &PathBuf)> {
        let inputs = self.inputs.iter().map(|path| ("inputs file", path));
        inputs.chain([("input", &self.input)])
    }

    /// Which of the files that the run reads `file` would replace.
    fn victim_of(&self, file: &Destination) -> Option<&'static str> {
        let found = self.sources().find(|(_, path)| file.replaces(path));
        found.map(|(name, _)| name)
    }

    fn is_read_from(&self, path: &Path) -> bool {
        let real = path.canonicalize().ok();
        real.is_some() && self.sources().any(|(_, it)| it.canonicalize().ok() == real)
    }
}

pub struct Outputs<'a> {
    pub module: Destination,
    pub reports: Vec<(View, Destination)>,
    /// The reports that are Amber scripts.
    pub scripts: Vec<Destination>,
    /// The other failures saved so far: each signature and its file.
    pub others: Vec<(String, PathBuf)>,
    files: &'a Files,
    /// The folder for accepted steps, and the number of the next.
    steps: Option<(PathBuf, usize)>,
    tools: &'a Tools,
}

impl<'a> Outputs<'a> {
    /// Fails if a file cannot be written, or would destroy another by accident.
    pub fn new(files: &'a Files, tools: &'a Tools) -> Result<Self, SessionError> {
        let default = || named_after(&files.input, ".reduced.spv");
        let module = Destination::new(&files.output.clone().unwrap_or_else(default))?;
        let overwrite = |writer, file: &Destination, victim| SessionError::Overwrite {
            writer,
            path: file.path().to_owned(),
            victim,
        };
        // The user may name the input as the output.
        let is_meant = |&victim: &&str| victim == "input" && files.output.is_some();
        if let Some(victim) = files.victim_of(&module).filter(|it| !is_meant(it)) {
            return Err(overwrite("output", &module, victim));
        }
        let (mut reports, mut scripts) = (Vec::new(), Vec::new());
        for path in &files.reports {
            let view = View::of_path(path);
            if view.is_none()
                && !path
                    .extension()
                    .is_some_and(|it| it.eq_ignore_ascii_case("amber"))
            {
                return Err(SessionError::ReportName(path.clone()));
            }
            let report = Destination::new(path)?;
            let output = report.is_same_as(&module).then_some("output");
            if let Some(victim) = files.victim_of(&report).or(output) {
                return Err(overwrite("report", &report, victim));
            }
            match view {
                Some(view) => reports.push((view, report)),
                None => scripts.push(report),
            }
        }
        Ok(Self {
            module,
            reports,
            scripts,
            others: Vec::new(),
            files,
            steps: files.steps.as_deref().map(steps_folder).transpose()?,
            tools,
        })
    }

    fn encode(&self, words: &[u32]) -> Result<Vec<u8>, SessionError> {
        Form::of_path(self.module.path())
            .encode(words, self.tools)
            .map_err(SessionError::Disassembly)
    }

    /// Saves a new best module, with what the test printed for it.
    pub fn update(&mut self, words: &[u32], printed: Option<String>) -> Result<(), SessionError> {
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
    pub fn save_others(&mut self, failures: Vec<OtherFailure>) -> Result<(), SessionError> {
        for OtherFailure { symptom, words, .. } in failures {
            let hash = xxh3_64(symptom.text.as_bytes()) as u32;
            let path = self.beside(&format!("other-{hash:08x}.spv"));
            Destination::new(&path)?.finish(bytemuck::cast_slice(&words))?;
            self.others.push((symptom.text, path));
        }
        Ok(())
    }

    /// Beside the result, under the first name that is not the user's.
    pub fn inputs_file(&self) -> Result<Destination, SessionError> {
        let (mut path, mut attempt) = (self.beside("inputs.json"), 1);
        loop {
            if !self.files.is_read_from(&path) {
                let file = Destination::new(&path)?;
                if self.reports.iter().all(|(_, it)| !it.is_same_as(&file)) {
                    return Ok(file);
                }
            }
            attempt += 1;
            path = self.beside(&format!("inputs-{attempt}.json"));
        }
    }

    pub fn save_inputs(&self, inputs: &Inputs) -> Result<PathBuf, SessionError> {
        let file = self.inputs_file()?;
        file.finish(inputs.to_json().as_bytes())?;
        Ok(file.path().to_owned())
    }

    /// A pipe or a device has no folder of its own to put files in.
    fn beside(&self, extension: &str) -> PathBuf {
        match self.module.path() {
            output if output.is_file() => output.with_extension(extension),
            _ => Path::new("reduced").with_extension(extension),
        }
    }

    pub fn finish(&self, words: &[u32]) -> Result<(), SessionError> {
        Ok(self.module.finish(&self.encode(words)?)?)
    }
}

/// Numbers go on from those of an earlier run, whose steps stay.
fn steps_folder(folder: &Path) -> Result<(PathBuf, usize), SessionError> {
    let files = std::fs::create_dir_all(folder).and_then(|()| folder.read_dir());
    let files = files.map_err(|cause| SessionError::Folder {
        path: folder.to_owned(),
        cause,
    })?;
    let number = |name: &str| -> Option<u32> {
        name.strip_prefix("step-")?
            .strip_suffix(".spv")?
            .parse()
            .ok()
    };
    let last = (files.flatten())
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
