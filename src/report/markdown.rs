//! A bug report to paste into a tracker.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::bug::{Part, Section, TITLE};
use super::printable;

const UNSAFE_IN_LINK: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-');

/// Pictures are files beside `path`, since trackers drop those that a page embeds.
pub fn page(sections: &[Section], path: &Path) -> String {
    let mut blocks = vec![format!("# {TITLE}")];
    for (heading, parts) in sections {
        blocks.push(format!("## {heading}"));
        blocks.extend(parts.iter().filter_map(|each| part(each, path)));
    }
    blocks.join("\n\n") + "\n"
}

fn part(part: &Part, path: &Path) -> Option<String> {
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
        Part::Images(images) => {
            let links = images.each_ref().map(|image| {
                let file = path.with_extension(&image.name);
                let name = file.file_name().unwrap_or_default().as_encoded_bytes();
                format!(
                    "![{}]({})",
                    image.caption,
                    percent_encode(name, UNSAFE_IN_LINK)
                )
            });
            let captions = images.each_ref().map(|image| image.caption.as_str());
            format!(
                "| {} |\n|---|---|---|\n| {} |",
                captions.join(" | "),
                links.join(" | ")
            )
        }
        Part::Plot(_) => return None,
    })
}
