//! The sizes in a stage that a device puts limits on.

use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::Shader;
use super::shape::{Marks, Scalar, Shape};
use super::varyings::varyings;

/// What cannot be worked out counts as nothing, and is left to the driver.
#[derive(Clone, Debug)]
pub struct Demands {
    pub model: ExecutionModel,
    /// Once specialised.
    pub workgroup_size: Option<[u32; 3]>,
    /// One more than the last location used.
    pub input_locations: u32,
    pub output_locations: u32,
}

impl Demands {
    pub(super) fn of(shader: &Shader) -> Self {
        let locations = |class| {
            let all = varyings(Some(shader), class).unwrap_or_default();
            let located = all.iter().filter(|varying| !varying.is_built_in());
            located
                .map(|it| end(&it.shape, it.marks, 0))
                .max()
                .unwrap_or(0)
        };
        Demands {
            model: shader.model,
            workgroup_size: workgroup_size(shader),
            input_locations: locations(StorageClass::Input),
            output_locations: locations(StorageClass::Output),
        }
    }
}

/// The built-in constant overrides the execution modes.
fn workgroup_size(shader: &Shader) -> Option<[u32; 3]> {
    let module = &shader.module;
    let built_in = module.globals().map(|(_, it)| it).find(|it| {
        let kind = || module.decoration_value(it.result?, None, Decoration::BuiltIn);
        matches!(it.op(), Op::ConstantComposite | Op::SpecConstantComposite)
            && kind() == Some(BuiltIn::WorkgroupSize as u32)
    });
    let mode = |op, mode| shader.mode_instruction(op, mode);
    let value = |id| u32::try_from(*shader.integers.get(&id?)?).ok();
    let [x, y, z] = if let Some(constant) = built_in {
        [0, 1, 2].map(|index| value(constant.id(index)))
    } else if let Some(ids) = mode(Op::ExecutionModeId, ExecutionMode::LocalSizeId) {
        [2, 3, 4].map(|index| value(ids.id(index)))
    } else {
        let literals = mode(Op::ExecutionMode, ExecutionMode::LocalSize)?;
        [2, 3, 4].map(|index| literals.word(index))
    };
    Some([x?, y?, z?])
}

/// The location after a value that starts at `next`, unless its marks say otherwise.
fn end(shape: &Shape, marks: Marks, next: u32) -> u32 {
    let start = marks.location.unwrap_or(next);
    match shape {
        Shape::Vector(Scalar::Number(_, 64), 3..) => start.saturating_add(2),
        Shape::Scalar(_) | Shape::Vector(..) => start.saturating_add(1),
        Shape::Matrix(part, count) | Shape::Array(part, count) => {
            start.saturating_add(end(part, Marks::default(), 0).saturating_mul(*count))
        }
        Shape::Struct { members, .. } => {
            let ends = members.iter().scan(start, |next, (member, marks)| {
                *next = end(member, *marks, *next);
                Some(*next)
            });
            ends.max().unwrap_or(start)
        }
    }
}
