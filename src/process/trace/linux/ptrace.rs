//! The `ptrace` requests that we make. Any may fail, since a thread can be killed at any time.

use std::ptr::null_mut;

use libc::{c_int, c_void, pid_t};

const NONE: *mut c_void = null_mut();

/// Traces `process` and its future threads and children, if that is allowed.
pub fn seize(process: pid_t) -> bool {
    let options = libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK
        | libc::PTRACE_O_EXITKILL;
    // SAFETY: takes no pointers.
    unsafe { libc::ptrace(libc::PTRACE_SEIZE, process, NONE, options as usize) == 0 }
}

/// Delivers `signal`, unless it is 0.
pub fn resume(thread: pid_t, signal: c_int) {
    // SAFETY: takes no pointers.
    unsafe { libc::ptrace(libc::PTRACE_CONT, thread, NONE, signal as usize) };
}

/// Until `SIGCONT`, as if it were not traced.
pub fn leave_stopped(thread: pid_t) {
    // SAFETY: takes no pointers.
    unsafe { libc::ptrace(libc::PTRACE_LISTEN, thread, NONE, NONE) };
}

/// Where a signal came from.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Instruction { address: u64 },
    Sender(pid_t),
}

pub fn cause(thread: pid_t) -> Option<Cause> {
    // SAFETY: all zeroes are a valid `siginfo_t`, and `si_code` says which fields are filled in.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        (libc::ptrace(libc::PTRACE_GETSIGINFO, thread, NONE, &raw mut info) == 0).then(
            || match info.si_code {
                1.. => Cause::Instruction {
                    address: info.si_addr() as u64,
                },
                _ => Cause::Sender(info.si_pid()),
            },
        )
    }
}

/// `None` for a 32-bit program.
pub fn registers(thread: pid_t) -> Option<libc::user_regs_struct> {
    // SAFETY: all zeroes are valid registers, and `buffer` describes them.
    unsafe {
        let mut registers: libc::user_regs_struct = std::mem::zeroed();
        let mut buffer = libc::iovec {
            iov_base: (&raw mut registers).cast(),
            iov_len: size_of_val(&registers),
        };
        let set = libc::NT_PRSTATUS as usize;
        let result = libc::ptrace(libc::PTRACE_GETREGSET, thread, set, &raw mut buffer);
        (result == 0 && buffer.iov_len == size_of_val(&registers)).then_some(registers)
    }
}
