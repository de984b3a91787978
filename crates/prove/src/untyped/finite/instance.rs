//! One step of a finite instance from any state: for counterexamples to induction, and for random walks.

use std::rc::Rc;

use fastrand::Rng;
use throng_model::Control;

use super::ground::{Frame, Step};
use super::{Ground, Universe, World};
use crate::logic::{Logic, Sort, Symbol, Term};
use crate::sat::{Lit, TRUE};
use crate::untyped::problem::{Duty, Rules, terms_of};
use crate::{Stop, Transition};

pub struct Instance {
    ground: Ground,
    now: Frame,
    start: Step,
    steps: Vec<(Rc<[Transition]>, Step)>,
}

pub enum Verdict {
    /// The assumed formulas at these places rule it out.
    Excluded(Vec<usize>),
    /// A state, and the next one if the duty is about a step.
    Possible(World, Option<World>),
}

impl Instance {
    /// `None` if no parameters of these sizes satisfy the axioms.
    pub fn new(
        logic: &mut Logic,
        rules: &Rules,
        universe: Universe,
        control: &Control,
    ) -> Result<Option<Instance>, Stop> {
        let mut ground = Ground::new(logic, rules, Rc::new(universe));
        if !ground.solve(&[], control)? {
            return Ok(None);
        }
        let (start, now) = (ground.start(logic, rules), ground.frame());
        ground.cells(logic, now);
        Ok(Some(Instance { ground, now, start, steps: Vec::new() }))
    }

    pub fn universe(&self) -> &Rc<Universe> {
        &self.ground.universe
    }

    /// An initial state in which the formula is false.
    pub fn initial_exception(
        &mut self,
        logic: &Logic,
        formula: Term,
        control: &Control,
    ) -> Result<Option<World>, Stop> {
        let broken = [self.start.taken, self.start.fits, -self.ground.literal(logic, self.start.after, formula)];
        Ok(self.ground.solve(&broken, control)?.then(|| self.ground.world(logic, self.start.after)))
    }

    /// Whether the duty can be broken in a state that satisfies `assumed`.
    pub fn check(&mut self, logic: &Logic, duty: &Duty, assumed: &[Term], control: &Control) -> Result<Verdict, Stop> {
        let (breach, after) = self.ground.breach(logic, self.now, duty, &mut self.steps);
        let literals = Vec::from_iter(assumed.iter().map(|&formula| self.ground.literal(logic, self.now, formula)));
        let mut needed = Vec::from_iter(0..assumed.len());
        if !self.excludes(&breach, &literals, &mut needed, control)? {
            let after = after.map(|after| self.ground.world(logic, after));
            return Ok(Verdict::Possible(self.ground.world(logic, self.now), after));
        }
        Ok(Verdict::Excluded(needed))
    }

    /// Cuts a reason down to the first `kept` formulas and others that are all needed, preferring early ones.
    pub fn minimise(
        &mut self,
        logic: &Logic,
        duty: &Duty,
        assumed: &[Term],
        kept: usize,
        mut needed: Vec<usize>,
        control: &Control,
    ) -> Result<Vec<usize>, Stop> {
        let (mut breach, _) = self.ground.breach(logic, self.now, duty, &mut self.steps);
        let literals = Vec::from_iter(assumed.iter().map(|&formula| self.ground.literal(logic, self.now, formula)));
        breach.extend(&literals[..kept]);
        needed.retain(|&place| place >= kept);
        for candidate in needed.clone().into_iter().rev() {
            let mut fewer = Vec::from_iter(needed.iter().copied().filter(|&place| place != candidate));
            if fewer.len() < needed.len() && self.excludes(&breach, &literals, &mut fewer, control)? {
                needed = fewer;
            }
        }
        Ok(needed)
    }

    /// If the literals at `places` exclude the breach, keeps the places that were used.
    fn excludes(
        &mut self,
        breach: &[Lit],
        literals: &[Lit],
        places: &mut Vec<usize>,
        control: &Control,
    ) -> Result<bool, Stop> {
        let assumptions = Vec::from_iter(breach.iter().copied().chain(places.iter().map(|&place| literals[place])));
        let excluded = !self.ground.solve(&assumptions, control)?;
        if excluded {
            places.retain(|&place| self.ground.circuit.sat.failed(literals[place]));
        }
        Ok(excluded)
    }

    /// A random run of at most `length` steps; empty if there is no initial state.
    pub fn walk(
        &mut self,
        logic: &Logic,
        rules: &Rules,
        length: usize,
        random: &mut Rng,
        control: &Control,
    ) -> Result<Vec<World>, Stop> {
        let start = self.start.clone();
        let mut run = Vec::from_iter(self.random_step(logic, rules, &start, None, random, control)?);
        let step = self.ground.step_once(logic, self.now, &rules.steps, &mut self.steps);
        while let Some(last) = run.last().filter(|_| run.len() <= length) {
            match self.random_step(logic, rules, &step, Some(last), random, control)? {
                Some(next) => run.push(next),
                None => break,
            }
        }
        Ok(run)
    }

