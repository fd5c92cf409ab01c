//! Random programs on subgroups, images and buffer addresses, with types that every device has.

use serde_json::json;

use super::types::{BOOL, FLOAT, INT, Type};
use super::writer::Writer;

/// The name of each kind of image, its axes, and whether it has layers.
const KINDS: [(&str, u32, bool); 7] = [
    ("1D", 1, false),
    ("1D", 1, true),
    ("2D", 2, false),
    ("2D", 2, true),
    ("3D", 3, false),
    ("Cube", 2, false),
    ("Cube", 2, true),
];
const SAMPLED: &str =
    "rgba8 rgba8 r8 rg8_snorm rgba16f r32f rgba32f rgb10_a2 r11f_g11f_b10f depth32f";
const STORED: [(&str, &str); 6] = [
    ("rgba8", "Rgba8"),
    ("rgba8_snorm", "Rgba8Snorm"),
    ("rgba16f", "Rgba16f"),
    ("r32f", "R32f"),
    ("rgba32f", "Rgba32f"),
    ("rg16", "Rg16"),
];
const CAPABILITIES: &str = "Shader Sampled1D SampledCubeArray SampledBuffer ImageQuery \
    StorageImageExtendedFormats PhysicalStorageBufferAddresses GroupNonUniformVote GroupNonUniformBallot \
    GroupNonUniformShuffle GroupNonUniformShuffleRelative GroupNonUniformArithmetic GroupNonUniformQuad";

struct Texture {
    axes: u32,
    is_cube: bool,
    is_arrayed: bool,
    is_depth: bool,
}

