//! What a device offers, and what of that is enabled for a pipeline.

use std::sync::Arc;

use super::unfit::Unfit;
use crate::pipeline::description::{Struct, Structure, Value};
use crate::pipeline::tables;

pub trait Offer {
    /// The `x` of Vulkan 1.x.
    fn minor_version(&self) -> u32;
    fn has_extension(&self, name: &str) -> bool;
    /// Fills in a structure of features or properties that the device knows.
    fn query(&self, kind: &'static Structure) -> Struct;
    /// The shapes of cooperative matrices, as structures of a kind that the device knows.
    fn matrices(&self, kind: &'static Structure) -> Vec<Struct>;
    fn format_features(&self, format: u32) -> FormatFeatures;
}

#[derive(Clone, Copy)]
pub struct FormatFeatures {
    pub vertices: bool,
    pub attachment: bool,
}

const CORE: [&str; 3] = [
    "VkPhysicalDeviceFeatures2",
    "VkPhysicalDeviceVulkan11Features",
    "VkPhysicalDeviceVulkan12Features",
];

/// An extension is enabled only if the pipeline asks for it. A structure of features is enabled
/// whole, as applications do, but for those that [`must_be_asked_for`]. Where it is known what
/// the application enabled, that and what the pipeline asks for are enabled, and no more.
pub struct Setup<'a> {
    pub offer: &'a dyn Offer,
    pub extensions: Vec<String>,
    /// `VkPhysicalDeviceFeatures2` comes first.
    pub features: Vec<Struct>,
    known: Option<Arc<[String]>>,
}

/// Beside `VkPhysicalDeviceVulkan12Features`, these extensions need their features (02831 to 02835
/// and 04476). Applications for older versions have only the extension.
#[rustfmt::skip]
const IMPLIED_FEATURES: [(&str, &str); 6] = [
    ("VK_KHR_shader_draw_parameters", "shaderDrawParameters"),
    ("VK_KHR_draw_indirect_count", "drawIndirectCount"),
    ("VK_KHR_sampler_mirror_clamp_to_edge", "samplerMirrorClampToEdge"),
    ("VK_EXT_descriptor_indexing", "descriptorIndexing"),
    ("VK_EXT_sampler_filter_minmax", "samplerFilterMinmax"),
    ("VK_EXT_shader_viewport_index_layer", "shaderOutputViewportIndex+shaderOutputLayer"),
];
/// Vulkan 1.2 has replaced these, and forbids them (01840 and 04748).
const REPLACED_EXTENSIONS: [&str; 2] = [
    "VK_AMD_negative_viewport_height",
    "VK_EXT_buffer_device_address",
];

/// These change the compiled code, bring rules of their own, or need further extensions.
fn must_be_asked_for(feature: &str) -> bool {
    const OTHERS: [&str; 5] = [
        "protectedMemory",
        "nullDescriptor",
        "meshShaderQueries",
        "primitiveFragmentShadingRateMeshShader",
        "shaderTessellationAndGeometryPointSize",
    ];
    let parts = ["robust", "Robust", "CaptureReplay", "MultiDevice"];
    parts.iter().any(|part| feature.contains(part)) || OTHERS.contains(&feature)
}

fn of_device(word: &str) -> impl Iterator<Item = &'static Structure> {
    let all = Structure::all().iter();
    all.filter(move |it| it.name.starts_with("VkPhysicalDevice") && it.name.contains(word))
}

impl<'a> Setup<'a> {
    pub(super) fn new(offer: &'a dyn Offer, known: Option<Arc<[String]>>) -> Result<Self, Unfit> {
        if offer.minor_version() < 2 {
            return Err(Unfit::Lacks("Vulkan 1.2, which the probe needs".into()));
        }
        let mut setup = Setup {
            offer,
            extensions: Vec::new(),
            features: Vec::new(),
            known,
        };
        (CORE.iter()).for_each(|name| setup.add_features(Structure::named(name)));
        // It relaxes how stages match, which no module declares. Vulkan demands the other.
        setup.try_for("maintenance4");
        setup.try_for("VK_KHR_portability_subset");
        setup.enable_known();
        Ok(setup)
    }

    /// Extensions come first, since they bring the structures of their features.
    fn enable_known(&mut self) {
        let Some(known) = self.known.clone() else {
            return;
        };
        for name in known
            .iter()
            .filter(|it| !REPLACED_EXTENSIONS.contains(&it.as_str()))
        {
            if name.starts_with("VK_") && self.enable_extension(name) {
                let implied = IMPLIED_FEATURES.iter().find(|row| row.0 == name);
                implied.inspect(|row| _ = self.try_for(row.1));
            }
        }
        // Our validator allows these layouts in any candidate.
        let layouts = ["scalarBlockLayout", "uniformBufferStandardLayout"];
        for name in known.iter().map(String::as_str).chain(layouts) {
            self.enable_feature(name);
        }
    }

