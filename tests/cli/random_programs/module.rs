//! A whole random program: its declarations, and what its stage adds.

use super::flow::ARRAY_LENGTH;
use super::operands::Operand::Below;
use super::types::{BOOL, FLOAT, INT, NUMBERS, Type};
use super::writer::{SLOTS, Writer};

/// 16 invocations in either stage, which fill the default buffers.
pub const INPUTS: &str = r#"{"version": 1, "groups": [2, 1, 1], "size": [4, 4]}"#;

const STATEMENTS: u32 = 10;

const CAPABILITIES: &str = "Shader DerivativeControl DotProduct";
const FOR_OTHER_WIDTHS: &str = "Int8 Int16 Int64 Float16 Float64 StorageBuffer8BitAccess \
    StorageBuffer16BitAccess DotProductInput4x8Bit";

struct Stage {
    /// `COMMON` stands for the variables that both stages have.
    head: &'static str,
    globals: &'static str,
    /// Computes `%invocation`.
    start: &'static str,
    /// Needs uniform control flow.
    statement: fn(&mut Writer),
    end: fn(&mut Writer),
}

const COMPUTE: Stage = Stage {
    head: r#"OpEntryPoint GLCompute %main "main" %id %shared COMMON
        OpExecutionMode %main LocalSize 8 1 1
        OpDecorate %id BuiltIn GlobalInvocationId"#,
    globals: "%id_pointer = OpTypePointer Input %u32x3
        %id = OpVariable %id_pointer Input
        %eight = OpConstant %u32 8
        %shared_array = OpTypeArray %u32 %eight
        %shared_pointer = OpTypePointer Workgroup %shared_array
        %shared_int = OpTypePointer Workgroup %u32
        %shared = OpVariable %shared_pointer Workgroup",
    start: "%ids = OpLoad %u32x3 %id
        %invocation = OpCompositeExtract %u32 %ids 0
        %place = OpUMod %u32 %invocation %eight
        %mine = OpAccessChain %shared_int %shared %place",
    statement: exchange,
    end: |_| {},
};

const FRAGMENT: Stage = Stage {
    head: r#"OpEntryPoint Fragment %main "main" %coord %varying %colour COMMON
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %coord BuiltIn FragCoord
        OpDecorate %varying Location 1
        OpDecorate %colour Location 0"#,
    globals: "%input_pointer = OpTypePointer Input %f32x4
        %output_pointer = OpTypePointer Output %f32x4
        %coord = OpVariable %input_pointer Input
        %varying = OpVariable %input_pointer Input
        %colour = OpVariable %output_pointer Output
        %four = OpConstant %u32 4",
    start: "%position = OpLoad %f32x4 %coord
        %centre = OpVectorShuffle %f32x2 %position %position 0 1
        %pixel = OpConvertFToU %u32x2 %centre
        %x = OpCompositeExtract %u32 %pixel 0
        %y = OpCompositeExtract %u32 %pixel 1
        %row = OpIMul %u32 %y %four
        %invocation = OpIAdd %u32 %row %x",
    statement: derivative,
    end: paint,
};

