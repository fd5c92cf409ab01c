//! Shell lines that repeat a test without us.

use std::path::Path;

use super::request::Request;
use crate::formats::Form;
use crate::oracle::shell::{self, SyntaxError};
use crate::oracle::{CommandLine, Test, quoted};

pub struct Reproducer<'a> {
    pub(super) request: &'a Request<'a>,
    pub(super) test: &'a Test<'a>,
    /// With `{}` for the module, or else expecting it last.
    pub(super) commands: Vec<String>,
    pub(super) inputs: Option<&'a Path>,
    pub(super) is_archive: bool,
}

impl Reproducer<'_> {
    pub fn as_given(&self) -> String {
        match self.test {
            Test::Script(CommandLine::Text(command)) => command.clone(),
            _ => self.commands.join("\n"),
        }
    }

    /// For the folder in which we were started. There are none for a closure.
    pub fn lines(&self, output: &Path, words: &[u32]) -> String {
        let (result, copy) = (quoted(Path::new(".").join(output)), self.candidate());
        let preparation = match self.converter(Form::of_path(output), words) {
            Some(tool) => Some(format!("{tool} {result} -o {copy}")),
            // `{}` may stand inside the user's own quotes, where only a plain name is safe.
            None => (result.contains(['\'', '"', '\\'])).then(|| format!("cp {result} {copy}")),
        };
        let module = preparation.as_ref().map_or(&*result, |_| copy);
        let with_module = |command: &String| match self.test {
            Test::Script(CommandLine::Words(_)) => format!("{command} {module}"),
            _ if command.contains("{}") => command.replace("{}", module),
            _ => format!("{command} {module}"),
        };
        let mut script = match self.folder().zip(self.portable().ok()) {
            None => Vec::from_iter(self.commands.iter().map(with_module)).join("\n"),
            Some((folder, lines)) => {
                let start = if module.starts_with('/') { "" } else { "$PWD/" };
                let folder = quoted(Path::new(".").join(folder));
                format!("(\nhere=$PWD module={start}{module}\ncd {folder} || exit\n{lines}\n)")
            }
        };
        if let Some(limit) = self.memory_limit() {
            script = format!("(\n{limit}\n{script}\n)");
        }
        if self.needs_pipefail() {
            script = format!("bash -o pipefail -c '{}'", script.replace('\'', r"'\''"));
        }
        Vec::from_iter(preparation.into_iter().chain([script])).join("\n")
    }

    /// A script for any folder, which has `module` and the inputs beside it. It works on copies, since a
    /// tool may write to its input or its folder. `here` is where we were started.
    pub fn script(&self, module: &str, here: &Path) -> Result<String, SyntaxError> {
        let (commands, copy) = (self.portable()?, self.candidate());
        let shell = match self.needs_pipefail() {
            true => "/usr/bin/env bash\nset -o pipefail",
            false => "/bin/sh",
        };
        let mut lines = vec![format!(
            "#!{shell}\n\
             # Runs the test on {module}, and exits as that does.\n\
             beside=$(dirname \"$0\")\n\
             work=$(mktemp -d) || exit\n\
             trap 'rm -rf \"$work\"' EXIT\n\
             trap 'exit 130' INT\n\
             trap 'exit 143' TERM\n\
             export TMPDIR=\"$work\" SPV_REDUCE_SLOT=0\n\
             module=$work/{copy}"
        )];
        lines.push(match self.converter(Form::Binary, &[]) {
            Some(tool) => format!("{tool} \"$beside/{module}\" -o \"$module\" || exit"),
            None => format!("cp \"$beside/{module}\" \"$module\" || exit"),
        });
        let copy_inputs = |inputs| format!("cp \"$beside\"/{} \"$work\" || exit", quoted(inputs));
        lines.extend(self.inputs.map(copy_inputs));
        let folder = self.folder().map(|folder| quoted(here.join(folder)));
        lines.push(format!(
            "cd {} || exit",
            folder.as_deref().unwrap_or("\"$work\"")
        ));
        lines.extend(self.memory_limit());
        lines.extend((commands.contains("${here}")).then(|| format!("here={}", quoted(here))));
        Ok(format!("{}\n{commands}\n", lines.join("\n")))
    }

    /// The commands for a shell that has `$module` and `$here`.
    fn portable(&self) -> Result<String, SyntaxError> {
        let lines = self.commands.iter().map(|command| match self.test {
            Test::Script(CommandLine::Words(words)) => shell::portable_words(words, command),
            _ => shell::portable_line(command),
        });
        Ok(lines.collect::<Result<Vec<_>, _>>()?.join("\n"))
    }

    fn candidate(&self) -> &'static str {
        match self.request.hands_assembly {
            true => "candidate.spvasm",
            false if self.is_archive || self.request.hands_archive => "candidate.foz",
            false => "candidate.spv",
        }
    }

    /// What turns a module that is saved in this form into the one that the test takes.
    fn converter(&self, saved: Form, words: &[u32]) -> Option<String> {
        if self.request.hands_archive && !self.is_archive {
            let flags = self.request.target.to_portable_arguments();
            let start = "spv-reduce -q --test true --test-format foz --step-limit 0".to_owned();
            return Some(
                flags
                    .iter()
                    .fold(start, |line, flag| line + " " + &quoted(flag)),
            );
        }
        let minor = words.get(1).map_or(6, |version| version >> 8 & 0xff);
        match (saved, self.request.hands_assembly) {
            (Form::Assembly, false) => Some(format!(
                "spirv-as --target-env spv1.{minor} --preserve-numeric-ids"
            )),
            (Form::Binary, true) => Some("spirv-dis --raw-id".to_owned()),
            _ => None,
        }
    }

    fn folder(&self) -> Option<&Path> {
        (self.request.options.cwd.as_deref()).filter(|_| !self.test.uses_device())
    }

    fn memory_limit(&self) -> Option<String> {
        (self.request.options.memory_limit).map(|bytes| format!("ulimit -v {}", bytes / 1024))
    }

    /// A plain shell gives a pipeline the status of its last command, which a built-in test does not.
    fn needs_pipefail(&self) -> bool {
        self.test.tools().iter().any(|tool| shell::has_pipe(tool))
    }
}
