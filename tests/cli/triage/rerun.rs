//! A second run does only what is new, and never mixes or damages what is there.

use super::*;

#[test]
fn a_second_run_tests_nothing_and_keeps_what_the_user_wrote() {
    let sandbox = orchard();
    triage(&sandbox, "out", &[]);
    let first = Output::read(&sandbox, "out");
    let report = first.path(first.bug(APPLE), "report.md");
    sandbox.write(&report, "Filed upstream.");
    let lost = sandbox.path(&first.path(first.bug(BERRY), ""));
    let results = first.results();
    std::fs::remove_dir_all(lost).unwrap();
    take_tests(&sandbox);

    let ran = triage(&sandbox, "out", &["-j3", "--timeout=50", "--retries=1"]);
    assert_says(&ran.stdout, "Bugs: 2 (0 new");
    assert_eq!(take_tests(&sandbox), 0);
    let second = Output::read(&sandbox, "out");
    assert_eq!(second.groups(), first.groups());
    assert_eq!(second.results(), results);
    assert_eq!(sandbox.read(&report), b"Filed upstream.");
}

#[test]
fn new_files_join_their_bugs_and_new_bugs_are_marked() {
    let sandbox = orchard();
    triage(&sandbox, "out", &[]);
    take_tests(&sandbox);
    sandbox.write("in/b2", module("berry", 1));
    triage(&sandbox, "out", &[]);
    assert_eq!(take_tests(&sandbox), 1);

    sandbox.write("in/c", module("cherry", 0));
    assert_says(&triage(&sandbox, "out", &[]).stdout, "Bugs: 3 (1 new");
    let out = Output::read(&sandbox, "out");
    assert_eq!(out.members(out.bug(BERRY)), ["b", "b2"]);
    let marks = [APPLE, BERRY, CHERRY].map(|words| out.bug(words)["new"] == true);
    assert_eq!(marks, [false, false, true]);
    out.assert_reduced_to(out.bug(CHERRY), "cherry");
}

#[test]
fn a_bug_outlives_its_file() {
    let sandbox = with_files(&[("crash-0", "apple", 0), ("crash-1", "berry", 0)]);
    triage(&sandbox, "out", &[]);
    sandbox.write("in/crash-0", module("cherry", 0));
    std::fs::remove_file(sandbox.path("in/crash-1")).unwrap();
    let ran = triage(&sandbox, "out", &[]);
    assert_says(&ran.stdout, "Bugs: 3 (1 new, 0 met while reducing");
    let out = Output::read(&sandbox, "out");
    assert_eq!(out.members(out.bug(CHERRY)), ["crash-0"]);
    out.assert_reduced_to(out.bug(APPLE), "apple");
    out.assert_reduced_to(out.bug(BERRY), "berry");
}

#[test]
fn another_test_is_refused() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "out", &[]);
    let before = sandbox.read("out/triage.json");
    take_tests(&sandbox);
    for flags in [
        &["--crash", "./tool.sh {} -O"][..],
        &["--expect", "rotten"],
        &["--no-validate"],
        &["--cwd", "in"],
    ] {
        let phrases = ["another test", "--crash ./tool.sh\n", flags[0]];
        sandbox.run(&arguments("out", flags)).fails(2, &phrases);
    }
    assert_eq!(take_tests(&sandbox), 0);
    assert_eq!(sandbox.read("out/triage.json"), before);
}

#[test]
fn a_folder_of_other_things_is_left_alone() {
    let sandbox = orchard();
    sandbox.write("site/index.html", "mine");
    sandbox.write("tracker/triage.json", "[]");
    for (folder, code, phrase, files) in [
        (
            "site",
            2,
            "neither empty nor a triage folder",
            "index.html\n",
        ),
        ("tracker", 1, "triage.json", "triage.json\n"),
    ] {
        sandbox.run(&arguments(folder, &[])).fails(code, &[phrase]);
        assert_eq!(run(shell(&sandbox, "ls -A $0").arg(folder)).stdout, files);
    }
    sandbox.run(&arguments("hook", &[])).fails(1, &["\"hook\""]);
}
