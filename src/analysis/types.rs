//! What types are made of, and what can stand in for their values.

use rustc_hash::FxHashSet;
use spirv::{AddressingModel, Capability, Op, StorageClass};

use super::Analysis;
use crate::ir::{Id, Instruction};

/// Worked out in one sweep, since types can nest deeper than the stack.
pub struct TypeFacts {
    undefinable: FxHashSet<Id>,
    nullable: FxHashSet<Id>,
}

impl TypeFacts {
    fn new(module: &Analysis) -> Self {
        let mut facts = Self {
            undefinable: FxHashSet::default(),
            nullable: FxHashSet::default(),
        };
        let addressing = module
            .with_op(Op::MemoryModel)
            .next()
            .and_then(|(_, m)| m.word(0));
        let physical = matches!(
            addressing.and_then(AddressingModel::from_u32),
            Some(AddressingModel::Physical32 | AddressingModel::Physical64)
        );
        for (_, ty) in module.globals() {
            let Some(id) = ty.result else { continue };
            let all_in = |set: &FxHashSet<Id>, count| {
                ty.ids().take(count).all(|(_, part)| set.contains(&part))
            };
            let parts = |count| {
                (
                    all_in(&facts.undefinable, count),
                    all_in(&facts.nullable, count),
                )
            };
            let (undefinable, nullable) = match ty.op() {
                Op::TypeBool | Op::TypeEvent | Op::TypeDeviceEvent => (true, true),
                Op::TypeReserveId | Op::TypeQueue => (true, true),
                Op::TypeInt | Op::TypeFloat => [module.has_arithmetic(ty); 2].into(),
                Op::TypeVector | Op::TypeMatrix | Op::TypeArray => parts(1),
                Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => parts(1),
                Op::TypeStruct => parts(usize::MAX),
                Op::TypePointer | Op::TypeUntypedPointerKHR => {
                    let buffer = ty.storage_class() == Some(StorageClass::PhysicalStorageBuffer);
                    (physical || buffer, physical)
                }
                _ => continue,
            };
            facts.undefinable.extend(undefinable.then_some(id));
            facts.nullable.extend(nullable.then_some(id));
        }
        facts
    }
}

impl Analysis {
    pub fn type_of(&self, value: Id) -> Option<Id> {
        self.def(value)?.ty
    }

    pub fn pointee(&self, pointer_type: Id) -> Option<Id> {
        self.def(pointer_type)
            .filter(|ty| ty.op() == Op::TypePointer)?
            .id(1)
    }

    /// The storage class that a pointer value leads into.
    pub fn pointer_class(&self, pointer: Id) -> Option<StorageClass> {
        self.def(self.type_of(pointer)?)?.storage_class()
    }

    pub fn is_pointer_type(&self, ty: Id) -> bool {
        matches!(
            self.op_of(ty),
            Some(Op::TypePointer | Op::TypeUntypedPointerKHR)
        )
    }

    /// The type at `index` in a composite type. Only a struct needs the index.
    pub fn part_type(&self, composite: Id, index: Option<u32>) -> Option<Id> {
        let ty = self.def(composite)?;
        match ty.op() {
            Op::TypeStruct => ty.id(index? as usize),
            Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray => ty.id(0),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => ty.id(0),
            Op::TypeVectorIdEXT | Op::TypeNodePayloadArrayAMDX => ty.id(0),
            _ => None,
        }
    }

    /// The number of members, elements, columns or lanes, where it is fixed.
    pub fn part_count(&self, composite: Id) -> Option<u32> {
        let ty = self.def(composite)?;
        match ty.op() {
            Op::TypeStruct => Some(ty.operands.len() as u32),
            Op::TypeVector | Op::TypeMatrix => ty.word(1),
            Op::TypeArray => self.small_integer(ty.id(1)?),
            _ => None,
        }
    }

    /// The number of lanes, if this is a vector type.
    pub fn lanes(&self, ty: Id) -> Option<u32> {
        self.def(ty).filter(|ty| ty.op() == Op::TypeVector)?.word(1)
    }

    /// Whether `OpUndef` of this type is a usable value. Logical pointers and handles such as
    /// images must lead back to a variable, so it is not for them.
    pub fn can_be_undef(&self, ty: Id) -> bool {
        self.type_facts
            .get_or_init(|| TypeFacts::new(self))
            .undefinable
            .contains(&ty)
    }

    pub fn can_be_null(&self, ty: Id) -> bool {
        self.type_facts
            .get_or_init(|| TypeFacts::new(self))
            .nullable
            .contains(&ty)
    }

    /// A narrow scalar that is declared for storage alone can be neither a constant nor undef.
    fn has_arithmetic(&self, scalar: &Instruction) -> bool {
        let needed = match (scalar.op(), scalar.word(0)) {
            (Op::TypeInt, Some(8)) => Capability::Int8,
            (Op::TypeInt, Some(16)) => Capability::Int16,
            (Op::TypeFloat, Some(16)) => Capability::Float16,
            _ => return true,
        };
        self.declares(needed) || self.declares(Capability::Kernel)
    }
}
