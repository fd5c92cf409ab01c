//! Operands that keep an operation defined. All come from a buffer, so the driver cannot fold them.

use super::types::{BOOL, FLOAT, INT, Kind, NUMBERS, Type};
use super::writer::Writer;

#[derive(Clone, Copy)]
pub enum Operand {
    Any,
    /// Never zero, and positive even as a signed integer. A float is from 1 to 5.
    Positive,
    /// Never zero, nor -1.
    Divisor,
    /// An integer below this.
    Below(u32),
    /// A shift's distance.
    Distance,
    /// From -0.8 to 0.8.
    Fraction,
    /// A float that no rounding has touched, so it may be compared or converted.
    Exact,
}

impl Writer {
    /// A scalar or vector. Half of them are types that there is a value of, so results get used.
    pub fn any_type(&mut self, kind: Kind) -> Type {
        let known: Vec<_> = self
            .values
            .iter()
            .map(|value| value.0)
            .filter(|ty| ty.kind == kind)
            .collect();
        if !known.is_empty() && self.rng.bool() {
            return self.pick(&known);
        }
        let scalars: Vec<_> = NUMBERS
            .into_iter()
            .chain([BOOL, INT, FLOAT])
            .filter(|ty| ty.kind == kind && self.may_use(ty))
            .collect();
        self.pick(&scalars).rows(self.pick(&[1, 1, 2, 3, 4]))
    }

    pub fn any_number(&mut self) -> Type {
        let kind = self.pick(&[Kind::Int, Kind::Float]);
        self.any_type(kind)
    }

    pub fn any(&mut self, ty: Type) -> String {
        let known = self.values.iter().filter(|value| value.0 == ty);
        match self.rng.choice(known.collect::<Vec<_>>()) {
            Some((_, value)) if self.rng.u8(..4) > 0 => value.clone(),
            _ => self.fresh(ty),
        }
    }

    pub fn operand(&mut self, ty: Type, operand: Operand) -> String {
        let value = match operand {
            Operand::Exact => return self.fresh(ty),
            _ => self.any(ty),
        };
        match (operand, ty.kind) {
            (Operand::Positive, Kind::Float) => {
                let magnitude = self.op("FAbs", ty, value);
                self.with("OpFAdd", ty, &magnitude, 1)
            }
            (Operand::Positive, _) => {
                let distance = self.rng.u32(1..ty.bits);
                let shifted = self.with("OpShiftRightLogical", ty, &value, distance);
                self.with("OpBitwiseOr", ty, &shifted, 1)
            }
            (Operand::Divisor, _) => {
                let distance = self.rng.u32(..ty.bits);
                let shifted = self.with("OpShiftRightArithmetic", ty, &value, distance);
                let even = self.with("OpShiftLeftLogical", ty, &shifted, 1);
                self.with("OpBitwiseOr", ty, &even, 2)
            }
            (Operand::Below(limit), _) => self.with("OpUMod", ty, &value, limit),
            (Operand::Distance, _) => self.with("OpBitwiseAnd", ty, &value, ty.bits - 1),
            (Operand::Fraction, _) => self.with("OpFMul", ty, &value, 0.2),
            _ => value,
        }
    }

    pub fn fresh(&mut self, ty: Type) -> String {
        if let Some((part, count)) = ty.parts() {
            let parts: Vec<_> = (0..count).map(|_| self.fresh(part)).collect();
            return self.op("OpCompositeConstruct", ty, parts.join(" "));
        }
        match ty.kind {
            Kind::Bool => {
                let bit = self.operand(INT, Operand::Below(2));
                self.op("OpIEqual", BOOL, format!("{bit} %zero"))
            }
            // Small numbers meet each other, and zero.
            Kind::Int if self.rng.u8(..3) == 0 => {
                let noise = self.noise(ty);
                self.with("OpShiftRightArithmetic", ty, &noise, ty.bits - 3)
            }
            Kind::Int => self.noise(ty),
            Kind::Float if self.rng.bool() => self.full_float(ty),
            Kind::Float => {
                let noise = self.noise(INT);
                let small = self.with("OpShiftRightArithmetic", INT, &noise, 27);
                let whole = self.op("OpConvertSToF", ty, small);
                self.with("OpFMul", ty, &whole, 0.25)
            }
        }
    }

    /// From 0.125 to 2 in size, with any significand.
    pub fn full_float(&mut self, ty: Type) -> String {
        let (int, sign) = (INT.bits(ty.bits).rows(ty.rows), 1_u64 << (ty.bits - 1));
        let significand = match ty.bits {
            16 => 10,
            32 => 23,
            _ => 52,
        };
        let noise = self.noise(int);
        let varied = self.with("OpBitwiseAnd", int, &noise, sign | ((4 << significand) - 1));
        let bits = self.with("OpBitwiseOr", int, &varied, sign / 2 - (4 << significand));
        self.op("OpBitcast", ty, bits)
    }

    fn noise(&mut self, ty: Type) -> String {
        if ty.rows > 1 {
            return self.fresh(ty);
        }
        if ty.bits == 64 {
            let halves = [(); 2].map(|()| self.noise(INT)).join(" ");
            let pair = self.op("OpCompositeConstruct", INT.rows(2), halves);
            return self.op("OpBitcast", ty, pair);
        }
        // A load for each would take lavapipe twice as long to compile.
        let (seed, factor) = (self.op("OpLoad", INT, "%seed"), self.rng.u32(..) | 1);
        let product = self.with("OpIMul", INT, &seed, factor);
        let high = self.with("OpShiftRightLogical", INT, &product, 15);
        let word = self.op("OpBitwiseXor", INT, format!("{product} {high}"));
        if ty == INT {
            word
        } else {
            self.op("OpUConvert", ty, word)
        }
    }
}
