//! A module, and its words in and out.

use super::classify::Classifier;
use super::{Instruction, Key};

pub const HEADER_WORDS: usize = 5;

/// The words of each instruction, unparsed, for as far as they go.
pub fn raw_instructions(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let instruction;
        (instruction, rest) = rest.split_at_checked((rest.first()? >> 16).max(1) as usize)?;
        Some(instruction)
    })
}

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum ParseError {
    #[error("it is shorter than a SPIR-V header")]
    NoHeader,
    #[error("it starts with {0:#010x}, not with SPIR-V's magic number")]
    Magic(u32),
    #[error("the instruction at word {0} has a length of zero")]
    EmptyInstruction(usize),
    #[error("it is cut off in the instruction at word {0}")]
    Truncated(usize),
}

/// The header's version word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version(pub u32);

impl Version {
    /// SPIR-V `1.minor`.
    pub const fn minor(minor: u32) -> Self {
        Self(0x1_0000 | minor << 8)
    }

    /// From 1.4 on, an entry point lists every global that it uses, not only inputs and outputs.
    pub fn lists_all_globals(self) -> bool {
        self >= Self::minor(4)
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [_, major, minor, _] = self.0.to_be_bytes();
        write!(f, "{major}.{minor}")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub version: Version,
    pub generator: u32,
    pub bound: u32,
    pub schema: u32,
    pub instructions: Vec<Instruction>,
    /// Above every key that this module or its ancestors have used.
    pub next_key: Key,
}

impl Module {
    /// Reads anything that splits into instructions, valid or not.
    pub fn from_words(words: &[u32]) -> Result<Self, ParseError> {
        let &[magic, version, generator, bound, schema] =
            words.first_chunk().ok_or(ParseError::NoHeader)?;
        if magic != spirv::MAGIC_NUMBER {
            return Err(ParseError::Magic(magic));
        }
        let mut classifier = Classifier::for_words(words.len());
        let mut instructions = Vec::with_capacity(raw_instructions(words).count());
        let mut at = HEADER_WORDS;
        while let Some(&first) = words.get(at) {
            let length = (first >> 16) as usize;
            if length == 0 {
                return Err(ParseError::EmptyInstruction(at));
            }
            let rest = words
                .get(at + 1..at + length)
                .ok_or(ParseError::Truncated(at))?;
            let key = Key(instructions.len() as u32);
            instructions.push(classifier.classify(key, first as u16, rest));
            at += length;
        }
        let next_key = Key(instructions.len() as u32);
        Ok(Self {
            version: Version(version),
            generator,
            bound,
            schema,
            instructions,
            next_key,
        })
    }

    pub fn to_words(&self) -> Vec<u32> {
        let mut words = Vec::with_capacity(self.word_count());
        words.extend([
            spirv::MAGIC_NUMBER,
            self.version.0,
            self.generator,
            self.bound,
            self.schema,
        ]);
        self.instructions
            .iter()
            .for_each(|instruction| words.extend(instruction.words()));
        words
    }

    pub fn word_count(&self) -> usize {
        HEADER_WORDS
            + self
                .instructions
                .iter()
                .map(Instruction::word_count)
                .sum::<usize>()
    }

    /// The same header over other instructions.
    pub fn with_instructions(&self, instructions: Vec<Instruction>) -> Self {
        Self {
            instructions,
            ..*self
        }
    }

    /// Whether the id bound is higher than the number of results calls for.
    pub fn has_unused_ids(&self) -> bool {
        let results = self
            .instructions
            .iter()
            .filter(|instruction| instruction.result.is_some());
        self.bound as usize > results.count() + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Id;
    use crate::ir::Operand;

    fn module(body: &[u32]) -> Vec<u32> {
        [&[spirv::MAGIC_NUMBER, 0x1_0300, 7, 100, 0], body].concat()
    }

    #[test]
    fn any_words_that_split_round_trip() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut body = Vec::new();
            for _ in 0..8 {
                let length = random.u32(1..9);
                let opcode = if random.bool() {
                    random.u32(..400)
                } else {
                    random.u32(..7000)
                };
                body.push(length << 16 | opcode);
                body.extend((1..length).map(|_| random.u32(..) >> random.u32(..32)));
            }
            let words = module(&body);
            assert_eq!(Module::from_words(&words).unwrap().to_words(), words);
        }
    }

    #[test]
    fn switch_literals_have_the_width_of_the_selector() {
        let int64 = [4 << 16 | 21, 1, 64, 0];
        let undef = [3 << 16 | 1, 1, 2];
        let switch = [6 << 16 | 251, 2, 3, 9, 9, 4];
        let parsed = Module::from_words(&module(&[&int64[..], &undef, &switch].concat())).unwrap();
        assert_eq!(
            parsed.instructions[2].targets().collect::<Vec<_>>(),
            [Id(3), Id(4)]
        );
    }

    #[test]
    fn an_unknown_opcode_keeps_its_result_and_opaque_words() {
        let words = module(&[2 << 16 | 20, 1, 4 << 16 | 0xfff0, 1, 2, 5]);
        let unknown = &Module::from_words(&words).unwrap().instructions[1];
        assert_eq!((unknown.ty, unknown.result), (Some(Id(1)), Some(Id(2))));
        assert_eq!(unknown.operands[..], [Operand::Opaque(5)]);
    }

    #[test]
    fn malformed_words_name_their_fault() {
        assert_eq!(Module::from_words(&[1, 2]), Err(ParseError::NoHeader));
        assert_eq!(Module::from_words(&[1; 5]), Err(ParseError::Magic(1)));
        assert_eq!(
            Module::from_words(&module(&[0])),
            Err(ParseError::EmptyInstruction(5))
        );
        assert_eq!(
            Module::from_words(&module(&[3 << 16])),
            Err(ParseError::Truncated(5))
        );
    }
}
