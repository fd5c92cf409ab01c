//! A newer SPIRV-Tools, as mocks, and modules that are newer than any.

use std::process::Command;

use crate::sandbox::{INPUT, OUTPUT, Run, SHADER, Sandbox, assemble, binary, contains};

const NEEDLE: &str = "grep -q needle";

/// A spirv-val of that year, which runs `body` with the module on its standard input.
fn install(sandbox: &Sandbox, folder: &str, year: u32, body: &str) {
    let script = format!(
        r#"[ -z "$LD_PRELOAD" ] || exit 127
        case $1 in --version) echo 'SPIRV-Tools v{year}.1 mock'; exit;; --help) exit;; esac
        {body}"#
    );
    sandbox.script(&format!("{folder}/bin/spirv-val"), &script);
}

/// With `tools/bin` first on `PATH`, and `sdk` as the Vulkan SDK.
fn command(sandbox: &Sandbox, flags: &[&str]) -> Command {
    let mut command = sandbox.command(&[&[INPUT, "--test", NEEDLE], flags].concat());
    let (own, rest) = (sandbox.path("tools/bin"), std::env::var("PATH").unwrap());
    command.env("PATH", format!("{}:{rest}", own.display()));
    command.env("VULKAN_SDK", sandbox.path("sdk"));
    command
}

fn reduce(sandbox: &Sandbox, flags: &[&str]) -> Run {
    command(sandbox, flags).output().unwrap().into()
}

#[track_caller]
fn assert_kept_hay(sandbox: &Sandbox) {
    let result = sandbox.read(OUTPUT);
    assert!(contains(&result, "hay") && result.len() < sandbox.read(INPUT).len());
}

#[test]
fn the_newest_validator_judges_and_is_named() {
    for (path_year, sdk_year) in [(2099, 2098), (2098, 2099)] {
        let sandbox = Sandbox::new();
        let body = |year| if year == 2099 { "grep -q hay" } else { "true" };
        install(&sandbox, "tools", path_year, body(path_year));
        install(&sandbox, "sdk", sdk_year, body(sdk_year));
        let mut command = command(&sandbox, &["--report", "a.md", "--report", "a.json"]);
        command.env("LD_PRELOAD", "libm.so.6");
        let run = Run::from(command.output().unwrap()).succeeds();
        assert_kept_hay(&sandbox);
        let first_line = run.stderr.lines().next().unwrap();
        assert!(first_line.contains("SPIRV-Tools 2099.1"), "{run:?}");
        // There is no spirv-dis beside it.
        let report = sandbox.read("a.md");
        assert!(contains(&report, "SPIRV-Tools 2099.1") && contains(&report, "OpName"));
        assert_eq!(sandbox.json("a.json")["spirv_tools"], "2099.1");
    }
}

#[test]
fn an_older_validator_is_passed_over() {
    let sandbox = Sandbox::new();
    install(&sandbox, "tools", 2024, "grep -q hay");
    let run = reduce(&sandbox, &[]).succeeds();
    assert!(run.stderr.contains("the built-in SPIRV-Tools"), "{run:?}");
    sandbox.assert_reduced_to_needle(OUTPUT);
}

#[test]
fn a_shared_library_spares_the_processes() {
    let sandbox = Sandbox::new();
    install(&sandbox, "tools", 2099, r#"touch "$SANDBOX/ran""#);
    sandbox.write("tools/lib/mock.c", include_str!("mock_spirv_tools.c"));
    let name = format!("libSPIRV-Tools-shared{}", std::env::consts::DLL_SUFFIX);
    let library = format!("tools/lib/{name}");
    sandbox.cc(&["-shared", "-fPIC", "tools/lib/mock.c", "-o", &library]);
    reduce(&sandbox, &[]).succeeds();
    assert_kept_hay(&sandbox);
    assert!(!sandbox.path("ran").exists());

    // It is not the library of another release.
    install(&sandbox, "tools", 2098, r#"touch "$SANDBOX/ran""#);
    reduce(&sandbox, &["--step-limit", "0"]).succeeds();
    assert!(sandbox.path("ran").exists());
}

#[test]
fn a_candidate_that_crashes_the_validator_is_dropped() {
    let sandbox = Sandbox::new();
    install(&sandbox, "tools", 2099, "grep -q hay || kill -SEGV $$");
    reduce(&sandbox, &[]).succeeds();
    assert_kept_hay(&sandbox);
}

#[test]
fn an_input_that_only_the_built_in_validator_accepts_is_reduced() {
    for body in [
        "kill -SEGV $$",
        "echo 'error: line 3: new rule' >&2; exit 1",
    ] {
        let sandbox = Sandbox::new();
        install(&sandbox, "tools", 2099, body);
        let run = reduce(&sandbox, &[]).succeeds();
        for phrase in ["as Vulkan 1.0", "the built-in", "does not accept the input"] {
            assert!(run.stderr.contains(phrase), "{run:?}");
        }
        sandbox.assert_reduced_to_needle(OUTPUT);
    }
}

#[test]
fn the_validation_layers_flags_reach_the_validator() {
    let sandbox = Sandbox::new();
    install(&sandbox, "tools", 2099, r#"echo "$*" >"$SANDBOX/flags""#);
    let flags = "--relax-block-layout --uniform-buffer-standard-layout --allow-localsizeid \
                 --buffer-descriptor-layout 64:16 --max-id-bound 99";
    let line = format!("{flags} --target_env vulkan1.3 --step-limit 0");
    reduce(&sandbox, &line.split(' ').collect::<Vec<_>>()).succeeds();
    assert_eq!(
        sandbox.lines("flags"),
        [format!("--target-env vulkan1.3 {flags} -")]
    );
    reduce(&sandbox, &["--buffer-descriptor-layout", "64"]).fails(2, &["SIZE:ALIGN"]);
}

#[test]
fn a_module_from_the_future_is_reduced_with_care() {
    let (capability, novelty) = ([2 << 16 | 17, 64000], 4 << 16 | 65000);
    let text = SHADER
        .replace("OpCapability", "!0x00020011 !64000 OpCapability")
        .replace(
            "%unused = OpFMul %float %sum %sum",
            "!0x0004fde8 %float %new %sum",
        );
    let sandbox = Sandbox::new();
    sandbox.write(INPUT, binary(&text));
    assert!(assemble(&text).contains(&novelty));

    let test = "od -An -v -tx4 {} | grep -q 0004fde8";
    let run = sandbox.reduce(test, &["--report", "a.md"]).succeeds();
    for phrase in [
        "as Vulkan 1.0",
        "does not know capability 64000",
        "unchecked",
    ] {
        assert!(run.stderr.contains(phrase), "{run:?}");
    }
    let result: Vec<u32> = bytemuck::pod_collect_to_vec(&sandbox.read(OUTPUT));
    assert!(result.windows(2).any(|two| two == capability));
    assert!(!contains(&sandbox.read(OUTPUT), "needle"));
    let report = sandbox.read("a.md");
    assert!(contains(&report, "OpEntryPoint Fragment") && contains(&report, "unchecked"));

    sandbox
        .run(&[INPUT, "--invalid"])
        .fails(1, &["does not know"]);
}
