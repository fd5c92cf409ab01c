//! States the size of a workgroup by an execution mode, in place of a decorated constant.

use spirv::{ExecutionMode, Op};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{Instruction, Operand, Section};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let decorations = module.globals().filter(|(_, it)| it.marks_workgroup_size());
    Vec::from_iter(decorations.filter_map(|(_, decoration)| as_mode(module, decoration)))
}

fn as_mode(module: &Analysis, decoration: &Instruction) -> Option<Opportunity> {
    let mut entries = module.entry_points();
    let ((_, entry), None) = (entries.next()?, entries.next()) else {
        return None;
    };
    let size = (module.def(decoration.id(0)?))
        .filter(|it| it.op() == Op::ConstantComposite && it.operands.len() == 3)?;
    let lengths = size.ids().map(|(_, length)| module.small_integer(length));
    let literals = [Some(ExecutionMode::LocalSize as u32)]
        .into_iter()
        .chain(lengths);
    let literals: Vec<u32> = literals.collect::<Option<_>>()?;
    let operands = [Operand::Id(entry.id(1)?)].into_iter();
    let operands = operands.chain(literals.into_iter().map(Operand::Literal));
    let next = &module[module.section_end(Section::ExecutionModes)];

    let overruled = module.globals().filter(|(_, it)| it.sets_local_size());
    let mut changes = Opportunity::from_iter(overruled.map(|(_, it)| Change::Remove(it.key)));
    (changes.0).push(Change::rewrite(decoration, Op::ExecutionMode, operands));
    changes
        .0
        .extend((next.key != decoration.key).then_some(Change::Move {
            what: decoration.key,
            before: next.key,
        }));
    let is_used = module.is_used(size.result?);
    (changes.0).extend((!is_used).then_some(Change::Remove(size.key)));
    Some(changes)
}
