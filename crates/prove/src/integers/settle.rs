//! Races the methods on one question, and has the checker confirm what they claim.

use std::time::Duration;

use throng_model::{Control, Span, Unfinished};

use super::question::{Argument, Finding, Question, Run, as_int};
use super::unroll::within;
use super::{Prover, graph, guess, horn, unroll};
use crate::checker::{self, Certificate};
use crate::logic::Term;
use crate::{Stop, Strategy, limited, race};

/// What may be spent on showing that no smaller instance fails.
const SHRINKING_TIME: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Unrolling,
    Horn,
    Guessing,
    Symbolic,
}

pub enum Settled {
    Proved(Argument, Certificate),
    Refuted(Run),
}

impl Prover<'_> {
    /// The terms of the answer belong to the logic that `question` has afterwards.
    pub(super) fn settle(&self, question: &mut Question, control: &Control) -> Result<Settled, Stop> {
        let mut methods = self.methods(question);
        loop {
            let (method, mut answered, finding) = self.find(question, &methods, control)?;
            let settled = match finding {
                Finding::Run(run) => Ok(Settled::Refuted(run)),
                Finding::Argument(argument) => self
                    .certify(&mut answered, &argument, control)
                    .map(|certificate| Settled::Proved(argument, certificate)),
            };
            methods.retain(|&other| other != method);
            if settled.is_ok() || methods == [Method::Unrolling] {
                *question = answered;
                return settled;
            }
        }
    }

    fn methods(&self, question: &Question) -> Vec<Method> {
        let is_safety = question.fairness.is_none();
        // Samples say nothing of the cells that watch a temporal formula.
        let has_samples = is_safety && !question.is_watched;
        let suits = [(Method::Unrolling, true), (Method::Horn, is_safety), (Method::Guessing, has_samples)];
        let symbolic = (Method::Symbolic, question.parameters.is_empty() || !is_safety);
        suits.into_iter().chain([symbolic]).filter(|method| method.1).map(|method| method.0).collect()
    }

    fn find(
        &self,
        question: &Question,
        methods: &[Method],
        control: &Control,
    ) -> Result<(Method, Question, Finding), Stop> {
        let options = self.options;
        let strategy = |&method: &Method| -> Strategy<_> {
            Box::new(move |control| {
                let mut own = question.clone();
                let finding = match method {
                    Method::Unrolling => Finding::Run(unroll::search(&mut own, options, control)?),
                    Method::Horn => Finding::Argument(horn::solve(&mut own, options, control)?),
                    Method::Symbolic => graph::search(&mut own, options, control)?,
                    Method::Guessing => {
                        let named: Vec<Term> = self.named.iter().map(|named| named.1).collect();
                        let samples = |index| self.rows(index, control);
                        Finding::Argument(guess::search(&mut own, &samples, &named, options, control)?)
                    }
                };
                Ok((method, own, finding))
            })
        };
        let is_final = |result: &Result<_, Stop>| matches!(result, Ok(_) | Err(Stop::Error(_)));
        race(control, methods.iter().map(strategy).collect(), is_final).unwrap_or_else(|failures| {
            Stop::poll(control)?;
            let mut reason =
                throng_model::Diagnostic::warning("no-proof", Span::NONE, "no method settles the question");
            for failure in failures {
                if let Err(Stop::Unfinished(why)) = failure
                    && let Unfinished::OutOfMethod(why) = *why
                {
                    reason = reason.note(why.span, why.message);
                }
            }
            Err(Unfinished::OutOfMethod(reason).into())
        })
    }

    fn certify(&self, question: &mut Question, argument: &Argument, control: &Control) -> Result<Certificate, Stop> {
        let goals = question.system.goals.iter().map(|goal| &goal.formula);
        let invariant: Vec<Term> = goals.chain(&question.known).chain(&argument.lemmas).copied().collect();
        let mut obligations = checker::obligations(&mut question.system, &invariant, &[]);
        if let Some(fairness) = question.fairness.clone() {
            let step = question.step();
            let logic = &mut question.system.logic;
            let before = logic.and(invariant.iter().chain(&question.system.axioms).copied());
            let step = [before, step, logic.prime(before)];
            obligations.extend(checker::stage_obligations(logic, &step, &fairness, &argument.stages));
        }
        checker::discharge(question.logic(), &obligations, self.options, control)
    }

    /// Replaces `run` by one of an earlier instance as long as there is one, ordering instances by the magnitude of
    /// their first parameter, then of their second, and so on. Returns whether none is left.
    pub(super) fn shrink(&self, question: &mut Question, run: &mut Run) -> bool {
        let control = limited(self.control, SHRINKING_TIME);
        while !question.parameters.is_empty() {
            let (parameters, logic) = (question.parameters.clone(), question.logic());
            let mut earlier = Term::FALSE;
            for (&parameter, &value) in parameters.iter().zip(&run.parameters).rev() {
                let magnitude = as_int(logic, value).map_or(0, i64::saturating_abs);
                let [below, level] = [magnitude - 1, magnitude].map(|bound| within(logic, &[parameter], bound));
                let later_decide = logic.and([level, earlier]);
                earlier = logic.or([below, later_decide]);
            }
            question.system.axioms.push(earlier);
            match self.find(question, &self.methods(question), &control) {
                Ok((_, answered, Finding::Run(smaller))) => (*question, *run) = (answered, smaller),
                other => return other.is_ok(),
            }
        }
        true
    }
}
