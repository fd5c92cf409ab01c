//! Sampled and storage images.

use super::*;
use crate::pipeline::{Filter, Image, ImageShape, Sampler, TexelFormat, Wrap};

const IMAGE: Binding = Binding { binding: 1, ..OUT };

/// `%t` is the image at [`IMAGE`], of the type `%T`. The first component of `%v` goes to `%out` as a float.
fn shader(invocations: u32, types: &str, code: &str) -> String {
    let parts = format!(
        "OpDecorate %image DescriptorSet 0; OpDecorate %image Binding 1; OpDecorate %F Block
         OpMemberDecorate %F 0 Offset 0; OpDecorate %floats DescriptorSet 0; OpDecorate %floats Binding 2 ---
         {types}; %pT = OpTypePointer UniformConstant %T; %image = OpVariable %pT UniformConstant
         %uvec2 = OpTypeVector %uint 2; %F = OpTypeStruct %float; %pF = OpTypePointer StorageBuffer %F
         %floats = OpVariable %pF StorageBuffer; %pFloat = OpTypePointer StorageBuffer %float ---
         %t = OpLoad %T %image; {code}"
    );
    compute(invocations, &parts)
}

fn image(format: &str, size: [u32; 3], layers: u32, levels: u32, values: &[f32]) -> Inputs {
    let format = TexelFormat::named(format).unwrap();
    let shape = ImageShape {
        format,
        size,
        layers,
        levels,
    };
    let image = Image::completing_levels(shape, bytemuck::cast_slice(values).to_vec());
    Inputs {
        images: [(IMAGE, image)].into(),
        ..inputs()
    }
}

/// The bounds of the first component.
fn sample(
    dim: &str,
    mut inputs: Inputs,
    sampler: Sampler,
    place: &[f32],
    lod: f32,
) -> Result<(f64, f64), Stop> {
    let lanes = Vec::from_iter((0..4).map(|lane| {
        format!(
            "%c{lane} = OpConstant %float {}",
            place.get(lane).unwrap_or(&0.0)
        )
    }));
    let types = format!(
        "%I = OpTypeImage %float {dim} 0 0 0 1 Unknown; %T = OpTypeSampledImage %I; {}
         %place = OpConstantComposite %vec4 %c0 %c1 %c2 %c3; %lod = OpConstant %float {lod}",
        lanes.join(";")
    );
    let code = "%v = OpImageSampleExplicitLod %vec4 %t %place Lod %lod; %r = OpCompositeExtract %float %v 0
        %o = OpAccessChain %pFloat %floats %u0; OpStore %o %r";
    inputs.samplers.insert(IMAGE, sampler);
    Ok(
        match run_on(&shader(1, &types, code), &inputs)?
            .written()
            .next()
            .unwrap()
            .2
        {
            Allowed::Bits(bits) => [f32::from_bits(bits as u32).into(); 2].into(),
            Allowed::Between(low, high) => (low, high),
            Allowed::Anything => panic!("it is only presumed"),
        },
    )
}

#[track_caller]
fn assert_near(bounds: Result<(f64, f64), Stop>, value: f64, most_error: f64) {
    let (low, high) = bounds.unwrap();
    assert!(
        (low..=high).contains(&value) && high - low <= 2.0 * most_error,
        "{low} to {high}"
    );
}

#[test]
fn a_linear_filter_may_round_even_where_it_reads_one_texel() {
    let clamped = Sampler {
        wrap: Wrap::ClampToEdge,
        ..Sampler::default()
    };
    for sampler in [
        Sampler {
            mipmap: Filter::Linear,
            ..clamped
        },
        Sampler {
            filter: Filter::Linear,
            ..clamped
        },
    ] {
        let row = image("r32f", [2, 1, 1], 1, 2, &[1.0, 2.0, 4.0]);
        assert_near(
            sample("2D", row, sampler, &[-3.0, -3.0], 0.0),
            0.9999,
            0.005,
        );
    }
}

