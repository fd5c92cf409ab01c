//! A program that runs as if we were not there: with our streams, in our process group.

use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use std::{fs, io};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};
use rustix::process::{self, Pid, Signal, WaitOptions, getpid, kill_process};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::{kill, orphans, signals};

/// Between two looks at the survivors.
const PAUSE: Duration = Duration::from_millis(200);

/// Takes our signals for as long as it is held.
pub struct Foreground {
    signals: SignalsInfo<WithRawSiginfo>,
    /// We were asked to end, other than by Ctrl-C, which is how a user leaves a program that hangs.
    pub is_dismissed: bool,
    is_interrupted: bool,
    /// Our children from before the program.
    helpers: Vec<Pid>,
}

impl Foreground {
    pub fn new() -> io::Result<Self> {
        // One that is ignored stays so for the program. A handler is not inherited.
        let taken = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ].into_iter();
        let taken = taken.filter(|&signal| !signals::is_ignored(signal));
        Ok(Foreground {
            signals: SignalsInfo::new(taken.chain([SIGCHLD]))?,
            is_dismissed: false,
            is_interrupted: false,
            helpers: Vec::new(),
        })
    }

    pub fn start(&mut self, command: &mut Command) -> io::Result<Child> {
        self.helpers = kill::children(getpid());
        orphans::adopt();
        let child = command.spawn();
        signals::unblock(SIGCHLD);
        child
    }

    /// Passes on the signals that were sent to us alone.
    pub fn wait(&mut self, mut child: Child) -> io::Result<ExitStatus> {
        let pid = Pid::from_child(&child);
        loop {
            let has_ended = orphans::reap_until_end_of(pid, libc::WNOHANG)?;
            for signal in self.receive(!has_ended) {
                kill_process(pid, signal).ok();
            }
            if has_ended {
                return child.wait();
            }
        }
    }

    /// Notes the signals that have come, and gives those that the program has not had too.
    fn receive(&mut self, waits: bool) -> Vec<Signal> {
        let received = match waits {
            true => self.signals.wait(),
            false => self.signals.pending(),
        };
        let mut ours = Vec::new();
        for info in received.filter(|it| ![SIGCHLD, SIGXFSZ].contains(&it.si_signo)) {
            self.is_dismissed |= [SIGHUP, SIGQUIT, SIGTERM].contains(&info.si_signo);
            self.is_interrupted |= info.si_signo == SIGINT;
            // SAFETY: these signals have a sender.
            let has_no_sender = unsafe { info.si_pid() } == 0;
            let is_typed = has_no_sender && [SIGINT, SIGQUIT].contains(&info.si_signo);
            // The terminal signals the whole group.
            if !(is_typed && has_terminal()) {
                ours.extend(Signal::from_named_raw(info.si_signo));
            }
        }
        ours
    }

    /// Once the program has ended. Only Linux shows any.
    pub fn survivors(&self) -> Vec<Survivor> {
        while let Ok(Some(_)) = process::wait(WaitOptions::NOHANG) {}
        let mut found = kill::children(getpid());
        found.retain(|it| !self.helpers.contains(it));
        let mut next = 0;
        while let Some(&process) = found.get(next) {
            found.extend(kill::children(process));
            next += 1;
        }
        Vec::from_iter(found.into_iter().map(Survivor))
    }

    /// Waits while there are survivors that matter, or until a signal asks us to stop.
    pub fn linger(&mut self, matter: impl Fn(&[Survivor]) -> bool, say_waiting: impl FnOnce()) {
        let mut say_waiting = Some(say_waiting);
        while !(self.is_dismissed || self.is_interrupted) {
            let survivors = self.survivors();
            if survivors.is_empty() || !matter(&survivors) {
                break;
            }
            say_waiting.take().into_iter().for_each(|say| say());
            std::thread::sleep(PAUSE);
            self.receive(false);
        }
    }
}

/// A process that the program has left behind.
pub struct Survivor(Pid);

impl Survivor {
    /// Whether it has a library from this folder, whose name must be unique.
    pub fn has_loaded_from(&self, folder: &Path) -> bool {
        let maps = fs::read(format!("/proc/{}/maps", self.0)).unwrap_or_default();
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        String::from_utf8_lossy(&maps).contains(&format!("/{name}/"))
    }
}

/// A signal from outside a container has no sender either.
fn has_terminal() -> bool {
    fs::File::open("/dev/tty").is_ok()
}
