use spirv::GlslStd450Op as Glsl;

use super::super::shapes::BOOL;
use super::*;

fn floats(operation: impl Into<Operation>, operands: &[f32]) -> Scalar {
    on(
        FLOAT,
        operation,
        &operands.iter().copied().map(float).collect::<Vec<_>>(),
    )
}

fn convert(op: Op, to: Shape, value: Scalar) -> Scalar {
    run(&site(op, &[to], &[FLOAT]), &[value])[0]
}

fn allows(scalar: Scalar, value: f32) -> bool {
    bounds(scalar, 32).is_some_and(|(low, high)| (low..=high).contains(&value.into()))
}

#[test]
fn small_whole_numbers_stay_exact() {
    assert_eq!(floats(Op::FAdd, &[1000.0, 0.25]), float(1000.25));
    assert_eq!(floats(Op::FMul, &[-300.0, 7.0]), float(-2100.0));
    assert_eq!(floats(Op::FMul, &[0.1, 2.0]), float(0.2));
    assert_eq!(floats(Glsl::FMix, &[2.0, 6.0, 0.25]), float(3.0));
    assert_eq!(
        on(FLOAT, Glsl::Floor, &[floats(Op::FDiv, &[7.0, 2.0])]),
        float(3.0)
    );
}

#[test]
fn the_sign_of_a_zero_is_open() {
    let zero = floats(Op::FMul, &[-1.0, 0.0]);
    assert_eq!(bounds(zero, 32), Some((0.0, 0.0)));
    assert!(convert(Op::Bitcast, INT, zero).is_presumed());
    assert!(convert(Op::Bitcast, INT, float(0.0)).is_presumed());
    let converted = run(&site(Op::ConvertSToF, &[FLOAT], &[INT]), &[int(0)])[0];
    assert!(matches!(converted, Scalar::Rounded { .. }));
    assert_eq!(convert(Op::ConvertFToS, INT, zero), int(0));
}

#[test]
fn a_denormal_may_be_flushed() {
    let product = floats(Op::FMul, &[1e-40, 1e30]);
    assert!(allows(product, 0.0) && allows(product, 1e-40 * 1e30));
}

#[test]
fn what_hangs_on_rounding_is_undefined() {
    let two = floats(Op::FDiv, &[6.0, 3.0]);
    let less = |limit| {
        run(
            &site(Op::FOrdLessThan, &[BOOL], &[FLOAT; 2]),
            &[two, float(limit)],
        )[0]
    };
    assert_eq!(less(2.0), undefined(Undefined::Rounding));
    assert_eq!((less(1.999), less(2.001)), (int(0), int(1)));
    assert_eq!(
        convert(Op::ConvertFToS, INT, two),
        undefined(Undefined::Rounding)
    );
    assert_eq!(bounds(on(FLOAT, Glsl::Floor, &[two]), 32), Some((1.0, 2.0)));
    assert_eq!(bounds(floats(Glsl::Round, &[2.5]), 32), Some((2.0, 3.0)));
    assert!(allows(floats(Op::FMod, &[3.0, 3.0]), 3.0));
}

#[test]
fn a_conversion_out_of_range_is_undefined() {
    let out_of_range = undefined(Undefined::ConversionOutOfRange);
    assert_eq!(
        convert(Op::ConvertFToS, INT, float(2_147_483_648.0)),
        out_of_range
    );
    assert_eq!(
        convert(Op::ConvertFToS, INT, float(-2_147_483_648.0)),
        int(i32::MIN)
    );
    assert_eq!(convert(Op::ConvertFToU, INT, float(-1.0)), out_of_range);
    assert_eq!(convert(Op::ConvertFToU, INT, float(-0.5)), int(0));
}

#[test]
fn an_argument_outside_the_domain_is_undefined() {
    for (op, operands) in [
        (Glsl::Sqrt, &[-1.0][..]),
        (Glsl::InverseSqrt, &[0.0]),
        (Glsl::Log, &[0.0]),
        (Glsl::Pow, &[-2.0, 2.0]),
        (Glsl::Pow, &[0.0, 0.0]),
        (Glsl::Asin, &[1.5]),
        (Glsl::Acosh, &[0.5]),
        (Glsl::Atanh, &[1.0]),
        (Glsl::Atan2, &[0.0, 0.0]),
        (Glsl::FClamp, &[0.0, 2.0, 1.0]),
        (Glsl::SmoothStep, &[1.0, 1.0, 0.0]),
        (Glsl::Normalize, &[0.0]),
    ] {
        assert_eq!(floats(op, operands), undefined(Undefined::Domain), "{op:?}");
    }
}

#[test]
fn infinities_and_nans_are_undefined() {
    let not_finite = undefined(Undefined::NotFinite);
    assert_eq!(floats(Op::FMul, &[1e30, 1e30]), not_finite);
    assert_eq!(floats(Op::FDiv, &[1.0, 0.0]), not_finite);
    assert_eq!(floats(Glsl::FMin, &[f32::NAN, 0.0]), not_finite);
    assert_eq!(convert(Op::IsNan, BOOL, float(1.0)), int(0));
    assert_eq!(
        convert(Op::FConvert, vector(Kind::Float, 16, 1), float(1e5)),
        not_finite
    );
    assert_eq!(floats(Op::FSub, &[f32::INFINITY; 2]), not_finite);
    assert_eq!(floats(Op::FMul, &[f32::INFINITY, 1e-40]), not_finite);
}

