//! Fragment shaders, whose one output is the float `%colour`.

use super::*;

/// `%x` and `%y` are `FragCoord`, and `%left` holds in the first column.
pub fn fragment(code: &str) -> String {
    let header = "OpCapability DerivativeControl; OpCapability DemoteToHelperInvocation
        OpExtension \"SPV_EXT_demote_to_helper_invocation\"; OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main \"main\" %coord %smooth %flat %colour
        OpExecutionMode %main OriginUpperLeft; OpDecorate %coord BuiltIn FragCoord
        OpDecorate %smooth Location 2; OpDecorate %flat Location 1; OpDecorate %flat Flat
        OpDecorate %flat Component 2; OpDecorate %colour Location 0";
    let globals = "%pCoord = OpTypePointer Input %vec4; %coord = OpVariable %pCoord Input
        %pIn = OpTypePointer Input %float; %smooth = OpVariable %pIn Input
        %flat = OpVariable %pIn Input; %pColour = OpTypePointer Output %float
        %colour = OpVariable %pColour Output";
    let start = "%xy = OpLoad %vec4 %coord; %x = OpCompositeExtract %float %xy 0
        %y = OpCompositeExtract %float %xy 1; %left = OpFOrdLessThan %bool %x %f1";
    complete(header, globals, &format!("{start}; {code}"))
}

fn draw(size: [u32; 2], code: &str) -> Result<Execution, Stop> {
    run_on(&fragment(code), &Inputs { size, ..inputs() })
}

#[track_caller]
fn assert_colours(size: [u32; 2], code: &str, expected: &[f32]) -> Execution {
    let execution = draw(size, code).unwrap();
    let pixels = execution.results.pictures[&0].pixels.iter();
    assert_eq!(
        Vec::from_iter(pixels.map(|it| f32::from_bits(it[0]))),
        expected
    );
    execution
}

/// Runs `code` in the first column only. It must end its block.
fn on_the_left(code: &str) -> String {
    format!(
        "OpSelectionMerge %end None; OpBranchConditional %left %then %end
         %then = OpLabel; {code}; %end = OpLabel;"
    )
}

pub const SLOPE: &str = "%v = OpFMul %float %x %y; %d = OpDPdxFine %float %v; OpStore %colour %d";

#[test]
fn inputs_follow_the_pixel() {
    let sum = "%v = OpFAdd %float %x %y; OpStore %colour %v";
    assert_colours([3, 2], sum, &[1.0, 2.0, 3.0, 2.0, 3.0, 4.0]);
    let flat = assert_colours([1, 1], "OpCopyMemory %colour %flat", &[7.0]);
    let smooth = assert_colours([2, 1], "OpCopyMemory %colour %smooth", &[2.25, 2.75]);
    assert!(flat.is_exact() && !smooth.is_exact());
}

#[test]
fn only_a_discarded_pixel_may_go_unwritten() {
    let code = on_the_left("OpKill") + "OpStore %colour %x";
    assert_colours([2, 1], &code, &[0.0, 1.5]);
    let unwritten = draw([2, 1], &code.replace("OpKill", "OpReturn"));
    let message = assert_undefined(unwritten, Undefined::UnwrittenOutput);
    assert!(message.contains("pixel (0, 0)"), "{message}");
}

#[test]
fn a_derivative_that_is_not_fine_may_come_from_either_row() {
    assert_colours([1, 2], SLOPE, &[0.5, 1.5]);
    assert_colours([2, 1], &SLOPE.replace("DPdx", "Fwidth"), &[1.0, 2.0]);
    let plain = draw([1, 2], &SLOPE.replace("Fine", "")).unwrap();
    for (slopes, wrong) in [([0.5f32, 1.5], 0), ([1.5, 0.5], 0), ([0.5, 2.0], 1)] {
        let mut actual = plain.results.clone();
        actual.pictures.get_mut(&0).unwrap().pixels =
            slopes.map(|it| [it.to_bits(), 0, 0, 0]).into();
        assert_eq!(plain.mismatches(&actual).len(), wrong);
    }
}

#[test]
fn a_sample_mask_can_discard() {
    let masked = |code: &str| {
        let globals = "%Mask = OpTypeArray %uint %u1\n%pMask = OpTypePointer Output %Mask
            %mask = OpVariable %pMask Output\n%main = ";
        let text = fragment(&format!("OpStore %colour %x; {code}"))
            .replacen("%colour", "%colour %mask", 1)
            .replacen(
                "OpDecorate",
                "OpDecorate %mask BuiltIn SampleMask\nOpDecorate",
                1,
            )
            .replacen("%main = ", globals, 1);
        run_on(&text, &inputs())
    };
    let code =
        "%v = OpSelect %uint %left %u2 %u1; %m = OpCompositeConstruct %Mask %v; OpStore %mask %m";
    let picture = &masked(code).unwrap().results.pictures[&0];
    assert_eq!([0, 1].map(|x| picture.pixels[x][0]), [0, 1.5f32.to_bits()]);
    assert_undefined(masked(""), Undefined::UnwrittenOutput);
}

