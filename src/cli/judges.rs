//! Turns flags into the commands that judge candidates.

use std::sync::Arc;

use super::args::{Args, TestArgs, TestFormat, ValidationArgs};
use super::context::Context;
use super::error::{CliError, system};
use crate::oracle::{Oracle, OracleError, Pool, Script, ScriptOptions, Slot};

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
    Ok(match &args.test.test {
        Some(text) => Script::new(text, options)?,
        None => Script::from_words(&args.program, options)?,
    })
}

/// The test as one line, for reports.
pub fn description(args: &Args) -> String {
    let words = args.program.iter().map(|word| word.to_string_lossy());
    let quoted = words.map(|word| shlex::try_quote(&word).unwrap_or_default().into_owned());
    args.test
        .test
        .clone()
        .unwrap_or_else(|| quoted.collect::<Vec<_>>().join(" "))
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
