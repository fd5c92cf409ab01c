//! What a user holds fixed, as instructions that no edit may change.

use rustc_hash::FxHashSet;
use spirv::{Decoration, Op, StorageClass};

use crate::analysis::Analysis;
use crate::edit::Policy;
use crate::ir::{Id, Instruction, Key, OpExt, Section};

#[derive(Clone, Default)]
pub struct Constraints {
    pub keep_interface: bool,
    pub keep_names: bool,
    pub no_undef: bool,
    /// Only this function's body may change.
    pub target_function: Option<Id>,
}

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("the module has no function with the name or id {0:?}")]
    Missing(String),
    #[error("{name:?} names several functions; give one of their ids: {}", ids.join(", "))]
    Ambiguous { name: String, ids: Vec<String> },
}

/// The function that a user means by an id, a name or an entry point's name. 0 means none.
pub fn find_function(module: &Analysis, wanted: &str) -> Result<Option<Id>, TargetError> {
    let wanted = wanted.strip_prefix('%').unwrap_or(wanted);
    if wanted == "0" {
        return Ok(None);
    }
    let is_meant = |&id: &Id| {
        let entries = module
            .users(id)
            .filter(|user| user.op() == Op::EntryPoint)
            .filter_map(Instruction::text);
        // glslang appends the signature to a name: `shade(vf3;`.
        let is_named = |name: String| name == wanted || name.split('(').next() == Some(wanted);
        wanted.parse() == Ok(id.0) || module.name(id).into_iter().chain(entries).any(is_named)
    };
    let meant: Vec<Id> = module
        .functions()
        .iter()
        .map(|function| function.id)
        .filter(is_meant)
        .collect();
    match meant[..] {
        [] => Err(TargetError::Missing(wanted.to_owned())),
        [only] => Ok(Some(only)),
        _ => Err(TargetError::Ambiguous {
            name: wanted.to_owned(),
            ids: meant.iter().map(|id| id.0.to_string()).collect(),
        }),
    }
}

impl Constraints {
    pub fn policy(&self, input: &Analysis) -> Policy {
        let mut pinned = FxHashSet::default();
        if self.keep_interface {
            pinned.extend(interface(input));
        }
        if self.keep_names {
            pinned.extend(
                input
                    .globals()
                    .filter(|(_, global)| global.op().is_name())
                    .map(|(_, name)| name.key),
            );
        }
        if let Some(target) = self.target_function.and_then(|id| input.function(id)) {
            let start = target
                .blocks
                .first()
                .map_or(target.range.end, |block| block.range.start);
            let body = start..target.range.end - 1;
            pinned.extend(
                input
                    .iter()
                    .filter(|(at, _)| !body.contains(at))
                    .map(|(_, each)| each.key),
            );
        }
        Policy {
            no_undef: self.no_undef,
            pinned,
            fixed_header: self.target_function.is_some(),
        }
    }

    /// Whether a candidate respects the constraints. Edits avoid pinned instructions themselves,
    /// but their repairs and the optimiser do not.
    pub fn hold(&self, input: &Analysis, policy: &Policy, candidate: &Analysis) -> bool {
        let original = |each: &Instruction| input.position(each.key).map(|at| &input[at]);
        let adds_undef = |(_, undef): (usize, &Instruction)| {
            original(undef).is_none_or(|old| old.op() != Op::Undef)
        };
        let renames = |(_, entry): (usize, &Instruction)| {
            original(entry).is_none_or(|old| old.text() != entry.text())
        };
        let adds_elsewhere = |target: Id| {
            let others = candidate
                .functions()
                .iter()
                .filter(|function| function.id != target);
            candidate.version != input.version
                || others
                    .flat_map(|function| function.range.clone())
                    .any(|at| original(&candidate[at]).is_none())
        };
        let mut pinned = policy.pinned.iter().filter_map(|&key| input.position(key));
        !(self.no_undef && candidate.with_op(Op::Undef).any(adds_undef)
            || self.keep_names && candidate.entry_points().any(renames)
            || self.target_function.is_some_and(adds_elsewhere))
            && pinned.all(|at| is_intact(input, &input[at], policy, candidate))
    }
}

