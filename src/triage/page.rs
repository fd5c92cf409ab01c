//! The index of a triage folder, as one page that needs no network.

mod bugs;
mod files;
mod sorting;
#[cfg(test)]
mod tests;
mod text;

use maud::{Markup, PreEscaped, html};

use super::record::{Bug, Record};
use super::shard::Shard;
use crate::report;
use files::Verdict;

/// `assembly` gives the text of the module in a bug's folder.
pub fn page(record: &Record, assembly: impl Fn(&Bug) -> Option<String>) -> String {
    let style = PreEscaped(include_str!("page/style.css").to_owned() + &sorting::style());
    let body = html! {
        (summary(record)) (bugs::section(record, assembly)) (files::section(record))
    };
    report::html::page("SPIR-V triage", style, body)
}

fn summary(record: &Record) -> Markup {
    let tile = |count: usize, label: &str| html! { li { b { (count) } " " (label) } "\n" };
    let (bugs, files) = (record.bugs.len(), record.files.len());
    html! {
        pre { (record.test.to_string()) }
        @if !record.complete {
            p.notice {
                "The last run has not come to its end, so files and bugs may be missing. "
                "If it was stopped, run the same command again to go on."
            }
        }
        @if let Some(missing) = Shard::missing(&record.shards) {
            p.notice { "This page has only some of the shards. It lacks others, such as " (missing) "." }
        }
        ul.counts {
            (tile(bugs, if bugs == 1 { "bug" } else { "bugs" }))
            (tile(record.bugs.iter().filter(|bug| bug.new).count(), "new"))
            (tile(files, if files == 1 { "file" } else { "files" }))
            @for verdict in Verdict::ALL {
                @let count = record.files.values().filter(|it| Verdict::of(it) == verdict).count();
                @if count > 0 { (tile(count, verdict.label())) }
            }
        }
    }
}
