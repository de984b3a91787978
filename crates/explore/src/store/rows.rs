//! Packed states side by side, and the word operations on them.

use std::ops::Range;

use rayon::prelude::*;
use throng_compile::Migration;

use super::Pages;

/// Calls a function that is generic over `const W: usize` with a common width, or else with 0 for "any".
macro_rules! by_width {
    ($width:expr, $($receiver:ident).+ ($($argument:expr),*)) => {
        match $width {
            1 => $($receiver).+::<1>($($argument),*),
            2 => $($receiver).+::<2>($($argument),*),
            3 => $($receiver).+::<3>($($argument),*),
            4 => $($receiver).+::<4>($($argument),*),
            _ => $($receiver).+::<0>($($argument),*),
        }
    };
}
pub(crate) use by_width;

/// `row`, with a length that the compiler knows unless `W` is 0.
#[inline(always)]
pub fn fixed<const W: usize>(row: &[u64]) -> &[u64] {
    if W == 0 { row } else { &row[..W] }
}

/// Rows are too short for a call to `memcmp` to pay.
#[inline(always)]
pub fn same(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).fold(0, |difference, (a, b)| difference | (a ^ b)) == 0
}

#[inline(always)]
pub fn hash(row: &[u64]) -> u32 {
    let mix = |state: u64, &word: &u64| {
        let product = u128::from(state ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    };
    (row.iter().fold(0x2d35_8dcc_aa6c_78a5, mix).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}

pub struct Rows {
    width: usize,
    words: Pages<u64>,
}

impl Rows {
    pub fn new(width: usize) -> Rows {
        Rows { width, words: Pages::default() }
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline]
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u64] {
        &self.words[index * self.width..][..self.width]
    }

    /// Appends `count` rows of zeros and returns their words.
    #[inline]
    pub fn extend(&mut self, count: usize) -> &mut [u64] {
        self.words.extend(count * self.width)
    }

    pub fn bytes(&self) -> u64 {
        self.words.bytes()
    }

    /// Works in place, a block at a time, in the direction that overwrites only what has been read.
    pub fn migrate(&mut self, migration: &Migration, width: usize) {
        const BLOCK: usize = 1 << 16;
        let (old_width, count) = (self.width, self.words.len() / self.width);
        let mut blocks: Vec<_> = (0..count).step_by(BLOCK).map(|start| start..count.min(start + BLOCK)).collect();
        if width > old_width {
            self.words.extend(count * (width - old_width));
            blocks.reverse();
        }
        let mut old = Vec::new();
        for Range { start, end } in blocks {
            self.words[start * old_width..end * old_width].clone_into(&mut old);
            let pairs = old.par_chunks(old_width).zip(self.words[start * width..end * width].par_chunks_mut(width));
            pairs.with_min_len(1024).for_each(|(old, new)| migration.apply(old, new));
        }
        self.words.truncate(count * width);
        self.width = width;
    }
}
