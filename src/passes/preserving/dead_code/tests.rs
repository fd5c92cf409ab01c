use std::sync::Arc;

use super::find;
use crate::analysis::Analysis;
use crate::edit::{self, Policy, Sweep};
use crate::ir::Module;
use crate::passes::testing::{assemble, assert_same, assert_valid, shader, shrink};

/// Takes a module in which `[dead]` marks what must go and `[dead|new]` what takes its place.
/// Every subset of the opportunities must be valid too. Returns how many there are.
fn check_in(complete: impl Fn(&str) -> String, marked: &str) -> usize {
    let version = |after: bool| {
        let pieces = marked.split(['[', ']']).enumerate().map(|(index, piece)| {
            let (dead, new) = piece.split_once('|').unwrap_or((piece, ""));
            if after && index % 2 == 1 { new } else { dead }
        });
        complete(&pieces.collect::<Vec<_>>().join(" "))
    };
    let before = assemble(&version(false));
    let found = find(&before);
    for subset in 1..1u32 << found.len() {
        for sweep in [Sweep::Internal, Sweep::No] {
            let chosen = found
                .iter()
                .enumerate()
                .filter(|(bit, _)| subset >> bit & 1 == 1);
            let chosen = chosen.map(|(_, opportunity)| opportunity);
            assert_valid(&edit::apply(&before, chosen, &Policy::default(), sweep));
        }
    }
    let after = shrink(find, &before);
    assert_same(&after, &version(true));
    assert_eq!(find(&after), []);
    found.len()
}

/// A vertex shader with the output `%out`, and `%local` and `%private` pointers to `%int`.
fn with_output(parts: &str) -> String {
    let mut globals =
        String::from("%pout = OpTypePointer Output %int; %out = OpVariable %pout Output;");
    for (name, class) in [("%local", "Function"), ("%private", "Private")] {
        if parts.contains(name) {
            globals += &format!("{name} = OpTypePointer {class} %int;");
        }
    }
    let (rest, body) = parts.rsplit_once("---").unwrap_or(("", parts));
    let (header, more) = rest.rsplit_once("---").unwrap_or(("", rest));
    shader(&format!("{header} --- {globals} {more} --- {body}"))
        .replace("\"main\"\n", "\"main\" %out\n")
}

fn check(marked: &str) -> usize {
    check_in(with_output, marked)
}

/// Adds capabilities, extensions and imports.
fn check_with(first: &str, marked: &str) -> usize {
    let first = format!("{}\nOpMemoryModel", first.replace(';', "\n"));
    check_in(
        |parts| with_output(parts).replace("OpMemoryModel", &first),
        marked,
    )
}

fn check_whole(version: &str, marked: &str) -> usize {
    check_in(
        |text| format!("; Version: {version}\n{}", text.replace(';', "\n")),
        marked,
    )
}

#[test]
fn unrelated_things_go_separately_and_the_largest_first() {
    let marked =
        "[%a = OpFAdd %float %f1 %f1; %b = OpFMul %float %f1 %f2; %c = OpFNegate %float %b;]
        OpStore %out %i1; OpReturn";
    assert_eq!(check(marked), 2);
    let found = find(&assemble(&with_output(&marked.replace(['[', ']'], ""))));
    assert_eq!([found[0].0.len(), found[1].0.len()], [2, 1]);
}

#[test]
fn unused_globals_go_with_their_annotations() {
    check(
        "[OpName %v \"v\"; OpDecorate %unused SpecId 0;] OpDecorate %used SpecId 1 ---
        [%v = OpVariable %private Private %i2; %unused = OpSpecConstant %int 3;
        %s = OpTypeStruct %vec4;] %used = OpSpecConstant %int 3 ---
        OpStore %out %used; OpReturn",
    );
}

#[test]
fn an_output_stays_when_only_dead_code_uses_it() {
    check("[%a = OpLoad %int %out;] OpReturn");
}

#[test]
fn stores_go_only_if_nothing_live_loads() {
    check(
        "%read = OpVariable %private Private; [%unread = OpVariable %private Private;
        %pw = OpTypePointer Workgroup %int; %w = OpVariable %pw Workgroup] ---
        [%v = OpVariable %local Function; OpStore %v %i2; %a = OpLoad %int %v; OpStore %unread %a;
        OpStore %w %i2;] OpStore %read %i1; %b = OpLoad %int %read; OpStore %out %b; OpReturn",
    );
}

