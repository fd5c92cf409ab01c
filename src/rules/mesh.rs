//! The outputs of mesh shaders.

use spirv::{ExecutionMode, ExecutionModel, Op, StorageClass};

use super::{Rule, any, contents, globals, interface, operand_type};
use crate::analysis::Analysis;
use crate::ir::Instruction;

pub const RULES: &[Rule] = &[
    Rule::Universal(output_that_is_no_array),
    Rule::Universal(more_outputs_than_declared),
    Rule::Universal(output_that_is_read),
];

fn mesh_shaders(module: &Analysis) -> impl Iterator<Item = &Instruction> {
    globals(module, Op::EntryPoint)
        .filter(|entry_point| entry_point.word(0) == Some(ExecutionModel::MeshEXT as u32))
}

fn output_that_is_no_array(module: &Analysis) -> bool {
    let listed = mesh_shaders(module).flat_map(|shader| interface(module, shader));
    any(listed, |(_, variable)| {
        let is_output = variable.storage_class()? == StorageClass::Output;
        Some(is_output && contents(module, variable)?.op() != Op::TypeArray)
    })
}

/// Holds every call to the lowest limit of all entry points, which spares a walk for each.
fn more_outputs_than_declared(module: &Analysis) -> bool {
    let limits = [
        ExecutionMode::OutputVertices,
        ExecutionMode::OutputPrimitivesEXT,
    ];
    any(limits.into_iter().enumerate(), |(operand, kind)| {
        let modes = globals(module, Op::ExecutionMode).filter(|it| it.word(1) == Some(kind as u32));
        let limit = modes.filter_map(|mode| mode.word(2)).min()?;
        Some(any(module.with_op(Op::SetMeshOutputsEXT), |(_, call)| {
            Some(module.small_integer(call.id(operand)?)? > limit)
        }))
    })
}

fn output_that_is_read(module: &Analysis) -> bool {
    mesh_shaders(module).next().is_some()
        && any(module.with_op(Op::Load), |(_, load)| {
            Some(operand_type(module, load, 0)?.storage_class()? == StorageClass::Output)
        })
}
