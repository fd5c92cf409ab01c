use fastrand::Rng;
use spirv::GlslStd450Op as Glsl;

use super::*;

fn random_float(rng: &mut Rng) -> f32 {
    match rng.u8(..4) {
        0 => f32::from(rng.i8(-8..=8)) / 2.0,
        1 => f32::from_bits(rng.u32(..)),
        _ => (rng.f32() - 0.4) * 8.0,
    }
}

type Reference = fn([f32; 3]) -> f32;

const REFERENCES: &[(Operation, usize, Reference)] = {
    use Operation::{Core, Glsl as Extended};
    &[
        (Core(Op::FAdd), 2, |[a, b, _]| a + b),
        (Core(Op::FSub), 2, |[a, b, _]| a - b),
        (Core(Op::FMul), 2, |[a, b, _]| a * b),
        (Core(Op::FDiv), 2, |[a, b, _]| a * b.recip()),
        (Core(Op::FRem), 2, |[a, b, _]| a % b),
        (Core(Op::FMod), 2, |[a, b, _]| a - b * (a / b).floor()),
        (Core(Op::QuantizeToF16), 1, |[a, ..]| {
            half::f16::from_f32(a).to_f32()
        }),
        (Extended(Glsl::Fma), 3, |[a, b, c]| a.mul_add(b, c)),
        (Extended(Glsl::FMix), 3, |[a, b, c]| a + (b - a) * c),
        (Extended(Glsl::FAbs), 1, |[a, ..]| a.abs()),
        (Extended(Glsl::Round), 1, |[a, ..]| a.round()),
        (Extended(Glsl::Fract), 1, |[a, ..]| a - a.floor()),
        (Extended(Glsl::Degrees), 1, |[a, ..]| a.to_degrees()),
        (Extended(Glsl::Sin), 1, |[a, ..]| a.sin()),
        (Extended(Glsl::Cos), 1, |[a, ..]| a.cos()),
        (Extended(Glsl::Tan), 1, |[a, ..]| a.tan()),
        (Extended(Glsl::Asin), 1, |[a, ..]| a.asin()),
        (Extended(Glsl::Acos), 1, |[a, ..]| a.acos()),
        (Extended(Glsl::Atan2), 2, |[a, b, _]| a.atan2(b)),
        (Extended(Glsl::Tanh), 1, |[a, ..]| a.tanh()),
        (Extended(Glsl::Asinh), 1, |[a, ..]| a.asinh()),
        (Extended(Glsl::Acosh), 1, |[a, ..]| a.acosh()),
        (Extended(Glsl::Atanh), 1, |[a, ..]| a.atanh()),
        (Extended(Glsl::Exp), 1, |[a, ..]| a.exp()),
        (Extended(Glsl::Log2), 1, |[a, ..]| a.log2()),
        (Extended(Glsl::Pow), 2, |[a, b, _]| a.powf(b)),
        (Extended(Glsl::Sqrt), 1, |[a, ..]| a.sqrt()),
        (Extended(Glsl::InverseSqrt), 1, |[a, ..]| a.sqrt().recip()),
    ]
};

/// Each step takes earlier results, so intervals are operands too.
#[test]
fn what_this_processor_computes_is_within_the_bounds() {
    let mut rng = Rng::with_seed(1);
    let (mut defined, mut narrow) = (0, 0);
    for _ in 0..2000 {
        let mut known: Vec<_> = (0..4)
            .map(|_| random_float(&mut rng))
            .map(|x| (float(x), x))
            .collect();
        for _ in 0..10 {
            let &(operation, arity, reference) = rng.choice(REFERENCES).unwrap();
            let operands: [_; 3] = std::array::from_fn(|_| *rng.choice(&known).unwrap());
            let result = on(
                FLOAT,
                operation,
                &operands.map(|operand| operand.0)[..arity],
            );
            let actual = reference(operands.map(|operand| operand.1));
            let Some((low, high)) = bounds(result, 32) else {
                continue;
            };
            assert!(
                (low..=high).contains(&actual.into()),
                "{operation:?} of {operands:?} is {actual}, not {result:?}"
            );
            known.push((result, actual));
            defined += 1;
            narrow += usize::from(high - low <= 0.01 * high.abs().max(1.0));
        }
    }
    assert!(
        defined > 14_000 && narrow > defined * 8 / 10,
        "{defined} defined, {narrow} narrow"
    );
}

