//! From a direction to a face of a cube, and from one face over its edge to the next.

use crate::interpreter::arithmetic::Interval;

/// For each face, the axis and the sign of its s, of its t and of its outward direction.
const FACES: [[(usize, f64); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// Each face that a direction may point at, the likeliest first, with the place on it from 0 to 1.
/// There is none if the direction may be zero.
pub fn faces(direction: &[Interval]) -> Vec<(usize, [Interval; 2])> {
    let longest = direction
        .iter()
        .take(3)
        .map(|it| it.least_magnitude())
        .fold(0.0, f64::max);
    let mut all = Vec::new();
    for (face, axes) in FACES.iter().enumerate().rev() {
        let [s, t, outward] = axes.map(|(axis, sign)| direction[axis].map(|it| it * sign));
        if longest > 0.0 && outward.high >= longest {
            let reach = outward.map(|it| it.max(longest));
            let on_face = |it: Interval| {
                it.combine(reach, |it, reach| (it / reach).clamp(-1.0, 1.0) / 2.0 + 0.5)
            };
            all.push((outward.likely, (face, [s, t].map(on_face))));
        }
    }
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    all.into_iter().map(|(_, found)| found).collect()
}

/// The texel that stands for one just over one edge of a face.
pub fn neighbour(face: usize, texel: [i64; 2], side: i64) -> (usize, [i64; 2]) {
    let [s, t] = texel.map(|at| (2 * at + 1 - side) as f64);
    let mut direction = [Interval::point(0.0); 3];
    for ((axis, sign), value) in FACES[face].into_iter().zip([s, t, side as f64]) {
        direction[axis] = Interval::point(value * sign);
    }
    let texel_at = |place: Interval| ((place.likely * side as f64) as i64).min(side - 1);
    let found = faces(&direction)
        .first()
        .map(|&(face, place)| (face, place.map(texel_at)));
    found.unwrap_or((face, [0; 2]))
}
