//! Which opportunities of a set can be applied together.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};
use spirv::Op;

use super::{Change, Opportunity, Policy, Shape, Value};
use crate::analysis::Analysis;
use crate::ir::{Id, Key};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Claim {
    Whole(Key),
    Operand(Key, usize),
    Header,
}

fn claims(module: &Analysis, change: &Change) -> SmallVec<[Claim; 2]> {
    let key = |id: Id| module.def(id).map(|def| def.key);
    match *change {
        Change::Remove(key)
        | Change::Return(key)
        | Change::Hold(key)
        | Change::Move { what: key, .. } => {
            smallvec![Claim::Whole(key)]
        }
        Change::Rewrite(ref new) => smallvec![Claim::Whole(new.key)],
        Change::SetOperand { user, index, .. } => smallvec![Claim::Operand(user, index)],
        Change::DropOperands { user, ref indices } => indices
            .clone()
            .map(|index| Claim::Operand(user, index))
            .collect(),
        Change::Reshape {
            ty,
            shape: Shape::Without(member),
        } => key(ty)
            .map(|key| Claim::Operand(key, member as usize))
            .into_iter()
            .collect(),
        Change::AccessWhole(chain) => (key(chain).into_iter())
            .chain(module.users(chain).map(|access| access.key))
            .map(Claim::Whole)
            .collect(),
        Change::Replace { old: id, .. }
        | Change::Freeze { value: id, .. }
        | Change::Initialise { variable: id, .. }
        | Change::Reshape { ty: id, .. }
        | Change::Localise { pointer: id, .. }
        | Change::DropResult(id)
        | Change::Join(id) => key(id).map(Claim::Whole).into_iter().collect(),
        Change::Emit(_) | Change::Clear { .. } => SmallVec::new(),
        Change::SetVersion(_) | Change::Renumber => smallvec![Claim::Header],
    }
}

/// The instruction that a change is about, and the operand if it is not about all of it.
pub fn subject(module: &Analysis, change: &Change) -> Option<(Key, Option<usize>)> {
    match *claims(module, change).first()? {
        Claim::Whole(key) => Some((key, None)),
        Claim::Operand(key, index) => Some((key, Some(index))),
        Claim::Header => None,
    }
}

fn is_allowed(module: &Analysis, change: &Change, policy: &Policy) -> bool {
    let undefines = match *change {
        Change::Replace { new: value, .. } | Change::SetOperand { value, .. } => match value {
            Value::Undef(_) => true,
            Value::Existing(id) => module.op_of(id) == Some(Op::Undef),
            _ => false,
        },
        Change::Rewrite(ref new) => new.op() == Op::Undef,
        _ => false,
    };
    let is_pinned = |claim: &Claim| match claim {
        Claim::Whole(key) | Claim::Operand(key, _) => policy.pinned.contains(key),
        Claim::Header => policy.fixed_header,
    };
    let changes_pinned = || {
        !policy.pinned.is_empty()
            && !matches!(change, Change::Hold(_))
            && claims(module, change).iter().any(is_pinned)
    };
    !(undefines && policy.no_undef || changes_pinned())
}

impl Policy {
    pub fn allows(&self, module: &Analysis, opportunity: &Opportunity) -> bool {
        opportunity
            .0
            .iter()
            .all(|change| is_allowed(module, change, self))
    }
}

/// The changes of the opportunities that the policy allows and no earlier one stands in the way of.
pub fn compatible<'a>(
    module: &Analysis,
    opportunities: impl IntoIterator<Item = &'a Opportunity>,
    policy: &Policy,
) -> Vec<&'a Change> {
    let mut opportunities = opportunities
        .into_iter()
        .filter(|found| policy.allows(module, found))
        .peekable();
    let (mut taken, mut partly_taken) = (FxHashSet::default(), FxHashSet::default());
    let mut changes = Vec::new();
    while let Some(opportunity) = opportunities.next() {
        let wanted = || {
            opportunity
                .0
                .iter()
                .flat_map(|change| claims(module, change))
        };
        let conflicts = |claim| match claim {
            _ if taken.contains(&claim) => true,
            Claim::Whole(key) => partly_taken.contains(&key),
            Claim::Operand(key, _) => taken.contains(&Claim::Whole(key)),
            Claim::Header => false,
        };
        if !taken.is_empty() && wanted().any(conflicts) {
            continue;
        }
        changes.extend(&opportunity.0);
        for claim in opportunities.peek().into_iter().flat_map(|_| wanted()) {
            taken.insert(claim);
            if let Claim::Operand(key, _) = claim {
                partly_taken.insert(key);
            }
        }
    }
    changes
}
