//! One reduction, from the input file to the summary.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use super::args::Args;
use super::error::CliError;
use super::progress::Display;
use super::{print, summary};
use crate::formats::{self, Destination};
use crate::khronos::Tools;
use crate::oracle::{Pool, Script};
use crate::passes::Selection;
use crate::process::{Cancel, Interrupts};
use crate::reducer::{self, Constraints, Event, Job, Settings};
use crate::report::Report;
use crate::start::{self, Validation};

pub fn run(input: &Path, test: &str, args: &Args) -> ExitCode {
    let mut interrupts = None;
    let code = reduce(input, test, args, &mut interrupts).map_or_else(
        |error| {
            print::status(&format!("error: {error}"));
            error.exit_code()
        },
        |()| 0,
    );
    ExitCode::from(
        interrupts
            .as_ref()
            .and_then(Interrupts::exit_code)
            .unwrap_or(code),
    )
}

fn reduce(
    input: &Path,
    test: &str,
    args: &Args,
    interrupts: &mut Option<Interrupts>,
) -> Result<(), CliError> {
    let started = Instant::now();
    let passes = Selection::new(&args.only, &args.skip)?;
    let mut script = Script::new(
        test,
        crate::oracle::ScriptOptions {
            cwd: args.cwd.clone(),
            timeout: args.timeout,
            ..Default::default()
        },
    )?;
    let words = read(input)?;
    let constraints = Constraints {
        keep_interface: args.keep_interface,
        keep_names: args.keep_names,
        no_undef: args.no_undef,
        target_function: start::target_function(&words, args.target_function.as_deref())?,
    };
    let (output, report_file) = destinations(input, args)?;

    // Up to here a signal may simply end us, even while we wait on a pipe: there are no children.
    let stop = Cancel::default();
    *interrupts = Some(Interrupts::forward_to(stop.clone()).map_err(system("handle signals"))?);
    let executable = std::env::current_exe().map_err(system("find our own executable"))?;
    let _janitor =
        crate::process::Janitor::start(&executable).map_err(system("start the janitor"))?;
    let tools = Tools::with_worker(executable).stopped_by(stop.clone());
    let pool = Pool::new(
        args.jobs
            .map_or_else(Pool::default_jobs, |jobs| jobs.get().into()),
    );

    let display = Display::new(args.quiet, started);
    let (module, rules) = start::check_input(
        &words,
        args.target_env
            .clone()
            .map_or(Validation::Strictest(Vec::new()), Validation::Given),
        &tools,
        &mut script,
        &pool,
        &stop,
    )?;
    output.update(formats::encode(&words))?;
    if let Some(rules) = &rules {
        display.note(&format!(
            "Validating as {rules} (spirv-val {})",
            rules.arguments()
        ));
    }

    let settings = Settings {
        rules: rules.clone(),
        passes,
        constraints,
        step_limit: None,
    };
    let job = Job {
        tools: &tools,
        oracle: &script,
        pool: &pool,
        abort: stop.clone(),
        stop,
        settings,
    };
    let outcome = reducer::reduce(module, &job, &mut |event| {
        if let Event::Best { words, .. } = event {
            output
                .update(formats::encode(words))
                .map_err(io::Error::other)?;
        }
        display.show(&event);
        Ok(())
    })
    .map_err(|cause| CliError::Midway {
        cause,
        output: output.path().to_owned(),
    })?;
    drop(display);
    output.finish(formats::encode(&outcome.words))?;

    let report = Report {
        input,
        output: output.path(),
        test,
        rules: rules.as_ref(),
        jobs: pool.jobs(),
        timeout: script.limit(),
        elapsed: started.elapsed(),
        outcome: &outcome,
    };
    if !args.quiet {
        print::result(&summary::summary(&report));
    }
    if let Some(file) = report_file {
        file.finish(report.to_json().as_bytes())?;
    }
    Ok(())
}

fn read(input: &Path) -> Result<Vec<u32>, CliError> {
    let path = || input.to_owned();
    let bytes = formats::read(input).map_err(|cause| CliError::Read {
        path: path(),
        cause,
    })?;
    formats::decode(&bytes, &Tools::in_process()).map_err(|cause| CliError::Format {
        path: path(),
        cause,
    })
}

/// The output and the report, once it is clear that neither destroys anything by accident.
fn destinations(input: &Path, args: &Args) -> Result<(Destination, Option<Destination>), CliError> {
    let output = Destination::new(&args.output.clone().unwrap_or_else(|| default_output(input)))?;
    let report = args.report.as_deref().map(Destination::new).transpose()?;
    let (writer, file, victim) = match &report {
        _ if args.output.is_none() && output.replaces(input) => ("output", &output, "input"),
        Some(report) if report.replaces(input) => ("report", report, "input"),
        Some(report) if report.is_same_as(&output) => ("report", report, "output"),
        _ => return Ok((output, report)),
    };
    Err(CliError::Overwrite {
        writer,
        path: file.path().to_owned(),
        victim,
    })
}

/// Only `.spv` is dropped from the name, so that `a.vert` and `a.frag` get different results.
fn default_output(input: &Path) -> PathBuf {
    let is_spv = input
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("spv"));
    let name = if is_spv {
        input.file_stem()
    } else {
        input.file_name()
    };
    let mut name = name.unwrap_or_default().to_owned();
    name.push(".reduced.spv");
    name.into()
}

fn system(task: &'static str) -> impl Fn(io::Error) -> CliError {
    move |cause| CliError::System { task, cause }
}
