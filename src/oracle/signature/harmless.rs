//! Modules that hold nothing, on which a command shows what it does whatever it is given.

use spirv::{AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Op};

use crate::ir::{Operand, Version, raw_instructions, text_operands};

/// A command may take only one of these.
const MODELS: [ExecutionModel; 4] = [
    ExecutionModel::GLCompute,
    ExecutionModel::Fragment,
    ExecutionModel::Vertex,
    ExecutionModel::Kernel,
];

/// The same modules for every input, in the order in which to try them.
pub fn modules() -> impl Iterator<Item = Vec<u32>> {
    (MODELS.into_iter()).map(|model| module(model, Version::minor(0)))
}

/// Modules with the version of `input`, and first of all with its stage.
pub fn modules_like(input: &[u32]) -> impl Iterator<Item = Vec<u32>> {
    let version = input
        .get(1)
        .map_or(Version::minor(0), |&word| Version(word));
    let entry = raw_instructions(input).find(|words| words[0] as u16 == Op::EntryPoint as u16);
    let own = entry.and_then(|words| words.get(1).copied());
    let mut models = MODELS;
    models.sort_by_key(|&model| Some(model as u32) != own);
    models.into_iter().map(move |model| module(model, version))
}

fn module(model: ExecutionModel, version: Version) -> Vec<u32> {
    let [main, void, signature, label, bound] = [1, 2, 3, 4, 5];
    let mut words = vec![spirv::MAGIC_NUMBER, version.0, 0, bound, 0];
    let mut add = |op: Op, operands: &[u32]| {
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    };
    let named = |before: &[u32], name| -> Vec<u32> {
        let name = text_operands(name).into_iter().map(Operand::word);
        before.iter().copied().chain(name).collect()
    };
    let (addressing, memory) = if model == ExecutionModel::Kernel {
        add(Op::Capability, &[Capability::Addresses as u32]);
        add(Op::Capability, &[Capability::Kernel as u32]);
        (AddressingModel::Physical64, MemoryModel::OpenCL)
    } else {
        add(Op::Capability, &[Capability::Shader as u32]);
        (AddressingModel::Logical, MemoryModel::GLSL450)
    };
    add(Op::MemoryModel, &[addressing as u32, memory as u32]);
    add(Op::EntryPoint, &named(&[model as u32, main], "main"));
    if model == ExecutionModel::GLCompute {
        add(
            Op::ExecutionMode,
            &[main, ExecutionMode::LocalSize as u32, 1, 1, 1],
        );
    } else if model == ExecutionModel::Fragment {
        add(
            Op::ExecutionMode,
            &[main, ExecutionMode::OriginUpperLeft as u32],
        );
    }
    // For whoever finds it among a tool's logs.
    add(Op::Name, &named(&[label], "harmless"));
    add(Op::TypeVoid, &[void]);
    add(Op::TypeFunction, &[signature, void]);
    add(Op::Function, &[void, main, 0, signature]);
    add(Op::Label, &[label]);
    add(Op::Return, &[]);
    add(Op::FunctionEnd, &[]);
    words
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::khronos::{Rules, Tools};

    #[test]
    fn each_is_valid_and_the_inputs_own_stage_comes_first() {
        let input = module(ExecutionModel::Vertex, Version::minor(6));
        assert_eq!(modules_like(&input).next().as_ref(), Some(&input));
        for words in modules().chain(modules_like(&input)) {
            let rules = Rules::named("spv1.6").unwrap();
            Tools::in_process().diagnose(&words, &rules).unwrap();
        }
    }
}
