//! Every pass, in the order in which they are tried: big steps first.

use super::Step::{Finder, Preserving, Slice, Speculative};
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
    pass("slice", Slice, "Search for the few instructions to keep, and drop all else"),
    pass("debug-info", Finder(header::debug_info::find), "Remove names, source text, lines and debug info"),
    pass("entry-points", Finder(header::entry_points::find), "Remove an entry point"),
    pass("functions", Finder(functions::unneeded::find), "Remove a function and its calls"),
    pass("function-bodies", Finder(functions::bodies::find), "Empty a function"),
    pass("calls", Finder(functions::calls::find), "Remove a call, and a callee that loses its last"),
    pass("constructs", Finder(control::constructs::find), "Reduce a selection or loop to its header block"),
    pass("instructions", Finder(values::instructions::find), "Remove an instruction from a block"),
    pass("globals", Finder(header::globals::find), "Remove a global variable, or an unused type, constant or import"),
    pass("branches", Finder(control::branches::find), "Keep one arm of a conditional branch or switch"),
    pass("dead-code", Preserving(preserving::dead_code::find), "Remove all that no entry point or export depends on"),
    pass("unused-struct-members", Preserving(preserving::unused_struct_members::find), "Remove struct members that nothing indexes"),
    pass("duplicate-constants", Preserving(preserving::duplicate_constants::find), "Merge constants of the same type and value"),
    pass("dead-vector-components", Preserving(preserving::dead_vector_components::find), "Bypass inserts and cut off inputs that reach only dead lanes"),
    pass("operands-to-undef", Finder(values::to_undef::find), "Replace an operand by OpUndef"),
    pass("operands-to-constants", Finder(values::to_constants::find), "Replace a computed operand by 0 or 1"),
    pass("decorations", Speculative(header::decorations::find), "Remove decorations and group memberships"),
    pass("capabilities", Speculative(header::capabilities::find), "Remove a capability or extension"),
];

pub fn all() -> impl Iterator<Item = &'static Pass> {
    PASSES.iter()
}
