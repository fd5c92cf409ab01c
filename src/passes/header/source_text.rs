//! Takes text out of debug instructions that have to stay. It may be the source of a whole shader,
//! which the user does not want to pass on with the result.

use std::ops::Range;

use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{Instruction, text_operands};

/// A text is tried without all of it, without a half, and without a quarter.
const DIVISIONS: [usize; 3] = [1, 2, 4];
/// A word of text tells nothing, and takes no more room than none.
const HARMLESS_BYTES: usize = 3;
/// A shorter text is no more than a name, and worth only one test.
const SHORTEST_DIVIDED: usize = 16;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (at, each) in module.globals() {
        found.extend(without_text(module, at));
        if each.op() == Op::SourceContinued {
            found.push(Change::Remove(each.key).into());
        }
    }
    let texts = module.globals().filter(|(_, each)| {
        matches!(
            each.op(),
            Op::Source
                | Op::SourceContinued
                | Op::SourceExtension
                | Op::ModuleProcessed
                | Op::String
        )
    });
    found.extend(
        texts
            .flat_map(|(_, each)| shortenings(module, each))
            .flatten(),
    );
    found
}

fn is_debug_op(module: &Analysis, each: &Instruction, op: DebugOp) -> bool {
    let has_sources = |set| module.is_from_set(each, set);
    each.word(1) == Some(op as u32)
        && (has_sources("NonSemantic.Shader.DebugInfo") || has_sources("OpenCL.DebugInfo"))
}

/// Takes the optional text from an `OpSource` or a `DebugSource`, and all that continues it.
fn without_text(module: &Analysis, at: usize) -> Option<Opportunity> {
    // In both, the text is the fourth operand.
    const TEXT: usize = 3;
    let source = &module[at];
    let is_source = |each: &Instruction| {
        each.op() == Op::Source || is_debug_op(module, each, DebugOp::DebugSource)
    };
    if !is_source(source) || source.operands.len() <= TEXT {
        return None;
    }
    let later = module.instructions[at + 1..module.globals_end()].iter();
    let continuations = later
        .take_while(|each| each.op() != source.op() || !is_source(each))
        .filter(|each| match source.op() {
            Op::Source => each.op() == Op::SourceContinued,
            _ => is_debug_op(module, each, DebugOp::DebugSourceContinued),
        });
    let text = Change::drop_operands(source, TEXT..source.operands.len());
    let removals = continuations.map(|each| Change::Remove(each.key));
    Some(removals.chain([text]).collect())
}

fn shortenings(module: &Analysis, holder: &Instruction) -> Option<Vec<Opportunity>> {
    let (start, text) = (holder.text_range()?.start, holder.text_bytes()?);
    if text.len() <= HARMLESS_BYTES {
        return None;
    }
    let with = |new: &[u8]| -> Opportunity {
        let operands = holder.operands[..start].iter().copied();
        Change::rewrite(holder, holder.op(), operands.chain(text_operands(new))).into()
    };
    // Lines and columns in debug info must lie within the text. Blanks keep them there.
    let is_pointed_into = (holder.result.into_iter())
        .flat_map(|id| module.users(id))
        .any(|user| {
            is_debug_op(module, user, DebugOp::DebugSource) && user.id(3) == holder.result
                || is_debug_op(module, user, DebugOp::DebugSourceContinued)
        });
    let mut found = vec![with(b"")];
    for part in parts(&text) {
        let is_whole =
            text[..part.start].trim_ascii().is_empty() && text[part.end..].trim_ascii().is_empty();
        if !is_whole {
            found.push(with(&[&text[..part.start], &text[part.end..]].concat()));
        }
        if is_pointed_into {
            let mut blanked = text.clone();
            let letters = blanked[part].iter_mut().filter(|byte| **byte != b'\n');
            letters.for_each(|byte| *byte = b' ');
            found.push(with(&blanked));
        }
    }
    Some(found)
}

/// Stretches of whole characters, which hold equal shares of those that are not blank.
fn parts(text: &[u8]) -> Vec<Range<usize>> {
    let continues_character = |byte: u8| byte & 0xc0 == 0x80;
    let starts: Vec<usize> = (0..text.len())
        .filter(|&at| !text[at].is_ascii_whitespace() && !continues_character(text[at]))
        .collect();
    let bound = |index: usize| starts.get(index).copied().unwrap_or(text.len());
    (DIVISIONS.into_iter())
        .filter(|&count| count == 1 || starts.len() >= SHORTEST_DIVIDED)
        .flat_map(|count| (0..count).map(move |part| (part, count)))
        .map(|(part, count)| {
            bound(starts.len() * part / count)..bound(starts.len() * (part + 1) / count)
        })
        .filter(|part| !part.is_empty())
        .collect()
}
