//! How two outputs differ, without what changes as a module shrinks.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::names::{self, Names};
use crate::ir::{HEADER_WORDS, raw_instructions};

/// A word with more is an address, a hash or the like, and no `vec3` or `v_add_f32`.
const MOST_DIGITS: usize = 2;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"-?[0-9][A-Za-z0-9_.]*|%[A-Za-z0-9_.]+|[A-Za-z0-9_]+|[^ ]").unwrap()
});

/// From the most telling to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// One output has a keyword more often.
    Keyword,
    Punctuation,
    /// One output has a line that the other lacks, with this keyword in it, or with none.
    Line,
    /// The lines that both have come in different orders.
    Order,
}

/// One respect in which the outputs differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Respect {
    kind: Kind,
    text: String,
    /// Which of the outputs has more of it.
    side: usize,
}

/// By how much two outputs differ in each respect.
#[derive(Default)]
pub struct Differences(BTreeMap<Respect, usize>);

/// The most telling respects in which the input's outputs differ, and how far harmless ones do.
pub struct Difference(BTreeMap<Respect, usize>);

impl Differences {
    pub fn between(outputs: [&[u8]; 2], module: &[u32]) -> Self {
        let (lines, names) = (outputs.map(lines), Names::of(module));
        let mut counts = FxHashMap::<&str, [usize; 2]>::default();
        for (side, lines) in lines.iter().enumerate() {
            (lines.iter()).for_each(|line| counts.entry(line).or_default()[side] += 1);
        }
        let mut surplus = BTreeMap::<(Kind, &str), [usize; 2]>::new();
        for (line, &[first, second]) in counts.iter().filter(|(_, [a, b])| a != b) {
            let (side, times) = (usize::from(second > first), first.abs_diff(second));
            let mut add = |kind, text| surplus.entry((kind, text)).or_default()[side] += times;
            let mut has_keyword = false;
            for token in TOKEN.find_iter(line).map(|token| token.as_str()) {
                if is_keyword(token, &names) {
                    add(Kind::Keyword, token);
                    add(Kind::Line, token);
                    has_keyword = true;
                } else if !token.contains(names::is_in_word) {
                    add(Kind::Punctuation, token);
                }
            }
            if !has_keyword {
                add(Kind::Line, "");
            }
        }
        let [first, second] = lines.each_ref().map(|lines| {
            (lines.iter()).filter(|line| matches!(counts[line.as_str()], [a, b] if a == b))
        });
        if !first.eq(second) {
            surplus.insert((Kind::Order, ""), [1, 0]);
        }
        let mut found = BTreeMap::new();
        for ((kind, text), amounts) in surplus {
            // A token that only moved from one line to another is in both outputs.
            let moved = if kind == Kind::Line {
                0
            } else {
                amounts[0].min(amounts[1])
            };
            for side in (0..2).filter(|&side| amounts[side] > moved) {
                let text = text.to_owned();
                found.insert(Respect { kind, text, side }, amounts[side] - moved);
            }
        }
        Differences(found)
    }

    fn amount(&self, respect: &Respect) -> usize {
        self.0.get(respect).copied().unwrap_or(0)
    }

    /// There is none if these outputs differ only as `harmless` ones do.
    pub fn beyond(self, harmless: &Differences) -> Option<Difference> {
        let mut beyond = BTreeMap::new();
        for (respect, amount) in self.0 {
            let usual = harmless.amount(&respect);
            if amount > usual {
                beyond.insert(respect, usual);
            }
        }
        let most_telling = beyond.first_key_value()?.0.kind;
        beyond.retain(|respect, _| respect.kind == most_telling);
        Some(Difference(beyond))
    }
}

impl Difference {
    /// Where the input has one thing in place of another, `other` needs both sides too.
    pub fn is_among(&self, other: &Differences) -> bool {
        (0..2).all(|side| {
            let mut ours = self.0.iter().filter(|(respect, _)| respect.side == side);
            ours.clone().next().is_none()
                || ours.any(|(respect, &harmless)| other.amount(respect) > harmless)
        })
    }
}

fn is_keyword(token: &str, names: &Names) -> bool {
    token.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && token.bytes().filter(u8::is_ascii_digit).count() <= MOST_DIGITS
        && !names::is_invented(token)
        && !names.contains(token)
}

