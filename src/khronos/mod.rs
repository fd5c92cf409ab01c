//! The embedded SPIRV-Tools: validate, optimise, assemble and disassemble.
//!
//! Users bring exactly the modules that crash these tools, so they can run in worker processes,
//! where a crash or a hang fails one request.

mod ffi;
mod ladder;
mod message;
mod rules;
mod text;
mod worker;

use std::path::PathBuf;

use message::{Answer, Operation, Request};
pub use rules::{Rules, UnknownRules};
pub use worker::{WORKER_FLAG, serve};

use crate::process::Cancel;

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The tool ran and refused, with this message.
    #[error("{0}")]
    Rejected(String),
    #[error("SPIRV-Tools crashed ({0})")]
    Crashed(std::process::ExitStatus),
    #[error("SPIRV-Tools ran out of time")]
    TimedOut,
    #[error("SPIRV-Tools was interrupted")]
    Cancelled,
    #[error("cannot run the SPIRV-Tools worker: {0}")]
    Unavailable(std::io::Error),
}

/// A handle on SPIRV-Tools that many threads can use at once.
pub struct Tools {
    workers: Option<worker::Workers>,
    stop: Cancel,
}

impl Tools {
    /// Runs the tools on the calling thread, where their crash is the caller's.
    pub fn in_process() -> Self {
        Tools {
            workers: None,
            stop: Cancel::default(),
        }
    }

    /// Runs the tools in children of `program`, an `spv-reduce` executable of this version.
    pub fn with_worker(program: PathBuf) -> Self {
        Tools {
            workers: Some(worker::Workers::new(program)),
            stop: Cancel::default(),
        }
    }

    /// Makes requests to workers fail at once when `stop` is cancelled.
    pub fn stopped_by(self, stop: Cancel) -> Self {
        Tools { stop, ..self }
    }

    pub fn validate(&self, words: &[u32], rules: &Rules) -> Result<(), ToolError> {
        self.request(Operation::Validate, &rules.encode(), words)
            .map(drop)
    }

    /// Validates with a message for users: it calls ids by their names, which takes longer.
    pub fn diagnose(&self, words: &[u32], rules: &Rules) -> Result<(), ToolError> {
        self.request(Operation::Diagnose, &rules.encode(), words)
            .map(drop)
    }

    /// Applies spirv-opt's `flags` to a valid module. The result is not validated.
    pub fn optimise(&self, words: &[u32], flags: &[&str]) -> Result<Vec<u32>, ToolError> {
        Ok(self
            .request(Operation::Optimise, &flags.join("\n"), words)?
            .words)
    }

    /// Keeps numeric ids. The header follows spirv-dis's comments; without them the version is 1.6.
    pub fn assemble(&self, text: &str) -> Result<Vec<u32>, ToolError> {
        Ok(self.request(Operation::Assemble, text, &[])?.words)
    }

    /// Assembly with a header and friendly names.
    pub fn disassemble(&self, words: &[u32]) -> Result<String, ToolError> {
        Ok(self.request(Operation::Disassemble, "", words)?.text)
    }

    /// Assembly with numeric ids, from which [`Tools::assemble`] gives the very same words.
    pub fn disassemble_exactly(&self, words: &[u32]) -> Result<String, ToolError> {
        Ok(self.request(Operation::DisassembleExactly, "", words)?.text)
    }

    fn request(
        &self,
        operation: Operation,
        text: &str,
        words: &[u32],
    ) -> Result<Answer, ToolError> {
        let request = Request {
            operation,
            text,
            words,
        };
        match &self.workers {
            Some(workers) => workers.ask(&request, &self.stop)?,
            None => request.perform(),
        }
        .map_err(ToolError::Rejected)
    }
}

#[cfg(test)]
mod tests;
