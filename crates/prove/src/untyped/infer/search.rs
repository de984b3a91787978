//! Finding an inductive invariant in one language.
//!
//! A state from which a duty is broken is excluded by the cheapest clause that holds of all samples, and that clause
//! must then be preserved in turn. If no clause excludes the state, then as far as the language can tell it is
//! reachable: its successor joins the samples, and the lemmas that it refutes are dropped.

use throng_model::Control;

use super::language::Language;
use super::samples::Samples;
use crate::Stop;
use crate::logic::{Logic, Term};
use crate::untyped::finite::{Evaluator, Verdict, World};
use crate::untyped::obligations::{Argument, Drafter, preservation, reads_state};
use crate::untyped::problem::{Duty, DutyKind};

pub enum Failure {
    /// A run of a finite instance breaks the duty at this place.
    Broken(usize),
    /// No clause excludes a state, with the next one, that breaks the duty at this place.
    Inexpressible(usize, World, Option<World>),
    /// It is inductive on the finite instances, but could not be shown to be in general.
    NotGeneral,
    OutOfSteps,
    NoRanking,
}

impl Failure {
    pub fn duty(&self) -> Option<usize> {
        if let Failure::Broken(at) | Failure::Inexpressible(at, ..) = *self { Some(at) } else { None }
    }
}

/// A duty of the problem, or the duty to preserve a lemma.
struct Goal {
    duty: Duty,
    lemma: Option<Term>,
    dropped: bool,
    /// The lemmas that it was shown from, on the first `checked` instances.
    support: Vec<usize>,
    checked: usize,
    /// The instances in which a refuting run was looked for.
    probed: Vec<usize>,
}

pub struct Search<'a, 'b> {
    pub logic: &'a mut Logic,
    pub samples: &'a mut Samples<'b>,
    pub drafter: &'a mut Drafter,
    pub control: &'a Control,
    pub language: Language,
    /// Those that no sample refutes.
    pub hints: Vec<Term>,
    pub steps_left: usize,
    pub largest_size: i64,
    state: Progress,
}

#[derive(Default)]
struct Progress {
    goals: Vec<Goal>,
    /// The places of the current duties among the goals.
    duties: Vec<usize>,
    /// How many of the samples the language has seen, and how many of the instances are in use.
    absorbed: usize,
    instances: usize,
    refuted: Option<(usize, World)>,
}

impl<'a, 'b> Search<'a, 'b> {
    pub fn new(
        logic: &'a mut Logic,
        samples: &'a mut Samples<'b>,
        drafter: &'a mut Drafter,
        control: &'a Control,
        language: Language,
        hints: Vec<Term>,
    ) -> Search<'a, 'b> {
        let state = Progress { instances: (samples.usual() + 1).min(samples.instances.len()), ..Progress::default() };
        Search { logic, samples, drafter, control, language, hints, steps_left: 0, largest_size: 0, state }
    }

    /// The lemmas stay for the next call.
    pub fn run(&mut self, duties: &[Duty]) -> Result<Result<Argument, Failure>, Stop> {
        self.state.duties = duties.iter().map(|duty| self.add_goal(duty.clone(), None)).collect();
        self.state.refuted = None;
        loop {
            if let Some((duty, world)) = self.state.refuted.take() {
                return Ok(Err(Failure::Inexpressible(duty, world, None)));
            }
            self.absorb();
            if let Some((duty, _)) = self.state.refuted.take() {
                return Ok(Err(Failure::Broken(duty)));
            }
            let needed = self.needed();
            let open = needed.iter().copied().filter(|&goal| self.state.goals[goal].checked < self.state.instances);
            let failure = match open.min_by_key(|&goal| self.state.goals[goal].checked) {
                _ if self.steps_left == 0 => Some(Failure::OutOfSteps),
                Some(goal) => self.advance(goal, &needed)?,
                None if self.generalise(&needed)? => return Ok(Ok(self.argument())),
                None => (!self.enlarge()?).then_some(Failure::NotGeneral),
            };
            if let Some(failure) = failure {
                return Ok(Err(failure));
            }
        }
    }

