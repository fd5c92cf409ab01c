//! Where functions and their blocks lie.

use std::ops::Range;
use std::sync::OnceLock;

use spirv::Op;

use super::{Analysis, Flow};
use crate::ir::{Id, Instruction, OpExt};

pub struct Function {
    pub id: Id,
    /// From `OpFunction` to `OpFunctionEnd`, both included.
    pub range: Range<usize>,
    /// The positions of the `OpFunctionParameter`s.
    pub parameters: Vec<usize>,
    /// In module order. A declaration has none.
    pub blocks: Vec<Block>,
    flow: OnceLock<Flow>,
}

pub struct Block {
    pub label: Id,
    /// From the label to the terminator, both included.
    pub range: Range<usize>,
    /// The position of the `OpSelectionMerge` or `OpLoopMerge`.
    pub merge: Option<usize>,
}

impl Block {
    pub fn terminator(&self) -> usize {
        self.range.end - 1
    }

    /// Everything between the label and the merge instruction or terminator.
    pub fn body(&self) -> Range<usize> {
        self.range.start + 1..self.merge.unwrap_or(self.terminator())
    }
}

impl Function {
    /// The index of the block that holds a position.
    pub fn block_at(&self, at: usize) -> Option<usize> {
        let index = self.blocks.partition_point(|block| block.range.end <= at);
        self.blocks.get(index)?.range.contains(&at).then_some(index)
    }
}

/// Functions and blocks that lack their end are left out, so every range is well formed.
fn find_functions(module: &Analysis) -> Vec<Function> {
    let mut functions = Vec::new();
    let (mut function, mut block) = (None::<Function>, None::<Block>);
    for (at, instruction) in module.iter() {
        match (instruction.op(), instruction.result, &mut function) {
            (Op::Function, Some(id), _) => {
                let (parameters, blocks, flow) = Default::default();
                function = Some(Function {
                    id,
                    range: at..at,
                    parameters,
                    blocks,
                    flow,
                });
                block = None;
            }
            (Op::FunctionParameter, _, Some(function)) => function.parameters.push(at),
            (Op::Label, Some(label), _) => {
                block = Some(Block {
                    label,
                    range: at..at,
                    merge: None,
                })
            }
            (Op::FunctionEnd, _, Some(open)) => {
                open.range.end = at + 1;
                functions.extend(function.take());
            }
            (op, _, Some(function)) if op.is_terminator() => {
                function.blocks.extend(block.take().map(|block| Block {
                    range: block.range.start..at + 1,
                    ..block
                }));
            }
            (op, ..) if op.is_merge() => block.iter_mut().for_each(|open| open.merge = Some(at)),
            _ => {}
        }
    }
    functions
}

impl Analysis {
    pub fn functions(&self) -> &[Function] {
        self.functions.get_or_init(|| find_functions(self))
    }

    /// The function that holds a position.
    pub fn function_at(&self, at: usize) -> Option<&Function> {
        let functions = self.functions();
        let index = functions.partition_point(|function| function.range.end <= at);
        functions
            .get(index)
            .filter(|function| function.range.contains(&at))
    }

    pub fn function(&self, id: Id) -> Option<&Function> {
        self.function_at(self.def_at(id)?)
            .filter(|function| function.id == id)
    }

    /// The function and the index of the block that hold a position.
    pub fn block_at(&self, at: usize) -> Option<(&Function, usize)> {
        let function = self.function_at(at)?;
        Some((function, function.block_at(at)?))
    }

    /// Every block with its function and its index there.
    pub fn blocks(&self) -> impl Iterator<Item = (&Function, usize, &Block)> {
        self.functions().iter().flat_map(|function| {
            function
                .blocks
                .iter()
                .enumerate()
                .map(move |(index, block)| (function, index, block))
        })
    }

    /// Every instruction in a block, except labels and merge instructions.
    pub fn code(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        self.blocks()
            .flat_map(|(_, _, block)| block.body().chain([block.terminator()]))
            .map(|at| (at, &self[at]))
    }

    pub fn flow<'a>(&'a self, function: &'a Function) -> &'a Flow {
        function.flow.get_or_init(|| Flow::new(self, function))
    }

    /// Whether the instruction at `at` may use `id`: it is a global or its definition dominates.
    pub fn is_available(&self, id: Id, at: usize) -> bool {
        let Some(def) = self.def_at(id) else {
            return false;
        };
        let Some(home) = self.function_at(def).filter(|home| home.id != id) else {
            return true;
        };
        match (home.block_at(def), home.block_at(at)) {
            (None, _) => home.range.contains(&at),
            (Some(_), None) => false,
            (Some(from), Some(to)) => {
                let flow = || self.flow(home);
                def < at && (from == to || !flow().is_reachable(to) || flow().dominates(from, to))
            }
        }
    }
}