/// What a pipeline sees: entry points, their modes and parameters, the variables and
/// specialisation constants that it supplies, and their types and decorations.
fn interface(module: &Analysis) -> FxHashSet<Key> {
    let is_visible = |global: &Instruction| match global.op() {
        op if op.is_variable() => !matches!(
            global.storage_class(),
            Some(StorageClass::Private | StorageClass::Workgroup)
        ),
        op if op.declares_constant() => global.result.is_some_and(|id| {
            module.has_decoration(id, Decoration::SpecId)
                || module.has_decoration(id, Decoration::BuiltIn)
        }),
        op => matches!(op.section(), Section::EntryPoints | Section::ExecutionModes),
    };
    let mut wanted: Vec<usize> = module
        .globals()
        .filter(|(_, global)| is_visible(global))
        .map(|(at, _)| at)
        .collect();
    let mut pinned = FxHashSet::default();
    while let Some(at) = wanted.pop() {
        let each = &module[at];
        if !pinned.insert(each.key) {
            continue;
        }
        let strong = module
            .references(at)
            .filter(|&(usage, id)| !module.is_weak(each, usage.operand(), id));
        wanted.extend(strong.filter_map(|(_, id)| module.def_at(id)));
        let about = each
            .result
            .map_or(&[][..], |id| module.uses(id))
            .iter()
            .map(|usage| usage.at());
        wanted.extend(about.filter(|&user| module[user].op().is_annotation()));
        wanted.extend(
            module
                .function_at(at)
                .filter(|_| each.op() == Op::Function)
                .iter()
                .flat_map(|entry| &entry.parameters),
        );
    }
    pinned
}

/// Whether a pinned instruction is as it was, ids aside. What it merely describes may be gone,
/// unless that is pinned too, and then it may go as well.
fn is_intact(input: &Analysis, old: &Instruction, policy: &Policy, candidate: &Analysis) -> bool {
    let survivor = |id: Id| {
        candidate
            .position(input.def(id)?.key)
            .map(|at| &candidate[at])
    };
    let is_described = |&(index, id): &(usize, Id)| input.is_weak(old, Some(index), id);
    let Some(new) = candidate.position(old.key).map(|at| &candidate[at]) else {
        let lost_a_member = |id| {
            input
                .def(id)
                .zip(survivor(id))
                .is_some_and(|(old, new)| new.operands.len() < old.operands.len())
        };
        let is_gone =
            |(_, id)| survivor(id).is_none() || old.op() == Op::MemberName && lost_a_member(id);
        let mut described = old.ids().filter(is_described).peekable();
        return old.op() != Op::EntryPoint && described.peek().is_some() && described.all(is_gone);
    };
    if old.op().is_name() {
        return old.text() == new.text();
    }
    let content = |module: &Analysis, each: &Instruction| -> Vec<u32> {
        let key = |id: Id| module.def(id).map_or(id.0, |def| def.key.0);
        let is_pinned = |id| policy.pinned.contains(&Key(key(id)));
        let mut after_dropped = false;
        let operands =
            each.operands
                .iter()
                .enumerate()
                .filter_map(|(index, operand)| match operand.id() {
                    Some(id) => {
                        after_dropped = module.is_weak(each, Some(index), id) && !is_pinned(id);
                        (!after_dropped).then(|| key(id))
                    }
                    // The member number that goes with a group's target.
                    None => (!(after_dropped && each.op() == Op::GroupMemberDecorate))
                        .then(|| operand.word()),
                });
        [each.opcode.into()]
            .into_iter()
            .chain(each.ty.map(key))
            .chain(operands)
            .collect()
    };
    content(input, old) == content(candidate, new)
}
