//! Instructions against tests, as SVG.

use crate::reducer::Size;

const LEFT: f64 = 70.0;
const RIGHT: f64 = 620.0;
const TOP: f64 = 24.0;
const BOTTOM: f64 = 220.0;

/// A staircase on a logarithmic scale, since sizes fall by orders of magnitude.
pub fn size_against_tests(history: &[(usize, Size)]) -> String {
    let last_test = history.last().map_or(0, |&(tests, _)| tests).max(1);
    let largest = history
        .iter()
        .map(|(_, size)| size.instructions)
        .max()
        .unwrap_or(1);
    let decades = largest.max(1).ilog10() + 1;
    let x = |tests: usize| LEFT + (RIGHT - LEFT) * tests as f64 / last_test as f64;
    let y =
        |count: usize| BOTTOM - (BOTTOM - TOP) * (count.max(1) as f64).log10() / f64::from(decades);

    let mut svg = String::from(
        r#"<svg viewBox="0 0 640 260" role="img" aria-label="Instructions against tests">"#,
    );
    for count in (0..=decades).map(|decade| 10usize.pow(decade)) {
        let y = y(count);
        svg += &format!(r##"<path d="M{LEFT} {y:.1}H{RIGHT}" stroke="#8884"/>"##);
        svg += &format!(
            r#"<text x="{}" y="{:.1}" text-anchor="end">{count}</text>"#,
            LEFT - 6.0,
            y + 4.0
        );
    }
    for tests in (0..=last_test).step_by(last_test.div_ceil(8)) {
        svg += &format!(
            r#"<text x="{:.1}" y="{}" text-anchor="middle">{tests}</text>"#,
            x(tests),
            BOTTOM + 16.0
        );
    }
    let steps: String = history
        .iter()
        .map(|&(tests, size)| format!("H{:.1}V{:.1}", x(tests), y(size.instructions)))
        .collect();
    svg + &format!(
        r##"<path d="M{LEFT} {:.1}{steps}" fill="none" stroke="#37c" stroke-width="2"/>"##,
        y(largest)
    ) + r#"<text x="0" y="12">Instructions</text><text x="345" y="254" text-anchor="middle">Tests</text></svg>"#
}
