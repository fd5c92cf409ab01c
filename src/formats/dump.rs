//! A hex dump whose lines start with an offset, from xxd, hexdump or od.

use super::numbers::append_digits;
use super::source::MAX_BYTES;
use super::{DecodeError, binary};

/// The dumped bytes, or `None` unless the first line has the magic number at offset zero.
pub fn decode(text: &str) -> Option<Result<Vec<u8>, DecodeError>> {
    let (offset, groups) = columns(lines(text).next()?);
    if offset.len() < 4 || offset.bytes().any(|digit| digit != b'0') {
        return None;
    }
    // hexdump's groups of two bytes are little-endian numbers.
    let reversed = [false, true]
        .into_iter()
        .find(|&reversed| row(groups, reversed).is_ok_and(|row| binary::has_magic(&row)))?;
    Some(read(text, reversed))
}

fn read(text: &str, reversed: bool) -> Result<Vec<u8>, DecodeError> {
    let mut bytes = Vec::new();
    let mut previous = Vec::new();
    // od counts in octal or decimal. The second line settles it.
    let mut radixes = vec![16, 8, 10];
    let mut repeats = false;
    for line in lines(text) {
        if line == "*" {
            repeats = true;
            continue;
        }
        let (offset, groups) = columns(line);
        let value = |radix| usize::from_str_radix(offset, radix).ok();
        if std::mem::take(&mut repeats) && !previous.is_empty() {
            let end = value(radixes[0]).filter(|&end| end <= MAX_BYTES);
            while bytes.len() < end.unwrap_or(0) {
                bytes.extend(&previous);
            }
        }
        radixes.retain(|&radix| value(radix) == Some(bytes.len()));
        if radixes.is_empty() {
            let expected = format!("the offset of byte {}", bytes.len());
            return Err(DecodeError::unexpected(text, offset, &expected));
        }
        previous = row(groups, reversed)
            .map_err(|group| DecodeError::unexpected(text, group, "pairs of hex digits"))?;
        bytes.extend(&previous);
    }
    Ok(bytes)
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// A line's offset and its groups of digits, without the column of characters.
fn columns(line: &str) -> (&str, &str) {
    let (offset, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let rest = rest.trim_start();
    let (offset, end) = match offset.strip_suffix(':') {
        Some(offset) => (offset, rest.find("  ")),
        None => (offset, rest.find(['|', '>'])),
    };
    (offset, &rest[..end.unwrap_or(rest.len())])
}

/// The bytes of one line, or the group that is not hex.
fn row(groups: &str, reversed: bool) -> Result<Vec<u8>, &str> {
    let mut bytes = Vec::new();
    for group in groups.split_whitespace() {
        let start = bytes.len();
        append_digits(group, &mut bytes).ok_or(group)?;
        if reversed {
            bytes[start..].reverse();
        }
    }
    Ok(bytes)
}
