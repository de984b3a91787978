//! How much memory a run may take, and how much it has. Only Linux tells; elsewhere there is no default limit.

use std::fs::read_to_string;
use std::path::Path;

/// Most of what the machine and the process's control groups have left.
pub fn default_limit() -> Option<u64> {
    let machine = kibibytes("/proc/meminfo", "MemAvailable:");
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    let least = machine.into_iter().chain(room_in_groups(Path::new("/sys/fs/cgroup"), &groups)).min()?;
    Some(least / 5 * 4)
}

/// The bytes of this process that are in memory.
pub fn in_use() -> Option<u64> {
    kibibytes("/proc/self/status", "VmRSS:")
}

/// Those of them that no file backs, so that the system cannot take them back.
pub fn held() -> Option<u64> {
    kibibytes("/proc/self/status", "RssAnon:")
}

/// The allocator keeps freed memory for a while, which a search under a cap cannot always spare.
#[allow(unsafe_code)]
pub fn give_back() {
    // SAFETY: this may be called on any thread at any time, and touches only memory that is free.
    unsafe { libmimalloc_sys::mi_collect(true) }
}

fn kibibytes(path: &str, key: &str) -> Option<u64> {
    number_after(Path::new(path), key).map(|amount| amount << 10)
}

/// The first word of a file's line that starts with `key`.
fn number_after(path: &Path, key: &str) -> Option<u64> {
    read_to_string(path).ok()?.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

/// The tightest limit among the process's groups and their ancestors, less what cannot be reclaimed there.
fn room_in_groups(root: &Path, membership: &str) -> Option<u64> {
    let room = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, limit_file, used_key) = match controllers {
            "" => (root.to_owned(), "memory.max", "anon "),
            "memory" => (root.join("memory"), "memory.limit_in_bytes", "total_rss "),
            _ => return None,
        };
        let folders = Path::new(group.trim_start_matches('/')).ancestors().map(|group| mount.join(group));
        let rooms = folders.filter_map(|folder| {
            let limit = number_after(&folder.join(limit_file), "")?;
            Some(limit.saturating_sub(number_after(&folder.join("memory.stat"), used_key).unwrap_or(0)))
        });
        rooms.min()
    };
    membership.lines().filter_map(room).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_ancestor_decides() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(root.path().join("user/job")).unwrap();
        let files = [
            ("user/job/memory.max", "max\n"),
            ("user/memory.max", "1000\n"),
            ("user/memory.stat", "anon 300\nfile 600\n"),
        ];
        for (name, text) in files {
            std::fs::write(root.path().join(name), text).unwrap();
        }
        assert_eq!(room_in_groups(root.path(), "0::/user/job\n"), Some(700));
        assert_eq!(room_in_groups(root.path(), "0::/\n"), None);
    }
}
