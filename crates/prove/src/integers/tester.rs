//! Adds Boolean cells that follow a temporal formula, so that the bad runs are those that refute a property.
//!
//! With negations pushed inwards, each temporal operator gets one cell, which may be true only if its promise about
//! the next state (or its claim about the previous one) is right. An `Until` must not be put off for ever.

use throng_model::{Expr, Kind, Op, Property, Temporal};

use super::arithmetic::without_quantifiers;
use super::question::{Cell, Question};
use super::scalars::Scalars;
use crate::checker::Fairness;
use crate::logic::{Sort, Term};
use crate::{Stop, Transition};

struct Tester<'a> {
    scalars: &'a Scalars<'a>,
    question: &'a mut Question,
    cells: Vec<Cell>,
    /// Over both states.
    steps: Vec<Term>,
    promises: Vec<Term>,
    fairness: Vec<Fairness>,
    /// Whether some promise can be kept for ever, so that no finite run refutes the property.
    endless: bool,
}

pub fn is_temporal(expr: &Expr) -> bool {
    expr.contains(&mut |inner| matches!(inner.kind, Kind::Temporal(..)))
}

pub fn watch(scalars: &Scalars, question: &mut Question, property: &Property) -> Result<(), Stop> {
    let (cells, steps, promises, fairness) = Default::default();
    let mut tester = Tester { scalars, question, cells, steps, promises, fairness, endless: false };
    let mut start = vec![tester.holds(&property.expr, false)?];
    if tester.endless {
        for condition in scalars.lowering.model.behaviour.iter().flat_map(|behaviour| &behaviour.fairness) {
            match &condition.kind {
                Kind::Temporal(kind @ (Temporal::WeakFairness | Temporal::StrongFairness), operands) => {
                    tester.be_fair(*kind, &operands[0], Term::TRUE)?;
                }
                _ => start.push(tester.holds(condition, true)?),
            }
        }
    }
    let Tester { cells, steps, promises, fairness, endless, .. } = tester;
    let system = &mut question.system;
    system.init.extend(start);
    system.transitions.push(Transition::new("idle"));
    let follows = system.logic.and(steps);
    for transition in &mut system.transitions {
        for cell in &cells {
            let choice = system.logic.fresh_var("promise", Sort::Bool);
            transition.parameters.push(choice);
            transition.updates.push(cell.set(system.logic.var(choice)));
        }
        let follows = transition.resolve(&mut system.logic, follows);
        transition.guard = system.logic.and([transition.guard, follows]);
    }
    question.cells.extend(cells);
    question.is_watched = true;
    if endless {
        question.fairness = Some(fairness);
    } else {
        let some_is_pending = question.logic().or(promises);
        question.set_goal(&property.name, some_is_pending);
    }
    Ok(())
}

impl Tester<'_> {
    /// A state formula that can be made true exactly where `formula` has the given truth value.
    fn holds(&mut self, formula: &Expr, truth: bool) -> Result<Term, Stop> {
        let parts = match &formula.kind {
            _ if !is_temporal(formula) => {
                let term = self.scalars.formula(self.question.logic(), formula)?;
                return Ok(self.question.logic().equal(term, Term::bool(truth)));
            }
            Kind::Op(Op::Not, inner) => return self.holds(&inner[0], !truth),
            Kind::Temporal(operator, operands) => return self.temporal(*operator, operands, truth, formula),
            Kind::And(parts) | Kind::Or(parts) => {
                parts.iter().map(|part| self.holds(part, truth)).collect::<Result<_, _>>()?
            }
            Kind::Implies(a, b) => vec![self.holds(a, !truth)?, self.holds(b, truth)?],
            _ => return Err(Stop::unsupported(formula.span, "this temporal formula")),
        };
        let logic = self.question.logic();
        Ok(if matches!(formula.kind, Kind::And(_)) == truth { logic.and(parts) } else { logic.or(parts) })
    }

    fn temporal(&mut self, operator: Temporal, operands: &[Expr], truth: bool, whole: &Expr) -> Result<Term, Stop> {
        use Temporal::*;
        let cell = Cell::new(self.question.logic(), "watch", Sort::Bool);
        let flag = cell.term;
        self.cells.push(cell);
        if let (WeakFairness | StrongFairness, true) = (operator, truth) {
            self.be_fair(operator, &operands[0], flag)?;
            self.link(flag, flag, false, true);
            return Ok(flag);
        }
        let (past, weak) = match operator {
            Next | Eventually | Until => (false, false),
            Always | WeakUntil => (false, true),
            Previously | Once | Since => (true, false),
            Historically | WeakSince => (true, true),
            _ => return Err(Stop::unsupported(whole.span, "this temporal operator")),
        };
        let parts = operands.iter().map(|operand| self.holds(operand, truth)).collect::<Result<Vec<_>, _>>()?;
        let logic = self.question.logic();
        let (meanwhile, end) = match (operator, &parts[..]) {
            (Next | Previously, &[then]) => {
                self.link(flag, then, past, past && !truth);
                return Ok(flag);
            }
            (Always | Historically, &[always]) => (always, Term::bool(!truth)),
            (_, &[end]) => (Term::bool(truth), end),
            _ => (parts[0], parts[1]),
        };
        // `!(a Until b)` is `!b Awaits (!a /\ !b)`, and likewise for the others.
        let (meanwhile, end, weak) =
            if truth { (meanwhile, end, weak) } else { (end, logic.and([meanwhile, end]), !weak) };
        let goes_on = logic.and([meanwhile, flag]);
        let now = logic.or([end, goes_on]);
        if !past && !weak {
            let taken = logic.implies(flag, end);
            self.fairness.push(Fairness { strong: false, enabled: Term::TRUE, taken });
        }
        self.link(flag, now, past, weak);
        Ok(now)
    }

    /// Lets `flag` be true only if `formula` holds in the next state, or in the previous one. Where there is none, a
    /// `weak` flag may be true.
    fn link(&mut self, flag: Term, formula: Term, past: bool, weak: bool) {
        let logic = &mut self.question.system.logic;
        let (premise, conclusion) = if past { (logic.prime(flag), formula) } else { (flag, logic.prime(formula)) };
        self.steps.push(logic.implies(premise, conclusion));
        if !past {
            self.promises.push(flag);
            self.endless |= weak;
        } else if !weak {
            self.question.system.init.push(logic.not(flag));
        }
    }

    fn be_fair(&mut self, kind: Temporal, action: &Expr, wanted: Term) -> Result<(), Stop> {
        let (mut enabled, mut taken) = (Vec::new(), Vec::new());
        for transition in self.scalars.transitions(self.question.logic(), action)? {
            let relation = self.question.relation(&transition);
            let logic = &mut self.question.system.logic;
            let changes: Vec<Term> =
                self.question.cells.iter().map(|cell| logic.differ(cell.term, cell.after(&transition))).collect();
            let changes = logic.or(changes);
            let possible = logic.and([transition.guard, changes]);
            enabled.push(logic.exists(&transition.parameters, possible));
            taken.push(logic.and([relation, changes]));
        }
        let logic = self.question.logic();
        let enabled = logic.or(enabled);
        let enabled = without_quantifiers(logic, enabled);
        let (enabled, taken) = (logic.and([wanted, enabled]), logic.or(taken));
        self.fairness.push(Fairness { strong: kind == Temporal::StrongFairness, enabled, taken });
        Ok(())
    }
}
