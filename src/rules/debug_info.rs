//! `NonSemantic.Shader.DebugInfo`: its newer versions, and positions in the source text.

use rustc_hash::FxHashMap;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::{Rule, any, globals};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, text_operands};
use crate::khronos::{Rules, Tools};

pub const RULES: &[Rule] = &[
    Rule::Universal(position_outside_source),
    Rule::Universal(line_zero),
];

const SET: &str = "NonSemantic.Shader.DebugInfo.";

/// The embedded validator checks no version but 100, which the later ones extend. `None` if the
/// module imports no other.
pub fn passes_as_version_100(module: &Analysis, tools: &Tools, rules: &Rules) -> Option<bool> {
    let known = format!("{SET}100");
    let (at, _) = module.globals().find(|(_, import)| {
        import.op() == Op::ExtInstImport
            && import
                .text()
                .is_some_and(|name| name.starts_with(SET) && name != known)
    })?;
    let mut instructions = module.instructions.clone();
    instructions[at].operands = text_operands(&known);
    for found in instructions
        .iter_mut()
        .filter(|it| module.is_from_set(it, SET))
    {
        // Later versions added operands to these.
        let op = found.word(1).and_then(DebugOp::from_u32);
        if matches!(op, Some(DebugOp::DebugEntryPoint | DebugOp::DebugTypeBasic)) {
            found.operands.truncate(6);
        }
    }
    let words = module.with_instructions(instructions).to_words();
    Some(tools.validate(&words, rules).is_ok())
}

fn debug_instructions<'a>(
    module: &Analysis,
    among: impl Iterator<Item = &'a Instruction>,
) -> impl Iterator<Item = (DebugOp, &'a Instruction)> {
    among
        .filter(|found| module.is_from_set(found, SET))
        .filter_map(|found| Some((DebugOp::from_u32(found.word(1)?)?, found)))
}

/// For each source that has text, the last column of each line.
fn line_lengths(module: &Analysis) -> FxHashMap<Id, Vec<usize>> {
    let mut texts: Vec<(Id, String)> = Vec::new();
    for (op, found) in debug_instructions(module, globals(module, Op::ExtInst)) {
        let text = |index| module.def(found.id(index)?)?.text();
        match (op, texts.last_mut()) {
            (DebugOp::DebugSource, _) => texts.extend(found.result.zip(text(3))),
            (DebugOp::DebugSourceContinued, Some((_, start))) => start.extend(text(2)),
            _ => {}
        }
    }
    let lengths = |text: &str| text.split('\n').map(|line| line.len() + 1).collect();
    texts
        .iter()
        .map(|(id, text)| (*id, lengths(text)))
        .collect()
}

/// Each position as its source, line and column.
fn positions(module: &Analysis) -> impl Iterator<Item = (DebugOp, Id, usize, usize)> {
    use DebugOp::*;
    let extended = module.with_op(Op::ExtInst).map(|(_, found)| found);
    debug_instructions(module, extended).flat_map(move |(op, found)| {
        let operands: &[_] = match op {
            DebugLine => &[[2, 3, 5], [2, 4, 6]],
            DebugLexicalBlock => &[[2, 3, 4]],
            DebugTypedef
            | DebugTypeEnum
            | DebugTypeComposite
            | DebugTypeMember
            | DebugFunction
            | DebugFunctionDeclaration
            | DebugLocalVariable
            | DebugGlobalVariable => &[[4, 5, 6]],
            DebugTypeTemplateParameter => &[[5, 6, 7]],
            _ => &[],
        };
        operands.iter().filter_map(move |&[source, line, column]| {
            let number = |index| Some(module.small_integer(found.id(index)?)? as usize);
            Some((op, found.id(source)?, number(line)?, number(column)?))
        })
    })
}

fn position_outside_source(module: &Analysis) -> bool {
    let sources = line_lengths(module);
    any(positions(module), |(_, source, line, column)| {
        let length = sources.get(&source)?.get(line.checked_sub(1)?);
        Some(length.is_none_or(|&length| column > length))
    })
}

fn line_zero(module: &Analysis) -> bool {
    positions(module).any(|(op, _, line, _)| op == DebugOp::DebugLine && line == 0)
}
