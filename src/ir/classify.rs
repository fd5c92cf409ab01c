//! Decides what each word of an instruction is.

use rspirv::grammar::{
    ExtInstOp, InstructionTable, LogicalOperand, OperandKind, OperandQuantifier, ext_inst_table,
};
use rustc_hash::FxHashMap;
use spirv::Op;

use super::{Id, Instruction, Key, OpExt, Operand, Operands, grammar};

#[derive(Clone, Copy)]
enum Definition {
    Type {
        words: usize,
    },
    Value {
        words: usize,
    },
    /// An import whose instructions take nothing but ids.
    NonSemanticSet,
    Set(Option<&'static InstructionTable<ExtInstOp>>),
}

/// Remembers the earlier definitions on which an instruction's layout can depend.
#[derive(Default)]
pub struct Classifier {
    definitions: FxHashMap<Id, Definition>,
    /// By id, the values of one word. They are nearly all definitions, and would outgrow the caches in a map.
    narrow_values: Vec<bool>,
}

impl Classifier {
    /// For a module of so many words, whose ids are mostly below that number.
    pub fn for_words(count: usize) -> Self {
        Self {
            narrow_values: vec![false; count],
            ..Self::default()
        }
    }

    fn define(&mut self, id: Id, definition: Definition) {
        match (definition, self.narrow_values.get_mut(id.0 as usize)) {
            (Definition::Value { words: 1 }, Some(is_defined)) => {
                *is_defined = true;
                self.definitions.remove(&id);
            }
            _ => _ = self.definitions.insert(id, definition),
        }
    }

    fn defined(&self, id: Id) -> Option<Definition> {
        let is_narrow = || self.narrow_values.get(id.0 as usize) == Some(&true);
        (self.definitions.get(&id).copied())
            .or_else(|| is_narrow().then_some(Definition::Value { words: 1 }))
    }

    pub fn classify(&mut self, key: Key, opcode: u16, mut words: &[u32]) -> Instruction {
        let (has_type, has_result) = self.prefix(opcode, words);
        let mut take = |present: bool| Some(Id(*present.then(|| words.split_off_first())??));
        let (ty, result) = (take(has_type), take(has_result));

        let mut reader = Reader {
            classifier: self,
            words,
            operands: Operands::new(),
        };
        reader.read_all(grammar::operands(opcode.into()).unwrap_or_default());
        let mut operands = reader.operands;
        operands.extend(
            words[operands.len()..]
                .iter()
                .map(|&word| Operand::Opaque(word)),
        );

        let instruction = Instruction {
            key,
            opcode,
            ty,
            result,
            operands,
        };
        if let Some(result) = result {
            self.define(result, self.definition(&instruction));
        }
        instruction
    }

    fn prefix(&self, opcode: u16, words: &[u32]) -> (bool, bool) {
        if let Some(entry) = grammar::lookup(opcode.into()) {
            let has = |kind| {
                entry
                    .operands
                    .iter()
                    .take(2)
                    .any(|operand| operand.kind == kind)
            };
            return (has(OperandKind::IdResultType), has(OperandKind::IdResult));
        }
        // An unknown opcode followed by a type and a new id can only be defining a value.
        let defined = |index| words.get(index).map(|&word| self.defined(Id(word)));
        let defines = matches!(
            (defined(0), defined(1)),
            (Some(Some(Definition::Type { .. })), Some(None))
        );
        (defines, defines)
    }

    fn definition(&self, instruction: &Instruction) -> Definition {
        match instruction.op() {
            Op::TypeInt if instruction.word(0) > Some(32) => Definition::Type { words: 2 },
            op if op.declares_type() => Definition::Type { words: 1 },
            Op::ExtInstImport => match instruction.text().unwrap_or_default() {
                name if name.starts_with("NonSemantic.") => Definition::NonSemanticSet,
                name => Definition::Set(ext_inst_table(&name)),
            },
            _ => match instruction.ty.and_then(|ty| self.definitions.get(&ty)) {
                Some(&Definition::Type { words }) => Definition::Value { words },
                _ => Definition::Value { words: 1 },
            },
        }
    }
}

struct Reader<'a> {
    classifier: &'a Classifier,
    words: &'a [u32],
    operands: Operands,
}

/// Each step answers `None` once the grammar has nothing more to say about the instruction.
impl Reader<'_> {
    fn read_all(&mut self, expected: &[LogicalOperand]) -> Option<()> {
        for operand in expected {
            self.read(operand.kind)?;
            if operand.quantifier == OperandQuantifier::ZeroOrMore {
                loop {
                    self.read(operand.kind)?;
                }
            }
        }
        Some(())
    }

    fn push(&mut self, make: impl Fn(u32) -> Operand) -> Option<u32> {
        let word = *self.words.get(self.operands.len())?;
        self.operands.push(make(word));
        Some(word)
    }

    fn id(&mut self) -> Option<()> {
        self.push(|word| Operand::Id(Id(word))).map(drop)
    }

    fn literal(&mut self) -> Option<u32> {
        self.push(Operand::Literal)
    }

    fn first_operand(&self) -> Option<Definition> {
        self.classifier.defined(Id(*self.words.first()?))
    }

    fn read(&mut self, kind: OperandKind) -> Option<()> {
        match kind {
            OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics => self.id(),
            OperandKind::LiteralString => loop {
                if self.push(Operand::Text)?.to_le_bytes().contains(&0) {
                    return Some(());
                }
            },
            OperandKind::LiteralContextDependentNumber => loop {
                self.literal()?;
            },
            OperandKind::PairIdRefIdRef => self.id().and_then(|()| self.id()),
            OperandKind::PairIdRefLiteralInteger => {
                self.id().and_then(|()| self.literal()).map(drop)
            }
            OperandKind::PairLiteralIntegerIdRef => {
                if let Some(Definition::Value { words: 2 }) = self.first_operand() {
                    self.literal()?;
                }
                self.literal().and_then(|_| self.id())
            }
            OperandKind::LiteralSpecConstantOpInteger => {
                let opcode = self
                    .literal()
                    .filter(|&opcode| opcode != Op::SpecConstantOp as u32)?;
                self.read_all(grammar::operands(opcode)?).and(None)
            }
            OperandKind::LiteralExtInstInteger => self.extended_instruction().and(None),
            _ => {
                let word = match grammar::mask_kind(kind) {
                    Some(mask) => self.push(|bits| Operand::Mask(mask, bits))?,
                    None => self.literal()?,
                };
                self.read_all(&grammar::parameters(kind, word)?)
            }
        }
    }

    fn extended_instruction(&mut self) -> Option<()> {
        let number = self.literal()?;
        match self.first_operand()? {
            Definition::NonSemanticSet => loop {
                self.id()?;
            },
            Definition::Set(table) => self.read_all(table?.lookup_opcode(number)?.operands),
            _ => None,
        }
    }
}
