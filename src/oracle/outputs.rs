//! What a test printed for the last modules that it passed.

use std::collections::VecDeque;
use std::sync::Mutex;

use xxhash_rust::xxh3::xxh3_128;

use crate::process::locked;

/// Far more than pass between a module's test and its acceptance. Each output is bounded too.
const REMEMBERED: usize = 512;

pub struct Outputs<T = String> {
    entries: Mutex<VecDeque<(u128, T)>>,
    room: usize,
}

impl Default for Outputs {
    fn default() -> Self {
        Self::at_most(REMEMBERED)
    }
}

impl<T: Clone> Outputs<T> {
    pub fn at_most(room: usize) -> Self {
        Outputs {
            entries: Mutex::default(),
            room: room.min(REMEMBERED),
        }
    }

    pub fn remember(&self, words: &[u32], output: T) {
        let key = key(words);
        let mut entries = locked(&self.entries);
        entries.push_front((key, output));
        entries.truncate(self.room);
    }

    pub fn latest(&self, words: &[u32]) -> Option<T> {
        let key = key(words);
        let entries = locked(&self.entries);
        let (_, output) = entries.iter().find(|entry| entry.0 == key)?;
        Some(output.clone())
    }
}

fn key(words: &[u32]) -> u128 {
    xxh3_128(bytemuck::cast_slice(words))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_output_wins_and_the_oldest_goes() {
        let outputs = Outputs::default();
        outputs.remember(&[], "oldest".to_owned());
        for run in 1..=REMEMBERED {
            assert_eq!(outputs.latest(&[]).as_deref(), Some("oldest"));
            outputs.remember(&[1], run.to_string());
        }
        assert_eq!(outputs.latest(&[1]), Some(REMEMBERED.to_string()));
        assert_eq!(outputs.latest(&[]), None);
    }
}
