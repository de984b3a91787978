//! An outcome as text. The evidence comes first and the verdict last, where a terminal leaves it in view.

use throng_model::{Proof, Unfinished, Verdict};

use crate::diagnostic::note;
use crate::wording::{grouped, statistics_line, verdict_word};
use crate::{Palette, Report, diagnostics, printable};

impl Report {
    /// The errors and warnings.
    pub fn messages(&self, palette: Palette) -> String {
        diagnostics(&self.model.sources, &self.outcome.diagnostics, palette)
    }

    /// The trace or proof, each property's verdict, the counts, and the verdict on the last line.
    pub fn text(&self, palette: Palette) -> String {
        let outcome = &self.outcome;
        let mut text = String::new();
        if let Some(trace) = self.trace() {
            text += &paragraph(self.trace_lines(trace, palette));
        }
        for reason in outcome.violation.iter().flat_map(|violation| &violation.explanation) {
            text += &note(&self.model.sources, reason, palette);
        }
        if let Some(proof) = &outcome.proof {
            text += &self.proof_text(proof, palette);
        }
        if let Some(Unfinished::OutOfMethod(why)) = &outcome.unfinished
            && (self.model.sources.get(why.span).is_some() || !why.notes.is_empty() || why.help.is_some())
        {
            text += &note(&self.model.sources, why, palette);
        }
        if outcome.properties.len() > 1 && outcome.verdict != Verdict::Error {
            for (name, verdict) in &outcome.properties {
                let word = palette.verdict(*verdict, format!("{:<8}", verdict_word(*verdict)));
                text += &format!("  {word}  {}\n", printable(name));
            }
        }
        if let Some(statistics) = &outcome.statistics {
            text += &(statistics_line(statistics) + "\n");
        }
        let word = palette.verdict(outcome.verdict, verdict_word(outcome.verdict));
        text + &format!("{word}: {}\n", printable(&self.summary()))
    }

    /// The steps that each action generated.
    pub fn coverage_text(&self, palette: Palette) -> String {
        let rows = self.model.actions.iter().zip(&self.outcome.coverage);
        let rows = rows.map(|(action, &steps)| format!("{:>13}  {}", grouped(steps), action.name));
        section("Steps by action", rows, palette)
    }

    fn proof_text(&self, proof: &Proof, palette: Palette) -> String {
        let title = if self.outcome.verdict == Verdict::Holds { "Inductive invariant" } else { "Lemmas found so far" };
        let lemmas = self.lemmas(proof).into_iter().map(|(name, formula)| {
            let lead = if name.is_empty() { String::new() } else { format!("{name}: ") };
            // Later lines keep their columns, which carry meaning in TLA+.
            let line_break = format!("\n  {}", " ".repeat(lead.chars().count()));
            lead + &formula.replace('\n', &line_break)
        });
        section(title, lemmas, palette)
            + &section("Assumptions", proof.assumptions.iter().cloned(), palette)
            + &section("Method", proof.remarks.iter().cloned(), palette)
    }
}

/// Nothing, if there are no rows.
fn section(title: &str, rows: impl Iterator<Item = String>, palette: Palette) -> String {
    let mut lines = vec![palette.strong(title)];
    lines.extend(rows.map(|row| format!("  {}", printable(&row))));
    if lines.len() == 1 { String::new() } else { paragraph(lines) }
}

fn paragraph(lines: Vec<String>) -> String {
    lines.join("\n") + "\n\n"
}
