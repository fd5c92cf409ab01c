//! `spv-reduce probe`: gives a module to the Vulkan driver, and says what happened.

use std::process::ExitCode;
use std::sync::Once;

use super::args::ProbeArgs;
use super::error::CliError;
use super::{launch, print, probe_archive};
use crate::ir::Module;
use crate::khronos::ToolError;
use crate::pipeline::rules::loosest_vulkan;
use crate::probe::{Answer, Reply, Target};
use crate::rules::{Demand, Leniency};
use crate::session::{Context, Input, SessionError};

pub fn run(args: &ProbeArgs) -> ExitCode {
    let Some(input) = &args.input else {
        return launch::run(list_devices);
    };
    match Input::read(input) {
        Err(error) => CliError::from(error).show().into(),
        Ok(Input::Module(bytes)) => launch::run(|context| {
            probe_module(&launch::decode(input, &bytes, context)?, args, context)
        }),
        Ok(Input::Archive(archive)) => launch::run(|context| {
            probe_archive::run(*archive, args, context, |pipeline, label| {
                let stages = pipeline.stages().into_iter();
                let stages =
                    stages.map(|it| (format!("in the {} stage: ", it.name()), it.words().to_vec()));
                let stages = Vec::from_iter(stages.filter(|(_, words)| !words.is_empty()));
                probe(label, (&pipeline.to_archive(), &[]), &stages, args, context)
            })
        }),
    }
}

fn list_devices(context: &Context) -> Result<u8, CliError> {
    for (index, device) in context.probe()?.devices()?.iter().enumerate() {
        print::result(&format!("{index}: {}", device.description));
    }
    Ok(0)
}

fn probe_module(words: &[u32], args: &ProbeArgs, context: &Context) -> Result<u8, CliError> {
    if args.hash.is_some() {
        return Err(CliError::Usage(
            "--pipeline needs a Fossilize archive".into(),
        ));
    }
    let target = args.pipeline.over(Target::default());
    let with = target.with.iter().map(|path| context.load(path.as_ref()));
    let with = with.collect::<Result<Vec<_>, _>>()?;
    for warning in target.stray_constants(words, &with) {
        print::status(&format!("warning: {warning}"));
    }
    let places = target.with.iter().map(|path| format!("in {path:?}: "));
    let stages = [(String::new(), words.to_vec())].into_iter();
    let stages = Vec::from_iter(stages.chain(places.zip(with.clone())));
    probe("", (words, &with), &stages, args, context)
}

/// Prints the verdict after `label`. `stages` are the modules to validate, each after its place.
fn probe(
    label: &str,
    (subject, with): (&[u32], &[Vec<u32>]),
    stages: &[(String, Vec<u32>)],
    args: &ProbeArgs,
    context: &Context,
) -> Result<u8, CliError> {
    let mut invalid = None;
    for (place, words) in stages.iter().filter(|_| !args.no_validate) {
        if invalid.is_none() {
            invalid = complaint(words, context)?.map(|it| Answer::Invalid(format!("{place}{it}")));
        }
    }
    let mut target = args.pipeline.over(Target::default());
    target.may_be_invalid = args.no_validate;
    let (answer, executables) = match invalid {
        Some(answer) => (answer, None),
        None => {
            let probe = context.probe()?;
            let mut reply = probe.build(subject, with, target, args.timeout, args.stats)?;
            let executables = reply.executables.take();
            (pass_on(reply), executables)
        }
    };
    if matches!(answer, Answer::Invalid(_)) && !args.no_validate {
        static ADVISED: Once = Once::new();
        ADVISED.call_once(|| print::status("--no-validate gives it to the driver all the same"));
    }
    let verdict = answer.to_string();
    print::result(&match label {
        "" => verdict,
        // Each pipeline has one line.
        _ => label.to_owned() + &Vec::from_iter(verdict.split_whitespace()).join(" "),
    });
    executables.inspect(|text| print::result(text.trim_end()));
    Ok(answer.exit_code())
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
    let demand = Demand {
        rules: loosest_vulkan(),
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
