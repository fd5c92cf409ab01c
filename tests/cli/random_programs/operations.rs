//! Random instructions that compute a value.

use super::operands::Operand::{self, Any, Below, Distance, Divisor, Exact, Fraction, Positive};
use super::types::{BOOL, FLOAT, INT, Kind, Type};
use super::writer::Writer;

/// Names, and the operands that each of them takes. The result has the operands' type.
type Table = &'static [(&'static str, &'static [Operand])];

const INTEGER: Table = &[
    ("OpSNegate OpNot SAbs SSign", &[Any]),
    (
        "OpIAdd OpISub OpIMul OpBitwiseAnd OpBitwiseOr OpBitwiseXor UMin UMax SMin SMax",
        &[Any, Any],
    ),
    ("OpUDiv OpSDiv OpUMod", &[Any, Divisor]),
    ("OpSRem OpSMod", &[Positive, Positive]),
    (
        "OpShiftLeftLogical OpShiftRightLogical OpShiftRightArithmetic",
        &[Any, Distance],
    ),
];
const ONLY_32_BITS: Table = &[("OpBitCount OpBitReverse FindILsb FindUMsb FindSMsb", &[Any])];
const LOGICAL: Table = &[
    ("OpLogicalNot", &[Any]),
    (
        "OpLogicalAnd OpLogicalOr OpLogicalEqual OpLogicalNotEqual",
        &[Any, Any],
    ),
];
const FLOATING: Table = &[
    ("OpFNegate Round Trunc Floor Ceil Fract FAbs FSign", &[Any]),
    (
        "OpFAdd OpFSub OpFMul FMin FMax NMin NMax Step Reflect",
        &[Any, Any],
    ),
    ("OpFDiv OpFRem OpFMod", &[Any, Positive]),
    ("Fma FMix FaceForward", &[Any, Any, Any]),
    ("Sqrt InverseSqrt Normalize", &[Positive]),
];
const NOT_64_BITS: Table = &[
    // It is valid for doubles, but lavapipe 22.3 rounds -1.5 to -1.
    ("RoundEven", &[Any]),
    (
        "Radians Degrees Sin Cos Atan Sinh Cosh Tanh Asinh Exp Exp2",
        &[Any],
    ),
    ("Tan Asin Acos Atanh", &[Fraction]),
    ("Log Log2", &[Positive]),
    ("Pow Atan2", &[Positive, Any]),
    ("Atan2", &[Any, Positive]),
];

const INTEGER_COMPARISONS: &str = "OpIEqual OpINotEqual OpULessThan OpULessThanEqual OpUGreaterThan \
    OpUGreaterThanEqual OpSLessThan OpSLessThanEqual OpSGreaterThan OpSGreaterThanEqual";
const FLOAT_RELATIONS: &str = "Equal NotEqual LessThan LessThanEqual GreaterThan GreaterThanEqual";

impl Writer {
    pub fn operation(&mut self) {
        let [boolean, int, float] =
            [Kind::Bool, Kind::Int, Kind::Float].map(|kind| self.any_type(kind));
        match self.rng.u8(..32) {
            0..5 => self.listed(INTEGER, int),
            5 => self.listed(ONLY_32_BITS, int.bits(32)),
            6 => self.listed(LOGICAL, boolean),
            7..12 => self.listed(FLOATING, float),
            12..16 => self.listed(NOT_64_BITS, float.bits(float.bits.min(32))),
            16 => self.bit_field(int.bits(32)),
            17 => self.wide(int),
            18 => self.bounded(int, float),
            19..21 => self.comparison(int, float),
            21..24 => self.conversion(int, float),
            24 => self.packing(),
            25 => self.float_parts(float),
            26..28 => self.geometry(float.rows(float.rows.max(2))),
            28..30 => self.matrix(float.rows(float.rows.max(2))),
            _ => self.lanes(),
        }
    }

