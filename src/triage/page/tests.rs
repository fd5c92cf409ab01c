use regex::Regex;

use super::page;
use crate::triage::record::*;

fn size(instructions: usize) -> Size {
    Size {
        instructions: Some(instructions),
        bytes: 16 * instructions,
    }
}

fn failure(instructions: usize) -> StoredFailure {
    StoredFailure {
        signature: None,
        names: Vec::new(),
        scheme: crate::oracle::Symptom::SCHEME,
        alias: None,
        invalid: None,
        size: size(instructions),
    }
}

fn reduction(before: usize, after: usize, state: State) -> Reduction {
    Reduction {
        file: None,
        failure: failure(before),
        state,
        size: size(after),
        doubtful: false,
        shape: None,
        result: None,
        tests: 7,
        seconds: 1.0,
    }
}

fn empty() -> Record {
    Record::new(StoredTest {
        arguments: vec!["--crash=tool {}".into()],
        inputs: None,
        folder: "/".into(),
    })
}

fn add_file(record: &mut Record, path: &str, finding: Finding) {
    let digest = Some(Digest::of(path.as_bytes()));
    record.files.insert(path.into(), File { digest, finding });
}

fn add_bug<'a>(
    record: &'a mut Record,
    name: &str,
    files: usize,
    reductions: &[Reduction],
) -> &'a mut Bug {
    let files: Vec<String> = (0..files).map(|index| format!("{name}/{index}")).collect();
    for path in &files {
        add_file(record, path, Finding::Failing(failure(50)));
    }
    let first = record.reductions.len() as u64;
    let digests: Vec<Digest> = (first..).map(Digest).take(reductions.len()).collect();
    record
        .reductions
        .extend(digests.iter().copied().zip(reductions.iter().cloned()));
    record.bugs.push(Bug {
        name: name.into(),
        signature: None,
        invalid: false,
        new: false,
        files,
        reductions: digests,
        recheck: None,
    });
    record.bugs.last_mut().unwrap()
}

/// The first group of every match.
fn all(pattern: &str, html: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    pattern
        .captures_iter(html)
        .map(|found| found[1].to_owned())
        .collect()
}

#[test]
fn the_summary_counts_and_warns_of_an_incomplete_run() {
    let mut record = empty();
    add_bug(&mut record, "a", 2, &[]).new = true;
    add_bug(&mut record, "b", 1, &[]);
    add_file(&mut record, "slow", Finding::TimedOut { seconds: 2.0 });
    let html = page(&record, |_| None);
    assert_eq!(
        all("<li><b>(.*)</li>", &html),
        [
            "2</b> bugs",
            "1</b> new",
            "4</b> files",
            "3</b> failing",
            "1</b> timed out"
        ]
    );
    assert!(html.contains("<pre>--crash 'tool {}'</pre>"));
    assert!(html.contains("class=\"notice\""));
    record.complete = true;
    assert!(!page(&record, |_| None).contains("class=\"notice\""));
}

#[test]
fn every_column_ranks_its_rows() {
    let mut record = empty();
    add_bug(&mut record, "B", 10, &[reduction(100, 9, State::Done)]);
    add_bug(&mut record, "c", 9, &[]);
    add_bug(&mut record, "z", 9, &[reduction(20, 10, State::Done)]).signature = Some("a".into());
    let html = page(&record, |_| None);
    let ranks = |column| all(&format!(r"--{column}:(\d+)"), &html);
    assert_eq!(ranks("Signature"), ["1", "2", "0"]);
    assert_eq!(ranks("Files"), ["2", "0", "0"]);
    assert_eq!(ranks("Before"), ["2", "1", "0"]);
    assert_eq!(ranks("After"), ["0", "2", "1"]);
    assert_eq!(ranks("Status"), ["1", "0", "1"]);
}

#[test]
fn links_lead_only_to_files_that_exist() {
    let links = |reductions: &[Reduction]| {
        let mut record = empty();
        add_bug(&mut record, "a", 1, reductions);
        all("href=\"(.*?)\"", &page(&record, |_| None)).join(" ")
    };
    assert_eq!(links(&[]), "");
    assert_eq!(
        links(&[Reduction {
            tests: 0,
            ..reduction(9, 9, State::Waiting)
        }]),
        "bugs/a/reduced.spv bugs/a/reduced.spvasm bugs/a/reproduce.sh"
    );
    assert_eq!(
        links(&[reduction(9, 3, State::Done), reduction(9, 4, State::Done)]),
        "bugs/a/reduced.spv bugs/a/reduced.spvasm bugs/a/report.md bugs/a/reproduce.sh \
         reductions/0000000000000001/reduced.spv"
    );
}

