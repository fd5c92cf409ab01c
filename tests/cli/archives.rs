//! Fossilize archives, written here from the facts of the format, on lavapipe.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::io::{Seek, Write};
use std::process::Command;

use base64::Engine;
use serde_json::{Value, json};

use crate::drivers::EMPTY_COMPUTE;
use crate::sandbox::{Run, Sandbox, binary, contains};

const GAME: &str = "game.foz";

const VERTEX: &str = r#"; Version: 1.3
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %in %out %spare
    OpDecorate %in Location 0
    OpDecorate %out Location 0
    OpDecorate %spare Location 1
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %float = OpTypeFloat 32
    %input = OpTypePointer Input %float
    %output = OpTypePointer Output %float
    %in = OpVariable %input Input
    %out = OpVariable %output Output
    %spare = OpVariable %output Output
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %value = OpLoad %float %in
    OpStore %out %value
    OpStore %spare %value
    OpReturn
    OpFunctionEnd
"#;

const FRAGMENT: &str = r#"; Version: 1.3
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Fragment %main "main" %in %spare %out
    OpExecutionMode %main OriginUpperLeft
    OpName %in "needle"
    OpDecorate %in Location 0
    OpDecorate %spare Location 1
    OpDecorate %out Location 0
    OpDecorate %scale SpecId 4
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %float = OpTypeFloat 32
    %scale = OpSpecConstant %float 1
    %input = OpTypePointer Input %float
    %output = OpTypePointer Output %float
    %in = OpVariable %input Input
    %spare = OpVariable %input Input
    %out = OpVariable %output Output
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %a = OpLoad %float %in
    %b = OpLoad %float %spare
    %sum = OpFAdd %float %a %b
    %scaled = OpFMul %float %sum %scale
    OpStore %out %scaled
    OpReturn
    OpFunctionEnd
"#;

/// Crashes on a module with the needle. Others go on to the driver.
const CRASHING: &str = r#"
static int create_module(void *device, const struct ModuleInfo *info, void *allocator, void *out) {
    if (memmem(info->code, info->size, "needle", 6)) abort();
    int (*real)(void *, const void *, void *, void *) = real_device_lookup(device, "vkCreateShaderModule");
    return real(device, info, allocator, out);
}
"#;

fn hash(number: u64) -> String {
    format!("{number:016x}")
}

fn base64(bytes: &[u8]) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

fn entry(tag: u8, key: &str, number: u64, info: Value) -> Vec<u8> {
    let json = json!({"version": 6, key: {hash(number): info}}).to_string();
    let header = [json.len() as u32, 1, 0, json.len() as u32].map(u32::to_le_bytes);
    let name = format!("{tag:024x}{}", hash(number));
    [name.as_bytes(), header.as_flattened(), json.as_bytes()].concat()
}

fn module(number: u64, text: &str) -> Vec<u8> {
    let code = binary(text);
    let info = json!({"flags": 0, "codeSize": code.len(), "code": base64(&code)});
    entry(4, "shaderModules", number, info)
}

fn stage(flag: u32, module: u64) -> Value {
    json!({"flags": 0, "stage": flag, "module": hash(module), "name": "main"})
}

/// With blending, a constant, a sampler, and more descriptors and attachments than it uses.
fn graphics(vertex: u64, fragment: u64) -> Value {
    let mut fragment = stage(16, fragment);
    fragment["specializationInfo"] = json!({"dataSize": 4, "data": base64(&2f32.to_le_bytes()),
        "mapEntries": [{"constantID": 4, "offset": 0, "size": 4}]});
    let blend = json!({"blendEnable": 1, "srcColorBlendFactor": 6, "colorWriteMask": 15});
    json!({
        "layout": hash(3), "renderPass": hash(5), "stages": [stage(1, vertex), fragment],
        "vertexInputState": {"bindings": [{"stride": 16}],
            "attributes": [{"location": 0, "format": 100}, {"location": 1, "format": 100}]},
        "inputAssemblyState": {"topology": 3},
        "viewportState": {"viewportCount": 1, "scissorCount": 1},
        "rasterizationState": {"cullMode": 2, "lineWidth": 1.0},
        "multisampleState": {"rasterizationSamples": 1},
        "colorBlendState": {"blendConstants": [0.0, 0.0, 0.0, 0.0], "attachments": [blend, blend]},
        "dynamicState": {"dynamicState": [0, 1, 2]},
    })
}

