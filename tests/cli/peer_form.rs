//! The command line of spirv-reduce, and the command's own help.

use crate::sandbox::{INPUT, SHADER, Sandbox, binary, contains};

const OUT: &str = "out.spv";

/// Its `test.sh` wants the needle, and logs its folder and its arguments.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(
        "test.sh",
        r#"{ printf '%s|' "$(pwd -P)" "$@"; echo; } >>"$SANDBOX/log"
        for candidate; do :; done
        grep -q needle "$candidate""#,
    );
    sandbox
}

fn arguments<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [flags, &[INPUT, "-o", OUT, "--", "./test.sh"]].concat()
}

#[test]
fn the_test_runs_in_the_callers_folder_with_the_candidate_last() {
    let sandbox = sandbox();
    let own = ["--quiet", "two words", "{}", "$HOME", ""];
    sandbox
        .run(&[&arguments(&[])[..], &own].concat())
        .succeeds();
    sandbox.assert_reduced_to_needle(OUT);
    assert_eq!(sandbox.read(INPUT), binary(SHADER));
    let log = sandbox.lines("log");
    assert!(log.len() > 2);
    for line in log {
        let fields: Vec<_> = line.split_terminator('|').collect();
        assert_eq!(sandbox.path(""), std::path::Path::new(fields[0]));
        assert_eq!(fields[1..fields.len() - 1], own);
        assert!(line.ends_with(".spv|"), "{line}");
    }
}

#[test]
fn the_dashes_are_optional_and_flags_may_stand_anywhere_before_them() {
    for line in [
        [INPUT, "-o", OUT, "./test.sh", "mine"],
        ["-o", OUT, INPUT, "./test.sh", "mine"],
        [INPUT, "./test.sh", "mine", "-o", OUT],
    ] {
        let sandbox = sandbox();
        sandbox.run(&line).succeeds();
        sandbox.assert_reduced_to_needle(OUT);
        assert!(
            sandbox
                .lines("log")
                .iter()
                .all(|run| run.contains("|mine|"))
        );
    }
}

#[test]
fn tests_run_alone_unless_jobs_says_otherwise() {
    let sandbox = Sandbox::new();
    sandbox.script(
        "test.sh",
        r#"mkdir lock || touch overlap
        sleep 0.05
        rmdir lock
        grep -q needle "$1""#,
    );
    sandbox.run(&arguments(&[])).succeeds();
    assert!(!sandbox.path("overlap").exists());
    sandbox.run(&arguments(&["-j", "4"])).succeeds();
    assert!(sandbox.path("overlap").exists());
}

#[test]
fn the_step_limit_ends_the_run_normally() {
    let tests = |flags| {
        let sandbox = sandbox();
        sandbox.run(&arguments(flags)).succeeds();
        assert!(contains(&sandbox.read(OUT), "needle"));
        sandbox.lines("log").len()
    };
    // The input's test and the last one of the result are no steps.
    let limited = tests(&["--step-limit=1"]);
    assert!(
        (2..=3).contains(&limited) && limited < tests(&[]),
        "{limited}"
    );
}

#[test]
fn only_files_under_an_explicit_prefix_stay() {
    let names = |sandbox: &Sandbox, prefix| {
        let entries = sandbox.path("").read_dir().unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.filter(|name| name.starts_with(prefix)).collect();
        names.sort();
        names
    };
    let plain = sandbox();
    plain.run(&arguments(&[])).succeeds();
    assert!(names(&plain, "temp_").is_empty());

    let sandbox = sandbox();
    sandbox
        .run(&arguments(&["--temp-file-prefix=step_"]))
        .succeeds();
    let (kept, log) = (names(&sandbox, "step_"), sandbox.lines("log"));
    assert_eq!(kept.len(), log.len());
    assert!(kept.contains(&"step_0001.spv".to_owned()));
    for (name, run) in kept.iter().zip(log) {
        assert!(run.ends_with(&format!("{name}|")), "{name} in {run}");
    }
    assert!(
        kept.iter()
            .any(|name| sandbox.read(name) == sandbox.read(OUT))
    );
}

#[test]
fn a_target_function_keeps_all_outside_it_and_zero_means_all() {
    let sandbox = sandbox();
    sandbox.run(&arguments(&["--target-function=1"])).succeeds();
    let result = sandbox.read(OUT);
    assert!(contains(&result, "hay") && result.len() < binary(SHADER).len());
    sandbox.run(&arguments(&["--target-function=0"])).succeeds();
    sandbox.assert_reduced_to_needle(OUT);
}

