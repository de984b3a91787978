//! The fair actions of a model. Strong fairness counts as weak, and other conditions are left out: that only assumes less.

use throng_model::{Binder, Bound, Expr, Kind, Temporal};

use super::Lowering;
use super::scope::{Env, unfold};
use crate::Stop;
use crate::logic::Term;
use crate::untyped::problem::{Fair, terms_of};

impl Lowering<'_> {
    pub fn fair_actions(&mut self) -> Result<Vec<Fair>, Stop> {
        let mut all = Vec::new();
        for condition in self.model.behaviour.iter().flat_map(|behaviour| &behaviour.fairness) {
            all.extend(self.fair(condition, &None)?);
        }
        Ok(all)
    }

    fn fair(&mut self, expr: &Expr, env: &Env) -> Result<Vec<Fair>, Stop> {
        self.nested(expr.span, |this| match &expr.kind {
            Kind::And(all) => Ok(all.iter().map(|one| this.fair(one, env)).collect::<Result<Vec<_>, _>>()?.concat()),
            Kind::Bind(Binder::Forall, bounds, body) => this.fair_for_each(bounds, body, env),
            Kind::Temporal(Temporal::WeakFairness | Temporal::StrongFairness, operands) => {
                let action = Expr::new(Kind::ChangingStep(operands[0].clone(), operands[1].clone()), expr.span);
                let branches = this.branches(&action, env)?;
                let steps = this.transitions(&branches, "Fair")?;
                let terms = Vec::from_iter(steps.iter().flat_map(terms_of));
                if this.choices_in(&terms) != Term::TRUE {
                    return Err(this.unsupported("`CHOOSE` among processes in a fair action"));
                }
                Ok(vec![Fair { vars: Vec::new(), guard: Term::TRUE, steps }])
            }
            _ => unfold(this.model, expr, env).map_or(Ok(Vec::new()), |(body, env)| this.fair(&body, &env)),
        })
    }

    fn fair_for_each(&mut self, bounds: &[Bound], body: &Expr, env: &Env) -> Result<Vec<Fair>, Stop> {
        let [bound, rest @ ..] = bounds else { return self.fair(body, env) };
        let (set, mut all) = (self.domain_of(bound, env)?, Vec::new());
        for part in self.parts(&set)? {
            let inner = self.within(&part.vars, part.guard, |this| {
                let env = this.give(bound, &part.element, env)?;
                this.fair_for_each(rest, body, &env)
            })?;
            for fair in inner {
                let guard = self.logic.and([part.guard, fair.guard]);
                all.push(Fair { vars: [&part.vars[..], &fair.vars].concat(), guard, ..fair });
            }
        }
        Ok(all)
    }

    /// Whether the temporal conjuncts are all weak or strong fairness.
    pub fn is_machine_closed(&mut self) -> bool {
        self.model.behaviour.iter().flat_map(|behaviour| &behaviour.fairness).all(|it| self.is_fairness(it, &None))
    }

    fn is_fairness(&mut self, expr: &Expr, env: &Env) -> bool {
        let answer = self.nested(expr.span, |this| {
            Ok(match &expr.kind {
                Kind::And(all) => all.iter().all(|one| this.is_fairness(one, env)),
                Kind::Bind(Binder::Forall, _, body) => this.is_fairness(body, env),
                Kind::Temporal(operator, _) => matches!(operator, Temporal::WeakFairness | Temporal::StrongFairness),
                _ => unfold(this.model, expr, env).is_some_and(|(body, env)| this.is_fairness(&body, &env)),
            })
        });
        answer.unwrap_or(false)
    }
}
