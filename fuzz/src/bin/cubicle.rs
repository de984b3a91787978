//! The Cubicle front end, for a proof or for one instance.

#![no_main]

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    throng_fuzz::mutate(data, size, most, seed)
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    throng_fuzz::cubicle(&String::from_utf8_lossy(bytes), bytes.len().is_multiple_of(2).then_some(2));
});