#[test]
fn volatile_accesses_stay() {
    check(
        "%v = OpVariable %local Function; %w = OpVariable %local Function;
        OpStore %v %i1 Volatile; %a = OpLoad %int %w Volatile; OpReturn",
    );
}

#[test]
fn a_selection_stays_for_a_live_phi_alone() {
    check(
        "[OpSelectionMerge %m None; OpSwitch %i1 %m 1 %t; %t = OpLabel; OpBranch %m;
        %m = OpLabel; %dead = OpPhi %int %i0 %entry %i1 %t;]
        OpSelectionMerge %n None; OpBranchConditional %true %u %n; %u = OpLabel; OpBranch %n;
        %n = OpLabel; %p = OpPhi %int %i0 [%m|%entry] %i2 %u; OpStore %out %p; OpReturn",
    );
}

/// A loop that counts `%i` up, round `first` and `last`.
fn counting_loop(first: &str, last: &str) -> String {
    format!(
        "OpBranch %head; %head = OpLabel; %i = OpPhi %int %i0 %entry %next %cont;
        %more = OpSLessThan %bool %i %i2; OpLoopMerge %exit %cont None;
        OpBranchConditional %more %body %exit; %body = OpLabel; {first} {last}
        %cont = OpLabel; %next = OpIAdd %int %i %i1; OpBranch %head; %exit = OpLabel;"
    )
}

fn leave_for(target: &str) -> String {
    format!(
        "OpSelectionMerge %m None; OpBranchConditional %true %t %m;
        %t = OpLabel; OpBranch {target}; %m = OpLabel;"
    )
}

#[test]
fn breaks_and_continues_stay_in_a_live_loop() {
    for target in ["%exit", "%cont"] {
        let live = counting_loop(&leave_for(target), "OpStore %out %i; OpBranch %cont;");
        assert_eq!(check(&format!("{live} OpReturn")), 0);
    }
}

#[test]
fn a_dead_loop_goes_as_one_with_its_counter_breaks_and_continues() {
    for target in ["%exit", "%cont"] {
        let dead = counting_loop(&leave_for(target), "OpBranch %cont;");
        assert_eq!(check(&format!("[{dead}] OpStore %out %i1; OpReturn")), 1);
    }
}

#[test]
fn a_dead_loop_goes_as_one_with_a_counter_in_memory() {
    let count = check(
        "[%v = OpVariable %local Function; OpStore %v %i0; OpBranch %head; %head = OpLabel;
        %i = OpLoad %int %v; %next = OpIAdd %int %i %i1; OpStore %v %next;
        %more = OpSLessThan %bool %i %i2; OpLoopMerge %exit %head None;
        OpBranchConditional %more %head %exit; %exit = OpLabel;] OpReturn",
    );
    assert_eq!(count, 1);
}

#[test]
fn a_break_out_of_a_switch_stays_only_if_the_switch_does() {
    let switch = |rest: &str| {
        let leave = leave_for("%exit");
        format!(
            "OpSelectionMerge %exit None; OpSwitch %i1 %exit 1 %case; %case = OpLabel;
            {leave} {rest} OpBranch %exit; %exit = OpLabel;"
        )
    };
    assert_eq!(
        check(&format!("{} OpReturn", switch("OpStore %out %i1;"))),
        0
    );
    assert_eq!(check(&format!("[{}] OpReturn", switch(""))), 1);
}

#[test]
fn a_counting_loop_stays_round_a_live_one() {
    let inner = "OpBranch %inner; %inner = OpLabel; OpStore %out %i1; [%x = OpIMul %int %i %i;]
        OpLoopMerge %done %inner None; OpBranchConditional %true %done %inner; %done = OpLabel;";
    check(&format!(
        "{} OpReturn",
        counting_loop(inner, "OpBranch %cont;")
    ));
}

#[test]
fn an_early_return_stays() {
    check(
        "OpSelectionMerge %m None; OpBranchConditional %true %t %m; %t = OpLabel; OpReturn;
        %m = OpLabel; OpStore %out %i1; OpReturn",
    );
}

#[test]
fn nothing_jumps_to_an_unreachable_merge() {
    check(
        "OpBranch %head; %head = OpLabel; [%x = OpIAdd %int %i1 %i1;] OpLoopMerge %exit %head None;
        OpBranch %head; %exit = OpLabel; OpUnreachable",
    );
    let both_leave = "OpSelectionMerge %m None; OpBranchConditional %true %t %f;
        %t = OpLabel; OpBranch %exit; %f = OpLabel; OpBranch %cont; %m = OpLabel; OpUnreachable;";
    check(&format!(
        "{} OpReturn",
        counting_loop("OpStore %out %i;", both_leave)
    ));
    check(&format!("[{}] OpReturn", counting_loop("", both_leave)));
}

