//! Sorts a model's properties by the cheapest way to check them, and lists the predicates to compile.

use throng_compile::Worker;
use throng_eval::{Error, Instance, Level};
use throng_model::{
    Behaviour, Binder, Diagnostic, Expr, Formula, Kind, Model, Native, Property, PropertyKind, Span, Temporal, Value,
};

use crate::incident::Cause;
use crate::store::same;
use crate::syntax::{Scoped, reaches};
use crate::temporal::{DEEPEST, Liveness, Translator};
use crate::vacuity::Probes;

/// Where a predicate must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    State,
    Initial,
    Step,
}

/// A conjunct of one of `Model::properties`.
#[derive(Clone)]
pub struct Claim {
    pub property: usize,
    pub expr: Expr,
}

/// Claims that are evaluated as one predicate.
pub struct Check {
    pub scope: Scope,
    pub predicate: usize,
    pub claims: Vec<Claim>,
}

impl Check {
    /// Its first property and its scope, by which a checkpoint knows it.
    pub fn name(&self) -> [u32; 2] {
        [self.claims[0].property as u32, self.scope as u32]
    }
}

/// What evaluating the model does besides giving a value.
#[derive(Clone, Copy, Default)]
pub struct Effects {
    /// An evaluation may print, or give another value the next time.
    pub any: bool,
    /// The order of evaluations changes their values.
    pub ordered: bool,
    /// It may ask how far the search has come.
    pub reads_counts: bool,
    /// It may ask for the run that led to a state.
    pub reads_run: bool,
}

#[derive(Default)]
pub struct Plan {
    pub predicates: Vec<Expr>,
    pub constraint: Option<usize>,
    pub action_constraint: Option<usize>,
    /// Sorted by scope.
    pub checks: Vec<Check>,
    pub check_deadlock: bool,
    pub liveness: Option<Liveness>,
    pub probes: Probes,
    pub effects: Effects,
}

/// The expressions that a search evaluates.
pub fn searched_expressions<'a>(model: &'a Model, behaviour: &'a Behaviour) -> impl Iterator<Item = &'a Expr> {
    let search = &model.search;
    let constraints = search.constraints.iter().chain(&search.action_constraints).map(|formula| &formula.expr);
    let properties = model.properties.iter().map(|property| &property.expr);
    [&behaviour.init, &behaviour.next].into_iter().chain(constraints).chain(properties).chain(&search.view)
}

impl Effects {
    pub fn of(model: &Model) -> Effects {
        let Some(behaviour) = &model.behaviour else { return Effects::default() };
        let has = |test: fn(&Kind) -> bool| reaches(model, searched_expressions(model, behaviour), |e| test(&e.kind));
        let any = has(|kind| matches!(kind, Kind::Native(native, _) if !native.is_pure()));
        let reads_counts = any
            && has(|kind| matches!(kind, Kind::Native(Native::TlcGet, _)))
            && has(|kind| matches!(kind, Kind::Literal(Value::Str(key)) if crate::facts::is_count(key.as_str())));
        let reads_run = any
            && (has(|kind| matches!(kind, Kind::Native(Native::Trace, _)))
                || (has(|kind| matches!(kind, Kind::Native(Native::TlcGet, _)))
                    && has(
                        |kind| matches!(kind, Kind::Literal(Value::Str(key)) if matches!(key.as_str(), "action" | "behavior")),
                    )));
        let ordered = reads_counts || (any && has(|kind| matches!(kind, Kind::Native(Native::TlcSet, _))));
        Effects { any, ordered, reads_counts, reads_run }
    }
}

impl Plan {
    /// A plan that only visits the states inside the constraints.
    pub fn to_visit(model: &Model) -> Plan {
        let mut plan = Plan { effects: Effects::of(model), ..Plan::default() };
        plan.constraint = plan.conjoin(&model.search.constraints);
        plan.action_constraint = plan.conjoin(&model.search.action_constraints);
        plan
    }

    /// With `apart`, each property has checks of its own, so that the others can go on when it fails.
    pub fn to_check(instance: &Instance, behaviour: &Behaviour, apart: bool) -> Result<Plan, Diagnostic> {
        let model = instance.model();
        let mut plan = Plan { check_deadlock: model.search.check_deadlock, ..Plan::to_visit(model) };
        let mut sorter = Sorter { instance, parts: Vec::new() };
        let mut translator = Translator::new(instance, &behaviour.next);
        translator.predicates = plan.predicates;

        let (mut claims, mut temporal) = (Vec::new(), Vec::new());
        for (property, definition) in model.properties.iter().enumerate() {
            for part in sorter.parts_of(definition)? {
                match part {
                    Part::Plain(scope, expr) => claims.push((scope, Claim { property, expr })),
                    Part::Temporal(formula) => temporal.push((property, formula)),
                }
            }
        }
        claims.sort_by_key(|claim| claim.0);
        let apart = apart || plan.effects.any;
        for group in claims.chunk_by(|a, b| a.0 == b.0 && !(apart && a.1.property != b.1.property)) {
            let claims: Vec<_> = group.iter().map(|(_, claim)| claim.clone()).collect();
            let predicate = translator.predicate(conjunction(claims.iter().map(|claim| &claim.expr)));
            plan.checks.push(Check { scope: group[0].0, predicate, claims });
        }
        if !temporal.is_empty() {
            plan.liveness = Some(Liveness::new(model, behaviour, &temporal, &mut translator)?);
        }
        plan.probes = Probes::new(instance, |probe| translator.predicate(probe));
        plan.predicates = translator.predicates;
        Ok(plan)
    }

