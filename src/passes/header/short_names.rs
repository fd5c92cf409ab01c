//! Shortens the names and strings that have had to stay.

use spirv::Op;

use crate::analysis::Analysis;
use crate::edit::{Change, Opportunity};
use crate::ir::text_operands;

pub fn find(module: &Analysis) -> Vec<Opportunity> {
    let is_named = |op| {
        matches!(
            op,
            Op::EntryPoint
                | Op::Name
                | Op::MemberName
                | Op::String
                | Op::Decorate
                | Op::DecorateString
                | Op::MemberDecorate
                | Op::MemberDecorateString
        )
    };
    let named = module.globals().filter(|(_, global)| is_named(global.op()));
    let texts = named.filter_map(|(_, global)| Some((global, global.text_range()?)));
    (texts.enumerate())
        .filter_map(|(count, (global, range))| {
            // Pipelines look for `main`, so that is worth one more word than a letter.
            let is_first_entry = count == 0 && global.op() == Op::EntryPoint;
            let short = text_operands(&if is_first_entry {
                "main".to_owned()
            } else {
                format!("n{count:x}")
            });
            let (before, after) = (
                &global.operands[..range.start],
                &global.operands[range.end..],
            );
            let operands = before.iter().chain(&short).chain(after).copied();
            (short.len() < range.len())
                .then(|| Change::rewrite(global, global.op(), operands).into())
        })
        .collect()
}
