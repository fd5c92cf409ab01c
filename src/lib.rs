//! A test-case reducer for SPIR-V.
#![allow(dead_code, unused_imports)]

mod khronos;
mod oracle;
mod process;
