//! Who refers to an id.

use spirv::Op;

use super::Analysis;
use crate::ir::{Id, Instruction, OpExt, Operand};

const TYPE_SLOT: u32 = u32::MAX;

/// One reference to an id.
#[derive(Clone, Copy, Default)]
pub struct Use {
    user: u32,
    slot: u32,
}

impl Use {
    /// The position of the instruction that holds the reference.
    pub fn at(self) -> usize {
        self.user as usize
    }

    /// The operand's index, or `None` for the result type.
    pub fn operand(self) -> Option<usize> {
        (self.slot != TYPE_SLOT).then_some(self.slot as usize)
    }
}

/// The uses of the definition at `at` are `all[starts[at]..starts[at + 1]]`.
pub struct Uses {
    starts: Vec<u32>,
    all: Vec<Use>,
}

impl Uses {
    fn new(module: &Analysis) -> Self {
        let mut edges = Vec::with_capacity(module.len() * 2);
        let mut starts = vec![0; module.len() + 2];
        for at in 0..module.len() {
            for (usage, id) in module.references(at) {
                if let Some(def) = module.def_at(id) {
                    starts[def + 2] += 1;
                    edges.push((def as u32, usage));
                }
            }
        }
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut all = vec![Use::default(); edges.len()];
        for (def, usage) in edges {
            let next = &mut starts[def as usize + 1];
            all[*next as usize] = usage;
            *next += 1;
        }
        Self { starts, all }
    }
}

impl Analysis {
    /// What the instruction at `at` refers to. Opaque words count, as they may be ids.
    pub fn references(&self, at: usize) -> impl Iterator<Item = (Use, Id)> + '_ {
        let user = at as u32;
        let ty = self[at].ty.map(|ty| {
            (
                Use {
                    user,
                    slot: TYPE_SLOT,
                },
                ty,
            )
        });
        let operands = (0..)
            .zip(&self[at].operands)
            .filter_map(move |(slot, operand)| {
                let (Operand::Id(Id(word)) | Operand::Opaque(word)) = *operand else {
                    return None;
                };
                Some((Use { user, slot }, Id(word)))
            });
        ty.into_iter().chain(operands)
    }

    /// Every reference to an id, in module order.
    pub fn uses(&self, id: Id) -> &[Use] {
        let Some(at) = self.def_at(id) else {
            return &[];
        };
        let uses = self.uses.get_or_init(|| Uses::new(self));
        &uses.all[uses.starts[at] as usize..uses.starts[at + 1] as usize]
    }

    /// The references that are a reason for an id to exist.
    pub fn strong_uses(&self, id: Id) -> impl Iterator<Item = Use> + '_ {
        self.uses(id)
            .iter()
            .copied()
            .filter(move |&usage| !self.is_weak(&self[usage.at()], usage.operand(), id))
    }

    pub fn users(&self, id: Id) -> impl Iterator<Item = &Instruction> + '_ {
        self.strong_uses(id).map(|usage| &self[usage.at()])
    }

    pub fn is_used(&self, id: Id) -> bool {
        self.strong_uses(id).next().is_some()
    }

    /// Whether a reference only describes `id`: a name, a decoration, a group membership, an
    /// interface entry, or debug info about a function, variable or value.
    pub fn is_weak(&self, user: &Instruction, operand: Option<usize>, id: Id) -> bool {
        let Some(operand) = operand else { return false };
        match user.op() {
            Op::GroupDecorate | Op::GroupMemberDecorate => operand > 0,
            Op::EntryPoint => operand > 1,
            op if op.describes_target() => operand == 0,
            _ => {
                self.is_debug_info(user)
                    && self.def(id).is_some_and(|def| {
                        let op = def.op();
                        def.ty.is_some() && !op.declares_constant() && !self.is_debug_info(def)
                    })
            }
        }
    }
}
