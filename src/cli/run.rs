//! `spv-reduce run`: executes a shader on the driver, in the interpreter, or on both.

mod buffers;

use std::io;
use std::process::ExitCode;

use super::args::RunArgs;
use super::error::CliError;
use super::{launch, print, probe};
use crate::analysis::Analysis;
use crate::formats::Destination;
use crate::interpreter::{self, Execution, Stop};
use crate::ir::Module;
use crate::oracle::MAY_BE_REGROUPED;
use crate::pipeline::{Inputs, Results, as_written};
use crate::probe::{Answer, Target};
use crate::report;
use crate::session::{Context, SessionError, inputs, named_after, system};

/// The exit codes that follow the probe's.
const WRONG: u8 = 9;
const UNDEFINED: u8 = 10;
const ENDLESS: u8 = 11;
const NOT_INTERPRETED: u8 = 12;

const MISMATCHES_SHOWN: usize = 10;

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
        && let Some(complaint) = probe::complaint(words, context)?
    {
        print::status("--no-validate runs it all the same");
        return Err(Answer::Invalid(complaint).into());
    }
    let inputs = load_inputs(words, args, context)?;
    let expected = || interpret(words, &inputs, args.max_steps, context);
    let actual = |words: &[u32]| on_driver(words, &inputs, args, context);
    if args.compare {
        let expected = expected()?;
        return compare(&expected, &actual(words)?).inspect_err(|_| {
            let again = as_written(words).and_then(|words| actual(&words).ok());
            if again.is_some_and(|again| expected.mismatches(&again).is_empty()) {
                print::status(&format!("warning: {MAY_BE_REGROUPED}"));
            }
        });
    }
    let results = if args.interpret {
        expected()?.results
    } else {
        actual(words)?
    };
    save_pictures(&results, args)?;
    print_buffers(&results, &inputs, args.all);
    Ok(())
}

fn interpret(
    words: &[u32],
    inputs: &Inputs,
    steps: u64,
    context: &Context,
) -> Result<Execution, Halt> {
    let module = Module::from_words(words).map_err(|cause| Answer::Invalid(cause.to_string()))?;
    Ok(interpreter::run(
        &Analysis::new(module),
        inputs,
        steps,
        &mut &context.abort,
    )?)
}

fn on_driver(
    words: &[u32],
    inputs: &Inputs,
    args: &RunArgs,
    context: &Context,
) -> Result<Results, Halt> {
    let target = args.device.over(Target::default());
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

fn compare(expected: &Execution, actual: &Results) -> Result<(), Halt> {
    let mismatches = expected.mismatches(actual);
    if mismatches.is_empty() {
        print::result(match expected.is_exact() {
            true => "agree: bit for bit",
            false => "agree: within the rounding that Vulkan allows",
        });
        return Ok(());
    }
    let mut text = match mismatches.len() {
        1 => "wrong: 1 value differs".to_owned(),
        count @ ..=MISMATCHES_SHOWN => format!("wrong: {count} values differ"),
        count => format!("wrong: {count} values differ; the first {MISMATCHES_SHOWN} are"),
    };
    for mismatch in mismatches.iter().take(MISMATCHES_SHOWN) {
        text += &format!("\n  {mismatch}");
    }
    Err(Halt::Verdict(WRONG, text))
}

/// The lowest location gets the name itself.
fn save_pictures(results: &Results, args: &RunArgs) -> Result<(), CliError> {
    let default = named_after(&args.input, ".png");
    let first = args.output.as_ref().unwrap_or(&default);
    for (index, (location, picture)) in results.pictures.iter().enumerate() {
        let path = match index {
            0 => first.clone(),
            // A pipe or a device has no folder of its own to put files in.
            _ if first.is_file() => first.with_extension(format!("{location}.png")),
            _ => default.with_extension(format!("{location}.png")),
        };
        let file = Destination::new(&path)?;
        if file.replaces(&args.input) {
            let (writer, victim) = ("picture", "input");
            return Err(SessionError::Overwrite {
                writer,
                path,
                victim,
            }
            .into());
        }
        file.finish(&report::png(picture))?;
        let [width, height] = picture.size;
        print::result(&format!(
            "location {location}: {width} by {height} pixels, saved in {path:?}"
        ));
    }
    if args.output.is_some() && results.pictures.is_empty() {
        print::status("warning: the shader has no colour output, so no picture is saved");
    }
    Ok(())
}

fn print_buffers(results: &Results, inputs: &Inputs, all: bool) {
    for (&binding, bytes) in &results.buffers {
        print::result(&buffers::lines(binding, inputs.buffer(binding), bytes, all).join("\n"));
    }
    if results.buffers.is_empty() && results.pictures.is_empty() {
        print::status("the shader ran, but has no storage buffer and no colour output");
    } else if !results.buffers.is_empty() && !all {
        print::status("only the rows that changed are shown; --all shows the rest");
    }
}
