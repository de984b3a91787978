//! What lemmas may say: the relations of the state, bounds between its numbers, and formulas from the model's text.

mod bounds;

use std::ops::RangeInclusive;

use hashbrown::HashSet;

use crate::logic::{Logic, Node, Sort, Symbol, Term, Var};
use crate::untyped::finite::World;
use crate::untyped::lower::Leaf;
use crate::untyped::problem::{Origin, Problem, RootName};
use crate::untyped::terms::{Linear, Names, fresh_like, fresh_vars, sum, with_variables};

/// The costs of literals. The cheapest clause wins.
pub const PLAIN: u32 = 4;
const COMPOUND: u32 = 5;
const QUANTIFIED: u32 = 6;
const INVENTED: u32 = 9;

/// The most nodes and variables of a formula that is taken from the text.
const NODES: usize = 80;
const VARIABLES: usize = 4;
const EXISTENTIALS: usize = 700;

/// A formula over `vars`; or, with `bounds`, the formulas `term <= c` for each `c` among them.
#[derive(Clone)]
pub struct Atom {
    pub vars: Vec<Var>,
    pub term: Term,
    pub bounds: Option<RangeInclusive<i64>>,
    pub cost: u32,
}

/// Each further kind of atom also makes more clauses true by accident, so the first languages do without them.
#[derive(Clone, Copy)]
pub struct Extras {
    pub existentials: bool,
    /// Bounds between any two numbers, and the tables that steps choose afresh.
    pub unrelated: bool,
}

/// The `hints` count as text of the model. Nothing mentions a `hidden` symbol.
pub fn atoms(
    logic: &mut Logic,
    problem: &Problem,
    steps: &[(World, World)],
    hints: &[Term],
    hidden: &[Symbol],
    extras: Extras,
) -> Vec<Atom> {
    let chosen = problem.rules.state.iter().filter(|&&symbol| !extras.unrelated && is_chosen(logic, problem, symbol));
    let hidden = &Vec::from_iter(hidden.iter().chain(chosen).copied());
    let mut leaves = Vec::new();
    for root in &problem.roots {
        let shared = root
            .layout
            .symbols()
            .first()
            .filter(|_| root.name == RootName::FamilyMember)
            .map(|&it| logic[it].arguments[0]);
        let shared = fresh_vars(logic, shared);
        leaves.extend(root.layout.leaves(logic, &shared));
    }
    let flags = problem.rules.state.iter().filter(|&&symbol| leaves.iter().all(|leaf| leaf.symbol != symbol));
    let flags = Vec::from_iter(flags.map(|&symbol| Leaf {
        symbol,
        vars: vec![],
        present: Term::TRUE,
        membership: false,
        plain_tag: false,
    }));
    leaves.extend(flags);
    leaves.retain(|leaf| !hidden.contains(&leaf.symbol));

    let text = logic.subterms(problem.corpus.iter().chain(hints).copied());
    let (names, seen, all, literals) = Default::default();
    let mut maker = Maker { logic, problem, steps, hidden, extras, leaves, text, names, seen, all, literals };
    maker.relations();
    maker.members();
    maker.bounds();
    maker.quotations();
    maker.quorums();
    if extras.existentials {
        maker.existentials();
    }
    maker.all
}

fn new_values(problem: &Problem, symbol: Symbol) -> impl Iterator<Item = Term> {
    let updates = problem.rules.steps.iter().flat_map(|step| &step.updates);
    updates.filter(move |update| update.symbol == symbol).map(|update| update.value)
}

/// Whether it is a table with several indices that every step which writes it fills from its inputs.
fn is_chosen(logic: &Logic, problem: &Problem, symbol: Symbol) -> bool {
    let is_fresh = |value| {
        let read = logic.symbols_in([value]);
        !read.contains(&symbol) && read.iter().any(|&it| problem.rules.is_input(it) && logic[it].arguments.len() > 1)
    };
    new_values(problem, symbol).next().is_some() && new_values(problem, symbol).all(is_fresh)
}

struct Maker<'a> {
    logic: &'a mut Logic,
    problem: &'a Problem,
    steps: &'a [(World, World)],
    hidden: &'a [Symbol],
    extras: Extras,
    leaves: Vec<Leaf>,
    /// The subterms of the model's formulas.
    text: Vec<Term>,
    names: Names,
    seen: HashSet<Term>,
    all: Vec<Atom>,
    /// The simple formulas that others are built from, in both polarities.
    literals: Vec<Term>,
}

