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
    pass("dead-code", Finder(preserving::dead_code::find), "Remove all that no entry point or export depends on"),
    pass("unused-struct-members", Finder(preserving::unused_struct_members::find), "Remove struct members that nothing indexes"),
    pass("duplicate-constants", Finder(preserving::duplicate_constants::find), "Merge constants of the same type and value"),
    pass("dead-vector-components", Finder(preserving::dead_vector_components::find), "Bypass inserts and cut off inputs that reach only dead lanes"),
];

pub fn all() -> impl Iterator<Item = &'static Pass> {
    PASSES.iter()
}
