//! The ways in which a temporal property can fail, each as a tree of things that happen one after another.
//!
//! A story may ask for less than the failure needs. That can only cost a proof.

use throng_model::{Binder, Bound, Expr, Kind, LocalId, Op, Pattern, Temporal};

use super::Lowering;
use super::expression::spelt_out;
use super::scope::{Env, Probe, unfold};
use crate::Stop;
use crate::logic::{Logic, Term};
use crate::untyped::problem::RootName;
use crate::untyped::terms::every;

const STORIES: usize = 64;

/// What holds of a behaviour from some state on.
#[derive(Clone, Debug, PartialEq)]
pub struct Story {
    pub now: Term,
    pub always: Term,
    /// It holds again and again.
    pub often: Term,
    /// A formula about the step from that state.
    pub step: Option<Term>,
    /// Each starts at that state or a later one.
    pub later: Vec<Story>,
}

/// What the stories of one property share.
#[derive(Default)]
pub struct Cast {
    pub bound: Vec<(LocalId, Expr)>,
    pub probes: Vec<Probe>,
    /// Whether a story leaves out a part of what the failure needs.
    pub approximate: bool,
}

impl Story {
    pub const ANY: Story =
        Story { now: Term::TRUE, always: Term::TRUE, often: Term::TRUE, step: None, later: Vec::new() };

    fn now(now: Term) -> Vec<Story> {
        Vec::from_iter((now != Term::FALSE).then_some(Story { now, ..Story::ANY }))
    }

    fn and(&self, logic: &mut Logic, other: &Story) -> Story {
        Story {
            now: logic.and([self.now, other.now]),
            always: logic.and([self.always, other.always]),
            often: if self.often == Term::TRUE { other.often } else { self.often },
            step: self.step.or(other.step),
            later: [&self.later[..], &other.later].concat(),
        }
    }

    fn is_about_one_state(&self) -> bool {
        *self == Story { now: self.now, ..Story::ANY }
    }

    /// Whether a finite run can complete it.
    pub fn is_finite(&self) -> bool {
        self.always == Term::TRUE && self.often == Term::TRUE && self.later.iter().all(Story::is_finite)
    }
}

pub fn eventually(stories: Vec<Story>) -> Vec<Story> {
    stories.into_iter().map(|story| Story { later: vec![story], ..Story::ANY }).collect()
}

type Stories = Result<Vec<Story>, Stop>;

