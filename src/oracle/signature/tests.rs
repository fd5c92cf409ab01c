//! Messages of Debian 12's tools, and the forms that runtimes print.

use std::collections::HashSet;

use signal_hook::consts::{SIGABRT, SIGSEGV};
use spirv::Op;

use super::*;
use crate::ir::{Operand, text_operands};

const FOLDER: &str = "/scratch/it's here/Ab12Cd";
const NOISE: &str = "error: no display (pid 17)\nreading /other/candidate.spv\nDone, goodbye";
const FAILED: Status = Status::Code(1);
const ABORTED: Status = Status::Signal(SIGABRT);
const FAULTED: Status = Status::Signal(SIGSEGV);

/// A module with each of `names` in one of the instructions that give a name.
fn module(names: &[&str]) -> Vec<u32> {
    let forms = [
        (Op::Name, &[1][..]),
        (Op::MemberName, &[1, 0]),
        (Op::EntryPoint, &[0, 1]),
    ];
    let mut words = vec![spirv::MAGIC_NUMBER, 0x10000, 0, 2, 0];
    for (name, (op, leading)) in names.iter().zip(forms.iter().cycle()) {
        let text = text_operands(name).into_iter().map(Operand::word);
        let operands: Vec<u32> = leading.iter().copied().chain(text).collect();
        words.push((operands.len() as u32 + 1) << 16 | *op as u32);
        words.extend(operands);
    }
    words
}

fn signature(status: Status, stdout: &str, stderr: &str, names: &[&str]) -> Signature {
    let [stdout, stderr] = [stdout, stderr].map(|text| text.replace("FOLDER", FOLDER));
    let failure = Failure {
        stage: None,
        status,
        stdout,
        stderr,
    };
    Signature::new(
        &failure,
        &module(names),
        &[Path::new(FOLDER)],
        &Noise::new(NOISE, &[Path::new("/other")]),
    )
}

fn of(stderr: &str, names: &[&str]) -> Signature {
    signature(FAILED, "", stderr, names)
}

/// The message is the same from either stream.
#[track_caller]
fn assert_tells(status: Status, output: &str, expected: &str) {
    for (stdout, stderr) in [(output, ""), ("", output)] {
        let found = signature(status, stdout, stderr, &[]);
        assert_eq!(found.to_string(), format!("{status}: {expected}"));
        assert!(!found.is_silent());
    }
}

