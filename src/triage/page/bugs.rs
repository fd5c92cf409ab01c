//! The table of bugs. Each row unfolds.

use maud::{Markup, html};

use super::sorting::{self, ranks};
use super::text::{link, list, name, text};
use crate::triage::record::{
    Bug, Record, Reduction, ResultFacts, Size, State, Status, StoredFailure, StoredTest,
};
use crate::triage::store::FOR_SHORT_COMMAND;

const MOST_LINES: usize = 400;
/// A heading may cut off a longer title, which is then repeated inside.
const SURE_TO_FIT: usize = 80;

pub fn section(record: &Record, assembly: impl Fn(&Bug) -> Option<String>) -> Markup {
    if record.bugs.is_empty() {
        return html! { h2 { "Bugs" } p { "None found." } };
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
    html! {
        h2 { "Bugs" }
        p.note { "Sizes count instructions. Click a heading to sort, or a bug to unfold it." }
        div.bugs {
            (sorting::headings())
            @for (index, row) in rows.iter().enumerate() {
                div.bug style=(sorting::row_style(&ranks, index)) { details {
                    summary.row { (row.cells()) }
                    div {
                        @if row.best.is_some() { (row.links()) }
                        (row.facts())
                        @if let Some(text) = row.best.and_then(|_| assembly(row.bug)) { (disassembly(&text)) }
                        (row.members(record))
                    }
                } }
                "\n"
            }
        }
    }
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
    MaybeTwo,
    Invalid,
    MetWhileReducing,
}

impl Mark {
    fn html(self) -> Markup {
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
            Self::MaybeTwo => ("warn", "maybe two bugs"),
            Self::Invalid => ("odd", "invalid"),
            Self::MetWhileReducing => ("odd", "met while reducing"),
        };
        html! { span.mark.(class) { (label) } " " }
    }
}

struct Row<'a> {
    bug: &'a Bug,
    best: Option<&'a Reduction>,
    /// Of the module that `best` started from, or else of the smallest file.
    failure: Option<&'a StoredFailure>,
    /// Of the module that is shown.
    result: Option<&'a ResultFacts>,
    culprits: Vec<&'a [String]>,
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
            result: best.and_then(|best| best.result.as_ref()),
            culprits: record.culprits(bug),
            was_met: record.was_met_while_reducing(bug),
        }
    }

    /// The bug's own signature may have the names of another of its modules.
    fn title(&self) -> &str {
        let own = (self.result.and_then(|it| it.signature.as_ref()))
            .or_else(|| self.failure?.signature.as_ref());
        own.or(self.bug.signature.as_ref())
            .unwrap_or(&self.bug.name)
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
            (self.culprits.len() > 1).then_some(Mark::MaybeTwo),
            self.bug.invalid.then_some(Mark::Invalid),
            self.was_met.then_some(Mark::MetWhileReducing),
        ];
        marks.into_iter().flatten().collect()
    }

    fn cells(&self) -> Markup {
        let size = |size: Option<Size>| match size {
            Some(size) => size
                .instructions
                .map_or_else(|| size.to_string(), |count| count.to_string()),
            None => "–".to_owned(),
        };
        html! {
            div {
                code { (text(self.title())) }
                @for culprits in self.culprits.iter().filter(|it| !it.is_empty()) {
                    code.note { "needs " (text(&culprits.join(" "))) }
                }
            } " "
            span { (self.bug.files.len()) } " "
            span { (size(self.before())) } " "
            b { (size(self.after())) } " "
            span { @for mark in self.marks() { (mark.html()) } }
        }
    }

    fn links(&self) -> Markup {
        let has_report = self.best.is_some_and(|best| best.tests > 0);
        let files = ["reduced.spv", "reduced.spvasm", "report.md", "reproduce.sh"];
        html! {
            p.links {
                (name(&format!("bugs/{}/", self.bug.name)))
                @for file in files {
                    @if has_report || file != "report.md" { " " (link("bugs", &self.bug.name, file)) }
                }
                @if self.best.and_then(Reduction::reduced_command).is_some() {
                    " " (link("bugs", &self.bug.name, FOR_SHORT_COMMAND))
                }
            }
        }
    }

    fn facts(&self) -> Markup {
        let recheck = self.bug.recheck.as_ref();
        let long_title = Some(self.title()).filter(|title| title.len() > SURE_TO_FIT);
        let of_start = self.failure.and_then(|it| it.invalid.as_deref());
        let (fault, invalid) = match self.result.and_then(|it| it.invalid.as_deref()) {
            None if self.best.is_some_and(Reduction::has_shrunk) => {
                ("Invalid before it shrank", of_start)
            }
            own => ("Invalid", own.or(of_start)),
        };
        let facts = [
            (
                "Signature",
                long_title.map(|it| html! { code { (text(it)) } }),
            ),
            ("Reduction", self.best.map(progress)),
            ("Started from", self.best.map(origin)),
            (fault, invalid.map(text)),
            ("Short command", self.best.and_then(short_command)),
            ("Recheck", recheck.map(|it| text(&it.status.to_string()))),
            ("Rechecked with", recheck.map(|it| command(&it.arguments))),
        ];
        html! {
            dl {
                @for (term, fact) in facts {
                    @if let Some(fact) = fact { dt { (term) } dd { (fact) } "\n" }
                }
            }
        }
    }

    fn members(&self, record: &Record) -> Markup {
        let further = self.bug.reductions.iter().skip(1).filter_map(|digest| {
            let reduction = record.reductions.get(digest)?;
            Some(html! {
                span { (link("reductions", &digest.to_string(), "reduced.spv")) " from " (origin(reduction)) } " "
                span.note { (reduction.size.to_string()) "; " (progress(reduction)) }
                @if let Some(line) = reduction.reduced_command() { " " code { (text(line)) } }
            })
        });
        html! {
            @if self.bug.reductions.len() > 1 { h3 { "Further reductions" } (list(further)) }
            @if !self.bug.files.is_empty() {
                h3 { "Files, from the smallest" }
                (list(self.bug.files.iter().map(|path| name(path))))
            }
        }
    }
}

fn progress(reduction: &Reduction) -> Markup {
    let Reduction { tests, seconds, .. } = reduction;
    text(&match &reduction.state {
        State::Done => format!("done after {tests} tests in {seconds:.1} s"),
        State::Waiting if *tests == 0 => "waiting for its turn".to_owned(),
        State::Waiting => format!("reached a limit after {tests} tests in {seconds:.1} s"),
        State::Running { .. } => "still running, or interrupted".to_owned(),
        State::Failed { reason } => format!("failed: {reason}"),
    })
}

fn short_command(reduction: &Reduction) -> Option<Markup> {
    let line = reduction
        .reduced_command()?
        .replace("{}", FOR_SHORT_COMMAND);
    Some(html! { code { (text(&line)) } })
}

fn origin(reduction: &Reduction) -> Markup {
    match &reduction.file {
        Some(path) => name(path),
        None => html! { "a candidate of another reduction" },
    }
}

fn command(arguments: &[String]) -> Markup {
    let test = StoredTest {
        arguments: arguments.to_vec(),
        inputs: None,
        folder: String::new(),
    };
    html! { code { (text(&test.to_string())) } }
}

fn disassembly(assembly: &str) -> Markup {
    let more = assembly.lines().skip(MOST_LINES).count();
    html! {
        pre.listing { @for line in assembly.lines().take(MOST_LINES) { (text(line)) "\n" } }
        @if more > 0 { p.note { (more) " more in reduced.spvasm" } }
    }
}
