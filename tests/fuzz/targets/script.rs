#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| fanin_fuzz::script(input));
