use super::*;
use crate::passes::testing::{assemble, assert_same, shader, shrink};
use crate::passes::testing::{assert_finds_nothing, assert_offers, assert_shrinks_as_marked};

/// A SPIR-V 1.6 module with this header and an empty `%main`.
fn module(header: &str) -> String {
    let rest = "%void = OpTypeVoid; %fn = OpTypeFunction %void
        %main = OpFunction %void None %fn; %entry = OpLabel; OpReturn; OpFunctionEnd";
    format!("{header}; {rest}").replace(';', "\n")
}

#[test]
fn ids_close_their_gaps() {
    let text = "%90 = OpFNegate %float %f1; OpReturn";
    let compact = shrink(compact_ids::find, &assemble(text));
    assert_same(&compact, text);
    assert_eq!(compact.bound, 8);
    assert!(compact_ids::find(&compact).is_empty());
}

#[test]
fn debug_info_goes_with_its_continuations() {
    assert_shrinks_as_marked(debug_info::find, "[%file = OpString \"a\"; OpSource GLSL 450 %file \"x\"; OpSourceContinued \"y\"; OpName %main \"m\"|]
         --- --- [OpLine %file 1 1;|] OpReturn");
}

#[test]
fn an_entry_point_goes_with_its_modes_and_function() {
    assert_offers(
        entry_points::find,
        "[OpEntryPoint Fragment %f \"f\"; OpExecutionMode %f OriginUpperLeft|] --- --- OpReturn
         === [%f = OpFunction %void None %fn; %l = OpLabel; OpReturn; OpFunctionEnd|]",
    );
}

#[test]
fn the_last_entry_point_stays() {
    assert_finds_nothing(entry_points::find, "OpReturn");
}

#[test]
fn a_global_goes_with_its_accesses() {
    assert_shrinks_as_marked(globals::find, "[%ptr = OpTypePointer Private %float; %v = OpVariable %ptr Private; %unused = OpTypeMatrix %vec2 2|]
         --- [OpStore %v %f1;|] OpReturn");
}

#[test]
fn an_import_goes_with_its_instructions() {
    assert_shrinks_as_marked(imports::find, "OpCapability Shader\n[%std = OpExtInstImport \"GLSL.std.450\"|]\nOpMemoryModel Logical GLSL450
         OpEntryPoint Vertex %main \"main\"\n%void = OpTypeVoid\n%fn = OpTypeFunction %void
         [%float = OpTypeFloat 32\n%f1 = OpConstant %float 1|]
         %main = OpFunction %void None %fn\n%l = OpLabel\n[%x = OpExtInst %float %std Sin %f1|]
         OpReturn\nOpFunctionEnd");
}

#[test]
fn decorations_go_singly_or_by_target() {
    assert_offers(
        decorations::find,
        "OpDecorate %v RelaxedPrecision; [OpDecorate %v Restrict|]
         --- %ptr = OpTypePointer Private %float; %v = OpVariable %ptr Private --- OpReturn",
    );
    assert_offers(
        decorations::find,
        "[OpDecorate %v RelaxedPrecision; OpDecorate %v Restrict|]
         --- %ptr = OpTypePointer Private %float; %v = OpVariable %ptr Private --- OpReturn",
    );
}

#[test]
fn a_group_loses_one_target() {
    assert_offers(
        decorations::find,
        "OpDecorate %g RelaxedPrecision; %g = OpDecorationGroup; OpGroupDecorate %g [%a|] %b
         --- --- %a = OpFNegate %float %f1; %b = OpFNegate %float %f1; OpReturn",
    );
}

#[test]
fn only_unused_interface_entries_go() {
    assert_shrinks_as_marked(
        interface_entries::find,
        "%used [%unused|] --- %ptr = OpTypePointer Output %float; %used = OpVariable %ptr Output
         %unused = OpVariable %ptr Output --- OpStore %used %f1; OpReturn",
    );
}

#[test]
fn a_stage_gives_way_to_vertex_and_loses_its_modes() {
    assert_shrinks_as_marked(
        execution_model::find,
        &module(
            "OpCapability Shader; OpMemoryModel Logical GLSL450
         OpEntryPoint [Fragment|Vertex] %main \"main\"; [OpExecutionMode %main OriginUpperLeft|]",
        ),
    );
}

#[test]
fn an_execution_mode_goes() {
    assert_offers(execution_modes::find, &module("OpCapability Shader; OpMemoryModel Logical GLSL450; OpEntryPoint Fragment %main \"main\"
         OpExecutionMode %main OriginUpperLeft; [OpExecutionMode %main EarlyFragmentTests|]"));
}

#[test]
fn the_vulkan_memory_model_goes_with_its_capability() {
    assert_shrinks_as_marked(
        memory_model::find,
        &module(
            "OpCapability Shader; [OpCapability VulkanMemoryModel|]
         OpMemoryModel Logical [Vulkan|GLSL450]; OpEntryPoint Vertex %main \"main\"",
        ),
    );
}

#[test]
fn addressing_becomes_logical() {
    assert_shrinks_as_marked(
        memory_model::find,
        &module(
            "OpCapability Kernel; OpCapability Addresses
         OpMemoryModel [Physical32|Logical] OpenCL; OpEntryPoint Kernel %main \"main\"",
        ),
    );
}

#[test]
fn a_capability_goes_or_gives_way_to_shader() {
    assert_offers(
        capabilities::find,
        &module(
            "OpCapability Shader; [OpCapability Int64|]
         OpMemoryModel Logical GLSL450; OpEntryPoint Vertex %main \"main\"",
        ),
    );
    assert_offers(
        capabilities::find,
        &module(
            "OpCapability [Geometry|Shader]
         OpMemoryModel Logical GLSL450; OpEntryPoint Vertex %main \"main\"",
        ),
    );
}

#[test]
fn the_lowest_version_comes_first() {
    assert_shrinks_as_marked(
        version::find,
        &shader("OpReturn").replace("1.3", "[1.3|1.0]"),
    );
}

#[test]
fn long_names_become_short() {
    assert_shrinks_as_marked(
        short_names::find,
        "OpName %main \"[a long name|n1]\"; OpName %entry \"e\" --- --- OpReturn",
    );
}

#[test]
fn an_extension_gives_way_to_the_version_that_includes_it() {
    let text = shader("%ptr = OpTypePointer StorageBuffer %int --- OpReturn")
        .replace("1.3", "[1.0|1.3]")
        .replace(
            "OpMemoryModel",
            "[OpExtension \"SPV_KHR_storage_buffer_storage_class\"|]\nOpMemoryModel",
        );
    assert_shrinks_as_marked(core_extensions::find, &text);
}

#[test]
fn a_group_with_one_target_dissolves() {
    let grouped = |targets: &str| {
        format!("OpDecorate [%group|%a] RelaxedPrecision; [%group = OpDecorationGroup; OpGroupDecorate %group {targets}|]
         --- --- %a = OpFNegate %float %f1; %b = OpFNegate %float %f1; OpReturn")
    };
    assert_shrinks_as_marked(groups::find, &grouped("%a"));
    assert_finds_nothing(
        groups::find,
        &crate::passes::testing::both_ways(&grouped("%a %b"))[0],
    );
}

#[test]
fn a_user_goes_if_the_type_of_its_stand_in_dies_too() {
    let before = assemble(
        &"OpCapability Shader; OpCapability PhysicalStorageBufferAddresses
          OpMemoryModel PhysicalStorageBuffer64 GLSL450; OpEntryPoint Vertex %main \"main\" %v
          OpMemberDecorate %node 0 Offset 0; %void = OpTypeVoid; %fn = OpTypeFunction %void
          OpTypeForwardPointer %link PhysicalStorageBuffer; %node = OpTypeStruct %link
          %link = OpTypePointer PhysicalStorageBuffer %node
          %outer = OpTypePointer PhysicalStorageBuffer %link
          %holder = OpTypePointer Private %outer; %v = OpVariable %holder Private
          %float = OpTypeFloat 32; %other = OpTypePointer PhysicalStorageBuffer %float
          %main = OpFunction %void None %fn; %entry = OpLabel
          %pointer = OpLoad %outer %v; %cast = OpBitcast %other %pointer; OpReturn; OpFunctionEnd"
            .replace(';', "\n"),
    );
    let after = shrink(globals::find, &before);
    crate::passes::testing::assert_valid(&after);
    assert_eq!(after.with_op(spirv::Op::Bitcast).count(), 0);
}

#[test]
fn the_version_stops_at_what_an_extension_requires() {
    let header = "OpCapability RayTracingKHR; OpExtension \"SPV_KHR_ray_tracing\"
        OpMemoryModel Logical GLSL450; OpEntryPoint RayGenerationKHR %main \"main\"";
    let lowered = shrink(version::find, &assemble(&module(header)));
    assert_eq!(lowered.version, crate::ir::Version::minor(4));
}

#[test]
fn a_source_loses_its_text_and_continuations() {
    assert_offers(
        source_text::find,
        "%file = OpString \"a\"; OpSource GLSL 450 %file [\"void main\"; OpSourceContinued \"() {}\"|] --- --- OpReturn",
    );
}

#[test]
fn debug_text_is_emptied_or_cut_between_characters() {
    for holder in ["OpModuleProcessed", "OpSourceExtension", "%s = OpString"] {
        for text in ["[a secret|]", "[ééééééééé|]üüüüüüüüüü"] {
            assert_offers(
                source_text::find,
                &format!("{holder} \"{text}\" --- --- OpReturn"),
            );
        }
    }
}

/// A module with these strings and this debug info, and a constant `%n`.
fn with_debug_info(strings: &str, info: &str) -> String {
    let info = info.replace("= Debug", "= OpExtInst %void %set Debug");
    format!(
        "OpCapability Shader; %set = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"
         OpMemoryModel Logical GLSL450; OpEntryPoint Vertex %main \"main\"; {strings}
         %void = OpTypeVoid; %fn = OpTypeFunction %void; %uint = OpTypeInt 32 0; %n = OpConstant %uint 1
         {info}; %main = OpFunction %void None %fn; %entry = OpLabel; OpReturn; OpFunctionEnd"
    )
    .replace(';', "\n")
}

#[test]
fn a_debug_source_loses_its_text_or_has_it_blanked() {
    assert_offers(
        source_text::find,
        &with_debug_info(
            "%file = OpString \"a\"; [%text = OpString \"void main\"|]",
            "%source = DebugSource %file [%text; %more = DebugSourceContinued %text|]",
        ),
    );
    assert_offers(
        source_text::find,
        &with_debug_info(
            "%text = OpString \"[void|    ]\n[main|    ]\"",
            "%source = DebugSource %text %text",
        ),
    );
}

#[test]
fn debug_info_refers_to_less() {
    let basic = "%basic = DebugTypeBasic %a %n %n %n";
    for (strings, info) in [
        ("", "%f = DebugTypeFunction %n %basic [%basic %basic|]"),
        ("", "%f = DebugTypeFunction %n %basic [%basic|] %basic"),
        ("", "%f = DebugTypeFunction %n [%basic|%void] %basic"),
        (
            "",
            "[%v = DebugTypeVector %basic %n;|] %f = DebugTypeFunction %n [%v|%basic]",
        ),
        ("[%b = OpString \"b\"|]", "%source = DebugSource [%b|%a]"),
    ] {
        let strings = format!("%a = OpString \"a\"; {strings}");
        let text = with_debug_info(&strings, &format!("{basic}; {info}"));
        assert_offers(debug_operands::find, &text);
    }
}

#[test]
fn a_constant_for_the_workgroup_size_becomes_the_mode() {
    for mode in ["", "OpExecutionMode %main LocalSize 9 9 9"] {
        let text = shader(&format!(
            "[{mode}|OpExecutionMode %main LocalSize 2 1 1]; OpName %main \"main\"
             [OpDecorate %size BuiltIn WorkgroupSize|]
             --- [%uint = OpTypeInt 32 0; %u1 = OpConstant %uint 1; %u2 = OpConstant %uint 2
             %three = OpTypeVector %uint 3; %size = OpConstantComposite %three %u2 %u1 %u1|] --- OpReturn"
        ));
        assert_offers(workgroup_size::find, &text.replace("Vertex", "GLCompute"));
    }
}

#[test]
fn a_variable_for_the_workgroup_size_stays() {
    let kernel = "OpCapability Kernel; OpCapability Addresses; OpMemoryModel Physical32 OpenCL
        OpEntryPoint Kernel %main \"main\" %size; OpDecorate %size BuiltIn WorkgroupSize
        %uint = OpTypeInt 32 0; %three = OpTypeVector %uint 3; %ptr = OpTypePointer Input %three
        %size = OpVariable %ptr Input; %void = OpTypeVoid; %fn = OpTypeFunction %void
        %main = OpFunction %void None %fn; %entry = OpLabel; OpReturn; OpFunctionEnd";
    assert!(workgroup_size::find(&assemble(&kernel.replace(';', "\n"))).is_empty());
}
