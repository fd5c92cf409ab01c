//! One instruction, and the names by which it is known.

use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};

/// A SPIR-V result id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(pub u32);

/// The identity of an instruction across edits. Unlike an id, every instruction has one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(pub u32);

/// The masks whose bits can be cleared without touching the rest of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MaskKind {
    Image,
    Memory,
    Loop,
    Selection,
    Function,
}

/// One word after the result id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Id(Id),
    /// A number or an enumerant.
    Literal(u32),
    /// Followed by the parameters of its bits, low to high.
    Mask(MaskKind, u32),
    /// Four bytes of a string.
    Text(u32),
    /// A word that the grammar does not explain. It may be an id.
    Opaque(u32),
}

pub type Operands = SmallVec<[Operand; 4]>;

impl Operand {
    pub fn word(self) -> u32 {
        match self {
            Self::Id(Id(word))
            | Self::Literal(word)
            | Self::Mask(_, word)
            | Self::Text(word)
            | Self::Opaque(word) => word,
        }
    }

    pub fn id(self) -> Option<Id> {
        match self {
            Self::Id(id) => Some(id),
            _ => None,
        }
    }
}

/// The words of a string operand, terminator included.
pub fn text_operands(text: &(impl AsRef<[u8]> + ?Sized)) -> Operands {
    let mut bytes = text.as_ref().to_vec();
    bytes.resize(bytes.len() / 4 * 4 + 4, 0);
    let (words, _) = bytes.as_chunks::<4>();
    words
        .iter()
        .map(|word| Operand::Text(u32::from_le_bytes(*word)))
        .collect()
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub key: Key,
    pub opcode: u16,
    pub ty: Option<Id>,
    pub result: Option<Id>,
    pub operands: Operands,
}

impl Instruction {
    /// An instruction that gets its key when it is put into a module.
    pub fn new(
        op: Op,
        ty: Option<Id>,
        result: Option<Id>,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Self {
        let operands = operands.into_iter().collect();
        Self {
            key: Key::default(),
            opcode: op as u16,
            ty,
            result,
            operands,
        }
    }

    /// An instruction with no result.
    pub fn statement(op: Op, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self::new(op, None, None, operands)
    }

    /// The opcode for matching on. One that the grammar lacks reads as `OpNop`.
    #[inline]
    pub fn op(&self) -> Op {
        super::opcodes::op(self.opcode)
    }

    /// Whether the grammar leaves the opcode or any word unexplained.
    pub fn is_opaque(&self) -> bool {
        Op::from_u32(self.opcode.into()).is_none() || self.has_opaque_words()
    }

    /// Whether some word may or may not be an id.
    pub fn has_opaque_words(&self) -> bool {
        (self.operands.iter()).any(|operand| matches!(operand, Operand::Opaque(_)))
    }

    pub fn id(&self, index: usize) -> Option<Id> {
        self.operands.get(index)?.id()
    }

    pub fn word(&self, index: usize) -> Option<u32> {
        self.operands.get(index).map(|operand| operand.word())
    }

    /// The id operands, each with its index.
    pub fn ids(&self) -> impl Iterator<Item = (usize, Id)> + '_ {
        let operands = self.operands.iter().enumerate();
        operands.filter_map(|(index, operand)| Some((index, operand.id()?)))
    }

    /// Everything that may be a reference: the type, id operands and opaque words.
    pub fn references(&self) -> impl Iterator<Item = Id> + '_ {
        let operands = self.operands.iter().filter_map(|operand| match *operand {
            Operand::Id(id) => Some(id),
            Operand::Opaque(word) => Some(Id(word)),
            _ => None,
        });
        self.ty.into_iter().chain(operands)
    }

    /// Maps the type and the id operands, but not the result.
    pub fn map_references(&mut self, mut map: impl FnMut(Id) -> Id) {
        self.ty = self.ty.map(&mut map);
        for operand in &mut self.operands {
            if let Operand::Id(id) = operand {
                *id = map(*id);
            }
        }
    }

    /// The operand indices of the first string.
    pub fn text_range(&self) -> Option<std::ops::Range<usize>> {
        let start = self
            .operands
            .iter()
            .position(|word| matches!(word, Operand::Text(_)))?;
        let words = &self.operands[start..];
        let last = words
            .iter()
            .position(|word| word.word().to_le_bytes().contains(&0));
        Some(start..start + last.map_or(words.len(), |last| last + 1))
    }

    /// The first string operand.
    pub fn text(&self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.text_bytes()?).into_owned())
    }

    pub fn text_bytes(&self) -> Option<Vec<u8>> {
        let words = &self.operands[self.text_range()?];
        let bytes = words.iter().flat_map(|word| word.word().to_le_bytes());
        Some(bytes.take_while(|&byte| byte != 0).collect())
    }

    /// The storage class of a variable or a pointer type.
    pub fn storage_class(&self) -> Option<StorageClass> {
        match self.op() {
            Op::Variable | Op::UntypedVariableKHR | Op::TypePointer | Op::TypeUntypedPointerKHR => {
                StorageClass::from_u32(self.word(0)?)
            }
            _ => None,
        }
    }

    /// The index of the operand that says which decoration this instruction applies.
    pub fn decoration_index(&self) -> Option<usize> {
        match self.op() {
            Op::Decorate | Op::DecorateId | Op::DecorateString => Some(1),
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => Some(2),
            _ => None,
        }
    }

    pub fn decoration(&self) -> Option<Decoration> {
        Decoration::from_u32(self.word(self.decoration_index()?)?)
    }

    /// Whether it decorates its target as the built-in `WorkgroupSize`.
    pub fn marks_workgroup_size(&self) -> bool {
        self.decoration() == Some(Decoration::BuiltIn)
            && self.word(2) == Some(BuiltIn::WorkgroupSize as u32)
    }

    /// Whether it is the execution mode `LocalSize` or `LocalSizeId`.
    pub fn sets_local_size(&self) -> bool {
        let modes = [ExecutionMode::LocalSize, ExecutionMode::LocalSizeId];
        matches!(self.op(), Op::ExecutionMode | Op::ExecutionModeId)
            && modes.iter().any(|&mode| self.word(1) == Some(mode as u32))
    }

    /// The labels that a terminator can branch to, with repeats.
    pub fn targets(&self) -> impl Iterator<Item = Id> + '_ {
        let skipped = match self.op() {
            Op::Branch => 0,
            Op::BranchConditional | Op::Switch => 1,
            _ => usize::MAX,
        };
        self.ids().skip(skipped).map(|(_, id)| id)
    }

    pub fn word_count(&self) -> usize {
        1 + usize::from(self.ty.is_some())
            + usize::from(self.result.is_some())
            + self.operands.len()
    }

    pub fn words(&self) -> impl Iterator<Item = u32> + '_ {
        let first = (self.word_count() as u32) << 16 | u32::from(self.opcode);
        let ids = self.ty.into_iter().chain(self.result).map(|id| id.0);
        [first]
            .into_iter()
            .chain(ids)
            .chain(self.operands.iter().map(|operand| operand.word()))
    }
}
