//! Gives each variable its storage and its pointer.

use spirv::{Decoration, StorageClass};

use super::access::Target;
use super::types::{Form, Marks, Ty};
use super::{Decoded, Decoder, Malformed, Refusal, grow, require};
use crate::interpreter::Undefined;
use crate::interpreter::pointer::Pointer;
use crate::interpreter::program::{Action, Buffer, Pure, View};
use crate::interpreter::pure::undefined;
use crate::ir::{Id, Instruction};
use crate::pipeline::Binding;

const VIEW_LIMIT: usize = 1024;

/// A buffer, and how many variables without `Aliased` are on it.
pub struct Bound {
    buffer: usize,
    variables: u32,
}

impl Decoder<'_> {
    pub(super) fn global_variable(&mut self, variable: &Instruction) -> Decoded {
        self.define(variable)?;
        self.variable(variable)
    }

    /// Emits a step to initialise it, if it belongs to the invocation.
    pub(super) fn variable(&mut self, variable: &Instruction) -> Decoded {
        use StorageClass::*;
        let (id, result) = (
            variable.result.ok_or(Malformed)?,
            self.value(variable.result)?,
        );
        let (class, ty) = self.types.pointer(result.ty)?;
        let mut marks = Marks::default();
        for applied in self.module.decorations(id) {
            if let Some(kind) = applied.kind() {
                marks.add(kind, applied.parameters().first().map(|it| it.word()));
            }
        }
        let initialiser = variable
            .id(1)
            .map(|id| self.moved(Some(id), ty))
            .transpose()?;
        let mut pointer = Pointer::default();
        match class {
            Uniform | StorageBuffer | PushConstant => {
                pointer = self.buffer_variable(id, class, ty)?;
                pointer.qualifiers |= marks.qualifiers;
            }
            Workgroup if self.types.is_block(ty) => {
                return Err(Refusal::unsupported("Workgroup blocks"));
            }
            Workgroup => {
                require(!self.is_fragment())?;
                let unset = undefined(self.at, Undefined::Uninitialised);
                let span = grow(&mut self.program.workgroup, self.types[ty].scalars, unset)?;
                if let Some(from) = initialiser {
                    self.program.workgroup[span.range()]
                        .copy_from_slice(&self.program.registers[from.range()]);
                }
                pointer.offset = span.start;
            }
            _ => {
                let storage = self.temporary(ty)?;
                pointer.offset = storage.span.start;
                pointer.qualifiers.read_only = class == Input || marks.qualifiers.read_only;
                if let Input | Output = class {
                    self.interface(class, storage, marks)?;
                }
                if class != Input {
                    let cause = match class {
                        Output => Undefined::UnwrittenOutput,
                        _ => Undefined::Uninitialised,
                    };
                    let first =
                        initialiser.map_or(Pure::Fill(undefined(self.at, cause)), Pure::Copy);
                    self.emit(storage.span, Action::Pure(first));
                }
            }
        }
        if marks.is_relaxed {
            let (matrix, is_relaxed) = (None, true);
            self.targets.insert(id, Target { matrix, is_relaxed });
        }
        self.program.registers[result.span.start as usize] = pointer.pack();
        Ok(())
    }

    fn buffer_variable(&mut self, id: Id, class: StorageClass, ty: Ty) -> Decoded<Pointer> {
        let (block, count) = match self.types[ty].form {
            Form::Sequence { length: None, .. } => {
                return Err(Refusal::unsupported("runtime arrays of descriptors"));
            }
            Form::Sequence { part, length, .. } => (part, length.unwrap_or(1)),
            _ => (ty, 1),
        };
        if !self.types.is_block(block) {
            return Err(Refusal::unsupported("a buffer that is not a block"));
        }
        if count as usize > VIEW_LIMIT - self.program.views.len() {
            return Err(Refusal::unsupported(format!(
                "more than {VIEW_LIMIT} buffers"
            )));
        }
        let is_storage = class == StorageClass::StorageBuffer
            || (self.module).has_decoration(self.types[block].id, Decoration::BufferBlock);
        let number = |kind| self.module.decoration_value(id, None, kind);
        let place = match (
            number(Decoration::DescriptorSet),
            number(Decoration::Binding),
        ) {
            _ if class == StorageClass::PushConstant => None,
            (Some(set), Some(binding)) => Some((set, binding)),
            _ => {
                let why = "a buffer lacks a DescriptorSet or a Binding";
                return Err(Refusal::Unfit(why.to_owned()));
            }
        };
        let is_aliased = self.module.has_decoration(id, Decoration::Aliased);
        let mut pointer = Pointer {
            view: self.program.views.len() as u16,
            ..Pointer::default()
        };
        pointer.qualifiers.read_only = !is_storage;
        for element in 0..count {
            let binding = place.map(|(set, binding)| Binding {
                set,
                binding,
                element,
            });
            let buffers = &mut self.program.buffers;
            let bound = self.buffers.entry(binding).or_insert_with(|| {
                buffers.push(Buffer {
                    binding,
                    is_storage,
                });
                Bound {
                    buffer: buffers.len() - 1,
                    variables: 0,
                }
            });
            if buffers[bound.buffer].is_storage != is_storage {
                let why = "one binding is both a uniform and a storage buffer";
                return Err(Refusal::Unfit(why.to_owned()));
            }
            bound.variables += u32::from(!is_aliased);
            let bit = if is_aliased { 0 } else { bound.variables };
            let crowded = || Refusal::unsupported("more than 15 variables on one binding");
            self.program.views.push(View {
                buffer: bound.buffer,
                alias: 1u16.checked_shl(bit).ok_or_else(crowded)?,
            });
        }
        Ok(pointer)
    }
}
