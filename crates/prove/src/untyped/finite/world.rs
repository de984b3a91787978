//! Finite structures, such as one state of one instance, and the values of terms in them.

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Universe;
use crate::logic::{Logic, Node, Sort, Symbol, Term, Var};

/// Values are numbers: Booleans 0 and 1, members of a sort from 0.
pub trait Structure {
    /// The members of a sort, by their places from 0.
    fn member(&self, logic: &Logic, sort: Sort, place: usize) -> Option<i64>;

    fn apply(&self, logic: &Logic, symbol: Symbol, point: &[i64]) -> i64;

    fn unbound(&self, _: Var) -> i64 {
        0
    }
}

#[derive(Clone, Debug)]
pub struct World {
    pub universe: Rc<Universe>,
    /// The tables of the universe's symbols, one after another.
    pub cells: Rc<[i64]>,
}

impl Structure for World {
    fn member(&self, logic: &Logic, sort: Sort, place: usize) -> Option<i64> {
        self.universe.values(logic, sort).nth(place)
    }

    /// What the world does not store, such as a table's cell outside the window, is 0.
    fn apply(&self, logic: &Logic, symbol: Symbol, point: &[i64]) -> i64 {
        let place = self.universe.place(logic, &logic[symbol].arguments, point.iter().copied());
        self.universe.offset(symbol).zip(place).map_or(0, |(offset, place)| self.cells[offset + place])
    }
}

pub struct Evaluator<'a, S = World> {
    logic: &'a Logic,
    pub world: &'a S,
    bound: Vec<(Var, i64)>,
    /// The values of terms that are outside all binders, or have no variable.
    known: HashMap<Term, i64>,
    remembers_all: bool,
}

impl<'a, S: Structure> Evaluator<'a, S> {
    pub fn new(logic: &'a Logic, world: &'a S) -> Self {
        Evaluator { logic, world, bound: Vec::new(), known: HashMap::new(), remembers_all: false }
    }

    /// Outside all binders, the `known` terms have these values whatever the structure says.
    pub fn with_values(logic: &'a Logic, world: &'a S, known: HashMap<Term, i64>) -> Self {
        Evaluator { known, remembers_all: true, ..Evaluator::new(logic, world) }
    }

    pub fn holds(&mut self, formula: Term) -> bool {
        self.value(formula) != 0
    }

    /// Calls `visit` with each tuple of values for `vars` in force, until it returns false. Tells if it never did.
    pub fn for_all(&mut self, vars: &[Var], visit: &mut dyn FnMut(&mut Self) -> bool) -> bool {
        let [var, rest @ ..] = vars else { return visit(self) };
        let (logic, world) = (self.logic, self.world);
        (0..).map_while(|place| world.member(logic, logic.var_sort(*var), place)).all(|value| {
            self.bound.push((*var, value));
            let go_on = self.for_all(rest, visit);
            self.bound.pop();
            go_on
        })
    }

    pub fn value_at(&mut self, term: Term, point: &[(Var, i64)]) -> i64 {
        self.bound.extend(point);
        let value = self.value(term);
        self.bound.truncate(self.bound.len() - point.len());
        value
    }

    pub fn var(&self, var: Var) -> i64 {
        self.bound.iter().rfind(|(name, _)| *name == var).map_or_else(|| self.world.unbound(var), |(_, value)| *value)
    }

    pub fn value(&mut self, term: Term) -> i64 {
        let is_dear = matches!(self.logic[term], Node::Forall(..) | Node::Count(..));
        if !(self.remembers_all && self.bound.is_empty() || is_dear && self.logic.free_vars(term).is_empty()) {
            return self.compute(term);
        }
        if let Some(&value) = self.known.get(&term) {
            return value;
        }
        let value = self.compute(term);
        self.known.insert(term, value);
        value
    }

    fn compute(&mut self, term: Term) -> i64 {
        let logic = self.logic;
        match logic[term] {
            Node::Bool(truth) => truth.into(),
            Node::Int(value) => value,
            Node::Real(value) => value.to_integer(),
            Node::Element(_, number) => number.into(),
            Node::Var(var) => self.var(var),
            Node::Apply(symbol, ref arguments) => {
                let point: SmallVec<[i64; 4]> = arguments.iter().map(|&argument| self.value(argument)).collect();
                self.world.apply(logic, symbol, &point)
            }
            Node::Not(inner) => (!self.holds(inner)).into(),
            Node::And(ref all) => all.iter().all(|&one| self.holds(one)).into(),
            Node::Or(ref all) => all.iter().any(|&one| self.holds(one)).into(),
            Node::Ite([condition, then, otherwise]) => {
                let chosen = if self.holds(condition) { then } else { otherwise };
                self.value(chosen)
            }
            Node::Equal([a, b]) => (self.value(a) == self.value(b)).into(),
            Node::Less([a, b]) => (self.value(a) < self.value(b)).into(),
            Node::Add(ref all) => all.iter().fold(0, |sum: i64, &one| sum.saturating_add(self.value(one))),
            Node::Multiply([a, b]) => self.value(a).saturating_mul(self.value(b)),
            Node::Divide([a, b]) => self.value(a).checked_div_euclid(self.value(b)).unwrap_or(0),
            Node::Modulo([a, b]) => self.value(a).checked_rem_euclid(self.value(b)).unwrap_or(0),
            Node::Forall(ref vars, body) => self.for_all(vars, &mut |this| this.holds(body)).into(),
            Node::Count(ref vars, body) => {
                let mut count = 0;
                self.for_all(vars, &mut |this| {
                    count += this.value(body);
                    true
                });
                count
            }
        }
    }
}
