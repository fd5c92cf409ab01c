//! What a value depended on in a run.
//!
//! Unlike liveness this follows pointers into calls, and leaves out what came too late to matter.
//! It need not be sound, since the gate runs every candidate.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op;

use crate::analysis::{Analysis, Function};
use crate::interpreter::Trace;
use crate::ir::{Id, Instruction, OpExt};

pub struct Dependence<'a> {
    module: &'a Analysis,
    trace: &'a Trace,
    /// By variable, the positions of what wrote to it.
    writers: FxHashMap<Id, Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Need {
    /// The instruction runs as it did.
    Runs(usize),
    /// It also gives the result that it gave.
    Result(usize),
    /// The function that starts here is called as it was.
    Function(usize),
}

/// The pointer through which an instruction writes.
pub fn written(writer: &Instruction) -> Option<Id> {
    let op = writer.op();
    let writes =
        matches!(op, Op::Store | Op::CopyMemory) || (Op::AtomicStore..=Op::AtomicXor).contains(&op);
    writer.id(0).filter(|_| writes)
}

impl<'a> Dependence<'a> {
    pub fn new(module: &'a Analysis, trace: &'a Trace) -> Self {
        let mut all = Self {
            module,
            trace,
            writers: FxHashMap::default(),
        };
        for (at, writer) in module.code().filter(|&(at, _)| trace.ran(at)) {
            for variable in written(writer).map_or(Vec::new(), |pointer| all.variables(pointer)) {
                all.writers.entry(variable).or_default().push(at);
            }
        }
        all
    }

    /// The writes and calls that the result at `goal` does without.
    pub fn spared_by(&self, goal: usize) -> impl Iterator<Item = &'a Instruction> {
        let (mut needed, mut open) = (FxHashSet::default(), vec![Need::Result(goal)]);
        while let Some(need) = open.pop() {
            if needed.insert(need) {
                self.follow(need, goal, &mut open);
            }
        }
        let effects = self
            .module
            .code()
            .filter(|(_, each)| each.op() == Op::FunctionCall || written(each).is_some());
        effects
            .filter(move |&(at, _)| !needed.contains(&Need::Runs(at)))
            .map(|(_, each)| each)
    }

    fn follow(&self, need: Need, goal: usize, open: &mut Vec<Need>) -> Option<()> {
        let (module, trace) = (self.module, self.trace);
        let in_time = |at: &usize| trace.may_precede(*at, goal);
        let ends = |function: &'a Function| function.blocks.iter().map(|block| block.terminator());
        match need {
            Need::Function(start) => {
                let function = module.function_at(start)?;
                open.extend(
                    module
                        .strong_uses(function.id)
                        .map(|call| call.at())
                        .filter(in_time)
                        .map(Need::Runs),
                );
                open.extend(
                    ends(function)
                        .filter(|&at| module[at].targets().next().is_none())
                        .map(Need::Runs),
                );
            }
            Need::Runs(at) => {
                let (function, block) = module.block_at(at)?;
                let flow = module.flow(function);
                let header = flow
                    .is_loop_header(block)
                    .then_some(block)
                    .or(flow.enclosing[block]);
                let exits = header
                    .into_iter()
                    .flat_map(|header| [flow.merge_of[header], flow.continue_of[header]]);
                let deciders = exits
                    .flatten()
                    .flat_map(|exit| &flow.predecessors[exit])
                    .copied()
                    .chain(header)
                    .chain(flow.enclosing[block]);
                open.extend(deciders.map(|block| Need::Runs(function.blocks[block].terminator())));
                open.push(Need::Function(function.range.start));
                if module[at].op().is_terminator() && module[at].op() != Op::ReturnValue {
                    open.push(Need::Result(at));
                }
            }
            Need::Result(at) => {
                let user = &module[at];
                open.push(Need::Runs(at));
                if let Some(callee) = module.callee(at) {
                    open.extend(ends(callee).map(Need::Result));
                    return Some(());
                }
                let arguments = self
                    .arguments(at)
                    .filter(|(call, _)| in_time(call))
                    .map(|(_, id)| id);
                for def in user
                    .ids()
                    .map(|(_, id)| id)
                    .chain(arguments)
                    .filter_map(|id| module.def_at(id))
                {
                    match module
                        .block_at(def)
                        .filter(|_| module[def].op() == Op::Label)
                    {
                        Some((function, from)) if user.op() == Op::Phi => {
                            open.push(Need::Runs(function.blocks[from].terminator()))
                        }
                        Some(_) => {}
                        None => open.push(Need::Result(def)),
                    }
                }
                let read = match user.op() {
                    Op::CopyMemory => user.id(1),
                    Op::Load | Op::AtomicLoad => user.id(0),
                    _ => written(user).filter(|_| user.result.is_some()),
                };
                for variable in self.variables(read?) {
                    let writers = self.writers.get(&variable).into_iter().flatten().copied();
                    open.extend(
                        writers
                            .filter(|write| in_time(write) && trace.may_precede(*write, at))
                            .map(Need::Result),
                    );
                }
            }
        }
        Some(())
    }

    /// If `at` is a parameter, each call with what it passes.
    fn arguments(&self, at: usize) -> impl Iterator<Item = (usize, Id)> {
        let module = self.module;
        let place = module
            .function_at(at)
            .and_then(|function| Some((function.id, function.parameters.binary_search(&at).ok()?)));
        place.into_iter().flat_map(move |(function, index)| {
            module
                .strong_uses(function)
                .filter_map(move |call| Some((call.at(), module[call.at()].id(index + 1)?)))
        })
    }

    /// What a pointer may lead into, and the parameters on the way there.
    fn variables(&self, pointer: Id) -> Vec<Id> {
        let (mut found, mut done) = (vec![self.module.base_pointer(pointer)], 0);
        while let Some(&base) = found.get(done) {
            for (_, argument) in self
                .module
                .def_at(base)
                .into_iter()
                .flat_map(|at| self.arguments(at))
            {
                let base = self.module.base_pointer(argument);
                found.extend((!found.contains(&base)).then_some(base));
            }
            done += 1;
        }
        found
    }
}
