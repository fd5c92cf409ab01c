//! Access chains, loads and stores.

use std::num::NonZeroU32;
use std::ops::Range;

use spirv::{Decoration, MemoryAccess, Op, StorageClass};

use super::layout::{MatrixLayout, Placed};
use super::types::Form;
use super::{Decoded, Decoder, Malformed, Refusal, Value, require};
use crate::interpreter::Undefined;
use crate::interpreter::pointer::Pointer;
use crate::interpreter::program::{
    Action, Chain, Field, Index, Pure, Relation, Sharing, Source, Space, Span,
};
use crate::interpreter::scalar::Kind;
use crate::ir::{Id, Instruction, Operand};
use crate::pipeline::RUNTIME_ARRAY_LENGTH;

/// What a pointer takes over from the variable and the members that it leads through.
#[derive(Clone, Copy, Default)]
pub struct Target {
    pub matrix: Option<MatrixLayout>,
    pub is_relaxed: bool,
    /// The registers of the whole variable.
    pub variable: Option<Span>,
    /// From an element of an array in a buffer to the next.
    stride: Option<u32>,
    /// It may differ between invocations in a way that Vulkan restricts.
    pub may_diverge: bool,
}

/// A pointer operand.
pub struct Address {
    id: Option<Id>,
    pub register: u32,
    pub class: StorageClass,
    pub pointee: Placed,
    target: Target,
    /// Whether offsets count bytes.
    is_in_buffer: bool,
}

