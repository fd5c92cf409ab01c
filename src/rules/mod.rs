//! What a candidate must obey: a [`Standard`] that suits the input, what spirv-val 2026.4 demands and
//! the built-in 2025.3 does not, as far as edits can break it, and what only the texts of the
//! specification and its extensions demand.
//!
//! Users validate with the newest release, so a candidate has to pass that too. These checks run
//! first, so they take any module, and leave to the validator what it would reject anyway.

mod built_ins;
mod capabilities;
mod constants;
mod debug_info;
mod decorations;
mod dot_products;
mod extensions;
mod faults;
mod groups;
mod images;
mod layout;
mod memory;
mod mesh;
mod operations;
mod outline;
mod pointers;
mod standard;
#[cfg(test)]
mod standard_tests;
#[cfg(test)]
mod tests;
mod unchecked;
mod workgroups;

use rustc_hash::FxHashSet;
use spirv::{Capability, Op};

pub use standard::{Demand, Leniency, Standard};

use crate::analysis::Analysis;
use crate::ir::{Id, Instruction};
use crate::khronos::{Release, Rules, Tools};

/// From this release on, the validator checks the later versions of the debug info itself.
const KNOWS_DEBUG_INFO: Release = Release(2026, 4);

/// A function that tells whether a module breaks the rule, and where that matters.
enum Rule {
    Universal(fn(&Analysis) -> bool),
    Vulkan(fn(&Analysis) -> bool),
}

const SUBJECTS: [&[Rule]; 13] = [
    built_ins::RULES,
    constants::RULES,
    debug_info::RULES,
    decorations::RULES,
    dot_products::RULES,
    groups::RULES,
    images::RULES,
    layout::RULES,
    memory::RULES,
    mesh::RULES,
    operations::RULES,
    pointers::RULES,
    workgroups::RULES,
];

/// The rules that an input obeys. One that it breaks may be the very bug under reduction.
pub struct NewerRules<'a> {
    faults: Vec<fn(&Analysis) -> bool>,
    /// The input's capabilities, where a driver is to take the result.
    capabilities: FxHashSet<Capability>,
    /// What the input's extensions lack already. `None` if nothing is demanded.
    lacks: Option<FxHashSet<extensions::Lack>>,
    tools: &'a Tools,
    /// Set if the input has debug info that the validator checks only under an older name.
    debug_info_rules: Option<&'a Rules>,
}

impl<'a> NewerRules<'a> {
    /// Without `rules`, nothing is demanded.
    pub fn obeyed_by(input: &Analysis, tools: &'a Tools, rules: Option<&'a Rules>) -> Self {
        let Some(rules) = rules else {
            return Self {
                faults: Vec::new(),
                capabilities: FxHashSet::default(),
                lacks: None,
                tools,
                debug_info_rules: None,
            };
        };
        let checks_debug_info = tools.release(rules) < KNOWS_DEBUG_INFO
            && debug_info::passes_as_version_100(input, tools, rules) == Some(true);
        Self {
            debug_info_rules: checks_debug_info.then_some(rules),
            ..Self::without_validator(input, tools, rules)
        }
    }

    /// Only the rules that need no call of SPIRV-Tools.
    pub fn without_validator(input: &Analysis, tools: &'a Tools, rules: &Rules) -> Self {
        let in_force = |rule: &Rule| match (rule, rules.is_vulkan()) {
            (&Rule::Universal(fault), _) | (&Rule::Vulkan(fault), true) => Some(fault),
            _ => None,
        };
        let faults = SUBJECTS.into_iter().flatten().filter_map(in_force);
        Self {
            faults: faults.filter(|fault| !fault(input)).collect(),
            capabilities: match rules.is_vulkan() {
                true => capabilities::declared(input),
                false => FxHashSet::default(),
            },
            lacks: Some(extensions::lacks(input)),
            tools,
            debug_info_rules: None,
        }
    }

    pub fn hold(&self, module: &Analysis) -> bool {
        !self.faults.iter().any(|fault| fault(module))
            && !capabilities::misses_one_of(module, &self.capabilities)
            && (self.lacks.as_ref()).is_none_or(|known| extensions::lacks(module).is_subset(known))
            && self.debug_info_rules.is_none_or(|rules| {
                debug_info::passes_as_version_100(module, self.tools, rules) != Some(false)
            })
    }
}

fn globals(module: &Analysis, op: Op) -> impl Iterator<Item = &Instruction> {
    let all = module.globals().map(|(_, global)| global);
    all.filter(move |global| global.opcode == op as u16)
}

/// The type that a variable holds.
fn contents<'a>(module: &'a Analysis, variable: &Instruction) -> Option<&'a Instruction> {
    module.def(module.pointee(variable.ty?)?)
}

/// The type of the value in an operand.
fn operand_type<'a>(
    module: &'a Analysis,
    user: &Instruction,
    index: usize,
) -> Option<&'a Instruction> {
    module.def(module.type_of(user.id(index)?)?)
}

/// The variables that an entry point lists.
fn interface<'a>(
    module: &'a Analysis,
    entry_point: &'a Instruction,
) -> impl Iterator<Item = (Id, &'a Instruction)> {
    let listed = entry_point.ids().skip(1);
    listed.filter_map(|(_, id)| Some((id, module.def(id)?)))
}

/// Whether `fault` finds one among `items`. It gives `None` where the rule does not apply.
fn any<T>(mut items: impl Iterator<Item = T>, mut fault: impl FnMut(T) -> Option<bool>) -> bool {
    items.any(|item| fault(item) == Some(true))
}
