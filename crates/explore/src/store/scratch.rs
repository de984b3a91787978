//! Files for what does not fit in memory. They have no names, so they are private, and vanish however the process ends.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use throng_compile::Disk;
use throng_model::{Diagnostic, Span};

use crate::incident::Halt;

/// The system keeps a file in the pieces in which it was written, and large ones cost it much less.
const LARGE_PIECE: usize = 2 << 20;
/// A search without end must not take a disk's last bytes from other programs: it leaves this, or a twentieth.
const RESERVE: u64 = 1 << 30;

/// The folder for scratch files.
#[derive(Clone, Debug)]
pub struct Scratch {
    pub folder: PathBuf,
    /// The bytes in which arrays are written. Touching a piece of one brings all of that piece into memory.
    pub piece: usize,
}

impl Scratch {
    /// A multiple of every page size.
    pub const SMALLEST_PIECE: usize = 1 << 16;

    pub fn new(folder: PathBuf, memory: u64) -> Scratch {
        let piece = ((memory >> 11) as usize).next_power_of_two().clamp(Scratch::SMALLEST_PIECE, LARGE_PIECE);
        Scratch { folder, piece }
    }

    pub fn failure(&self, error: io::Error) -> Halt {
        let message = format!("the search outgrew its memory, and cannot use `{}`: {error}", self.folder.display());
        Diagnostic::error("disk", Span::NONE, message).help("name another folder with `--scratch`").into()
    }
}

impl Disk for Scratch {
    fn piece(&self) -> usize {
        self.piece
    }

    fn file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.folder)
    }

    fn write(&self, file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
        require_room(file, bytes.len() as u64)?;
        let mut pieces = bytes.chunks(self.piece).zip((offset..).step_by(self.piece));
        pieces.try_for_each(|(piece, at)| file.write_all_at(piece, at))
    }
}

/// Adds zeros until the file has at least so many bytes.
pub fn lengthen(file: &File, bytes: u64) -> io::Result<()> {
    let (length, piece) = (file.metadata()?.len(), (bytes as usize / 4).next_power_of_two().min(LARGE_PIECE));
    require_room(file, bytes.saturating_sub(length))?;
    let zeros = super::Pages::<u8>::zeroed(piece);
    (length..bytes).step_by(piece).try_for_each(|at| file.write_all_at(&zeros, at))
}

/// Fails if so many more bytes would leave the file's disk all but full.
pub fn require_room(file: &File, bytes: u64) -> io::Result<()> {
    let disk = rustix::fs::fstatvfs(file)?;
    let (free, size) = (disk.f_bavail.saturating_mul(disk.f_frsize), disk.f_blocks.saturating_mul(disk.f_frsize));
    let is_full = size > 0 && free < bytes + RESERVE.min(size / 20);
    if is_full { Err(io::Error::new(io::ErrorKind::StorageFull, "the disk is full")) } else { Ok(()) }
}
