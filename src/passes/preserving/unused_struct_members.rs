//! Removes the members of structs that nothing indexes and the outside cannot miss.

use spirv::Op;

use crate::analysis::{Analysis, MemberUsage};
use crate::edit::{Change, Opportunity, Shape};
use crate::passes::runs;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut structs = module.with_op(Op::TypeStruct).peekable();
    if structs.peek().is_none() {
        return Vec::new();
    }
    let usage = MemberUsage::new(module);
    let twins = usage.twins();
    let mut found = Vec::new();
    for (_, def) in structs {
        let Some(ty) = def.result.filter(|&ty| twins.leader(ty) == ty) else {
            continue;
        };
        let class = twins.class(&ty);
        // Twins have equally many members, unless the module is invalid.
        let count = class.iter().filter_map(|&ty| module.part_count(ty)).min();
        // Later members first: fewer indices are renumbered, so fewer new constants are needed.
        let members = (0..count.unwrap_or(0)).rev();
        let unused = members.filter(|&member| !usage.is_used(ty, member));
        let shapes: Vec<_> = unused.map(Shape::Without).collect();
        let each = |&shape| class.iter().map(move |&ty| Change::Reshape { ty, shape });
        found.extend(runs::of(&shapes).map(|run| run.iter().flat_map(each).collect()));
    }
    found
}

#[cfg(test)]
mod tests;
