//! Makes debug info that has to stay refer to less: shorter lists, fewer types, scopes and strings.

use rustc_hash::FxHashMap;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::{self, Instruction, Operand};
use crate::passes::runs;

/// After the set and the number of the instruction.
const FIRST_OPERAND: usize = 2;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let all = module.iter().map(|(_, each)| each);
    let debug_info: Vec<_> = all.filter(|each| module.is_debug_info(each)).collect();
    if debug_info.is_empty() {
        return Vec::new();
    }
    let lists = debug_info.iter().flat_map(|each| shorter(module, each));
    let mut found: Vec<Opportunity> = lists.flatten().map(Opportunity::from).collect();

    let constant = module
        .with_op(Op::Constant)
        .find_map(|(_, first)| first.result);
    for each in &debug_info {
        // A function can return nothing, and a variable's value need not be one that code computes.
        let plainest = match each.word(1).and_then(DebugOp::from_u32) {
            Some(DebugOp::DebugTypeFunction) => each.ty,
            Some(DebugOp::DebugValue) => constant,
            _ => None,
        };
        let new = plainest.filter(|&new| each.id(FIRST_OPERAND + 1).is_some_and(|old| old != new));
        found.extend(new.map(|new| Change::set_operand(each, FIRST_OPERAND + 1, new).into()));
    }

    // All of one kind can do with the first.
    let strings = module.with_op(Op::String).map(|(_, string)| string);
    let mut first = FxHashMap::default();
    for each in debug_info.iter().copied().chain(strings) {
        let Some(id) = each.result.filter(|&id| module.is_used(id)) else {
            continue;
        };
        let earliest = *first.entry(role(each)).or_insert(id);
        let parts = each.ids().map(|(_, part)| part).filter(|&part| {
            (module.def(part))
                .is_some_and(|def| module.is_debug_info(def) && role(def) == role(each))
        });
        let others = [earliest].into_iter().chain(parts.take(1));
        let others = others.filter(|&other| other != id);
        found.extend(others.map(|other| Change::replace(id, other).into()));
        if role(each) == Role::Type && each.operands.len() > FIRST_OPERAND {
            let none = [
                each.operands[0],
                Operand::Literal(DebugOp::DebugInfoNone as u32),
            ];
            found.push(Change::rewrite(each, Op::ExtInst, none).into());
        }
    }
    found
}

/// Instructions of one role can stand in for each other.
#[derive(PartialEq, Eq, Hash)]
enum Role {
    String,
    Type,
    Scope,
    Other(Option<u32>),
}

/// The sets of debug info number these instructions alike.
fn role(each: &Instruction) -> Role {
    use DebugOp::*;
    match each.word(1).and_then(DebugOp::from_u32) {
        _ if each.op() == Op::String => Role::String,
        Some(DebugInfoNone | DebugTypeBasic | DebugTypePointer | DebugTypeQualifier)
        | Some(DebugTypeArray | DebugTypeVector | DebugTypeMatrix | DebugTypedef)
        | Some(DebugTypeFunction | DebugTypeEnum | DebugTypeComposite | DebugTypeTemplate) => {
            Role::Type
        }
        Some(DebugCompilationUnit | DebugFunction | DebugLexicalBlock) => Role::Scope,
        _ => Role::Other(each.word(1)),
    }
}

/// Drops all optional operands, or some entries of a list.
fn shorter(module: &Analysis, each: &Instruction) -> Option<Vec<Change>> {
    let set = module.def(each.id(0)?)?.text()?;
    let (required, entry) = ir::extended_operand_counts(&set, each.word(1)?)?;
    let optional = FIRST_OPERAND + required..each.operands.len();
    let starts: Vec<_> = optional.clone().step_by(entry).collect();
    let entries = (runs::of(&starts).filter(|_| starts.len() > 1))
        .map(|run| run[0]..run[run.len() - 1] + entry);
    let lists = [optional.clone()].into_iter().chain(entries);
    let lists = lists.filter(|indices| !indices.is_empty());
    Some(
        lists
            .map(|indices| Change::drop_operands(each, indices))
            .collect(),
    )
}