#[test]
fn a_derivative_needs_the_whole_quad() {
    let within =
        "OpStore %colour %x;".to_owned() + &on_the_left(&format!("{SLOPE}; OpBranch %end"));
    for code in [within, on_the_left("OpKill") + SLOPE] {
        assert_undefined(draw([2, 2], &code), Undefined::DivergentDerivative);
    }
    let after = on_the_left("%unused = OpDPdy %float %y; OpBranch %end") + SLOPE;
    assert_colours([2, 1], &after, &[0.5, 0.5]);
}

#[test]
fn a_helper_harms_only_through_a_derivative() {
    let demoted = |code| {
        on_the_left(&format!(
            "OpDemoteToHelperInvocation; {code}; OpBranch %end"
        ))
    };
    let stores = assert_colours([2, 1], &(demoted("out[%u0] = %u1") + SLOPE), &[0.0, 0.5]);
    assert_words(Ok(stores), &[0]);
    let lost = demoted("out[%undef] = %u1");
    assert_colours([2, 1], &format!("{lost} OpStore %colour %x"), &[0.0, 1.5]);
    assert_undefined(draw([2, 1], &(lost + SLOPE)), Undefined::Undef);
    let counted = "%p = OpAccessChain %pWord %out %u0 %u0; %n = OpAtomicIIncrement %uint %p %u1 %u0
        %v = OpConvertUToF %float %n; %d = OpDPdx %float %v; OpStore %colour %d";
    assert_undefined(draw([1, 1], counted), Undefined::HelperAtomic);
}

#[test]
fn the_helper_built_in_follows_a_demotion() {
    let code = on_the_left("OpDemoteToHelperInvocation; OpBranch %end")
        + "%h = OpLoad %bool %helper; %v = OpSelect %float %h %f1 %f3
           %d = OpDPdxFine %float %v; OpStore %colour %d";
    let text = fragment(&code)
        .replacen("%colour", "%colour %helper", 1)
        .replacen(
            "OpDecorate",
            "OpDecorate %helper BuiltIn HelperInvocation\nOpDecorate",
            1,
        )
        .replacen(
            "%main = ",
            "%pFlag = OpTypePointer Input %bool\n%helper = OpVariable %pFlag Input\n%main = ",
            1,
        );
    assert_refused(run_on(&text, &inputs()), "HelperInvocation");
    let text = (text.replace("Version: 1.3", "Version: 1.6")).replacen(
        "OpDecorate",
        "OpDecorate %helper Volatile\nOpDecorate",
        1,
    );
    let picture = &run_on(&text, &inputs()).unwrap().results.pictures[&0];
    assert_eq!(picture.pixels[1][0], 2f32.to_bits());
}

#[test]
fn pixels_race_like_invocations() {
    let code = "OpStore %colour %x; out[%u0] = %u1";
    assert_words(draw([1, 1], code), &[1]);
    assert_undefined(draw([2, 1], code), Undefined::DataRace);
}

#[test]
fn there_is_one_primitive_and_one_layer() {
    for built_in in ["PrimitiveId", "Layer"] {
        let text =
            fragment("%n = OpLoad %uint %flat; %v = OpConvertUToF %float %n; OpStore %colour %v")
                .replace("OpCapability Shader", "OpCapability Geometry")
                .replace("%flat Location 1", &format!("%flat BuiltIn {built_in}"))
                .replace("OpDecorate %flat Component 2", "")
                .replace(
                    "%flat = OpVariable %pIn",
                    "%pInt = OpTypePointer Input %uint\n%flat = OpVariable %pInt",
                );
        let pixels = &run_on(&text, &inputs()).unwrap().results.pictures[&0].pixels;
        assert_eq!(pixels, &[[0; 4]; 256]);
    }
}

#[test]
fn an_interlock_begins_and_ends_once() {
    let (begin, end) = (
        "OpBeginInvocationInterlockEXT;",
        "OpEndInvocationInterlockEXT;",
    );
    let run = |code: String| {
        let text = fragment(&format!("{code} OpStore %colour %x"));
        let text = declaring(
            &text,
            "FragmentShaderPixelInterlockEXT",
            "SPV_EXT_fragment_shader_interlock",
        );
        run_on(&with_mode(&text, "PixelInterlockOrderedEXT"), &inputs())
    };
    run(format!("{begin} {end}")).unwrap();
    for code in [
        begin.to_owned(),
        format!("{end} {begin}"),
        format!("{begin} {end}").repeat(2),
    ] {
        assert_undefined(run(code), Undefined::Interlock);
    }
}
