//! Assembly that gives back the very same words, and which of a module's words are ids.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use spirv::Op;

use super::backend::{Backend, Ids};
use super::error::Refusal;
use super::{statements, text};
use crate::ir::{HEADER_WORDS, WordRole};

/// Each round finds one unreadable instruction. After this many, it takes all of that opcode.
const PATIENT_ROUNDS: usize = 32;
const MOST_ROUNDS: usize = 128;

/// A string, which stays, or else an id.
static ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?s:\\.|[^"\\])*"|%([0-9]+)"#).expect("it is well formed"));

/// How an instruction is written as its words.
#[derive(Clone, Copy)]
enum Raw {
    /// Every assembler reads this, but as more operands where the line before could take any.
    Words,
    OpUnknown,
}

/// A module as text: a statement for each instruction that assembly can express.
struct Listing<'a> {
    words: &'a [u32],
    header: String,
    instructions: Vec<(&'a [u32], Option<String>)>,
}

/// Text from which [`text::assemble`] gives exactly `words`, whether or not they are valid.
pub fn disassemble(tools: &dyn Backend, words: &[u32]) -> Result<String, Refusal> {
    let listing = Listing::of(tools, words)?;
    let is_whole = listing.instructions.iter().all(|(_, it)| it.is_some());
    let forms = match is_whole {
        true => &[Raw::Words][..],
        false => &[Raw::Words, Raw::OpUnknown],
    };
    for &form in forms {
        let text = listing.text(form);
        match text::assemble(tools, &text) {
            Ok(again) if again == words => return Ok(text),
            Ok(again) if again.get(HEADER_WORDS..) == words.get(HEADER_WORDS..) => {
                return Ok(text::header_comment(words) + &text);
            }
            _ => {}
        }
    }
    let raw = (listing.instructions.iter()).map(|(words, _)| spell(words, Raw::Words));
    Ok(text::header_comment(words) + &raw.collect::<String>())
}

/// The [`WordRole`] of each word. The ids are those that change when the text's ids do.
pub fn roles(tools: &dyn Backend, words: &[u32]) -> Result<Vec<u32>, Refusal> {
    let mut listing = Listing::of(tools, words)?;
    let mut results = Vec::new();
    for (_, statement) in &mut listing.instructions {
        let defining = statement
            .as_ref()
            .filter(|it| it.trim_start().starts_with('%'));
        results.push(defining.and_then(|it| ID.captures(it)?.get(1)?.as_str().parse().ok()));
        let next_id = |found: &Captures| match found.get(1).map(|id| id.as_str().parse::<u64>()) {
            Some(Ok(id)) => format!("%{}", id + 1),
            _ => found[0].to_owned(),
        };
        *statement = (statement.as_ref()).map(|it| ID.replace_all(it, next_id).into_owned());
    }
    let shifted = tools.assemble(&listing.text(Raw::OpUnknown))?;
    if shifted.len() != words.len() {
        return Err(Refusal::saying("other ids give another length"));
    }
    let mut roles = vec![WordRole::Literal as u32; HEADER_WORDS];
    for ((own, statement), mut result) in listing.instructions.iter().zip(results) {
        for &word in *own {
            let role = match statement {
                None => WordRole::Unknown,
                Some(_) if shifted[roles.len()] == word => WordRole::Literal,
                Some(_) if result.take_if(|id: &mut u32| *id == word).is_some() => WordRole::Result,
                Some(_) => WordRole::Id,
            };
            roles.push(role as u32);
        }
    }
    Ok(roles)
}

impl<'a> Listing<'a> {
    /// Fails only without a header, or if the tools do not run.
    fn of(tools: &dyn Backend, words: &'a [u32]) -> Result<Self, Refusal> {
        let body = words.get(HEADER_WORDS..);
        let mut rest = body.ok_or_else(|| Refusal::saying("the module has no header"))?;
        let mut listing = Listing {
            words,
            header: String::new(),
            instructions: Vec::new(),
        };
        while let Some(&first) = rest.first() {
            let length = (first as usize >> 16).clamp(1, rest.len());
            let own = rest.split_off(..length).unwrap_or_default();
            let is_whole = first as usize >> 16 == length;
            listing.instructions.push((own, is_whole.then(String::new)));
        }
        for round in 0..MOST_ROUNDS {
            let unreadable = listing.read(tools)?;
            if unreadable.is_empty() {
                return Ok(listing);
            }
            let opcode = |own: &[u32]| own[0] & 0xffff;
            let first = opcode(listing.instructions[unreadable[0]].0);
            for (at, (own, statement)) in listing.instructions.iter_mut().enumerate() {
                let is_alike = round >= PATIENT_ROUNDS && opcode(own) == first;
                if is_alike || unreadable.binary_search(&at).is_ok() {
                    *statement = None;
                }
            }
        }
        (listing.instructions.iter_mut()).for_each(|(_, statement)| *statement = None);
        Ok(listing)
    }

    /// Fills in the statements, and gives the positions of those that will not do.
    fn read(&mut self, tools: &dyn Backend) -> Result<Vec<usize>, Refusal> {
        // The disassembler refuses a version that it does not know, and the header's comments
        // need not be exact.
        let mut readable = self.words[..HEADER_WORDS].to_vec();
        readable[0] = spirv::MAGIC_NUMBER;
        if readable[1] & !0x700 != 0x1_0000 || readable[1] == 0x1_0700 {
            readable[1] = 0x1_0000;
        }
        for (own, statement) in &self.instructions {
            readable.extend_from_slice(statement.as_ref().map_or(&[1 << 16], |_| own));
        }
        let text = match tools.disassemble(&readable, Ids::Numbers) {
            Err(Refusal::Rejected(complaint)) => return Ok(self.blamed(complaint.at)),
            text => text?,
        };
        let (header, statements) = statements::split(&text);
        self.header = header.to_owned();
        for ((_, slot), statement) in self.instructions.iter_mut().zip(statements) {
            slot.iter_mut().for_each(|it| *it = statement.to_owned());
        }
        match tools.assemble(&self.text(Raw::OpUnknown)) {
            Ok(again) => {
                let mut others = crate::ir::raw_instructions(&again);
                let differing = (0..self.instructions.len()).filter(|&at| {
                    let (own, statement) = &self.instructions[at];
                    others.next() != Some(own) && statement.is_some()
                });
                Ok(differing.collect())
            }
            Err(Refusal::Rejected(complaint)) => {
                Ok(self.blamed(complaint.at.and_then(|line| self.at_line(line))))
            }
            Err(failure) => Err(failure),
        }
    }

    /// The instruction at `at`. A complaint that names none that is left blames all of them.
    fn blamed(&self, at: Option<usize>) -> Vec<usize> {
        let is_left = |&at: &usize| matches!(self.instructions.get(at), Some((_, Some(_))));
        match at.filter(is_left) {
            Some(at) => vec![at],
            None => (0..self.instructions.len()).filter(is_left).collect(),
        }
    }

    fn at_line(&self, line: usize) -> Option<usize> {
        line.checked_sub(self.header.lines().count())
    }

    fn text(&self, form: Raw) -> String {
        let statements = (self.instructions.iter())
            .map(|(own, statement)| statement.clone().unwrap_or_else(|| spell(own, form)));
        statements.fold(self.header.clone(), |text, statement| text + &statement)
    }
}

fn spell(words: &[u32], form: Raw) -> String {
    let hex =
        |words: &[u32]| -> String { words.iter().map(|it| format!(" !{it:#010x}")).collect() };
    let (opcode, length) = (words[0] & 0xffff, words[0] as usize >> 16);
    let code = match form {
        Raw::OpUnknown if length == words.len() => {
            format!(" OpUnknown({opcode}, {length}){}", hex(&words[1..]))
        }
        _ => hex(words),
    };
    let name = Op::from_u32(opcode).map(|op| format!(" ; Op{op:?}"));
    format!("{:14}{code}{}\n", "", name.unwrap_or_default())
}