#[test]
fn khronos_tools_lose_their_ids_and_positions() {
    for (output, expected) in [
        (
            "error: line 15: Result type (OpTypeVector) does not match the type that results from \
             indexing into the composite (OpTypeVector).\n  %9 = OpCompositeExtract %v2half %7 0\n",
            "error: line _: Result type (OpTypeVector) does not match the type that results from \
             indexing into the composite (OpTypeVector).",
        ),
        (
            "error: line 8: End of input reached while decoding OpTypePointer starting at word 24: \
             missing result ID operand at word offset 1.",
            "error: line _: End of input reached while decoding OpTypePointer starting at word _: \
             missing result ID operand at word offset _.",
        ),
        (
            "error: line 29: Structure id 3 decorated as Block for variable in Uniform storage class \
             must follow relaxed uniform buffer layout rules: member 1 at offset 28 overlaps",
            "error: line _: Structure id _ decorated as Block for variable in Uniform storage class \
             must follow relaxed uniform buffer layout rules: member _ at offset _ overlaps",
        ),
        (
            "error: line 6: [VUID-StandaloneSpirv-None-04635] Addressing model must be Logical or \
             PhysicalStorageBuffer64 in the Vulkan environment.",
            "error: line _: [VUID-StandaloneSpirv-None-04635] Addressing model must be Logical or \
             PhysicalStorageBuffer64 in the Vulkan environment.",
        ),
        (
            "error: line 12: ID '7[%my_var]' has not been defined",
            "error: line _: ID '_' has not been defined",
        ),
        (
            "FOLDER/tmp.x1/o.rchit\nERROR: FOLDER/tmp.x1/o.rchit:12: '' :  syntax error, unexpected \
             LEFT_BRACE, expecting COMMA or SEMICOLON\nERROR: 1 compilation errors.  No code generated.",
            "ERROR: _: '' : syntax error, unexpected LEFT_BRACE, expecting COMMA or SEMICOLON",
        ),
        (
            "stdin\nWARNING: 0:3: an error: ignored\nERROR: 0:17: '_29_28._m0' : undeclared identifier",
            "ERROR: _: '_' : undeclared identifier",
        ),
        (
            "spir instruction terminated too early\n",
            "spir instruction terminated too early",
        ),
        (
            "\x1b[1;31merror:\x1b[0m cannot map /tmp/cc8Xz/a.o at 0x7ffd1234 for ssa_12 \x07",
            "error: cannot map _ at _ for _ \\u{7}",
        ),
        (
            "2026-01-31T12:00:00.123Z error: shader 9f3a0c1be47d (0be47d9f-3a0c-41be-a47d-9f3a0c1be47d) \
             of 2026-01-30 09:15:02+01:00 faded with status c0000005",
            "_ error: shader _ (_) of _ faded with status c0000005",
        ),
        ("error: exception c00000fd", "error: exception c00000fd"),
        (
            "error: exception: 2026-01-31T12:00:00Z, status 12:00:07, op 0be47d9f-3a0c-41be-a47d-9f3a0c1be47d",
            "error: exception: _, status _, op _",
        ),
        (
            "error: opcode 71: bad, VkResult -13, format 0x2c.",
            "error: opcode 71: bad, VkResult -13, format 0x2c.",
        ),
        (
            "error: opcode 71:cannot, op 72[OpFoo], capability 4427-draw, status: Dec 26",
            "error: opcode 71:cannot, op 72[OpFoo], capability 4427-draw, status: _",
        ),
        (
            "error: it must have the Block decoration 548 bytes into the SPIR-V binary",
            "error: it must have the Block decoration _ bytes into the SPIR-V binary",
        ),
        (
            "Sat Jan  3 12:00:00 UTC 2026 error: May not run (Fri, 30 Jan 2026, Feb 2)",
            "_ _ UTC _ error: May not run (_, _)",
        ),
        (
            "SPIR-V parsing FAILED:\n    In file ../src/compiler/spirv/spirv_to_nir.c:738\n    \
             SPIR-V id 196670 is out-of-bounds\n    148 bytes into the SPIR-V binary\nbye",
            "SPIR-V parsing FAILED: In file ../src/compiler/spirv/spirv_to_nir.c:738 SPIR-V id _ is \
             out-of-bounds _ bytes into the SPIR-V binary",
        ),
    ] {
        assert_tells(FAILED, output, expected);
    }
}

#[test]
fn numbers_that_say_what_is_wrong_stay() {
    for line in [
        "SPIRV-Cross threw an exception: Unsupported builtin in HLSL: 8",
        "SPIRV-Cross threw an exception: Reading types other than 32-bit from ByteAddressBuffer not \
         yet supported, unless SM 6.2 and native 16-bit types are enabled.",
        "error: Invalid capability operand: 6022",
        "error X3000: cannot store i32 or v4f32 in format r8",
        "error: /tmp/build/source/opt/fold.cpp:120: cannot fold a vec3",
    ] {
        assert_tells(FAILED, line, line);
    }
}