impl Lowering<'_> {
    /// The ways for the formula to have the truth value `wanted`.
    pub fn stories(&mut self, expr: &Expr, env: &Env, wanted: bool, cast: &mut Cast) -> Stories {
        let mut stories = self.nested(expr.span, |this| this.stories_here(expr, env, wanted, cast))?;
        if stories.contains(&Story::ANY) {
            stories = vec![Story::ANY];
        }
        Ok(stories)
    }

    fn stories_here(&mut self, expr: &Expr, env: &Env, wanted: bool, cast: &mut Cast) -> Stories {
        let refusal = match self.within(&[], Term::TRUE, |this| this.truth(expr, env)) {
            Ok(formula) => {
                cast.probes.push(Probe { expr: expr.clone(), env: env.clone(), formula });
                return Ok(Story::now(if wanted { formula } else { self.logic.not(formula) }));
            }
            Err(refusal) => refusal,
        };
        if let Some((body, env)) = unfold(self.model, expr, env) {
            return self.stories(&body, &env, wanted, cast);
        }
        let span = expr.span;
        let temporal = |operator, operand: Expr| Expr::new(Kind::Temporal(operator, vec![operand]), span);
        let implies = |a: &Expr, b: Expr| Expr::new(Kind::Or(vec![a.clone().negated(), b]), span);
        let plainer = match &expr.kind {
            Kind::Op(Op::Not, inner) => return self.stories(&inner[0], env, !wanted, cast),
            Kind::And(all) | Kind::Or(all) => {
                let each = all.iter().map(|one| self.stories(one, env, wanted, cast)).collect::<Result<_, _>>()?;
                return self.combine(each, matches!(expr.kind, Kind::And(_)) == wanted);
            }
            Kind::Bind(binder @ (Binder::Forall | Binder::Exists), bounds, body) => {
                return self.quantified(bounds, body, env, wanted, (*binder == Binder::Exists) == wanted, cast);
            }
            Kind::Temporal(operator @ (Temporal::Always | Temporal::Eventually), inner) => {
                let sometime = (*operator == Temporal::Eventually) == wanted;
                return match &inner[0].kind {
                    Kind::StepOrStutter(..) | Kind::ChangingStep(..) if sometime => self.a_step(&inner[0], env, wanted),
                    _ if sometime => self.stories(&inner[0], env, wanted, cast).map(eventually),
                    _ => self.throughout(&inner[0], env, wanted, cast),
                };
            }
            Kind::Temporal(Temporal::WeakFairness | Temporal::StrongFairness, _) if wanted => {
                cast.approximate = true;
                return Ok(vec![Story::ANY]);
            }
            Kind::Temporal(Temporal::LeadsTo, sides) => {
                temporal(Temporal::Always, implies(&sides[0], temporal(Temporal::Eventually, sides[1].clone())))
            }
            Kind::Implies(premise, conclusion) => implies(premise, conclusion.clone()),
            Kind::If(condition, then, otherwise) => Expr::all(
                [implies(condition, then.clone()), implies(&condition.clone().negated(), otherwise.clone())],
                span,
            ),
            Kind::Temporal(..) => return Err(self.unsupported("this temporal operator in a property")),
            _ => return Err(refusal),
        };
        self.stories(&plainer, env, wanted, cast)
    }

    /// One story from each list if `all`, else from any.
    fn combine(&mut self, each: Vec<Vec<Story>>, all: bool) -> Stories {
        let too_many = self.unsupported("a property with so many cases");
        let limit = |stories: Vec<Story>| if stories.len() > STORIES { Err(too_many.clone()) } else { Ok(stories) };
        if !all {
            return limit(each.concat());
        }
        each.iter().try_fold(vec![Story::ANY], |so_far, next| {
            let pairs = so_far.iter().flat_map(|a| next.iter().map(move |b| (a, b)));
            limit(pairs.map(|(a, b)| a.and(&mut self.logic, b)).filter(|story| story.now != Term::FALSE).collect())
        })
    }

    fn a_step(&mut self, action: &Expr, env: &Env, wanted: bool) -> Stories {
        if matches!(action.kind, Kind::ChangingStep(..)) != wanted {
            return Err(self.unsupported("a property about steps that change nothing"));
        }
        let prime = |value: &super::Symbolic| Some(value.map_terms(&mut self.logic, &mut Logic::prime));
        self.assigned = self.pass.current.iter().map(prime).collect();
        let truth = self.truth(&spelt_out(action), env);
        self.assigned.clear();
        let step = if wanted { truth? } else { self.logic.not(truth?) };
        Ok(eventually(Vec::from_iter((step != Term::FALSE).then_some(Story { step: Some(step), ..Story::ANY }))))
    }

    fn throughout(&mut self, inner: &Expr, env: &Env, wanted: bool, cast: &mut Cast) -> Stories {
        if let Kind::StepOrStutter(..) | Kind::ChangingStep(..) = inner.kind {
            cast.approximate = true;
            return Ok(vec![Story::ANY]);
        }
        // A name that is bound inside would need a new value at each state.
        let roots = self.pass.roots.len();
        let stories = self.stories(inner, env, wanted, cast)?;
        let story = match &stories[..] {
            _ if self.pass.roots.len() > roots => Story::ANY,
            all if all.iter().all(Story::is_about_one_state) => {
                Story { always: self.logic.or(all.iter().map(|story| story.now)), ..Story::ANY }
            }
            [Story { later, .. }] if later.len() == 1 && later[0].is_about_one_state() => {
                cast.approximate = true;
                Story { often: later[0].now, ..Story::ANY }
            }
            _ => Story::ANY,
        };
        cast.approximate |= story == Story::ANY;
        Ok(Vec::from_iter((story.always != Term::FALSE).then_some(story)))
    }

    fn quantified(
        &mut self,
        bounds: &[Bound],
        body: &Expr,
        env: &Env,
        wanted: bool,
        some: bool,
        cast: &mut Cast,
    ) -> Stories {
        let [bound, rest @ ..] = bounds else { return self.stories(body, env, wanted, cast) };
        let set = self.domain_of(bound, env)?;
        if some {
            let (Pattern::Name(local), Some(domain)) = (&bound.pattern, &bound.domain) else {
                return Err(self.unsupported("a tuple of names that is bound around a temporal formula"));
            };
            let (layout, value, member) = self.name_member(&set, &self.model[*local].name)?;
            self.add_rigid_root(RootName::Local(*local), layout);
            cast.bound.push((*local, domain.clone()));
            let env = self.give(bound, &value, env)?;
            let stories = self.within(&[], member, |this| this.quantified(rest, body, &env, wanted, some, cast))?;
            return self.combine(vec![Story::now(member), stories], true);
        }
        let mut each = Vec::new();
        for part in self.parts(&set)? {
            let (env, roots, probes) =
                (self.give(bound, &part.element, env)?, self.pass.roots.len(), cast.probes.len());
            let mut stories =
                self.within(&part.vars, part.guard, |this| this.quantified(rest, body, &env, wanted, some, cast))?;
            if part.vars.is_empty() {
                stories.extend(Story::now(self.logic.not(part.guard)));
                each.push(if stories.contains(&Story::ANY) { vec![Story::ANY] } else { stories });
                continue;
            }
            cast.probes.truncate(probes);
            let plain = |story: &Story| *story == Story { now: story.now, always: story.always, ..Story::ANY };
            let [story] = &stories[..] else { return Err(self.unsupported(UNBOUNDED)) };
            if !plain(story) || self.pass.roots.len() > roots {
                return Err(self.unsupported(UNBOUNDED));
            }
            let [now, always] = [story.now, story.always].map(|formula| {
                let formula = self.logic.implies(part.guard, formula);
                every(&mut self.logic, &part.vars, formula)
            });
            each.push(vec![Story { now, always, ..Story::ANY }]);
        }
        self.combine(each, true)
    }
}

const UNBOUNDED: &str = "`\\E` over a set of unbounded size around this temporal formula";
