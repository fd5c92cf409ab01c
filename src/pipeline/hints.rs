//! Which input to change when a run fails on a value.

use spirv::Decoration;

use super::sources::sources;
use super::variables::Variables;
use super::{Inputs, Resource};
use crate::analysis::Analysis;
use crate::ir::Id;

const MOST_NAMED: usize = 4;

/// Names the push constants that are 0 and the specialisation constants that `value` comes from.
pub fn what_to_set(module: &Analysis, inputs: &Inputs, value: Id) -> Option<String> {
    let (found, variables) = (sources(module, [value]), Variables::of(module, inputs));
    let mut names = Vec::new();
    for variable in variables
        .all
        .iter()
        .filter(|it| it.resources == [Resource::PushConstants])
    {
        for member in variables.members(variable.ty) {
            let mut bytes = inputs
                .push_constants
                .iter()
                .skip(member.offset as usize)
                .take(4);
            if bytes.all(|&byte| byte == 0) && variable.is_read_at(module, &member, &found) {
                names.push(format!(
                    "the push constant {:?} at byte {}",
                    member.name, member.offset
                ));
            }
        }
    }
    let mut means = "--inputs";
    for &id in &found {
        if let Some(number) = module.decoration_value(id, None, Decoration::SpecId) {
            let name = module
                .name(id)
                .map_or(String::new(), |name| format!(" ({name:?})"));
            means = if names.is_empty() {
                "--spec or --inputs"
            } else {
                means
            };
            names.push(format!("the specialisation constant {number}{name}"));
        }
    }
    names.truncate(MOST_NAMED);
    (!names.is_empty()).then(|| {
        let names = names.join(" or ");
        format!("set {names} with {means}; `run --print-inputs` writes a file to start from")
    })
}
