//! Why no pipeline can be planned.

use spirv::ExecutionModel;

use super::{Binding, DescriptorKind};
use crate::ir::ParseError;
use crate::khronos::ToolError;

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("a stage is not a SPIR-V module: {0}")]
    Parse(#[from] ParseError),
    #[error("a module has no entry point")]
    NoEntryPoint,
    #[error("the module has no entry point called {name:?}; it has {known:?}")]
    UnknownEntryPoint { name: String, known: Vec<String> },
    #[error("a Vulkan pipeline has no {0:?} stage")]
    UnsupportedStage(ExecutionModel),
    #[error("one pipeline cannot hold both a {0:?} stage and a {1:?} stage")]
    StageClash(ExecutionModel, ExecutionModel),
    #[error("set {set}, binding {binding} is used as both {first:?} and {second:?}")]
    DescriptorClash {
        set: u32,
        binding: u32,
        first: DescriptorKind,
        second: DescriptorKind,
    },
    #[error("the resource %{0} lacks a DescriptorSet or a Binding")]
    Unbound(u32),
    #[error("the variable %{0} has a type that Vulkan does not allow there, or that is too large")]
    UnsupportedType(u32),
    #[error("no device has the {0} {1}")]
    TooHigh(&'static str, u32),
    #[error("the length of the array type %{0} cannot be worked out")]
    UnknownLength(u32),
    #[error("specialisation constant {id} is {expected}, which {value:?} is not")]
    SpecValue {
        id: u32,
        value: String,
        expected: String,
    },
    #[error("specialisation constant {id} takes {expected} bytes, not {given}")]
    SpecSize {
        id: u32,
        expected: usize,
        given: usize,
    },
    #[error("the image at {binding} does not fit the shader, which takes {demand}")]
    ImageMisfit { binding: Binding, demand: String },
    #[error("a run does not support {0}")]
    NotSupplied(String),
    #[error("cannot assemble a part of the pipeline: {0}")]
    Tool(#[from] ToolError),
}
