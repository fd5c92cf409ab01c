//! Gives each variable its storage and its pointer.

use spirv::{Decoration, StorageClass};

use super::access::Target;
use super::types::{Form, Marks, Ty};
use super::{Decoded, Decoder, Malformed, Refusal, grow, require};
use crate::interpreter::Undefined;
use crate::interpreter::pointer::Pointer;
use crate::interpreter::program::{Action, Buffer, Pure, Source, View};
use crate::interpreter::pure::undefined;
use crate::ir::{Id, Instruction};
use crate::pipeline::{Binding, MOST_DESCRIPTORS, RUNTIME_ARRAY_LENGTH, Resource};

const VIEW_LIMIT: usize = 4096;

/// A buffer, and how many variables without `Aliased` are on it.
pub struct Bound {
    buffer: usize,
    variables: u16,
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
        let (mut pointer, mut target) = (Pointer::default(), Target::default());
        target.is_relaxed = marks.is_relaxed;
        match class {
            Uniform | StorageBuffer | PushConstant => {
                pointer = self.buffer_variable(id, class, ty)?;
                pointer.qualifiers |= marks.qualifiers;
            }
            UniformConstant => {
                pointer.offset = self.opaque_variable(id, ty, marks.qualifiers)?;
                pointer.qualifiers.read_only = true;
            }
            Image | PhysicalStorageBuffer => return Err(Malformed),
            Workgroup if self.types.is_block(ty) => {
                if initialiser.is_some() {
                    return Err(Refusal::unsupported(
                        "a Workgroup block with an initialiser",
                    ));
                }
                pointer = self.buffer_variable(id, class, ty)?;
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
                (pointer.offset, target.variable) = (storage.span.start, Some(storage.span));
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
        self.targets.insert(id, target);
        self.program.registers[result.span.start as usize] = pointer.pack();
        Ok(())
    }

    /// The type of one element of a variable of descriptors, and where each is bound.
    pub(super) fn descriptors(&mut self, id: Id, ty: Ty) -> Decoded<(Ty, Vec<Binding>)> {
        let (part, count) = match self.types[ty].form {
            Form::Sequence { part, length, .. } => (part, length.unwrap_or(RUNTIME_ARRAY_LENGTH)),
            _ => (ty, 1),
        };
        if count > MOST_DESCRIPTORS {
            return Err(Refusal::unsupported(format!(
                "more than {MOST_DESCRIPTORS} descriptors in an array"
            )));
        }
        self.has_descriptor_arrays |= count > 1;
        let number = |kind| self.module.decoration_value(id, None, kind);
        let unbound = || Refusal::Unfit("a resource lacks a DescriptorSet or a Binding".to_owned());
        let (set, binding) = number(Decoration::DescriptorSet)
            .zip(number(Decoration::Binding))
            .ok_or_else(unbound)?;
        Ok((
            part,
            (0..count)
                .map(|element| Binding {
                    set,
                    binding,
                    element,
                })
                .collect(),
        ))
    }

    fn buffer_variable(&mut self, id: Id, class: StorageClass, ty: Ty) -> Decoded<Pointer> {
        let (block, sources) = match class {
            StorageClass::PushConstant => (ty, vec![Source::Given(Resource::PushConstants)]),
            StorageClass::Workgroup => (ty, vec![Source::Workgroup]),
            _ => {
                let (block, bindings) = self.descriptors(id, ty)?;
                (
                    block,
                    bindings
                        .into_iter()
                        .map(|it| Source::Given(it.into()))
                        .collect(),
                )
            }
        };
        if !self.types.is_block(block) {
            return Err(Refusal::unsupported("a buffer that is not a block"));
        }
        let is_storage = matches!(class, StorageClass::StorageBuffer | StorageClass::Workgroup)
            || (self.module).has_decoration(self.types[block].id, Decoration::BufferBlock);
        let mut pointer = Pointer {
            view: self.program.views.len() as u16,
            ..Pointer::default()
        };
        pointer.qualifiers.read_only = !is_storage;
        for source in sources {
            self.view(source, is_storage, Some(id))?;
        }
        Ok(pointer)
    }

    pub(super) fn addressed_buffers(&mut self) -> Decoded {
        for id in self.addressed.clone() {
            self.view(Source::Given(Resource::Addressed(id)), true, None)?;
        }
        Ok(())
    }

    /// Adds a view of a buffer, for a variable if it has one.
    pub(super) fn view(
        &mut self,
        source: Source,
        is_storage: bool,
        variable: Option<Id>,
    ) -> Decoded<u16> {
        if self.program.views.len() == VIEW_LIMIT {
            return Err(Refusal::unsupported(format!(
                "more than {VIEW_LIMIT} buffers and images"
            )));
        }
        let buffers = &mut self.program.buffers;
        let bound = self.buffers.entry(source).or_insert_with(|| {
            let view =
                |(offset, id)| (offset, self.addressed.partition_point(|&it| it < id) as u16);
            let addresses = match source {
                Source::Given(holder) if !self.addressed.is_empty() => {
                    self.inputs.addresses_in(holder).map(view).collect()
                }
                _ => Vec::new(),
            };
            buffers.push(Buffer {
                source,
                is_storage,
                addresses,
            });
            Bound {
                buffer: buffers.len() - 1,
                variables: 0,
            }
        });
        if buffers[bound.buffer].is_storage != is_storage {
            let why = "one binding is both for storage and not";
            return Err(Refusal::Unfit(why.to_owned()));
        }
        let is_aliased =
            variable.is_none_or(|id| self.module.has_decoration(id, Decoration::Aliased));
        bound.variables += u16::from(!is_aliased);
        self.program.views.push(View {
            buffer: bound.buffer,
            alias: 1 + if is_aliased { 0 } else { bound.variables },
        });
        Ok(self.program.views.len() as u16 - 1)
    }
}
