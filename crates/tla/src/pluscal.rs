//! Notices a PlusCal translation that no longer matches its checksum.

use throng_model::Diagnostic;

use crate::load::Text;

/// The translator stores the CRC-32 of the lines that it wrote on the line before them.
pub fn stale_translation(text: &Text) -> Option<Diagnostic> {
    let start = text.content.find("BEGIN TRANSLATION")?;
    let mut lines = text.content[start..].lines();
    let header = lines.next()?;
    let (_, stored) = header.split_once("sum(tla")?;
    let stored = stored.split_once(')')?.1.trim_start().strip_prefix('=')?.split('"').nth(1)?;
    let mut checksum = crc32fast::Hasher::new();
    lines.take_while(|line| !line.contains("END TRANSLATION")).for_each(|line| checksum.update(line.as_bytes()));
    (u32::from_str_radix(stored, 16) != Ok(checksum.finalize())).then(|| {
        let message = "the PlusCal translation does not match its checksum, and is checked as it stands";
        Diagnostic::warning("stale-translation", text.span(start, header.len()), message)
            .help("translate the algorithm again")
    })
}
