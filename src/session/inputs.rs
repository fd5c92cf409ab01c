//! The data that a shader runs on, fitted to one module.

use std::collections::BTreeSet;
use std::path::Path;

use spirv::{Decoration, Op};

use super::context::{self, Context};
use super::error::SessionError;
use crate::analysis::Analysis;
use crate::ir::Module;
use crate::khronos::Tools;
use crate::pipeline::{self, Inputs};
use crate::probe::{Answer, Target, divided_workgroup};

pub fn read(path: Option<&Path>) -> Result<Inputs, SessionError> {
    let Some(path) = path else {
        return Ok(Inputs::default());
    };
    Inputs::from_json(&context::read(path)?, path.parent().unwrap_or(path)).map_err(|cause| {
        SessionError::Inputs {
            path: path.to_owned(),
            cause,
        }
    })
}

/// The inputs with the target's entry point, subgroup size and constants, which take their types from the module.
pub fn fit(
    inputs: &Inputs,
    target: &Target,
    words: &[u32],
    tools: &Tools,
) -> Result<Inputs, SessionError> {
    let mut inputs = inputs.clone();
    inputs.entry = target.entry.clone().or(inputs.entry);
    let is_possible = |size: &u32| size.is_power_of_two() && *size <= pipeline::LARGEST_SUBGROUP;
    inputs.subgroup_size = target
        .subgroup_size
        .filter(is_possible)
        .or(inputs.subgroup_size);
    (inputs.specialisation).extend(pipeline::specialisation(words, &target.spec, tools)?);
    Ok(inputs)
}

/// Puts into `inputs` how the device divides the module's workgroups, if the module could tell. If the
/// device cannot say, its answer is why.
pub fn learn_subgroups(
    inputs: &mut Inputs,
    target: &Target,
    words: &[u32],
    context: &Context,
) -> Result<Result<(), Answer>, SessionError> {
    let Some(workgroup) = divided_workgroup(&Analysis::new(Module::from_words(words)?), inputs)
    else {
        return Ok(Ok(()));
    };
    let found =
        (context.probe()?).subgroups(workgroup, inputs.subgroup_size, target, &context.tools)?;
    Ok(found.map(|found| *inputs = inputs.with_subgroups(found)))
}

/// The probe takes no inputs, so their entry point and constants go into its target.
pub fn aim(
    target: &mut Target,
    inputs: &Inputs,
    words: &[u32],
    tools: &Tools,
) -> Result<(), SessionError> {
    let mut values = inputs.specialisation.clone();
    values.retain(|id, _| target.spec.iter().all(|(given, _)| given != id));
    target.entry.clone_from(&inputs.entry);
    (target.spec).extend(pipeline::spell_specialisation(words, &values, tools)?);
    Ok(())
}

/// What the module has no use for. These are no errors, since the inputs of a module must also serve
/// what it is reduced to.
pub fn strangers(
    inputs: &Inputs,
    target: &Target,
    words: &[u32],
) -> Result<Vec<String>, SessionError> {
    let module = Analysis::new(Module::from_words(words)?);
    let number = |id, kind| module.decoration_value(id, None, kind);
    let bindings: BTreeSet<_> = (module.with_op(Op::Variable))
        .filter_map(|(_, variable)| variable.result)
        .filter_map(|id| number(id, Decoration::DescriptorSet).zip(number(id, Decoration::Binding)))
        .collect();
    let buffers = inputs
        .buffers
        .keys()
        .filter_map(|it| Some(("buffer", it.binding()?)));
    let images = inputs.images.keys().map(|&at| ("image", at));
    let samplers = inputs.samplers.keys().map(|&at| ("sampler", at));
    let buffers = (buffers.chain(images).chain(samplers))
        .filter(|(_, at)| !bindings.contains(&(at.set, at.binding)))
        .map(|(kind, at)| format!("the module has no {kind} at {at}"));
    let known: BTreeSet<_> = (module.globals())
        .filter_map(|(_, constant)| number(constant.result?, Decoration::SpecId))
        .collect();
    let given = (target.spec.iter().map(|(id, _)| id)).chain(inputs.specialisation.keys());
    let given = BTreeSet::from_iter(given.copied());
    let constants = (given.difference(&known))
        .map(|id| format!("the module has no specialisation constant {id}"));
    Ok(buffers.chain(constants).collect())
}
