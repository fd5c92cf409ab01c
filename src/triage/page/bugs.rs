//! The table of bugs. Each row unfolds.

use super::sorting::{self, ranks};
use super::text::{link, list, name, text};
use crate::triage::record::{
    Bug, Record, Reduction, Size, State, Status, StoredFailure, StoredTest,
};

const MOST_LINES: usize = 400;
const MOST_MEMBERS: usize = 200;

pub fn section(record: &Record, assembly: impl Fn(&Bug) -> Option<String>) -> String {
    if record.bugs.is_empty() {
        return "<h2>Bugs</h2>\n<p>None found.</p>\n".to_owned();
    }
    let rows: Vec<Row> = record
        .bugs
        .iter()
        .map(|bug| Row::new(record, bug))
        .collect();
    let by_size = |size: Option<Size>| (size.is_none(), size.map(Size::rank));
    let ranks = [
        ranks(rows.iter().map(|row| row.title().to_lowercase())),
        ranks(rows.iter().map(|row| row.bug.files.len())),
        ranks(rows.iter().map(|row| by_size(row.before()))),
        ranks(rows.iter().map(|row| by_size(row.after()))),
        ranks(rows.iter().map(Row::marks)),
    ];
    let rows = rows.iter().enumerate().map(|(index, row)| {
        format!(
            "<div class=\"bug\" style=\"{}\"><details>\n<summary class=\"row\">{}</summary>\n<div>\n{}{}{}{}</div>\n</details></div>\n",
            sorting::row_style(&ranks, index),
            row.cells(),
            row.links(),
            row.facts(),
            row.best.and_then(|_| assembly(row.bug)).map_or_else(String::new, |assembly| disassembly(&assembly)),
            row.members(record),
        )
    });
    format!(
        "<h2>Bugs</h2>\n<p class=\"note\">Sizes count instructions. Click a heading to sort, or a bug to unfold it.</p>\n\
         <div class=\"bugs\">\n{}{}</div>\n",
        sorting::headings(),
        rows.collect::<String>(),
    )
}

/// In the order that the status column sorts by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mark {
    StillFails,
    FailsDifferently,
    RecheckUnknown,
    Fixed,
    New,
    ReductionFailed,
    NotReduced,
    Unfinished,
    Reduced,
    Invalid,
    MetWhileReducing,
}

impl Mark {
    fn html(self) -> String {
        let (class, label) = match self {
            Self::StillFails => ("bad", "still fails"),
            Self::FailsDifferently => ("warn", "fails differently"),
            Self::RecheckUnknown => ("warn", "recheck unknown"),
            Self::Fixed => ("good", "fixed"),
            Self::New => ("new", "new"),
            Self::ReductionFailed => ("bad", "reduction failed"),
            Self::NotReduced => ("warn", "not reduced"),
            Self::Unfinished => ("warn", "unfinished"),
            Self::Reduced => ("plain", "reduced"),
            Self::Invalid => ("odd", "invalid"),
            Self::MetWhileReducing => ("odd", "met while reducing"),
        };
        format!("<span class=\"mark {class}\">{label}</span> ")
    }
}

struct Row<'a> {
    bug: &'a Bug,
    best: Option<&'a Reduction>,
    /// Of the module that `best` started from, or else of the smallest file.
    failure: Option<&'a StoredFailure>,
    was_met: bool,
}

impl<'a> Row<'a> {
    fn new(record: &'a Record, bug: &'a Bug) -> Self {
        let best = record.best(bug);
        let smallest = || record.files.get(bug.files.first()?)?.failure();
        let failure = best.map(|best| &best.failure).or_else(smallest);
        Self {
            bug,
            best,
            failure,
            was_met: record.was_met_while_reducing(bug),
        }
    }

    fn title(&self) -> &str {
        self.bug.signature.as_ref().unwrap_or(&self.bug.name)
    }

    fn before(&self) -> Option<Size> {
        Some(self.failure?.size)
    }

    fn after(&self) -> Option<Size> {
        let best = self.best?;
        (!matches!(best.state, State::Failed { .. })).then_some(best.size)
    }

    fn marks(&self) -> Vec<Mark> {
        let recheck = self
            .bug
            .recheck
            .as_ref()
            .map(|recheck| match recheck.status {
                Status::StillFails => Mark::StillFails,
                Status::FailsDifferently { .. } => Mark::FailsDifferently,
                Status::Unknown { .. } => Mark::RecheckUnknown,
                Status::Fixed => Mark::Fixed,
            });
        let progress = self.best.map_or(Mark::NotReduced, |best| match best.state {
            State::Done => Mark::Reduced,
            State::Waiting | State::Running { .. } => Mark::Unfinished,
            State::Failed { .. } => Mark::ReductionFailed,
        });
        let marks = [
            recheck,
            self.bug.new.then_some(Mark::New),
            Some(progress),
            self.bug.invalid.then_some(Mark::Invalid),
            self.was_met.then_some(Mark::MetWhileReducing),
        ];
        marks.into_iter().flatten().collect()
    }

