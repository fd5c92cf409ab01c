//! The forms that a module is saved in, and output that is never seen half written.

mod binary;
mod destination;

pub use binary::{FormatError, decode, encode};
pub use destination::{Destination, WriteError};
