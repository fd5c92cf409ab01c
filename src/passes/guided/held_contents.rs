//! Gives a variable what it held as an initialiser, in place of the stores before its first load.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Op, StorageClass};

use super::values::bits;
use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::interpreter::{Executed, Trace};
use crate::ir::Id;

/// More scalars than this would hardly take fewer instructions than the code that stores them.
const MOST_SCALARS: usize = 64;

pub fn find(module: &Analysis, trace: &Trace) -> Vec<Opportunity> {
    let (mut stores, mut contents) = (early_stores(module, trace), first_loads(module, trace));
    let initialised = module.with_op(Op::Variable).filter_map(|(_, def)| {
        let variable = def.result?;
        let (scalars, stores) = (contents.remove(&variable)?, stores.remove(&variable)?);
        let early = stores.iter().filter(|(_, is_early)| **is_early);
        let mut changes =
            Opportunity::from_iter(early.map(|(&at, _)| Change::Remove(module[at].key)));
        changes.0.first()?;
        let scalars = scalars.into_iter().map(Option::unwrap_or_default).collect();
        changes.0.push(Change::Initialise { variable, scalars });
        Some(changes)
    });
    initialised.collect()
}

/// By variable and position, whether a store always ran before its invocation's first load.
fn early_stores(module: &Analysis, trace: &Trace) -> FxHashMap<Id, BTreeMap<usize, bool>> {
    let (mut stores, mut loaded) = (
        FxHashMap::<_, BTreeMap<_, _>>::default(),
        FxHashSet::default(),
    );
    for &Executed { invocation, at, .. } in &trace.log {
        let variable = || module[at].id(0).map(|pointer| module.base_pointer(pointer));
        match module[at].op() {
            Op::Load => loaded.extend(variable().map(|it| (invocation, it))),
            Op::Store => {
                let Some(variable) = variable() else { continue };
                let is_early = stores
                    .entry(variable)
                    .or_default()
                    .entry(at)
                    .or_insert(true);
                *is_early &= !loaded.contains(&(invocation, variable));
            }
            _ => {}
        }
    }
    stores
}

/// For each array of an invocation's own, what the first load of each scalar gave. The optimiser
/// makes values of other variables.
fn first_loads(module: &Analysis, trace: &Trace) -> FxHashMap<Id, Vec<Option<u64>>> {
    let (mut contents, mut latest) = (FxHashMap::default(), FxHashMap::default());
    let mut note = |load: &Executed, latest: &FxHashMap<_, &Executed>| {
        let pointer = module[load.at].id(0)?;
        let chain = module.def(pointer).filter(|it| it.op() == Op::AccessChain);
        let variable = chain.map_or(Some(pointer), |chain| chain.id(0))?;
        let is_own = matches!(
            module.def(variable)?.storage_class()?,
            StorageClass::Function | StorageClass::Private
        );
        let ty = module.pointee(module.type_of(variable)?)?;
        (is_own && module.op_of(ty)? == Op::TypeArray).then_some(())?;
        let path = (chain.iter().flat_map(|chain| chain.ids().skip(1))).map(|(_, index)| {
            let held = || latest.get(&(load.invocation, module.def_at(index)?));
            let computed = || u32::try_from(*bits(trace.value(held()?))?.first()?).ok();
            module.small_integer(index).or_else(computed)
        });
        let path: Vec<u32> = path.collect::<Option<_>>()?;
        let (leaves, scalars) = contents.entry(variable).or_insert_with(|| {
            let leaves = module.leaves(ty, MOST_SCALARS + 1);
            let scalars = vec![None; leaves.len()];
            (leaves, scalars)
        });
        let start = leaves.iter().position(|it| it.path.starts_with(&path))?;
        for (scalar, bits) in scalars[start..].iter_mut().zip(bits(trace.value(load))?) {
            scalar.get_or_insert(bits);
        }
        Some(())
    };
    for executed in &trace.log {
        if module[executed.at].op() == Op::Load {
            note(executed, &latest);
        }
        latest.insert((executed.invocation, executed.at), executed);
    }
    let all = contents.into_iter();
    all.map(|(variable, (_, scalars))| (variable, scalars))
        .filter(|(_, scalars)| scalars.len() <= MOST_SCALARS)
        .collect()
}
