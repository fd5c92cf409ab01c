//! A bug report to paste into a tracker.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use super::parts::{Document, Part};
use super::text::printable;

const UNSAFE_IN_LINK: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-');

/// Pictures are files beside `path`, since trackers drop those that a page embeds.
pub fn page(document: &Document, path: &Path) -> String {
    // As code, a tool's words are no markup, and no tracker takes them for a link or a mention.
    let title = document.title.replace('\n', " ");
    let quotes = backticks(&title, 1);
    let mut blocks = vec![match title
        .chars()
        .all(|c| c.is_alphanumeric() || " -".contains(c))
    {
        true => format!("# {title}"),
        false => format!("# {quotes} {title} {quotes}"),
    }];
    for (heading, parts) in &document.sections {
        blocks.push(format!("## {heading}"));
        blocks.extend(parts.iter().filter_map(|each| part(each, path)));
    }
    let (heading, parts) = &document.folded;
    blocks.push(format!("<details><summary>{heading}</summary>"));
    blocks.extend(parts.iter().filter_map(|each| part(each, path)));
    printable(&blocks.join("\n\n")) + "\n\n</details>\n"
}

/// More than any run of them in `text`, so that nothing there can end what they enclose.
fn backticks(text: &str, fewest: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(fewest.max(longest + 1))
}

fn block(language: &str, text: &str) -> String {
    let fence = backticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

fn part(part: &Part, path: &Path) -> Option<String> {
    Some(match part {
        Part::Prose(text) => text.clone(),
        Part::Code(language, text) => block(language, text),
        Part::Listing(text) => block("text", text),
        Part::Diff(text) => block("diff", text),
        Part::Table(headings, rows) => {
            let rule = "---:|".repeat(headings.len() - 1);
            let rows = rows.iter().map(|row| format!("\n| {} |", row.join(" | ")));
            let rows: String = rows.collect();
            format!("| {} |\n|---|{rule}{rows}", headings.join(" | "))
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