impl Decoder<'_> {
    /// For a pointer that comes from a call, a phi or a select, less is known.
    pub(super) fn target(&self, id: Option<Id>) -> Target {
        let unknown = Target {
            is_relaxed: self.is_relaxed(id),
            may_diverge: self.has_descriptor_arrays,
            ..Target::default()
        };
        (id.and_then(|id| self.targets.get(&id).copied())).unwrap_or(unknown)
    }

    pub(super) fn address(&self, id: Option<Id>) -> Decoded<Address> {
        use StorageClass::*;
        let (value, target) = (self.value(id)?, self.target(id));
        let (class, ty) = self.types.pointer(value.ty)?;
        let matrix = target.matrix;
        Ok(Address {
            id,
            register: value.span.start,
            class,
            pointee: Placed { ty, matrix },
            target,
            is_in_buffer: match class {
                Workgroup => self.buffers.contains_key(&Source::Workgroup),
                _ => matches!(
                    class,
                    Uniform | StorageBuffer | PushConstant | PhysicalStorageBuffer | Image
                ),
            },
        })
    }

    /// Where an access with these memory operands goes. Emits what must be checked of its pointer.
    pub(super) fn space(&mut self, address: &mut Address, operands: &[Operand]) -> Decoded<Space> {
        match address.class {
            StorageClass::PhysicalStorageBuffer => {
                let is_aligned = operands
                    .first()
                    .is_some_and(|mask| mask.word() & MemoryAccess::ALIGNED.bits() != 0);
                let stated = operands
                    .get(1)
                    .filter(|_| is_aligned)
                    .map_or(1, |it| it.word());
                let fields = self.fields(address.pointee)?;
                let resolve = Pure::Resolve {
                    address: address.register,
                    alignment: fields
                        .iter()
                        .map(|it| it.format.bytes())
                        .fold(stated, u32::max),
                };
                let pointer = self.allocate(1)?;
                self.emit(pointer, Action::Pure(resolve));
                address.register = pointer.start;
            }
            StorageClass::PushConstant if address.target.may_diverge => {
                let check = Action::Uniform {
                    register: address.register,
                    bits: Pointer::OFFSET_BITS,
                    cause: Undefined::DivergentPushConstant,
                };
                self.emit(Span::default(), check);
            }
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::Image => {
                self.demand_one_descriptor(address.id, address.register, Pointer::VIEW_BITS);
            }
            _ => {}
        }
        Ok(match address.class {
            _ if address.is_in_buffer => Space::Buffer(self.fields(address.pointee)?),
            StorageClass::Workgroup => Space::Workgroup,
            _ => Space::Registers,
        })
    }

    /// `bits` of the register tell descriptors apart. Only the operand's own decoration counts, and not
    /// its index's (VUID-RuntimeSpirv-None-10148 and VUID-RuntimeSpirv-subgroupSize-10149).
    pub(super) fn demand_one_descriptor(&mut self, id: Option<Id>, register: u32, bits: u64) {
        let is_declared = |id| self.module.has_decoration(id, Decoration::NonUniform);
        if self.target(id).may_diverge && !id.is_some_and(is_declared) {
            let check = Action::Uniform {
                register,
                bits,
                cause: Undefined::DivergentDescriptor,
            };
            self.emit(Span::default(), check);
        }
    }

    /// Takes the memory operands of a load or a store.
    fn sharing(
        &self,
        address: &Address,
        operands: &[Operand],
        wanted: MemoryAccess,
    ) -> Decoded<Sharing> {
        if !self.has_vulkan_memory_model {
            return Ok(match address.class {
                StorageClass::Workgroup => Sharing::Coherent,
                _ => Sharing::Ordered,
            });
        }
        let mask = MemoryAccess::from_bits_retain(operands.first().map_or(0, |it| it.word()));
        let earlier = mask & (MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE);
        let position = 1 + (earlier - wanted).bits().count_ones() as usize;
        let scope = operands.get(position).filter(|_| mask.contains(wanted));
        self.sharing_of(
            mask.contains(MemoryAccess::NON_PRIVATE_POINTER),
            scope.and_then(|it| it.id()),
        )
    }

    pub(super) fn index(&self, id: Option<Id>, length: Option<u32>) -> Decoded<Index> {
        let value = self.value(id)?;
        let shape = self.types.lanes_of(value.ty, Kind::Int)?;
        require(shape.rows == 1)?;
        Ok(Index {
            register: value.span.start,
            end: (1 << (shape.bits - 1)).min(length.map_or(u64::MAX, u64::from)),
        })
    }

    /// With no indices, this copies a pointer.
    pub(super) fn access_chain(&mut self, instruction: &Instruction, result: Value) -> Decoded {
        let mut address = self.address(instruction.id(0))?;
        let mut chain = Chain {
            base: address.register,
            ..Chain::default()
        };
        chain.is_physical = address.class == StorageClass::PhysicalStorageBuffer;
        let steps = matches!(
            instruction.op(),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain
        );
        if steps {
            let stride = self.stride_of(instruction, &address)?;
            // Nothing here tells where its array ends, and the next variable begins.
            chain.is_presumed = !address.is_in_buffer;
            let bits = self
                .types
                .lanes_of(self.operand(instruction, 1)?.ty, Kind::Int)?
                .bits;
            chain.element = Some((self.index(instruction.id(1), None)?.register, bits, stride));
            address.target.stride = Some(stride);
        }
        for position in 1 + usize::from(steps)..instruction.operands.len() {
            self.descend(&mut address, instruction.id(position), &mut chain)?;
        }
        let (class, pointee) = self.types.pointer(result.ty)?;
        require(class == address.class && self.types.are_alike(pointee, address.pointee.ty))?;
        let target = Target {
            matrix: address.pointee.matrix,
            ..address.target
        };
        self.targets.extend(instruction.result.zip(Some(target)));
        self.emit(result.span, Action::Pure(Pure::Chain(Box::new(chain))));
        Ok(())
    }

    /// From what an instruction's first operand points at to its neighbour.
    fn stride_of(&self, instruction: &Instruction, address: &Address) -> Decoded<u32> {
        let pointer = self.types[self.operand(instruction, 0)?.ty].id;
        let stride = match (address.class, address.is_in_buffer) {
            (StorageClass::Workgroup, false) => Some(self.types[address.pointee.ty].scalars),
            (StorageClass::Workgroup, true) | (_, false) => None,
            _ => (self.module).decoration_value(pointer, None, Decoration::ArrayStride),
        };
        stride.ok_or_else(|| Refusal::unsupported("arithmetic on this kind of pointer"))
    }

    pub(super) fn pointer_comparison(&self, it: &Instruction, result: Value) -> Decoded<Pure> {
        let (left, right) = (self.address(it.id(0))?, self.address(it.id(1))?);
        if !matches!(
            left.class,
            StorageClass::StorageBuffer | StorageClass::Workgroup
        ) {
            return Err(Refusal::unsupported("comparisons of this kind of pointer"));
        }
        require(left.class == right.class && result.span.len == 1)?;
        let relation = match it.op() {
            Op::PtrDiff => Relation::Distance {
                stride: NonZeroU32::new(self.stride_of(it, &left)?).ok_or(Malformed)?,
                bits: self.types.lanes_of(result.ty, Kind::Int)?.bits,
            },
            op => {
                self.types.lanes_of(result.ty, Kind::Bool)?;
                Relation::Equal(op == Op::PtrEqual)
            }
        };
        Ok(Pure::Relate([left.register, right.register], relation))
    }

    fn descend(&self, address: &mut Address, index: Option<Id>, chain: &mut Chain) -> Decoded {
        let unplaced = |ty| Placed { ty, matrix: None };
        address.target.stride = None;
        address.pointee = match self.types[address.pointee.ty].form {
            Form::Struct { ref members, .. } => {
                let member = usize::try_from(self.known(index)?).ok();
                let member = member.and_then(|it| members.get(it)).ok_or(Malformed)?;
                let (part, offset) = match address.is_in_buffer {
                    true => member.placed()?,
                    false => (unplaced(member.ty), member.first),
                };
                chain.offset += u64::from(offset);
                if address.is_in_buffer {
                    chain.qualifiers |= member.marks.qualifiers;
                }
                address.target.is_relaxed |= member.marks.is_relaxed;
                part
            }
            Form::Sequence { part, length, .. } => {
                let is_dynamic =
                    index.and_then(|id| self.module.def_at(id)) >= Some(self.module.globals_end());
                let is_array = self.types[address.pointee.ty].shape.is_none();
                let chooses_descriptor = match address.class {
                    StorageClass::Uniform | StorageClass::StorageBuffer => {
                        self.types.is_block(part)
                    }
                    class => class == StorageClass::UniformConstant,
                };
                let length = length.or(chooses_descriptor.then_some(RUNTIME_ARRAY_LENGTH));
                let index = self.index(index, length)?;
                address.target.may_diverge |= is_dynamic
                    && (chooses_descriptor
                        || is_array && address.class == StorageClass::PushConstant);
                if chooses_descriptor && address.is_in_buffer {
                    require(chain.descriptor.replace(index).is_none())?;
                    unplaced(part)
                } else {
                    let (part, stride) = match address.is_in_buffer {
                        true => self.element(address.pointee)?,
                        false => (unplaced(part), self.types[part].scalars),
                    };
                    chain.indices.push((index, stride));
                    address.target.stride = Some(stride);
                    part
                }
            }
            _ => return Err(Malformed),
        };
        Ok(())
    }

    pub(super) fn load(
        &mut self,
        pointer: Option<Id>,
        result: Value,
        operands: &[Operand],
    ) -> Decoded {
        let mut address = self.address(pointer)?;
        require(self.types.are_alike(address.pointee.ty, result.ty))?;
        let load = Action::Load {
            space: self.space(&mut address, operands)?,
            pointer: address.register,
            sharing: self.sharing(&address, operands, MemoryAccess::MAKE_POINTER_VISIBLE)?,
        };
        self.emit(result.span, load);
        let ty = address.pointee.ty;
        self.relax(Value { ty, ..result }, address.target.is_relaxed)
    }

    pub(super) fn store(
        &mut self,
        pointer: Option<Id>,
        value: Value,
        operands: &[Operand],
    ) -> Decoded {
        let mut address = self.address(pointer)?;
        let space = self.space(&mut address, operands)?;
        let (pointer, ty) = (address.register, address.pointee.ty);
        require(self.types.are_alike(ty, value.ty))?;
        let value = self.relaxed(Value { ty, ..value }, address.target.is_relaxed)?;
        let is_struct = matches!(self.types[ty].form, Form::Struct { .. });
        let gaps = match &space {
            Space::Buffer(fields) => gaps(fields, address.target.stride.filter(|_| is_struct)),
            _ => Box::default(),
        };
        let store = Action::Store {
            pointer,
            value: value.span,
            space,
            sharing: self.sharing(&address, operands, MemoryAccess::MAKE_POINTER_AVAILABLE)?,
            variable: address.target.variable,
        };
        self.emit(Span::default(), store);
        let is_vector = self.types[ty].shape.is_some_and(|it| it.columns == 1);
        // Between the lanes of a row-major matrix's column lie other columns.
        if !gaps.is_empty() && !is_vector {
            self.emit(Span::default(), Action::Disturb { pointer, gaps });
        }
        Ok(())
    }

    pub(super) fn array_length(&mut self, instruction: &Instruction, result: Value) -> Decoded {
        let address = self.address(instruction.id(0))?;
        let Form::Struct { members, .. } = &self.types[address.pointee.ty].form else {
            return Err(Malformed);
        };
        let member = instruction.word(1).and_then(|it| members.get(it as usize));
        let (array, offset) = member.ok_or(Malformed)?.placed()?;
        let (_, stride) = self.element(array)?;
        let shape = self.types.lanes_of(result.ty, Kind::Int)?;
        require(address.class != StorageClass::PhysicalStorageBuffer)?;
        require(address.is_in_buffer && stride > 0 && shape.rows == 1 && shape.bits >= 32)?;
        let length = Action::ArrayLength {
            pointer: address.register,
            offset,
            stride,
        };
        self.emit(result.span, length);
        // A driver may read any invocation's descriptor, which matters if their lengths differ.
        self.demand_one_descriptor(address.id, result.span.start, u64::MAX);
        Ok(())
    }
}

/// The bytes between the scalars of a composite, and after them up to `size`.
fn gaps(fields: &[Field], size: Option<u32>) -> Box<[Range<u32>]> {
    let extent = |it: &Field| (it.offset, it.offset.saturating_add(it.format.bytes()));
    let mut taken = Vec::from_iter(fields.iter().map(extent).chain(size.map(|it| (it, it))));
    taken.sort_unstable();
    let between = taken.windows(2).map(|pair| pair[0].1..pair[1].0);
    between.filter(|gap| !gap.is_empty()).collect()
}
