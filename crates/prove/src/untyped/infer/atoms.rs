//! What lemmas may say: the relations of the state, bounds between its numbers, and formulas from the model's text.

use std::ops::RangeInclusive;

use hashbrown::HashSet;

use crate::logic::{Logic, Node, Sort, Symbol, Term, Var};
use crate::untyped::finite::{Evaluator, World};
use crate::untyped::lower::Leaf;
use crate::untyped::problem::{Origin, Problem, RootName};
use crate::untyped::terms::{Linear, Names, but_not, fresh_like, fresh_vars, sum, with_variables};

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

    /// The terms that stand for places in a range or among the integers, and the other integers of the state.
    fn numbers(&mut self) -> (Vec<Term>, Vec<Term>) {
        let (mut places, mut numbers) = (Vec::new(), Vec::new());
        let compared = |logic: &Logic, term: Term| matches!(logic[term], Node::Less(_));
        let compared = self.logic.symbols_in(self.text.iter().copied().filter(|&term| compared(self.logic, term)));
        let ordered =
            |sort| self.problem.rules.domain(sort)?.numbering.map(|it| it.number).filter(|it| compared.contains(it));
        for (sort, number) in
            self.problem.rules.domains.iter().filter_map(|domain| Some((domain.sort, ordered(domain.sort)?)))
        {
            let any = self.any(sort);
            places.push(self.logic.apply(number, &[any]));
        }
        for leaf in self.leaves.clone() {
            let (term, sort) = (self.applied(&leaf), self.logic[leaf.symbol].result);
            numbers.extend((sort == Sort::Int).then_some(term));
            places.extend(ordered(sort).map(|number| self.logic.apply(number, &[term])));
        }
        if self.leaves.iter().any(|leaf| self.logic[leaf.symbol].arguments.contains(&Sort::Int)) {
            places.push(self.any(Sort::Int));
        }
        (places, numbers)
    }

    /// The sizes of the state's sets over the sorts that the text counts, and those of their complements.
    fn counts(&mut self) -> [Vec<Term>; 2] {
        let counted = |&term: &Term| match &self.logic[term] {
            Node::Count(vars, _) => Some(self.logic.var_sort(vars[0])),
            _ => None,
        };
        let sorts = Vec::from_iter(self.text.iter().filter_map(counted));
        let quoted = self.quoted_where(|logic, term| matches!(logic[term], Node::Count(..)));
        let (mut counts, mut complements) = (if self.extras.unrelated { quoted } else { Vec::new() }, Vec::new());
        for domain in self.problem.rules.domains.iter().filter(|domain| sorts.contains(&domain.sort)) {
            let var = self.logic.fresh_var("x", domain.sort);
            let is_set = |leaf: &&Leaf| leaf.membership && self.logic[leaf.symbol].arguments == [domain.sort];
            let sets = Vec::from_iter(self.leaves.iter().filter(is_set).map(|leaf| leaf.symbol));
            let member = self.logic.var(var);
            let sets = Vec::from_iter(sets.into_iter().map(|set| self.logic.apply(set, &[member])));
            for &set in &sets {
                let (others, outside) =
                    (sets.iter().filter(|&&other| other != set && sets.len() < 3), self.logic.not(set));
                let differences = Vec::from_iter(others.map(|&other| but_not(self.logic, set, other)));
                counts.extend([set].into_iter().chain(differences).map(|body| self.logic.count(&[var], body)));
                complements.push(self.logic.count(&[var], outside));
            }
        }
        [counts, complements].map(|mut counts| {
            counts.retain(|&count| self.extras.unrelated || self.is_monotone(count));
            counts
        })
    }

    /// Whether the sample steps all move the number in one direction.
    fn is_monotone(&self, number: Term) -> bool {
        let value = |world| Evaluator::new(self.logic, world).value(number);
        let changes = Vec::from_iter(self.steps.iter().map(|(before, after)| value(after) - value(before)));
        changes.iter().all(|&change| change >= 0) || changes.iter().all(|&change| change <= 0)
    }

    fn bound(&mut self, factor: i64, a: Term, b: Term, bounds: RangeInclusive<i64>, cost: u32) -> Term {
        let b = self.apart(b);
        let difference = sum(self.logic, &[(factor, a), (-1, b)]);
        if !self.is_rigid(difference) {
            self.add(difference, Some(bounds), cost);
        }
        difference
    }

    fn bounds(&mut self) {
        let ((places, mut numbers), zero, wide) = (self.numbers(), self.logic.int(0), self.extras.unrelated);
        numbers.retain(|&number| wide || !self.is_rigid(number));
        for (at, &place) in places.iter().enumerate() {
            let others = places[..=at].iter().chain(&numbers).filter(|&&other| wide || self.meets_a_place(other));
            for other in Vec::from_iter(others.copied()) {
                let difference = self.bound(1, place, other, if wide { -2..=1 } else { -1..=0 }, COMPOUND);
                let signs = [self.logic.less(difference, zero), self.logic.less(zero, difference)];
                self.literals.extend(signs.into_iter().flat_map(|sign| [sign, self.logic.not(sign)]));
            }
            if wide || self.meets_a_place(place) {
                self.bound(1, place, zero, -1..=1, QUANTIFIED);
            }
        }
        let scale = |&term: &Term| match self.logic[term] {
            Node::Divide([_, by]) if let Node::Int(by @ 2..=4) = self.logic[by] => Some(by),
            _ => None,
        };
        let (scales, [counts, complements]) = (Vec::from_iter(self.text.iter().filter_map(scale)), self.counts());
        for (at, &number) in numbers.iter().enumerate() {
            self.bound(1, number, zero, -1..=wide.into(), QUANTIFIED);
            let is_size = self.stores_count(number);
            let others = numbers[..=at].iter().filter(|&&other| wide || self.stores_count(other) == is_size);
            for other in
                Vec::from_iter(others.chain(&counts).chain(complements.iter().filter(|_| wide || is_size)).copied())
            {
                self.bound(1, number, other, -2..=1, COMPOUND);
            }
            for (&scale, &count) in scales.iter().flat_map(|scale| counts.iter().map(move |count| (scale, count))) {
                self.bound(scale, number, count, -1..=scale, COMPOUND);
            }
        }
        for (at, &count) in counts.iter().enumerate().filter(|_| wide) {
            self.bound(1, count, zero, 0..=1, INVENTED);
            for &other in &counts[..at] {
                self.bound(1, count, other, -1..=0, INVENTED);
            }
        }
    }

    /// Whether the text uses a number like this one as an index, or compares it with a place.
    fn meets_a_place(&self, number: Term) -> bool {
        let head = |term: Term| if let Node::Apply(symbol, _) = self.logic[term] { Some(symbol) } else { None };
        let numberings =
            Vec::from_iter(self.problem.rules.domains.iter().filter_map(|domain| Some(domain.numbering?.number)));
        let is_place =
            |term: Term| head(term).is_none_or(|it| numberings.contains(&it) || self.problem.rules.is_input(it));
        self.text.iter().any(|&term| {
            let numbers = self.logic[term].children().iter().filter(|&&child| self.logic.sort(child) == Sort::Int);
            let parts =
                Vec::from_iter(numbers.flat_map(|&child| Linear::of(self.logic, &[(1, child)]).factors.into_keys()));
            let Some(own) = parts.iter().position(|&part| head(part) == head(number)) else { return false };
            let other_place = parts.iter().enumerate().any(|(at, &part)| {
                at != own && self.logic[part].children().len() < 2 && !self.logic.has_quantifier(part) && is_place(part)
            });
            matches!(self.logic[term], Node::Apply(..)) || other_place
        })
    }

    fn stores_count(&self, number: Term) -> bool {
        let Node::Apply(symbol, _) = self.logic[number] else { return false };
        let mut values = Vec::from_iter(new_values(self.problem, symbol));
        while let Some(value) = values.pop() {
            match self.logic[value] {
                Node::Count(..) => return true,
                Node::Ite([_, then, otherwise]) => values.extend([then, otherwise]),
                _ => {}
            }
        }
        false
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
