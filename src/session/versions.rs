//! Asks the tools under test for their versions.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::oracle::shell::{self, Program};
use crate::process::{self, Cancel, Ending, Limits};

/// A line for each program of these commands.
pub fn of(commands: &[String]) -> Vec<String> {
    let mut seen = HashSet::new();
    (commands.iter())
        .flat_map(|command| shell::programs(command, Path::new(".")))
        .filter(|program| seen.insert(program.name.clone()))
        .filter_map(|program| version(&program))
        .collect()
}

/// A script is not asked, as it would take `--version` for a module.
fn version(program: &Program) -> Option<String> {
    let path = std::path::absolute(program.path()?).ok()?;
    let mut start = [0; 2];
    std::io::Read::read_exact(&mut std::fs::File::open(&path).ok()?, &mut start)
        .ok()
        .filter(|()| &start != b"#!")?;
    // To SPIRV-Cross, `--version` is that of the language to write.
    let flag = match path
        .file_name()?
        .as_encoded_bytes()
        .starts_with(b"spirv-cross")
    {
        true => "--revision",
        false => "--version",
    };
    let mut command = Command::new(path);
    command.arg(flag);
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
        "{}: {}",
        program.name,
        line.map_or_else(|| format!("no answer to {flag}"), str::to_owned)
    ))
}
