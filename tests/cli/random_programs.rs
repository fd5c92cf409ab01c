//! The interpreter against lavapipe, on seeded random programs.
//!
//! `SPV_REDUCE_PROGRAMS=500` runs more of them. A program that fails is kept with its inputs, and the
//! failure names it. `SPV_REDUCE_DEVICE` chooses another device. One that lacks some widths of
//! numbers gets programs with only 32 bits.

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
    compare("program", |seed, is_plain| {
        (module::generate(seed, is_plain), module::INPUTS.to_owned())
    });
}

#[test]
fn they_agree_on_subgroups_images_and_addresses() {
    compare("resources", |seed, _| resources::generate(seed));
}

/// `generate` gives a program and its inputs, for a seed and whether to keep to 32 bits.
fn compare(name: &str, generate: fn(u64, bool) -> (String, String)) {
    let (sandbox, device) = match std::env::var("SPV_REDUCE_DEVICE") {
        Ok(device) => (Some(Sandbox::new()), device),
        Err(_) => (Sandbox::with_lavapipe(), "llvmpipe".to_owned()),
    };
    let Some(sandbox) = sandbox else { return };
    let count: u64 =
        std::env::var("SPV_REDUCE_PROGRAMS").map_or(16, |count| count.parse().unwrap());
    let (mut agreed, mut undefined, mut failures) = (0, 0, Vec::new());
    let attempt = |seed, is_plain| {
        let (text, inputs) = generate(seed, is_plain);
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
        (text, inputs, run)
    };
    for seed in 0..count {
        let (text, inputs, run) = Some(attempt(seed, false))
            .filter(|(_, _, run)| run.code != Some(LACKED))
            .unwrap_or_else(|| attempt(seed, true));
        match run.code {
            Some(0) => {
                if !run.stdout.starts_with("agree") {
                    print!("program {seed}: {}", run.stdout);
                }
                agreed += 1;
            }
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
