//! The plainest pipeline that fits a plan.

use spirv::ExecutionModel::{self, *};

use super::description::{Pipeline, Struct};
use super::inputs::RUNTIME_ARRAY_LENGTH;
use super::parts::{module_info, specialisation_info, stage_flag};
use super::tables::{self, vk};
use super::{Attribute, Descriptor, DescriptorKind, Numeric, Plan, PlanError, Stage, Topology};

/// Far more sets or attachments than any device has.
const MAX_SLOTS: u32 = 1024;
/// Every attribute starts at the start of its vertex, and the widest is four doubles.
const VERTEX_STRIDE: u32 = 32;
const VULKAN_1_3: u32 = 1 << 22 | 3 << 12;
/// For an attachment, and for a shader in a group.
pub const UNUSED: u32 = u32::MAX;

/// What a module does not say about its pipeline.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    pub robust: bool,
    /// For the module's own stage.
    pub subgroup_size: Option<u32>,
}

impl Plan {
    pub fn describe(&self, extras: Extras) -> Result<Pipeline, PlanError> {
        let mut stages: Vec<_> = self.stages.iter().map(|it| self.stage(it)).collect();
        if let Some(size) = extras.subgroup_size {
            let required = Struct::new("VkPipelineShaderStageRequiredSubgroupSizeCreateInfo");
            stages[0].set("pNext", vec![required.with("requiredSubgroupSize", size)]);
        }
        let info = if self.has(GLCompute) {
            Struct::new("VkComputePipelineCreateInfo").with("stage", stages.remove(0))
        } else if self.has(RayGenerationKHR) {
            Struct::new("VkRayTracingPipelineCreateInfoKHR")
                .with("stages", stages)
                .with("groups", self.groups())
                .with("maxPipelineRayRecursionDepth", 1)
        } else {
            self.graphics()?.with("stages", stages)
        };
        let robustness = Struct::new("VkPhysicalDeviceRobustness2FeaturesEXT")
            .with("robustBufferAccess2", true)
            .with("robustImageAccess2", true);
        Ok(Pipeline {
            application: Struct::new("VkApplicationInfo").with("apiVersion", VULKAN_1_3),
            features: Struct::new("VkPhysicalDeviceFeatures2")
                .with("robustBufferAccess", extras.robust)
                .with("pNext", extras.robust.then(|| vec![robustness])),
            enabled: None,
            info: (info.with("layout", self.layout()?)).with("basePipelineIndex", -1),
        })
    }

    fn has(&self, model: ExecutionModel) -> bool {
        self.stages.iter().any(|stage| stage.model == model)
    }

    fn stage(&self, stage: &Stage) -> Struct {
        let full = vk("VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT");
        Struct::new("VkPipelineShaderStageCreateInfo")
            .with("flags", if stage.needs_full_subgroups { full } else { 0 })
            .with("stage", stage_flag(stage.model))
            .with("module", module_info(&stage.words))
            .with("name", &*stage.entry)
            .with(
                "specializationInfo",
                specialisation_info(&self.specialisation),
            )
    }

    pub fn layout(&self) -> Result<Struct, PlanError> {
        let binding = |descriptor: &Descriptor| {
            Struct::new("VkDescriptorSetLayoutBinding")
                .with("binding", descriptor.binding)
                .with("descriptorType", descriptor.kind.number())
                .with("descriptorCount", descriptor.length())
                .with("stageFlags", flags(descriptor.stages.iter().copied()))
        };
        let sets = slots(self.descriptors.iter().map(|it| it.set), "descriptor set")?.map(|set| {
            let bindings = self.descriptors.iter().filter(|it| it.set == set);
            Struct::new("VkDescriptorSetLayoutCreateInfo")
                .with("bindings", Vec::from_iter(bindings.map(binding)))
        });
        let range = Struct::new("VkPushConstantRange")
            .with("stageFlags", flags(self.stages.iter().map(|it| it.model)))
            .with("size", self.push_constant_bytes);
        let ranges = (self.push_constant_bytes > 0).then(|| vec![range]);
        Ok(Struct::new("VkPipelineLayoutCreateInfo")
            .with("setLayouts", Vec::from_iter(sets))
            .with("pushConstantRanges", ranges))
    }

