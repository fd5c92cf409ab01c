//! The size of a workgroup.

use rustc_hash::FxHashSet;
use spirv::{ExecutionMode, ExecutionModel, Op};

use super::{Rule, any, globals};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, Operand};

pub const RULES: &[Rule] = &[
    Rule::Vulkan(mesh_stage_without_size),
    Rule::Universal(size_unfit_for_derivatives),
];

fn modes(module: &Analysis, kind: ExecutionMode) -> impl Iterator<Item = &Instruction> {
    globals(module, Op::ExecutionMode)
        .chain(globals(module, Op::ExecutionModeId))
        .filter(move |mode| mode.word(1) == Some(kind as u32))
}

fn size_modes(module: &Analysis) -> impl Iterator<Item = &Instruction> {
    modes(module, ExecutionMode::LocalSize).chain(modes(module, ExecutionMode::LocalSizeId))
}

fn size_constants(module: &Analysis) -> impl Iterator<Item = &Instruction> {
    globals(module, Op::Decorate)
        .filter(|found| found.marks_workgroup_size())
        .filter_map(|found| module.def(found.id(0)?))
}

/// Every size that is known before specialisation.
fn sizes(module: &Analysis) -> impl Iterator<Item = [u32; 3]> {
    let given = size_modes(module).chain(size_constants(module));
    given.filter_map(|size| {
        let extents = size.operands.last_chunk()?.map(|extent| match extent {
            Operand::Id(id) => module.small_integer(id),
            literal => Some(literal.word()),
        });
        let [x, y, z] = extents;
        Some([x?, y?, z?])
    })
}

fn mesh_stage_without_size(module: &Analysis) -> bool {
    let sized: FxHashSet<Id> = size_modes(module).filter_map(|mode| mode.id(0)).collect();
    size_constants(module).next().is_none()
        && any(module.entry_points(), |(_, entry_point)| {
            use ExecutionModel::*;
            let stage = ExecutionModel::from_u32(entry_point.word(0)?)?;
            let needs_size = matches!(stage, MeshEXT | TaskEXT | MeshNV | TaskNV);
            Some(needs_size && !sized.contains(&entry_point.id(1)?))
        })
}

fn size_unfit_for_derivatives(module: &Analysis) -> bool {
    let has = |kind| modes(module, kind).next().is_some();
    let quads = has(ExecutionMode::DerivativeGroupQuadsKHR);
    let linear = has(ExecutionMode::DerivativeGroupLinearKHR);
    sizes(module).any(|[x, y, z]| {
        quads && (x | y) & 1 != 0 || linear && x.wrapping_mul(y).wrapping_mul(z) & 3 != 0
    })
}