impl Maker<'_> {
    fn add(&mut self, term: Term, bounds: Option<RangeInclusive<i64>>, cost: u32) {
        let term = if let Node::Not(inner) = self.logic[term] { inner } else { term };
        let (vars, term) = self.names.standardise(self.logic, term);
        if !self.logic[term].is_value() && vars.len() <= VARIABLES && self.seen.insert(term) {
            self.all.push(Atom { vars, term, bounds, cost });
        }
    }

    fn add_literal(&mut self, formula: Term, cost: u32) {
        self.add(formula, None, cost);
        self.literals.extend([formula, self.logic.not(formula)]);
    }

    fn applied(&mut self, leaf: &Leaf) -> Term {
        let arguments = self.logic.vars(&leaf.vars);
        self.logic.apply(leaf.symbol, &arguments)
    }

    /// The term with variables of its own.
    fn apart(&mut self, term: Term) -> Term {
        let old = self.logic.free_vars(term).to_vec();
        let new = fresh_like(self.logic, &old);
        let new = self.logic.vars(&new);
        self.logic.substitute(term, &old, &new)
    }

    fn any(&mut self, sort: Sort) -> Term {
        let var = self.logic.fresh_var("x", sort);
        self.logic.var(var)
    }

    fn is_rigid(&self, term: Term) -> bool {
        self.logic.free_vars(term).is_empty()
            && self.logic.symbols_in([term]).iter().all(|it| self.problem.rules.rigid.contains(it))
    }

    /// A term of the text with variables for the choices of its step, if it is about the visible state.
    fn quoted(&mut self, term: Term) -> Option<Term> {
        let rules = &self.problem.rules;
        let is_index = |logic: &Logic, it| rules.is_input(it) && matches!(logic[it].result, Sort::Free(_) | Sort::Int);
        if self.logic.subterms([term]).len() > NODES {
            return None;
        }
        let term = with_variables(self.logic, term, &mut Vec::new(), &is_index);
        let visible =
            |symbol: &Symbol| !rules.is_input(*symbol) && !self.hidden.contains(symbol) && *symbol != rules.finite;
        let on_integers = self.leaves.iter().any(|leaf| self.logic[leaf.symbol].arguments.contains(&Sort::Int));
        let in_range = |&var: &Var| on_integers || self.logic.var_sort(var) != Sort::Int;
        (self.logic.symbols_in([term]).iter().all(visible) && self.logic.free_vars(term).iter().all(in_range))
            .then_some(term)
    }

    fn quoted_where(&mut self, wanted: impl Fn(&Logic, Term) -> bool) -> Vec<Term> {
        let terms = Vec::from_iter(self.text.iter().copied().filter(|&term| wanted(self.logic, term)));
        terms.into_iter().filter_map(|term| self.quoted(term)).collect()
    }

    fn relations(&mut self) {
        for leaf in self.leaves.clone() {
            let (term, sort) = (self.applied(&leaf), self.logic[leaf.symbol].result);
            let values = self.logic.finite_values(sort).unwrap_or_default();
            for &value in values.iter().take(if values.len() == 2 { 1 } else { values.len() }) {
                let formula = self.logic.equal(term, value);
                self.add_literal(formula, PLAIN);
            }
            if leaf.plain_tag && leaf.vars.len() == 1 {
                let other = self.apart(term);
                let same = self.logic.equal(term, other);
                self.add(same, None, COMPOUND);
            }
        }
    }

    /// Equations between members of the sorts, and the relations at those that the state or the text singles out.
    fn members(&mut self) {
        let rules = &self.problem.rules;
        let is_lookup =
            |symbol| rules.domains.iter().any(|domain| domain.numbering.is_some_and(|it| it.member == symbol));
        let looked_up =
            self.quoted_where(|logic, term| matches!(logic[term], Node::Apply(symbol, _) if is_lookup(symbol)));
        let mut points = Vec::from_iter(looked_up.iter().map(|&term| (term, Term::TRUE)));
        for leaf in self.leaves.clone() {
            if let Sort::Free(_) = self.logic[leaf.symbol].result {
                points.push((self.applied(&leaf), leaf.present));
            }
        }
        let unary = Vec::from_iter(self.all.iter().filter(|atom| atom.vars.len() == 1 && atom.cost == PLAIN).cloned());
        for (at, &(point, present)) in points.iter().enumerate() {
            let (sort, other) = (self.logic.sort(point), self.any(self.logic.sort(point)));
            let same = self.logic.equal(point, other);
            let same = self.logic.and([present, same]);
            self.add_literal(same, PLAIN);
            if !self.logic.free_vars(point).is_empty() && at >= looked_up.len() {
                continue;
            }
            for atom in unary.iter().filter(|atom| self.logic.var_sort(atom.vars[0]) == sort).collect::<Vec<_>>() {
                let there = self.logic.substitute(atom.term, &atom.vars, &[point]);
                let there = self.logic.and([present, there]);
                self.add(there, None, COMPOUND);
            }
        }
        for domain in &rules.domains {
            let (a, b) = (self.any(domain.sort), self.any(domain.sort));
            let same = self.logic.equal(a, b);
            self.add(same, None, PLAIN);
        }
    }

    /// The comparisons and quantified formulas of the text.
    fn quotations(&mut self) {
        for formula in self.quoted_where(|logic, term| matches!(logic[term], Node::Forall(..))) {
            let relations = self.logic.symbols_in([formula]).len() as u32;
            let size = relations + self.logic.free_vars(formula).len() as u32;
            self.add(formula, None, (PLAIN + 2 * size).clamp(QUANTIFIED, INVENTED + 1));
        }
        let compares = |logic: &Logic, term| matches!(logic[term], Node::Less([a, _]) | Node::Equal([a, _]) if logic.sort(a) == Sort::Int);
        for formula in self.quoted_where(compares) {
            if let &[a, b] = self.logic[formula].children() {
                let difference = sum(self.logic, &[(1, a), (-1, b)]);
                if self.logic.has_quantifier(difference) {
                    self.add(formula, None, QUANTIFIED + 1);
                } else {
                    self.add(difference, Some(-2..=0), COMPOUND);
                }
            }
        }
    }

    /// Each literal with each of its variables of this sort.
    fn literals_over(&self, sort: Sort) -> Vec<(Var, Term)> {
        let vars = |&literal: &Term| self.logic.free_vars(literal).iter().map(move |&var| (var, literal));
        self.literals.iter().flat_map(vars).filter(|&(var, _)| self.logic.var_sort(var) == sort).collect()
    }

    /// That a literal holds of enough processes: by a threshold of the text, or throughout a member of a family.
    fn quorums(&mut self) {
        for term in self.text.clone() {
            let Node::Less([a, b]) = self.logic[term] else { continue };
            let (mut rest, mut changing) = (Linear::of(self.logic, &[(1, a), (-1, b)]), Vec::new());
            rest.factors
                .retain(|&part, factor| self.is_rigid(part) || (changing.push((*factor as i64, part)), false).1);
            let ([(factor, count)], Some(rest)) = (&changing[..], rest.term(self.logic)) else { continue };
            let Node::Count(vars, _) = self.logic[*count].clone() else { continue };
            let is_fraction =
                factor.abs() > 1 || self.logic.symbols_in([rest]).len() > 1 || self.logic.has_quantifier(rest);
            for (var, literal) in self.literals_over(self.logic.var_sort(vars[0])).into_iter().filter(|_| is_fraction) {
                let count = self.logic.count(&[var], literal);
                let difference = sum(self.logic, &[(*factor, count), (1, rest)]);
                self.add(difference, Some(-1..=-1), INVENTED);
            }
        }
        let is_family = |sort| self.problem.rules.domain(sort).is_some_and(|it| matches!(it.origin, Origin::Family(_)));
        for leaf in self.leaves.clone() {
            let &[family, sort] = &self.logic[leaf.symbol].arguments[..] else { continue };
            for (var, literal) in self.literals_over(sort).into_iter().filter(|_| is_family(family)) {
                if !self.logic.symbols_in([literal]).contains(&leaf.symbol) {
                    let arguments = self.logic.vars(&[leaf.vars[0], var]);
                    let member = self.logic.apply(leaf.symbol, &arguments);
                    let each = self.logic.implies(member, literal);
                    let throughout = self.logic.forall(&[var], each);
                    let somewhere = self.logic.exists(&leaf.vars[..1], throughout);
                    self.add(somewhere, None, INVENTED);
                    self.add(throughout, None, INVENTED);
                }
            }
        }
    }

    /// That some member satisfies one literal, or two.
    fn existentials(&mut self) {
        let mut found = Vec::new();
        for sort in self.problem.rules.domains.iter().map(|domain| domain.sort).chain([Sort::Int]) {
            let (witness, mut literals) = (self.logic.fresh_var("x", sort), Vec::new());
            let value = self.logic.var(witness);
            for (var, literal) in self.literals_over(sort) {
                let literal = self.apart_but(literal, var, value);
                found.push((0, self.logic.exists(&[witness], literal)));
                for &other in &literals {
                    let both = self.logic.and([literal, other]);
                    found.push((self.logic.free_vars(both).len(), self.logic.exists(&[witness], both)));
                }
                literals.push(literal);
            }
        }
        found.sort_by_key(|&(variables, _)| variables);
        for (variables, formula) in found.into_iter().take(EXISTENTIALS) {
            self.add(formula, None, if variables == 0 { QUANTIFIED } else { INVENTED });
        }
    }

    /// The literal with `value` for `var`, and its other variables its own.
    fn apart_but(&mut self, literal: Term, var: Var, value: Term) -> Term {
        let old = self.logic.free_vars(literal).to_vec();
        let new =
            Vec::from_iter(old.iter().map(|&it| if it == var { value } else { self.any(self.logic.var_sort(it)) }));
        self.logic.substitute(literal, &old, &new)
    }
}
