//! What the methods for integer systems are asked, and what they answer.

use hashbrown::HashMap;

use crate::checker::{Fairness, Stage};
use crate::logic::{Logic, Node, Role, Sort, Symbol, Term, Terms};
use crate::{Goal, System, Transition, Update};

/// One scalar of the state.
#[derive(Clone)]
pub struct Cell {
    pub symbol: Symbol,
    pub term: Term,
    /// All its values, if they are few.
    pub values: Option<Vec<Term>>,
}

/// A system whose state is scalars, and whose transitions leave no symbol free.
#[derive(Clone)]
pub struct Question {
    pub system: System,
    pub parameters: Vec<Term>,
    /// First the model's own, in the order of its variables, and then those that watch a property.
    pub cells: Vec<Cell>,
    /// Formulas that the searches take for invariants. They are checked with the rest of a proof.
    pub known: Vec<Term>,
    /// If present, the question is not about the goals, but whether no infinite run meets all of these.
    pub fairness: Option<Vec<Fairness>>,
    /// Whether some cells follow a temporal formula.
    pub is_watched: bool,
}

/// Why no run is bad. Nothing has checked it yet.
#[derive(Default)]
pub struct Argument {
    pub method: String,
    pub lemmas: Vec<Term>,
    pub stages: Vec<Stage>,
    /// The numbers that fall in the stages, for the reader.
    pub ranks: Vec<Term>,
}

/// A bad run, as a value for each parameter and for each cell of each state.
pub struct Run {
    pub parameters: Vec<Term>,
    pub states: Vec<Vec<Term>>,
}

pub enum Finding {
    Argument(Argument),
    Run(Run),
}

impl Cell {
    pub fn new(logic: &mut Logic, name: &str, sort: Sort) -> Cell {
        let symbol = logic.state_symbol(name, &[], sort);
        Cell { symbol, term: logic.apply(symbol, &[]), values: logic.finite_values(sort) }
    }

    pub fn set(&self, value: Term) -> Update {
        Update { symbol: self.symbol, indices: Vec::new(), value }
    }

    pub fn after(&self, transition: &Transition) -> Term {
        transition.updates.iter().find(|update| update.symbol == self.symbol).map_or(self.term, |update| update.value)
    }
}

impl Question {
    pub fn logic(&mut self) -> &mut Logic {
        &mut self.system.logic
    }

    pub fn state(&self) -> Vec<Term> {
        self.cells.iter().map(|cell| cell.term).collect()
    }

    pub fn next_state(&mut self) -> Vec<Term> {
        self.cells.iter().map(|cell| self.system.logic.prime(cell.term)).collect()
    }

    pub fn goal(&mut self) -> Term {
        self.system.logic.and(self.system.goals.iter().map(|goal| goal.formula))
    }

    pub fn set_goal(&mut self, name: &str, formula: Term) {
        self.system.goals = vec![Goal { name: name.into(), formula }];
    }

    /// What holds in every reachable state.
    pub fn background(&mut self) -> Term {
        self.system.logic.and(self.system.axioms.iter().chain(&self.known).copied())
    }

    pub fn initial(&mut self) -> Term {
        self.system.logic.and(self.system.init.iter().chain(&self.system.axioms).copied())
    }

    /// One transition as a formula over both states, with its parameters unbound.
    pub fn relation(&mut self, transition: &Transition) -> Term {
        let next = self.next_state();
        let logic = &mut self.system.logic;
        let updates: Vec<Term> =
            self.cells.iter().zip(next).map(|(cell, next)| logic.equal(next, cell.after(transition))).collect();
        logic.and(updates.into_iter().chain([transition.guard]))
    }

    /// Any transition, to a state that meets the axioms.
    pub fn step(&mut self) -> Term {
        let each: Vec<Term> =
            self.system.transitions.clone().iter().map(|transition| self.relation(transition)).collect();
        let logic = &mut self.system.logic;
        let (some, axioms) = (logic.or(each), logic.and(self.system.axioms.iter().copied()));
        let axioms = logic.prime(axioms);
        logic.and([some, axioms])
    }

    /// Makes it the goal that none of the `traps`, whose updates are ignored, is ever enabled.
    pub fn forbid(&mut self, name: &str, traps: Vec<Transition>) -> Term {
        let unharmed = Cell::new(self.logic(), "unharmed", Sort::Bool);
        let sprung = |trap| Transition { updates: vec![unharmed.set(Term::FALSE)], ..trap };
        self.system.transitions.extend(traps.into_iter().map(sprung));
        self.system.init.push(unharmed.term);
        self.set_goal(name, unharmed.term);
        self.cells.push(unharmed);
        self.goal()
    }
}

pub fn pairs(keys: &[Term], values: &[Term]) -> HashMap<Term, Term> {
    keys.iter().copied().zip(values.iter().copied()).collect()
}

pub fn reads_next(logic: &Logic, term: Term) -> bool {
    logic.symbols_in([term]).iter().any(|&symbol| matches!(logic[symbol].role, Role::Next { .. }))
}

pub fn as_int(logic: &Logic, term: Term) -> Option<i64> {
    if let Node::Int(value) = logic[term] { Some(value) } else { None }
}

/// Replaces some leaves of terms, all at once: a replacement is not replaced again.
pub struct Replacement(HashMap<Term, Term>);

impl Replacement {
    pub fn new(leaves: HashMap<Term, Term>) -> Replacement {
        Replacement(leaves)
    }

    pub fn apply(&mut self, logic: &mut Logic, term: Term) -> Term {
        if let Some(&done) = self.0.get(&term) {
            return done;
        }
        let deciding = match logic[term] {
            Node::And(_) => Some(Term::FALSE),
            Node::Or(_) => Some(Term::TRUE),
            _ => None,
        };
        let mut children = Terms::from_slice(logic[term].children());
        let is_decided = children.iter_mut().any(|child| {
            *child = self.apply(logic, *child);
            Some(*child) == deciding
        });
        let result = deciding.filter(|_| is_decided).unwrap_or_else(|| logic.rebuild(term, &children));
        self.0.insert(term, result);
        result
    }
}
