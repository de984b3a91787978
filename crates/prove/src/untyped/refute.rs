//! Looking for the smallest instance that breaks a property: by bounded search in a SAT solver, which reaches large
//! instances, and by `check`, which reaches long runs and lassos. Only `check` may report a violation.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_eval::{Instance, Settings};
use throng_model::{
    Behaviour, Control, Expr, Kind, Model, Op, Outcome, PropertyKind, Span, State, Value, VariableId, Verdict,
    ViolationKind,
};

use super::concrete::{Decoder, SmallModel, instance_name, small_models};
use super::finite::{Runs, Universe, World, size_lists};
use super::lower::translate;
use super::problem::{DutyKind, Translation};
use crate::Stop;
use crate::logic::Logic;

/// Up to this sum of sizes the bounded search comes first. The next is where it ends.
const SMALL: i64 = 4;
const LARGE: i64 = 10;
/// The conflicts for one question to the SAT solver.
const QUICK: u64 = 4_000;
const THOROUGH: u64 = 60_000;
/// What `check` may spend: to undercut a violation that is already known, to find a first one, and to confirm a run.
const UNDERCUT: Duration = Duration::from_millis(700);
const EXPLORE: Duration = Duration::from_secs(4);
const CONFIRM: Duration = Duration::from_secs(60);

pub struct Refuter<'a> {
    model: &'a Model,
    control: &'a Control,
    /// The instances that `check` has searched completely.
    checked: Vec<String>,
    /// The greatest size up to which no short run breaks a property, with the length of those runs.
    bounded: Option<(i64, usize)>,
    /// Whether the search of a smaller size was cut short.
    gap: bool,
}

