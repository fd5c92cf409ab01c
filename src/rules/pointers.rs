//! Where logical pointers may come from and go, and what access chains take.

use rustc_hash::FxHashMap;
use spirv::{AddressingModel, Capability, Op, StorageClass};

use super::{Rule, any, contents, globals, operand_type};
use crate::analysis::Analysis;
use crate::ir::{Id, OpExt};

pub const RULES: &[Rule] = &[
    Rule::Universal(pointer_from_wrong_instruction),
    Rule::Universal(pointer_used_as_value),
    Rule::Universal(pointer_in_variable),
    Rule::Universal(element_that_is_no_integer),
    Rule::Universal(negative_index),
];

fn is_logical(module: &Analysis) -> bool {
    any(globals(module, Op::MemoryModel), |model| {
        use AddressingModel::*;
        let addressing = AddressingModel::from_u32(model.word(0)?)?;
        Some(matches!(addressing, Logical | PhysicalStorageBuffer64))
    })
}

/// The logical pointer types, each with whether it may be a variable pointer.
fn logical_pointers(module: &Analysis) -> FxHashMap<Id, bool> {
    if !is_logical(module) {
        return FxHashMap::default();
    }
    let workgroup = module.declares(Capability::VariablePointers);
    let buffer = workgroup || module.declares(Capability::VariablePointersStorageBuffer);
    let types = globals(module, Op::TypePointer).chain(globals(module, Op::TypeUntypedPointerKHR));
    let entries = types.filter_map(|ty| {
        let may_vary = match ty.storage_class()? {
            StorageClass::PhysicalStorageBuffer => return None,
            StorageClass::StorageBuffer => buffer,
            StorageClass::Workgroup => workgroup,
            _ => false,
        };
        Some((ty.result?, may_vary))
    });
    entries.collect()
}

fn pointer_from_wrong_instruction(module: &Analysis) -> bool {
    use Op::*;
    let pointers = logical_pointers(module);
    any(module.iter(), |(_, value)| {
        let may_vary = pointers.get(&value.ty?)?;
        Some(match value.op() {
            Variable
            | AccessChain
            | InBoundsAccessChain
            | FunctionParameter
            | CopyObject
            | Undef
            | ImageTexelPointer
            | UntypedVariableKHR
            | UntypedAccessChainKHR
            | UntypedInBoundsAccessChainKHR
            | RawAccessChainNV
            | AllocateNodePayloadsAMDX => false,
            Select
            | Phi
            | Function
            | FunctionCall
            | Load
            | ConstantNull
            | PtrAccessChain
            | UntypedPtrAccessChainKHR => !may_vary,
            _ => true,
        })
    })
}

/// Only among the instructions that take any type; the others check their operands already.
fn pointer_used_as_value(module: &Analysis) -> bool {
    use Op::*;
    let pointers = logical_pointers(module);
    any(module.iter(), |(_, user)| {
        let takes_variable_pointers = match user.op() {
            ReturnValue | Select | Phi | Variable | PtrAccessChain | PtrEqual | PtrNotEqual
            | PtrDiff => true,
            CompositeConstruct
            | CompositeInsert
            | ConstantComposite
            | SpecConstantComposite
            | SpecConstantOp
            | Bitcast
            | ConvertPtrToU
            | InBoundsPtrAccessChain
            | LifetimeStart
            | LifetimeStop
            | GroupAsyncCopy
            | GroupWaitEvents
            | SizeOf => false,
            _ => return None,
        };
        Some(any(user.ids(), |(_, id)| {
            Some(!(*pointers.get(&module.type_of(id)?)? && takes_variable_pointers))
        }))
    })
}

fn pointer_in_variable(module: &Analysis) -> bool {
    // Grows to hold the aggregates that have such a pointer inside.
    let mut storable = logical_pointers(module);
    for (_, ty) in module.globals() {
        if matches!(
            ty.op(),
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray
        ) {
            let parts = ty.ids().filter_map(|(_, id)| storable.get(&id).copied());
            storable.extend(ty.result.zip(parts.min()));
        }
    }
    any(module.with_op(Op::Variable), |(_, variable)| {
        let may_store = storable.get(&contents(module, variable)?.result?)?;
        let class = variable.storage_class()?;
        Some(!may_store || !matches!(class, StorageClass::Function | StorageClass::Private))
    })
}

fn element_that_is_no_integer(module: &Analysis) -> bool {
    let chains = module.with_op(Op::PtrAccessChain);
    any(
        chains.chain(module.with_op(Op::InBoundsPtrAccessChain)),
        |(_, chain)| Some(operand_type(module, chain, 1)?.op() != Op::TypeInt),
    )
}

fn negative_index(module: &Analysis) -> bool {
    let chains = module.code().filter(|(_, it)| it.op().is_access_chain());
    let indices = chains.flat_map(|(_, chain)| {
        let has_element = matches!(chain.op(), Op::PtrAccessChain | Op::InBoundsPtrAccessChain);
        chain.ids().skip(1 + usize::from(has_element))
    });
    is_logical(module)
        && any(indices, |(_, index)| {
            let (bits, ty) = (
                module.scalar_bits(index)?,
                module.def(module.type_of(index)?)?,
            );
            Some(ty.word(1) == Some(1) && bits.checked_shr(ty.word(0)?.checked_sub(1)?)? & 1 == 1)
        })
}
