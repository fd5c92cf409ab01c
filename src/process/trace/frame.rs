//! The frames of a crash, and the names of their functions.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    /// As in a [`Site`](super::Site).
    pub place: String,
    /// The executable or library, and an address in it that belongs to the function.
    pub code: Option<(String, u64)>,
}

impl Frame {
    /// A line for each, with its function where the file has a symbol for that.
    pub fn describe(frames: &[Frame]) -> Vec<String> {
        let mut files = BTreeMap::new();
        let line = |(depth, frame): (usize, &Frame)| {
            let name = frame.code.as_ref().and_then(|(path, address)| {
                let read = || std::fs::read(path).unwrap_or_default();
                function(files.entry(path.clone()).or_insert_with(read), *address)
            });
            let name = name.map(|name| format!(" in {name}")).unwrap_or_default();
            format!("#{depth} {}{name}", frame.place)
        };
        frames.iter().enumerate().map(line).collect()
    }
}

/// The nearest symbol would be a guess, and in a stripped file mostly a wrong one.
#[cfg(target_os = "linux")]
fn function(file: &[u8], address: u64) -> Option<String> {
    use object::read::elf::ElfFile64;
    use object::{NativeEndian, Object, ObjectSymbol, SymbolKind};

    let file = ElfFile64::<NativeEndian>::parse(file).ok()?;
    let symbol = file
        .symbols()
        .chain(file.dynamic_symbols())
        .find(|symbol| {
            symbol.kind() == SymbolKind::Text
                && address.wrapping_sub(symbol.address()) < symbol.size()
        })?;
    let name = symbol.name().ok()?;
    let mangled = cpp_demangle::Symbol::new(name)
        .ok()
        .filter(|_| name.starts_with("_Z"));
    Some((mangled.and_then(|it| it.demangle().ok())).unwrap_or_else(|| name.to_owned()))
}

#[cfg(not(target_os = "linux"))]
fn function(_: &[u8], _: u64) -> Option<String> {
    None
}
