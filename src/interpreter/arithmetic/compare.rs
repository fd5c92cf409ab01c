//! Comparisons of floats. No operand is a NaN, so the ordered and unordered forms are the same.

use spirv::Op;

use super::interval::Interval;
use super::shapes::{comparison, conversion};
use super::{Operands, Operation, Rule, Site, scalar};
use crate::interpreter::Undefined;
use crate::interpreter::scalar::{Kind, Scalars};

pub(super) fn rule(operation: Operation) -> Option<Rule> {
    let Operation::Core(op) = operation else {
        return None;
    };
    let function = match op {
        Op::FOrdEqual | Op::FUnordEqual => compare::<false, true, false>,
        Op::FOrdNotEqual | Op::FUnordNotEqual => compare::<true, false, true>,
        Op::FOrdLessThan | Op::FUnordLessThan => compare::<true, false, false>,
        Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => compare::<true, true, false>,
        Op::FOrdGreaterThan | Op::FUnordGreaterThan => compare::<false, false, true>,
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => compare::<false, true, true>,
        Op::IsNan | Op::IsInf => {
            return Some(Rule::Whole(
                |site| conversion(site, Kind::Float, Kind::Bool),
                is_special,
            ));
        }
        _ => return None,
    };
    Some(Rule::Whole(|site| comparison(site, Kind::Float), function))
}

/// The parameters are the results for each order of the operands.
fn compare<const LESS: bool, const EQUAL: bool, const GREATER: bool>(
    site: &Site,
    operands: Operands,
) -> Scalars {
    let decide = |a: Interval, b: Interval| {
        let orders = [
            (a.low < b.high, LESS),
            (a.low <= b.high && b.low <= a.high, EQUAL),
            (a.high > b.low, GREATER),
        ];
        match [true, false].map(|result| orders.contains(&(true, result))) {
            [true, true] => Err(site.origin(Undefined::Rounding)),
            [holds, _] => Ok(holds.into()),
        }
    };
    let lane = |lane| {
        decide(
            site.real(operands, 0, lane).value?,
            site.real(operands, 1, lane).value?,
        )
    };
    site.lanes().map(lane).map(scalar).collect()
}

/// A driver may assume that the answer is no, so a yes is never defined.
fn is_special(site: &Site, operands: Operands) -> Scalars {
    site.lanes()
        .map(|lane| scalar(site.real(operands, 0, lane).value.map(|_| 0)))
        .collect()
}
