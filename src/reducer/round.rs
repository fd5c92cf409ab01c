//! Tests a few candidates at once.

use std::sync::mpsc;

use super::Job;
use super::candidate::Candidate;
use crate::process::Cancel;
use crate::oracle::{OracleError, Verdict};

/// `moots(a, b)` says that once `a` has passed, `b` no longer matters; it must be transitive.
/// Such a `b` is cancelled, and reported so even if it finished first. That keeps the answers
/// independent of timing.
pub fn test_all(
    job: &Job, stop: &Cancel,
    candidates: &[Candidate],
    moots: impl Fn(usize, usize) -> bool,
) -> Result<Vec<Verdict>, OracleError> {
    let round = stop.child();
    let cancels: Vec<_> = candidates.iter().map(|_| round.child()).collect();
    let test = |index: usize| {
        let words = candidates[index].specimen.module.to_words();
        let guard = job.pool.acquire();
        job.oracle.test(&words, guard.slot(), &cancels[index])
    };
    if candidates.len() == 1 {
        return Ok(vec![test(0)?]);
    }

    let mut verdicts = vec![Verdict::Cancelled; candidates.len()];
    let mut moot = vec![false; candidates.len()];
    std::thread::scope(|scope| {
        let (sender, answers) = mpsc::channel();
        for index in 0..candidates.len() {
            let sender = sender.clone();
            scope.spawn(move || sender.send((index, test(index))));
        }
        drop(sender);
        for (index, answer) in answers {
            verdicts[index] = answer.inspect_err(|_| round.cancel())?;
            let passed = verdicts[index] == Verdict::Interesting;
            for other in (0..candidates.len()).filter(|&other| passed && moots(index, other)) {
                moot[other] = true;
                cancels[other].cancel();
            }
        }
        Ok::<_, OracleError>(())
    })?;
    let reported = |(verdict, moot)| if moot { Verdict::Cancelled } else { verdict };
    Ok(verdicts.into_iter().zip(moot).map(reported).collect())
}
