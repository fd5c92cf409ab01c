//! Many inputs: groups them by failure, reduces each group, and keeps a folder of the results.
//!
//! A folder holds facts: what the test said of each file, and how far each reduction has come. The
//! bugs, their folders and the page follow from those, so runs and shards add up in any order.

mod assess;
mod discover;
mod enrol;
mod error;
mod groups;
mod merge;
mod naming;
mod page;
mod publish;
mod recheck;
mod record;
mod reduce;
mod remembered;
mod schedule;
mod screen;
mod session;
mod shape;
mod store;

pub use discover::{Shard, discover};
pub use error::TriageError;
pub use merge::merge;
pub use recheck::recheck;
pub use record::{Bug, Digest, File, Finding, Record, State, Status, Test};
pub use session::{Event, Judge, Limits, Plan, Session, Tester};
pub use store::{INPUTS, REDUCED, Store};

use discover::Found;

/// Does whatever is new or unfinished, unless it is interrupted.
pub fn triage(session: &Session, found: &[Found]) -> Result<(), TriageError> {
    session.store.begin_run()?;
    let worked = screen::screen_all(session, found).and_then(|()| {
        publish::publish(session.store, session.saving_tools)?;
        (session.observe)(Event::Grouped(&session.store.record()));
        schedule::reduce_all(session, found)
    });
    session.store.record().complete = worked.is_ok() && !session.abort.is_cancelled();
    let published = publish::publish(session.store, session.saving_tools);
    worked.and(published)
}
