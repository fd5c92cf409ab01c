//! Operations that give the same bits another type.

use spirv::{GlslStd450Op as Glsl, Op};

use super::integer::mask;
use super::shapes::signature;
use super::{Operands, Operation, Rule, Site, scalar};
use crate::interpreter::scalar::{Kind, Scalars, Shape};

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
        let mut bits = 0;
        for offset in (0..to_bits).step_by(from_bits) {
            let start = lane * to_bits + offset;
            let source = site.exact(site.lane(operands, 0, start / from_bits))?;
            bits |= source >> (start % from_bits) << offset;
        }
        Ok(bits & mask(to.bits))
    };
    site.lanes().map(|lane| scalar(gather(lane))).collect()
}
