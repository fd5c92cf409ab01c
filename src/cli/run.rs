//! `spv-reduce run`: executes a shader on the driver, in the interpreter, or on both.

mod buffers;
mod comparison;
mod pictures;

use std::io;
use std::process::ExitCode;

use super::args::RunArgs;
use super::error::CliError;
use super::{launch, print, probe};
use crate::analysis::Analysis;
use crate::interpreter::{self, Execution, Stop};
use crate::ir::Module;
use crate::pipeline::{Inputs, PlanError, Results};
use crate::probe::{Answer, Target};
use crate::session::{Context, inputs, system};

/// The exit codes that follow the probe's.
const WRONG: u8 = 9;
const UNDEFINED: u8 = 10;
const ENDLESS: u8 = 11;
const NOT_INTERPRETED: u8 = 12;

pub fn run(args: &RunArgs) -> ExitCode {
    launch::run_on(&args.input, |context, words| {
        match execute(&words, args, context) {
            Ok(()) => Ok(0),
            Err(Halt::Error(error)) => Err(error),
            Err(Halt::Verdict(code, text)) => {
                print::result(&text);
                Ok(code)
            }
        }
    })
}

/// Why the exit code is not 0.
enum Halt {
    Verdict(u8, String),
    Error(CliError),
}

impl From<CliError> for Halt {
    fn from(error: CliError) -> Self {
        Halt::Error(error)
    }
}

impl From<Answer> for Halt {
    fn from(answer: Answer) -> Self {
        Halt::Verdict(answer.exit_code(), answer.to_string())
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Undefined { .. } => Halt::Verdict(UNDEFINED, format!("undefined: {stop}")),
            Stop::Endless(_) => Halt::Verdict(ENDLESS, format!("endless: {stop}")),
            Stop::Unsupported(_) => {
                Halt::Verdict(NOT_INTERPRETED, format!("not interpreted: {stop}"))
            }
            Stop::Unfit(cause) => CliError::Usage(cause).into(),
            Stop::Interrupted => {
                Halt::Error(system("interpret the shader")(io::Error::other(stop)).into())
            }
        }
    }
}

fn execute(words: &[u32], args: &RunArgs, context: &Context) -> Result<(), Halt> {
    if !args.no_validate
        && !args.print_inputs
        && let Some(complaint) = probe::complaint(words, context)?
    {
        print::status("--no-validate runs it all the same");
        return Err(Answer::Invalid(complaint).into());
    }
    let inputs = load_inputs(words, args, context)?;
    let unfit = |why: PlanError| CliError::Usage(why.to_string());
    if args.print_inputs {
        print::result(
            inputs
                .to_json_for(&analyse(words)?)
                .map_err(unfit)?
                .trim_end(),
        );
        return Ok(());
    }
    if args.compare {
        return comparison::with_driver(words, inputs, args, context);
    }
    if let Some(translation) = &args.against {
        return comparison::with_translation(words, translation, &inputs, args, context);
    }
    let results = match args.interpret {
        true => interpret(&analyse(words)?, &inputs, args, context)?.results,
        false => {
            if inputs.subgroup_size.is_some() {
                let target = args.device.over(Target::default());
                inputs::learn_subgroups(&mut inputs.clone(), &target, words, context)
                    .map_err(CliError::from)??;
            }
            on_driver(words, &inputs, args, context)?
        }
    };
    pictures::save(&results.pictures, "", args)?;
    print_results(
        &results,
        &*inputs.completed(&analyse(words)?).map_err(unfit)?,
        args.all,
    );
    Ok(())
}

fn analyse(words: &[u32]) -> Result<Analysis, Halt> {
    let module = Module::from_words(words).map_err(|cause| Answer::Invalid(cause.to_string()))?;
    Ok(Analysis::new(module))
}

fn interpret(
    module: &Analysis,
    inputs: &Inputs,
    args: &RunArgs,
    context: &Context,
) -> Result<Execution, Halt> {
    Ok(interpreter::run(
        module,
        inputs,
        args.max_steps,
        &mut &context.abort,
    )?)
}

fn on_driver(
    words: &[u32],
    inputs: &Inputs,
    args: &RunArgs,
    context: &Context,
) -> Result<Results, Halt> {
    let mut target = args.device.over(Target::default());
    target.may_be_invalid = args.no_validate;
    let ran = (context.probe()).and_then(|probe| probe.run(words, inputs, &target, args.timeout));
    let (reply, results) = ran.map_err(CliError::from)?;
    let answer = probe::pass_on(reply);
    results.ok_or(answer.into())
}

fn load_inputs(words: &[u32], args: &RunArgs, context: &Context) -> Result<Inputs, CliError> {
    let (given, target) = (
        inputs::read(args.inputs.as_deref())?,
        args.device.over(Target::default()),
    );
    for stranger in inputs::strangers(&given, &target, words)? {
        print::status(&format!("warning: {stranger}"));
    }
    Ok(inputs::fit(&given, &target, words, &context.tools)?)
}

fn print_results(results: &Results, inputs: &Inputs, all: bool) {
    for (&location, picture) in results.pictures.iter().filter(|_| all) {
        print::result(&pictures::lines(location, picture).join("\n"));
    }
    for (&resource, bytes) in &results.buffers {
        print::result(&buffers::lines(resource, inputs.contents(resource), bytes, all).join("\n"));
    }
    if results.buffers.is_empty() && results.pictures.is_empty() {
        print::status("the shader ran, but has no storage buffer and no colour output");
    } else if !results.buffers.is_empty() && !all {
        print::status("only the rows that changed are shown; --all shows the rest");
    }
}
