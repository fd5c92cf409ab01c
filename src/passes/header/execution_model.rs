//! Moves an entry point to a stage that needs fewer execution modes and capabilities.

use spirv::{ExecutionMode, ExecutionModel, Op};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{OpExt, Operand, Section};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (_, entry) in module.entry_points() {
        let Some(old) = entry.word(0).and_then(ExecutionModel::from_u32) else {
            continue;
        };
        let about = entry
            .id(1)
            .map_or(&[][..], |function| module.uses(function))
            .iter();
        let modes = about
            .map(|usage| &module[usage.at()])
            .filter(|user| user.op().section() == Section::ExecutionModes);
        for new in [ExecutionModel::Vertex, ExecutionModel::GLCompute] {
            if new < old && old != ExecutionModel::Kernel {
                let mut operands = entry.operands.clone();
                operands[0] = Operand::Literal(new as u32);
                let stays = |word| {
                    new == ExecutionModel::GLCompute
                        && word == Some(ExecutionMode::LocalSize as u32)
                };
                let gone = modes
                    .clone()
                    .filter(|mode| !stays(mode.word(1)))
                    .map(|mode| Change::Remove(mode.key));
                found.push(
                    gone.chain([Change::rewrite(entry, Op::EntryPoint, operands)])
                        .collect(),
                );
            }
        }
    }
    found
}
