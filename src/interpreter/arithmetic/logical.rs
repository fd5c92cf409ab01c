//! Operations on Booleans.

use spirv::Op;

use super::shapes::{BOOL, is, signature, uniform};
use super::{Operands, Operation, Rule, Site};
use crate::interpreter::scalar::{Kind, Scalar, Scalars};

pub(super) fn rule(operation: Operation) -> Option<Rule> {
    let Operation::Core(op) = operation else {
        return None;
    };
    let unary = |site: &Site| uniform::<1>(site, Kind::Bool);
    let binary = |site: &Site| uniform::<2>(site, Kind::Bool);
    let reduction =
        |site: &Site| signature(site, |result, [a]| result == BOOL && is(a, Kind::Bool));
    Some(match op {
        Op::LogicalNot => Rule::Integer(unary, |x| Ok(!x.unsigned[0])),
        Op::LogicalEqual => Rule::Integer(binary, |x| Ok(!(x.unsigned[0] ^ x.unsigned[1]))),
        Op::LogicalNotEqual => Rule::Integer(binary, |x| Ok(x.unsigned[0] ^ x.unsigned[1])),
        Op::LogicalAnd => Rule::Whole(binary, pairs::<false>),
        Op::LogicalOr => Rule::Whole(binary, pairs::<true>),
        Op::All => Rule::Whole(reduction, across::<false>),
        Op::Any => Rule::Whole(reduction, across::<true>),
        _ => return None,
    })
}

fn pairs<const DECISIVE: bool>(site: &Site, operands: Operands) -> Scalars {
    let pair = |lane| (0..2).map(move |operand| site.lane(operands, operand, lane));
    site.lanes()
        .map(|lane| decide(pair(lane), DECISIVE))
        .collect()
}

fn across<const DECISIVE: bool>(site: &Site, operands: Operands) -> Scalars {
    let lanes = (0..site.operands[0].rows.into()).map(|lane| site.lane(operands, 0, lane));
    smallvec::smallvec![decide(lanes, DECISIVE)]
}

/// One `decisive` value settles the result, even beside undefined ones.
fn decide(values: impl Iterator<Item = Scalar>, decisive: bool) -> Scalar {
    let mut undefined = None;
    for value in values {
        match value {
            Scalar::Exact(bits) if (bits != 0) == decisive => {
                return Scalar::Exact(decisive.into());
            }
            Scalar::Exact(_) => {}
            _ => undefined = undefined.or(Some(value)),
        }
    }
    undefined.unwrap_or(Scalar::Exact((!decisive).into()))
}
