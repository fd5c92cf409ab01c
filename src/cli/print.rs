//! Writes lines. A closed pipe must not end a reduction, so failed writes are ignored.

use std::io::{self, Write};

use crate::report::printable;

/// A line for standard output.
pub fn result(text: &str) {
    let _ = io::stdout().write_all((printable(text) + "\n").as_bytes());
}

/// A line for standard error.
pub fn status(text: &str) {
    let _ = io::stderr().write_all((printable(text) + "\n").as_bytes());
}
