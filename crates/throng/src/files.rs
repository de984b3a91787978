//! Turns files into text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The most bytes that one input file may have.
pub const FILE_SIZE_LIMIT: u64 = 64 << 20;

/// The real file system, for the TLA+ front end, which finds modules by itself.
pub struct Disk;

impl throng_tla::Files for Disk {
    fn read(&self, path: &Path) -> io::Result<String> {
        read_text(path)
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }
}

/// Reads a file as UTF-8, without its byte-order mark. Stray bytes become U+FFFD, which only a comment may hold.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&read_bytes(path)?).trim_start_matches('\u{feff}').to_owned())
}

pub(crate) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(FILE_SIZE_LIMIT + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > FILE_SIZE_LIMIT {
        let why = format!("the file is over the limit of {} MiB", FILE_SIZE_LIMIT >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
    }
    Ok(bytes)
}
