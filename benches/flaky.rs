//! Reduces a shader with seeded tests that lie, and counts the lost bugs and the tests.
//!
//! `cargo bench --bench flaky -- [RUNS]`

use std::sync::Mutex;

use spirv::Op;
use spirv_tools::TargetEnv;
use spirv_tools::assembler::{self, Assembler};
use spv_reduce::Reducer;

const SHADER: &str = include_str!("../corpus/shapes/loop-breaks.spvasm");
const BUG: [Op; 2] = [Op::LoopMerge, Op::UMod];

/// How often a test passes by accident, and how often it misses the bug.
const LIES: [(f64, f64); 4] = [(0.0, 0.0), (0.05, 0.0), (0.0, 0.5), (0.05, 0.5)];

fn has_bug(words: &[u32]) -> bool {
    let starts = std::iter::successors(Some(5), |&at| Some(at + (words.get(at)? >> 16) as usize));
    let opcodes = Vec::from_iter(starts.filter_map(|at| Some(words.get(at)? & 0xffff)));
    BUG.iter().all(|&op| opcodes.contains(&(op as u32)))
}

fn main() {
    let runs = std::env::args().find_map(|argument| argument.parse().ok());
    let assembler = assembler::create(Some(TargetEnv::Universal_1_3));
    let binary = assembler.assemble(SHADER, Default::default()).unwrap();
    println!("accidents  misses   runs   lost  refused  mean tests  mean size  largest");
    for (accidents, misses) in LIES {
        let runs = match accidents + misses {
            0.0 => 1,
            _ => runs.unwrap_or(1000),
        };
        let (mut lost, mut tests, mut sizes) = (0, 0, Vec::new());
        for seed in 0..runs {
            let dice = Mutex::new(fastrand::Rng::with_seed(seed));
            let roll = || dice.lock().unwrap().f64();
            let test = |words: &[u32]| roll() < accidents || (has_bug(words) && roll() >= misses);
            if let Ok(reduction) = Reducer::new(test).jobs(1).reduce(binary.as_words()) {
                lost += usize::from(!has_bug(reduction.words()));
                tests += reduction.tests();
                sizes.push(reduction.instructions());
            }
        }
        let mean = |sum: usize| sum as f64 / sizes.len() as f64;
        println!(
            "{accidents:9} {misses:7} {runs:6} {lost:6} {:8} {:11.1} {:10.1} {:8}",
            runs - sizes.len() as u64,
            mean(tests),
            mean(sizes.iter().sum()),
            sizes.iter().max().unwrap_or(&0),
        );
    }
}
