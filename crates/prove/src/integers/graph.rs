//! Symbolic execution: a graph of sets of states that covers every run.
//!
//! A node gives each cell a term and lists conditions on those terms. An unknown is named after the first cell that
//! holds it, so a node is a formula about the state, and a path that comes back to it closes a loop. What cannot be
//! said that way is forgotten; so a bad path is only a candidate, until the solver finds values for it.

use std::collections::VecDeque;

use hashbrown::HashMap;
use throng_model::{Control, Span};

use super::arithmetic::{comparisons, conjuncts};
use super::cubes::union;
use super::paths::shortest_path;
use super::question::{Argument, Cell, Finding, Question, Replacement, Run, pairs, reads_next};
use super::scalars::solved;
use super::unroll::Unrolling;
use crate::logic::{Logic, Node as Kind, Sort, Term, tuples};
use crate::smt::{Answer, Printer, Solver};
use crate::{Options, Stop, Transition};

const NODE_LIMIT: usize = 6_000;
/// A cell whose term has more nodes than this is forgotten.
const TERM_LIMIT: usize = 8;
/// Up to this many Boolean choices of a transition are tried one by one, without the solver.
const CHOICE_LIMIT: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    /// Terms for the integers, and the conditions met on the way.
    Terms,
    /// Of the integers, only the truth of the model's comparisons.
    Comparisons,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Symbolic {
    store: Vec<Term>,
    conditions: Vec<Term>,
}

pub struct Node {
    symbolic: Symbolic,
    pub formula: Term,
    /// The truth of each observed formula, which is the same all over the node.
    truths: Vec<bool>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Edge {
    pub source: usize,
    step: usize,
    pub target: usize,
}

pub struct Graph<'q> {
    pub question: &'q mut Question,
    pub nodes: Vec<Node>,
    /// The first so many nodes are initial.
    initial: usize,
    numbers: HashMap<Symbolic, usize>,
    /// Each transition, by its index, with its Boolean choices made.
    steps: Vec<(usize, Transition)>,
    observed: Vec<Term>,
    /// The cells in the order in which they lend their names: first those that never change.
    naming: Vec<usize>,
    precision: Precision,
    solver: Solver,
    answers: HashMap<Vec<Term>, bool>,
    options: &'q Options,
    control: &'q Control,
}

pub fn search(question: &mut Question, options: &Options, control: &Control) -> Result<Finding, Stop> {
    let attempt = |question: &mut Question, precision| Graph::new(question, precision, options, control).explore();
    attempt(question, Precision::Terms).or_else(|_| attempt(question, Precision::Comparisons))
}

pub fn gives_up(reason: &str) -> Stop {
    Stop::unknown("no-invariant", Span::NONE, format!("symbolic execution {reason}"))
}

impl<'q> Graph<'q> {
    fn new(question: &'q mut Question, precision: Precision, options: &'q Options, control: &'q Control) -> Self {
        let (goal, background) = (question.goal(), question.background());
        let Question { system, cells, fairness, .. } = &mut *question;
        let logic = &mut system.logic;
        let mut steps = Vec::new();
        for (index, transition) in system.transitions.iter().enumerate() {
            let is_flag = |var: &&_| logic.var_sort(**var) == Sort::Bool;
            let flags: Vec<_> = transition.parameters.iter().filter(is_flag).take(CHOICE_LIMIT).copied().collect();
            let chosen = Transition { parameters: flags.clone(), ..transition.clone() };
            let choices = tuples(&vec![vec![Term::FALSE, Term::TRUE]; flags.len()]);
            steps.extend(choices.iter().map(|choice| (index, chosen.with_arguments(logic, choice))));
        }
        let mut observed = vec![goal];
        for condition in fairness.iter().flatten() {
            observed.push(condition.enabled);
            observed.extend(
                Some(condition.taken).filter(|&taken| !reads_next(logic, taken) && logic.free_vars(taken).is_empty()),
            );
        }
        if precision == Precision::Comparisons {
            let guards = system.transitions.iter().map(|transition| transition.guard);
            observed.extend(comparisons(logic, guards.chain(observed.clone())));
            let zero = logic.int(0);
            observed.extend(cells.iter().filter(|cell| cell.values.is_none()).map(|cell| logic.less(cell.term, zero)));
        }
        let mut naming: Vec<_> = (0..cells.len()).collect();
        naming.sort_by_key(|&at| system.transitions.iter().any(|transition| transition.writes(cells[at].symbol)));
        let mut solver = Solver::new(Printer::default(), options, control);
        solver.assert(logic, background);
        let (nodes, numbers, answers) = Default::default();
        Graph {
            question,
            nodes,
            initial: 0,
            numbers,
            steps,
            observed,
            naming,
            precision,
            solver,
            answers,
            options,
            control,
        }
    }

