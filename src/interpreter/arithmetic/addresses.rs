//! What can be computed from a buffer's address without knowing its bits.

use spirv::Op;

use super::{Operands, Operation, Site};
use crate::interpreter::scalar::{Address, Kind, Qualifiers, Scalar};

/// One lane of the result, if it does not depend on the bits.
pub fn evaluate(site: &Site, operands: Operands, lane: usize) -> Option<Scalar> {
    use Scalar::{Address as At, Exact};
    let Operation::Core(op) = site.operation else {
        return None;
    };
    let (from, to) = (site.operands[0], site.result[0]);
    if op == Op::Bitcast && to.kind == Kind::Int {
        let cast = |address: Address, half| {
            At(Address {
                half,
                qualifiers: Qualifiers::default(),
                ..address
            })
        };
        let source = |lane| site.lane(operands, 0, lane);
        return match (
            from.bits,
            to.bits,
            source(lane * usize::from(to.bits) / usize::from(from.bits)),
        ) {
            (32, 32, At(address)) | (64, 64, At(address)) => Some(cast(address, address.half)),
            (64, 32, At(address)) => Some(cast(address, Some(lane as u8 % 2))),
            (32, 64, At(low))
                if low.half == Some(0) && source(2 * lane + 1) == cast(low, Some(1)) =>
            {
                Some(cast(low, None))
            }
            _ => None,
        };
    }
    if from.bits != 64 {
        return None;
    }
    let moved = |address: Address, by: u64| {
        At(Address {
            offset: address.offset.wrapping_add(by.cast_signed()),
            ..address
        })
    };
    let equal = |holds: bool| Exact((holds == (op == Op::IEqual)).into());
    Some(
        match (
            op,
            site.lane(operands, 0, lane),
            site.lane(operands, 1, lane),
        ) {
            (Op::IAdd, At(address), Exact(by)) | (Op::IAdd, Exact(by), At(address)) => {
                moved(address, by)
            }
            (Op::ISub, At(address), Exact(by)) => moved(address, by.wrapping_neg()),
            (Op::ISub, At(a), At(b)) if a.view == b.view => {
                Exact(a.offset.wrapping_sub(b.offset).cast_unsigned())
            }
            (Op::IEqual | Op::INotEqual, At(a), At(b))
                if a.view == b.view || a.offset | b.offset == 0 =>
            {
                equal((a.view, a.offset) == (b.view, b.offset))
            }
            (Op::IEqual | Op::INotEqual, At(address), Exact(0))
            | (Op::IEqual | Op::INotEqual, Exact(0), At(address))
                if address.offset >= 0 =>
            {
                equal(false)
            }
            _ => return None,
        },
    )
}
