//! The files that one reduction writes.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::error::{SessionError, system};
use super::files::{Files, is_c_program, steps_folder};
use super::open::Session;
use super::result_file::ResultFile;
use crate::formats::{Destination, Form, Readers};
use crate::khronos::Tools;
use crate::oracle::OtherFailure;
use crate::pipeline::Inputs;
use crate::pipeline::archive::{Archive, extension_for};
use crate::pipeline::description::Pipeline;
use crate::report::c_program;
use crate::report::{Report, View, amber_script};

pub struct Outputs<'a> {
    pub module: Destination,
    result: ResultFile,
    /// Those without a view are Amber scripts and C programs.
    reports: Vec<(Option<View>, PathBuf)>,
    /// What this run has saved, beside the result.
    saved: HashSet<PathBuf>,
    /// How the files end that hold the stages of the result that this one replaces.
    earlier_stages: Vec<String>,
    /// The other failures saved so far: each signature and its file.
    pub others: Vec<(String, PathBuf)>,
    /// Where earlier files were kept, in lines that the user has yet to see.
    pub notes: Vec<String>,
    files: &'a Files,
    readers: Readers,
    /// The folder for accepted steps, and the number of the next.
    steps: Option<(PathBuf, usize)>,
    session: &'a Session<'a>,
    tools: &'a Tools,
}

impl<'a> Outputs<'a> {
    /// Fails if a file cannot be written, is in use, or would destroy another by accident.
    pub fn new(
        files: &'a Files,
        input: &[u32],
        session: &'a Session<'a>,
    ) -> Result<Self, SessionError> {
        let (module, readers) = (files.result(extension_for(input))?, files.readers());
        let reports = files.reports_beside(&module)?;
        let module = (module.for_readers(readers))
            .made_from(format!("{:032x}", xxh3_128(bytemuck::cast_slice(input))));
        if Form::is_archive(module.path()) || files.reports.iter().any(|it| is_c_program(it)) {
            session.pipeline(input)?;
        }
        Ok(Self {
            result: ResultFile::claim(module.clone())?,
            earlier_stages: (module.real_path().and_then(result_in))
                .map_or_else(Vec::new, |it| stage_endings(&it)),
            module,
            reports,
            saved: HashSet::new(),
            others: Vec::new(),
            notes: Vec::new(),
            files,
            readers,
            steps: files.steps.as_deref().map(steps_folder).transpose()?,
            session,
            tools: &session.context.saving_tools,
        })
    }

    fn encode(&self, words: &[u32]) -> Result<Vec<u8>, SessionError> {
        if Form::is_archive(self.module.path()) {
            return Ok(bytemuck::cast_slice(&self.session.pipeline(words)?.to_archive()).to_vec());
        }
        Form::of_path(self.module.path())
            .encode(words, self.tools)
            .map_err(SessionError::Disassembly)
    }

    /// Before the first [`update`](Self::update), unless that goes on from what is in the output.
    pub fn make_room_for(&mut self, words: &[u32]) -> Result<(), SessionError> {
        let (module, bytes) = (self.module.clone(), self.encode(words)?);
        // That file is about to shrink, so being equal now does not save it.
        let harmless = (!module.replaces(&self.files.input)).then_some(&bytes[..]);
        self.keep_earlier(&module, harmless.unwrap_or_default())
    }

    fn keep_earlier(&mut self, file: &Destination, harmless: &[u8]) -> Result<(), SessionError> {
        if let Some(copy) = file.keep_earlier(harmless)? {
            let (path, copy) = (file.path().display(), copy.display());
            self.notes
                .push(format!("The earlier {path} is kept as {copy}"));
        }
        Ok(())
    }

    fn save(&mut self, path: &Path, bytes: &[u8]) -> Result<(), SessionError> {
        let file = Destination::new(path)?.for_readers(self.readers);
        if self.saved.insert(path.to_owned()) {
            self.keep_earlier(&file, bytes)?;
        }
        Ok(file.finish(bytes)?)
    }

    /// Saves a new best module, with what the test printed for it.
    pub fn update(&mut self, words: &[u32], printed: Option<String>) -> Result<(), SessionError> {
        self.result.update(self.encode(words)?)?;
        if let Some((folder, next)) = &mut self.steps {
            let step = folder.join(format!("step-{next:04}.{}", extension_for(words)));
            *next += 1;
            let file = |path| Destination::new(path).map(|it| it.for_readers(self.readers));
            file(&step)?.sketch(bytemuck::cast_slice(words))?;
            file(&step.with_extension("txt"))?.sketch(printed.unwrap_or_default().as_bytes())?;
        }
        Ok(())
    }

    /// Saves modules that fail in another way beside the result, each named after its signature.
    pub fn save_others(&mut self, failures: Vec<OtherFailure>) -> Result<(), SessionError> {
        for OtherFailure { symptom, words, .. } in failures {
            let hash = xxh3_64(symptom.text.as_bytes()) as u32;
            let path = self.beside(&format!("other-{hash:08x}.{}", extension_for(&words)));
            self.save(&path, bytemuck::cast_slice(&words))?;
            self.others.push((symptom.text, path));
        }
        Ok(())
    }

