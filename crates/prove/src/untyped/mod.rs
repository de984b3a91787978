//! Proofs for models that declare no types, as in TLA+.
//!
//! [`lower`] infers sorts and builds a typed system. [`infer`] guesses an invariant from its [`finite`] instances,
//! [`instantiate`] adds the instances and the facts about counts that it needs, and the checker confirms it for all sizes. Before
//! `holds`, the [`guard`] compares the typed system with the reference evaluator. Alongside, [`refute`] looks for the
//! smallest counterexample.

mod concrete;

mod finite;
mod guard;
mod infer;
mod instantiate;
mod lower;
mod obligations;
mod present;
mod problem;
mod raise;
mod reach;
mod refute;
mod terms;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use throng_model::{Control, Model, Outcome, Progress, Span, Verdict};

pub use concrete::{SmallModel, small_models};
pub use reach::warnings;

use self::guard::Guard;
use self::infer::Inference;
use self::obligations::Drafter;
use self::present::Presenter;
use self::problem::{Duty, DutyKind, Problem, Translation};
use self::refute::Refuter;
use crate::logic::{Logic, Term};
use crate::{Options, Stop, Strategy, checker, race};

pub fn prove(model: &Model, options: &Options, control: &Control) -> Outcome {
    // Most properties hold and are proved at the first try, so the refuter waits until there is reason to doubt.
    let (doubted, ruled_out) = (AtomicBool::new(false), Mutex::new(Vec::new()));
    let doubt = || doubted.store(true, Ordering::Relaxed);
    let prover: Strategy<Outcome> = Box::new(|control| {
        let attempt = |narrow| Prover::new(model, options, control, &doubt).run(narrow);
        let outcome = attempt(true).or_else(|_| attempt(false)).unwrap_or_else(|outcome| *outcome);
        if outcome.verdict != Verdict::Holds {
            doubt();
        }
        outcome
    });
    let refuter: Strategy<Outcome> = Box::new(|control| {
        while !doubted.load(Ordering::Relaxed) && control.must_stop().is_none() {
            std::thread::sleep(Duration::from_millis(5));
        }
        let mut refuter = Refuter::new(model, control);
        let found = Stop::poll(control).and_then(|()| refuter.run());
        ruled_out.lock().into_iter().for_each(|mut remarks| *remarks = refuter.remarks());
        found.ok().flatten().unwrap_or_default()
    });
    race(control, vec![prover, refuter], |outcome| outcome.verdict != Verdict::Unknown).unwrap_or_else(|outcomes| {
        let mut outcome = outcomes.into_iter().next().unwrap_or_default();
        outcome.proof.get_or_insert_default().remarks.extend(ruled_out.into_inner().unwrap_or_default());
        outcome
    })
}

struct Prover<'a> {
    model: &'a Model,
    options: &'a Options,
    control: &'a Control,
    doubt: &'a dyn Fn(),
    drafter: Drafter,
    presenter: Presenter<'a>,
    /// For each property, why it is not proved.
    failures: Vec<Option<Stop>>,
    proved: Vec<Term>,
    misfit: bool,
}

