mod floats;
mod integers;
mod properties;

use super::shapes::vector;
use super::*;

const AT: u32 = 7;
const INT: Shape = vector(Kind::Int, 32, 1);
const FLOAT: Shape = vector(Kind::Float, 32, 1);

impl From<Op> for Operation {
    fn from(op: Op) -> Self {
        Self::Core(op)
    }
}

impl From<GlslStd450Op> for Operation {
    fn from(op: GlslStd450Op) -> Self {
        Self::Glsl(op)
    }
}

fn site(operation: impl Into<Operation>, result: &[Shape], operands: &[Shape]) -> Site {
    Site {
        operation: operation.into(),
        at: AT,
        result: result.to_vec(),
        operands: operands.to_vec(),
        relaxed_precision: false,
        no_signed_wrap: false,
        no_unsigned_wrap: false,
        preserves: false,
        flushes: false,
    }
}

/// `scalars` holds all the operands, one after another.
fn run(site: &Site, mut scalars: &[Scalar]) -> Vec<Scalar> {
    assert!(supports(site), "{site:?}");
    let split = |&shape: &Shape| scalars.split_off(..shapes::count(shape)).unwrap();
    let operands: Vec<_> = site.operands.iter().map(split).collect();
    evaluate(site, &operands).to_vec()
}

/// For scalars that are all of one type.
fn on(shape: Shape, operation: impl Into<Operation>, operands: &[Scalar]) -> Scalar {
    run(
        &site(operation, &[shape], &vec![shape; operands.len()]),
        operands,
    )[0]
}

fn int(value: i32) -> Scalar {
    Scalar::Exact(value.cast_unsigned().into())
}

fn float(value: f32) -> Scalar {
    Scalar::Exact(value.to_bits().into())
}

fn undefined(cause: Undefined) -> Scalar {
    Scalar::Undefined(Origin { at: AT, cause })
}

fn bounds(scalar: Scalar, width: u8) -> Option<(f64, f64)> {
    bounds_of(scalar, width).ok().map(|it| (it.low, it.high))
}
