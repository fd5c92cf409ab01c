//! What a bug report says about the test: how to repeat it, and with which versions.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::args::{Args, TestFormat};
use super::context::Context;
use super::probe;
use crate::formats::Form;
use crate::process::{self, Ending, Limits};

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
        return vec![
            format!("spv-reduce probe {}", line(&test.device.to_arguments()))
                .trim_end()
                .to_owned(),
        ];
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

/// A line for the device, or for each tool that starts a command or follows a `|` or `&&`. A
/// script is not asked, as it would take `--version` for a module.
pub fn versions(args: &Args, context: &Context) -> Vec<String> {
    if args.test.driver {
        return Vec::from_iter(
            probe::device_info(&args.test.device, context)
                .ok()
                .map(|device| device.description),
        );
    }
    let commands = args
        .test
        .tools()
        .filter_map(|command| shlex::split(command));
    let mut programs: Vec<String> = commands
        .flat_map(|words| {
            let stages = words.split(|word| word == "|" || word == "&&");
            stages
                .filter_map(|stage| stage.first().cloned())
                .collect::<Vec<_>>()
        })
        .collect();
    programs.dedup();
    programs
        .iter()
        .filter_map(|program| version(program, context))
        .collect()
}

fn version(program: &str, context: &Context) -> Option<String> {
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
    let finished = process::run(command, limits, &context.abort).ok()?;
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
