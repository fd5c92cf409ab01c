//! Atomic instructions, and what of them does not depend on the order of invocations.

use super::history::Contention;
use super::{MayHalt, Memory, Pointer, Visitor};
use crate::interpreter::Undefined;
use crate::interpreter::program::{Atomic, AtomicOperation};
use crate::interpreter::pure::{exact, undefined};
use crate::interpreter::scalar::{Origin, Scalar, granting};

impl Memory<'_> {
    /// Takes the value and the comparator, and returns what the memory held.
    pub fn atomic(
        &mut self,
        visitor: Visitor,
        atomic: &Atomic,
        pointer: Pointer,
        operands: [Scalar; 2],
    ) -> MayHalt<Scalar> {
        let (actor, access) = (visitor.actor, self.access(visitor, &atomic.space, pointer));
        let mut cell = self.cell(actor, &atomic.space, pointer, 0)?;
        let mut contention = Contention::default();
        cell.record(|history| {
            let part = history.atomic(access, atomic)?;
            contention.marks |= part.marks;
            contention.has_other_updates |= part.has_other_updates;
            contention.is_mixed |= part.is_mixed;
            Ok(())
        })?;
        let (before, unordered) = (cell.get(actor), undefined(actor.at, Undefined::Order));
        if atomic.operation != AtomicOperation::Load {
            let after = granting([before, operands[0], operands[1]], |[before, rest @ ..]| {
                update(atomic, before, rest, actor.at).unwrap_or_else(Scalar::Undefined)
            });
            let commutes = match atomic.operation {
                AtomicOperation::Exchange => after == before,
                AtomicOperation::CompareExchange => false,
                _ => true,
            };
            let is_ordered = !contention.has_other_updates || (commutes && !contention.is_mixed);
            cell.set(actor, if is_ordered { after } else { unordered });
        }
        self.contended |= contention.marks;
        Ok(match self.contended & atomic.mark {
            0 => before,
            _ => unordered,
        })
    }
}

fn update(
    atomic: &Atomic,
    before: Scalar,
    [value, comparator]: [Scalar; 2],
    at: u32,
) -> Result<Scalar, Origin> {
    let (a, b) = (exact(before, at), exact(value, at));
    let signed = |bits| atomic.format.sign_extend(bits);
    let bits = match atomic.operation {
        AtomicOperation::Exchange => return Ok(value),
        AtomicOperation::CompareExchange if a? == exact(comparator, at)? => return Ok(value),
        AtomicOperation::CompareExchange | AtomicOperation::Load => return Ok(before),
        AtomicOperation::Add => a?.wrapping_add(b?),
        AtomicOperation::Subtract => a?.wrapping_sub(b?),
        AtomicOperation::SignedMin => signed(a?).min(signed(b?)) as u64,
        AtomicOperation::SignedMax => signed(a?).max(signed(b?)) as u64,
        AtomicOperation::UnsignedMin => a?.min(b?),
        AtomicOperation::UnsignedMax => a?.max(b?),
        AtomicOperation::And => a? & b?,
        AtomicOperation::Or => a? | b?,
        AtomicOperation::Xor => a? ^ b?,
    };
    Ok(Scalar::Exact(atomic.format.truncate(bits)))
}
