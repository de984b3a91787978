//! An initial condition or an action as guarded assignments. It reads them in the order of the reference evaluator.

use throng_model::{ActionId, Binder, Bound, Expr, Kind, Op, VariableId};

use super::Lowering;
use super::expression::spelt_out;
use super::scope::{Env, unfold};
use super::symbolic::{Part, Symbolic};
use crate::logic::{Logic, Node, Term};
use crate::untyped::problem::terms_of;
use crate::untyped::terms::assuming;
use crate::{Stop, Transition, Update};

const BRANCHES: usize = 2000;

#[derive(Clone, Debug)]
pub struct Branch {
    pub guard: Term,
    pub assigned: Vec<Option<Symbolic>>,
    /// The right-hand sides of the equations that assigned variables.
    pub equations: Vec<(VariableId, Expr)>,
    action: Option<ActionId>,
}

type Branches = Result<Vec<Branch>, Stop>;

impl Lowering<'_> {
    pub fn branches(&mut self, expr: &Expr, env: &Env) -> Branches {
        let assigned = vec![None; self.model.variables.len()];
        let branches = self.act(expr, env, Branch { guard: Term::TRUE, assigned, equations: Vec::new(), action: None });
        self.assigned.clear();
        self.span = expr.span;
        branches
    }

    fn act(&mut self, expr: &Expr, env: &Env, branch: Branch) -> Branches {
        let branches = self.nested(expr.span, |this| this.act_here(expr, env, branch))?;
        if branches.len() > BRANCHES {
            return Err(Stop::unsupported(expr.span, "an action with so many cases"));
        }
        Ok(branches)
    }

    fn act_here(&mut self, expr: &Expr, env: &Env, mut branch: Branch) -> Branches {
        if let Some((body, env)) = unfold(self.model, expr, env) {
            return self.act(&body, &env, branch);
        }
        match &expr.kind {
            Kind::And(all) => return self.in_turn(all, branch, |this, one, branch| this.act(one, env, branch)),
            Kind::Action(id, _, body) => return self.act(body, env, Branch { action: Some(*id), ..branch }),
            Kind::StepOrStutter(..) | Kind::ChangingStep(..) => return self.act(&spelt_out(expr), env, branch),
            Kind::Unchanged(inner) => return self.keep(inner, env, branch),
            Kind::Op(op @ (Op::Equal | Op::In | Op::SubsetEq), sides)
                if let Some(variable) = self.target(&sides[0], env, self.pass.current.is_empty())
                    && branch.assigned[variable.index()].is_none() =>
            {
                let (value, condition) = self.on(&branch, |this| this.assignment(*op, variable, &sides[1], env))?;
                branch.assigned[variable.index()] = Some(value);
                branch.equations.extend((*op == Op::Equal).then(|| (variable, sides[1].clone())));
                return Ok(Vec::from_iter(self.restrict(&branch, condition)));
            }
            _ => {}
        }
        // What assigns nothing is a condition, and need not split the branch.
        let refusal = match self.on(&branch, |this| this.truth(expr, env)) {
            Ok(truth) => return Ok(Vec::from_iter(self.restrict(&branch, truth))),
            Err(refusal) => refusal,
        };
        match &expr.kind {
            Kind::Or(all) => {
                Ok(all.iter().map(|one| self.act(one, env, branch.clone())).collect::<Result<Vec<_>, _>>()?.concat())
            }
            Kind::If(condition, then, otherwise) => {
                self.split(&[(condition.clone(), then.clone())], Some(otherwise), env, branch)
            }
            Kind::Implies(premise, conclusion) => {
                self.split(&[(premise.clone(), conclusion.clone())], Some(&Expr::bool(true, expr.span)), env, branch)
            }
            Kind::Case(arms, default) => self.split(arms, default.as_ref(), env, branch),
            Kind::Bind(Binder::Exists, bounds, body) => self.for_some(bounds, body, env, branch),
            Kind::Bind(Binder::Forall, bounds, body) => self.for_each(bounds, body, env, branch, &refusal),
            _ => Err(refusal),
        }
    }

    fn in_turn<T>(
        &mut self,
        items: &[T],
        start: Branch,
        mut act: impl FnMut(&mut Self, &T, Branch) -> Branches,
    ) -> Branches {
        items.iter().try_fold(vec![start], |branches, item| {
            let mut next = Vec::new();
            for branch in branches {
                next.extend(act(self, item, branch)?);
                if next.len() > BRANCHES {
                    return Err(self.unsupported("an action with so many cases"));
                }
            }
            Ok(next)
        })
    }

    /// Runs an evaluation at the end of the branch.
    fn on<T>(&mut self, branch: &Branch, run: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<T, Stop> {
        self.assigned.clone_from(&branch.assigned);
        self.within(&[], branch.guard, run)
    }

    fn restrict(&mut self, branch: &Branch, condition: Term) -> Option<Branch> {
        let condition = assuming(&mut self.logic, branch.guard, condition);
        let guard = self.logic.and([branch.guard, condition]);
        (guard != Term::FALSE).then(|| Branch { guard, ..branch.clone() })
    }

    /// The variable that `expr` names, if that is in the state being built.
    fn target(&mut self, expr: &Expr, env: &Env, primed: bool) -> Option<VariableId> {
        match &expr.kind {
            &Kind::Variable(id) => primed.then_some(id),
            Kind::Prime(inner) if !primed => self.target(inner, env, true),
            _ => {
                let (body, env) = unfold(self.model, expr, env)?;
                self.nested(expr.span, |this| Ok(this.target(&body, &env, primed))).ok()?
            }
        }
    }

    fn assignment(&mut self, op: Op, variable: VariableId, side: &Expr, env: &Env) -> Result<(Symbolic, Term), Stop> {
        if op == Op::Equal {
            return Ok((self.value(side, env)?, Term::TRUE));
        }
        let set = self.set_of(side, env)?;
        let set = if op == Op::In { set } else { self.subsets(&set)? };
        self.pick(&set, &format!("new_{}", self.model[variable].name))
    }

    fn keep(&mut self, expr: &Expr, env: &Env, branch: Branch) -> Branches {
        if let Some((body, env)) = unfold(self.model, expr, env) {
            return self.nested(expr.span, |this| this.keep(&body, &env, branch));
        }
        if let Kind::Op(Op::Tuple, items) = &expr.kind {
            return self.in_turn(items, branch, |this, item, branch| this.keep(item, env, branch));
        }
        self.act(&expr.clone().primed().binary(Op::Equal, expr.clone()), env, branch)
    }

    fn split(&mut self, arms: &[(Expr, Expr)], default: Option<&Expr>, env: &Env, branch: Branch) -> Branches {
        let [(condition, then), rest @ ..] = arms else {
            let Some(default) = default else {
                let unreached = self.logic.not(branch.guard);
                self.require(unreached, "no arm of this `CASE` may apply");
                return Ok(Vec::new());
            };
            return self.act(default, env, branch);
        };
        let met = self.on(&branch, |this| this.truth(condition, env))?;
        let (unmet, mut branches) = (self.logic.not(met), Vec::new());
        if let Some(branch) = self.restrict(&branch, met) {
            branches = self.act(then, env, branch)?;
        }
        if let Some(branch) = self.restrict(&branch, unmet) {
            branches.extend(self.split(rest, default, env, branch)?);
        }
        Ok(branches)
    }

    fn for_some(&mut self, bounds: &[Bound], body: &Expr, env: &Env, branch: Branch) -> Branches {
        let [bound, rest @ ..] = bounds else { return self.act(body, env, branch) };
        let (value, condition) = self.on(&branch, |this| {
            let set = this.domain_of(bound, env)?;
            this.pick(&set, &this.model[bound.pattern.locals()[0]].name)
        })?;
        let Some(branch) = self.restrict(&branch, condition) else { return Ok(Vec::new()) };
        let env = self.on(&branch, |this| this.give(bound, &value, env))?;
        self.for_some(rest, body, &env, branch)
    }

    fn for_each(&mut self, bounds: &[Bound], body: &Expr, env: &Env, branch: Branch, refusal: &Stop) -> Branches {
        let [bound, rest @ ..] = bounds else { return self.act(body, env, branch) };
        let parts = self.on(&branch, |this| this.domain_of(bound, env).and_then(|set| this.parts(&set)))?;
        if !parts.iter().all(Part::is_certain) {
            return Err(refusal.clone());
        }
        self.in_turn(&parts, branch, |this, part, branch| {
            let env = this.on(&branch, |this| this.give(bound, &part.element, env))?;
            this.for_each(rest, body, &env, branch, refusal)
        })
    }

    /// The branches as transitions. Those without a named action are called `unnamed`.
    pub fn transitions(&mut self, branches: &[Branch], unnamed: &str) -> Result<Vec<Transition>, Stop> {
        let mut transitions = Vec::new();
        for branch in branches {
            let name = branch.action.map(|id| &self.model[id]);
            let mut step = Transition::new(name.map_or(unnamed, |name| &name.name));
            (step.action, step.span) = (branch.action, name.map_or(self.span, |name| name.span));
            let Some(values) = branch.assigned.iter().cloned().collect::<Option<Vec<_>>>() else {
                let unreached = self.logic.not(branch.guard);
                self.span = step.span;
                self.require(unreached, "this step may leave a variable without a value");
                continue;
            };
            for (at, value) in values.iter().enumerate() {
                if !value.is(&self.pass.current[at]) {
                    self.span = self.model.variables[at].span;
                    step.updates.extend(self.within(&[], branch.guard, |this| this.updates(at, value))?);
                }
            }
            step.guard = branch.guard;
            let choices = self.choices_in(&Vec::from_iter(terms_of(&step)));
            step.guard = self.logic.and([branch.guard, choices]);
            transitions.push(step);
        }
        Ok(transitions)
    }

    /// The updates that give a variable this value, save those that change nothing.
    fn updates(&mut self, variable: usize, value: &Symbolic) -> Result<Vec<Update>, Stop> {
        let (mut updates, misfit) = self.store(&self.pass.layouts[variable].clone(), value)?;
        self.misfit(misfit);
        updates.retain(|update| {
            let indices = self.logic.vars(&update.indices);
            let old = self.logic.apply(update.symbol, &indices);
            !copies(&self.logic, update.value, old)
        });
        Ok(updates)
    }
}

/// Whether `value` is `old`, or spells out each value of the enumeration that `old` can have.
fn copies(logic: &Logic, mut value: Term, old: Term) -> bool {
    let crate::logic::Sort::Enum(sort) = logic.sort(old) else { return value == old };
    let mut seen = Vec::new();
    while let Node::Ite([condition, then, otherwise]) = logic[value] {
        if logic[condition] != Node::Equal([old.min(then), old.max(then)]) || seen.contains(&then) {
            return false;
        }
        seen.push(then);
        value = otherwise;
    }
    let all_values = seen.iter().chain([&value]).all(|&one| logic[one].is_value());
    value == old || all_values && !seen.contains(&value) && seen.len() + 1 == logic[sort].members.len()
}