    pub fn name(&mut self, names: &'static str) -> &'static str {
        self.pick(&names.split_whitespace().collect::<Vec<_>>())
    }

    /// Keeps the result of one of `names`.
    fn apply(&mut self, names: &'static str, result: Type, operands: &[(Type, Operand)]) {
        let operands: Vec<_> = operands
            .iter()
            .map(|&(ty, operand)| self.operand(ty, operand))
            .collect();
        self.finish(names, result, operands.join(" "));
    }

    fn finish(&mut self, names: &'static str, result: Type, operands: String) {
        let name = self.name(names);
        let value = self.op(name, result, operands);
        self.keep(result, value);
    }

    fn listed(&mut self, table: Table, ty: Type) {
        let rows = table
            .iter()
            .flat_map(|&(names, operands)| names.split(' ').map(move |name| (name, operands)));
        let (name, operands) = self.pick(&rows.collect::<Vec<_>>());
        self.apply(
            name,
            ty,
            &operands
                .iter()
                .map(|&operand| (ty, operand))
                .collect::<Vec<_>>(),
        );
    }

    fn bit_field(&mut self, ty: Type) {
        let split = self.rng.u32(..=32);
        let (offset, count) = ((INT, Below(split + 1)), (INT, Below(33 - split)));
        match self.rng.u8(..3) {
            0 => self.apply(
                "OpBitFieldInsert",
                ty,
                &[(ty, Any), (ty, Any), offset, count],
            ),
            _ => self.apply(
                "OpBitFieldUExtract OpBitFieldSExtract",
                ty,
                &[(ty, Any), offset, count],
            ),
        }
    }

    fn wide(&mut self, ty: Type) {
        if self.rng.u8(..3) == 0 && !self.is_plain {
            let bytes = (INT.bits(8).rows(4), Any);
            return match self.rng.bool() {
                true => self.apply("OpSDot OpUDot OpSUDot", INT, &[bytes; 2]),
                false => self.apply(
                    "OpSDotAccSat OpUDotAccSat OpSUDotAccSat",
                    INT,
                    &[bytes, bytes, (INT, Any)],
                ),
            };
        }
        let operands = [self.any(ty), self.any(ty)].join(" ");
        self.finish_pair(
            "OpIAddCarry OpISubBorrow OpUMulExtended OpSMulExtended",
            [ty; 2],
            operands,
        );
    }

    fn finish_pair(&mut self, names: &'static str, members: [Type; 2], operands: String) {
        let (name, pair) = (
            self.name(names),
            self.global(format!("OpTypeStruct {} {}", members[0], members[1])),
        );
        let both = self.op(name, pair, operands);
        for (index, ty) in members.into_iter().enumerate() {
            self.finish("OpCompositeExtract", ty, format!("{both} {index}"));
        }
    }

    /// Operations whose operands must be in order, or above a bound.
    fn bounded(&mut self, int: Type, float: Type) {
        if self.rng.bool() {
            let (name, least, greatest) =
                self.pick(&[("UClamp", "UMin", "UMax"), ("SClamp", "SMin", "SMax")]);
            let [value, a, b] = [(); 3].map(|()| self.any(int));
            let [low, high] = [least, greatest].map(|name| self.op(name, int, format!("{a} {b}")));
            return self.finish(name, int, format!("{value} {low} {high}"));
        }
        let [value, low, high] =
            [Any, Fraction, Positive].map(|operand| self.operand(float, operand));
        match self.rng.u8(..3) {
            0 => self.finish("FClamp NClamp", float, format!("{value} {low} {high}")),
            1 => self.finish("SmoothStep", float, format!("{low} {high} {value}")),
            _ => {
                let float = float.bits(float.bits.min(32));
                let positive = self.operand(float, Positive);
                let above_one = self.with("OpFAdd", float, &positive, 0.125);
                self.finish("Acosh", float, above_one);
            }
        }
    }

    fn comparison(&mut self, int: Type, float: Type) {
        let result = BOOL.rows(float.rows);
        match self.rng.u8(..8) {
            0 => self.apply("OpIsNan OpIsInf", result, &[(float, Any)]),
            1 => self.apply("OpAny OpAll", BOOL, &[(BOOL.rows(int.rows.max(2)), Any)]),
            2..5 => self.apply(INTEGER_COMPARISONS, BOOL.rows(int.rows), &[(int, Any); 2]),
            _ => {
                let name = format!(
                    "OpF{}{}",
                    self.name("Ord Unord"),
                    self.name(FLOAT_RELATIONS)
                );
                let operands = [self.fresh(float), self.fresh(float)].join(" ");
                let value = self.op(&name, result, operands);
                self.keep(result, value);
            }
        }
    }

    fn conversion(&mut self, int: Type, float: Type) {
        let int = int.rows(float.rows);
        let other = |writer: &mut Self, ty: Type, widths: &[u32]| {
            ty.bits(
                writer.pick(
                    &widths
                        .iter()
                        .copied()
                        .filter(|&bits| bits != ty.bits)
                        .collect::<Vec<_>>(),
                ),
            )
        };
        let (other_int, other_float) = (
            other(self, int, &[8, 16, 32, 64]),
            other(self, float, &[16, 32, 64]),
        );
        match self.rng.u8(if self.is_plain { 3..7 } else { 0..9 }) {
            0 | 1 => self.apply("OpUConvert OpSConvert", other_int, &[(int, Any)]),
            2 => self.apply("OpFConvert", other_float, &[(float, Any)]),
            3 => self.apply("OpQuantizeToF16", float.bits(32), &[(float.bits(32), Any)]),
            4 => self.apply(
                "OpConvertSToF OpConvertUToF",
                float,
                &[(if float.bits == 16 { int.bits(8) } else { int }, Any)],
            ),
            5 => self.apply("OpConvertFToS", int, &[(float, Exact)]),
            6 => {
                let value = self.fresh(float);
                let magnitude = self.op("FAbs", float, value);
                self.finish("OpConvertFToU", int, magnitude);
            }
            7 => {
                let value = self.full_float(float.rows(1));
                self.finish("OpBitcast", INT.bits(float.bits / 2).rows(2), value);
            }
            _ => {
                let (bits, rows) = self.pick(&[(8, 2), (8, 4), (16, 2), (16, 4), (32, 2)]);
                self.apply(
                    "OpBitcast",
                    INT.bits(bits * rows),
                    &[(INT.bits(bits).rows(rows), Any)],
                );
            }
        }
    }

    fn packing(&mut self) {
        match self.rng.u8(..if self.is_plain { 3 } else { 5 }) {
            0 => self.apply(
                "UnpackSnorm4x8 UnpackUnorm4x8",
                FLOAT.rows(4),
                &[(INT, Any)],
            ),
            1 => self.apply(
                "UnpackSnorm2x16 UnpackUnorm2x16",
                FLOAT.rows(2),
                &[(INT, Any)],
            ),
            2 => {
                let (names, rows) = self.pick(&[
                    ("PackSnorm4x8 PackUnorm4x8", 4),
                    ("PackSnorm2x16 PackUnorm2x16", 2),
                ]);
                // No multiple of 3/16 below 1 lies halfway between two codes.
                let (ints, floats) = (INT.rows(rows), FLOAT.rows(rows));
                let noise = self.any(ints);
                let small = self.with("OpShiftRightArithmetic", ints, &noise, 28);
                let whole = self.op("OpConvertSToF", floats, small);
                let value = self.with("OpFMul", floats, &whole, 0.1875);
                self.finish(names, INT, value);
            }
            3 => {
                let halves = self.full_float(FLOAT.bits(16).rows(2));
                let word = self.op("OpBitcast", INT, halves);
                let unpacked = self.op("UnpackHalf2x16", FLOAT.rows(2), word);
                self.output(FLOAT.rows(2), &unpacked);
                self.finish("PackHalf2x16", INT, unpacked);
            }
            _ => {
                let double = self.full_float(FLOAT.bits(64));
                let words = self.op("UnpackDouble2x32", INT.rows(2), double);
                self.output(INT.rows(2), &words);
                self.finish("PackDouble2x32", FLOAT.bits(64), words);
            }
        }
    }

    fn float_parts(&mut self, ty: Type) {
        let (value, exponent) = (self.fresh(ty), INT.rows(ty.rows));
        match self.rng.u8(..3) {
            0 => self.finish_pair("ModfStruct", [ty; 2], value),
            1 => self.finish_pair("FrexpStruct", [ty, exponent], value),
            _ => {
                let noise = self.any(exponent);
                let power = self.with("OpShiftRightArithmetic", exponent, &noise, 28);
                self.finish("Ldexp", ty, format!("{value} {power}"));
            }
        }
    }

    fn geometry(&mut self, ty: Type) {
        let (vector, scalar) = ((ty, Any), ty.rows(1));
        match self.rng.u8(..6) {
            0 | 1 => self.apply("OpDot Distance", scalar, &[vector; 2]),
            2 => self.apply("Length", scalar, &[vector]),
            3 => self.apply("Cross", ty.rows(3), &[(ty.rows(3), Any); 2]),
            4 => self.apply("OpVectorTimesScalar", ty, &[vector, (scalar, Any)]),
            _ => self.apply("Refract", ty, &[vector, (ty, Fraction), (scalar, Positive)]),
        }
    }

    fn matrix(&mut self, column: Type) {
        let row = column.rows(self.rng.u32(2..=4));
        let (matrix, square) = (column.columns(row.rows), column.columns(column.rows));
        match self.rng.u8(..8) {
            0 => self.apply(
                "OpMatrixTimesScalar",
                matrix,
                &[(matrix, Any), (column.rows(1), Any)],
            ),
            1 => self.apply("OpMatrixTimesVector", column, &[(matrix, Any), (row, Any)]),
            2 => self.apply("OpVectorTimesMatrix", row, &[(column, Any), (matrix, Any)]),
            3 => self.apply(
                "OpMatrixTimesMatrix",
                column.columns(2),
                &[(matrix, Any), (row.columns(2), Any)],
            ),
            4 => self.apply("OpOuterProduct", matrix, &[(column, Any), (row, Any)]),
            5 => self.apply("OpTranspose", row.columns(column.rows), &[(matrix, Any)]),
            6 => self.apply("Determinant", column.rows(1), &[(square, Any)]),
            _ => {
                // A dominant diagonal keeps it far from singular.
                let any = self.any(square);
                let [eighth, two] = [0.125, 2.0].map(|value| self.constant(column.rows(1), value));
                let mut value = self.op("OpMatrixTimesScalar", square, format!("{any} {eighth}"));
                for index in 0..column.rows {
                    value = self.op(
                        "OpCompositeInsert",
                        square,
                        format!("{two} {value} {index} {index}"),
                    );
                }
                self.finish("MatrixInverse", square, value);
            }
        }
    }

    /// Operations that only move lanes.
    fn lanes(&mut self) {
        let ty = self.any_number();
        let ty = ty.rows(ty.rows.max(2));
        let (vector, scalar, index) = ((ty, Any), (ty.rows(1), Any), (INT, Below(ty.rows)));
        match self.rng.u8(..4) {
            0 => self.apply("OpSelect", ty, &[(BOOL.rows(ty.rows), Any), vector, vector]),
            1 => self.apply("OpVectorExtractDynamic", scalar.0, &[vector, index]),
            2 => self.apply("OpVectorInsertDynamic", ty, &[vector, scalar, index]),
            _ => {
                let sources = [self.any(ty), self.any(ty)].join(" ");
                let lanes = [(); 3]
                    .map(|()| self.rng.u32(..2 * ty.rows).to_string())
                    .join(" ");
                self.finish("OpVectorShuffle", ty.rows(3), format!("{sources} {lanes}"));
            }
        }
    }
}
