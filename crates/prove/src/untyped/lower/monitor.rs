//! Each story of a property becomes a problem: the system, with flags that remember how far the story has come.

use throng_model::{Property, PropertyKind};

use super::action::Branch;
use super::story::{Cast, Story, eventually};
use super::{Fault, Lowering};
use crate::logic::{Logic, Role, Sort, Symbol, Term};
use crate::untyped::problem::{Duty, DutyKind, Fair, Hint, Liveness, Problem, terms_of};
use crate::untyped::terms::{assuming, operands, some};
use crate::{Stop, Transition, Update};

/// The state of a story.
struct Monitor {
    flags: Vec<(Symbol, Term)>,
    /// For each part of the story, whether it has begun and still holds.
    active: Vec<Term>,
    often: Term,
    steps: Vec<Term>,
}

/// What all the problems of a model share.
struct Common<'a> {
    init: &'a [Transition],
    steps: &'a [Transition],
    faults: Vec<Fault>,
    hints: Vec<Hint>,
}

type Problems = Result<Vec<Problem>, Stop>;

impl Lowering<'_> {
    /// The problems of each property, and whether the fairness conditions leave all finite runs possible.
    pub fn problems(
        &mut self,
        init: &[Transition],
        steps: &[Transition],
        branches: &[Branch],
    ) -> Result<(Vec<Problems>, bool), Stop> {
        let faults = std::mem::take(&mut self.pass.faults);
        let faults = self
            .apart(|this| {
                this.pass.faults.extend(faults);
                Ok(())
            })?
            .1;
        let common = Common { init, steps, faults, hints: self.hints(branches) };
        let properties = self.model.properties.iter().map(|property| {
            let roots = self.pass.roots.len();
            let problems = match (init, &common.faults[..]) {
                ([], []) => Ok(Vec::new()),
                ([], _) => Err(self.unsupported("an initial condition that either is false or fails to evaluate")),
                _ => self.property(property, &common),
            };
            for root in self.pass.roots.split_off(roots) {
                self.pass.rigid.retain(|symbol| !root.layout.symbols().contains(symbol));
            }
            problems
        });
        let properties = properties.collect();
        Ok((properties, self.is_machine_closed()))
    }

    fn property(&mut self, property: &Property, common: &Common) -> Problems {
        self.span = property.expr.span;
        let mut cast = Cast::default();
        let (mut stories, mut faults) = self.apart(|this| this.stories(&property.expr, &None, false, &mut cast))?;
        if property.kind == PropertyKind::Invariant {
            stories = eventually(stories);
        }
        // The model's faults have to be ruled out even if the property cannot fail.
        if stories.is_empty() {
            stories = eventually(vec![Story { now: Term::FALSE, ..Story::ANY }]);
        }
        let mut fair = Vec::new();
        if !stories.iter().all(Story::is_finite) {
            let (actions, more) = self.apart(Self::fair_actions)?;
            (fair, faults) = (actions, [faults, more].concat());
        }
        faults.extend(common.faults.iter().cloned());
        stories.iter().map(|story| self.problem(story, &cast, common, &faults, &fair)).collect()
    }

    fn problem(
        &mut self,
        story: &Story,
        cast: &Cast,
        common: &Common,
        faults: &[Fault],
        fair: &[Fair],
    ) -> Result<Problem, Stop> {
        let mut monitor =
            Monitor { flags: Vec::new(), active: vec![story.always], often: story.often, steps: Vec::new() };
        monitor.steps.extend(story.step);
        let chain = story.is_finite() && is_chain(story);
        story.later.iter().for_each(|part| monitor.watch(&mut self.logic, part, story.always, chain));
        if !monitor.steps.is_empty() && (!chain || monitor.steps.len() > 1) {
            return Err(self.unsupported("a property that relates a step to later states"));
        }
        let moving = !story.is_finite() || !monitor.flags.is_empty();
        let init = common.init.iter().map(|step| monitor.start(&mut self.logic, step, story.now)).collect();
        let watched = |logic: &mut Logic, steps: &[Transition]| -> Vec<Transition> {
            let changing = steps.iter().filter(|step| !step.updates.is_empty());
            changing.map(|step| monitor.follow(logic, step, story.always, moving)).collect()
        };
        let steps = watched(&mut self.logic, common.steps);
        let fair =
            Vec::from_iter(fair.iter().map(|it| Fair { steps: watched(&mut self.logic, &it.steps), ..it.clone() }));
        let mut rules = self.rules(init, steps);
        rules.state.extend(monitor.flags.iter().map(|(flag, _)| *flag));

        let reached = self.logic.and(monitor.active.iter().copied());
        let told = Vec::from_iter([reached, story.now, monitor.often].into_iter().chain(monitor.steps.iter().copied()));
        let is_stray = |&symbol: &Symbol| rules.is_input(symbol) && self.logic[symbol].role == Role::Rigid;
        if self.logic.symbols_in(told.iter().copied()).iter().any(is_stray) {
            return Err(self.unsupported("`CHOOSE` among processes, by a condition on the state, in a property"));
        }
        let (mut duties, mut hints, mut liveness) = (Vec::new(), Vec::new(), None);
        if !story.is_finite() {
            liveness = Some(Liveness { pending: reached, often: monitor.often, fair });
        } else if let [step] = monitor.steps[..] {
            let bad = self.logic.and([reached, step]);
            duties.push(Duty { kind: DutyKind::Property, bad, steps: Some(rules.steps.clone()) });
        } else {
            duties.push(Duty { kind: DutyKind::Property, bad: reached, steps: None });
            let safe = self.logic.not(reached);
            let parts = operands(&mut self.logic, safe, true);
            let source = cast.probes.iter().find(|probe| probe.formula == safe).map(|probe| &probe.expr);
            hints.extend(parts.into_iter().map(|formula| Hint { formula, source: source.cloned(), defines: None }));
        }
        for fault in faults {
            let choices = self.choices_in(&[fault.condition]);
            let bad = self.logic.and([fault.condition, choices]);
            let reads_next =
                self.logic.symbols_in([bad]).iter().any(|&it| matches!(self.logic[it].role, Role::Next { .. }));
            duties.push(Duty { kind: fault.kind, bad, steps: reads_next.then(|| rules.steps.clone()) });
        }
        hints.extend(common.hints.iter().cloned());
        let written = common.steps.iter().flat_map(terms_of);
        Ok(Problem {
            corpus: written.chain(cast.probes.iter().map(|probe| probe.formula)).collect(),
            roots: self.pass.roots.clone(),
            premise: story.now,
            bound: cast.bound.clone(),
            probes: cast.probes.clone(),
            exact: !cast.approximate,
            rules,
            duties,
            liveness,
            hints,
        })
    }
}

