//! A module as the reference disassembler shows it, so that checks share no code with the reducer.

use spirv_tools::TargetEnv;
use spirv_tools::assembler::{self, Assembler, DisassembleOptions};

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub result: Option<String>,
    pub op: String,
    /// The result type comes first.
    pub operands: Vec<String>,
}

impl Line {
    pub fn is_about(&self, id: &str) -> bool {
        self.operands.first().is_some_and(|first| first == id)
    }

    pub fn has(&self, word: &str) -> bool {
        self.operands.iter().any(|operand| operand == word)
    }
}

pub struct Listing {
    pub version: u32,
    pub lines: Vec<Line>,
}

impl Listing {
    pub fn of(words: &[u32]) -> Self {
        let options = DisassembleOptions {
            no_header: true,
            use_friendly_names: false,
            comment: false,
            ..Default::default()
        };
        let tool = assembler::create(Some(TargetEnv::Universal_1_6));
        let text = tool.disassemble(words, options).unwrap().unwrap();
        // Each string becomes one word.
        let text = text.replace("\\\\", "/").replace("\\\"", "'");
        let pieces = text
            .split('"')
            .enumerate()
            .map(|(index, piece)| match index % 2 {
                0 => piece.to_owned(),
                _ => format!("'{}'", piece.replace(char::is_whitespace, "~")),
            });
        let text: String = pieces.collect();
        let line = |text: &str| {
            let mut words: Vec<String> = text.split_whitespace().map(str::to_owned).collect();
            let result = words
                .first()?
                .starts_with('%')
                .then(|| words.drain(..2).next());
            Some(Line {
                result: result.flatten(),
                op: words.remove(0),
                operands: words,
            })
        };
        Listing {
            version: words[1],
            lines: text.lines().filter_map(line).collect(),
        }
    }

    pub fn all<'a>(&'a self, op: &'a str) -> impl Iterator<Item = &'a Line> {
        self.lines.iter().filter(move |line| line.op == op)
    }

    pub fn def(&self, id: &str) -> Option<&Line> {
        self.lines
            .iter()
            .find(|line| line.result.as_deref() == Some(id))
    }

    pub fn globals(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().take_while(|line| line.op != "OpFunction")
    }

    /// Each from its `OpFunction` to its `OpFunctionEnd`.
    pub fn functions(&self) -> impl Iterator<Item = &[Line]> {
        let pieces = self
            .lines
            .split_inclusive(|line| line.op == "OpFunctionEnd");
        pieces.filter_map(|lines| {
            Some(&lines[lines.iter().position(|line| line.op == "OpFunction")?..])
        })
    }

    /// The blocks of one function, or of all.
    pub fn code(&self, only: Option<&str>) -> Vec<&Line> {
        let chosen = |function: &&[Line]| only.is_none() || function[0].result.as_deref() == only;
        let functions = self.functions().filter(chosen);
        let blocks =
            functions.flat_map(|lines| lines.iter().skip_while(|line| line.op != "OpLabel"));
        blocks.filter(|line| line.op != "OpFunctionEnd").collect()
    }
}
