//! Terms as linear constraints, and the removal of quantifiers over the integers.

use hashbrown::HashMap;
use throng_linear::{Conjunction, Constraint, Sum, Test};
use throng_model::Op;

use crate::logic::{Logic, Node, Sort, Term, Var};

/// How many instances or alternatives may stand for one quantifier.
const SIZE_LIMIT: usize = 4096;

/// What is not linear is an atom.
pub fn sum(logic: &Logic, term: Term) -> Sum<Term> {
    let linear = match &logic[term] {
        &Node::Int(value) => Sum::number(value),
        Node::Add(parts) => parts.iter().try_fold(Sum::ZERO, |total, &part| total.plus(1, &sum(logic, part))),
        &Node::Multiply([a, b]) => sum(logic, a).product(&sum(logic, b)),
        _ => None,
    };
    linear.unwrap_or_else(|| Sum::atom(term))
}

pub fn constraint(logic: &Logic, atom: Term) -> Option<Constraint<Term>> {
    let (op, [a, b]) = match logic[atom] {
        Node::Less(sides) => (Op::Less, sides),
        Node::Equal(sides) => (Op::Equal, sides),
        _ => return None,
    };
    (logic.sort(a) == Sort::Int).then(|| Constraint::compare(sum(logic, a), op, &sum(logic, b)))?
}

pub fn total(logic: &mut Logic, sum: &Sum<Term>) -> Term {
    let multiple = |(&atom, factor)| {
        let factor = logic.int(factor);
        logic.multiply(factor, atom)
    };
    let mut parts: Vec<Term> = sum.terms().map(multiple).collect();
    parts.push(logic.int(sum.constant()));
    logic.add(parts)
}

pub fn formula(logic: &mut Logic, constraint: &Constraint<Term>) -> Term {
    let (left, right) = constraint.sum().sides();
    let (left, right) = (total(logic, &left), total(logic, &right));
    match constraint.test() {
        Test::Zero => logic.equal(left, right),
        Test::AtMostZero => logic.less_equal(left, right),
        Test::MultipleOf(divisor) => {
            let divisor = logic.int(divisor);
            let (left, right) = (logic.modulo(left, divisor), logic.modulo(right, divisor));
            logic.equal(left, right)
        }
    }
}

/// The comparisons in some formulas that read no bound or unbound variable.
pub fn comparisons(logic: &Logic, formulas: impl IntoIterator<Item = Term>) -> Vec<Term> {
    let is_one = |&term: &Term| logic.free_vars(term).is_empty() && constraint(logic, term).is_some();
    logic.subterms(formulas).into_iter().filter(is_one).collect()
}

/// The formulas that all hold where `formula` has the given truth value, each with its own.
pub fn literals(logic: &Logic, formula: Term, truth: bool) -> Vec<(Term, bool)> {
    match (&logic[formula], truth) {
        (&Node::Not(inner), _) => literals(logic, inner, !truth),
        (Node::And(parts), true) | (Node::Or(parts), false) => {
            parts.iter().flat_map(|&part| literals(logic, part, truth)).collect()
        }
        _ => vec![(formula, truth)],
    }
}

/// The same as [`literals`], as formulas.
pub fn conjuncts(logic: &mut Logic, formula: Term, truth: bool) -> Vec<Term> {
    literals(logic, formula, truth).into_iter().map(|(part, truth)| logic.equal(part, Term::bool(truth))).collect()
}

/// The values of `var` for which `condition` can hold, if its sort or constant bounds make them few.
pub fn few_values(logic: &mut Logic, var: Term, condition: Term, most: usize) -> Option<Vec<Term>> {
    if let Some(values) = logic.finite_values(logic.sort(var)) {
        return Some(values);
    }
    let single = |(atom, truth)| <[_; 1]>::try_from(cases(logic, atom, truth)?).ok();
    let bounds: Conjunction<Term> = literals(logic, condition, true).into_iter().filter_map(single).flatten().collect();
    if bounds.is_false() {
        return Some(Vec::new());
    }
    let number = |(scale, bound): (i64, Sum<Term>)| bound.as_number().filter(|_| scale == 1);
    let low = bounds.lower_bounds(&var).into_iter().filter_map(number).max()?;
    let high = bounds.upper_bounds(&var).into_iter().filter_map(number).min()?;
    (high.saturating_sub(low) < most as i64).then(|| (low..=high).map(|value| logic.int(value)).collect())
}

