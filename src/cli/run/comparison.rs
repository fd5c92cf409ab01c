//! `run --compare` and `run --against`.

use std::path::Path;

use super::{Halt, NOT_INTERPRETED, WRONG, analyse, interpret, on_driver, pictures};
use crate::cli::args::RunArgs;
use crate::cli::error::CliError;
use crate::cli::{print, probe};
use crate::interpreter::{Mismatch, Stop};
use crate::oracle::{MAY_BE_REGROUPED, compare_translation};
use crate::pipeline::{Inputs, as_written};
use crate::probe::{Answer, Target};
use crate::session::{Context, inputs};

const SHOWN: usize = 10;

pub fn with_driver(
    words: &[u32],
    mut inputs: Inputs,
    args: &RunArgs,
    context: &Context,
) -> Result<(), Halt> {
    let target = args.device.over(Target::default());
    inputs::learn_subgroups(&mut inputs, &target, words, context).map_err(CliError::from)??;
    let expected = interpret(&analyse(words)?, &inputs, args, context)?;
    let actual = on_driver(words, &inputs, args, context)?;
    if args.output.is_some() {
        pictures::save(&actual.pictures, "", args)?;
        pictures::save(&expected.results.pictures, "expected.", args)?;
    }
    let mismatches = expected.mismatches(&actual);
    if !mismatches.is_empty() {
        let again = as_written(words).map(|words| on_driver(&words, &inputs, args, context));
        if again
            .transpose()?
            .is_none_or(|again| !expected.mismatches(&again).is_empty())
        {
            return Err(Halt::Verdict(
                WRONG,
                listed("wrong", mismatches.len(), &mismatches),
            ));
        }
        print::status(&format!("note: {MAY_BE_REGROUPED}"));
        print::result(&listed("not wrong", mismatches.len(), &mismatches));
        return Ok(());
    }
    let surprises = expected.surprises(&actual);
    if !surprises.is_empty() {
        print::status(
            "note: these hang on an infinity, the sign of a zero, padding or a pointer, which Vulkan leaves open",
        );
        print::result(&listed("not wrong", surprises.len(), &surprises));
    } else if expected.is_exact()
        && (expected.results.buffers.iter()).all(|(at, it)| actual.buffers.get(at) == Some(it))
    {
        print::result("agree: bit for bit");
    } else {
        print::result("agree: within the rounding that Vulkan allows");
    }
    Ok(())
}

pub fn with_translation(
    words: &[u32],
    path: &Path,
    inputs: &Inputs,
    args: &RunArgs,
    context: &Context,
) -> Result<(), Halt> {
    let translation = context.load(path).map_err(CliError::from)?;
    if !args.no_validate
        && let Some(complaint) = probe::complaint(&translation, context)?
    {
        print::status("--no-validate runs it all the same");
        return Err(Answer::Invalid(format!("the translation: {complaint}")).into());
    }
    let module = analyse(words)?;
    let expected = interpret(&module, inputs, args, context)?;
    if args.output.is_some() {
        let actual = interpret(&analyse(&translation)?, inputs, args, context);
        (actual.iter())
            .try_for_each(|actual| pictures::save(&actual.results.pictures, "", args))?;
        pictures::save(&expected.results.pictures, "expected.", args)?;
    }
    match compare_translation(
        (&module, expected),
        &translation,
        inputs,
        args.max_steps,
        &context.abort,
    ) {
        Ok(None) => {
            print::result("agree: the translation gives nothing that the shader rules out");
            Ok(())
        }
        Ok(Some(found)) => Err(Halt::Verdict(
            WRONG,
            match &found.fault {
                Some(fault) => format!("wrong: the translation {}: {fault}", found.kind()),
                None => listed("wrong", found.count, &found.first),
            },
        )),
        Err(Stop::Interrupted) => Err(Stop::Interrupted.into()),
        Err(why) => Err(Halt::Verdict(
            NOT_INTERPRETED,
            format!("not interpreted: in the translation, {why}"),
        )),
    }
}

fn listed(verdict: &str, count: usize, first: &[Mismatch]) -> String {
    let mut text = match count {
        1 => format!("{verdict}: 1 value differs"),
        ..=SHOWN => format!("{verdict}: {count} values differ"),
        _ => format!("{verdict}: {count} values differ; the first {SHOWN} are"),
    };
    for mismatch in first.iter().take(SHOWN) {
        text += &format!("\n  {mismatch}");
    }
    text
}
