//! Stands for the device that we do not know, on which others will run a file of ours.

use super::setup::{FormatFeatures, Offer};
use crate::pipeline::description::{Count, Member, Struct, Structure, Type};

/// Offers everything of Vulkan 1.3 and its extensions.
#[derive(Default)]
pub struct AnyDevice<'a> {
    /// An extension that it lacks all the same.
    pub without: &'a str,
}

impl Offer for AnyDevice<'_> {
    fn minor_version(&self) -> u32 {
        3
    }

    fn has_extension(&self, name: &str) -> bool {
        // The second only offers what maintenance5 does, and few headers know it.
        ![
            "VK_KHR_portability_subset",
            "VK_KHR_extended_flags",
            self.without,
        ]
        .contains(&name)
    }

    fn query(&self, kind: &'static Structure) -> Struct {
        let is_flag = |it: &&Member| {
            it.key != "sType"
                && it.count == Count::One
                && matches!(it.ty, Type::Unsigned(4) | Type::Named(..))
        };
        let flags = kind.members().iter().filter(is_flag);
        let is_features = kind.name.contains("Features");
        flags.fold(Struct::new(kind.name), |all, flag| {
            all.with(&flag.key, if is_features { 1 } else { u32::MAX })
        })
    }

    fn matrices(&self, _: &'static Structure) -> Vec<Struct> {
        Vec::new()
    }

    fn format_features(&self, _: u32) -> FormatFeatures {
        FormatFeatures {
            vertices: true,
            attachment: true,
        }
    }
}
