//! A user's command, made ready to run on any candidate and from any folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::SyntaxError;
use super::programs::local_programs;
use super::stages::{self, Stage, Token};
use super::words::{KEYWORDS, PLACEHOLDER, Word, split};
use crate::process::find_program;

/// Commands that exist only in a shell.
const BUILTINS: [&str; 6] = [":", ".", "command", "eval", "exec", "exit"];

pub struct Template {
    program: PathBuf,
    /// The candidate's path goes between the pieces of an argument.
    arguments: Vec<Vec<OsString>>,
    /// The commands whose endings are marked on standard error.
    pub stages: Vec<Stage>,
}

impl Template {
    /// `text` is a program's path, or else a command line. Programs are looked for from `folder`,
    /// which is absolute. A shell is started only for a line that needs one.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, SyntaxError> {
        Self::parse_line(text, folder, false)
    }

    /// As [`Template::parse`], but a pipeline tells how each of its commands ended.
    pub fn parse_pipeline(text: &str, folder: &Path) -> Result<Self, SyntaxError> {
        Self::parse_line(text, folder, true)
    }

    fn parse_line(text: &str, folder: &Path, mark: bool) -> Result<Self, SyntaxError> {
        if folder.join(text).is_file() {
            let (program, arguments) = (folder.join(text), vec![candidate()]);
            return Ok(Template {
                program,
                arguments,
                stages: Vec::new(),
            });
        }
        let (words, end) = split(text)?;
        if words.is_empty() {
            return Err(SyntaxError("it is empty"));
        }
        let local = local_programs(&words, folder);
        let mut stages = Vec::new();
        let (program, arguments) = match plain_words(&words).filter(|_| end.is_empty()) {
            Some(literals) => direct(&literals, &local, folder),
            None => {
                let tokens = tokens(&words, &end, &local);
                let script;
                (script, stages) = (mark.then(|| stages::marked(&tokens)).flatten())
                    .unwrap_or_else(|| {
                        (
                            tokens
                                .iter()
                                .flat_map(|token| [token.before, &token.word])
                                .collect(),
                            Vec::new(),
                        )
                    });
                through_shell(script, folder)
            }
        };
        Ok(Template {
            program,
            arguments,
            stages,
        })
    }

    /// The words are a program and its arguments, taken as they are. The candidate comes last.
    pub fn from_words(words: &[OsString], folder: &Path) -> Result<Self, SyntaxError> {
        let (name, arguments) = words.split_first().ok_or(SyntaxError("it is empty"))?;
        let is_local_file = |name: &OsString| folder.join(name).is_file();
        let is_bare = Path::new(name).file_name() == Some(name);
        let is_local = !is_bare || (is_local_file(name) && find_program(name).is_none());
        Ok(Template {
            program: if is_local {
                folder.join(name)
            } else {
                name.into()
            },
            arguments: arguments.iter().map(fixed).chain([candidate()]).collect(),
            stages: Vec::new(),
        })
    }

    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The descriptors that the command writes to, as [`crate::process::Limits`] has them.
    pub fn further_streams(&self) -> u16 {
        let descriptors = self.stages.iter().filter_map(|stage| stage.stream);
        descriptors.fold(0, |all, descriptor| all | 1 << descriptor)
    }

    pub fn command(&self, candidate: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.args(
            self.arguments
                .iter()
                .map(|pieces| pieces.join(candidate.as_os_str())),
        );
        command
    }
}

/// Whether the status of a built-in test's command hangs on a command that feeds a pipe.
pub fn has_pipe(text: &str) -> bool {
    Template::parse_pipeline(text, Path::new("."))
        .is_ok_and(|template| template.stages.iter().any(|stage| stage.piped))
}

/// The line for a shell in another folder, which has the module in `$module` and the current folder
/// in `$here`.
pub fn portable_line(text: &str) -> Result<String, SyntaxError> {
    let (words, end) = split(text)?;
    let tokens = tokens(&words, &end, &local_programs(&words, Path::new(".")));
    let line: String = tokens
        .iter()
        .flat_map(|token| [token.before, &token.word])
        .collect();
    Ok(line.replace("${1}", "${module}").replace("${2}", "${here}"))
}

