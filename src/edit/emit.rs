//! Adds code that stores values to an output.

use spirv::{MemoryAccess, Op, StorageClass};

use super::Value;
use super::patch::Patch;
use crate::analysis::Leaf;
use crate::ir::{Id, Instruction, Key, MaskKind, Operand};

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
    /// With these, `value` is computed anew, from these scalars for these operands.
    pub operands: Option<Vec<(usize, Vec<u64>)>>,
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
    let mut code = Code::before(patch, emission.before)?;
    let lanes = module.leaves(source.ty?, emission.outlets.len());
    let class = module.pointer_class(emission.outlets.first()?.pointer)?;
    // Read first, since the operands pass through an outlet.
    let mut held = Vec::new();
    for outlet in emission
        .outlets
        .iter()
        .filter(|_| emission.accumulates)
        .take(lanes.len())
    {
        let pointer = code.pointer(outlet, class)?;
        held.push(code.add(Op::Load, outlet.leaf.ty, [Operand::Id(pointer)]));
    }
    let mut value = emission.value;
    if let Some(held) = &emission.operands {
        let mut operands = source.operands.clone();
        for (index, scalars) in held {
            let ty = module.type_of(source.id(*index)?)?;
            let hidden = emission
                .outlets
                .first()
                .and_then(|outlet| code.hidden(ty, scalars, outlet));
            operands[*index] = Operand::Id(hidden.or_else(|| code.patch.constant(ty, scalars))?);
        }
        value = code.add(source.op(), source.ty?, operands);
    }

    for (index, (lane, outlet)) in lanes.iter().zip(&emission.outlets).enumerate() {
        let mut scalar = value;
        if !lane.path.is_empty() {
            let path = lane.path.iter().map(|&index| Operand::Literal(index));
            let operands = [Operand::Id(value)].into_iter().chain(path);
            scalar = code.add(Op::CompositeExtract, lane.ty, operands);
        }

        let keeps_bits = emission.is_exact && class != StorageClass::Output;
        let mut scalar = code.convert(scalar, lane.ty, outlet.leaf.ty, keeps_bits)?;
        let pointer = code.pointer(outlet, class)?;
        if let Some(&held) = held.get(index) {
            scalar = code.mix(held, scalar, outlet.leaf.ty)?;
        }
        code.store(pointer, scalar);
    }
    Some(())
}

/// Stores zero to a variable.
pub fn clear(patch: &mut Patch, variable: Id, before: Key) -> Option<()> {
    let module = patch.module;
    let zero = patch.value(Value::Zero(module.pointee(module.type_of(variable)?)?))?;
    Code::before(patch, before)?.store(variable, zero);
    Some(())
}

struct Code<'p, 'a> {
    patch: &'p mut Patch<'a>,
    before: usize,
    /// The access chains that were added.
    pointers: Vec<(Outlet, Id)>,
}

impl<'p, 'a> Code<'p, 'a> {
    fn before(patch: &'p mut Patch<'a>, key: Key) -> Option<Self> {
        let (before, pointers) = (patch.module.position(key)?, Vec::new());
        Some(Self {
            patch,
            before,
            pointers,
        })
    }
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

    /// A scalar or vector that a compiler cannot fold, since it goes through a buffer.
    fn hidden(&mut self, ty: Id, scalars: &[u64], outlet: &Outlet) -> Option<Id> {
        let module = self.patch.module;
        let lane = module
            .lanes(ty)
            .map_or(Some(ty), |_| module.part_type(ty, None))?;
        let (wanted, held) = (module.def(lane)?, module.def(outlet.leaf.ty)?);
        let class = module
            .pointer_class(outlet.pointer)
            .filter(|&class| class != StorageClass::Output)?;
        let is_scalar = matches!(wanted.op(), Op::TypeInt | Op::TypeFloat);
        // The bits of an integer may be a NaN, which a float need not keep.
        if lane != outlet.leaf.ty
            && !(is_scalar && held.op() == Op::TypeInt && wanted.word(0) == held.word(0))
        {
            return None;
        }
        let pointer = self.pointer(outlet, class)?;
        let mut lanes = Vec::new();
        for &bits in scalars {
            let constant = self.patch.constant(outlet.leaf.ty, &[bits])?;
            self.store(pointer, constant);
            let volatile = Operand::Mask(MaskKind::Memory, MemoryAccess::VOLATILE.bits());
            let loaded = self.add(Op::Load, outlet.leaf.ty, [Operand::Id(pointer), volatile]);
            lanes.push(self.convert(loaded, outlet.leaf.ty, lane, true)?);
        }
        Some(match lanes[..] {
            [only] => only,
            _ => self.add(
                Op::CompositeConstruct,
                ty,
                lanes.into_iter().map(Operand::Id),
            ),
        })
    }

    fn mix(&mut self, mut held: Id, scalar: Id, ty: Id) -> Option<Id> {
        let def = self.patch.module.def(ty)?;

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
        if let Some(&(_, chain)) = self.pointers.iter().find(|(known, _)| known == outlet) {
            return Some(chain);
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
        let chain = self.add(Op::AccessChain, ty, operands);
        self.pointers.push((outlet.clone(), chain));
        Some(chain)
    }
}
