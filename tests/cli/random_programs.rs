//! The interpreter against lavapipe, on seeded random programs.
//!
//! `SPV_REDUCE_PROGRAMS=500` runs more of them. A program that fails is kept, and the failure names it.

mod flow;
mod module;
mod operands;
mod operations;
mod types;
mod writer;

use std::path::Path;

use crate::sandbox::{Sandbox, binary};

const UNDEFINED: i32 = 10;

#[test]
fn the_interpreter_agrees_with_lavapipe() {
    let Some(sandbox) = Sandbox::with_lavapipe() else {
        return;
    };
    let count: u64 =
        std::env::var("SPV_REDUCE_PROGRAMS").map_or(16, |count| count.parse().unwrap());
    sandbox.write("inputs.json", module::INPUTS);
    let (mut agreed, mut undefined, mut failures) = (0, 0, Vec::new());
    for seed in 0..count {
        let text = module::generate(seed);
        sandbox.write("program.spv", binary(&text));
        let run = sandbox.run(&[
            "run",
            "program.spv",
            "--compare",
            "--inputs",
            "inputs.json",
            "--device",
            "llvmpipe",
        ]);
        match run.code {
            Some(0) => agreed += 1,
            Some(UNDEFINED) => {
                print!("program {seed}: {}", run.stdout);
                undefined += 1;
            }
            _ => {
                let kept =
                    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("program-{seed}.spvasm"));
                std::fs::write(&kept, text).unwrap();
                failures.push(format!("{}: {}{}", kept.display(), run.stdout, run.stderr));
            }
        }
    }
    println!(
        "{agreed} agree, {undefined} are undefined, {} fail",
        failures.len()
    );
    assert!(failures.is_empty(), "{}", failures.concat());
    assert!(
        agreed * 4 >= count * 3,
        "only {agreed} of {count} are defined"
    );
}
