//! Refuting formulas with CaDiCaL, by a translation that keeps every model.
//!
//! Quantified formulas and sums are opaque. A value of an infinite sort is known only by how it compares with the
//! others. Every clause states a law of functions, equality or order, so no bound on sizes has to be right.

use hashbrown::HashMap;
use throng_model::Control;

use crate::Stop;
use crate::logic::{Logic, Node, Sort, Symbol, Term};
use crate::sat::{FALSE, Lit, Sat, TRUE};

/// The laws of comparison grow with the cube of the number of terms of a sort. Later terms go without them.
const MOST_POINTS: usize = 48;
const MOST_APPLICATIONS: usize = 300;

#[derive(Default)]
pub struct Propositional {
    sat: Sat,
    truths: HashMap<Term, Lit>,
    members: HashMap<Term, Vec<Lit>>,
    equalities: HashMap<(Term, Term), Lit>,
    orders: HashMap<(Term, Term), Lit>,
    points: HashMap<Sort, Vec<Term>>,
    applications: HashMap<Symbol, Vec<Term>>,
    full: bool,
}

impl Propositional {
    pub fn refutes(&mut self, logic: &Logic, facts: &[Term], control: &Control) -> Result<bool, Stop> {
        let assumptions: Vec<Lit> = facts.iter().map(|&fact| self.truth(logic, fact)).collect();
        Ok(!self.sat.solve(&assumptions, control)?)
    }

    /// Whether laws were left out.
    pub fn is_full(&self) -> bool {
        self.full
    }

    fn truth(&mut self, logic: &Logic, formula: Term) -> Lit {
        if let Some(&known) = self.truths.get(&formula) {
            return known;
        }
        let mut operands = |all: &[Term]| all.iter().map(|&one| self.truth(logic, one)).collect::<Vec<_>>();
        let literal = match &logic[formula] {
            Node::Bool(value) => [FALSE, TRUE][usize::from(*value)],
            &Node::Not(inner) => -self.truth(logic, inner),
            Node::And(all) => {
                let all = operands(all);
                self.sat.and(all)
            }
            Node::Or(all) => {
                let all = operands(all);
                self.sat.or(all)
            }
            Node::Ite(parts) => {
                let parts = operands(parts);
                self.sat.ite(parts[0], parts[1], parts[2])
            }
            &Node::Equal([a, b]) => self.equal(logic, a, b),
            &Node::Less([a, b]) => self.less(logic, a, b),
            _ => self.sat.fresh(),
        };
        self.truths.insert(formula, literal);
        self.be_functional(logic, formula);
        literal
    }

    /// For each member of its enumeration, whether the term is that member.
    fn member(&mut self, logic: &Logic, term: Term, count: usize) -> Vec<Lit> {
        if let Some(known) = self.members.get(&term) {
            return known.clone();
        }
        let choices: Vec<Lit> = match logic[term] {
            Node::Element(_, number) => (0..count).map(|at| if at == number as usize { TRUE } else { FALSE }).collect(),
            Node::Ite([condition, then, otherwise]) => {
                let condition = self.truth(logic, condition);
                let (then, otherwise) = (self.member(logic, then, count), self.member(logic, otherwise, count));
                then.into_iter().zip(otherwise).map(|(a, b)| self.sat.ite(condition, a, b)).collect()
            }
            _ => self.sat.one_of(count),
        };
        self.members.insert(term, choices.clone());
        self.be_functional(logic, term);
        choices
    }

    fn equal(&mut self, logic: &Logic, a: Term, b: Term) -> Lit {
        let key = (a.min(b), a.max(b));
        if a == b {
            return TRUE;
        } else if let Some(&known) = self.equalities.get(&key) {
            return known;
        }
        let literal = match logic.sort(a) {
            Sort::Bool => {
                let (a, b) = (self.truth(logic, a), self.truth(logic, b));
                self.sat.iff(a, b)
            }
            Sort::Enum(id) => {
                let count = logic[id].members.len();
                let (a, b) = (self.member(logic, a, count), self.member(logic, b, count));
                let both: Vec<Lit> = a.into_iter().zip(b).map(|(a, b)| self.sat.and([a, b])).collect();
                self.sat.or(both)
            }
            _ => self.compare(logic, a, b, Self::equal, |this| this.equalities.get(&key).copied()),
        };
        self.equalities.insert(key, literal);
        literal
    }

