//! All that an instruction's validity can depend on, as a number that is the same under any ids.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use spirv::Op;

use crate::analysis::Analysis;
use crate::ir::{Id, Instruction, OpExt, Operand};

/// A type, constant or global variable counts with all that it is made of, and any other value
/// only with its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Outline(u64);

pub struct Outlines<'a> {
    module: &'a Analysis,
    globals: Vec<Outline>,
}

impl<'a> Outlines<'a> {
    pub fn new(module: &'a Analysis) -> Self {
        let mut outlines = Outlines {
            module,
            globals: Vec::new(),
        };
        for (_, global) in module.globals() {
            outlines.globals.push(outlines.of(global));
        }
        outlines
    }

    pub fn of(&self, instruction: &Instruction) -> Outline {
        let mut hasher = FxHasher::default();
        let ty = instruction.ty.map(|ty| self.of_id(ty));
        (instruction.opcode, ty).hash(&mut hasher);
        for &operand in &instruction.operands {
            match operand {
                Operand::Id(id) => self.of_id(id).hash(&mut hasher),
                Operand::Opaque(word) => (word, self.of_id(Id(word))).hash(&mut hasher),
                _ => operand.word().hash(&mut hasher),
            }
        }
        if let Some(id) = instruction.result {
            for decoration in self.module.decorations(id) {
                let parameters = decoration.parameters().iter();
                let literals = parameters.filter(|it| it.id().is_none());
                (decoration.member, decoration.kind()).hash(&mut hasher);
                literals.for_each(|it| it.word().hash(&mut hasher));
            }
            let first_user = self.module.uses(id).first().map(|it| &self.module[it.at()]);
            (first_user.is_some_and(|it| it.op() == Op::EntryPoint)).hash(&mut hasher);
        }
        Outline(hasher.finish())
    }

    fn of_id(&self, id: Id) -> Option<Outline> {
        let global = |id| self.globals.get(self.module.def_at(id)?).copied();
        let def = self.module.def(id)?;
        let is_pointer = || def.ty.is_some_and(|ty| self.module.is_pointer_type(ty));
        match def.op() {
            Op::Function => global(def.id(1)?),
            Op::Undef if is_pointer() => None,
            Op::Undef => global(def.ty?),
            op if op.declares_type() => global(id),
            _ => global(id).or_else(|| global(def.ty?)),
        }
    }
}
