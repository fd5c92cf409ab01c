//! Guesses what an opportunity removes, at a cost that follows the edit and not the module.

use spirv::Op;

use super::{Change, Opportunity, Sweep, Value};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, OpExt};

/// Positions are those of the module that the opportunity was found in.
#[derive(Default)]
pub struct Footprint {
    /// The instruction that the edit is about.
    pub subject: Option<usize>,
    /// Its operand, if the edit is not about all of it.
    pub operand: Option<usize>,
    /// The opcode of what takes the place of either.
    pub substitute: Option<Op>,
    /// What goes, with no names or decorations. A long list is cut short.
    pub removed: Vec<usize>,
    /// How many instructions go, names and decorations included.
    pub gain: usize,
}

pub struct Footprints<'a> {
    module: &'a Analysis,
    /// The longest list of removed instructions.
    most: usize,
    /// By position: the strong uses that are left, or `GONE`.
    uses: Vec<i32>,
    /// Puts `uses` back as it was.
    undo: Vec<(usize, i32)>,
    /// What goes, and whether its users are left without a value.
    dying: Vec<(usize, bool)>,
    sweep: Sweep,
}

const GONE: i32 = i32::MIN / 2;

impl<'a> Footprints<'a> {
    pub fn new(module: &'a Analysis, most: usize) -> Self {
        let count = |def: &Instruction| {
            def.result
                .map_or(0, |id| module.strong_uses(id).count() as i32)
        };
        Self {
            module,
            most,
            uses: module.instructions.iter().map(count).collect(),
            undo: Vec::new(),
            dying: Vec::new(),
            sweep: Sweep::No,
        }
    }

    pub fn of(&mut self, opportunity: &Opportunity, sweep: Sweep) -> Footprint {
        self.sweep = sweep;
        let mut print = Footprint::default();
        opportunity
            .0
            .iter()
            .for_each(|change| _ = self.hold(change, &mut print));
        opportunity
            .0
            .iter()
            .for_each(|change| _ = self.cut(change, &mut print));
        while let Some((at, is_missed)) = self.dying.pop() {
            print.gain += 1;
            if print.removed.len() < self.most {
                print.removed.push(at);
                print.gain += self.bury(at, is_missed);
            }
        }
        for (at, uses) in self.undo.drain(..).rev() {
            self.uses[at] = uses;
        }
        print
    }

    /// Counts the uses that a change adds, before any are taken away.
    fn hold(&mut self, change: &Change, print: &mut Footprint) -> Option<()> {
        let module = self.module;
        let substitute = match *change {
            Change::Replace { new: value, .. } | Change::SetOperand { value, .. } => match value {
                Value::Existing(id) => {
                    self.add_uses(module.def_at(id)?, 1);
                    module.op_of(id)?
                }
                Value::Undef(_) => Op::Undef,
                Value::Zero(_) => Op::ConstantNull,
                _ => Op::Constant,
            },
            Change::Rewrite(ref new) => {
                for def in new.references().filter_map(|id| module.def_at(id)) {
                    self.add_uses(def, 1);
                }
                new.op()
            }
            // What moves is neither counted nor followed.
            Change::Move { what, .. } => {
                return module.position(what).map(|at| self.set_uses(at, GONE));
            }
            _ => return None,
        };
        print.substitute.get_or_insert(substitute);
        Some(())
    }

    fn cut(&mut self, change: &Change, print: &mut Footprint) -> Option<()> {
        let module = self.module;
        let (key, operand) = super::claims::subject(module, change)?;
        let at = module.position(key)?;
        if print.subject.is_none() {
            (print.subject, print.operand) = (Some(at), operand);
        }
        match *change {
            Change::Remove(_) => self.kill(at, true),
            Change::Replace { .. } | Change::Freeze { .. } => self.kill(at, false),
            Change::SetOperand { index, .. } => self.release(module[at].id(index)?),
            Change::DropOperands { ref indices, .. } => {
                let dropped = indices
                    .clone()
                    .filter_map(|index| Some((index, module[at].id(index)?)));
                for (_, id) in
                    dropped.filter(|&(index, id)| !module.is_weak(&module[at], Some(index), id))
                {
                    self.release(id);
                }
            }
            Change::Rewrite(_) | Change::Return(_) => {
                self.release_operands(at);
                self.cut_off_blocks(at);
            }
            // The label and the branch to it.
            Change::Join(_) => print.gain += 2,
            _ => {}
        }
        Some(())
    }