    /// The lemmas that something rests on, and that no sample has refuted.
    pub fn candidates(&mut self) -> Vec<Term> {
        let needed = self.needed();
        self.lemmas(&needed)
    }

    fn add_goal(&mut self, duty: Duty, lemma: Option<Term>) -> usize {
        self.state.goals.push(Goal {
            duty,
            lemma,
            dropped: false,
            support: Vec::new(),
            checked: 0,
            probed: Vec::new(),
        });
        self.state.goals.len() - 1
    }

    fn absorb(&mut self) {
        while let Some(world) = self.samples.worlds.get(self.state.absorbed).cloned() {
            self.state.absorbed += 1;
            self.accept(&world);
        }
    }

    /// Every lemma has to hold in this world.
    fn accept(&mut self, world: &World) {
        self.language.add(self.logic, world);
        let mut evaluator = Evaluator::new(self.logic, world);
        self.hints.retain(|&hint| evaluator.holds(hint));
        for goal in self.state.goals.iter_mut().filter(|goal| !goal.dropped) {
            goal.dropped = goal.lemma.is_some_and(|lemma| !evaluator.holds(lemma));
        }
        for (place, &goal) in self.state.duties.iter().enumerate() {
            let duty = &self.state.goals[goal].duty;
            if matches!(duty.kind, DutyKind::Property | DutyKind::Stuck)
                && duty.steps.is_none()
                && evaluator.holds(duty.bad)
            {
                self.state.refuted = Some((place, world.clone()));
            }
        }
    }

    /// The duties, and the lemmas that they rest on. A goal that rested on a dropped lemma starts again.
    fn needed(&mut self) -> Vec<usize> {
        let (goals, mut needed, mut next) = (&mut self.state.goals, self.state.duties.clone(), 0);
        while let Some(&goal) = needed.get(next) {
            if goals[goal].support.iter().any(|&lemma| goals[lemma].dropped) {
                (goals[goal].support, goals[goal].checked) = (Vec::new(), 0);
            }
            let new = Vec::from_iter(goals[goal].support.iter().copied().filter(|lemma| !needed.contains(lemma)));
            needed.extend(new);
            next += 1;
        }
        needed
    }

    fn lemmas(&self, goals: &[usize]) -> Vec<Term> {
        goals.iter().filter_map(|&goal| self.state.goals[goal].lemma).collect()
    }

    /// Checks the goal on its next instance, and learns from a failure.
    fn advance(&mut self, at: usize, needed: &[usize]) -> Result<Option<Failure>, Stop> {
        let goals = &self.state.goals;
        let (duty, place, own) = (goals[at].duty.clone(), goals[at].checked, goals[at].lemma);
        if let Some(lemma) = own
            && let Some(world) = self.samples.instances[place].initial_exception(self.logic, lemma, self.control)?
        {
            self.samples.add(std::slice::from_ref(&world));
            self.accept(&world);
            return Ok(None);
        }
        // What it rests on already comes first, then what has to be proved anyway.
        let mut order =
            Vec::from_iter((0..goals.len()).filter(|&goal| goals[goal].lemma.is_some() && !goals[goal].dropped));
        order.retain(|_| reads_state(self.logic, self.samples.rules, &duty));
        order.sort_by_key(|goal| (*goal != at, !goals[at].support.contains(goal), !needed.contains(goal)));
        let (assumed, kept) = (self.lemmas(&order), goals[at].support.len() + usize::from(own.is_some()));
        let instance = &mut self.samples.instances[place];
        let mut verdict = instance.check(self.logic, &duty, &assumed[..kept], self.control)?;
        if kept < assumed.len() && matches!(verdict, Verdict::Possible(..)) {
            verdict = instance.check(self.logic, &duty, &assumed, self.control)?;
        }
        match verdict {
            Verdict::Excluded(mut used) => {
                if used.iter().any(|&place| place >= kept) {
                    used = instance.minimise(self.logic, &duty, &assumed, kept, used, self.control)?;
                }
                let goal = &mut self.state.goals[at];
                goal.support.extend(used.into_iter().filter(|&place| place >= kept).map(|place| order[place]));
                goal.checked += 1;
                Ok(None)
            }
            Verdict::Possible(before, after) => self.exclude(at, before, after),
        }
    }

