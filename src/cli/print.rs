//! Writes lines. Names and tools' output may hold control characters, which must stay text; and
//! a closed pipe must not end a reduction, so failed writes are ignored.

use std::io::{self, Write};

/// A line for standard output.
pub fn result(text: &str) {
    let _ = io::stdout().write_all(printable_line(text).as_bytes());
}

/// A line for standard error.
pub fn status(text: &str) {
    let _ = io::stderr().write_all(printable_line(text).as_bytes());
}

fn printable_line(text: &str) -> String {
    let mut line = String::with_capacity(text.len() + 1);
    for c in text.chars() {
        if c.is_control() && c != '\n' && c != '\t' {
            line.extend(c.escape_debug());
        } else {
            line.push(c);
        }
    }
    line + "\n"
}
