//! The stages that a pipeline lacks, each made to fit its neighbours.

mod link;
mod mesh;
mod raster;
mod rays;
mod tessellation;
mod triangle;

pub use mesh::{mesh, task};
pub use raster::{fragment, vertex};
pub use rays::{callable, ray_generation};
pub use tessellation::{control, evaluation, patch_size};
pub use triangle::triangle;
