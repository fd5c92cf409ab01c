//! Divides a long list into runs that go at once.

/// Up to this length, a list's entries are offered one by one.
const SHORT: usize = 16;
/// Each opportunity costs a copy of the whole list, so thousands of entries get no more than this
/// many runs of one length.
const MOST_RUNS: usize = 128;

/// Halves, quarters and so on. Runs that would be too many are taken from the start only, which is
/// enough to find how many entries a bug needs.
pub fn of<T>(list: &[T]) -> impl Iterator<Item = &[T]> {
    let longest = match list.len() {
        ..=SHORT => 1,
        length => length.next_power_of_two() / 2,
    };
    let lengths =
        std::iter::successors(Some(longest), |&length| (length > 1).then_some(length / 2));
    lengths.flat_map(move |length| {
        let runs = list.chunks(length);
        let count = if runs.len() > MOST_RUNS { 1 } else { MOST_RUNS };
        runs.take(count)
    })
}
