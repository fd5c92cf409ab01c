#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| spv_reduce::fuzzing::passes(bytes));
