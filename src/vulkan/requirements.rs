//! The extensions and features to enable for a plan.

use std::ffi::CString;

use ash::vk::StructureType as Type;
use spirv::{Capability, ExecutionModel};

use super::capabilities::{Need, need};
use super::extensions::{self, Extension};
use super::features::{Feature, Features, feature_of};
use super::{Adapter, VulkanError};
use crate::pipeline::Plan;

const CORE: [Type; 3] = [
    Type::PHYSICAL_DEVICE_FEATURES_2,
    Type::PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
    Type::PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
];

/// An extension is enabled only if the module asks for it. A feature structure is enabled whole,
/// since many features (stores in a vertex shader, scalar layout) have no capability.
pub(super) struct Requirements<'a> {
    adapter: &'a Adapter,
    pub extensions: Vec<CString>,
    pub features: Vec<Features>,
}

impl<'a> Requirements<'a> {
    pub fn of(plan: &Plan, adapter: &'a Adapter) -> Result<Self, VulkanError> {
        check_versions(plan, adapter)?;
        let mut all = Requirements {
            adapter,
            extensions: Vec::new(),
            features: CORE.map(|core| Features::offered(adapter, core)).into(),
        };
        for name in extensions::UNDECLARED {
            all.enable(name);
        }
        for extension in &plan.extensions {
            let names = extensions::allowing(extension);
            if !names.is_empty() && !names.iter().any(|name| all.enable(name)) {
                return Err(VulkanError::Lacks(format!("the extension {extension}")));
            }
        }
        for &capability in &plan.capabilities {
            all.allow(capability)?;
        }
        for stage in &plan.stages {
            let feature = match stage.model {
                ExecutionModel::TaskEXT => {
                    feature_of!(PhysicalDeviceMeshShaderFeaturesEXT.task_shader)
                }
                ExecutionModel::TaskNV => {
                    feature_of!(PhysicalDeviceMeshShaderFeaturesNV.task_shader)
                }
                _ => continue,
            };
            if !all.enable_feature(feature) {
                return Err(VulkanError::Lacks("task shaders".into()));
            }
        }
        Ok(all)
    }

    fn allow(&mut self, capability: Capability) -> Result<(), VulkanError> {
        let allowed = match need(capability, self.adapter) {
            Need::Settled(allowed) => allowed,
            Need::Extension(name) => self.enable(name),
            Need::AnyFeature(any) => any.into_iter().any(|feature| self.enable_feature(feature)),
            Need::Unknown => {
                return Err(VulkanError::Unhandled(format!(
                    "the probe does not know what the capability {capability:?} needs"
                )));
            }
        };
        (allowed.then_some(()))
            .ok_or_else(|| VulkanError::Lacks(format!("the capability {capability:?}")))
    }

    fn enable_feature(&mut self, feature: Feature) -> bool {
        (self.knows(feature.structure)
            || Extension::bringing(feature.structure).any(|extension| self.enable(extension.name)))
            && self.features.iter().any(|features| features.has(feature))
    }

    /// Whether the device has the extension.
    fn enable(&mut self, name: &str) -> bool {
        let extension = Extension::find(name);
        let is_core =
            (extension.core_in).is_some_and(|minor| minor <= self.adapter.minor_version());
        if !is_core {
            let is_usable = self.adapter.has_extension(name)
                && extension.needs.is_none_or(|other| self.enable(other));
            let (true, Ok(name)) = (is_usable, CString::new(name)) else {
                return false;
            };
            if !self.extensions.contains(&name) {
                self.extensions.push(name);
            }
        }
        if let Some(structure) = extension.features.filter(|&it| !self.knows(it)) {
            self.features
                .push(Features::offered(self.adapter, structure));
        }
        true
    }

    fn knows(&self, structure: Type) -> bool {
        self.features.iter().any(|it| it.structure == structure)
    }
}

fn check_versions(plan: &Plan, adapter: &Adapter) -> Result<(), VulkanError> {
    let newest = match adapter.minor_version() {
        ..2 => {
            return Err(VulkanError::Lacks(
                "Vulkan 1.2, which the probe needs".into(),
            ));
        }
        2 => 5,
        _ => 6,
    };
    let versions = plan.stages.iter().filter_map(|stage| stage.words.get(1));
    match versions.map(|word| word >> 8 & 0xff).max() {
        Some(minor) if minor > newest => Err(VulkanError::Lacks(format!("SPIR-V 1.{minor}"))),
        _ => Ok(()),
    }
}
