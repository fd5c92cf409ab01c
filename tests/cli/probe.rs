//! `spv-reduce probe`, on a mock driver for its verdicts and on lavapipe for its pipelines.
#![cfg(target_os = "linux")]

use std::path::Path;

use crate::drivers::{EMPTY_COMPUTE, available};
use crate::sandbox::{INPUT, Run, SHADER, Sandbox, binary};

const COMPUTE: &str = "compute.spv";

fn with_compute(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(COMPUTE, binary(text));
    sandbox
}

/// The empty shader, with more after its capability and after its types.
fn compute_with(header: &str, globals: &str) -> String {
    EMPTY_COMPUTE
        .replace(
            "OpCapability Shader",
            &format!("OpCapability Shader\n{header}"),
        )
        .replace(
            "%main = OpFunction",
            &format!("{globals}\n%main = OpFunction"),
        )
}

fn corpus(name: &str) -> String {
    format!("{}/corpus/{name}.spv", env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
fn assert_verdict(run: &Run, code: i32, start: &str) {
    assert!(
        run.code == Some(code) && run.stdout.starts_with(start),
        "{run:#?}"
    );
}

#[test]
fn each_answer_of_the_driver_has_its_own_verdict() {
    let sandbox = with_compute(EMPTY_COMPUTE);
    for (behaviour, code, verdict) in [
        ("", 0, "built: GLCompute\n"),
        ("explain", 0, "built"),
        ("crash", 3, "crash: the driver was ended by signal: 11"),
        ("overflow", 3, "crash: the driver was ended by signal: 11"),
        ("exit", 3, "crash: the driver exited with status 0"),
        (
            "explain refuse",
            4,
            "driver error: parsing FAILED: no such thing\n",
        ),
        (
            "refuse",
            4,
            "driver error: the driver returned VK_ERROR_UNKNOWN\n",
        ),
    ] {
        assert_verdict(
            &sandbox.run_on_mock(behaviour, &["probe", COMPUTE]),
            code,
            verdict,
        );
    }
    let hung = sandbox.run_on_mock("hang", &["probe", COMPUTE, "--timeout", "2"]);
    assert_verdict(&hung, 5, "hang: no pipeline after 2s");
    assert_eq!(sandbox.temporaries().read_dir().unwrap().count(), 0);
}

#[test]
fn a_driver_that_cannot_start_is_not_blamed_on_the_module() {
    let sandbox = with_compute(EMPTY_COMPUTE);
    for arguments in [["probe", COMPUTE], ["probe", "--list-devices"]] {
        (sandbox.run_on_mock("broken", &arguments))
            .fails(1, &["before the driver was given a module"]);
    }
}

#[test]
fn a_module_that_the_driver_need_not_take_never_reaches_it() {
    let newer = "OpCapability RayTracingNV\nOpExtension \"SPV_NV_ray_tracing\"";
    let unsized_group = EMPTY_COMPUTE.replace("OpExecutionMode", ";");
    for (text, flags, code, verdict) in [
        (
            compute_with("OpCapability Float64", ""),
            &[][..],
            6,
            "unsupported: the device lacks the capability Float64",
        ),
        (
            compute_with(newer, ""),
            &[],
            6,
            "unsupported: the device lacks the extension SPV_NV_ray_tracing",
        ),
        (unsized_group.clone(), &[], 7, "invalid: "),
        (
            compute_with("OpCapability Pipes", ""),
            &["--no-validate"],
            8,
            "unhandled: ",
        ),
        (unsized_group, &["--no-validate"], 3, "crash: "),
    ] {
        let arguments = [&["probe", COMPUTE], flags].concat();
        assert_verdict(
            &with_compute(&text).run_on_mock("crash", &arguments),
            code,
            verdict,
        );
    }
}

#[test]
fn a_module_beyond_the_limits_never_reaches_the_driver() {
    let sandbox = with_compute(&EMPTY_COMPUTE.replace("1 1 1", "8 8 2"));
    let lacks = |arguments: &[&str], room| {
        let run = sandbox.run_on_mock("crash", &[&["probe"], arguments].concat());
        assert_verdict(
            &run,
            6,
            &format!("unsupported: the device lacks room for {room}"),
        );
    };
    lacks(
        &[COMPUTE],
        "128 invocations in a workgroup (its limit is 64)",
    );

    let constants = "%uint = OpTypeInt 32 0
        %uvec3 = OpTypeVector %uint 3
        %side = OpSpecConstant %uint 1
        %size = OpSpecConstantComposite %uvec3 %side %side %side";
    let decorations = "OpDecorate %side SpecId 0
        OpDecorate %size BuiltIn WorkgroupSize
        %void =";
    sandbox.write(
        COMPUTE,
        binary(&compute_with("", constants).replace("%void =", decorations)),
    );
    lacks(&[COMPUTE, "--spec", "0=5"], "125 invocations");

    let vertex = SHADER
        .replace("Fragment", "Vertex")
        .replace("OpExecutionMode", ";");
    sandbox.write(INPUT, binary(&vertex.replace("Location 0", "Location 16")));
    lacks(
        &[INPUT],
        "17 output locations in a Vertex stage (its limit is 16)",
    );
}

#[test]
fn the_crash_command_fails_only_where_the_driver_does() {
    let sandbox = with_compute(EMPTY_COMPUTE);
    sandbox.write(
        "doubles.spv",
        binary(&compute_with("OpCapability Float64", "")),
    );
    sandbox.write("cut.spv", &binary(EMPTY_COMPUTE)[..24]);
    let run =
        |behaviour, module| sandbox.run_on_mock(behaviour, &["--internal-driver", "{}", module]);
    let cause = "error: parsing FAILED: no such thing\n";
    for (behaviour, code, said) in [
        ("crash", None, ""),
        ("explain refuse", Some(1), cause),
        ("explain crash", None, cause),
    ] {
        let run = run(behaviour, COMPUTE);
        let (_, after_device) = run.stderr.split_once("}}\n").unwrap();
        assert_eq!((run.code, &*run.stdout, after_device), (code, "", said));
    }
    run("", COMPUTE).succeeds();
    run("crash", "doubles.spv").succeeds();
    run("crash", "cut.spv").succeeds();
}

#[test]
fn devices_are_listed_and_chosen() {
    let sandbox = with_compute(EMPTY_COMPUTE);
    let line = "0: Mock \\u{1b}[GPU, driver 0x7, Vulkan 1.3.0\n";
    assert_eq!(
        sandbox
            .run_on_mock("", &["probe", "--list-devices"])
            .succeeds()
            .stdout,
        line
    );
    let on = |device| sandbox.run_on_mock("", &["probe", COMPUTE, "--device", device]);
    on("0").succeeds();
    on("mock").succeeds();
    on("1").fails(1, &["no Vulkan device matches \"1\"", line]);
}

#[test]
fn mistaken_flags_are_named() {
    let sandbox = with_compute(EMPTY_COMPUTE);
    let with = |flags: [&str; 2]| sandbox.run_on_mock("", &[["probe", COMPUTE], flags].concat());
    with(["--entry", "other"]).fails(2, &["no entry point called \"other\"", "main"]);
    with(["--spec", "7=1"]).fails(0, &["warning: no stage has the specialisation constant 7"]);
    with(["--spec", "width"]).fails(2, &["0=64"]);
    with(["--with", INPUT]).fails(2, &["cannot hold both"]);
    with(["--with", "missing.spv"]).fails(1, &["cannot read", "missing.spv"]);
}

/// Probes on lavapipe under the validation layer, if both are there.
fn checked_prober() -> Option<impl Fn(&[&str]) -> Run> {
    let sandbox = Sandbox::with_lavapipe()?;
    sandbox.write(
        COMPUTE,
        binary(&EMPTY_COMPUTE.replace("OpExecutionMode", ";")),
    );
    let probe = move |arguments: &[&str]| -> Run {
        let mut command =
            sandbox.command(&[&["probe", "--device", "llvmpipe"], arguments].concat());
        command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        command.output().unwrap().into()
    };
    // The layer has to object to something, or its silence would prove nothing.
    let objects = probe(&[COMPUTE, "--no-validate"])
        .stderr
        .contains("validation layer: error");
    available(objects, "validation layer").then_some(probe)
}

#[test]
fn every_stage_builds_with_no_error_from_the_validation_layer() {
    let Some(probe) = checked_prober() else {
        return;
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let mut built = 0;
    for file in folder.read_dir().unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        let Some(name) = name
            .strip_suffix(".spv")
            .filter(|name| !name.ends_with(".cl"))
        else {
            continue;
        };
        let run = probe(&[&corpus(name)]);
        let is_optional = [".mesh", ".task", ".rgen", ".rchit"]
            .iter()
            .any(|stage| name.ends_with(stage));
        if !(is_optional && run.code == Some(6)) {
            assert_verdict(&run, 0, "built: ");
            built += 1;
        }
        assert!(
            !run.stderr.contains("validation layer: error"),
            "{name}: {run:#?}"
        );
    }
    assert!(built >= 10);
}

#[test]
fn a_companion_replaces_a_generated_stage() {
    let Some(probe) = checked_prober() else {
        return;
    };
    let run = probe(&[&corpus("terrain.tesc"), "--with", &corpus("terrain.tese")]);
    assert_verdict(
        &run,
        0,
        "built: TessellationControl, TessellationEvaluation",
    );
    assert!(!run.stderr.contains("validation layer: error"), "{run:#?}");
}

#[test]
fn a_specialised_array_of_descriptors_is_checked_against_the_limits() {
    let Some(sandbox) = Sandbox::with_lavapipe() else {
        return;
    };
    let globals = "%uint = OpTypeInt 32 0
        %count = OpSpecConstant %uint 1
        %sampler = OpTypeSampler
        %array = OpTypeArray %sampler %count
        %pointer = OpTypePointer UniformConstant %array
        %samplers = OpVariable %pointer UniformConstant";
    let decorations = "OpDecorate %count SpecId 3
        OpDecorate %samplers DescriptorSet 0
        OpDecorate %samplers Binding 0
        %void =";
    let text = compute_with("; Version: 1.4", globals).replace("%void =", decorations);
    sandbox.write(
        COMPUTE,
        binary(&text.replace("\"main\"", "\"main\" %samplers")),
    );
    let with = |value| sandbox.run(&["probe", COMPUTE, "--device", "llvmpipe", "--spec", value]);
    assert_verdict(&with("3=2"), 0, "built");
    assert_verdict(
        &with("3=2000000000"),
        6,
        "unsupported: the device lacks room for 2000000000 samplers",
    );
    with("3=many").fails(2, &["specialisation constant 3"]);
}

#[test]
fn a_generated_stage_that_would_be_invalid_never_reaches_the_driver() {
    let Some(sandbox) = Sandbox::with_lavapipe() else {
        return;
    };
    // The validator misses that a block of built-ins in an array is no `Block`.
    let text = r#"OpCapability Geometry
        OpMemoryModel Logical GLSL450
        OpEntryPoint Geometry %main "main" %in
        OpExecutionMode %main InputPoints
        OpExecutionMode %main Invocations 1
        OpExecutionMode %main OutputLineStrip
        OpExecutionMode %main OutputVertices 2
        OpMemberDecorate %vertex 0 BuiltIn Position
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %float = OpTypeFloat 32
        %vector = OpTypeVector %float 4
        %uint = OpTypeInt 32 0
        %one = OpConstant %uint 1
        %vertex = OpTypeStruct %vector
        %array = OpTypeArray %vertex %one
        %ptr = OpTypePointer Input %array
        %in = OpVariable %ptr Input
        %main = OpFunction %void None %fn
        %entry = OpLabel
        %all = OpLoad %array %in
        OpReturn
        OpFunctionEnd"#;
    sandbox.write("s.spvasm", text);
    let run = sandbox.run(&["probe", "s.spvasm"]);
    assert_verdict(&run, 8, "unhandled: a Vertex stage");
}
