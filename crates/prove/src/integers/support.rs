//! Which lemmas the goals need: each formula rests on the lemmas that it takes to keep it over a step.

use hashbrown::HashMap;
use throng_model::Control;

use super::question::Question;
use crate::logic::{Logic, Term};
use crate::smt::{Answer, Printer, Solver};
use crate::{Options, Stop};

pub struct Supports {
    /// It knows a step from a state that meets the goals.
    pub steps: Solver,
    pub goals: Vec<Term>,
    supports: HashMap<Term, Vec<Term>>,
}

impl Supports {
    pub fn new(question: &mut Question, options: &Options, control: &Control) -> Supports {
        let (step, background, goal) = (question.step(), question.background(), question.goal());
        let known_after = question.logic().prime(background);
        let steps = solver(question, &[background, goal, step, known_after], options, control);
        Supports { steps, goals: question.logic().conjuncts(goal).to_vec(), supports: HashMap::new() }
    }

    /// The lemmas that the goals rest on, nearest first.
    pub fn needed(&self) -> Vec<Term> {
        let (mut needed, mut at) = (self.goals.clone(), 0);
        while let Some(formula) = needed.get(at) {
            let new = self.supports.get(formula).into_iter().flatten().filter(|lemma| !needed.contains(lemma));
            needed.extend(new.copied().collect::<Vec<_>>());
            at += 1;
        }
        needed.split_off(self.goals.len())
    }

    /// A goal or needed lemma that has no support yet.
    pub fn open(&self) -> Option<Term> {
        self.goals.iter().copied().chain(self.needed()).find(|formula| !self.supports.contains_key(formula))
    }

    /// Whether the steps keep `formula`, given `lemmas`. If not, the solver has one that breaks it.
    pub fn is_kept(&mut self, logic: &mut Logic, formula: Term, lemmas: &[Term]) -> Result<bool, Stop> {
        let after = logic.prime(formula);
        let breaks = logic.not(after);
        let is_kept = self.steps.check(logic, &[lemmas, &[breaks]].concat(), None)? == Answer::Unsat;
        if is_kept {
            self.supports.insert(formula, self.steps.core()?.into_iter().filter(|&used| used != breaks).collect());
        }
        Ok(is_kept)
    }

    pub fn withdraw(&mut self, lemma: Term) {
        self.supports.retain(|&formula, support| formula != lemma && !support.contains(&lemma));
    }
}

/// A solver that knows `facts`, and can give the value of each parameter and of each cell in both states.
pub fn solver(question: &mut Question, facts: &[Term], options: &Options, control: &Control) -> Solver {
    let mut solver = Solver::new(Printer::default(), options, control);
    for term in [question.parameters.clone(), question.state(), question.next_state()].concat() {
        solver.printer.term(question.logic(), term);
    }
    facts.iter().for_each(|&fact| solver.assert(&question.system.logic, fact));
    solver
}

/// Cuts an inductive set of lemmas down to those that are needed.
pub fn needed(
    question: &mut Question,
    lemmas: Vec<Term>,
    options: &Options,
    control: &Control,
) -> Result<Vec<Term>, Stop> {
    let mut supports = Supports::new(question, options, control);
    while let Some(open) = supports.open() {
        if !supports.is_kept(question.logic(), open, &lemmas)? {
            return Ok(lemmas);
        }
    }
    Ok(supports.needed())
}
