//! SPIRV-Tools, built in or installed: validate, optimise, assemble and disassemble.
//!
//! Users bring exactly the modules that crash these tools, so they can run in worker processes,
//! where a crash or a hang fails one request.

mod backend;
#[cfg(feature = "built-in-tools")]
mod built_in;
mod complaint;
mod error;
mod exact;
mod flags;
mod installed;
mod ladder;
mod library;
mod message;
mod programs;
mod respell;
mod rules;
mod statements;
mod text;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;

use spirv::{Capability, Op};

pub use complaint::Complaint;
use error::Refusal;
pub use error::ToolError;
pub use flags::FLAGS;
use installed::Installed;
pub use installed::Release;
use message::{Answer, Operation, Request};
pub use rules::{Rules, UnknownRules};
pub use statements::ends_in_string;
pub use text::states_version;
pub use worker::{WORKER_FLAG, serve};

use crate::ir::{Instruction, Module, Version, WordRole};
use crate::process::Cancel;

/// A handle on SPIRV-Tools that many threads can use at once.
#[derive(Clone)]
pub struct Tools {
    workers: Option<Arc<worker::Workers>>,
    looks_for_installed: bool,
    stop: Cancel,
}

impl Tools {
    /// Runs the built-in tools on the calling thread, where their crash is the caller's.
    pub fn in_process() -> Self {
        Tools {
            workers: None,
            looks_for_installed: !cfg!(feature = "built-in-tools"),
            stop: Cancel::default(),
        }
    }

    /// Runs the newest tools at hand on the calling thread.
    pub fn newest_in_process() -> Self {
        Tools {
            looks_for_installed: true,
            ..Self::in_process()
        }
    }

    /// Runs the newest tools at hand in children of `program`, an `spv-reduce` executable of this
    /// version.
    pub fn with_worker(program: PathBuf) -> Self {
        Tools {
            workers: Some(Arc::new(worker::Workers::new(program))),
            ..Self::newest_in_process()
        }
    }

    /// The same workers, whose requests fail at once when `stop` is cancelled.
    pub fn stopped_by(&self, stop: Cancel) -> Self {
        Tools {
            stop,
            ..self.clone()
        }
    }

