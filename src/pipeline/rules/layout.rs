//! The pipeline layout must serve the stages, and be within the device's limits.

use spirv::{Decoration, StorageClass};

use super::setup::Setup;
use super::unfit::{Unfit, demand};
use super::view::StageView;
use crate::pipeline::description::{Struct, Value};
use crate::pipeline::tables::vk;
use crate::pipeline::{DescriptorKind, descriptors};

/// 07987 to 07991, and 10069.
pub fn check(stage: &StageView) -> Result<(), Unfit> {
    let (layout, model) = (stage.owner.child("layout"), stage.model);
    let sees = |it: &Struct| it.number("stageFlags") & stage.flag() != 0;
    let sets = layout.map_or(&[][..], |it| it.get("setLayouts").items());
    for (variable, wanted) in descriptors::of_stage(stage)? {
        if !stage.uses(variable) {
            continue;
        }
        let set = sets.get(wanted.set as usize).and_then(Value::as_struct);
        let mut bindings = set
            .into_iter()
            .flat_map(|set| set.children("bindings").enumerate());
        let found = bindings.find(|(_, it)| it.number("binding") == wanted.binding);
        let serves = found.is_some_and(|(index, binding)| {
            let mutable = set.and_then(|set| set.next("VkMutableDescriptorTypeCreateInfoEXT"));
            let list = mutable.and_then(|it| it.children("mutableDescriptorTypeLists").nth(index));
            let types = list
                .into_iter()
                .flat_map(|it| it.get("descriptorTypes").items());
            let mut types = types.chain([binding.get("descriptorType")]);
            sees(binding)
                && binding.number("descriptorCount") >= wanted.count.unwrap_or(0)
                && types.any(|ty| serves(ty.bits() as u32, wanted.kind))
        });
        demand!(
            serves,
            "the layout has no {:?} at set {}, binding {} for the {model:?} stage",
            wanted.kind,
            wanted.set,
            wanted.binding
        );
    }
    for variable in stage
        .variables(StorageClass::PushConstant)
        .filter(|it| stage.uses(*it))
    {
        let range = layout.and_then(|it| it.children("pushConstantRanges").find(|it| sees(it)));
        let offsets = stage.module.decorations(variable.ty);
        let offsets = offsets.filter(|it| it.kind() == Some(Decoration::Offset));
        let start = offsets
            .filter_map(|it| Some(it.parameters().first()?.word()))
            .min();
        let end = descriptors::end(stage, variable).unwrap_or(0);
        let covers = |range: &Struct| {
            let offset = range.number("offset");
            offset <= start.unwrap_or(offset) && end <= offset.saturating_add(range.number("size"))
        };
        demand!(
            end == 0 || range.is_some_and(covers),
            "the layout has no range for the push constants of the {model:?} stage"
        );
    }
    Ok(())
}

fn serves(ty: u32, kind: DescriptorKind) -> bool {
    let others: &[_] = match kind {
        DescriptorKind::Sampler | DescriptorKind::SampledImage => {
            &["VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER"]
        }
        DescriptorKind::UniformBuffer => &[
            "VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC",
            "VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK",
        ],
        DescriptorKind::StorageBuffer => &["VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC"],
        _ => &[],
    };
    ty == kind.number() || others.iter().any(|name| vk(name) == ty)
}

/// The end of the name of a limit, what it counts, and the types that count towards it.
#[rustfmt::skip]
const COUNTED: [(&str, &str, &[&str]); 9] = [
    ("Samplers", "samplers", &["SAMPLER", "COMBINED_IMAGE_SAMPLER"]),
    ("SampledImages", "sampled images", &["SAMPLED_IMAGE", "COMBINED_IMAGE_SAMPLER", "UNIFORM_TEXEL_BUFFER"]),
    ("StorageImages", "storage images", &["STORAGE_IMAGE", "STORAGE_TEXEL_BUFFER"]),
    ("UniformBuffers", "uniform buffers", &["UNIFORM_BUFFER", "UNIFORM_BUFFER_DYNAMIC"]),
    ("StorageBuffers", "storage buffers", &["STORAGE_BUFFER", "STORAGE_BUFFER_DYNAMIC"]),
    ("InputAttachments", "input attachments", &["INPUT_ATTACHMENT"]),
    ("AccelerationStructures", "acceleration structures", &["ACCELERATION_STRUCTURE_KHR"]),
    ("UniformBuffersDynamic", "dynamic uniform buffers", &["UNIFORM_BUFFER_DYNAMIC"]),
    ("StorageBuffersDynamic", "dynamic storage buffers", &["STORAGE_BUFFER_DYNAMIC"]),
];

pub fn check_limits(part: &Struct, setup: &Setup) -> Result<(), Unfit> {
    let Some(layout) = part.child("layout") else {
        return Ok(());
    };
    setup.within(
        layout.number("setLayoutCount"),
        "maxBoundDescriptorSets",
        "descriptor sets",
    )?;
    for range in layout.children("pushConstantRanges") {
        let end = range.get("offset").bits() + range.get("size").bits();
        setup.within(end, "maxPushConstantsSize", "bytes of push constants")?;
    }
    let count = |it: &Struct| it.get("descriptorCount").bits();
    for set in layout.children("setLayouts") {
        if set.has_flag(
            "flags",
            "VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR",
        ) {
            let total: u64 = set.children("bindings").map(count).sum();
            setup.within(total, "maxPushDescriptors", "push descriptors")?;
        }
        let inline = "VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK";
        for block in set
            .children("bindings")
            .filter(|it| it.says("descriptorType", inline))
        {
            setup.within(
                count(block),
                "maxInlineUniformBlockSize",
                "bytes in an inline block",
            )?;
        }
    }
    // Such sets count only towards higher limits.
    let is_late = |set: &&Struct| {
        set.has_flag(
            "flags",
            "VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT",
        ) || set.has_flag(
            "flags",
            "VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT",
        )
    };
    let (late, early): (Vec<_>, Vec<_>) = layout.children("setLayouts").partition(is_late);
    let all = if late.is_empty() {
        late
    } else {
        [&late[..], &early].concat()
    };
    for (sets, when) in [(early, ""), (all, "UpdateAfterBind")] {
        for (ending, things, types) in COUNTED {
            let types = Vec::from_iter(
                types
                    .iter()
                    .map(|it| vk(&format!("VK_DESCRIPTOR_TYPE_{it}"))),
            );
            let total = |stages: u32| -> u64 {
                let bindings = sets.iter().flat_map(|set| set.children("bindings"));
                let counted = bindings.filter(|it| types.contains(&it.number("descriptorType")));
                counted
                    .filter(|it| it.number("stageFlags") & stages != 0)
                    .map(count)
                    .sum()
            };
            if total(u32::MAX) > 0 && !ending.ends_with("Dynamic") {
                let most = (0..16).map(|bit| total(1 << bit)).max().unwrap_or(0);
                setup.within(
                    most,
                    &format!("maxPerStageDescriptor{when}{ending}"),
                    things,
                )?;
            }
            setup.within(
                total(u32::MAX),
                &format!("maxDescriptorSet{when}{ending}"),
                things,
            )?;
        }
    }
    Ok(())
}
