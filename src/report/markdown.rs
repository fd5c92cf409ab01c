//! A bug report to paste into a tracker.

use super::bug::{Part, Section, TITLE};
use super::printable;

pub fn page(sections: &[Section]) -> String {
    let mut blocks = vec![format!("# {TITLE}")];
    for (heading, parts) in sections {
        blocks.push(format!("## {heading}"));
        blocks.extend(parts.iter().filter_map(part));
    }
    blocks.join("\n\n") + "\n"
}

fn part(part: &Part) -> Option<String> {
    Some(match part {
        Part::Prose(text) => (*text).to_owned(),
        Part::Code(language, text) => {
            // Longer than any run of backticks in the text, so that nothing there can end the block.
            let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            format!("{fence}{language}\n{}\n{fence}", printable(text.trim_end()))
        }
        Part::Table(rows) => {
            let mut lines: Vec<String> = rows
                .iter()
                .map(|row| format!("| {} |", row.join(" | ")))
                .collect();
            lines.insert(
                1,
                format!("|---|{}", "---:|".repeat(rows.first()?.len() - 1)),
            );
            lines.join("\n")
        }
        Part::Plot(_) => return None,
    })
}
