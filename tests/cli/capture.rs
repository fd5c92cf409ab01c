//! `capture`, with a program of our own on lavapipe, which has faults put in beneath the layer.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::drivers::EMPTY_COMPUTE;
use crate::sandbox::{EXECUTABLE, Run, Sandbox, binary, contains, eventually};

const RECORDING: &str = "game.foz";

fn with_game() -> Option<Sandbox> {
    let sandbox = Sandbox::with_lavapipe()?;
    let compile = |text, flags: &[&str]| {
        sandbox.write("source.c", text);
        sandbox.cc(&[&["-w", "source.c"], flags].concat());
    };
    compile(
        include_str!("capture/game.c"),
        &["-lvulkan", "-pthread", "-o", "game"],
    );
    compile(
        include_str!("capture/faulty_driver.c"),
        &["-shared", "-fPIC", "-ldl", "-o", "driver.so"],
    );
    let manifest = r#"{"file_format_version": "1.0.0", "ICD": {"library_path": "./driver.so", "api_version": "1.3.0"}}"#;
    sandbox.write("driver.json", manifest);

    let names = "OpName %main \"needle\"\nOpName %void \"hay\"\n%void = ";
    let size = "OpExecutionMode %main LocalSize 1 1 1";
    let stage = |model, mode| {
        EMPTY_COMPUTE
            .replace("GLCompute", model)
            .replace(size, mode)
    };
    for (name, text) in [
        ("plain.spv", EMPTY_COMPUTE.to_owned()),
        ("needle.spv", EMPTY_COMPUTE.replace("%void = ", names)),
        ("vertex.spv", stage("Vertex", "")),
        (
            "fragment.spv",
            stage("Fragment", "OpExecutionMode %main OriginUpperLeft"),
        ),
    ] {
        sandbox.write(name, binary(&format!("; Version: 1.3\n{text}")));
    }
    Some(sandbox)
}

fn command(sandbox: &Sandbox, fault: &str, line: &str) -> Command {
    let mut command = sandbox.command(&Vec::from_iter(line.split(' ')));
    command
        .env_remove("VK_DRIVER_FILES")
        .env("VK_ICD_FILENAMES", sandbox.path("driver.json"));
    command
        .env("FAULT", fault)
        .env("HANGING", sandbox.path("hanging"));
    command
}

fn run(sandbox: &Sandbox, fault: &str, line: &str) -> Run {
    command(sandbox, fault, line).output().unwrap().into()
}

/// The first word of each.
fn verdicts(probe: &Run) -> Vec<&str> {
    Vec::from_iter(
        probe
            .stdout
            .lines()
            .filter_map(|line| line.split([' ', ':']).nth(1)),
    )
}

fn lines_with(run: &Run, text: &str) -> usize {
    run.stderr
        .lines()
        .filter(|line| line.contains(text))
        .count()
}

/// In a process group of its own, and stuck in the driver.
fn start_hanging(sandbox: &Sandbox, line: &str) -> Child {
    let mut command = command(sandbox, "hang", line);
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(|| {
            // These tests may themselves run as a script's background job, which ignores it.
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        })
    };
    command
        .process_group(0)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    eventually(|| sandbox.path("hanging").exists());
    child
}

#[test]
fn every_kind_of_pipeline_is_recorded_and_builds_again() {
    let Some(sandbox) = with_game() else { return };
    sandbox.script(
        "launcher",
        "./game threads graphics & ./game batch robust batch; wait",
    );
    let capture = run(&sandbox, "", "capture -o game.foz ./launcher");
    let capture = capture.fails(
        0,
        &["Recorded 16 pipelines in game.foz", "device: llvmpipe"],
    );
    assert_eq!(capture.stdout, "done\ndone\n");
    assert_eq!(capture.stderr.lines().count(), 2, "{capture:#?}");
    assert_eq!(sandbox.temporaries().read_dir().unwrap().count(), 0);
    for recorded in [
        r#""maxLod":1.5"#,
        r#""dynamicRendering""#,
        r#""robustBufferAccess":1"#,
    ] {
        assert!(contains(&sandbox.read(RECORDING), recorded), "{recorded}");
    }
    let mut probe = command(&sandbox, "", "probe game.foz");
    probe.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    let probe = Run::from(probe.output().unwrap()).succeeds();
    assert_eq!(verdicts(&probe), ["built"; 16]);
    assert_eq!(
        lines_with(&probe, "validation layer: error"),
        0,
        "{probe:#?}"
    );
}

