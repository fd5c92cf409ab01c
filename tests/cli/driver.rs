//! Reductions with `--driver`, on lavapipe with faults put in, and on the mock driver.
#![cfg(target_os = "linux")]

use std::process::Command;

use crate::drivers::EMPTY_COMPUTE;
use crate::sandbox::{INPUT, OUTPUT, Run, Sandbox, binary, contains};

/// Passes every call on to the real loader, but for the making of a shader module.
const FAULTY_LOADER: &str = r#"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef void *(*Lookup)(void *, const char *);
struct ModuleInfo { int type; void *next; int flags; size_t size; const void *code; };
static Lookup real_device_lookup;

#include "create_module.c"

static void *device_lookup(void *device, const char *name) {
    return strcmp(name, "vkCreateShaderModule") ? real_device_lookup(device, name) : create_module;
}

void *vkGetInstanceProcAddr(void *instance, const char *name) {
    Lookup lookup = dlsym(dlopen(REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr");
    if (strcmp(name, "vkGetDeviceProcAddr")) return lookup(instance, name);
    real_device_lookup = lookup(instance, name);
    return device_lookup;
}
"#;

/// A module with the needle crashes or is refused, as $FAULT says; any other crashes somewhere else.
const FAILING: &str = r#"
static volatile int *volatile nowhere;

static int create_module(void *device, const struct ModuleInfo *info) {
    if (!memmem(info->code, info->size, "needle", 6)) return *nowhere;
    if (!strcmp(getenv("FAULT"), "crash")) *nowhere = 1;
    return -13;
}
"#;

impl Sandbox {
    /// Puts a loader in `faulty/`, with this C code in place of `vkCreateShaderModule`.
    pub fn build_faulty_loader(&self, create_module: &str) {
        let real = Command::new("cc")
            .arg("-print-file-name=libvulkan.so.1")
            .output();
        let real = String::from_utf8(real.unwrap().stdout).unwrap();
        self.write("faulty/loader.c", FAULTY_LOADER);
        self.write("faulty/create_module.c", create_module);
        let compiled = Command::new("cc")
            .args([
                "-shared",
                "-fPIC",
                "-o",
                "libvulkan.so.1",
                "loader.c",
                "-ldl",
            ])
            .arg(format!("-DREAL_LOADER={:?}", real.trim()))
            .current_dir(self.path("faulty"))
            .status();
        assert!(compiled.unwrap().success());
    }
}

fn with_named_compute(sandbox: Sandbox) -> Sandbox {
    let names = "OpName %main \"needle\"\nOpName %void \"hay\"\n%void = ";
    sandbox.write(INPUT, binary(&EMPTY_COMPUTE.replace("%void = ", names)));
    sandbox
}

fn reduce_with_fault(sandbox: &Sandbox, fault: &str) -> Run {
    sandbox.build_faulty_loader(FAILING);
    let reports = ["--report", "run.json", "--report", "bug.md"];
    let output = sandbox
        .command(&[INPUT, "--driver", "--device", "llvmpipe"])
        .args(reports)
        .env("LD_LIBRARY_PATH", sandbox.path("faulty"))
        .env("FAULT", fault)
        .output();
    Run::from(output.unwrap()).succeeds()
}

fn page(sandbox: &Sandbox) -> String {
    String::from_utf8(sandbox.read("bug.md")).unwrap()
}

#[test]
fn a_module_that_the_driver_takes_is_refused() {
    let Some(sandbox) = Sandbox::with_lavapipe() else {
        return;
    };
    sandbox
        .run(&[INPUT, "--driver", "--device", "llvmpipe"])
        .fails(1, &["no crash or error of the driver", "built: Fragment"]);
    assert!(!sandbox.path(OUTPUT).exists());
}

#[test]
fn a_crash_is_reduced_without_sliding_to_another() {
    let Some(sandbox) = Sandbox::with_lavapipe().map(with_named_compute) else {
        return;
    };
    let run = reduce_with_fault(&sandbox, "crash");
    if !crate::drivers::available(!run.stderr.contains("tracing is not allowed"), "tracing") {
        return;
    }
    sandbox.assert_reduced_to_needle(OUTPUT);
    let json = sandbox.json("run.json");
    let other = &json["other_failures"][0];
    for signature in [&json["signature"], &other["signature"]] {
        assert!(
            signature
                .as_str()
                .unwrap()
                .starts_with("SIGSEGV at libvulkan.so.1+0x"),
            "{json}"
        );
    }
    assert_ne!(json["signature"], other["signature"]);
    assert!(!contains(
        &sandbox.read(other["module"].as_str().unwrap()),
        "needle"
    ));
    assert!(run.stdout.contains("Another failure, saved as"), "{run:#?}");
}

#[test]
fn an_error_is_reduced_and_its_report_names_the_device() {
    let Some(sandbox) = Sandbox::with_lavapipe().map(with_named_compute) else {
        return;
    };
    let run = reduce_with_fault(&sandbox, "refuse");
    sandbox.assert_reduced_to_needle(OUTPUT);
    assert!(run.stderr.contains("VK_ERROR_UNKNOWN"), "{run:#?}");
    let page = page(&sandbox);
    assert!(
        page.contains("spv-reduce probe") && page.contains("llvmpipe (LLVM"),
        "{page}"
    );
}

#[test]
fn the_rules_are_the_devices_and_not_the_strictest() {
    let sandbox = with_named_compute(Sandbox::new());
    let run = sandbox
        .run_on_mock("refuse", &[INPUT, "--driver", "--step-limit", "1"])
        .succeeds();
    assert!(run.stderr.contains("Validating as Vulkan 1.3"), "{run:#?}");
}

#[test]
fn a_mistaken_flag_never_passes_for_the_bug() {
    let sandbox = with_named_compute(Sandbox::new());
    for rules in [&[][..], &["--no-validate"], &["--validator", "true"]] {
        for (mistake, code, cause) in [
            (["--device", "absent"], 1, "no Vulkan device matches"),
            (["--with", "absent.spv"], 1, "cannot read"),
            (["--entry", "absent"], 1, "no entry point called"),
            (["--stat", "many"], 2, "such as 'VGPRs>=128'"),
        ] {
            let arguments = [&[INPUT, "--driver"], rules, &mistake].concat();
            sandbox
                .run_on_mock("refuse", &arguments)
                .fails(code, &[cause]);
        }
    }
    assert!(!sandbox.path(OUTPUT).exists());
}

#[test]
fn a_report_repeats_the_flag_that_lets_the_result_reach_the_driver() {
    let sandbox = with_named_compute(Sandbox::new());
    let flags = ["--no-validate", "--step-limit", "1", "--report", "bug.md"];
    sandbox
        .run_on_mock("refuse", &[&[INPUT, "--driver"], &flags[..]].concat())
        .succeeds();
    let page = page(&sandbox);
    assert!(
        page.contains("\nspv-reduce probe --no-validate ./shader.reduced.spv\n"),
        "{page}"
    );
}

#[test]
fn a_hang_is_refused_with_advice_that_fits_a_driver() {
    with_named_compute(Sandbox::new())
        .run_on_mock("hang", &[INPUT, "--driver", "--timeout", "1"])
        .fails(1, &["the driver timed out", "--hang-after"]);
}

#[test]
fn the_probe_gets_the_entry_point_and_constants_of_the_inputs_file() {
    let Some(sandbox) = Sandbox::with_lavapipe() else {
        return;
    };
    let text = r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpEntryPoint GLCompute %main "needle"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %a SpecId 1
        OpDecorate %b SpecId 2
        %int = OpTypeInt 32 1
        %a = OpSpecConstant %int 0
        %b = OpSpecConstant %int 0
        %void = "#;
    let rest = EMPTY_COMPUTE.split_once("%void = ").unwrap().1;
    sandbox.write(INPUT, binary(&format!("{text}{rest}")));
    sandbox.write(
        "in.json",
        r#"{"version": 1, "entry": "needle", "specialisation":
            [{"id": 1, "data": [{"i32": [-3]}]}, {"id": 2, "data": [{"i32": [4]}]}]}"#,
    );
    sandbox.build_faulty_loader(FAILING);
    let output = sandbox
        .command(&[INPUT, "--driver", "--device=llvmpipe", "--report=bug.md"])
        .args([
            "--defined",
            "--inputs=in.json",
            "--spec=2=5",
            "--step-limit=1",
        ])
        .env("LD_LIBRARY_PATH", sandbox.path("faulty"))
        .env("FAULT", "error")
        .output();
    Run::from(output.unwrap()).succeeds();
    let page = page(&sandbox).replace('\'', "");
    assert!(
        page.contains("--entry=needle --spec=2=5 --spec=1=-3 "),
        "{page}"
    );
}

#[test]
fn a_driver_that_exits_with_success_has_crashed() {
    let sandbox = with_named_compute(Sandbox::new());
    let run = sandbox.run_on_mock("exit", &[INPUT, "--driver"]).succeeds();
    assert!(!contains(&sandbox.read(OUTPUT), "needle"), "{run:#?}");
}

#[test]
fn a_slow_compile_is_kept() {
    let sandbox = with_named_compute(Sandbox::new());
    let flags = [
        INPUT,
        "--driver",
        "--hang-after",
        "0.3",
        "--step-limit",
        "2",
        "--report",
        "bug.md",
    ];
    sandbox.run_on_mock("hang", &flags).succeeds();
    assert!(contains(
        &sandbox.read("bug.md"),
        "spv-reduce probe --timeout 0.3"
    ));
}

#[test]
fn a_statistic_and_a_pattern_in_the_machine_code_are_kept() {
    let sandbox = with_named_compute(Sandbox::new());
    let run = |arguments: &[&str]| sandbox.run_on_mock("statistics", arguments);
    let shown = run(&["probe", INPUT, "--stats"]).succeeds().stdout;
    assert!(shown.contains("  Needles: 1\n    mock_add r0"), "{shown}");
    run(&[INPUT, "--driver", "--stat", "Needles>1"]).fails(1, &["Needles is 1"]);
    run(&[INPUT, "--driver", "--isa", "^mul"]).fails(1, &["does not match"]);
    run(&[INPUT, "--stat", "Needles>1", "--test", "true"]).fails(2, &["--driver"]);
    run(&[
        INPUT,
        "--driver",
        "--stat",
        "needles>=1",
        "--isa",
        "^mock_add",
    ])
    .succeeds();
    let result = sandbox.read(OUTPUT);
    assert!(contains(&result, "needle") && !contains(&result, "hay"));
}
