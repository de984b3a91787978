//! One state of one finite instance, and the values of terms in it.

use std::rc::Rc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Universe;
use crate::logic::{Logic, Node, Term, Var};

#[derive(Clone, Debug)]
pub struct World {
    pub universe: Rc<Universe>,
    /// The tables of the universe's symbols, one after another.
    pub cells: Rc<[i64]>,
}

pub struct Evaluator<'a> {
    pub logic: &'a Logic,
    pub world: &'a World,
    bound: Vec<(Var, i64)>,
    closed: HashMap<Term, i64>,
}

impl<'a> Evaluator<'a> {
    pub fn new(logic: &'a Logic, world: &'a World) -> Evaluator<'a> {
        Evaluator { logic, world, bound: Vec::new(), closed: HashMap::new() }
    }

    pub fn holds(&mut self, formula: Term) -> bool {
        self.value(formula) != 0
    }

    /// Calls `visit` with each tuple of values for `vars` in force, until it returns false. Tells if it never did.
    pub fn for_all(&mut self, vars: &[Var], visit: &mut dyn FnMut(&mut Self) -> bool) -> bool {
        let [var, rest @ ..] = vars else { return visit(self) };
        self.world.universe.values(self.logic, self.logic.var_sort(*var)).all(|value| {
            self.bound.push((*var, value));
            let go_on = self.for_all(rest, visit);
            self.bound.pop();
            go_on
        })
    }

    pub fn var(&self, var: Var) -> i64 {
        self.bound.iter().rfind(|(name, _)| *name == var).map_or(0, |(_, value)| *value)
    }

    /// What the world does not store, such as a table's cell outside the window, is 0.
    pub fn value(&mut self, term: Term) -> i64 {
        let logic = self.logic;
        match logic[term] {
            Node::Bool(truth) => truth.into(),
            Node::Int(value) => value,
            Node::Real(value) => value.to_integer(),
            Node::Element(_, number) => number.into(),
            Node::Var(var) => self.var(var),
            Node::Apply(symbol, ref arguments) => {
                let point: SmallVec<[i64; 4]> = arguments.iter().map(|&argument| self.value(argument)).collect();
                let universe = &self.world.universe;
                let place = universe.offset(symbol).zip(universe.place(logic, &logic[symbol].arguments, point));
                place.map_or(0, |(offset, place)| self.world.cells[offset + place])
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
            Node::Forall(ref vars, body) => self.once(term, |this| this.for_all(vars, &mut |it| it.holds(body)).into()),
            Node::Count(ref vars, body) => self.once(term, |this| {
                let mut count = 0;
                this.for_all(vars, &mut |this| {
                    count += this.value(body);
                    true
                });
                count
            }),
        }
    }

    fn once(&mut self, term: Term, compute: impl FnOnce(&mut Self) -> i64) -> i64 {
        if !self.logic.free_vars(term).is_empty() {
            return compute(self);
        }
        let value = self.closed.get(&term).copied().unwrap_or_else(|| compute(self));
        self.closed.insert(term, value);
        value
    }
}
