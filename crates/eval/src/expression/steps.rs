//! Generating the states that satisfy an initial predicate or an action, in TLC's way.
//!
//! The search goes depth first. What is left to satisfy is a list on the stack, and a part that leaves no choice open
//! hands control back rather than going on itself, so that a long conjunction takes no depth.

use std::cell::RefCell;
use std::ops::ControlFlow;

use fastrand::Rng;
use smallvec::SmallVec;
use throng_model::{ActionId, Binder, Bound, Expr, Kind, Label, Op, Set, State, Value, VariableId};

use super::binders::with_key;
use super::cache::Reads;
use super::states::{Partial, View};
use super::{Env, Evaluator};
use crate::error::{Cause, Fault, Result};
use crate::natives::shuffled;
use crate::values::{Members, apply, members};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    /// The part holds in one way only; the caller is to go on with the rest.
    Proceed,
    /// Every way on from here has been tried.
    Exhausted,
    Stop,
}

/// What is left to satisfy.
enum Rest<'a> {
    Finish(&'a dyn Fn(&Generator) -> Result<Flow>),
    Conjuncts(&'a [Expr], &'a Env<'a>, &'a Rest<'a>),
    Changed(&'a Expr, &'a Env<'a>, &'a Rest<'a>),
    /// The members of the last set from this index on.
    Forall(Forall<'a>, usize, &'a Env<'a>, &'a Rest<'a>),
    /// Leaves the second half of a composition.
    Return(&'a Evaluator<'a>, &'a Rest<'a>),
}

#[derive(Clone, Copy)]
struct Forall<'a> {
    bounds: &'a [Bound],
    sets: &'a [Set],
    body: &'a Expr,
}

/// Hears of each condition that turns out false.
pub type Observer<'a> = &'a dyn Fn(&Generator, &Expr, &Env);

#[derive(Clone, Copy)]
pub struct Generator<'a> {
    pub evaluator: Evaluator<'a>,
    pub target: &'a Partial,
    /// Whether it is the primed variables that get values.
    primes: bool,
    /// The last action mark on the way here, with its arguments.
    mark: Option<(ActionId, &'a [Expr], &'a Env<'a>, &'a Expr)>,
    observer: Option<Observer<'a>>,
    /// If given, it decides the order of alternatives.
    random: Option<&'a RefCell<Rng>>,
}

impl Evaluator<'_> {
    pub fn initial_states(&self, init: &Expr, sink: &mut dyn FnMut(State) -> ControlFlow<()>) -> Result<()> {
        let (sink, target) = (RefCell::new(sink), &self.blank());
        let evaluator = Evaluator { current: View::Partial(target), next: View::Absent, ..*self };
        let finish = |generator: &Generator| Ok(flow(sink.borrow_mut()(generator.state()?)));
        let generator = Generator { evaluator, target, primes: false, mark: None, observer: None, random: None };
        generator.explore(init, &Env::Empty, &Rest::Finish(&finish)).map(drop)
    }

    pub fn successors(
        &self,
        action: &Expr,
        seed: Option<u64>,
        sink: &mut dyn FnMut(State, Option<Label>) -> ControlFlow<()>,
    ) -> Result<()> {
        let (sink, random) = (RefCell::new(sink), seed.map(|seed| RefCell::new(Rng::with_seed(seed))));
        let finish = |generator: &Generator| Ok(flow(sink.borrow_mut()(generator.state()?, generator.label())));
        let (target, random) = (&self.blank(), random.as_ref());
        Generator { random, ..self.generator(target) }.explore(action, &Env::Empty, &Rest::Finish(&finish)).map(drop)
    }

    #[inline(never)]
    pub(super) fn is_enabled(&self, action: &Expr, env: &Env) -> Result<bool> {
        Ok(self.generate(action, env, None, &|_| Ok(Flow::Stop))? == Flow::Stop)
    }

    #[inline(never)]
    pub(super) fn composition_holds(&self, first: &Expr, second: &Expr, env: &Env) -> Result<bool> {
        self.run.note(Reads { current: true, next: true });
        let holds = |middle: &Evaluator| Ok(if middle.truth(second, env)? { Flow::Stop } else { Flow::Exhausted });
        Ok(self.after(first, env, &holds)? == Flow::Stop)
    }

    /// Calls `finish` for each way to satisfy `action` with a next state of its own.
    pub(super) fn generate(
        &self,
        action: &Expr,
        env: &Env,
        observer: Option<Observer>,
        finish: &dyn Fn(&Generator) -> Result<Flow>,
    ) -> Result<Flow> {
        let target = &self.blank();
        let generator = Generator { observer, ..self.generator(target) };
        let (result, reads) = self.run.watch(|| generator.explore(action, env, &Rest::Finish(finish)));
        self.run.note(Reads { next: false, ..reads });
        result
    }

    fn generator<'g>(&'g self, target: &'g Partial) -> Generator<'g> {
        let evaluator = Evaluator { next: View::Partial(target), ..*self };
        Generator { evaluator, target, primes: true, mark: None, observer: None, random: None }
    }

    /// Runs `then` from each state that a step of `first` leads to. Variables that `then` does not read need no value.
    fn after(&self, first: &Expr, env: &Env, then: &dyn Fn(&Evaluator) -> Result<Flow>) -> Result<Flow> {
        self.generate(first, env, None, &|generator| {
            then(&Evaluator { current: View::Partial(generator.target), ..*self })
        })
    }

    fn blank(&self) -> Partial {
        Partial::new(self.model().variables.len(), self.run.stamp())
    }

    /// The variable that `expr` is, through names and calls, if it is under a prime exactly when `primed`.
    fn variable_in(&self, expr: &Expr, env: &Env, primed: bool) -> Result<Option<VariableId>> {
        match &expr.kind {
            Kind::Variable(variable) => Ok((!primed).then_some(*variable)),
            Kind::Prime(inner) if primed => self.variable_in(inner, env, false),
            Kind::Local(..) | Kind::Call(..) | Kind::Let(..) => {
                Ok(self.deeper(|| self.unfold(expr, env, |inner, env| self.variable_in(inner, env, primed)))?.flatten())
            }
            _ => Ok(None),
        }
    }
}

