use std::io::Write;

use super::*;
use crate::pipeline::Extras;
use crate::pipeline::description::Struct;
use crate::pipeline::tests::planned;

fn entry(tag: u64, hash: u64, json: &str, compressed: bool) -> Vec<u8> {
    let mut stored = json.as_bytes().to_vec();
    if compressed {
        let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
        packer.write_all(&stored).unwrap();
        stored = packer.finish().unwrap();
    }
    let (form, checksum) = (1 + u32::from(compressed), crc32fast::hash(&stored));
    let header = [stored.len() as u32, form, checksum, json.len() as u32].map(u32::to_le_bytes);
    [
        format!("{tag:024x}{hash:016x}").as_bytes(),
        header.as_flattened(),
        &stored,
    ]
    .concat()
}

/// As Fossilize's layer would write it, with `extra` among the members of its one pipeline, 3.
fn foreign(extra: &str, compressed: bool) -> Vec<u8> {
    let module =
        r#"{"shaderModules":{"0000000000000001":{"flags":0,"codeSize":8,"code":"AwIjBwAAAQA="}}}"#;
    let layout = r#"{"pipelineLayouts":{"0000000000000002":{"flags":0,"setLayouts":[]}}}"#;
    let pipeline = format!(
        r#"{{"computePipelines":{{"0000000000000003":{{"flags":260,"layout":"0000000000000002",
        "basePipelineHandle":"0000000000000009","stage":{{"stage":32,"name":"main",
        "module":"0000000000000001","specializationInfo":{{"dataSize":4,"data":"AgAAAA==",
        "mapEntries":[{{"constantID":5,"offset":0,"size":4}}]}}}}{extra}}}}}}}"#
    );
    let entries = [
        (7, 3, &*pipeline),
        (4, 1, module),
        (99, 1, "?"),
        (3, 2, layout),
        (3, 2, "?"),
    ];
    let entries = entries.map(|(tag, hash, json)| entry(tag, hash, json, compressed));
    [&MAGIC[..], &[0, 0, 0, 6], &entries.concat()].concat()
}

fn refusal(bytes: &[u8]) -> ArchiveError {
    Pipeline::from_archive(bytes).unwrap_err()
}

#[test]
fn what_we_write_is_read_back() {
    let extras = Extras {
        robust: true,
        subgroup_size: Some(32),
    };
    for name in [
        "histogram.comp",
        "terrain.tesc",
        "meshlets.task",
        "paths.rchit",
        "demo.frag",
    ] {
        let mut plan = planned(name);
        plan.specialisation = vec![(1, vec![7]), (2, vec![1, 2, 3, 4])];
        let mut pipeline = plan.describe(extras).unwrap();
        pipeline
            .application
            .set("engineName", "\"quoted\"\\\n\u{e9}");
        let read = Pipeline::from_archive(bytemuck::cast_slice(&pipeline.to_archive())).unwrap();
        assert_eq!(read, pipeline, "{name}");
        assert_eq!(read.stages()[0].constants().unwrap(), plan.specialisation);
    }
}

#[test]
fn references_are_found_in_any_order_and_hints_are_dropped() {
    for compressed in [false, true] {
        let pipeline = Pipeline::from_archive(&foreign("", compressed)).unwrap();
        let stage = pipeline.stages()[0];
        assert_eq!(*stage.words(), [0x0723_0203, 0x1_0000]);
        assert_eq!(stage.constants().unwrap(), [(5, vec![2, 0, 0, 0])]);
        assert_eq!(pipeline.info.number("flags"), 0);
    }
}

#[test]
fn lists_of_mutable_types_have_no_wrapper() {
    let list = Struct::new("VkMutableDescriptorTypeListEXT").with("descriptorTypes", vec![2, 3]);
    let mutable = Struct::new("VkMutableDescriptorTypeCreateInfoEXT")
        .with("mutableDescriptorTypeLists", vec![list]);
    let set = Struct::new("VkDescriptorSetLayoutCreateInfo").with("pNext", vec![mutable]);
    let mut pipeline = Pipeline::from_archive(&foreign("", false)).unwrap();
    let layout =
        Struct::new("VkPipelineLayoutCreateInfo").with("setLayouts", vec![Some(set), None]);
    pipeline.info.set("layout", layout);
    let bytes = bytemuck::cast_slice(&pipeline.to_archive()).to_vec();
    assert!(String::from_utf8_lossy(&bytes).contains(r#""mutableDescriptorTypeLists":[[2,3]]"#));
    assert_eq!(Pipeline::from_archive(&bytes).unwrap(), pipeline);
}

#[test]
fn what_we_cannot_rebuild_is_named() {
    for (extra, name) in [
        (
            r#","pNext":[{"sType":1000183000}]"#,
            "VkPipelineCompilerControlCreateInfoAMD",
        ),
        (r#","pNext":[{"sType":77777}]"#, "sType 77777"),
        (r#","novelty":1"#, "novelty"),
        (
            r#","layout":"00000000000000ab""#,
            "VkPipelineLayout 00000000000000ab",
        ),
    ] {
        let error = refusal(&foreign(extra, true));
        assert!(
            matches!(&error, ArchiveError::Unhandled(cause) if cause.contains(name)),
            "{error}"
        );
    }
}

#[test]
fn a_cut_off_last_entry_is_left_out() {
    let whole = foreign("", true);
    let last = entry(7, 4, "{}", false);
    for length in 0..last.len() {
        let archive = Archive::from_bytes([&whole, &last[..length]].concat()).unwrap();
        assert_eq!(archive.pipelines(), [ObjectHash(3)]);
    }
}

#[test]
fn damage_is_an_error_that_says_where() {
    let changed = |at: usize, byte| {
        let mut bytes = foreign("", false);
        bytes[at] = byte;
        bytes
    };
    let own_library = r#","pNext":[{"sType":1000290000,"libraries":["0000000000000003"]}]"#;
    let miscounted = r#","pNext":[{"sType":1000290000,"libraryCount":9,"libraries":[]}]"#;
    for (bytes, cause) in [
        (changed(30, b'?'), "tag and a hash"),
        (changed(59, 0x7f), "more than 64 MiB"),
        (changed(60, 3), "compression"),
        (changed(80, b'?'), "checksum"),
        (foreign(r#","flags":"x""#, false), "flags"),
        (foreign(",", false), "comma"),
        (foreign(own_library, false), "includes itself"),
        (foreign(miscounted, false), "libraryCount"),
    ] {
        let message = refusal(&bytes).to_string();
        assert!(
            message.contains("at byte 16") && message.contains(cause),
            "{message}"
        );
    }
    assert!(matches!(refusal(&changed(15, 7)), ArchiveError::Version));
}

#[test]
fn a_wrong_length_does_not_pass_for_a_cut_off_entry() {
    let whole = foreign("", true);
    let last = whole.len() - entry(3, 2, "?", true).len();
    // Past the end, just short of it, and in the last entry.
    for (at, stored) in [(16, whole.len()), (16, whole.len() - 80), (last, 999)] {
        let mut bytes = whole.clone();
        bytes[at + 40..at + 44].copy_from_slice(&(stored as u32).to_le_bytes());
        let message = refusal(&bytes).to_string();
        assert!(
            message.ends_with(&format!("{at} is damaged: its length is wrong")),
            "{message}"
        );
    }
}
