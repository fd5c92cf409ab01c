//! Functions, blocks and the edges between them.

use rustc_hash::FxHashMap;
use spirv::Op;

use super::entry::{Entry, is_remark};
use super::{Decoded, Decoder, Malformed, Refusal, Value, require};
use crate::analysis::Function;
use crate::interpreter::program::{Action, Construct, Edge, Pure, Span};
use crate::interpreter::scalar::Kind;
use crate::ir::{Id, Instruction};

/// What is needed to join blocks that are decoded one at a time.
#[derive(Default)]
pub struct Links {
    /// The first step of each block.
    starts: FxHashMap<Id, u32>,
    /// The label that each edge leads to.
    targets: Vec<Id>,
    edges: FxHashMap<(Id, Id), u32>,
    /// The positions of each merge instruction and of its terminator.
    merges: Vec<(usize, usize)>,
}

/// The block in hand.
#[derive(Clone, Copy)]
pub struct Within<'a> {
    pub function: &'a Function,
    pub label: Id,
}

impl Decoder<'_> {
    pub(super) fn functions(&mut self, entry: &Entry) -> Decoded {
        // Phis and calls refer forwards. A function's own registers hold what it returns.
        for at in entry.functions.iter().flat_map(|it| it.range.clone()) {
            let instruction = self.visit(at)?;
            if instruction.ty.is_some() && !is_remark(self.module, instruction) {
                self.define(instruction)?;
            }
        }
        let main = entry.functions[0];
        self.visit(main.range.start)?;
        require(main.parameters.is_empty())?;
        self.enter(main, Vec::new())?;
        self.emit(Span::default(), Action::End);

        for function in &entry.functions {
            self.blocks(function)?;
        }
        for (edge, label) in self.program.edges.iter_mut().zip(&self.links.targets) {
            edge.target = *self.links.starts.get(label).ok_or(Malformed)?;
        }
        for &(at, terminator) in &self.links.merges {
            let start = |index| self.links.starts.get(&self.module[at].id(index)?).copied();
            let construct = Construct {
                merge: start(0).ok_or(Malformed)?,
                continues: start(1),
            };
            self.program.constructs.insert(terminator as u32, construct);
        }
        Ok(())
    }

    fn blocks(&mut self, function: &Function) -> Decoded {
        let module = self.module;
        let loop_merge = |merge: Option<usize>| {
            let merge = &module[merge?];
            merge.id(0).filter(|_| merge.op() == Op::LoopMerge)
        };
        let headers: FxHashMap<Id, usize> = (function.blocks.iter())
            .filter_map(|block| Some((loop_merge(block.merge)?, block.range.start)))
            .collect();
        for block in &function.blocks {
            let label = block.label;
            self.visit(block.range.start)?;
            (self.links.merges).extend(block.merge.map(|at| (at, block.terminator())));
            (self.links.starts).insert(label, self.program.steps.len() as u32);
            let leave = (headers.get(&label)).map(|&header| Action::LeaveLoop(header as u32));
            let iterate = loop_merge(block.merge).map(|_| Action::Iterate);
            if leave.is_none() && iterate.is_none() {
                self.emit(Span::default(), Action::Nothing);
            }
            for action in leave.into_iter().chain(iterate) {
                self.emit(Span::default(), action);
            }
            self.show(Span::default());
            for &at in function
                .parameters
                .iter()
                .filter(|_| label == function.blocks[0].label)
            {
                let id = self.visit(at)?.result;
                let parameter = self.value(id)?;
                if self.types.pointer(parameter.ty).is_err() {
                    self.relax(parameter, self.is_relaxed(id))?;
                    self.emit(Span::default(), Action::Nothing);
                    self.show(parameter.span);
                }
            }
            for at in block.range.clone().skip(1) {
                let instruction = self.visit(at)?;
                self.instruction(instruction, Within { function, label })?;
            }
        }
        Ok(())
    }

    fn add_edge(&mut self, label: Id, moves: Vec<(Span, u32)>) -> u32 {
        self.links.targets.push(label);
        self.program.edges.push(Edge { target: 0, moves });
        self.program.edges.len() as u32 - 1
    }

    fn edge(&mut self, from: Option<Id>, to: Option<Id>, function: &Function) -> Decoded<u32> {
        let ends = from.zip(to).ok_or(Malformed)?;
        if let Some(&edge) = self.links.edges.get(&ends) {
            return Ok(edge);
        }
        let at = self.module.def_at(ends.1).ok_or(Malformed)?;
        require(
            function
                .block_at(at)
                .is_some_and(|it| function.blocks[it].label == ends.1),
        )?;
        let edge = self.add_edge(ends.1, Vec::new());
        self.links.edges.insert(ends, edge);
        Ok(edge)
    }

    /// Edges write to a stand-by, since one phi may take the old value of another.
    pub(super) fn phi(&mut self, phi: &Instruction, result: Value, within: Within) -> Decoded {
        let incoming = self.allocate(result.span.len)?;
        for index in (0..phi.operands.len()).step_by(2) {
            let value = self.moved(phi.id(index), result.ty)?;
            let edge = self.edge(phi.id(index + 1), Some(within.label), within.function)?;
            let moves = &mut self.program.edges[edge as usize].moves;
            if value.len > 0 && moves.last().is_none_or(|last| last.1 != incoming.start) {
                moves.push((value, incoming.start));
            }
        }
        self.emit(result.span, Action::Pure(Pure::Copy(incoming)));
        Ok(())
    }

    fn enter(&mut self, callee: &Function, moves: Vec<(Span, u32)>) -> Decoded {
        let imported = || Refusal::unsupported("functions without a body");
        let edge = self.add_edge(callee.blocks.first().ok_or_else(imported)?.label, moves);
        self.emit(Span::default(), Action::Call(edge));
        Ok(())
    }

    pub(super) fn call(&mut self, call: &Instruction, result: Value) -> Decoded {
        let callee = self.module.callee(self.at as usize).ok_or(Malformed)?;
        require(callee.parameters.len() + 1 == call.operands.len())?;
        let moves = callee.parameters.iter().enumerate().map(|(index, &at)| {
            let parameter = self.value(self.module[at].result)?;
            Ok((
                self.moved(call.id(index + 1), parameter.ty)?,
                parameter.span.start,
            ))
        });
        self.enter(callee, moves.collect::<Decoded<_>>()?)?;
        let returned = self.moved(Some(callee.id), result.ty)?;
        self.emit(result.span, Action::Pure(Pure::Copy(returned)));
        Ok(())
    }

    pub(super) fn terminator(&mut self, it: &Instruction, within: Within) -> Decoded {
        let edge =
            |this: &mut Self, index| this.edge(Some(within.label), it.id(index), within.function);
        let action = match it.op() {
            Op::Branch => Action::Jump(edge(self, 0)?),
            Op::BranchConditional => {
                let condition = self.operand(it, 0)?;
                self.types.lanes_of(condition.ty, Kind::Bool)?;
                Action::Branch {
                    condition: condition.span.start,
                    then: edge(self, 1)?,
                    otherwise: edge(self, 2)?,
                }
            }
            Op::Switch => {
                let selector = self.operand(it, 0)?;
                let bits = self.types.lanes_of(selector.ty, Kind::Int)?.bits;
                let (words, mut cases) = (usize::from(bits.div_ceil(32)), Vec::new());
                for first in (2..it.operands.len()).step_by(words + 1) {
                    let target = edge(self, first + words)?;
                    let literal = it.operands[first..first + words].iter();
                    let value = literal.rfold(0, |high, low| high << 32 | u64::from(low.word()));
                    cases.push((value & u64::MAX >> (64 - bits), target));
                }
                cases.sort_unstable();
                Action::Switch {
                    selector: selector.span.start,
                    default: edge(self, 1)?,
                    cases: cases.into(),
                }
            }
            Op::Return => Action::Return,
            Op::ReturnValue => {
                let returned = self.value(Some(within.function.id))?;
                let value = self.moved(it.id(0), returned.ty)?;
                self.emit(returned.span, Action::Pure(Pure::Copy(value)));
                Action::Return
            }
            Op::Unreachable => Action::Unreachable,
            Op::Kill | Op::TerminateInvocation if self.is_fragment() => Action::Kill,
            _ => return Err(Refusal::of(it)),
        };
        self.emit(Span::default(), action);
        Ok(())
    }
}
