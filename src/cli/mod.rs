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

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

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
    let args = Args::parse();
    match (&args.command, &args.input) {
        (Some(command), _) => subcommand(command),
        (None, Some(input)) if !args.list_passes => {
            if let Some((kind, message)) = misuse(&args) {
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

/// The mistakes that clap's rules do not catch.
fn misuse(args: &Args) -> Option<(ErrorKind, &'static str)> {
    let test = &args.test;
    if test.test.is_none()
        && test.tools().next().is_none()
        && !test.uses_device()
        && args.program.is_empty()
    {
        let message = "say what is interesting: give --test <CMD>, --crash, --hang, --differ, --driver or --wrong-result";
        return Some((ErrorKind::MissingRequiredArgument, message));
    }
    let (device, interprets) = (&test.device, test.uses_interpreter());
    let strays = [
        (
            device.device.is_some() && !test.uses_device(),
            "--device can only go with --driver or --wrong-result",
        ),
        (
            !device.with.is_empty() && !test.driver,
            "--with can only go with --driver",
        ),
        (
            (device.entry.is_some() || !device.spec.is_empty()) && !test.driver && !interprets,
            "--entry and --spec can only go with --driver, --defined or --wrong-result",
        ),
        (
            test.inputs.inputs.is_some() && !interprets,
            "--inputs can only go with --defined or --wrong-result",
        ),
    ];
    (strays.into_iter())
        .find_map(|(holds, message)| holds.then_some((ErrorKind::ArgumentConflict, message)))
}

fn subcommand(command: &Command) -> ExitCode {
    let mut text = Vec::new();
    match *command {
        Command::Probe(ref args) => return probe::run(args),
        Command::Run(ref args) => return run::run(args),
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
