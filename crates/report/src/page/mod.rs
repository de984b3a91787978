//! An outcome as one HTML page that needs no network and runs no script.
//!
//! The steps of a trace are radio buttons, so the browser itself moves through them by keyboard.

mod graph;
mod markup;
mod source;
mod steps;
mod table;

use throng_model::{Proof, Verdict};

use crate::wording::{lemmas_title, statistics_line, verdict_word};
use crate::{Palette, Report};
use markup::{Html, html};

/// A larger state graph is left out of the page.
pub const MOST_DRAWN_STATES: usize = 64;

impl Report {
    pub fn html(&self) -> String {
        let verdict = verdict_word(self.outcome.verdict);
        let page = html!(
            "<!doctype html>\n<html lang=en><meta charset=utf-8>\n\
             <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
             <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
             <title>{}: {}</title>\n<style>\n{}</style>\n{}<main><div class=findings>{}</div>{}</main></html>\n",
            self.model.name,
            verdict,
            Html::trusted(include_str!("page.css")),
            self.header(),
            self.findings(),
            self.listings(),
        );
        page.into_string()
    }

    fn header(&self) -> Html {
        let outcome = &self.outcome;
        let properties =
            outcome.properties.iter().map(|(name, verdict)| html!("<li>{} {}</li>", badge(*verdict), name));
        html!(
            "<header><h1>{} {}</h1><p>{}</p><p class=faint>{}</p><ul>{}</ul></header>\n",
            badge(outcome.verdict),
            self.model.name,
            self.summary(),
            outcome.statistics.as_ref().map(statistics_line).unwrap_or_default(),
            Html::from_iter(properties),
        )
    }

    fn findings(&self) -> Html {
        let outcome = &self.outcome;
        let graph = outcome.graph.as_ref().filter(|graph| (1..=MOST_DRAWN_STATES).contains(&graph.states.len()));
        let parts = [
            self.trace().map(|trace| section("Trace", self.steps(trace))),
            preformatted("Why", &self.reasons(Palette::Plain)),
            preformatted("Messages", &self.messages(Palette::Plain)),
            outcome.proof.as_ref().map(|proof| self.proof_sections(proof)),
            graph.map(|graph| section("State graph", self.drawing(graph))),
        ];
        parts.into_iter().flatten().collect()
    }

    fn proof_sections(&self, proof: &Proof) -> Html {
        let list = |title, rows: &[String]| {
            let items = rows.iter().map(|row| html!("<li>{}</li>", row));
            (!rows.is_empty()).then(|| section(title, html!("<ul>{}</ul>", Html::from_iter(items))))
        };
        let formulas = |title, all| preformatted(title, &self.formula_rows(proof, all).join("\n"));
        let parts = [
            formulas(lemmas_title(self.outcome.verdict), &proof.lemmas),
            formulas("Ranking", &proof.rankings),
            list("Assumptions", &proof.assumptions),
            list("Method", &proof.remarks),
        ];
        parts.into_iter().flatten().collect()
    }
}

fn badge(verdict: Verdict) -> Html {
    html!("<span class=\"badge {0}\">{0}</span>", verdict_word(verdict))
}

fn section(title: &str, body: Html) -> Html {
    html!("<section><h2>{}</h2>{}</section>\n", title, body)
}

fn preformatted(title: &str, text: &str) -> Option<Html> {
    (!text.is_empty()).then(|| section(title, html!("<pre>{}</pre>", text.trim_end())))
}
