//! Memory semantics and alignment.

use rustc_hash::FxHashMap;
use spirv::{MemoryAccess, MemorySemantics as Semantics, Op, StorageClass};

use super::{Rule, any, operand_type};
use crate::analysis::Analysis;
use crate::ir::{Instruction, MaskKind, Operand};

pub const RULES: &[Rule] = &[
    Rule::Vulkan(sequential_consistency),
    Rule::Vulkan(order_without_storage),
    Rule::Universal(order_against_direction),
    Rule::Universal(stronger_when_unequal),
    Rule::Universal(alignment_below_scalar),
];

const ORDERS: Semantics = Semantics::ACQUIRE
    .union(Semantics::RELEASE)
    .union(Semantics::ACQUIRE_RELEASE)
    .union(Semantics::SEQUENTIALLY_CONSISTENT);
const STORAGE: Semantics = Semantics::UNIFORM_MEMORY
    .union(Semantics::WORKGROUP_MEMORY)
    .union(Semantics::IMAGE_MEMORY)
    .union(Semantics::OUTPUT_MEMORY);

fn semantics_at(module: &Analysis, user: &Instruction, index: usize) -> Option<Semantics> {
    let bits = module.small_integer(user.id(index)?)?;
    Some(Semantics::from_bits_retain(bits))
}

/// Every constant memory semantics.
fn semantics(module: &Analysis) -> impl Iterator<Item = Semantics> {
    use Op::*;
    module.code().flat_map(move |(_, user)| {
        let operands = match user.op() {
            MemoryBarrier => 1..2,
            AtomicCompareExchange => 2..4,
            ControlBarrier | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => 2..3,
            op if (AtomicLoad..=AtomicXor).contains(&op) => 2..3,
            _ => 0..0,
        };
        operands.filter_map(move |index| semantics_at(module, user, index))
    })
}

fn sequential_consistency(module: &Analysis) -> bool {
    semantics(module).any(|bits| bits.contains(Semantics::SEQUENTIALLY_CONSISTENT))
}

/// An order needs storage to apply to, and the other way round.
fn order_without_storage(module: &Analysis) -> bool {
    semantics(module).any(|bits| bits.intersects(ORDERS) != bits.intersects(STORAGE))
}

/// A load cannot release, and a store cannot acquire.
fn order_against_direction(module: &Analysis) -> bool {
    any(module.code(), |(_, access)| {
        let wrong = match access.op() {
            Op::AtomicLoad => Semantics::RELEASE,
            Op::AtomicStore => Semantics::ACQUIRE,
            _ => return None,
        };
        Some(semantics_at(module, access, 2)?.intersects(wrong | Semantics::ACQUIRE_RELEASE))
    })
}

fn stronger_when_unequal(module: &Analysis) -> bool {
    any(module.with_op(Op::AtomicCompareExchange), |(_, swap)| {
        let equal = semantics_at(module, swap, 2)?;
        let unequal = semantics_at(module, swap, 3)?;
        let acquires = |bits: Semantics| bits.intersects(ORDERS - Semantics::RELEASE);
        Some(
            acquires(unequal) && !acquires(equal)
                || (unequal - equal).intersects(STORAGE | Semantics::MAKE_VISIBLE)
                || (unequal ^ equal).contains(Semantics::VOLATILE),
        )
    })
}

fn alignment_below_scalar(module: &Analysis) -> bool {
    let mut largest = FxHashMap::default();
    for (_, ty) in module.globals().filter(|(_, ty)| ty.ty.is_none()) {
        let bytes = match ty.op() {
            Op::TypeInt | Op::TypeFloat => ty.word(0).map(|bits| bits / 8),
            Op::TypePointer | Op::TypeUntypedPointerKHR => Some(8),
            _ => ty
                .ids()
                .filter_map(|(_, id)| largest.get(&id).copied())
                .max(),
        };
        largest.extend(ty.result.zip(bytes));
    }
    any(module.code(), |(_, access)| {
        let (value, mask) = match access.op() {
            Op::Load => (access.ty, 1),
            Op::Store => (module.type_of(access.id(1)?), 2),
            _ => return None,
        };
        let &Operand::Mask(MaskKind::Memory, bits) = access.operands.get(mask)? else {
            return None;
        };
        let class = operand_type(module, access, 0)?.storage_class()?;
        Some(
            class == StorageClass::PhysicalStorageBuffer
                && bits & MemoryAccess::ALIGNED.bits() != 0
                && access.word(mask + 1)? < *largest.get(&value?)?,
        )
    })
}
