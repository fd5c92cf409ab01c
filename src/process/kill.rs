//! Kills a child that leads a process group, with what it has started.

use std::fs;

use libc::{SIGKILL, SIGSTOP, c_int, pid_t};

pub(super) fn group(leader: u32) {
    send(-(leader as pid_t), SIGKILL);
}

/// Also reaches descendants in groups of their own, such as `timeout` and its command.
pub(super) fn tree(leader: u32) {
    let mut found = vec![leader as pid_t];
    let mut next = 0;
    while let Some(&process) = found.get(next) {
        // Once stopped, it can start no child that the walk would miss.
        send(process, SIGSTOP);
        found.extend(children(process));
        next += 1;
    }
    // Children first: while its parent lives, an id cannot pass to another process.
    for &process in found.iter().rev() {
        send(-process, SIGKILL);
        send(process, SIGKILL);
    }
}

/// Kills every descendant of this process.
pub(super) fn own_children() {
    for child in children(std::process::id() as pid_t) {
        tree(child as u32);
    }
}

/// Empty where there is no Linux `/proc`.
fn children(process: pid_t) -> Vec<pid_t> {
    let threads = fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let lists: String = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    lists
        .split_whitespace()
        .filter_map(|id| id.parse().ok())
        .filter(|&id| id > 1)
        .collect()
}

/// A negative `target` is a process group.
fn send(target: pid_t, signal: c_int) {
    // SAFETY: takes no pointers. It fails, harmlessly, if there is no such process or group.
    unsafe { libc::kill(target, signal) };
}
