//! End-to-end runs of the executable, and of the library from outside. They are one test binary,
//! since each link of SPIRV-Tools is slow.

mod archives;
mod built_in_tests;
mod capture;
mod constraints;
mod defined;
mod display;
mod driver;
mod drivers;
mod earlier_work;
mod errors;
mod files;
mod flaky;
mod inputs;
mod installed;
mod invalid;
mod library;
mod limits;
mod listing;
mod miscompile;
mod misleading;
mod options;
mod peer_form;
mod probe;
mod processes;
mod promises;
mod random_programs;
mod reports;
mod run;
mod sandbox;
mod short_command;
mod slots;
mod test_command;
mod triage;
mod wrong_result;
