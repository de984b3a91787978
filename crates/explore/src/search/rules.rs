//! What a search looks for.

use throng_eval::Instance;
use throng_model::Control;

use crate::incident::Cause;
use crate::plan::{Plan, Scope};

/// How one search differs from another.
#[derive(Clone, Copy, Default)]
pub struct Wishes {
    pub keep_going: bool,
    pub discoveries: bool,
    pub edges: bool,
    /// Tell states apart by the machine's keys, if it has any.
    pub keys: bool,
    /// Give up as soon as there are more states.
    pub most_states: Option<usize>,
    /// This is one host of a cluster.
    pub is_spread: bool,
}

/// What the threads read while they work.
pub struct Rules<'a> {
    pub instance: &'a Instance,
    pub plan: &'a Plan,
    pub control: &'a Control,
    pub wishes: Wishes,
    /// For each scope, the checks that have not failed yet.
    active: [Vec<usize>; 3],
    pub check_deadlock: bool,
}

impl<'a> Rules<'a> {
    pub fn new(instance: &'a Instance, plan: &'a Plan, control: &'a Control, wishes: Wishes) -> Self {
        let active = [Scope::State, Scope::Initial, Scope::Step].map(|scope| plan.checks_of(scope));
        Rules { instance, plan, control, wishes, active, check_deadlock: plan.check_deadlock }
    }

    #[inline]
    pub fn active(&self, scope: Scope) -> &[usize] {
        &self.active[scope as usize]
    }

    /// Whether each step from this level needs a look, be its state new or not.
    #[inline]
    pub fn screens_steps(&self, level: u64) -> bool {
        let scope = if level == 0 { Scope::Initial } else { Scope::Step };
        self.plan.constraint.is_some() || self.plan.action_constraint.is_some() || !self.active(scope).is_empty()
    }

    /// Whether a step can matter even though an earlier one of its level has led to the same state.
    #[inline]
    pub fn minds_each_step(&self) -> bool {
        self.plan.effects.any || self.plan.action_constraint.is_some() || !self.active(Scope::Step).is_empty()
    }

    /// Stops looking for a cause. False if that had already been done.
    pub fn retire(&mut self, cause: &Cause) -> bool {
        match cause {
            Cause::Check(check, _) => {
                let active = &mut self.active[self.plan.checks[*check].scope as usize];
                active.extract_if(.., |other| other == check).count() > 0
            }
            Cause::Deadlock => std::mem::take(&mut self.check_deadlock),
            Cause::Error(_) => true,
        }
    }
}
