//! Changes that often leave a text valid. Changing bytes alone seldom gets past a parser.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: [&str; 10] =
    ["0", "1", "2", "3", "64", "(-1)", "100000", "2147483648", "4611686018427387904", "9223372036854775807"];

/// Changes the first `size` bytes of `data`, and returns their new number. See `libfuzzer_sys::fuzz_mutator`.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    match replace_part(&data[..size], &mut Rng::with_seed(seed.into())).filter(|text| text.len() <= max_size) {
        Some(text) => {
            data[..text.len()].copy_from_slice(&text);
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}

/// Replaces a number, name, operator, term or line by another. `None` leaves the change to libFuzzer.
fn replace_part(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let words = |first: fn(&u8) -> bool| {
        let all = runs(text, |byte| byte.is_ascii_alphanumeric() || b"_\\".contains(&byte));
        Vec::from_iter(all.filter(|word| first(&text[word.start])))
    };
    let parts = match random.u8(..10) {
        0 | 1 => words(u8::is_ascii_digit),
        2 => words(u8::is_ascii_uppercase),
        3 => words(u8::is_ascii_lowercase),
        4 => runs(text, |byte| b"-+*/\\<>=#&|~!%^@.".contains(&byte)).collect(),
        5 => groups(text),
        6 => [groups(text), words(u8::is_ascii_alphanumeric)].concat(),
        7 => runs(text, |byte| byte != b'\n').collect(),
        _ => return None,
    };
    let old = random.choice(&parts)?;
    let is_number = text[old.clone()].iter().all(u8::is_ascii_digit);
    let new = if is_number && random.u8(..4) > 0 {
        random.choice(NUMBERS)?.as_bytes()
    } else {
        &text[random.choice(&parts)?.clone()]
    };
    Some([&text[..old.start], new, &text[old.end..]].concat())
}

/// The longest stretches of bytes that `belong`.
fn runs(text: &[u8], belong: fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    let pieces = text.split(move |&byte| !belong(byte)).map(move |piece| {
        start += piece.len() + 1;
        start - piece.len() - 1..start - 1
    });
    pieces.filter(|piece| !piece.is_empty())
}

/// Each pair of brackets with what it encloses.
fn groups(text: &[u8]) -> Vec<Range<usize>> {
    let (mut open, mut found) = (Vec::new(), Vec::new());
    for (at, byte) in text.iter().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => open.push(at),
            b')' | b']' | b'}' => found.extend(open.pop().map(|start| start..at + 1)),
            _ => {}
        }
    }
    found
}