fn flow(answer: ControlFlow<()>) -> Flow {
    if answer.is_break() { Flow::Stop } else { Flow::Exhausted }
}

/// Tries each alternative until one says to stop.
fn each<T>(alternatives: impl IntoIterator<Item = T>, mut explore: impl FnMut(T) -> Result<Flow>) -> Result<Flow> {
    for alternative in alternatives {
        if explore(alternative)? == Flow::Stop {
            return Ok(Flow::Stop);
        }
    }
    Ok(Flow::Exhausted)
}

fn each_at_random(set: &Value, random: &RefCell<Rng>, mut explore: impl FnMut(Value) -> Result<Flow>) -> Result<Flow> {
    let random = random.borrow_mut().fork();
    each(shuffled(set, random)?, |member| explore(member?))
}

impl Generator<'_> {
    /// The current action, with those of its arguments that have values.
    pub fn label(&self) -> Option<Label> {
        let (action, arguments, env, _) = self.mark?;
        let arguments = arguments.iter().filter_map(|argument| self.evaluator.settled(argument, env).ok());
        Some(Label { action, arguments: arguments.collect() })
    }

    fn state(&self) -> Result<State> {
        self.target.state().ok_or_else(|| self.incomplete())
    }

    #[cold]
    fn incomplete(&self) -> Fault {
        let model = self.evaluator.model();
        let missing = model.variables.iter().zip(0..).filter(|&(_, id)| !self.target.has(VariableId(id)));
        let missing: Vec<_> = missing.map(|(variable, _)| variable.name.as_str()).collect();
        let (prime, first) = (if self.primes { "'" } else { "" }, missing[0]);
        let names = missing.iter().map(|name| format!("`{name}{prime}`")).collect::<Vec<_>>().join(", ");
        let (culprit, help) = match self.mark {
            _ if !self.primes => ("the initial predicate".into(), format!("add `{first} = ...` or `{first} \\in ...`")),
            mark => (
                mark.map_or("the action".into(), |(action, ..)| format!("the action `{}`", model[action].name)),
                format!("add `UNCHANGED {first}` or `{first}' = ...`"),
            ),
        };
        let fault = Fault::because(Cause::Unassigned, format!("{culprit} gives no value to {names}")).help(help);
        match self.mark {
            Some((_, _, env, marked)) => self.evaluator.place(fault, marked, env),
            None => fault,
        }
    }

    /// Tries every way to satisfy `expr` and then `rest`, and leaves the target as it was.
    fn explore(&self, expr: &Expr, env: &Env, rest: &Rest) -> Result<Flow> {
        self.alternative(rest, || self.step(expr, env, rest))
    }

    fn alternative(&self, rest: &Rest, start: impl FnOnce() -> Result<Flow>) -> Result<Flow> {
        let assigned = self.target.assigned();
        let flow = match start()? {
            Flow::Proceed => self.evaluator.deeper(|| self.resume(rest))?,
            flow => flow,
        };
        self.target.undo(assigned, self.evaluator.run.stamp());
        Ok(flow)
    }

    fn resume(&self, mut rest: &Rest) -> Result<Flow> {
        loop {
            let flow;
            (flow, rest) = match *rest {
                Rest::Finish(finish) => return finish(self),
                Rest::Return(&evaluator, rest) => return Generator { evaluator, ..*self }.resume(rest),
                Rest::Conjuncts(conjuncts, env, rest) => (self.conjunction(conjuncts, env, rest)?, rest),
                Rest::Changed(subscript, env, rest) => (self.changed(subscript, env)?, rest),
                Rest::Forall(forall, from, env, rest) => (self.forall(forall, from, env, rest)?, rest),
            };
            if flow != Flow::Proceed {
                return Ok(flow);
            }
        }
    }

    fn step(&self, expr: &Expr, env: &Env, rest: &Rest) -> Result<Flow> {
        let evaluator = &self.evaluator;
        if self.target.is_complete() || evaluator.constant(expr).is_some() {
            return self.test(expr, env);
        }
        evaluator.within(expr, env, || match &expr.kind {
            Kind::And(conjuncts) => self.conjunction(conjuncts, env, rest),
            Kind::Or(disjuncts) if let Some(random) = self.random => {
                let mut disjuncts: Vec<_> = disjuncts.iter().collect();
                random.borrow_mut().shuffle(&mut disjuncts);
                each(disjuncts, |disjunct| self.explore(disjunct, env, rest))
            }
            Kind::Or(disjuncts) => self.disjunction(disjuncts, env, rest),
            Kind::Implies(premise, _) if !evaluator.truth(premise, env)? => Ok(Flow::Proceed),
            Kind::Implies(_, body) | Kind::Relation(_, body) => self.step(body, env, rest),
            Kind::Bind(Binder::Exists, bounds, body) if let Some(random) = self.random => {
                each_at_random(&evaluator.keys(bounds, env)?, random, |key| {
                    with_key(bounds, &key, env, &mut |env| self.explore(body, env, rest))
                })
            }
            Kind::Bind(Binder::Exists, bounds, body) => self.exists(expr, bounds, body, env, rest),
            Kind::Bind(Binder::Forall, bounds, body) => {
                let sets = evaluator.domains(bounds, env)?.iter().map(members).collect::<Result<SmallVec<[_; 2]>>>()?;
                self.forall(Forall { bounds, sets: &sets, body }, 0, env, rest)
            }
            Kind::Op(op @ (Op::Equal | Op::In | Op::SubsetEq), operands) => {
                self.assignment(expr, *op, operands, env, rest)
            }
            Kind::Op(Op::Apply, _) => match self.test(expr, env) {
                Err(fault) if fault.cause == Cause::Unassigned => {
                    evaluator.enter_application(expr, env, &mut |body, env| self.step(body, env, rest))?.ok_or(fault)
                }
                flow => flow,
            },
            Kind::Unchanged(inner) if self.primes => self.unchanged(inner, env),
            Kind::StepOrStutter(action, subscript) if self.primes => match self.explore(action, env, rest)? {
                Flow::Stop => Ok(Flow::Stop),
                _ => self.unchanged(subscript, env),
            },
            Kind::ChangingStep(action, subscript) => {
                match self.step(action, env, &Rest::Changed(subscript, env, rest))? {
                    Flow::Proceed => self.changed(subscript, env),
                    flow => Ok(flow),
                }
            }
            Kind::Compose(first, second) if self.primes => evaluator.after(first, env, &|&middle| {
                Generator { evaluator: middle, ..*self }.explore(second, env, &Rest::Return(evaluator, rest))
            }),
            Kind::Action(action, arguments, body) => {
                Generator { mark: Some((*action, arguments, env, expr)), ..*self }.explore(body, env, rest)
            }
            _ => match evaluator.descend(expr, env, |inner, env| self.step(inner, env, rest))? {
                Some(flow) => Ok(flow),
                None => self.test(expr, env),
            },
        })
    }

    fn test(&self, condition: &Expr, env: &Env) -> Result<Flow> {
        Ok(self.go_on_if(self.evaluator.truth(condition, env)?, condition, env))
    }

    fn go_on_if(&self, holds: bool, condition: &Expr, env: &Env) -> Flow {
        if holds {
            return Flow::Proceed;
        }
        if let Some(observer) = self.observer {
            observer(self, condition, env);
        }
        Flow::Exhausted
    }

    fn conjunction(&self, mut conjuncts: &[Expr], env: &Env, rest: &Rest) -> Result<Flow> {
        while let [first, others @ ..] = conjuncts {
            match self.step(first, env, &Rest::Conjuncts(others, env, rest))? {
                Flow::Proceed => conjuncts = others,
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Proceed)
    }

    fn disjunction(&self, disjuncts: &[Expr], env: &Env, rest: &Rest) -> Result<Flow> {
        let [others @ .., last] = disjuncts else { return Ok(Flow::Exhausted) };
        match each(others, |disjunct| self.explore(disjunct, env, rest))? {
            Flow::Stop => Ok(Flow::Stop),
            _ => self.step(last, env, rest),
        }
    }

    fn exists(&self, expr: &Expr, bounds: &[Bound], body: &Expr, env: &Env, rest: &Rest) -> Result<Flow> {
        let mut has_members = false;
        let stopped = self.evaluator.find(bounds, env, &mut |env| {
            has_members = true;
            Ok(self.explore(body, env, rest)? == Flow::Stop)
        })?;
        self.go_on_if(has_members, expr, env);
        Ok(if stopped { Flow::Stop } else { Flow::Exhausted })
    }

    fn forall(&self, forall: Forall, from: usize, env: &Env, rest: &Rest) -> Result<Flow> {
        let ([bounds @ .., bound], [sets @ .., set]) = (forall.bounds, forall.sets) else {
            return self.step(forall.body, env, rest);
        };
        for (at, member) in set.iter().enumerate().skip(from) {
            let (inner, later) = (Forall { bounds, sets, ..forall }, Rest::Forall(forall, at + 1, env, rest));
            match self.forall(inner, 0, &env.bind(&bound.pattern, member)?, &later)? {
                Flow::Proceed => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Proceed)
    }

    fn assignment(&self, expr: &Expr, op: Op, operands: &[Expr], env: &Env, rest: &Rest) -> Result<Flow> {
        let evaluator = &self.evaluator;
        let unassigned = evaluator.variable_in(&operands[0], env, self.primes)?.filter(|&id| !self.target.has(id));
        let Some(variable) = unassigned else { return self.test(expr, env) };
        let assign = |value| {
            self.target.assign(variable, value);
            Ok(Flow::Proceed)
        };
        let choices = match op {
            Op::Equal => return assign(evaluator.settled(&operands[1], env)?),
            Op::In => evaluator.value(&operands[1], env)?,
            _ => apply(Op::Subsets, &[evaluator.value(&operands[1], env)?], &evaluator.model().symbols)?,
        };
        if let Some(random) = self.random {
            return each_at_random(&choices, random, |value| self.alternative(rest, || assign(value)));
        }
        let mut choices = Members::of(&choices)?.peekable();
        self.go_on_if(choices.peek().is_some(), expr, env);
        each(choices, |value: Value| self.alternative(rest, || assign(value)))
    }

    fn unchanged(&self, expr: &Expr, env: &Env) -> Result<Flow> {
        let evaluator = &self.evaluator;
        evaluator.within(expr, env, || match &expr.kind {
            Kind::Variable(variable) if !self.target.has(*variable) => {
                self.target.assign(*variable, evaluator.variable(*variable)?);
                Ok(Flow::Proceed)
            }
            Kind::Op(Op::Tuple, components) => components.iter().try_fold(Flow::Proceed, |flow, component| {
                if flow == Flow::Proceed { self.unchanged(component, env) } else { Ok(flow) }
            }),
            _ => match evaluator.unfold(expr, env, |inner, env| self.unchanged(inner, env))? {
                Some(flow) => Ok(flow),
                None if evaluator.is_unchanged(expr, env)? => Ok(Flow::Proceed),
                None => Ok(self.go_on_if(false, &Expr::new(Kind::Unchanged(expr.clone()), expr.span), env)),
            },
        })
    }

    fn changed(&self, subscript: &Expr, env: &Env) -> Result<Flow> {
        Ok(if self.evaluator.is_unchanged(subscript, env)? { Flow::Exhausted } else { Flow::Proceed })
    }
}
