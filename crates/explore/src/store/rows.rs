//! Packed states side by side, and the word operations on them.

use std::io;
use std::ops::Range;

use rayon::prelude::*;
use throng_compile::Migration;

use super::{Pages, Scratch, Spill};

const WORDS_PER_BLOCK: usize = 1 << 17;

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
pub fn wide_hash(row: &[u64]) -> u64 {
    let mix = |state: u64, &word: &u64| {
        let product = u128::from(state ^ word) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    };
    row.iter().fold(0x2d35_8dcc_aa6c_78a5, mix).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

#[inline(always)]
pub fn hash(row: &[u64]) -> u32 {
    (wide_hash(row) >> 32) as u32
}

pub struct Rows {
    width: usize,
    pub(super) words: Pages<u64>,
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

    pub fn len(&self) -> usize {
        self.words.len() / self.width
    }

    pub fn is_spilled(&self) -> bool {
        self.words.is_spilled()
    }

    /// Makes `count` rows, a block at a time. With a scratch folder they go there, and no more than a block is in memory.
    pub fn made<E>(
        (count, width): (usize, usize),
        scratch: Option<&Scratch>,
        failure: impl Fn(io::Error) -> E,
        mut make: impl FnMut(Range<usize>, &mut [u64]) -> Result<(), E>,
    ) -> Result<Rows, E> {
        let (mut rows, block) = (Rows::new(width), scratch.map_or(count, |_| WORDS_PER_BLOCK / width) + 1);
        for start in (0..count).step_by(block) {
            let range = start..count.min(start + block);
            make(range.clone(), rows.extend(range.len()))?;
            scratch.map_or(Ok(()), |scratch| rows.words.spill(scratch)).map_err(&failure)?;
        }
        Ok(rows)
    }

    /// Repacks the rows. Those that have been spilled go to a new file in `scratch`.
    pub fn migrate(&mut self, migration: &Migration, width: usize, scratch: Option<&Scratch>) -> io::Result<()> {
        if !self.is_spilled() {
            self.migrate_in_place(migration, width);
            return Ok(());
        }
        let repacked = |rows: Range<usize>, new: &mut [u64]| {
            repack(migration, (&self.words[rows.start * self.width..rows.end * self.width], self.width), (new, width));
            self.words.release();
            Ok(())
        };
        *self = Rows::made((self.len(), width), scratch, |error| error, repacked)?;
        Ok(())
    }

    /// Works a block at a time, in the direction that overwrites only what has been read.
    fn migrate_in_place(&mut self, migration: &Migration, width: usize) {
        let (old_width, count, block) = (self.width, self.len(), WORDS_PER_BLOCK / self.width + 1);
        let mut blocks: Vec<_> = (0..count).step_by(block).map(|start| start..count.min(start + block)).collect();
        if width > old_width {
            self.words.extend(count * (width - old_width));
            blocks.reverse();
        }
        let mut old = Vec::new();
        for Range { start, end } in blocks {
            self.words[start * old_width..end * old_width].clone_into(&mut old);
            repack(migration, (&old, old_width), (&mut self.words[start * width..end * width], width));
        }
        self.words.truncate(count * width);
        self.width = width;
    }
}

fn repack(migration: &Migration, (old, old_width): (&[u64], usize), (new, width): (&mut [u64], usize)) {
    const ROWS: usize = 512;
    old.par_chunks(ROWS * old_width)
        .zip(new.par_chunks_mut(ROWS * width))
        .for_each(|(old, new)| migration.apply(old, new));
}
