//! Samples a long list.

/// At most `most` items, evenly spaced from the first to the last.
pub fn spread<T>(items: &[T], most: usize) -> impl Iterator<Item = &T> {
    let count = items.len().min(most);
    (0..count).map(move |step| &items[step * (items.len() - 1) / (count - 1).max(1)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_both_ends_and_repeats_nothing() {
        let of =
            |length: usize, most| Vec::from_iter(spread(&Vec::from_iter(0..length), most).copied());
        assert_eq!(of(9, 3), [0, 4, 8]);
        assert_eq!(of(3, 9), [0, 1, 2]);
        assert_eq!(of(5, 1), [0]);
        assert!(of(0, 4).is_empty());
    }
}