#[test]
fn filters_blend_what_they_should_and_allow_for_snapping() {
    let row = || image("r32f", [4, 1, 1], 1, 2, &[1.0, 2.0, 4.0, 8.0, 20.0, 40.0]);
    let at = |sampler, s, lod| sample("2D", row(), sampler, &[s, 0.5], lod);
    let nearest = Sampler::default();
    assert_near(at(nearest, 0.625, 0.0), 4.0, 0.0);
    assert_eq!(at(nearest, 0.5, 0.0).unwrap(), (2.0, 4.0));
    assert_near(at(nearest, 0.625, 0.9), 40.0, 0.0);
    assert_near(
        at(
            Sampler {
                filter: Filter::Linear,
                ..nearest
            },
            0.5,
            0.0,
        ),
        3.0,
        0.15,
    );
    assert_near(
        at(
            Sampler {
                mipmap: Filter::Linear,
                ..nearest
            },
            0.625,
            0.5,
        ),
        22.0,
        2.5,
    );
    for (wrap, value) in [
        (Wrap::Repeat, 2.0),
        (Wrap::MirroredRepeat, 4.0),
        (Wrap::ClampToEdge, 8.0),
        (Wrap::ClampToBorder, 0.0),
    ] {
        assert_near(at(Sampler { wrap, ..nearest }, 1.375, 0.0), value, 0.0);
    }
}

#[test]
fn a_direction_picks_a_face_and_a_filter_crosses_its_edge() {
    let cube = || {
        image(
            "r32f",
            [2, 2, 1],
            6,
            1,
            &Vec::from_iter((0..24u8).map(|it| f32::from(it / 4 + 1))),
        )
    };
    for (direction, face) in [
        ([2.0, 1.0, 1.0], 1.0),
        ([1.0, -2.0, 1.0], 4.0),
        ([1.0, 1.0, -2.0], 6.0),
    ] {
        assert_near(
            sample("Cube", cube(), Sampler::default(), &direction, 0.0),
            face,
            0.0,
        );
    }
    let linear = Sampler {
        filter: Filter::Linear,
        ..Sampler::default()
    };
    assert_near(
        sample("Cube", cube(), linear, &[1.0, 0.0, 0.75], 0.0),
        2.0,
        0.3,
    );
    let nowhere = sample("Cube", cube(), linear, &[0.0; 3], 0.0);
    assert!(
        matches!(nowhere, Err(Stop::Undefined { .. })),
        "{nowhere:?}"
    );
}

#[test]
fn an_image_must_fit_its_type() {
    let flat = image("r32f", [2, 2, 1], 1, 1, &[0.0; 4]);
    let refusal = sample("Cube", flat, Sampler::default(), &[1.0; 3], 0.0).unwrap_err();
    assert!(
        refusal.to_string().contains("set 0 binding 1 does not fit"),
        "{refusal}"
    );
}

#[test]
fn a_storage_image_rounds_either_way_and_is_memory_like_any() {
    let types = "%T = OpTypeImage %float 2D 0 0 0 2 Rgba8; %half = OpConstant %float 0.5";
    let write = |x: &str| {
        format!(
            "%i = OpLoad %uint %index; %at = OpCompositeConstruct %uvec2 {x} %u1
             %v = OpCompositeConstruct %vec4 %half %f1 %f3 %half; OpImageWrite %t %at %v"
        )
    };
    let execution = run_on(&shader(2, types, &write("%i")), &inputs()).unwrap();
    let wrong_with = |red: u8| {
        let mut actual = execution.results.clone();
        bytes_mut(&mut actual, IMAGE)[33 * 16..][..4]
            .copy_from_slice(&(f32::from(red) / 255.0).to_le_bytes());
        Vec::from_iter(
            execution
                .mismatches(&actual)
                .iter()
                .map(|it| it.place.to_string()),
        )
    };
    assert!(wrong_with(127).is_empty() && wrong_with(128).is_empty());
    assert_eq!(
        wrong_with(129),
        ["set 0 binding 1 texel (1, 1, 0) component 0"]
    );
    assert_undefined(
        run_on(&shader(2, types, &write("%u0")), &inputs()),
        Undefined::DataRace,
    );
    assert_undefined(
        run_on(&shader(1, types, &write("%u72")), &inputs()),
        Undefined::OutOfBounds,
    );
}

#[test]
fn atomics_reach_texels() {
    let types = "%T = OpTypeImage %uint 2D 0 0 0 2 R32ui; %pTexel = OpTypePointer Image %uint";
    let code =
        "%at = OpCompositeConstruct %uvec2 %u0 %u0; %p = OpImageTexelPointer %pTexel %image %at %u0
        %old = OpAtomicIAdd %uint %p %u1 %u0 %u3";
    let results = run_on(
        &shader(4, types, code),
        &image("r32ui", [1; 3], 1, 1, &[0.0]),
    )
    .unwrap()
    .results;
    assert_eq!(results.buffers[&IMAGE.into()], [12, 0, 0, 0]);
}
