//! Families of opcodes.

use spirv::Op;

use super::grammar;

/// The parts of a module, in their required order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    DebugText,
    Annotations,
    /// Types, constants, global variables and functions.
    Definitions,
}

pub trait OpExt: Copy {
    /// The name without `Op`.
    fn name(self) -> &'static str;
    fn section(self) -> Section;
    /// Unlike `Op::is_type`, this knows the vendors' types.
    fn declares_type(self) -> bool;
    /// Constants of every kind, specialisation constants included.
    fn declares_constant(self) -> bool;
    fn is_spec_constant(self) -> bool;
    fn is_variable(self) -> bool;
    fn is_terminator(self) -> bool;
    fn is_merge(self) -> bool;
    fn is_line(self) -> bool;
    fn is_name(self) -> bool;
    fn is_extended(self) -> bool;
    fn is_access_chain(self) -> bool;
    /// Whether it says something about its first operand and means nothing without it.
    fn describes_target(self) -> bool;
}

impl OpExt for Op {
    fn name(self) -> &'static str {
        grammar::lookup(self as u32).map_or("", |entry| entry.opname)
    }

    fn section(self) -> Section {
        match self {
            Op::Capability | Op::ConditionalCapabilityINTEL => Section::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Section::Extensions,
            Op::ExtInstImport => Section::Imports,
            Op::MemoryModel | Op::SamplerImageAddressingModeNV => Section::MemoryModel,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Section::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Section::ExecutionModes,
            op if op.is_debug() && !op.is_line() => Section::DebugText,
            op if op.is_annotation() => Section::Annotations,
            _ => Section::Definitions,
        }
    }

    fn declares_type(self) -> bool {
        self != Op::TypeForwardPointer && self.name().starts_with("Type")
    }

    fn declares_constant(self) -> bool {
        self.name().starts_with("Constant") || self.is_spec_constant()
    }

    fn is_spec_constant(self) -> bool {
        self.name().starts_with("SpecConstant")
    }

    fn is_variable(self) -> bool {
        matches!(self, Op::Variable | Op::UntypedVariableKHR)
    }

    fn is_terminator(self) -> bool {
        matches!(
            self,
            Op::Branch
                | Op::BranchConditional
                | Op::Switch
                | Op::Return
                | Op::ReturnValue
                | Op::Kill
                | Op::Unreachable
                | Op::TerminateInvocation
                | Op::IgnoreIntersectionKHR
                | Op::TerminateRayKHR
                | Op::EmitMeshTasksEXT
        )
    }

    fn is_merge(self) -> bool {
        matches!(self, Op::SelectionMerge | Op::LoopMerge)
    }

    fn is_line(self) -> bool {
        matches!(self, Op::Line | Op::NoLine)
    }

    fn is_name(self) -> bool {
        matches!(self, Op::Name | Op::MemberName)
    }

    fn is_extended(self) -> bool {
        matches!(self, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
    }

    fn is_access_chain(self) -> bool {
        matches!(
            self,
            Op::AccessChain
                | Op::InBoundsAccessChain
                | Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain
        )
    }

    fn describes_target(self) -> bool {
        matches!(
            self,
            Op::Name
                | Op::MemberName
                | Op::Decorate
                | Op::DecorateId
                | Op::DecorateString
                | Op::MemberDecorate
                | Op::MemberDecorateString
                | Op::MemberDecorateIdEXT
                | Op::ExecutionMode
                | Op::ExecutionModeId
                | Op::TypeForwardPointer
        )
    }
}
