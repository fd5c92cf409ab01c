//! The entries of an archive: where they lie, and what they hold once unpacked.

use std::io::{Read, Seek, SeekFrom};

use super::{ArchiveError, ObjectHash};
use crate::pipeline::description::{MAGIC, Tag};

const FILE_HEADER: u64 = 16;
const ENTRY_HEADER: u64 = 56;
const LAST_TAG: usize = 9;
const LINK_TAG: usize = 8;

/// On disk and unpacked. Games' largest modules have a few megabytes.
const MAX_ENTRY_BYTES: u32 = 64 << 20;

pub trait Source: Read + Seek + Send {}
impl<T: Read + Seek + Send> Source for T {}

pub struct Entries {
    file: Box<dyn Source>,
    /// For each tag, each hash with the position of its entry, sorted.
    index: [Vec<(ObjectHash, u64)>; LAST_TAG + 1],
}

pub struct Entry {
    pub at: u64,
    pub payload: Vec<u8>,
}

struct Header {
    tag: u64,
    hash: ObjectHash,
    stored: u32,
    is_compressed: bool,
    checksum: u32,
    unpacked: u32,
}

impl Entries {
    /// A last entry that is cut off is left out: its application was killed while it wrote. One
    /// that only seems so, since its payload is whole or another entry follows, is damage.
    pub fn index(mut file: Box<dyn Source>) -> Result<Self, ArchiveError> {
        let length = file.seek(SeekFrom::End(0))?;
        file.rewind()?;
        let mut start = [0; FILE_HEADER as usize];
        if length >= FILE_HEADER {
            file.read_exact(&mut start)?;
        }
        if !matches!(start.strip_prefix(MAGIC), Some([0, 0, 0, 5 | 6])) {
            return Err(ArchiveError::Version);
        }
        let mut index: [Vec<_>; LAST_TAG + 1] = Default::default();
        let (mut at, mut last) = (FILE_HEADER, None);
        while at + ENTRY_HEADER <= length {
            let header = Header::read(&mut file, at)?;
            let end = at + ENTRY_HEADER + u64::from(header.stored);
            if end <= length && header.tag <= LAST_TAG as u64 && header.tag != LINK_TAG as u64 {
                index[header.tag as usize].push((header.hash, at));
            }
            file.seek_relative(header.stored.into())?;
            (at, last) = (end, Some((at, header.checksum)));
        }
        if let Some((last, checksum)) = last.filter(|_| at != length) {
            let mut rest = Vec::new();
            file.seek(SeekFrom::Start(last + ENTRY_HEADER))?;
            (&mut file)
                .take(length - last - ENTRY_HEADER)
                .read_to_end(&mut rest)?;
            let is_all_there = checksum != 0 && checksum == crc32fast::hash(&rest);
            if is_all_there || rest.windows(ENTRY_HEADER as usize).any(Header::is_in) {
                return Err(damaged(last, "its length is wrong"));
            }
        }
        for entries in &mut index {
            entries.sort_unstable();
            entries.dedup_by_key(|(hash, _)| *hash);
        }
        Ok(Entries { file, index })
    }

    fn of_handle(&self, handle: &str) -> impl Iterator<Item = &Vec<(ObjectHash, u64)>> {
        let is_its = move |number| {
            (Tag::OBJECTS.iter()).any(|tag| tag.handle == handle && tag.number == number)
        };
        let numbered = (0..).zip(&self.index);
        numbered.filter_map(move |(number, entries)| is_its(number).then_some(entries))
    }

    /// Of all objects with this type of handle, in the order of the file.
    pub fn hashes(&self, handle: &str) -> Vec<ObjectHash> {
        let mut all: Vec<_> = self.of_handle(handle).flatten().collect();
        all.sort_unstable_by_key(|(_, at)| at);
        all.into_iter().map(|(hash, _)| *hash).collect()
    }

    pub fn object(&mut self, handle: &str, hash: ObjectHash) -> Result<Entry, ArchiveError> {
        let found = self.of_handle(handle).find_map(|entries| {
            let found = entries.binary_search_by_key(&hash, |(hash, _)| *hash);
            Some(entries[found.ok()?].1)
        });
        let lacking = || ArchiveError::Unhandled(format!("the archive lacks the {handle} {hash}"));
        self.read(found.ok_or_else(lacking)?)
    }

    /// The one with this hash, or else the first.
    pub fn application(&mut self, hash: Option<ObjectHash>) -> Result<Option<Entry>, ArchiveError> {
        let all = self.index[usize::from(Tag::APPLICATION)].iter();
        let best = all.map(|&(own, at)| (Some(own) != hash, at)).min();
        best.map(|(_, at)| self.read(at)).transpose()
    }

    fn read(&mut self, at: u64) -> Result<Entry, ArchiveError> {
        self.file.seek(SeekFrom::Start(at))?;
        let header = Header::read(&mut self.file, at)?;
        let mut payload = vec![0; header.stored as usize];
        self.file.read_exact(&mut payload)?;
        if header.checksum != 0 && header.checksum != crc32fast::hash(&payload) {
            return Err(damaged(at, "its checksum is wrong"));
        }
        if header.is_compressed {
            let mut unpacked = Vec::new();
            flate2::read::ZlibDecoder::new(&payload[..])
                .take(u64::from(header.unpacked) + 1)
                .read_to_end(&mut unpacked)
                .map_err(|cause| damaged(at, cause))?;
            payload = unpacked;
        }
        match payload.len() == header.unpacked as usize {
            true => Ok(Entry { at, payload }),
            false => Err(damaged(at, "it has another length than its header says")),
        }
    }
}

impl Header {
    fn is_in(mut bytes: &[u8]) -> bool {
        // The compression rules out nearly every place at once.
        matches!(bytes[44..48], [1 | 2, 0, 0, 0]) && Header::read(&mut bytes, 0).is_ok()
    }

    fn read(file: &mut impl Read, at: u64) -> Result<Self, ArchiveError> {
        let mut bytes = [0; ENTRY_HEADER as usize];
        file.read_exact(&mut bytes)?;
        let hex = |digits: &[u8]| {
            let number = str::from_utf8(digits).ok();
            (number.and_then(|text| u64::from_str_radix(text, 16).ok()))
                .ok_or_else(|| damaged(at, "it does not start with a tag and a hash"))
        };
        let (tag, hash) = (hex(&bytes[8..24])?, ObjectHash(hex(&bytes[24..40])?));
        let words = bytes[40..].as_chunks().0;
        let [stored, form, checksum, unpacked] = [0, 1, 2, 3].map(|n| u32::from_le_bytes(words[n]));
        if stored.max(unpacked) > MAX_ENTRY_BYTES {
            let limit = MAX_ENTRY_BYTES >> 20;
            return Err(damaged(at, format!("it claims more than {limit} MiB")));
        }
        let is_compressed = match form {
            1 | 2 => form == 2,
            _ => {
                return Err(damaged(
                    at,
                    format!("it has the unknown compression {form}"),
                ));
            }
        };
        Ok(Header {
            tag,
            hash,
            stored,
            is_compressed,
            checksum,
            unpacked,
        })
    }
}

pub fn damaged(at: u64, cause: impl ToString) -> ArchiveError {
    let cause = cause.to_string();
    ArchiveError::Damaged { at, cause }
}