    fn cells(&self) -> String {
        let size = |size: Option<Size>| match size {
            Some(size) => size
                .instructions
                .map_or_else(|| size.to_string(), |count| count.to_string()),
            None => "–".to_owned(),
        };
        format!(
            "<code>{}</code> <span>{}</span> <span>{}</span> <b>{}</b> <span>{}</span>",
            text(self.title()),
            self.bug.files.len(),
            size(self.before()),
            size(self.after()),
            self.marks().into_iter().map(Mark::html).collect::<String>(),
        )
    }

    fn links(&self) -> String {
        let Some(best) = self.best else {
            return String::new();
        };
        let report = (best.tests > 0).then_some("report.md");
        let files = [
            Some("reduced.spv"),
            Some("reduced.spvasm"),
            report,
            Some("reproduce.sh"),
        ];
        let links = files
            .into_iter()
            .flatten()
            .map(|file| link("bugs", &self.bug.name, file) + " ");
        format!(
            "<p class=\"links\"><code>bugs/{}/</code> {}</p>\n",
            name(&self.bug.name),
            links.collect::<String>()
        )
    }

    fn facts(&self) -> String {
        let recheck = self.bug.recheck.as_ref();
        let facts = [
            ("Reduction", self.best.map(progress)),
            ("Started from", self.best.map(origin)),
            (
                "Invalid",
                self.failure
                    .and_then(|failure| failure.invalid.as_deref())
                    .map(text),
            ),
            (
                "Recheck",
                recheck.map(|recheck| text(&recheck.status.to_string())),
            ),
            (
                "Rechecked with",
                recheck.map(|recheck| command(&recheck.arguments)),
            ),
        ];
        let facts = facts
            .into_iter()
            .filter_map(|(term, fact)| Some(format!("<dt>{term}</dt><dd>{}</dd>\n", fact?)));
        format!("<dl>\n{}</dl>\n", facts.collect::<String>())
    }

    fn members(&self, record: &Record) -> String {
        let mut html = String::new();
        let further: Vec<_> = (self.bug.reductions.iter().skip(1))
            .filter_map(|digest| Some((digest, record.reductions.get(digest)?)))
            .collect();
        if !further.is_empty() {
            let items = further.iter().map(|(digest, reduction)| {
                format!(
                    "<span>{} from {}</span> <span class=\"note\">{}; {}</span>",
                    link("reductions", &digest.to_string(), "reduced.spv"),
                    origin(reduction),
                    reduction.size,
                    progress(reduction),
                )
            });
            html += &format!("<h3>Further reductions</h3>\n{}", list(items, MOST_MEMBERS));
        }
        if !self.bug.files.is_empty() {
            let items = self
                .bug
                .files
                .iter()
                .map(|path| format!("<code>{}</code>", name(path)));
            html += &format!(
                "<h3>Files, from the smallest</h3>\n{}",
                list(items, MOST_MEMBERS)
            );
        }
        html
    }
}

fn progress(reduction: &Reduction) -> String {
    let Reduction { tests, seconds, .. } = reduction;
    match &reduction.state {
        State::Done => format!("done after {tests} tests in {seconds:.1} s"),
        State::Waiting if *tests == 0 => "waiting for its turn".to_owned(),
        State::Waiting => format!("reached a limit after {tests} tests in {seconds:.1} s"),
        State::Running { .. } => "still running, or interrupted".to_owned(),
        State::Failed { reason } => format!("failed: {}", text(reason)),
    }
}

fn origin(reduction: &Reduction) -> String {
    match &reduction.file {
        Some(path) => format!("<code>{}</code>", name(path)),
        None => "a candidate of another reduction".to_owned(),
    }
}

fn command(arguments: &[String]) -> String {
    let test = StoredTest {
        arguments: arguments.to_vec(),
        inputs: None,
        folder: String::new(),
    };
    format!("<code>{}</code>", text(&test.to_string()))
}

fn disassembly(assembly: &str) -> String {
    let mut lines = assembly.lines();
    let shown: Vec<String> = lines.by_ref().take(MOST_LINES).map(text).collect();
    let rest = match lines.count() {
        0 => String::new(),
        more => format!("<p class=\"note\">{more} more in reduced.spvasm</p>\n"),
    };
    format!("<pre>{}</pre>\n{rest}", shown.join("\n"))
}