    fn explore(mut self) -> Result<Finding, Stop> {
        self.start()?;
        // A loop is found soonest depth first, and a shortest bad run breadth first.
        let seeks_loops = self.question.fairness.is_some();
        let (mut pending, mut next_look): (VecDeque<_>, _) = ((0..self.initial).collect(), 32);
        while let Some(node) = if seeks_loops { pending.pop_back() } else { pending.pop_front() } {
            Stop::poll(self.control)?;
            if !self.nodes[node].truths[0] {
                let path = self.path_to(node);
                return self.realise(&path, node)?.map(Finding::Run).ok_or_else(|| gives_up("is too coarse"));
            }
            let known = self.nodes.len();
            self.expand(node)?;
            pending.extend(known..self.nodes.len());
            if seeks_loops && self.nodes.len() >= next_look {
                next_look *= 2;
                if let Some(lasso) = self.judge_loops(false)? {
                    return Ok(lasso);
                }
            }
        }
        if seeks_loops {
            return self
                .judge_loops(true)?
                .ok_or_else(|| gives_up("left a loop that has no ranking and no counterexample"));
        }
        Ok(Finding::Argument(self.argument()))
    }

    /// The nodes together are an invariant.
    pub fn argument(&mut self) -> Argument {
        let invariant = union(self.question.logic(), self.nodes.iter().map(|node| node.formula));
        let method = format!("symbolic execution, over {} sets of states", self.nodes.len());
        Argument { method, lemmas: vec![invariant], ..Argument::default() }
    }

    fn start(&mut self) -> Result<(), Stop> {
        let (initial, cells) = (self.question.initial(), self.question.state());
        let logic = self.question.logic();
        let mut store = cells.clone();
        for fact in conjuncts(logic, initial, true) {
            if let Some((cell, value)) = solved(logic, fact, &cells).filter(|found| logic[found.1].is_value()) {
                store[cells.iter().position(|&one| one == cell).expect("it is one of them")] = value;
            }
        }
        let condition = Replacement::new(pairs(&cells, &store)).apply(logic, initial);
        self.arrive(store, Vec::new(), condition)?;
        self.initial = self.nodes.len();
        Ok(())
    }

    fn reader(&self, store: &[Term]) -> Replacement {
        Replacement::new(pairs(&self.question.state(), store))
    }

    fn expand(&mut self, source: usize) -> Result<(), Stop> {
        let Symbolic { store, conditions } = self.nodes[source].symbolic.clone();
        let mut reader = self.reader(&store);
        for step in 0..self.steps.len() {
            let (logic, transition) = (&mut self.question.system.logic, &self.steps[step].1);
            let guard = reader.apply(logic, transition.guard);
            if guard != Term::FALSE {
                let next = self.question.cells.iter().map(|cell| reader.apply(logic, cell.after(transition))).collect();
                let targets = self.arrive(next, conditions.clone(), guard)?;
                self.nodes[source].edges.extend(targets.into_iter().map(|target| Edge { source, step, target }));
            }
        }
        Ok(())
    }

