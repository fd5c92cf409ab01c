//! Compiles the Vulkan layer that `capture` carries. `cargo install` places only programs, and
//! stable Cargo cannot depend on a built library, so this calls the compiler itself.

use std::env;
use std::path::Path;
use std::process::Command;

const SOURCES: [&str; 4] = [
    "src/capture/layer",
    "src/capture/append.rs",
    "src/capture/journal.rs",
    "src/pipeline/description",
];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CLI").is_none() {
        return;
    }
    for path in SOURCES {
        println!("cargo::rerun-if-changed={path}");
    }
    let given = |name| env::var_os(name).expect("Cargo sets it");
    let mut rustc = Command::new(given("RUSTC"));
    rustc
        .args(["src/capture/layer/lib.rs", "--crate-name=spv_reduce_layer"])
        .args(["--crate-type=cdylib", "--edition=2024", "--cap-lints=allow"])
        .args([
            "-Copt-level=s",
            "-Cstrip=symbols",
            "-Ctarget-feature=-crt-static",
        ])
        .args(["--target".into(), given("TARGET"), "-o".into()])
        .arg(Path::new(&given("OUT_DIR")).join("layer.so"));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    // The loader unloads layers with each instance, and the recorder must outlast that.
    if given("CARGO_CFG_TARGET_OS") == "linux" {
        rustc.arg("-Clink-arg=-Wl,-z,nodelete");
    }
    let status = rustc.status().expect("cannot run the Rust compiler");
    assert!(status.success(), "cannot compile the Vulkan layer");
}
