//! Constructors of terms that simplify more than the core's: sums cancel, and quantifiers shrink their scope.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::Update;
use crate::logic::{Logic, Node, Sort, Symbol, Term, Terms, Var};

/// The operands of `formula` as a conjunction or as a disjunction, looking through negations.
pub fn operands(logic: &mut Logic, formula: Term, conjunction: bool) -> Vec<Term> {
    let parts: Terms = match (logic[formula].clone(), conjunction) {
        (Node::And(all), true) | (Node::Or(all), false) => all,
        (Node::Not(inner), _) => match (logic[inner].clone(), conjunction) {
            (Node::Or(all), true) | (Node::And(all), false) => all.iter().map(|&part| logic.not(part)).collect(),
            _ => return vec![formula],
        },
        _ if formula == Term::bool(conjunction) => return Vec::new(),
        _ => return vec![formula],
    };
    parts.into_iter().flat_map(|part| operands(logic, part, conjunction)).collect()
}

/// `a` and not `b`.
pub fn but_not(logic: &mut Logic, a: Term, b: Term) -> Term {
    let unmet = logic.not(b);
    logic.and([a, unmet])
}

/// A universal quantifier. A variable that an equation fixes is replaced by its value.
pub fn every(logic: &mut Logic, vars: &[Var], body: Term) -> Term {
    let binds = |logic: &Logic, term: Term| logic.free_vars(term).iter().any(|var| vars.contains(var));
    if !binds(logic, body) {
        return body;
    }
    let conjuncts = operands(logic, body, true);
    if conjuncts.len() > 1 {
        let closed: Terms = conjuncts.into_iter().map(|part| every(logic, vars, part)).collect();
        return logic.and(closed);
    }
    let disjuncts = operands(logic, body, false);
    if let Some((var, value)) = disjuncts.iter().find_map(|&part| excluded_point(logic, vars, part)) {
        let body = logic.substitute(body, &[var], &[value]);
        return every(logic, vars, body);
    }
    let (inside, mut outside): (Vec<Term>, Vec<Term>) = disjuncts.into_iter().partition(|&part| binds(logic, part));
    let rest = logic.or(inside);
    let splits = !outside.is_empty() && operands(logic, rest, true).len() > 1;
    outside.push(if splits { every(logic, vars, rest) } else { logic.forall(vars, rest) });
    logic.or(outside)
}

/// The `x` and `t` of a formula `x # t`.
fn excluded_point(logic: &Logic, vars: &[Var], formula: Term) -> Option<(Var, Term)> {
    let Node::Not(equation) = logic[formula] else { return None };
    let Node::Equal([a, b]) = logic[equation] else { return None };
    [(a, b), (b, a)].into_iter().find_map(|(name, value)| match logic[name] {
        Node::Var(var) if vars.contains(&var) && !logic.free_vars(value).contains(&var) => Some((var, value)),
        _ => None,
    })
}

pub fn some(logic: &mut Logic, vars: &[Var], body: Term) -> Term {
    let negated = logic.not(body);
    let none = every(logic, vars, negated);
    logic.not(none)
}

pub fn fresh_vars(logic: &mut Logic, sorts: impl IntoIterator<Item = Sort>) -> Vec<Var> {
    sorts.into_iter().map(|sort| logic.fresh_var("x", sort)).collect()
}

/// New variables of the same sorts.
pub fn fresh_like(logic: &mut Logic, vars: &[Var]) -> Vec<Var> {
    let sorts: Vec<Sort> = vars.iter().map(|&var| logic.var_sort(var)).collect();
    fresh_vars(logic, sorts)
}

/// `term` with the updated symbols replaced by their values, all at once.
pub fn replace(logic: &mut Logic, term: Term, updates: &[Update]) -> Term {
    logic.rewrite(term, &mut HashMap::new(), &mut |logic, term| {
        let Node::Apply(symbol, arguments) = logic[term].clone() else { return term };
        let update = updates.iter().find(|update| update.symbol == symbol);
        update.map_or(term, |update| logic.substitute(update.value, &update.indices, &arguments))
    })
}

/// A sum of multiples of terms, and a constant.
#[derive(Clone, Default)]
pub struct Linear {
    pub factors: BTreeMap<Term, i128>,
    pub constant: i128,
}

impl Linear {
    pub fn of(logic: &Logic, parts: &[(i64, Term)]) -> Linear {
        let mut sum = Linear::default();
        parts.iter().for_each(|&(factor, term)| sum.add(logic, factor, term));
        sum.factors.retain(|_, factor| *factor != 0);
        sum
    }

    fn add(&mut self, logic: &Logic, factor: i64, term: Term) {
        let scaled = |by: Term| if let Node::Int(by) = logic[by] { by.checked_mul(factor) } else { None };
        match &logic[term] {
            Node::Int(_) if let Some(value) = scaled(term) => self.constant += i128::from(value),
            Node::Add(all) => all.iter().for_each(|&part| self.add(logic, factor, part)),
            &Node::Multiply([by, rest]) if let Some(factor) = scaled(by) => self.add(logic, factor, rest),
            _ => *self.factors.entry(term).or_default() += i128::from(factor),
        }
    }

    /// `None` if a number in it is too large.
    pub fn term(&self, logic: &mut Logic) -> Option<Term> {
        let mut parts = vec![logic.int(self.constant.try_into().ok()?)];
        for (&term, &factor) in &self.factors {
            let factor = logic.int(factor.try_into().ok()?);
            parts.push(logic.multiply(factor, term));
        }
        Some(logic.add(parts))
    }
}

