//! The TLA+ front end.

#![no_main]

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    throng_fuzz::mutate(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    throng_fuzz::tla(&String::from_utf8_lossy(bytes));
});
