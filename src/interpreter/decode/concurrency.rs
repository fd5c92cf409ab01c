//! Barriers and atomics.

use spirv::{MemorySemantics, Op, Scope};

use super::{Decoded, Decoder, Malformed, Refusal, require};
use crate::interpreter::program::{Action, Atomic, AtomicOperation, Fenced, Sharing, Space, Span};
use crate::interpreter::scalar::Scalar;
use crate::ir::{Id, Instruction};
use crate::pipeline::Numeric;

impl Decoder<'_> {
    pub(super) fn scope(&self, id: Option<Id>) -> Decoded<Scope> {
        let scope = self.known(id)?.try_into().ok();
        scope.and_then(Scope::from_u32).ok_or(Malformed)
    }

    /// What the memory scope and semantics from operand `first` on order.
    pub(super) fn fenced(&self, it: &Instruction, first: usize) -> Decoded<Fenced> {
        let semantics = MemorySemantics::from_bits_retain(self.known(it.id(first + 1))? as u32);
        let scope = self.scope(it.id(first))?;
        let orders = semantics.intersects(
            MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::SEQUENTIALLY_CONSISTENT,
        );
        let only_if = |holds: bool| {
            if holds && orders {
                semantics
            } else {
                MemorySemantics::empty()
            }
        };
        Ok(Fenced {
            in_workgroup: only_if(spans_workgroup(scope)),
            in_subgroup: only_if(spans_workgroup(scope) || scope == Scope::Subgroup),
        })
    }

    pub(super) fn barrier(&mut self, it: &Instruction) -> Decoded {
        let action = match self.scope(it.id(0))? {
            _ if self.is_fragment() => {
                return Err(Refusal::unsupported("barriers in a fragment shader"));
            }
            Scope::Workgroup => Action::Barrier(self.fenced(it, 1)?),
            Scope::Subgroup => Action::SubgroupBarrier(self.fenced(it, 1)?),
            _ => return Err(Malformed),
        };
        self.emit(Span::default(), action);
        Ok(())
    }

    /// For an access in the Vulkan memory model, which may make itself available or visible in a scope.
    pub(super) fn sharing_of(&self, is_shared: bool, scope: Option<Id>) -> Decoded<Sharing> {
        Ok(match scope {
            _ if !is_shared => Sharing::Private,
            Some(_) if spans_workgroup(self.scope(scope)?) => Sharing::Coherent,
            _ => Sharing::Ordered,
        })
    }

    pub(super) fn atomic(&mut self, it: &Instruction) -> Decoded {
        use AtomicOperation::*;
        let (operation, value) = match it.op() {
            Op::AtomicLoad => (Load, None),
            Op::AtomicIIncrement => (Add, None),
            Op::AtomicIDecrement => (Subtract, None),
            Op::AtomicStore | Op::AtomicExchange => (Exchange, Some(3)),
            Op::AtomicCompareExchange => (CompareExchange, Some(4)),
            Op::AtomicIAdd => (Add, Some(3)),
            Op::AtomicISub => (Subtract, Some(3)),
            Op::AtomicSMin => (SignedMin, Some(3)),
            Op::AtomicSMax => (SignedMax, Some(3)),
            Op::AtomicUMin => (UnsignedMin, Some(3)),
            Op::AtomicUMax => (UnsignedMax, Some(3)),
            Op::AtomicAnd => (And, Some(3)),
            Op::AtomicOr => (Or, Some(3)),
            Op::AtomicXor => (Xor, Some(3)),
            _ => return Err(Refusal::of(it)),
        };
        let (mut address, scope) = (self.address(it.id(0))?, self.scope(it.id(1))?);
        let (ty, space) = (address.pointee.ty, self.space(&mut address, &[])?);
        if !spans_workgroup(scope) || matches!(space, Space::Registers) {
            return Err(Refusal::unsupported(
                "atomics within a subgroup or an invocation",
            ));
        }
        let format = self.types[ty].format.ok_or(Malformed)?;
        require(self.types[ty].scalars == 1)?;
        require(format.numeric != Numeric::Float || matches!(operation, Load | Exchange))?;
        let value = match value {
            Some(index) => self.moved(it.id(index), ty)?,
            None => self.literal(Scalar::Exact(1))?,
        };
        let comparator = match operation {
            CompareExchange => self.moved(it.id(5), ty)?,
            _ => value,
        };
        let result = it.result.map(|id| self.moved(Some(id), ty)).transpose()?;
        let is_used = it.result.is_some_and(|id| !self.module.uses(id).is_empty());
        self.program.uses_atomic_results |= is_used;
        self.atomics += u32::from(is_used);
        let atomic = Atomic {
            operation,
            pointer: address.register,
            space,
            format,
            value: value.start,
            comparator: comparator.start,
            is_local: scope == Scope::Workgroup,
            // Those whose results do not matter share the lowest bit.
            mark: if is_used { 2 << (self.atomics % 63) } else { 1 },
        };
        self.emit(result.unwrap_or_default(), Action::Atomic(Box::new(atomic)));
        Ok(())
    }
}

fn spans_workgroup(scope: Scope) -> bool {
    use Scope::*;
    matches!(scope, Workgroup | QueueFamily | Device | CrossDevice)
}
