//! The folder in which a search saves its work.
//!
//! A search only ever adds states, so a checkpoint appends the new ones to a `log`, and then replaces the `manifest`.
//! The frames of the log are made and read by `search::saving`. `docs/large-searches.md` gives the format.

mod log;
mod manifest;

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use log::Extent;
pub use log::{Reader, Writer};
use manifest::Manifest;
pub use manifest::Snapshot;
use throng_model::{Diagnostic, Mesh, Span};

use crate::question::Question;
use crate::search::Counts;

/// Where and when a search saves its work.
#[derive(Clone, Debug)]
pub struct Checkpoints {
    pub folder: PathBuf,
    pub every: Duration,
    /// Go on from the checkpoint in this folder, which may be the same one.
    pub resume: Option<PathBuf>,
    /// Nobody has asked for them: nothing is written before `every` has passed, nor for a model that cannot be saved.
    pub is_optional: bool,
}

pub enum Trouble {
    Io(io::Error),
    Absent,
    /// This file of it.
    Damaged(String),
    Version(u32),
    /// It differs in this.
    Foreign(String),
    Occupied,
    Busy,
    /// A file that has the name of a log, and no manifest.
    Stray(PathBuf),
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Trouble {
        Trouble::Io(error)
    }
}

impl Trouble {
    pub fn about(self, folder: &Path) -> Diagnostic {
        let error = |message: String| Diagnostic::error("checkpoint", Span::NONE, message);
        let folder = folder.display();
        match self {
            Trouble::Io(cause) => error(format!("cannot use `{folder}` for checkpoints: {cause}"))
                .note(Span::NONE, "the last checkpoint there, if there is one, is still whole"),
            Trouble::Absent => error(format!("there is no checkpoint in `{folder}`")),
            Trouble::Damaged(file) => {
                error(format!("the checkpoint in `{folder}` is damaged: its `{file}` is not as written"))
            }
            Trouble::Version(version) => {
                error(format!("the checkpoint in `{folder}` has format {version}, which only a later throng can read"))
            }
            Trouble::Foreign(part) => {
                error(format!("the checkpoint in `{folder}` is of another search: {part} differs"))
                    .help("resume with the files and options of the run that wrote it")
            }
            Trouble::Occupied => error(format!("`{folder}` holds the checkpoint of a search that has not ended"))
                .help("go on from it with `--resume`, or remove the folder, or name another one"),
            Trouble::Stray(file) => error(format!("`{}` is in the way, and belongs to no checkpoint", file.display()))
                .help("name another folder"),
            Trouble::Busy => error(format!("another run is writing its checkpoints to `{folder}`")),
        }
    }
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true).mode(0o600);
    options
}

pub struct Keeper {
    pub folder: PathBuf,
    every: Duration,
    saved_at: Instant,
    manifest: Manifest,
    snapshots_kept: usize,
    /// Held from the first use of the folder on.
    lock: Option<File>,
    log: Option<Writer>,
    /// The checkpoint to go on from, until that is done.
    pub source: Option<Source>,
}

pub struct Source {
    pub folder: PathBuf,
    pub snapshots: Vec<Snapshot>,
    /// Whether it is the keeper's own, which then adds to its log.
    pub is_own: bool,
}

impl Keeper {
    pub fn open(wishes: &Checkpoints, question: Question, mesh: Option<&dyn Mesh>) -> Result<Keeper, Diagnostic> {
        let own = |folder: &Path| mesh.map_or(folder.into(), |mesh| folder.join(format!("host-{}", mesh.index())));
        let mut keeper = Keeper {
            folder: own(&wishes.folder),
            every: wishes.every,
            saved_at: Instant::now(),
            manifest: Manifest { question, is_finished: false, snapshots: Vec::new() },
            snapshots_kept: if mesh.is_some() { 2 } else { 1 },
            lock: None,
            log: None,
            source: None,
        };
        if let Some(folder) = wishes.resume.as_deref().map(own) {
            keeper.source = Some(keeper.source(&folder).map_err(|trouble| trouble.about(&folder))?);
        }
        if !wishes.is_optional {
            keeper.claim().map_err(|trouble| trouble.about(&keeper.folder))?;
        }
        Ok(keeper)
    }

