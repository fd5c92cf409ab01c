//! What a bug report says about the test: how to repeat it, and with which versions.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::args::{Args, TestFormat};
use crate::formats::Form;
use crate::process::{self, Cancel, Ending, Limits};
use crate::start::Validation;

/// Programs that only run the tool which follows them.
const WRAPPERS: [&str; 6] = ["env", "exec", "nice", "stdbuf", "time", "timeout"];

fn quoted(word: impl AsRef<std::ffi::OsStr>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy())
        .unwrap_or_default()
        .into_owned()
}

/// The user's commands, with `{}` for the module or else expecting it last.
pub fn commands(args: &Args) -> Vec<String> {
    let test = &args.test;
    let line =
        |words: &[std::ffi::OsString]| words.iter().map(quoted).collect::<Vec<_>>().join(" ");
    if test.driver {
        let mut words = vec!["spv-reduce".into(), "probe".into()];
        // Under looser rules the result may be one that the probe would hold back.
        if !matches!(args.validation.built_in(), Validation::Strictest(flags) if flags.is_empty()) {
            words.push("--no-validate".into());
        }
        words.extend(test.device.to_arguments());
        return vec![line(&words)];
    }
    match &test.test {
        Some(path) if Path::new(path).is_file() => vec![quoted(if path.contains('/') {
            path.clone()
        } else {
            format!("./{path}")
        })],
        Some(command) => vec![command.clone()],
        None if args.program.is_empty() => test.tools().cloned().collect(),
        None => vec![line(&args.program)],
    }
}

/// Shell lines that run the commands on the result.
pub fn reproduce(args: &Args, output: &Path) -> String {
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
    let with_module = |command: String| match command.contains("{}") && args.program.is_empty() {
        true => command.replace("{}", &module),
        false => format!("{command} {module}"),
    };
    preparation
        .into_iter()
        .chain(commands(args).into_iter().map(with_module))
        .collect::<Vec<_>>()
        .join("\n")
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
