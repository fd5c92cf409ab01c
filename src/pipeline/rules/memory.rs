//! How much shared memory, payload and mesh output a stage takes.

use rustc_hash::FxHashMap;
use spirv::{Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::matrices::has_workgroup_scope;
use super::setup::Setup;
use super::unfit::Unfit;
use crate::ir::Id;
use crate::pipeline::descriptors;
use crate::pipeline::shader::Shader;
use crate::pipeline::varyings::varyings;

/// 06530, 10168, and 08754 to 08760.
pub fn check(stage: &Shader, setup: &Setup) -> Result<(), Unfit> {
    let shared = bytes(stage, StorageClass::Workgroup);
    let payload = bytes(stage, StorageClass::TaskPayloadWorkgroupEXT);
    let within = |parts: &[u64], limit, things| {
        let bytes = parts.iter().copied().fold(0, u64::saturating_add);
        setup.within(bytes, limit, &format!("bytes of {things}"))
    };
    match stage.model {
        ExecutionModel::GLCompute => {
            let reserved = match has_workgroup_scope(stage) {
                true => setup.limit("cooperativeMatrixWorkgroupScopeReservedSharedMemory"),
                false => 0,
            };
            within(
                &[shared, reserved],
                "maxComputeSharedMemorySize",
                "shared memory",
            )
        }
        ExecutionModel::TaskEXT => {
            within(&[shared], "maxTaskSharedMemorySize", "shared memory")?;
            within(&[payload], "maxTaskPayloadSize", "payload")?;
            let limit = "maxTaskPayloadAndSharedMemorySize";
            within(&[shared, payload], limit, "payload and shared memory")
        }
        ExecutionModel::MeshEXT => {
            let output = mesh_output(stage, setup)?;
            within(&[shared], "maxMeshSharedMemorySize", "shared memory")?;
            within(&[output], "maxMeshOutputMemorySize", "mesh output")?;
            let limit = "maxMeshPayloadAndOutputMemorySize";
            within(&[output, payload], limit, "payload and mesh output")?;
            let limit = "maxMeshPayloadAndSharedMemorySize";
            within(&[shared, payload], limit, "payload and shared memory")
        }
        ExecutionModel::TaskNV => within(&[shared], "maxTaskTotalMemorySize", "shared memory"),
        ExecutionModel::MeshNV => within(&[shared], "maxMeshTotalMemorySize", "shared memory"),
        _ => Ok(()),
    }
}

/// Blocks have a layout of their own, and share their memory. A driver may lay out the other
/// variables as in a storage buffer, with 32 bits for a Boolean.
fn bytes(stage: &Shader, class: StorageClass) -> u64 {
    let mut variables = stage.variables(class).peekable();
    if variables.peek().is_none() {
        return 0;
    }
    let sizes = sizes(stage);
    let (mut largest_block, mut end) = (0, 0);
    for variable in variables {
        if stage.module.has_decoration(variable.ty, Decoration::Block) {
            largest_block =
                largest_block.max(descriptors::end(stage, variable).unwrap_or(u32::MAX));
        } else {
            end = place(end, sizes.get(&variable.ty));
        }
    }
    end.max(largest_block.into())
}

#[derive(Clone, Copy)]
struct Size {
    bytes: u64,
    align: u64,
}

/// Where something ends that comes after `end`.
fn place(end: u64, size: Option<&Size>) -> u64 {
    size.map_or(end, |it| aligned(end, it.align).saturating_add(it.bytes))
}

fn aligned(bytes: u64, align: u64) -> u64 {
    bytes
        .checked_next_multiple_of(align.max(1))
        .unwrap_or(u64::MAX)
}

/// Of every type, in one sweep, since types can nest deeper than the stack.
fn sizes(stage: &Shader) -> FxHashMap<Id, Size> {
    let mut sizes: FxHashMap<Id, Size> = FxHashMap::default();
    for (_, ty) in stage.module.globals() {
        let part = ty.id(0).and_then(|it| sizes.get(&it));
        let count = (stage.integer(ty.id(1))).unwrap_or(ty.word(1).unwrap_or(0).into());
        let (bytes, align) = match (ty.op(), part) {
            (Op::TypeBool, _) => (4, 4),
            (Op::TypePointer | Op::TypeUntypedPointerKHR, _) => (8, 8),
            (Op::TypeInt | Op::TypeFloat, _) => [u64::from(ty.word(0).unwrap_or(0) / 8); 2].into(),
            (Op::TypeVector | Op::TypeVectorIdEXT, Some(lane)) => {
                let align = lane.align.saturating_mul(count.min(4).next_power_of_two());
                (lane.bytes.saturating_mul(count), align)
            }
            (Op::TypeMatrix | Op::TypeArray, Some(part)) => (
                aligned(part.bytes, part.align).saturating_mul(count),
                part.align,
            ),
            (Op::TypeStruct, _) => {
                let members = || ty.ids().map(|(_, it)| sizes.get(&it));
                let align = members().flatten().map(|it| it.align).max().unwrap_or(1);
                (aligned(members().fold(0, place), align), align)
            }
            _ => continue,
        };
        sizes.extend(ty.result.map(|id| (id, Size { bytes, align })));
    }
    sizes
}

/// By the formula in the specification's "Mesh Shader Output".
fn mesh_output(stage: &Shader, setup: &Setup) -> Result<u64, Unfit> {
    let outputs = varyings(Some(stage), StorageClass::Output)?;
    let total = |per_primitive, mode, granularity| {
        let own =
            (outputs.iter()).filter(|it| it.any(|marks| marks.per_primitive) == per_primitive);
        let (mut locations, mut built_ins) = (std::collections::BTreeSet::new(), 0);
        for varying in own {
            match varying.is_built_in() {
                true => built_ins += varying.shape.scalars().len(),
                false => locations.extend(varying.parts().iter().map(|part| part.location)),
            }
        }
        let copies = aligned(
            stage.mode(mode).unwrap_or(0).into(),
            setup.limit(granularity),
        );
        copies * 4 * (4 * locations.len() + built_ins) as u64
    };
    let vertices = total(
        false,
        ExecutionMode::OutputVertices,
        "meshOutputPerVertexGranularity",
    );
    let granularity = "meshOutputPerPrimitiveGranularity";
    Ok(vertices + total(true, ExecutionMode::OutputPrimitivesEXT, granularity))
}