fn is_chain(story: &Story) -> bool {
    story.later.len() < 2 && story.later.iter().all(is_chain) && (story.step.is_none() || story.later.is_empty())
}

impl Monitor {
    /// Adds a part that may begin once `ready` holds. The end of a finite `chain` need not be remembered.
    fn watch(&mut self, logic: &mut Logic, story: &Story, ready: Term, chain: bool) {
        let mut begun = logic.and([ready, story.now]);
        let timeless = story.now == Term::TRUE && story.always == Term::TRUE;
        let flag =
            (!(timeless || chain && story.later.is_empty())).then(|| logic.state_symbol("seen", &[], Sort::Bool));
        if let Some(flag) = flag {
            let earlier = logic.apply(flag, &[]);
            begun = logic.or([earlier, begun]);
        }
        let active = logic.and([begun, story.always]);
        self.flags.extend(flag.map(|flag| (flag, active)));
        self.active.push(active);
        self.steps.extend(story.step);
        if self.often == Term::TRUE {
            self.often = story.often;
        }
        story.later.iter().for_each(|part| self.watch(logic, part, active, chain));
    }

    fn start(&self, logic: &mut Logic, step: &Transition, premise: Term) -> Transition {
        let mut step = step.clone();
        let premise = step.after(logic, premise);
        step.guard = logic.and([step.guard, premise]);
        step.updates.extend(self.flags.iter().map(|&(symbol, _)| Update {
            symbol,
            indices: Vec::new(),
            value: Term::FALSE,
        }));
        step
    }

    /// No story tells apart behaviours that differ only in stuttering, so a `moving` step may be made to change the state.
    fn follow(&self, logic: &mut Logic, step: &Transition, always: Term, moving: bool) -> Transition {
        let mut step = step.clone();
        let change = |update: &Update| {
            let indices = logic.vars(&update.indices);
            let old = logic.apply(update.symbol, &indices);
            let differs = logic.differ(old, update.value);
            some(logic, &update.indices, differs)
        };
        let changes = Vec::from_iter(step.updates.iter().filter(|_| moving).map(change));
        let changes = if moving { logic.or(changes) } else { Term::TRUE };
        let changes = assuming(logic, step.guard, changes);
        step.guard = logic.and([step.guard, always, changes]);
        step.updates.extend(self.flags.iter().map(|&(symbol, value)| Update { symbol, indices: Vec::new(), value }));
        step
    }
}
