//! The index of a triage folder, as one page that needs no network.

mod bugs;
mod files;
mod sorting;
#[cfg(test)]
mod tests;
mod text;

use super::record::{Bug, Record};
use super::shard::Shard;
use crate::report::html::{HEAD, escaped};
use files::Verdict;

const STYLE: &str = include_str!("page/style.css");

/// `assembly` gives the text of the module in a bug's folder.
pub fn page(record: &Record, assembly: impl Fn(&Bug) -> Option<String>) -> String {
    format!(
        "{HEAD}\n<style>\n{STYLE}{}</style>\n<title>SPIR-V triage</title>\n<h1>SPIR-V triage</h1>\n{}{}{}</html>\n",
        sorting::style(),
        summary(record),
        bugs::section(record, assembly),
        files::section(record),
    )
}

fn summary(record: &Record) -> String {
    let tile = |count: usize, label: &str| format!("<li><b>{count}</b> {label}</li>\n");
    let bugs = record.bugs.len();
    let files = record.files.len();
    let mut tiles = tile(bugs, if bugs == 1 { "bug" } else { "bugs" });
    tiles += &tile(record.bugs.iter().filter(|bug| bug.new).count(), "new");
    tiles += &tile(files, if files == 1 { "file" } else { "files" });
    for verdict in Verdict::ALL {
        let verdicts = record.files.values().map(Verdict::of);
        let count = verdicts.filter(|&found| found == verdict).count();
        if count > 0 {
            tiles += &tile(count, verdict.label());
        }
    }
    let notice = if record.complete {
        ""
    } else {
        "<p class=\"notice\">The last run has not come to its end, so files and bugs may be missing. \
         If it was stopped, run the same command again to go on.</p>\n"
    };
    let shards = Shard::missing(&record.shards).map_or(String::new(), |missing| {
        format!("<p class=\"notice\">This page has only some of the shards. It lacks others, such as {missing}.</p>\n")
    });
    let test = escaped(&record.test.to_string());
    format!("<pre>{test}</pre>\n{notice}{shards}<ul class=\"counts\">\n{tiles}</ul>\n")
}
