//! Names and decorations, in all their forms.

use spirv::{Decoration, Op};

use super::Analysis;
use crate::ir::{Id, Instruction, Operand};

/// A decoration as it applies to one target, directly or through a group.
#[derive(Clone, Copy)]
pub struct Applied<'a> {
    pub member: Option<u32>,
    pub instruction: &'a Instruction,
}

impl<'a> Applied<'a> {
    pub fn kind(&self) -> Option<Decoration> {
        self.instruction.decoration()
    }

    pub fn parameters(&self) -> &'a [Operand] {
        let start = self.instruction.decoration_index().unwrap_or(0) + 1;
        self.instruction.operands.get(start..).unwrap_or_default()
    }
}

impl Analysis {
    /// The names, decorations and other instructions whose first operand is `target`.
    fn about(&self, target: Id) -> impl Iterator<Item = &Instruction> + '_ {
        self.preamble_uses(target)
            .filter(|usage| usage.operand() == Some(0))
            .map(|usage| &self[usage.at()])
    }

    /// Annotations come first in a module, so a much-used id costs no more than another.
    fn preamble_uses(&self, id: Id) -> impl Iterator<Item = super::Use> + '_ {
        let end = self.globals_end();
        let before =
            move |usage: &super::Use| usage.at() < end && self[usage.at()].result.is_none();
        self.uses(id).iter().copied().take_while(before)
    }

    /// Every decoration of an id and of its members.
    pub fn decorations(&self, target: Id) -> impl Iterator<Item = Applied<'_>> + '_ {
        let direct = |target| {
            self.about(target)
                .filter(|found| found.decoration_index().is_some())
        };
        let own = direct(target).map(|instruction| Applied {
            member: instruction
                .word(1)
                .filter(|_| instruction.decoration_index() == Some(2)),
            instruction,
        });
        let groups = self.preamble_uses(target).filter_map(|usage| {
            let (user, index) = (
                &self[usage.at()],
                usage.operand().filter(|&index| index > 0)?,
            );
            match user.op() {
                Op::GroupDecorate => Some((user.id(0)?, None)),
                Op::GroupMemberDecorate => Some((user.id(0)?, user.word(index + 1))),
                _ => None,
            }
        });
        own.chain(groups.flat_map(move |(group, member)| {
            direct(group).map(move |instruction| Applied {
                member,
                instruction,
            })
        }))
    }

    /// A decoration of the id itself (`member` is `None`) or of one of its members.
    pub fn decoration(&self, id: Id, member: Option<u32>, kind: Decoration) -> Option<Applied<'_>> {
        self.decorations(id)
            .find(|found| found.member == member && found.kind() == Some(kind))
    }

    pub fn has_decoration(&self, id: Id, kind: Decoration) -> bool {
        self.decoration(id, None, kind).is_some()
    }

    /// The first parameter of a decoration, such as the number of a `Binding`.
    pub fn decoration_value(&self, id: Id, member: Option<u32>, kind: Decoration) -> Option<u32> {
        Some(
            self.decoration(id, member, kind)?
                .parameters()
                .first()?
                .word(),
        )
    }

    pub fn is_decorated(&self, id: Id) -> bool {
        self.decorations(id).next().is_some()
    }

    pub fn name(&self, id: Id) -> Option<String> {
        self.about(id).find(|found| found.op() == Op::Name)?.text()
    }
}
