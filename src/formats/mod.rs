//! The forms that a module is saved in, and output that is never seen half written.

mod assembly;
mod binary;
mod copied;
mod decode;
mod destination;
mod dump;
mod foreign;
mod form;
mod numbers;
mod source;

pub use decode::{DecodeError, decode};
pub use destination::{Destination, WriteError};
pub use form::Form;
pub use source::{head, read};

#[cfg(test)]
mod tests;