#[test]
fn a_sum_may_be_regrouped_and_a_product_fused() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..5000 {
        let [a, b, c] = [(); 3].map(|()| (rng.f32() - 0.5) * 10_f32.powi(rng.i32(-3..=3)));
        let then_add = |op| {
            on(
                FLOAT,
                Op::FAdd,
                &[on(FLOAT, op, &[float(a), float(b)]), float(c)],
            )
        };
        for (op, actual) in [
            (Op::FAdd, a + (b + c)),
            (Op::FAdd, a + c + b),
            (Op::FMul, a.mul_add(b, c)),
        ] {
            let (low, high) = bounds(then_add(op), 32).unwrap();
            assert!(
                (low..=high).contains(&actual.into()),
                "{op:?} of {a} and {b}, plus {c}"
            );
        }
    }
}

fn random_shape(rng: &mut Rng) -> Shape {
    let kind = rng
        .choice([Kind::Bool, Kind::Int, Kind::Int, Kind::Float, Kind::Float])
        .unwrap();
    let bits = rng.choice([0, 8, 16, 32, 32, 32, 64, 200]).unwrap();
    let shape = Shape {
        kind,
        bits: if kind == Kind::Bool { 1 } else { bits },
        rows: rng.choice([0, 1, 1, 2, 2, 3, 4, 16]).unwrap(),
        columns: rng.choice([0, 1, 1, 1, 1, 1, 2, 3, 4]).unwrap(),
    };
    if shapes::exists(shape) || rng.u8(..8) == 0 {
        shape
    } else {
        random_shape(rng)
    }
}

fn random_scalar(rng: &mut Rng, shape: Shape) -> Scalar {
    let mask = integer::mask(shape.bits);
    match rng.u8(..12) {
        0 => undefined(Undefined::Undef),
        1 => within(rng.f64(), -rng.f64(), 1.0, shape.bits),
        2..6 => Scalar::Exact(
            rng.choice([0, 1, 64, mask, mask / 2, mask / 2 + 1])
                .unwrap()
                & mask,
        ),
        6..9 => Scalar::Exact(from_f64(random_float(rng).into(), shape.bits) & mask),
        _ => Scalar::Exact(rng.u64(..) & mask),
    }
}

#[test]
fn any_supported_site_gives_a_result_of_its_type() {
    let mut rng = Rng::with_seed(3);
    let core = (0..5000).filter_map(Op::from_u32).map(Operation::Core);
    let extended = (0..100).filter_map(Glsl::from_u32).map(Operation::Glsl);
    let mut evaluated = 0;
    for operation in core
        .chain(extended)
        .filter(|&operation| rule(operation).is_some())
    {
        for _ in 0..3000 {
            let (usual, other) = (random_shape(&mut rng), random_shape(&mut rng));
            let kin = [
                usual,
                usual,
                usual,
                shapes::component(usual),
                Shape {
                    rows: usual.rows,
                    ..other
                },
                other,
            ];
            let counts = [rng.choice([0, 1, 1, 1, 2]).unwrap(), rng.usize(..5)];
            let [result, operands]: [Vec<_>; 2] =
                counts.map(|count| (0..count).map(|_| rng.choice(kin).unwrap()).collect());
            let site = Site {
                relaxed_precision: rng.bool(),
                no_signed_wrap: rng.bool(),
                no_unsigned_wrap: rng.bool(),
                ..site(operation, &result, &operands)
            };
            if !supports(&site) {
                continue;
            }
            let lanes = |shapes: Vec<Shape>| {
                shapes
                    .into_iter()
                    .flat_map(|shape| vec![shape; shapes::count(shape)])
            };
            let scalars: Vec<_> = lanes(operands)
                .map(|shape| random_scalar(&mut rng, shape))
                .collect();
            let (values, types) = (run(&site, &scalars), lanes(result).collect::<Vec<_>>());
            assert_eq!(values.len(), types.len(), "{site:?}");
            for (value, shape) in values.into_iter().zip(types) {
                match value {
                    Scalar::Exact(bits) => assert!(bits <= integer::mask(shape.bits), "{site:?}"),
                    Scalar::Rounded { bits, low, high } => {
                        assert!((low..=high).contains(&to_f64(bits, shape.bits)))
                    }
                    _ => {}
                }
            }
            evaluated += 1;
        }
    }
    assert!(evaluated > 2000, "{evaluated}");
}
