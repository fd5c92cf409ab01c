//! A hash that is equal for modules which differ only in ids and in the order of their globals.

use rustc_hash::FxHashMap;

use super::record::Digest;
use crate::analysis::Analysis;
use crate::ir::{Id, Instruction};

pub fn shape(module: &Analysis) -> Digest {
    let code = module
        .instructions
        .iter()
        .skip(module.globals_end())
        .zip(1..);
    let mut names: FxHashMap<Id, u64> = code
        .filter_map(|(each, place)| Some((each.result?, place)))
        .collect();
    let line = |names: &FxHashMap<Id, u64>, each: &Instruction| {
        let name = |id| names.get(&id).copied().unwrap_or(0);
        let operands = each
            .operands
            .iter()
            .map(|operand| operand.id().map_or(operand.word().into(), name));
        let words: Vec<u64> = [each.opcode.into()]
            .into_iter()
            .chain(each.ty.map(name))
            .chain(operands)
            .collect();
        Digest::of(bytemuck::cast_slice(&words)).0
    };
    for (_, global) in module.globals() {
        let content = line(&names, global);
        names.extend(global.result.map(|id| (id, content)));
    }
    let mut lines: Vec<u64> = module
        .instructions
        .iter()
        .map(|each| line(&names, each))
        .collect();
    lines[..module.globals_end()].sort_unstable();
    Digest::of(bytemuck::cast_slice(&lines))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::testing::assemble;

    #[test]
    fn order_and_ids_do_not_count_but_operands_do() {
        let of = |globals: &str, operands: &str| {
            shape(&assemble(&format!(
                "{globals} --- %x = OpISub %int {operands}; OpReturn"
            )))
        };
        let (a, b) = ("%a = OpConstant %int 7", "%b = OpConstant %int 8");
        assert_eq!(
            of(&format!("{a}; {b}"), "%a %b"),
            of(&format!("{b}; {a}"), "%a %b")
        );
        assert_ne!(
            of(&format!("{a}; {b}"), "%a %b"),
            of(&format!("{a}; {b}"), "%b %a")
        );
    }
}
