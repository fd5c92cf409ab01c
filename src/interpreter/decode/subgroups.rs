//! Subgroup operations.

use spirv::{GlslStd450Op as Glsl, GroupOperation, Op, Scope};

use super::{Decoded, Decoder, Malformed, Refusal, Value, require};
use crate::interpreter::arithmetic::{self, Site, from_f64};
use crate::interpreter::program::Action;
use crate::interpreter::scalar::{Kind, Scalar, Shape};
use crate::interpreter::subgroup::{Collective, Fold, Operation, Partner};
use crate::ir::{Instruction, OpExt};

/// Whether it takes a scope. Those of the older extensions do not.
pub fn collective_has_scope(op: Op) -> Option<bool> {
    use Op::*;
    match op {
        SubgroupBallotKHR | SubgroupFirstInvocationKHR | SubgroupReadInvocationKHR => Some(false),
        SubgroupAllKHR | SubgroupAnyKHR | SubgroupAllEqualKHR => Some(false),
        GroupNonUniformRotateKHR => Some(true),
        _ => (GroupNonUniformElect..=GroupNonUniformQuadSwap)
            .contains(&op)
            .then_some(true),
    }
}

impl Decoder<'_> {
    pub(super) fn collective(
        &mut self,
        it: &Instruction,
        result: Value,
        has_scope: bool,
    ) -> Decoded {
        use Op::*;
        let op = it.op();
        if self.is_fragment() {
            // Nothing says which pixels share a subgroup.
            if !matches!(op, GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap) {
                return Err(Refusal::unsupported(format!(
                    "Op{} in a fragment shader",
                    op.name()
                )));
            }
            self.program.has_derivatives = true;
        }
        require(!has_scope || self.scope(it.id(0))? == Scope::Subgroup)?;
        let extent = it.operands.get(1).filter(|it| it.id().is_none());
        let extent = extent.and_then(|it| GroupOperation::from_u32(it.word()));
        let first = usize::from(has_scope) + usize::from(extent.is_some());
        let value = match op {
            GroupNonUniformElect => result,
            _ => self.operand(it, first)?,
        };
        let shapes = [result, value].map(|it| self.types[it.ty].shape.filter(|it| it.columns == 1));
        let [Some(gives), Some(takes)] = shapes else {
            return Err(Malformed);
        };
        let cluster =
            |index: usize| match it.id(index).map(|id| self.known(Some(id))).transpose()? {
                Some(size) if !size.is_power_of_two() => Err(Malformed),
                size => Ok(size),
            };
        let is_flag = |shape: Shape| (shape.kind, shape.rows) == (Kind::Bool, 1);
        let is_mask = |shape: Shape| (shape.kind, shape.bits, shape.rows) == (Kind::Int, 32, 4);
        let counts = is_mask(takes) && (gives.kind, gives.rows) == (Kind::Int, 1);
        let read = |partner| (Operation::Read(partner), gives == takes);
        let (operation, fits) = match op {
            GroupNonUniformElect => (Operation::Elect, is_flag(gives)),
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                let equal = match takes.kind {
                    Kind::Bool => LogicalEqual,
                    Kind::Int => IEqual,
                    Kind::Float => FOrdEqual,
                };
                let site = self.pairwise(it, arithmetic::Operation::Core(equal), gives, takes)?;
                (Operation::AllEqual(site), is_flag(gives))
            }
            GroupNonUniformBallot | SubgroupBallotKHR => {
                (Operation::Ballot, is_flag(takes) && is_mask(gives))
            }
            GroupNonUniformInverseBallot => {
                (Operation::InverseBallot, is_mask(takes) && is_flag(gives))
            }
            GroupNonUniformBallotBitExtract => {
                (Operation::BitExtract, is_mask(takes) && is_flag(gives))
            }
            GroupNonUniformBallotBitCount => {
                (Operation::BitCount(extent.ok_or(Malformed)?), counts)
            }
            GroupNonUniformBallotFindLSB => (Operation::FindLowest, counts),
            GroupNonUniformBallotFindMSB => (Operation::FindHighest, counts),
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => read(Partner::First),
            GroupNonUniformBroadcast | SubgroupReadInvocationKHR => read(Partner::Broadcast),
            GroupNonUniformShuffle => read(Partner::Shuffle),
            GroupNonUniformShuffleXor => read(Partner::Xor),
            GroupNonUniformShuffleUp => read(Partner::Up),
            GroupNonUniformShuffleDown => read(Partner::Down),
            GroupNonUniformQuadBroadcast => read(Partner::QuadBroadcast),
            GroupNonUniformQuadSwap => read(Partner::QuadSwap),
            GroupNonUniformRotateKHR => read(Partner::Rotate(cluster(first + 2)?)),
            _ => {
                use GroupOperation::*;
                let (extent, cluster) = (extent.unwrap_or(Reduce), cluster(first + 1)?);
                if !matches!(
                    extent,
                    Reduce | InclusiveScan | ExclusiveScan | ClusteredReduce
                ) {
                    return Err(Refusal::unsupported("partitioned subgroup operations"));
                }
                let (operation, identity) = joining(op, takes).ok_or(Malformed)?;
                let fold = Fold {
                    site: self.pairwise(it, operation, takes, takes)?,
                    identity,
                    extent,
                    cluster,
                };
                (
                    Operation::Fold(fold),
                    gives == takes && cluster.is_some() == (extent == ClusteredReduce),
                )
            }
        };
        require(fits)?;
        let index = match operation {
            Operation::Read(Partner::First) => self.literal(Scalar::Exact(0))?.start,
            Operation::Read(_) | Operation::BitExtract => {
                self.index(it.id(first + 1), None)?.register
            }
            _ => 0,
        };
        let collective = Collective {
            operation,
            value: value.span,
            index,
        };
        self.emit(result.span, Action::Collective(Box::new(collective)));
        Ok(())
    }

    /// An operation on one lane of each of two values.
    fn pairwise(
        &self,
        it: &Instruction,
        operation: arithmetic::Operation,
        gives: Shape,
        takes: Shape,
    ) -> Decoded<Site> {
        let [gives, takes] = [gives, takes].map(|shape| Shape { rows: 1, ..shape });
        self.site_of(it, operation, vec![gives], vec![takes; 2])
    }
}

