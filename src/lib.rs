//! A test-case reducer for SPIR-V.
#![allow(dead_code, unused_imports)]

mod analysis;
mod edit;
mod ir;
mod khronos;
mod oracle;
mod passes;
mod process;
mod reducer;
mod search;
