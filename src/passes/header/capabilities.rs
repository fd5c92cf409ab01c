//! Removes capabilities and extensions, or trades a capability for the `Shader` that it implies.

use spirv::{Capability, Op};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{OpExt, Operand, Section};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let declared = module
        .instructions
        .iter()
        .take_while(|each| each.op().section() <= Section::Extensions);
    // Those that imply others come later, and a module reads best with the basic ones.
    let mut declared: Vec<_> = declared.collect();
    declared.sort_by_key(|each| (each.op() != Op::Capability, std::cmp::Reverse(each.word(0))));
    let mut found: Vec<Opportunity> = declared
        .iter()
        .map(|each| Change::Remove(each.key).into())
        .collect();
    if !module.declares(Capability::Shader) && !module.declares(Capability::Kernel) {
        let shader = [Operand::Literal(Capability::Shader as u32)];
        let capabilities = declared.iter().filter(|each| each.op() == Op::Capability);
        found.extend(capabilities.map(|each| Change::rewrite(each, Op::Capability, shader).into()));
    }
    found
}
