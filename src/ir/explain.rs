//! Takes in what a newer grammar says of the words that ours lacks.

use super::{HEADER_WORDS, Id, Instruction, Module, Operand};

/// What a disassembler takes a word for.
#[derive(Clone, Copy, PartialEq)]
pub enum WordRole {
    Literal,
    Id,
    Result,
    Unknown,
}

impl From<u32> for WordRole {
    fn from(number: u32) -> Self {
        let roles = [Self::Literal, Self::Id, Self::Result];
        roles.get(number as usize).map_or(Self::Unknown, |&it| it)
    }
}

impl Module {
    /// Classifies the opaque words by `roles`, which has one for each of the module's words.
    pub fn explain(&mut self, roles: &[WordRole]) {
        let mut rest = roles.get(HEADER_WORDS..).unwrap_or_default();
        for instruction in &mut self.instructions {
            let Some(own) = rest.split_off(..instruction.word_count()) else {
                return;
            };
            if instruction.is_opaque() && !own.contains(&WordRole::Unknown) {
                instruction.explain(&own[1..]);
            }
        }
    }
}

impl Instruction {
    fn explain(&mut self, mut roles: &[WordRole]) {
        if spirv::Op::from_u32(self.opcode.into()).is_none() {
            let words: Vec<u32> = self.words().skip(1).collect();
            let result = roles.iter().take(2).position(|&it| it == WordRole::Result);
            self.ty = (result == Some(1)).then(|| Id(words[0]));
            self.result = result.map(|at| Id(words[at]));
            let operands = &words[result.map_or(0, |at| at + 1)..];
            self.operands = operands.iter().copied().map(Operand::Opaque).collect();
        }
        roles = &roles[roles.len() - self.operands.len()..];
        for (operand, &role) in self.operands.iter_mut().zip(roles) {
            *operand = match (*operand, role) {
                (Operand::Opaque(word), WordRole::Literal) => Operand::Literal(word),
                (Operand::Opaque(word), _) => Operand::Id(Id(word)),
                (known, _) => known,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::WordRole::{Id as Ref, Literal, Result};
    use super::*;

    #[test]
    fn an_unknown_type_gets_its_result_and_operands() {
        let words = [
            spirv::MAGIC_NUMBER,
            0x1_0000,
            0,
            9,
            0,
            4 << 16 | 0xfff0,
            7,
            3,
            3,
        ];
        let mut module = Module::from_words(&words).unwrap();
        module.explain(&[&[Literal; 6][..], &[Result, Ref, Literal]].concat());
        let explained = &module.instructions[0];
        assert_eq!((explained.ty, explained.result), (None, Some(Id(7))));
        assert_eq!(
            explained.operands[..],
            [Operand::Id(Id(3)), Operand::Literal(3)]
        );
        assert_eq!(module.to_words(), words);
    }
}
