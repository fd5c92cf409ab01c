//! Asks a flaky oracle more than once.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Oracle, OracleError, Screening, Slot};
use crate::process::Cancel;

pub struct Insistent<'a> {
    inner: &'a dyn Oracle,
    retries: usize,
    confirm: usize,
    extra_tests: AtomicUsize,
}

impl<'a> Insistent<'a> {
    /// A candidate must pass `1 + confirm` times, and has `1 + retries` chances each time.
    pub fn new(inner: &'a dyn Oracle, retries: usize, confirm: usize) -> Self {
        Insistent {
            inner,
            retries,
            confirm,
            extra_tests: AtomicUsize::new(0),
        }
    }

    /// The input has as many chances, and need pass only once. Gives the number of tests.
    pub fn calibrate(
        oracle: &mut dyn Oracle,
        retries: usize,
        (input, slot, cancel): (&[u32], Slot, &Cancel),
    ) -> Result<usize, OracleError> {
        for tests in 1..=retries {
            match oracle.calibrate(input, slot, cancel) {
                Err(OracleError::InputNotInteresting(_)) => {}
                settled => return settled.map(|()| tests),
            }
        }
        oracle.calibrate(input, slot, cancel).map(|()| retries + 1)
    }

    /// The tests that were run beyond one for each question.
    pub fn extra_tests(&self) -> usize {
        self.extra_tests.load(Ordering::Relaxed)
    }
}

impl Oracle for Insistent<'_> {
    fn screen(&self, words: &[u32], slot: Slot, cancel: &Cancel) -> Result<Screening, OracleError> {
        let (mut retries, mut repeats) = (self.retries, self.confirm);
        loop {
            match self.inner.screen(words, slot, cancel)? {
                Screening::Fails(_) if repeats > 0 => {
                    (retries, repeats) = (self.retries, repeats - 1)
                }
                last @ (Screening::Fails(_) | Screening::Cancelled) => return Ok(last),
                last if retries == 0 => return Ok(last),
                _ => retries -= 1,
            }
            if cancel.is_cancelled() {
                return Ok(Screening::Cancelled);
            }
            self.extra_tests.fetch_add(1, Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::oracle::{Closure, Verdict};

    /// Its tests pass at each `y` of `answers`.
    fn scripted(answers: &str) -> impl Oracle {
        let asked = AtomicUsize::new(0);
        let next =
            move |_: &[u32]| Ok(answers.as_bytes()[asked.fetch_add(1, Ordering::Relaxed)] == b'y');
        Closure(next)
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
            let inner = scripted(answers);
            let oracle = Insistent::new(&inner, retries, confirm);
            let verdict = oracle.test(&[], Slot(0), &Cancel::default()).unwrap();
            let tests = oracle.extra_tests() + 1;
            assert_eq!((verdict, tests), (expected, answers.len()), "{answers}");
        }
    }

    #[test]
    fn the_input_has_retries_too() {
        for (answers, passes) in [("nny", true), ("nnn", false)] {
            let question = (&[][..], Slot(0), &Cancel::default());
            let tests = Insistent::calibrate(&mut scripted(answers), 2, question);
            assert_eq!(tests.ok(), passes.then_some(3));
        }
    }
}
