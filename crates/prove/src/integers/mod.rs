//! Proofs for systems whose state is a fixed number of scalars, and whose parameters are integers.
//!
//! Counter systems, and fixed sets of processes with unbounded data, are both of this kind. Each property becomes a
//! [`Question`], on which unrolling, Horn solving, guessed lemmas and symbolic execution race.

mod arithmetic;
mod clauses;
mod cubes;
mod faults;
mod graph;
mod guess;
mod horn;
mod loops;
mod paths;
mod question;
mod reach;
mod replay;
mod samples;
mod scalars;
mod settle;
mod support;
mod tester;
mod unroll;
mod words;

use std::sync::Mutex;

use throng_model::{
    Control, DefinitionId, Diagnostic, Expr, Formula, Model, Outcome, Progress, Proof, Property, PropertyKind, Span,
    Unfinished, Verdict,
};

use self::faults::Use;
use self::question::{Argument, Question};
use self::scalars::Scalars;
use self::settle::Settled;
use crate::checker::Certificate;
use crate::logic::Term;
use crate::smt::Answer;
use crate::{Options, Stop};

/// A lemma with more parts than this is left to the certificate.
const SHOWN_SIZE: usize = 150;

struct Prover<'a> {
    model: &'a Model,
    scalars: Scalars<'a>,
    /// The system, with no goal.
    base: Question,
    named: Vec<(DefinitionId, Term)>,
    samples: Mutex<samples::Samples>,
    options: &'a Options,
    control: &'a Control,
}

pub fn prove(model: &Model, options: &Options, control: &Control) -> Result<Outcome, Stop> {
    let (scalars, mut base) = Scalars::new(model)?;
    let named = words::named_sums(&scalars, base.logic());
    let prover = Prover { model, scalars, base, named, samples: Mutex::default(), options, control };
    let mut outcome = Outcome { verdict: Verdict::Holds, ..Outcome::default() };
    let mut proof = Proof { assumptions: prover.assumptions(), ..Proof::default() };
    match prover.exclude_faults(&mut proof).unwrap_or_else(|stop| Some(stop.into())) {
        Some(faulty) if faulty.verdict != Verdict::Unknown => return Ok(faulty),
        undecided => outcome = undecided.unwrap_or(outcome),
    }
    let holds = outcome.verdict;
    for property in &model.properties {
        (control.progress)(Progress::Activity(format!("proving {}", property.name)));
        let one = prover.decide(property, &mut proof).unwrap_or_else(Outcome::from);
        outcome
            .properties
            .push((property.name.clone(), if one.verdict == Verdict::Holds { holds } else { one.verdict }));
        match (one.verdict, outcome.verdict) {
            (Verdict::Error, _) => return Ok(one),
            (Verdict::Violated, Verdict::Violated) => outcome.further_violations.extend(one.violation),
            (Verdict::Violated, _) | (Verdict::Unknown, Verdict::Holds) => {
                (outcome.verdict, outcome.violation, outcome.unfinished) = (one.verdict, one.violation, one.unfinished);
            }
            _ => {}
        }
    }
    if outcome.verdict == Verdict::Holds {
        outcome.diagnostics.extend(prover.vacuity());
    }
    Ok(Outcome { proof: Some(proof), ..outcome })
}

/// The system and its invariants as SMT-LIB Horn clauses, which are satisfiable exactly if the invariants hold.
pub fn horn_clauses(model: &Model) -> Result<String, Box<Diagnostic>> {
    invariance(model).map(|mut question| horn::clauses(&mut question) + "(check-sat)\n").map_err(|stop| match stop {
        Stop::Error(why) => why,
        Stop::Unfinished(why) if let Unfinished::OutOfMethod(why) = *why.clone() => why.into(),
        Stop::Unfinished(_) => unreachable!("lowering has no limits"),
    })
}

/// Whether all the properties hold, if they are invariants.
fn invariance(model: &Model) -> Result<Question, Stop> {
    if model
        .variables
        .iter()
        .map(|one| &one.declared)
        .chain(model.parameters.iter().map(|one| &one.declared))
        .any(Option::is_none)
    {
        return Err(Stop::unsupported(Span::NONE, "Horn clauses for any but ArcaSim and STeP models"));
    }
    let (scalars, mut question) = Scalars::new(model)?;
    for property in &model.properties {
        if property.kind != PropertyKind::Invariant {
            return Err(Stop::unsupported(property.expr.span, "Horn clauses for a property that is no invariant"));
        }
        let formula = scalars.formula(question.logic(), &property.expr)?;
        question.system.goals.push(crate::Goal { name: property.name.clone(), formula });
    }
    question.known.clear();
    Ok(question)
}

