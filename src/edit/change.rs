//! Edits as data, over ids and keys.

use std::ops::Range;

use smallvec::SmallVec;
use spirv::{Op, StorageClass};

use super::patch::Patch;
use super::{Emission, emit, signature, whole};
use crate::ir::{Id, Instruction, Key, Operand, Version};

/// A value that is looked up, or added to the module, when the edit is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Existing(Id),
    /// `OpUndef` of a type.
    Undef(Id),
    /// The zero of a type.
    Zero(Id),
    /// A Boolean, integer or float constant.
    Scalar {
        ty: Id,
        bits: u64,
    },
}

/// What becomes of a composite type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A struct loses a member.
    Without(u32),
    /// An array, vector or matrix keeps this many parts.
    Shortened(u32),
    /// The type gives way to the type of its first part.
    Unwrapped,
    /// An array becomes a struct of one element, which needs no length.
    Struct,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// Kills an instruction, or with `OpFunction` a whole function. Its names, decorations,
    /// interface entries and debug info go too. Users get a stand-in if one is valid, else die.
    Remove(Key),
    /// Kills a definition and points its uses at another.
    Replace {
        old: Id,
        new: Value,
    },
    /// Kills a scalar, vector or matrix and points its uses at a constant.
    Freeze {
        value: Id,
        scalars: Vec<u64>,
    },
    /// Gives a variable a constant of these scalars as its initialiser.
    Initialise {
        variable: Id,
        scalars: Vec<u64>,
    },
    /// Stores a value to an output.
    Emit(Box<Emission>),
    /// Stores zero to a variable.
    Clear {
        variable: Id,
        before: Key,
    },
    SetOperand {
        user: Key,
        index: usize,
        value: Value,
    },
    DropOperands {
        user: Key,
        indices: Range<usize>,
    },
    /// Takes the place of the instruction with the same key.
    Rewrite(Box<Instruction>),
    Move {
        what: Key,
        before: Key,
    },
    /// Turns a terminator into a return, of a stand-in if the function has a result.
    Return(Key),
    /// Changes nothing, but keeps other opportunities off an instruction.
    Hold(Key),
    /// Appends a block to its only predecessor, if that is valid once all else is done.
    Join(Id),
    Reshape {
        ty: Id,
        shape: Shape,
    },
    /// Turns a pointer into a variable of its own in a storage class.
    Localise {
        pointer: Id,
        class: StorageClass,
    },
    /// Turns the loads and stores through an access chain into those of its whole struct.
    AccessWhole(Id),
    /// Makes a function return nothing.
    DropResult(Id),
    SetVersion(Version),
    /// Numbers all ids from 1.
    Renumber,
}

impl Change {
    /// Gives an instruction a new opcode and operands under its old type and result.
    pub fn rewrite(old: &Instruction, op: Op, operands: impl IntoIterator<Item = Operand>) -> Self {
        let new = Instruction::new(op, old.ty, old.result, operands);
        Self::Rewrite(Box::new(Instruction {
            key: old.key,
            ..new
        }))
    }

    /// Turns a terminator into a plain branch. A selection merge before it goes.
    pub fn jump(terminator: &Instruction, target: Id) -> Self {
        Self::rewrite(terminator, Op::Branch, [Operand::Id(target)])
    }

    pub fn replace(old: Id, new: Id) -> Self {
        Self::Replace {
            old,
            new: Value::Existing(new),
        }
    }

    pub fn set_operand(user: &Instruction, index: usize, id: Id) -> Self {
        Self::SetOperand {
            user: user.key,
            index,
            value: Value::Existing(id),
        }
    }

    pub fn drop_operands(user: &Instruction, indices: Range<usize>) -> Self {
        Self::DropOperands {
            user: user.key,
            indices,
        }
    }

    /// Makes the changes that need no fresh analysis; `apply` hands on the others.
    pub(super) fn make(&self, patch: &mut Patch) -> Option<()> {
        let module = patch.module;
        match *self {
            Self::Remove(key) => patch.kill(module.position(key)?),
            Self::Replace { old, new } => {
                let new = patch.value(new)?;
                patch.replace(old, new);
            }
            Self::Freeze { value, ref scalars } => {
                let constant = patch.constant(module.type_of(value)?, scalars)?;
                patch.replace(value, constant);
            }
            Self::Initialise {
                variable,
                ref scalars,
            } => {
                let (at, ty) = (module.def_at(variable)?, module.type_of(variable)?);
                let constant = patch.constant(module.pointee(ty)?, scalars)?;
                let operands = &mut patch.edit(at).operands;
                operands.truncate(1);
                operands.push(Operand::Id(constant));
            }
            Self::Emit(ref emission) => emit::emit(patch, emission)?,
            Self::Clear { variable, before } => emit::clear(patch, variable, before)?,
            Self::SetOperand { user, index, value } => {
                let id = patch.value(value)?;
                patch.set_operand(module.position(user)?, index, id);
            }
            Self::DropOperands { user, ref indices } => {
                patch.drop_operands(module.position(user)?, indices.clone());
            }
            Self::Rewrite(ref new) => patch.rewrite(module.position(new.key)?, (**new).clone()),
            Self::Move { what, before } => {
                patch.relocate(module.position(what)?, module.position(before)?);
            }
            Self::AccessWhole(chain) => whole::access_whole(patch, chain)?,
            Self::DropResult(function) => signature::drop_result(patch, module.function(function)?),
            Self::Return(key) => signature::return_at(patch, module.position(key)?)?,
            Self::SetVersion(version) => patch.set_version(version),
            Self::Hold(_) | Self::Join(_) | Self::Renumber => {}
            Self::Reshape { .. } | Self::Localise { .. } => {}
        }
        Some(())
    }
}

/// Changes that are made together or not at all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Opportunity(pub SmallVec<[Change; 1]>);

impl From<Change> for Opportunity {
    fn from(change: Change) -> Self {
        Self::from_iter([change])
    }
}

impl FromIterator<Change> for Opportunity {
    fn from_iter<I: IntoIterator<Item = Change>>(changes: I) -> Self {
        Self(changes.into_iter().collect())
    }
}
