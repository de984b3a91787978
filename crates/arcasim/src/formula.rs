//! Linear formulas without negation, and the elimination of the arithmetic arrays from them.

use std::collections::HashSet;

use throng_linear::{Conjunction, Constraint, Sum, Test};
use throng_model::{Expr, Span};

/// How many alternatives one guard may have.
const ALTERNATIVE_LIMIT: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Time {
    Now,
    Next,
}

/// A declared name, by its position in its section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Integer(usize, Time),
    Counter(usize, Time),
    Parameter(usize),
    /// A process's cell of an arithmetic array.
    Fresh(usize),
    /// A process's cell of an enumerated array.
    Cell(usize, Time),
}

impl Atom {
    pub fn is_cell(self) -> bool {
        matches!(self, Atom::Cell(..))
    }

    pub fn is_next(self) -> bool {
        matches!(self, Atom::Integer(_, Time::Next) | Atom::Counter(_, Time::Next) | Atom::Cell(_, Time::Next))
    }

    fn is_fresh(self) -> bool {
        matches!(self, Atom::Fresh(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Formula {
    Holds(Constraint<Atom>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl Formula {
    pub const TRUE: Formula = Formula::All(Vec::new());
    pub const FALSE: Formula = Formula::Any(Vec::new());

    pub fn constant(truth: bool) -> Formula {
        if truth { Formula::TRUE } else { Formula::FALSE }
    }

    pub fn holds(constraint: Constraint<Atom>) -> Formula {
        constraint.truth().map_or(Formula::Holds(constraint), Formula::constant)
    }

    pub fn all(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::junction(true, parts)
    }

    pub fn any(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::junction(false, parts)
    }

    pub fn junction(conjunction: bool, operands: impl IntoIterator<Item = Formula>) -> Formula {
        let mut parts = Vec::new();
        for operand in operands {
            match (operand, conjunction) {
                (Formula::All(inner), true) | (Formula::Any(inner), false) => parts.extend(inner),
                (other, _) if other == Formula::constant(!conjunction) => return other,
                (other, _) => parts.push(other),
            }
        }
        let mut seen = HashSet::new();
        let mut parts: Vec<_> = parts.iter().filter(|&part| seen.insert(part)).cloned().collect();
        match conjunction {
            _ if parts.len() == 1 => parts.remove(0),
            true => Formula::All(parts),
            false => Formula::Any(parts),
        }
    }

    pub fn conjuncts(&self) -> &[Formula] {
        if let Formula::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    /// The conjunction of the conjuncts that pass `test`.
    pub fn keeping(&self, test: impl Fn(&Formula) -> bool) -> Formula {
        Formula::all(self.conjuncts().iter().filter(|&part| test(part)).cloned())
    }

    pub fn mentions(&self, test: &impl Fn(Atom) -> bool) -> bool {
        match self {
            Formula::Holds(constraint) => constraint.sum().atoms().any(|&atom| test(atom)),
            Formula::All(parts) | Formula::Any(parts) => parts.iter().any(|part| part.mentions(test)),
        }
    }

    /// Its value, if the atoms that have one settle it.
    pub fn truth(&self, value: &impl Fn(Atom) -> Option<i64>) -> Option<bool> {
        let (parts, deciding) = match self {
            Formula::Holds(constraint) => return constraint.truth_at(|&atom| value(atom)),
            Formula::All(parts) => (parts, false),
            Formula::Any(parts) => (parts, true),
        };
        let mut result = Some(!deciding);
        for part in parts {
            match part.truth(value) {
                Some(truth) if truth == deciding => return Some(deciding),
                Some(_) => {}
                None => result = None,
            }
        }
        result
    }

    fn map(&self, map: &impl Fn(&Constraint<Atom>) -> Option<Formula>) -> Option<Formula> {
        let each = |parts: &[Formula]| parts.iter().map(|part| part.map(map)).collect::<Option<Vec<_>>>();
        match self {
            Formula::Holds(constraint) => map(constraint),
            Formula::All(parts) => each(parts).map(Formula::all),
            Formula::Any(parts) => each(parts).map(Formula::any),
        }
    }

    /// What remains once some atoms have values; `None` on overflow.
    pub fn given(&self, value: &impl Fn(Atom) -> Option<i64>) -> Option<Formula> {
        let sum = |&atom: &Atom| value(atom).and_then(Sum::number).unwrap_or_else(|| Sum::atom(atom));
        self.map(&|constraint| constraint.expand(sum).map(Formula::holds))
    }

    /// An equivalent of "some values of the arithmetic arrays fit"; `None` if it would be too large.
    pub fn without_arrays(&self) -> Option<Formula> {
        let is_bound = |part: &Formula| part.mentions(&Atom::is_fresh);
        let (mut open, mut done) = (self.keeping(is_bound).alternatives()?, Vec::new());
        while let Some(alternative) = open.pop() {
            let fresh =
                alternative.constraints().iter().flat_map(|one| one.sum().terms()).filter(|term| term.0.is_fresh());
            match fresh.min_by_key(|(_, coefficient)| coefficient.abs()) {
                Some((atom, _)) => open.extend(alternative.eliminate(atom)?),
                None => done.push(Formula::all(alternative.constraints().iter().cloned().map(Formula::holds))),
            }
            (open.len() + done.len() <= ALTERNATIVE_LIMIT).then_some(())?;
        }
        Formula::all([self.keeping(|part| !is_bound(part)), Formula::any(done)]).map(&|one| Some(by_sign(one)))
    }

    fn alternatives(&self) -> Option<Vec<Conjunction<Atom>>> {
        let all = match self {
            Formula::Holds(constraint) => vec![Conjunction::from_iter([constraint.clone()])],
            Formula::Any(parts) => parts.iter().map(Formula::alternatives).collect::<Option<Vec<_>>>()?.concat(),
            Formula::All(parts) => parts.iter().try_fold(vec![Conjunction::default()], |so_far, part| {
                let more = part.alternatives().filter(|more| more.len() * so_far.len() <= ALTERNATIVE_LIMIT)?;
                let both = |(a, b): (&Conjunction<Atom>, &Conjunction<Atom>)| {
                    a.constraints().iter().chain(b.constraints()).cloned().collect::<Conjunction<_>>()
                };
                let pairs = so_far.iter().flat_map(|a| more.iter().map(move |b| (a, b)));
                Some(pairs.map(both).filter(|both| !both.is_false()).collect())
            })?,
        };
        Some(all)
    }

    pub fn expr(&self, atom: &mut impl FnMut(&Atom) -> Expr, span: Span) -> Expr {
        match self {
            Formula::Holds(constraint) => constraint.expr(atom, span),
            Formula::All(parts) => Expr::all(parts.iter().map(|part| part.expr(atom, span)), span),
            Formula::Any(parts) => Expr::any(parts.iter().map(|part| part.expr(atom, span)), span),
        }
    }
}

/// Decides an inequality that holds or fails just because no counter is negative.
fn by_sign(constraint: &Constraint<Atom>) -> Formula {
    let sum = constraint.sum();
    let all_have =
        |sign| sum.terms().all(|(atom, factor)| matches!(atom, Atom::Counter(..)) && factor.signum() == sign);
    match constraint.test() {
        Test::AtMostZero if all_have(-1) && sum.constant() <= 0 => Formula::TRUE,
        Test::AtMostZero | Test::Zero if all_have(1) && sum.constant() > 0 => Formula::FALSE,
        _ => Formula::Holds(constraint.clone()),
    }
}
