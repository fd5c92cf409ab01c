//! Access chains, loads and stores.

use spirv::StorageClass;

use super::layout::{MatrixLayout, Placed};
use super::types::{Form, Ty};
use super::{Decoded, Decoder, Malformed, Value, require};
use crate::interpreter::program::{Action, Chain, Index, Pure, Space, Span};
use crate::interpreter::scalar::Kind;
use crate::ir::{Id, Instruction};

/// What a pointer takes over from the variable and the members that it leads through.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Target {
    pub matrix: Option<MatrixLayout>,
    pub is_relaxed: bool,
}

/// A pointer operand.
pub struct Address {
    pub register: u32,
    pub class: StorageClass,
    pub pointee: Placed,
    is_relaxed: bool,
}

impl Address {
    fn is_in_buffer(&self) -> bool {
        use StorageClass::*;
        matches!(self.class, Uniform | StorageBuffer | PushConstant)
    }
}

impl Decoder<'_> {
    pub(super) fn address(&self, id: Option<Id>) -> Decoded<Address> {
        let value = self.value(id)?;
        let (class, ty) = self.types.pointer(value.ty)?;
        let Target { matrix, is_relaxed } =
            (id.and_then(|id| self.targets.get(&id).copied())).unwrap_or_default();
        Ok(Address {
            register: value.span.start,
            class,
            pointee: Placed { ty, matrix },
            is_relaxed,
        })
    }

    pub(super) fn space(&mut self, address: &Address) -> Decoded<Space> {
        Ok(match address.class {
            _ if address.is_in_buffer() => Space::Buffer(self.fields(address.pointee)?),
            StorageClass::Workgroup => Space::Workgroup,
            _ => Space::Registers,
        })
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
        for position in 1..instruction.operands.len() {
            self.descend(&mut address, instruction.id(position), &mut chain)?;
        }
        let (class, pointee) = self.types.pointer(result.ty)?;
        require(class == address.class && self.types.are_alike(pointee, address.pointee.ty))?;
        let target = Target {
            matrix: address.pointee.matrix,
            is_relaxed: address.is_relaxed,
        };
        if target != Target::default() {
            self.targets.extend(instruction.result.zip(Some(target)));
        }
        self.emit(result.span, Action::Pure(Pure::Chain(Box::new(chain))));
        Ok(())
    }

    fn descend(&self, address: &mut Address, index: Option<Id>, chain: &mut Chain) -> Decoded {
        let unplaced = |ty| Placed { ty, matrix: None };
        address.pointee = match self.types[address.pointee.ty].form {
            Form::Struct { ref members, .. } => {
                let member = usize::try_from(self.known(index)?).ok();
                let member = member.and_then(|it| members.get(it)).ok_or(Malformed)?;
                let (part, offset) = match address.is_in_buffer() {
                    true => member.placed()?,
                    false => (unplaced(member.ty), member.first),
                };
                chain.offset += u64::from(offset);
                if address.is_in_buffer() {
                    chain.qualifiers |= member.marks.qualifiers;
                }
                address.is_relaxed |= member.marks.is_relaxed;
                part
            }
            Form::Sequence { part, length, .. } => {
                let index = self.index(index, length)?;
                if address.is_in_buffer() && self.types.is_block(part) {
                    require(chain.descriptor.replace(index).is_none())?;
                    unplaced(part)
                } else {
                    let (part, stride) = match address.is_in_buffer() {
                        true => self.element(address.pointee)?,
                        false => (unplaced(part), self.types[part].scalars),
                    };
                    chain.indices.push((index, stride));
                    part
                }
            }
            _ => return Err(Malformed),
        };
        Ok(())
    }

    pub(super) fn load(&mut self, pointer: Option<Id>, result: Value) -> Decoded {
        let address = self.address(pointer)?;
        require(self.types.are_alike(address.pointee.ty, result.ty))?;
        let (pointer, space) = (address.register, self.space(&address)?);
        self.emit(result.span, Action::Load { pointer, space });
        if address.is_relaxed {
            self.relax(result, result.span);
        }
        Ok(())
    }

    pub(super) fn store(&mut self, pointer: Option<Id>, mut value: Span, ty: Ty) -> Decoded {
        let address = self.address(pointer)?;
        require(self.types.are_alike(address.pointee.ty, ty))?;
        if address.is_relaxed {
            let relaxed = self.allocate(value.len)?;
            if self.relax(Value { span: value, ty }, relaxed) {
                value = relaxed;
            }
        }
        let (pointer, space) = (address.register, self.space(&address)?);
        let store = Action::Store {
            pointer,
            value,
            space,
        };
        self.emit(Span::default(), store);
        Ok(())
    }

    /// Says whether `RelaxedPrecision` means anything for the type.
    pub(super) fn relax(&mut self, from: Value, to: Span) -> bool {
        let format = self.types[from.ty].format.filter(|it| it.bits == 32);
        format
            .map(|format| self.emit(to, Action::Pure(Pure::Relax(from.span, format.numeric))))
            .is_some()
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
        require(address.is_in_buffer() && stride > 0 && shape.rows == 1 && shape.bits >= 32)?;
        let length = Action::ArrayLength {
            pointer: address.register,
            offset,
            stride,
        };
        self.emit(result.span, length);
        Ok(())
    }
}
