//! Adds code that stores values to an output.

use spirv::{Op, StorageClass};

use super::Value;
use super::patch::Patch;
use crate::analysis::Leaf;
use crate::ir::{Id, Instruction, Key, Operand};

/// A scalar in an output.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outlet {
    pub pointer: Id,
    pub leaf: Leaf,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Emission {
    pub before: Key,
    pub value: Id,
    /// If there are any, `value` is computed anew, with these scalars for these operands.
    pub operands: Vec<(usize, Vec<u64>)>,
    /// Whether its floats are the same bits on every driver.
    pub is_exact: bool,
    /// Whether it is mixed into what the outlets hold, so that every execution leaves a mark.
    pub accumulates: bool,
    /// One for each of its first scalars.
    pub outlets: Vec<Outlet>,
}

pub fn emit(patch: &mut Patch, emission: &Emission) -> Option<()> {
    let module = patch.module;
    let source = module.def(emission.value)?;
    let mut code = Code {
        before: module.position(emission.before)?,
        patch,
    };
    let mut value = emission.value;
    if !emission.operands.is_empty() {
        let mut operands = source.operands.clone();
        for (index, scalars) in &emission.operands {
            let ty = module.type_of(source.id(*index)?)?;
            operands[*index] = Operand::Id(code.patch.constant(ty, scalars)?);
        }
        value = code.add(source.op(), source.ty?, operands);
    }
    let lanes = module.leaves(source.ty?, emission.outlets.len());
    for (lane, outlet) in lanes.iter().zip(&emission.outlets) {
        let mut scalar = value;
        if !lane.path.is_empty() {
            let path = lane.path.iter().map(|&index| Operand::Literal(index));
            let operands = [Operand::Id(value)].into_iter().chain(path);
            scalar = code.add(Op::CompositeExtract, lane.ty, operands);
        }
        let class = module
            .def(module.type_of(outlet.pointer)?)?
            .storage_class()?;
        let keeps_bits = emission.is_exact && class != StorageClass::Output;
        let mut scalar = code.convert(scalar, lane.ty, outlet.leaf.ty, keeps_bits)?;
        let pointer = code.pointer(outlet, class)?;
        if emission.accumulates {
            scalar = code.mix(pointer, scalar, outlet.leaf.ty)?;
        }
        code.store(pointer, scalar);
    }
    Some(())
}

/// Stores zero to a variable.
pub fn clear(patch: &mut Patch, variable: Id, before: Key) -> Option<()> {
    let module = patch.module;
    let zero = patch.value(Value::Zero(module.pointee(module.type_of(variable)?)?))?;
    Code {
        before: module.position(before)?,
        patch,
    }
    .store(variable, zero);
    Some(())
}

struct Code<'p, 'a> {
    patch: &'p mut Patch<'a>,
    before: usize,
}

impl Code<'_, '_> {
    fn add(&mut self, op: Op, ty: Id, operands: impl IntoIterator<Item = Operand>) -> Id {
        let id = self.patch.fresh_id();
        self.patch.insert(
            self.before,
            Instruction::new(op, Some(ty), Some(id), operands),
        );
        id
    }

    fn store(&mut self, pointer: Id, value: Id) {
        let operands = [pointer, value].map(Operand::Id);
        self.patch
            .insert(self.before, Instruction::statement(Op::Store, operands));
    }

    fn mix(&mut self, pointer: Id, scalar: Id, ty: Id) -> Option<Id> {
        let def = self.patch.module.def(ty)?;
        let mut held = self.add(Op::Load, ty, [Operand::Id(pointer)]);
        if def.op() == Op::TypeFloat {
            return Some(self.add(Op::FAdd, ty, [held, scalar].map(Operand::Id)));
        }
        // In a plain sum, two wrong sign bits cancel. Vulkan reverses 32 bits only.
        if def.word(0) == Some(32) {
            held = self.add(Op::BitReverse, ty, [Operand::Id(held)]);
        }
        let three = self.patch.constant(ty, &[3])?;
        let spread = self.add(Op::IMul, ty, [held, three].map(Operand::Id));
        Some(self.add(Op::IAdd, ty, [spread, scalar].map(Operand::Id)))
    }

    fn convert(&mut self, scalar: Id, from: Id, to: Id, keeps_bits: bool) -> Option<Id> {
        let module = self.patch.module;
        let (source, target) = (module.def(from)?, module.def(to)?);
        let same_width = source.word(0) == target.word(0);
        let op = match (source.op(), target.op()) {
            _ if from == to => return Some(scalar),
            (Op::TypeBool, _) => {
                let [one, zero] =
                    [module.bits_of_one(to)?, 0].map(|bits| self.patch.constant(to, &[bits]));
                return Some(self.add(Op::Select, to, [scalar, one?, zero?].map(Operand::Id)));
            }
            (Op::TypeInt, Op::TypeInt) if same_width => Op::Bitcast,
            (Op::TypeInt, Op::TypeInt) => Op::SConvert,
            (Op::TypeFloat, Op::TypeFloat) => Op::FConvert,
            _ if same_width && keeps_bits => Op::Bitcast,
            (Op::TypeInt, _) => Op::ConvertSToF,
            _ => Op::ConvertFToS,
        };
        Some(self.add(op, to, [Operand::Id(scalar)]))
    }

    fn pointer(&mut self, outlet: &Outlet, class: StorageClass) -> Option<Id> {
        if outlet.leaf.path.is_empty() {
            return Some(outlet.pointer);
        }
        let module = self.patch.module;
        let int = (module.with_op(Op::TypeInt))
            .find_map(|(_, int)| int.result.filter(|_| int.word(0) == Some(32)))
            .unwrap_or_else(|| {
                self.patch
                    .global(Op::TypeInt, None, [32, 0].map(Operand::Literal))
            });
        let mut operands = vec![Operand::Id(outlet.pointer)];
        for &index in &outlet.leaf.path {
            let index = self.patch.number(int, index).unwrap_or_else(|| {
                self.patch
                    .global(Op::Constant, Some(int), [Operand::Literal(index)])
            });
            operands.push(Operand::Id(index));
        }
        let pointee = [Operand::Literal(class as u32), Operand::Id(outlet.leaf.ty)];
        let ty = self.patch.global(Op::TypePointer, None, pointee);
        Some(self.add(Op::AccessChain, ty, operands))
    }
}
