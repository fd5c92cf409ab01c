//! What a bug report says about the test: how to repeat it, and with which versions.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::args::{Args, TestFormat};
use super::error::{CliError, system};
use super::judges;
use crate::formats::Form;
use crate::oracle;
use crate::process::{self, Cancel, Ending, Limits};
use crate::start::Validation;

/// Programs that only run the tool which follows them.
const WRAPPERS: [&str; 6] = ["env", "exec", "nice", "stdbuf", "time", "timeout"];

fn quoted(word: impl AsRef<std::ffi::OsStr>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy())
        .unwrap_or_default()
        .into_owned()
}

/// The user's commands, with `{}` for the module or else expecting it last. `inputs` is where
/// those of `--wrong-result` were saved.
pub fn commands(args: &Args, inputs: Option<&Path>) -> Vec<String> {
    let test = &args.test;
    let line =
        |words: &[std::ffi::OsString]| words.iter().map(quoted).collect::<Vec<_>>().join(" ");
    if test.uses_device() {
        let mut words = vec!["spv-reduce".into()];
        match inputs {
            Some(inputs) => {
                words.extend(["run", "--compare", "--inputs"].map(Into::into));
                words.push(Path::new(".").join(inputs).into());
                words.extend(judges::device_alone(test).to_arguments());
            }
            None => {
                words.push("probe".into());
                words.extend(test.device.to_arguments());
            }
        }
        // Under looser rules the result may be one that would be held back from the driver.
        if !matches!(args.validation.built_in(), Validation::Strictest(flags) if flags.is_empty()) {
            words.push("--no-validate".into());
        }
        return vec![line(&words)];
    }
    match args.test_line() {
        Some(command) => vec![for_shell(command)],
        None if args.program.is_empty() => test.tools().map(|tool| for_shell(tool)).collect(),
        None => vec![line(&args.program)],
    }
}

/// A command may be just a program's path, with blanks or quotes in it.
fn for_shell(command: &str) -> String {
    match (Path::new(command).is_file(), command.contains('/')) {
        (true, true) => quoted(command),
        (true, false) => quoted(format!("./{command}")),
        (false, _) => command.to_owned(),
    }
}

fn memory_limit(args: &Args) -> Option<String> {
    (args.test.memory_limit).map(|bytes| format!("ulimit -v {}", bytes / 1024))
}

/// Shell lines that run the commands on the result.
pub fn reproduce(args: &Args, output: &Path, inputs: Option<&Path>) -> String {
    let wants_assembly = args.test.test_format == TestFormat::Asm;
    let result = quoted(Path::new(".").join(output));
    // `{}` may stand inside the user's own quotes, where only a plain name is safe.
    let (preparation, module) = match (Form::of_path(output), wants_assembly) {
        (Form::Assembly, false) => (
            Some("spirv-as --preserve-numeric-ids"),
            "candidate.spv".to_owned(),
        ),
        (Form::Binary, true) => (Some("spirv-dis --raw-id"), "candidate.spvasm".to_owned()),
        _ if result.contains(['\'', '"', '\\']) => (
            None,
            "candidate".to_owned() + if wants_assembly { ".spvasm" } else { ".spv" },
        ),
        _ => (None, result.clone()),
    };
    let preparation = match preparation {
        Some(tool) => Some(format!("{tool} {result} -o {module}")),
        None => (module != result).then(|| format!("cp {result} {module}")),
    };
    let commands = commands(args, inputs);
    // A plain shell gives a pipeline the status of its last command, which a built-in test does not.
    let needs_pipefail = args.test.tools().any(|command| oracle::has_pipe(command));
    let is_line = args.program.is_empty() || args.test_line().is_some();
    let with_module = |command: &String| match command.contains("{}") && is_line {
        true => command.replace("{}", &module),
        false => format!("{command} {module}"),
    };
    let lines = match args.test.cwd.as_ref().filter(|_| !args.test.uses_device()) {
        None => commands.iter().map(with_module).collect(),
        Some(folder) => {
            let from_afar = |command: &String| {
                match is_line {
                    true => oracle::line_from_afar(command),
                    false => oracle::words_from_afar(&args.program, command),
                }
                .unwrap_or_else(|_| with_module(command))
            };
            let start = if output.is_absolute() && module == result {
                ""
            } else {
                "$PWD/"
            };
            let enter = format!(
                "(\nhere=$PWD module={start}{module}\ncd {} || exit",
                quoted(Path::new(".").join(folder))
            );
            let lines = commands.iter().map(from_afar);
            Vec::from_iter([enter].into_iter().chain(lines).chain([")".to_owned()]))
        }
    };
    let script = match memory_limit(args) {
        Some(limit) => format!("(\n{limit}\n{}\n)", lines.join("\n")),
        None => lines.join("\n"),
    };
    let script = match script {
        script if needs_pipefail => {
            format!("bash -o pipefail -c '{}'", script.replace('\'', r"'\''"))
        }
        script => script,
    };
    Vec::from_iter(preparation.into_iter().chain([script])).join("\n")
}

