//! The members of Vulkan's structures, and where they lie in memory.
//!
//! A line of `structures.txt` is `NAME TAG PROVIDERS MEMBER...`. The tag is `-` or `VK_..=NUMBER`.
//! A member is `NAME[=KEY]:TYPE`, perhaps followed by `[LENGTH]`, `*`, `*COUNTER` or `*?`. A type
//! with `#` is an enumeration or mask (`##` of 64 bits), and one with `&` a handle. A structure
//! that extends another comes without members if an archive cannot hold it.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Of so many bytes.
    Unsigned(usize),
    Signed,
    Float,
    /// The name of an enumeration or a mask, and its bytes.
    Named(&'static str, usize),
    Text,
    Bytes,
    Code,
    /// `pNext`.
    Chain,
    Handle(&'static str),
    Struct(&'static str),
}

/// How many of its type a member has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Array(usize),
    /// A pointer to one.
    Optional,
    /// A pointer to as many as this member says, if there is such a member.
    List(Option<&'static str>),
}

#[derive(Debug)]
pub struct Member {
    /// As in C.
    pub name: &'static str,
    /// As in an archive, and in our code: mostly the name without its `p`.
    pub key: String,
    pub ty: Type,
    pub count: Count,
    pub offset: usize,
}

#[derive(Debug)]
pub struct Structure {
    pub name: &'static str,
    /// The name and the number of its `sType`.
    pub tag: Option<(&'static str, u32)>,
    /// The versions and extensions that have it.
    pub providers: &'static str,
    /// Its members, unparsed. A probe needs few structures, and is started for every test.
    row: &'static str,
    layout: OnceLock<Layout>,
}

#[derive(Debug)]
struct Layout {
    members: Vec<Member>,
    size: usize,
    align: usize,
}

static ALL: LazyLock<Vec<Structure>> = LazyLock::new(|| {
    let rows = include_str!("structures.txt").lines().skip(1);
    rows.map(Structure::parse).collect()
});

static BY_NAME: LazyLock<HashMap<&str, &Structure>> =
    LazyLock::new(|| ALL.iter().map(|it| (it.name, it)).collect());

impl Structure {
    pub fn all() -> &'static [Structure] {
        &ALL
    }

    /// The name must be in the table.
    pub fn named(name: &str) -> &'static Structure {
        BY_NAME[name]
    }

    pub fn tagged(number: u64) -> Option<&'static Structure> {
        (ALL.iter()).find(|it| it.tag.is_some_and(|(_, own)| u64::from(own) == number))
    }

    pub fn members(&self) -> &[Member] {
        &self.layout().members
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        self.members().iter().position(|member| member.key == key)
    }

    /// Like [`Self::position`] for a member that is no pointer, but cheap over all structures.
    pub fn has(&self, key: &str) -> bool {
        self.row.contains(key) && self.position(key).is_some()
    }

    pub fn size(&self) -> usize {
        self.layout().size
    }

    fn parse(row: &'static str) -> Self {
        let mut parts = row.splitn(4, ' ');
        let mut next = || parts.next().unwrap_or_default();
        Structure {
            name: next(),
            tag: (next().split_once('=')).and_then(|(name, tag)| Some((name, tag.parse().ok()?))),
            providers: next(),
            row: next(),
            layout: OnceLock::new(),
        }
    }

    fn layout(&self) -> &Layout {
        self.layout.get_or_init(|| {
            let (mut end, mut align) = (0usize, 1);
            let members = self.row.split_whitespace().map(|text| {
                let member = Member::parse(text);
                let (size, own_align) = match member.count {
                    Count::One => member.ty.size_and_align(),
                    Count::Array(length) => (member.ty.size() * length, member.ty.size()),
                    Count::Optional | Count::List(_) => POINTER,
                };
                let offset = end.next_multiple_of(own_align);
                (end, align) = (offset + size, align.max(own_align));
                Member { offset, ..member }
            });
            Layout {
                members: members.collect(),
                size: end.next_multiple_of(align),
                align,
            }
        })
    }
}

const POINTER: (usize, usize) = (size_of::<usize>(), align_of::<usize>());

impl Member {
    fn parse(text: &'static str) -> Self {
        let (names, ty) = text.split_once(':').expect("a member has a type");
        let (name, key) = match names.split_once('=') {
            Some((name, key)) => (name, key.to_owned()),
            None => (names, key_of(names)),
        };
        let (ty, count) = match (ty.split_once('*'), ty.split_once('[')) {
            (Some((ty, "")), _) => (ty, Count::Optional),
            (Some((ty, "?")), _) => (ty, Count::List(None)),
            (Some((ty, counter)), _) => (ty, Count::List(Some(counter))),
            (_, Some((ty, length))) => {
                let length = length.trim_end_matches(']').parse();
                (ty, Count::Array(length.expect("an array has a length")))
            }
            _ => (ty, Count::One),
        };
        Member {
            name,
            key,
            ty: Type::parse(ty),
            count,
            offset: 0,
        }
    }
}

fn key_of(name: &str) -> String {
    match name.as_bytes() {
        [b'p', first @ b'A'..=b'Z', ..] if name != "pNext" => {
            format!("{}{}", first.to_ascii_lowercase() as char, &name[2..])
        }
        _ => name.rsplit('.').next().unwrap_or(name).to_owned(),
    }
}

impl Type {
    fn parse(text: &'static str) -> Self {
        match text {
            "u8" => Type::Unsigned(1),
            "u16" => Type::Unsigned(2),
            "u32" => Type::Unsigned(4),
            "u64" => Type::Unsigned(8),
            "size" => Type::Unsigned(size_of::<usize>()),
            "i32" => Type::Signed,
            "f32" => Type::Float,
            "text" => Type::Text,
            "bytes" => Type::Bytes,
            "code" => Type::Code,
            "chain" => Type::Chain,
            _ if text.starts_with("##") => Type::Named(&text[2..], 8),
            _ if text.starts_with('#') => Type::Named(&text[1..], 4),
            _ if text.starts_with('&') => Type::Handle(&text[1..]),
            _ => Type::Struct(text),
        }
    }

    pub fn size(self) -> usize {
        self.size_and_align().0
    }

    fn size_and_align(self) -> (usize, usize) {
        match self {
            Type::Unsigned(8) | Type::Named(_, 8) | Type::Handle(_) => (8, align_of::<u64>()),
            Type::Unsigned(bytes) | Type::Named(_, bytes) => (bytes, bytes),
            Type::Signed | Type::Float => (4, 4),
            Type::Text | Type::Bytes | Type::Code | Type::Chain => POINTER,
            Type::Struct(name) => {
                let layout = Structure::named(name).layout();
                (layout.size, layout.align)
            }
        }
    }
}

/// The bits of a scalar, zero-extended.
///
/// # Safety
/// `address` must point to a scalar or a handle of this type.
pub unsafe fn scalar_at(address: *const std::ffi::c_void, ty: Type) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match ty.size() {
            1 => address.cast::<u8>().read().into(),
            2 => address.cast::<u16>().read_unaligned().into(),
            4 => address.cast::<u32>().read_unaligned().into(),
            _ => address.cast::<u64>().read_unaligned(),
        }
    }
}
