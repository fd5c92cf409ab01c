//! Finds or adds the types and constants that an edit needs.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::Value;
use super::patch::Patch;
use crate::ir::{Id, Instruction, OpExt, Operand, Operands};

type Content = (u16, Option<Id>, Operands);

/// The globals that can be shared, indexed on first use.
#[derive(Default)]
pub struct Globals {
    indexed: bool,
    by_content: FxHashMap<Content, Id>,
    /// For each type, the plainest value of it.
    plainest: FxHashMap<Id, (u8, Id)>,
}

impl Patch<'_> {
    fn index_globals(&mut self) {
        if std::mem::replace(&mut self.globals.indexed, true) {
            return;
        }
        for (at, global) in self.module.globals() {
            let rank = match global.op() {
                Op::Undef if !self.policy.no_undef => Some(0),
                Op::ConstantNull | Op::ConstantFalse => Some(1),
                Op::Constant if global.operands.iter().all(|word| word.word() == 0) => Some(1),
                Op::Constant | Op::ConstantTrue => Some(2),
                op if op.declares_type() => None,
                _ => continue,
            };
            let Some(id) = global.result.filter(|_| !self.is_removed(at)) else {
                continue;
            };
            // A decoration could give the shared definition a meaning of its own.
            if self.module.is_decorated(id) {
                continue;
            }
            let content = (global.opcode, global.ty, global.operands.clone());
            self.globals.by_content.entry(content).or_insert(id);
            if let (Some(rank), Some(ty)) = (rank, global.ty) {
                let plainest = self.globals.plainest.entry(ty).or_insert((rank, id));
                *plainest = (*plainest).min((rank, id));
            }
        }
    }

    fn existing(&mut self, content: &Content) -> Option<Id> {
        self.index_globals();
        self.globals
            .by_content
            .get(content)
            .copied()
            .filter(|&id| self.survives(id))
    }

    fn survives(&self, id: Id) -> bool {
        self.module.def_at(id).is_none_or(|at| !self.is_removed(at))
    }

    /// The id of a global with this content, which is added if the module has none.
    pub fn global(
        &mut self,
        op: Op,
        ty: Option<Id>,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Id {
        let content = (op as u16, ty, operands.into_iter().collect());
        self.existing(&content).unwrap_or_else(|| {
            let id = self.fresh_id();
            let new = Instruction::new(op, ty, Some(id), content.2.iter().copied());
            self.insert(self.module.globals_end(), new);
            self.globals.by_content.insert(content, id);
            id
        })
    }

    /// `None` if the type can have no such value.
    pub fn value(&mut self, value: Value) -> Option<Id> {
        let module = self.module;
        match value {
            Value::Existing(id) => Some(id),
            Value::Undef(ty) => module
                .can_be_undef(ty)
                .then(|| self.global(Op::Undef, Some(ty), [])),
            Value::Zero(ty) => {
                let zero = self
                    .scalar(ty, 0)
                    .and_then(|content| self.existing(&content));
                zero.or_else(|| {
                    module
                        .can_be_null(ty)
                        .then(|| self.global(Op::ConstantNull, Some(ty), []))
                })
            }
            Value::Scalar { ty, bits } => {
                let (opcode, ty, operands) = self.scalar(ty, bits)?;
                Some(self.global(Op::from_u32(opcode.into())?, ty, operands))
            }
        }
    }

    /// A scalar, vector, matrix or array constant, from the zero-extended bits of its scalars.
    pub fn constant(&mut self, ty: Id, scalars: &[u64]) -> Option<Id> {
        let def = self.module.def(ty)?;
        if let (&[mut bits], None) = (scalars, self.module.part_count(ty)) {
            // A narrow signed literal is sign-extended to its word.
            if let (Op::TypeInt, Some(width @ 1..32), Some(1)) =
                (def.op(), def.word(0), def.word(1))
            {
                bits = ((bits as i64) << (64 - width) >> (64 - width)) as u64;
            }
            return self.value(Value::Scalar { ty, bits });
        }
        let count = self.module.part_count(ty)? as usize;
        let length = (scalars.len().checked_div(count))
            .filter(|&length| length > 0 && def.op() != Op::TypeStruct)?;
        let parts = scalars
            .chunks(length)
            .map(|part| self.constant(def.id(0)?, part).map(Operand::Id));
        let parts: Vec<_> = parts.collect::<Option<_>>()?;
        Some(self.global(Op::ConstantComposite, Some(ty), parts))
    }

    /// A constant for an index or a length. Its signedness does not matter, so one that is there
    /// already is better than a new one of type `ty`.
    pub fn number(&mut self, ty: Id, number: u32) -> Option<Id> {
        let (width, bits) = (self.module.def(ty)?.word(0)?, number.into());
        let [unsigned, signed] = [0, 1].map(|signedness| {
            let operands = [width, signedness].map(Operand::Literal);
            self.existing(&(Op::TypeInt as u16, None, operands[..].into()))
        });
        let mut types = [Some(ty), unsigned, signed].into_iter().flatten();
        types
            .find_map(|ty| self.existing(&self.scalar(ty, bits)?))
            .or_else(|| self.value(Value::Scalar { ty, bits }))
    }

    fn scalar(&self, ty: Id, bits: u64) -> Option<Content> {
        let def = self.module.def(ty)?;
        let (op, words) = match def.op() {
            Op::TypeBool if bits == 0 => (Op::ConstantFalse, 0),
            Op::TypeBool => (Op::ConstantTrue, 0),
            Op::TypeInt | Op::TypeFloat => (Op::Constant, if def.word(0)? > 32 { 2 } else { 1 }),
            _ => return None,
        };
        let operands = [bits as u32, (bits >> 32) as u32].map(Operand::Literal);
        Some((op as u16, Some(ty), operands[..words].into()))
    }

    /// Any value of a type: one that is there already, or else the cheapest to add.
    pub fn stand_in(&mut self, ty: Id) -> Option<Id> {
        self.index_globals();
        let plainest = self.globals.plainest.get(&ty).map(|&(_, id)| id);
        plainest.filter(|&id| self.survives(id)).or_else(|| {
            self.value(if self.policy.no_undef {
                Value::Zero(ty)
            } else {
                Value::Undef(ty)
            })
        })
    }
}