    /// Saves the stages of a pipeline beside the result, as modules. Those that only the earlier
    /// result had must not pass for this one's.
    pub fn save_stages(&mut self, words: &[u32]) -> Result<(), SessionError> {
        let Some(pipeline) = Pipeline::in_words(words) else {
            return Ok(());
        };
        let endings = stage_endings(&pipeline);
        for ending in std::mem::take(&mut self.earlier_stages) {
            let path = self.beside(&ending);
            if !endings.contains(&ending) && path.is_file() && !self.files.is_read_from(&path) {
                self.keep_earlier(&Destination::new(&path)?, &[])?;
                fs::remove_file(path).map_err(system("remove a stage of the earlier result"))?;
            }
        }
        for (stage, ending) in pipeline.stages().iter().zip(endings) {
            let path = self.beside(&ending);
            self.save(&path, bytemuck::cast_slice(&stage.words()))?;
            self.notes.push(format!(
                "The {} stage is saved as {}",
                stage.name(),
                path.display()
            ));
        }
        Ok(())
    }

    /// Beside the result, under the first name that is not the user's.
    pub fn inputs_path(&self) -> PathBuf {
        let is_report = |file: &Destination| {
            (self.reports.iter())
                .any(|(_, it)| Destination::new(it).is_ok_and(|it| it.is_same_as(file)))
        };
        let (mut path, mut attempt) = (self.beside("inputs.json"), 1);
        while self.files.is_read_from(&path)
            || Destination::new(&path).is_ok_and(|it| is_report(&it))
        {
            attempt += 1;
            path = self.beside(&format!("inputs-{attempt}.json"));
        }
        path
    }

    pub fn save_inputs(&mut self, inputs: &Inputs) -> Result<PathBuf, SessionError> {
        let path = self.inputs_path();
        self.save(&path, inputs.to_json().as_bytes())?;
        Ok(path)
    }

    /// Saves the result for the command as it was given, where the last one needs a shorter command.
    pub fn save_for_whole_command(&mut self, words: &[u32]) -> Result<PathBuf, SessionError> {
        let path = self.beside(&format!("whole-command.{}", extension_for(words)));
        self.save(&path, bytemuck::cast_slice(words))?;
        Ok(path)
    }

    pub fn has_report_for_people(&self) -> bool {
        (self.reports.iter()).any(|(view, _)| view.is_some_and(|view| view != View::Json))
    }

    pub fn amber_script(&self) -> Option<&Path> {
        let found = self
            .reports
            .iter()
            .find(|(view, path)| view.is_none() && !is_c_program(path));
        found.map(|(_, path)| path.as_path())
    }

    /// `inputs` are those that the result is defined on. Returns warnings.
    pub fn save_reports(
        &mut self,
        report: &Report,
        inputs: Option<&Inputs>,
        session: &Session,
    ) -> Result<Vec<&'static str>, SessionError> {
        let mut warnings = Vec::new();
        // A script may prove impossible, which must not cost the others.
        self.reports.sort_by_key(|(view, _)| view.is_none());
        for (view, path) in self.reports.clone() {
            let text = match (view, inputs) {
                (Some(view), _) => {
                    for (path, bytes) in report.attachments(view, &path) {
                        self.save(&path, &bytes)?;
                    }
                    session.render(report, view, &path)
                }
                (None, _) if is_c_program(&path) => {
                    let pipeline = session.pipeline(&report.reduced.words)?;
                    c_program(&pipeline)
                        .map_err(|cause| SessionError::CProgram(path.clone(), cause))?
                }
                (None, Some(inputs)) => {
                    let wrong = report.disagreement.as_ref().map_or(&[][..], |it| &it.first);
                    let (text, warning) =
                        amber_script(&report.reduced.words, inputs, wrong, self.tools).map_err(
                            |cause| SessionError::Amber {
                                path: path.clone(),
                                cause,
                            },
                        )?;
                    warnings.extend(warning);
                    text
                }
                (None, None) => continue,
            };
            self.save(&path, text.as_bytes())?;
        }
        Ok(warnings)
    }

    /// A pipe or a device has no folder of its own to put files in.
    fn beside(&self, extension: &str) -> PathBuf {
        match self.module.path() {
            output if output.is_file() => output.with_extension(extension),
            _ => Path::new("reduced").with_extension(extension),
        }
    }

    /// What the output holds lacks the bug, so it is replaced with no delay.
    pub fn take_back_to(&mut self, words: &[u32]) -> Result<(), SessionError> {
        match self.module.real_path() {
            Some(_) => self.finish(words),
            None => Ok(self.result.update(self.encode(words)?)?),
        }
    }

    pub fn finish(&self, words: &[u32]) -> Result<(), SessionError> {
        Ok(self.result.finish(self.encode(words)?)?)
    }
}

/// The pipeline in an archive that has just one.
fn result_in(path: &Path) -> Option<Pipeline> {
    let mut archive = Archive::open(path).ok()?;
    match archive.pipelines()[..] {
        [only] => archive.pipeline(only).ok(),
        _ => None,
    }
}

/// For the file of each stage, such as `frag.spv` or `2.rmiss.spv`.
fn stage_endings(pipeline: &Pipeline) -> Vec<String> {
    let mut seen = Vec::new();
    let ending = |extension| {
        seen.push(extension);
        match seen.iter().filter(|it| **it == extension).count() {
            1 => format!("{extension}.spv"),
            number => format!("{number}.{extension}.spv"),
        }
    };
    (pipeline.stages().iter().map(|it| it.extension()))
        .map(ending)
        .collect()
}
