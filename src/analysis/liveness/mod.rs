//! Which instructions a module's behaviour depends on.
//!
//! A graph says what needs what, and all that the outside needs, directly or not, is live. A loop
//! that has an exit, and a recursion, are taken to end.

mod code;
mod control;
mod globals;
mod graph;
mod groups;
mod memory;

use super::Analysis;
use graph::{Graph, Needs};
use memory::Memory;

pub struct Liveness<'a> {
    module: &'a Analysis,
    graph: Graph,
    /// By node.
    live: Vec<bool>,
}

impl<'a> Liveness<'a> {
    pub fn new(module: &'a Analysis) -> Self {
        let mut needs = Needs::new(module);
        let memory = Memory::new(module);
        globals::add(&mut needs, &memory);
        code::add(&mut needs, &memory);
        let graph = needs.into_graph();
        let live = mark(module, &graph);
        Self {
            module,
            graph,
            live,
        }
    }

    /// Debug info about something dead counts as live: it goes when its subject does.
    pub fn is_live(&self, at: usize) -> bool {
        self.live[at]
    }
}

fn mark(module: &Analysis, graph: &Graph) -> Vec<bool> {
    let mut live = vec![false; graph.len()];
    // A write to a live variable is no reason to keep a function that nothing calls.
    let mut waiting = rustc_hash::FxHashMap::<usize, Vec<usize>>::default();
    let mut stack = vec![graph.outside()];
    while let Some(node) = stack.pop() {
        if std::mem::replace(&mut live[node], true) {
            continue;
        }
        stack.extend(waiting.remove(&node).unwrap_or_default());
        for needed in graph.needs(node) {
            let writer = graph.is_contents(node).then(|| module.function_at(needed));
            match writer.flatten().map(|function| function.range.start) {
                Some(function) if !live[function] => {
                    waiting.entry(function).or_default().push(needed);
                }
                _ => stack.push(needed),
            }
        }
    }
    live
}
