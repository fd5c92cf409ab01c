//! Shards, once merged, are one run.

use super::*;

const SHARDS: [&str; 4] = ["shard-1", "shard-2", "shard-3", "shard-4"];

fn with_many_files() -> Sandbox {
    let sandbox = with_files(&[]);
    for index in 0..16 {
        let fruit = ["apple", "berry", "apple", "plum"][index % 4];
        sandbox.write(&format!("in/{}/{index}", index % 3), module(fruit, index));
    }
    sandbox.write("in/notes", "no module");
    sandbox
}

#[track_caller]
fn assert_equals_one_run(sandbox: &Sandbox, merged: &str) {
    triage(sandbox, "whole", &[]);
    let [merged, whole] = [merged, "whole"].map(|folder| Output::read(sandbox, folder));
    assert_eq!(merged.json["files"], whole.json["files"]);
    assert_eq!(merged.groups(), whole.groups());
    for (signature, fruit) in [(APPLE, "apple"), (BERRY, "berry")] {
        merged.assert_reduced_to(merged.bug(signature), fruit);
        run(&mut merged.reproducer(merged.bug(signature))).fails(1, &[signature]);
    }
    merged.assert_no_stale_folders();
}

#[test]
fn four_shards_merged_equal_one_run() {
    let sandbox = with_many_files();
    let mut shares = Vec::new();
    for (index, shard) in SHARDS.iter().enumerate() {
        triage(&sandbox, shard, &[&format!("--shard={}/4", index + 1)]);
        let files = &Output::read(&sandbox, shard).json["files"];
        shares.push(files.as_object().unwrap().len());
    }
    assert_eq!(shares.iter().sum::<usize>(), 17);
    assert!(!shares.contains(&0), "{shares:?}");

    take_tests(&sandbox);
    let ran = run(sandbox.command(&["merge"]).args(SHARDS)).succeeds();
    assert_says(&ran.stdout, "Bugs: 2 (2 new");
    run(&mut shell(&sandbox, "rm -r shard-*")).succeeds();
    triage(&sandbox, "merged", &[]);
    assert_eq!(take_tests(&sandbox), 0);
    assert_equals_one_run(&sandbox, "merged");
}

#[test]
fn a_share_depends_neither_on_other_files_nor_on_where_the_folder_is() {
    let share = |sandbox: &Sandbox| {
        triage(sandbox, "out", &["--shard=2/3", "--step-limit=0"]);
        let out = Output::read(sandbox, "out");
        let mut files = out.members(out.bug(APPLE));
        files.sort();
        files
    };
    let (first, second) = (with_many_files(), with_many_files());
    second.write("in/0/00", module("plum", 0));
    assert_eq!(share(&first), share(&second));
}

#[test]
fn the_smallest_module_is_kept_in_any_order_and_merging_again_changes_nothing() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "small", &[]);
    sandbox.write("in/a2", module("apple", 1));
    sandbox.write("in/b", module("berry", 0));
    triage(&sandbox, "large", &["--step-limit=0", "--per-bug=2"]);
    let merge = |line: &[&str]| run(sandbox.command(&["merge"]).args(line)).succeeds();

    merge(&["small", "large", "-o", "one"]);
    merge(&["large", "small", "-o", "other"]);
    let one = Output::read(&sandbox, "one");
    one.assert_reduced_to(one.bug(APPLE), "apple");
    assert_eq!(one.json, Output::read(&sandbox, "other").json);

    let source = sandbox.read("large/triage.json");
    for (line, new) in [
        (&["large", "-o", "small"][..], "(1 new"),
        (&["large", "-o", "small"], "(0 new"),
        (&["small", "large", "large", "-o", "./small"], "(0 new"),
    ] {
        assert_says(&merge(line).stdout, new);
        let small = Output::read(&sandbox, "small");
        assert_eq!(small.groups(), one.groups());
        assert_eq!(small.results(), one.results());
    }
    assert_eq!(sandbox.read("large/triage.json"), source);

    merge(&["small", "-o", "large"]);
    let large = Output::read(&sandbox, "large");
    assert_eq!(large.results(), one.results());
    for file in ["reduced.spvasm", "report.md"] {
        let of = |out: &Output| sandbox.read(&out.path(out.bug(APPLE), file));
        assert_eq!(of(&large), of(&one));
    }
}

#[test]
fn a_file_that_fails_anywhere_stays_in_its_bug() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "fails", &["--step-limit=0"]);
    sandbox.write("hook", "exit 0");
    triage(&sandbox, "passes", &[]);
    // Another machine has another module under this path.
    sandbox.write("hook", "");
    sandbox.write("in/a", module("berry", 0));
    triage(&sandbox, "differs", &["--step-limit=0"]);
    for line in [
        ["merge", "fails", "passes", "differs", "-o", "one"],
        ["merge", "differs", "passes", "fails", "-o", "other"],
        ["merge", "differs", "fails", "passes", "-o", "third"],
    ] {
        assert_says(&sandbox.run(&line).stdout, "Files: 2 (2 failing)");
    }
}

