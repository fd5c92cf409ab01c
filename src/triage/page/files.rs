//! The files that are in no bug, each with the reason.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::text::{list, name, text};
use crate::triage::record::{File, Finding, Record, State};

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Failing,
    TimedOut,
    NotFailing,
    Untested,
    NotAModule,
    Unreadable,
}

impl Verdict {
    pub const ALL: [Self; 6] = [
        Self::Failing,
        Self::TimedOut,
        Self::NotFailing,
        Self::Untested,
        Self::NotAModule,
        Self::Unreadable,
    ];

    pub fn of(file: &File) -> Self {
        match file.finding {
            Finding::Failing(_) => Self::Failing,
            Finding::TimedOut { .. } => Self::TimedOut,
            Finding::NotFailing { .. } => Self::NotFailing,
            Finding::Untested { .. } => Self::Untested,
            Finding::NotAModule { .. } => Self::NotAModule,
            Finding::Unreadable { .. } => Self::Unreadable,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Failing => "failing",
            Self::TimedOut => "timed out",
            Self::NotFailing => "not failing",
            Self::Untested => "untested",
            Self::NotAModule => "not a module",
            Self::Unreadable => "unreadable",
        }
    }
}

pub fn section(record: &Record) -> Markup {
    let in_bugs: BTreeSet<&String> = record.bugs.iter().flat_map(|bug| &bug.files).collect();
    let mut rest = Vec::from_iter(record.files.iter().filter(|it| !in_bugs.contains(it.0)));
    // A failed reduction needs the user's attention, and a file that waits does not.
    rest.sort_by_key(|(_, file)| why_reduction_failed(record, file).is_none());
    let item = |&(path, file): &(&String, &File)| {
        html! { (name(path)) " " span.note { (text(&reason(record, file))) } }
    };
    html! {
        @if !rest.is_empty() { h2 { "Files in no bug" } }
        @for verdict in Verdict::ALL {
            @let files = rest.iter().filter(|it| Verdict::of(it.1) == verdict);
            @let count = files.clone().count();
            @if count > 0 {
                details.files {
                    summary { (verdict.label()) " " span.note { (count) } }
                    (list(files.map(item)))
                }
            }
        }
    }
}

fn reason(record: &Record, file: &File) -> String {
    match &file.finding {
        Finding::Unreadable { reason }
        | Finding::NotAModule { reason }
        | Finding::Untested { reason }
        | Finding::NotFailing { reason, .. } => reason.clone(),
        Finding::TimedOut { seconds } => format!("no answer in {seconds:.1} s"),
        Finding::Failing(_) => match why_reduction_failed(record, file) {
            Some(reason) => format!("its reduction failed: {reason}"),
            None => "waiting for its reduction".to_owned(),
        },
    }
}

fn why_reduction_failed<'a>(record: &'a Record, file: &File) -> Option<&'a str> {
    match &record.reductions.get(&file.digest?)?.state {
        State::Failed { reason } => Some(reason),
        _ => None,
    }
}
