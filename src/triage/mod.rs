//! Many inputs: groups them by failure, reduces each group, and keeps a folder of the results.
//!
//! A folder holds facts: what the test said of each file, and how far each reduction has come. The
//! bugs, their folders and the page follow from those, so runs and shards add up in any order.

mod assess;
mod choose;
mod digest;
mod discover;
mod disk;
mod enrol;
mod error;
mod groups;
mod managed;
mod merge;
mod naming;
mod page;
mod publish;
mod recheck;
mod record;
mod reduce;
mod remembered;
mod salvage;
mod schedule;
mod screen;
mod scripts;
mod session;
mod shape;
mod shard;
mod sources;
mod store;
mod test;

pub use discover::discover;
pub use error::TriageError;
pub use merge::merge;
pub use recheck::recheck;
pub use record::{Bug, Digest, File, Finding, Record, State, Status, Test};
pub use session::{Event, Judge, Limits, Plan, Session, Tester};
pub use shard::Shard;
pub use store::{INPUTS, PAGE, REDUCED, Store};

use discover::Found;

/// Does whatever is new or unfinished, unless it is interrupted.
pub fn triage(session: &Session, found: &[Found], shard: Option<Shard>) -> Result<(), TriageError> {
    salvage::restore(session.store)?;
    let mut record = session.store.record();
    (record.shards).retain(|&held| shard.is_some_and(|own| own != held));
    record.retries = record.retries.max(session.limits.retries);
    record.interrupted = true;
    drop(record);
    scripts::renew(session)?;
    session.store.begin_run()?;
    let screened = screen::screen_all(session, found);
    sources::forget_moved(&mut session.store.record(), found);
    let worked = screened.and_then(|()| {
        publish::publish(session.store, session.saving_tools)?;
        (session.observe)(Event::Grouped(&session.store.record()));
        let sources = sources::sources(&session.store.record(), found);
        schedule::reduce_all(session, &sources)
    });
    if worked.is_ok() && !session.abort.is_cancelled() {
        let mut record = session.store.record();
        (record.complete, record.interrupted) = (true, false);
        record.shards.extend(shard);
    }
    let published = publish::publish(session.store, session.saving_tools);
    worked.and(published)
}