/// Its pipelines are: 0xa0 compute, 0xa1 with the needle, 0xa2 with state that we cannot rebuild,
/// 0xa3 with stages that do not match, and 0xa4 sound.
fn game() -> Vec<u8> {
    let attachment = json!({"format": 37, "samples": 1, "initialLayout": 1, "finalLayout": 1});
    let references = [0, 1].map(|index| json!({"attachment": index, "layout": 1}));
    let pass = json!({"attachments": [attachment, attachment], "subpasses": [{"colorAttachments": references}]});
    let bindings = json!([
        {"binding": 0, "descriptorType": 6, "descriptorCount": 1, "stageFlags": 1},
        {"binding": 1, "descriptorType": 0, "descriptorCount": 1, "stageFlags": 16, "immutableSamplers": [hash(1)]},
    ]);
    let compute = json!({"layout": hash(3), "stage": stage(32, 0x40)});
    let mut foreign = compute.clone();
    foreign["pNext"] = json!([{"sType": 1_000_183_000}]);
    [
        b"\x81FOSSILIZEDB\0\0\0\x06".to_vec(),
        entry(1, "samplers", 1, json!({"maxLod": 1.5})),
        entry(2, "setLayouts", 2, json!({"bindings": bindings})),
        entry(3, "pipelineLayouts", 3, json!({"setLayouts": [hash(2)]})),
        entry(5, "renderPasses", 5, pass),
        module(0x40, &format!("; Version: 1.3\n{EMPTY_COMPUTE}")),
        module(0x41, VERTEX),
        module(0x42, FRAGMENT),
        module(0x43, &FRAGMENT.replace("needle", "hay")),
        module(
            0x44,
            &VERTEX.replace("%spare Location 1", "%spare Location 2"),
        ),
        entry(7, "computePipelines", 0xa0, compute),
        entry(6, "graphicsPipelines", 0xa1, graphics(0x41, 0x42)),
        entry(7, "computePipelines", 0xa2, foreign),
        entry(6, "graphicsPipelines", 0xa3, graphics(0x44, 0x43)),
        entry(6, "graphicsPipelines", 0xa4, graphics(0x41, 0x43)),
    ]
    .concat()
}

fn with_game() -> Option<Sandbox> {
    let sandbox = Sandbox::with_lavapipe()?;
    sandbox.write(GAME, game());
    sandbox.build_faulty_loader(CRASHING);
    Some(sandbox)
}

fn on_faulty(sandbox: &Sandbox, arguments: &[&str]) -> Run {
    let mut command = sandbox.command(arguments);
    command.args(["--device", "llvmpipe"]);
    command.env("LD_LIBRARY_PATH", sandbox.path("faulty"));
    command.output().unwrap().into()
}

fn assert_clean(sandbox: &Sandbox, arguments: &[&str]) {
    let mut command = sandbox.command(&[&["probe", "--device", "llvmpipe"], arguments].concat());
    command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    let run = Run::from(command.output().unwrap()).succeeds();
    assert!(!run.stderr.contains("validation layer: error"), "{run:#?}");
}

#[test]
fn each_pipeline_gets_a_verdict_and_the_first_failure_is_the_exit_code() {
    let Some(sandbox) = with_game() else { return };
    let run = on_faulty(&sandbox, &["probe", GAME]).fails(3, &[]);
    let expected = [
        "a0 built: GLCompute",
        "a1 crash: ",
        "a2 unhandled: we cannot rebuild VkPipelineCompilerControlCreateInfoAMD",
        "a3 invalid: the Vertex stage has no output like the Fragment stage's input at location 1",
        "a4 built: Vertex, Fragment",
    ];
    assert_eq!(run.stdout.lines().count(), expected.len(), "{run:#?}");
    for (line, start) in run.stdout.lines().zip(expected) {
        assert!(line.trim_start_matches('0').starts_with(start), "{run:#?}");
    }
    assert_clean(&sandbox, &[GAME, "--pipeline", "a4"]);
}

