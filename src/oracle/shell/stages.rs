//! Tells how each command of a pipeline ended, which a POSIX shell does not.
//!
//! Each command is followed by a mark on standard error. The mark is written before the command's
//! pipe closes, so it also parts that command's messages from the next one's.

use std::sync::LazyLock;

use regex::Regex;

use super::words::KEYWORDS;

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
}

#[derive(Default)]
struct Part {
    start: usize,
    text: String,
    name: Option<String>,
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
    for (index, Part { text, operator, .. }) in watched.iter().enumerate() {
        // In this form, `set -e` skips no mark.
        let mark = format!("spv_reduce_mark {index}");
        script += &format!(" {{ {text} && {mark} 0 || {mark} $?; }} {operator}");
    }
    let stage = |part: &Part| Stage {
        name: part.name.clone().unwrap_or_default(),
        piped: part.operator == "|",
        start: part.start,
    };
    Some((script, watched.iter().map(stage).collect()))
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

/// The marks in `stderr`, in the order of their commands, and the text after the last.
pub fn marks(stderr: &str) -> (Vec<Mark<'_>>, &str) {
    let (mut marks, mut start) = (Vec::new(), 0);
    for found in MARK.captures_iter(stderr) {
        if let (Some(whole), Ok(stage), Ok(status)) =
            (found.get(0), found[1].parse(), found[2].parse())
        {
            marks.push(Mark {
                stage,
                status,
                stderr: &stderr[start..whole.start()],
            });
            start = whole.end();
        }
    }
    marks.sort_by_key(|mark| mark.stage);
    (marks, &stderr[start..])
}

pub fn without_marks(stderr: &str) -> String {
    MARK.replace_all(stderr, "").into_owned()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::super::Template;
    use super::*;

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
            let template = Template::parse_pipeline(line, Path::new("/")).unwrap();
            let output = template.command(Path::new("x")).output().unwrap();
            let stderr = String::from_utf8(output.stderr).unwrap();
            let endings: Vec<String> = (marks(&stderr).0.iter())
                .map(|mark| format!("{}={}", template.stages[mark.stage].name, mark.status))
                .collect();
            assert_eq!(endings.join(" "), expected, "{line}");
            assert_eq!(without_marks(&stderr), "", "{line}");
            assert_eq!(output.stdout, stdout.as_bytes(), "{line}");
        }
    }
}
