//! What a proof may owe to a model that does less than its author thinks.

use throng_explore::vacuity::no_initial_state;
use throng_model::{ActionId, Diagnostic, Expr};

use super::Task;
use super::search::{Claim, End, Search};
use crate::Transition;
use crate::vacuity::{Event, Knowledge, warnings};

/// What one question may cost. Beyond that, all of them share a tenth of what the proof did.
const QUESTION_EFFORT: u64 = 150;

struct Prober<'a, 'p> {
    task: &'a Task<'a>,
    search: &'a mut Search<'p>,
    limit: u64,
}

impl Task<'_> {
    pub(super) fn vacuity(&self, search: &mut Search) -> Vec<Diagnostic> {
        let (model, limit) = (self.lowering.model, search.effort() + search.effort() / 10 + 10 * QUESTION_EFFORT);
        let mut prober = Prober { task: self, search, limit };
        let parameters = vec![prober.search.ground.logic.fresh_var("p", self.protocol.sort)];
        if prober.enabled(vec![Transition { parameters, ..Transition::new("some process") }]) == Knowledge::Never {
            return vec![no_initial_state(model, "with one process or more")];
        }
        let taken = Vec::from_iter((0..model.actions.len() as u32).map(|id| prober.taken(ActionId(id))));
        let is_stuck = taken.iter().all(|&known| known == Knowledge::Never);
        let mut know = |event: &Event| match event {
            Event::Steps(1) if is_stuck => Knowledge::Never,
            Event::Action(id) => taken[id.index()],
            // Without any step, it is no news that a premise is not reached.
            Event::Premise(_, premise) if !is_stuck => prober.reached(&premise.probe),
            _ => Knowledge::Unknown,
        };
        warnings(model, [], |events| events.iter().map(&mut know).collect())
    }
}

impl Prober<'_, '_> {
    /// Whether a target of the claim is ever enabled. The proof stands even if there is no time left for this.
    fn enabled(&mut self, claim: Claim) -> Knowledge {
        let budget = self.limit.saturating_sub(self.search.effort()) / 2 + QUESTION_EFFORT;
        match self.search.prove(&[claim], budget) {
            Ok(End::Proved) => Knowledge::Never,
            Ok(End::Reached { .. }) => Knowledge::Happens,
            _ => Knowledge::Unknown,
        }
    }

    fn taken(&mut self, action: ActionId) -> Knowledge {
        let cases = self.task.protocol.transitions.iter().enumerate().filter(|(_, case)| case.action == Some(action));
        let fired = |at: usize| self.search.samples.tables().any(|table| table.fired.get(at) == Some(&true));
        if cases.clone().any(|(at, _)| fired(at)) {
            return Knowledge::Happens;
        }
        self.enabled(cases.map(|(_, case)| case.clone()).collect())
    }

    fn reached(&mut self, predicate: &Expr) -> Knowledge {
        let logic = &mut self.search.ground.logic;
        let Ok(never) = self.task.lowering.formula(logic, &predicate.clone().negated()) else {
            return Knowledge::Unknown;
        };
        let claim = self.task.protocol.targets(logic, never);
        self.enabled(claim)
    }
}
