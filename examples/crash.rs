//! Reduces a crash of a command, for at most a minute.
//!
//! ```sh
//! cargo run --release --example crash -- corpus/demo.frag.spv 'spirv-cross {} --hlsl'
//! ```

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use spv_reduce::Reducer;

fn main() -> ExitCode {
    // This program is its own worker, so a module that crashes SPIRV-Tools does it no harm.
    if let Some(code) = spv_reduce::serve_if_asked() {
        return code;
    }
    match reduce() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn reduce() -> Result<(), Box<dyn Error>> {
    let [_, module, command] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give a binary module, and a command that fails on it".into());
    };
    let input: Vec<u32> = bytemuck::pod_collect_to_vec(&std::fs::read(module)?);
    let reduction = Reducer::crash(command)
        .worker(std::env::current_exe()?)
        .time_limit(Duration::from_secs(60))
        .output("crash.reduced.spv")
        .report("crash.md")
        .on_best(|best| eprintln!("down to {} words", best.len()))
        .reduce(&input)?;
    println!(
        "{} instructions in crash.reduced.spv show {}; see crash.md",
        reduction.instructions(),
        reduction.signature().unwrap_or_default()
    );
    Ok(())
}
