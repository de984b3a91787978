//! A run as text: the first state whole, then only what each step changes.

use throng_model::{Trace, Value};

use crate::change::{Change, Effect, LONGEST_PATH, cell_path, changes};
use crate::{Palette, Report, printable};

/// A value that would make a longer line is split into its cells or members.
const WIDTH: usize = 100;

impl Report {
    pub(crate) fn trace_lines(&self, trace: &Trace, palette: Palette) -> Vec<String> {
        let steps = (0..trace.steps.len()).flat_map(|index| self.step_lines(trace, index, palette));
        steps.chain(self.loop_line(trace).map(|line| palette.strong(printable(&line)))).collect()
    }

    pub(crate) fn step_lines(&self, trace: &Trace, index: usize, palette: Palette) -> Vec<String> {
        let mut title = palette.strong(format!("State {}: {}", index + 1, printable(&self.step_title(trace, index))));
        if trace.loops_to == Some(index) && index + 1 < trace.steps.len() {
            title += &palette.faint("  (the loop starts here)");
        }
        let mut lines = vec![title];
        let before = index.checked_sub(1).map(|earlier| &trace.steps[earlier].state);
        for (variable, (name, value)) in trace.variables.iter().zip(&trace.steps[index].state).enumerate() {
            match before.and_then(|state| state.get(variable)) {
                None => lines.extend(self.assignment(name, value)),
                Some(old) => {
                    let found = changes(&*self.notation, name, old, value);
                    lines.extend(found.iter().flat_map(|change| self.change_lines(change, palette)));
                }
            }
        }
        if lines.len() == 1 && index > 0 {
            lines.push(palette.faint("  no change"));
        }
        lines
    }

    fn change_lines(&self, Change { path, effect }: &Change, palette: Palette) -> Vec<String> {
        let was = |old| self.notation.value(old);
        let (mut lines, remark) = match effect {
            Effect::Replaced { old, new } => (self.assignment(path, new), format!("was {}", was(old))),
            Effect::KeyAdded(new) => (self.assignment(path, new), "new".to_owned()),
            Effect::KeyRemoved(old) => (vec![printable(&format!("  {path} is gone"))], format!("was {}", was(old))),
            Effect::Gained(members) => return self.value_lines(&format!("{path} gains"), members),
            Effect::Lost(members) => return self.value_lines(&format!("{path} loses"), members),
        };
        if let [line] = lines.as_mut_slice()
            && line.len() + remark.len() <= WIDTH
        {
            *line += &palette.faint(printable(&format!("  ({remark})")));
        }
        lines
    }

    fn assignment(&self, path: &str, value: &Value) -> Vec<String> {
        let lines = self.value_lines(&format!("{path} ="), value);
        match value {
            Value::Function(function)
                if lines[0].len() > WIDTH && path.len() <= LONGEST_PATH && !function.values.is_empty() =>
            {
                let cell = |(key, value)| self.assignment(&cell_path(&*self.notation, path, key), value);
                function.pairs().flat_map(cell).collect()
            }
            _ => lines,
        }
    }

    fn value_lines(&self, lead: &str, value: &Value) -> Vec<String> {
        let line = printable(&format!("  {lead} {}", self.notation.value(value)));
        match value {
            Value::Set(members) if line.len() > WIDTH && members.len() > 1 && line.len() / members.len() > 12 => {
                let rows: Vec<_> =
                    members.iter().map(|member| format!("    {}", self.notation.value(member))).collect();
                vec![printable(&format!("  {lead} {{")), printable(&rows.join(",\n")), "  }".into()]
            }
            _ => vec![line],
        }
    }
}
