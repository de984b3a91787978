//! What a proof may owe to a model that does less than its author thinks.

use throng_explore::vacuity::{never_enabled, no_initial_state, premises, stuck, vacuous};
use throng_model::{ActionId, Diagnostic, Kind};

use super::search::{Claim, End, Search};
use super::{Task, processes};
use crate::{Stop, Transition};

/// What one question may cost. Beyond that, all of them share a tenth of what the proof did.
const QUESTION_EFFORT: u64 = 150;
const ALWAYS: &str = "for any number of processes";

struct Prober<'a, 'p> {
    search: &'a mut Search<'p>,
    limit: u64,
}

impl Prober<'_, '_> {
    /// If no target of the claim is ever enabled, how far that is known.
    fn never(&mut self, claim: Claim) -> Result<Option<String>, Stop> {
        let budget = self.limit.saturating_sub(self.search.effort()) / 2 + QUESTION_EFFORT;
        Ok(match self.search.prove(&[claim], budget)? {
            End::Proved => Some(ALWAYS.into()),
            End::Reached { .. } => None,
            End::Unproved { .. } => {
                let listed = self.search.sizes_listed();
                (listed > 3).then(|| format!("with up to {}", processes(listed - 1)))
            }
        })
    }
}

impl Task<'_> {
    pub(super) fn vacuity(&self, search: &mut Search) -> Result<Vec<Diagnostic>, Stop> {
        let (model, limit) = (self.lowering.model, search.effort() + search.effort() / 10 + 10 * QUESTION_EFFORT);
        let mut prober = Prober { search, limit };
        let parameters = vec![prober.search.ground.logic.fresh_var("p", self.protocol.sort)];
        if prober
            .never(vec![Transition { parameters, ..Transition::new("some process") }])?
            .is_some_and(|extent| extent == ALWAYS)
        {
            return Ok(vec![no_initial_state(model, "with one process or more")]);
        }
        let (mut warnings, mut dead) = (Vec::new(), 0);
        for (id, action) in (0..).map(ActionId).zip(&model.actions) {
            let cases = self.protocol.transitions.iter().enumerate().filter(|(_, case)| case.action == Some(id));
            let fired = |at: usize| prober.search.samples.tables().any(|table| table.fired.get(at) == Some(&true));
            if !cases.clone().any(|(at, _)| fired(at))
                && let Some(extent) = prober.never(cases.map(|(_, case)| case.clone()).collect())?
            {
                warnings.push(never_enabled(&action.name, action.span, &extent));
                dead += usize::from(extent == ALWAYS);
            }
        }
        if dead == model.actions.len() {
            warnings.insert(0, stuck(model, 0, ALWAYS));
            return Ok(warnings);
        }
        let mut moot = None;
        for premise in premises(model) {
            if moot == Some(premise.property)
                || !premise.probe.contains(&mut |part| matches!(part.kind, Kind::Variable(_)))
            {
                continue;
            }
            let logic = &mut prober.search.ground.logic;
            let never = self.lowering.formula(logic, &premise.probe.clone().negated())?;
            let claim = self.protocol.targets(logic, never);
            if let Some(extent) = prober.never(claim)? {
                warnings.push(vacuous(model, &premise, &extent));
                moot = Some(premise.property);
            }
        }
        Ok(warnings)
    }
}
