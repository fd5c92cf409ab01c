//! The only code that changes a module.
//!
//! A pass describes what to change as an [`Opportunity`]. [`apply`] makes any set of them and then
//! repairs what they leave behind, so that no pass has to tidy up. What was wrong before the edit
//! stays wrong, since it may be what shows the bug.

mod change;
mod claims;
mod draft;
mod emit;
mod exits;
mod flow;
mod footprint;
mod globals;
mod interface;
mod join;
mod localise;
mod mend;
mod patch;
mod renumber;
mod reshape;
mod signature;
mod sweep;
mod values;
mod whole;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub use change::{Change, Opportunity, Shape, Value};
pub use emit::{Emission, Outlet};
pub use exits::without_early_exits;
pub use footprint::{Footprint, Footprints};
pub use renumber::adopt_keys;

use crate::analysis::Analysis;
use crate::ir::Key;
use draft::Draft;

/// What every edit of one reduction has to respect.
#[derive(Clone, Default)]
pub struct Policy {
    /// Stand-ins are constants, never `OpUndef`.
    pub no_undef: bool,
    /// Instructions to leave as they are. A name or decoration still goes with its target.
    pub pinned: FxHashSet<Key>,
    /// The version and the numbering of ids stay.
    pub fixed_header: bool,
}

/// Whether an edit also removes what only the edited code needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sweep {
    Yes,
    /// Except the inputs and outputs of a stage, which other stages can see.
    Internal,
    No,
}

/// Applies opportunities that were found in `base`. Of two that conflict the first wins, and one
/// that the policy forbids is left out.
pub fn apply<'a>(
    base: &Arc<Analysis>,
    opportunities: impl IntoIterator<Item = &'a Opportunity>,
    policy: &Policy,
    sweep: Sweep,
) -> Arc<Analysis> {
    let changes = claims::compatible(base, opportunities, policy);
    if changes.is_empty() {
        return Arc::clone(base);
    }
    let mut draft = Draft::new(base, policy);
    draft.edit(|patch| changes.iter().for_each(|change| _ = change.make(patch)));
    draft.edit(|patch| reshape::reshape(patch, &changes));
    draft.edit(|patch| localise::localise(patch, &changes));

    if draft.touched.types {
        draft.edit(|patch| globals::merge_duplicate_types(patch, base));
    }
    if draft.touched.signatures {
        draft.edit(|patch| signature::retype_functions(patch, base));
    }
    flow::repair(&mut draft, sweep);
    join::join_blocks(&mut draft, &changes, sweep);
    while draft.edit(|patch| sweep::sweep(patch, base, sweep)) {}
    if draft.touched.interface {
        draft.edit(|patch| interface::relist(patch, base));
    }
    draft.edit(|patch| globals::define_before_use(patch, base));
    if changes.contains(&&Change::Renumber) {
        return renumber::renumber(&draft.module);
    }
    draft.module
}
