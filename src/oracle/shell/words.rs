//! Splits a command line as the shell would, just far enough to find its programs and each `{}`.

use super::SyntaxError;

pub const PLACEHOLDER: &str = "{}";

/// Words after which the shell still expects a command.
pub const KEYWORDS: [&str; 9] = [
    "!", "{", "if", "then", "elif", "else", "while", "until", "do",
];

#[derive(Default)]
pub struct Word {
    /// The blanks, operators and comments before the word.
    pub before: String,
    /// The word as it was typed.
    pub typed: String,
    /// The word for a shell that has the candidate's path as `$1`.
    pub script: String,
    /// Whether only a shell can tell the word's value.
    expands: bool,
}

impl Word {
    /// The word's value, with any `{}` left in it, unless that takes a shell.
    pub fn literal(&self) -> Option<String> {
        (!self.expands)
            .then(|| shlex::split(&self.typed)?.pop())
            .flatten()
    }

    pub fn has_placeholder(&self) -> bool {
        self.typed != self.script
    }

    pub fn starts_command(&self) -> bool {
        let before = self.before.trim_matches([' ', '\t']);
        before.ends_with(['|', '&', ';', '(', '\n']) && !before.ends_with(">&")
    }

    pub fn is_assignment(&self) -> bool {
        self.typed.split_once('=').is_some_and(|(name, _)| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        })
    }

    fn push(&mut self, c: char) {
        self.typed.push(c);
        self.script.push(c);
    }
}

/// The words of `line`, and the operators after the last.
pub fn split(line: &str) -> Result<(Vec<Word>, String), SyntaxError> {
    let mut words = Vec::new();
    let mut word = Word::default();
    let mut quote = None;
    // For each open parenthesis, the quoting that resumes after it: `"$(tool {})"` starts afresh.
    let mut outer_quotes = Vec::new();
    let mut chars = line.chars().peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (_, '{') if chars.next_if_eq(&'}').is_some() => {
                word.typed += PLACEHOLDER;
                word.script += match quote {
                    None => r#""${1}""#,
                    Some('"') => "${1}",
                    Some(_) => r#"'"${1}"'"#,
                };
            }
            (None, '#') if word.typed.is_empty() => {
                while chars.next_if(|&c| c != '\n').is_some() {}
            }
            (None, ' ' | '\t' | '\n' | '|' | '&' | ';' | '<' | '>' | '(' | ')') => {
                if !word.typed.is_empty() {
                    words.push(std::mem::take(&mut word));
                }
                word.before.push(c);
                match c {
                    '(' => outer_quotes.push(None),
                    ')' => quote = outer_quotes.pop().flatten(),
                    _ => {}
                }
            }
            (Some('"'), '$') if chars.next_if_eq(&'(').is_some() => {
                word.push(c);
                word.expands = true;
                words.push(std::mem::take(&mut word));
                word.before.push('(');
                outer_quotes.push(quote.take());
            }
            _ => {
                word.push(c);
                match (quote, c) {
                    (None | Some('"'), '\\') => chars.next().into_iter().for_each(|c| word.push(c)),
                    (None, '\'' | '"') => quote = Some(c),
                    (Some(open), _) if open == c => quote = None,
                    (None | Some('"'), '$' | '`') | (None, '*' | '?' | '[' | '~') => {
                        word.expands = true;
                    }
                    _ => {}
                }
            }
        }
    }
    if quote.is_some() {
        return Err(SyntaxError("a quotation is not closed"));
    }
    if word.typed.is_empty() {
        return Ok((words, word.before.trim_end().to_owned()));
    }
    words.push(word);
    Ok((words, String::new()))
}
