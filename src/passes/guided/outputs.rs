//! Where a shader's results go, and so where its test looks.

use spirv::{Decoration, Op, StorageClass};

use super::dependence::written;
use crate::analysis::Analysis;
use crate::edit::{Change, Outlet};
use crate::interpreter::Trace;
use crate::ir::{Id, Key};

/// A test may not look far into a buffer.
pub const MOST_OUTLETS: usize = 32;
/// How many scalars of a buffer are searched for the members that were written.
const MOST_LEAVES: usize = 2048;

pub struct Outputs {
    /// The positions of the stores and atomics that wrote to an output.
    pub writes: Vec<usize>,
    /// The first integers and the first floats in the members that they wrote to.
    ints: Vec<Outlet>,
    floats: Vec<Outlet>,
    /// The first instruction of the entry point that code can go before.
    pub start: Key,
    /// Whether the outlets are in a colour output, and not in a buffer.
    pub is_colour: bool,
    /// What has to come before any use of the outlets. They must be readable, and no part of a
    /// colour may stay unwritten.
    pub preparations: Vec<Change>,
}

impl Outputs {
    pub fn of(module: &Analysis, trace: &Trace) -> Option<Self> {
        let targets = module.code().filter(|&(at, _)| trace.ran(at));
        let targets: Vec<_> = targets
            .filter_map(|(at, _)| Some((at, target(module, at)?)))
            .collect();
        let (_, (variable, _)) = *targets.first()?;
        let is_written = |member: Option<u32>| {
            targets
                .iter()
                .any(|&(_, target)| target == (variable, None) || target == (variable, member))
        };
        let leaves = module.leaves(module.pointee(module.type_of(variable)?)?, MOST_LEAVES);
        let is_colour = module.def(variable)?.storage_class() == Some(StorageClass::Output);
        let outlets = (leaves.into_iter())
            .filter(|leaf| {
                module.is_numeric(leaf.ty) && (is_colour || is_written(leaf.path.first().copied()))
            })
            .map(|leaf| Outlet {
                pointer: variable,
                leaf,
            });

        let (mut ints, mut floats): (Vec<_>, Vec<_>) =
            outlets.partition(|outlet| module.op_of(outlet.leaf.ty) == Some(Op::TypeInt));
        ints.first().or(floats.first())?;
        ints.truncate(MOST_OUTLETS);
        floats.truncate(MOST_OUTLETS);

        let (entry, _) = module.block_at(trace.log.first()?.at)?;
        let first = &entry.blocks[0];
        let last_variable = first.body().rfind(|&at| module[at].op() == Op::Variable);
        let start = module[last_variable.unwrap_or(first.range.start) + 1].key;
        let clear = is_colour.then_some(Change::Clear {
            variable,
            before: start,
        });
        let write_only = module
            .globals()
            .filter(|(_, each)| each.decoration() == Some(Decoration::NonReadable));
        let readable = write_only.map(|(_, decoration)| Change::Remove(decoration.key));
        Some(Self {
            writes: targets.iter().map(|&(at, _)| at).collect(),
            ints,
            floats,
            start,
            is_colour,
            preparations: clear.into_iter().chain(readable).collect(),
        })
    }

    /// Integers keep every bit of an exact value, and floats the tolerance of another.
    pub fn outlets(&self, is_exact: bool) -> &[Outlet] {
        match self.floats.is_empty() || is_exact && !self.ints.is_empty() {
            true => &self.ints,
            false => &self.floats,
        }
    }
}

/// The output variable that an instruction writes to, and the member if that is known.
fn target(module: &Analysis, at: usize) -> Option<(Id, Option<u32>)> {
    let pointer = written(&module[at])?;
    let base = module.base_pointer(pointer);
    let class = module.def(base)?.storage_class()?;
    let chain = module
        .def(pointer)
        .filter(|chain| chain.id(0) == Some(base));
    let member = chain.and_then(|chain| module.small_integer(chain.id(1)?));
    let is_output = matches!(
        class,
        StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::Output
    );
    (is_output && !module.has_decoration(base, Decoration::BuiltIn)).then_some((base, member))
}
