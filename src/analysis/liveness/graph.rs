//! What needs what. A node is an instruction's position, the contents of a variable, or the outside.

use crate::analysis::Analysis;
use crate::ir::Id;

/// The graph while it is being built.
pub struct Needs<'a> {
    pub module: &'a Analysis,
    edges: Vec<(u32, u32)>,
}

impl<'a> Needs<'a> {
    pub fn new(module: &'a Analysis) -> Self {
        let edges = Vec::with_capacity(module.len() * 4);
        Self { module, edges }
    }

    /// The node for what the variable at a position holds.
    pub fn contents(&self, variable: usize) -> usize {
        self.module.len() + variable
    }

    pub fn outside(&self) -> usize {
        2 * self.module.len()
    }

    pub fn add(&mut self, needer: usize, needed: usize) {
        self.edges.push((needer as u32, needed as u32));
    }

    pub fn add_id(&mut self, needer: usize, needed: Id) {
        if let Some(def) = self.module.def_at(needed) {
            self.add(needer, def);
        }
    }

    /// Makes two nodes live and die together.
    pub fn tie(&mut self, a: usize, b: usize) {
        self.add(a, b);
        self.add(b, a);
    }

    pub fn into_graph(self) -> Graph {
        let mut starts = vec![0; self.outside() + 3];
        for &(needer, _) in &self.edges {
            starts[needer as usize + 2] += 1;
        }
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut needed = vec![0; self.edges.len()];
        for (from, to) in self.edges {
            let next = &mut starts[from as usize + 1];
            needed[*next as usize] = to;
            *next += 1;
        }
        starts.pop();
        Graph { starts, needed }
    }
}

/// A node needs `needed[starts[node]..starts[node + 1]]`.
pub struct Graph {
    starts: Vec<u32>,
    needed: Vec<u32>,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn outside(&self) -> usize {
        self.len() - 1
    }

    pub fn is_contents(&self, node: usize) -> bool {
        (self.outside() / 2..self.outside()).contains(&node)
    }

    pub fn needs(&self, node: usize) -> impl Iterator<Item = usize> + '_ {
        let range = self.starts[node] as usize..self.starts[node + 1] as usize;
        self.needed[range].iter().map(|&node| node as usize)
    }
}
