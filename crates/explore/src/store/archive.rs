//! The part of one shard of the seen set that has gone to disk: a file of records, sorted by hash.
//!
//! A record is a table's entry and then the state itself, so the set stays exact. Questions come in large batches, are
//! sorted too, and are answered in one pass over the file. A filter in memory spares most new states the trip.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use throng_compile::Disk;

use super::scratch::{self, Scratch};
use super::table::{parts, scaled};
use super::{Pages, Rows, Spill, StateId, Table, by_width, fixed, prefetch, same, wide_hash};

const RECORDS_PER_BUCKET: usize = 64;
const WORDS_PER_TRANSFER: usize = 1 << 15;
/// Reading this many words that nobody asked for is cheaper than another call.
const WORDS_WORTH_BRIDGING: usize = 1 << 10;
const MOST_FILTER_BITS: usize = 16;
const LEAD: usize = 16;

#[derive(Default)]
pub struct Archive {
    file: Option<File>,
    count: usize,
    /// The words in a record.
    stride: usize,
    /// Where the records of each range of hashes start, and where the last ones end.
    starts: Pages<u32>,
    /// Each state sets a few bits of the word that its hash picks.
    filter: Pages<u64>,
}

#[inline(always)]
fn filter_bits(identity: &[u64]) -> u64 {
    let hash = wide_hash(identity);
    (0..5).fold(0, |bits, part| bits | 1 << (hash >> (2 + 6 * part) & 63))
}

impl Archive {
    pub fn bytes(&self) -> u64 {
        self.starts.bytes() + self.filter.bytes()
    }

    fn read(&self, records: Range<usize>, buffer: &mut Vec<u64>) -> io::Result<()> {
        buffer.resize(records.len() * self.stride, 0);
        let offset = (records.start * self.stride * 8) as u64;
        self.file.iter().try_for_each(|file| file.read_exact_at(bytemuck::cast_slice_mut(buffer), offset))
    }

    /// Merges a table's states into the file, and keeps about `bytes` in memory to find them by.
    pub fn absorb(&mut self, table: &mut Table, identities: &Rows, bytes: usize, scratch: &Scratch) -> io::Result<()> {
        let entries = table.take_sorted();
        let (count, stride) = (self.count + entries.len(), identities.width() + 1);
        let file = self.file.take().map_or_else(|| scratch.file(), Ok)?;
        scratch::lengthen(&file, (count * stride * 8) as u64)?;
        (self.file, self.stride) = (Some(file), stride);
        let is_blank = self.open_index(count, bytes);
        by_width!(identities.width(), self.merge(&entries, identities, is_blank))?;
        (1..self.starts.len()).for_each(|bucket| self.starts[bucket] += self.starts[bucket - 1]);
        self.count = count;
        Ok(())
    }

    /// Makes `starts` count each bucket's records, for [`Archive::note`]. Noting all records again is dearer than copying
    /// them, so it and the filter are made anew only if their sizes are far off. Says whether they were.
    fn open_index(&mut self, count: usize, bytes: usize) -> bool {
        let buckets = count.div_ceil(RECORDS_PER_BUCKET).min(bytes / 16).max(1);
        let words = (count * MOST_FILTER_BITS / 64).min(bytes.saturating_sub(buckets * 4) / 8).max(1);
        let is_too_small = 3 * self.starts.len() < 2 * buckets || 3 * self.filter.len() < 2 * words;
        if is_too_small || self.bytes() as usize > bytes + bytes / 16 {
            (self.starts, self.filter) = (Pages::zeroed(buckets + 1), Pages::zeroed(words));
            return true;
        }
        (1..self.starts.len()).rev().for_each(|bucket| self.starts[bucket] -= self.starts[bucket - 1]);
        false
    }

    #[inline(always)]
    fn note(&mut self, record: &[u64]) {
        let (hash, buckets, words) = (parts(record[0]).0, self.starts.len() - 1, self.filter.len());
        self.starts[scaled(hash, buckets) + 1] += 1;
        self.filter[scaled(hash, words)] |= filter_bits(&record[1..]);
    }

