//! Reduces every valid module under a folder with a seeded predicate, and reports how many
//! candidates of each pass were invalid and whether a second reduction gains anything.
//!
//! `cargo bench --bench sweep -- FOLDER [SEED] [TARGET_ENV]`

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use spv_reduce::{ErrorKind, Reducer};

fn opcodes(module: &[u32]) -> BTreeSet<u32> {
    let next = |&at: &usize| Some(at + (*module.get(at)? as usize >> 16).max(1));
    let starts = std::iter::successors(Some(5), next);
    starts
        .map_while(|at| Some(module.get(at)? & 0xffff))
        .collect()
}

#[derive(Default)]
struct Totals {
    reduced: usize,
    refused: usize,
    faults: usize,
    instructions: usize,
    tests: usize,
    slowest: (f64, String),
    /// By whether the pass is speculative and by its name: candidates, and invalid ones.
    passes: BTreeMap<(bool, &'static str), (usize, usize)>,
}

fn sweep(
    path: &Path,
    seed: u64,
    env: Option<&str>,
    totals: &mut Totals,
) -> Result<(), Box<dyn Error>> {
    let input: Vec<u32> = bytemuck::pod_collect_to_vec(&std::fs::read(path)?);
    let mut random = fastrand::Rng::with_seed(seed ^ input.len() as u64);
    let wanted = random.choose_multiple(opcodes(&input), 2);
    let reduce = |module: &[u32]| {
        let remains = |candidate: &[u32]| {
            let present = opcodes(candidate);
            wanted.iter().all(|opcode| present.contains(opcode))
        };
        let reducer = Reducer::new(remains)
            .jobs(1)
            .worker(env!("CARGO_BIN_EXE_spv-reduce"));
        env.into_iter()
            .fold(reducer, Reducer::target_env)
            .reduce(module)
    };

    let started = Instant::now();
    let result = match reduce(&input) {
        Err(error) if error.kind() == ErrorKind::Invalid => {
            totals.refused += 1;
            return Ok(());
        }
        result => result?,
    };
    if started.elapsed().as_secs_f64() > totals.slowest.0 {
        totals.slowest = (started.elapsed().as_secs_f64(), path.display().to_string());
    }
    totals.reduced += 1;
    totals.instructions += result.instructions();
    totals.tests += result.tests();
    for (name, speculative, candidates, invalid) in result.validations() {
        let row = totals.passes.entry((speculative, name)).or_default();
        *row = (row.0 + candidates, row.1 + invalid);
    }
    let again = reduce(result.words())?;
    if again.words() != result.words() {
        let (first, second) = (result.instructions(), again.instructions());
        return Err(format!(
            "a second reduction went from {first} instructions to {second}; opcodes {wanted:?}"
        )
        .into());
    }
    Ok(())
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args()
        .skip(1)
        .filter(|word| word != "--bench")
        .collect();
    let folder = arguments.first().map_or("corpus", String::as_str);
    let seed = arguments.get(1).map_or(Ok(1), |seed| seed.parse())?;
    let mut totals = Totals::default();
    for file in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = file?.into_path();
        if path.extension().is_some_and(|extension| extension == "spv")
            && let Err(error) = sweep(
                &path,
                seed,
                arguments.get(2).map(String::as_str),
                &mut totals,
            )
        {
            println!("{}: {error}", path.display());
            totals.faults += 1;
        }
    }

    let (mut all, mut all_invalid) = (0, 0);
    for (&(speculative, name), &(candidates, invalid)) in &totals.passes {
        println!(
            "{name:26}{candidates:>8}{invalid:>8}{}",
            if speculative { "  speculative" } else { "" }
        );
        if !speculative {
            (all, all_invalid) = (all + candidates, all_invalid + invalid);
        }
    }
    let mean = |total: usize| total as f64 / totals.reduced as f64;
    println!(
        "{} reduced, {} refused as invalid, {} faults",
        totals.reduced, totals.refused, totals.faults
    );
    println!(
        "mean: {:.1} instructions, {:.1} tests",
        mean(totals.instructions),
        mean(totals.tests)
    );
    println!("slowest: {:.1} s, {}", totals.slowest.0, totals.slowest.1);
    println!(
        "invalid, not speculative: {all_invalid} of {all} ({:.2}%)",
        100.0 * all_invalid as f64 / all as f64
    );
    Ok(ExitCode::from(u8::from(totals.faults > 0)))
}