/// SPIR-V assembly, and an inputs file. Every third is a fragment shader.
pub fn generate(seed: u64) -> (String, String) {
    let (mut writer, draws) = (Writer::new(seed, true), seed % 3 == 2);
    let (format, (stored, stored_as)) = (writer.name(SAMPLED), writer.pick(&STORED));
    let is_depth = format == "depth32f";
    let (dim, axes, is_arrayed) = writer.pick(if is_depth { &KINDS[2..4] } else { &KINDS });
    let texture = Texture {
        axes,
        is_cube: dim == "Cube",
        is_arrayed,
        is_depth,
    };
    let side = writer.rng.u32(4..10);
    let size = Vec::from_iter((0..axes).map(|axis| side + if texture.is_cube { 0 } else { axis }));
    let inputs = json!({
        "version": 1,
        "size": [4, 4],
        "images": [
            {
                "binding": 8, "format": format, "size": size, "levels": 3,
                "layers": (1 + u32::from(is_arrayed)) * if texture.is_cube { 6 } else { 1 },
            },
            { "binding": 9, "format": stored, "size": [4, 4] },
        ],
        "samplers": [{
            "binding": 8,
            "filter": writer.name("nearest linear"),
            "mipmap": writer.name("nearest linear"),
            "wrap": writer.name("repeat mirrored_repeat clamp_to_edge clamp_to_border"),
            "compare": is_depth.then(|| writer.name("less greater_or_equal")),
        }],
    });
    for _ in 0..3 {
        sample(&mut writer, &texture, draws);
    }
    store(&mut writer, &texture);
    for _ in 0..if draws { 0 } else { 4 } {
        collective(&mut writer);
    }

    let (head, start) = match draws {
        true => (
            "OpEntryPoint Fragment %main \"main\" %input COMMON
            OpExecutionMode %main OriginUpperLeft
            OpDecorate %input BuiltIn FragCoord",
            "%position = OpLoad %f32x4 %input
            %centre = OpVectorShuffle %f32x2 %position %position 0 1
            %pixel = OpConvertFToU %u32x2 %centre",
        ),
        false => (
            "OpEntryPoint GLCompute %main \"main\" %input COMMON
            OpExecutionMode %main LocalSize 16 1 1
            OpDecorate %input BuiltIn LocalInvocationIndex",
            "%index = OpLoad %u32 %input
            %column = OpUMod %u32 %index %four
            %line = OpUDiv %u32 %index %four
            %pixel = OpCompositeConstruct %u32x2 %column %line",
        ),
    };
    let head = head.replace(
        "COMMON",
        "%first_slot %seed %u32_output %f32_output %texture %canvas %table %pushed",
    );
    let lines = |lines: Vec<String>| lines.join("\n");
    let capabilities = lines(
        CAPABILITIES
            .split_whitespace()
            .map(|it| format!("OpCapability {it}"))
            .collect(),
    );
    let types = Type::all().filter(|ty| ty.columns == 1 && writer.may_use(ty));
    let types = lines(
        types
            .map(|ty| format!("{ty} = {}", ty.definition()))
            .collect(),
    );
    let bound = [
        ("u32_output", 1),
        ("f32_output", 5),
        ("texture", 8),
        ("canvas", 9),
        ("table", 10),
    ];
    let bind = |(name, binding)| {
        format!("OpDecorate %{name} DescriptorSet 0\nOpDecorate %{name} Binding {binding}")
    };
    let bindings = lines(bound.map(bind).into());
    let layout = |ty| {
        format!(
            "OpDecorate {ty}_array ArrayStride 4\nOpDecorate {ty}_block Block\nOpMemberDecorate {ty}_block 0 Offset 0"
        )
    };
    let layouts = lines([INT, FLOAT].map(layout).into());
    let buffer = |ty| {
        format!(
            "{ty}_array = OpTypeRuntimeArray {ty}
            {ty}_block = OpTypeStruct {ty}_array
            {ty}_buffer = OpTypePointer StorageBuffer {ty}_block
            {ty}_pointer = OpTypePointer StorageBuffer {ty}
            {ty}_output = OpVariable {ty}_buffer StorageBuffer"
        )
    };
    let buffers = lines([INT, FLOAT].map(buffer).into());
    let (input, arrayed) = (if draws { "%f32x4" } else { "%u32" }, u8::from(is_arrayed));
    let Writer { globals, code, .. } = writer;
    let text = format!(
        "; Version: 1.5
        {capabilities}
        %glsl = OpExtInstImport \"GLSL.std.450\"
        OpMemoryModel PhysicalStorageBuffer64 GLSL450
        {head}
        {bindings}
        {layouts}
        OpDecorate %push_block Block
        OpMemberDecorate %push_block 0 Offset 0
        {types}
        {buffers}
        %image = OpTypeImage %f32 {dim} 2 {arrayed} 0 1 Unknown
        %sampled = OpTypeSampledImage %image
        %to_sampled = OpTypePointer UniformConstant %sampled
        %texture = OpVariable %to_sampled UniformConstant
        %storage = OpTypeImage %f32 2D 0 0 0 2 {stored_as}
        %to_storage = OpTypePointer UniformConstant %storage
        %canvas = OpVariable %to_storage UniformConstant
        %texels = OpTypeImage %u32 Buffer 0 0 0 1 Unknown
        %to_texels = OpTypePointer UniformConstant %texels
        %table = OpVariable %to_texels UniformConstant
        %far_block = OpTypePointer PhysicalStorageBuffer %u32_block
        %far_word = OpTypePointer PhysicalStorageBuffer %u32
        %push_block = OpTypeStruct %far_block
        %to_push = OpTypePointer PushConstant %push_block
        %to_address = OpTypePointer PushConstant %far_block
        %pushed = OpVariable %to_push PushConstant
        %to_input = OpTypePointer Input {input}
        %input = OpVariable %to_input Input
        %zero = OpConstant %u32 0
        %one = OpConstant %u32 1
        %subgroup = OpConstant %u32 3
        %four = OpConstant %u32 4
        %slots = OpConstant %u32 512
        %private_int = OpTypePointer Private %u32
        %first_slot = OpVariable %private_int Private
        %seed = OpVariable %private_int Private
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        {globals}
        %main = OpFunction %void None %signature
        %entry = OpLabel
        {start}
        %x = OpCompositeExtract %u32 %pixel 0
        %y = OpCompositeExtract %u32 %pixel 1
        %row = OpIMul %u32 %y %four
        %invocation = OpIAdd %u32 %row %x
        %first = OpIMul %u32 %invocation %slots
        OpStore %first_slot %first
        %holder = OpAccessChain %to_address %pushed %zero
        %address = OpLoad %far_block %holder
        %far = OpAccessChain %far_word %address %zero %invocation
        %word = OpLoad %u32 %far Aligned 4
        OpStore %seed %word
        OpStore %far %first Aligned 4
        {code}
        OpReturn
        OpFunctionEnd"
    );
    (text, inputs.to_string())
}

/// From `-scale` to `scale`, and never 0.
fn spread(writer: &mut Writer, rows: u32, scale: f32) -> String {
    let ty = FLOAT.rows(rows);
    let value = writer.full_float(ty);
    writer.with("OpFMul", ty, &value, scale / 2.0)
}

