//! The subcommands `triage` and `merge`.

mod display;

use std::path::Path;
use std::process::ExitCode;

use super::args::{MergeArgs, TriageArgs};
use super::error::CliError;
use super::progress::Display;
use super::{launch, print};
use crate::oracle::{Test, quoted};
use crate::session::{Context, Request, Session, Validation, inputs, system};
use crate::triage::{self, Digest, INPUTS, Shard, Store, StoredTest, Triage, TriageError, known};

pub fn run(args: &TriageArgs) -> ExitCode {
    launch::run(|context| match args.request.test.kind() {
        Some(Test::Differ(_)) => Err(CliError::Usage(
            "triage takes no --differ; compare the commands in a script for --test".to_owned(),
        )),
        _ if args.recheck => recheck(args, context),
        _ => triage(args, context),
    })
}

pub fn merge(args: &MergeArgs) -> ExitCode {
    launch::run(|context| {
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

fn triage(args: &TriageArgs, context: &Context) -> Result<u8, CliError> {
    let mut request = args.request.request(None)?;
    request.options.keep_output = true;
    let session = Session::open(request, context)?;
    let inputs = (args.request.test.inputs.is_some()).then(|| session.request.inputs.to_json());
    let here = std::env::current_dir().map_err(system("find the current folder"))?;
    let test = StoredTest {
        arguments: session.request.to_arguments(),
        inputs: inputs.as_ref().map(|text| Digest::of(text.as_bytes())),
        folder: here.to_string_lossy().into_owned(),
    };
    let found = triage::discover(&args.folders, args.shard)?;
    if found.is_empty() {
        print::status("warning: found no files");
    }
    let store = Store::open_for(&args.output, &test)?;
    store.record().test.move_to(&here);
    known::remember(&test.arguments, &here);
    if let Some((text, file)) = inputs.zip(args.request.test.inputs.as_deref()) {
        store.save_inputs(&text, file)?;
    }
    with_display(args, &store, &session, |run| {
        triage::triage(run, &found, args.shard)
    })?;
    if !args.quiet {
        print::result(&display::summary(&store.record(), &args.output));
        if session.request.could_reduce_command() && !store.record().bugs.is_empty() {
            print::result(super::summary::COMMAND_HINT);
        }
    }
    if context.abort.is_cancelled() {
        print::status("warning: interrupted; the same command goes on from here");
    }
    Ok(0)
}

fn recheck(args: &TriageArgs, context: &Context) -> Result<u8, CliError> {
    let store = Store::open(&args.output)?;
    let stored = store.record().test.clone();
    let request = changed_request(args, &store, &stored)?;
    let given = &args.request.test;
    let runs_stored_command = given.kind().is_none() && !request.test.uses_device();
    // On another machine the folder may be missing, and the test may not need it.
    let origin = Some(Path::new(&stored.folder)).filter(|folder| folder.is_dir());
    let origin = origin.unwrap_or(Path::new("."));
    let enters_stored_folder = given.cwd.is_none() && request.options.cwd.is_some();
    if (runs_stored_command || enters_stored_folder) && !known::is_known(&stored.meaning(), origin)
    {
        let flags = StoredTest {
            inputs: None,
            ..stored.clone()
        };
        return Err(CliError::Usage(format!(
            "you have not run this folder's test here yourself, so it is not run unasked. It was run in {:?}, \
             with\n  {flags}\nIf you trust that, give it:\n  spv-reduce triage --recheck -o {} {flags}",
            stored.folder,
            quoted(&args.output)
        )));
    }
    if runs_stored_command {
        std::env::set_current_dir(origin).map_err(system("enter the test's folder"))?;
    } else if let Ok(own) = args.request.request(None) {
        known::remember(&own.to_arguments(), Path::new("."));
    }
    if !args.quiet {
        let arguments = request.to_arguments();
        print::status(&format!(
            "Rechecking with {}",
            StoredTest {
                arguments,
                ..stored
            }
        ));
    }
    with_display(
        args,
        &store,
        &Session::open(request, context)?,
        triage::recheck,
    )?;
    if !args.quiet && !context.abort.is_cancelled() {
        print::result(&display::rechecks(&store.record()));
    }
    Ok(0)
}

/// The folder's own test, with what the user has changed. Its paths hold in any folder.
fn changed_request(
    args: &TriageArgs,
    store: &Store,
    stored: &StoredTest,
) -> Result<Request<'static>, CliError> {
    let anchor = |request: &mut Request, folder: &Path| {
        request.options.cwd = request.options.cwd.take().map(|cwd| folder.join(cwd));
        request.target = request.target.clone().seen_from(folder);
    };
    let mut request = Request::from_arguments(&stored.arguments)?;
    if Path::new(&stored.folder).is_dir() {
        anchor(&mut request, stored.folder.as_ref());
    }
    let (held, given) = (&request.test, args.request.test.kind());
    // What counts as failing differs between the kinds, so every bug could seem fixed.
    if let Some(other) = given.as_ref().filter(|given| given.flag() != held.flag()) {
        let (held, other) = (held.flag(), other.flag());
        let message = format!("these bugs were found with {held}, so {other} cannot recheck them");
        return Err(CliError::Usage(message));
    }
    let test = Test::with_details(given.or(Some(held.clone())), held.details())?;
    request.test = args.request.test.with_details(Some(test))?;
    if stored.inputs.is_some() && args.request.test.inputs.is_none() {
        request.inputs = inputs::read(Some(&store.folder.join(INPUTS)))?;
    }
    let mut request = args.request.over(request)?;
    anchor(
        &mut request,
        &std::env::current_dir().map_err(system("find the current folder"))?,
    );
    // A recheck validates nothing.
    if let Validation::Command(_) = request.validation {
        request.validation = Validation::default();
    }
    Ok(request)
}

fn with_display(
    args: &TriageArgs,
    store: &Store,
    session: &Session,
    work: impl FnOnce(&Triage) -> Result<(), TriageError>,
) -> Result<(), TriageError> {
    let display = Display::new(args.quiet);
    work(&Triage {
        store,
        session,
        context: session.context,
        per_bug: args.per_bug.get(),
        observe: &|event| display.show(&event),
    })
}
