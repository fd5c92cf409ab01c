//! One entry point of a module, and the variables that it uses.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::{PlanError, Stage};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, Module};

pub struct Shader {
    pub module: Analysis,
    pub model: ExecutionModel,
    /// The values of the integer and boolean constants, once specialised.
    pub integers: FxHashMap<Id, u64>,
    name: String,
    function: Id,
    variables: Vec<Variable>,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub id: Id,
    pub class: StorageClass,
    /// The type of what it holds.
    pub ty: Id,
}

impl Shader {
    /// Takes the entry point called `name`, or else the first whose model is `preferred`, or else
    /// the first.
    pub fn new(
        words: &[u32],
        name: Option<&str>,
        preferred: impl Fn(ExecutionModel) -> bool,
    ) -> Result<Self, PlanError> {
        let module = Analysis::new(Module::from_words(words)?);
        let entries = module.entry_points().filter_map(|(_, entry)| {
            let model = ExecutionModel::from_u32(entry.word(0)?)?;
            Some((model, entry.id(1)?, entry.text()?, entry))
        });
        let entries: Vec<_> = entries.collect();
        let chosen = match name {
            Some(name) => entries.iter().find(|entry| entry.2 == name).ok_or_else(|| {
                PlanError::UnknownEntryPoint {
                    name: name.to_owned(),
                    known: entries.iter().map(|entry| entry.2.clone()).collect(),
                }
            }),
            None => (entries.iter().find(|entry| preferred(entry.0)))
                .or(entries.first())
                .ok_or(PlanError::NoEntryPoint),
        };
        let (model, function, name, entry) = chosen?.clone();

        // Before SPIR-V 1.4 the entry point lists only inputs and outputs.
        let code = module
            .call_tree(function)
            .into_iter()
            .flat_map(|callee| callee.range.clone());
        let used = code
            .flat_map(|at| module[at].references())
            .chain(entry.references());
        let globals = used
            .filter_map(|id| module.def_at(id))
            .filter(|&at| at < module.globals_end());
        let variables = BTreeSet::from_iter(globals).into_iter().filter_map(|at| {
            let variable = &module[at];
            let ty = match variable.op() {
                Op::Variable => module.pointee(variable.ty?)?,
                Op::UntypedVariableKHR => variable.id(1)?,
                _ => return None,
            };
            let class = StorageClass::from_u32(variable.word(0)?)?;
            Some(Variable {
                id: variable.result?,
                class,
                ty,
            })
        });
        let variables = variables.collect();
        Ok(Self {
            module,
            model,
            integers: FxHashMap::default(),
            name,
            function,
            variables,
        })
    }

    pub fn stage(&self) -> Stage {
        Stage {
            model: self.model,
            entry: self.name.clone(),
            words: self.module.to_words(),
        }
    }

    pub fn variables(&self, class: StorageClass) -> impl Iterator<Item = Variable> + '_ {
        self.variables
            .iter()
            .copied()
            .filter(move |variable| variable.class == class)
    }

    /// The first parameter of an execution mode, or 0 if it takes none.
    pub fn mode(&self, mode: ExecutionMode) -> Option<u32> {
        Some(
            self.mode_instruction(Op::ExecutionMode, mode)?
                .word(2)
                .unwrap_or(0),
        )
    }

    pub fn mode_instruction(&self, op: Op, mode: ExecutionMode) -> Option<&Instruction> {
        let mut modes = self.module.with_op(op).map(|(_, it)| it);
        modes.find(|it| it.id(0) == Some(self.function) && it.word(1) == Some(mode as u32))
    }

    pub fn has_mode(&self, mode: ExecutionMode) -> bool {
        self.mode(mode).is_some()
    }

    pub fn has_built_in(&self, class: StorageClass, built_in: BuiltIn) -> bool {
        self.variables(class).any(|variable| {
            let mut all = [variable.id, variable.ty]
                .into_iter()
                .flat_map(|id| self.module.decorations(id));
            all.any(|it| {
                it.kind() == Some(Decoration::BuiltIn)
                    && it.parameters().first().map(|word| word.word()) == Some(built_in as u32)
            })
        })
    }

    pub fn array_length(&self, array: Id) -> Result<u32, PlanError> {
        let length = || {
            (*self.integers.get(&self.module.def(array)?.id(1)?)?)
                .try_into()
                .ok()
        };
        length().ok_or(PlanError::UnknownLength(array.0))
    }

    /// A part of a type. Unless it is a pointer it has to be defined first, so that
    /// a walk down the parts ends.
    pub fn part(&self, ty: Id, index: usize) -> Option<Id> {
        let part = self.module.def(ty)?.id(index)?;
        let comes_first = self.module.def_at(part)? < self.module.def_at(ty)?;
        (comes_first || self.module.is_pointer_type(part)).then_some(part)
    }

    /// The type inside any arrays, and how many there are of it: `None` in a runtime array.
    pub fn elements(&self, variable: Variable) -> Result<(Id, Option<u32>), PlanError> {
        let (mut ty, mut count) = (variable.ty, Some(1u32));
        loop {
            count = match self.module.op_of(ty) {
                Some(Op::TypeArray) => {
                    let length = self.array_length(ty)?;
                    count.map(|count| count.saturating_mul(length))
                }
                Some(Op::TypeRuntimeArray) => None,
                _ => return Ok((ty, count)),
            };
            ty = self.part(ty, 0).ok_or(variable.unsupported())?;
        }
    }
}

impl Variable {
    pub fn unsupported(self) -> PlanError {
        PlanError::UnsupportedType(self.id.0)
    }
}
