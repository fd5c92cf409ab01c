//! What a shader calls its inputs, and how it divides them.

use std::collections::{BTreeMap, VecDeque};

use spirv::{Decoration, Op};

use super::parts::{Mark, Marked};
use crate::analysis::Analysis;
use crate::ir::Id;
use crate::pipeline::members::Member;
use crate::pipeline::variables::Variables;
use crate::pipeline::{Inputs, Numeric, Resource};

/// Far more than any device takes.
const MOST_PUSHED: usize = 1 << 16;

#[derive(Default)]
pub struct Names {
    pub resources: BTreeMap<Resource, String>,
    pub constants: BTreeMap<u32, Mark>,
    pub members: BTreeMap<Resource, Vec<Mark>>,
}

impl Names {
    /// Also puts into completed `inputs` all that they leave to defaults.
    pub fn of(module: &Analysis, inputs: &mut Inputs) -> Self {
        let (variables, mut names) = (Variables::of(module, inputs), Self::default());
        let mut blocks = VecDeque::new();
        for variable in &variables.all {
            for &resource in &variable.resources {
                names
                    .resources
                    .extend(variables.name(variable).map(|name| (resource, name)));
                blocks.extend((!variable.is_opaque).then_some((resource, variable.ty)));
            }
        }
        while let Some((resource, block)) = blocks.pop_front() {
            if names.members.contains_key(&resource) {
                continue;
            }
            let (mut marks, mut is_unbounded) = (Vec::new(), false);
            for member in variables.members(block) {
                let address = inputs.addresses.get(&(resource, member.offset));
                if let Some(&id) = address {
                    names
                        .resources
                        .entry(Resource::Addressed(id))
                        .or_insert(member.name.clone());
                    blocks.extend(
                        module
                            .pointee(member.ty)
                            .map(|ty| (Resource::Addressed(id), ty)),
                    );
                }
                if address.is_some() || !is_unbounded {
                    marks.push(mark(module, &member, address.copied()));
                }
                is_unbounded |= member.is_unbounded;
            }
            // A matrix is given room for sixteen floats.
            let end = |mark: &Mark| {
                mark.offset
                    + if let Marked::Rest = mark.kind {
                        64
                    } else {
                        mark.kind.bytes()
                    }
            };
            let size = marks.iter().map(end).max().unwrap_or(0).min(MOST_PUSHED);
            names.members.insert(resource, marks);
            if resource == Resource::PushConstants {
                (inputs.push_constants).resize(inputs.push_constants.len().max(size), 0);
            } else {
                inputs
                    .buffers
                    .insert(resource, inputs.contents(resource).to_vec());
            }
        }
        for (_, constant) in module.globals() {
            names.add_constant(module, constant.result, inputs);
        }
        names
    }

    fn add_constant(
        &mut self,
        module: &Analysis,
        id: Option<Id>,
        inputs: &mut Inputs,
    ) -> Option<()> {
        let (number, constant) = (
            module.decoration_value(id?, None, Decoration::SpecId)?,
            module.def(id?)?,
        );
        let (numeric, size) = scalar(module, constant.ty?).unwrap_or((Numeric::Unsigned, 4));
        let words = constant.operands.iter().map(|it| it.word());
        let words = words.chain([u32::from(constant.op() == Op::SpecConstantTrue)]);
        let default = words.flat_map(u32::to_le_bytes).take(size).collect();
        inputs.specialisation.entry(number).or_insert(default);
        let mark = Mark {
            offset: 0,
            name: module.name(id?),
            kind: Marked::Numbers(numeric, size, 1),
        };
        self.constants.insert(number, mark);
        Some(())
    }
}

fn mark(module: &Analysis, member: &Member, address: Option<u32>) -> Mark {
    let (lane, count) = match module.def(member.ty).filter(|it| it.op() == Op::TypeVector) {
        Some(vector) => (
            vector.id(0).unwrap_or(member.ty),
            vector.word(1).unwrap_or(1),
        ),
        None => (member.ty, 1),
    };
    let kind = match (address, scalar(module, lane)) {
        (Some(id), _) => Marked::Address(id),
        (_, Some((numeric, size))) if !member.is_unbounded => {
            Marked::Numbers(numeric, size, count as usize)
        }
        _ => Marked::Rest,
    };
    let name = match kind {
        Marked::Rest if member.is_unbounded => member.name.split('[').next().unwrap_or_default(),
        _ => &member.name,
    };
    Mark {
        offset: member.offset as usize,
        name: Some(name.to_owned()),
        kind,
    }
}

/// With its bytes.
fn scalar(module: &Analysis, ty: Id) -> Option<(Numeric, usize)> {
    let ty = module.def(ty)?;
    let numeric = match (ty.op(), ty.word(1)) {
        (Op::TypeFloat, _) => Numeric::Float,
        (Op::TypeInt, Some(0)) => Numeric::Unsigned,
        (Op::TypeInt, _) => Numeric::Signed,
        _ => return None,
    };
    Some((numeric, ty.word(0)? as usize / 8))
}
