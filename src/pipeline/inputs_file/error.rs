//! Why an inputs file is refused.

pub const VERSION: u64 = 1;

/// Each message is a clause about the file.
#[derive(Debug, thiserror::Error)]
pub enum InputsError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("it is not UTF-8, nor UTF-16 with a byte order mark")]
    Encoding,
    #[error("it lacks \"version\": {VERSION}")]
    NoVersion,
    #[error("it has version {0}, and this spv-reduce reads only version {VERSION}")]
    Version(u64),
    #[error("{place}: {fault}")]
    Value { place: String, fault: String },
}

pub fn refuse<T>(place: impl Into<String>, fault: impl Into<String>) -> Result<T, InputsError> {
    Err(InputsError::Value {
        place: place.into(),
        fault: fault.into(),
    })
}

pub fn within<const N: usize>(
    place: &str,
    counts: [u32; N],
    most: u32,
) -> Result<[u32; N], InputsError> {
    match counts.iter().all(|count| (1..=most).contains(count)) {
        true => Ok(counts),
        false => refuse(place, format!("each number must be from 1 to {most}")),
    }
}
