//! Interval arithmetic: every value that a conforming driver may compute for a float.
//!
//! An interval also holds the infinitely precise result, so it covers a driver that fuses two
//! operations or keeps extra bits between them.

use std::ops::{Add, Div, Mul, Neg, Sub};

use smallvec::SmallVec;

use super::format::{Format, bit_span, from_f64, significant_bits, to_f64};
use super::interval::Interval;
use super::{bounds_of, within};
use crate::interpreter::Undefined;
use crate::interpreter::scalar::{Origin, Scalar};

pub type Reals = SmallVec<[Real; 4]>;

/// A float in the middle of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Real {
    pub format: Format,
    /// Finite, if it is defined.
    pub value: Result<Interval, Origin>,
}

impl Real {
    /// Lets denormals be flushed, and refuses what may overflow.
    pub fn new(
        Interval {
            likely,
            mut low,
            mut high,
        }: Interval,
        format: Format,
    ) -> Self {
        let largest = format.largest();
        if !(low >= -largest && high <= largest && likely.is_finite()) {
            let cause = if format.relaxed {
                Undefined::RelaxedRange
            } else {
                Undefined::NotFinite
            };
            return Self {
                format,
                value: Err(format.origin(cause)),
            };
        }
        if low < format.smallest_normal() {
            low = low.min(0.0);
        }
        if high > -format.smallest_normal() {
            high = high.max(0.0);
        }
        let likely = to_f64(from_f64(likely, format.width), format.width)
            .max(low)
            .min(high);
        Self {
            format,
            value: Ok(Interval { likely, low, high }),
        }
    }

    /// A precise result, rounded up or down if the format cannot hold it.
    pub fn rounded(value: Interval, format: Format) -> Self {
        let fits = significant_bits(value.low) <= format.precision()
            && (value.is_zero() || value.low.abs() >= format.smallest_normal());
        if value.is_point() && fits {
            return Self::new(value, format);
        }
        Self::new(value.blur(format.epsilon(), format), format)
    }

    pub fn read(scalar: Scalar, format: Format) -> Self {
        let value = match bounds_of(scalar, format.width) {
            Ok(value) => value,
            value => return Self { format, value },
        };
        if format.relaxed {
            Self::rounded(value, format)
        } else {
            Self::new(value, format)
        }
    }

    pub fn scalar(self) -> Scalar {
        match self.value {
            Ok(Interval { likely, low, high }) => within(likely, low, high, self.format.width),
            Err(origin) => Scalar::Undefined(origin),
        }
    }

    pub fn constant(self, value: f64) -> Self {
        Self::rounded(Interval::point(value), self.format)
    }

    pub fn undefined(self, cause: Undefined) -> Self {
        Self {
            value: Err(self.format.origin(cause)),
            ..self
        }
    }

    pub fn then(self, next: impl FnOnce(Interval) -> Self) -> Self {
        self.value.map_or(self, next)
    }

    pub fn both(self, other: Self, next: impl FnOnce(Interval, Interval) -> Self) -> Self {
        self.then(|a| other.then(|b| next(a, b)))
    }

    /// For an operation that needs no rounding.
    pub fn exactly(self, value: Interval) -> Self {
        Self::new(value, self.format)
    }

    /// For an operation that may be off by `ulps` units in the last place.
    pub fn roughly(self, value: Interval, ulps: f64) -> Self {
        self.exactly(value.blur(ulps * self.format.listed_epsilon(), self.format))
    }

    /// Whichever of the two a driver likes. The first is likelier.
    pub fn or(self, other: Self) -> Self {
        self.both(other, |a, b| self.exactly(a.join(b)))
    }

    /// Where Vulkan derives a precision from a formula, its error may fall on either side.
    pub fn inherited(self) -> Self {
        self.then(|Interval { likely, low, high }| {
            let mirrored = [low, high].map(|bound| likely + (likely - bound));
            self.or(self.exactly(Interval::spanning(likely, mirrored)))
        })
    }

    /// Undefined unless the value is in a `domain` that has no gap.
    pub fn require(self, domain: impl Fn(f64) -> bool) -> Self {
        self.then(|value| {
            match (
                domain(value.low) && domain(value.high),
                domain(value.likely),
            ) {
                (true, _) => self,
                (false, true) => self.undefined(Undefined::Rounding),
                (false, false) => self.undefined(Undefined::Domain),
            }
        })
    }

