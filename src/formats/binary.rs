//! The binary form.

use spirv::MAGIC_NUMBER;

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum FormatError {
    #[error("it is empty")]
    Empty,
    #[error("it does not start with SPIR-V's magic number")]
    NoMagic,
    #[error("its {0} bytes are not a whole number of words, so it may be cut off")]
    PartialWord(usize),
}

/// The words of a binary in either byte order.
pub fn decode(bytes: &[u8]) -> Result<Vec<u32>, FormatError> {
    let (words, rest) = bytes.as_chunks();
    let read = match words.first() {
        Some(&first) if first == MAGIC_NUMBER.to_le_bytes() => u32::from_le_bytes,
        Some(&first) if first == MAGIC_NUMBER.to_be_bytes() => u32::from_be_bytes,
        _ if bytes.is_empty() => return Err(FormatError::Empty),
        _ => return Err(FormatError::NoMagic),
    };
    if !rest.is_empty() {
        return Err(FormatError::PartialWord(bytes.len()));
    }
    Ok(words.iter().copied().map(read).collect())
}

/// The binary in the machine's byte order, which is also what tests are given.
pub fn encode(words: &[u32]) -> &[u8] {
    bytemuck::cast_slice(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_byte_orders_give_the_same_words() {
        let words = [MAGIC_NUMBER, 0x0001_0300];
        assert_eq!(decode(encode(&words)).unwrap(), words);
        assert_eq!(decode(encode(&words.map(u32::swap_bytes))).unwrap(), words);
    }
}
