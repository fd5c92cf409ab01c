//! What Vulkan's registry says of extensions, SPIR-V, enumerations and formats.
//!
//! A line of `tables.txt` is one of:
//! - `depends EXTENSION OPTIONS`
//! - `spirv CAPABILITY_OR_EXTENSION OPTIONS`
//! - `value TYPE NUMBER NAME OPTIONS`
//! - `format NUMBER BITS NUMERIC`
//!
//! Options are what a device must offer: `-` for nothing beyond Vulkan 1.2, `A,B` for either and
//! `A+B` for both. Each is a version, an extension, a feature, or `PROPERTY&BITS`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Numeric;
use super::description::{Struct, Type};

/// The value of an enumeration, or a bit of a mask.
#[derive(Clone, Copy)]
pub struct Named {
    pub number: u64,
    pub name: &'static str,
    pub options: &'static str,
}

#[derive(Clone, Copy)]
pub struct Format {
    pub bits: u32,
    pub numeric: Numeric,
}

#[derive(Default)]
struct Tables {
    options: FxHashMap<&'static str, &'static str>,
    values: FxHashMap<&'static str, Vec<Named>>,
    numbers: FxHashMap<&'static str, u64>,
    formats: FxHashMap<u64, Format>,
}

static TABLES: LazyLock<Tables> = LazyLock::new(|| {
    let mut tables = Tables::default();
    let parse = |text: &str| text.parse::<u64>().expect("the table has a number here");
    for row in include_str!("tables.txt").lines() {
        match row.split(' ').collect::<Vec<_>>()[..] {
            ["depends" | "spirv", name, options] => drop(tables.options.insert(name, options)),
            ["value", ty, number, name, options] => {
                let number = parse(number);
                tables.numbers.insert(name, number);
                tables.values.entry(ty).or_default().push(Named {
                    number,
                    name,
                    options,
                });
            }
            ["format", number, bits, numeric] => {
                let format = Format {
                    bits: parse(bits) as u32,
                    numeric: match numeric {
                        "SINT" => Numeric::Signed,
                        "UINT" => Numeric::Unsigned,
                        _ => Numeric::Float,
                    },
                };
                tables.formats.insert(parse(number), format);
            }
            _ => {}
        }
    }
    tables
});

/// What a device extension depends on, or what allows a SPIR-V capability or extension.
pub fn options(name: &str) -> Option<&'static str> {
    TABLES.options.get(name).copied()
}

/// The number of a name that must be in the table.
pub fn vk(name: &str) -> u32 {
    TABLES.numbers[name] as u32
}

pub fn find(name: &str) -> Option<u32> {
    TABLES.numbers.get(name).map(|number| *number as u32)
}

pub fn format(number: u32) -> Option<Format> {
    TABLES.formats.get(&number.into()).copied()
}

/// The name of a value of this type, or the names of its bits. `None` if any is unknown.
pub fn names(ty: &str, number: u64) -> Option<Vec<Named>> {
    let all = TABLES.values.get(ty).map_or(&[][..], Vec::as_slice);
    let exact = |number| all.iter().find(|it| it.number == number).copied();
    match exact(number) {
        Some(named) => Some(vec![named]),
        None if ty.contains("Flag") => {
            let bits = (0..64).map(|shift| number & 1 << shift);
            bits.filter(|&bit| bit != 0).map(exact).collect()
        }
        None => None,
    }
}

/// A value of this type as C would have it.
pub fn spell(ty: &str, number: u64) -> String {
    match names(ty, number).filter(|names| !names.is_empty()) {
        Some(names) => Vec::from_iter(names.iter().map(|it| it.name)).join(" | "),
        None => number.to_string(),
    }
}

impl Struct {
    /// Whether the member is this value of its enumeration.
    pub fn says(&self, key: &str, name: &str) -> bool {
        self.number(key) == vk(name)
    }

    pub fn has_flag(&self, key: &str, name: &str) -> bool {
        self.number(key) & vk(name) != 0
    }

    /// A scalar member, in words.
    pub fn spell(&self, key: &str) -> String {
        let member = self.members().find(|(member, _)| member.key == key);
        match member.map(|(member, value)| (member.ty, value.bits())) {
            Some((Type::Named(ty, _), bits)) => spell(ty, bits),
            Some((Type::Float, bits)) => f32::from_bits(bits as u32).to_string(),
            _ => self.get(key).bits().to_string(),
        }
    }
}
