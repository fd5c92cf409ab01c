//! Turns an entry point into a [`Program`], or says why it cannot be run.
//!
//! Operands are checked against their types here, so that no step can leave its registers.

mod access;
mod code;
mod composites;
mod concurrency;
mod constants;
mod entry;
mod flow;
mod images;
mod interface;
mod layout;
mod operations;
mod precision;
mod refusal;
mod subgroups;
mod types;
mod variables;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirv::{Capability, MemoryModel, Op};

use super::images::ImageOperation;
use super::program::{Action, Field, Program, Pure, SCALAR_LIMIT, Source, Span, Stage, Step};
use super::pure::undefined;
use super::scalar::Scalar;
use super::{Stop, Undefined};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, OpExt};
use crate::pipeline::Inputs;
use entry::Entry;
use layout::Placed;
use refusal::Refusal::{self, Malformed};
use types::{Ty, Types};

type Decoded<T = ()> = Result<T, Refusal>;

struct Decoder<'a> {
    module: &'a Analysis,
    inputs: &'a Inputs,
    program: Program,
    types: Types,
    values: FxHashMap<Id, Value>,
    /// For the pointers that know more of their target than their type does.
    targets: FxHashMap<Id, access::Target>,
    fields: FxHashMap<Placed, Rc<[Field]>>,
    buffers: FxHashMap<Source, variables::Bound>,
    links: flow::Links,
    atomics: u32,
    has_vulkan_memory_model: bool,
    has_descriptor_arrays: bool,
    /// The ids of the buffers that have an address, in order. They have the first views.
    addressed: Vec<u32>,
    /// How many more parts of types may be walked.
    fuel: usize,
    /// The position of the instruction in hand.
    at: u32,
}

#[derive(Clone, Copy)]
struct Value {
    span: Span,
    ty: Ty,
}

pub fn decode(module: &Analysis, inputs: &Inputs) -> Result<Program, Stop> {
    let entry = Entry::find(module, inputs)?;
    let mut decoder = Decoder {
        module,
        inputs,
        program: Program {
            stage: entry.stage,
            granule: 8,
            ..Program::default()
        },
        types: Types::default(),
        values: FxHashMap::default(),
        targets: FxHashMap::default(),
        fields: FxHashMap::default(),
        buffers: FxHashMap::default(),
        links: flow::Links::default(),
        atomics: 0,
        has_vulkan_memory_model: (module.with_op(Op::MemoryModel).next())
            .is_some_and(|(_, model)| model.word(1) == Some(MemoryModel::Vulkan as u32)),
        has_descriptor_arrays: false,
        addressed: (inputs.addressed().into_iter())
            .filter(|_| module.declares(Capability::PhysicalStorageBufferAddresses))
            .collect(),
        fuel: SCALAR_LIMIT,
        at: 0,
    };
    match decoder.all(&entry) {
        Ok(()) => Ok(decoder.program),
        Err(refusal) => Err(refusal.explain(module, inputs, decoder.at as usize)),
    }
}

impl<'a> Decoder<'a> {
    fn all(&mut self, entry: &Entry) -> Decoded {
        self.addressed_buffers()?;
        for &at in &entry.globals {
            let global = self.visit(at)?;
            match global.op() {
                Op::Variable => self.global_variable(global)?,
                op if op.declares_type() => self.declare_type(global)?,
                _ => self.constant(global)?,
            }
        }
        self.execution_modes(entry)?;
        self.functions(entry)
    }

    fn visit(&mut self, at: usize) -> Decoded<&'a Instruction> {
        self.at = at as u32;
        let instruction = &self.module[at];
        match instruction.result {
            Some(id) if self.module.def_at(id) != Some(at) => Err(Malformed),
            _ => Ok(instruction),
        }
    }

    fn is_fragment(&self) -> bool {
        self.program.stage == Stage::Fragment
    }

    fn burn(&mut self, parts: usize) -> Decoded {
        self.fuel = self.fuel.checked_sub(parts).ok_or(Refusal::TooLarge)?;
        Ok(())
    }

    fn allocate(&mut self, len: u32) -> Decoded<Span> {
        let unset = undefined(self.at, Undefined::Uninitialised);
        grow(&mut self.program.registers, len, unset)
    }

    fn temporary(&mut self, ty: Ty) -> Decoded<Value> {
        let span = self.allocate(self.types[ty].scalars)?;
        Ok(Value { span, ty })
    }

    /// A register that always holds `value`.
    fn literal(&mut self, value: Scalar) -> Decoded<Span> {
        grow(&mut self.program.registers, 1, value)
    }

    /// Gives an instruction's result its registers.
    fn define(&mut self, instruction: &Instruction) -> Decoded<Value> {
        let value = self.temporary(self.types.named(instruction.ty)?)?;
        (self.values).insert(instruction.result.ok_or(Malformed)?, value);
        Ok(value)
    }

    fn value(&self, id: Option<Id>) -> Decoded<Value> {
        id.and_then(|id| self.values.get(&id).copied())
            .ok_or(Malformed)
    }

    fn operand(&self, instruction: &Instruction, index: usize) -> Decoded<Value> {
        self.value(instruction.id(index))
    }

    /// A value that is moved to a place of type `ty`.
    fn moved(&self, id: Option<Id>, ty: Ty) -> Decoded<Span> {
        let value = self.value(id)?;
        if id.is_some_and(|id| self.targets.get(&id).is_some_and(|it| it.matrix.is_some())) {
            return Err(Refusal::unsupported("variable pointers into matrices"));
        }
        require(self.types.are_alike(value.ty, ty))?;
        Ok(value.span)
    }

    fn emit(&mut self, result: Span, action: Action) {
        let work = match &action {
            Action::Store { value, .. } => value.len,
            Action::Disturb { gaps, .. } => gaps
                .iter()
                .map(|it| it.len() as u32)
                .fold(0, u32::saturating_add),
            Action::Image(access)
                if matches!(
                    access.operation,
                    ImageOperation::Sample | ImageOperation::Gather(_)
                ) =>
            {
                images::SAMPLING_WORK
            }
            Action::Call(edge) => {
                let moves = &self.program.edges[*edge as usize].moves;
                moves.iter().map(|(from, _)| from.len + 1).sum()
            }
            Action::Pure(Pure::Chain(chain)) => chain.indices.len() as u32,
            _ => result.len,
        };
        self.program.chooses |= matches!(
            action,
            Action::Branch { .. } | Action::Switch { .. } | Action::Pure(Pure::Select { .. })
        );
        let is_collective = matches!(action, Action::Collective(_) | Action::SubgroupBarrier(_));
        self.program.is_in_lockstep |= is_collective && !self.is_fragment();
        self.program.steps.push(Step {
            at: self.at,
            cost: 1 + work / 5,
            result,
            shown: None,
            action,
        });
    }
}

fn grow(scalars: &mut Vec<Scalar>, len: u32, value: Scalar) -> Decoded<Span> {
    let start = scalars.len();
    // A quad holds four sets of registers.
    if len as usize > SCALAR_LIMIT / 4 - start {
        return Err(Refusal::TooLarge);
    }
    scalars.resize(start + len as usize, value);
    let start = start as u32;
    Ok(Span { start, len })
}

fn require(condition: bool) -> Decoded {
    condition.then_some(()).ok_or(Malformed)
}
