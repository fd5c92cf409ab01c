//! Removes cases of a switch.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::passes::runs;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (_, switch) in module.with_op(Op::Switch) {
        // After the selector and the default, a case runs from one label to the next.
        let labels: Vec<usize> = switch.ids().skip(1).map(|(index, _)| index).collect();
        let cases: Vec<_> = labels.windows(2).collect();
        found.extend(runs::of(&cases).map(|run| {
            Change::drop_operands(switch, run[0][0] + 1..run[run.len() - 1][1] + 1).into()
        }));
    }
    found
}
