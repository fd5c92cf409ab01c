//! The binary form.

use spirv::MAGIC_NUMBER;

use super::DecodeError;

pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// The words of bytes that start with the magic number, in either byte order.
pub fn decode(bytes: &[u8]) -> Result<Vec<u32>, DecodeError> {
    let (words, []) = bytes.as_chunks() else {
        return Err(DecodeError::PartialWord(bytes.len()));
    };
    let read = match bytes.starts_with(&MAGIC_NUMBER.to_be_bytes()) {
        true => u32::from_be_bytes,
        false => u32::from_le_bytes,
    };
    Ok(words.iter().copied().map(read).collect())
}

/// The binary in the machine's byte order, which is also what tests are given.
pub fn encode(words: &[u32]) -> &[u8] {
    bytemuck::cast_slice(words)
}
