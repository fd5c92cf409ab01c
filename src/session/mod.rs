//! The one route to a reduction: a request is opened, fitted to a module, checked, reduced and
//! reported. The command, `--check`, triage and the library are its clients.

mod archives;
mod arguments;
mod builder;
mod case;
mod context;
mod error;
mod event;
mod files;
mod findings;
pub mod inputs;
mod limits;
mod open;
mod outputs;
mod public;
mod reproduce;
mod request;
mod result_file;
mod run;
mod shorten;
mod shrink_inputs;
mod single;
mod start;
mod timer;
mod versions;
mod vet;

pub use archives::{Input, check_for_archive, choose_pipelines, find_failing};
pub use arguments::memory;
pub use builder::Reducer;
pub use case::{Case, Search};
pub use context::{Context, read, serve_if_asked};
pub use error::{SessionError, system};
pub use event::{Event, Progress};
pub use files::{Files, is_c_program, named_after};
pub use open::Session;
pub use public::{Error, ErrorKind, Reduction};
pub use request::{Request, Validation};
pub use result_file::lock;
pub use single::reduce;
pub use start::Checked;
pub use timer::Timer;
pub use vet::vet;
