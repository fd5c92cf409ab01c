//! The lines that end a triage.

use std::collections::BTreeMap;
use std::path::Path;

use crate::triage::{Bug, File, Finding, PAGE, Record, State, Status, short};

const MOST_LISTED: usize = 30;

fn files(record: &Record) -> String {
    let kind = |file: &File| match file.finding {
        Finding::Failing(_) => (0, "failing"),
        Finding::NotFailing { .. } => (1, "not failing"),
        Finding::TimedOut { .. } => (2, "timed out"),
        Finding::Untested { .. } => (3, "not tested"),
        Finding::NotAModule { .. } => (4, "no module"),
        Finding::Unreadable { .. } => (5, "unreadable"),
    };
    let mut counts = BTreeMap::from([((0, "failing"), 0)]);
    (record.files.values()).for_each(|file| *counts.entry(kind(file)).or_default() += 1);
    let counts = Vec::from_iter(counts.iter().map(|((_, what), n)| format!("{n} {what}")));
    format!("Files: {} ({})", record.files.len(), counts.join(", "))
}

fn is_unfinished(record: &Record, bug: &Bug) -> bool {
    record
        .best(bug)
        .is_none_or(|best| best.state != State::Done)
}

pub fn summary(record: &Record, folder: &Path) -> String {
    let mut lines = Vec::new();
    if !record.bugs.is_empty() {
        lines.push("Files  Before  After  Bug".to_owned());
    }
    for bug in record.bugs.iter().take(MOST_LISTED) {
        let sizes = record
            .best(bug)
            .map(|best| [best.failure.size, best.size].map(|size| size.instructions));
        let [before, after] = sizes
            .unwrap_or_default()
            .map(|size| size.map_or("-".to_owned(), |size| size.to_string()));
        let status = bug.recheck.as_ref().map(|recheck| &recheck.status);
        let marks = [
            (bug.new, "new"),
            (record.was_met_while_reducing(bug), "met while reducing"),
            (is_unfinished(record, bug), "unfinished"),
            (record.culprits(bug).len() > 1, "maybe two bugs"),
            (status == Some(&Status::Fixed), "fixed"),
            (
                matches!(status, Some(Status::FailsDifferently { .. })),
                "fails differently",
            ),
        ];
        let marks: Vec<_> = marks
            .into_iter()
            .filter_map(|(holds, mark)| holds.then_some(mark))
            .collect();
        let marks = if marks.is_empty() {
            String::new()
        } else {
            format!(" ({})", marks.join(", "))
        };
        lines.push(format!(
            "{:5}  {before:>6}  {after:>5}  {}{marks}",
            bug.files.len(),
            bug.name
        ));
        lines.extend(
            bug.signature
                .as_ref()
                .map(|signature| format!("{:22}{}", "", short(signature))),
        );
        let needs = |it: &[String]| format!("{:22}needs {}", "", short(&it.join(" ")));
        lines.extend(
            record
                .culprits(bug)
                .into_iter()
                .filter(|it| !it.is_empty())
                .map(needs),
        );
    }
    if record.bugs.len() > MOST_LISTED {
        lines.push(format!("and {} more", record.bugs.len() - MOST_LISTED));
    }
    let count = |holds: &dyn Fn(&Bug) -> bool| record.bugs.iter().filter(|bug| holds(bug)).count();
    lines.push(files(record));
    lines.push(format!(
        "Bugs: {} ({} new, {} met while reducing, {} unfinished)",
        record.bugs.len(),
        count(&|bug| bug.new),
        count(&|bug| record.was_met_while_reducing(bug)),
        count(&|bug| is_unfinished(record, bug))
    ));
    let failing = record.files.values().filter_map(File::failure).count();
    let placed = record.bugs.iter().map(|bug| bug.files.len()).sum();
    if failing > placed {
        lines.push(format!(
            "Failing files that have no result, and so are in no bug: {}",
            failing - placed
        ));
    }
    lines.push(format!("Page: {}", folder.join(PAGE).display()));
    lines.join("\n")
}

pub fn rechecks(record: &Record) -> String {
    let statuses = record
        .bugs
        .iter()
        .filter_map(|bug| Some((&bug.name, &bug.recheck.as_ref()?.status)));
    let fixed = statuses
        .clone()
        .filter(|(_, status)| **status == Status::Fixed)
        .count();
    let lines = statuses.map(|(name, status)| format!("{name}: {}\n", short(&status.to_string())));
    format!(
        "{}Fixed: {fixed} of {}",
        lines.collect::<String>(),
        record.bugs.len()
    )
}
