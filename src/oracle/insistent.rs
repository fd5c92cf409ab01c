//! Asks a flaky oracle more than once.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::{Disagreement, Oracle, OracleError, OtherFailure, Screening, Slot, Symptom, Verdict};
use crate::process::Cancel;

pub struct Insistent<'a> {
    inner: Box<dyn Oracle + 'a>,
    retries: usize,
    confirm: usize,
    extra_tests: AtomicUsize,
}

impl<'a> Insistent<'a> {
    /// A candidate must pass `1 + confirm` times, and has `1 + retries` chances each time. The
    /// input has as many chances, and need pass only once.
    pub fn new(inner: Box<dyn Oracle + 'a>, retries: usize, confirm: usize) -> Self {
        Insistent {
            inner,
            retries,
            confirm,
            extra_tests: AtomicUsize::new(0),
        }
    }

    /// The tests that were run beyond one for each question.
    pub fn extra_tests(&self) -> usize {
        self.extra_tests.load(Ordering::Relaxed)
    }
}

impl Oracle for Insistent<'_> {
    fn test(&self, candidate: &[u32], slot: Slot, cancel: &Cancel) -> Result<Verdict, OracleError> {
        let (mut retries, mut repeats) = (self.retries, self.confirm);
        loop {
            match self.inner.test(candidate, slot, cancel)? {
                Verdict::Interesting if repeats > 0 => {
                    (retries, repeats) = (self.retries, repeats - 1);
                }
                Verdict::Boring | Verdict::TimedOut if retries > 0 => retries -= 1,
                verdict => return Ok(verdict),
            }
            if cancel.is_cancelled() {
                return Ok(Verdict::Cancelled);
            }
            self.extra_tests.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn calibrate(&mut self, input: &[u32], slot: Slot, cancel: &Cancel) -> Result<(), OracleError> {
        for _ in 0..self.retries {
            match self.inner.calibrate(input, slot, cancel) {
                Err(OracleError::InputNotInteresting(_)) => *self.extra_tests.get_mut() += 1,
                settled => return settled,
            }
        }
        self.inner.calibrate(input, slot, cancel)
    }

    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        for _ in 0..self.retries {
            match self.inner.screen(words, slot, cancel)? {
                Screening::Passes(_) | Screening::Untested(_) | Screening::TimedOut => {}
                settled => return Ok(settled),
            }
        }
        self.inner.screen(words, slot, cancel)
    }

    fn symptom(&self) -> Option<Symptom> {
        self.inner.symptom()
    }

    fn output_for(&self, words: &[u32]) -> Option<String> {
        self.inner.output_for(words)
    }

    fn disagreement(&self, words: &[u32]) -> Option<Arc<Disagreement>> {
        self.inner.disagreement(words)
    }

    fn time_limit(&self) -> Option<Duration> {
        self.inner.time_limit()
    }

    fn signature(&self) -> Option<String> {
        self.inner.signature()
    }

    fn notes(&self) -> Vec<String> {
        self.inner.notes()
    }

    fn take_other_failures(&self) -> Vec<OtherFailure> {
        self.inner.take_other_failures()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::Predicate;

    /// Its tests pass at each `y` of `answers`.
    fn scripted(answers: &str, retries: usize, confirm: usize) -> Insistent<'_> {
        let asked = AtomicUsize::new(0);
        let next =
            move |_: &[u32]| answers.as_bytes()[asked.fetch_add(1, Ordering::Relaxed)] == b'y';
        Insistent::new(Box::new(Predicate(next)), retries, confirm)
    }

    #[test]
    fn every_repeat_has_its_own_retries() {
        for (answers, retries, confirm, expected) in [
            ("n", 0, 2, Verdict::Boring),
            ("y", 2, 0, Verdict::Interesting),
            ("nny", 2, 0, Verdict::Interesting),
            ("nnn", 2, 0, Verdict::Boring),
            ("yyn", 0, 2, Verdict::Boring),
            ("nyny", 1, 1, Verdict::Interesting),
            ("nynn", 1, 1, Verdict::Boring),
        ] {
            let oracle = scripted(answers, retries, confirm);
            let verdict = oracle.test(&[], Slot(0), &Cancel::default()).unwrap();
            let tests = oracle.extra_tests() + 1;
            assert_eq!((verdict, tests), (expected, answers.len()), "{answers}");
        }
    }

    #[test]
    fn the_input_has_retries_too() {
        for (answers, passes) in [("nny", true), ("nnn", false)] {
            let mut oracle = scripted(answers, 2, 5);
            let result = oracle.calibrate(&[], Slot(0), &Cancel::default());
            assert_eq!((result.is_ok(), oracle.extra_tests()), (passes, 2));
        }
    }
}
