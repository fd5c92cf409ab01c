//! Kills a child that leads a process group, with what it has started.

use std::fs;

use rustix::process::{Pid, Signal, getpid, kill_process, kill_process_group};

/// Like every signal here, it fails harmlessly if there is no such process or group.
pub(super) fn group(leader: Pid) {
    let _ = kill_process_group(leader, Signal::KILL);
}

/// Also reaches descendants in groups of their own, such as `timeout` and its command.
pub(super) fn tree(leader: Pid) {
    let mut found = vec![leader];
    let mut next = 0;
    while let Some(&process) = found.get(next) {
        // Once stopped, it can start no child that the walk would miss.
        let _ = kill_process(process, Signal::STOP);
        found.extend(children(process));
        next += 1;
    }
    // Children first: while its parent lives, an id cannot pass to another process.
    for &process in found.iter().rev() {
        group(process);
        let _ = kill_process(process, Signal::KILL);
    }
}

/// Kills every descendant of this process.
pub(super) fn own_children() {
    children(getpid()).into_iter().for_each(tree);
}

/// Empty where there is no Linux `/proc`.
pub(super) fn children(process: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let lists: String = threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    lists
        .split_whitespace()
        .filter_map(|id| Pid::from_raw(id.parse().ok()?))
        .filter(|id| !id.is_init())
        .collect()
}