    /// Kills the blocks that only a rewritten terminator led to.
    fn cut_off_blocks(&mut self, terminator: usize) -> Option<()> {
        let module = self.module;
        let (function, from) = module.block_at(terminator)?;
        let flow = module.flow(function);
        for target in module[terminator].targets() {
            let label = module.def_at(target)?;
            let first = function.block_at(label)?;
            let is_only_way = flow.predecessors[first]
                .iter()
                .all(|&other| other == from || flow.dominates(first, other));
            let named = flow.is_merge_or_continue(first).into();
            if !is_only_way || self.uses[label] > named {
                continue;
            }
            let lost =
                (first..function.blocks.len()).take_while(|&block| flow.dominates(first, block));
            let positions = lost.flat_map(|block| function.blocks[block].range.clone());
            positions
                .take(self.most)
                .for_each(|at| self.kill(at, false));
        }
        Some(())
    }

    /// Follows a death to what it takes along, and counts the instruction's names and decorations.
    fn bury(&mut self, at: usize, is_missed: bool) -> usize {
        let module = self.module;
        self.release_operands(at);
        if let Some(function) = module
            .function_at(at)
            .filter(|function| function.range.start == at)
        {
            function.range.clone().for_each(|at| self.kill(at, false));
        }
        let Some(id) = module[at].result else {
            return 0;
        };
        let has_stand_in = module[at].op() != Op::Function
            && module[at].ty.is_some_and(|ty| module.can_be_undef(ty));
        if is_missed && !has_stand_in && module[at].op() != Op::Label {
            module
                .strong_uses(id)
                .take(self.most)
                .for_each(|usage| self.kill(usage.at(), true));
        }
        let users = module.uses(id).iter().map(|usage| &module[usage.at()]);
        users
            .take_while(|user| user.result.is_none())
            .filter(|user| user.op().describes_target())
            .count()
    }

    fn release_operands(&mut self, at: usize) {
        let module = self.module;
        for (usage, id) in module.references(at) {
            if !module.is_weak(&module[at], usage.operand(), id) {
                self.release(id);
            }
        }
    }

    fn release(&mut self, id: Id) {
        let module = self.module;
        let Some(at) = module.def_at(id) else { return };
        self.add_uses(at, -1);
        let is_removable = || module[at].op() == Op::Function || module.is_pure(&module[at]);
        if self.uses[at] == 0 && self.sweep != Sweep::No && is_removable() {
            self.kill(at, false);
        }
    }

    fn kill(&mut self, at: usize, is_missed: bool) {
        if self.uses[at] > GONE / 2 {
            self.set_uses(at, GONE);
            self.dying.push((at, is_missed));
        }
    }

    fn add_uses(&mut self, at: usize, count: i32) {
        self.set_uses(at, self.uses[at] + count);
    }

    fn set_uses(&mut self, at: usize, uses: i32) {
        self.undo
            .push((at, std::mem::replace(&mut self.uses[at], uses)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::{self, Policy};
    use crate::passes::testing::assemble;

    #[test]
    fn the_guess_is_what_the_edit_removes() {
        let module = assemble(
            "OpName %a \"a\" --- %spare = OpUndef %float ---
            %kept = OpFAdd %float %spare %f1; %a = OpFNegate %float %f2; %b = OpFMul %float %a %a
            %c = OpFSub %float %b %kept; %d = OpFDiv %float %c %kept; OpReturn",
        );
        let at = |op| module.with_op(op).next().unwrap().1;
        let id = |op| at(op).result.unwrap();
        let mut footprints = Footprints::new(&module, 100);
        for (change, gains) in [
            (Change::Remove(at(Op::FSub).key), [5, 1]),
            (Change::replace(id(Op::FSub), id(Op::FMul)), [1, 1]),
            (
                Change::set_operand(at(Op::FSub), 0, id(Op::FNegate)),
                [1, 0],
            ),
        ] {
            let edit = Opportunity::from(change);
            for (sweep, gain) in [Sweep::Yes, Sweep::No].into_iter().zip(gains) {
                let edited = edit::apply(&module, [&edit], &Policy::default(), sweep);
                assert_eq!(module.len() - edited.len(), gain, "{edit:?}");
                assert_eq!(footprints.of(&edit, sweep).gain, gain, "{edit:?}");
            }
        }
    }
}
