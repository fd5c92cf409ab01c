//! Every pass, in the order in which they are tried: big steps first.

use super::Step::{Cosmetic, Finder, Optimiser, Preserving, Slice, Speculative};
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
    pass("malformed", Speculative(malformed::find), "Remove an instruction that is out of place, or has a duplicate or undefined id"),
    pass("unreachable-blocks", Finder(control::unreachable_blocks::find), "Remove a block that nothing leads to"),
    pass("branches", Finder(control::branches::find), "Keep one arm of a conditional branch or switch"),
    pass("hoist", Finder(control::hoist::find), "Take a loop's body out of the loop"),
    pass("switch-cases", Finder(control::switch_cases::find), "Remove one case of a switch"),
    pass("flatten", Finder(control::flatten::find), "Run all arms of an innermost construct in a row"),
    pass("loops-to-selections", Finder(control::loops_to_selections::find), "Turn a loop into a selection on its condition"),
    pass("inline", Finder(functions::inline::find), "Move a function that is called once to its call"),
    pass("entry-body", Finder(functions::entry_body::find), "Make a callee the entry point"),
    pass("parameters", Finder(functions::parameters::find), "Remove a parameter and its arguments"),
    pass("return-values", Finder(functions::return_values::find), "Make a function return nothing"),
    pass("splice-functions", Speculative(functions::splice::find), "Move the code of an uncalled function into the entry point"),
    pass("merge-blocks", Finder(control::merge_blocks::find), "Append a block to its only predecessor"),
    pass("bypass-blocks", Finder(control::bypass::find), "Bypass a block; its code moves up"),
    pass("early-returns", Finder(control::early_returns::find), "End a block with a return"),
    pass("phis", Finder(control::phis::find), "Replace a phi by an incoming value"),
    pass("dead-code", Preserving(preserving::dead_code::find), "Remove all that no entry point or export depends on"),
    pass("unused-struct-members", Preserving(preserving::unused_struct_members::find), "Remove struct members that nothing indexes"),
    pass("duplicate-constants", Preserving(preserving::duplicate_constants::find), "Merge constants of the same type and value"),
    pass("dead-vector-components", Preserving(preserving::dead_vector_components::find), "Bypass inserts and cut off inputs that reach only dead lanes"),
    pass("imports", Finder(header::imports::find), "Remove an extended instruction set and its instructions"),
    pass("forward-stores", Finder(memory::forward_stores::find), "Replace a load by the value last stored"),
    pass("by-operand", Finder(values::by_operand::find), "Replace an instruction by one of its operands"),
    pass("existing-values", Finder(values::to_existing::find), "Use a global or dominating value in place of another"),
    pass("operands-to-undef", Finder(values::to_undef::find), "Replace an operand by OpUndef"),
    pass("operands-to-constants", Finder(values::to_constants::find), "Replace a computed operand by 0 or 1"),
    pass("alike", Finder(values::alike::find), "Give an unused instruction the operands of a simpler one of its kind"),
    pass("initialisers", Finder(memory::initialisers::find), "Remove a variable's initialiser"),
    pass("optional-operands", Speculative(values::optional_operands::find), "Remove image, memory and other optional operands; clear controls"),
    pass("spec-constants", Speculative(values::spec_constants::find), "Turn a specialisation constant into a plain one"),
    pass("struct-members", Speculative(types::members::find), "Remove a struct member, even a used one"),
    pass("local-variables", Speculative(memory::variables::find), "Turn a global variable or pointer parameter into a Function or Private variable"),
    pass("access-chains", Speculative(memory::access_chains::find), "Replace an access chain by a variable, or drop its indices"),
    pass("handles-to-undef", Speculative(values::handles::find), "Replace an image, sampler or acceleration structure by OpUndef"),
    pass("unwrap-types", Speculative(types::unwrap::find), "Replace an array, matrix, vector or one-member struct by its part"),
    pass("merge-types", Speculative(types::merge::find), "Merge types with equal operands"),
    pass("simpler-types", Speculative(types::simpler::find), "Replace a type by a simpler one that is already there"),
    pass("scalar-widths", Speculative(types::widths::find), "Make a scalar type 32 bits wide, and drop its capability"),
    pass("arrays-to-structs", Speculative(types::arrays_to_structs::find), "Turn an array into a struct of one element"),
    pass("shorten-types", Speculative(types::shorten::find), "Shorten an array, vector or matrix"),
    pass("constants", Speculative(values::constants::find), "Replace a constant by another, or by null, 0 or 1"),
    pass("decorations", Speculative(header::decorations::find), "Remove decorations and group memberships"),
    pass("decoration-groups", Finder(header::groups::find), "Give the decorations of a group to its only target"),
    pass("interface-entries", Finder(header::interface_entries::find), "Take an unused variable off an entry point's list"),
    pass("execution-model", Speculative(header::execution_model::find), "Move an entry point to the vertex or compute stage"),
    pass("execution-modes", Speculative(header::execution_modes::find), "Remove an execution mode"),
    pass("memory-model", Speculative(header::memory_model::find), "Use logical addressing and the GLSL memory model"),
    pass("capabilities", Speculative(header::capabilities::find), "Remove a capability or extension"),
    pass("core-extensions", Speculative(header::core_extensions::find), "Remove an extension by raising the version to one that includes it"),
    pass("version", Speculative(header::version::find), "Lower the SPIR-V version"),
    pass("short-names", Cosmetic(header::short_names::find), "Shorten the names and strings that remain"),
    pass("compact-ids", Cosmetic(header::compact_ids::find), "Close the gaps between ids"),
    pass("opt-inline", Optimiser(&["--merge-return", "--inline-entry-points-exhaustive", "--eliminate-dead-functions"]), "spirv-opt: inline every call"),
    pass("opt-ssa", Optimiser(&["--private-to-local", "--ssa-rewrite"]), "spirv-opt: turn local variables into values"),
    pass("opt-scalar-replacement", Optimiser(&["--scalar-replacement=64", "--ssa-rewrite"]), "spirv-opt: split composite variables"),
    pass("opt-constant-propagation", Optimiser(&["--fold-spec-const-op-composite", "--ccp"]), "spirv-opt: propagate constants"),
    pass("opt-dead-branches", Optimiser(&["--eliminate-dead-branches"]), "spirv-opt: remove branches that are never taken"),
    pass("opt-merge-blocks", Optimiser(&["--merge-blocks"]), "spirv-opt: merge blocks"),
    pass("opt-simplify", Optimiser(&["--simplify-instructions", "--combine-access-chains"]), "spirv-opt: simplify instructions"),
    pass("opt-unroll", Optimiser(&["--ssa-rewrite", "--loop-unroll", "--ccp"]), "spirv-opt: unroll the loops that ask for it"),
];

pub fn all() -> impl Iterator<Item = &'static Pass> {
    PASSES.iter()
}
