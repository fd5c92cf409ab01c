//! What a branch on a presumed value puts in doubt.

use super::program::{Action, Program, Space, Span, Step};

/// The registers that may differ at the merge of a selection if a driver goes the other way.
pub struct Doubt {
    pub merge: u32,
    pub registers: Vec<Span>,
}

impl Doubt {
    /// `None` if the branch may change more than the invocation's own variables and phis.
    pub fn of(program: &Program, branch: &Step) -> Option<Self> {
        let construct = program.constructs.get(&branch.at);
        let merge = construct.filter(|it| it.continues.is_none())?.merge;
        let starts = program.edges_from(branch).into_iter().map(|it| it.target);
        let within = program.reach(starts, &[merge]).into_iter();
        let mut registers = Vec::new();
        for step in within.map(|it| &program.steps[it as usize]).chain([branch]) {
            match step.action {
                Action::Store {
                    space: Space::Registers,
                    variable,
                    ..
                } => registers.push(variable?),
                Action::Jump(_) | Action::Branch { .. } | Action::Switch { .. } => {
                    let edges = program.edges_from(step).into_iter();
                    let phis = edges
                        .filter(|it| it.target == merge)
                        .flat_map(|it| &it.moves);
                    registers.extend(phis.map(|&(from, start)| Span { start, ..from }));
                }
                Action::Nothing | Action::Pure(_) | Action::Load { .. } => {}
                Action::ArrayLength { .. } | Action::Uniform { .. } => {}
                Action::Image(ref access) if !access.writes() => {}
                Action::Iterate | Action::LeaveLoop(_) => {}
                _ => return None,
            }
        }
        Some(Self { merge, registers })
    }
}