    fn source(&mut self, folder: &Path) -> Result<Source, Trouble> {
        let is_own =
            fs::canonicalize(folder).is_ok_and(|path| fs::canonicalize(&self.folder).is_ok_and(|own| own == path));
        if is_own && folder.join(manifest::NAME).exists() {
            self.lock()?;
        }
        let stored = Manifest::read(folder)?.filter(|stored| !stored.snapshots.is_empty()).ok_or(Trouble::Absent)?;
        match self.manifest.question.difference(&stored.question) {
            Some(part) => Err(Trouble::Foreign(part.into())),
            None => Ok(Source { folder: folder.into(), snapshots: stored.snapshots, is_own }),
        }
    }

    fn lock(&mut self) -> Result<(), Trouble> {
        let lock = private_file().open(self.folder.join("lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Trouble::Busy,
            TryLockError::Error(error) => error.into(),
        })?;
        self.lock = Some(lock);
        Ok(())
    }

    /// Takes the folder, unless that would destroy work.
    fn claim(&mut self) -> Result<(), Trouble> {
        if self.lock.is_some() {
            return Ok(());
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        self.lock()?;
        let stored = Manifest::read(&self.folder)?;
        if stored.as_ref().is_some_and(|old| !old.is_finished && old.snapshots.iter().any(|one| one.log.bytes > 0)) {
            return Err(Trouble::Occupied);
        }
        let Some(old) = stored else {
            let first_log = self.folder.join(Extent::default().name());
            return if first_log.metadata().is_ok_and(|file| file.len() > 0) {
                Err(Trouble::Stray(first_log))
            } else {
                Ok(())
            };
        };
        // Nothing may point at a log when it goes.
        self.manifest.write(&self.folder)?;
        old.snapshots.iter().for_each(|snapshot| _ = fs::remove_file(self.folder.join(snapshot.log.name())));
        Ok(())
    }

    pub fn is_due(&self) -> bool {
        self.saved_at.elapsed() >= self.every
    }

    pub fn has_started(&self) -> bool {
        self.lock.is_some()
    }

    /// Makes a snapshot of its own folder the newest, and goes on with that log.
    pub fn go_on_from(&mut self, snapshot: Snapshot) -> Result<(), Trouble> {
        let extent = snapshot.log;
        self.manifest.snapshots = vec![snapshot];
        self.manifest.write(&self.folder)?;
        self.log = Some(Writer::open(&self.folder, extent)?);
        Ok(())
    }

    /// The search starts again, and so will its log.
    pub fn start_anew(&mut self) {
        self.log = None;
    }

    /// Takes a snapshot, once `write` has added what is new to the log. A failure leaves the last one as it was.
    pub fn save(
        &mut self,
        (mark, reduction, counts): (u64, u64, Counts),
        write: impl FnOnce(&mut Writer) -> io::Result<()>,
    ) -> Result<(), Trouble> {
        self.claim()?;
        let last = self.manifest.snapshots.last();
        let fresh = Extent { generation: last.map_or(0, |last| last.log.generation + 1), ..Extent::default() };
        let mut log = self.log.take().map_or_else(|| Writer::open(&self.folder, fresh), Ok)?;
        write(&mut log).and_then(|()| log.sync())?;

        let mut manifest = self.manifest.clone();
        manifest.snapshots.push(Snapshot { mark, log: log.extent, reduction, counts });
        let dropped: Vec<_> =
            manifest.snapshots.drain(..manifest.snapshots.len().saturating_sub(self.snapshots_kept)).collect();
        manifest.write(&self.folder)?;
        for old in dropped.iter().filter(|old| old.log.generation != manifest.snapshots[0].log.generation) {
            fs::remove_file(self.folder.join(old.log.name()))?;
        }
        (self.manifest, self.log, self.saved_at) = (manifest, Some(log), Instant::now());
        Ok(())
    }

    /// Notes that the search has its verdict. The checkpoint stays usable.
    pub fn finish(&mut self) {
        self.manifest.is_finished = true;
        if self.log.is_some() {
            // Failing here costs no more than a refusal to reuse the folder.
            let _ = self.manifest.write(&self.folder);
        }
    }
}
