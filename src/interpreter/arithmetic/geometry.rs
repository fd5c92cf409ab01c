//! Operations on whole vectors of floats, by the formulas that Vulkan takes their precision from.

use spirv::{GlslStd450Op as Glsl, Op};

use super::elementary::{inverse_sqrt, sqrt};
use super::real::{Real, Reals};
use super::shapes::{component, is, signature, uniform};
use super::{Operands, Operation, Rule, Site};
use crate::interpreter::scalar::{Kind, Scalars};

pub(super) fn rule(operation: Operation) -> Option<Rule> {
    Some(match operation {
        Operation::Core(Op::Dot) => Rule::Whole(fits_measure::<2>, |site, x| {
            apply(site, x, |[a, b]| [dot(a, b)])
        }),
        Operation::Glsl(Glsl::Length) => Rule::Whole(fits_measure::<1>, |site, x| {
            apply(site, x, |[a]| [sqrt(norm(a))])
        }),
        Operation::Glsl(Glsl::Distance) => {
            Rule::Whole(fits_measure::<2>, |site, x| apply(site, x, distance))
        }
        Operation::Glsl(Glsl::Normalize) => {
            Rule::Whole(fits::<1>, |site, x| apply(site, x, normalize))
        }
        Operation::Glsl(Glsl::Cross) => Rule::Whole(fits_cross, |site, x| apply(site, x, cross)),
        Operation::Glsl(Glsl::FaceForward) => {
            Rule::Whole(fits::<3>, |site, x| apply(site, x, face_forward))
        }
        Operation::Glsl(Glsl::Reflect) => Rule::Whole(fits::<2>, |site, x| apply(site, x, reflect)),
        Operation::Glsl(Glsl::Refract) => {
            Rule::Whole(fits_refract, |site, x| apply(site, x, refract))
        }
        _ => return None,
    })
}

fn fits<const N: usize>(site: &Site) -> bool {
    uniform::<N>(site, Kind::Float)
}

/// Vectors of one type, and a scalar result.
fn fits_measure<const N: usize>(site: &Site) -> bool {
    signature::<N>(site, |result, all| {
        is(all[0], Kind::Float) && all == [all[0]; N] && result == component(all[0])
    })
}

fn fits_cross(site: &Site) -> bool {
    fits::<2>(site) && site.result[0].rows == 3
}

fn fits_refract(site: &Site) -> bool {
    signature(site, |result, [incident, normal, ratio]| {
        is(result, Kind::Float)
            && [incident, normal] == [result; 2]
            && is(ratio, Kind::Float)
            && ratio.rows == 1
    })
}

pub fn apply<const N: usize, Lanes: IntoIterator<Item = Real>>(
    site: &Site,
    operands: Operands,
    function: impl Fn(&[Reals; N]) -> Lanes,
) -> Scalars {
    let operands = std::array::from_fn(|operand| site.reals(operands, operand));
    function(&operands).into_iter().map(Real::scalar).collect()
}

fn pairs(a: &[Real], b: &[Real], function: impl Fn(Real, Real) -> Real) -> Reals {
    a.iter().zip(b).map(|(&a, &b)| function(a, b)).collect()
}

fn dot(a: &[Real], b: &[Real]) -> Real {
    Real::sum(&pairs(a, b, |a, b| a * b))
}

/// The square of the length.
fn norm(a: &[Real]) -> Real {
    Real::sum(&a.iter().map(|a| a.square()).collect::<Reals>())
}

fn distance([a, b]: &[Reals; 2]) -> [Real; 1] {
    [sqrt(norm(&pairs(a, b, |a, b| a - b)))]
}

fn normalize([a]: &[Reals; 1]) -> Reals {
    let scale = inverse_sqrt(norm(a));
    a.iter().map(|&a| a * scale).collect()
}

fn cross([a, b]: &[Reals; 2]) -> [Real; 3] {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - b[i] * a[j])
}

fn face_forward([normal, incident, reference]: &[Reals; 3]) -> Reals {
    let sign = dot(reference, incident).map(|cosine| if cosine < 0.0 { 1.0 } else { -1.0 });
    normal
        .iter()
        .map(|&normal| normal.combine(sign, |normal, sign| normal * sign))
        .collect()
}

fn reflect([incident, normal]: &[Reals; 2]) -> Reals {
    let twice = incident[0].constant(2.0) * dot(normal, incident);
    pairs(incident, normal, |incident, normal| {
        incident - twice * normal
    })
}

fn refract([incident, normal, ratio]: &[Reals; 3]) -> Reals {
    let (zero, one) = (incident[0].constant(0.0), incident[0].constant(1.0));
    let ratio = ratio[0].then(|ratio| Real::rounded(ratio, one.format));
    let cosine = dot(normal, incident);
    let k = one - ratio.square() * (one - cosine.square());
    let bend = ratio * cosine + sqrt(k.map(|k| k.max(0.0)));
    pairs(incident, normal, |incident, normal| {
        let refracted = (ratio * incident - bend * normal).inherited();
        k.then(|k| match (k.low >= 0.0, k.likely >= 0.0, k.high >= 0.0) {
            (true, ..) => refracted,
            (_, true, _) => refracted.or(zero),
            (.., true) => zero.or(refracted),
            _ => zero,
        })
    })
}
