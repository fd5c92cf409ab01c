//! What makes one failure differ from another, without what changes as a module shrinks.

mod closing;
mod difference;
pub mod harmless;
mod message;
mod names;
mod noise;
mod sanitizer;
mod status;
mod symptom;
mod telling;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use difference::{Difference, Differences};
use message::Message;
use names::Names;
pub use noise::Noise;
pub use status::Status;
pub use symptom::Symptom;
use telling::Rank;

use crate::process::Site;

/// How a command failed.
pub struct Failure {
    /// The command's place in its pipeline, from 0, and its program.
    pub stage: Option<(usize, String)>,
    pub status: Status,
    pub stdout: String,
    pub stderr: String,
}

/// The same for two modules that show the same failure, whatever their ids and names.
#[derive(Clone, Debug)]
pub struct Signature {
    stage: Option<(usize, String)>,
    status: Status,
    message: Option<Message>,
    /// Whether a signal came with no line that explains it.
    silent: bool,
    site: Option<Site>,
    /// Both streams, with their paths hidden. They are not compared.
    output: Arc<str>,
}

impl Signature {
    /// `scratch` has the paths that are new in every run, the longest first.
    pub fn new(failure: &Failure, module: &[u32], scratch: &[&Path], noise: &Noise) -> Self {
        let status = failure.status;
        let [stdout, stderr] =
            [&failure.stdout, &failure.stderr].map(|text| message::hide_paths(text, scratch));
        // A fault strikes without warning, so an ordinary message before it is about something else.
        let line = telling::line(&stdout, &stderr, noise).filter(|line| match line.rank {
            Rank::Assertion | Rank::Fatal => true,
            Rank::Vague | Rank::Error | Rank::Guess => !status.is_fault(),
        });
        let explained = line
            .as_ref()
            .is_some_and(|line| !matches!(line.rank, Rank::Vague | Rank::Guess));
        Signature {
            stage: failure.stage.clone(),
            status,
            silent: matches!(status, Status::Signal(_)) && !explained,
            message: line.map(|line| match line.rank {
                Rank::Assertion => Message::verbatim(&line.text),
                _ => Message::masked(&line.text, &Names::of(module)),
            }),
            site: None,
            output: format!("{stderr}\n{stdout}").into(),
        }
    }

    /// Whether only the faulting site can tell this crash from others.
    pub fn is_silent(&self) -> bool {
        self.silent
    }

    pub fn is_signal(&self) -> bool {
        matches!(self.status, Status::Signal(_))
    }

    pub fn symptom(&self) -> Symptom {
        Symptom {
            text: self.to_string(),
            names: self.message.iter().flat_map(Message::doubtful).collect(),
            ending: self.ending(),
            site: self.site.as_ref().map(Site::to_string),
            has_message: self.message.is_some(),
            output: self.output.clone(),
        }
    }

    pub fn site(&self) -> Option<&Site> {
        self.site.as_ref()
    }

    pub fn at(self, site: Option<Site>) -> Self {
        Signature { site, ..self }
    }

    /// The signature with `text` for its message and site.
    pub fn saying(self, text: &str) -> Self {
        Signature {
            message: Some(Message::verbatim(text)),
            silent: false,
            site: None,
            ..self
        }
    }

    /// Whether the same command ended with the same signal or exit code.
    pub fn ends_like(&self, failure: &Failure) -> bool {
        self.stage == failure.stage && self.status == failure.status
    }

    /// Whether `other` is this failure. The site counts only as far as this one has
    /// one, and a word that is a name in its module may be either that name or a plain word.
    pub fn covers(&self, other: &Signature) -> bool {
        let same_message = match (&self.message, &other.message) {
            (Some(ours), Some(theirs)) => ours.resembles(theirs),
            (ours, theirs) => ours == theirs,
        };
        (&self.stage, self.status) == (&other.stage, other.status)
            && same_message
            && (self.site.as_ref())
                .is_none_or(|ours| other.site().is_some_and(|theirs| ours.covers(theirs)))
    }

    fn ending(&self) -> String {
        match &self.stage {
            None => self.status.to_string(),
            Some((index, name)) if name.is_empty() => {
                format!("{} from command {}", self.status, index + 1)
            }
            Some((index, name)) => format!("{} from command {} ({name})", self.status, index + 1),
        }
    }
}

/// The failure that a script's output speaks of. A line that nothing marks as an error counts only if
/// it is a sentence, and known to be no `noise`.
pub fn failure_in(output: &str, noise: Option<&Noise>) -> Option<String> {
    let output = message::hide_paths(output, &[]);
    let masked = |text: &str| Message::masked(text, &Names::default()).to_string();
    match telling::line("", &output, noise.unwrap_or(&Noise::default())) {
        Some(line) if line.rank == Rank::Assertion => Some(line.text.trim().to_owned()),
        Some(line) if line.rank != Rank::Guess => Some(masked(&line.text)),
        guess => {
            let guess = guess.filter(|it| noise.is_some() && closing::could_be_reason(&it.text));
            (telling::death(&output).map(str::to_owned)).or(guess.map(|it| masked(&it.text)))
        }
    }
}

/// One line, with no control characters.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.ending();
        if let Some(site) = &self.site {
            text += &format!(" at {site}");
        }
        if let Some(message) = &self.message {
            text += &format!(": {message}");
        }
        text.chars().try_for_each(|c| match c.is_control() {
            true => write!(f, "{}", c.escape_default()),
            false => write!(f, "{c}"),
        })
    }
}