/// Likewise for a program and its arguments. `quoted` is `words` as a line.
pub fn portable_words(words: &[OsString], quoted: &str) -> Result<String, SyntaxError> {
    let is_local = Template::from_words(words, Path::new("."))?
        .program
        .as_os_str()
        != words[0];
    let start = if is_local { r#""${here}"/"# } else { "" };
    Ok(format!(r#"{start}{quoted} "${{module}}""#))
}

type Invocation = (PathBuf, Vec<Vec<OsString>>);

fn fixed(argument: impl Into<OsString>) -> Vec<OsString> {
    vec![argument.into()]
}

fn candidate() -> Vec<OsString> {
    vec![OsString::new(), OsString::new()]
}

/// The words' values, if they are one program and its arguments.
fn plain_words(words: &[Word]) -> Option<Vec<String>> {
    let literals: Vec<String> = words.iter().map(Word::literal).collect::<Option<_>>()?;
    let first = literals.first()?.as_str();
    let needs_shell = words[0].is_assignment()
        || KEYWORDS.contains(&first)
        || BUILTINS.contains(&first)
        || words
            .iter()
            .any(|word| word.before.contains(|c| c != ' ' && c != '\t'));
    (!needs_shell).then_some(literals)
}

fn direct(literals: &[String], local: &[bool], folder: &Path) -> Invocation {
    let name = &literals[0];
    let program = if local[0] {
        folder.join(name)
    } else {
        PathBuf::from(name)
    };
    let mut arguments: Vec<Vec<OsString>> = (literals.iter().zip(local).skip(1))
        .map(|(literal, local)| match local {
            true => fixed(folder.join(literal)),
            false => literal.split(PLACEHOLDER).map(OsString::from).collect(),
        })
        .collect();
    if arguments.iter().all(|pieces| pieces.len() == 1) {
        arguments.push(candidate());
    }
    (program, arguments)
}

/// The line for a shell that has the candidate as `$1` and the caller's folder as `$2`.
fn tokens<'a>(words: &'a [Word], end: &'a str, local: &[bool]) -> Vec<Token<'a>> {
    let token = |(word, &local): (&'a Word, _)| Token {
        before: &word.before,
        word: [if local { r#""${2}"/"# } else { "" }, &word.script].concat(),
        name: word
            .literal()
            .filter(|name| !name.is_empty() && !word.is_assignment()),
    };
    let nameless = |before, word: &str| Token {
        before,
        word: word.to_owned(),
        name: None,
    };
    let mut tokens: Vec<Token> = words.iter().zip(local).map(token).collect();
    if !words.iter().any(Word::has_placeholder) {
        tokens.push(nameless(" ", r#""${1}""#));
    }
    tokens.push(nameless(end, ""));
    tokens
}

/// Paths travel as parameters, so that the shell never parses them.
fn through_shell(script: String, folder: &Path) -> Invocation {
    let arguments = vec![
        fixed("-c"),
        fixed(script),
        fixed("sh"),
        candidate(),
        fixed(folder),
    ];
    ("sh".into(), arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A path that breaks any command in which it is not quoted.
    const AWKWARD: &str = "/a  'b\" $c;*.spv";

    #[test]
    fn the_path_arrives_whole_wherever_it_stands() {
        for (line, expected) in [
            ("printf '<%s>' first", "<first><@>"),
            ("printf '<%s>' {} --in={} 'a b'", "<@><--in=@><a b>"),
            ("printf '<%s>' {} \"x {}\" 'y {}' | cat", "<@><x @><y @>"),
            ("true && printf '<%s>' # it's a comment", "<@>"),
            ("printf '<%s>' \"$(printf %s {}) {}\"", "<@ @>"),
            ("A=b printf '<%s>';", "<@>"),
            ("printf '<%s>' \\' '|'", "<'><|><@>"),
        ] {
            let template = Template::parse(line, Path::new("/")).unwrap();
            let output = template.command(Path::new(AWKWARD)).output().unwrap();
            assert_eq!(
                String::from_utf8_lossy(&output.stdout),
                expected.replace('@', AWKWARD),
                "{line}"
            );
        }
    }

    #[test]
    fn broken_lines_are_refused() {
        for line in ["", "  ", "grep 'open"] {
            assert!(matches!(
                Template::parse(line, Path::new("/")),
                Err(SyntaxError(_))
            ));
        }
    }
}
