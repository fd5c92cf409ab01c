//! A test-case reducer for SPIR-V: it shrinks a module for as long as a predicate holds.
//!
//! ```
//! use spv_reduce::Reducer;
//!
//! /// Stands in for a compiler that fails on `OpTranspose`.
//! fn shows_the_bug(module: &[u32]) -> bool {
//!     const OP_TRANSPOSE: u32 = 84;
//!     let mut at = 5;
//!     while at < module.len() && module[at] & 0xffff != OP_TRANSPOSE {
//!         at += (module[at] >> 16) as usize;
//!     }
//!     at < module.len()
//! }
//!
//! let bytes = std::fs::read("corpus/demo.frag.spv")?;
//! let input: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
//!
//! let reduction = Reducer::new(shows_the_bug)
//!     .jobs(2)
//!     .on_best(|best| println!("down to {} words", best.len()))
//!     .reduce(&input)?;
//!
//! assert!(shows_the_bug(reduction.words()));
//! assert!(reduction.words().len() < input.len() / 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The lower folders have parts that only the command uses.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod analysis;
#[cfg(feature = "cli")]
mod capture;
#[cfg(feature = "cli")]
mod cli;
mod edit;
mod formats;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod interpreter;
mod ir;
mod khronos;
mod oracle;
mod passes;
mod pipeline;
mod probe;
mod process;
mod reducer;
mod report;
mod rules;
mod search;
mod session;
mod subject;
#[cfg(feature = "cli")]
mod triage;
mod trust;
#[cfg(feature = "vulkan")]
mod vulkan;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as cli_main;
pub use process::Cancel;
pub use session::{Error, ErrorKind, Progress, Reducer, Reduction, serve_if_asked};
