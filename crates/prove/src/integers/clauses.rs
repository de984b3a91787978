//! Short clauses that hold in all the sampled states and fail in a given one.

use std::collections::BTreeMap;

use throng_linear::{Constraint, Sum, Test};

use super::arithmetic::{comparisons, constraint, formula, sum};
use super::question::{Question, as_int};
use super::scalars::solved;
use crate::logic::{Logic, Sort, Term};

/// Differences are formed among this many numbers.
const QUANTITY_LIMIT: usize = 26;
/// How many ways to begin a clause are tried for one state.
const EFFORT_LIMIT: usize = 30_000;

/// A number for each parameter and cell: its value, or the position of that in its sort.
pub type Row = Vec<i64>;
/// Indices of literals.
pub type Clause = Vec<usize>;

/// Few guesses can go wrong in a small grammar, so it comes first.
#[derive(Clone, Copy, PartialEq)]
pub enum Grammar {
    /// If some process is in a state, then a comparison of the model holds, or one with a shared integer.
    Narrow,
    Wide,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    /// The model compares these terms.
    Stated,
    /// About one cell or quantity.
    Single,
    Difference,
}

struct Literal {
    /// Over the columns of a row.
    constraint: Constraint<usize>,
    positive: bool,
    origin: Origin,
    /// Whether it may stand before the last place of a clause.
    is_simple: bool,
    /// A bit for each sample in which it fails.
    fails: Vec<u64>,
}

impl Literal {
    fn holds(&self, row: &Row) -> bool {
        self.constraint.truth_at(|&column| Some(row[column])) == Some(self.positive)
    }

    fn failures(&self) -> u32 {
        self.fails.iter().map(|word| word.count_ones()).sum()
    }
}

pub struct Clauses {
    pub columns: Vec<Term>,
    literals: Vec<Literal>,
    samples: usize,
    longest: usize,
}

impl Clauses {
    /// `named` are the model's own sums, such as counters.
    pub fn new(question: &mut Question, named: &[Term], grammar: Grammar) -> Clauses {
        let columns = [question.parameters.clone(), question.state()].concat();
        let column = |term: &Term| columns.iter().position(|column| column == term);
        let over_columns = |sum: &Sum<Term>| {
            sum.atoms()
                .all(|atom| column(atom).is_some())
                .then(|| sum.expand(|atom| Sum::atom(column(atom).unwrap_or(0))))?
        };
        let mut found: BTreeMap<(Constraint<usize>, bool), Origin> = BTreeMap::new();
        let mut add = |sum: Option<Sum<usize>>, test, origin: Origin| {
            let Some(constraint) = sum.map(|sum| Constraint::new(sum, test)).filter(|one| one.truth().is_none()) else {
                return;
            };
            let opposite = match constraint.complement().as_deref() {
                Some([only]) => (only.clone(), true),
                _ => (constraint.clone(), false),
            };
            for literal in [(constraint, true), opposite] {
                found.entry(literal).and_modify(|known| *known = origin.min(*known)).or_insert(origin);
            }
        };
        let (goal, logic) = (question.goal(), &question.system.logic);
        let guards = question.system.transitions.iter().map(|transition| transition.guard);
        for stated in comparisons(logic, guards.chain([goal])).into_iter().filter_map(|atom| constraint(logic, atom)) {
            add(over_columns(stated.sum()), stated.test(), Origin::Stated);
        }
        for (at, cell) in (question.parameters.len()..).zip(&question.cells) {
            let number = |(place, &value)| as_int(logic, value).unwrap_or(place);
            match &cell.values {
                Some(values) => (0..)
                    .zip(values)
                    .map(number)
                    .for_each(|v| add(Sum::atom(at).offset(-v), Test::Zero, Origin::Single)),
                None => add(Some(Sum::atom(at)), Test::AtMostZero, Origin::Single),
            }
        }
        let is_summand = |term: &Term| named.iter().any(|&name| sum(logic, name).coefficient(term) != 0);
        let (summands, others): (Vec<Term>, Vec<Term>) = columns.iter().partition(|&term| is_summand(term));
        let is_number = |term: &&Term| logic.sort(**term) == Sort::Int && !is_fixed(question, **term);
        let numbers = named.iter().chain(&others).chain(&summands).filter(is_number);
        let quantities: Vec<_> =
            numbers.filter_map(|&term| over_columns(&sum(logic, term))).take(QUANTITY_LIMIT).collect();
        for (at, a) in quantities.iter().enumerate() {
            let differences =
                quantities[..at].iter().filter_map(|b| a.clone().plus(-1, b)).map(|sum| (sum, Origin::Difference));
            for (sum, origin) in differences.chain([(a.clone(), Origin::Single)]) {
                (-1..=2).for_each(|offset| add(sum.clone().offset(offset), Test::AtMostZero, origin));
                add(Some(sum), Test::Zero, origin);
            }
        }
        let cell = |&at: &usize| at.checked_sub(question.parameters.len()).map(|at| &question.cells[at]);
        let literal = |((constraint, positive), origin): ((Constraint<usize>, bool), Origin)| {
            let sum = constraint.sum();
            let is_control = sum.atoms().count() == 1 && sum.atoms().flat_map(cell).any(|cell| cell.values.is_some());
            let is_count = |sign| sum.terms().all(|(at, factor)| factor == sign && cell(at).is_some());
            let is_bound =
                |sign, constant| constraint.test() == Test::AtMostZero && is_count(sign) && sum.constant() == constant;
            let (is_simple, is_wanted) = match (grammar, origin) {
                (Grammar::Wide, _) => (origin != Origin::Difference, true),
                (_, Origin::Difference) => {
                    (false, sum.atoms().flat_map(cell).any(|cell| !summands.contains(&cell.term)))
                }
                _ => (is_control || is_bound(1, 0), origin == Origin::Stated || is_bound(-1, 1) || is_bound(-1, 0)),
            };
            (is_simple || is_wanted).then_some(Literal { constraint, positive, origin, is_simple, fails: Vec::new() })
        };
        let mut literals: Vec<_> = found.into_iter().filter_map(literal).collect();
        literals.sort_by_key(|literal| (literal.origin, literal.constraint.sum().atoms().count()));
        Clauses { columns, literals, samples: 0, longest: if grammar == Grammar::Narrow { 2 } else { 4 } }
    }

