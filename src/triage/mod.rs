//! Many inputs: groups them by failure, reduces each group, and keeps a folder of the results.
//!
//! A folder holds facts: what the test said of each file, and how far each reduction has come. The
//! bugs, their folders and the page follow from those, so runs and shards add up in any order.

mod archives;
mod assess;
mod build;
mod choose;
mod digest;
mod discover;
mod disk;
mod enrol;
mod error;
mod groups;
pub mod known;
mod managed;
mod merge;
mod naming;
mod page;
mod publish;
mod rebuilt;
mod recheck;
mod record;
mod reduce;
mod remembered;
mod run;
mod salvage;
mod schedule;
mod screen;
mod scripts;
mod shape;
mod shard;
mod sources;
mod store;
mod stored_test;

pub use discover::discover;
pub use error::TriageError;
pub use merge::merge;
pub use recheck::recheck;
pub use record::{Bug, Digest, File, Finding, Record, State, Status, StoredTest};
pub use run::{Triage, short};
pub use shard::Shard;
pub use store::{INPUTS, PAGE, Store};

use discover::Found;

/// Does whatever is new or unfinished, unless it is interrupted.
pub fn triage(triage: &Triage, found: &[Found], shard: Option<Shard>) -> Result<(), TriageError> {
    let found = &archives::expand(found, triage.session.request.takes_pipelines());
    salvage::restore(triage.store)?;
    let mut record = triage.store.record();
    (record.shards).retain(|&held| shard.is_some_and(|own| own != held));
    record.retries = record.retries.max(triage.session.request.retries);
    record.interrupted = true;
    if triage.session.request.reduces_command {
        let done = (record.reductions.values_mut()).filter(|it| it.state == State::Done);
        (done.filter(|it| it.reduced_command().is_none())).for_each(|it| it.state = State::Waiting);
    }
    drop(record);
    scripts::renew(triage)?;
    triage.store.begin_run()?;
    let is_rebuilt = rebuilt::catch_up(triage)?;
    let screened = screen::screen_all(triage, found);
    sources::forget_moved(&mut triage.store.record(), found);
    let worked = screened.and_then(|()| {
        publish::publish(triage.store, &triage.context.saving_tools)?;
        if is_rebuilt {
            rebuilt::doubt_fixes(triage);
        }
        let record = triage.store.record();
        let (failing, all) = (
            record.files.values().filter_map(File::failure).count(),
            record.files.len(),
        );
        triage.note(&format!("Tested the files: {failing} of {all} fail"));
        let sources = sources::sources(&record, found);
        drop(record);
        schedule::reduce_all(triage, &sources)
    });
    if worked.is_ok() && !triage.context.abort.is_cancelled() {
        let mut record = triage.store.record();
        (record.complete, record.interrupted) = (true, false);
        record.shards.extend(shard);
    }
    let published = publish::publish(triage.store, &triage.context.saving_tools);
    worked.and(published)
}
