//! A list of words or bytes, bare or as an array in source code.

use super::{DecodeError, binary};

/// How the numbers of a list are written. The magic number shows which it is.
#[derive(Clone, Copy)]
enum Notation {
    /// Numbers of `width` bytes, which have this radix unless they start with `0x`.
    Numbers { width: usize, radix: u32 },
    /// Pairs of hex digits, grouped in any way.
    Digits,
}

const NOTATIONS: [Notation; 5] = [
    Notation::Numbers {
        width: 4,
        radix: 10,
    },
    Notation::Digits,
    Notation::Numbers {
        width: 4,
        radix: 16,
    },
    Notation::Numbers {
        width: 1,
        radix: 10,
    },
    Notation::Numbers {
        width: 1,
        radix: 16,
    },
];

/// The bytes of the list in `text`, or `None` if no list starts with the magic number.
pub fn decode(text: &str) -> Option<Result<Vec<u8>, DecodeError>> {
    let text = &without_comments(text);
    let bracketed = text.match_indices(['{', '[']).map(|(at, _)| at + 1);
    let mut lists = std::iter::once(0).chain(bracketed).filter_map(|start| {
        // Looking only this far keeps the search linear.
        let opening = text[start..].trim_start();
        let end = opening
            .char_indices()
            .take(128)
            .find(|(_, it)| "{[]}".contains(*it));
        let end = end.or_else(|| opening.char_indices().nth(128));
        let opening = end.map_or(opening, |(at, _)| &opening[..at]);
        Some((start, Notation::of(opening)?))
    });
    let (start, notation) = lists.next()?;
    let rest = &text[start..];
    Some(match (lists.next(), rest.split_once(['}', ']'])) {
        (Some((second, _)), _) => Err(DecodeError::at(
            text,
            &text[second..],
            "a second module starts here; give a file with only one",
        )),
        (None, Some((list, _))) => notation.read(text, list),
        (None, None) if start == 0 => notation.read(text, rest),
        (None, None) => Err(DecodeError::at(
            text,
            rest,
            "the array is never closed, so it may be cut off",
        )),
    })
}

impl Notation {
    fn of(opening: &str) -> Option<Notation> {
        NOTATIONS.into_iter().find(|notation| {
            let mut bytes = Vec::new();
            for token in tokens(opening).take(4) {
                if notation.append(token, &mut bytes).is_none() {
                    break;
                }
            }
            binary::has_magic(&bytes)
        })
    }

    fn read(self, text: &str, list: &str) -> Result<Vec<u8>, DecodeError> {
        let expected = match self {
            Notation::Numbers { width: 1, .. } => "a byte",
            Notation::Numbers { .. } => "a 32-bit word",
            Notation::Digits => "pairs of hex digits",
        };
        let mut bytes = Vec::new();
        for token in tokens(list) {
            self.append(token, &mut bytes)
                .ok_or_else(|| DecodeError::unexpected(text, token, expected))?;
        }
        Ok(bytes)
    }

    fn append(self, token: &str, bytes: &mut Vec<u8>) -> Option<()> {
        let Notation::Numbers { width, radix } = self else {
            return append_digits(token, bytes);
        };
        let token = token.trim_end_matches(['u', 'U', 'l', 'L']);
        let value = match token.strip_prefix("0x").or(token.strip_prefix("0X")) {
            Some(digits) => i64::from_str_radix(digits, 16),
            // C reads a leading zero as octal, and a dump as hex.
            None if radix == 10 && token.len() > 1 && token.starts_with('0') => return None,
            None => i64::from_str_radix(token, radix),
        };
        // Arrays of a signed type hold negative numbers.
        let values = 1 << (8 * width);
        let value = value.ok().filter(|it| (-values / 2..values).contains(it))?;
        bytes.extend(&value.to_le_bytes()[..width]);
        Some(())
    }
}

/// Appends the bytes that pairs of hex digits spell.
pub fn append_digits(token: &str, bytes: &mut Vec<u8>) -> Option<()> {
    let (pairs, []) = token.as_bytes().as_chunks() else {
        return None;
    };
    let digit = |digit: u8| char::from(digit).to_digit(16);
    for &[high, low] in pairs {
        bytes.push((digit(high)? << 4 | digit(low)?) as u8);
    }
    Some(())
}

fn tokens(list: &str) -> impl Iterator<Item = &str> {
    list.split(|it: char| it == ',' || it.is_whitespace())
        .filter(|token| !token.is_empty())
}

/// Drops `//`, `/* */` and `#` comments, and so preprocessor lines. Line numbers stay.
fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    while let Some(at) = text.find(['/', '#']) {
        let (before, rest) = text.split_at(at);
        code.push_str(before);
        let length = if let Some(inside) = rest.strip_prefix("/*") {
            inside.find("*/").map_or(rest.len(), |end| end + 4)
        } else if rest.starts_with("//") || rest.starts_with('#') {
            rest.find('\n').unwrap_or(rest.len())
        } else {
            code.push('/');
            1
        };
        code.push(' ');
        code.extend(rest[..length].matches('\n'));
        text = &rest[length..];
    }
    code + text
}
