//! The forms in which a module is written.

use std::path::Path;

use super::binary;
use crate::khronos::{ToolError, Tools};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Binary,
    Assembly,
}

impl Form {
    /// Whether a result by this name is to be a Fossilize archive.
    pub fn is_archive(path: &Path) -> bool {
        path.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("foz"))
    }

    pub fn of_path(path: &Path) -> Form {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("spvasm") => Form::Assembly,
            _ => Form::Binary,
        }
    }

    /// Bytes that [`decode`](super::decode()) turns into the very same words.
    pub fn encode(self, words: &[u32], tools: &Tools) -> Result<Vec<u8>, ToolError> {
        match self {
            Form::Binary => Ok(binary::encode(words).to_vec()),
            Form::Assembly => tools.disassemble_exactly(words).map(String::into_bytes),
        }
    }
}
