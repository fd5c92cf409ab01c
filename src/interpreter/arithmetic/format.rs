//! The float formats, and what a driver must keep of a value in each.

use half::f16;

use crate::interpreter::Undefined;
use crate::interpreter::scalar::Origin;

/// The value of a float of `width` bits.
pub fn to_f64(bits: u64, width: u8) -> f64 {
    match width {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The nearest float of `width` bits.
pub fn from_f64(value: f64, width: u8) -> u64 {
    match width {
        16 => f16::from_f64(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// How one instruction computes.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub width: u8,
    /// Whether a float of 32 bits may be computed in 16.
    pub relaxed: bool,
    pub at: u32,
}

impl Format {
    pub fn new(width: u8, relaxed: bool, at: u32) -> Self {
        Self {
            width,
            relaxed: relaxed && width == 32,
            at,
        }
    }

    pub fn origin(self, cause: Undefined) -> Origin {
        Origin { at: self.at, cause }
    }

    pub fn is_half(self) -> bool {
        self.width == 16 || self.relaxed
    }

    fn choose<T>(self, half: T, single: T, double: T) -> T {
        match self.width {
            _ if self.is_half() => half,
            32 => single,
            _ => double,
        }
    }

    /// The bits of the significand.
    pub fn precision(self) -> i32 {
        self.choose(11, 24, 53)
    }

    /// The most that one unit in the last place is, relative to a normal value.
    pub fn epsilon(self) -> f64 {
        self.choose(
            f16::EPSILON.to_f64_const(),
            f32::EPSILON.into(),
            f64::EPSILON,
        )
    }

    /// The same for errors that Vulkan gives in such units: doubles need be no better than singles.
    pub fn listed_epsilon(self) -> f64 {
        self.epsilon().max(f32::EPSILON.into())
    }

    pub fn smallest_normal(self) -> f64 {
        self.choose(
            f16::MIN_POSITIVE.to_f64_const(),
            f32::MIN_POSITIVE.into(),
            f64::MIN_POSITIVE,
        )
    }

    pub fn largest(self) -> f64 {
        if self.relaxed {
            return 16384.0;
        }
        self.choose(f16::MAX.to_f64_const(), f32::MAX.into(), f64::MAX)
    }
}

/// The exponents of the highest and the lowest bit that is set in a value other than zero.
pub fn bit_span(value: f64) -> (i32, i32) {
    let bits = value.abs().to_bits();
    let exponent = (bits >> 52) as i32;
    let significand = bits & ((1 << 52) - 1) | u64::from(exponent != 0) << 52;
    let unit = exponent.max(1) - 1075;
    (
        unit + 63 - significand.leading_zeros() as i32,
        unit + significand.trailing_zeros() as i32,
    )
}

/// How many bits of significand it takes to hold `value`.
pub fn significant_bits(value: f64) -> i32 {
    let (highest, lowest) = bit_span(value);
    (highest - lowest + 1).max(0)
}
