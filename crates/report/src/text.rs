//! An outcome as text. The evidence comes first and the verdict last, where a terminal leaves it in view.

use throng_model::{Diagnostic, Formula, Proof, Span, Unfinished, Verdict};

use crate::diagnostic::note;
use crate::wording::{grouped, lemmas_title, statistics_line, verdict_word};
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
        for further in &outcome.further_violations {
            text += &paragraph(self.trace_lines(&further.trace, palette));
            text += &self.notes(&further.explanation, palette);
            text += &(verdict_line(Verdict::Violated, &self.what_fails(further), palette) + "\n");
        }
        if let Some(trace) = self.trace() {
            text += &paragraph(self.trace_lines(trace, palette));
        }
        if let Some(proof) = &outcome.proof {
            text += &section(lemmas_title(outcome.verdict), self.formula_rows(proof, &proof.lemmas), palette);
            text += &section("Ranking", self.formula_rows(proof, &proof.rankings), palette);
            text += &section("Assumptions", &proof.assumptions, palette);
            text += &section("Method", &proof.remarks, palette);
        }
        text += &self.reasons(palette);
        if outcome.properties.len() > 1 && outcome.verdict != Verdict::Error {
            for (name, verdict) in &outcome.properties {
                let word = palette.verdict(*verdict, format!("{:<8}", verdict_word(*verdict)));
                text += &format!("  {word}  {}\n", printable(name));
            }
        }
        if let Some(statistics) = &outcome.statistics {
            text += &(statistics_line(statistics) + "\n");
        }
        text + &verdict_line(outcome.verdict, &self.summary(), palette)
    }

    /// The steps that each action generated.
    pub fn coverage_text(&self, palette: Palette) -> String {
        let rows = self.model.actions.iter().zip(&self.outcome.coverage);
        let rows = rows.map(|(action, &steps)| format!("{:>13}  {}", grouped(steps), action.name));
        section("Steps by action", rows, palette)
    }

    /// Why a property fails, or why the method gave no answer.
    pub(crate) fn reasons(&self, palette: Palette) -> String {
        let says_more = |why: &Diagnostic| why.span != Span::NONE || !why.notes.is_empty() || why.help.is_some();
        match (&self.outcome.violation, &self.outcome.unfinished) {
            (Some(violation), _) => self.notes(&violation.explanation, palette),
            (_, Some(Unfinished::OutOfMethod(why))) if says_more(why) => note(&self.model.sources, why, palette),
            _ => String::new(),
        }
    }

    fn notes(&self, notes: &[Diagnostic], palette: Palette) -> String {
        notes.iter().map(|one| note(&self.model.sources, one, palette)).collect()
    }

    pub(crate) fn formula_rows(&self, proof: &Proof, formulas: &[Formula]) -> Vec<String> {
        let row = |(name, formula): (&str, String)| {
            let lead = if name.is_empty() { String::new() } else { format!("{name}: ") };
            // Later lines keep their columns, which carry meaning in TLA+.
            let line_break = format!("\n{}", " ".repeat(lead.chars().count()));
            lead + &formula.replace('\n', &line_break)
        };
        self.formulas(proof, formulas).into_iter().map(row).collect()
    }
}

fn verdict_line(verdict: Verdict, summary: &str, palette: Palette) -> String {
    format!("{}: {}\n", palette.verdict(verdict, verdict_word(verdict)), printable(summary))
}

/// Nothing, if there are no rows.
fn section(title: &str, rows: impl IntoIterator<Item = impl AsRef<str>>, palette: Palette) -> String {
    let mut lines = vec![palette.strong(title)];
    lines.extend(rows.into_iter().map(|row| format!("  {}", printable(row.as_ref()).replace('\n', "\n  "))));
    if lines.len() == 1 { String::new() } else { paragraph(lines) }
}

fn paragraph(lines: Vec<String>) -> String {
    lines.join("\n") + "\n\n"
}
