//! `--check`: finds out whether a test would mislead a reduction.

use std::path::Path;

use super::error::{SessionError, system};
use super::open::Session;
use super::request::{Request, Validation};
use super::single;
use crate::oracle::{CommandLine, Script, Slot, Test, Verdict};

const RUNS: usize = 5;

/// Whether the test is sound. `say` hears how each run went, and then the findings.
pub fn vet(
    session: &Session,
    command: &CommandLine,
    words: &[u32],
    say: &dyn Fn(&str),
) -> Result<bool, SessionError> {
    let own_folder = session.request.options.cwd.clone();
    let trivial = trivial(session, words)?;
    let try_it = |what: &str, words: &[u32], folder: Option<&Path>, shows_output: bool| {
        let mut options = session.request.options.clone();
        options.cwd = folder.map(Path::to_owned);
        let ran = Script::new(command, options)?.run(words, Slot(0), &session.context.abort)?;
        let (verdict, run) = ran.ok_or(SessionError::Stopped)?;
        let passed = verdict == Verdict::Interesting;
        let (not, seconds) = (if passed { "" } else { "not " }, run.elapsed.as_secs_f64());
        say(&format!(
            "{what}: {not}interesting; it {} after {seconds:.3} s",
            run.ending
        ));
        let lines = run.stdout.lines().chain(run.stderr.lines());
        (lines.filter(|_| shows_output)).for_each(|line| say(&format!("  | {line}")));
        Ok::<_, SessionError>(passed)
    };

    let mut passes = 0;
    for run in 1..=RUNS {
        let what = format!("The input, run {run}");
        passes += usize::from(try_it(&what, words, own_folder.as_deref(), run == 1)?);
    }
    let here = std::env::current_dir().map_err(system("find the current folder"))?;
    let (elsewhere, other_folder) = match own_folder {
        Some(_) => ("a private folder", None),
        None => ("the current folder", Some(here.as_path())),
    };
    let what = format!("The input, in {elsewhere}");
    let passes_elsewhere = try_it(&what, words, other_folder, false)?;
    let passes_trivial = try_it("A trivial module", &trivial, own_folder.as_deref(), true)?;

    let mut faults = Vec::new();
    match (passes, passes_elsewhere) {
        (0, false) => faults.push("The input is not interesting: the test never exited with 0.".to_owned()),
        (0, true) => faults.push(format!(
            "The test depends on the working folder: it passes only in {elsewhere}. Use absolute paths in it, or --cwd."
        )),
        (RUNS, true) => {}
        (RUNS, false) => say(&format!("The test depends on the working folder: it fails in {elsewhere}, where it will not run.")),
        _ => faults.push(format!("The test is flaky: it passed {passes} of {RUNS} runs. A reduction then repeats it, and takes longer.")),
    }
    if passes_trivial {
        faults.push(
            "The test is always true: it passes a trivial module. Make it look for the bug itself."
                .to_owned(),
        );
    }
    if faults.is_empty() {
        say("The test is sound: it passes the input every time, and rejects a trivial module.");
    }
    faults.iter().for_each(|fault| say(fault));
    Ok(faults.is_empty())
}

/// What the input would shrink to if the test were always true.
fn trivial(session: &Session, words: &[u32]) -> Result<Vec<u32>, SessionError> {
    let mut request = Request {
        test: Test::default(),
        jobs: Some(1),
        time_limit: None,
        ..session.request.clone()
    };
    if let Validation::Command(_) = request.validation {
        request.validation = request.validation.keeping_fault();
    }
    let session = Session::open(request, session.context)?;
    Ok(single::reduce(&session, words, None, &mut |_| {})?
        .reduced
        .words)
}
