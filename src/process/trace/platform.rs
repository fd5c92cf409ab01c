//! For systems on which we cannot trace.

use std::io;
use std::process::Command;

use super::Fault;

pub struct Tracer;

impl Tracer {
    pub fn prepare(_: &mut Command) -> io::Result<Self> {
        Ok(Tracer)
    }

    pub fn finish(self) -> io::Result<Fault> {
        Ok(Fault::TracingDenied)
    }
}
