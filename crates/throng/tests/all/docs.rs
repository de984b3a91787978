//! Runs the `console` blocks of the README and the manual, and compares what they show.

use std::path::Path;

use crate::sandbox::{Sandbox, THRONG, checkout, finish};

/// Each command, with the lines shown under it.
fn commands(page: &str) -> Vec<(&str, Vec<&str>)> {
    let mut found: Vec<(&str, Vec<&str>)> = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|&line| line != "```") {
            match line.strip_prefix("$ ") {
                Some(command) => found.push((command, Vec::new())),
                None => found.last_mut().expect("a block starts with a command").1.push(line.trim_end()),
            }
        }
    }
    found
}

/// A line `...` stands for any lines.
fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((&"...", rest)) => (0..=printed.len()).any(|skipped| matches(rest, &printed[skipped..])),
        Some((line, rest)) => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

#[test]
fn dots_skip_lines_and_nothing_else_does() {
    assert!(matches(&["a", "...", "d"], &["a", "b", "c", "d"]) && matches(&["..."], &[]));
    assert!(!matches(&["a", "d"], &["a", "b", "d"]) && !matches(&["...", "a"], &["a", "b"]));
}

#[test]
fn the_docs_show_what_the_commands_print() {
    let path = format!("{}:{}", Path::new(THRONG).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let manual = checkout().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let pages = manual.filter(|page| page.extension().is_some_and(|extension| extension == "md"));
    let (mut run, mut faults) = (0, Vec::new());
    for page in pages.chain([checkout().join("README.md")]) {
        let sandbox = Sandbox::with_examples();
        for (command, shown) in commands(&std::fs::read_to_string(&page).unwrap()) {
            let printed =
                finish(sandbox.program("sh").arg("-c").arg(format!("exec 2>&1; {command}")).env("PATH", &path)).out;
            if !matches(&shown, &printed.lines().map(str::trim_end).collect::<Vec<_>>()) {
                faults.push(format!("{} shows other output for\n$ {command}\n{printed}", page.display()));
            }
            run += 1;
        }
    }
    assert!(run > 0 && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_manual_names_every_option() {
    let manual = std::fs::read_to_string(checkout().join("docs/command-line.md")).unwrap();
    for command in ["check", "prove"] {
        let help = Sandbox::new().run(&format!("{command} --help")).out;
        let options =
            help.lines().filter_map(|line| line.trim().split([' ', '[']).next()).filter(|word| word.starts_with("--"));
        let missing: Vec<_> = options.filter(|option| !manual.contains(&format!("`{option}"))).collect();
        assert!(help.contains("--json") && missing.is_empty(), "{missing:?}");
    }
}
