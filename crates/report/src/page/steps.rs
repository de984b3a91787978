//! A trace as a table of processes against steps, with a panel for the chosen step.

use std::ops::Range;

use throng_model::Trace;

use super::markup::{Html, html};
use super::table::{Group, Row, groups};
use crate::{Palette, Report};

/// Of a longer trace, only the end is shown.
const MOST_STATES: usize = 300;

impl Report {
    pub(super) fn steps(&self, trace: &Trace) -> Html {
        let count = trace.steps.len();
        let shown = count.saturating_sub(MOST_STATES)..count;
        let cut = (shown.start > 0).then(|| format!("The first {} states are left out.", shown.start));
        let remarks = cut.into_iter().chain(self.loop_line(trace).map(|line| line + "."));
        html!(
            "<style>{}</style><p class=faint>The arrow keys move through the states. {}</p>\n\
             <div class=scroll><table class=trace><thead><tr><td colspan=2></td>{}</tr></thead>\n{}</table></div>\n{}",
            Html::from_iter(shown.clone().map(|index| self.selection_style(trace, index))),
            remarks.collect::<Vec<_>>().join(" "),
            Html::from_iter(shown.clone().map(|index| self.column_head(trace, index, index == shown.start))),
            Html::from_iter(groups(trace, &*self.notation).iter().map(|group| self.group(group, &shown))),
            Html::from_iter(shown.map(|index| self.panel(trace, index))),
        )
    }

    /// Whatever has the class of a state, or of its action, stands out while that state is chosen.
    fn selection_style(&self, trace: &Trace, index: usize) -> Html {
        let action = trace.steps[index].label.as_ref().map(|label| html!(", .a{}", label.action.index()));
        html!(
            "body:has(#s{0}:checked) :is(.s{0}{1}) {{ --chosen: var(--choice); --panel: block }}\n",
            index,
            action.unwrap_or_default()
        )
    }

    fn column_head(&self, trace: &Trace, index: usize, is_first: bool) -> Html {
        html!(
            "<th scope=col class=\"s{0}{1}\"><label><input type=radio name=state id=s{0}{2}> {3}<br>{4}</label></th>",
            index,
            if trace.loops_to.is_some_and(|start| index >= start) { " loop" } else { "" },
            if is_first { " checked autofocus" } else { "" },
            index + 1,
            self.step_title(trace, index),
        )
    }

    fn group(&self, group: &Group, shown: &Range<usize>) -> Html {
        let title = group.process.map(|process| self.notation.value(process)).unwrap_or_default();
        let mut head = html!("<th scope=rowgroup rowspan={}>{}</th>", group.rows.len(), title);
        let rows = group.rows.iter().map(|row| {
            let cells = shown.clone().map(|index| self.cell(row, index));
            html!("<tr>{}<th scope=row>{}</th>{}</tr>\n", std::mem::take(&mut head), row.name, Html::from_iter(cells))
        });
        html!("<tbody>{}</tbody>", Html::from_iter(rows))
    }

    fn cell(&self, row: &Row, index: usize) -> Html {
        let text = row.values.get(index).map(|value| self.notation.value(value)).unwrap_or_default();
        if index > 0 && row.values.get(index) != row.values.get(index - 1) {
            html!("<td class=s{}><mark>{}</mark></td>", index, text)
        } else {
            html!("<td class=s{}>{}</td>", index, text)
        }
    }

    fn panel(&self, trace: &Trace, index: usize) -> Html {
        html!("<pre class=\"panel s{}\">{}</pre>\n", index, self.step_lines(trace, index, Palette::Plain).join("\n"))
    }
}
