//! The optimiser's flags for a bulk clean-up.

pub const BY_FUNCTION: &[&str] = FLAT.split_at(3).1;

pub const FLAT: &[&str] = &[
    "--eliminate-dead-branches",
    "--merge-return",
    "--inline-entry-points-exhaustive",
    // From here on, functions stay apart.
    "--eliminate-dead-functions",
    "--freeze-spec-const",
    "--fold-spec-const-op-composite",
    "--private-to-local",
    "--eliminate-local-single-block",
    "--eliminate-local-single-store",
    "--scalar-replacement=16",
    "--convert-local-access-chains",
    "--ssa-rewrite",
    "--ccp",
    "--simplify-instructions",
    "--eliminate-dead-branches",
    "--merge-blocks",
    "--combine-access-chains",
    "--vector-dce",
    "--eliminate-dead-inserts",
    "--simplify-instructions",
    "--unify-const",
    "--redundancy-elimination",
    "--eliminate-dead-code-aggressive",
    "--merge-blocks",
];
