//! How a workgroup is divided into subgroups, and a shader that asks a device.

use std::collections::BTreeSet;

use spirv::{BuiltIn, Decoration, Op, Scope};

use super::{Binding, Inputs, Results};
use crate::analysis::Analysis;
use crate::ir::OpExt;
use crate::khronos::{ToolError, Tools};

/// A ballot has no room for more.
pub const LARGEST_SUBGROUP: u32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seat {
    pub subgroup: u32,
    pub lane: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subgroups {
    pub workgroup_size: [u32; 3],
    pub size: u32,
    pub count: u32,
    /// By `LocalInvocationIndex`.
    pub seats: Vec<Seat>,
}

const ANSWERS: Binding = Binding {
    set: 0,
    binding: 0,
    element: 0,
};

impl Subgroups {
    /// Each subgroup is filled before the next.
    pub fn in_order(workgroup_size: [u32; 3], size: u32) -> Self {
        let invocations: u32 = workgroup_size.iter().product();
        let seat = |index| Seat {
            subgroup: index / size,
            lane: index % size,
        };
        Self {
            workgroup_size,
            size,
            count: invocations.div_ceil(size),
            seats: (0..invocations).map(seat).collect(),
        }
    }

    /// Whether anything in the module could tell one division from another.
    pub fn matter_to(module: &Analysis) -> bool {
        use BuiltIn::*;
        module.iter().any(|(_, it)| match it.op() {
            Op::ControlBarrier => {
                it.id(0).and_then(|id| module.small_integer(id)) != Some(Scope::Workgroup as u32)
            }
            Op::Decorate if it.decoration() == Some(Decoration::BuiltIn) => matches!(
                it.word(2).and_then(BuiltIn::from_u32),
                Some(
                    SubgroupSize
                        | NumSubgroups
                        | SubgroupId
                        | SubgroupLocalInvocationId
                        | SubgroupEqMask
                        | SubgroupGeMask
                        | SubgroupGtMask
                        | SubgroupLeMask
                        | SubgroupLtMask
                )
            ),
            op => {
                op >= Op::GroupNonUniformElect
                    && ["GroupNonUniform", "Subgroup"]
                        .iter()
                        .any(|it| op.name().starts_with(it))
            }
        })
    }

    /// A shader in which each invocation writes down where it sits, and the inputs to run it on.
    pub fn question(
        [x, y, z]: [u32; 3],
        subgroup_size: Option<u32>,
        tools: &Tools,
    ) -> Result<(Vec<u32>, Inputs), ToolError> {
        const ASKED: [&str; 5] = [
            "SubgroupId",
            "SubgroupLocalInvocationId",
            "SubgroupSize",
            "NumSubgroups",
            "LocalInvocationIndex",
        ];
        let each = |line: fn(&str) -> String| ASKED.map(line).join("\n");
        let text = format!(
            "; Version: 1.3
            OpCapability Shader
            OpCapability GroupNonUniform
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main \"main\" %{}
            OpExecutionMode %main LocalSize {x} {y} {z}
            {}
            OpDecorate %rows ArrayStride 16
            OpMemberDecorate %Answers 0 Offset 0
            OpDecorate %Answers Block
            OpDecorate %answers DescriptorSet 0
            OpDecorate %answers Binding 0
            %void = OpTypeVoid
            %signature = OpTypeFunction %void
            %uint = OpTypeInt 32 0
            %zero = OpConstant %uint 0
            %row = OpTypeVector %uint 4
            %rows = OpTypeRuntimeArray %row
            %Answers = OpTypeStruct %rows
            %to_answers = OpTypePointer StorageBuffer %Answers
            %to_row = OpTypePointer StorageBuffer %row
            %to_input = OpTypePointer Input %uint
            %answers = OpVariable %to_answers StorageBuffer
            {}
            %main = OpFunction %void None %signature
            %entry = OpLabel
            {}
            %own = OpCompositeConstruct %row %own_{}
            %place = OpAccessChain %to_row %answers %zero %own_LocalInvocationIndex
            OpStore %place %own
            OpReturn
            OpFunctionEnd",
            ASKED.join(" %"),
            each(|name| format!("OpDecorate %{name} BuiltIn {name}")),
            each(|name| format!("%{name} = OpVariable %to_input Input")),
            each(|name| format!("%own_{name} = OpLoad %uint %{name}")),
            ASKED[..4].join(" %own_"),
        );
        let inputs = Inputs {
            subgroup_size,
            buffers: [(ANSWERS.into(), vec![0; 16 * (x * y * z) as usize])].into(),
            ..Inputs::default()
        };
        Ok((tools.assemble(&text)?, inputs))
    }

    /// `None` if the answer to [`Self::question`] is no division that Vulkan allows.
    pub fn from_answer(workgroup_size: [u32; 3], results: &Results) -> Option<Self> {
        let rows: Vec<[u32; 4]> =
            bytemuck::pod_collect_to_vec(results.buffers.get(&ANSWERS.into())?);
        let &[_, _, size, count] = rows.first()?;
        let seats = Vec::from_iter(
            rows.iter()
                .map(|&[subgroup, lane, ..]| Seat { subgroup, lane }),
        );
        let is_sound = size.is_power_of_two()
            && size <= LARGEST_SUBGROUP
            && rows.len() == workgroup_size.iter().product::<u32>() as usize
            && rows
                .iter()
                .all(|row| row[2..] == [size, count] && row[0] < count && row[1] < size)
            && BTreeSet::from_iter(&seats).len() == seats.len();
        is_sound.then_some(Self {
            workgroup_size,
            size,
            count,
            seats,
        })
    }
}
