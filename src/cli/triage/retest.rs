//! The test of `--recheck`: the folder's own, with what the user has changed.

use std::path::Path;

use crate::cli::error::{CliError, system};
use crate::triage::Test;

const KINDS: [&str; 5] = ["--test", "--crash", "--hang", "--driver", "--wrong-result"];

fn flag(argument: &str) -> &str {
    argument.split_once('=').map_or(argument, |(flag, _)| flag)
}

fn kind(arguments: &[String]) -> Option<&str> {
    arguments
        .iter()
        .map(|argument| flag(argument))
        .find(|flag| KINDS.contains(flag))
}

/// Also goes to the folder from which the command is meant.
pub fn adopt(stored: Test, given: &[String]) -> Result<Test, CliError> {
    // What counts as failing differs between the kinds, so every bug could seem fixed.
    if let Some((held, other)) = kind(&stored.arguments).zip(kind(given))
        && held != other
    {
        return Err(CliError::Usage(format!(
            "these bugs were found with {held}, so {other} cannot recheck them"
        )));
    }
    let here = std::env::current_dir().map_err(system("find the current folder"))?;
    let anchored = |argument: &String, folder: &Path| match argument.split_once('=') {
        Some((flag @ ("--cwd" | "--with"), path)) => {
            format!("{flag}={}", folder.join(path).display())
        }
        _ => argument.clone(),
    };
    let origin = Some(Path::new(&stored.folder)).filter(|folder| folder.is_dir());
    let kept = (stored.arguments.iter())
        .filter(|held| given.iter().all(|given| flag(given) != flag(held)))
        .map(|held| anchored(held, origin.unwrap_or(&here)));
    let arguments = kept
        .chain(given.iter().map(|given| anchored(given, &here)))
        // A recheck validates nothing, so this program need not be found.
        .filter(|argument| flag(argument) != "--validator")
        .collect();
    if kind(given).is_none() {
        // On another machine the folder may be missing, and the test may not need it.
        let _ = std::env::set_current_dir(&stored.folder);
    }
    Ok(Test {
        arguments,
        ..stored
    })
}