#[test]
fn only_passes_that_promise_validity_fail_on_a_validation_error() {
    let sandbox = sandbox();
    let run = |flags: &[&str]| {
        sandbox.run(&arguments(
            &[&["--fail-on-validation-error"], flags].concat(),
        ))
    };
    // Removing the shader's one capability is speculative, and invalid.
    run(&[]).succeeds();
    sandbox.assert_reduced_to_needle(OUT);

    sandbox.script("only-input.sh", r#"cmp -s "$1" "$SANDBOX/shader.spv""#);
    run(&["--validator", "./only-input.sh", "--only", "capabilities"]).succeeds();
    run(&["--validator", "./only-input.sh", "--only", "instructions"]).fails(1, &["instructions"]);
    assert_eq!(sandbox.read(OUT), binary(SHADER));
}

#[test]
fn each_relaxation_admits_a_module_that_needs_it() {
    let block = |second_offset: u32| {
        let decorations = format!(
            "OpDecorate %block Block
             OpMemberDecorate %block 0 Offset 0
             OpMemberDecorate %block 1 Offset {second_offset}
             OpDecorate %uniform DescriptorSet 0
             OpDecorate %uniform Binding 0
             %void ="
        );
        let globals = "%vector = OpTypeVector %float 3
             %block = OpTypeStruct %float %vector
             %to_block = OpTypePointer Uniform %block
             %uniform = OpVariable %to_block Uniform
             %one =";
        SHADER
            .replace("%void =", &decorations)
            .replace("%one =", globals)
    };
    let with = |globals: &str, code: &str| {
        (SHADER.replace("%one =", &format!("{globals}\n%one =")))
            .replace("%sum =", &format!("{code}\n%sum ="))
    };
    let pointer_variable = with(
        "%to_pointer = OpTypePointer Function %pointer",
        "%holder = OpVariable %to_pointer Function",
    );
    let struct_store = with(
        "%a = OpTypeStruct %float\n%b = OpTypeStruct %float
         %to_a = OpTypePointer Function %a\n%value = OpConstantNull %b",
        "%local = OpVariable %to_a Function\nOpStore %local %value",
    );
    for (flag, shader) in [
        ("--before-hlsl-legalization", &pointer_variable),
        ("--relax-logical-pointer", &pointer_variable),
        ("--relax-struct-store", &struct_store),
        ("--relax-block-layout", &block(4)),
        ("--scalar-block-layout", &block(8)),
        ("--skip-block-layout", &block(1)),
    ] {
        let sandbox = sandbox();
        sandbox.write(INPUT, binary(shader));
        let strict = ["--target-env", "vulkan1.0"];
        sandbox.run(&arguments(&strict)).fails(1, &["not valid"]);
        sandbox
            .run(&arguments(&[&strict[..], &[flag]].concat()))
            .succeeds();
        let run = sandbox.run(&arguments(&[flag])).succeeds();
        assert!(run.stderr.contains("Vulkan 1.0"), "{flag}: {run:#?}");
        sandbox.assert_reduced_to_needle(OUT);
    }
}

#[test]
fn the_version_is_the_packages() {
    let printed = Sandbox::new().run(&["--version"]).succeeds().stdout;
    assert!(printed.starts_with(concat!("spv-reduce ", env!("CARGO_PKG_VERSION"))));
}

#[test]
fn completions_and_the_manual_know_every_flag_in_the_help() {
    let sandbox = Sandbox::new();
    let print = |line: &[&str]| sandbox.run(line).succeeds().stdout;
    let help = print(&["-h"]);
    let rows = help.lines().filter(|row| row.trim_start().starts_with('-'));
    let flags = rows.filter_map(|row| {
        row.split_whitespace()
            .find_map(|word| word.strip_prefix("--"))
    });
    let flags: Vec<_> = flags.collect();
    assert!(flags.contains(&"step-limit") && flags.contains(&"output"));

    let manual = print(&["man"]).replace("\\-", "-");
    assert!(manual.contains(".TH spv-reduce 1"));
    let scripts = ["bash", "zsh", "fish", "powershell"].map(|shell| print(&["completions", shell]));
    for text in scripts.iter().chain([&manual]) {
        assert_eq!(flags.iter().find(|&flag| !text.contains(flag)), None);
    }
    sandbox
        .run(&["completions", "teletype"])
        .fails(2, &["bash"]);
}

#[test]
fn the_examples_in_the_help_run() {
    let help = Sandbox::new().run(&["--help"]).succeeds().stdout;
    let (_, examples) = help.split_once("Examples:\n").unwrap();
    let examples: Vec<_> = examples
        .lines()
        .filter_map(|line| line.trim().strip_prefix("spv-reduce "))
        .collect();
    assert!(examples.len() >= 3);
    // `--driver` has tests of its own, which need a driver.
    for example in examples
        .iter()
        .filter(|example| !example.contains("--driver") && !example.contains("--wrong-result"))
    {
        let sandbox = Sandbox::new();
        let has_needle = r#"for last; do :; done; grep -q needle "$last""#;
        sandbox.script("crash.sh", has_needle);
        sandbox.script(
            "bin/spirv-opt",
            r#"grep -q needle "$2" || exit 0; echo error: no; exit 1"#,
        );
        sandbox.script(
            "bin/spirv-cross",
            &format!("{has_needle} && echo not supported"),
        );
        let path = format!(
            "{}:{}",
            sandbox.path("bin").display(),
            std::env::var("PATH").unwrap()
        );
        let words = shlex::split(example).unwrap();
        let output = sandbox
            .command(&[])
            .args(words)
            .env("PATH", path)
            .output()
            .unwrap();
        assert!(output.status.success(), "{example}: {output:?}");
    }
}

#[test]
fn a_script_needs_no_interpreter_line() {
    let sandbox = Sandbox::new();
    sandbox.executable("bare.sh", "grep -q \"$1\" \"$2\"\n");
    sandbox
        .run(&[INPUT, "-o", OUT, "--", "./bare.sh", "needle"])
        .succeeds();
    sandbox.assert_reduced_to_needle(OUT);
}

#[test]
fn a_test_given_as_one_string_is_a_command_line() {
    let sandbox = Sandbox::new();
    sandbox.write("check.sh", r#"grep -q needle "$1""#);
    sandbox
        .run(&["shader.spv", "-o", "out.spv", "--", "sh check.sh"])
        .succeeds();
    sandbox.assert_reduced_to_needle("out.spv");
}