#[test]
fn last_words_outrank_errors() {
    let assertion =
        "spirv-cross: ./spirv_msl.cpp:7: void f(uint32_t): Assertion `binding_stride != 0' failed.";
    for (output, expected) in [
        (assertion, assertion),
        (
            "terminate called after throwing an instance of 'std::out_of_range'\n  what():  index 12",
            "terminate called after throwing an instance of 'std::out_of_range' what(): index _",
        ),
        (
            "thread 'main' (4711) panicked at src/front/spv/mod.rs:12:5:\nindex out of bounds: the \
             len is 3 but the index is 7\nnote: run with `RUST_BACKTRACE=1`",
            "panicked at src/front/spv/mod.rs:12:5: index out of bounds: the len is _ but the index is _",
        ),
        (
            "thread '<unnamed>' panicked at 'no id 9', src/lib.rs:2:1",
            "panicked at 'no id _', src/lib.rs:2:1",
        ),
        (
            "LLVM ERROR: Cannot select: 0x55d0c8a0: i32 = bswap 0x55d0c8b0\nStack dump:",
            "LLVM ERROR: Cannot select: _: i32 = bswap _",
        ),
        (
            "UNREACHABLE executed at lib/SPIRV/SPIRVReader.cpp:431!",
            "UNREACHABLE executed at lib/SPIRV/SPIRVReader.cpp:431!",
        ),
        ("free(): invalid pointer", "corrupt heap"),
        ("double free or corruption (!prev)", "corrupt heap"),
        ("malloc(): unaligned tcache chunk detected", "corrupt heap"),
        ("corrupted size vs. prev_size", "corrupt heap"),
        (
            "tool: malloc.c:2379: sysmalloc: Assertion `old_top == 0' failed.",
            "corrupt heap",
        ),
        (
            "Fatal glibc error: malloc assertion failure in sysmalloc: (old_top)",
            "corrupt heap",
        ),
        (
            "LLVM ERROR: Cannot select: t70: f32 = fdiv t3, t12",
            "LLVM ERROR: Cannot select: _: f32 = fdiv _, _",
        ),
        (
            "==81==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020 at pc 0x55\n    \
             #0 0x55 in fold(int) /src/a.cpp:9:3\n\
             SUMMARY: AddressSanitizer: heap-use-after-free /src/a.cpp:9:3 in fold(int)\n==81==ABORTING",
            "AddressSanitizer: heap-use-after-free /src/a.cpp:9:3 in fold(int)",
        ),
        (
            "    #0 0x55 in __asan_memcpy (/bin/t+0xa1) (BuildId: 3f)\n    #1 0x56 in copy a.c:4\n\
             SUMMARY: AddressSanitizer: heap-buffer-overflow (/bin/t+0xa1) in __asan_memcpy",
            "AddressSanitizer: heap-buffer-overflow (/bin/t+0xa1) in __asan_memcpy from copy a.c:4",
        ),
        (
            "    #0 0x7f in operator new(unsigned long)\n    #1 0x56 in parse a.cc:7\n\
             SUMMARY: AddressSanitizer: 24 byte(s) leaked in 3 allocation(s).",
            "AddressSanitizer: _ byte(s) leaked in _ allocation(s). from parse a.cc:7",
        ),
        (
            "a.cpp:3:5: runtime error: shift exponent 40 is too large for 32-bit type 'int'\n\
             SUMMARY: UndefinedBehaviorSanitizer: undefined-behavior a.cpp:3:5 in",
            "a.cpp:3:5: runtime error: shift exponent _ is too large for 32-bit type 'int'",
        ),
    ] {
        let output = format!("error: earlier\n{output}\nAborted (core dumped)\n");
        assert_tells(ABORTED, &output, expected);
    }
}

#[test]
fn a_fault_after_ordinary_messages_is_silent() {
    for stderr in [
        "",
        "error: recovered\nSegmentation fault (core dumped)",
        "sh: line 1: 812 Segmentation fault      spirv-opt",
    ] {
        let found = signature(FAULTED, "pass 3 of 9", stderr, &[]);
        assert!(found.is_silent());
        assert_eq!(found.to_string(), "SIGSEGV");
    }
    assert!(signature(ABORTED, "", "Aborted", &[]).is_silent());
}