#[test]
fn a_block_that_nothing_names_goes() {
    check(
        "OpSelectionMerge %end None; OpSwitch %i1 %end;
        [%lost = OpLabel; OpStore %out %i2; OpBranch %end;]
        %end = OpLabel; %p = OpPhi %int %i1 %entry [%i2 %lost]; OpStore %out %p; OpReturn",
    );
}

#[test]
fn copies_read_their_source_and_write_their_target() {
    check(
        "%v = OpVariable %local Function; [%w = OpVariable %local Function;] OpStore %v %i1;
        [OpCopyMemory %w %v;] OpCopyMemory %out %v; OpReturn",
    );
}

#[test]
fn atomics_read() {
    let count = check(
        "%pw = OpTypePointer Workgroup %int; %w = OpVariable %pw Workgroup ---
        OpStore %w %i1; %a = OpAtomicIAdd %int %w %i2 %i0 %i1; OpReturn",
    );
    assert_eq!(count, 0);
}

#[test]
fn texel_pointers_read_their_image() {
    check(
        "%image = OpTypeImage %int 2D 0 0 0 2 R32i; %pu = OpTypePointer UniformConstant %image;
        %pp = OpTypePointer Private %image; %texel = OpTypePointer Image %int;
        %u = OpVariable %pu UniformConstant; %copy = OpVariable %pp Private;
        %ivec2 = OpTypeVector %int 2; %at = OpConstantNull %ivec2 ---
        %a = OpLoad %image %u; OpStore %copy %a; [%dead = OpImageTexelPointer %texel %copy %at %i0;]
        %t = OpImageTexelPointer %texel %copy %at %i0; %b = OpAtomicIAdd %int %t %i1 %i0 %i1; OpReturn",
    );
}

#[test]
fn unused_derivatives_go() {
    let fragment = |parts: &str| shader(parts).replace("Vertex", "Fragment");
    check_in(
        fragment,
        "OpExecutionMode %main OriginUpperLeft --- ---
        [%a = OpDPdx %float %f1; %b = OpFwidth %float %a;] OpKill",
    );
}

#[test]
fn variable_pointers_keep_the_stores_that_they_may_read() {
    check_with(
        "OpCapability VariablePointers",
        "%pw = OpTypePointer Workgroup %int; %a = OpVariable %pw Workgroup;
        %b = OpVariable %pw Workgroup; [%c = OpVariable %pw Workgroup] ---
        OpStore %a %i1; OpStore %b %i2; [OpStore %c %i2; %dead = OpSelect %pw %true %a %c;]
        %p = OpSelect %pw %true %a %b; %x = OpLoad %int %p; OpStore %out %x; OpReturn",
    );
}

#[test]
fn a_call_stays_for_an_effect_and_its_pointer_arguments_are_read() {
    check(
        "%takes = OpTypeFunction %void %local ---
        %v = OpVariable %local Function; OpStore %v %i1; [%a = OpFunctionCall %void %idle;]
        %b = OpFunctionCall %void %outer %v; OpReturn ===
        [%idle = OpFunction %void None %fn; %l1 = OpLabel; OpReturn; OpFunctionEnd;]
        %outer = OpFunction %void None %takes; %p = OpFunctionParameter %local; %l2 = OpLabel;
        %c = OpFunctionCall %void %inner %p; OpReturn; OpFunctionEnd;
        %inner = OpFunction %void None %takes; %q = OpFunctionParameter %local; %l3 = OpLabel;
        OpCopyMemory %out %q; OpReturn; OpFunctionEnd",
    );
}

#[test]
fn an_uncalled_function_goes_though_it_writes_a_live_variable() {
    check(
        "%v = OpVariable %private Private --- OpCopyMemory %out %v; OpReturn ===
        [%f = OpFunction %void None %fn; %l = OpLabel; OpStore %v %i1; OpReturn; OpFunctionEnd]",
    );
}

#[test]
fn recursion_stays_only_if_it_is_reached() {
    check(
        "%a = OpFunctionCall %void %live; OpReturn ===
        %live = OpFunction %void None %fn; %l1 = OpLabel; OpStore %out %i1;
        %b = OpFunctionCall %void %live; OpReturn; OpFunctionEnd;
        [%f = OpFunction %void None %fn; %l2 = OpLabel; %c = OpFunctionCall %void %g; OpReturn;
        OpFunctionEnd; %g = OpFunction %void None %fn; %l3 = OpLabel; OpStore %out %i2;
        %d = OpFunctionCall %void %f; OpReturn; OpFunctionEnd]",
    );
}

