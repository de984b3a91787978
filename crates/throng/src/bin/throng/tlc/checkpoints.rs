//! TLC's checkpoints: each run has a folder of its own, which goes when the run has its answer.

use std::path::Path;
use std::time::{Duration, SystemTime};

use throng::{Checkpoints, Outcome};

use super::flags::Flags;

const USUAL_MINUTES: u32 = 30;

pub fn wanted(specification: &Path, flags: &Flags) -> Option<Checkpoints> {
    let every = match flags.checkpoint_minutes.unwrap_or(USUAL_MINUTES) {
        _ if flags.simulate => return None,
        0 if flags.recover.is_none() => return None,
        0 => Duration::MAX,
        minutes => Duration::from_secs(u64::from(minutes) * 60),
    };
    let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string().replace(':', "-");
    let own = flags.metadir.clone().unwrap_or_else(|| specification.with_file_name("states"));
    let folder = flags.recover.clone().unwrap_or_else(|| own.join(format!("{time}-{}", std::process::id())));
    let is_optional = flags.checkpoint_minutes.is_none() && flags.recover.is_none();
    Some(Checkpoints { folder, every, resume: flags.recover.clone(), is_optional })
}

/// A folder that the user has named is left alone.
pub fn clean_up(checkpoints: &Checkpoints, outcome: &Outcome) {
    let is_open = outcome.unfinished.is_some()
        || outcome.diagnostics.iter().any(|one| ["checkpoint", "disk", "internal"].contains(&one.code));
    if checkpoints.resume.is_none() && !is_open {
        // A folder that stays behind does no harm.
        let _ = std::fs::remove_dir_all(&checkpoints.folder);
    }
}