#[test]
fn mistakes_with_archives_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write(GAME, game());
    sandbox.write("empty", &game()[..16]);
    sandbox.write("damaged", [&game()[..16], &[b'?'; 60]].concat());
    let probe = |arguments: &[&str]| sandbox.run(&[&["probe"], arguments].concat());
    probe(&[GAME, "--pipeline", "b0"]).fails(2, &["no pipeline 00000000000000b0"]);
    probe(&[GAME, "--spec", "0=1"]).fails(2, &["--spec is for a bare module"]);
    probe(&["empty"]).fails(1, &["holds no pipeline"]);
    probe(&["damaged"]).fails(1, &["at byte 16 is damaged"]);
}

/// Builds the program, and says whether it succeeds if making a module aborts, and if not.
fn run_c_program(sandbox: &Sandbox, name: &str) -> [bool; 2] {
    sandbox.cc(&[
        "-std=c99", "-Wall", "-Wextra", "-Werror", name, "-o", "program", "-lvulkan",
    ]);
    let devices = sandbox.run(&["probe", "--list-devices"]).stdout;
    let number = devices
        .lines()
        .position(|it| it.contains("llvmpipe"))
        .unwrap();
    sandbox.write(
        "abort.c",
        "#include <stdlib.h>\nvoid vkCreateShaderModule(void) { abort(); }",
    );
    sandbox.cc(&["-shared", "-fPIC", "abort.c", "-o", "abort.so"]);
    ["./abort.so", ""].map(|preloaded| {
        let mut program = Command::new(sandbox.path("program"));
        program
            .arg(number.to_string())
            .current_dir(sandbox.path(""));
        program
            .env("LD_PRELOAD", preloaded)
            .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        let run = Run::from(program.output().unwrap());
        assert!(!run.stdout.contains("Validation Error"), "{run:#?}");
        run.code == Some(0)
    })
}

#[test]
fn the_failing_pipeline_is_found_and_reduced_whole() {
    let Some(sandbox) = with_game() else { return };
    let reports = [
        "--report", "bug.c", "--report", "bug.json", "--report", "bug.md",
    ];
    let run = on_faulty(
        &sandbox,
        &[&[GAME, "--driver", "-j2"], &reports[..]].concat(),
    )
    .succeeds();
    assert!(run.stderr.contains("pipeline 00000000000000a1"), "{run:#?}");

    let result = "game.reduced.foz";
    let verdicts = on_faulty(&sandbox, &["probe", result]).fails(3, &[]).stdout;
    assert_eq!(verdicts.lines().count(), 1);
    assert_clean(&sandbox, &[result]);
    let archive = sandbox.read(result);
    for gone in [
        "samplers",
        "mapEntries",
        "\"blendEnable\":1",
        "\"location\":1",
    ] {
        assert!(
            !contains(&archive, gone),
            "{gone} in {}",
            String::from_utf8_lossy(&archive)
        );
    }
    let report = sandbox.json("bug.json");
    let state = ["the Fragment stage"];
    let needs = json!({"stages": ["Vertex", "Fragment"], "has": state, "needs": state});
    assert_eq!(report["pipeline"], needs);
    assert!(
        report["after"]["instructions"].as_u64() < Some(30),
        "{report}"
    );
    assert!(contains(&sandbox.read("game.reduced.frag.spv"), "needle"));
    assert!(contains(&sandbox.read("bug.md"), "; The Vertex stage"));
    let page = String::from_utf8(sandbox.read("bug.md")).unwrap();
    let is_lost = |line: &str| line.starts_with('-') && line.contains("needle");
    assert!(page.lines().any(is_lost), "{page}");
    assert_eq!(run_c_program(&sandbox, "bug.c"), [false, true]);
}