#[test]
fn generated_code_does_not_hide_the_message() {
    let found = signature(FAILED, "float error = 0.0;\n}", "no such layout", &[]);
    assert_eq!(found.to_string(), "exit code 1: no such layout");
}

#[test]
fn names_are_masked_in_every_spelling() {
    let names = [
        "colour",
        "type.Foo",
        "main",
        "shade(vf3;",
        "outUV",
        "größe",
        "V1___zw",
    ];
    let signatures: HashSet<String> = [
        "'colour'",
        "'type_Foo'",
        "'type.Foo'",
        "'main0'",
        "'main0_out'",
        "'shade'",
        "'shade(vf3;'",
        "'outUV_1'",
        "'colour.outUV'",
        "'colour_outUV'",
        "'größe'",
        "'V1_zw'",
        "'_12'",
        "'_29_28'",
        "'_m0'",
        "'%5'",
        "'_e12'",
        "'t70'",
        "'_S3'",
        "'tmp4'",
        "'BB2'",
    ]
    .iter()
    .map(|name| of(&format!("error: {name} : redefinition"), &names).to_string())
    .collect();
    assert_eq!(signatures.len(), 1, "{signatures:#?}");
    assert!(!signatures.contains(&of("error: 'shared' : redefinition", &names).to_string()));
}

#[test]
fn an_ordinary_word_may_be_a_name() {
    let line = "exception: Buffer block cannot be expressed as any of std430, std140, scalar";
    let (named, plain) = (of(line, &["Buffer", "block", "as any"]), of(line, &[]));
    assert_eq!(named.to_string(), plain.to_string());
    assert_eq!(named.to_string(), format!("exit code 1: {line}"));

    let line = "ERROR: 0:4: 'shared' : not supported in this stage";
    let (named, plain) = (of(line, &["shared"]), of(line, &[]));
    assert!(named.covers(&plain) && plain.covers(&named));

    let learned = of("error: cannot lower colour here", &["colour"]);
    assert!(learned.covers(&of("error: cannot lower _7 here", &[])));
    assert!(learned.covers(&of("error: cannot lower depth here", &["depth"])));
    assert!(!learned.covers(&of("error: cannot lower loops here", &[])));
}

#[test]
fn the_status_and_the_site_count() {
    let at = |site: &str| signature(FAULTED, "", "", &[]).at(Some(Site::new(site)));
    assert_eq!(at("a.so+0x10").to_string(), "SIGSEGV at a.so+0x10");
    assert!(!at("a.so+0x10").covers(&at("a.so+0x20")));
    assert!(at("a.so+0x10").at(None).covers(&at("a.so+0x20")));
    assert!(!of("error: x", &[]).covers(&signature(Status::Code(2), "", "error: x", &[])));
    assert_eq!(Status::from_shell(128 + SIGSEGV), FAULTED);
    assert_eq!(Status::from_shell(255), Status::Code(255));
}

#[test]
fn what_a_good_run_prints_too_is_never_the_signature() {
    let noisy = |line| {
        format!("reading FOLDER/candidate.spv\nerror: no display (pid 4711)\n{line}\nDone, goodbye")
    };
    for line in ["error: out of registers", "out of registers"] {
        assert_tells(FAILED, &noisy(line), line);
    }
    assert_eq!(of(&noisy(""), &[]).to_string(), "exit code 1");
    assert!(signature(ABORTED, "", &noisy(""), &[]).is_silent());
}

