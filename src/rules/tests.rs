use super::*;
use crate::ir::{Module, OpExt, Version};
use crate::passes::testing::{both_ways, corpus, shader};

struct Case {
    text: &'static str,
    rules: Rules,
    good: Analysis,
    bad: Analysis,
}

fn cases() -> impl Iterator<Item = Case> {
    read(include_str!("cases.txt")).chain(read(include_str!("unchecked_cases.txt")))
}

fn read(list: &'static str) -> impl Iterator<Item = Case> {
    let paragraphs = list.split("\n\n").skip(1);
    paragraphs.map(|text| {
        let (env, rest) = text.split_once(' ').unwrap();
        let [good, bad] = both_ways(rest).map(|side| assemble(&side));
        let rules = Rules::named(env).unwrap();
        Case {
            text,
            rules,
            good,
            bad,
        }
    })
}

/// Adds what the stage and the capabilities call for, and sorts the header.
fn assemble(text: &str) -> Analysis {
    let (entry_point, parts) = text.split_once('\n').unwrap();
    let (stage, interface) = entry_point.split_once(' ').unwrap_or((entry_point, ""));
    let mut header = format!("OpEntryPoint {stage} %main \"main\" {interface}\n");
    for (stages, line) in [
        ("GLCompute", "OpExecutionMode %main LocalSize 1 1 1"),
        ("MeshEXT TaskEXT", "OpCapability MeshShadingEXT"),
        ("MeshEXT TaskEXT", "OpExtension \"SPV_EXT_mesh_shader\""),
        ("MeshEXT", "OpExecutionMode %main OutputPoints"),
        ("MeshEXT", "OpExecutionMode %main OutputVertices 1"),
        ("MeshEXT", "OpExecutionMode %main OutputPrimitivesEXT 1"),
    ] {
        if stages.contains(stage) {
            header += &format!("{line}\n");
        }
    }
    let model = match () {
        () if parts.contains("VulkanMemoryModel") => "Logical Vulkan",
        () if parts.contains("BufferAddresses") => "PhysicalStorageBuffer64 GLSL450",
        () => "Logical GLSL450",
    };
    let text = shader(&format!("{parts}; OpReturn"))
        .replace("OpEntryPoint Vertex %main \"main\"", &header)
        .replace("Logical GLSL450", model);
    let mut module = Module::from_words(&Tools::in_process().assemble(&text).unwrap()).unwrap();
    module.version = Version::minor(6);
    module.instructions.sort_by_key(|it| it.op().section());
    Analysis::new(module)
}

#[test]
fn each_case_breaks_a_rule_that_the_embedded_validator_lacks() {
    let tools = Tools::in_process();
    let mut faults = Vec::new();
    for Case {
        text,
        rules,
        good,
        bad,
    } in cases()
    {
        for module in [&good, &bad] {
            if let Err(error) = tools.validate(&module.to_words(), &rules) {
                faults.push(format!("{text}\n=> {error}"));
            }
        }
        let newer = NewerRules::obeyed_by(&good, &tools, Some(&rules));
        if !newer.hold(&good) || newer.hold(&bad) {
            faults.push(format!("{text}\n=> the change goes unnoticed"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn each_rule_has_a_case() {
    let cases: Vec<Case> = cases().collect();
    for (subject, rules) in SUBJECTS.iter().enumerate() {
        for (index, rule) in rules.iter().enumerate() {
            let (Rule::Universal(fault) | Rule::Vulkan(fault)) = rule;
            let is_tested = cases
                .iter()
                .any(|case| !fault(&case.good) && fault(&case.bad));
            assert!(is_tested, "rule {index} of subject {subject}");
        }
    }
}

#[test]
fn a_rule_binds_only_where_it_is_in_force_and_the_input_obeys_it() {
    let (tools, universal) = (Tools::in_process(), Rules::named("spv1.6").unwrap());
    for Case {
        text,
        rules,
        good,
        bad,
    } in cases()
    {
        let admits_bad = |input, rules| NewerRules::obeyed_by(input, &tools, rules).hold(&bad);
        assert!(admits_bad(&bad, Some(&rules)), "{text}");
        assert!(admits_bad(&good, None), "{text}");
        assert_eq!(
            admits_bad(&good, Some(&universal)),
            rules.is_vulkan(),
            "{text}"
        );
    }
}

#[test]
fn a_module_gets_no_older_than_its_extensions_allow_or_than_it_was() {
    let (tools, rules) = (Tools::in_process(), Rules::named("spv1.6").unwrap());
    let tracing = assemble("Vertex\nOpExtension \"SPV_KHR_ray_tracing\" --- ---");
    let at = |minor| {
        let mut module = Module::clone(&tracing);
        module.version = Version::minor(minor);
        Analysis::new(module)
    };
    let admits = |input, candidate| {
        NewerRules::obeyed_by(&at(input), &tools, Some(&rules)).hold(&at(candidate))
    };
    assert!(admits(6, 4) && !admits(6, 3));
    assert!(admits(2, 2) && !admits(2, 1));
}

#[test]
fn a_capability_may_go_once_nothing_uses_it() {
    let (tools, rules) = (Tools::in_process(), Rules::named("vulkan1.3").unwrap());
    let [input, candidate] = both_ways(
        "Vertex %v\n[OpCapability ClipDistance; OpCapability SampledCubeArray|]
         OpDecorate %s Block; OpMemberDecorate %s 0 BuiltIn ClipDistance ---
         %image = OpTypeImage %float Cube 0 [1|0] 0 1 Unknown; %a = OpTypeArray %float %i1
         %s = OpTypeStruct %a; %p = OpTypePointer Output %s; %v = OpVariable %p Output ---",
    )
    .map(|side| assemble(&side));
    assert!(NewerRules::obeyed_by(&input, &tools, Some(&rules)).hold(&candidate));
}

#[test]
fn compilers_obey_every_rule() {
    let tools = Tools::in_process();
    for (name, module, rules) in corpus() {
        for rule in SUBJECTS.into_iter().flatten() {
            let is_broken = match rule {
                Rule::Universal(fault) => fault(&module),
                Rule::Vulkan(fault) => rules.is_vulkan() && fault(&module),
            };
            assert!(!is_broken, "{name}");
        }
        let verdict = debug_info::passes_as_version_100(&module, &tools, &rules);
        assert_ne!(verdict, Some(false), "{name}");
    }
}

#[test]
#[ignore = "needs spirv-val 2026.4 or later on the PATH"]
fn the_newest_validator_agrees() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut faults = Vec::new();
    for Case {
        text,
        rules,
        good,
        bad,
    } in read(include_str!("cases.txt"))
    {
        let [good, bad] = [good, bad].map(|module| {
            std::fs::write(&file, bytemuck::cast_slice(&module.to_words())).unwrap();
            let mut command = std::process::Command::new("spirv-val");
            command.args(rules.arguments().split(' ')).arg(file.path());
            command.output().unwrap()
        });
        if !good.status.success() || bad.status.success() {
            faults.push(format!(
                "{text}\n=> {}",
                String::from_utf8_lossy(&good.stderr)
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}
