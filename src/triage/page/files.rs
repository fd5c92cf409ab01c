//! The files that are in no bug, each with the reason.

use std::collections::BTreeSet;

use super::text::{list, name, text};
use crate::triage::record::{File, Finding, Record, State};

const MOST_FILES: usize = 500;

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

pub fn section(record: &Record) -> String {
    let in_bugs: BTreeSet<&String> = record.bugs.iter().flat_map(|bug| &bug.files).collect();
    let mut folds = String::new();
    for verdict in Verdict::ALL {
        let mut files: Vec<_> = (record.files.iter())
            .filter(|(path, file)| Verdict::of(file) == verdict && !in_bugs.contains(path))
            .collect();
        if files.is_empty() {
            continue;
        }
        // Files that only wait must not push failed reductions past the cut.
        files.sort_by_key(|(_, file)| why_reduction_failed(record, file).is_none());
        let items = files.iter().map(|(path, file)| {
            let (path, reason) = (name(path), text(&reason(record, file)));
            format!("<code>{path}</code> <span class=\"note\">{reason}</span>")
        });
        folds += &format!(
            "<details class=\"files\"><summary>{} <span class=\"note\">{}</span></summary>\n{}</details>\n",
            verdict.label(),
            files.len(),
            list(items, MOST_FILES),
        );
    }
    if folds.is_empty() {
        return folds;
    }
    format!("<h2>Files in no bug</h2>\n{folds}")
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
