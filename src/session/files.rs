//! The files that the user names for one reduction, and which names will do.

use std::fs;
use std::path::{Path, PathBuf};

use super::error::SessionError;
use super::result_file::ResultFile;
use crate::formats::{Destination, Readers};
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

    pub fn readers(&self) -> Readers {
        (self.sources()).fold(Readers::ANYONE, |all, (_, path)| all & Readers::of(path))
    }

    /// Which of the files that the run reads `file` would replace.
    fn victim_of(&self, file: &Destination) -> Option<&'static str> {
        let found = self.sources().find(|(_, path)| file.replaces(path));
        found.map(|(name, _)| name)
    }

    pub(super) fn is_read_from(&self, path: &Path) -> bool {
        let real = path.canonicalize().ok();
        real.is_some() && self.sources().any(|(_, it)| it.canonicalize().ok() == real)
    }

    /// The output, for a result whose binary form has this `extension`.
    pub(super) fn result(&self, extension: &str) -> Result<Destination, SessionError> {
        let default = || named_after(&self.input, &format!(".reduced.{extension}"));
        let result = Destination::new(&self.output.clone().unwrap_or_else(default))?;
        // The user may name the input as the output.
        let is_meant = |&victim: &&str| victim == "input" && self.output.is_some();
        if let Some(victim) = self.victim_of(&result).filter(|it| !is_meant(it)) {
            return Err(overwrite("output", &result, victim));
        }
        let has = |wanted| has_extension(result.path(), wanted);
        if extension == "foz" && (has("spv") || has("spvasm")) {
            let cause = "the result of an archive is an archive, so its name should end in .foz; the stages are saved beside it";
            return Err(SessionError::Misused(cause.to_owned()));
        }
        Ok(result)
    }

    /// Those without a view are Amber scripts and C programs.
    pub(super) fn reports_beside(
        &self,
        result: &Destination,
    ) -> Result<Vec<(Option<View>, PathBuf)>, SessionError> {
        let mut reports = Vec::new();
        for path in &self.reports {
            let view = View::of_path(path);
            if view.is_none() && !is_c_program(path) && !has_extension(path, "amber") {
                return Err(SessionError::ReportName(path.clone()));
            }
            let report = Destination::new(path)?;
            let output = report.is_same_as(result).then_some("output");
            if let Some(victim) = self.victim_of(&report).or(output) {
                return Err(overwrite("report", &report, victim));
            }
            reports.push((view, path.clone()));
        }
        Ok(reports)
    }

    /// Fails as a pipeline's reduction would. The input need not be there yet.
    pub(super) fn check_for_archive(&self) -> Result<(), SessionError> {
        let result = self.result("foz")?;
        self.reports_beside(&result)?;
        if self.reports.iter().any(|it| has_extension(it, "amber")) {
            let cause = "an archive holds no data to run on, which an Amber script needs";
            return Err(SessionError::Misused(cause.to_owned()));
        }
        ResultFile::claim(result)?;
        self.steps.as_deref().map(steps_folder).transpose()?;
        Ok(())
    }
}

fn overwrite(writer: &'static str, file: &Destination, victim: &'static str) -> SessionError {
    SessionError::Overwrite {
        writer,
        path: file.path().to_owned(),
        victim,
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    (path.extension()).is_some_and(|it| it.eq_ignore_ascii_case(wanted))
}

pub fn is_c_program(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "c")
}

/// Numbers go on from those of an earlier run, whose steps stay.
pub(super) fn steps_folder(folder: &Path) -> Result<(PathBuf, usize), SessionError> {
    let files = fs::create_dir_all(folder).and_then(|()| folder.read_dir());
    let files = files.map_err(|cause| SessionError::Folder {
        path: folder.to_owned(),
        cause,
    })?;
    let number =
        |name: &str| -> Option<u32> { name.strip_prefix("step-")?.split('.').next()?.parse().ok() };
    let last = (files.flatten())
        .filter_map(|file| number(file.file_name().to_str()?))
        .max();
    Ok((folder.to_owned(), last.map_or(0, |last| last as usize + 1)))
}

/// Only `.spv`, `.spvasm` and `.foz` are dropped from the name, so that `a.vert` and `a.frag` get different
/// results.
pub fn named_after(input: &Path, ending: &str) -> PathBuf {
    let has = |wanted| has_extension(input, wanted);
    let mut name = match input.file_name() {
        Some(name) if name == "-" => "stdin".into(),
        _ if has("spv") || has("spvasm") || has("foz") => {
            input.file_stem().unwrap_or_default().to_owned()
        }
        name => name.unwrap_or_default().to_owned(),
    };
    name.push(ending);
    name.into()
}