#[test]
fn a_closing_line_does_not_stand_alone() {
    let reason = "no room for the loop";
    let starts_with_reason = |found: Signature| {
        found
            .to_string()
            .starts_with("exit code 1: no room for the loop; ")
    };
    for closing in [
        "Compilation failed.",
        "error: compilation failed",
        "2 errors generated.",
        "error: aborting due to 1 previous error",
        "ERROR: 1 compilation errors.  No code generated.",
        "Build failed with error code: -11",
        "tool: failed to compile shader 'FOLDER/candidate.spv'",
    ] {
        for output in [
            format!("pass one of two\n{reason}\n    x = y;\n    ^\n{closing}"),
            format!("{closing}\n{reason}"),
        ] {
            assert!(
                starts_with_reason(signature(FAILED, "", &output, &[])),
                "{output}"
            );
        }
        assert!(starts_with_reason(signature(FAILED, reason, closing, &[])));
        assert!(signature(ABORTED, "", closing, &[]).is_silent());
    }
    let found = signature(FAILED, "void main() {\n}", "Compilation failed.", &[]);
    assert_eq!(found.to_string(), "exit code 1: Compilation failed.");
}

#[test]
fn a_remark_beside_a_closing_line_does_not_stand_alone_either() {
    for (first, second, is_same) in [
        ("error: validation failed", "error: linking failed", false),
        (
            "a/fold.cpp:120: internal compiler error",
            "a/spill.cpp:77: internal compiler error",
            false,
        ),
        ("2 errors generated.", "1 error generated.", true),
    ] {
        let of = |line| signature(FAILED, "", &format!("{line}\nPlease send a report"), &[]);
        assert_eq!(of(first).covers(&of(second)), is_same, "{first}");
    }
}

#[test]
fn a_check_that_ends_in_a_fault_explains_it_and_a_handler_does_not() {
    for line in [
        "Error: assert(has_output)",
        "error: SPIR-V parsing FAILED: no such type",
    ] {
        assert_tells(FAULTED, line, line);
    }
    for line in [
        "error: caught signal 11",
        "internal compiler error: Segmentation fault in pass",
        "thread 'main' has overflowed its stack",
    ] {
        assert!(signature(ABORTED, "", line, &[]).is_silent(), "{line}");
    }
}

#[test]
fn a_run_bears_out_a_text_that_picked_other_frames_or_another_line() {
    let site = Site::new("a+0x10").with("from", ["a+0x20".to_owned()]);
    let fault = signature(FAULTED, "", "", &[]).at(Some(site)).symptom();
    let trap = signature(FAULTED, "", "Error: assert(x)", &[]).symptom();
    let heap = signature(ABORTED, "", "free(): invalid size", &[]).symptom();
    let output =
        "error: no display (pid 3)\nerror: t4 of Light in FOLDER/a:\n  too big\nBuild failed.";
    let error = of(output, &[]).symptom();
    for (symptom, text, expected) in [
        (&fault, "SIGSEGV at a+0x10", true),
        (&fault, "SIGSEGV", true),
        (&fault, "SIGSEGV at a+0x1", false),
        (&fault, "SIGABRT at a+0x10", false),
        (&trap, "SIGSEGV at a+0x10", true),
        (&heap, "SIGABRT: malloc(): corrupted top size", true),
        (&error, "exit code 1: error: no display (pid _)", true),
        (&error, "exit code 1: Build failed.", true),
        (&error, "exit code 1: error: t70 of Sun in _: too big", true),
        (
            &error,
            "exit code 1: error: t70 of Moon in _: too big",
            false,
        ),
        (&error, "exit code 1: error: no", false),
        (&error, "exit code 12: Build failed.", false),
        (&error, "exit code 1", false),
    ] {
        assert_eq!(
            symptom.bears_out(text, &["Sun".to_owned()]),
            expected,
            "{text}"
        );
    }
}

#[test]
fn any_text_gives_one_line() {
    let alphabet: Vec<char> = "error: %_[]'.0x9é\n\r\t\u{1b}/(a".chars().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let mut text = |length| -> String {
            (0..length)
                .map(|_| alphabet[random.usize(..alphabet.len())])
                .collect()
        };
        let shown = of(&text(60), &[&text(2), &text(3)]).to_string();
        assert!(!shown.contains(char::is_control), "{shown:?}");
    }
}
