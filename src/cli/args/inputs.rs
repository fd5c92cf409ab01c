//! The flag that gives the data which a shader runs on.

use std::collections::BTreeSet;
use std::path::PathBuf;

use spirv::{Decoration, Op};

use crate::analysis::Analysis;
use crate::cli::context::Context;
use crate::cli::error::CliError;
use crate::cli::print;
use crate::cli::probe::DeviceArgs;
use crate::formats;
use crate::ir::Module;
use crate::pipeline::{self, Inputs, PlanError};
use crate::start::StartError;

#[derive(clap::Args, Clone)]
pub struct InputsArgs {
    /// The buffers, push constants and group counts to run on [default: one group, zero push
    /// constants, and a fixed pattern in each buffer]
    #[arg(long, value_name = "FILE.json")]
    pub inputs: Option<PathBuf>,
}

impl InputsArgs {
    /// The inputs for the module `words`. `--entry` and `--spec` count for more than the file.
    pub fn load(
        &self,
        device: &DeviceArgs,
        words: &[u32],
        context: &Context,
    ) -> Result<Inputs, CliError> {
        let inputs = self.read()?;
        let module = Analysis::new(Module::from_words(words).map_err(StartError::from)?);
        warn_of_strangers(&inputs, device, &module);
        with_flags(inputs, device, words, context)
    }

    pub fn read(&self) -> Result<Inputs, CliError> {
        let Some(path) = self.inputs.clone() else {
            return Ok(Inputs::default());
        };
        match formats::read(&path) {
            Ok(bytes) => {
                Inputs::from_json(&bytes).map_err(|cause| CliError::Inputs { path, cause })
            }
            Err(cause) => Err(CliError::Read { path, cause }),
        }
    }
}

/// The inputs with `--entry` and `--spec`, whose values take their types from the module `words`.
pub fn with_flags(
    mut inputs: Inputs,
    device: &DeviceArgs,
    words: &[u32],
    context: &Context,
) -> Result<Inputs, CliError> {
    if device.entry.is_some() {
        inputs.entry.clone_from(&device.entry);
    }
    let values = pipeline::specialisation(words, &device.spec, &context.tools);
    inputs
        .specialisation
        .extend(values.map_err(|error| match error {
            PlanError::SpecValue { .. } => CliError::Usage(error.to_string()),
            _ => CliError::Driver(error.to_string()),
        })?);
    Ok(inputs)
}

/// These are no errors, since the inputs of a module must also serve what it is reduced to.
fn warn_of_strangers(inputs: &Inputs, device: &DeviceArgs, module: &Analysis) {
    let number = |id, kind| module.decoration_value(id, None, kind);
    let bindings: BTreeSet<_> = (module.with_op(Op::Variable))
        .filter_map(|(_, variable)| variable.result)
        .filter_map(|id| number(id, Decoration::DescriptorSet).zip(number(id, Decoration::Binding)))
        .collect();
    for at in inputs.buffers.keys() {
        if !bindings.contains(&(at.set, at.binding)) {
            print::status(&format!("warning: the module has no buffer at {at}"));
        }
    }
    let known: BTreeSet<_> = (module.globals())
        .filter_map(|(_, constant)| number(constant.result?, Decoration::SpecId))
        .collect();
    let given = device
        .spec
        .iter()
        .map(|(id, _)| id)
        .chain(inputs.specialisation.keys());
    for id in BTreeSet::from_iter(given.copied()).difference(&known) {
        print::status(&format!(
            "warning: the module has no specialisation constant {id}"
        ));
    }
}
