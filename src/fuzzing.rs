//! What the fuzzers in `fuzz/` call. Any panic, hang or huge allocation in here is a bug.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_64;

use crate::Reducer;
use crate::analysis::Analysis;
use crate::edit::{self, Policy, Sweep};
use crate::interpreter::{self, Trace};
use crate::ir::Module;
use crate::khronos::{Rules, Tools};
use crate::passes::Step;
use crate::passes::slice::{Closure, Slicer};
use crate::pipeline::Inputs;
use crate::pipeline::archive::Archive;
use crate::pipeline::description::Pipeline;
use crate::pipeline::rules::PipelineRules;
use crate::reducer::Constraints;
use crate::rules::NewerRules;

/// A whole reduction costs many times all the rest, so only a few small modules get one.
const LONGEST_REDUCED: usize = 60;

const INTERPRETED_STEPS: u64 = 20_000;

/// Reads a file of any form. What splits into instructions must be written back word for word.
pub fn readers(bytes: &[u8]) {
    archive(bytes);
    let decoded = crate::formats::decode(bytes, &Tools::in_process());
    for words in decoded.into_iter().chain([whole_words(bytes)]) {
        if let Ok(module) = Module::from_words(&words) {
            assert_eq!(module.to_words(), words);
        }
    }
}

/// A pipeline that can be read must survive being written, and the rules must take it.
fn archive(bytes: &[u8]) {
    let Ok(mut archive) = Archive::from_bytes(bytes.to_vec()) else {
        return;
    };
    for hash in archive.pipelines() {
        if let Ok(pipeline) = archive.pipeline(hash) {
            Pipeline::from_archive(bytemuck::cast_slice(&pipeline.to_archive())).expect("our own");
            let _ = PipelineRules::of(&pipeline);
        }
    }
}

/// Takes a binary module, valid or not, through the interpreter and everything that can change one.
pub fn passes(bytes: &[u8]) {
    let words = whole_words(bytes);
    let Ok(module) = Module::from_words(&words) else {
        return;
    };
    let module = Arc::new(Analysis::new(module));
    let random = &mut fastrand::Rng::with_seed(xxh3_64(bytes));
    let constraints = Constraints {
        keep_interface: random.u8(..4) == 0,
        keep_names: random.u8(..4) == 0,
        no_undef: random.bool(),
        target_function: (module.functions().first())
            .map(|function| function.id)
            .filter(|_| random.u8(..8) == 0),
    };
    let policy = constraints.policy(&module);

    let tools = Tools::in_process();
    let rules = Rules::named("vulkan1.3").expect("the name is known");
    let newer_rules = NewerRules::without_validator(&module, &tools, &rules);
    for candidate in candidates(&module, &policy, random) {
        newer_rules.hold(&candidate);
        constraints.hold(&module, &policy, &candidate);
        let written = Module::from_words(&candidate.to_words());
        assert_eq!(
            written.map(|read| read.instructions.len()),
            Ok(candidate.len())
        );
    }
    if module.len() <= LONGEST_REDUCED && random.u8(..16) == 0 {
        reduce(&module, random);
    }
}

/// Gives the trace of a defined run, which must allow its own results.
fn interpret(module: &Analysis) -> Option<Trace> {
    let inputs = Inputs {
        size: [3, 2],
        ..Inputs::default()
    };
    let run = interpreter::run(module, &inputs, INTERPRETED_STEPS, &mut ()).ok()?;
    assert_eq!(run.mismatches(&run.results), []);
    Trace::of(module, &inputs, INTERPRETED_STEPS, &Default::default()).ok()
}

/// Two slices, and a subset of the opportunities of some passes, alone and all together.
fn candidates(
    module: &Arc<Analysis>,
    policy: &Policy,
    random: &mut fastrand::Rng,
) -> Vec<Arc<Analysis>> {
    let slicer = Slicer::new(module, policy);
    let items = slicer.first_ranking().items;
    let mut edits = Vec::from([Closure::Hard, Closure::Soft].map(|closure| {
        let kept = items.iter().copied().filter(|_| random.u8(..8) == 0);
        vec![slicer.cut(kept, closure)]
    }));
    let mut mixed = Vec::new();
    let trace = interpret(module);
    for pass in crate::passes::all() {
        let mut found = match (&pass.step, &trace) {
            (Step::Guided(find) | Step::Choice(find), Some(trace)) => find(module, trace),
            _ => pass.find(module),
        };
        let share = random.f32();
        found.retain(|_| random.f32() < share);
        mixed.extend(found.first().cloned());
        if random.u8(..4) == 0 {
            edits.push(found);
        }
    }
    random.shuffle(&mut mixed);
    edits.push(mixed);
    let sweeps = [Sweep::Yes, Sweep::Internal, Sweep::No];
    let apply = |edit| edit::apply(module, edit, policy, sweeps[random.usize(..sweeps.len())]);
    edits.iter().map(apply).collect()
}

/// Reduces for a bug that needs one of the module's opcodes.
fn reduce(module: &Module, random: &mut fastrand::Rng) {
    let needed = random.choice(&module.instructions).map(|each| each.opcode);
    let is_interesting = |words: &[u32]| {
        let candidate = Module::from_words(words).expect("a candidate splits into instructions");
        needed.is_none_or(|needed| {
            candidate
                .instructions
                .iter()
                .any(|each| each.opcode == needed)
        })
    };
    let reducer = Reducer::new(is_interesting).validate(false).jobs(1);
    match reducer.reduce(&module.to_words()) {
        Ok(result) => assert!(
            is_interesting(result.words()) && result.instructions() <= module.instructions.len()
        ),
        Err(error) => assert_eq!(error.kind(), crate::ErrorKind::TooLarge, "{error}"),
    }
}

fn whole_words(bytes: &[u8]) -> Vec<u32> {
    let (words, _) = bytes.as_chunks();
    words.iter().copied().map(u32::from_le_bytes).collect()
}

#[cfg(test)]
mod tests;
