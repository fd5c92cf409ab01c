//! A run that is ended at any moment goes on to the same results.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};

use super::*;
use crate::sandbox::eventually;

/// Starts a run in which all tests after the first few stall, and waits until `stalled` have.
fn start_and_stall(sandbox: &Sandbox, flags: &[&str], after: usize, stalled: usize) -> Child {
    let hook = format!(
        r#"if [ "$(wc -l <"$SANDBOX/tests")" -gt {after} ]; then
            echo >>"$SANDBOX/stalled"; exec sleep 1000
        fi"#
    );
    sandbox.write("hook", hook);
    sandbox.write("stalled", "");
    let mut command = sandbox.command(&arguments("out", flags));
    command.arg("--timeout=1000").process_group(0);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    eventually(|| sandbox.lines("stalled").len() >= stalled);
    child
}

fn end(sandbox: &Sandbox, child: Child, signal: Signal) -> Run {
    kill_process_group(Pid::from_child(&child), signal).unwrap();
    let ran = child.wait_with_output().unwrap().into();
    sandbox.write("hook", "");
    ran
}

/// Ends a run while it groups, as its first reduction starts, and within each reduction.
fn assert_goes_on_after(signal: Signal) {
    let sandbox = orchard();
    triage(&sandbox, "whole", &[]);
    let (whole, all) = (Output::read(&sandbox, "whole"), take_tests(&sandbox));
    for (after, is_reducing) in [(2, false), (5, false), (9, true), (all - 3, true)] {
        let child = start_and_stall(&sandbox, &[], after, 1);
        let ended = end(&sandbox, child, signal);
        if signal == Signal::INT {
            ended.fails(130, &["the same command goes on"]);
        }
        assert_eq!(Output::read(&sandbox, "out").json["complete"], false);

        assert_says(&triage(&sandbox, "out", &[]).stdout, "Bugs: 2 (2 new");
        let out = Output::read(&sandbox, "out");
        assert_eq!(out.groups(), whole.groups());
        assert_eq!(out.results(), whole.results());
        // The test that was running, and the first of the turn.
        let repeats = 1 + usize::from(is_reducing);
        assert_eq!(take_tests(&sandbox), all + repeats, "after {after}");
        std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    }
}

#[test]
fn a_kill_costs_only_the_running_test() {
    assert_goes_on_after(Signal::KILL);
}

#[test]
fn an_interrupt_costs_only_the_running_test() {
    assert_goes_on_after(Signal::INT);
}

#[test]
fn many_kills_and_another_number_of_jobs_give_the_same_groups() {
    let sandbox = orchard();
    triage(&sandbox, "whole", &[]);
    for (jobs, after) in [("-j4", 8), ("-j2", 3), ("-j3", 3)] {
        take_tests(&sandbox);
        let child = start_and_stall(&sandbox, &[jobs], after, 1);
        end(&sandbox, child, Signal::KILL);
    }
    triage(&sandbox, "out", &[]);
    let out = Output::read(&sandbox, "out");
    assert_eq!(out.groups(), Output::read(&sandbox, "whole").groups());
    out.assert_reduced_to(out.bug(APPLE), "apple");
    out.assert_reduced_to(out.bug(BERRY), "berry");
}

#[test]
fn a_folder_in_use_is_refused() {
    let sandbox = orchard();
    let child = start_and_stall(&sandbox, &[], 1, 1);
    let others = [
        arguments("out", &[]),
        vec!["triage", "--recheck", "-o", "out"],
        vec!["merge", "out", "-o", "out"],
    ];
    let others = others.map(|line| sandbox.run(&line));
    let copied = sandbox.run(&["merge", "out", "-o", "copy"]);
    end(&sandbox, child, Signal::KILL);
    for other in others {
        other.fails(1, &["another triage is using"]);
    }
    let copied = copied.fails(0, &["did not come to its end"]);
    assert_says(&copied.stdout, "Files: 1 ");
}

#[test]
fn a_killed_shard_is_named_in_every_later_merge() {
    let sandbox = orchard();
    end(
        &sandbox,
        start_and_stall(&sandbox, &["--shard=2/2"], 0, 1),
        Signal::KILL,
    );
    triage(&sandbox, "second", &["--shard=1/2"]);
    sandbox.run(&["merge", "out"]).succeeds();
    sandbox.run(&["merge", "second"]).fails(0, &["such as 2/2"]);
    triage(&sandbox, "out", &["--shard=2/2"]);
    assert_eq!(sandbox.run(&["merge", "out"]).stderr, "");
}
