//! One reduction, from the input's words to its files.

use std::io;
use std::path::Path;

use super::case::{Case, Search};
use super::error::SessionError;
use super::event::Event;
use super::open::Session;
use super::outputs::{Files, Outputs};
use super::request::Validation;
use super::{inputs, start};
use crate::formats::Destination;
use crate::ir::raw_instructions;
use crate::report::{Report, amber_script};

/// Without `files`, nothing is written.
pub fn reduce(
    session: &Session,
    input: &[u32],
    files: Option<&Files>,
    observe: &mut dyn FnMut(Event),
) -> Result<Report, SessionError> {
    let (request, context) = (&session.request, session.context);
    if request.uses_interpreter() {
        for stranger in inputs::strangers(&request.inputs, &request.target, input)? {
            observe(Event::Warning(&stranger));
        }
    }
    let mut case = Case::new(session, request.test.clone(), input, None)?;
    let open = |files| Outputs::new(files, &context.saving_tools);
    let mut outputs = files.map(open).transpose()?;
    let output = outputs.as_ref().map(|outputs| outputs.module.path());
    let output = output.unwrap_or(Path::new("")).to_owned();

    let script = outputs.as_ref().and_then(|it| it.scripts.first());
    if let Some(script) = script.filter(|_| case.inputs.is_none()) {
        let cause = "it needs --wrong-result, --miscompile or --defined for its values".to_owned();
        let path = script.path().to_owned();
        return Err(SessionError::Amber { path, cause });
    }
    // The result needs the inputs that it was reduced on, so those shrink only if they are saved.
    let shrinks = request.test.runs_module() && outputs.is_some() && request.only.is_empty();
    let mut earlier_inputs = None;

    let (mut words, mut validation) = (input.to_vec(), session.validation(input));
    if files.is_some_and(|files| files.resume) && output.is_file() {
        // The rules stay those of the input, though the result may pass stricter ones.
        let standard = start::standard(&start::parse(input)?, &validation, &context.tools)?;
        if let (Some(standard), Validation::Tools(demand)) = (standard, &mut validation) {
            (demand.rules, demand.is_env_given) = (standard.rules, true);
        }
        words = context.load(&output)?;
        let file = outputs
            .as_ref()
            .filter(|_| shrinks)
            .map(Outputs::inputs_file)
            .transpose()?;
        earlier_inputs = file.and_then(|file| inputs::read(Some(file.path())).ok());
        observe(Event::Note(&format!("Resuming from {}", output.display())));
    }
    let mut checked = match shrinks {
        true => case.check_and_shrink(&words, &validation, earlier_inputs, &context.abort)?,
        false => case.check(&words, &validation, &context.abort)?,
    };
    checked.may_stop_validating &=
        raw_instructions(&words).count() == raw_instructions(input).count();
    observe(Event::Checked);
    let (oracle, mut saved_inputs) = (&*case.oracle, None);
    if let Some(outputs) = &mut outputs {
        outputs.update(&words, oracle.output_for(&words))?;
        let inputs = case.inputs.as_ref().filter(|_| request.test.runs_module());
        saved_inputs = inputs.map(|it| outputs.save_inputs(it)).transpose()?;
    }
    let standard = checked.settings.standard.as_ref();
    observe(Event::Note(&match (standard, &validation) {
        (Some(standard), _) => format!("Validating {}", standard.describe(&context.tools)),
        (None, Validation::Command(command)) => format!("Validating with {command}"),
        (None, _) => "Not validating, as the validator crashes or hangs on the input".to_owned(),
    }));
    if let Some(warning) = standard.and_then(|standard| standard.warning.as_ref()) {
        observe(Event::Warning(warning));
    }
    if let Some(signature) = oracle.signature() {
        observe(Event::Note(&format!("Keeping this failure: {signature}")));
    }
    if checked.is_inexact && request.test.may_compare_results() {
        observe(Event::Warning(
            "correct drivers may give other bits for some of the input's floats, so the test must allow for rounding; `spv-reduce run --compare` does",
        ));
    }
    let warned = oracle.warnings();
    (warned.iter()).for_each(|note| observe(Event::Warning(note)));

    let search = Search {
        oracle,
        width: session.pool.jobs(),
        input: files.map_or(Path::new(""), |files| &files.input),
        output: &output,
        inputs: saved_inputs.as_deref(),
    };
    let report = case.reduce(checked, search, &mut |event| {
        if let Some(outputs) = &mut outputs {
            if let Event::Best(words, _) = event {
                (outputs.update(words, oracle.output_for(words))).map_err(io::Error::other)?;
            }
            (outputs.save_others(oracle.take_other_failures())).map_err(io::Error::other)?;
        }
        observe(event);
        Ok(())
    });
    for note in oracle.warnings().iter().filter(|it| !warned.contains(it)) {
        observe(Event::Warning(note));
    }
    let Some(mut outputs) = outputs else {
        return Ok(report?);
    };
    let mut report = report.map_err(|cause| SessionError::Midway { cause, output })?;
    outputs.finish(&report.reduced.words)?;
    let least_inputs = shrinks.then(|| case.shrink_for(&mut report)).transpose()?;
    (least_inputs.as_ref().map(|it| outputs.save_inputs(it))).transpose()?;
    outputs.save_others(oracle.take_other_failures())?;
    report.others = outputs.others;
    for (view, file) in &outputs.reports {
        for (path, bytes) in report.attachments(*view, file.path()) {
            Destination::new(&path)?.finish(&bytes)?;
        }
        file.finish(session.render(&report, *view, file.path()).as_bytes())?;
    }
    for (file, inputs) in (outputs.scripts.iter())
        .flat_map(|file| Some(file).zip(least_inputs.as_ref().or(case.inputs.as_ref())))
    {
        let script = amber_script(&report.reduced.words, inputs, &context.saving_tools);
        let path = file.path().to_owned();
        file.finish(
            script
                .map_err(|cause| SessionError::Amber { path, cause })?
                .as_bytes(),
        )?;
    }
    Ok(report)
}
