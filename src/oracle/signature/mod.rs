//! What makes one failure differ from another, without what changes as a module shrinks.

mod message;
mod names;
mod sanitizer;
mod status;
mod telling;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;

use message::Message;
use names::Names;
pub use status::Status;
use telling::Rank;

/// How a command failed.
pub struct Failure {
    /// The command's place in its pipeline, from 0, and its program.
    pub stage: Option<(usize, String)>,
    pub status: Status,
    pub stdout: String,
    pub stderr: String,
}

/// Equal for two modules that show the same failure, whatever their ids and names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    stage: Option<(usize, String)>,
    status: Status,
    message: Option<Message>,
    /// Whether a signal came with no line that explains it.
    silent: bool,
    site: Option<String>,
}

/// A signature as text that can be stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symptom {
    pub text: String,
    /// The words of it that are names in the module, but could be the tool's own.
    pub names: Vec<String>,
}

impl Signature {
    /// `scratch` has the paths that are new in every run, the longest first.
    pub fn new(failure: &Failure, module: &[u32], scratch: &[&Path]) -> Self {
        let status = failure.status;
        let [stdout, stderr] =
            [&failure.stdout, &failure.stderr].map(|text| message::hide_paths(text, scratch));
        // A fault strikes without warning, so an ordinary message before it is about something else.
        let line = telling::line(&stdout, &stderr).filter(|line| match line.rank {
            Rank::Assertion | Rank::Fatal => true,
            Rank::Error | Rank::Guess => !status.is_fault(),
        });
        let explained = line.as_ref().is_some_and(|line| line.rank != Rank::Guess);
        Signature {
            stage: failure.stage.clone(),
            status,
            silent: matches!(status, Status::Signal(_)) && !explained,
            message: line.map(|line| match line.rank {
                Rank::Assertion => Message::verbatim(&line.text),
                _ => Message::masked(&line.text, &Names::of(module)),
            }),
            site: None,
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
        }
    }

    pub fn site(&self) -> Option<&str> {
        self.site.as_deref()
    }

    pub fn at(self, site: Option<String>) -> Self {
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

    /// Whether `other` is this failure. Wider than equality: the site counts only if this one has
    /// one, and a word that is a name in its module may be either that name or a plain word.
    pub fn covers(&self, other: &Signature) -> bool {
        let same_message = match (&self.message, &other.message) {
            (Some(ours), Some(theirs)) => ours.resembles(theirs),
            (ours, theirs) => ours == theirs,
        };
        (&self.stage, self.status) == (&other.stage, other.status)
            && same_message
            && (self.site.is_none() || self.site == other.site)
    }
}

/// One line, with no control characters.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.status.to_string();
        if let Some((index, name)) = &self.stage {
            text += &format!(" from command {}", index + 1);
            if !name.is_empty() {
                text += &format!(" ({name})");
            }
        }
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
