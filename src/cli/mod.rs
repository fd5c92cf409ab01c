//! The `spv-reduce` command: the only code that prints.

mod args;
mod check;
mod context;
mod error;
mod evidence;
mod judges;
mod outputs;
mod print;
mod probe;
mod progress;
mod reduce;
mod run;
mod summary;
mod triage;

use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::{khronos, passes};
use args::{Args, Command};
use context::Context;

/// The whole of the executable. Not part of the library's API.
pub fn main() -> ExitCode {
    if let Some(code) = crate::process::Janitor::serve_if_asked() {
        return code;
    }
    if std::env::args_os()
        .nth(1)
        .is_some_and(|argument| argument == khronos::WORKER_FLAG)
    {
        return khronos::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    probe::serve_if_asked();
    let matches = Args::command().get_matches();
    let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match (&args.command, &args.input) {
        (Some(command), _) => subcommand(
            command,
            matches.subcommand().map_or(&matches, |(_, own)| own),
        ),
        (None, Some(input)) if !args.list_passes => {
            if let Some((kind, message)) = args.misuse() {
                Args::command().error(kind, message).exit();
            }
            Context::run_on(input, |context, words| match args.check {
                true => check::run(context, &words, &args),
                false => reduce::run(context, input, words, &args),
            })
        }
        _ => list_passes(),
    }
}

fn subcommand(command: &Command, matches: &ArgMatches) -> ExitCode {
    let mut text = Vec::new();
    match *command {
        Command::Probe(ref args) => return probe::run(args),
        Command::Run(ref args) => return run::run(args),
        Command::Triage(ref args) => return triage::run(args, matches),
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
