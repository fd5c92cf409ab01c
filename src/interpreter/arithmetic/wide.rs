//! Integer operations that compute in more bits than their operands have.

use spirv::Op;

use super::integer::{mask, sign_extend};
use super::shapes::{is, vector};
use super::{Operands, Operation, Rule, Site, scalar};
use crate::interpreter::Undefined;
use crate::interpreter::scalar::{Kind, Origin, Scalars, Shape};

pub(super) fn rule(operation: Operation) -> Option<Rule> {
    let Operation::Core(op) = operation else {
        return None;
    };
    let pair = |function| Rule::Whole(fits_pair, function);
    let plain = |function| Rule::Whole(|site| fits_dot(site, 0), function);
    let accumulating = |function| Rule::Whole(|site| fits_dot(site, 1), function);
    Some(match op {
        Op::IAddCarry => pair(|site, x| halves(site, x, false, i128::wrapping_add)),
        // The borrow is 1, not -1.
        Op::ISubBorrow => pair(|site, x| {
            halves(site, x, false, |a, b| {
                a - b + (i128::from(a < b) << (site.result[0].bits + 1))
            })
        }),
        Op::UMulExtended => pair(|site, x| halves(site, x, false, i128::wrapping_mul)),
        Op::SMulExtended => pair(|site, x| halves(site, x, true, i128::wrapping_mul)),
        Op::SDot => plain(dot::<true, true>),
        Op::UDot => plain(dot::<false, false>),
        Op::SUDot => plain(dot::<true, false>),
        Op::SDotAccSat => accumulating(dot::<true, true>),
        Op::UDotAccSat => accumulating(dot::<false, false>),
        Op::SUDotAccSat => accumulating(dot::<true, false>),
        _ => return None,
    })
}

fn fits_pair(site: &Site) -> bool {
    matches!(site.result[..], [low, high] if is(low, Kind::Int) && low == high && site.operands == site.result)
}

fn fits_dot(site: &Site, accumulators: usize) -> bool {
    let (&[result], [a, b, rest @ ..]) = (&site.result[..], &site.operands[..]) else {
        return false;
    };
    result == vector(Kind::Int, result.bits, 1)
        && is(*a, Kind::Int)
        && a == b
        && (a.rows > 1 || a.bits == 32)
        && rest.len() == accumulators
        && rest.iter().all(|&accumulator| accumulator == result)
}

fn extend(value: u64, bits: u8, signed: bool) -> i128 {
    if signed {
        sign_extend(value, bits).into()
    } else {
        (value & mask(bits)).into()
    }
}

/// The low halves of all lanes, and then the high halves.
fn halves(
    site: &Site,
    operands: Operands,
    signed: bool,
    function: impl Fn(i128, i128) -> i128,
) -> Scalars {
    let bits = site.result[0].bits;
    let half = |lane, shift: u8| {
        let operand = |operand| {
            Ok(extend(
                site.exact(site.lane(operands, operand, lane))?,
                bits,
                signed,
            ))
        };
        Ok((function(operand(0)?, operand(1)?) >> shift) as u64 & mask(bits))
    };
    let low = site.lanes().map(|lane| half(lane, 0));
    low.chain(site.lanes().map(|lane| half(lane, bits)))
        .map(scalar)
        .collect()
}

fn dot<const FIRST_SIGNED: bool, const SECOND_SIGNED: bool>(
    site: &Site,
    operands: Operands,
) -> Scalars {
    smallvec::smallvec![scalar(dot_product(
        site,
        operands,
        [FIRST_SIGNED, SECOND_SIGNED]
    ))]
}

fn dot_product(site: &Site, operands: Operands, signed: [bool; 2]) -> Result<u64, Origin> {
    // A scalar operand is four packed bytes.
    let is_packed = site.operands[0].rows == 1;
    let Shape { bits, rows, .. } = if is_packed {
        vector(Kind::Int, 8, 4)
    } else {
        site.operands[0]
    };
    let factor = |operand: usize, lane: usize| {
        let value = site.exact(site.lane(operands, operand, lane))?;
        let value = if is_packed {
            value >> (8 * lane)
        } else {
            value
        };
        Ok(extend(value, bits, signed[operand]))
    };
    let width = site.result[0].bits;
    // The least and greatest sums that any order of addition meets.
    let (mut sum, mut least, mut greatest) = (0_i128, 0_i128, 0_i128);
    for lane in 0..rows.into() {
        let (a, b) = (factor(0, lane)?, factor(1, lane)?);
        sum = sum.wrapping_add(a.wrapping_mul(b));
        least = least.saturating_add(a.saturating_mul(b).min(0));
        greatest = greatest.saturating_add(a.saturating_mul(b).max(0));
    }
    if site.operands.len() == 3 {
        let min = if signed[0] { -1 << (width - 1) } else { 0 };
        let max = min + i128::from(mask(width));
        // Only the last addition saturates.
        if least < min || greatest > max {
            return Err(site.origin(Undefined::Domain));
        }
        let accumulator = site.exact(site.lane(operands, 2, 0))?;
        sum = (sum + extend(accumulator, width, signed[0])).clamp(min, max);
    }
    Ok(sum as u64 & mask(width))
}
