//! The primitive edits: an overlay on an unchanging module, and the module that it makes.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use super::Policy;
use super::values::Globals;
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, Key, Module, OpExt, Operand, Operands, Version};

/// What has been edited so far. Repairs run only where they are called for, so that they never
/// alter a part of the module that the edit did not reach.
#[derive(Default)]
pub struct Touched {
    /// The functions whose control flow changed.
    pub flow: FxHashSet<Id>,
    pub types: bool,
    pub signatures: bool,
    pub interface: bool,
}

/// Which id takes over the uses of which.
#[derive(Default)]
pub struct Replacements(FxHashMap<Id, Id>);

impl Replacements {
    pub fn resolve(&mut self, id: Id) -> Id {
        let last = std::iter::successors(Some(id), |id| self.0.get(id).copied())
            .last()
            .unwrap_or(id);
        let mut step = id;
        while step != last {
            step = self.0.insert(step, last).unwrap_or(last);
        }
        last
    }
}

/// Positions and operand indices are always those of `module`.
pub struct Patch<'a> {
    pub module: &'a Analysis,
    pub policy: &'a Policy,
    pub(super) globals: Globals,
    /// Empty until something is removed.
    removed: Vec<bool>,
    changed: FxHashMap<usize, Instruction>,
    dropped: FxHashMap<usize, Vec<Range<usize>>>,
    /// By the position that they go before.
    inserted: BTreeMap<usize, Vec<Insertion>>,
    replaced: Replacements,
    header: Module,
}

enum Insertion {
    New(Instruction),
    Moved(usize),
}

impl<'a> Patch<'a> {
    pub fn new(module: &'a Analysis, policy: &'a Policy) -> Self {
        Self {
            module,
            policy,
            globals: Globals::default(),
            removed: Vec::new(),
            changed: FxHashMap::default(),
            dropped: FxHashMap::default(),
            inserted: BTreeMap::new(),
            replaced: Replacements::default(),
            header: module.with_instructions(Vec::new()),
        }
    }

    /// Whether the instruction has been killed or moved away.
    pub fn is_removed(&self, at: usize) -> bool {
        self.removed.get(at) == Some(&true)
    }

    pub fn is_pinned(&self, at: usize) -> bool {
        self.policy.pinned.contains(&self.module[at].key)
    }

    /// The positions that die with the one at `at`: for `OpFunction`, the whole function.
    pub fn extent(&self, at: usize) -> Range<usize> {
        let function = (self.module[at].op() == Op::Function).then(|| self.module.function_at(at));
        function
            .flatten()
            .filter(|function| function.range.start == at)
            .map_or(at..at + 1, |function| function.range.clone())
    }

    /// Removes an instruction. [`super::mend`] then deals with whatever refers to it.
    pub fn kill(&mut self, at: usize) {
        self.removed.resize(self.module.len(), false);
        let extent = self.extent(at);
        self.removed[extent].fill(true);
    }

    /// Kills `old` and gives its uses to `new`, except those that merely describe `old`.
    pub fn replace(&mut self, old: Id, new: Id) {
        if self.redirect(old, new) {
            self.module
                .def_at(old)
                .into_iter()
                .for_each(|at| self.kill(at));
        }
    }

    /// Gives the uses of `old` to `new`, unless that would close a cycle of replacements.
    pub fn redirect(&mut self, old: Id, new: Id) -> bool {
        let new = self.replaced.resolve(new);
        new != old && {
            self.replaced.0.insert(old, new);
            true
        }
    }

    pub fn resolve(&mut self, id: Id) -> Id {
        self.replaced.resolve(id)
    }

    pub fn edit(&mut self, at: usize) -> &mut Instruction {
        self.changed
            .entry(at)
            .or_insert_with(|| self.module[at].clone())
    }

    pub fn set_operand(&mut self, at: usize, index: usize, id: Id) {
        if let Some(operand) = self.edit(at).operands.get_mut(index) {
            *operand = Operand::Id(id);
        }
    }

    pub fn drop_operands(&mut self, at: usize, indices: Range<usize>) {
        self.edit(at);
        self.dropped.entry(at).or_default().push(indices);
    }

    /// Puts `new` in the place, and under the key, of an instruction. A merge instruction goes if
    /// the new terminator cannot follow it.
    pub fn rewrite(&mut self, at: usize, new: Instruction) {
        let module = self.module;
        let block = new
            .op()
            .is_terminator()
            .then(|| module.block_at(at))
            .flatten();
        if let Some(merge) = block.and_then(|(function, block)| function.blocks[block].merge) {
            let other = if module[merge].op() == Op::LoopMerge {
                Op::Branch
            } else {
                Op::Switch
            };
            if new.op() != other && new.op() != Op::BranchConditional {
                self.kill(merge);
            }
        }
        self.dropped.remove(&at);
        self.changed.insert(
            at,
            Instruction {
                key: module[at].key,
                ..new
            },
        );
    }

    /// Insertions before one position keep the order in which they were made.
    pub fn insert(&mut self, before: usize, mut new: Instruction) {
        new.key = self.header.next_key;
        self.header.next_key = Key(new.key.0.wrapping_add(1));
        self.inserted
            .entry(before)
            .or_default()
            .push(Insertion::New(new));
    }

