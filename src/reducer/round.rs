//! Tests a few candidates at once.

use std::sync::mpsc;

use super::Job;
use super::candidate::Candidate;
use crate::oracle::{OracleError, Verdict};
use crate::process::Cancel;

/// `supersedes(a, b)` says that once `a` has passed, `b` no longer matters; it must be transitive.
/// Such a `b` is cancelled, and reported so even if it finished first. That keeps the answers
/// independent of timing. A failure of the oracle cancels the rest, but the answers so far stand.
pub fn test_all(
    job: &Job,
    stop: &Cancel,
    candidates: &[Candidate],
    supersedes: impl Fn(usize, usize) -> bool,
) -> (Vec<Verdict>, Option<OracleError>) {
    let round = stop.child();
    let cancels: Vec<_> = candidates.iter().map(|_| round.child()).collect();
    let test = |index: usize| {
        let words = candidates[index].specimen.module.to_words();
        let guard = job.pool.acquire();
        job.oracle.test(&words, guard.slot(), &cancels[index])
    };
    if candidates.len() == 1 {
        return test(0).map_or_else(
            |failure| (vec![Verdict::Cancelled], Some(failure)),
            |verdict| (vec![verdict], None),
        );
    }

    let mut verdicts = vec![Verdict::Cancelled; candidates.len()];
    let mut superseded = vec![false; candidates.len()];
    let mut failure = None;
    std::thread::scope(|scope| {
        let (sender, answers) = mpsc::channel();
        for index in 0..candidates.len() {
            let sender = sender.clone();
            scope.spawn(move || sender.send((index, test(index))));
        }
        drop(sender);
        for (index, answer) in answers {
            verdicts[index] = answer.unwrap_or_else(|error| {
                failure.get_or_insert(error);
                round.cancel();
                Verdict::Cancelled
            });
            let passed = verdicts[index] == Verdict::Interesting;
            for other in (0..candidates.len()).filter(|&other| passed && supersedes(index, other)) {
                superseded[other] = true;
                cancels[other].cancel();
            }
        }
    });
    let reported = |(verdict, superseded)| {
        if superseded {
            Verdict::Cancelled
        } else {
            verdict
        }
    };
    (
        verdicts.into_iter().zip(superseded).map(reported).collect(),
        failure,
    )
}
