//! Turns flags into the commands that judge candidates.

use std::path::Path;
use std::sync::Arc;

use super::args::{Args, TestArgs, TestFormat, ValidationArgs};
use super::context::Context;
use super::error::{CliError, system};
use super::probe::{self, DeviceArgs, DeviceInfo};
use super::run;
use crate::khronos::Rules;
use crate::oracle::{
    Crash, Differ, Hang, Oracle, OracleError, Pool, Script, ScriptOptions, Slot, WrongResult,
};
use crate::pipeline::{self, Inputs};
use crate::start::{StartError, Validation};

pub fn options(test: &TestArgs, context: &Context) -> ScriptOptions {
    ScriptOptions {
        cwd: test.cwd.clone(),
        timeout: test.timeout,
        memory_limit: test.memory_limit,
        assembly: (test.test_format == TestFormat::Asm).then(|| Arc::clone(&context.tools)),
        ..ScriptOptions::default()
    }
}

/// The options of a single reduction. spirv-reduce's scripts expect the caller's folder.
pub fn options_of(args: &Args, context: &Context) -> Result<ScriptOptions, CliError> {
    let mut options = options(&args.test, context);
    if options.cwd.is_none() && !args.program.is_empty() {
        options.cwd = Some(std::env::current_dir().map_err(system("find the current folder"))?);
    }
    options.temp_file_prefix = args.temp_file_prefix.clone();
    options.keep_output = args.keep_temps.is_some();
    Ok(options)
}

pub fn script(args: &Args, options: ScriptOptions) -> Result<Script, CliError> {
    Ok(match args.test_line() {
        Some(text) => Script::new(text, options)?,
        None => Script::from_words(&args.program, options)?,
    })
}

/// What the module must stay defined on, if it must.
pub fn inputs(
    test: &TestArgs,
    words: &[u32],
    context: &Context,
) -> Result<Option<Inputs>, CliError> {
    let load = || test.inputs.load(&test.device, words, context);
    test.uses_interpreter().then(load).transpose()
}

/// The probe takes no inputs file, so it gets the file's entry point and constants as flags.
pub fn with_flags_for(
    inputs: Option<&Inputs>,
    args: &Args,
    words: &[u32],
    context: &Context,
) -> Result<Args, CliError> {
    let mut args = args.clone();
    if let Some(inputs) = inputs.filter(|_| args.test.driver) {
        let device = &mut args.test.device;
        device.entry.clone_from(&inputs.entry);
        let mut values = inputs.specialisation.clone();
        for (id, _) in &device.spec {
            values.remove(id);
        }
        let spelt = pipeline::spell_specialisation(words, &values, &context.tools);
        device
            .spec
            .extend(spelt.map_err(|error| CliError::Usage(error.to_string()))?);
    }
    Ok(args)
}

/// The entry point and the constants are among the inputs.
pub fn device_alone(test: &TestArgs) -> DeviceArgs {
    DeviceArgs {
        entry: None,
        spec: Vec::new(),
        ..test.device.clone()
    }
}

pub fn oracle(
    args: &Args,
    inputs: Option<&Inputs>,
    options: ScriptOptions,
) -> Result<Box<dyn Oracle>, CliError> {
    let (test, expect) = (&args.test, args.test.expect.clone());
    Ok(if let Some(command) = &test.crash {
        Box::new(Crash::new(command, expect, options)?)
    } else if test.driver {
        let probe =
            probe::crash_command(&test.device).map_err(system("find our own executable"))?;
        Box::new(Crash::from_words(&probe, expect, options)?.with_proof(probe::BUILT))
    } else if let Some(inputs) = inputs.filter(|_| test.wrong_result) {
        let driver = |file: &Path| run::driver_command(&device_alone(test), file);
        Box::new(WrongResult::new(inputs.clone(), driver, options)?)
    } else if let Some(command) = &test.hang {
        Box::new(Hang::new(command, test.hang_after, options)?)
    } else if let [first, second] = &test.differ[..] {
        Box::new(Differ::new(first, second, options)?)
    } else {
        Box::new(script(args, options)?)
    })
}

/// What the built-in validator is to enforce. A driver need only take what is valid for its own
/// Vulkan version, with scalar layout if the input needs that.
pub fn validation(
    args: &Args,
    device: Option<&DeviceInfo>,
    input: &[u32],
    context: &Context,
) -> Validation {
    match (args.validation.built_in(), device) {
        (Validation::Strictest(flags), Some(device)) => {
            let rules = Rules::named(device.target_env)
                .expect("a known environment")
                .with_flags(&flags);
            let scalar = rules.clone().with_flags(&["--scalar-block-layout"]);
            let passes = |rules| context.tools.validate(input, rules).is_ok();
            Validation::Given(if !passes(&rules) && passes(&scalar) {
                scalar
            } else {
                rules
            })
        }
        (validation, _) => validation,
    }
}

/// The device under test. Without this check, a missing device or companion would pass for the bug.
pub fn device(args: &Args, context: &Context) -> Result<Option<DeviceInfo>, CliError> {
    let find = || probe::device_info(&args.test.device, context);
    args.test.uses_device().then(find).transpose()
}

/// Why the input will not do. With `--driver` the user gave no command that could have "succeeded".
pub fn refusal(args: &Args, error: StartError) -> CliError {
    if args.test.driver
        && let StartError::Oracle(OracleError::InputNotInteresting(why)) = &error
    {
        if why.starts_with("the command timed out") {
            let advice = "--test 'spv-reduce probe {} --timeout 5; test $? = 5'";
            return CliError::Driver(format!(
                "the driver timed out on the input; to reduce a hang, use {advice}"
            ));
        }
        if why.starts_with("the command succeeded")
            && let Some((_, verdict)) = why.split_once("its standard error:")
        {
            return CliError::Driver(format!(
                "the input shows no crash or error of the driver; the probe says:{verdict}"
            ));
        }
    }
    error.into()
}

/// spirv-reduce's scripts also expect to run alone.
pub fn pool(test: &TestArgs, alone: bool) -> Pool {
    let default = || if alone { 1 } else { Pool::default_jobs() };
    Pool::new(test.jobs.map_or_else(default, |jobs| jobs.get().into()))
}

/// The user's own validator, once it has accepted the input.
pub fn validator(
    args: &ValidationArgs,
    input: &[u32],
    context: &Context,
) -> Result<Option<Script>, CliError> {
    let Some(command) = &args.validator else {
        return Ok(None);
    };
    let mut script = Script::new(command, ScriptOptions::default())?;
    match script.calibrate(input, Slot(0), &context.abort) {
        Err(OracleError::InputNotInteresting(why)) => Err(CliError::Refused(why)),
        Err(OracleError::CannotStart { command, cause }) => {
            Err(CliError::NoValidator { command, cause })
        }
        result => Ok(result.map(|()| Some(script))?),
    }
}
