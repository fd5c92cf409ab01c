//! The images, samplers and addresses that a module gets where its inputs name none.

use std::borrow::Cow;
use std::collections::VecDeque;

use spirv::{Op, StorageClass};

use super::images::Comparison;
use super::sources::sources;
use super::variables::Variables;
use super::{Image, ImageType, Inputs, PlanError, Resource, Sampler};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, OpExt};

/// Addresses may lead to ever more addresses, as in a list.
const MOST_ADDRESSED: usize = 128;

impl Inputs {
    /// With all that the entry point takes and that depends on its types.
    pub fn completed(&self, module: &Analysis) -> Result<Cow<'_, Self>, PlanError> {
        let takes_more = |it: &Instruction| {
            matches!(it.op(), Op::TypeImage | Op::TypeSampler) || is_physical(it)
        };
        if !module.globals().any(|(_, it)| takes_more(it)) {
            return Ok(Cow::Borrowed(self));
        }
        let (mut inputs, variables) = (self.clone(), Variables::of(module, self));
        inputs.add_images(&variables)?;
        if inputs.addresses.is_empty() {
            inputs.add_addresses(&variables);
        }
        Ok(Cow::Owned(inputs))
    }

    fn add_images(&mut self, variables: &Variables) -> Result<(), PlanError> {
        let module = variables.module;
        let compares = |it: &Instruction| it.operands.len() > 2 && it.op().name().contains("Dref");
        let comparisons = module.code().filter(|(_, it)| compares(it));
        let compared = sources(module, comparisons.filter_map(|(_, it)| it.id(0)));
        for variable in variables.all.iter().filter(|it| it.is_opaque) {
            let is_compared = compared
                .iter()
                .any(|&it| module.base_pointer(it) == variable.id);
            let samples = matches!(
                module.op_of(variable.ty),
                Some(Op::TypeSampler | Op::TypeSampledImage)
            );
            for binding in variable.resources.iter().filter_map(|it| it.binding()) {
                if samples {
                    self.samplers.entry(binding).or_insert(Sampler {
                        compare: is_compared.then_some(Comparison::Less),
                        ..Sampler::default()
                    });
                }
                // What a run cannot supply is refused where it is needed.
                let Ok(ty) = ImageType::of(module, variable.ty) else {
                    continue;
                };
                let image = self.images.entry(binding);
                let image = image.or_insert_with(|| Image::pattern(ty.default_shape(is_compared)));
                if let Some(demand) = ty.misfit(&image.shape) {
                    return Err(PlanError::ImageMisfit { binding, demand });
                }
            }
        }
        Ok(())
    }

    /// Puts a buffer behind each pointer, and behind each integer of 64 bits that becomes one.
    fn add_addresses(&mut self, variables: &Variables) {
        let module = variables.module;
        let is_pointer = |ty: Option<Id>| ty.and_then(|ty| module.def(ty)).is_some_and(is_physical);
        let casts = (module.code()).filter(|(_, it)| {
            matches!(it.op(), Op::ConvertUToPtr | Op::Bitcast) && is_pointer(it.ty)
        });
        let cast = sources(module, casts.filter_map(|(_, it)| it.id(0)));
        let blocks = variables.all.iter().filter(|it| !it.is_opaque);
        let mut holders: VecDeque<_> = blocks
            .flat_map(|variable| {
                variable
                    .resources
                    .iter()
                    .map(move |&it| (it, variable.ty, Some(variable)))
            })
            .collect();
        while let Some((holder, block, variable)) = holders.pop_front() {
            for member in variables.members(block) {
                let is_cast = has_64_bits(module, member.ty)
                    && variable.is_some_and(|it| it.is_read_at(module, &member, &cast));
                let has_room = holder == Resource::PushConstants
                    || member.offset as usize + 8 <= self.contents(holder).len();
                let place = (holder, member.offset);
                if !(is_pointer(Some(member.ty)) || is_cast)
                    || !has_room
                    || self.addresses.contains_key(&place)
                {
                    continue;
                }
                if self.addresses.len() == MOST_ADDRESSED {
                    return;
                }
                let id = self.addresses.len() as u32;
                self.addresses.insert(place, id);
                holders.extend(
                    module
                        .pointee(member.ty)
                        .map(|ty| (Resource::Addressed(id), ty, None)),
                );
            }
        }
    }
}

fn is_physical(ty: &Instruction) -> bool {
    ty.op() == Op::TypePointer && ty.storage_class() == Some(StorageClass::PhysicalStorageBuffer)
}

fn has_64_bits(module: &Analysis, ty: Id) -> bool {
    let is_int = |ty, bits| {
        module
            .def(ty)
            .is_some_and(|it| it.op() == Op::TypeInt && it.word(0) == Some(bits))
    };
    is_int(ty, 64)
        || module.lanes(ty) == Some(2)
            && module
                .part_type(ty, Some(0))
                .is_some_and(|lane| is_int(lane, 32))
}
