//! End-to-end runs of the executable, and of the library from outside. They are one test binary,
//! since each link of SPIRV-Tools is slow.

mod display;
mod errors;
mod files;
mod library;
mod options;
mod processes;
mod sandbox;
mod test_command;
