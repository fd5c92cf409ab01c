use spirv::GlslStd450Op as Glsl;

use super::super::shapes::BOOL;
use super::*;

fn ints(operation: impl Into<Operation>, operands: &[i32]) -> Scalar {
    on(
        INT,
        operation,
        &operands.iter().copied().map(int).collect::<Vec<_>>(),
    )
}

#[test]
fn a_division_by_zero_is_undefined() {
    for op in [Op::UDiv, Op::UMod, Op::SDiv, Op::SRem, Op::SMod] {
        assert_eq!(ints(op, &[1, 0]), undefined(Undefined::DivisionByZero));
    }
    assert_eq!(ints(Op::SDiv, &[-7, 2]), int(-3));
}

#[test]
fn a_division_that_overflows_is_undefined_at_every_width() {
    for bits in [8, 16, 32, 64] {
        let operands = [1 << (bits - 1), integer::mask(bits)].map(Scalar::Exact);
        for op in [Op::SDiv, Op::SRem, Op::SMod] {
            assert_eq!(
                on(vector(Kind::Int, bits, 1), op, &operands),
                undefined(Undefined::DivisionOverflow)
            );
        }
    }
}

#[test]
fn a_division_traps_if_it_may_be_by_zero_or_overflow() {
    let unknown = undefined(Undefined::Uninitialised);
    let cause =
        |op, a, b| trap(&site(op, &[INT], &[INT; 2]), &[&[a], &[b]]).map(|origin| origin.cause);
    assert_eq!(
        cause(Op::UDiv, unknown, int(0)),
        Some(Undefined::DivisionByZero)
    );
    assert_eq!(
        cause(Op::UMod, int(1), unknown),
        Some(Undefined::Uninitialised)
    );
    assert_eq!(
        cause(Op::SDiv, int(i32::MIN), int(-1)),
        Some(Undefined::DivisionOverflow)
    );
    assert_eq!(
        cause(Op::SDiv, unknown, int(-1)),
        Some(Undefined::Uninitialised)
    );
    assert_eq!(cause(Op::SDiv, unknown, int(2)), None);
    assert_eq!(cause(Op::UDiv, int(i32::MIN), int(-1)), None);
}

#[test]
fn a_remainder_of_a_negative_number_is_undefined() {
    assert_eq!(
        ints(Op::SMod, &[-7, 2]),
        undefined(Undefined::NegativeRemainder)
    );
    assert_eq!(
        ints(Op::SRem, &[7, -2]),
        undefined(Undefined::NegativeRemainder)
    );
    assert_eq!(ints(Op::SRem, &[7, 4]), int(3));
}

#[test]
fn an_overflow_is_undefined_only_if_a_decoration_rules_it_out() {
    let wrap = undefined(Undefined::Wrap);
    for (op, operands, signed, unsigned) in [
        (Op::IAdd, [i32::MAX, 1], wrap, int(i32::MIN)),
        (Op::ISub, [0, 1], int(-1), wrap),
        (Op::IMul, [1 << 16, 1 << 16], wrap, wrap),
        (Op::ShiftLeftLogical, [-1, 31], int(i32::MIN), wrap),
    ] {
        let (plain, operands) = (site(op, &[INT], &[INT; 2]), operands.map(int));
        assert!(matches!(run(&plain, &operands)[0], Scalar::Exact(_)));
        assert_eq!(
            run(
                &Site {
                    no_signed_wrap: true,
                    ..plain.clone()
                },
                &operands
            ),
            [signed]
        );
        assert_eq!(
            run(
                &Site {
                    no_unsigned_wrap: true,
                    ..plain
                },
                &operands
            ),
            [unsigned]
        );
    }
}

#[test]
fn a_shift_by_the_width_is_undefined() {
    for op in [
        Op::ShiftLeftLogical,
        Op::ShiftRightLogical,
        Op::ShiftRightArithmetic,
    ] {
        assert_eq!(ints(op, &[1, 32]), undefined(Undefined::OversizedShift));
        assert_eq!(ints(op, &[1, -1]), undefined(Undefined::OversizedShift));
    }
    assert_eq!(ints(Op::ShiftRightArithmetic, &[i32::MIN, 31]), int(-1));
}