    /// For a function that only rises or only falls, and needs no rounding.
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        self.then(|value| self.exactly(value.map(function)))
    }

    /// The same with two arguments.
    pub fn combine(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        self.both(other, |a, b| self.exactly(a.combine(b, function)))
    }

    /// The value, if all drivers agree on it.
    pub fn point(self) -> Result<f64, Origin> {
        match self.value? {
            value if value.is_point() => Ok(value.low),
            _ => Err(self.format.origin(Undefined::Rounding)),
        }
    }

    /// Never negative, which a product of two intervals cannot know.
    pub fn square(self) -> Self {
        (self * self).map(|square| square.max(0.0))
    }

    /// The sum in any order. `terms` must not be empty.
    pub fn sum(terms: &[Self]) -> Self {
        let format = terms[0].format;
        let mut total = Interval::point(0.0);
        let (mut signs, mut one_sided) = (total, total);
        let (mut count, mut magnitudes, mut lowest_bit, mut are_points) = (0, 0.0, i32::MAX, true);
        for term in terms {
            let Ok(value) = term.value else { return *term };
            if value.is_zero() {
                continue;
            }
            total.likely += value.likely;
            total.low += value.low;
            total.high += value.high;
            signs = Interval::spanning(0.0, [signs.low, signs.high, value.low, value.high]);
            one_sided.low += value.low.min(0.0);
            one_sided.high += value.high.max(0.0);
            count += 1;
            magnitudes += value.magnitude();
            lowest_bit = lowest_bit.min(bit_span(value.low).1);
            are_points &= value.is_point();
        }
        if count > 2 {
            // The terms of one sign may come first.
            let slack = 1.0 + f64::from(count) * format.epsilon();
            let peak = Self::new(one_sided.map(|it| it * slack), format);
            if peak.value.is_err() {
                return peak;
            }
        }
        if count < 2 || (are_points && has_room(bit_span(magnitudes).0 - lowest_bit + 1, format)) {
            return Self::new(total, format);
        }
        // Measured against the terms, not the total: a driver may add them to something else first.
        let error =
            f64::from(count - 1) * format.epsilon() * magnitudes.max(format.smallest_normal());
        Self::new(total.widen(|_| error).with_signs_of(signs), format)
    }

    /// The product in any order. There must be at least two factors.
    pub fn product(factors: &[Self]) -> Self {
        let in_order = factors[1..]
            .iter()
            .fold(factors[0], |so_far, &it| so_far * it);
        let format = in_order.format;
        let error = factors.len() as f64 * format.epsilon();
        // The large factors may come first, or the small ones.
        let (mut large, mut small) = (1.0 + error, 1.0 - error);
        for value in factors.iter().flat_map(|it| it.value) {
            large *= value.magnitude().max(1.0);
            small *= value.least_magnitude().min(1.0);
        }
        let peak = Self::new(Interval::point(large), format);
        in_order.both(peak, |mut value, _| {
            if !value.is_point() {
                value = value.blur(error, format);
            }
            if small < format.smallest_normal() && !value.is_zero() {
                // A denormal on the way is flushed, or is rounded coarsely and then scaled up.
                let coarse = value.widen(|_| error * format.smallest_normal() * large);
                value = coarse.with_signs_of(value).join(Interval::point(0.0));
            }
            Self::new(value, format)
        })
    }
}

/// Whether a result of so many bits counts as exact. One that only just fits is a matter of luck,
/// which would not hold if the driver regrouped the expression around it.
fn has_room(bits: i32, format: Format) -> bool {
    bits <= format.precision() - format.precision() / 6
}

impl Neg for Real {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            value: self.value.map(|value| value.map(Neg::neg)),
            ..self
        }
    }
}

impl Add for Real {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::sum(&[self, other])
    }
}

impl Sub for Real {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::sum(&[self, -other])
    }
}

impl Mul for Real {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let format = self.format;
        self.both(other, |a, b| {
            let product = a.combine(b, Mul::mul);
            let bits = |factor: Interval| factor.is_point().then(|| significant_bits(factor.low));
            let is_normal = product.low.abs().min(product.high.abs()) >= format.smallest_normal();
            let is_exact = match (bits(a), bits(b)) {
                (Some(0), _) | (_, Some(0)) => true,
                (Some(1), _) | (_, Some(1)) => is_normal,
                (Some(a), Some(b)) => is_normal && has_room(a + b - 1, format),
                _ => false,
            };
            self.exactly(if is_exact {
                product
            } else {
                product.blur(format.epsilon(), format)
            })
        })
    }
}

impl Div for Real {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        self.both(other, |a, b| {
            if b.contains(0.0) {
                return self.undefined(Undefined::NotFinite);
            }
            // Vulkan gives no precision where the reciprocal is denormal.
            if b.magnitude() * self.format.smallest_normal() > 1.0 {
                return self.undefined(Undefined::Rounding);
            }
            self.roughly(a.combine(b, Div::div), 2.5)
        })
    }
}
