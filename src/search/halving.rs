//! Takes as much of a list as fits, in few attempts.

use std::ops::Range;

pub enum Fit {
    /// The range is dealt with: taken, or of no use.
    Done,
    /// Some part of it may fit.
    TooMuch,
    /// Nothing more is wanted.
    Stop,
}

/// Offers `0..count` whole, and then the halves of whatever is too much, in order.
pub fn take_by_halving(count: usize, mut offer: impl FnMut(Range<usize>) -> Fit) {
    let mut ranges = Vec::from_iter((count > 0).then_some(0..count));
    while let Some(range) = ranges.pop() {
        match offer(range.clone()) {
            Fit::TooMuch if range.len() > 1 => {
                let middle = range.start + range.len() / 2;
                ranges.extend([middle..range.end, range.start..middle]);
            }
            Fit::Done | Fit::TooMuch => {}
            Fit::Stop => return,
        }
    }
}
