//! Decides which signal is the crash, and where it began.

use std::collections::HashMap;
use std::fs;

use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP, c_int, pid_t};
use signal_hook::low_level::signal_name;

use super::memory::Memory;
use super::ptrace::{self, Cause};
use super::registers::Registers;
use super::stack::Stack;
use crate::process::{Fault, Frame, Site};

const CRASH_SIGNALS: [c_int; 6] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP];

/// How far below the stack pointer a push or a stack probe may reach.
const STACK_REACH: u64 = 64 << 10;

#[derive(Default)]
pub struct Crashes {
    first: Fault,
    /// For each process, the last signal that went to a handler, which may yet pass it on.
    handled: HashMap<pid_t, Origin>,
    /// For each process, the first such signal. Its handler may jump out, to give up later.
    survived: HashMap<pid_t, Origin>,
}

#[derive(Clone)]
struct Origin {
    thread: pid_t,
    signal: c_int,
    registers: Registers,
    site: Site,
    frames: Vec<Frame>,
}

impl Crashes {
    pub fn first(self) -> Fault {
        self.first
    }

    pub fn forget(&mut self, process: pid_t) {
        self.handled.remove(&process);
        self.survived.remove(&process);
    }

    /// `thread` is stopped, and about to receive `signal`.
    pub fn note(&mut self, thread: pid_t, signal: c_int) {
        if self.first != Fault::None || !CRASH_SIGNALS.contains(&signal) {
            return;
        }
        let status = Status::of(thread, signal);
        let origin = status.and_then(|status| self.origin(thread, status.process, signal));
        match (status, origin) {
            (Some(status), Some(origin)) if status.survives => {
                self.survived
                    .entry(status.process)
                    .or_insert_with(|| origin.clone());
                self.handled.insert(status.process, origin);
            }
            (Some(status), None) if status.survives => {}
            (_, Some(Origin { site, frames, .. })) => {
                self.first = Fault::Site {
                    signal,
                    site,
                    frames,
                }
            }
            // Unless it was killed meanwhile, it is closed to us.
            (_, None) if ptrace::cause(thread).is_some() => self.first = Fault::TracingDenied,
            (_, None) => {}
        }
    }

    fn origin(&self, thread: pid_t, process: pid_t, signal: c_int) -> Option<Origin> {
        let cause = ptrace::cause(thread)?;
        let registers = Registers::new(ptrace::registers(thread)?);
        let memory = Memory::of(thread)?;
        let mut stack = Stack::new(&memory, registers);

        let passed_on = self.handled.get(&process).filter(|earlier| {
            if earlier.thread != thread {
                // A handler's `kill(getpid(), signal)` goes to a thread that does not block it.
                return earlier.signal == signal && cause == Cause::Sender(process);
            }
            // The handler has returned to the fault, or is still running.
            earlier.registers == registers || stack.is_in_signal_handler()
        });
        if let Some(earlier) = passed_on {
            return Some(earlier.clone());
        }
        let site = match cause {
            Cause::Sender(sender) if sender != process => Site::new("another process"),
            Cause::Instruction { address }
                if signal == SIGSEGV && overflows(&memory, registers.sp(), address) =>
            {
                stack.recursion()
            }
            _ => stack.site(matches!(signal, SIGABRT | SIGILL | SIGTRAP)),
        };
        // A runtime may also fault on purpose, so the earlier site does not replace this one.
        let site = match self.survived.get(&process) {
            Some(first) => site.after(signal_name(first.signal)?, &first.site),
            None => site,
        };
        Some(Origin {
            thread,
            signal,
            registers,
            site,
            frames: stack.frames(),
        })
    }
}

fn overflows(memory: &Memory, sp: u64, address: u64) -> bool {
    match sp.checked_sub(address) {
        Some(below) => below <= STACK_REACH,
        None => !memory.mapping(sp).is_some_and(|stack| stack.writable),
    }
}

#[derive(Clone, Copy)]
struct Status {
    process: pid_t,
    /// It handles or ignores the signal.
    survives: bool,
}

impl Status {
    fn of(thread: pid_t, signal: c_int) -> Option<Self> {
        let text = fs::read(format!("/proc/{thread}/status")).ok()?;
        let text = String::from_utf8_lossy(&text);
        let field = |name| {
            Some(
                text.lines()
                    .find_map(|line| line.strip_prefix(name))?
                    .trim(),
            )
        };
        let mask = |name| u64::from_str_radix(field(name)?, 16).ok();
        Some(Status {
            process: field("Tgid:")?.parse().ok()?,
            survives: (mask("SigCgt:")? | mask("SigIgn:")?) >> (signal - 1) & 1 == 1,
        })
    }
}