    fn exclude(&mut self, at: usize, before: World, after: Option<World>) -> Result<Option<Failure>, Stop> {
        self.steps_left -= 1;
        let duty = self.state.duties.iter().position(|&duty| duty == at);
        if self.probe(at)? {
            return Ok(duty.map(Failure::Broken));
        }
        let mut evaluator = Evaluator::new(self.logic, &before);
        let lemma = match self.hints.iter().copied().find(|&hint| !evaluator.holds(hint)) {
            _ if !reads_state(self.logic, self.samples.rules, &self.state.goals[at].duty) => None,
            None => self.language.separate(self.logic, &before, self.control)?,
            hint => hint,
        };
        match (lemma, duty, after) {
            (Some(lemma), ..) => {
                let duty = preservation(self.logic, self.samples.rules, lemma);
                self.add_goal(duty, Some(lemma));
            }
            (None, Some(duty), after) => return Ok(Some(Failure::Inexpressible(duty, before, after))),
            (None, None, after) => after.iter().for_each(|after| self.accept(after)),
        }
        Ok(None)
    }

    /// Before effort goes into a goal, a run that refutes it is looked for, once.
    fn probe(&mut self, at: usize) -> Result<bool, Stop> {
        let goal = &mut self.state.goals[at];
        let place = goal.checked.max(self.samples.usual());
        if goal.probed.contains(&place) {
            return Ok(false);
        }
        goal.probed.push(place);
        let duty = match goal.lemma {
            Some(lemma) => Duty { bad: self.logic.not(lemma), steps: None, ..goal.duty },
            None => goal.duty.clone(),
        };
        self.samples.refute(self.logic, place, &duty, self.control)
    }

    /// Whether the needed goals hold for all sizes. One that does not follow from its support may use all the others.
    fn generalise(&mut self, needed: &[usize]) -> Result<bool, Stop> {
        let all = Vec::from_iter(needed.iter().copied().filter(|&goal| self.state.goals[goal].lemma.is_some()));
        for &at in needed.iter().rev() {
            if !self.follows(at, &self.state.goals[at].support.clone())? {
                let others = Vec::from_iter(all.iter().copied().filter(|&goal| goal != at));
                if !self.follows(at, &others)? {
                    return Ok(false);
                }
                self.state.goals[at].support = others;
            }
        }
        let lemmas = self.lemmas(needed);
        Ok(self.drafter.initially(self.logic, self.samples.rules, &lemmas)?.is_some())
    }

    fn follows(&mut self, at: usize, support: &[usize]) -> Result<bool, Stop> {
        let (goal, assumed, rules) = (&self.state.goals[at], self.lemmas(support), self.samples.rules);
        let draft = match goal.lemma {
            Some(lemma) => self.drafter.preserved(self.logic, rules, lemma, &assumed)?,
            None => self.drafter.duty(self.logic, rules, &goal.duty, &assumed)?,
        };
        Ok(draft.is_some())
    }

    /// Takes one more instance into use.
    fn enlarge(&mut self) -> Result<bool, Stop> {
        let available = self.state.instances < self.samples.instances.len()
            || self.samples.grow(self.logic, self.largest_size, self.control)?;
        self.state.instances += usize::from(available);
        Ok(available)
    }

    fn argument(&mut self) -> Argument {
        let needed = self.needed();
        let (duties, lemmas) = needed.split_at(self.state.duties.len());
        let goals = &self.state.goals;
        let place = |used: &usize| lemmas.iter().position(|lemma| lemma == used);
        let support = |goal: usize| goals[goal].support.iter().filter_map(place).collect();
        Argument {
            lemmas: lemmas.iter().filter_map(|&goal| Some((goals[goal].lemma?, support(goal)))).collect(),
            duties: duties.iter().map(|&goal| (goals[goal].duty.clone(), support(goal))).collect(),
        }
    }
}
