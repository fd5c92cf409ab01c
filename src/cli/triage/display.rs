//! Shows a running triage on standard error, and its bugs on standard output.

use std::path::Path;
use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

use crate::cli::progress::Display;
use crate::triage::{Bug, File, Finding, News, PAGE, Record, State, Status};

/// How often a log gets a line on overall progress.
const LOG_INTERVAL: Duration = Duration::from_secs(10);
const MOST_LISTED: usize = 30;
const LONGEST_SIGNATURE: usize = 160;

pub struct TriageDisplay {
    display: Display,
    logged: Mutex<Instant>,
    warned_of_command: Once,
    warned_of_messages: Once,
}

impl TriageDisplay {
    pub fn new(quiet: bool) -> Self {
        Self {
            display: Display::new(quiet),
            logged: Mutex::new(Instant::now()),
            warned_of_command: Once::new(),
            warned_of_messages: Once::new(),
        }
    }

    pub fn show(&self, news: News) {
        match news {
            News::Screened { done, total } => self.status(|| format!("tested {done} of {total}")),
            News::Reducing { done, total, tests } => {
                self.status(|| format!("reduced {done} of {total}, {tests} tests"))
            }
            News::Grouped(record) => {
                let failing = record.files.values().filter_map(File::failure).count();
                let all = record.files.len();
                self.display
                    .note(&format!("Tested the files: {failing} of {all} fail"))
            }
            News::Rebuilt { is_certain } => self.display.note(match is_certain {
                true => "A program of the test or the driver has changed, so all is tested again",
                false => "The folder does not say which build it was made with, so all is tested again",
            }),
            News::Met { signature } => self
                .display
                .note(&format!("Met a new failure: {}", short(signature))),
            News::MetTooMany => self.warned_of_messages.call_once(|| {
                self.display.warn("candidates fail in too many ways to follow; if the messages vary in some part, give --expect")
            }),
            News::Unstarted { files, error } => self.display.warn(&format!("files left untested: {files}; {error}")),
            News::FailsOnAnything => self.warned_of_command.call_once(|| {
                self.display
                    .warn("every file fails as a trivial module does; check the command")
            }),
            News::Reduced(reduction) => {
                let what = reduction
                    .failure
                    .signature
                    .as_ref()
                    .or(reduction.file.as_ref());
                let (what, from, to) = (
                    short(what.map_or("", String::as_str)),
                    reduction.failure.size,
                    reduction.size,
                );
                self.display.note(&match &reduction.state {
                    State::Failed { reason } => {
                        format!("Could not reduce {what}: {}", short(reason))
                    }
                    State::Done => format!("Reduced {from} to {to}: {what}"),
                    _ => format!("Stopped at the limit after reducing {from} to {to}: {what}"),
                });
            }
        }
    }

    fn status(&self, text: impl FnOnce() -> String) {
        if let Display::Live(bar) = &self.display {
            bar.set_message(text());
        } else if let Ok(mut logged) = self.logged.try_lock()
            && logged.elapsed() > LOG_INTERVAL
        {
            *logged = Instant::now();
            self.display.note(&text());
        }
    }
}

/// One line of bounded length.
fn short(text: &str) -> String {
    let mut shown: String = text.chars().take(LONGEST_SIGNATURE).collect();
    shown.extend((shown.len() < text.len()).then_some('…'));
    shown.replace('\n', "\\n")
}

fn files(record: &Record) -> String {
    let mut counts = [
        "failing",
        "not failing",
        "timed out",
        "not tested",
        "no module",
        "unreadable",
    ]
    .map(|what| (0, what));
    for file in record.files.values() {
        counts[match file.finding {
            Finding::Failing(_) => 0,
            Finding::NotFailing { .. } => 1,
            Finding::TimedOut { .. } => 2,
            Finding::Untested { .. } => 3,
            Finding::NotAModule { .. } => 4,
            Finding::Unreadable { .. } => 5,
        }]
        .0 += 1;
    }
    let counts = counts
        .iter()
        .enumerate()
        .filter(|&(index, &(count, _))| index == 0 || count > 0);
    let counts: Vec<_> = counts
        .map(|(_, (count, what))| format!("{count} {what}"))
        .collect();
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
