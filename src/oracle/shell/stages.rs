//! Tells how each command of a pipeline ended, which a POSIX shell does not.
//!
//! Each command is followed by a mark on its standard error, which parts its messages from the next
//! one's. The commands of one pipeline run together, so each has a stream of its own for that.

use std::sync::LazyLock;

use regex::Regex;

use super::words::KEYWORDS;
use crate::process;

const MARKER: &str =
    r#"spv_reduce_mark() { printf '\036spv-reduce %s %s\036' "$1" "$2" >&2; return "$2"; }; "#;

static MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\x1espv-reduce ([0-9]{1,4}) ([0-9]{1,3})\x1e").unwrap());

/// A word of a script, after its blanks and operators.
pub struct Token<'a> {
    pub before: &'a str,
    pub word: String,
    /// The word's value, if it could be a program's name.
    pub name: Option<String>,
}

/// A command whose ending is marked.
pub struct Stage {
    pub name: String,
    /// Whether the next command reads its standard output.
    pub piped: bool,
    /// The place of its first word in the line.
    pub start: usize,
    /// The descriptor that takes its standard error, if it reads from a pipe.
    pub stream: Option<u8>,
}

#[derive(Default)]
struct Part {
    start: usize,
    text: String,
    name: Option<String>,
    /// Whether it has this shell run code from elsewhere, which may open any descriptor.
    runs_unseen_code: bool,
    /// The operator after it.
    operator: &'static str,
}

/// The script with marks, and the commands that have one. Those are the commands that decide the
/// line's status: after its last `;` or `||`. There are none in a line with only one such command.
pub fn marked(tokens: &[Token]) -> Option<(String, Vec<Stage>)> {
    let parts = parts(tokens)?;
    let (_, earlier) = parts.split_last()?;
    let first = (earlier.iter())
        .rposition(|part| !matches!(part.operator, "|" | "&&"))
        .map_or(0, |index| index + 1);
    let (ignored, watched) = parts.split_at(first);
    let negates_pipe = |part: &Part| part.operator == "|" && part.text.trim().starts_with('!');
    if watched.len() < 2 || watched.iter().any(negates_pipe) {
        return None;
    }
    let mut script = MARKER.to_owned();
    script.extend(ignored.iter().flat_map(|part| [&part.text, part.operator]));
    let free = free_descriptors(&parts);
    let (mut stages, mut writers) = (Vec::new(), 0_usize);
    for (index, part) in watched.iter().enumerate() {
        let (Part { text, operator, .. }, piped) = (part, part.operator == "|");
        // The last commands of a very long pipeline share one.
        let stream = (writers.checked_sub(1)).and_then(|at| free.get(at).or(free.last()).copied());
        let redirection = stream.map(|it| format!("2>&{it}")).unwrap_or_default();
        // In this form, `set -e` skips no mark.
        let mark = format!("spv_reduce_mark {index}");
        script += &format!(" {{ {text} && {mark} 0 || {mark} $?; }} {redirection} {operator}");
        stages.push(Stage {
            name: part.name.clone().unwrap_or_default(),
            piped,
            start: part.start,
            stream,
        });
        writers = if piped { writers + 1 } else { 0 };
    }
    Some((script, stages))
}

/// Those that a shell can name, and that neither the script nor our caller uses.
fn free_descriptors(parts: &[Part]) -> Vec<u8> {
    let is_free = |it: &u8| {
        let uses = [format!("{it}>"), format!("{it}<"), format!("&{it}")];
        let may_use =
            |part: &Part| part.runs_unseen_code || uses.iter().any(|text| part.text.contains(text));
        !parts.iter().any(may_use) && !process::is_inherited(*it)
    };
    (3..=9).rev().filter(is_free).collect()
}

/// The outermost commands, unless the script has a form in which words do not show the nesting.
fn parts(tokens: &[Token]) -> Option<Vec<Part>> {
    let (mut parts, mut part) = (Vec::new(), Part::default());
    let (mut depth, mut expects_command) = (0_usize, true);
    for (at, Token { before, word, name }) in tokens.iter().enumerate() {
        if before.contains("<<") || word.contains('`') {
            return None;
        }
        let mut rest = *before;
        while let Some(symbol) = [">&", "<&", ">|", "&&", "||", "|", "&", ";", "\n", "(", ")"]
            .into_iter()
            .chain([" ", "\t", "<", ">"])
            .find(|symbol| rest.starts_with(symbol))
        {
            rest = &rest[symbol.len()..];
            let separates = symbol.starts_with(['&', '|', ';', '\n']);
            expects_command |= separates || symbol == "(";
            match symbol {
                "(" => depth += 1,
                ")" => depth = depth.checked_sub(1)?,
                _ => {}
            }
            if !separates || depth > 0 {
                part.text += symbol;
            } else if symbol != "\n" || !part.text.trim().is_empty() {
                part.operator = symbol;
                parts.push(std::mem::take(&mut part));
                part.start = at;
            }
        }
        let is_prefix = |word: &str| word.contains('=') || word == "command";
        let may_be_command = expects_command || at > 0 && is_prefix(&tokens[at - 1].word);
        part.runs_unseen_code |= may_be_command && matches!(word.as_str(), "." | "source" | "eval");
        match (expects_command, word.as_str()) {
            (true, "case") => return None,
            (_, "{") | (true, "if" | "while" | "until" | "for") => depth += 1,
            (true, "}" | "fi" | "done") => depth = depth.checked_sub(1)?,
            _ => {}
        }
        expects_command = word == "{" || (expects_command && KEYWORDS.contains(&word.as_str()));
        if !expects_command && part.name.is_none() {
            part.name = (name.as_deref())
                .and_then(|name| name.rsplit('/').next())
                .map(str::to_owned);
        }
        part.text += word;
    }
    if !part.text.trim().is_empty() {
        parts.push(part);
    }
    (depth == 0).then_some(parts)
}

