//! Splits the dead instructions into groups that can go independently.
//!
//! Half of a dead thing cannot go alone: a dead loop would no longer end without its counter.

use std::cmp::Reverse;

use super::Liveness;

impl Liveness<'_> {
    /// The positions in each group, in order; the largest group comes first. A global that dead
    /// code needs is in none, as it would join unrelated things. It is unused once they have gone.
    pub fn dead_groups(&self) -> Vec<Vec<usize>> {
        let grouped = self.grouped_nodes();
        let mut leaders: Vec<u32> = (0..self.graph.len() as u32).collect();
        for node in (0..self.graph.len()).filter(|&node| grouped[node]) {
            for needed in self.graph.needs(node).filter(|&needed| grouped[needed]) {
                let (a, b) = (leader(&mut leaders, node), leader(&mut leaders, needed));
                leaders[a.max(b)] = a.min(b) as u32;
            }
        }
        // A leader is the first of its group.
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for at in (0..self.module.len()).filter(|&at| grouped[at]) {
            let first = leader(&mut leaders, at);
            match groups.binary_search_by_key(&first, |group| group[0]) {
                Ok(index) => groups[index].push(at),
                Err(_) => groups.push(vec![at]),
            }
        }
        groups.sort_by_key(|group| Reverse(group.len()));
        groups
    }

    /// The dead nodes, less the globals that the others lead to. What remains of the globals is
    /// unused, or hangs on a cycle through a forward pointer.
    fn grouped_nodes(&self) -> Vec<bool> {
        let (module, graph) = (self.module, &self.graph);
        let dead = || (0..graph.len()).filter(|&node| !self.live[node]);
        let is_global = |node: usize| node < module.len() && module.function_at(node).is_none();
        let mut is_needed = vec![false; graph.len()];
        for needed in dead().flat_map(|node| graph.needs(node)) {
            is_needed[needed] = true;
        }
        let mut grouped: Vec<bool> = self.live.iter().map(|&live| !live).collect();
        let mut stack = Vec::new();
        for source in dead().filter(|&node| !(is_needed[node] && is_global(node))) {
            stack.push(source);
            while let Some(node) = stack.pop() {
                let claims = |&to: &usize| is_global(to) && std::mem::take(&mut grouped[to]);
                stack.extend(graph.needs(node).filter(claims));
            }
        }
        grouped
    }
}

fn leader(leaders: &mut [u32], mut node: usize) -> usize {
    while leaders[node] as usize != node {
        leaders[node] = leaders[leaders[node] as usize];
        node = leaders[node] as usize;
    }
    node
}
