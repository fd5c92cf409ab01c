//! Positions by id or by key.

use rustc_hash::FxHashMap;

/// A table is the quickest to fill and to read, as long as it has no more than this many entries
/// for each instruction, beyond a fixed allowance.
const ENTRIES_PER_INSTRUCTION: usize = 4;
const ALLOWANCE: usize = 8192;

pub enum Places {
    /// Each position plus one, or zero.
    Table(Vec<u32>),
    Map(FxHashMap<u32, u32>),
}

impl Places {
    /// From the number of each instruction, if it has one. Of two with one number, the last counts.
    pub fn new(numbers: impl ExactSizeIterator<Item = Option<u32>> + Clone) -> Self {
        let end = numbers
            .clone()
            .flatten()
            .max()
            .map_or(0, |last| last as usize + 1);
        let fits = end <= numbers.len() * ENTRIES_PER_INSTRUCTION + ALLOWANCE;
        let entries = numbers
            .zip(0..)
            .filter_map(|(number, at)| Some((number?, at)));
        if !fits {
            return Self::Map(entries.collect());
        }
        let mut table = vec![0; end];
        entries.for_each(|(number, at)| table[number as usize] = at + 1);
        Self::Table(table)
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<usize> {
        match self {
            Self::Table(table) => (*table.get(number as usize)? as usize).checked_sub(1),
            Self::Map(map) => map.get(&number).map(|&at| at as usize),
        }
    }
}