/// A script that runs the commands on `module`, a file beside it, as are the `inputs`. It works on
/// copies, since a tool may write to its input or its folder.
pub fn script(args: &Args, module: &str, inputs: Option<&Path>) -> Result<String, CliError> {
    let here = std::env::current_dir().map_err(system("find the current folder"))?;
    let mut lines = vec![
        match args.test.tools().any(|command| oracle::has_pipe(command)) {
            true => "#!/usr/bin/env bash\nset -o pipefail".to_owned(),
            false => "#!/bin/sh".to_owned(),
        },
    ];
    lines.push(format!(
        "# Runs the test on {module}, and exits as that does.\n\
         beside=$(dirname \"$0\")\n\
         work=$(mktemp -d) || exit\n\
         trap 'rm -rf \"$work\"' EXIT\n\
         trap 'exit 130' INT\n\
         trap 'exit 143' TERM\n\
         export TMPDIR=\"$work\" SPV_REDUCE_SLOT=0"
    ));
    lines.push(match args.test.test_format {
        TestFormat::Binary => format!("module=$work/candidate.spv\ncp \"$beside/{module}\" \"$module\" || exit"),
        TestFormat::Asm => format!("module=$work/candidate.spvasm\nspirv-dis --raw-id \"$beside/{module}\" -o \"$module\" || exit"),
    });
    lines.extend(
        inputs.map(|inputs| format!("cp \"$beside\"/{} \"$work\" || exit", quoted(inputs))),
    );
    lines.push(
        match args.test.cwd.as_ref().filter(|_| !args.test.uses_device()) {
            Some(folder) => format!("cd {} || exit", quoted(here.join(folder))),
            None => "cd \"$work\" || exit".to_owned(),
        },
    );
    lines.extend(memory_limit(args));
    for command in commands(args, inputs) {
        let line = oracle::line_from_afar(&command)?;
        lines.extend(
            line.contains("${here}")
                .then(|| format!("here={}", quoted(&here))),
        );
        lines.push(line);
    }
    Ok(lines.join("\n") + "\n")
}

/// A line for each tool of a built-in test. A script is not asked, as it would take `--version` for
/// a module.
pub fn versions(args: &Args) -> Vec<String> {
    let mut seen = HashSet::new();
    (args.test.tools())
        .flat_map(|command| programs(command))
        .filter(|program| seen.insert(program.clone()))
        .filter_map(|program| version(&program))
        .collect()
}

/// The tools that start a command or follow a `|` or `&&`, past variables and wrappers.
fn programs(command: &str) -> Vec<String> {
    if Path::new(command).is_file() {
        return vec![command.to_owned()];
    }
    let spaced = command
        .replace("\\|", "")
        .replace('|', " | ")
        .replace("&&", " | ");
    let is_preamble = |word: &str| {
        WRAPPERS.contains(&word)
            || word.contains('=')
            || word.starts_with('-')
            || word
                .trim_end_matches(['s', 'm', 'h'])
                .parse::<f64>()
                .is_ok()
    };
    let words = shlex::split(&spaced).unwrap_or_default();
    (words.split(|word| word == "|"))
        .filter_map(|stage| stage.iter().find(|word| !is_preamble(word)).cloned())
        .collect()
}

fn version(program: &str) -> Option<String> {
    let path = process::find_program(program).or_else(|| std::path::absolute(program).ok())?;
    let mut start = [0; 2];
    std::io::Read::read_exact(&mut std::fs::File::open(&path).ok()?, &mut start)
        .ok()
        .filter(|()| &start != b"#!")?;
    let mut command = Command::new(path);
    command.arg("--version");
    let limits = Limits {
        time: Some(Duration::from_secs(5)),
        ..Limits::default()
    };
    // An interrupted run still gets its report.
    let finished = process::run(command, limits, &Cancel::default()).ok()?;
    let text = format!("{}{}", finished.stdout, finished.stderr);
    let answered = matches!(finished.ending, Ending::Exited(status) if status.success());
    let line = text
        .lines()
        .find(|line| answered && !line.trim().is_empty());
    Some(format!(
        "{program}: {}",
        line.unwrap_or("no answer to --version")
    ))
}
