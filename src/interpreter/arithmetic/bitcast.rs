//! Operations that give the same bits another type.

use spirv::{GlslStd450Op as Glsl, Op};

use super::integer::mask;
use super::shapes::signature;
use super::{Operands, Operation, Rule, Site, to_f64};
use crate::interpreter::scalar::{Kind, Scalar, Scalars, Shape};

pub(super) fn rule(operation: Operation) -> Option<Rule> {
    let is_bitcast = matches!(
        operation,
        Operation::Core(Op::Bitcast)
            | Operation::Glsl(Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32)
    );
    is_bitcast.then_some(Rule::Whole(fits, bitcast))
}

fn fits(site: &Site) -> bool {
    let size = |shape: Shape| {
        (shape.kind != Kind::Bool && shape.columns == 1)
            .then(|| u32::from(shape.bits) * u32::from(shape.rows))
    };
    signature(site, |result, [from]| {
        size(from).is_some() && size(from) == size(result)
    })
}

fn bitcast(site: &Site, operands: Operands) -> Scalars {
    let (from, to) = (site.operands[0], site.result[0]);
    if from == to {
        return site
            .lanes()
            .map(|lane| site.lane(operands, 0, lane))
            .collect();
    }
    let (from_bits, to_bits) = (usize::from(from.bits), usize::from(to.bits));
    let gather = |lane: usize| {
        let (mut bits, mut is_presumed) = (0, false);
        for offset in (0..to_bits).step_by(from_bits) {
            let start = lane * to_bits + offset;
            let source = site.lane(operands, 0, start / from_bits);
            let (source, is_fragile) = match from.kind {
                Kind::Float => site.bits_of(source, from.bits)?,
                _ => (site.exact(source)?, false),
            };
            is_presumed |= is_fragile;
            bits |= source >> (start % from_bits) << offset;
        }
        bits &= mask(to.bits);
        if site.flushes && to.kind == Kind::Float && to_bits < from_bits {
            is_presumed |= to_f64(bits, to.bits).abs() < site.format(to).smallest_normal();
        }
        Ok(Scalar::Exact(bits).presumed_if(is_presumed))
    };
    let lane = |lane| gather(lane).unwrap_or_else(Scalar::Undefined);
    site.lanes().map(lane).collect()
}
