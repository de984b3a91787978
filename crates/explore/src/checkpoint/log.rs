//! The file that a search's checkpoints only ever add to. A frame is a number of words, those words, and a checksum that
//! also covers the frames before it.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Trouble;
use crate::parcel::Parcel;
use crate::store::scratch;

/// The start of one log.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    /// A search that starts again takes a new file.
    pub generation: u64,
    pub bytes: u64,
    pub checksum: u64,
}

impl Extent {
    pub fn name(&self) -> String {
        format!("log-{}", self.generation)
    }

    fn add(&mut self, words: &[u64]) {
        self.checksum = xxh3_64_with_seed(bytemuck::cast_slice(words), self.checksum);
        self.bytes += 8 * (words.len() as u64 + 2);
    }
}

pub struct Writer {
    file: File,
    pub extent: Extent,
}

impl Writer {
    /// Drops what the file has past `extent`.
    pub fn open(folder: &Path, extent: Extent) -> io::Result<Writer> {
        let file = super::private_file().open(folder.join(extent.name()))?;
        file.set_len(extent.bytes).map(|()| Writer { file, extent })
    }

    pub fn append(&mut self, Parcel(words): &Parcel) -> io::Result<()> {
        let start = self.extent.bytes;
        self.extent.add(words);
        let frame = [&[words.len() as u64][..], words, &[self.extent.checksum]].concat();
        scratch::require_room(&self.file, self.extent.bytes - start)?;
        self.file.write_all_at(bytemuck::cast_slice(&frame), start)
    }

    pub fn sync(&self) -> io::Result<()> {
        self.file.sync_all()
    }
}

pub struct Reader {
    file: BufReader<File>,
    done: Extent,
    all: Extent,
}

impl Reader {
    pub fn open(folder: &Path, all: Extent) -> Result<Reader, Trouble> {
        match File::open(folder.join(all.name())) {
            Ok(file) if file.metadata()?.len() >= all.bytes => {
                Ok(Reader { file: BufReader::new(file), done: Extent { bytes: 0, checksum: 0, ..all }, all })
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
            _ => Err(Trouble::Damaged(all.name())),
        }
    }

    pub fn next(&mut self) -> Result<Option<Vec<u64>>, Trouble> {
        if self.done == self.all {
            return Ok(None);
        }
        let length = self.words(1, 0)?[0];
        let mut words = self.words(length.saturating_add(1), 8)?;
        let checksum = words.pop();
        self.done.add(&words);
        if checksum == Some(self.done.checksum) { Ok(Some(words)) } else { Err(Trouble::Damaged(self.all.name())) }
    }

    /// Reads `count` words, which start `skipped` bytes into the frame.
    fn words(&mut self, count: u64, skipped: u64) -> Result<Vec<u64>, Trouble> {
        if count > self.all.bytes.saturating_sub(self.done.bytes + skipped) / 8 {
            return Err(Trouble::Damaged(self.all.name()));
        }
        let mut words = vec![0; count as usize];
        self.file.read_exact(bytemuck::cast_slice_mut(&mut words))?;
        Ok(words)
    }
}
