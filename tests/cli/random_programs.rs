//! The interpreter against lavapipe, on seeded random programs.
//!
//! `SPV_REDUCE_PROGRAMS=500` runs more of them. A program that fails is kept with its inputs, and the
//! failure names it. `SPV_REDUCE_DEVICE` chooses another device.

mod flow;
mod module;
mod operands;
mod operations;
mod resources;
mod types;
mod writer;

use std::path::Path;

use crate::sandbox::{Sandbox, binary};

const LACKED: i32 = 6;
const UNDEFINED: i32 = 10;

#[test]
fn the_interpreter_agrees_with_lavapipe() {
    compare("program", |seed| {
        (module::generate(seed), module::INPUTS.to_owned())
    });
}

#[test]
fn they_agree_on_subgroups_images_and_addresses() {
    compare("resources", resources::generate);
}

/// `generate` gives a program and its inputs.
fn compare(name: &str, generate: fn(u64) -> (String, String)) {
    let Some(sandbox) = Sandbox::with_lavapipe() else {
        return;
    };
    let count: u64 =
        std::env::var("SPV_REDUCE_PROGRAMS").map_or(16, |count| count.parse().unwrap());
    let device = std::env::var("SPV_REDUCE_DEVICE").unwrap_or("llvmpipe".to_owned());
    let (mut agreed, mut undefined, mut failures) = (0, 0, Vec::new());
    for seed in 0..count {
        let (text, inputs) = generate(seed);
        sandbox.write("inputs.json", &inputs);
        sandbox.write("program.spv", binary(&text));
        let run = sandbox.run(&[
            "run",
            "program.spv",
            "--compare",
            "--inputs",
            "inputs.json",
            "--device",
            &device,
        ]);
        match run.code {
            Some(0) => agreed += 1,
            Some(UNDEFINED | LACKED) => {
                print!("program {seed}: {}", run.stdout);
                undefined += 1;
            }
            _ => {
                let kept =
                    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{seed}.spvasm"));
                std::fs::write(&kept, text).unwrap();
                std::fs::write(kept.with_extension("json"), inputs).unwrap();
                failures.push(format!("{}: {}{}", kept.display(), run.stdout, run.stderr));
            }
        }
    }
    println!(
        "{agreed} agree, {undefined} are undefined or beyond the device, {} fail",
        failures.len()
    );
    assert!(failures.is_empty(), "{}", failures.concat());
    assert!(
        agreed * 4 >= count * 3,
        "only {agreed} of {count} are defined"
    );
}