/// SPIR-V assembly. Every fourth is a fragment shader.
pub fn generate(seed: u64, is_plain: bool) -> String {
    let Stage {
        head,
        globals,
        start,
        statement,
        end,
    } = if seed % 4 == 3 { FRAGMENT } else { COMPUTE };
    let mut writer = Writer::new(seed, is_plain);
    for _ in 0..STATEMENTS {
        match writer.rng.u8(..12) {
            0 => statement(&mut writer),
            _ => writer.statement(2),
        }
    }
    end(&mut writer);

    let all_types = Vec::from_iter(Type::all().filter(|ty| writer.may_use(ty)));
    let numbers = Vec::from_iter(NUMBERS.into_iter().filter(|ty| writer.may_use(ty)));
    let further = FOR_OTHER_WIDTHS.split(' ').filter(|_| !is_plain);
    let capabilities = lines(CAPABILITIES.split(' ').chain(further), |name| {
        format!("OpCapability {name}")
    });
    let head = head.replace(
        "COMMON",
        &format!(
            "%private %first_slot %seed %input {}",
            Vec::from_iter(numbers.iter().map(|ty| format!("{ty}_output"))).join(" ")
        ),
    );
    let layouts = lines(numbers.iter().zip(1..), |(ty, binding)| {
        format!(
            "OpDecorate {ty}_array ArrayStride {}
            OpDecorate {ty}_block Block
            OpMemberDecorate {ty}_block 0 Offset 0
            OpDecorate {ty}_output DescriptorSet 0
            OpDecorate {ty}_output Binding {binding}",
            ty.bits / 8
        )
    });
    let types = lines(&all_types, |ty| format!("{ty} = {}", ty.definition()));
    let signatures = lines(&all_types, |ty| {
        format!("{ty}_function = OpTypeFunction {ty} {ty} %function_array")
    });
    let buffers = lines(numbers, |ty| {
        format!(
            "{ty}_array = OpTypeRuntimeArray {ty}
            {ty}_block = OpTypeStruct {ty}_array
            {ty}_buffer = OpTypePointer StorageBuffer {ty}_block
            {ty}_pointer = OpTypePointer StorageBuffer {ty}
            {ty}_output = OpVariable {ty}_buffer StorageBuffer"
        )
    });
    let Writer {
        globals: constants,
        functions,
        code,
        ..
    } = writer;
    format!(
        r#"; Version: 1.5
        {capabilities}
        OpExtension "SPV_KHR_integer_dot_product"
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        {head}
        OpDecorate %input DescriptorSet 0
        OpDecorate %input Binding 0
        {layouts}
        {types}
        {buffers}
        %input = OpVariable %u32_buffer StorageBuffer
        %zero = OpConstant %u32 0
        %one = OpConstant %u32 1
        %slots = OpConstant %u32 {SLOTS}
        %length = OpConstant %u32 {ARRAY_LENGTH}
        %array = OpTypeArray %u32 %length
        %zeros = OpConstantNull %array
        %function_array = OpTypePointer Function %array
        %function_int = OpTypePointer Function %u32
        %private_array = OpTypePointer Private %array
        %private_int = OpTypePointer Private %u32
        %private = OpVariable %private_array Private %zeros
        %first_slot = OpVariable %private_int Private
        %seed = OpVariable %private_int Private
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        {signatures}
        {globals}
        {constants}
        {functions}
        %main = OpFunction %void None %signature
        %entry = OpLabel
        %local = OpVariable %function_array Function %zeros
        {start}
        %first = OpIMul %u32 %invocation %slots
        OpStore %first_slot %first
        %source = OpAccessChain %u32_pointer %input %zero %invocation
        %word = OpLoad %u32 %source
        OpStore %seed %word
        {code}
        OpReturn
        OpFunctionEnd
        "#
    )
}

fn lines<T>(items: impl IntoIterator<Item = T>, line: impl Fn(T) -> String) -> String {
    items.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Each invocation stores a value, changes some other's with an atomic, and reads its own.
fn exchange(writer: &mut Writer) {
    let [workgroup, semantics] = [2, 0x108].map(|value| writer.constant(INT, value));
    let barrier = format!("OpControlBarrier {workgroup} {workgroup} {semantics}");
    let (stored, change, place) = (
        writer.any(INT),
        writer.any(INT),
        writer.operand(INT, Below(8)),
    );
    writer.line(format!("OpStore %mine {stored}\n{barrier}"));
    let other = writer.op("OpAccessChain", "%shared_int", format!("%shared {place}"));
    let name = format!(
        "OpAtomic{}",
        writer.name("IAdd ISub UMin UMax SMin SMax And Or Xor")
    );
    writer.op(&name, INT, format!("{other} {workgroup} %zero {change}"));
    writer.line(barrier);
    let result = writer.op("OpLoad", INT, "%mine");
    writer.keep(INT, result);
}

fn derivative(writer: &mut Writer) {
    let ty = FLOAT.rows(4);
    let (varying, factor) = (writer.op("OpLoad", ty, "%varying"), writer.any(ty));
    let product = writer.op("OpFMul", ty, format!("{varying} {factor}"));
    let name =
        writer.name("OpDPdx OpDPdy OpFwidth").to_owned() + writer.pick(&["", "Fine", "Coarse"]);
    let slope = writer.op(&name, ty, product);
    writer.keep(ty, slope);
}

/// Writes the colour, and discards some pixels.
fn paint(writer: &mut Writer) {
    let ty = FLOAT.rows(4);
    let (varying, tint, is_hidden) = (
        writer.op("OpLoad", ty, "%varying"),
        writer.any(ty),
        writer.any(BOOL),
    );
    let colour = writer.op("OpFAdd", ty, format!("{varying} {tint}"));
    writer.line(format!(
        "OpStore %colour {colour}
        OpSelectionMerge %shown None
        OpBranchConditional {is_hidden} %hidden %shown
        %hidden = OpLabel
        OpKill
        %shown = OpLabel"
    ));
}
