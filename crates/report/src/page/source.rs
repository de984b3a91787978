//! The source texts, with each verdict, message and count beside the line that it is about.

use std::collections::BTreeMap;

use throng_model::{Kind, Property, Source, Span};

use super::badge;
use super::markup::{Html, html};
use crate::Report;
use crate::wording::counted;

/// By file and line.
type Marks = BTreeMap<(u32, usize), Mark>;

#[derive(Default)]
struct Mark {
    /// Those of the actions that the line is part of.
    classes: Vec<String>,
    badges: Html,
}

impl Report {
    /// The first file, and each other one that has a mark. That leaves out the library modules.
    pub(super) fn listings(&self) -> Html {
        let marks = self.marks();
        let is_marked = |file| marks.range((file, 0)..(file + 1, 0)).next().is_some();
        let shown = (0..).zip(self.model.sources.iter()).filter(|&(file, _)| file == 0 || is_marked(file));
        html!("<div class=sources>{}</div>", Html::from_iter(shown.map(|(file, source)| listing(file, source, &marks))))
    }

    fn marks(&self) -> Marks {
        let (model, outcome) = (&self.model, &self.outcome);
        let mut marks = Marks::new();
        let lines = |span: Span| {
            let numbers =
                model.sources.get(span).map(|source| source.line_column(span.start).0..=source.line_column(span.end).0);
            numbers.into_iter().flatten().map(move |line| (span.file, line))
        };
        for (index, action) in model.actions.iter().enumerate() {
            lines(action.span).for_each(|line| marks.entry(line).or_default().classes.push(format!("a{index}")));
        }
        let mut add = |span: Span, badge: Html| {
            if let Some(line) = lines(span).next() {
                marks.entry(line).or_default().badges.push(badge);
            }
        };
        for (action, &steps) in model.actions.iter().zip(&outcome.coverage) {
            add(
                action.span,
                html!("<span class=\"badge count\" title=\"{}\">{}</span>", action.name, counted(steps, "step")),
            );
        }
        for (name, verdict) in &outcome.properties {
            if let Some(property) = model.properties.iter().find(|property| property.name == *name) {
                add(self.place(property), badge(*verdict));
            }
        }
        for one in &outcome.diagnostics {
            let class = if one.is_error() { "error" } else { "unknown" };
            add(one.span, html!("<span class=\"badge message {}\">{}</span>", class, one.message));
        }
        marks
    }

    /// Where a property is defined, rather than where it is named.
    fn place(&self, property: &Property) -> Span {
        match property.expr.kind {
            Kind::Call(definition, _) => self.model[definition].span,
            _ => property.expr.span,
        }
    }
}

fn listing(file: u32, source: &Source, marks: &Marks) -> Html {
    let lines = (1..).zip(source.text.lines()).map(|(number, line)| {
        let Some(mark) = marks.get(&(file, number)) else { return html!("<li>{}</li>", line) };
        html!("<li class=\"{}\">{}{}</li>", mark.classes.join(" "), line, mark.badges)
    });
    html!("<details open><summary>{}</summary><ol>{}</ol></details>\n", source.name, Html::from_iter(lines))
}
