//! A signal or an exit code, the same whether or not a shell stood in between.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use signal_hook::consts::{SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGTRAP};
use signal_hook::low_level::signal_name;

/// A shell adds this to the signal that ended a command.
const SIGNALLED: i32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    Code(i32),
    Signal(i32),
}

impl Status {
    pub const SUCCESS: Status = Status::Code(0);
    pub const BROKEN_PIPE: Status = Status::Signal(SIGPIPE);

    pub fn of(status: ExitStatus) -> Self {
        match status.signal() {
            Some(signal) => Status::Signal(signal),
            None => Status::from_shell(status.code().unwrap_or_default()),
        }
    }

    pub fn from_shell(code: i32) -> Self {
        match signal_name(code - SIGNALLED) {
            Some(_) => Status::Signal(code - SIGNALLED),
            None => Status::Code(code),
        }
    }

    /// Whether the processor raised it, and not the program.
    pub fn is_fault(self) -> bool {
        matches!(
            self,
            Status::Signal(SIGSEGV | SIGBUS | SIGILL | SIGFPE | SIGTRAP)
        )
    }

    /// Whether it is how shells and the dynamic loader say that a program never ran.
    pub fn is_unstarted(self) -> bool {
        matches!(self, Status::Code(126 | 127))
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Status::Code(code) => write!(f, "exit code {code}"),
            Status::Signal(signal) => match signal_name(signal) {
                Some(name) => f.write_str(name),
                None => write!(f, "signal {signal}"),
            },
        }
    }
}
