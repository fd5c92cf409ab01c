//! What the outside needs, and the needs of the instructions that are in no function.

use spirv::{Decoration, Op, StorageClass};

use super::graph::Needs;
use super::memory::Memory;
use crate::analysis::Analysis;
use crate::ir::{Id, OpExt};

pub fn add(needs: &mut Needs, memory: &Memory) {
    let (module, outside) = (needs.module, needs.outside());
    let mut next = 0;
    for function in module.functions() {
        (next..function.range.start).for_each(|at| add_global(needs, memory, at));
        if module.is_exported(function.id) {
            needs.add(outside, function.range.start);
        }
        next = function.range.end;
    }
    (next..module.len()).for_each(|at| add_global(needs, memory, at));
}

fn add_global(needs: &mut Needs, memory: &Memory, at: usize) {
    let (module, outside) = (needs.module, needs.outside());
    let (global, op) = (&module[at], module[at].op());
    let describes =
        op.describes_target() || matches!(op, Op::GroupDecorate | Op::GroupMemberDecorate);
    let is_seen = |id| module.is_exported(id) || module.is_stage_variable(id);
    if !describes && (!module.is_pure(global) || global.result.is_none_or(is_seen)) {
        needs.add(outside, at);
    }
    if op.name().ends_with("ContinuedINTEL") {
        needs.add(at, at.saturating_sub(1));
    }
    if module.is_debug_info(global) {
        return add_debug_info(needs, at);
    }
    for (usage, id) in module.references(at) {
        let Some(def) = module.def_at(id) else {
            continue;
        };
        if module.is_weak(global, usage.operand(), id) {
            if describes {
                needs.add(def, at);
            }
        } else if global.decoration() != Some(Decoration::CounterBuffer) {
            // Not for a counter buffer, as the link to it is only a hint for reflection.
            needs.add(at, def);
            // Once an initialiser holds a variable's address, its readers are not known.
            if let Some(variable) = usage
                .operand()
                .and_then(|index| memory.read(global, index, id))
            {
                needs.add(outside, needs.contents(variable));
            }
        }
    }
}

/// Debug info needs its strings, constants and other debug info, but never keeps code alive.
pub fn add_debug_info(needs: &mut Needs, at: usize) {
    let module = needs.module;
    for (usage, id) in module.references(at) {
        let is_global = |&def: &usize| module.function_at(def).is_none();
        let def = module.def_at(id).filter(is_global);
        if let Some(def) = def.filter(|_| !module.is_weak(&module[at], usage.operand(), id)) {
            needs.add(at, def);
        }
    }
}

impl Analysis {
    /// Whether this is a variable by which a stage meets another, used or not.
    pub fn is_stage_variable(&self, id: Id) -> bool {
        use StorageClass::*;
        let is_listed = || {
            let first = self.uses(id).first();
            first.is_some_and(|usage| self[usage.at()].op() == Op::EntryPoint)
        };
        let variable = self.def(id).filter(|def| def.op().is_variable());
        match variable.and_then(|variable| variable.storage_class()) {
            Some(Input | Output | TaskPayloadWorkgroupEXT) => is_listed(),
            // Before 1.4 these are not listed, and `OpTraceNV` names a payload by its location.
            Some(IncomingRayPayloadKHR | IncomingCallableDataKHR | HitAttributeKHR) => true,
            Some(RayPayloadKHR | CallableDataKHR) => self.has_decoration(id, Decoration::Location),
            _ => false,
        }
    }
}
