//! The two things that applications choose by what the device has. An archive may come from another.

use super::setup::Offer;
use crate::pipeline::description::{Pipeline, Structure};
use crate::pipeline::tables::vk;

impl Pipeline {
    /// With the other format for depth and stencil, or with fewer samples, where the device lacks
    /// what it asks for. Also says what has changed.
    pub fn fitted_to(&self, offer: &dyn Offer) -> (Pipeline, Vec<String>) {
        // A device need have only one of them.
        let depths = [
            "VK_FORMAT_D32_SFLOAT_S8_UINT",
            "VK_FORMAT_D24_UNORM_S8_UINT",
        ]
        .map(vk);
        let limits = offer.query(Structure::named("VkPhysicalDeviceLimits"));
        let [colour, depth] = [
            "framebufferColorSampleCounts",
            "framebufferDepthSampleCounts",
        ]
        .map(|name| limits.number(name) | 1);
        let (mut pipeline, mut changes) = (self.clone(), Vec::new());
        pipeline.info.change_all(&mut |info| {
            let formats = ["format", "depthAttachmentFormat", "stencilAttachmentFormat"];
            for key in formats
                .into_iter()
                .chain(["samples", "rasterizationSamples"])
            {
                let asked = info.number(key);
                let taken = match formats.contains(&key) {
                    true if depths.contains(&asked) && !offer.format_features(asked).attachment => {
                        depths[usize::from(asked == depths[0])]
                    }
                    false if asked.is_power_of_two() && asked & (colour | depth) == 0 => {
                        1 << (colour & depth & (asked - 1)).ilog2()
                    }
                    _ => continue,
                };
                let lacking = info.spell(key);
                info.set(key, taken);
                changes.push(format!(
                    "the device lacks {lacking}, and gets {}",
                    info.spell(key)
                ));
            }
        });
        changes.sort();
        changes.dedup();
        (pipeline, changes)
    }
}