#[test]
fn what_comes_of_an_infinity_is_presumed_unless_the_mode_binds_it() {
    let (infinity, presumed) = (f32::INFINITY, |value: Scalar| value.presumed_if(true));
    assert_eq!(floats(Glsl::FMax, &[-infinity, 2.0]), presumed(float(2.0)));
    assert_eq!(
        floats(Op::FSub, &[-infinity, 2.0]),
        presumed(float(-infinity))
    );
    assert_eq!(
        bounds(floats(Glsl::Exp, &[-infinity]), 32),
        Some((0.0, 0.0))
    );
    assert_eq!(convert(Op::IsInf, BOOL, float(infinity)), presumed(int(1)));
    assert_eq!(
        convert(Op::Bitcast, INT, float(infinity)),
        presumed(int(0x7f80_0000))
    );
    assert_eq!(
        on(FLOAT, Op::FAdd, &[presumed(float(1.0)), float(2.0)]),
        presumed(float(3.0))
    );

    let preserving = |operation: Operation, operands: [f32; 2]| {
        let site = Site {
            preserves: true,
            ..site(operation, &[FLOAT], &[FLOAT; 2])
        };
        run(&site, &operands.map(float))[0]
    };
    assert_eq!(
        preserving(Op::FAdd.into(), [infinity, 1.0]),
        float(infinity)
    );
    assert_eq!(preserving(Op::FMul.into(), [-2.0, 0.0]), float(-0.0));
    assert!(preserving(Glsl::FMax.into(), [-infinity, 1.0]).is_presumed());
}

#[test]
fn relaxed_precision_has_the_bits_and_the_range_of_a_half() {
    let relaxed = Site {
        relaxed_precision: true,
        ..site(Op::FAdd, &[FLOAT], &[FLOAT; 2])
    };
    let sum = |operands: [f32; 2]| run(&relaxed, &operands.map(float))[0];
    assert_eq!(sum([1.0, 2.0]), float(3.0));
    assert!(allows(sum([2048.0, 1.0]), 2048.0) && allows(sum([2048.0, 1.0]), 2050.0));
    assert_eq!(sum([16000.0, 1000.0]), undefined(Undefined::RelaxedRange));
}

#[test]
fn a_sine_is_bounded_closely_only_within_half_a_turn() {
    let near = floats(Glsl::Sin, &[1.0]);
    assert!(allows(near, 1_f32.sin() + 0.0004) && !allows(near, 1_f32.sin() + 0.0006));
    assert!(allows(floats(Glsl::Sin, &[100.0]), 1.0));
}

#[test]
fn matrices_are_stored_by_column() {
    let (wide, tall) = (
        Shape {
            rows: 2,
            columns: 3,
            ..FLOAT
        },
        Shape {
            rows: 3,
            columns: 2,
            ..FLOAT
        },
    );
    let (two, three) = (Shape { rows: 2, ..FLOAT }, Shape { rows: 3, ..FLOAT });
    let counting = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0].map(float);
    let compute = |op, result, operands: &[Shape]| run(&site(op, &[result], operands), &counting);
    assert_eq!(
        compute(Op::Transpose, tall, &[wide]),
        [1.0, 3.0, 5.0, 2.0, 4.0, 6.0].map(float)
    );
    assert_eq!(
        compute(Op::MatrixTimesVector, two, &[wide, three]),
        [76.0, 100.0].map(float)
    );
    assert_eq!(
        compute(Op::VectorTimesMatrix, three, &[two, wide]),
        [11.0, 17.0, 23.0].map(float)
    );
    assert_eq!(
        compute(Op::OuterProduct, wide, &[two, three]),
        [3.0, 6.0, 4.0, 8.0, 5.0, 10.0].map(float)
    );
    assert!(!supports(&site(
        Op::MatrixTimesVector,
        &[two],
        &[wide, two]
    )));
}

#[test]
fn what_overflows_or_underflows_in_some_order_is_allowed_for() {
    let fold = |op: Op, terms: [f32; 4]| {
        in_any_order(&site(op, &[FLOAT], &[FLOAT; 2]), &terms.map(float)).unwrap()
    };
    let overflow = undefined(Undefined::NotFinite);
    assert_eq!(fold(Op::FMul, [1e-30, 1.0, 1e30, 1e30]), overflow);
    assert_eq!(fold(Op::FAdd, [-3e38, 1.0, 3e38, 3e38]), overflow);
    assert_eq!(fold(Op::FMul, [2.0, 3.0, 0.5, -5.0]), float(-15.0));
    let (low, high) = bounds(fold(Op::FMul, [1e30, 1e-30, 1e-30, 1.0]), 32).unwrap();
    assert!(low == 0.0 && (1e-30..1e-10).contains(&high));

    let three = vector(Kind::Float, 32, 3);
    let dot = site(Op::Dot, &[FLOAT], &[three; 2]);
    assert_eq!(
        run(&dot, &[-3e38, 3e38, 3e38, 1.0, 1.0, 1.0].map(float)),
        [overflow]
    );
    let matrix = Shape {
        columns: 3,
        ..three
    };
    let determinant = site(GlslStd450Op::Determinant, &[FLOAT], &[matrix]);
    let diagonal = [1e30, 0.0, 0.0, 0.0, 1e30, 0.0, 0.0, 0.0, 1e-30];
    assert_eq!(run(&determinant, &diagonal.map(float)), [overflow]);
}