    /// Whether `state` is inside the constraints. It is initial, or follows `before`, whose level is given.
    #[inline]
    pub fn admits(
        &self,
        worker: &mut Worker,
        level: u64,
        before: Option<&[u64]>,
        state: &[u64],
    ) -> Result<bool, Error> {
        if let Some(constraint) = self.constraint {
            worker.set_level(level + 1);
            if !worker.holds(constraint, state, None)? {
                return Ok(false);
            }
        }
        let (Some(constraint), Some(before)) = (self.action_constraint, before) else { return Ok(true) };
        worker.set_level(level);
        worker.holds(constraint, before, Some(state))
    }

    /// What is wrong with `state`, or with the step to it, by one check. The arguments are those of `admits`.
    #[inline]
    pub fn judge(
        &self,
        index: usize,
        worker: &mut Worker,
        level: u64,
        before: Option<&[u64]>,
        state: &[u64],
    ) -> Option<Cause> {
        let Check { scope, predicate, .. } = self.checks[index];
        let result = match before.filter(|_| scope == Scope::Step) {
            Some(before) if same(before, state) => Ok(true),
            Some(before) => {
                worker.set_level(level);
                worker.holds(predicate, before, Some(state))
            }
            None => {
                worker.set_level(level + 1);
                worker.holds(predicate, state, None)
            }
        };
        Cause::of_check(index, result)
    }

    pub fn checks_of(&self, scope: Scope) -> Vec<usize> {
        (0..self.checks.len()).filter(|&index| self.checks[index].scope == scope).collect()
    }

    fn conjoin(&mut self, formulas: &[Formula]) -> Option<usize> {
        if formulas.is_empty() {
            return None;
        }
        self.predicates.push(conjunction(formulas.iter().map(|formula| &formula.expr)));
        Some(self.predicates.len() - 1)
    }
}

fn conjunction<'a>(parts: impl Iterator<Item = &'a Expr>) -> Expr {
    Expr::all(parts.cloned(), Span::NONE)
}

enum Part {
    Plain(Scope, Expr),
    Temporal(Scoped),
}

struct Sorter<'a> {
    instance: &'a Instance,
    parts: Vec<Part>,
}

impl Sorter<'_> {
    fn parts_of(&mut self, property: &Property) -> Result<Vec<Part>, Diagnostic> {
        match property.kind {
            PropertyKind::Invariant => self.parts.push(Part::Plain(Scope::State, property.expr.clone())),
            PropertyKind::Temporal => self.split(&Scoped::new(&property.expr), false, 0)?,
        }
        Ok(std::mem::take(&mut self.parts))
    }

    /// Takes the conjuncts of `formula` apart, or those of `[]formula` if `always`.
    fn split(&mut self, formula: &Scoped, always: bool, depth: usize) -> Result<(), Diagnostic> {
        let closed = formula.close();
        if self.instance.level(&closed) <= Level::State {
            self.parts.push(Part::Plain(if always { Scope::State } else { Scope::Initial }, closed));
            return Ok(());
        }
        let core = formula.core(self.instance.model());
        let (parts, always) = match &core.expr.kind {
            Kind::StepOrStutter(..) if always => {
                self.parts.push(Part::Plain(Scope::Step, closed));
                return Ok(());
            }
            _ if depth == DEEPEST => (None, always),
            Kind::Temporal(Temporal::Always, body) => (Some(vec![core.part(&body[0])]), true),
            _ => (self.conjuncts(&core)?, always),
        };
        match parts {
            Some(parts) => parts.iter().try_for_each(|part| self.split(part, always, depth + 1))?,
            None if always => {
                let boxed = Expr::new(Kind::Temporal(Temporal::Always, vec![formula.expr.clone()]), closed.span);
                self.parts.push(Part::Temporal(formula.part(&boxed)));
            }
            None => self.parts.push(Part::Temporal(formula.clone())),
        }
        Ok(())
    }

    fn conjuncts(&self, formula: &Scoped) -> Result<Option<Vec<Scoped>>, Diagnostic> {
        let constant = |condition: &Expr| formula.part(condition).constant_truth(self.instance);
        Ok(match &formula.expr.kind {
            Kind::And(parts) => Some(parts.iter().map(|part| formula.part(part)).collect()),
            Kind::Bind(Binder::Forall, bounds, body) => Some(formula.instances(bounds, body, self.instance)?),
            Kind::Implies(premise, conclusion) => {
                constant(premise).map(|applies| applies.then(|| formula.part(conclusion)).into_iter().collect())
            }
            Kind::If(condition, then, otherwise) => {
                constant(condition).map(|truth| vec![formula.part(if truth { then } else { otherwise })])
            }
            _ => None,
        })
    }
}