#[test]
fn a_test_that_takes_archives_keeps_the_state_that_it_needs() {
    let sandbox = Sandbox::new();
    sandbox.write(GAME, game());
    let test = r#"grep -aq '"constantID":4' {} && grep -aq '"cullMode":2' {}"#;
    sandbox
        .run(&[GAME, "--test", test])
        .fails(2, &["--test-format foz"]);
    let flags = [
        GAME,
        "--test",
        test,
        "--test-format",
        "foz",
        "--pipeline",
        "a4",
    ];
    sandbox
        .run(&[&flags[..], &["-o", "r.spv"]].concat())
        .fails(2, &["should end in .foz"]);
    let run = sandbox.run(&flags).succeeds();
    let needs = Vec::from_iter(
        run.stdout
            .lines()
            .filter_map(|it| it.strip_prefix("Needs: ")),
    );
    let constant = "specialisation constant 4 = 0x40000000 in the Fragment stage";
    assert_eq!(
        needs,
        [
            "the Fragment stage",
            constant,
            "cullMode = VK_CULL_MODE_BACK_BIT"
        ]
    );
}

#[test]
fn all_of_a_pipeline_goes_into_its_c_program() {
    let Some(sandbox) = with_game() else { return };
    let flags = [
        "--test-format",
        "foz",
        "--pipeline",
        "a4",
        "--step-limit",
        "0",
        "--report",
        "all.c",
    ];
    sandbox
        .run(&[&[GAME, "--test", "true"], &flags[..]].concat())
        .succeeds();
    for part in [
        "vkCreateSampler(",
        ".maxLod = 1.5f",
        "VK_BLEND_FACTOR_SRC_ALPHA",
        ".constantID = 4",
    ] {
        assert!(contains(&sandbox.read("all.c"), part), "{part}");
    }
    assert_eq!(run_c_program(&sandbox, "all.c"), [false, true]);
}

#[test]
fn a_bare_module_can_become_an_archive_with_state() {
    let Some(sandbox) = with_game() else { return };
    sandbox.write("s.spv", binary(FRAGMENT));
    on_faulty(
        &sandbox,
        &[
            "s.spv",
            "--driver",
            "--robust",
            "--step-limit",
            "3",
            "-o",
            "r.foz",
        ],
    )
    .succeeds();
    assert!(contains(&sandbox.read("r.foz"), "\"robustBufferAccess\":1"));
    on_faulty(&sandbox, &["probe", "r.foz"]).fails(3, &[]);
    assert_clean(&sandbox, &["r.foz"]);
}

#[test]
fn triage_takes_pipelines_for_the_driver_and_modules_for_a_command() {
    let Some(sandbox) = with_game() else { return };
    let files = |folder: &str| {
        let record = sandbox.json(&format!("{folder}/triage.json"));
        assert_eq!(record["bugs"].as_array().unwrap().len(), 1, "{record}");
        let bug = &record["bugs"][0];
        (
            bug["name"].as_str().unwrap().to_owned(),
            bug["files"].to_string(),
        )
    };
    on_faulty(
        &sandbox,
        &[
            "triage",
            GAME,
            "--driver",
            "--step-limit",
            "4",
            "-o",
            "driver",
        ],
    )
    .succeeds();
    let (bug, names) = files("driver");
    assert!(names.ends_with("game.foz#00000000000000a1\"]"), "{names}");
    on_faulty(
        &sandbox,
        &["probe", &format!("driver/bugs/{bug}/reduced.foz")],
    )
    .fails(3, &[]);

    let test = "grep -q needle";
    sandbox
        .run(&[
            "triage",
            GAME,
            "--test",
            test,
            "--step-limit",
            "4",
            "-o",
            "command",
        ])
        .succeeds();
    assert!(files("command").1.ends_with("game.foz#0000000000000042\"]"));
}

fn on_archives(sandbox: &Sandbox, test: &str, flags: &[&str]) -> Run {
    sandbox.run(&[&[GAME, "--test-format", "foz", "--test", test], flags].concat())
}

#[test]
fn the_time_limit_ends_the_search_for_a_failing_pipeline() {
    let sandbox = Sandbox::new();
    sandbox.write(GAME, game());
    let run = on_archives(&sandbox, "sleep 20; false", &["--time-limit", "1"]);
    assert!(
        run.stderr.contains("the time limit came before"),
        "{run:#?}"
    );
}