/// Constraints of which one holds exactly when the comparison has the given truth value.
fn cases(logic: &Logic, atom: Term, truth: bool) -> Option<Vec<Constraint<Term>>> {
    let constraint = constraint(logic, atom)?;
    if truth { Some(vec![constraint]) } else { constraint.complement() }
}

/// An equivalent without the quantifiers that have a small range or a linear body.
pub fn without_quantifiers(logic: &mut Logic, term: Term) -> Term {
    if !logic.has_quantifier(term) {
        return term;
    }
    logic.rewrite(term, &mut HashMap::new(), &mut |logic, term| {
        let Node::Forall(vars, body) = logic[term].clone() else { return term };
        let counterexample = logic.not(body);
        let some = vars.iter().rev().fold(counterexample, |body, &var| exists(logic, var, body));
        let parts = conjuncts(logic, some, false);
        logic.and(parts)
    })
}

fn exists(logic: &mut Logic, var: Var, body: Term) -> Term {
    let unknown = logic.var(var);
    if let Some(values) = few_values(logic, unknown, body, SIZE_LIMIT) {
        let instances: Vec<Term> = values.into_iter().map(|value| logic.substitute(body, &[var], &[value])).collect();
        return logic.or(instances);
    }
    let eliminated = alternatives(logic, var, body, true).and_then(|all| {
        let mut results = Vec::new();
        for (bounds, rest) in all {
            for result in bounds.eliminate(&unknown)? {
                let parts: Vec<Term> =
                    result.constraints().iter().map(|one| formula(logic, one)).chain([rest]).collect();
                results.push(logic.and(parts));
            }
        }
        Some(logic.or(results))
    });
    eliminated.unwrap_or_else(|| logic.exists(&[var], body))
}

/// The formula as a disjunction, each part being linear constraints and a formula without `var`.
fn alternatives(logic: &mut Logic, var: Var, formula: Term, truth: bool) -> Option<Vec<(Conjunction<Term>, Term)>> {
    let mentions = |logic: &Logic, term| logic.free_vars(term).contains(&var);
    let all: Vec<_> = match (logic[formula].clone(), truth) {
        _ if !mentions(logic, formula) => {
            vec![(Conjunction::default(), if truth { formula } else { logic.not(formula) })]
        }
        (Node::Not(inner), _) => alternatives(logic, var, inner, !truth)?,
        (Node::Or(parts), true) | (Node::And(parts), false) => {
            parts.iter().map(|&part| alternatives(logic, var, part, truth)).collect::<Option<Vec<_>>>()?.concat()
        }
        (Node::And(parts) | Node::Or(parts), _) => {
            parts.iter().try_fold(vec![(Conjunction::default(), Term::TRUE)], |so_far, &part| {
                let more =
                    alternatives(logic, var, part, truth).filter(|more| more.len() * so_far.len() <= SIZE_LIMIT)?;
                let pairs = so_far.iter().flat_map(|a| more.iter().map(move |b| (a, b)));
                let both = pairs.map(|((a, p), (b, q))| {
                    (
                        a.constraints().iter().chain(b.constraints()).cloned().collect::<Conjunction<_>>(),
                        logic.and([*p, *q]),
                    )
                });
                Some(both.filter(|(bounds, rest)| !bounds.is_false() && *rest != Term::FALSE).collect())
            })?
        }
        _ => {
            let cases = cases(logic, formula, truth)?;
            let hides = |&atom: &Term| mentions(logic, atom) && logic[atom] != Node::Var(var);
            if cases.iter().any(|case| case.sum().atoms().any(hides)) {
                return None;
            }
            let single = cases.into_iter().map(|case| (Conjunction::from_iter([case]), Term::TRUE));
            single.filter(|(bounds, _)| !bounds.is_false()).collect()
        }
    };
    Some(all)
}
