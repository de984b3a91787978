//! The TLA+ front end.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    throng_fuzz::tla(&String::from_utf8_lossy(bytes));
});