#[test]
fn entry_points_share_a_variable_and_list_only_what_they_use() {
    check_whole(
        "1.4",
        "OpCapability Shader; OpMemoryModel Logical GLSL450;
        OpEntryPoint Vertex %writer \"w\" %shared [%dead %own] %in;
        OpEntryPoint Vertex %reader \"r\" %shared %own %out;
        %void = OpTypeVoid; %fn = OpTypeFunction %void; %int = OpTypeInt 32 1; %i1 = OpConstant %int 1;
        %pp = OpTypePointer Private %int; %pi = OpTypePointer Input %int; %po = OpTypePointer Output %int;
        %shared = OpVariable %pp Private; %own = OpVariable %pp Private %i1;
        [%dead = OpVariable %pp Private;] %in = OpVariable %pi Input; %out = OpVariable %po Output;
        %writer = OpFunction %void None %fn; %l1 = OpLabel; OpStore %shared %i1; [OpStore %dead %i1;]
        OpReturn; OpFunctionEnd;
        %reader = OpFunction %void None %fn; %l2 = OpLabel; OpCopyMemory %out %shared;
        OpCopyMemory %out %own; OpReturn; OpFunctionEnd",
    );
}

#[test]
fn decoration_groups_lose_dead_members_and_go_with_the_last() {
    check(
        "OpDecorate %g RelaxedPrecision; [OpDecorate %h RelaxedPrecision;] %g = OpDecorationGroup;
        [%h = OpDecorationGroup; %empty = OpDecorationGroup;] OpGroupDecorate %g %a [%b;
        OpGroupDecorate %h %c] --- ---
        %a = OpIAdd %int %i1 %i1; [%b = OpIAdd %int %i2 %i2; %c = OpIAdd %int %i1 %i2;]
        OpStore %out %a; OpReturn",
    );
}

