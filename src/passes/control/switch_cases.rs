//! Removes one case of a switch.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let mut found = Vec::new();
    for (_, switch) in module.with_op(Op::Switch) {
        // After the selector and the default, a case runs from one label to the next.
        let labels: Vec<usize> = switch.ids().skip(1).map(|(index, _)| index).collect();
        found.extend(
            labels
                .windows(2)
                .map(|pair| Change::drop_operands(switch, pair[0] + 1..pair[1] + 1).into()),
        );
    }
    found
}