    pub fn relocate(&mut self, at: usize, before: usize) {
        self.removed.resize(self.module.len(), false);
        if !std::mem::replace(&mut self.removed[at], true) {
            self.inserted
                .entry(before)
                .or_default()
                .push(Insertion::Moved(at));
        }
    }

    pub fn fresh_id(&mut self) -> Id {
        // An invalid module may define ids at or above its bound.
        loop {
            let id = Id(self.header.bound);
            self.header.bound = id.0.wrapping_add(1);
            if id.0 != 0 && self.module.def_at(id).is_none() {
                return id;
            }
        }
    }

    pub fn set_version(&mut self, version: Version) {
        self.header.version = version;
    }

    /// The patched module, or `None` if the patch is empty.
    pub fn commit(mut self, touched: &mut Touched) -> Option<(Module, Replacements)> {
        let module = self.module;
        let same_version = self.header.version == module.version;
        let unedited = self.changed.is_empty() && self.inserted.is_empty();
        if same_version && unedited && self.removed.is_empty() && self.replaced.0.is_empty() {
            return None;
        }
        touched.interface |= !same_version;

        let removed = self.removed.iter().filter(|&&removed| removed).count();
        let mut instructions = Vec::with_capacity(module.len() - removed + 8);
        let mut inserted = std::mem::take(&mut self.inserted).into_iter().peekable();
        for at in 0..=module.len() {
            let here = inserted.next_if(|(before, _)| *before == at);
            for insertion in here.into_iter().flat_map(|(_, list)| list) {
                let instruction = match insertion {
                    Insertion::New(new) => Some(self.with_replacements(new).0),
                    Insertion::Moved(from) => self.finished(from, touched),
                };
                instruction
                    .iter()
                    .for_each(|new| touched.note(module, at, new));
                instructions.extend(instruction);
            }
            if self.is_removed(at) {
                touched.note_removal(module, at);
            } else if at < module.len() {
                instructions.extend(self.finished(at, touched));
            }
        }
        Some((self.header.with_instructions(instructions), self.replaced))
    }

    fn finished(&mut self, at: usize, touched: &mut Touched) -> Option<Instruction> {
        let changed = self
            .changed
            .contains_key(&at)
            .then(|| self.changed.remove(&at))
            .flatten();
        let (edited, old) = (changed.is_some(), &self.module[at]);
        // Much quicker than `clone`, which goes operand by operand.
        let copy = || Instruction {
            operands: Operands::from_slice(&old.operands),
            ..*old
        };
        let mut instruction = changed.unwrap_or_else(copy);
        if let Some(dropped) = edited.then(|| self.dropped.remove(&at)).flatten() {
            let dropped: FxHashSet<usize> = dropped.into_iter().flatten().collect();
            let mut index = 0..;
            instruction
                .operands
                .retain(|_| index.next().is_some_and(|at| !dropped.contains(&at)));
            let is_group = matches!(
                instruction.op(),
                Op::GroupDecorate | Op::GroupMemberDecorate
            );
            if is_group && instruction.operands.len() < 2 {
                return None;
            }
        }
        let (instruction, redirected) = self.with_replacements(instruction);
        if edited || redirected {
            touched.note(self.module, at, &instruction);
        }
        Some(instruction)
    }

    fn with_replacements(&mut self, mut instruction: Instruction) -> (Instruction, bool) {
        let mut any = false;
        if !self.replaced.0.is_empty() {
            let ty = instruction.ty.map(|ty| self.replaced.resolve(ty));
            any = std::mem::replace(&mut instruction.ty, ty) != ty;
            for index in 0..instruction.operands.len() {
                let Some(old) = instruction.id(index) else {
                    continue;
                };
                let new = self.replaced.resolve(old);
                if new != old && !self.module.is_weak(&instruction, Some(index), old) {
                    instruction.operands[index] = Operand::Id(new);
                    any = true;
                }
            }
        }
        (instruction, any)
    }
}

impl Touched {
    /// Notes an instruction that is new or changed at a position of `module`.
    fn note(&mut self, module: &Analysis, at: usize, new: &Instruction) {
        let op = new.op();
        self.note_flow(module, at, op);
        self.types |= op.declares_type();
        self.signatures |= op == Op::Function;
        let is_global_variable =
            |def: usize| module[def].op().is_variable() && def < module.globals_end();
        self.interface |= op.is_variable()
            || op == Op::EntryPoint
            || new
                .ids()
                .any(|(_, id)| module.def_at(id).is_some_and(is_global_variable));
    }

    fn note_removal(&mut self, module: &Analysis, at: usize) {
        self.note_flow(module, at, module[at].op());
        self.signatures |= module[at].op() == Op::FunctionParameter;
    }

    fn note_flow(&mut self, module: &Analysis, at: usize, op: Op) {
        if op.is_terminator() || op.is_merge() || op == Op::Label {
            self.flow
                .extend(module.function_at(at).map(|function| function.id));
        }
    }
}
