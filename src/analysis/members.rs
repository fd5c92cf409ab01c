//! Which members of struct types a module's behaviour depends on.

use rustc_hash::FxHashSet;
use spirv::{Capability, Decoration, Op, StorageClass};

use super::{Analysis, Twins};
use crate::ir::{Id, Instruction, OpExt};

/// Usage is by type, not by value, and twins share theirs.
pub struct MemberUsage {
    twins: Twins,
    members: FxHashSet<(Id, u32)>,
    whole: FxHashSet<Id>,
}

impl MemberUsage {
    pub fn new(module: &Analysis) -> Self {
        let mut survey = Survey {
            module,
            workgroups_alias: module.declares(Capability::WorkgroupMemoryExplicitLayoutKHR),
            usage: Self {
                twins: module.twins(),
                members: FxHashSet::default(),
                whole: FxHashSet::default(),
            },
            seen: FxHashSet::default(),
            pending: Vec::new(),
        };
        for instruction in &module.instructions {
            survey.visit(instruction);
        }
        while let Some((ty, exposure)) = survey.pending.pop() {
            survey.spread(ty, exposure);
        }
        survey.usage
    }

    pub fn twins(&self) -> &Twins {
        &self.twins
    }

    pub fn is_used(&self, ty: Id, member: u32) -> bool {
        let leader = self.twins.leader(ty);
        self.whole.contains(&leader) || self.members.contains(&(leader, member))
    }
}

/// How something other than an index depends on a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Exposure {
    Whole,
    /// The outside finds members by their offsets, which move unless they are explicit.
    Offsets,
    /// The same for locations.
    Locations,
}

struct Survey<'a> {
    module: &'a Analysis,
    workgroups_alias: bool,
    usage: MemberUsage,
    seen: FxHashSet<(Id, Exposure)>,
    pending: Vec<(Id, Exposure)>,
}

