//! `--check`: finds out whether a test would mislead a reduction.

use std::path::Path;

use super::args::Args;
use super::context::Context;
use super::error::{CliError, system};
use super::{judges, print};
use crate::oracle::{Pool, Predicate, Script};
use crate::process::Ending;
use crate::reducer::{self, Job, Settings};
use crate::start::{self, StartError};

const RUNS: usize = 5;

/// Exits with 1 if the test has a fault.
pub fn run(context: &Context, words: &[u32], args: &Args) -> Result<u8, CliError> {
    let options = judges::options_of(args, context)?;
    let own_folder = options.cwd.clone();
    let script = judges::script(args, options)?;
    let trivial = trivial(context, words, args)?;
    let try_it = |what: &str, words: &[u32], folder: Option<&Path>, shows_output| {
        try_once(context, &script, what, words, folder, shows_output)
    };

    let mut passes = 0;
    for run in 1..=RUNS {
        passes += usize::from(try_it(
            &format!("The input, run {run}"),
            words,
            own_folder.as_deref(),
            run == 1,
        )?);
    }
    let here = std::env::current_dir().map_err(system("find the current folder"))?;
    let (elsewhere, other_folder) = match own_folder {
        Some(_) => ("a private folder", None),
        None => ("the current folder", Some(here.as_path())),
    };
    let passes_elsewhere = try_it(
        &format!("The input, in {elsewhere}"),
        words,
        other_folder,
        false,
    )?;
    let passes_trivial = try_it("A trivial module", &trivial, own_folder.as_deref(), true)?;

    let mut faults = Vec::new();
    match (passes, passes_elsewhere) {
        (0, false) => faults.push("The input is not interesting: the test never exited with 0.".to_owned()),
        (0, true) => faults.push(format!(
            "The test depends on the working folder: it passes only in {elsewhere}. Use absolute paths in it, or --cwd."
        )),
        (RUNS, true) => {}
        (RUNS, false) => print::result(&format!("The test depends on the working folder: it fails in {elsewhere}, where it will not run.")),
        _ => faults.push(format!("The test is flaky: it passed {passes} of {RUNS} runs. Use --retries.")),
    }
    if passes_trivial {
        faults.push(
            "The test is always true: it passes a trivial module. Make it look for the bug itself."
                .to_owned(),
        );
    }
    if faults.is_empty() {
        print::result(
            "The test is sound: it passes the input every time, and rejects a trivial module.",
        );
    }
    faults.iter().for_each(|fault| print::result(fault));
    Ok(u8::from(!faults.is_empty()))
}

fn try_once(
    context: &Context,
    script: &Script,
    what: &str,
    words: &[u32],
    folder: Option<&Path>,
    shows_output: bool,
) -> Result<bool, CliError> {
    let finished = script.observe(words, folder, &context.abort)?;
    if finished.ending == Ending::Cancelled {
        return Err(StartError::Stopped.into());
    }
    let passed = matches!(finished.ending, Ending::Exited(status) if status.success());
    let verdict = if passed {
        "interesting"
    } else {
        "not interesting"
    };
    print::result(&format!(
        "{what}: {verdict}; it {} after {:.3} s",
        finished.ending,
        finished.elapsed.as_secs_f64()
    ));
    for stream in [&finished.stdout, &finished.stderr]
        .into_iter()
        .filter(|_| shows_output)
    {
        stream
            .to_string()
            .lines()
            .for_each(|line| print::result(&format!("  | {line}")));
    }
    Ok(passed)
}

/// What the input would shrink to if the test were always true.
fn trivial(context: &Context, words: &[u32], args: &Args) -> Result<Vec<u32>, CliError> {
    let (module, rules) = start::prepare(words, args.validation.built_in(), &context.tools)?;
    let defined = judges::inputs(&args.test, words, context)?;
    start::check_defined(&module, defined.as_ref(), &context.abort)?;
    let job = Job {
        tools: &context.tools,
        oracle: &Predicate(|_: &[u32]| true),
        validator: None,
        pool: &Pool::new(1),
        stop: context.abort.clone(),
        abort: context.abort.clone(),
        settings: Settings {
            rules,
            defined,
            ..args.shrink.settings(words)?
        },
    };
    Ok(reducer::reduce(module, &job, &mut |_| Ok(()))
        .map_err(CliError::Reduce)?
        .words)
}
