//! A model of quantifier-free formulas, read as a finite structure in which the quantifiers can be tested.

use std::cell::Cell;

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::counts::Counts;
use crate::logic::{Logic, Node, Sort, Symbol, Term, Var};
use crate::untyped::finite::{Evaluator, Structure};

pub struct Partial<'a> {
    counts: &'a Counts,
    /// What the solver says of the variables, the applications and the quantifiers.
    pub values: HashMap<Term, i64>,
    vars: HashMap<Var, i64>,
    tables: HashMap<(Symbol, SmallVec<[i64; 3]>), i64>,
    /// The members of each sort, each with a term that names it.
    pub members: HashMap<Sort, Vec<(i64, Term)>>,
    /// Set when a count was asked for that the formulas do not mention.
    pub guessed_count: Cell<bool>,
}

impl Structure for Partial<'_> {
    fn member(&self, logic: &Logic, sort: Sort, place: usize) -> Option<i64> {
        match sort {
            Sort::Bool => (place < 2).then_some(place as i64),
            Sort::Enum(id) => (place < logic[id].members.len()).then_some(place as i64),
            _ => Some(self.members.get(&sort)?.get(place)?.0),
        }
    }

    fn apply(&self, logic: &Logic, symbol: Symbol, point: &[i64]) -> i64 {
        self.tables.get(&(symbol, SmallVec::from_slice(point))).copied().unwrap_or_else(|| {
            self.guessed_count.set(self.guessed_count.get() || self.counts.get(symbol).is_some());
            if let sort @ Sort::Free(_) = logic[symbol].result { self.member(logic, sort, 0).unwrap_or(0) } else { 0 }
        })
    }

    fn unbound(&self, var: Var) -> i64 {
        self.vars.get(&var).copied().unwrap_or(0)
    }
}

impl<'a> Partial<'a> {
    /// It has no members yet.
    pub fn new(logic: &Logic, counts: &'a Counts, leaves: &[Term], values: &[Term]) -> Partial<'a> {
        let number = |&value: &Term| match logic[value] {
            Node::Int(number) => number,
            Node::Element(_, number) => number.into(),
            _ => (value == Term::TRUE).into(),
        };
        let values: HashMap<Term, i64> = leaves.iter().copied().zip(values.iter().map(number)).collect();
        let (vars, tables, members, guessed_count) = Default::default();
        let mut partial = Partial { counts, values, vars, tables, members, guessed_count };
        let (mut vars, mut tables) = (HashMap::new(), HashMap::new());
        let mut evaluator = Evaluator::with_values(logic, &partial, partial.values.clone());
        for leaf in leaves {
            match &logic[*leaf] {
                &Node::Var(var) => vars.insert(var, partial.values[leaf]),
                Node::Apply(symbol, arguments) => tables
                    .insert((*symbol, arguments.iter().map(|&it| evaluator.value(it)).collect()), partial.values[leaf]),
                _ => None,
            };
        }
        (partial.vars, partial.tables) = (vars, tables);
        partial
    }

    /// The variables, applications and quantifiers on which the truth of the formulas rests.
    pub fn relevant(&self, logic: &Logic, formulas: &[Term]) -> Vec<Term> {
        let mut evaluator = Evaluator::with_values(logic, self, self.values.clone());
        let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(formulas.iter().rev().copied()));
        while let Some(term) = pending.pop() {
            match logic[term] {
                _ if !seen.insert(term) => {}
                Node::Forall(..) => {}
                Node::And(ref all) | Node::Or(ref all) => {
                    let decisive = matches!(logic[term], Node::Or(_));
                    let deciding = all.iter().copied().filter(|&one| evaluator.holds(one) == decisive);
                    match deciding.min_by_key(|&one| (!seen.contains(&one), logic.has_quantifier(one))) {
                        Some(one) => pending.push(one),
                        None => pending.extend(all),
                    }
                }
                Node::Ite([condition, a, b]) => {
                    pending.extend([condition, if evaluator.holds(condition) { a } else { b }])
                }
                _ => pending.extend(logic[term].children()),
            }
        }
        let mut leaves = Vec::from_iter(seen.into_iter().filter(|term| self.values.contains_key(term)));
        leaves.sort_unstable();
        leaves
    }

    /// Each value gets the first of these terms that has it.
    pub fn populate(&mut self, logic: &Logic, names: &[Term]) {
        let mut evaluator = Evaluator::with_values(logic, &*self, self.values.clone());
        for (value, name) in Vec::from_iter(names.iter().map(|&name| (evaluator.value(name), name))) {
            let members = self.members.entry(logic.sort(name)).or_default();
            members.extend(members.iter().all(|member| member.0 != value).then_some((value, name)));
        }
    }

    pub fn name(&self, logic: &mut Logic, sort: Sort, value: i64) -> Option<Term> {
        match logic.finite_values(sort) {
            Some(all) => all.get(value as usize).copied(),
            None => self.members.get(&sort)?.iter().find(|member| member.0 == value).map(|member| member.1),
        }
    }
}
