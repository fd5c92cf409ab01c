//! Instructions against tests, as SVG.

use maud::{Markup, html};

use crate::reducer::Size;

/// As many labels fit across a phone.
const TICKS: usize = 4;

/// A staircase on a logarithmic scale, since sizes fall by orders of magnitude. Places are in percent,
/// so that the labels keep their size at any width.
pub fn size_against_tests(history: &[(usize, Size)]) -> Markup {
    let last_test = history.last().map_or(0, |&(tests, _)| tests).max(1);
    let sizes = history.iter().map(|(_, size)| size.instructions);
    let largest = sizes.max().unwrap_or(1);
    let decades = largest.max(1).ilog10() + 1;
    let x = |tests: usize| 100.0 * tests as f64 / last_test as f64;
    let y = |count: usize| 100.0 - 100.0 * (count.max(1) as f64).log10() / f64::from(decades);
    let percent = |place: f64| format!("{place:.1}%");
    let step = |&(tests, size): &(_, Size)| format!("H{:.1}V{:.1}", x(tests), y(size.instructions));
    let steps: String = history.iter().map(step).collect();
    html! {
        div.plot { svg width="100%" height="200" role="img" aria-label="Instructions against tests" {
            @for count in (0..=decades).map(|decade| 10_usize.pow(decade)) {
                @let y = percent(y(count));
                line x2="100%" y1=(y) y2=(y) stroke="#8884" {}
                text x="-6" y=(y) dy="4" text-anchor="end" { (count) }
            }
            @for tests in (0..=TICKS).map(|tick| last_test * tick / TICKS) {
                text x=(percent(x(tests))) y="100%" dy="18" text-anchor="middle" { (tests) }
            }
            svg viewBox="0 0 100 100" preserveAspectRatio="none" {
                path d=(format!("M0 {:.1}{steps}", y(largest))) fill="none" stroke="#37c"
                    stroke-width="2" vector-effect="non-scaling-stroke" {}
            }
            text x="-56" y="-18" { "Instructions" }
            text x="50%" y="100%" dy="36" text-anchor="middle" { "Tests" }
        } }
    }
}