fn sample(writer: &mut Writer, texture: &Texture, draws: bool) {
    let (colour, axes) = (
        FLOAT.rows(4),
        if texture.is_cube { 3 } else { texture.axes },
    );
    let handle = writer.op("OpLoad", "%sampled", "%texture");
    let mut operands = format!(
        "{handle} {}",
        spread(writer, axes + u32::from(texture.is_arrayed), 2.0)
    );
    let gathers = texture.axes == 2 && writer.rng.u8(..4) == 0;
    if texture.is_depth {
        operands += &format!(" {}", spread(writer, 1, 1.0));
    } else if gathers {
        let component = writer.rng.u8(..4);
        operands += &format!(" {}", writer.constant(INT, component));
    }
    let (name, mut mask, mut rest) = match writer.rng.u8(..4) {
        _ if gathers => ("Gather", String::new(), String::new()),
        0 | 1 if draws => ("ImplicitLod", "Bias".to_owned(), spread(writer, 1, 2.0)),
        0 => (
            "ExplicitLod",
            "Grad".to_owned(),
            [(); 2].map(|()| spread(writer, axes, 0.5)).join(" "),
        ),
        _ => ("ExplicitLod", "Lod".to_owned(), spread(writer, 1, 3.0)),
    };
    if !texture.is_cube && writer.rng.bool() {
        let offset = writer.rng.u8(..8);
        mask += if gathers {
            "ConstOffset"
        } else {
            "|ConstOffset"
        };
        rest += &format!(" {}", writer.constant(INT.rows(axes), offset));
    }
    let (sample, reference) = (
        if gathers { "" } else { "Sample" },
        if texture.is_depth { "Dref" } else { "" },
    );
    let ty = if texture.is_depth && !gathers {
        FLOAT
    } else {
        colour
    };
    let value = writer.op(
        &format!("OpImage{sample}{reference}{name}"),
        ty,
        format!("{operands} {mask} {rest}"),
    );
    writer.output(ty, &value);
}

/// Fetches and queries, and changes this invocation's texel of the storage image.
fn store(writer: &mut Writer, texture: &Texture) {
    let (colour, lanes) = (
        FLOAT.rows(4),
        INT.rows(texture.axes + u32::from(texture.is_arrayed)),
    );
    let handle = writer.op("OpLoad", "%sampled", "%texture");
    let image = writer.op("OpImage", "%image", handle);
    let size = writer.op("OpImageQuerySizeLod", lanes, format!("{image} %one"));
    writer.output(lanes, &size);
    if !texture.is_cube {
        let anywhere = writer.fresh(lanes);
        let place = writer.op("OpUMod", lanes, format!("{anywhere} {size}"));
        let texel = writer.op("OpImageFetch", colour, format!("{image} {place} Lod %one"));
        writer.output(colour, &texel);
    }
    let table = writer.op("OpLoad", "%texels", "%table");
    let entry = writer.op("OpImageFetch", INT.rows(4), format!("{table} %invocation"));
    writer.output(INT.rows(4), &entry);

    let canvas = writer.op("OpLoad", "%storage", "%canvas");
    let old = writer.op("OpImageRead", colour, format!("{canvas} %pixel"));
    writer.output(colour, &old);
    let new = spread(writer, 4, 1.5);
    writer.line(format!("OpImageWrite {canvas} %pixel {new}"));
}

/// Half of those that take any active lanes are in a branch.
fn collective(writer: &mut Writer) {
    let (ty, mask) = (INT.rows(writer.pick(&[1, 1, 2])), INT.rows(4));
    let (value, flag) = (writer.fresh(ty), writer.fresh(BOOL));
    let extent = writer.name("Reduce InclusiveScan ExclusiveScan");
    let kind = writer.rng.u8(..8);
    let merge = (kind < 5 && writer.rng.bool()).then(|| {
        let (condition, [inside, merge]) = (writer.fresh(BOOL), [(); 2].map(|()| writer.id()));
        writer.line(format!(
            "OpSelectionMerge {merge} None\nOpBranchConditional {condition} {inside} {merge}"
        ));
        writer.label(&inside);
        merge
    });
    let (names, ty, operands) = match kind {
        0 => (
            "IAdd IMul SMin UMin SMax UMax BitwiseAnd BitwiseOr BitwiseXor",
            ty,
            format!("{extent} {value}"),
        ),
        1 => (
            "FAdd FMul FMin FMax",
            FLOAT,
            format!("{extent} {}", spread(writer, 1, 2.0)),
        ),
        2 => ("All Any AllEqual", BOOL, flag),
        3 => ("BroadcastFirst", ty, value),
        4 => {
            let ballot = writer.op("OpGroupNonUniformBallot", mask, format!("%subgroup {flag}"));
            writer.output(mask, &ballot);
            ("BallotBitCount", INT, format!("{extent} {ballot}"))
        }
        5 => ("Shuffle ShuffleXor", ty, format!("{value} %y")),
        6 => (
            "Broadcast QuadBroadcast QuadSwap",
            ty,
            format!("{value} %one"),
        ),
        _ => ("ShuffleUp", ty, format!("{value} %x")),
    };
    let name = format!("OpGroupNonUniform{}", writer.name(names));
    let result = writer.op(&name, ty, format!("%subgroup {operands}"));
    writer.output(ty, &result);
    if let Some(merge) = merge {
        writer.line(format!("OpBranch {merge}"));
        writer.label(&merge);
    }
}
