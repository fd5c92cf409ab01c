//! A program that runs as if we were not there: with our streams, in our process group.

use std::io;
use std::process::{Child, Command, ExitStatus};

use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

use super::signals;

/// Takes our signals for as long as it is held.
pub struct Foreground {
    signals: SignalsInfo<WithRawSiginfo>,
    /// We were asked to end, other than by Ctrl-C, which is how a user leaves a program that hangs.
    pub is_dismissed: bool,
}

impl Foreground {
    pub fn new() -> io::Result<Self> {
        // One that is ignored stays so for the program. A handler is not inherited.
        let taken = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ].into_iter();
        let taken = taken.filter(|&signal| !signals::is_ignored(signal));
        Ok(Foreground {
            signals: SignalsInfo::new(taken.chain([SIGCHLD]))?,
            is_dismissed: false,
        })
    }

    pub fn start(&self, command: &mut Command) -> io::Result<Child> {
        let child = command.spawn();
        signals::unblock(SIGCHLD);
        child
    }

    /// Passes on the signals that were sent to us alone.
    pub fn wait(&mut self, mut child: Child) -> io::Result<ExitStatus> {
        loop {
            let (ended, pid) = (child.try_wait()?, Pid::from_child(&child));
            let received = match ended {
                Some(_) => self.signals.pending(),
                None => self.signals.wait(),
            };
            for info in received.filter(|it| ![SIGCHLD, SIGXFSZ].contains(&it.si_signo)) {
                self.is_dismissed |= [SIGHUP, SIGQUIT, SIGTERM].contains(&info.si_signo);
                // SAFETY: these signals have a sender.
                let has_no_sender = unsafe { info.si_pid() } == 0;
                let is_typed = has_no_sender && [SIGINT, SIGQUIT].contains(&info.si_signo);
                // The terminal signals the whole group.
                if ended.is_none() && !(is_typed && has_terminal()) {
                    Signal::from_named_raw(info.si_signo).map(|it| kill_process(pid, it));
                }
            }
            if let Some(status) = ended {
                return Ok(status);
            }
        }
    }
}

/// A signal from outside a container has no sender either.
fn has_terminal() -> bool {
    std::fs::File::open("/dev/tty").is_ok()
}