#[test]
fn a_refusal_names_its_pipeline_alone() {
    let Some(sandbox) = with_game() else { return };
    let capture = run(&sandbox, "refuse", "capture -- ./game batch").fails(7, &[]);
    let probe = run(&sandbox, "refuse", "probe game.foz").fails(4, &[]);
    assert_eq!(verdicts(&probe), ["built", "driver"]);
    let hash = &probe.stdout.lines().nth(1).unwrap()[..16];
    assert_eq!(lines_with(&capture, "refused"), 1);
    capture.fails(
        7,
        &[&format!(
            "pipeline {hash} was refused with VK_ERROR_UNKNOWN, on llvmpipe"
        )],
    );
}

#[test]
fn a_crash_is_reduced_with_the_extension_that_it_needs() {
    let Some(sandbox) = with_game() else { return };
    let line = "capture --reduce -o r.foz --report bug.md --report bug.c -- ./game batch";
    let capture = run(&sandbox, "crash", line).fails(0, &["gives: built", "gives: crash"]);
    assert_eq!(lines_with(&capture, "was being built at the end"), 2);
    assert_eq!(verdicts(&run(&sandbox, "crash", "probe r.foz")), ["crash"]);
    let whole = run(&sandbox, "crash", "probe r.recording.foz");
    assert_eq!(verdicts(&whole), ["built", "crash"]);
    for file in ["r.foz", "bug.md", "bug.c"] {
        let text = sandbox.read(file);
        assert!(contains(&text, "VK_EXT_line_rasterization"), "{file}");
        assert!(!contains(&text, "pipeline_library"), "{file}");
    }
}

#[test]
fn ctrl_c_leaves_a_hang_for_the_reduction() {
    let Some(sandbox) = with_game() else { return };
    let line = "capture --reduce --hang-after 5 ./game needle";
    let mut child = start_hanging(&sandbox, line);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    let is_found = lines.any(|line| line.unwrap().contains("gives: hang"));
    kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
    child.wait().unwrap();
    assert!(is_found);
}

#[test]
fn a_crash_outside_compilation_blames_no_pipeline() {
    let Some(sandbox) = with_game() else { return };
    let outside = ["outside compilation"];
    run(&sandbox, "", "capture --reduce ./game batch die").fails(1, &outside);
    // The fault does not come again.
    let capture = run(
        &sandbox,
        "",
        "capture --reduce env FAULT=crash ./game batch",
    );
    assert_eq!(lines_with(&capture.fails(1, &outside), "gives: built"), 2);
    assert!(!sandbox.path("env.reduced.foz").exists());
}

#[test]
fn a_module_that_crashes_the_driver_gets_a_pipeline() {
    let Some(sandbox) = with_game() else { return };
    run(&sandbox, "parse", "capture ./game batch").fails(139, &["module ", "we add the pipeline"]);
    assert_eq!(
        verdicts(&run(&sandbox, "parse", "probe game.foz")),
        ["crash"]
    );
}

#[test]
fn killing_everything_loses_nothing() {
    let Some(sandbox) = with_game() else { return };
    let mut child = start_hanging(&sandbox, "capture ./game batch");
    kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
    child.wait().unwrap();
    assert_eq!(
        verdicts(&run(&sandbox, "crash", "probe game.foz")),
        ["built", "crash"]
    );
    eventually(|| sandbox.temporaries().read_dir().unwrap().count() == 0);
}

#[test]
fn a_signal_to_us_reaches_the_program() {
    let Some(sandbox) = with_game() else { return };
    let child = start_hanging(&sandbox, "capture ./game batch");
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    let capture = Run::from(child.wait_with_output().unwrap()).fails(143, &["SIGTERM"]);
    assert_eq!(lines_with(&capture, "was being built at the end"), 2);
}

#[test]
fn a_recording_in_use_is_left_alone() {
    let Some(sandbox) = with_game() else { return };
    let mut first = start_hanging(&sandbox, "capture ./game batch");
    let before = sandbox.read("game.foz");
    let second = run(&sandbox, "", "capture ./game graphics");
    kill_process(Pid::from_child(&first), Signal::TERM).unwrap();
    first.wait().unwrap();
    second.fails(1, &["another run is writing"]);
    assert!(sandbox.read("game.foz").starts_with(&before));
}

#[test]
fn a_write_that_was_cut_off_spoils_no_later_one() {
    let Some(sandbox) = with_game() else { return };
    sandbox.script(
        "launcher",
        "./game batch; truncate -s -9 game.foz; ./game robust batch",
    );
    run(&sandbox, "", "capture -o game.foz ./launcher").succeeds();
    assert_eq!(
        verdicts(&run(&sandbox, "", "probe game.foz").succeeds()),
        ["built"; 3]
    );
}

