//! One reduction, from the input's words to the summary.

use std::io;
use std::path::Path;
use std::time::Instant;

use super::args::Args;
use super::context::Context;
use super::error::CliError;
use super::outputs::Outputs;
use super::progress::Display;
use super::{evidence, judges, print, summary};
use crate::formats::Destination;
use crate::oracle::{Insistent, Oracle};
use crate::reducer::{self, Job, Update};
use crate::report::{Report, View};
use crate::start::{self, Checked, Validation};

pub fn run(
    context: &Context,
    input: &Path,
    mut words: Vec<u32>,
    args: &Args,
) -> Result<u8, CliError> {
    let started = Instant::now();
    let mut settings = args.shrink.settings(&words)?;
    settings.defined = judges::inputs(&args.test, &words, context)?;
    let args = &judges::with_flags_for(settings.defined.as_ref(), args, &words, context)?;
    let test = judges::oracle(
        args,
        settings.defined.as_ref(),
        judges::options_of(args, context)?,
    )?;
    let mut oracle = Insistent::new(test, args.test.retries, args.test.confirm);
    let mut outputs = Outputs::new(input, args, &context.saving_tools)?;
    let pool = judges::pool(&args.test, !args.program.is_empty());
    let stop = context.abort.child();
    if let Some(limit) = args.shrink.time_limit {
        let stop = stop.clone();
        std::thread::spawn(move || {
            std::thread::sleep(limit);
            stop.cancel();
        });
    }

    let display = Display::new(args.quiet, started);
    let device = judges::device(args, context)?;
    let mut validation = judges::validation(args, device.as_ref(), &words, context);
    if args.resume && outputs.module.path().is_file() {
        // The rules stay those of the input, though the result may pass stricter ones.
        let (_, rules) = start::prepare(&words, validation, &context.tools)?;
        validation = rules.map_or(Validation::Off, Validation::Given);
        words = context.load(outputs.module.path())?;
        display.note(&format!(
            "Resuming from {}",
            outputs.module.path().display()
        ));
    }
    let validator = judges::validator(&args.validation, &words, context)?;
    let check = || {
        start::check_input(
            &words,
            validation,
            settings.defined.as_ref(),
            &context.tools,
            &mut oracle,
            &pool,
            &context.abort,
        )
    };
    let Checked {
        module,
        rules,
        is_inexact,
    } = display
        .while_checking_input(check)
        .map_err(|error| judges::refusal(args, error))?;
    outputs.update(&words, oracle.output_for(&words))?;
    if let Some(inputs) = settings.defined.as_ref().filter(|_| args.test.wrong_result) {
        outputs.save_inputs(inputs)?;
    }
    display.note(&match (&rules, &args.validation.validator) {
        (Some(rules), _) => format!("Validating as {rules} (spirv-val {})", rules.arguments()),
        (None, Some(command)) => format!("Validating with {command}"),
        (None, None) => "Not validating".to_owned(),
    });

    oracle
        .signature()
        .iter()
        .for_each(|signature| display.note(&format!("Keeping this failure: {signature}")));
    if is_inexact && args.test.may_compare_results() {
        print::status(
            "warning: correct drivers may give other bits for some of the input's floats, so the test must allow for rounding; `spv-reduce run --compare` does",
        );
    }
    let first_notes = oracle.notes();
    first_notes
        .iter()
        .for_each(|note| print::status(&format!("warning: {note}")));

    settings.rules = rules.clone();
    settings.fail_on_invalid = args.validation.fail_on_validation_error;
    let validator = validator.as_ref().map(|script| script as &dyn Oracle);
    let abort = context.abort.clone();
    let job = Job {
        tools: &context.tools,
        oracle: &oracle,
        validator,
        pool: &pool,
        stop,
        abort,
        settings,
    };
    let outcome = reducer::reduce(module, &job, &mut |event| {
        if let Update::Best { words, .. } = event {
            outputs
                .update(words, oracle.output_for(words))
                .map_err(io::Error::other)?;
        }
        outputs
            .save_others(oracle.take_other_failures())
            .map_err(io::Error::other)?;
        display.show(&event);
        Ok(())
    });
    drop(display);
    let outcome = outcome.map_err(|cause| CliError::Midway {
        cause,
        output: outputs.module.path().to_owned(),
    })?;
    outputs.finish(&outcome.words)?;
    outputs.save_others(oracle.take_other_failures())?;

    let disagreement = oracle.disagreement(&outcome.words);
    let report = Report {
        input,
        output: outputs.module.path(),
        test: &args
            .test
            .test
            .clone()
            .unwrap_or_else(|| evidence::commands(args, outputs.inputs.as_deref()).join("\n")),
        reproduce: &evidence::reproduce(args, outputs.module.path(), outputs.inputs.as_deref()),
        inputs: outputs.inputs.as_deref(),
        disagreement: disagreement.as_deref(),
        signature: oracle.signature(),
        others: &outputs.others,
        rules: rules.as_ref(),
        jobs: pool.jobs(),
        timeout: oracle.time_limit(),
        elapsed: started.elapsed(),
        repeats: oracle.extra_tests(),
        interrupted: context.abort.is_cancelled(),
        outcome: &outcome,
    };
    if !args.quiet {
        print::result(&summary::summary(&report));
    }
    summary::warnings(&report).for_each(|warning| print::status(&format!("warning: {warning}")));
    for note in oracle
        .notes()
        .iter()
        .filter(|note| !first_notes.contains(note))
    {
        print::status(&format!("warning: {note}"));
    }
    let is_for_people = outputs.reports.iter().any(|(view, _)| *view != View::Json);
    let versions = match device {
        Some(device) => vec![device.description],
        None if is_for_people => evidence::versions(args),
        None => Vec::new(),
    };
    for (view, file) in &outputs.reports {
        for (path, png) in report.attachments(*view, file.path()) {
            Destination::new(&path)?.finish(&png)?;
        }
        file.finish(
            report
                .render(*view, file.path(), &versions, &context.saving_tools)
                .as_bytes(),
        )?;
    }
    Ok(0)
}
