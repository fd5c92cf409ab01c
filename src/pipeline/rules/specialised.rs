//! A module must still be valid once its constants have their values (06849).

use rustc_hash::FxHashSet;
use spirv::{Decoration, Op};

use super::unfit::Unfit;
use crate::ir::{Id, Instruction, Operand};
use crate::khronos::{Rules, ToolError, Tools};
use crate::pipeline::shader::Shader;

/// The flags of spirv-val that stand for features of a device.
pub const FEATURE_FLAGS: [&str; 3] = [
    "--scalar-block-layout",
    "--allow-offset-texture-operand",
    "--allow-vulkan-32-bit-bitwise",
];

/// No device has to take a module that breaks these.
pub fn loosest_vulkan() -> Rules {
    let newest = Rules::named("vulkan1.4").expect("the name is one of spirv-val's");
    newest.with_flags(&FEATURE_FLAGS)
}

pub fn check(shader: &Shader, tools: &Tools) -> Result<(), Unfit> {
    if let Some(words) = frozen(shader) {
        let rules = loosest_vulkan();
        // Only a validator that takes the module as it is can tell. The built-in one is quicker.
        for tools in [tools, &Tools::newest_in_process()] {
            let Err(ToolError::Rejected(message)) = tools.validate(&words, &rules) else {
                break;
            };
            if tools.validate(&shader.module.to_words(), &rules).is_ok() {
                let cause = format!("once specialised: {}", message.trim_end());
                return Err(Unfit::Invalid(cause));
            }
        }
    }
    // Such as a division by zero.
    for (_, array) in shader.module.with_op(Op::TypeArray) {
        if let (Some(array), None) = (array.result, shader.integer(array.id(1))) {
            shader.array_length(array)?;
        }
    }
    Ok(())
}

/// With plain constants for the integer and Boolean ones that can be set. `None` if it has none.
fn frozen(shader: &Shader) -> Option<Vec<u32>> {
    let module = &shader.module;
    let mut frozen = FxHashSet::default();
    let mut instructions = module.instructions.clone();
    for constant in &mut instructions[..module.globals_end()] {
        if let Some(plain) = plain(shader, constant, &frozen) {
            frozen.extend(plain.result);
            *constant = plain;
        }
    }
    instructions.retain(|it| {
        it.decoration() != Some(Decoration::SpecId)
            || it.id(0).is_none_or(|id| !frozen.contains(&id))
    });
    (!frozen.is_empty()).then(|| module.with_instructions(instructions).to_words())
}

fn plain(shader: &Shader, constant: &Instruction, frozen: &FxHashSet<Id>) -> Option<Instruction> {
    let with = |op, operands: &[Operand]| {
        Instruction::new(op, constant.ty, constant.result, operands.iter().copied())
    };
    match constant.op() {
        Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse | Op::SpecConstantOp => {}
        Op::SpecConstantComposite => {
            let is_plain = |id| frozen.contains(&id) || shader.module.scalar_bits(id).is_some();
            let is_whole = constant.ids().all(|(_, id)| is_plain(id));
            return is_whole.then(|| with(Op::ConstantComposite, &constant.operands));
        }
        _ => return None,
    }
    let (value, ty) = (
        shader.integer(constant.result)?,
        shader.module.def(constant.ty?)?,
    );
    let Some(bits) = ty.word(0) else {
        return Some(with(
            [Op::ConstantFalse, Op::ConstantTrue][value as usize & 1],
            &[],
        ));
    };
    let value = match ty.word(1) {
        Some(0) => value,
        _ => ((value as i64) << (64 - bits) >> (64 - bits)) as u64,
    };
    let words = [value as u32, (value >> 32) as u32].map(Operand::Literal);
    Some(with(Op::Constant, &words[..bits.div_ceil(32) as usize]))
}