impl<'a> Refuter<'a> {
    pub fn new(model: &'a Model, control: &'a Control) -> Refuter<'a> {
        Refuter { model, control, checked: Vec::new(), bounded: None, gap: false }
    }

    /// A violation or an evaluation error.
    pub fn run(&mut self) -> Result<Option<Outcome>, Stop> {
        let (mut logic, translations) = translate(self.model, true, self.control).unwrap_or_default();
        let mut sizes = Vec::new();
        for (at, translation) in translations.iter().enumerate() {
            let sorts = translation.rules.domains.len();
            let largest = if sorts < 2 { LARGE } else { SMALL };
            sizes.extend(size_lists(sorts, largest).into_iter().map(|list| (list.iter().sum(), translation, list, 0)));
            sizes.extend(
                [2, 6, 12]
                    .into_iter()
                    .filter(|_| sorts == 0 && at == 0)
                    .map(|slack| (slack, translation, vec![], slack)),
            );
        }
        sizes.retain(|&(size, ..)| size <= LARGE + 2);
        sizes.sort_by_key(|&(size, ..)| size);
        // Finding a run is much easier than showing that there is none, so all sizes get a quick look first.
        let (mut explored, mut undecided, mut found) = (false, Vec::new(), None);
        for (size, translation, list, slack) in sizes {
            if size > SMALL
                && !std::mem::replace(&mut explored, true)
                && let Some(found) = self.explore(i64::MAX, EXPLORE)?
            {
                return Ok(Some(found));
            }
            let mut complete = true;
            found =
                self.unroll(&mut logic, translation, (&list, slack), QUICK, &mut complete)?.map(|found| (found, size));
            if found.is_some() {
                break;
            }
            undecided.extend((!complete).then_some((translation, list, slack)));
            self.gap |= !complete;
        }
        self.gap = false;
        let conflicts = if found.is_some() { 2 * QUICK } else { THOROUGH };
        for (translation, list, slack) in undecided {
            let mut complete = true;
            if let Some(smaller) = self.unroll(&mut logic, translation, (&list, slack), conflicts, &mut complete)? {
                return Ok(Some(smaller));
            }
            self.gap |= !complete;
        }
        match found {
            Some((found, _)) if explored => Ok(Some(found)),
            Some((found, size)) => Ok(self.explore(size, UNDERCUT)?.or(Some(found))),
            None if explored => Ok(None),
            None => self.explore(i64::MAX, EXPLORE),
        }
    }

    /// What has been ruled out so far.
    pub fn remarks(&self) -> Vec<String> {
        let checked = self.checked.last().map(|last| match self.checked.len() {
            1 => format!("`check` finds no violation for {last}"),
            count => format!("`check` finds no violation in the {count} smallest instances, up to {last}"),
        });
        let bounded = self.bounded.map(|(size, steps)| {
            format!("no run of up to {steps} steps breaks a safety property while the sets have {size} members or fewer in all")
        });
        checked.into_iter().chain(bounded).collect()
    }

    /// `complete` is cleared if a search is cut short.
    fn unroll(
        &mut self,
        logic: &mut Logic,
        translation: &Translation,
        (sizes, slack): (&[i64], i64),
        conflicts: u64,
        complete: &mut bool,
    ) -> Result<Option<Outcome>, Stop> {
        let depth = (2 * sizes.iter().max().unwrap_or(&slack) + 8).min(24) as usize;
        let mut searched = false;
        for (at, problems) in translation.properties.iter().enumerate() {
            let closed = translation.machine_closed || self.model.properties[at].kind == PropertyKind::Invariant;
            let finite = |problems: &&Vec<_>| closed && problems.iter().all(super::problem::Problem::is_finite);
            let Some(problems) = problems.as_ref().ok().filter(finite) else { continue };
            for problem in problems {
                let universe = Rc::new(Universe::new(logic, &problem.rules, sizes, slack));
                let mut runs = Runs::new(logic, &problem.rules, universe, depth);
                for duty in problem.duties.iter().filter(|duty| !matches!(duty.kind, DutyKind::Misfit(_))) {
                    let is_fault = duty.kind != DutyKind::Property;
                    let answer = runs.find(logic, duty, if is_fault { QUICK / 4 } else { conflicts }, self.control)?;
                    *complete &= is_fault || matches!(answer, Some(None));
                    let Some(Some(run)) = answer else { continue };
                    let run = runs.least(logic, &problem.rules, duty, QUICK / 2, self.control)?.unwrap_or(run);
                    if let Some(outcome) =
                        self.confirm(&Decoder { model: self.model, logic, translation }, at, &run, is_fault)
                    {
                        return Ok(Some(outcome));
                    }
                }
                searched = true;
            }
        }
        if searched && *complete && !self.gap && !sizes.is_empty() {
            self.bounded = Some((sizes.iter().sum(), self.bounded.map_or(depth, |(_, least)| least.min(depth))));
        }
        Ok(None)
    }

    /// Has `check` search the model, cut down to this run. A fault may lie in any step from its last state.
    fn confirm(&self, decoder: &Decoder, property: usize, run: &[World], is_fault: bool) -> Option<Outcome> {
        let states = run.iter().map(|world| decoder.state(world)).collect::<Option<Vec<_>>>()?;
        let model = decoder.instance(&run[0])?;
        let Behaviour { init, next, .. } = model.behaviour.clone()?;
        let all = |parts: Vec<Expr>| Expr::all(parts, Span::NONE);
        let steps = states.windows(2).map(|pair| all(vec![is(&pair[0], false), is(&pair[1], true), next.clone()]));
        let onwards = states.last().filter(|_| is_fault).map(|last| all(vec![is(last, false), next.clone()]));
        let (init, next) = (all(vec![is(&states[0], false), init]), Expr::any(steps.chain(onwards), Span::NONE));
        let behaviour = Some(Behaviour { init, next, fairness: Vec::new() });
        let cut = Model { behaviour, properties: vec![model.properties[property].clone()], ..model.clone() };

        let mut outcome = self.check(cut, &decoder.parameters(&run[0]), Instant::now() + CONFIRM).ok()?;
        if let Some(violation) = outcome.violation.as_mut().filter(|_| !is_fault) {
            let mut trace =
                throng_explore::replay(&Instance::new(model, Settings::default()).ok()?, &states, None).ok()?;
            // The cut model may fail earlier, if the solver ran out of time for the shortest run.
            trace.steps.truncate(violation.trace.steps.len());
            violation.trace = trace;
        }
        let verdict = |(at, it): (usize, &throng_model::Property)| {
            (it.name.clone(), if at == property { outcome.verdict } else { Verdict::Unknown })
        };
        outcome.properties = self.model.properties.iter().enumerate().map(verdict).collect();
        Some(outcome)
    }

    /// Searches the instances whose sizes add up to less than `below`, smallest first, until the time is up.
    fn explore(&mut self, below: i64, time: Duration) -> Result<Option<Outcome>, Stop> {
        let deadline = Instant::now() + time;
        let small = small_models(self.model, self.control).unwrap_or_default();
        for SmallModel { parameters, model, .. } in small.into_iter().filter(|small| small.size < below) {
            match self.check(model, &parameters, deadline) {
                Ok(found) => return Ok(Some(found)),
                Err(Verdict::Holds) => self.checked.push(instance_name(&parameters)),
                Err(_) => break,
            }
        }
        Stop::poll(self.control).map(|()| None)
    }

    /// The violation or the error that `check` finds, or else its verdict.
    fn check(&self, model: Model, parameters: &[(String, Value)], deadline: Instant) -> Result<Outcome, Verdict> {
        let instance = Arc::new(Instance::new(model, Settings::default()).map_err(|_| Verdict::Error)?);
        let deadline = Some(self.control.deadline.map_or(deadline, |limit| limit.min(deadline)));
        let control = Control { deadline, progress: Arc::new(|_| ()), ..self.control.clone() };
        let found = throng_explore::check(&instance, &throng_explore::Options::default(), &control);
        let mut outcome = Outcome { verdict: found.verdict, ..Outcome::default() };
        match (found.verdict, found.violation) {
            (Verdict::Violated, Some(mut violation)) if violation.kind != ViolationKind::Assumption => {
                violation.parameters = parameters.to_vec();
                outcome.violation = Some(violation);
            }
            (Verdict::Error, _) if found.error_trace.is_some() => {
                let errors = found.diagnostics.into_iter().filter(|diagnostic| diagnostic.is_error());
                outcome.diagnostics =
                    errors.map(|it| it.note(Span::NONE, format!("for {}", instance_name(parameters)))).collect();
                outcome.error_trace = found.error_trace;
            }
            (verdict, _) => return Err(verdict),
        }
        // What holds of this instance need not hold of all.
        let general = |(name, verdict)| (name, if verdict == Verdict::Holds { Verdict::Unknown } else { verdict });
        Ok(Outcome { properties: found.properties.into_iter().map(general).collect(), ..outcome })
    }
}

/// That the current state, or the next one, is this one.
fn is(state: &State, next: bool) -> Expr {
    let equation = |(at, value): (usize, &Value)| {
        let variable = Expr::new(Kind::Variable(VariableId(at as u32)), Span::NONE);
        if next { variable.primed() } else { variable }.binary(Op::Equal, Expr::literal(value.clone(), Span::NONE))
    };
    Expr::all(state.iter().enumerate().map(equation), Span::NONE)
}