    /// Puts every stage in a group, since a driver need not compile one that is in none.
    fn groups(&self) -> Vec<Struct> {
        let indices = |models: &'static [ExecutionModel]| {
            let numbered = (0..).zip(&self.stages);
            numbered.filter_map(move |(index, it)| models.contains(&it.model).then_some(index))
        };
        let group = |kind, shaders: [Option<u32>; 4]| {
            let group = Struct::new("VkRayTracingShaderGroupCreateInfoKHR").with("type", vk(kind));
            (GROUP_SHADERS.into_iter().zip(shaders)).fold(group, |group, (key, index)| {
                group.with(key, index.unwrap_or(UNUSED))
            })
        };
        let general = "VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR";
        let mut groups: Vec<_> = indices(&[RayGenerationKHR, MissKHR, CallableKHR])
            .map(|index| group(general, [Some(index), None, None, None]))
            .collect();
        let mut hits = [&[ClosestHitKHR][..], &[AnyHitKHR], &[IntersectionKHR]].map(indices);
        loop {
            let [closest_hit, any_hit, intersection] = hits.each_mut().map(Iterator::next);
            let kind = match (intersection, closest_hit.or(any_hit)) {
                (Some(_), _) => "VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR",
                (_, Some(_)) => "VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR",
                _ => return groups,
            };
            groups.push(group(kind, [None, closest_hit, any_hit, intersection]));
        }
    }

    fn graphics(&self) -> Result<Struct, PlanError> {
        let (topology, points) = match self.topology {
            Topology::Points => ("VK_PRIMITIVE_TOPOLOGY_POINT_LIST", None),
            Topology::Lines => ("VK_PRIMITIVE_TOPOLOGY_LINE_LIST", None),
            Topology::LinesAdjacency => ("VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY", None),
            Topology::Triangles => ("VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST", None),
            Topology::TrianglesAdjacency => {
                ("VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY", None)
            }
            Topology::Patches(points) => ("VK_PRIMITIVE_TOPOLOGY_PATCH_LIST", Some(points)),
        };
        let assembly =
            Struct::new("VkPipelineInputAssemblyStateCreateInfo").with("topology", vk(topology));
        let tessellation = points.map(|points| {
            Struct::new("VkPipelineTessellationStateCreateInfo").with("patchControlPoints", points)
        });
        let viewport = Struct::new("VkPipelineViewportStateCreateInfo")
            .with("viewportCount", 1)
            .with("scissorCount", 1);
        let dynamic = ["VK_DYNAMIC_STATE_VIEWPORT", "VK_DYNAMIC_STATE_SCISSOR"].map(vk);
        let dynamic =
            Struct::new("VkPipelineDynamicStateCreateInfo").with("dynamicState", dynamic.to_vec());
        let rasterisation = Struct::new("VkPipelineRasterizationStateCreateInfo")
            .with("rasterizerDiscardEnable", !self.has(Fragment))
            .with("lineWidth", 1.0);
        let multisample =
            Struct::new("VkPipelineMultisampleStateCreateInfo").with("rasterizationSamples", 1);
        let write_all =
            Struct::new("VkPipelineColorBlendAttachmentState").with("colorWriteMask", 15);
        let colours = locations(&self.colour_outputs)?.map(|_| write_all.clone());
        let blend = Struct::new("VkPipelineColorBlendStateCreateInfo")
            .with("attachments", Vec::from_iter(colours));
        Ok(Struct::new("VkGraphicsPipelineCreateInfo")
            .with(
                "vertexInputState",
                self.has(Vertex).then(|| self.vertex_input()),
            )
            .with("inputAssemblyState", self.has(Vertex).then_some(assembly))
            .with("tessellationState", tessellation)
            .with("viewportState", viewport)
            .with("dynamicState", dynamic)
            .with("rasterizationState", rasterisation)
            .with("multisampleState", multisample)
            .with("depthStencilState", self.depth_stencil())
            .with("colorBlendState", blend)
            .with("renderPass", self.render_pass()?))
    }

    fn vertex_input(&self) -> Struct {
        let attributes = self.vertex_inputs.iter().map(|attribute| {
            // 64-bit attributes get no default components, and the longer ones take two locations.
            let format = match attribute.bits {
                64 => format(attribute.numeric, 64, attribute.components),
                _ => attribute.wide_format(),
            };
            Struct::new("VkVertexInputAttributeDescription")
                .with("location", attribute.location)
                .with("format", format)
        });
        let binding = Struct::new("VkVertexInputBindingDescription").with("stride", VERTEX_STRIDE);
        Struct::new("VkPipelineVertexInputStateCreateInfo")
            .with(
                "bindings",
                self.vertex_inputs.first().map(|_| vec![binding]),
            )
            .with("attributes", Vec::from_iter(attributes))
    }

    /// Stores whatever the shader writes, so that the driver cannot drop the code for it.
    fn depth_stencil(&self) -> Struct {
        let always = vk("VK_COMPARE_OP_ALWAYS");
        let replace = Struct::new("VkStencilOpState")
            .with("compareOp", always)
            .with("passOp", vk("VK_STENCIL_OP_REPLACE"))
            .with("writeMask", u32::MAX);
        let state = Struct::new("VkPipelineDepthStencilStateCreateInfo");
        match self.writes_depth || self.writes_stencil {
            true => (state.with("depthCompareOp", always))
                .with("depthTestEnable", self.writes_depth)
                .with("depthWriteEnable", self.writes_depth)
                .with("stencilTestEnable", self.writes_stencil)
                .with("front", replace.clone())
                .with("back", replace),
            false => state,
        }
    }

    /// Its attachments are the colour outputs, the input attachments, and then depth and stencil.
    fn render_pass(&self) -> Result<Struct, PlanError> {
        let general = vk("VK_IMAGE_LAYOUT_GENERAL");
        let mut attachments = Vec::new();
        let mut refer = |format: Option<u32>| {
            let index = format.map_or(UNUSED, |_| attachments.len() as u32);
            attachments.extend(format.map(|format| {
                (Struct::new("VkAttachmentDescription").with("format", format))
                    .with("samples", 1)
                    .with("initialLayout", general)
                    .with("finalLayout", general)
            }));
            (Struct::new("VkAttachmentReference").with("attachment", index)).with("layout", general)
        };
        let mut subpass = Struct::new("VkSubpassDescription");
        for (key, attributes) in [
            ("colorAttachments", &self.colour_outputs),
            ("inputAttachments", &self.input_attachments),
        ] {
            let at = |location| attributes.iter().find(|it| it.location == location);
            let formats = locations(attributes)?.map(|it| at(it).map(Attribute::wide_format));
            subpass.set(key, Vec::from_iter(formats.map(&mut refer)));
        }
        if self.writes_depth || self.writes_stencil {
            let format = vk("VK_FORMAT_D32_SFLOAT_S8_UINT");
            subpass.set("depthStencilAttachment", refer(Some(format)));
        }
        Ok(Struct::new("VkRenderPassCreateInfo")
            .with("attachments", attachments)
            .with("subpasses", vec![subpass]))
    }
}