pub struct Mark<'a> {
    pub stage: usize,
    pub status: i32,
    /// What was written since the mark before.
    pub stderr: &'a str,
}

/// The standard error of all commands of a line.
pub struct Marked<'a> {
    /// In the order of their commands.
    pub marks: Vec<Mark<'a>>,
    /// What follows the last mark of each stream.
    pub unmarked: String,
}

impl<'a> Marked<'a> {
    pub fn new(streams: &'a [String]) -> Self {
        let (mut marks, mut unmarked) = (Vec::new(), String::new());
        for stream in streams {
            let mut start = 0;
            for found in MARK.captures_iter(stream) {
                if let (Some(whole), Ok(stage), Ok(status)) =
                    (found.get(0), found[1].parse(), found[2].parse())
                {
                    marks.push(Mark {
                        stage,
                        status,
                        stderr: &stream[start..whole.start()],
                    });
                    start = whole.end();
                }
            }
            unmarked += &stream[start..];
        }
        marks.sort_by_key(|mark| mark.stage);
        Marked { marks, unmarked }
    }

    /// All of it without the marks, one command after another.
    pub fn text(&self) -> String {
        let marked = self.marks.iter().map(|mark| mark.stderr);
        marked.chain([&*self.unmarked]).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::super::Template;
    use super::*;
    use crate::process::{Cancel, Limits};

    #[test]
    fn the_commands_that_decide_the_status_are_marked() {
        for (line, expected, stdout) in [
            ("false {} | echo a", "false=1 echo=0", "a\n"),
            ("A=b /bin/echo {} 2>&1 |\n cat;", "echo=0 cat=0", "x\n"),
            (
                "a={} && echo $a && (exit 3) && :",
                "=0 echo=0 exit=3",
                "x\n",
            ),
            ("set -e; false {} | true # why", "false=1 true=0", ""),
            ("false | false || echo {} | cat", "echo=0 cat=0", "x\n"),
            ("{ echo {}; false; } | cat", "echo=1 cat=0", "x\n"),
            (
                "if false; then :; fi | echo {} done",
                "false=0 echo=0",
                "x done\n",
            ),
            ("echo \"$(echo {} | cat) |\" | cat", "echo=0 cat=0", "x |\n"),
            ("f() { echo $1; }; f {} \\\n | cat", "f=0 cat=0", "x\n"),
            ("! false {} && true", "false=0 true=0", ""),
            ("false {} | false; echo a", "", "a\n"),
            ("! false {} | cat", "", ""),
            ("case {} in x|y) echo a;; esac | cat", "", "a\n"),
            ("echo `echo {} | cat`", "", "x\n"),
        ] {
            let (stages, printed, streams) = run(line);
            let marked = Marked::new(&streams);
            let endings: Vec<String> = (marked.marks.iter())
                .map(|mark| format!("{}={}", stages[mark.stage].name, mark.status))
                .collect();
            assert_eq!(endings.join(" "), expected, "{line}");
            assert_eq!(marked.text(), "", "{line}");
            assert_eq!(printed, stdout, "{line}");
        }
    }

    #[test]
    fn each_command_keeps_its_own_messages_whichever_ends_first() {
        // `yes` ends only after its reader has.
        let early =
            "{ echo a >&2; yes {}; echo b >&2; } | { echo c >&2; yes; } | echo d >/dev/stderr";
        for (line, expected) in [
            (early.to_owned(), &["a\nb\n", "c\n", "d\n"][..]),
            (
                format!("exec 9>/dev/null; {early} && echo e >&2 | echo f >&2"),
                &["a\nb\n", "c\n", "d\n", "e\n", "f\n"],
            ),
        ] {
            let (_, _, streams) = run(&line);
            let messages = Vec::from_iter(Marked::new(&streams).marks.iter().map(|it| it.stderr));
            assert_eq!(messages, expected, "{line}");
        }
    }

    /// Gives its stages, its standard output, and its other streams.
    fn run(line: &str) -> (Vec<Stage>, String, Vec<String>) {
        let template = Template::parse_pipeline(line, Path::new("/")).unwrap();
        let limits = Limits {
            further_streams: template.further_streams(),
            ..Limits::default()
        };
        let run = process::run(template.command(Path::new("x")), limits, &Cancel::default());
        let run = run.unwrap();
        let streams = [&run.stderr].into_iter().chain(&run.further);
        let streams = streams.map(ToString::to_string).collect();
        (template.stages, run.stdout.to_string(), streams)
    }
}