    /// The nodes that cover `store` where `conditions` and `guard` hold.
    fn arrive(&mut self, store: Vec<Term>, mut conditions: Vec<Term>, guard: Term) -> Result<Vec<usize>, Stop> {
        for part in conjuncts(self.question.logic(), guard, true) {
            let Some((_, narrowed)) = self.cases(&conditions, part)?.into_iter().find(|case| case.0) else {
                return Ok(Vec::new());
            };
            conditions = narrowed;
        }
        let mut pending = vec![(Symbolic { store, conditions }, Vec::new())];
        let mut targets = Vec::new();
        'pending: while let Some((mut symbolic, mut truths)) = pending.pop() {
            let logic = &self.question.system.logic;
            let mut cells = self.question.cells.iter().zip(&symbolic.store);
            if let Some(open) = cells.position(|(cell, &value)| cell.values.is_some() && !logic[value].is_value()) {
                for value in self.question.cells[open].values.clone().unwrap_or_default() {
                    let has_it = self.question.logic().equal(symbolic.store[open], value);
                    for (_, conditions) in self.cases(&symbolic.conditions, has_it)?.into_iter().filter(|case| case.0) {
                        let mut store = symbolic.store.clone();
                        store[open] = value;
                        pending.push((Symbolic { store, conditions }, Vec::new()));
                    }
                }
                continue;
            }
            let mut reader = self.reader(&symbolic.store);
            while let Some(&formula) = self.observed.get(truths.len()) {
                let formula = reader.apply(self.question.logic(), formula);
                let mut cases = self.cases(&symbolic.conditions, formula)?;
                let Some((truth, conditions)) = cases.pop() else { continue 'pending };
                for (other, conditions) in cases {
                    pending.push((
                        Symbolic { conditions, store: symbolic.store.clone() },
                        [&truths[..], &[other]].concat(),
                    ));
                }
                truths.push(truth);
                symbolic.conditions = conditions;
            }
            targets.push(self.number(symbolic, truths)?);
        }
        targets.sort_unstable();
        targets.dedup();
        Ok(targets)
    }

    /// Each truth value that `formula` can have under the satisfiable `conditions`, with the conditions for it.
    fn cases(&mut self, conditions: &[Term], formula: Term) -> Result<Vec<(bool, Vec<Term>)>, Stop> {
        let negation = self.question.logic().not(formula);
        let outcome = if !self.is_possible(conditions, formula)? {
            false
        } else if !self.is_possible(conditions, negation)? {
            true
        } else {
            let logic = self.question.logic();
            let mut with = |truth| (truth, [conditions, &conjuncts(logic, formula, truth)].concat());
            return Ok(vec![with(true), with(false)]);
        };
        Ok(vec![(outcome, conditions.to_vec())])
    }

    fn is_possible(&mut self, conditions: &[Term], formula: Term) -> Result<bool, Stop> {
        let negation = self.question.logic().not(formula);
        if formula == Term::FALSE || conditions.contains(&negation) {
            return Ok(false);
        } else if formula == Term::TRUE || conditions.contains(&formula) {
            return Ok(true);
        }
        let mut all = [conditions, &[formula]].concat();
        all.sort_unstable();
        all.dedup();
        if let Some(&known) = self.answers.get(&all) {
            return Ok(known);
        }
        let possible = self.solver.check(&self.question.system.logic, &all, None)? != Answer::Unsat;
        self.answers.insert(all, possible);
        Ok(possible)
    }

    fn number(&mut self, exact: Symbolic, truths: Vec<bool>) -> Result<usize, Stop> {
        let symbolic = self.in_its_own_names(&exact, &truths);
        if let Some(&known) = self.numbers.get(&symbolic) {
            return Ok(known);
        } else if self.nodes.len() == NODE_LIMIT {
            return Err(gives_up(&format!("met more than {NODE_LIMIT} sets of states")));
        }
        let logic = &mut self.question.system.logic;
        let equations: Vec<_> = self
            .question
            .cells
            .iter()
            .zip(&symbolic.store)
            .map(|(cell, &value)| logic.equal(cell.term, value))
            .collect();
        let formula = logic.and(equations.into_iter().chain(symbolic.conditions.iter().copied()));
        self.numbers.insert(symbolic.clone(), self.nodes.len());
        self.nodes.push(Node { symbolic, formula, truths, edges: Vec::new() });
        Ok(self.nodes.len() - 1)
    }

