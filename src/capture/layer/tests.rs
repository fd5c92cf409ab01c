//! What the lavapipe of the end-to-end tests lacks: ray tracing, meshes and shader objects.

use std::ptr::{dangling, from_ref};

use ash::vk::{self, Handle, ShaderStageFlags as Stages};

use crate::description::{Struct, Value};
use crate::reader::Reader;
use crate::{features, graphics, shader_objects};

/// Every handle but 0xbad is known.
fn reader() -> Reader<'static> {
    Reader {
        objects: &|name, handle| {
            (handle != 0xbad).then(|| Struct::new(&format!("{name}CreateInfo")))
        },
        ignored: Vec::new(),
    }
}

fn read<T>(name: &str, info: &T) -> Result<Struct, String> {
    // SAFETY: each test gives such a structure.
    unsafe { reader().read(name, from_ref(info).cast()) }
}

fn stage(kind: Stages, module: u64) -> vk::PipelineShaderStageCreateInfo<'static> {
    let stage = vk::PipelineShaderStageCreateInfo::default().stage(kind);
    stage.name(c"main").module(Handle::from_raw(module))
}

#[test]
fn ray_tracing_keeps_its_groups_but_no_replay_handle() {
    const NAME: &str = "VkRayTracingPipelineCreateInfoKHR";
    let group = vk::RayTracingShaderGroupCreateInfoKHR::default();
    let groups = [0, 1]
        .map(|index| (group.general_shader(index)).shader_group_capture_replay_handle(dangling()));
    let stages = [stage(Stages::RAYGEN_KHR, 1), stage(Stages::MISS_KHR, 2)];
    let info = vk::RayTracingPipelineCreateInfoKHR::default().groups(&groups);
    let described = read(NAME, &info.stages(&stages)).unwrap();
    let numbers = |list, key| Vec::from_iter(described.children(list).map(|it| it.number(key)));
    assert_eq!(numbers("groups", "generalShader"), [0, 1]);
    assert_eq!(numbers("stages", "stage"), [0x100, 0x800]);
    for (module, cause) in [(0, "only an identifier"), (0xbad, "not recorded")] {
        let stages = [stage(Stages::RAYGEN_KHR, module)];
        assert!(
            read(NAME, &info.stages(&stages))
                .unwrap_err()
                .contains(cause)
        );
    }
}

#[test]
fn a_mesh_pipeline_has_no_vertex_input() {
    let stages = [stage(Stages::MESH_EXT, 1)];
    let rasterisation = vk::PipelineRasterizationStateCreateInfo::default();
    let info = vk::GraphicsPipelineCreateInfo {
        p_vertex_input_state: dangling(),
        p_input_assembly_state: dangling(),
        ..Default::default()
    };
    let info = info.stages(&stages).rasterization_state(&rasterisation);
    // SAFETY: it is valid, as Vulkan ignores those two.
    let described = unsafe { graphics::read(reader(), from_ref(&info).cast()) }.unwrap();
    assert_eq!(described.get("vertexInputState"), &Value::Null);
    assert!(described.child("rasterizationState").is_some());
}

#[test]
fn shader_objects_become_pipelines_libraries_or_modules() {
    use vk::ShaderCreateFlagsEXT as Flags;
    let shader = |stage, flags, form| {
        let info = vk::ShaderCreateInfoEXT::default()
            .code(&[3, 2, 35, 7])
            .name(c"main");
        read(
            "VkShaderCreateInfoEXT",
            &info.stage(stage).flags(flags).code_type(form),
        )
        .unwrap()
    };
    let (spirv, binary) = (vk::ShaderCodeTypeEXT::SPIRV, vk::ShaderCodeTypeEXT::BINARY);
    let all = shader_objects::nearest(&[
        shader(Stages::COMPUTE, Flags::REQUIRE_FULL_SUBGROUPS, spirv),
        shader(Stages::VERTEX, Flags::LINK_STAGE, spirv),
        shader(Stages::FRAGMENT, Flags::LINK_STAGE, spirv),
        shader(Stages::FRAGMENT, Flags::empty(), spirv),
        shader(Stages::GEOMETRY, Flags::empty(), spirv),
        shader(Stages::VERTEX, Flags::empty(), binary),
    ]);
    let nth = |index: usize| all[index].as_ref().unwrap();
    let parts = |index| {
        nth(index)
            .next("VkGraphicsPipelineLibraryCreateInfoEXT")
            .unwrap()
            .number("flags")
    };
    let full = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
    assert_eq!(
        nth(0).child("stage").unwrap().number("flags"),
        full.as_raw()
    );
    assert_eq!(nth(1), nth(2));
    assert_eq!((nth(1).number("stageCount"), parts(1), parts(3)), (2, 6, 4));
    assert!(nth(4).is("VkShaderModuleCreateInfo") && all[5].is_none());
}

#[test]
fn features_have_one_name_whichever_structure_they_come_in() {
    let mut old = vk::PhysicalDeviceShaderFloat16Int8Features::default().shader_int8(true);
    let mut new = vk::PhysicalDeviceVulkan13Features::default().robust_image_access(true);
    let core = vk::PhysicalDeviceFeatures::default().shader_int64(true);
    let head = vk::PhysicalDeviceFeatures2::default().features(core);
    let head = head.push_next(&mut new).push_next(&mut old);
    // SAFETY: it is a valid chain.
    let mut enabled = unsafe { features::enabled(from_ref(&head).cast(), std::ptr::null()) };
    let robustness = features::take_listed(&mut enabled);
    assert_eq!(enabled, ["shaderInt64", "shaderInt8"]);
    let images = robustness.next("VkPhysicalDeviceImageRobustnessFeatures");
    assert_eq!(images.unwrap().number("robustImageAccess"), 1);
}

#[test]
fn features_that_fossilize_must_be_told_of_go_to_their_vendors_structure() {
    let mut enabled = Vec::from(["VK_NV_mesh_shader", "meshShader", "wideLines"].map(String::from));
    let listed = features::take_listed(&mut enabled);
    let mesh = listed.next("VkPhysicalDeviceMeshShaderFeaturesNV");
    assert_eq!(mesh.unwrap().number("meshShader"), 1);
    assert_eq!(enabled, ["VK_NV_mesh_shader", "wideLines"]);
}
