//! `spv-reduce run`: executes a shader on the driver, in the interpreter, or on both.

mod args;
mod buffers;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;
use std::process::ExitCode;

pub use args::RunArgs;

use super::context::Context;
use super::error::{CliError, system};
use super::outputs::named_after;
use super::print;
use super::probe::{self, DeviceArgs, Outcome};
use crate::analysis::Analysis;
use crate::formats::Destination;
use crate::interpreter::{self, Execution, Stop};
use crate::ir::Module;
use crate::oracle::MAY_BE_REGROUPED;
use crate::pipeline::{Inputs, Results, as_written};
use crate::process::Temporary;
use crate::report;

/// The exit codes that follow the probe's.
const WRONG: u8 = 9;
const UNDEFINED: u8 = 10;
const ENDLESS: u8 = 11;
const NOT_INTERPRETED: u8 = 12;

const MISMATCHES_SHOWN: usize = 10;

/// The command that runs the module whose path is added to it, without validating it. It exits with
/// 0 only if it has written `Results::to_bytes` to its standard output, where nothing else goes.
pub fn driver_command(device: &DeviceArgs, inputs_file: &Path) -> io::Result<Vec<OsString>> {
    let mut command = probe::child_command(device)?;
    command.extend([
        "--run".into(),
        std::path::absolute(inputs_file)?.into(),
        "--".into(),
    ]);
    Ok(command)
}

pub fn run(args: &RunArgs) -> ExitCode {
    Context::run_on(&args.input, |context, words| {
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

impl From<Outcome> for Halt {
    fn from(outcome: Outcome) -> Self {
        Halt::Verdict(outcome.exit_code(), outcome.to_string())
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
            Stop::Interrupted => system("interpret the shader")(io::Error::other(stop)).into(),
        }
    }
}

fn execute(words: &[u32], args: &RunArgs, context: &Context) -> Result<(), Halt> {
    if !args.no_validate
        && let Some(complaint) = probe::complaint(words, context)?
    {
        print::status("--no-validate runs it all the same");
        return Err(Outcome::Invalid(complaint).into());
    }
    let inputs = args.inputs.load(&args.device(), words, context)?;
    let expected = || interpret(words, &inputs, args.max_steps, context);
    let actual = |words: &[u32]| on_driver(words, &inputs, args, context);
    if args.compare {
        let expected = expected()?;
        return judge(&expected, &actual(words)?).inspect_err(|_| {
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
    let module = Module::from_words(words).map_err(|cause| Outcome::Invalid(cause.to_string()))?;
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
    let folder = Temporary::folder().map_err(system("make a temporary folder"))?;
    let [module, inputs_file, results] =
        ["module.spv", "inputs.json", "results"].map(|name| folder.path().join(name));
    std::fs::write(&module, bytemuck::cast_slice(words)).map_err(system("copy the module"))?;
    std::fs::write(&inputs_file, inputs.to_json()).map_err(system("copy the inputs"))?;
    let request: [&OsStr; 5] = [
        "--run".as_ref(),
        inputs_file.as_ref(),
        "--results".as_ref(),
        results.as_ref(),
        module.as_ref(),
    ];
    match probe::consult(&args.device(), &request, "result", args.timeout, context)? {
        Outcome::Ran => {}
        outcome => return Err(outcome.into()),
    }
    let read = || {
        Results::from_bytes(&std::fs::read(results)?).ok_or(io::Error::other("they are garbled"))
    };
    Ok(read().map_err(system("read the driver's results"))?)
}

fn judge(expected: &Execution, actual: &Results) -> Result<(), Halt> {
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
            return Err(CliError::Overwrite {
                writer,
                path,
                victim,
            });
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