    /// Renames the unknowns after the cells that hold them, and forgets what has no name then.
    fn in_its_own_names(&mut self, exact: &Symbolic, truths: &[bool]) -> Symbolic {
        let cells = self.question.state();
        let logic = &mut self.question.system.logic;
        let is_unknown = |logic: &Logic, term| matches!(logic[term], Kind::Var(_) | Kind::Apply(..));
        let mut names = pairs(&self.question.parameters, &self.question.parameters);
        for &at in self.naming.iter().filter(|&&at| is_unknown(logic, exact.store[at])) {
            names.entry(exact.store[at]).or_insert(cells[at]);
        }
        let (mut renaming, mut forgets) = (Replacement::new(names.clone()), self.precision == Precision::Comparisons);
        let mut renamed = |term: Term, limit: usize| {
            let parts = logic.subterms([term]);
            let is_named = |part: &Term| !is_unknown(logic, *part) || names.contains_key(part);
            let keeps = self.precision == Precision::Terms && parts.len() <= limit && parts.iter().all(is_named);
            forgets |= !keeps;
            keeps.then(|| renaming.apply(logic, term))
        };
        let value = |(cell, &value): (&Cell, &Term)| match cell.values {
            Some(_) => value,
            None => renamed(value, TERM_LIMIT).unwrap_or(cell.term),
        };
        let store: Vec<Term> = self.question.cells.iter().zip(&exact.store).map(value).collect();
        let mut conditions: Vec<Term> = exact.conditions.iter().filter_map(|&one| renamed(one, usize::MAX)).collect();
        if forgets {
            let mut reader = Replacement::new(pairs(&cells, &store));
            for (&formula, &truth) in self.observed.iter().zip(truths) {
                let formula = reader.apply(logic, formula);
                conditions.push(logic.equal(formula, Term::bool(truth)));
            }
        }
        let all = logic.and(conditions);
        Symbolic { store, conditions: logic.conjuncts(all).to_vec() }
    }

    /// The truth of a formula all over a node, if it is one of those observed.
    pub fn truth(&self, node: usize, formula: Term) -> Option<bool> {
        self.observed.iter().position(|&one| one == formula).map(|at| self.nodes[node].truths[at])
    }

    /// Whether a step along the edge can satisfy `formula`, which is about both states.
    pub fn can(&mut self, edge: Edge, formula: Term) -> Result<bool, Stop> {
        let Symbolic { store, conditions } = self.nodes[edge.source].symbolic.clone();
        let (mut reader, transition) = (self.reader(&store), &self.steps[edge.step].1);
        let logic = &mut self.question.system.logic;
        let wanted = transition.resolve(logic, formula);
        if reader.apply(logic, wanted) == Term::FALSE {
            return Ok(false);
        }
        let arrives = transition.after(logic, self.nodes[edge.target].formula);
        let step = logic.and([transition.guard, arrives, wanted]);
        let step = reader.apply(logic, step);
        self.is_possible(&conditions, step)
    }

    /// A shortest path from an initial node.
    pub fn path_to(&self, goal: usize) -> Vec<Edge> {
        let edges = |node: usize| self.nodes[node].edges.clone();
        shortest_path((0..self.initial).collect(), edges, |node| node == goal).expect("each node was reached")
    }

    /// A bad run along `path`, which ends in the node `last`.
    pub fn realise(&mut self, path: &[Edge], last: usize) -> Result<Option<Run>, Stop> {
        let mut unrolling = Unrolling::new(self.question, self.options, self.control);
        for edge in path {
            unrolling.require(self.nodes[edge.source].formula);
            unrolling.extend(Some(self.steps[edge.step].0));
        }
        unrolling.require(self.nodes[last].formula);
        unrolling.bad_run()
    }
}
