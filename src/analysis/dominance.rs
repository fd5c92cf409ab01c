//! Dominators of a graph whose entry is node 0.

use smallvec::SmallVec;

pub type Edges = Vec<SmallVec<[usize; 2]>>;

pub fn reversed(edges: &Edges) -> Edges {
    let mut reversed = vec![SmallVec::new(); edges.len()];
    for (from, targets) in edges.iter().enumerate() {
        targets.iter().for_each(|&to| reversed[to].push(from));
    }
    reversed
}

pub struct Dominators {
    /// The reachable nodes in reverse postorder.
    pub order: Vec<usize>,
    parents: Vec<Option<usize>>,
    /// Each subtree's span in a preorder of the tree; empty for an unreachable node.
    spans: Vec<std::ops::Range<usize>>,
}

impl Dominators {
    /// Cooper, Harvey and Kennedy's iteration, on ranks in reverse postorder.
    pub fn new(successors: &Edges) -> Self {
        let order = reverse_postorder(successors);
        let mut ranks = vec![0; successors.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(rank, &node)| ranks[node] = rank);
        let ranked = |&node: &usize| successors[node].iter().map(|&to| ranks[to]).collect();
        let predecessors = reversed(&order.iter().map(ranked).collect());

        const UNSET: usize = usize::MAX;
        let mut parents = vec![UNSET; order.len()];
        parents.iter_mut().take(1).for_each(|entry| *entry = 0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for node in 1..order.len() {
                // Deepest first, so that many edges into one node climb the tree only once.
                let known = predecessors[node]
                    .iter()
                    .rev()
                    .filter(|&&from| parents[from] != UNSET);
                let common = known.copied().reduce(|mut a, mut b| {
                    while a != b {
                        if a > b {
                            a = parents[a]
                        } else {
                            b = parents[b]
                        }
                    }
                    a
                });
                let common = common.unwrap_or(UNSET);
                changed |= std::mem::replace(&mut parents[node], common) != common;
            }
        }

        let mut sizes = vec![1; order.len()];
        (1..order.len())
            .rev()
            .for_each(|rank| sizes[parents[rank]] += sizes[rank]);
        let mut next_free = vec![0; order.len()];
        let mut tree = (vec![None; successors.len()], vec![0..0; successors.len()]);
        for (rank, &node) in order.iter().enumerate() {
            let start = next_free[parents[rank]];
            next_free[parents[rank]] += sizes[rank];
            next_free[rank] = start + 1;
            tree.0[node] = (rank > 0).then(|| order[parents[rank]]);
            tree.1[node] = start..start + sizes[rank];
        }
        Self {
            order,
            parents: tree.0,
            spans: tree.1,
        }
    }

    pub fn is_reachable(&self, node: usize) -> bool {
        !self.spans[node].is_empty()
    }

    pub fn immediate(&self, node: usize) -> Option<usize> {
        self.parents[node]
    }

    /// A reachable node dominates itself; nothing dominates an unreachable one.
    pub fn dominates(&self, above: usize, below: usize) -> bool {
        self.is_reachable(below) && self.spans[above].contains(&self.spans[below].start)
    }
}

/// A node's first successor ends up last, with all that only it reaches.
fn reverse_postorder(successors: &Edges) -> Vec<usize> {
    let mut order = Vec::with_capacity(successors.len());
    let mut seen = vec![false; successors.len()];
    let mut stack = Vec::from_iter((!successors.is_empty()).then_some((0, 0)));
    while let Some((node, next)) = stack.pop() {
        seen[node] = true;
        let Some(&successor) = successors[node].get(next) else {
            order.push(node);
            continue;
        };
        stack.push((node, next + 1));
        stack.extend((!seen[successor]).then_some((successor, 0)));
    }
    order.reverse();
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `above` dominates `below` if cutting it out leaves no path there.
    fn dominates_by_definition(edges: &Edges, above: usize, below: usize) -> bool {
        let mut cut = edges.clone();
        cut[above].clear();
        reverse_postorder(edges).contains(&below)
            && (above == below || !reverse_postorder(&cut).contains(&below))
    }

    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..300 {
            let nodes = random.usize(1..10);
            let mut targets = |_| {
                (0..random.usize(..4))
                    .map(|_| random.usize(..nodes))
                    .collect()
            };
            let edges: Edges = (0..nodes).map(&mut targets).collect();
            let dominators = Dominators::new(&edges);
            for (above, below) in (0..nodes * nodes).map(|pair| (pair / nodes, pair % nodes)) {
                let expected = dominates_by_definition(&edges, above, below);
                assert_eq!(dominators.dominates(above, below), expected, "{edges:?}");
            }
        }
    }
}