#[test]
fn lack_of_room_stops_the_recording_and_not_the_program() {
    let Some(sandbox) = with_game() else { return };
    sandbox.script(
        "launcher",
        "ulimit -f 8; MESA_SHADER_CACHE_DISABLE=true ./game threads graphics",
    );
    for line in ["capture ./launcher", "capture -o /dev/full ./game threads"] {
        let capture = run(&sandbox, "", line).fails(0, &["the recording stopped early"]);
        assert_eq!(capture.stdout, "done\n");
        assert_eq!(lines_with(&capture, "was being built"), 0);
    }
}

#[test]
fn unknown_structures_are_named_and_other_layers_stay() {
    let Some(sandbox) = with_game() else { return };
    let mut capture = command(&sandbox, "", "capture ./game foreign");
    capture.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    let names = [
        "VkPipelineCompilerControlCreateInfoAMD",
        "sType 1999999000",
        "1 pipeline in",
    ];
    let capture = Run::from(capture.output().unwrap()).fails(0, &names);
    assert!(capture.stdout.contains("Validation Error"), "{capture:#?}");
}

#[test]
fn the_program_has_our_streams_and_gives_our_exit_code() {
    let sandbox = Sandbox::new();
    sandbox.script("game", "cat; echo \"$*\" >&2; exit 42");
    sandbox.script(
        "outer",
        &format!("echo in | '{EXECUTABLE}' capture ./game -o --reduce"),
    );
    let output = Command::new("./outer")
        .current_dir(sandbox.path(""))
        .output();
    let capture = Run::from(output.unwrap()).fails(42, &["no Vulkan device was opened"]);
    assert_eq!(capture.stdout, "in\n");
    assert!(capture.stderr.starts_with("-o --reduce\n"), "{capture:#?}");
}

#[test]
fn no_file_is_lost() {
    let sandbox = Sandbox::new();
    sandbox.write(RECORDING, "precious");
    let capture = |line| run(&sandbox, "", &format!("capture {line}"));
    capture("./game").fails(127, &["cannot run \"./game\""]);
    capture("-o game.foz cat game.foz").fails(2, &["would overwrite"]);
    capture("-o - true").fails(2, &["needs a regular file"]);
    capture("-o no/game.foz true").fails(1, &["cannot write \"no/game.foz\""]);
    capture("--report bug.md true").fails(2, &["--reduce"]);
    capture("--reduce --report no/bug.md true").fails(1, &["no/bug.md"]);
    assert_eq!(sandbox.read(RECORDING), b"precious");
    let again = capture("-o game.foz true").succeeds();
    let kept = again
        .stderr
        .lines()
        .find_map(|it| it.split_once("is kept as "));
    assert_eq!(sandbox.read(kept.unwrap().1), b"precious");
}

#[test]
fn a_mistake_in_the_flags_costs_no_run_of_the_program() {
    let sandbox = Sandbox::new();
    for (flags, code, cause) in [
        ("-o x.spv", 2, "should end in .foz"),
        ("--only nothing", 2, "nothing"),
        ("--report bug.doc", 2, "bug.doc"),
        ("--report bug.amber", 2, "no data to run on"),
        ("--target-function main", 2, "bare module"),
        ("--keep-temps /dev/null/steps", 1, "steps"),
        ("--device no-such-device", 1, "error:"),
    ] {
        run(&sandbox, "", &format!("capture --reduce {flags} touch ran")).fails(code, &[cause]);
        assert!(!sandbox.path("ran").exists(), "{flags}");
    }
}

#[test]
fn every_file_is_as_private_as_the_result() {
    let Some(sandbox) = with_game() else { return };
    sandbox.write("r.foz", "");
    std::fs::set_permissions(sandbox.path("r.foz"), PermissionsExt::from_mode(0o600)).unwrap();
    let line = "capture --reduce -o r.foz --report bug.c --step-limit 0 ./game needle";
    run(&sandbox, "crash", line).succeeds();
    for file in ["r.foz", "r.recording.foz", "r.comp.spv", "bug.c"] {
        let mode = sandbox.path(file).metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{file}");
    }
}

#[test]
fn a_game_is_awaited_after_its_launcher_and_a_daemon_is_not() {
    let Some(sandbox) = with_game() else { return };
    sandbox.script("launcher", "(sleep 1; ./game batch) &");
    run(&sandbox, "crash", "capture ./launcher")
        .fails(0, &["Recorded 2 pipelines", "was being built at the end"]);

    sandbox.script(
        "launcher",
        "sleep 600 >/dev/null 2>&1 & echo $! >daemon; ./game batch",
    );
    let capture = run(&sandbox, "", "capture ./launcher");
    let daemon = String::from_utf8(sandbox.read("daemon")).unwrap();
    kill_process(
        Pid::from_raw(daemon.trim().parse().unwrap()).unwrap(),
        Signal::KILL,
    )
    .unwrap();
    capture.fails(0, &["Recorded 2 pipelines", "is still running"]);
}
