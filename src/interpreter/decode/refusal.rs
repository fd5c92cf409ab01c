//! Why an instruction cannot be decoded.

use spirv::Op;

use crate::analysis::Analysis;
use crate::interpreter::fault::{describe, hint};
use crate::interpreter::scalar::Origin;
use crate::interpreter::{Stop, Undefined};
use crate::ir::{Instruction, OpExt};
use crate::pipeline::Inputs;

pub enum Refusal {
    Malformed,
    TooLarge,
    Unsupported(String),
    /// The inputs do not fit it.
    Unfit(String),
    /// It is the type of an array.
    NoLength,
    /// An operand that must be known before the run, such as the length of an array, is not.
    Undefined(Origin),
}

impl Refusal {
    pub fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }

    /// Names the feature that an instruction belongs to.
    pub fn of(instruction: &Instruction) -> Self {
        let name = instruction.op().name();
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        Self::Unsupported(match instruction.op() {
            Op::Nop => format!("the opcode {}", instruction.opcode),
            _ if has(&["ImageSparse"]) => "sparse images".to_owned(),
            _ if has(&["Ray", "AccelerationStructure"]) => "ray tracing".to_owned(),
            _ if has(&["Untyped"]) => "untyped pointers".to_owned(),
            _ => format!("Op{name}"),
        })
    }

    pub fn explain(self, module: &Analysis, inputs: &Inputs, at: usize) -> Stop {
        let instruction = describe(module, at);
        match self {
            Self::Malformed => Stop::Unfit(format!("{instruction} is malformed")),
            Self::NoLength => Stop::Unfit(format!(
                "{instruction} has a length of 0{}",
                hint(module, inputs, at as u32)
            )),
            Self::TooLarge => Stop::Unsupported(format!("so much data: {instruction}")),
            Self::Unsupported(what) => Stop::Unsupported(format!("{what}: {instruction}")),
            Self::Undefined(Origin { at, cause }) => {
                let source = describe(module, at as usize);
                let mut message = format!(
                    "{instruction} has an undefined operand, which comes from {cause}: {source}"
                );
                if cause == Undefined::DivisionByZero {
                    message += &hint(module, inputs, at);
                }
                Stop::Undefined { cause, message }
            }
            Self::Unfit(why) => Stop::Unfit(format!("{why}: {instruction}")),
        }
    }
}