impl Survey<'_> {
    fn visit(&mut self, instruction: &Instruction) -> Option<()> {
        let module = self.module;
        match module.operation(instruction).0 {
            _ if instruction.is_opaque() => self.expose_all(instruction),
            op if op.is_access_chain() => self.index(instruction),
            Op::CompositeExtract | Op::CompositeInsert | Op::ArrayLength => self.index(instruction),
            Op::Store | Op::CopyMemory => self.write(module.type_of(instruction.id(0)?)?)?,
            Op::Variable => self.write(instruction.id(1).and(instruction.ty)?)?,
            Op::TypePointer => {
                let exposure = exposure(instruction.storage_class()?)?;
                self.expose(instruction.id(1)?, exposure);
            }
            Op::EntryPoint => self.expose_id(instruction.id(1)?)?,
            Op::Decorate if instruction.decoration() == Some(Decoration::LinkageAttributes) => {
                self.expose_id(instruction.id(0)?)?;
            }
            // A pointer to one member reaches the others once it is taken as bytes.
            Op::Bitcast | Op::ConvertPtrToU | Op::PtrCastToGeneric | Op::CopyMemorySized => {
                self.expose_all(instruction);
                for (_, pointer) in instruction.ids() {
                    self.expose_id(module.base_pointer(pointer));
                }
            }
            op if is_indifferent(op) || module.is_debug(instruction) => {}
            _ => self.expose_all(instruction),
        }
        Some(())
    }

    fn index(&mut self, instruction: &Instruction) {
        for step in self.module.index_steps(instruction) {
            if self.module.op_of(step.composite) == Some(Op::TypeStruct) {
                match step.index {
                    Some(member) => self.keep(step.composite, member),
                    None => self.expose(step.composite, Exposure::Whole),
                }
            }
        }
    }

    fn keep(&mut self, ty: Id, member: u32) {
        let leader = self.usage.twins.leader(ty);
        self.usage.members.insert((leader, member));
    }

    fn write(&mut self, pointer_type: Id) -> Option<()> {
        let is_visible = match self.module.def(pointer_type)?.storage_class()? {
            StorageClass::Workgroup => self.workgroups_alias,
            class => exposure(class).is_some(),
        };
        let pointee = self.module.pointee(pointer_type).filter(|_| is_visible)?;
        self.expose(pointee, Exposure::Whole);
        Some(())
    }

    fn expose_all(&mut self, instruction: &Instruction) {
        for id in instruction.references() {
            self.expose_id(id);
        }
    }

    /// Takes a type, or the type of a value or function, as fully used.
    fn expose_id(&mut self, id: Id) -> Option<()> {
        let def = self.module.def(id)?;
        let ty = match def.op() {
            Op::Function => def.id(1)?,
            _ => def.ty.unwrap_or(id),
        };
        self.expose(ty, Exposure::Whole);
        Some(())
    }

    fn expose(&mut self, ty: Id, exposure: Exposure) {
        if self.seen.insert((ty, exposure)) {
            self.pending.push((ty, exposure));
        }
    }

    /// Hands an exposure on to the types that `id` is made of.
    fn spread(&mut self, id: Id, exposure: Exposure) -> Option<()> {
        let ty = self.module.def(id).filter(|ty| ty.op().declares_type())?;
        let of_parts = match (ty.op(), exposure) {
            // What such a pointer leads to has explicit offsets, whoever holds it.
            _ if ty.storage_class() == Some(StorageClass::PhysicalStorageBuffer) => return None,
            (Op::TypeStruct, Exposure::Offsets) if self.all_have(id, &[Decoration::Offset]) => {
                Exposure::Offsets
            }
            (Op::TypeStruct, Exposure::Locations)
                if self.all_have(id, &[Decoration::Location, Decoration::BuiltIn]) =>
            {
                // An interface block has no location but those of its members, so one stays.
                if !(0..ty.operands.len() as u32).any(|member| self.usage.is_used(id, member)) {
                    self.keep(id, 0);
                }
                Exposure::Whole
            }
            (Op::TypeStruct, _) => {
                self.usage.whole.insert(self.usage.twins.leader(id));
                Exposure::Whole
            }
            _ => exposure,
        };
        ty.ids().for_each(|(_, part)| self.expose(part, of_parts));
        Some(())
    }

    /// Whether each member of a struct has one of these decorations.
    fn all_have(&self, ty: Id, kinds: &[Decoration]) -> bool {
        let decorated: FxHashSet<u32> = (self.module.decorations(ty))
            .filter(|found| found.kind().is_some_and(|kind| kinds.contains(&kind)))
            .filter_map(|found| found.member)
            .collect();
        (0..self.module.part_count(ty).unwrap_or(0)).all(|member| decorated.contains(&member))
    }
}

/// How the outside sees memory of a class, if it does.
fn exposure(class: StorageClass) -> Option<Exposure> {
    use StorageClass::*;
    match class {
        Function | Private | Workgroup => None,
        Input | Output => Some(Exposure::Locations),
        Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer | ShaderRecordBufferKHR => {
            Some(Exposure::Offsets)
        }
        _ => Some(Exposure::Whole),
    }
}

/// Whether an opcode only declares, describes, builds or passes on a struct, whatever its members.
fn is_indifferent(op: Op) -> bool {
    use Op::*;
    op.is_annotation()
        || op.describes_target()
        || matches!(op, TypeStruct | TypeArray | TypeRuntimeArray | TypeFunction)
        || matches!(op, Undef | ConstantNull | ConstantComposite)
        || matches!(op, SpecConstantComposite | CompositeConstruct)
        || matches!(op, Load | CopyObject | CopyLogical | Phi | Select)
        || matches!(
            op,
            Function | FunctionParameter | FunctionCall | ReturnValue
        )
        || matches!(op, PtrEqual | PtrNotEqual | LifetimeStart | LifetimeStop)
}
