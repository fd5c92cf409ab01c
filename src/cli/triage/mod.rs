//! The subcommands `triage` and `merge`.

mod args;
mod display;
mod retest;
mod tester;

use std::path::Path;
use std::process::ExitCode;

use clap::{ArgMatches, Parser};

pub use args::{MergeArgs, TriageArgs};

use super::args::Args;
use super::context::Context;
use super::error::{CliError, system};
use super::{judges, print};
use crate::formats::Destination;
use crate::triage::{self, Digest, INPUTS, Limits, Session, Shard, Store, Test, TriageError};
use display::Progress;
use tester::Flags;

pub fn run(given: &TriageArgs, matches: &ArgMatches) -> ExitCode {
    let arguments = args::defining_arguments(matches);
    Context::run(|context| {
        if !given.test.differ.is_empty() {
            return Err(CliError::Usage(
                "triage takes no --differ; compare the commands in a script for --test".to_owned(),
            ));
        }
        match given.recheck {
            true => recheck(given, arguments, context),
            false => triage(given, arguments, context),
        }
    })
}

pub fn merge(args: &MergeArgs) -> ExitCode {
    Context::run(|context| {
        let store = triage::merge(&args.folders, &args.output, &context.saving_tools)?;
        if !store.record().complete {
            print::status(
                "warning: a run did not come to its end; start it again, and then merge again",
            );
        }
        if let Some(missing) = Shard::missing(&store.record().shards) {
            print::status(&format!(
                "warning: shards are missing or unfinished, such as {missing}"
            ));
        }
        if !args.quiet {
            print::result(&display::summary(&store.record(), &args.output));
        }
        Ok(0)
    })
}

fn triage(given: &TriageArgs, arguments: Vec<String>, context: &Context) -> Result<u8, CliError> {
    let flags = Flags::new(
        single_reduction(given, &arguments, given.test.inputs.inputs.as_deref())?,
        context,
    )?;
    let inputs = given
        .test
        .inputs
        .inputs
        .as_ref()
        .map(|_| given.test.inputs.read())
        .transpose()?;
    let inputs = inputs.map(|inputs| inputs.to_json());
    let here = std::env::current_dir().map_err(system("find the current folder"))?;
    let test = Test {
        arguments,
        inputs: inputs.as_ref().map(|text| Digest::of(text.as_bytes())),
        folder: here.to_string_lossy().into_owned(),
    };
    let found = triage::discover(&given.folders, given.shard)?;
    if found.is_empty() {
        print::status("warning: found no files");
    }
    let store = Store::open_for(&given.output, &test)?;
    store.record().test.move_to(&here);
    if let Some(text) = inputs {
        Destination::new(&store.folder.join(INPUTS))?.finish(text.as_bytes())?;
    }
    in_session(given, &store, &flags, context, |session| {
        triage::triage(session, &found, given.shard)
    })?;
    if !given.quiet {
        print::result(&display::summary(&store.record(), &given.output));
    }
    if context.abort.is_cancelled() {
        print::status("warning: interrupted; the same command goes on from here");
    }
    Ok(0)
}

fn recheck(given: &TriageArgs, arguments: Vec<String>, context: &Context) -> Result<u8, CliError> {
    let store = Store::open(&given.output)?;
    let stored = store.record().test.clone();
    let given = &mut given.clone();
    given.test.retries = given.test.retries.max(store.record().retries);
    let inputs = given
        .test
        .inputs
        .inputs
        .as_ref()
        .map(std::path::absolute)
        .transpose()
        .map_err(system("find the inputs"))?;
    let inputs = inputs.or(stored.inputs.map(|_| store.folder.join(INPUTS)));
    let test = retest::adopt(stored, &arguments)?;
    if !given.quiet {
        print::status(&format!("Rechecking with {test}"));
    }
    let arguments = test.arguments;
    let flags = Flags::new(
        single_reduction(given, &arguments, inputs.as_deref())?,
        context,
    )?;
    in_session(given, &store, &flags, context, |session| {
        triage::recheck(session, &arguments)
    })?;
    if !given.quiet && !context.abort.is_cancelled() {
        print::result(&display::rechecks(&store.record()));
    }
    Ok(0)
}

/// The flags of a reduction with this test. They come from `arguments`, so that what a folder records
/// of its test is always enough to repeat it.
fn single_reduction(
    given: &TriageArgs,
    arguments: &[String],
    inputs: Option<&Path>,
) -> Result<Args, CliError> {
    let line = ["spv-reduce", "-"]
        .into_iter()
        .chain(arguments.iter().map(String::as_str));
    let mut args = Args::try_parse_from(line).map_err(|error| {
        // The rest of clap's message is the usage of another command.
        let message = error.to_string();
        let cause = message.split("\n\n").next().unwrap_or_default();
        CliError::Usage(format!(
            "cannot use the test: {}",
            cause.trim_start_matches("error: ")
        ))
    })?;
    let (test, incidental) = (&mut args.test, &given.test);
    (test.timeout, test.retries, test.confirm) =
        (incidental.timeout, incidental.retries, incidental.confirm);
    test.inputs.inputs = inputs.map(Path::to_owned);
    args.validation.fail_on_validation_error = given.validation.fail_on_validation_error;
    args.shrink = given.shrink.clone();
    match args.misuse() {
        Some((_, message)) => Err(CliError::Usage(message.replace(" --differ,", ""))),
        None => Ok(args),
    }
}

fn in_session(
    given: &TriageArgs,
    store: &Store,
    flags: &Flags,
    context: &Context,
    work: impl FnOnce(&Session) -> Result<(), TriageError>,
) -> Result<(), TriageError> {
    let progress = Progress::new(given.quiet);
    work(&Session {
        store,
        tester: flags,
        pool: &judges::pool(&given.test, false),
        tools: &context.tools,
        saving_tools: &context.saving_tools,
        abort: &context.abort,
        limits: Limits {
            per_bug: given.per_bug.get(),
            retries: given.test.retries,
            time: given.shrink.time_limit.unwrap_or(std::time::Duration::MAX),
        },
        observe: &|event| progress.show(event),
    })
}
