//! The builder, as another crate sees it.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use spv_reduce::{Cancel, ErrorKind, Reducer};

use crate::sandbox::{EXECUTABLE, SHADER, Sandbox, assemble, contains};

fn has_needle(words: &[u32]) -> bool {
    contains(bytemuck::cast_slice(words), "needle")
}

#[test]
fn the_callback_sees_each_gain_and_the_tests_are_counted() {
    let (tests, mut bests) = (AtomicUsize::new(0), Vec::new());
    let reducer = Reducer::new(|words| {
        tests.fetch_add(1, Ordering::Relaxed);
        has_needle(words)
    });
    let reducer = reducer.jobs(1).on_best(|words| bests.push(words.to_vec()));
    let reduction = reducer.reduce(&assemble(SHADER)).unwrap();
    assert!(bests.iter().all(|best| has_needle(best)));
    assert_eq!(bests.last().unwrap(), reduction.words());
    assert!(reduction.instructions() < SHADER.trim().lines().count());
    assert_eq!(reduction.tests(), tests.into_inner());
}

#[test]
fn a_worker_changes_nothing() {
    let reducer = || Reducer::new(has_needle).jobs(2);
    let direct = reducer().reduce(&assemble(SHADER)).unwrap();
    let isolated = reducer()
        .worker(EXECUTABLE)
        .reduce(&assemble(SHADER))
        .unwrap();
    assert_eq!(direct.words(), isolated.words());
}

#[test]
fn the_optimiser_runs_only_in_a_worker_or_by_name() {
    let list = Sandbox::new().run(&["--list-passes"]).succeeds().stdout;
    let names = list
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    let others: Vec<_> = names.filter(|&name| name != "opt-merge-blocks").collect();
    let input = assemble(&SHADER.replace("OpReturn", "OpBranch %next\n%next = OpLabel\nOpReturn"));
    let shrinks = |reducer: Reducer| reducer.reduce(&input).unwrap().words().len() < input.len();
    let any = || Reducer::new(|_| true);
    assert!(!shrinks(any().skip(others.clone())));
    assert!(shrinks(any().skip(others).worker(EXECUTABLE)));
    assert!(shrinks(any().only(["opt-merge-blocks"])));
}

#[test]
fn a_worker_that_dies_is_replaced() {
    let sandbox = Sandbox::new();
    let died = sandbox.path("died");
    let body = format!(
        "mkdir '{}' && exit 1; exec '{EXECUTABLE}' \"$@\"",
        died.display()
    );
    sandbox.script("worker", &body);
    let reducer = Reducer::new(has_needle).worker(sandbox.path("worker"));
    assert!(reducer.reduce(&assemble(SHADER)).unwrap().words().len() < assemble(SHADER).len());
    assert!(died.exists());
}

#[test]
fn errors_have_kinds() {
    let (valid, invalid) = (
        assemble(SHADER),
        assemble(&SHADER.replace("OpFMul", "OpIMul")),
    );
    let any = || Reducer::new(|_| true);
    for (result, kind) in [
        (
            any().only(["no-such-pass"]).reduce(&valid),
            ErrorKind::UnknownName,
        ),
        (
            any().skip(["no-such-pass"]).reduce(&valid),
            ErrorKind::UnknownName,
        ),
        (
            any().target_env("vulkan9").reduce(&valid),
            ErrorKind::UnknownName,
        ),
        (
            any().target_function("nowhere").reduce(&valid),
            ErrorKind::UnknownName,
        ),
        (any().reduce(&valid[..6]), ErrorKind::Malformed),
        (any().reduce(&invalid), ErrorKind::Invalid),
        (
            any().target_env("opencl1.2").reduce(&valid),
            ErrorKind::Invalid,
        ),
        (
            Reducer::new(|_| false).reduce(&valid),
            ErrorKind::NotInteresting,
        ),
        (
            any().worker("./no-such-worker").reduce(&valid),
            ErrorKind::Other,
        ),
    ] {
        assert_eq!(result.unwrap_err().kind(), kind);
    }
}

#[test]
fn a_crash_of_a_command_is_reduced_and_reported() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "tool",
        "grep -q needle \"$1\" || exit 0; echo 'error: ouch' >&2; exit 3",
    );
    let mut seen = Vec::new();
    let reduction = Reducer::crash(sandbox.path("tool").to_str().unwrap())
        .expect("ouch")
        .time_limit(Duration::from_secs(600))
        .output(sandbox.path("small.spv"))
        .report(sandbox.path("run.json"))
        .on_progress(|progress| seen.push(progress.instructions))
        .reduce(&assemble(SHADER))
        .unwrap();
    sandbox.assert_reduced_to_needle("small.spv");
    assert_eq!(reduction.signature(), Some("exit code 3: /ouch/"));
    assert_eq!(seen.last(), Some(&reduction.instructions()));
    assert_eq!(sandbox.json("run.json")["tests"], reduction.tests());
    assert!(reduction.is_complete());
}

#[test]
fn a_predicate_that_fails_ends_the_run_with_its_own_error() {
    let input = assemble(SHADER);
    let fails_later = |words: &[u32]| match words == input {
        true => Ok(true),
        false => Err(std::fmt::Error),
    };
    let error = Reducer::fallible(fails_later).reduce(&input).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Test);
    assert!(error.source().unwrap().is::<std::fmt::Error>());
}

#[test]
fn a_cancelled_or_limited_run_gives_its_best_module() {
    let (input, cancel) = (assemble(SHADER), Cancel::default());
    let cancelled = Reducer::new(has_needle)
        .cancelled_by(cancel.clone())
        .on_best(|_| cancel.cancel());
    for reducer in [cancelled, Reducer::new(has_needle).step_limit(2)] {
        let reduction = reducer.jobs(1).reduce(&input).unwrap();
        assert!(has_needle(reduction.words()) && !reduction.is_complete());
    }
    let late = Reducer::new(has_needle).cancelled_by(cancel.clone());
    assert_eq!(late.reduce(&input).unwrap_err().kind(), ErrorKind::Stopped);
}

#[test]
fn an_undefined_input_is_refused_on_request() {
    let input = assemble(&SHADER.replace("OpReturn", "OpUnreachable"));
    let error = Reducer::new(|_| true).defined(true).reduce(&input);
    assert!(
        error
            .unwrap_err()
            .to_string()
            .contains("undefined behaviour")
    );
}
