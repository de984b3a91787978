//! Looks for a shortest bad run by writing out more and more steps.

use hashbrown::HashMap;
use throng_model::{Control, Span};

use super::question::{Cell, Question, Run, as_int, pairs};
use crate::checker::Fairness;
use crate::logic::{Logic, Sort, Term};
use crate::smt::{Answer, Printer, Solver};
use crate::{Options, Stop};

const DEPTH_LIMIT: usize = 200;
/// Each lasso compares the last state with all the others. Symbolic execution finds the long ones.
const LASSO_LIMIT: usize = 24;

pub struct Unrolling<'q> {
    question: &'q mut Question,
    solver: Solver,
    step: Term,
    /// The cells of each state.
    states: Vec<Vec<Term>>,
}

pub fn search(question: &mut Question, options: &Options, control: &Control) -> Result<Run, Stop> {
    let limit = if question.fairness.is_some() { LASSO_LIMIT } else { DEPTH_LIMIT };
    let mut unrolling = Unrolling::new(question, options, control);
    for depth in 0..=limit {
        if let Some(run) = unrolling.bad_run()? {
            return Ok(run);
        }
        if depth.is_power_of_two() && !unrolling.is_possible()? {
            break;
        }
        unrolling.extend(None);
    }
    Err(Stop::unknown("no-counterexample", Span::NONE, "unrolling found no counterexample"))
}

impl<'q> Unrolling<'q> {
    /// The initial states alone.
    pub fn new(question: &'q mut Question, options: &Options, control: &Control) -> Self {
        let (step, initial) = (question.step(), question.initial());
        let mut this =
            Unrolling { question, solver: Solver::new(Printer::default(), options, control), step, states: Vec::new() };
        this.add_state();
        this.require(initial);
        this
    }

    fn add_state(&mut self) {
        let logic = &mut self.question.system.logic;
        let copy = |cell: &Cell| {
            let copy = logic.copy_symbol(cell.symbol, &self.states.len().to_string());
            logic.apply(copy, &[])
        };
        self.states.push(self.question.cells.iter().map(copy).collect());
        let known = self.question.background();
        self.require(known);
    }

    /// `formula` about state `at` and its successor, with new names for its unbound variables.
    fn at(&mut self, formula: Term, at: usize) -> Term {
        let mut names: HashMap<Term, Term> = pairs(&self.question.state(), &self.states[at]);
        names.extend(self.states.get(at + 1).map(|next| pairs(&self.question.next_state(), next)).unwrap_or_default());
        let logic = self.question.logic();
        for var in logic.free_vars(formula).to_vec() {
            let choice = logic.rigid_symbol("choice", &[], logic.var_sort(var));
            names.insert(logic.var(var), logic.apply(choice, &[]));
        }
        logic.evaluate(formula, &names)
    }

    /// Constrains the last state.
    pub fn require(&mut self, formula: Term) {
        let formula = self.at(formula, self.states.len() - 1);
        self.solver.assert(&self.question.system.logic, formula);
    }

    /// Adds a step, by the given transition or by any.
    pub fn extend(&mut self, transition: Option<usize>) {
        let transition = transition.map(|index| self.question.system.transitions[index].clone());
        let step = transition.map_or(self.step, |transition| self.question.relation(&transition));
        self.add_state();
        let step = self.at(step, self.states.len() - 2);
        self.solver.assert(&self.question.system.logic, step);
    }

    /// Whether some run has this many steps.
    pub fn is_possible(&mut self) -> Result<bool, Stop> {
        Ok(self.solver.check(&self.question.system.logic, &[], None)? != Answer::Unsat)
    }

