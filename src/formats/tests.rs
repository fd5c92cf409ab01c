use std::path::Path;

use super::*;
use crate::khronos::Tools;

fn shader() -> Vec<u32> {
    binary::decode(include_bytes!("../../corpus/skinning.vert.spv")).unwrap()
}

fn assembly_of(words: &[u32]) -> String {
    let tools = Tools::in_process();
    let text = Form::Assembly.encode(words, &tools).unwrap();
    assert_eq!(decode(&text, &tools).unwrap(), words);
    String::from_utf8(text).unwrap()
}

/// Decodes with tools that cannot start.
fn without_tools(text: &str) -> Result<Vec<u32>, String> {
    let tools = Tools::with_worker("./no-such-worker".into());
    decode(text.as_bytes(), &tools).map_err(|error| error.to_string())
}

#[test]
fn the_corpus_survives_plain_assembly() {
    for entry in Path::new("corpus").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|it| it == "spv") {
            let words = binary::decode(&read(&path).unwrap()).unwrap();
            assert!(assembly_of(&words).starts_with("; SPIR-V"), "{path:?}");
        }
    }
}

#[test]
fn damaged_modules_survive_assembly() {
    let mut random = fastrand::Rng::with_seed(1);
    assembly_of(&shader()[..5]);
    for round in 0..100 {
        let mut words = shader();
        let at = match round {
            ..20 => random.usize(1..5),
            _ => random.usize(5..words.len()),
        };
        words[at] = random.u32(..) >> random.u32(..32);
        assembly_of(&words);
    }
}

#[test]
fn a_stale_bound_is_raised() {
    let text = b"; Bound: 3\n%9 = OpTypeVoid";
    assert_eq!(decode(text, &Tools::in_process()).unwrap()[3], 10);
}

#[test]
fn a_string_keeps_its_line_endings_whatever_the_files_are() {
    let tools = Tools::in_process();
    let text = "; Version: 1.0\n%1 = OpString \"one\r\ntwo\nthree\"\n";
    let words = tools.assemble(text).unwrap();
    for saved in [text.to_owned(), text.replace('\n', "\r\n")] {
        assert_eq!(decode(saved.as_bytes(), &tools).unwrap(), words);
    }
}

#[test]
fn bytes_that_are_not_text_matter_only_in_strings() {
    let tools = Tools::in_process();
    decode(b"; caf\xe9\n%1 = OpString \"tea\"", &tools).unwrap();
    let refusal = decode(b"%1 = OpString \"caf\xe9\"", &tools);
    assert!(matches!(refusal, Err(DecodeError::Encoding)));
}

#[test]
fn lists_and_dumps_in_any_notation() {
    for text in [
        "0x07230203 0xfffffffe 0",
        "07230203 FFFFFFFE 00000000",
        "7230203 fffffffe 0",
        "[119734787, -2, 0]",
        "03 02 23 07 fe ff ff ff 00 00 00 00",
        "03022307feff\nffff00000000",
        "new byte[] { 3, 2, 35, 7, -2, 255, 255, 255, 0, 0, 0, 0 };",
        "#include <a.h>\nuint32_t a[3] = { /* } */ 0x07230203u, // {\n 0XFFFFFFFEUL, 0, };",
        "00000000: 0302 2307 feff ffff  ..#.....\n00000008: 0000 0000            ....",
        "0000000 0203 0723 fffe ffff\n0000010 0000\n*\n0000014",
        "000000 07230203 fffffffe  >..#.....<\n000008 00000000\n00000c",
        "00000000  03 02 23 07  fe ff ff ff  |..#.....|\n00000008  00 00  |..|\n*\n0000000c",
    ] {
        let expected = vec![spirv::MAGIC_NUMBER, 0xffff_fffe, 0];
        assert_eq!(without_tools(text), Ok(expected), "{text}");
    }
}

#[test]
fn damaged_text_names_its_fault() {
    for (text, fault) in [
        ("0x07230203,\n0x1g", "line 2: expected a 32-bit word"),
        ("0x07230203,\n0x100000000", "line 2: expected a 32-bit"),
        ("0x03,0x02,0x23,0x07,\n0x100", "line 2: expected a byte"),
        ("03 02 23 07 01", "5 bytes"),
        ("a[] = {\n0x07230203, 0x1", "never closed"),
        ("{0x07230203}\n{0x07230203}", "line 2: a second module"),
        ("0000: 0302 2307\n0008: 0000", "line 2: expected the offset"),
        (
            "0000 03022307\n*\nffffffffff",
            "line 3: expected the offset",
        ),
        ("%5 float4\n%6 = OpLoad %2 %3", "a part of a module"),
        ("SPIR-V 1.3 module, <id> bound of 9\nfloat4 a;", "RenderDoc"),
    ] {
        let error = without_tools(text).unwrap_err();
        assert!(error.contains(fault), "{text}: {error}");
    }
}

#[test]
fn other_text_never_reaches_the_assembler() {
    for text in [
        "OpenGL notes",
        "Options",
        "%struct.a = type { i32 }",
        "; settings\n[section]",
        "% LaTeX",
        "!important",
        "{\"magic\": 119734787}",
    ] {
        let error = without_tools(text).unwrap_err();
        assert!(error.contains("magic number"), "{text}: {error}");
    }
}

#[test]
fn copying_from_a_terminal_or_a_page_changes_nothing() {
    let tools = Tools::in_process();
    let clean = "; Generator: Google spiregg; 0\n; \"\n%1 = OpString \"\\\"; a\u{a0}b\"";
    let words = tools.assemble(clean).unwrap();
    assert_eq!(words[2], 14 << 16);
    for copied in [
        clean.replace(" s", "\u{a0}s").replace(" =", "\u{a0}="),
        format!("\x1b[1;30m{}", clean.replace("b\"", "b\x1b[0m\"")),
    ] {
        assert_eq!(decode(copied.as_bytes(), &tools).unwrap(), words);
    }
    let meant = "%1 = OpString \"\x1b[0m\"";
    assert_eq!(
        decode(meant.as_bytes(), &tools).unwrap(),
        tools.assemble(meant).unwrap()
    );
    let dump = "\x1b[32m0000:\x1b[0m 0302 2307\u{a0} ..#.";
    assert_eq!(without_tools(dump), Ok(vec![spirv::MAGIC_NUMBER]));
}
