use super::*;

/// It must always open, so it never changes.
const VERSION_1: &str = include_str!("../../../tests/data/inputs-v1.json");

fn at(set: u32, binding: u32, element: u32) -> Resource {
    Binding {
        set,
        binding,
        element,
    }
    .into()
}

fn read(bytes: &[u8]) -> Result<Inputs, InputsError> {
    Inputs::from_json(bytes, Path::new(""))
}

#[test]
fn version_1_keeps_its_meaning() {
    let bytes = |text: &str| hex::decode(text.replace(' ', "")).unwrap();
    let expected = Inputs {
        entry: Some("main".into()),
        specialisation: [(3, bytes("9a9999999999b93f"))].into(),
        groups: [4, 2, 1],
        size: [8, 6],
        push_constants: bytes("feffffff 0000c03f 00004040"),
        buffers: BTreeMap::from([
            (at(0, 0, 0), bytes("07000000 00000000 0a0b0c0a0b0c0a0b")),
            (
                at(1, 2, 3),
                bytes("ff 80 0201 feff 0000 ffffffffffffffff 0100000000000080"),
            ),
        ]),
        ..Inputs::default()
    };
    assert_eq!(read(VERSION_1.as_bytes()).unwrap(), expected);
    assert_eq!(read(br#"{"version": 1}"#).unwrap(), Inputs::default());
}

#[test]
fn the_way_that_it_was_saved_changes_nothing() {
    let clean = VERSION_1.replace("main", "größe");
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let wide = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    for saved in [
        marked.clone().into_bytes(),
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
    ] {
        assert_eq!(read(&saved).unwrap(), read(clean.as_bytes()).unwrap());
    }
    let latin = read(b"{\"version\": 1, \"entry\": \"gr\xf6\xdfe\"}");
    assert!(matches!(latin, Err(InputsError::Encoding)));
}

#[test]
fn what_is_saved_is_read_back_exactly() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..200 {
        let mut data = |size: usize| {
            let filled = random.usize(..=size);
            Vec::from_iter((0..size).map(|index| if index < filled { random.u8(..) } else { 0 }))
        };
        let inputs = Inputs {
            entry: (round % 2 == 0).then(|| "a \"b\"\n".into()),
            specialisation: [(round as u32, data(1 << (round % 4)))].into(),
            groups: [1, 2, MAX_GROUPS],
            size: [MAX_SIDE, 1],
            push_constants: data(round),
            buffers: [
                (at(u32::MAX, 1, 2), data(3 * round + 1)),
                (at(0, 0, 0), data(4)),
            ]
            .into(),
            subgroup_size: (round % 3 == 0).then_some(1 << (round % 8)),
            ..Inputs::default()
        };
        assert_eq!(read(inputs.to_json().as_bytes()).unwrap(), inputs);
    }
}

#[test]
fn a_mistake_is_refused_with_its_place() {
    let file = |fields: &str| format!("{{\"version\": 1,\n{fields}}}");
    let part = |part: &str| {
        file(&format!(
            r#""buffers": [{{"binding": 0, "data": [{{"u8": [1]}}, {part}]}}]"#
        ))
    };
    let large = r#"{"pad_to": 40000000}"#;
    let buffer = r#"{"binding": 2, "data": [{"u8": [1]}]}"#;
    let constant = r#"{"id": 2, "data": [{"u8": [1]}]}"#;
    for (text, phrases) in [
        ("{}".to_owned(), &["lacks \"version\": 1"][..]),
        (
            r#"{"textures": [], "version": 2}"#.to_owned(),
            &["has version 2"],
        ),
        (
            file(r#""group": [1, 1, 1]"#),
            &["unknown field `group`", "line 2"],
        ),
        (file(r#""groups": [1, 0, 1]"#), &["groups: ", "1 to 65535"]),
        (file(r#""size": [1, 4097]"#), &["size: ", "1 to 4096"]),
        (
            file(r#""buffers": [{"binding": 0, "data": []}]"#),
            &["buffers[0]: ", "empty"],
        ),
        (
            file(&format!(r#""buffers": [{buffer}, {buffer}]"#)),
            &["buffers[1]: ", "twice"],
        ),
        (
            file(&format!(r#""specialisation": [{constant}, {constant}]"#)),
            &["specialisation[1]: ", "twice"],
        ),
        (
            file(r#""specialisation": [{"id": 0, "data": [{"pad_to": 3}]}]"#),
            &["not 3"],
        ),
        (part(r#"{"u32": [-1]}"#), &["-1", "line 2"]),
        (part(r#"{"f32": [1e39]}"#), &["out of range", "line 2"]),
        (
            part(r#"{"u32": [1], "u32": [2]}"#),
            &["duplicate", "line 2"],
        ),
        (
            part(r#"{"u32": [1], "f32": [2]}"#),
            &["buffers[0].data[1]: ", "one type"],
        ),
        (
            part(r#"{"hex": "abc"}"#),
            &["data[1]: ", "two hexadecimal digits"],
        ),
        (
            part(r#"{"hex": "1 2"}"#),
            &["data[1]: ", "two hexadecimal digits"],
        ),
        (part(r#"{"u32": [1, 2], "pad_to": 2}"#), &["take 8 bytes"]),
        (part(r#"{"repeat_to": 4}"#), &["no values"]),
        (
            part(r#"{"u8": [1], "repeat_to": 4, "pad_to": 8}"#),
            &["not both"],
        ),
        (
            part(r#"{"u8": [1], "repeat_to": 18446744073709551615}"#),
            &["64 MiB"],
        ),
        (part(&format!("{large}, {large}")), &["data[2]: ", "64 MiB"]),
    ] {
        let message = read(text.as_bytes()).unwrap_err().to_string();
        assert!(
            phrases.iter().all(|it| message.contains(it)),
            "{text}: {message}"
        );
    }
}

#[test]
fn images_samplers_and_addresses_are_saved_as_they_were_read() {
    let file = r#"{"version": 1,
        "push_constants": [{"name": "count", "u32": [2]}, {"address": 5}],
        "addressed_buffers": [{"id": 5, "data": [{"address": 5}, {"pattern_to": 24}]}],
        "images": [
            {"binding": 1, "format": "r8", "size": [2, 2], "levels": 2, "data": [{"u8": [255, 0, 0, 51]}]},
            {"binding": 2, "format": "rgba16f", "size": [4, 4], "layers": 6}],
        "samplers": [{"binding": 1, "filter": "linear", "wrap": "clamp_to_edge", "compare": "less"}]}"#;
    let inputs = read(file.as_bytes()).unwrap();
    let texels: Vec<f32> = bytemuck::pod_collect_to_vec(inputs.contents(at(0, 1, 0)));
    assert_eq!(texels, [1.0, 0.0, 0.0, 0.2, 1.0]);
    assert_eq!(
        Vec::from_iter(inputs.addresses_in(Resource::PushConstants)),
        [(4, 5)]
    );
    assert_eq!(
        inputs.contents(Resource::Addressed(5))[8..],
        inputs.contents(at(9, 9, 9))[8..32]
    );
    assert_eq!(read(inputs.to_json().as_bytes()).unwrap(), inputs);

    for (old, new, why) in [
        (
            "255, 0, ",
            "",
            "images[0].data: the image takes 4 bytes, or 5 with all levels, not 2",
        ),
        ("\"r8\"", "\"r9\"", "images[0].format"),
        ("\"levels\": 2", "\"levels\": 3", "images[0].levels"),
        ("[4, 4]", "[65536, 65536, 65536]", "64 MiB"),
        ("\"binding\": 2", "\"binding\": 1", "given twice"),
        (
            "\"u32\": [2]",
            "\"u8\": [2]",
            "push_constants[1]: an address must start",
        ),
        (
            "\"version\": 1",
            "\"version\": 1, \"subgroup_size\": 24",
            "power of two",
        ),
    ] {
        let error = read(file.replacen(old, new, 1).as_bytes())
            .unwrap_err()
            .to_string();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn a_png_is_found_beside_the_file_and_may_hold_layers() {
    let (folder, mut bytes) = (tempfile::tempdir().unwrap(), Vec::new());
    let mut writer = png::Encoder::new(&mut bytes, 1, 2).write_header().unwrap();
    writer.write_image_data(&[51, 255]).unwrap();
    writer.finish().unwrap();
    std::fs::write(folder.path().join("grey.png"), bytes).unwrap();
    let file = br#"{"version": 1, "images": [{"binding": 0, "png": "grey.png", "layers": 2}]}"#;
    let inputs = Inputs::from_json(file, folder.path()).unwrap();
    let texels: Vec<f32> = bytemuck::pod_collect_to_vec(inputs.contents(at(0, 0, 0)));
    assert_eq!(texels, [0.2, 0.2, 0.2, 1.0, 1.0, 1.0, 1.0, 1.0]);
    assert_eq!(read(inputs.to_json().as_bytes()).unwrap(), inputs);
    assert!(
        read(file)
            .unwrap_err()
            .to_string()
            .contains("cannot read \"grey.png\"")
    );
}
