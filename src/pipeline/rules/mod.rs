//! Whether Vulkan allows a pipeline. A driver may do anything with one that it does not, so such a
//! pipeline says nothing about the driver.
//!
//! Five digits in a comment are the number of a rule in the specification: of
//! `VUID-RuntimeSpirv-*`, or of the create info in question. Rules about what a shader does when it
//! runs are left out, since a compiler must take code that never runs.

mod any_device;
mod code;
mod interfaces;
mod layout;
mod limits;
mod matrices;
mod memory;
mod required;
mod setup;
mod specialised;
mod state;
#[cfg(test)]
mod tests;
mod unfit;
mod view;

pub use any_device::AnyDevice;
pub use setup::{FormatFeatures, Offer, Setup, within};
pub use specialised::{FEATURE_FLAGS, loosest_vulkan};
pub use unfit::Unfit;
use view::View;

use super::description::Pipeline;
use crate::khronos::Tools;

/// A pipeline with its modules read.
pub struct PipelineRules<'a>(View<'a>);

impl<'a> PipelineRules<'a> {
    pub fn of(pipeline: &'a Pipeline) -> Result<Self, Unfit> {
        state::is_whole(pipeline)?;
        let view = View::new(pipeline)?;
        required::check(&view)?;
        Ok(PipelineRules(view))
    }

    /// The rules that hold on every device, for modules that are valid in themselves.
    pub fn check(&self, tools: &Tools) -> Result<(), Unfit> {
        for stage in &self.0.stages {
            specialised::check(stage, tools)?;
            code::check(stage)?;
            layout::check(stage)?;
        }
        state::check(&self.0)?;
        interfaces::check(&self.0)
    }

    pub fn hold_for(pipeline: &Pipeline, tools: &Tools) -> bool {
        PipelineRules::of(pipeline).is_ok_and(|rules| rules.check(tools).is_ok())
    }

    /// The extensions and features to enable.
    pub fn setup<'o>(&self, offer: &'o dyn Offer) -> Result<Setup<'o>, Unfit> {
        let mut setup = Setup::new(offer, self.0.pipeline.enabled.clone())?;
        for stage in &self.0.stages {
            code::ask(stage, &mut setup)?;
        }
        interfaces::ask(&self.0, &mut setup)?;
        state::ask(self.0.pipeline, &mut setup)?;
        required::ask(&self.0, &mut setup)?;
        setup.resolve_conflicts();
        Ok(setup)
    }

    pub fn check_limits(&self, setup: &Setup) -> Result<(), Unfit> {
        for stage in &self.0.stages {
            matrices::check(stage, setup)?;
            limits::check(stage, setup)?;
            memory::check(stage, setup)?;
        }
        for part in self.0.pipeline.parts() {
            layout::check_limits(part, setup)?;
        }
        state::check_limits(self.0.pipeline, setup)
    }
}
