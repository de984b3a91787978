//! Files for what does not fit in memory. They have no names, so they are private, and vanish however the process ends.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use throng_model::{Diagnostic, Span};

use crate::incident::Halt;

/// The system maps a file in the pieces in which it was written, and each piece that is touched counts as memory.
const PIECE: usize = 1 << 16;
/// A search without end must not take a disk's last bytes from other programs: it leaves this, or a twentieth.
const RESERVE: u64 = 1 << 30;

/// The folder for scratch files.
#[derive(Clone, Debug)]
pub struct Scratch(pub PathBuf);

impl Scratch {
    pub fn file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.0)
    }

    pub fn failure(&self, error: io::Error) -> Halt {
        let message = format!("the search outgrew its memory, and cannot use `{}`: {error}", self.0.display());
        Diagnostic::error("disk", Span::NONE, message).help("name another folder with `--scratch`").into()
    }
}

/// Writes, unless that would leave the disk all but full.
pub fn write(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let disk = rustix::fs::fstatvfs(file)?;
    let (free, size) = (disk.f_bavail.saturating_mul(disk.f_frsize), disk.f_blocks.saturating_mul(disk.f_frsize));
    if size > 0 && free < bytes.len() as u64 + RESERVE.min(size / 20) {
        return Err(io::Error::new(io::ErrorKind::StorageFull, "the disk is full"));
    }
    bytes.chunks(PIECE).zip((offset..).step_by(PIECE)).try_for_each(|(piece, at)| file.write_all_at(piece, at))
}
