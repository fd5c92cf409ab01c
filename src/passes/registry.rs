//! Every pass, in the order in which they are tried: big steps first.

use super::Step::{Finder, Slice, Speculative};
use super::*;

const fn pass(name: &'static str, step: Step, summary: &'static str) -> Pass {
    Pass {
        name,
        summary,
        step,
    }
}

#[rustfmt::skip]
static PASSES: &[Pass] = &[
];

pub fn all() -> impl Iterator<Item = &'static Pass> {
    PASSES.iter()
}
