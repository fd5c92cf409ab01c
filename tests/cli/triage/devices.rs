//! Triage with the tests that use a Vulkan driver.
#![cfg(target_os = "linux")]

use spirv::Op;

use super::*;
use crate::drivers::EMPTY_COMPUTE;
use crate::wrong_result::{COMPUTE, MISCOMPILER};

const REFUSING: &str = r#"
typedef int (*Create)(void *, const struct ModuleInfo *, const void *, void *);

static int create_module(void *device, const struct ModuleInfo *info, const void *allocator, void *module) {
    if (memmem(info->code, info->size, "apple", 5)) abort();
    if (memmem(info->code, info->size, "berry", 5)) return -13;
    return ((Create)real_device_lookup(device, "vkCreateShaderModule"))(device, info, allocator, module);
}
"#;

fn on_faulty_driver(sandbox: &Sandbox, command: &mut Command) -> Run {
    run(command
        .env("LD_LIBRARY_PATH", sandbox.path("faulty"))
        .env("FROM", (Op::BitwiseXor as u32).to_string())
        .env("TO", (Op::BitwiseOr as u32).to_string()))
}

#[test]
fn the_crashes_and_errors_of_a_driver_are_told_apart() {
    let Some(sandbox) = Sandbox::with_lavapipe() else {
        return;
    };
    sandbox.build_faulty_loader(REFUSING);
    for name in ["apple", "apple_pie", "berry", "plum"] {
        let names = format!("OpName %main \"{name}\"\nOpName %void \"hay\"\n%void = ");
        let text = EMPTY_COMPUTE.replace("%void = ", &names);
        sandbox.write(&format!("in/{name}"), binary(&text));
    }
    let line = ["triage", "in", "-o", "out", "--driver", "--device=llvmpipe"];
    on_faulty_driver(&sandbox, &mut sandbox.command(&line)).succeeds();

    let out = Output::read(&sandbox, "out");
    assert_eq!(out.bugs().len(), 2, "{:#}", out.json);
    assert_eq!(out.members(&out.bugs()[0]), ["apple", "apple_pie"]);
    for (bug, fruit) in out.bugs().iter().zip(["apple", "berry"]) {
        out.assert_reduced_to(bug, fruit);
        let faulty = on_faulty_driver(&sandbox, &mut out.reproducer(bug));
        assert_ne!(faulty.code, Some(0));
        run(&mut out.reproducer(bug)).succeeds();
    }
    let recheck = sandbox.run(&["triage", "--recheck", "-o", "out"]);
    assert_says(&recheck.succeeds().stdout, "Fixed: 2 of 2");
}

#[test]
fn a_wrong_result_is_kept_with_its_inputs() {
    let Some(sandbox) = Sandbox::with_lavapipe() else {
        return;
    };
    sandbox.build_faulty_loader(MISCOMPILER);
    sandbox.write("in/wrong", binary(COMPUTE));
    sandbox.write("in/right", binary(&COMPUTE.replace("BitwiseXor", "IAdd")));
    let undefined = COMPUTE.replace("OpStore %hash %seed", "");
    sandbox.write("in/undefined", binary(&undefined));
    let mut command = sandbox.command(&["triage", "in", "-o", "out", "--wrong-result"]);
    command.args(["--device=llvmpipe", "--step-limit=10"]);
    on_faulty_driver(&sandbox, &mut command).succeeds();

    let out = Output::read(&sandbox, "out");
    assert_eq!(Vec::from_iter(out.groups().into_values()), [["wrong"]]);
    assert_eq!(out.file("right")["verdict"], "not-failing");
    assert_eq!(out.file("undefined")["verdict"], "untested");
    let bug = &out.bugs()[0];
    assert!(out.reduced(bug).len() < binary(COMPUTE).len());
    on_faulty_driver(&sandbox, &mut out.reproducer(bug)).fails(9, &[]);
    run(&mut out.reproducer(bug)).succeeds();

    let mut recheck = sandbox.command(&["triage", "--recheck", "-o", "out"]);
    let faulty = on_faulty_driver(&sandbox, &mut recheck);
    assert_says(&faulty.stdout, "still fails");
    let sound = run(recheck.env_remove("LD_LIBRARY_PATH"));
    assert_says(&sound.stdout, "Fixed: 1 of 1");
}

#[test]
fn a_module_that_the_driver_never_sees_is_neither_passed_nor_fixed() {
    let sandbox = Sandbox::new();
    let wide = EMPTY_COMPUTE.replace("LocalSize 1", "LocalSize 99");
    sandbox.write("in/wide", binary(&wide));
    sandbox.write("in/narrow", binary(EMPTY_COMPUTE));
    let line = ["triage", "in", "-o", "out", "--driver", "--step-limit=0"];
    sandbox.run_on_mock("refuse", &line).succeeds();
    let out = Output::read(&sandbox, "out");
    assert_eq!(out.file("wide")["verdict"], "untested");
    assert_says(&out.file("wide")["reason"].to_string(), "unsupported");

    let line = ["triage", "--recheck", "-o", "out"];
    assert_says(&sandbox.run_on_mock("", &line).stdout, "Fixed: 1 of 1");
    let ran = sandbox.run_on_mock("", &[&line[..], &["--entry=other"]].concat());
    assert_says(&ran.stdout, "unknown: ");
}