#[test]
fn bugs_carry_their_marks() {
    let mut record = empty();
    let failed = State::Failed {
        reason: "flaky".into(),
    };
    let bug = add_bug(&mut record, "a", 0, &[reduction(9, 3, failed)]);
    (bug.new, bug.invalid) = (true, true);
    add_bug(&mut record, "b", 1, &[reduction(9, 3, State::Waiting)]).recheck = Some(Recheck {
        arguments: Vec::new(),
        status: Status::Fixed,
    });
    let html = page(&record, |_| None);
    assert_eq!(
        all(r#""mark \w+">(.*?)<"#, &html),
        [
            "new",
            "reduction failed",
            "invalid",
            "met while reducing",
            "fixed",
            "unfinished"
        ]
    );
    assert!(html.contains("<dd>failed: flaky</dd>"));
}

#[test]
fn files_in_no_bug_are_listed_with_reasons_and_failed_reductions_first() {
    let mut record = empty();
    add_bug(&mut record, "member", 1, &[]);
    add_file(&mut record, "a", Finding::Failing(failure(9)));
    add_file(&mut record, "b", Finding::Failing(failure(9)));
    let reason = "undefined".to_owned();
    add_file(&mut record, "d", Finding::Untested { reason });
    add_file(
        &mut record,
        "c",
        Finding::NotAModule {
            reason: "empty".into(),
        },
    );
    let failed = State::Failed {
        reason: "flaky".into(),
    };
    record
        .reductions
        .insert(Digest::of(b"b"), reduction(9, 9, failed));
    assert_eq!(
        all(
            "</code> <span class=\"note\">(.*?)<",
            &page(&record, |_| None)
        ),
        [
            "its reduction failed: flaky",
            "waiting for its reduction",
            "undefined",
            "empty"
        ]
    );
}

#[test]
fn what_is_long_is_cut_but_every_file_is_listed() {
    let mut record = empty();
    add_bug(&mut record, "a", 203, &[reduction(9, 3, State::Done)]).signature =
        Some("é".repeat(5000));
    for index in 0..504 {
        add_file(
            &mut record,
            &index.to_string(),
            Finding::TimedOut { seconds: 1.0 },
        );
    }
    let html = page(&record, |_| Some("OpNop\n".repeat(402)));
    assert_eq!(html.matches("OpNop").count(), 400);
    assert_eq!(html.matches("<code>a/").count(), 203);
    assert_eq!(html.matches("no answer in").count(), 504);
    assert_eq!(all("(é+)…", &html)[0].chars().count(), 2000);
    assert_eq!(all(r"(\d+) more in", &html), ["2"]);
}

#[test]
fn a_title_and_a_fault_are_those_of_the_module_that_is_shown() {
    let row = |result| {
        let (mut record, mut best) = (empty(), reduction(9, 3, State::Done));
        (best.failure.signature, best.failure.invalid) =
            (Some("of start".into()), Some("%9".into()));
        add_bug(&mut record, "a", 1, &[Reduction { result, ..best }]).signature =
            Some("of another".into());
        let html = page(&record, |_| None);
        [
            all("<code>(of .*?)<", &html),
            all("<dt>(Invalid.*)</dd>", &html),
        ]
        .concat()
    };
    assert_eq!(
        row(None),
        ["of start", "Invalid before it shrank</dt><dd>%9"]
    );
    let facts = ResultFacts {
        signature: Some("of result".into()),
        invalid: Some("%3".into()),
        ..ResultFacts::default()
    };
    assert_eq!(row(Some(facts)), ["of result", "Invalid</dt><dd>%3"]);
}

#[test]
fn every_string_stays_text() {
    const HOSTILE: &str = "\"'><script>&lt;\u{1b}\u{202e}\u{2066}\n#?";
    let hostile = || HOSTILE.to_owned();
    let mut record = empty();
    record.test.arguments = vec![hostile()];
    let mut failed = reduction(9, 9, State::Failed { reason: hostile() });
    (failed.file, failed.failure.invalid) = (Some(hostile()), Some(hostile()));
    add_bug(&mut record, HOSTILE, 1, &[failed.clone(), failed]).recheck = Some(Recheck {
        arguments: vec![hostile()],
        status: Status::FailsDifferently {
            signature: hostile(),
        },
    });
    add_bug(&mut record, "a", 1, &[]).signature = Some(hostile());
    add_file(
        &mut record,
        HOSTILE,
        Finding::NotFailing {
            reason: hostile(),
            retries: 0,
        },
    );
    let html = page(&record, |_| Some(hostile()));
    for raw in ["<script", "\u{1b}", "\u{202e}", "\u{2066}"] {
        assert!(!html.contains(raw), "{raw:?}");
    }
    assert!(
        html.contains(
            r#"<code>&quot;'&gt;&lt;script&gt;&amp;lt;\u{1b}\u{202e}\u{2066}\n#?</code>"#
        )
    );
    assert!(html.contains(
        "href=\"bugs/%22%27%3E%3Cscript%3E%26lt%3B%1B%E2%80%AE%E2%81%A6%0A%23%3F/reduced.spv\""
    ));
}
