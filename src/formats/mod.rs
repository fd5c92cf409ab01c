//! The forms that a module is saved in, and output that is never seen half written.

mod assembly;
mod binary;
mod copied;
mod decode;
mod decoded;
mod destination;
mod dump;
mod embedded;
mod foreign;
mod form;
mod numbers;
mod readers;
mod source;

pub use decode::{decode, decode_up_to};
pub use decoded::{DecodeError, Decoded};
pub use destination::{Destination, WriteError};
pub use form::Form;
pub use readers::Readers;
pub use source::{head, read};

#[cfg(test)]
mod embedded_tests;
#[cfg(test)]
mod tests;
