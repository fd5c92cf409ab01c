//! One reduction, from the input's words to its files.

use std::path::Path;

use super::case::Case;
use super::context;
use super::error::SessionError;
use super::event::Event;
use super::files::Files;
use super::inputs;
use super::open::Session;
use super::outputs::Outputs;
use super::request::Validation;
use super::run::Run;
use super::start::Checked;
use crate::pipeline::archive::Archive;
use crate::report::Report;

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
    } else {
        for warning in request.target.stray_constants(input, &session.companions) {
            observe(Event::Warning(&warning));
        }
    }
    let mut case = Case::new(session, request.test.clone(), input, None)?;
    let open = |files| Outputs::new(files, input, session);
    let mut outputs = files.map(open).transpose()?;
    let output = outputs.as_ref().map(|outputs| outputs.module.path());
    let output = output.unwrap_or(Path::new("")).to_owned();

    let script = outputs.as_ref().and_then(Outputs::amber_script);
    if let Some(path) = script.filter(|_| case.inputs.is_none()).map(Path::to_owned) {
        let cause = "it needs --wrong-result, --miscompile or --defined for its values".to_owned();
        return Err(SessionError::Amber { path, cause });
    }
    // The result needs the inputs that it was reduced on, so those shrink only if they are saved.
    let shrinks = request.test.runs_module() && outputs.is_some() && request.only.is_empty();
    let mut checked = match shrinks {
        true => case.check_on_enough(input, &context.abort)?,
        false => case.check(input, false, &context.abort)?,
    };
    observe(Event::Checked);
    let (mut saved_inputs, mut notes) = (None, Vec::new());
    if let Some((files, outputs)) = files.zip(outputs.as_mut()) {
        let resumed =
            match files.resume && output.is_file() && !outputs.module.replaces(&files.input) {
                true => resume(&mut case, &mut checked, outputs, shrinks)?.map_err(Some),
                false => Err(None),
            };
        let words = resumed.as_deref().unwrap_or(input);
        match resumed {
            Ok(_) => notes.push(format!("Resuming from {}", output.display())),
            Err(why) => {
                notes.extend(
                    why.map(|why| format!("Starting afresh, as {} {why}", output.display())),
                );
                outputs.make_room_for(words)?;
            }
        }
        // The input must still show the bug on them, in case the resumed module proves false.
        if shrinks && resumed.is_err() {
            case.shrink_early(&mut checked, words)?;
        }
        outputs.update(words, case.oracle.output_for(words))?;
        let inputs = case.inputs.as_ref().filter(|_| request.test.runs_module());
        saved_inputs = inputs.map(|it| outputs.save_inputs(it)).transpose()?;
        notes.append(&mut outputs.notes);
    }
    let oracle = &*case.oracle;
    let standard = checked.settings.standard.as_ref();
    observe(Event::Note(&match (standard, &checked.validation) {
        (Some(standard), _) => format!("Validating {}", standard.describe(&context.tools)),
        (None, Validation::Command(command)) => format!("Validating with {command}"),
        (None, _) => "Not validating, as the validator crashes or hangs on the input".to_owned(),
    }));
    notes.iter().for_each(|note| observe(Event::Note(note)));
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
    (oracle.warnings().iter()).for_each(|note| observe(Event::Warning(note)));

    let input_path = files.map_or(Path::new(""), |files| &files.input);
    let mut run = Run {
        outputs: outputs.as_mut(),
        paths: (input_path, &output, saved_inputs.as_deref()),
        observe,
    };
    let report = run
        .search(&case, &mut checked)
        .and_then(|it| run.shorten(&mut case, &mut checked, it));
    let oracle = &*case.oracle;
    (oracle.warnings().iter()).for_each(|note| observe(Event::Warning(note)));
    let Some(mut outputs) = outputs else {
        return report;
    };
    let mut report = report?;
    outputs.finish(&report.reduced.words)?;
    outputs.save_stages(&report.reduced.words)?;
    let least_inputs = shrinks.then(|| case.shrink_for(&mut report)).transpose()?;
    (least_inputs.as_ref().map(|it| outputs.save_inputs(it))).transpose()?;
    if outputs.has_report_for_people() {
        case.complete(&checked, &mut report, true)?;
    }
    outputs.save_others(oracle.take_other_failures())?;
    report.others = std::mem::take(&mut outputs.others);
    let inputs = least_inputs.as_ref().or(case.inputs.as_ref());
    for warning in outputs.save_reports(&report, inputs, session)? {
        observe(Event::Warning(warning));
    }
    (outputs.notes.iter()).for_each(|note| observe(Event::Note(note)));
    Ok(report)
}

/// The module in the output, which is then the checked one, or else what is wrong with it.
fn resume(
    case: &mut Case,
    checked: &mut Checked,
    outputs: &Outputs,
    shrinks: bool,
) -> Result<Result<Vec<u32>, &'static str>, SessionError> {
    let saved = || {
        inputs::read(Some(&outputs.inputs_path()))
            .ok()
            .filter(|_| shrinks)
    };
    let path = outputs.module.path();
    let earlier = match Archive::is_at(path) {
        true => context::read(path).map(|bytes| bytemuck::pod_collect_to_vec(&bytes)),
        false => case.session.context.load(path),
    };
    Ok(match earlier {
        _ if outputs.module.is_of_other_origin() => Err("is the result of another input"),
        Ok(words) if case.adopt(checked, &words)? || case.adopt_on(saved(), checked, &words)? => {
            Ok(words)
        }
        Ok(_) => Err("does not show this input's failure"),
        Err(_) => Err("holds no module"),
    })
}
