//! The features that a program enables, by name.
//!
//! A line of `features.txt` is the `sType` and the members of a structure that the description
//! lacks, as it has the same features in another.

use crate::description::{LISTED_FEATURES, Struct, Structure};
use crate::reader::{Address, Link, as_chain, chain};
use crate::recorder;

const CORE: &str = "VkPhysicalDeviceFeatures2";
/// The loader's, a group of devices, and room for private data.
const WITHOUT_EFFECT: [u32; 3] = [48, 1_000_070_001, 1_000_295_001];

fn members(kind: &'static Structure) -> Vec<&'static str> {
    Vec::from_iter(kind.members().iter().skip(2).map(|it| &*it.key))
}

fn members_of_tag(tag: u32) -> Option<Vec<&'static str>> {
    let start = format!("{tag} ");
    match include_str!("features.txt")
        .lines()
        .find_map(|row| row.strip_prefix(&start))
    {
        Some(row) => Some(row.split(' ').collect()),
        None => {
            (Structure::tagged(tag.into()).filter(|it| it.name.contains("Features"))).map(members)
        }
    }
}

/// # Safety
/// The two must be the chain and the core features of a valid `VkDeviceCreateInfo`.
pub unsafe fn enabled(links: Address, core: *const u32) -> Vec<String> {
    let mut enabled = Vec::new();
    let mut add = |names: Vec<&str>, flags: *const u32| {
        // SAFETY: there is a flag for each name.
        let on = (0..names.len()).filter(|&index| unsafe { *flags.add(index) } != 0);
        enabled.extend(on.map(|index| names[index].to_owned()));
    };
    if !core.is_null() {
        add(members(Structure::named(CORE)), core);
    }
    // SAFETY: the caller's promise.
    for (tag, address) in unsafe { chain(links) } {
        match members_of_tag(tag) {
            Some(names) => add(names, address.wrapping_byte_add(size_of::<Link>()).cast()),
            None if WITHOUT_EFFECT.contains(&tag) => {}
            None => recorder::unknown(format!("sType {tag}")),
        }
    }
    enabled
}

/// Moves those that Fossilize has structures for from `enabled` to such structures.
pub fn take_listed(enabled: &mut Vec<String>) -> Struct {
    let mut take = |name, keys: &[&str]| {
        // Two vendors' features may have one name.
        let mut providers = Structure::named(name).providers.split(',');
        providers.find(|it| !it.starts_with("VK_") || enabled.iter().any(|own| own == it))?;
        let taken = Vec::from_iter(enabled.extract_if(.., |it| keys.contains(&it.as_str())));
        let all = (taken.iter()).fold(Struct::new(name), |all, key| all.with(key, true));
        (!taken.is_empty()).then_some(all)
    };
    let links = LISTED_FEATURES.map(|name| take(name, &members(Structure::named(name))));
    let core = take(CORE, &["robustBufferAccess"]).unwrap_or_else(|| Struct::new(CORE));
    core.with("pNext", as_chain(links.into_iter().flatten().collect()))
}
