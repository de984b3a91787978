//! Progress, counts and coverage.

use std::time::Duration;

use throng_model::{Kind, Model, Outcome, Statistics};

use super::{Transcript, location, now};
use crate::grouped;

impl Transcript {
    pub(super) fn initial_states(&mut self, Statistics { initial, .. }: Statistics) {
        if !std::mem::replace(&mut self.has_initial_states, true) {
            self.say(2189, "Computing initial states...");
            let states = if initial == 1 { "state" } else { "states" };
            self.say(
                2190,
                &format!("Finished computing initial states: {initial} distinct {states} generated at {}.", now()),
            );
        }
    }

    pub fn progress(&mut self, statistics: Statistics, elapsed: Duration) {
        self.initial_states(statistics);
        let Statistics { generated, distinct, queued, depth, runs, .. } = statistics;
        let rate = |count: u64| grouped((count as f64 * 60.0 / elapsed.as_secs_f64().max(0.001)) as u64);
        match self.style.simulation {
            Some(_) if self.style.tool => self.say(2209, &format!(
                "Progress({runs}) at {}: {generated} states generated, -1 distinct states found, -1 states left on queue.",
                now()
            )),
            Some(_) => self.say(2209, &format!("Progress: {generated} states checked, {runs} traces generated")),
            None => {
                let generated = format!("{} states generated ({} s/min)", grouped(generated), rate(generated));
                let distinct = format!("{} distinct states found ({} ds/min)", grouped(distinct), rate(distinct));
                let queued = format!("{} states left on queue", grouped(queued));
                self.say(2200, &format!("Progress({depth}) at {}: {generated}, {distinct}, {queued}.", now()));
            }
        }
    }

    pub(super) fn statistics(&mut self, model: &Model, outcome: &Outcome, elapsed: Duration) {
        let Some(statistics @ Statistics { generated, distinct, queued, depth, .. }) = outcome.statistics else {
            return;
        };
        if self.style.coverage {
            self.coverage(model, outcome, statistics.initial);
        }
        if self.style.tool {
            self.progress(statistics, elapsed);
        }
        if let Some(seed) = self.style.simulation {
            return self.say(
                2210,
                &format!("The number of states generated: {generated}\nSimulation using seed {seed} and aril 0"),
            );
        }
        self.say(
            2199,
            &format!("{generated} states generated, {distinct} distinct states found, {queued} states left on queue."),
        );
        self.say(2194, &format!("The depth of the complete state graph search is {depth}."));
    }

    /// One line for each action: the states that it found first, and the steps that it generated.
    fn coverage(&mut self, model: &Model, outcome: &Outcome, initial: u64) {
        self.say(2201, &format!("The coverage statistics at {}", now()));
        if let Some(init) = model.behaviour.as_ref().map(|behaviour| &behaviour.init) {
            let (name, span) = match init.kind {
                Kind::Call(id, _) => (&*model[id].name, model[id].span),
                _ => ("Init", init.span),
            };
            self.say(2773, &format!("<{name} {}>: {initial}:{initial}", location(&model.sources, span)));
        }
        for (index, action) in model.actions.iter().enumerate() {
            let count = |counts: &[u64]| counts.get(index).copied().unwrap_or(0);
            let definition = model.definitions.iter().rfind(|definition| definition.name == action.name);
            let mut place = location(&model.sources, definition.map_or(action.span, |definition| definition.span));
            if model.actions.iter().filter(|other| other.name == action.name).count() > 1
                && let Some(source) = model.sources.get(action.span)
            {
                let (first, last) = (source.line_column(action.span.start), source.line_column(action.span.end));
                place += &format!(" ({} {} {} {})", first.0, first.1, last.0, last.1.saturating_sub(1));
            }
            self.say(
                2772,
                &format!("<{} {place}>: {}:{}", action.name, count(&outcome.discoveries), count(&outcome.coverage)),
            );
        }
        self.say(2202, "End of statistics.");
    }
}
