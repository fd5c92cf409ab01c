//! A command line as options that may go, and the rest, which stays as it was typed.

use std::fmt;
use std::path::Path;

use super::programs::by_word;
use super::words::{PLACEHOLDER, Word, split};

#[derive(Clone, PartialEq)]
pub struct Line {
    pub pieces: Vec<Piece>,
    end: String,
}

#[derive(Clone, PartialEq)]
pub struct Piece {
    before: String,
    typed: String,
    /// The word's value, or nothing if that takes a shell.
    pub name: String,
    /// Which of the line's commands it is in.
    pub command: usize,
    pub is_option: bool,
    /// The plain word after an option, which is most likely its value.
    pub value: Option<String>,
}

/// Such as `-o`, `-oFILE`, `--output`, `--log-file` and DXC's `-Fo`.
fn names_output(option: &str) -> bool {
    let name = option.split('=').next().unwrap_or_default();
    let is_telling = |part: &str| {
        ["out", "dest", "file", "path", "dir"]
            .iter()
            .any(|it| part.starts_with(it))
    };
    name.starts_with("-o")
        || name.starts_with("-F")
        || name == "--o"
        || name.split(['-', '_']).any(is_telling)
}

/// Any file may be an output.
fn may_be_file(value: &str) -> bool {
    let extension = value.rsplit_once('.').map(|(_, it)| it);
    value == "-"
        || value.contains('/')
        || value.contains(PLACEHOLDER)
        || extension.is_some_and(|it| it.starts_with(char::is_alphabetic))
        || Path::new(value).exists()
}

fn is_argument(word: &Word) -> bool {
    word.before.trim_matches([' ', '\t']).is_empty()
}

impl Line {
    /// The line has `{}` for the module even if `text` expects that last.
    pub fn parse(text: &str) -> Option<Self> {
        let (mut words, end) = split(text).ok()?;
        words.retain(|word| !(word.typed == "\\\n" && is_argument(word)));
        let mut pieces = Vec::<Piece>::new();
        let (mut command, mut takes_options) = (0, false);
        let has_document = words.iter().any(|word| word.before.contains("<<"));
        for (at, program) in by_word(&words, Path::new(".")).enumerate() {
            let (word, literal) = (&words[at], words[at].literal());
            let name = literal.clone().unwrap_or_default();
            command += usize::from(word.starts_command());
            takes_options &= !word.starts_command() && name != "--" && !has_document;
            let is_descriptor = name.bytes().all(|it| it.is_ascii_digit())
                && (words.get(at + 1)).is_some_and(|next| next.before.starts_with(['<', '>']));
            let is_flag = name.len() > 1 && name.starts_with('-');
            let is_value = is_argument(word) && !is_flag && !is_descriptor && name != PLACEHOLDER;
            if let Some(option) = pieces
                .last_mut()
                .filter(|it| it.is_option && it.value.is_none())
                && is_value
            {
                if literal.is_some() && !may_be_file(&name) {
                    option.value = Some(word.typed.clone());
                    continue;
                }
                option.is_option = false;
            }
            let is_kept = names_output(&name) || name.split('=').any(may_be_file);
            pieces.push(Piece {
                before: word.before.clone(),
                typed: word.typed.clone(),
                is_option: takes_options && is_argument(word) && is_flag && !is_kept,
                value: None,
                name,
                command,
            });
            takes_options |= program.is_some();
        }
        if !words.iter().any(Word::has_placeholder) {
            let module = pieces.last()?.beside(PLACEHOLDER);
            pieces.push(Piece {
                is_option: false,
                ..module
            });
        }
        Some(Line { pieces, end })
    }

    /// The places of the pieces that may go.
    pub fn options(&self) -> Vec<usize> {
        Vec::from_iter((0..self.pieces.len()).filter(|&at| self.pieces[at].is_option))
    }

    pub fn without(&self, places: &[usize]) -> Self {
        let (mut line, mut all) = (self.clone(), 0..);
        (line.pieces).retain(|_| all.next().is_some_and(|at| !places.contains(&at)));
        line
    }

    /// Without an option that may have had no value after all, but with the word after it.
    pub fn without_flag(&self, at: usize) -> Option<Self> {
        let mut line = self.clone();
        let argument = line.pieces[at].beside(self.pieces[at].value.as_ref()?);
        line.pieces[at] = Piece {
            is_option: false,
            ..argument
        };
        Some(line)
    }
}

impl Piece {
    /// Another option of the same command.
    pub fn beside(&self, typed: &str) -> Self {
        Piece {
            before: " ".to_owned(),
            typed: typed.to_owned(),
            name: typed.to_owned(),
            command: self.command,
            is_option: true,
            value: None,
        }
    }

    pub fn is_redirection(&self) -> bool {
        self.before.contains(['<', '>'])
    }

    /// As it was typed, with its value.
    pub fn text(&self) -> String {
        match &self.value {
            Some(value) => format!("{} {value}", self.typed),
            None => self.typed.clone(),
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for piece in &self.pieces {
            write!(out, "{}{}", piece.before, piece.text())?;
        }
        out.write_str(&self.end)
    }
}

/// The commands of `text` that feed the pipe before word number `start`, if they take the module.
pub fn feeding(text: &str, start: usize) -> Option<String> {
    let (words, _) = split(text).ok()?;
    let (operators, _) = words.get(start)?.before.rsplit_once('|')?;
    let earlier = &words[..start];
    let typed = earlier.iter().flat_map(|word| [&*word.before, &word.typed]);
    (earlier.iter().any(Word::has_placeholder)).then(|| typed.chain([operators]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_options_go_and_never_the_module_an_output_or_a_redirection() {
        for (text, least) in [
            ("tool -a --b=1 --env v1.1 {} -o out", "tool {} -o out"),
            ("tool -O 2>&1 >log -x <in", "tool 2>&1 >log <in {}"),
            (
                "A=-b timeout -k 1 5 tool -c {}",
                "A=-b timeout -k 1 5 tool {}",
            ),
            (
                "tool -a '{}' -o - | next -b 'c d';",
                "tool '{}' -o - | next;",
            ),
            ("tool -a \\\n  -b \"{}\"", "tool \"{}\""),
            ("tool --in={} -a -- -b", "tool --in={} -- -b"),
            (
                "tool {} -ofile --output x --log=a.txt -Fo y -z",
                "tool {} -ofile --output x --log=a.txt -Fo y",
            ),
            (
                "tool {} --fast result.spv --to $OUT --layout",
                "tool {} --fast result.spv --to $OUT",
            ),
        ] {
            let line = Line::parse(text).unwrap();
            assert_eq!(line.without(&line.options()).to_string(), least);
        }
    }
}
