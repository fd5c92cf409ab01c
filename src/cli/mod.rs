//! The `spv-reduce` command: the only code that prints.

mod args;
mod capture;
mod capture_reduce;
mod error;
mod launch;
mod print;
mod probe;
mod probe_archive;
mod progress;
mod reduce;
mod run;
mod summary;
mod triage;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::{passes, session};
use args::{Args, Command};

/// The whole of the executable. Not part of the library's API.
pub fn main() -> ExitCode {
    if let Some(code) = session::serve_if_asked() {
        return code;
    }
    let args = Args::parse();
    match (&args.command, &args.input) {
        (Some(command), _) => subcommand(command),
        (None, Some(input)) if !args.list_passes => reduce::run(input, &args),
        _ => list_passes(),
    }
}

fn subcommand(command: &Command) -> ExitCode {
    let mut text = Vec::new();
    match *command {
        Command::Capture(ref args) => return capture::run(args),
        Command::Probe(ref args) => return probe::run(args),
        Command::Run(ref args) => return run::run(args),
        Command::Triage(ref args) => return triage::run(args),
        Command::Merge(ref args) => return triage::merge(args),
        Command::Completions { shell } => {
            clap_complete::generate(shell, &mut Args::command(), "spv-reduce", &mut text)
        }
        Command::Man => clap_mangen::Man::new(Args::command())
            .render(&mut text)
            .expect("writing to memory cannot fail"),
    }
    print::result(String::from_utf8_lossy(&text).trim_end());
    ExitCode::SUCCESS
}

fn list_passes() -> ExitCode {
    let width = passes::all().map(|pass| pass.name.len()).max().unwrap_or(0);
    for pass in passes::all() {
        print::result(&format!("{:width$}  {}", pass.name, pass.summary));
    }
    ExitCode::SUCCESS
}