    /// A bad run with this many steps, with the smallest parameters and with small values.
    pub fn bad_run(&mut self) -> Result<Option<Run>, Stop> {
        let goal = self.question.goal();
        let bad = match self.question.fairness {
            Some(_) => self.fair_loop(),
            None => {
                let goal = self.at(goal, self.states.len() - 1);
                self.question.logic().not(goal)
            }
        };
        let mut wanted = vec![bad];
        if !self.allows(&wanted)? {
            return Ok(None);
        }
        for parameter in self.question.parameters.clone() {
            self.shrink(&[parameter], &mut wanted, 1)?;
        }
        let logic = &self.question.system.logic;
        let numbers: Vec<Term> =
            self.states.concat().into_iter().filter(|&cell| logic.sort(cell) == Sort::Int).collect();
        self.shrink(&numbers, &mut wanted, 4)?;
        let all = [self.question.parameters.clone(), self.states.concat()].concat();
        let values = self.solver.values(self.question.logic(), &all)?;
        let (parameters, cells) = values.split_at(self.question.parameters.len());
        let width = self.question.cells.len();
        let states = (0..self.states.len()).map(|at| cells[at * width..][..width].to_vec()).collect();
        Ok(Some(Run { parameters: parameters.to_vec(), states }))
    }

    fn allows(&mut self, wanted: &[Term]) -> Result<bool, Stop> {
        Ok(self.solver.check(&self.question.system.logic, wanted, None)? == Answer::Sat)
    }

    /// Adds to `wanted` the least bound on the magnitudes of `numbers`, give or take `slack`. It has a model before
    /// and after.
    fn shrink(&mut self, numbers: &[Term], wanted: &mut Vec<Term>, slack: i64) -> Result<(), Stop> {
        let values = self.solver.values(self.question.logic(), numbers)?;
        let magnitudes = values.iter().filter_map(|&value| as_int(&self.question.system.logic, value));
        let (mut too_low, mut enough) = (-1, magnitudes.map(i64::saturating_abs).max().unwrap_or(0));
        let mut found = true;
        while enough - slack > too_low {
            let middle = too_low + (enough - too_low) / 2;
            let within = within(self.question.logic(), numbers, middle);
            found = self.allows(&[&wanted[..], &[within]].concat())?;
            *(if found { &mut enough } else { &mut too_low }) = middle;
        }
        wanted.push(within(self.question.logic(), numbers, enough));
        if !found && !self.allows(wanted)? {
            return Err(Stop::unknown("solver-failed", Span::NONE, "Z3 did not find a counterexample again"));
        }
        Ok(())
    }

    /// The last state repeats an earlier one, and the loop between them is fair.
    fn fair_loop(&mut self) -> Term {
        let last = self.states.len() - 1;
        let logic = &mut self.question.system.logic;
        let mut inside = Vec::new();
        for state in &self.states[..last] {
            let chosen = logic.rigid_symbol("loop", &[], Sort::Bool);
            let mut starts: Vec<Term> =
                state.iter().zip(&self.states[last]).map(|(&a, &b)| logic.equal(a, b)).collect();
            starts.push(logic.apply(chosen, &[]));
            let starts = logic.and(starts);
            inside.push(logic.or(inside.last().copied().into_iter().chain([starts])));
        }
        let mut parts = vec![inside.last().copied().unwrap_or(Term::FALSE)];
        for Fairness { strong, enabled, taken } in self.question.fairness.clone().unwrap_or_default() {
            let sign = if strong { enabled } else { self.question.logic().not(enabled) };
            let (taken, seen) = (self.somewhere(&inside, taken), self.somewhere(&inside, sign));
            let logic = self.question.logic();
            parts.push(if strong { logic.implies(seen, taken) } else { logic.or([seen, taken]) });
        }
        self.question.logic().and(parts)
    }

    /// `formula` holds at one of the steps that are `inside` the loop.
    fn somewhere(&mut self, inside: &[Term], formula: Term) -> Term {
        let step = |(at, &inside): (usize, &Term)| {
            let there = self.at(formula, at);
            self.question.logic().and([inside, there])
        };
        let steps: Vec<Term> = inside.iter().enumerate().map(step).collect();
        self.question.logic().or(steps)
    }
}

/// No magnitude is above `bound`.
pub fn within(logic: &mut Logic, numbers: &[Term], bound: i64) -> Term {
    let (low, high) = (logic.int(-bound), logic.int(bound));
    let sides: Vec<Term> =
        numbers.iter().flat_map(|&one| [logic.less_equal(low, one), logic.less_equal(one, high)]).collect();
    logic.and(sides)
}
