//! One entry point of a module, and the variables that it uses.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::{PlanError, Stage};
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, Module, Version};

pub struct Shader {
    pub module: Analysis,
    pub model: ExecutionModel,
    /// The values of the integer and boolean constants, once specialised.
    pub integers: FxHashMap<Id, u64>,
    name: String,
    function: Id,
    variables: Vec<Variable>,
    /// What its code refers to.
    used: FxHashSet<Id>,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub id: Id,
    pub class: StorageClass,
    /// The type of what it holds.
    pub ty: Id,
}

impl Shader {
    /// Of the entry points, or of those called `name`, takes the first whose model is `preferred`,
    /// or else the first.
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
        let named = || (entries.iter()).filter(|entry| name.is_none_or(|name| entry.2 == name));
        let chosen = named().find(|entry| preferred(entry.0)).or(named().next());
        let chosen = chosen.ok_or_else(|| match name {
            Some(name) => PlanError::UnknownEntryPoint {
                name: name.to_owned(),
                known: entries.iter().map(|entry| entry.2.clone()).collect(),
            },
            None => PlanError::NoEntryPoint,
        });
        let (model, function, name, entry) = chosen?.clone();

        // Before SPIR-V 1.4 the entry point lists only inputs and outputs.
        let code = module
            .call_tree(function)
            .into_iter()
            .flat_map(|callee| callee.range.clone());
        let used: FxHashSet<_> = code.flat_map(|at| module[at].references()).collect();
        let globals = (used.iter().copied().chain(entry.references()))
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
            used,
        })
    }

    pub fn stage(&self) -> Stage {
        Stage {
            model: self.model,
            entry: self.name.clone(),
            words: self.module.to_words(),
            needs_full_subgroups: self.needs_full_subgroups(),
        }
    }

    /// Rule 10770 of Vulkan's runtime rules for SPIR-V.
    pub fn needs_full_subgroups(&self) -> bool {
        self.module.version < Version::minor(6)
            && self.workgroup_size().is_some()
            && (self.module.with_op(Op::TypeCooperativeMatrixKHR).next()).is_some()
    }

    /// The instructions of the entry point and of all that it calls.
    pub fn code(&self) -> impl Iterator<Item = &Instruction> {
        let functions = self.module.call_tree(self.function).into_iter();
        functions.flat_map(|function| &self.module.instructions[function.range.clone()])
    }

    /// Whether the code refers to it, and not just the entry point's list.
    pub fn uses(&self, variable: Variable) -> bool {
        self.used.contains(&variable.id)
    }

    pub fn integer(&self, constant: Option<Id>) -> Option<u64> {
        self.integers.get(&constant?).copied()
    }

    pub fn signed_integer(&self, constant: Option<Id>) -> Option<i64> {
        let ty = self.module.def(self.module.type_of(constant?)?)?;
        let (value, spare) = (self.integer(constant)?, 64 - ty.word(0)?);
        Some((value as i64) << spare >> spare)
    }

    /// The built-in constant overrides the execution modes.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        let module = &self.module;
        let built_in = module.globals().map(|(_, it)| it).find(|it| {
            let kind = || module.decoration_value(it.result?, None, Decoration::BuiltIn);
            it.op() != Op::Variable && kind() == Some(BuiltIn::WorkgroupSize as u32)
        });
        let value = |id| u32::try_from(self.integer(id)?).ok();
        let [x, y, z] = if let Some(constant) = built_in {
            [0, 1, 2].map(|index| match constant.op() {
                Op::ConstantComposite | Op::SpecConstantComposite => value(constant.id(index)),
                Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                    value(constant.id(0))
                }
                Op::ConstantNull => Some(0),
                _ => None,
            })
        } else if let Some(ids) = self
            .modes(Op::ExecutionModeId, ExecutionMode::LocalSizeId)
            .next()
        {
            [2, 3, 4].map(|index| value(ids.id(index)))
        } else {
            let literals = self
                .modes(Op::ExecutionMode, ExecutionMode::LocalSize)
                .next()?;
            [2, 3, 4].map(|index| literals.word(index))
        };
        Some([x?, y?, z?])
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
            self.modes(Op::ExecutionMode, mode)
                .next()?
                .word(2)
                .unwrap_or(0),
        )
    }

    pub fn modes(&self, op: Op, mode: ExecutionMode) -> impl Iterator<Item = &Instruction> {
        let modes = self.module.with_op(op).map(|(_, it)| it);
        modes.filter(move |it| it.id(0) == Some(self.function) && it.word(1) == Some(mode as u32))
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

    /// Whether the code reaches the output. A block of built-ins lists some that it never does.
    pub fn writes_built_in(&self, built_in: BuiltIn) -> bool {
        let is_it = |id, member| {
            self.module
                .decoration_value(id, member, Decoration::BuiltIn)
                == Some(built_in as u32)
        };
        let reaches_member = |variable: Variable, user: &Instruction| match user.op() {
            Op::AccessChain | Op::InBoundsAccessChain => (self.integer(user.id(1)))
                .is_some_and(|member| is_it(variable.ty, Some(member as u32))),
            Op::Store => (0..self.module.part_count(variable.ty).unwrap_or(0).min(8))
                .any(|member| is_it(variable.ty, Some(member))),
            _ => false,
        };
        let mut outputs = self
            .variables(StorageClass::Output)
            .filter(|it| self.uses(*it));
        outputs.any(|it| {
            is_it(it.id, None)
                || self
                    .module
                    .users(it.id)
                    .any(|user| reaches_member(it, user))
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
