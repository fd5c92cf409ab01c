//! A command and its failure, in forms that can travel to a keeper and back.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

use serde::{Deserialize, Serialize};

use super::Limits;

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    program: OsString,
    arguments: Vec<OsString>,
    /// Changes to the environment, which the keeper has inherited.
    variables: Vec<(OsString, Option<OsString>)>,
    folder: Option<OsString>,
    pub limits: Limits,
}

impl Job {
    pub fn new(command: &Command, limits: Limits) -> Self {
        Job {
            program: command.get_program().into(),
            arguments: command.get_args().map(OsString::from).collect(),
            variables: (command.get_envs())
                .map(|(name, value)| (name.into(), value.map(OsString::from)))
                .collect(),
            folder: command.get_current_dir().map(OsString::from),
            limits,
        }
    }

    /// Makes `sh` read the program, as a shell does with a script that has no `#!` line.
    pub fn through_shell(mut self) -> Self {
        let exec = ["-c".into(), r#"exec "$0" "$@""#.into(), self.program];
        self.arguments.splice(..0, exec);
        self.program = "/bin/sh".into();
        self
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        command
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum RemoteError {
    System(i32),
    Other(String),
}

impl From<io::Error> for RemoteError {
    fn from(error: io::Error) -> Self {
        (error.raw_os_error()).map_or_else(
            || RemoteError::Other(error.to_string()),
            RemoteError::System,
        )
    }
}

impl From<RemoteError> for io::Error {
    fn from(failure: RemoteError) -> Self {
        match failure {
            RemoteError::System(code) => io::Error::from_raw_os_error(code),
            RemoteError::Other(message) => io::Error::other(message),
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ExitStatus")]
pub(super) struct RawStatus(#[serde(getter = "raw")] i32);

fn raw(status: &ExitStatus) -> i32 {
    status.into_raw()
}

impl From<RawStatus> for ExitStatus {
    fn from(status: RawStatus) -> Self {
        ExitStatus::from_raw(status.0)
    }
}