    /// Enables the first of the options, in the form of [`tables`], that the device offers.
    pub fn try_for(&mut self, options: &'static str) -> bool {
        (options.split(',')).any(|option| option.split('+').all(|part| self.enable(part)))
    }

    pub(super) fn need(&mut self, options: &'static str, purpose: &str) -> Result<(), Unfit> {
        let names = options
            .split(',')
            .map(|it| it.split('&').next().unwrap_or(it));
        let lack = || format!("{purpose} ({})", Vec::from_iter(names).join(" or "));
        (self.try_for(options).then_some(())).ok_or_else(|| Unfit::Lacks(lack()))
    }

    pub(super) fn is_enabled(&self, feature: &str) -> bool {
        self.features.iter().any(|it| it.number(feature) != 0)
    }

    pub(super) fn turn_off(&mut self, feature: &str) {
        let owners = self.features.iter_mut().filter(|it| it.kind.has(feature));
        owners.for_each(|it| it.set(feature, false));
    }

    /// A module may name the older extension, whose own feature excludes the core one (04748).
    pub(super) fn resolve_conflicts(&mut self) {
        if self.has_older_addresses() {
            let owners = self
                .features
                .iter_mut()
                .filter(|it| it.kind.has("bufferDeviceAddress"));
            owners.for_each(|it| it.set("bufferDeviceAddress", !it.is(CORE[2])));
        }
    }

    pub fn has_older_addresses(&self) -> bool {
        self.has_extension("VK_EXT_buffer_device_address")
    }

    fn enable(&mut self, name: &'static str) -> bool {
        if let Some((property, bits)) = name.split_once('&') {
            (bits.parse()).is_ok_and(|bits: u64| self.limit(property) & bits != 0)
        } else if name.starts_with("VK_") {
            self.enable_extension(name)
        } else if name.starts_with(char::is_alphabetic) {
            self.enable_feature(name)
        } else {
            self.has_version(name)
        }
    }

    fn has_version(&self, version: &str) -> bool {
        let minor = version.strip_prefix("1.").and_then(|it| it.parse().ok());
        version == "-" || minor.is_some_and(|minor: u32| minor <= self.offer.minor_version())
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|it| it == name)
    }

    fn enable_extension(&mut self, name: &str) -> bool {
        if self.has_extension(name) {
            return true;
        }
        if !self.offer.has_extension(name) || !self.try_for(tables::options(name).unwrap_or("-")) {
            return false;
        }
        self.extensions.push(name.to_owned());
        let brought =
            of_device("Features").filter(|it| it.providers.split(',').any(|it| it == name));
        brought.for_each(|kind| self.add_features(kind));
        true
    }

    fn enable_feature(&mut self, name: &str) -> bool {
        // Two vendors' features may have one name. Then the module has chosen between them.
        if !self.features.iter().any(|it| it.kind.has(name)) {
            let mut kinds = of_device("Features").filter(|kind| kind.has(name));
            if let Some(kind) = kinds.find(|kind| self.try_for(kind.providers)) {
                self.add_features(kind);
            }
        }
        let Some(features) = self.features.iter_mut().find(|it| it.kind.has(name)) else {
            return false;
        };
        if features.number(name) == 0 {
            features.set(name, self.offer.query(features.kind).number(name));
        }
        features.number(name) != 0
    }

    fn add_features(&mut self, kind: &'static Structure) {
        if self.features.iter().any(|it| it.is(kind.name)) {
            return;
        }
        let mut features = self.offer.query(kind);
        let is_off = |name: &String| match &self.known {
            Some(known) => !known.contains(name),
            None => must_be_asked_for(name),
        };
        // The first two are `sType` and `pNext`.
        for member in kind.members().iter().skip(2).filter(|it| is_off(&it.key)) {
            features.set(&member.key, false);
        }
        self.features.push(features);
    }

    /// Null unless the device's version, or an extension that is enabled, has it.
    pub(super) fn property(&self, name: &str) -> Value {
        let is_there = |it| self.has_version(it) || self.has_extension(it);
        let mut kinds = of_device("Limits").chain(of_device("Properties"));
        let kind = kinds.find(|kind| kind.has(name) && kind.providers.split(',').any(is_there));
        kind.map_or(Value::Null, |kind| self.offer.query(kind).get(name).clone())
    }

    pub(super) fn limit(&self, name: &str) -> u64 {
        self.property(name).bits()
    }

    /// Nothing needs no limit, which the device may not even have.
    pub(super) fn within(
        &self,
        needed: impl Into<u64>,
        limit: &str,
        things: &str,
    ) -> Result<(), Unfit> {
        match needed.into() {
            0 => Ok(()),
            needed => within(needed, self.limit(limit), things),
        }
    }
}

pub fn within(needed: u64, limit: u64, things: &str) -> Result<(), Unfit> {
    let lack = || Unfit::Lacks(format!("room for {needed} {things} (its limit is {limit})"));
    (needed <= limit).then_some(()).ok_or_else(lack)
}
