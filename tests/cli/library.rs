//! The builder, as another crate sees it.

use std::sync::atomic::{AtomicUsize, Ordering};

use spv_reduce::{ErrorKind, Reducer};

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
