//! The `.cfg` reader, on a module that has something for each of its words.

#![no_main]

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    throng_fuzz::mutate(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    throng_fuzz::configured(include_str!("../Configured.tla"), &String::from_utf8_lossy(bytes));
});
