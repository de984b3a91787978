//! Where Z3 may be.

use std::env;
use std::path::PathBuf;

use crate::Options;

/// The programs to try, in order. One that the user names is the only one.
pub fn candidates(options: &Options) -> Vec<PathBuf> {
    let named = options.z3.clone().or_else(|| env::var_os("THRONG_Z3").map(PathBuf::from));
    if let Some(path) = named.filter(|path| !path.as_os_str().is_empty()) {
        return vec![path];
    }
    let executable = env::current_exe().unwrap_or_default();
    let beside = executable.with_file_name("z3");
    let checkouts = executable.ancestors().filter(|folder| folder.join("scripts/install-z3").is_file());
    let installed = checkouts.map(|checkout| checkout.join(".tools/bin/z3"));
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path).filter(|folder| folder.is_absolute()).map(|folder| folder.join("z3"));
    [beside].into_iter().chain(installed).chain(on_path).filter(|program| program.is_file()).collect()
}