/// The members of a ray-tracing group that each name a stage.
pub const GROUP_SHADERS: [&str; 4] = [
    "generalShader",
    "closestHitShader",
    "anyHitShader",
    "intersectionShader",
];

fn flags(models: impl Iterator<Item = ExecutionModel>) -> u32 {
    models.fold(0, |flags, model| flags | stage_flag(model))
}

/// From zero to the highest of the numbers.
fn slots(
    numbers: impl Iterator<Item = u32>,
    thing: &'static str,
) -> Result<std::ops::Range<u32>, PlanError> {
    match numbers.max() {
        Some(number @ MAX_SLOTS..) => Err(PlanError::TooHigh(thing, number)),
        highest => Ok(0..highest.map_or(0, |number| number + 1)),
    }
}

fn locations(attributes: &[Attribute]) -> Result<std::ops::Range<u32>, PlanError> {
    slots(attributes.iter().map(|it| it.location), "attachment")
}

fn format(numeric: Numeric, bits: u32, components: u32) -> u32 {
    let letters = "RGBA".chars().take(components.max(1) as usize);
    let components: String = letters.map(|letter| format!("{letter}{bits}")).collect();
    let numeric = match numeric {
        Numeric::Float => "SFLOAT",
        Numeric::Signed => "SINT",
        Numeric::Unsigned => "UINT",
    };
    tables::find(&format!("VK_FORMAT_{components}_{numeric}")).unwrap_or(0)
}

impl Attribute {
    /// Four 32-bit components. Every device takes these formats for attachments and for vertices.
    pub fn wide_format(&self) -> u32 {
        format(self.numeric, 32, 4)
    }
}

impl Descriptor {
    pub fn length(&self) -> u32 {
        self.count.unwrap_or(RUNTIME_ARRAY_LENGTH)
    }
}

impl DescriptorKind {
    /// Its `VkDescriptorType`.
    pub fn number(self) -> u32 {
        vk(match self {
            Self::Sampler => "VK_DESCRIPTOR_TYPE_SAMPLER",
            Self::CombinedImageSampler => "VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER",
            Self::SampledImage => "VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE",
            Self::StorageImage => "VK_DESCRIPTOR_TYPE_STORAGE_IMAGE",
            Self::UniformTexelBuffer => "VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER",
            Self::StorageTexelBuffer => "VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER",
            Self::UniformBuffer => "VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER",
            Self::StorageBuffer => "VK_DESCRIPTOR_TYPE_STORAGE_BUFFER",
            Self::InputAttachment => "VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT",
            Self::AccelerationStructure => "VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR",
        })
    }
}