#[test]
fn a_bit_field_may_reach_the_width_but_not_pass_it() {
    let oversized = undefined(Undefined::OversizedBitField);
    assert_eq!(ints(Op::BitFieldUExtract, &[-1, 1, 32]), oversized);
    assert_eq!(ints(Op::BitFieldInsert, &[0, 0, 33, 0]), oversized);
    assert_eq!(ints(Op::BitFieldUExtract, &[-1, 0, 32]), int(-1));
    assert_eq!(ints(Op::BitFieldSExtract, &[-1, 32, 0]), int(0));
    assert_eq!(ints(Op::BitFieldSExtract, &[0xe0, 4, 4]), int(-2));
    assert_eq!(ints(Op::BitFieldInsert, &[0xfff, 0x15, 4, 4]), int(0xf5f));
}

#[test]
fn a_clamp_between_crossed_bounds_is_undefined() {
    assert_eq!(
        ints(Glsl::SClamp, &[0, 1, -1]),
        undefined(Undefined::Domain)
    );
    assert_eq!(ints(Glsl::UClamp, &[0, 1, -1]), int(1));
}

#[test]
fn a_relaxed_integer_must_fit_16_bits() {
    let relaxed = |op, operands: [i32; 2]| {
        run(
            &Site {
                relaxed_precision: true,
                ..site(op, &[INT], &[INT; 2])
            },
            &operands.map(int),
        )[0]
    };
    assert_eq!(relaxed(Op::IMul, [-100, 100]), int(-10_000));
    assert_eq!(
        relaxed(Op::IMul, [1000, 1000]),
        undefined(Undefined::RelaxedRange)
    );
    assert_eq!(
        relaxed(Op::UDiv, [1_000_000, 1000]),
        undefined(Undefined::RelaxedRange)
    );
}

#[test]
fn an_undefined_lane_keeps_its_origin_and_spares_the_others() {
    let unknown = Scalar::Undefined(Origin {
        at: 1,
        cause: Undefined::Undef,
    });
    let pair = vector(Kind::Int, 32, 2);
    let product = run(
        &site(Op::IMul, &[pair], &[pair; 2]),
        &[unknown, int(2), int(0), int(3)],
    );
    assert_eq!(product, [unknown, int(6)]);
    assert_eq!(on(BOOL, Op::LogicalAnd, &[unknown, int(0)]), int(0));
    assert_eq!(on(BOOL, Op::LogicalAnd, &[unknown, int(1)]), unknown);
}

#[test]
fn a_bitcast_puts_the_first_lane_in_the_low_bits() {
    let bytes = vector(Kind::Int, 8, 4);
    assert_eq!(
        run(&site(Op::Bitcast, &[INT], &[bytes]), &[1, 2, 3, 4].map(int)),
        [int(0x0403_0201)]
    );
    assert_eq!(
        run(&site(Op::Bitcast, &[bytes], &[INT]), &[int(0x0403_0201)]),
        [1, 2, 3, 4].map(int)
    );
}

#[test]
fn wide_results_have_both_halves() {
    let long = vector(Kind::Int, 64, 1);
    for (op, expected) in [
        (Op::IAddCarry, [1, 1]),
        (Op::ISubBorrow, [3, 1]),
        (Op::UMulExtended, [u64::MAX - 1, 1]),
        (Op::SMulExtended, [u64::MAX - 1, u64::MAX]),
    ] {
        let halves = run(
            &site(op, &[long; 2], &[long; 2]),
            &[2, u64::MAX].map(Scalar::Exact),
        );
        assert_eq!(halves, expected.map(Scalar::Exact), "{op:?}");
    }
}

#[test]
fn a_packed_dot_product_extends_each_factor_by_its_own_sign() {
    assert_eq!(ints(Op::SDot, &[0x02ff, 0x03ff]), int(7));
    assert_eq!(ints(Op::UDot, &[0x02ff, 0x03ff]), int(6 + 255 * 255));
    assert_eq!(ints(Op::SUDot, &[0x02ff, 0x03ff]), int(6 - 255));
    assert_eq!(ints(Op::SDotAccSat, &[2, 3, i32::MAX - 1]), int(i32::MAX));
}
