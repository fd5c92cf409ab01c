//! Fewer subpasses, attachments, samples and views.

use super::Options;
use crate::pipeline::derive::UNUSED;
use crate::pipeline::description::{Struct, Value};
use crate::pipeline::parts::{subpass, view_mask};
use crate::pipeline::tables::{self, vk};

/// These hold something for each subpass or each colour attachment.
fn has_parallel_lists(info: &Struct) -> bool {
    let keys = [
        "aspectReferences",
        "colorWriteEnables",
        "colorAttachmentLocations",
        "colorAttachmentInputIndices",
    ];
    (info.descendants().iter()).any(|it| keys.iter().any(|key| it.kind.position(key).is_some()))
}

pub fn options(options: &mut Options) {
    let info = options.old;
    if !info.is("VkGraphicsPipelineCreateInfo") || has_parallel_lists(info) {
        return;
    }
    let colours = match (info.child("renderPass"), subpass(info)) {
        (Some(pass), Some(own)) => {
            // The other changes are simple only in a render pass that has just this subpass.
            let alone = alone(info, pass, own);
            if alone != *info {
                return options.add(
                    "the other subpasses, or the dependencies between them",
                    alone,
                );
            }
            render_pass(pass, own, options);
            let format = |it: &Struct| {
                pass.children("attachments")
                    .nth(it.number("attachment") as usize)
            };
            let formats = own.children("colorAttachments").map(format);
            Vec::from_iter(formats.map(|it| it.map_or(0, |it| it.get("format").bits())))
        }
        _ => {
            let rendering = info.next("VkPipelineRenderingCreateInfo").into_iter();
            let formats = rendering.flat_map(|it| it.get("colorAttachmentFormats").items());
            Vec::from_iter(formats.map(Value::bits))
        }
    };
    if let Some((format, before)) = colours.split_last() {
        let new = info.changed(|it| {
            let blending = it
                .is("VkPipelineColorBlendStateCreateInfo")
                .then_some("attachments");
            let keys = [
                "resolveAttachments",
                "colorAttachments",
                "colorAttachmentFormats",
            ];
            for key in keys.into_iter().chain(blending) {
                *it = it.clone().without(key, before.len());
            }
        });
        let format = tables::spell("VkFormat", *format);
        options.add(format!("colour attachment {}, {format}", before.len()), new);
    }
    let resolves = |it: &&Struct| {
        it.get("resolveAttachments").length().unwrap_or(0) > 0 || it.kind.name.contains("Resolve")
    };
    let mut clear = |what: &str, keys: &[&str], plain: Value| {
        let new = info.changed(|it| {
            let keys = keys.iter().filter(|key| it.kind.position(key).is_some());
            Vec::from_iter(keys)
                .into_iter()
                .for_each(|key| it.set(key, plain.clone()));
        });
        options.add(what, new);
    };
    clear("resolve attachments", &["resolveAttachments"], Value::Null);
    if !info.descendants().iter().any(resolves) {
        clear(
            "a depth or stencil attachment",
            &["depthStencilAttachment"],
            Value::Null,
        );
        let samples = info
            .child("multisampleState")
            .map_or(0, |it| it.number("rasterizationSamples"));
        clear(
            &format!("{samples} samples"),
            &["samples", "rasterizationSamples"],
            1.into(),
        );
    }
    let formats = ["depthAttachmentFormat", "stencilAttachmentFormat"];
    clear("a depth or stencil format", &formats, 0.into());
    let multiview = info.changed(|it| {
        if it.kind.has("viewMask") {
            it.set("viewMask", 0);
        }
        let masks = it
            .children("pNext")
            .position(|it| it.is("VkRenderPassMultiviewCreateInfo"));
        *it = it.clone().without("pNext", masks.unwrap_or(usize::MAX));
        *it = it.clone().without("correlatedViewMasks", 0);
    });
    options.add(
        format!("multiview, with the mask {:#x}", view_mask(info)),
        multiview,
    );
}

fn alone(info: &Struct, pass: &Struct, own: &Struct) -> Struct {
    if pass.number("subpassCount") == 1 && pass.number("dependencyCount") == 0 {
        return info.clone();
    }
    // This subpass may only read what an earlier one cleared, and a first use must not (00836).
    let earlier = pass
        .children("subpasses")
        .take(info.number("subpass") as usize);
    let references = earlier
        .flat_map(Struct::descendants)
        .filter(|it| it.kind.has("attachment"));
    let used = Vec::from_iter(references.map(|it| it.number("attachment")));
    let attachments = (0..).zip(pass.children("attachments")).map(|(index, it)| {
        let loads = ["loadOp", "stencilLoadOp"].into_iter();
        let clears = loads
            .filter(|key| used.contains(&index) && it.says(key, "VK_ATTACHMENT_LOAD_OP_CLEAR"));
        clears.fold(it.clone(), |it, key| {
            it.with(key, vk("VK_ATTACHMENT_LOAD_OP_DONT_CARE"))
        })
    });
    let pass = (pass.clone().with("dependencies", Value::List(Vec::new())))
        .with("attachments", Vec::from_iter(attachments))
        .with(
            "subpasses",
            vec![
                own.clone()
                    .with("preserveAttachments", Value::List(Vec::new())),
            ],
        )
        .changed(|it| {
            if it.is("VkRenderPassMultiviewCreateInfo") {
                it.set("viewMasks", vec![view_mask(info)]);
                it.set("viewOffsets", Value::List(Vec::new()));
            }
        });
    info.clone().with("renderPass", pass).with("subpass", 0)
}

fn render_pass(pass: &Struct, own: &Struct, options: &mut Options) {
    let with_pass = |pass| options.old.clone().with("renderPass", pass);
    let inputs = own.children("inputAttachments").count();
    let own = own
        .clone()
        .without("inputAttachments", inputs.wrapping_sub(1));
    let fewer_inputs = with_pass(pass.clone().with("subpasses", vec![own.clone()]));

    let references = pass
        .descendants()
        .into_iter()
        .filter(|it| it.kind.has("attachment"));
    let preserved = own
        .get("preserveAttachments")
        .items()
        .iter()
        .map(|it| it.bits() as u32);
    let used = Vec::from_iter(
        references
            .map(|it| it.number("attachment"))
            .chain(preserved),
    );
    let unused = (0..pass.number("attachmentCount")).rfind(|index| !used.contains(index));
    let tidied = unused
        .filter(|_| own.number("preserveAttachmentCount") == 0)
        .map(|index| {
            with_pass(
                pass.clone()
                    .without("attachments", index as usize)
                    .changed(|it| {
                        if (index + 1..UNUSED).contains(&it.number("attachment")) {
                            it.set("attachment", it.number("attachment") - 1);
                        }
                    }),
            )
        });
    let offscreen = with_pass(pass.changed(|it| {
        for key in ["initialLayout", "finalLayout"] {
            if it.says(key, "VK_IMAGE_LAYOUT_PRESENT_SRC_KHR") {
                it.set(key, vk("VK_IMAGE_LAYOUT_GENERAL"));
            }
        }
    }));
    options.add(
        format!("input attachment {}", inputs.saturating_sub(1)),
        fewer_inputs,
    );
    tidied
        .into_iter()
        .for_each(|new| options.shortcut("an attachment that is not used", new));
    options.shortcut("the layout for presenting", offscreen);
}
