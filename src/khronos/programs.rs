//! An installation that has no shared library, at the price of a process for each request.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use super::backend::{Backend, Ids, predecessor};
use super::complaint::Complaint;
use super::error::{Refusal, ToolError};
use super::rules::Rules;

/// `error: line 3: `, `error: 3: ` and, from the assembler, `error: 3: 14: `.
static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^error: (?:line )?([0-9]+): (?:[0-9]+: )?").expect("it is well formed")
});

pub struct Programs {
    validator: PathBuf,
    /// The validator's, which lists the flags and environments that it takes.
    help: OnceLock<String>,
    generator_names: OnceLock<Vec<String>>,
}

/// A driver's preloaded library may need another C library than the tools have.
pub fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_remove("LD_PRELOAD");
    command
}

impl Programs {
    pub fn beside(validator: &Path) -> Self {
        Programs {
            validator: validator.to_owned(),
            help: OnceLock::new(),
            generator_names: OnceLock::new(),
        }
    }

    fn run(&self, name: &str, arguments: &[&str], input: &[u8]) -> Result<Output, Refusal> {
        let start = || -> io::Result<Output> {
            let mut file = tempfile::tempfile()?;
            file.write_all(input)?;
            file.rewind()?;
            let mut command = command(&self.validator.with_file_name(name));
            command.args(arguments).stdin(file).output()
        };
        let output = start()
            .map_err(|cause| Refusal::unavailable(io::Error::other(format!("{name}: {cause}"))))?;
        let said = String::from_utf8_lossy(&output.stderr);
        match output.status.code() {
            Some(0) => Ok(output),
            // A script around the tool passes a signal on as 128 and its number.
            None | Some(129..=159) => Err(Refusal::Failed(ToolError::Crashed(output.status))),
            Some(_) => Err(complaint(&said)
                .map_or_else(|| Refusal::saying(said.trim_end()), Refusal::Rejected)),
        }
    }

    fn takes(&self, word: &str) -> bool {
        let ask = || self.run("spirv-val", &["--help"], &[]).ok();
        let text = |output: Output| String::from_utf8_lossy(&output.stdout).into_owned();
        let help = self
            .help
            .get_or_init(|| ask().map(text).unwrap_or_default());
        help.is_empty() || help.contains(word)
    }

    #[cfg(not(feature = "built-in-tools"))]
    pub fn optimise(&self, words: &[u32], flags: &[&str]) -> Result<Vec<u32>, Refusal> {
        let version = crate::ir::Version(words.get(1).copied().unwrap_or_default());
        let env = format!("--target-env=spv{version}");
        let arguments = [&[env.as_str(), "--skip-validation", "-", "-o", "-"], flags].concat();
        let output = self.run("spirv-opt", &arguments, bytemuck::cast_slice(words))?;
        Ok(bytemuck::pod_collect_to_vec(&output.stdout))
    }
}

fn complaint(said: &str) -> Option<Complaint> {
    let found = ERROR.captures(said)?;
    let (number, message) = (found[1].parse().ok()?, &said[found.get(0)?.end()..]);
    Some(Complaint::numbered(number, message))
}

impl Backend for Programs {
    fn validate(&self, words: &[u32], rules: &Rules, _: Ids) -> Result<String, Refusal> {
        let mut rules = rules.clone();
        rules.settings.retain(|it| self.takes(it.flag.name));
        if predecessor(rules.env) != rules.env && !self.takes(rules.env) {
            rules.env = predecessor(rules.env);
        }
        let line = rules.arguments() + " -";
        let arguments: Vec<_> = line.split(' ').collect();
        let output = self.run("spirv-val", &arguments, bytemuck::cast_slice(words))?;
        Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    }

    fn assemble(&self, text: &str) -> Result<Vec<u32>, Refusal> {
        let env = Rules::universal().env;
        let arguments = [
            "--preserve-numeric-ids",
            "--target-env",
            env,
            "-",
            "-o",
            "-",
        ];
        let output = self.run("spirv-as", &arguments, text.as_bytes())?;
        Ok(bytemuck::pod_collect_to_vec(&output.stdout))
    }

    fn disassemble(&self, words: &[u32], ids: Ids) -> Result<String, Refusal> {
        let arguments: &[&str] = match ids {
            Ids::Names => &["--no-color", "-"],
            Ids::Numbers => &["--no-color", "--raw-id", "-"],
        };
        let output = self.run("spirv-dis", arguments, bytemuck::cast_slice(words))?;
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn generator_names(&self) -> &OnceLock<Vec<String>> {
        &self.generator_names
    }
}
