#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| mdrscan_fuzz::genotypes(formats::Format::Bgen, &["bgen", "sample"], data));