#[test]
fn folders_of_different_tests_are_not_merged() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "one", &["--step-limit=0"]);
    triage(&sandbox, "other", &["--step-limit=0", "--expect=core"]);
    let before = sandbox.read("other/triage.json");
    for line in [
        &["merge", "one", "other"][..],
        &["merge", "one", "-o", "other"],
    ] {
        let phrases = ["another test", "--expect core"];
        sandbox.run(line).fails(2, &phrases);
    }
    let line = ["merge", "one", "in"];
    sandbox.run(&line).fails(1, &["not a triage folder"]);
    assert!(!sandbox.path("merged").exists());
    assert_eq!(sandbox.read("other/triage.json"), before);
}

#[test]
fn the_manuals_recipe_for_gnu_parallel_works() {
    let sandbox = with_many_files();
    let version = run(&mut shell(&sandbox, "parallel --version")).stdout;
    if !crate::drivers::available(version.contains("GNU parallel"), "GNU parallel") {
        return;
    }
    let manual = include_str!("../../../docs/triage.md");
    let mut blocks = manual.split("```").filter_map(|it| it.strip_prefix("sh\n"));
    let recipe = blocks.find(|block| block.contains("--sshlogin")).unwrap();
    sandbox.script("bin/spirv-cross", TOOL);
    std::os::unix::fs::symlink("in", sandbox.path("findings")).unwrap();
    // This host is `:`, which takes no ssh.
    let mut command = shell(&sandbox, recipe);
    run(command.env("HOSTS", ":").env("HOME", sandbox.path(""))).succeeds();
    assert_equals_one_run(&sandbox, "bugs");
}

#[test]
fn a_missing_shard_gets_a_warning() {
    let sandbox = with_files(&[]);
    for (index, shard) in SHARDS.iter().enumerate() {
        triage(&sandbox, shard, &[&format!("--shard={}/4", index + 1)]);
    }
    let ran = sandbox.run(&["merge", "shard-1", "shard-3"]).succeeds();
    assert_says(&ran.stderr, "unfinished, such as 2/4, 4/4");
    assert!(contains(&sandbox.read("merged/index.html"), "2/4, 4/4"));
    let ran = sandbox.run(&["merge", "shard-2", "shard-4"]).succeeds();
    assert_eq!(ran.stderr, "");
    assert!(!contains(&sandbox.read("merged/index.html"), "shards"));
}

#[test]
fn merging_finishes_no_run_that_was_cut_short() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "cut", &[]);
    let mut record = Output::read(&sandbox, "cut").json;
    (record["complete"], record["interrupted"]) = (false.into(), true.into());
    sandbox.write("cut/triage.json", record.to_string());
    sandbox.write("in/a", module("plum", 0));
    triage(&sandbox, "other", &[]);
    let is_complete = |source, target| {
        sandbox.run(&["merge", source, "-o", target]).succeeds();
        Output::read(&sandbox, target).json["complete"] == true
    };
    assert!(is_complete("other", "merged"));
    assert!(!is_complete("cut", "merged") && !is_complete("other", "cut"));
    sandbox.write("in/a", module("apple", 0));
    triage(&sandbox, "cut", &[]);
    assert!(is_complete("cut", "merged"));
}

#[test]
fn a_merged_bug_keeps_its_name_and_is_fixed_only_if_no_source_objects() {
    let sandbox = with_files(&[("z", "zebra", 0)]);
    let hook = r#"echo "error: cannot convert $(grep -aoE 'zebra|apple' "$1")" >&2; exit 1"#;
    sandbox.write("hook", hook);
    let merge = |source| {
        sandbox.run(&["merge", source]).succeeds();
        Output::read(&sandbox, "merged").bug("convert").clone()
    };
    triage(&sandbox, "first", &["--step-limit=0"]);
    let before = merge("first");
    sandbox.write("in/a", module("apple", 0));
    for _night in 0..2 {
        triage(&sandbox, "second", &["--step-limit=0"]);
        assert_eq!(name(&merge("second")), name(&before));
    }

    for (hook, status) in [("exit 0", "fixed"), (hook, "still-fails")] {
        sandbox.write("hook", hook);
        sandbox
            .run(&["triage", "--recheck", "-o", "second"])
            .succeeds();
        assert_eq!(merge("second")["recheck"]["status"], status);
        assert_ne!(merge("first")["recheck"]["status"], "fixed");
    }
}

#[test]
fn a_failure_outlasts_a_pass_of_the_same_module_under_another_path() {
    let sandbox = with_files(&[("a", "apple", 0)]);
    triage(&sandbox, "fails", &["--step-limit=0"]);
    run(&mut shell(&sandbox, "mv in/a in/b; echo exit 0 >hook")).succeeds();
    triage(&sandbox, "passes", &[]);
    sandbox.run(&["merge", "fails", "passes"]).succeeds();
    sandbox.write("in/a", module("apple", 0));
    assert_says(&triage(&sandbox, "merged", &[]).stdout, "(2 failing)");
}
