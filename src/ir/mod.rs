//! A lossless form of SPIR-V: a flat list of instructions whose words are classified.

mod classify;
mod explain;
mod extensions;
mod grammar;
mod instruction;
mod module;
mod opcodes;
mod spelling;

pub use explain::WordRole;
pub use extensions::{extensions_required_by, first_version_with, version_required_by};
pub use grammar::{extended_operand_counts, mask_parameter_count, required_operand_count};
pub use instruction::{Id, Instruction, Key, MaskKind, Operand, Operands, text_operands};
pub use module::{HEADER_WORDS, Module, ParseError, Version, raw_instructions};
pub use opcodes::{OpExt, Section};
pub use spelling::spelt_in_numbers;
