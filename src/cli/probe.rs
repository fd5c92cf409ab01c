//! `spv-reduce probe`: gives a module to the Vulkan driver, and says what happened.

use std::process::ExitCode;
use std::sync::Once;

use super::args::ProbeArgs;
use super::error::CliError;
use super::{launch, print};
use crate::ir::Module;
use crate::khronos::{Rules, ToolError};
use crate::probe::{Answer, Reply, Target};
use crate::rules::{Demand, Leniency};
use crate::session::{Context, SessionError};

pub fn run(args: &ProbeArgs) -> ExitCode {
    let Some(input) = &args.input else {
        return launch::run(list_devices);
    };
    launch::run_on(input, |context, words| {
        let answer = probe(&words, args, context)?;
        print::result(&answer.to_string());
        Ok(answer.exit_code())
    })
}

fn list_devices(context: &Context) -> Result<u8, CliError> {
    for (index, device) in context.probe()?.devices()?.iter().enumerate() {
        print::result(&format!("{index}: {}", device.description));
    }
    Ok(0)
}

fn probe(words: &[u32], args: &ProbeArgs, context: &Context) -> Result<Answer, CliError> {
    let target = args.pipeline.over(Target::default());
    let with = target.with.iter().map(|path| context.load(path.as_ref()));
    let with = with.collect::<Result<Vec<_>, _>>()?;
    let labels = target.with.iter().map(|path| format!("in {path:?}: "));
    let others = with.iter().map(Vec::as_slice).zip(labels);
    for (words, label) in [(words, String::new())].into_iter().chain(others) {
        if !args.no_validate
            && let Some(complaint) = complaint(words, context)?
        {
            print::status("--no-validate gives it to the driver all the same");
            return Ok(Answer::Invalid(format!("{label}{complaint}")));
        }
    }
    Ok(pass_on(context.probe()?.build(
        words,
        &with,
        target,
        args.timeout,
    )?))
}

/// Shows the device, and what the driver and the layers said.
pub fn pass_on(reply: Reply) -> Answer {
    static NAMED: Once = Once::new();
    for device in reply.devices {
        NAMED.call_once(|| print::status(&format!("device: {}", device.description)));
    }
    reply.printed.lines().skip(1).for_each(print::status);
    reply.answer
}

/// Why no Vulkan device has to accept the module.
pub fn complaint(words: &[u32], context: &Context) -> Result<Option<String>, CliError> {
    let newest = Rules::named("vulkan1.4").expect("the name is one of spirv-val's");
    let demand = Demand {
        rules: newest.with_flags(&["--scalar-block-layout"]),
        is_env_given: true,
        leniency: Leniency::None,
    };
    let standard = match Module::from_words(words) {
        Ok(module) => demand.standard(&module, &context.tools),
        Err(error) => return Ok(Some(error.to_string())),
    };
    match standard {
        Ok(standard) => {
            (standard.warning.iter()).for_each(|it| print::status(&format!("warning: {it}")));
            Ok(None)
        }
        Err(ToolError::Rejected(message)) => Ok(Some(message.trim_end().to_owned())),
        Err(error) => Err(SessionError::Refused(error.to_string()).into()),
    }
}
