//! A search for one operation that gives a wrong result by itself.

use std::sync::Arc;

use super::ReduceError;
use super::candidate::{Candidate, Specimen};
use super::run::Run;
use crate::oracle::Verdict;
use crate::passes::replay::{Replayer, Sample};
use crate::passes::{self, Pass};
use crate::search::{Fit, take_by_halving};

/// Many bugs need more than one operation, and then these tests are lost.
const MOST_BATCHES: usize = 16;

/// Tests batches of operations until one passes, and then halves that.
pub fn replay(run: &mut Run, pass: &'static Pass) -> Result<(), ReduceError> {
    let base = Arc::clone(&run.best);
    let trace = run.gate.trace(&base);
    let Some(replayer) = trace.and_then(|trace| Replayer::new(&base.module, &trace)) else {
        return Ok(());
    };
    let build = |run: &Run, samples: &[&Sample]| {
        let module =
            passes::apply_and_prune(&base.module, &replayer.edit(samples)?, &run.gate.policy);
        let specimen = Specimen::new(module);
        (specimen.measure < run.best.measure && run.gate.admits(pass, &specimen))
            .then_some(specimen)
    };

    let mut batches = Vec::new();
    let mut rest = &Vec::from_iter(&replayer.samples)[..];
    while !rest.is_empty() && batches.len() < MOST_BATCHES && !run.is_stopped() {
        let count = (1..=rest.len())
            .take_while(|&count| replayer.has_room(&rest[..count]))
            .count();
        let (offered, mut batch) = (&rest[..count], Vec::new());
        let mut used = count;
        take_by_halving(count, |range| {
            let more = [&batch[..], &offered[range.clone()]].concat();
            if build(run, &more).is_some() {
                batch = more;
                return Fit::Done;
            }
            // One that is fine alone only lacks room, and starts the next batch.
            if range.len() == 1
                && !batch.is_empty()
                && build(run, &offered[range.clone()]).is_some()
            {
                used = range.start;
                return Fit::Stop;
            }
            Fit::TooMuch
        });
        rest = &rest[used..];
        batches.push(batch);
    }

    while let Some(passed) = first_to_pass(run, pass, batches, build)? {
        let parts = passed.chunks(passed.len().div_ceil(run.slots().max(2)));
        batches = parts.map(<[_]>::to_vec).collect();
    }
    Ok(())
}

fn first_to_pass<'s>(
    run: &mut Run,
    pass: &'static Pass,
    batches: Vec<Vec<&'s Sample>>,
    build: impl Fn(&Run, &[&Sample]) -> Option<Arc<Specimen>>,
) -> Result<Option<Vec<&'s Sample>>, ReduceError> {
    let mut batches = batches.into_iter().filter(|batch| !batch.is_empty());
    while !run.is_stopped() {
        let built = batches.by_ref().filter_map(|batch| {
            let specimen = build(run, &batch).filter(|specimen| !run.was_tested(specimen))?;
            Some((batch, Candidate::leap(&run.best, pass, specimen)))
        });
        let (mut contents, round): (Vec<_>, Vec<_>) = built.take(run.slots()).unzip();
        if round.is_empty() {
            break;
        }
        let verdicts = run.test(&round, |passed, other| passed < other)?;
        if let Some(index) = verdicts
            .iter()
            .position(|&verdict| verdict == Verdict::Interesting)
        {
            return Ok(Some(contents.swap_remove(index)));
        }
    }
    Ok(None)
}
