//! Notices a PlusCal algorithm, or its translation, that no longer matches the checksum that the translator stored.
//!
//! That of the algorithm is taken of the translator's syntax tree, after it has expanded macros, added labels and
//! renamed what clashes. So the reader here takes the same steps. Where it answers `None`, no warning is given.

mod algorithm;
mod labels;
mod names;
mod reader;
mod statements;
mod text;
mod tokens;
mod tree;

use throng_model::Diagnostic;

use crate::load::Text;

/// Both checksums are CRC-32s, on the line before the translation.
pub fn stale_translation(text: &Text) -> Option<Diagnostic> {
    let (before, after) = text.content.split_once("BEGIN TRANSLATION")?;
    // The translator updates no checksum on a line of another form.
    let start = (before.ends_with("\\* ") && after.trim_start().starts_with('(')).then_some(before.len())?;
    let rest = &text.content[start..];
    let (header, translation) = rest[..rest.find("END TRANSLATION")?].rsplit_once('\n')?.0.split_once('\n')?;
    let is_current = stored(header, "cal)").and_then(|sum| matches_algorithm(sum, &text.content, translation));
    let message = if is_current == Some(false) {
        "the PlusCal algorithm has changed since it was translated, and the old translation is checked"
    } else if stored(header, "(tla")? != crc32fast::hash(translation.replace(['\r', '\n'], "").as_bytes()) {
        "the PlusCal translation does not match its checksum, and is checked as it stands"
    } else {
        return None;
    };
    let warning = Diagnostic::warning("stale-translation", text.span(start, header.trim_end().len()), message);
    Some(warning.help("translate the algorithm again"))
}

/// `\in STRING` in the place of a checksum turns its check off.
fn stored(header: &str, name: &str) -> Option<u32> {
    let value = header.split_once(name)?.1.trim_start_matches(['+', ')', ' ']).strip_prefix('=')?;
    u32::from_str_radix(value.split('"').nth(1)?, 16).ok()
}

fn matches_algorithm(stored: u32, text: &str, translation: &str) -> Option<bool> {
    let start = ["--algorithm", "--fair"].into_iter().filter_map(|opening| text.find(opening)).min()?;
    let is_fair = text[start..].starts_with("--fair");
    // Of a fair algorithm, the translator of TLA+ 1.8 sums this word alone.
    if is_fair && stored == crc32fast::hash(b"fair") {
        return Some(true);
    }
    // The indentation of the first line counts, but the comment that it opens must not.
    let line = text[..start].rfind('\n').map_or(0, |end| end + 1);
    let source = text[line..start].replace(|character| character != '\t', " ") + &text[start..];
    let mut budget = Budget(1 << 22);
    let mut algorithm = reader::read(&source, &mut budget)?;
    // Options can give added labels another name, and ask for an older tree.
    let options = text.split_once("PlusCal options").and_then(|(_, rest)| rest.split(')').next()).unwrap_or("");
    if labels::add(&mut algorithm, &mut budget)? && !translation.contains(labels::ROOT) || options.contains("version") {
        return None;
    }
    let tree = tree::print(&algorithm, &mut budget)?;
    // Before 1.8 the tree had no columns. The fairness of unmarked processes can come from the command line.
    let sums = |fairness| [text::checksum(&tree, fairness, false), text::checksum(&tree, fairness, !is_fair)];
    Some(["unfair", "wf", "sf"].into_iter().any(|fairness| sums(fairness).contains(&stored)))
}

/// The work that is left, as macros and calls can multiply a short text.
struct Budget(usize);

impl Budget {
    fn spend(&mut self, amount: usize) -> Option<()> {
        self.0 = self.0.checked_sub(amount + 16)?;
        Some(())
    }
}
