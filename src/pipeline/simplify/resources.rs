//! Fewer constants, descriptors and vertex attributes.

use super::Options;
use crate::pipeline::description::{Pipeline, Struct, Value};
use crate::pipeline::parts::specialisation_info;
use crate::pipeline::shader::Shader;
use crate::pipeline::tables::vk;
use crate::pipeline::{descriptors, specialise};

/// For a pipeline without libraries.
pub fn of_pipeline(pipeline: &Pipeline, options: &mut Options) {
    let info = options.old;
    let Some(layout) = info.child("layout") else {
        return;
    };
    let with_layout = |layout| info.clone().with("layout", layout);
    let mut sets = layout.get("setLayouts").items().to_vec();
    if let Some(used) = used_bindings(pipeline) {
        for (number, set) in (0..).zip(&mut sets) {
            if let Value::Struct(set) = set {
                for index in (0..set.children("bindings").count()).rev() {
                    let binding = set.get("bindings").items()[index].as_struct();
                    if binding.is_some_and(|it| !used.contains(&(number, it.number("binding")))) {
                        *set = without_binding(set, index);
                    }
                }
            }
        }
        let new = with_layout(layout.clone().with("setLayouts", sets));
        options.shortcut("the descriptors that no stage uses", new);
    }
    let sets = layout.get("setLayouts").items();
    let is_empty = |set: &Value| {
        set.as_struct()
            .is_none_or(|it| it.number("bindingCount") == 0)
    };
    if sets.last().is_some_and(is_empty) {
        let new = with_layout(layout.clone().without("setLayouts", sets.len() - 1));
        options.add(format!("the empty descriptor set {}", sets.len() - 1), new);
    }
    for (index, range) in layout.children("pushConstantRanges").enumerate() {
        let (size, offset) = (range.number("size"), range.number("offset"));
        let new = with_layout(layout.clone().without("pushConstantRanges", index));
        options.add(format!("{size} bytes of push constants at {offset}"), new);
    }
    let buffers = u64::from(vk("VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT"));
    let plain = info.changed(|it| {
        if it.has_pipeline_flags() {
            it.set("flags", it.get("flags").bits() & !buffers);
        } else if it.is("VkDescriptorSetLayoutCreateInfo") {
            let flags = it
                .children("pNext")
                .position(|it| it.kind.position("bindingFlags").is_some());
            *it = it
                .clone()
                .with("flags", 0)
                .without("pNext", flags.unwrap_or(usize::MAX));
        }
    });
    let flags = layout
        .children("setLayouts")
        .find(|it| it.number("flags") != 0);
    options.add(
        flags.map_or("flags on bindings".to_owned(), |it| it.spell("flags")),
        plain,
    );
}

fn used_bindings(pipeline: &Pipeline) -> Option<Vec<(u32, u32)>> {
    let mut used = Vec::new();
    for stage in pipeline.stages() {
        let mut shader = Shader::new(&stage.words(), Some(stage.entry()), |_| true).ok()?;
        shader.integers = specialise::integers(&shader.module, &stage.constants()?);
        let all = descriptors::of_stage(&shader).ok()?;
        used.extend(all.iter().map(|(_, it)| (it.set, it.binding)));
    }
    Some(used)
}

fn without_binding(set: &Struct, index: usize) -> Struct {
    let lists = ["bindingFlags", "mutableDescriptorTypeLists"];
    let links = set.children("pNext").cloned();
    let links = links.map(|link| {
        lists
            .iter()
            .fold(link, |link, key| link.without(key, index))
    });
    let links = Some(Vec::from_iter(links)).filter(|links| !links.is_empty());
    set.clone().without("bindings", index).with("pNext", links)
}

pub fn options(pipeline: &Pipeline, options: &mut Options) {
    let old = options.old;
    match old.kind.name {
        "VkPipelineShaderStageCreateInfo" => constants(pipeline, options),
        "VkDescriptorSetLayoutCreateInfo" => {
            let sets = pipeline
                .parts()
                .into_iter()
                .filter_map(|part| part.child("layout"));
            let is_it = |set: &Value| set.as_struct() == Some(old);
            let mut numbers =
                sets.filter_map(|it| it.get("setLayouts").items().iter().position(is_it));
            let set = numbers.next().unwrap_or(0);
            for (index, binding) in old.children("bindings").enumerate() {
                let (number, ty) = (binding.number("binding"), binding.spell("descriptorType"));
                let place = format!("set {set}, binding {number}");
                options.add(format!("{ty} at {place}"), without_binding(old, index));
                let with = |key, value: Value| {
                    let mut all = old.get("bindings").items().to_vec();
                    all[index] = binding.clone().with(key, value).into();
                    old.clone().with("bindings", all)
                };
                let count = binding.number("descriptorCount");
                if *binding.get("immutableSamplers") != Value::Null {
                    if !old.spell("flags").contains("EMBEDDED") {
                        options.add(
                            format!("immutable samplers at {place}"),
                            with("immutableSamplers", Value::Null),
                        );
                    }
                } else if count > 1 && !ty.contains("INLINE") {
                    options.add(
                        format!("{count} descriptors at {place}"),
                        with("descriptorCount", 1.into()),
                    );
                }
            }
        }
        "VkPipelineVertexInputStateCreateInfo" => {
            for (index, it) in old.children("attributes").enumerate() {
                let what = format!(
                    "vertex attribute {}, {}",
                    it.number("location"),
                    it.spell("format")
                );
                options.add(what, old.clone().without("attributes", index));
            }
            for (index, it) in old.children("bindings").enumerate() {
                let what = format!("vertex binding {}", it.number("binding"));
                options.add(what, old.clone().without("bindings", index));
            }
        }
        _ => {}
    }
}

fn constants(pipeline: &Pipeline, options: &mut Options) {
    let old = options.old;
    let Some(stage) = pipeline
        .stages()
        .into_iter()
        .find(|stage| stage.info == old)
    else {
        return;
    };
    let (all, name) = (stage.constants().unwrap_or_default(), stage.name());
    let with = |kept: &[_]| {
        old.clone()
            .with("specializationInfo", specialisation_info(kept))
    };
    if all.len() != 1 {
        options.shortcut(&format!("the constants of the {name} stage"), with(&[]));
    }
    for (index, (id, bytes)) in all.iter().enumerate() {
        let value = specialise::little_endian(&bytes[..bytes.len().min(8)]);
        // Floats and masks read better so.
        let value = if value < 1 << 16 {
            value.to_string()
        } else {
            format!("{value:#x}")
        };
        let kept = [&all[..index], &all[index + 1..]].concat();
        options.add(
            format!("specialisation constant {id} = {value} in the {name} stage"),
            with(&kept),
        );
    }
}