    pub fn add_sample(&mut self, row: &Row) {
        let (word, bit) = (self.samples / 64, self.samples % 64);
        self.samples += 1;
        for literal in &mut self.literals {
            literal.fails.resize(word + 1, 0);
            literal.fails[word] |= u64::from(!literal.holds(row)) << bit;
        }
    }

    pub fn holds(&self, clause: &Clause, row: &Row) -> bool {
        clause.iter().any(|&literal| self.literals[literal].holds(row))
    }

    pub fn formula(&self, logic: &mut Logic, clause: &Clause) -> Term {
        let mut parts = Vec::new();
        for Literal { constraint, positive, .. } in clause.iter().map(|&at| &self.literals[at]) {
            let first = self.columns[*constraint.sum().atoms().next().expect("a literal has a column")];
            let atom = match logic.finite_values(logic.sort(first)) {
                Some(values) => logic.equal(first, values[-constraint.sum().constant() as usize]),
                None => {
                    formula(logic, &constraint.expand(|&at| Sum::atom(self.columns[at])).expect("no number changes"))
                }
            };
            parts.push(logic.equal(atom, Term::bool(*positive)));
        }
        logic.or(parts)
    }

    /// A shortest clause that excludes `row` and no sample. All its literals but one are simple.
    pub fn excluding(&self, row: &Row) -> Option<Clause> {
        let failing: Vec<usize> = (0..self.literals.len()).filter(|&at| !self.literals[at].holds(row)).collect();
        let is_simple = |at: &usize| self.literals[*at].is_simple;
        let mut simple: Vec<usize> = failing.iter().copied().filter(is_simple).collect();
        // Of two literals, the one that fails wherever the other does adds nothing to a clause.
        simple.sort_by_key(|&at| self.literals[at].failures());
        let mut beginnings: Vec<usize> = Vec::new();
        for at in simple {
            let is_weaker =
                |&other: &usize| self.same_columns(other, at) && self.is_valid_with(other, &self.holding(at));
            if !beginnings.iter().any(is_weaker) {
                beginnings.push(at);
            }
        }
        let all = vec![u64::MAX; self.samples.div_ceil(64)];
        let mut search = Search { clauses: self, failing: &failing, effort: 0, best: None };
        (0..self.longest).find_map(|length| {
            search.extend(&mut Vec::new(), &all, &beginnings, length);
            search.best.take().map(|(_, clause)| clause)
        })
    }

    fn same_columns(&self, a: usize, b: usize) -> bool {
        self.literals[a].constraint.sum().atoms().eq(self.literals[b].constraint.sum().atoms())
    }

    fn holding(&self, literal: usize) -> Vec<u64> {
        self.literals[literal].fails.iter().map(|word| !word).collect()
    }

    /// Whether the literal holds in all the samples that are `uncovered`.
    fn is_valid_with(&self, literal: usize, uncovered: &[u64]) -> bool {
        self.literals[literal].fails.iter().zip(uncovered).all(|(a, b)| a & b == 0)
    }
}

fn is_fixed(question: &Question, term: Term) -> bool {
    question.system.axioms.iter().any(|&axiom| solved(&question.system.logic, axiom, &[term]).is_some())
}

struct Search<'a> {
    clauses: &'a Clauses,
    failing: &'a [usize],
    effort: usize,
    best: Option<((Origin, std::cmp::Reverse<u64>), Clause)>,
}

impl Search<'_> {
    /// Tries each way to add `more` of `choices` to `begun`, and then any last literal.
    fn extend(&mut self, begun: &mut Clause, uncovered: &[u64], choices: &[usize], more: usize) {
        let literals = &self.clauses.literals;
        if more == 0 {
            self.effort += 1;
            for &last in self.failing.iter().filter(|&&last| self.clauses.is_valid_with(last, uncovered)) {
                let clause = [&begun[..], &[last]].concat();
                // A literal that often fails is a general one, and makes a strong clause.
                let strength = clause.iter().map(|&at| u64::from(literals[at].failures()) + 1).product();
                let score = (literals[last].origin.max(Origin::Single), std::cmp::Reverse(strength));
                if self.best.as_ref().is_none_or(|best| score < best.0) {
                    self.best = Some((score, clause));
                }
            }
            return;
        }
        for (place, &next) in choices.iter().enumerate() {
            if self.effort > EFFORT_LIMIT {
                return;
            }
            let rest: Vec<u64> = literals[next].fails.iter().zip(uncovered).map(|(a, b)| a & b).collect();
            begun.push(next);
            self.extend(begun, &rest, &choices[place + 1..], more - 1);
            begun.pop();
        }
    }
}
