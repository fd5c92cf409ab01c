//! The `spv-reduce` command: the only code that prints.

mod args;
mod error;
mod print;
mod progress;
mod reduce;
mod summary;

use std::process::ExitCode;

use clap::Parser;

use crate::{khronos, passes};
use args::Args;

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
    let args = Args::parse();
    // clap demands both unless passes are to be listed.
    match (&args.input, &args.test) {
        (Some(input), Some(test)) if !args.list_passes => reduce::run(input, test, &args),
        _ => list_passes(),
    }
}

fn list_passes() -> ExitCode {
    let width = passes::all().map(|pass| pass.name.len()).max().unwrap_or(0);
    for pass in passes::all() {
        print::result(&format!("{:width$}  {}", pass.name, pass.summary));
    }
    ExitCode::SUCCESS
}
