//! The source texts, with each verdict, message and count beside the line that it is about.

use std::collections::BTreeMap;

use throng_model::{Kind, Property, Source, Span};

use super::badge;
use super::markup::{Html, html};
use crate::Report;
use crate::wording::counted;

/// By file and line.
type Marks = BTreeMap<(u32, usize), Vec<Mark>>;

struct Mark {
    /// For the whole line.
    class: String,
    tag: Html,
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
        let mut add = |span: Span, class: String, tag: Html| {
            if let Some(source) = model.sources.get(span) {
                marks.entry((span.file, source.line_column(span.start).0)).or_default().push(Mark { class, tag });
            }
        };
        for (index, action) in model.actions.iter().enumerate() {
            let tag = outcome
                .coverage
                .get(index)
                .map(|&steps| html!("<span class=\"badge count\">{}</span>", counted(steps, "step")));
            add(action.span, format!("a{index}"), tag.unwrap_or_default());
        }
        for (name, verdict) in &outcome.properties {
            if let Some(property) = model.properties.iter().find(|property| property.name == *name) {
                add(self.place(property), String::new(), badge(*verdict));
            }
        }
        for one in &outcome.diagnostics {
            let class = if one.is_error() { "error" } else { "unknown" };
            add(one.span, String::new(), html!("<span class=\"badge message {}\">{}</span>", class, one.message));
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
        let own = marks.get(&(file, number)).map_or(&[][..], Vec::as_slice);
        let classes: Vec<_> = own.iter().map(|mark| mark.class.as_str()).collect();
        let tags = own.iter().map(|mark| html!(" {}", mark.tag));
        html!("<li class=\"{}\">{}{}</li>", classes.join(" "), line, Html::from_iter(tags))
    });
    html!("<details open><summary>{}</summary><ol>{}</ol></details>\n", source.name, Html::from_iter(lines))
}