    fn random_step(
        &mut self,
        logic: &Logic,
        rules: &Rules,
        step: &Step,
        from: Option<&World>,
        random: &mut Rng,
        control: &Control,
    ) -> Result<Option<World>, Stop> {
        let mut musts =
            from.map_or(Vec::new(), |world| [self.ground.pin(logic, self.now, world), vec![step.changes]].concat());
        musts.push(step.fits);
        let mut transitions = Vec::from_iter((1..).zip(if from.is_some() { &*rules.steps } else { &*rules.init }));
        random.shuffle(&mut transitions);
        for (number, transition) in transitions {
            let musts = [&musts[..], &step.choice.within(&(number..=number))].concat();
            let mut open = logic.symbols_in(terms_of(transition));
            open.retain(|&symbol| rules.is_input(symbol));
            open.extend(rules.rigid.iter().filter(|_| from.is_none()));
            let wishes = self.wishes(logic, step.both, &open, random);
            if self.grant(&musts, wishes, random, control)? {
                return Ok(Some(self.ground.world(logic, step.after)));
            }
        }
        Ok(None)
    }

    /// Finds a model of `musts` and of many of the wishes.
    fn grant(
        &mut self,
        musts: &[Lit],
        mut wishes: Vec<Lit>,
        random: &mut Rng,
        control: &Control,
    ) -> Result<bool, Stop> {
        while !self.ground.solve(&[musts, &wishes].concat(), control)? {
            let mut refused = Vec::from_iter(wishes.iter().copied().filter(|&it| self.ground.circuit.sat.failed(it)));
            if refused.is_empty() {
                return Ok(false);
            }
            random.shuffle(&mut refused);
            wishes.retain(|wish| !refused[..refused.len().div_ceil(3)].contains(wish));
        }
        Ok(true)
    }

    /// A world with any parameters.
    pub fn any_world(&mut self, logic: &Logic, control: &Control) -> Result<World, Stop> {
        self.ground.solve(&[], control)?;
        Ok(self.ground.world(logic, self.now))
    }

    /// A world with the same parameters, and much the same state, in which the formula holds.
    pub fn near(
        &mut self,
        logic: &Logic,
        world: &World,
        formula: Term,
        random: &mut Rng,
        control: &Control,
    ) -> Result<Option<World>, Stop> {
        let (all, mut musts) = (self.ground.pin(logic, self.now, world), self.ground.pin_parameters(world));
        let wishes = all[musts.len()..].to_vec();
        musts.push(self.ground.literal(logic, self.now, formula));
        Ok(self.grant(&musts, wishes, random, control)?.then(|| self.ground.world(logic, self.now)))
    }

    /// Random values for the symbols. Some relations come out sparse and some dense.
    fn wishes(&mut self, logic: &Logic, frame: Frame, symbols: &[Symbol], random: &mut Rng) -> Vec<Lit> {
        let mut wishes = Vec::new();
        for &symbol in symbols {
            let density = [0.15, 0.3, 0.5, 0.85][random.usize(..4)];
            for wire in self.ground.table(logic, frame, symbol).iter() {
                let steps = wire.steps();
                let value = match logic[symbol].result {
                    Sort::Bool => (random.f32() < density).into(),
                    _ if random.f32() < density => steps[steps.len() - 1].0,
                    _ => steps[random.usize(..steps.len())].0,
                };
                wishes.extend(wire.within(&(value..=value)).into_iter().filter(|literal| literal.abs() != TRUE));
            }
        }
        wishes
    }

    /// The other states that one step leads to, or the initial states for the parameters of `world`; `None` if there
    /// are more than `limit`.
    pub fn successors(
        &mut self,
        logic: &Logic,
        rules: &Rules,
        world: &World,
        initial: bool,
        limit: usize,
        control: &Control,
    ) -> Result<Option<Vec<World>>, Stop> {
        let step = if initial {
            self.start.clone()
        } else {
            self.ground.step_once(logic, self.now, &rules.steps, &mut self.steps)
        };
        let (listing, mut all) = (self.ground.circuit.sat.fresh(), Vec::new());
        let mut musts = self.ground.pin(logic, self.now, world);
        musts.extend([listing, step.taken].into_iter().chain((!initial).then_some(step.changes)));
        while all.len() <= limit && self.ground.solve(&musts, control)? {
            let next = self.ground.world(logic, step.after);
            let same = self.ground.pin(logic, step.after, &next);
            self.ground.circuit.sat.clause(same.into_iter().chain([listing]).map(|literal| -literal));
            all.push(next);
        }
        self.ground.circuit.sat.clause([-listing]);
        Ok((all.len() <= limit).then_some(all))
    }
}
