//! Where texts come from.

use std::io;
use std::path::Path;

/// The files that a specification may refer to. A list of names and texts is one:
///
/// ```
/// use throng_tla::Files;
/// assert!([("Empty.cfg", "")].exists("Empty.cfg".as_ref()));
/// ```
pub trait Files {
    /// The decoded text, without a byte-order mark.
    fn read(&self, path: &Path) -> io::Result<String>;

    fn exists(&self, path: &Path) -> bool;
}

impl<const N: usize> Files for [(&str, &str); N] {
    fn read(&self, path: &Path) -> io::Result<String> {
        let file = self.iter().find(|(name, _)| Path::new(name) == path);
        file.map(|(_, text)| text.to_string()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn exists(&self, path: &Path) -> bool {
        self.iter().any(|(name, _)| Path::new(name) == path)
    }
}