#[test]
fn a_rerun_sets_aside_the_stage_that_it_drops() {
    let sandbox = Sandbox::new();
    sandbox.write(GAME, game());
    let flags = ["--pipeline", "a4", "--report", "bug.json", "--step-limit"];
    let run = on_archives(&sandbox, "true", &[&flags[..], &["0"]].concat()).succeeds();
    assert!(!run.stdout.contains("Needs:"), "{run:#?}");
    assert_eq!(sandbox.json("bug.json")["pipeline"]["needs"], Value::Null);
    let earlier = sandbox.read("game.reduced.frag.spv");
    sandbox.write("game.reduced.geom.spv", "the user's");

    let run = on_archives(&sandbox, "true", &[&flags[..], &["1"]].concat()).succeeds();
    assert!(!sandbox.path("game.reduced.frag.spv").exists());
    let kept = run
        .stderr
        .split_whitespace()
        .find(|it| it.contains("frag.earlier-"));
    assert_eq!(sandbox.read(kept.unwrap()), earlier);
    assert!(sandbox.path("game.reduced.geom.spv").exists());
}

#[test]
fn what_is_passed_over_is_said() {
    let Some(sandbox) = with_game() else { return };
    let mut many = graphics(0x41, 0x42);
    many["multisampleState"]["rasterizationSamples"] = json!(64);
    let mut archive = game();
    let first = entry(6, "graphicsPipelines", 0xb0, json!({"novelty": 1}));
    archive.splice(
        16..16,
        [first, entry(6, "graphicsPipelines", 0xb1, many)].concat(),
    );
    sandbox.write(GAME, archive);
    let flags = [GAME, "--driver", "--step-limit", "0"];
    let run = on_faulty(&sandbox, &flags).succeeds();
    for part in [
        "passed over pipeline 00000000000000b0",
        "passed over pipeline 00000000000000b1",
    ] {
        assert!(run.stderr.contains(part), "{run:#?}");
    }
}

#[test]
fn an_archive_beyond_the_limit_of_a_module_is_kept_when_the_result_replaces_it() {
    const UNKNOWN_TAG: u8 = 99;
    const PAYLOAD: u32 = 60 << 20;
    let sandbox = Sandbox::new();
    // Before the game's entries, since its last one is cut off. The payloads are holes in the file.
    let (game, mut file) = (game(), File::create(sandbox.path(GAME)).unwrap());
    file.write_all(&game[..16]).unwrap();
    for number in 0..5 {
        write!(file, "{UNKNOWN_TAG:024x}{}", hash(number)).unwrap();
        let header = [PAYLOAD, 1, 0, PAYLOAD].map(u32::to_le_bytes);
        file.write_all(header.as_flattened()).unwrap();
        file.seek_relative(PAYLOAD.into()).unwrap();
    }
    file.write_all(&game[16..]).unwrap();
    let flags = ["--pipeline", "a0", "--step-limit", "0", "-o", GAME];
    let run = on_archives(&sandbox, "true", &flags).succeeds();
    let mut words = run.stderr.split_whitespace();
    let kept = sandbox.path(words.find(|it| it.contains(".earlier-")).unwrap());
    assert_eq!(
        kept.metadata().unwrap().len(),
        file.stream_position().unwrap()
    );
    assert!(sandbox.read(GAME).len() < game.len());
}

#[test]
fn a_c_program_stops_on_a_device_that_lacks_an_extension_that_it_needs() {
    let Some(sandbox) = with_game() else { return };
    let extension = "OpExtension \"SPV_AMD_gcn_shader\"\nOpMemoryModel";
    sandbox.write(
        "s.spv",
        binary(&EMPTY_COMPUTE.replace("OpMemoryModel", extension)),
    );
    let line = ["s.spv", "--test", "true", "--step-limit=0", "--report=s.c"];
    sandbox.run(&line).succeeds();
    assert_eq!(run_c_program(&sandbox, "s.c"), [false, false]);
}

#[test]
fn each_stage_stays_valid_where_the_last_has_an_older_version() {
    let sandbox = Sandbox::new();
    let newer = module(0x50, &VERTEX.replace("Version: 1.3", "Version: 1.5"));
    let pipeline = entry(6, "graphicsPipelines", 0xb0, graphics(0x50, 0x42));
    let mut archive = game();
    archive.splice(16..16, [newer, pipeline].concat());
    sandbox.write(GAME, archive);
    on_archives(&sandbox, "true", &["--pipeline", "b0", "--step-limit", "0"])
        .fails(0, &["Validating as Vulkan 1.2"]);
}