/// The sum of these multiples.
pub fn sum(logic: &mut Logic, parts: &[(i64, Term)]) -> Term {
    Linear::of(logic, parts).term(logic).unwrap_or_else(|| {
        let multiple = |&(factor, term): &(i64, Term)| {
            let factor = logic.int(factor);
            logic.multiply(factor, term)
        };
        let multiples: Terms = parts.iter().map(multiple).collect();
        logic.add(multiples)
    })
}

pub fn plus(logic: &mut Logic, term: Term, constant: i64) -> Term {
    let constant = logic.int(constant);
    sum(logic, &[(1, term), (1, constant)])
}

/// `a - b`, if it is constant.
pub fn gap(logic: &Logic, a: Term, b: Term) -> Option<i128> {
    let difference = Linear::of(logic, &[(1, a), (-1, b)]);
    difference.factors.is_empty().then_some(difference.constant)
}

pub fn at_most(logic: &mut Logic, a: Term, b: Term) -> Term {
    gap(logic, a, b).map_or_else(|| logic.less_equal(a, b), |gap| Term::bool(gap <= 0))
}

pub fn between(logic: &mut Logic, low: Term, value: Term, high: Term) -> Term {
    let bounds = [at_most(logic, low, value), at_most(logic, value, high)];
    logic.and(bounds)
}

/// Fixed names for variables, so that terms which differ only in names become equal.
#[derive(Clone, Default)]
pub struct Names {
    /// By sort, by the height of the binder (0 for an unbound variable), and by position.
    vars: HashMap<(Sort, usize, usize), Var>,
    renamed: HashMap<Term, Term>,
    heights: HashMap<Term, usize>,
}

impl Names {
    fn take(&mut self, logic: &mut Logic, sorts: &[Sort], height: usize) -> Vec<Var> {
        let one = |(at, &sort): (usize, &Sort)| {
            let rank = sorts[..at].iter().filter(|&&earlier| earlier == sort).count();
            *self.vars.entry((sort, height, rank)).or_insert_with(|| logic.fresh_var("x", sort))
        };
        sorts.iter().enumerate().map(one).collect()
    }

    /// `term` with standard names for all its variables, and the new names of its unbound ones, in their order.
    pub fn standardise(&mut self, logic: &mut Logic, term: Term) -> (Vec<Var>, Term) {
        let old = logic.free_vars(term).to_vec();
        let (new, term) = self.rename(logic, &old, term, 0);
        (new, self.bound(logic, term))
    }

    fn rename(&mut self, logic: &mut Logic, vars: &[Var], term: Term, height: usize) -> (Vec<Var>, Term) {
        let sorts: Vec<Sort> = vars.iter().map(|&var| logic.var_sort(var)).collect();
        let new = self.take(logic, &sorts, height);
        let values = logic.vars(&new);
        (new, logic.substitute(term, vars, &values))
    }

    /// Names each binder's variables after its height, which no binder inside it shares.
    pub fn bound(&mut self, logic: &mut Logic, term: Term) -> Term {
        if !logic.has_quantifier(term) {
            return term;
        }
        if let Some(&known) = self.renamed.get(&term) {
            return known;
        }
        let result = if let Node::Forall(vars, body) | Node::Count(vars, body) = logic[term].clone() {
            let height = self.height(logic, term);
            let (vars, body) = self.rename(logic, &vars, body, height);
            let body = self.bound(logic, body);
            if logic.sort(term) == Sort::Int { logic.count(&vars, body) } else { logic.forall(&vars, body) }
        } else {
            let mut children = Terms::from_slice(logic[term].children());
            children.iter_mut().for_each(|child| *child = self.bound(logic, *child));
            logic.rebuild(term, &children)
        };
        self.renamed.insert(term, result);
        result
    }

    fn height(&mut self, logic: &Logic, term: Term) -> usize {
        if !logic.has_quantifier(term) {
            return 0;
        }
        if let Some(&known) = self.heights.get(&term) {
            return known;
        }
        let below = logic[term].children().iter().map(|&child| self.height(logic, child)).max().unwrap_or(0);
        let height = below + usize::from(matches!(logic[term], Node::Forall(..) | Node::Count(..)));
        self.heights.insert(term, height);
        height
    }
}

/// `term`, simplified for where `context` holds. It must not bind the context's variables.
pub fn assuming(logic: &mut Logic, context: Term, term: Term) -> Term {
    let facts = logic.conjuncts(context);
    let fixed = |logic: &Logic, equation: Term| match logic[equation] {
        Node::Equal([a, b]) if logic[a].is_value() => Some(b),
        Node::Equal([a, b]) if logic[b].is_value() => Some(a),
        _ => None,
    };
    logic.rewrite(term, &mut HashMap::new(), &mut |logic, term| {
        let subject = fixed(logic, term);
        let refutes =
            |&fact: &Term| logic[fact] == Node::Not(term) || subject.is_some() && fixed(logic, fact) == subject;
        match (facts.contains(&term), facts.iter().any(refutes)) {
            (false, false) => term,
            (holds, _) => Term::bool(holds),
        }
    })
}

/// `term` with a new variable for each constant that `wanted` picks. `vars` remembers them.
pub fn with_variables(
    logic: &mut Logic,
    term: Term,
    vars: &mut Vec<(Symbol, Var)>,
    wanted: &dyn Fn(&Logic, Symbol) -> bool,
) -> Term {
    logic.rewrite(term, &mut HashMap::new(), &mut |logic, term| match logic[term] {
        Node::Apply(symbol, ref arguments) if arguments.is_empty() && wanted(logic, symbol) => {
            let known = vars.iter().find(|(known, _)| *known == symbol).map(|&(_, var)| var);
            let var = known.unwrap_or_else(|| logic.fresh_var(&logic[symbol].name.clone(), logic[symbol].result));
            vars.extend(known.is_none().then_some((symbol, var)));
            logic.var(var)
        }
        _ => term,
    })
}
