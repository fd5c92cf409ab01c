//! The variables through which an entry point takes its [`Inputs`].

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass};

use super::members::{Member, members};
use super::{Binding, Inputs, RUNTIME_ARRAY_LENGTH, Resource, specialise};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction};

/// A longer array of descriptors is beyond a run.
pub const MOST_DESCRIPTORS: u32 = 1024;

pub struct Variable {
    pub id: Id,
    /// Of one element.
    pub ty: Id,
    pub is_array: bool,
    /// Whether it holds images or samplers, and not a block.
    pub is_opaque: bool,
    /// One for each element.
    pub resources: Vec<Resource>,
}

pub struct Variables<'a> {
    pub module: &'a Analysis,
    pub all: Vec<Variable>,
    /// The values of the integer constants, once specialised.
    pub integers: FxHashMap<Id, u64>,
}

impl<'a> Variables<'a> {
    pub fn of(module: &'a Analysis, inputs: &Inputs) -> Self {
        let given = specialise::fit(module, &inputs.specialisation).unwrap_or_default();
        let integers = specialise::integers(module, &given);
        let is_chosen = |it: &&Instruction| inputs.entry.is_none() || it.text() == inputs.entry;
        let entry = module.entry_points().map(|(_, it)| it).find(is_chosen);
        let functions = module.call_trees(entry.and_then(|it| it.id(1)));
        let code = functions
            .iter()
            .flat_map(|it| it.range.clone())
            .map(|at| &module[at]);
        let used = code.chain(entry).flat_map(Instruction::references);
        let globals = used
            .filter_map(|id| module.def_at(id))
            .filter(|&at| at < module.globals_end());
        let all = BTreeSet::from_iter(globals).into_iter();
        let all = all
            .filter_map(|at| variable(module, &module[at], &integers))
            .collect();
        Self {
            module,
            all,
            integers,
        }
    }

    pub fn members(&self, block: Id) -> Vec<Member> {
        members(self.module, block, &self.integers)
    }

    /// Its own name, or else that of its type.
    pub fn name(&self, variable: &Variable) -> Option<String> {
        let names = [variable.id, variable.ty].map(|id| self.module.name(id));
        names.into_iter().flatten().find(|name| !name.is_empty())
    }
}

impl Inputs {
    /// Without what the entry point does not take.
    pub fn used_by(&self, module: &Analysis) -> Self {
        let variables = Variables::of(module, self).all;
        let mut used = BTreeSet::from_iter(variables.into_iter().flat_map(|it| it.resources));
        let mut pending = Vec::from_iter(used.iter().copied());
        while let Some(holder) = pending.pop() {
            let held = self
                .addresses_in(holder)
                .map(|(_, id)| Resource::Addressed(id));
            pending.extend(held.filter(|&it| used.insert(it)));
        }
        let mut inputs = self.clone();
        let has_defaults = self.addresses.is_empty();
        (inputs.buffers)
            .retain(|at, _| used.contains(at) || has_defaults && at.binding().is_none());
        inputs
            .addresses
            .retain(|(holder, _), _| used.contains(holder));
        inputs.images.retain(|&at, _| used.contains(&at.into()));
        inputs.samplers.retain(|&at, _| used.contains(&at.into()));
        if !used.contains(&Resource::PushConstants) {
            inputs.push_constants.clear();
        }
        let fitting = specialise::fit(module, &self.specialisation);
        inputs.specialisation = fitting.map_or(inputs.specialisation, BTreeMap::from_iter);
        inputs
    }
}

impl Variable {
    /// Whether any of `pointers` may lead to a member.
    pub fn is_read_at(&self, module: &Analysis, member: &Member, pointers: &[Id]) -> bool {
        let mut own = pointers
            .iter()
            .filter(|&&it| module.base_pointer(it) == self.id);
        own.any(|&pointer| member.overlaps(module, pointer, self.is_array.into()))
    }
}

fn variable(
    module: &Analysis,
    it: &Instruction,
    integers: &FxHashMap<Id, u64>,
) -> Option<Variable> {
    use StorageClass::*;
    let (id, class) = (
        it.result?,
        it.storage_class().filter(|_| it.op() == Op::Variable)?,
    );
    let whole = module.def(module.pointee(it.ty?)?)?;
    let count = match whole.op() {
        Op::TypeArray => Some(*integers.get(&whole.id(1)?)?),
        Op::TypeRuntimeArray => Some(RUNTIME_ARRAY_LENGTH.into()),
        _ => None,
    };
    let number = |kind| module.decoration_value(id, None, kind);
    let resources = match class {
        PushConstant => vec![Resource::PushConstants],
        Uniform | StorageBuffer | UniformConstant => {
            let (set, binding) =
                number(Decoration::DescriptorSet).zip(number(Decoration::Binding))?;
            let elements = 0..count.unwrap_or(1).min(MOST_DESCRIPTORS.into()) as u32;
            elements
                .map(|element| {
                    Binding {
                        set,
                        binding,
                        element,
                    }
                    .into()
                })
                .collect()
        }
        _ => return None,
    };
    Some(Variable {
        id,
        ty: if count.is_some() {
            whole.id(0)?
        } else {
            whole.result?
        },
        is_array: count.is_some(),
        is_opaque: class == UniformConstant,
        resources,
    })
}