impl<'a> Prover<'a> {
    fn new(model: &'a Model, options: &'a Options, control: &'a Control, doubt: &'a dyn Fn()) -> Prover<'a> {
        let (drafter, presenter) = (Drafter::new(options, control), Presenter::new(model));
        let failures = vec![None; model.properties.len()];
        Prover { model, options, control, doubt, drafter, presenter, failures, proved: Vec::new(), misfit: false }
    }

    /// `Err` if it is worth trying again without `narrow`.
    fn run(mut self, narrow: bool) -> Result<Outcome, Box<Outcome>> {
        let stop = self.prove_all(narrow).err();
        let verdict = |failure: &Option<Stop>| {
            if failure.is_some() || stop.is_some() { Verdict::Unknown } else { Verdict::Holds }
        };
        let properties =
            self.model.properties.iter().zip(&self.failures).map(|(it, failure)| (it.name.clone(), verdict(failure)));
        let properties = properties.collect();
        let is_error = |stop: &Stop| matches!(stop, Stop::Error(_));
        let stop = stop.into_iter().chain(self.failures.into_iter().flatten()).min_by_key(|stop| !is_error(stop));
        let mut outcome = stop.map_or(Outcome { verdict: Verdict::Holds, ..Outcome::default() }, Outcome::from);
        if outcome.verdict != Verdict::Error {
            (outcome.properties, outcome.proof) = (properties, Some(self.presenter.proof));
        }
        if self.misfit { Err(Box::new(outcome)) } else { Ok(outcome) }
    }

    fn prove_all(&mut self, narrow: bool) -> Result<(), Stop> {
        if self.model.behaviour.is_none() {
            return Err(Stop::unsupported(Span::NONE, "a module without a specification"));
        }
        let (mut logic, translations) = lower::translate(self.model, narrow, self.control)?;
        let mut feasible = Vec::new();
        for (at, translation) in translations.iter().enumerate() {
            if at == 0 || !self.is_impossible(&mut logic, translation)? {
                feasible.push(translation);
            }
        }
        for &translation in &feasible {
            // Lemmas need a condition only if there are other cases.
            let sizes = translations[0]
                .rules
                .domains
                .iter()
                .filter_map(|domain| domain.bounds())
                .filter(|_| feasible.len() > 1);
            let inhabited = |(low, high)| {
                let is_sort = translation.rules.domains.iter().any(|domain| domain.bounds() == Some((low, high)));
                if is_sort { logic.less_equal(low, high) } else { logic.less(high, low) }
            };
            let given = Vec::from_iter(sizes.map(inhabited));
            let given = logic.and(given);
            for (at, problems) in translation.properties.iter().enumerate() {
                let mut problems =
                    problems.iter().flatten().filter(|_| self.failures[at].is_none()).collect::<Vec<_>>().into_iter();
                let result = problems.try_for_each(|problem| self.solve(&mut logic, at, problem, given));
                let failure = translation.properties[at].as_ref().err().cloned().or(result.err());
                self.failures[at] = self.failures[at].take().or(failure);
            }
        }
        if self.failures.iter().all(Option::is_some) && !self.failures.is_empty() {
            return Ok(());
        }
        self.guard(&mut logic, &feasible)
    }

    /// Whether the assumptions rule this case out.
    fn is_impossible(&mut self, logic: &mut Logic, translation: &Translation) -> Result<bool, Stop> {
        let anything = Duty { kind: DutyKind::Property, bad: Term::TRUE, steps: None };
        let Some(obligation) = self.drafter.duty(logic, &translation.rules, &anything, &[])? else { return Ok(false) };
        self.certify(logic, "assumptions", vec![checker::Obligation { name: "no empty range".into(), ..obligation }])?;
        Ok(true)
    }

    fn solve(&mut self, logic: &mut Logic, property: usize, problem: &Problem, given: Term) -> Result<(), Stop> {
        let (name, options, control) = (&self.model.properties[property].name, self.options, self.control);
        (control.progress)(Progress::Activity(format!("looking for an invariant that proves {name}")));
        let mut inference = Inference { logic, drafter: &mut self.drafter, options, control, doubt: self.doubt };
        let found = inference.infer(problem, &self.proved).map_err(|failure| {
            self.presenter.add_lemmas(logic, name, problem, &failure.candidates, given);
            if !failure.candidates.is_empty() {
                self.presenter
                    .proof
                    .remarks
                    .push(format!("the lemmas for `{name}` hold in all sampled states, but are not proved"));
            }
            self.misfit |= failure.misfit;
            failure.stop
        })?;
        let unconfirmed = || Stop::unknown("unconfirmed", Span::NONE, "Z3 did not confirm the proof that was found");
        let obligations = self.drafter.all(logic, &problem.rules, &found.argument)?.ok_or_else(unconfirmed)?;
        self.certify(logic, name, obligations)?;
        let lemmas = Vec::from_iter(found.argument.lemmas.iter().map(|(lemma, _)| *lemma));
        self.presenter.add_lemmas(logic, name, problem, &lemmas, given);
        found.ranking.iter().for_each(|ranking| self.presenter.add_ranking(logic, name, problem, ranking));
        self.proved.extend(lemmas);
        Ok(())
    }

    fn certify(
        &mut self,
        logic: &mut Logic,
        subject: &str,
        mut obligations: Vec<checker::Obligation>,
    ) -> Result<(), Stop> {
        obligations.iter_mut().for_each(|obligation| obligation.name = format!("{subject} {}", obligation.name));
        let certificate = checker::discharge_as_given(logic, &obligations, self.options, self.control)?;
        self.presenter.proof.obligations.extend(certificate);
        Ok(())
    }

    fn guard(&mut self, logic: &mut Logic, translations: &[&Translation]) -> Result<(), Stop> {
        let mut states = 0;
        for (at, translation) in translations.iter().enumerate() {
            let random = fastrand::Rng::with_seed(self.options.seed);
            let compared = Guard { model: self.model, translation, control: self.control, random }.compare(logic)?;
            let no_instance =
                || Stop::unknown("no-instance", Span::NONE, "no small instance satisfies the assumptions");
            states += compared.or((at > 0).then_some(0)).ok_or_else(no_instance)?;
        }
        let remark = format!("the translation agrees with the evaluator on {states} sampled states and their steps");
        self.presenter.proof.remarks.push(remark);
        Ok(())
    }
}
