//! Satisfiability of ground formulas. CaDiCaL answers first; with arithmetic, Z3 has to confirm each `sat`.

use hashbrown::HashMap;
use num_traits::{CheckedAdd, CheckedMul};
use throng_model::{Control, Rational64, Span};

use super::encoder::Encoder;
use super::ground::{Ground, Size};
use crate::logic::{Logic, Node, Sort, Term, Terms};
use crate::sat::Lit;
use crate::smt::{Answer, Printer, Solver};
use crate::{Options, Stop};

/// Clauses about one size of system. One Z3 serves all the contexts, so each clause must have a switch of its context
/// among its negated literals.
pub struct Context {
    encoder: Encoder,
    /// The clauses that Z3 has not been told yet.
    untold: Vec<Terms>,
}

pub struct Decider {
    z3: Solver,
    control: Control,
    /// Whether Z3 gave the last answer.
    by_z3: bool,
    /// The questions so far, weighted by their cost. Budgets count these, so that runs repeat.
    pub effort: u64,
}

/// The values of some cells, slots and propositions. A value of a free sort is a number with the same order.
pub struct Valuation(HashMap<Term, Rational64>);

/// A new proposition that turns clauses on.
pub fn switch(logic: &mut Logic) -> Term {
    let var = logic.fresh_var("on", Sort::Bool);
    logic.var(var)
}

impl Context {
    pub fn new(ground: &mut Ground, size: Size) -> Context {
        Context { encoder: Encoder::new(ground, size), untold: Vec::new() }
    }

    /// Not all of the formulas hold.
    pub fn exclude(&mut self, ground: &Ground, formulas: &[Term]) {
        let clause: smallvec::SmallVec<[Lit; 8]> =
            formulas.iter().map(|&one| -self.encoder.truth(ground, one)).collect();
        self.encoder.sat.clause(clause);
        self.untold.extend(ground.protocol.arithmetic.then(|| formulas.into()));
    }

    /// `formula` holds while `switch` does.
    pub fn require(&mut self, ground: &mut Ground, switch: Term, formula: Term) {
        for conjunct in ground.logic.conjuncts(formula) {
            let cases =
                if let Node::Or(cases) = &ground.logic[conjunct] { cases.clone() } else { [conjunct][..].into() };
            let failing: Terms = cases.into_iter().map(|case| ground.logic.not(case)).chain([switch]).collect();
            self.exclude(ground, &failing);
        }
    }
}

impl Decider {
    pub fn new(options: &Options, control: &Control) -> Decider {
        Decider {
            z3: Solver::new(Printer::ground(), options, control),
            control: control.clone(),
            by_z3: false,
            effort: 0,
        }
    }

    pub fn solve(&mut self, ground: &mut Ground, context: &mut Context, assumptions: &[Term]) -> Result<bool, Stop> {
        Ok(self.solve_roughly(ground, context, assumptions)? && self.confirm(ground, context, assumptions)?)
    }

    /// Takes the comparisons with arithmetic for propositions.
    pub fn solve_roughly(
        &mut self,
        ground: &Ground,
        context: &mut Context,
        assumptions: &[Term],
    ) -> Result<bool, Stop> {
        let literals: Vec<Lit> = assumptions.iter().map(|&one| context.encoder.truth(ground, one)).collect();
        let possible = context.encoder.sat.solve(&literals, &self.control)?;
        self.by_z3 = false;
        self.effort += 1 + 10 * u64::from(possible);
        Ok(possible)
    }

    /// After a rough `true`, the exact answer.
    pub fn confirm(&mut self, ground: &mut Ground, context: &mut Context, assumptions: &[Term]) -> Result<bool, Stop> {
        if !ground.protocol.arithmetic {
            return Ok(true);
        }
        self.by_z3 = true;
        self.effort += 30;
        let untold = Vec::from_iter(context.untold.drain(..).map(|formulas| {
            let all = ground.logic.and(formulas);
            ground.logic.not(all)
        }));
        let untold = ground.logic.and(untold);
        if untold != Term::TRUE {
            self.z3.assert(&ground.logic, untold);
        }
        match self.z3.check(&ground.logic, assumptions, None)? {
            Answer::Unknown => Err(Stop::unknown("solver-failed", Span::NONE, "Z3 gave no answer")),
            answer => Ok(answer == Answer::Sat),
        }
    }

    /// After `false`, those of the assumptions that the refutation used.
    pub fn core(&mut self, ground: &Ground, context: &mut Context, assumptions: &[Term]) -> Result<Vec<Term>, Stop> {
        if self.by_z3 {
            return self.z3.core();
        }
        let encoder = &mut context.encoder;
        let used = |&one: &Term| {
            let literal = encoder.truth(ground, one);
            encoder.sat.failed(literal)
        };
        Ok(assumptions.iter().copied().filter(used).collect())
    }

    /// After `true`, enough of the model to evaluate `terms`.
    pub fn valuation(&mut self, ground: &mut Ground, context: &mut Context, terms: &[Term]) -> Result<Valuation, Stop> {
        let (mut values, mut pending, mut leaves) = (HashMap::new(), terms.to_vec(), Vec::new());
        let mut seen = hashbrown::HashSet::new();
        while let Some(term) = pending.pop() {
            match &ground.logic[term] {
                _ if !seen.insert(term) => {}
                Node::Apply(..) | Node::Forall(..) | Node::Var(_) | Node::Element(Sort::Free(_), _) => {
                    leaves.push(term)
                }
                _ if !self.by_z3 && ground.is_arithmetic(term) => leaves.push(term),
                node => pending.extend(node.children()),
            }
        }
        if self.by_z3 {
            values.extend(leaves.iter().copied().zip(self.z3.numbers(&ground.logic, &leaves)?));
        } else {
            values.extend(leaves.into_iter().map(|leaf| (leaf, context.encoder.value(ground, leaf))));
        }
        Ok(Valuation(values))
    }
}

impl Valuation {
    pub fn holds(&self, logic: &Logic, formula: Term) -> bool {
        let value = |term| self.value(logic, term);
        match &logic[formula] {
            &Node::Bool(truth) => truth,
            &Node::Not(inner) => !self.holds(logic, inner),
            Node::And(parts) => parts.iter().all(|&part| self.holds(logic, part)),
            Node::Or(parts) => parts.iter().any(|&part| self.holds(logic, part)),
            &Node::Ite([condition, a, b]) => self.holds(logic, if self.holds(logic, condition) { a } else { b }),
            _ if let Some(&value) = self.0.get(&formula) => value != Rational64::ZERO,
            &Node::Equal([a, b]) => value(a) == value(b),
            &Node::Less([a, b]) => value(a) < value(b),
            _ => false,
        }
    }

    /// A sum that overflows gets a wrong value, which can only spoil a guess.
    pub fn value(&self, logic: &Logic, term: Term) -> Rational64 {
        let value = |term| self.value(logic, term);
        match &logic[term] {
            _ if logic.sort(term) == Sort::Bool => i64::from(self.holds(logic, term)).into(),
            &Node::Element(Sort::Enum(_), member) => i64::from(member).into(),
            Node::Add(parts) => {
                parts.iter().try_fold(Rational64::ZERO, |sum, &part| sum.checked_add(&value(part))).unwrap_or_default()
            }
            &Node::Multiply([a, b]) => value(a).checked_mul(&value(b)).unwrap_or_default(),
            _ => logic.as_number(term).or_else(|| self.0.get(&term).copied()).unwrap_or_default(),
        }
    }
}
