//! The address space of a stopped thread, and the ELF objects in it.

use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use object::NativeEndian;
use object::elf::{FileHeader64, PT_GNU_EH_FRAME, PT_LOAD};
use object::read::elf::{FileHeader, ProgramHeader};

/// More than the largest section of unwind tables that we expect.
const LARGEST_READ: u64 = 256 << 20;

pub struct Memory {
    bytes: File,
    mappings: Vec<Mapping>,
}

pub struct Mapping {
    range: Range<u64>,
    pub writable: bool,
    pub executable: bool,
    offset: u64,
    path: String,
}

/// An executable or a shared library, as loaded.
pub struct Object<'a> {
    pub name: &'a str,
    pub path: &'a str,
    /// What loading added to the addresses in the file.
    pub bias: u64,
    /// The address of `.eh_frame_hdr`.
    pub unwind_index: Option<u64>,
}

impl Mapping {
    fn parse(line: &str) -> Option<Self> {
        let hex = |digits| u64::from_str_radix(digits, 16).ok();
        let mut fields = line.splitn(6, ' ');
        let (start, end) = fields.next()?.split_once('-')?;
        let permissions = fields.next()?;
        Some(Mapping {
            range: hex(start)?..hex(end)?,
            writable: permissions.contains('w'),
            executable: permissions.contains('x'),
            offset: hex(fields.next()?)?,
            path: fields.nth(2).unwrap_or("").trim_start().to_owned(),
        })
    }
}

impl Memory {
    pub fn of(thread: libc::pid_t) -> Option<Self> {
        let maps = fs::read(format!("/proc/{thread}/maps")).ok()?;
        let maps = String::from_utf8_lossy(&maps);
        Some(Memory {
            bytes: File::open(format!("/proc/{thread}/mem")).ok()?,
            mappings: maps.lines().filter_map(Mapping::parse).collect(),
        })
    }

    pub fn mapping(&self, address: u64) -> Option<&Mapping> {
        self.mappings_up_to(address)
            .last()
            .filter(|last| last.range.contains(&address))
    }

    fn mappings_up_to(&self, address: u64) -> &[Mapping] {
        &self.mappings[..self
            .mappings
            .partition_point(|next| next.range.start <= address)]
    }

    pub fn word(&self, address: u64) -> Option<u64> {
        let mut word = [0; 8];
        self.bytes.read_exact_at(&mut word, address).ok()?;
        Some(u64::from_ne_bytes(word))
    }

    /// Up to `most` bytes, or to the end of the mapping.
    pub fn read(&self, address: u64, most: u64) -> Option<Vec<u8>> {
        let length = (self.mapping(address)?.range.end - address).min(most.min(LARGEST_READ));
        let mut bytes = vec![0; length as usize];
        self.bytes.read_exact_at(&mut bytes, address).ok()?;
        Some(bytes)
    }

    /// `None` where the memory has no lasting file behind it.
    pub fn object(&self, address: u64) -> Option<Object<'_>> {
        let path = &self.mapping(address)?.path;
        if path.is_empty() || path.starts_with("/memfd:") {
            return None;
        }
        // Small objects map their first page once for each segment that begins in it.
        let run = self.mappings_up_to(address).iter().rev();
        let first = run
            .filter(|other| other.path == *path)
            .skip_while(|other| other.offset != 0)
            .take_while(|other| other.offset == 0)
            .last()?;
        let page = self.read(first.range.start, 4096)?;
        let header = FileHeader64::<NativeEndian>::parse(&*page).ok()?;
        let segments = header.program_headers(NativeEndian, &*page).ok()?;
        let address_of = |kind| {
            let segment = segments
                .iter()
                .find(|segment| segment.p_type(NativeEndian) == kind)?;
            Some(segment.p_vaddr(NativeEndian))
        };
        let bias = first.range.start.wrapping_sub(address_of(PT_LOAD)?);
        Some(Object {
            name: path.trim_end_matches(" (deleted)").rsplit('/').next()?,
            path,
            bias,
            unwind_index: address_of(PT_GNU_EH_FRAME).map(|index| index.wrapping_add(bias)),
        })
    }
}
