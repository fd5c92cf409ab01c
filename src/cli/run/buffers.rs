//! A storage buffer as lines of text.

use crate::pipeline::Resource;

const ROW_BYTES: usize = 16;

/// Each row has its offset, its words in hexadecimal, and those that changed as numbers.
pub fn lines(resource: Resource, before: &[u8], after: &[u8], all: bool) -> Vec<String> {
    let rows = || (before.chunks(ROW_BYTES).zip(after.chunks(ROW_BYTES))).enumerate();
    let changed = rows().filter(|(_, (old, new))| old != new).count();
    let extent = match changed {
        0 => "unchanged".to_owned(),
        _ => format!("{changed} of {} rows changed", rows().len()),
    };
    let mut lines = vec![format!("{resource}: {} bytes, {extent}", after.len())];
    for (index, (old, new)) in rows().filter(|(_, (old, new))| all || old != new) {
        let (mut digits, mut numbers) = (String::new(), String::new());
        for (old, new) in old.chunks(4).zip(new.chunks(4)) {
            let word = (new.iter()).rfold(0, |high, &low| high << 8 | u32::from(low));
            digits += &format!(" {word:0width$x}", width = 2 * new.len());
            let number = if all || old != new {
                number(word)
            } else {
                ".".into()
            };
            numbers += &format!(" {number:>12}");
        }
        lines.push(format!("{:8}:{digits:36} |{numbers}", index * ROW_BYTES));
    }
    lines
}

/// A float if that is of an everyday size, and otherwise a signed integer.
fn number(word: u32) -> String {
    match f32::from_bits(word) {
        float if (1e-6..1e9).contains(&float.abs()) => format!("{float:?}"),
        _ => word.cast_signed().to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::Binding;

    #[test]
    fn rows_that_did_not_change_are_left_out_unless_all_are_wanted() {
        let binding = Binding {
            set: 0,
            binding: 1,
            element: 0,
        };
        let mut after = [0; 38];
        after[20..28].copy_from_slice(bytemuck::bytes_of(&[1.5f32.to_bits(), u32::MAX]));
        after[36] = 7;
        let words = |all| -> Vec<String> {
            let squeeze = |line: &String| Vec::from_iter(line.split_whitespace()).join(" ");
            lines(binding.into(), &[0; 38], &after, all)
                .iter()
                .map(squeeze)
                .collect()
        };
        assert_eq!(
            words(false),
            [
                "set 0 binding 1: 38 bytes, 2 of 3 rows changed",
                "16: 00000000 3fc00000 ffffffff 00000000 | . 1.5 -1 .",
                "32: 00000000 0007 | . 7",
            ]
        );
        assert_eq!(
            words(true)[1],
            "0: 00000000 00000000 00000000 00000000 | 0 0 0 0"
        );
    }
}
