//! The one description of a pipeline: Vulkan's own create infos, as a tree.
//!
//! A pointer leads to what it points to, and a handle to the create info of its object. A table
//! gives every structure's members, so one walk over the tree writes it, builds it or prints it.
//!
//! This folder needs nothing but the standard library, so that it can be compiled on its own.

mod fossilize;
mod structure;
mod value;

use std::sync::Arc;

pub use fossilize::{ArchiveWriter, LISTED_FEATURES, MAGIC, Tag};
pub use structure::{Count, Member, Structure, Type, scalar_at};
pub use value::{Struct, Value};

/// A pipeline, with what the application told the driver before it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pipeline {
    /// A `VkApplicationInfo`. Drivers choose workarounds by its names.
    pub application: Struct,
    /// A `VkPhysicalDeviceFeatures2` with those that change compiled code, such as robust access.
    pub features: Struct,
    /// If they are known, the names of the application's extensions and of its other features.
    pub enabled: Option<Arc<[String]>>,
    /// The create info of a compute, graphics or ray-tracing pipeline.
    pub info: Struct,
}

impl Pipeline {
    /// A Fossilize archive of this pipeline alone, in words, to stand where a module would.
    pub fn to_archive(&self) -> Vec<u32> {
        let mut writer = ArchiveWriter::new();
        writer.application(&self.application, &self.features, self.enabled.as_deref());
        writer.object(&self.info);
        let bytes = writer.take();
        Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes))
    }
}
