use super::*;
use crate::ir::Version;
use crate::khronos::Tools;

const MODULE: &str = r##"; SPIR-V
; Version: 1.3
; Generator: Google spiregg; 0
; Bound: 9
; Schema: 0
               OpCapability Shader
               OpCapability Int64
               OpMemoryModel Logical GLSL450
               OpEntryPoint GLCompute %1 "main"
               OpExecutionMode %1 LocalSize 1 1 1
          %5 = OpString "#version 450
  layout(x) \"OpMemoryModel A B\"

42 is the last line."
          %2 = OpTypeVoid
          %3 = OpTypeFunction %2

          %1 = OpFunction %2 None %3
          %4 = OpLabel
               OpReturn
               OpFunctionEnd
"##;

fn read(text: &str) -> Result<Vec<u32>, String> {
    decode(text.as_bytes(), &Tools::in_process()).map_err(|error| error.to_string())
}

fn prefixed(text: &str, prefix: impl Fn(usize) -> String) -> String {
    let lines = text.lines().enumerate();
    lines
        .map(|(at, line)| format!("{}{line}\n", prefix(at + 1)))
        .collect()
}

fn with_each_prefix(text: &str) -> [String; 7] {
    [
        text.to_owned(),
        prefixed(text, |line| format!("{line:6}\t")),
        prefixed(text, |line| format!("{line}:")),
        prefixed(text, |line| format!("{line:<3}| ")),
        prefixed(text, |_| "> > ".to_owned()),
        prefixed(text, |_| "    ".to_owned()),
        prefixed(text, |line| {
            format!("[2026-01-02T03:04:{line:02}Z {line:4} I app] ")
        }),
    ]
}

#[test]
fn what_surrounds_a_module_changes_nothing() {
    let words = read(MODULE).unwrap();
    for module in with_each_prefix(MODULE) {
        for (before, after) in [
            ("", ""),
            ("$ spirv-dis a.spv\n", "$ "),
            ("OpReturn crashes it:\n", "\nOpLabel is fine.\n"),
            ("It lacks\n```\nOpCapability Int8\n```\nin\n```\n", "```\n"),
            ("", "\nOpDecorate %7 NoContraction\nis what it needs"),
            ("It's 5\" long; see\n```spirv\n", "```\nThanks"),
            (
                "error: bad\n  OpCapability Int64\nin\n",
                "error: line 9: bad\n  %4 = OpLabel\nBye",
            ),
        ] {
            let text = format!("{before}{module}{after}");
            assert_eq!(read(&text).as_ref(), Ok(&words), "{text}");
            assert_eq!(read(&text.replace('\n', "\r\n")).as_ref(), Ok(&words));
        }
    }
}

#[test]
fn the_first_instruction_may_follow_an_introduction() {
    let bare = MODULE.split_once("0\n               ").unwrap().1;
    assert_eq!(read(&format!("auto text = R\"({bare})\";")), read(bare));
}

#[test]
fn no_line_within_a_module_is_dropped() {
    let later = "%6 = OpFunction %2 None %3\n%7 = OpLabel\nOpReturn\nOpFunctionEnd\n";
    for module in with_each_prefix(&format!("{MODULE}{later}")) {
        for at in [6, 7, 15, 19, 21] {
            let mut lines: Vec<_> = module.lines().collect();
            lines.insert(at, "[...]");
            let error = read(&lines.join("\n")).unwrap_err();
            assert!(
                error.contains(&format!("line {}:", at + 1)) && error.contains("[...]"),
                "{error}"
            );
        }
    }
}

#[test]
fn what_may_be_its_first_or_last_part_is_not_dropped_either() {
    let bare = MODULE.split_once("0\n               ").unwrap().1;
    let function = "%6 = OpFunction %2 None %3\n%7 = OpLabel\n";
    let logged = |text, level| prefixed(text, |_| format!("{level} spv: "));
    for (text, line) in [
        (format!("12:00:01 INFO dumping {bare}"), 1),
        (logged(bare, 'I') + &logged(function, 'W'), 17),
        (format!("{bare}[...]\n{function}"), 18),
    ] {
        let error = read(&text).unwrap_err();
        assert!(
            error.contains(&format!("line {line}: this may be part")),
            "{error}"
        );
    }
}

#[test]
fn two_modules_are_refused() {
    for first in with_each_prefix(MODULE) {
        for second in with_each_prefix(MODULE) {
            let error = read(&format!("{first}{second}")).unwrap_err();
            assert!(error.contains("line 27: a second module"), "{error}");
        }
    }
    let twice = "OpCapability Shader\nOpMemoryModel Logical GLSL450\n".repeat(2);
    assert!(read(&twice).is_ok());
}

#[test]
fn assembly_without_a_version_gets_one_that_suits_it() {
    let bare = MODULE.replace("; Version: 1.3\n", "");
    let old = bare.replace(
        "%2 = ",
        "OpDecorate %8 BufferBlock\n%8 = OpTypeStruct\n%2 = ",
    );
    let old_and_invalid = old.replace("OpReturn", "OpStore %2 %2\nOpReturn");
    for (text, newest, expected) in [
        (&bare, 6, 6),
        (&bare, 0, 0),
        (&old, 6, 3),
        (&old_and_invalid, 6, 3),
    ] {
        let tools = Tools::in_process();
        let decoded = decode_up_to(text.as_bytes(), Version::minor(newest), &tools).unwrap();
        assert_eq!(
            Version(decoded.words[1]),
            Version::minor(expected),
            "{text}"
        );
        assert!(decoded.notes[0].ends_with(&format!("SPIR-V 1.{expected}")));
    }
}
