#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| mdrscan_fuzz::genes(data));
