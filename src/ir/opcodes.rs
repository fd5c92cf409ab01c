//! Families of opcodes.

use std::sync::LazyLock;

use spirv::Op;

use super::grammar;

/// What is asked of nearly every instruction in every edit, and is slow to work out.
#[derive(Clone, Copy)]
struct Facts {
    op: Op,
    declares_type: bool,
    declares_constant: bool,
    is_spec_constant: bool,
}

impl Facts {
    fn of(opcode: u32) -> Self {
        let op = Op::from_u32(opcode).unwrap_or(Op::Nop);
        let is_spec_constant = op.name().starts_with("SpecConstant");
        Self {
            op,
            declares_type: op != Op::TypeForwardPointer && op.name().starts_with("Type"),
            declares_constant: op.name().starts_with("Constant") || is_spec_constant,
            is_spec_constant,
        }
    }
}

#[inline]
fn facts(opcode: u32) -> Facts {
    static TABLE: LazyLock<Vec<Facts>> = LazyLock::new(|| (0..8192).map(Facts::of).collect());
    TABLE
        .get(opcode as usize)
        .copied()
        .unwrap_or_else(|| Facts::of(opcode))
}

/// An opcode that the grammar lacks reads as `OpNop`.
#[inline]
pub fn op(opcode: u16) -> Op {
    facts(opcode.into()).op
}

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
        facts(self as u32).declares_type
    }

    fn declares_constant(self) -> bool {
        facts(self as u32).declares_constant
    }

    fn is_spec_constant(self) -> bool {
        facts(self as u32).is_spec_constant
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