    fn less(&mut self, logic: &Logic, a: Term, b: Term) -> Lit {
        if a == b {
            return FALSE;
        } else if let Some(&known) = self.orders.get(&(a, b)) {
            return known;
        }
        let literal = self.compare(logic, a, b, Self::less, |this| this.orders.get(&(a, b)).copied());
        self.orders.insert((a, b), literal);
        literal
    }

    /// Splits a comparison on the conditionals in it, down to comparisons of points.
    fn compare(
        &mut self,
        logic: &Logic,
        a: Term,
        b: Term,
        relation: fn(&mut Self, &Logic, Term, Term) -> Lit,
        of_points: impl Fn(&Self) -> Option<Lit>,
    ) -> Lit {
        let (condition, cases) = match (&logic[a], &logic[b]) {
            (&Node::Ite([condition, then, otherwise]), _) => (condition, [(then, b), (otherwise, b)]),
            (_, &Node::Ite([condition, then, otherwise])) => (condition, [(a, then), (a, otherwise)]),
            _ => {
                self.add_point(logic, a);
                self.add_point(logic, b);
                return of_points(self).unwrap_or_else(|| self.sat.fresh());
            }
        };
        let condition = self.truth(logic, condition);
        let [then, otherwise] = cases.map(|(a, b)| relation(self, logic, a, b));
        self.sat.ite(condition, then, otherwise)
    }

    /// Relates a term of an infinite sort to all earlier ones.
    fn add_point(&mut self, logic: &Logic, new: Term) {
        let sort = logic.sort(new);
        let points = self.points.entry(sort).or_default();
        if points.contains(&new) {
            return;
        } else if points.len() == MOST_POINTS {
            self.full = true;
            return;
        }
        let earlier = points.clone();
        points.push(new);
        let ordered = !matches!(sort, Sort::Free(id) if !logic[id].ordered);
        for (at, &old) in earlier.iter().enumerate() {
            let equal = if logic[old].is_value() && logic[new].is_value() { FALSE } else { self.sat.fresh() };
            self.equalities.insert((old.min(new), old.max(new)), equal);
            if ordered {
                let (below, above) = (self.sat.fresh(), self.sat.fresh());
                self.orders.extend([((old, new), below), ((new, old), above)]);
                self.sat.clause([below, equal, above]);
                [[-below, -equal], [-below, -above], [-equal, -above]].into_iter().for_each(|c| self.sat.clause(c));
                if let (Some(old), Some(new)) = (logic.as_number(old), logic.as_number(new)) {
                    self.sat.clause([if old < new { below } else { above }]);
                }
            }
            for &third in &earlier[..at] {
                for [a, b, c] in [[old, new, third], [new, third, old], [third, old, new]] {
                    self.be_transitive(ordered, a, b, c);
                }
            }
        }
        self.be_functional(logic, new);
    }

    fn be_transitive(&mut self, ordered: bool, a: Term, b: Term, c: Term) {
        if ordered {
            for (a, c) in [(a, c), (c, a)] {
                self.sat.clause([-self.orders[&(a, c)], self.orders[&(a, b)], self.orders[&(b, c)]]);
            }
        } else {
            let equal = |x: Term, y: Term| self.equalities[&(x.min(y), x.max(y))];
            self.sat.clause([-equal(a, b), -equal(b, c), equal(a, c)]);
        }
    }

    /// Equal arguments give equal results.
    fn be_functional(&mut self, logic: &Logic, new: Term) {
        let Node::Apply(symbol, arguments) = &logic[new] else { return };
        let applications = self.applications.entry(*symbol).or_default();
        if applications.len() == MOST_APPLICATIONS {
            self.full = true;
            return;
        }
        let earlier = applications.clone();
        applications.push(new);
        for old in earlier {
            let pairs = logic[old].children().iter().zip(arguments);
            let mut clause: Vec<Lit> = pairs.map(|(&a, &b)| -self.equal(logic, a, b)).collect();
            if !clause.contains(&TRUE) {
                clause.push(self.equal(logic, old, new));
                self.sat.clause(clause);
            }
        }
    }
}
