//! Products, transposes and inverses of matrices.

use spirv::{GlslStd450Op as Glsl, Op};

use super::geometry::apply;
use super::real::{Real, Reals};
use super::shapes::{component, signature};
use super::{Operands, Operation, Rule, Site};
use crate::interpreter::scalar::{Kind, Scalars, Shape};

pub(super) fn rule(operation: Operation) -> Option<Rule> {
    Some(match operation {
        Operation::Core(
            Op::MatrixTimesVector
            | Op::MatrixTimesMatrix
            | Op::VectorTimesMatrix
            | Op::OuterProduct,
        ) => Rule::Whole(fits_product, product),
        Operation::Core(Op::Transpose) => Rule::Whole(
            |site| signature(site, |result, [a]| result == transposed(a)),
            transpose,
        ),
        Operation::Glsl(Glsl::Determinant) => Rule::Whole(
            |site| signature(site, |result, [a]| is_square(a) && result == component(a)),
            |site, x| apply(site, x, |[a]| [loosely(determinant(a))]),
        ),
        Operation::Glsl(Glsl::MatrixInverse) => Rule::Whole(
            |site| signature(site, |result, [a]| is_square(a) && result == a),
            |site, x| apply(site, x, inverse),
        ),
        _ => return None,
    })
}

fn is_square(shape: Shape) -> bool {
    shape.columns > 1 && shape.rows == shape.columns
}

fn transposed(shape: Shape) -> Shape {
    Shape {
        rows: shape.columns,
        columns: shape.rows,
        ..shape
    }
}

/// The result and the factors as matrices. A vector may stand for a row: its scalars are in the same order.
fn as_matrices(operation: Operation, result: Shape, [left, right]: [Shape; 2]) -> [Shape; 3] {
    match operation {
        Operation::Core(Op::VectorTimesMatrix) => [transposed(result), transposed(left), right],
        Operation::Core(Op::OuterProduct) => [result, left, transposed(right)],
        _ => [result, left, right],
    }
}

fn fits_product(site: &Site) -> bool {
    signature(site, |result, factors| {
        let [result, left, right] = as_matrices(site.operation, result, factors);
        result.kind == Kind::Float
            && left
                == Shape {
                    columns: right.rows,
                    ..result
                }
            && right
                == Shape {
                    rows: left.columns,
                    ..result
                }
    })
}

fn product(site: &Site, operands: Operands) -> Scalars {
    let [_, left, _] = as_matrices(
        site.operation,
        site.result[0],
        [site.operands[0], site.operands[1]],
    );
    let (rows, inner) = (usize::from(left.rows), usize::from(left.columns));
    apply(site, operands, |[a, b]| {
        let element = |lane: usize| {
            let terms = (0..inner).map(|k| a[k * rows + lane % rows] * b[lane / rows * inner + k]);
            Real::sum(&terms.collect::<Reals>())
        };
        site.lanes().map(element).collect::<Reals>()
    })
}

fn transpose(site: &Site, operands: Operands) -> Scalars {
    let (rows, columns) = (
        usize::from(site.result[0].rows),
        usize::from(site.result[0].columns),
    );
    site.lanes()
        .map(|lane| site.lane(operands, 0, lane % rows * columns + lane / rows))
        .collect()
}

/// Vulkan gives a determinant and an inverse no precision. We allow that of the expansion by
/// cofactors, and a few more roundings.
fn loosely(x: Real) -> Real {
    x.then(|value| x.roughly(value, 4.0))
}

fn determinant(matrix: &[Real]) -> Real {
    if let [only] = matrix {
        return *only;
    }
    let terms = (0..matrix.len().isqrt()).map(|row| matrix[row] * cofactor(matrix, row, 0));
    let expanded = Real::sum(&terms.collect::<Reals>());
    let size = matrix.len().isqrt();
    // With entries this far from 1, the order of the factors decides what overflows or underflows.
    let least = 4.0 * expanded.format.smallest_normal().powf(1.0 / size as f64);
    let is_extreme = |it: f64| it != 0.0 && !(least..1.0 / least).contains(&it);
    let mut entries = matrix.iter().flat_map(|it| it.value);
    match size > 2 && entries.any(|it| is_extreme(it.magnitude())) {
        true => expanded.or(by_permutations(matrix, size)),
        false => expanded,
    }
}

/// The determinant as a sum of products, each with its factors in any order.
fn by_permutations(matrix: &[Real], size: usize) -> Real {
    let terms = (0..size.pow(size as u32)).filter_map(|choice| {
        let row = |column: usize| choice / size.pow(column as u32) % size;
        let pairs = (0..size).flat_map(|b| (0..b).map(move |a| (row(a), row(b))));
        pairs.clone().all(|(a, b)| a != b).then(|| {
            let factors = (0..size).map(|column| matrix[column * size + row(column)]);
            let product = Real::product(&factors.collect::<Reals>());
            let is_even = pairs.filter(|(a, b)| a > b).count().is_multiple_of(2);
            if is_even { product } else { -product }
        })
    });
    Real::sum(&terms.collect::<Reals>())
}

fn cofactor(matrix: &[Real], row: usize, column: usize) -> Real {
    let size = matrix.len().isqrt();
    let kept = (0..matrix.len()).filter(|lane| lane % size != row && lane / size != column);
    let minor = determinant(&kept.map(|lane| matrix[lane]).collect::<Reals>());
    if (row + column).is_multiple_of(2) {
        minor
    } else {
        -minor
    }
}

fn inverse([matrix]: &[Reals; 1]) -> Reals {
    let size = matrix.len().isqrt();
    let determinant = determinant(matrix).require(|determinant| determinant != 0.0);
    (0..matrix.len())
        .map(|lane| loosely(cofactor(matrix, lane / size, lane % size) / determinant))
        .collect()
}
