//! One reduction, or `--check`.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use super::args::Args;
use super::error::CliError;
use super::progress::Display;
use super::{launch, print, summary};
use crate::formats::Decoded;
use crate::oracle::Test;
use crate::session::{self, Event, Input, Session, Timer};

/// The input's test has no time limit by default, so a longer wait for it is explained.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn run(input: &Path, args: &Args) -> ExitCode {
    let request = match args.request() {
        Ok(request) => request,
        Err(error) => return CliError::from(error).show().into(),
    };
    let rules = request.validation.demand().rules;
    // Read first, while a signal may still simply end us: a pipe can keep us waiting.
    let read = match Input::read(input) {
        Ok(read) => read,
        Err(error) => return CliError::from(error).show().into(),
    };
    launch::run(|context| {
        let (mut session, words, mut notes);
        match (read, args.pipeline) {
            (Input::Module(bytes), None) => {
                Decoded { words, notes } = context.decode(input, &bytes, &rules)?;
                session = Session::open(request, context)?;
            }
            (Input::Module(_), Some(_)) => {
                return Err(CliError::Usage(
                    "--pipeline needs a Fossilize archive".into(),
                ));
            }
            (Input::Archive(mut archive), wanted) => {
                let hashes = session::choose_pipelines(&archive, wanted, &request.target)?;
                let files = (!args.check).then(|| args.files(input));
                session::check_for_archive(&request, files.as_ref())?;
                (session, notes) = (Session::open(request, context)?, Vec::new());
                words = session::find_failing(&mut session, &mut archive, &hashes, &mut |event| {
                    match event {
                        Event::Note(note) if !args.quiet => print::status(note),
                        Event::Warning(warning) => print::status(&format!("warning: {warning}")),
                        _ => {}
                    }
                })?;
            }
        }
        if let (true, Test::Script(command)) = (args.check, &session.request.test) {
            let is_sound = session::vet(&session, command, &words, &print::result)?;
            return Ok(u8::from(!is_sound));
        }
        let display = Arc::new(Display::new(args.quiet));
        let shared = Arc::downgrade(&display);
        let mut waiting = Some(Timer::after(PATIENCE, move || {
            let note = "Still checking the input. Its test is repeated if it fails, and has no time limit without --timeout; for a hang, see --hang";
            shared.upgrade().inspect(|display| display.note(note));
        }));
        let report = session::reduce(&session, &words, Some(&args.files(input)), &mut |event| {
            waiting.take_if(|_| matches!(event, Event::Checked));
            match event {
                Event::Decision(line) if args.verbose => display.note(&line.to_string()),
                _ => display.show(&event),
            }
            // They follow the first line, which names the validator.
            if let Event::Note(_) = event {
                notes.drain(..).for_each(|note| display.note(&note));
            }
        });
        notes.iter().for_each(|note| display.note(note));
        let report = report?;
        drop(display);
        if !args.quiet {
            print::result(&summary::summary(&report));
            if session.request.could_reduce_command() {
                print::result(summary::COMMAND_HINT);
            }
        }
        summary::warnings(&report).for_each(|it| print::status(&format!("warning: {it}")));
        if !report.confidence.is_confirmed && !report.interrupted {
            print::status(
                "error: the time limit came before the result was confirmed; --resume goes on from it",
            );
            return Ok(1);
        }
        Ok(0)
    })
}
