//! What `RelaxedPrecision` may do to a 32-bit value that is only moved or stored.

use super::Undefined;
use super::arithmetic::{to_f64, within};
use super::pure::undefined;
use super::scalar::Scalar;
use crate::pipeline::Numeric;

const SMALLEST: f64 = 1.0 / LARGEST;
const LARGEST: f64 = 16384.0;

pub fn relax(value: Scalar, numeric: Numeric, at: u32) -> Scalar {
    let lost = undefined(at, Undefined::RelaxedRange);
    let (nominal, low, high) = match (value, numeric) {
        (Scalar::Exact(bits), Numeric::Signed) if i16::try_from(bits as i32).is_err() => {
            return lost;
        }
        (Scalar::Exact(0x1_0000..), Numeric::Unsigned) => return lost,
        (Scalar::Exact(bits), Numeric::Float) => [to_f64(bits, 32); 3].into(),
        (Scalar::Rounded { bits, low, high }, _) => (to_f64(bits, 32), low, high),
        _ => return value,
    };
    if !(-LARGEST <= low && high <= LARGEST) {
        return lost;
    }
    match (round_down(low), -round_down(-high)) {
        same if same == (low, high) => value,
        (low, high) => within(nominal, low, high, 32),
    }
}

/// To a normal half float or zero. Doing so again changes nothing, so moves add up to no error.
fn round_down(value: f64) -> f64 {
    let unit = match value.abs() < SMALLEST {
        true => SMALLEST,
        false => f64::from_bits(value.to_bits() & f64::INFINITY.to_bits()) / 1024.0,
    };
    (value / unit).floor() * unit
}