    fn installed(&self) -> Option<&'static Installed> {
        self.looks_for_installed.then(Installed::newest)?
    }

    /// Whether installed tools are in use, and the built-in ones remain to turn to.
    pub fn has_two_releases(&self) -> bool {
        cfg!(feature = "built-in-tools") && self.installed().is_some()
    }

    /// The release that validates by `rules`.
    pub fn release(&self, rules: &Rules) -> Release {
        let installed = self.installed().filter(|_| !rules.is_for_built_in);
        installed.map_or(Release::BUILT_IN, |installed| installed.release)
    }

    /// That release and where it is from, for users.
    pub fn name(&self, rules: &Rules) -> String {
        match self.installed().filter(|_| !rules.is_for_built_in) {
            Some(installed) => installed.to_string(),
            None => format!("the built-in {}", Release::BUILT_IN),
        }
    }

    pub fn validate(&self, words: &[u32], rules: &Rules) -> Result<(), ToolError> {
        Ok(self
            .ask_validator(Operation::Validate, words, rules)
            .map(drop)?)
    }

    /// Validates with a message for users: it calls ids by their names, which takes longer.
    pub fn diagnose(&self, words: &[u32], rules: &Rules) -> Result<(), ToolError> {
        Ok(self
            .ask_validator(Operation::Diagnose, words, rules)
            .map(drop)?)
    }

    /// The first fault that the validator finds, if any.
    pub fn complaint(&self, words: &[u32], rules: &Rules) -> Result<Option<Complaint>, ToolError> {
        match self.ask_validator(Operation::Validate, words, rules) {
            Ok(_) => Ok(None),
            Err(Refusal::Rejected(complaint)) => Ok(Some(complaint)),
            Err(Refusal::Failed(error)) => Err(error),
        }
    }

    /// Whether the validator of `rules` has heard of the capability, extension, instruction set or
    /// source language that `declaration` names. Only a clear answer says that it has not.
    pub fn knows(&self, declaration: &Instruction, rules: &Rules) -> bool {
        let header = [spirv::MAGIC_NUMBER, Version::minor(6).0, 0, 1 << 21, 0];
        let own: Vec<u32> = declaration.words().collect();
        if declaration.op() != Op::Extension {
            let words = [&header[..], &own].concat();
            let answer = self.ask(Operation::Disassemble, "", &words, rules.is_for_built_in);
            return !matches!(answer, Err(Refusal::Rejected(_)));
        }
        // An unknown extension earns only a warning, in a module that is otherwise valid.
        let capability = |it: Capability| [2 << 16 | Op::Capability as u32, it as u32];
        let words = [
            &header[..],
            &capability(Capability::Shader),
            &capability(Capability::Linkage),
            &own,
            &[3 << 16 | Op::MemoryModel as u32, 0, 1],
        ];
        let universal = Rules {
            is_for_built_in: rules.is_for_built_in,
            ..Rules::universal()
        };
        let answer = self.ask_validator(Operation::Validate, &words.concat(), &universal);
        !answer.is_ok_and(|warning| {
            warning
                .text
                .contains(&declaration.text().unwrap_or_default())
        })
    }

    /// Applies spirv-opt's `flags` to a valid module. The result is not validated.
    pub fn optimise(&self, words: &[u32], flags: &[&str]) -> Result<Vec<u32>, ToolError> {
        let answer = self.ask(Operation::Optimise, &flags.join("\n"), words, true)?;
        Ok(answer.words)
    }

    /// Keeps numeric ids. The header follows spirv-dis's comments; without them the version is 1.6.
    pub fn assemble(&self, text: &str) -> Result<Vec<u32>, ToolError> {
        Ok(self.convert(Operation::Assemble, text, &[])?.words)
    }

    /// Assembly with a header and friendly names.
    pub fn disassemble(&self, words: &[u32]) -> Result<String, ToolError> {
        Ok(self.convert(Operation::Disassemble, "", words)?.text)
    }

    /// Assembly with numeric ids, from which [`Tools::assemble`] gives the very same words.
    pub fn disassemble_exactly(&self, words: &[u32]) -> Result<String, ToolError> {
        Ok(self.convert(Operation::DisassembleExactly, "", words)?.text)
    }

    /// Tells the ids among the words that our grammar lacks, as far as the disassembler can.
    pub fn explain(&self, module: &mut Module) {
        if module.instructions.iter().any(Instruction::is_opaque)
            && let Ok(answer) = self.convert(Operation::Explain, "", &module.to_words())
        {
            let roles: Vec<_> = answer.words.into_iter().map(WordRole::from).collect();
            module.explain(&roles);
        }
    }

    fn ask_validator(
        &self,
        operation: Operation,
        words: &[u32],
        rules: &Rules,
    ) -> Result<Answer, Refusal> {
        self.ask(operation, &rules.encode(), words, rules.is_for_built_in)
    }

    /// The installed tools may be what is under test, or be only a validator. A result must be
    /// readable and saved all the same.
    fn convert(&self, operation: Operation, text: &str, words: &[u32]) -> Result<Answer, Refusal> {
        match self.ask(operation, text, words, false) {
            Err(Refusal::Failed(_)) if self.has_two_releases() => {
                self.ask(operation, text, words, true)
            }
            answer => answer,
        }
    }

    fn ask(
        &self,
        operation: Operation,
        text: &str,
        words: &[u32],
        is_for_built_in: bool,
    ) -> Result<Answer, Refusal> {
        let request = Request {
            operation,
            is_for_built_in,
            text,
            words,
        };
        match &self.workers {
            Some(workers) => workers.ask(&request, self.installed(), &self.stop),
            None => request.perform(self.installed()),
        }
    }
}

#[cfg(test)]
mod tests;