/// What a reduction joins values with, and what it gives for none.
fn joining(op: Op, Shape { bits, kind, .. }: Shape) -> Option<(arithmetic::Operation, u64)> {
    use Op::*;
    use arithmetic::Operation::{Core, Glsl as Extended};
    let ones = u64::MAX >> (64 - bits);
    let float = |value| (kind == Kind::Float).then(|| from_f64(value, bits));
    Some(match op {
        GroupNonUniformIAdd => (Core(IAdd), 0),
        GroupNonUniformIMul => (Core(IMul), 1),
        GroupNonUniformFAdd => (Core(FAdd), 0),
        GroupNonUniformFMul => (Core(FMul), float(1.0)?),
        GroupNonUniformSMin => (Extended(Glsl::SMin), ones >> 1),
        GroupNonUniformUMin => (Extended(Glsl::UMin), ones),
        GroupNonUniformFMin => (Extended(Glsl::FMin), float(f64::INFINITY)?),
        GroupNonUniformSMax => (Extended(Glsl::SMax), ones ^ ones >> 1),
        GroupNonUniformUMax => (Extended(Glsl::UMax), 0),
        GroupNonUniformFMax => (Extended(Glsl::FMax), float(f64::NEG_INFINITY)?),
        GroupNonUniformBitwiseAnd => (Core(BitwiseAnd), ones),
        GroupNonUniformBitwiseOr => (Core(BitwiseOr), 0),
        GroupNonUniformBitwiseXor => (Core(BitwiseXor), 0),
        GroupNonUniformLogicalAnd | GroupNonUniformAll | SubgroupAllKHR => (Core(LogicalAnd), 1),
        GroupNonUniformLogicalOr | GroupNonUniformAny | SubgroupAnyKHR => (Core(LogicalOr), 0),
        GroupNonUniformLogicalXor => (Core(LogicalNotEqual), 0),
        _ => return None,
    })
}