/// ASCII text that differs wherever the bytes do. SPIR-V has a line for each instruction, and any
/// other binary one for each word.
fn lines(output: &[u8]) -> Vec<String> {
    if !output.contains(&0) {
        let lines = output.split_inclusive(|&byte| byte == b'\n');
        let escaped = |&byte: &u8| match byte {
            b' '..=b'~' => char::from(byte).to_string(),
            _ => format!(" {byte} "),
        };
        return lines
            .map(|line| line.iter().map(escaped).collect())
            .collect();
    }
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(output);
    let mut lines = vec![output.len().rem_euclid(4).to_string()];
    let mut rest = &words[..];
    if words.len() >= HEADER_WORDS && words[0] == spirv::MAGIC_NUMBER {
        lines.extend(words[..HEADER_WORDS].iter().map(u32::to_string));
        rest = &words[HEADER_WORDS..];
        for instruction in raw_instructions(&words) {
            let op = spirv::Op::from_u32(instruction[0] & 0xffff).unwrap_or(spirv::Op::Nop);
            let numbers = instruction.iter().map(|word| format!(" {word}"));
            lines.push(format!("Op{op:?}{}", numbers.collect::<String>()));
            rest = &rest[instruction.len()..];
        }
    }
    lines.extend(rest.iter().map(u32::to_string));
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn between([first, second]: [&str; 2]) -> Differences {
        Differences::between([first.as_bytes(), second.as_bytes()], &[])
    }

    #[test]
    fn a_candidate_must_differ_as_the_input_does_and_a_harmless_module_does_not() {
        let with_banners = |[first, second]: [&str; 2]| {
            between([
                &format!("// old 1.0\n{first}"),
                &format!("// new 2.0\n{second}"),
            ])
        };
        let harmless = with_banners(["", ""]);
        assert!(with_banners(["a\nb\n"; 2]).beyond(&harmless).is_none());
        for (input, same, other) in [
            (
                ["%7 = div %5\n", "%7 = mul %5\n"],
                ["%2 = div %1\n", "%3 = mul %1\n"],
                ["%7 = add %5\n", "%7 = mul %5\n"],
            ),
            (
                ["_7 = _5 / _6;\n", "_7 = _5 * _6;\n"],
                ["_2 = _1 / _1;\n", "_2 = _1 * _1;\n"],
                ["_7 = _5 / _6;\n", "_8 = _5 / _6;\n"],
            ),
            (
                ["%7 = constant 1.5\n", "%7 = constant -2\n"],
                ["%1 = constant 0\n", "%1 = constant 3\n"],
                ["%1 = load %2\n", "%1 = load %3\n"],
            ),
            (
                ["load\nstore\nadd\n", "store\nload\nadd\n"],
                ["load\nstore\n", "store\nload\n"],
                ["load\n", "store\n"],
            ),
            (["", "new\nnew\n"], ["", "new\n"], ["new\n", ""]),
            (["a\n", "a\r\n"], ["a\n", "a\r\n"], ["b\n", "c\n"]),
        ] {
            let difference = with_banners(input).beyond(&harmless).unwrap();
            assert!(difference.is_among(&with_banners(same)), "{same:?}");
            assert!(!difference.is_among(&with_banners(other)), "{other:?}");
            assert!(!difference.is_among(&harmless), "{input:?}");
        }
    }

    #[test]
    fn binary_modules_differ_in_their_instructions() {
        let between = |ops: [spirv::Op; 2], id: u32| {
            let words = ops.map(|op| [spirv::MAGIC_NUMBER, 0, 0, id, 0, 2 << 16 | op as u32, id]);
            Differences::between(
                words.each_ref().map(|words| bytemuck::cast_slice(words)),
                &[],
            )
        };
        let [div, mul, add] = [spirv::Op::FDiv, spirv::Op::FMul, spirv::Op::FAdd];
        let difference = between([div, mul], 70)
            .beyond(&Differences::default())
            .unwrap();
        assert!(difference.is_among(&between([div, mul], 3)));
        assert!(!difference.is_among(&between([div, add], 70)));
    }
}
