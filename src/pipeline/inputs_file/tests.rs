use super::*;

/// It must always open, so it never changes.
const VERSION_1: &str = include_str!("../../../tests/data/inputs-v1.json");

fn at(set: u32, binding: u32, element: u32) -> Binding {
    Binding {
        set,
        binding,
        element,
    }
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
    };
    assert_eq!(Inputs::from_json(VERSION_1.as_bytes()).unwrap(), expected);
    assert_eq!(
        Inputs::from_json(br#"{"version": 1}"#).unwrap(),
        Inputs::default()
    );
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
        assert_eq!(
            Inputs::from_json(&saved).unwrap(),
            Inputs::from_json(clean.as_bytes()).unwrap()
        );
    }
    let latin = Inputs::from_json(b"{\"version\": 1, \"entry\": \"gr\xf6\xdfe\"}");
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
        };
        assert_eq!(
            Inputs::from_json(inputs.to_json().as_bytes()).unwrap(),
            inputs
        );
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
        let message = Inputs::from_json(text.as_bytes()).unwrap_err().to_string();
        assert!(
            phrases.iter().all(|it| message.contains(it)),
            "{text}: {message}"
        );
    }
}