/// The largest parts of a formula that are about one state.
fn state_formulas(formula: &Expr) -> Vec<&Expr> {
    if tester::is_temporal(formula) {
        formula.children().into_iter().flat_map(state_formulas).collect()
    } else {
        vec![formula]
    }
}

impl Prover<'_> {
    fn assumptions(&self) -> Vec<String> {
        let fixed = self
            .model
            .parameters
            .iter()
            .filter_map(|one| Some(format!("{} = {}", one.name, one.value.as_ref()?.as_int()?)));
        fixed.chain(self.model.assumptions.iter().map(|assumption| assumption.name.clone())).collect()
    }

    /// Shows that no run meets an evaluation error, or gives the outcome of one that does.
    fn exclude_faults(&self, proof: &mut Proof) -> Result<Option<Outcome>, Stop> {
        let Some(behaviour) = &self.model.behaviour else { return Ok(None) };
        let mut question = self.base.clone();
        let at_start = self.scalars.fault(question.logic(), &behaviour.init, Use::Test)?.guard;
        if at_start != Term::FALSE {
            let facts = [question.background(), at_start];
            let mut solver = support::solver(&mut question, &facts, self.options, self.control);
            if solver.check(question.logic(), &[], None)? != Answer::Unsat {
                let reason = "the initial condition may index outside an array, or divide by a number below 1";
                return Err(Stop::unknown("may-fail", Span::NONE, reason));
            }
        }
        let tests = self.model.properties.iter().flat_map(|property| state_formulas(&property.expr));
        let evaluated = tests.map(|test| (test, Use::Test)).chain([(&behaviour.next, Use::Generate)]);
        let traps = evaluated.map(|(expr, how)| self.scalars.fault(question.logic(), expr, how));
        let mut traps = traps.collect::<Result<Vec<_>, _>>()?;
        traps.retain(|trap| trap.guard != Term::FALSE);
        if traps.is_empty() {
            return Ok(None);
        }
        let name = "no evaluation error";
        question.forbid(name, traps);
        match self.settle(&mut question, self.control)? {
            Settled::Refuted(run) => self.replay(&question, &run, None).map(Some),
            Settled::Proved(argument, certificate) => {
                self.record(name, &mut question, argument, certificate, proof);
                Ok(None)
            }
        }
    }

    fn decide(&self, property: &Property, proof: &mut Proof) -> Result<Outcome, Stop> {
        let mut question = self.base.clone();
        if property.kind == PropertyKind::Invariant {
            let goal = self.scalars.formula(question.logic(), &property.expr)?;
            question.set_goal(&property.name, goal);
        } else {
            tester::watch(&self.scalars, &mut question, property)?;
        }
        match self.settle(&mut question, self.control)? {
            Settled::Proved(argument, certificate) => {
                self.record(&property.name, &mut question, argument, certificate, proof);
                Ok(Outcome { verdict: Verdict::Holds, ..Outcome::default() })
            }
            Settled::Refuted(mut run) => {
                if !self.shrink(&mut question, &mut run) {
                    proof.remarks.push(format!("{}: a smaller instance may fail too", property.name));
                }
                self.replay(&question, &run, Some(property))
            }
        }
    }

    fn record(
        &self,
        name: &str,
        question: &mut Question,
        argument: Argument,
        certificate: Certificate,
        proof: &mut Proof,
    ) {
        proof.obligations.extend(certificate.into_iter().map(|(part, script)| (format!("{name} {part}"), script)));
        let (logic, mut hidden) = (&mut question.system.logic, 0);
        let words = words::Words::new(&self.scalars, &self.named, logic);
        for lemma in argument.lemmas {
            let is_short =
                logic.subterms([lemma]).iter().map(|&part| logic[part].children().len()).sum::<usize>() <= SHOWN_SIZE;
            match is_short.then(|| words.formula(logic, lemma)).flatten() {
                Some(expr) => proof.lemmas.push(Formula { name: format!("Lemma{}", proof.lemmas.len() + 1), expr }),
                None => hidden += 1,
            }
        }
        for rank in argument.ranks.iter().filter_map(|&rank| words.number(logic, rank)) {
            proof.rankings.push(Formula { name: format!("Rank{}", proof.rankings.len() + 1), expr: rank });
        }
        let ranking = match argument.stages.len() {
            0 => String::new(),
            stages => format!(", with a ranking in {stages} stages"),
        };
        let rest = if hidden == 0 { "" } else { "; `--certificate` writes out the whole invariant" };
        proof.remarks.push(format!("{name}: by {}{ranking}{rest}", argument.method));
    }
}
