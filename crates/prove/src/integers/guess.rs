//! Guesses lemmas from sampled states, and keeps those that are inductive and needed.
//!
//! A step that breaks the goal or a lemma starts in a state that some new lemma should exclude. If no short clause
//! can, the state counts as reachable from then on, and the lemmas that its successor breaks are dropped.

use throng_model::{Control, Span};

use super::clauses::{Clause, Clauses, Grammar, Row};
use super::question::{Argument, Question};
use super::samples::ALL_INSTANCES;
use super::support::{Supports, solver};
use crate::logic::{Logic, Node, Term};
use crate::smt::{Answer, Solver};
use crate::{Options, Stop};

const ROUND_LIMIT: usize = 3_000;
/// Sampling is dear, so only this many instances come first. One more follows each time that so many lemmas fall.
const FIRST_INSTANCES: usize = 2;
const FALLS_PER_INSTANCE: usize = 3;

/// The sampled states of the instance with a given index.
pub type Samples<'a> = &'a dyn Fn(usize) -> Result<Vec<Row>, Stop>;

struct Guesses<'a> {
    logic: &'a mut Logic,
    clauses: Clauses,
    lemmas: Vec<(Term, Clause)>,
    supports: Supports,
    initial: Solver,
    falls: usize,
}

pub fn search(
    question: &mut Question,
    samples: Samples,
    named: &[Term],
    options: &Options,
    control: &Control,
) -> Result<Argument, Stop> {
    let mut attempt = |grammar, first| {
        let clauses = Clauses::new(question, named, grammar);
        search_among(question, clauses, (samples, first), options, control)
    };
    attempt(Grammar::Narrow, FIRST_INSTANCES)
        .or_else(|stop| if stop == failure() { attempt(Grammar::Wide, ALL_INSTANCES) } else { Err(stop) })
}

fn search_among(
    question: &mut Question,
    clauses: Clauses,
    (samples, first): (Samples, usize),
    options: &Options,
    control: &Control,
) -> Result<Argument, Stop> {
    let (initial, goal) = (question.initial(), question.goal());
    let (initial, supports) =
        (solver(question, &[initial], options, control), Supports::new(question, options, control));
    let mut guesses = Guesses { logic: question.logic(), clauses, lemmas: Vec::new(), supports, initial, falls: 0 };
    let mut sampled = 0;
    if guesses.initial_state_against(goal)?.is_some() {
        return Err(failure());
    }
    for _ in 0..ROUND_LIMIT {
        let Some(open) = guesses.supports.open() else {
            let method = "lemmas guessed from sampled states".into();
            return Ok(Argument { method, lemmas: guesses.supports.needed(), ..Argument::default() });
        };
        if sampled < first + guesses.falls / FALLS_PER_INSTANCE {
            // The cell that `Question::forbid` adds is true in every good state.
            samples(sampled)?.iter().for_each(|row| guesses.admit(&[&row[..], &[1]].concat()));
            sampled += 1;
        } else {
            guesses.support(open)?;
        }
    }
    Err(failure())
}

fn failure() -> Stop {
    Stop::unknown("no-invariant", Span::NONE, "no inductive invariant was found among the guessed lemmas")
}

impl Guesses<'_> {
    /// Shows that the steps keep `formula`, or learns from one that does not.
    fn support(&mut self, formula: Term) -> Result<(), Stop> {
        let lemmas: Vec<Term> = self.lemmas.iter().map(|lemma| lemma.0).collect();
        if self.supports.is_kept(self.logic, formula, &lemmas)? {
            return Ok(());
        }
        let columns = &self.clauses.columns;
        let both: Vec<Term> =
            columns.iter().copied().chain(columns.iter().map(|&column| self.logic.prime(column))).collect();
        let mut before = row(self.logic, &mut self.supports.steps, &both)?;
        let after = before.split_off(columns.len());
        while let Some(clause) = self.clauses.excluding(&before) {
            let lemma = self.clauses.formula(self.logic, &clause);
            match self.initial_state_against(lemma)? {
                Some(start) => self.admit(&start),
                None => {
                    self.lemmas.push((lemma, clause));
                    return Ok(());
                }
            }
        }
        if self.supports.goals.contains(&formula) {
            return Err(failure());
        }
        self.falls += 1;
        self.admit(&before);
        self.admit(&after);
        Ok(())
    }

    fn initial_state_against(&mut self, formula: Term) -> Result<Option<Row>, Stop> {
        let fails = self.logic.not(formula);
        match self.initial.check(self.logic, &[fails], None)? {
            Answer::Unsat => Ok(None),
            _ => row(self.logic, &mut self.initial, &self.clauses.columns).map(Some),
        }
    }

    /// Takes a state for reachable.
    fn admit(&mut self, state: &Row) {
        self.clauses.add_sample(state);
        for (refuted, _) in self.lemmas.extract_if(.., |(_, clause)| !self.clauses.holds(clause, state)) {
            self.supports.withdraw(refuted);
        }
    }
}

fn row(logic: &mut Logic, solver: &mut Solver, terms: &[Term]) -> Result<Row, Stop> {
    let values = solver.values(logic, terms)?;
    let number = |value: Term| match logic[value] {
        Node::Bool(truth) => Ok(truth.into()),
        Node::Int(number) => Ok(number),
        Node::Element(_, position) => Ok(position.into()),
        _ => Err(failure()),
    };
    values.into_iter().map(number).collect()
}
