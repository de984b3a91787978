//! The small file that says how much of the log counts. It is replaced in one step, so a checkpoint is whole or absent.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Trouble;
use super::log::Extent;
use crate::question::Question;
use crate::search::Counts;

pub const NAME: &str = "manifest";
const HEADING: &str = "throng checkpoint";
const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub question: Question,
    /// The search has come to its verdict, so nothing is lost if another one takes the folder.
    pub is_finished: bool,
    /// The newest is last. A host of a cluster keeps two, since another host may have been lost before its own.
    pub snapshots: Vec<Snapshot>,
}

/// A moment between two rounds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Snapshot {
    /// A random number that the snapshots of all hosts at this moment share.
    pub mark: u64,
    pub log: Extent,
    /// The number of permutations in the symmetry that was found.
    pub reduction: u64,
    pub counts: Counts,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Option<Manifest>, Trouble> {
        let bytes = match fs::read(folder.join(NAME)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes?,
        };
        let (text, damaged) = (String::from_utf8_lossy(&bytes), || Trouble::Damaged(NAME.into()));
        let (first_line, body) = text.split_once('\n').ok_or_else(damaged)?;
        let (version, checksum) =
            first_line.strip_prefix(HEADING).and_then(|rest| rest.trim().split_once(' ')).ok_or_else(damaged)?;
        match version.parse().map_err(|_| damaged())? {
            VERSION if checksum == checksum_of(body) => serde_json::from_str(body).map(Some).map_err(|_| damaged()),
            VERSION => Err(damaged()),
            other => Err(Trouble::Version(other)),
        }
    }

    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let (body, draft) = (serde_json::to_string(self)? + "\n", folder.join("manifest.new"));
        let mut file = super::private_file().truncate(true).open(&draft)?;
        file.write_all(format!("{HEADING} {VERSION} {}\n{body}", checksum_of(&body)).as_bytes())?;
        file.sync_all()?;
        fs::rename(draft, folder.join(NAME))?;
        File::open(folder)?.sync_all()
    }
}

fn checksum_of(body: &str) -> String {
    format!("{:016x}", xxh3_64(body.as_bytes()))
}
