//! The modules that have been the best, from the input on.

use std::sync::Arc;

use super::odds::Tally;

/// Beyond so many words, and a few times the input, older modules are thinned out.
const ROOM: usize = 16 << 20;

#[derive(Clone)]
pub struct Best {
    pub words: Arc<[u32]>,
    /// Its runs since it was accepted. Those before were chosen for passing, so they prove less.
    pub tally: Tally,
}

/// Never empty.
pub struct History(Vec<Best>);

impl History {
    pub fn new(input: &[u32]) -> Self {
        let mut history = History(Vec::new());
        history.push(input);
        history
    }

    pub fn push(&mut self, words: &[u32]) {
        let held: usize = self.0.iter().map(|best| best.words.len()).sum();
        if self.0.len() > 2 && held > ROOM.max(4 * self.0[0].words.len()) {
            let mut keeps = [true, false].into_iter().cycle();
            self.0.retain(|_| keeps.next() == Some(true));
        }
        let (words, tally) = (words.into(), Tally::default());
        self.0.push(Best { words, tally });
    }

    pub fn last_index(&self) -> usize {
        self.0.len() - 1
    }

    pub fn best(&self) -> Best {
        self.get(self.last_index())
    }

    pub fn get(&self, index: usize) -> Best {
        self.0[index].clone()
    }

    /// Adds to the module's runs, if it is still here.
    pub fn count(&mut self, words: &Arc<[u32]>, runs: Tally) {
        let found = (self.0.iter_mut()).rfind(|best| Arc::ptr_eq(&best.words, words));
        found.into_iter().for_each(|best| best.tally += runs);
    }

    pub fn go_back_to(&mut self, index: usize) {
        self.0.truncate(index + 1);
    }
}
