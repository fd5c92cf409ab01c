//! Reads Fossilize archives. They reach 10 GB, so only an index of their entries is held.

mod decode;
mod entries;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;
use std::str::FromStr;

use super::description::{MAGIC, Pipeline, Value};
use decode::Decoder;
use entries::Entries;

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is not a Fossilize archive of version 5 or 6")]
    Version,
    #[error("the archive's entry at byte {at} is damaged: {cause}")]
    Damaged { at: u64, cause: String },
    /// The archive is sound, and other objects in it may be of use.
    #[error("{0}")]
    Unhandled(String),
}

/// The name of a pipeline or a module in its archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectHash(pub u64);

impl fmt::Display for ObjectHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl FromStr for ObjectHash {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digits = text.strip_prefix("0x").unwrap_or(text);
        let hash = u64::from_str_radix(digits, 16).map(ObjectHash);
        hash.map_err(|_| "expected a hash of up to 16 hexadecimal digits")
    }
}

pub struct Archive {
    entries: Entries,
}

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

impl Archive {
    /// Looks only into a regular file, since a pipe can be read only once.
    pub fn is_at(path: &Path) -> bool {
        let mut start = [0; MAGIC.len()];
        path.is_file()
            && (File::open(path).and_then(|mut file| file.read_exact(&mut start))).is_ok()
            && is_archive(&start)
    }

    pub fn open(path: &Path) -> Result<Self, ArchiveError> {
        let entries = Entries::index(Box::new(BufReader::new(File::open(path)?)))?;
        Ok(Archive { entries })
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, ArchiveError> {
        let entries = Entries::index(Box::new(Cursor::new(bytes)))?;
        Ok(Archive { entries })
    }

    /// In the order of the file.
    pub fn pipelines(&self) -> Vec<ObjectHash> {
        self.entries.hashes("VkPipeline")
    }

    pub fn modules(&self) -> Vec<ObjectHash> {
        self.entries.hashes("VkShaderModule")
    }

    pub fn module(&mut self, hash: ObjectHash) -> Result<Vec<u32>, ArchiveError> {
        let info = Decoder::new(&mut self.entries).object("VkShaderModule", hash)?;
        Ok(match info.get("code") {
            Value::Code(words) => words.to_vec(),
            _ => Vec::new(),
        })
    }

    pub fn pipeline(&mut self, hash: ObjectHash) -> Result<Pipeline, ArchiveError> {
        let mut decoder = Decoder::new(&mut self.entries);
        let info = decoder.object("VkPipeline", hash)?;
        decoder.with_application(info, None)
    }

    /// An application's settings, with a module's create info in place of a pipeline's.
    pub fn module_of(
        &mut self,
        application: ObjectHash,
        module: ObjectHash,
    ) -> Result<Pipeline, ArchiveError> {
        let mut decoder = Decoder::new(&mut self.entries);
        let info = decoder.object("VkShaderModule", module)?;
        decoder.with_application(info, Some(application))
    }
}

/// The module that these words are, or the modules of the pipeline that they are.
pub fn modules_in(words: &[u32]) -> Vec<Cow<'_, [u32]>> {
    match Pipeline::in_words(words) {
        Some(pipeline) => Vec::from_iter(
            pipeline
                .stages()
                .iter()
                .map(|it| it.words().to_vec().into()),
        ),
        None => vec![words.into()],
    }
}

/// For a file that holds these words.
pub fn extension_for(words: &[u32]) -> &'static str {
    match is_archive(bytemuck::cast_slice(words)) {
        true => "foz",
        false => "spv",
    }
}

impl Pipeline {
    /// `None` unless they come from [`Pipeline::to_archive`].
    pub fn in_words(words: &[u32]) -> Option<Self> {
        let bytes = Some(bytemuck::cast_slice(words)).filter(|bytes| is_archive(bytes));
        Pipeline::from_archive(bytes?).ok()
    }

    /// The last pipeline of an archive, which is the one that [`Pipeline::to_archive`] was given.
    pub fn from_archive(bytes: &[u8]) -> Result<Self, ArchiveError> {
        let mut archive = Archive::from_bytes(bytes.to_vec())?;
        let none = || ArchiveError::Unhandled("the archive holds no pipeline".into());
        archive.pipeline(archive.pipelines().pop().ok_or_else(none)?)
    }
}