    /// Works from the end of the file, so that it overwrites only what it has read.
    fn merge<const W: usize>(&mut self, mut entries: &[u64], identities: &Rows, notes_all: bool) -> io::Result<()> {
        let stride = if W == 0 { self.stride } else { W + 1 };
        let (step, mut unread, mut buffer) = (WORDS_PER_TRANSFER / stride + 1, self.count, vec![]);
        let (mut unwritten, mut unmerged, mut merged) = (self.count + entries.len(), 0, vec![]);
        while unwritten > 0 {
            let start = unwritten.saturating_sub(step);
            merged.resize((unwritten - start) * stride, 0);
            let mut room = &mut merged[..];
            while !room.is_empty() {
                if unmerged == 0 && unread > 0 {
                    self.read(unread.saturating_sub(step)..unread, &mut buffer)?;
                    (unread, unmerged) = (unread.saturating_sub(step), buffer.len());
                }
                let (old, new) = (&buffer[unmerged.saturating_sub(room.len())..unmerged], entries.last());
                let run = stride * old.rchunks_exact(stride).take_while(|record| Some(&record[0]) > new).count();
                let (front, back) = room.split_at_mut(room.len() - run);
                back.copy_from_slice(&old[old.len() - run..]);
                (room, unmerged) = (front, unmerged - run);
                let is_its_turn = !room.is_empty() && (unmerged > 0 || unread == 0);
                if is_its_turn && let Some(&new) = entries.split_off_last() {
                    let later = entries.get(entries.len().wrapping_sub(LEAD)).map_or(0, |&later| parts(later).1);
                    prefetch(identities.words(), later as usize * identities.width());
                    let record;
                    (room, record) = room.split_at_mut(room.len() - stride);
                    record[0] = new;
                    record[1..].copy_from_slice(fixed::<W>(identities.get(parts(new).1 as usize)));
                    if !notes_all {
                        self.note(record);
                    }
                }
            }
            merged.chunks_exact(stride).filter(|_| notes_all).for_each(|record| self.note(record));
            let offset = (start * stride * 8) as u64;
            self.file.iter().try_for_each(|file| file.write_all_at(bytemuck::cast_slice(&merged), offset))?;
            unwritten = start;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u32) {
        prefetch(&self.filter, scaled(hash, self.filter.len()));
    }

    #[inline(always)]
    pub fn may_hold(&self, hash: u32, identity: &[u64]) -> bool {
        let bits = filter_bits(identity);
        self.filter[scaled(hash, self.filter.len())] & bits == bits
    }

    fn bucket(&self, hash: u32) -> Range<usize> {
        let bucket = scaled(hash, self.starts.len() - 1);
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }

    /// Each question is a hash above the number of a row of `identities`. Tells the ids of the rows that it holds.
    pub fn look_up(
        &self,
        questions: &mut [u64],
        identities: &[u64],
        mut found: impl FnMut(usize, StateId),
    ) -> io::Result<()> {
        questions.sort_unstable();
        let (mut buffer, mut done, width) = (Vec::new(), 0, self.stride - 1);
        let records_for = |question: u64| self.bucket(parts(question).0);
        while done < questions.len() {
            let (mut records, mut end) = (records_for(questions[done]), done + 1);
            while let Some(more) = questions.get(end).map(|&question| records_for(question))
                && more.start.saturating_sub(records.end) * self.stride <= WORDS_WORTH_BRIDGING
                && (more.end == records.end || records.len() * self.stride < WORDS_PER_TRANSFER)
            {
                (records.end, end) = (more.end, end + 1);
            }
            self.read(records.clone(), &mut buffer)?;
            let mut at = 0;
            for (index, &question) in questions.iter().enumerate().take(end).skip(done) {
                prefetch(identities, questions.get(index + LEAD).map_or(0, |&later| later as u32 as usize) * width);
                let (hash, row) = (parts(question).0, question as u32 as usize);
                let hash_at = |at: usize| buffer.get(at * self.stride).map(|&entry| parts(entry).0);
                at = at.max(records_for(question).start - records.start);
                for stride in [8, 1] {
                    while hash_at(at + stride - 1).is_some_and(|other| other < hash) {
                        at += stride;
                    }
                }
                let alike = buffer[at * self.stride..].chunks_exact(self.stride);
                let mut alike = alike.take_while(|record| parts(record[0]).0 == hash);
                if let Some(record) = alike.find(|record| same(&record[1..], &identities[row * width..][..width])) {
                    found(row, parts(record[0]).1);
                }
            }
            done = end;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::hash;
    use super::*;

    #[test]
    fn every_state_is_found_after_each_merge() {
        for width in [1, 2, 5] {
            let (mut rows, mut archive) = (Rows::new(width), Archive::default());
            let (mut table, scratch) = (Table::new(1, 0), Scratch::new(std::env::temp_dir(), 0));
            for (more, bytes) in [(1, 8), (30_000, 90_000), (0, 90_000), (3_000, 90_000), (5, 900), (40_000, 900)] {
                table.reserve(more);
                for id in rows.len()..rows.len() + more {
                    rows.extend(1).fill(id as u64);
                    table.add(hash(rows.get(id)), id as StateId);
                }
                archive.absorb(&mut table, &rows, bytes, &scratch).unwrap();
                let states = || rows.words().chunks(width);
                assert!(states().all(|state| archive.may_hold(hash(state), state)));
                let mut questions: Vec<_> =
                    states().zip(0..).map(|(state, row)| u64::from(hash(state)) << 32 | row).collect();
                let mut ids = vec![None; rows.len()];
                archive.look_up(&mut questions, rows.words(), |row, id| ids[row] = Some(id)).unwrap();
                assert!(ids.into_iter().eq((0..rows.len() as StateId).map(Some)));
            }
        }
    }
}