#[test]
fn id_and_string_decorations_follow_their_target() {
    check_in(
        |parts| with_output(parts).replace("Version: 1.3", "Version: 1.4"),
        "OpDecorateId %a UniformId %scope; OpDecorateString %out UserSemantic \"kept\";
        [OpDecorateId %b UniformId %i2; OpDecorateString %v UserSemantic \"gone\"] ---
        %scope = OpConstant %int 3; [%v = OpVariable %private Private] ---
        %a = OpIAdd %int %i1 %i1; [%b = OpIAdd %int %i2 %i2;] OpStore %out %a; OpReturn",
    );
}

#[test]
fn an_unused_counter_buffer_goes() {
    check_with(
        "OpExtension \"SPV_GOOGLE_hlsl_functionality1\"",
        "OpDecorate %s BufferBlock; OpMemberDecorate %s 0 Offset 0;
        [OpDecorateId %buffer CounterBuffer %counter] ---
        %s = OpTypeStruct %int; %ps = OpTypePointer Uniform %s; %pi = OpTypePointer Uniform %int;
        [%counter = OpVariable %ps Uniform;] %buffer = OpVariable %ps Uniform ---
        %p = OpAccessChain %pi %buffer %i0; OpStore %p %i1; OpReturn",
    );
}

const KERNEL: &str = "OpCapability Addresses; OpCapability Kernel; OpCapability Linkage;
    OpMemoryModel Physical32 OpenCL;";

#[test]
fn a_forward_pointer_lives_and_dies_with_its_cycle() {
    check_whole(
        "1.2",
        &format!(
            "{KERNEL} OpEntryPoint Kernel %main \"main\"; OpTypeForwardPointer %p CrossWorkgroup;
            [OpTypeForwardPointer %q CrossWorkgroup;] %void = OpTypeVoid;
            %s = OpTypeStruct %p; %p = OpTypePointer CrossWorkgroup %s;
            [%t = OpTypeStruct %q; %q = OpTypePointer CrossWorkgroup %t;] %fn = OpTypeFunction %void %p;
            %main = OpFunction %void None %fn; %a = OpFunctionParameter %p; %l = OpLabel; OpReturn;
            OpFunctionEnd"
        ),
    );
}

#[test]
fn a_library_keeps_its_exports_and_its_unstructured_branches() {
    check_whole(
        "1.2",
        &format!(
            "{KERNEL} OpDecorate %f LinkageAttributes \"f\" Export;
            OpDecorate %v LinkageAttributes \"v\" Export; OpDecorate %used LinkageAttributes \"u\" Import;
            [OpDecorate %unused LinkageAttributes \"x\" Import;] %void = OpTypeVoid; %bool = OpTypeBool;
            %int = OpTypeInt 32 0; %fn = OpTypeFunction %void; %one = OpConstant %int 1;
            %p = OpTypePointer CrossWorkgroup %int; %v = OpVariable %p CrossWorkgroup;
            %used = OpFunction %void None %fn; OpFunctionEnd;
            [%unused = OpFunction %void None %fn; OpFunctionEnd;]
            %f = OpFunction %void None %fn; %l = OpLabel; %c = OpIEqual %bool %one %one; OpBranch %loop;
            %loop = OpLabel; [%x = OpIAdd %int %one %one;] OpBranchConditional %c %loop %end;
            %end = OpLabel; %r = OpFunctionCall %void %used; OpReturn; OpFunctionEnd"
        ),
    );
}

const NON_SEMANTIC: &str = "OpExtension \"SPV_KHR_non_semantic_info\"; %set = OpExtInstImport";

#[test]
fn debug_info_keeps_nothing_alive_and_goes_with_its_subject() {
    check_with(
        &format!("{NON_SEMANTIC} \"NonSemantic.Shader.DebugInfo.100\""),
        "%name = OpString \"a\" ---
        %uint = OpTypeInt 32 0; %u = OpConstant %uint 4; [%g = OpVariable %private Private;]
        %file = OpExtInst %void %set DebugSource %name;
        %unit = OpExtInst %void %set DebugCompilationUnit %u %u %file %u;
        %ty = OpExtInst %void %set DebugTypeBasic %name %u %u %u;
        %sig = OpExtInst %void %set DebugTypeFunction %u %ty;
        %f = OpExtInst %void %set DebugFunction %name %sig %file %u %u %unit %name %u %u;
        %dl = OpExtInst %void %set DebugLocalVariable %name %ty %file %u %u %f %u;
        %e = OpExtInst %void %set DebugExpression;
        %do = OpExtInst %void %set DebugGlobalVariable %name %ty %file %u %u %unit %name %out %u;
        [%dg = OpExtInst %void %set DebugGlobalVariable %name %ty %file %u %u %unit %name %g %u] ---
        %v = OpVariable %local Function; [%w = OpVariable %local Function;]
        %d1 = OpExtInst %void %set DebugScope %f; %d2 = OpExtInst %void %set DebugDeclare %dl %v %e;
        [%d3 = OpExtInst %void %set DebugDeclare %dl %w %e; OpStore %w %i1; OpStore %g %i1;
        OpSelectionMerge %m None; OpBranchConditional %true %t %m; %t = OpLabel;
        %d4 = OpExtInst %void %set DebugScope %f; OpBranch %m; %m = OpLabel;]
        OpCopyMemory %out %v; OpReturn",
    );
}

#[test]
fn non_semantic_instructions_between_functions_follow_their_subject() {
    check_with(
        &format!("{NON_SEMANTIC} \"NonSemantic.Notes\""),
        "OpReturn === %n1 = OpExtInst %void %set 1 %main;
        [%f = OpFunction %void None %fn; %l = OpLabel; OpReturn; OpFunctionEnd;
        %n2 = OpExtInst %void %set 1 %f; %n3 = OpExtInst %void %set 1 %n2;]
        %n4 = OpExtInst %void %set 1 %n1",
    );
}

#[test]
fn damaged_modules_give_changes_that_can_be_made() {
    let text = counting_loop(&leave_for("%exit"), "OpStore %out %i; OpBranch %cont;");
    let words = assemble(&with_output(&format!("{text} OpReturn"))).to_words();
    let mut random = fastrand::Rng::with_seed(3);
    let mut shrunk = 0;
    for _ in 0..500 {
        let mut words = words.clone();
        for _ in 0..3 {
            let at = random.usize(5..words.len());
            let other = words[random.usize(5..words.len())];
            words[at] = words[at] & 0xffff_0000 | other & 0xffff;
        }
        if let Ok(module) = Module::from_words(&words) {
            let module = Arc::new(Analysis::new(module));
            shrunk += usize::from(shrink(find, &module).len() < module.len());
        }
    }
    assert!(shrunk > 50, "{shrunk}");
}
