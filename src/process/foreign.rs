//! A child that exists to call a library which may crash.

use super::resources::{Resource, cap};
use super::signals;

/// Sets `variables`, and lets a fault end this process by its own signal and with no core dump.
/// Rust's handler would turn the library's stack overflow into an abort with a message about us.
///
/// # Safety
/// No other thread may be running.
pub unsafe fn expect_crashes(variables: &[(&str, &str)]) {
    cap(Resource::Core, 0);
    for (name, value) in variables {
        // SAFETY: no other thread can read the environment.
        unsafe { std::env::set_var(name, value) };
    }
    signals::restore(libc::SIGSEGV);
    signals::restore(libc::SIGBUS);
}

/// Skips the library's exit handlers, which may crash or hang on objects that were left alive.
pub fn exit_at_once(code: u8) -> ! {
    // SAFETY: a null stream flushes all of C's, and `_exit` has no preconditions.
    unsafe {
        libc::fflush(std::ptr::null_mut());
        libc::_exit(code.into())
    }
}
