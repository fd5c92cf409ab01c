//! A driver may do anything with a run that is beyond the device's limits, so it gets none.

use super::VulkanError;
use crate::pipeline::rules;

pub(super) fn within(needed: u64, limit: u32, things: &str) -> Result<(), VulkanError> {
    Ok(rules::within(needed, limit.into(), things)?)
}
