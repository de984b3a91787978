//! Inferring an inductive invariant from finite instances, in ever richer languages.

mod atoms;
mod hitting;
mod language;
mod liveness;
mod ranking;
mod samples;
mod search;

use throng_model::{Control, Span};

pub use ranking::{Component, Ranking};

use self::atoms::Extras;
use self::language::Language;
use self::samples::Samples;
use self::search::{Failure, Search};
use super::finite::Evaluator;
use super::obligations::{Argument, Drafter};
use super::problem::{Duty, DutyKind, Problem, RootName};
use crate::logic::{Logic, Symbol, Term};
use crate::{Options, Stop};

/// One language, and what may be spent on it.
struct Level {
    /// How many more variables a clause has than the widest relation, or than two.
    more_variables: usize,
    extras: Extras,
    counterexamples: usize,
    largest_size: i64,
}

const LEAN: Extras = Extras { existentials: false, unrelated: false };

const LEVELS: [Level; 6] = [
    Level { more_variables: 1, extras: LEAN, counterexamples: 400, largest_size: 7 },
    Level { more_variables: 0, extras: Extras { existentials: true, ..LEAN }, counterexamples: 300, largest_size: 7 },
    Level { more_variables: 2, extras: LEAN, counterexamples: 600, largest_size: 7 },
    Level { more_variables: 0, extras: Extras { unrelated: true, ..LEAN }, counterexamples: 1000, largest_size: 7 },
    Level { more_variables: 1, extras: Extras { existentials: true, ..LEAN }, counterexamples: 1500, largest_size: 7 },
    Level {
        more_variables: 1,
        extras: Extras { existentials: true, unrelated: true },
        counterexamples: 3000,
        largest_size: 8,
    },
];

pub struct Found {
    pub argument: Argument,
    pub ranking: Option<Ranking>,
}

pub struct NotFound {
    pub stop: Stop,
    /// Whether integers that were taken to be members of a range seem to leave it.
    pub misfit: bool,
    /// Lemmas that were in use, and hold in every state that was sampled.
    pub candidates: Vec<Term>,
}

pub struct Inference<'a> {
    pub logic: &'a mut Logic,
    pub drafter: &'a mut Drafter,
    pub options: &'a Options,
    pub control: &'a Control,
    /// Called when a language has failed, so that the property may well be false.
    pub doubt: &'a dyn Fn(),
}

impl Inference<'_> {
    /// `proved` are lemmas of other problems, which are tried as hints.
    pub fn infer(&mut self, problem: &Problem, proved: &[Term]) -> Result<Found, NotFound> {
        let mut report = NotFound { stop: unknown(&Failure::OutOfSteps, &[]), misfit: false, candidates: Vec::new() };
        match self.climb(problem, proved, &mut report) {
            Ok(Some(found)) => Ok(found),
            Ok(None) => Err(report),
            Err(stop) => Err(NotFound { stop, ..report }),
        }
    }

    fn climb(&mut self, problem: &Problem, proved: &[Term], report: &mut NotFound) -> Result<Option<Found>, Stop> {
        let (rules, mut samples) = (&problem.rules, Samples::new(&problem.rules, self.options.seed));
        let sampled_size = [2, 5, 3].get(rules.domains.len()).copied().unwrap_or(3);
        while samples.grow(self.logic, sampled_size, self.control)? {}
        while samples.instances.len() < 2 && samples.grow(self.logic, 10, self.control)? {}
        let own = |&lemma: &Term| self.logic.symbols_in([lemma]).iter().all(|&symbol| !rules.is_input(symbol));
        let hints =
            Vec::from_iter(problem.hints.iter().map(|hint| hint.formula).chain(proved.iter().copied().filter(own)));
        let hidden = self.defined_symbols(problem, &samples);
        let visible = rules.state.iter().filter(|symbol| !hidden.contains(symbol));
        let variables = visible.map(|&symbol| self.logic[symbol].arguments.len()).max().unwrap_or(0).clamp(2, 4);

        for level in &LEVELS {
            let is_plausible =
                |&hint: &Term| samples.worlds.iter().all(|it| Evaluator::new(self.logic, it).holds(hint));
            let quoted =
                Vec::from_iter(hints.iter().copied().filter(|hint| level.extras.unrelated || is_plausible(hint)));
            let atoms = atoms::atoms(self.logic, problem, &samples.steps, &quoted, &hidden, level.extras);
            let language = Language::new(self.logic, atoms, variables + level.more_variables);
            let mut search = Search::new(self.logic, &mut samples, self.drafter, self.control, language, hints.clone());
            search.steps_left = level.counterexamples;
            search.largest_size = level.largest_size - if rules.domains.len() > 1 { 2 } else { 0 };
            let mut duties = problem.duties.clone();
            let result = match &problem.liveness {
                None => search.run(&duties).map(|result| result.map(|argument| Found { argument, ranking: None })),
                Some(eventuality) => liveness::prove(&mut search, eventuality, &mut duties)
                    .map(|result| result.map(|(argument, ranking)| Found { argument, ranking: Some(ranking) })),
            };
            report.candidates = search.candidates();
            let failure = match result? {
                Ok(found) => return Ok(Some(found)),
                Err(failure) => failure,
            };
            (self.doubt)();
            report.stop = unknown(&failure, &duties);
            report.misfit = failure.duty().is_some_and(|at| matches!(duties[at].kind, DutyKind::Misfit(_)));
            if matches!(failure, Failure::Broken(_)) {
                break;
            }
        }
        Ok(None)
    }

    /// The symbols of the variables that hints define in every sampled state. Other lemmas need not mention them.
    fn defined_symbols(&self, problem: &Problem, samples: &Samples) -> Vec<Symbol> {
        let holds = |formula: Term, world| Evaluator::new(self.logic, world).holds(formula);
        let valid = problem
            .hints
            .iter()
            .filter(|hint| hint.defines.is_some() && samples.worlds.iter().all(|it| holds(hint.formula, it)));
        let definitions = Vec::from_iter(valid.filter_map(|hint| hint.defines));
        let is_defined = |name: RootName| {
            let applies =
                |world| definitions.iter().any(|&(id, when)| name == RootName::Variable(id) && holds(when, world));
            // A variable that is only ever defined one way is constant, or the samples are too few.
            definitions.iter().filter(|(id, _)| name == RootName::Variable(*id)).count() > 1
                && samples.worlds.iter().all(applies)
        };
        problem.roots.iter().filter(|root| is_defined(root.name)).flat_map(|root| root.layout.symbols()).collect()
    }
}

fn unknown(failure: &Failure, duties: &[Duty]) -> Stop {
    let general = |reason: &str| Stop::unknown("no-invariant", Span::NONE, reason);
    let broken = matches!(failure, Failure::Broken(_));
    match (failure, failure.duty().map(|at| duties[at].kind)) {
        (_, Some(DutyKind::Fault(span, complaint))) => Stop::unknown("possible-error", span, complaint),
        (_, Some(DutyKind::Misfit(span))) => Stop::unsupported(span, "this mix of values"),
        (_, Some(DutyKind::Stuck)) => general("could not show that a fair action is enabled until the goal is reached"),
        (Failure::NoRanking, _) | (_, Some(DutyKind::Ranking)) => {
            general("no ranking was found that the fair actions lower")
        }
        (Failure::NotGeneral, _) => {
            general("an invariant is inductive on small instances, but Z3 could not show that it is on all")
        }
        (Failure::OutOfSteps, _) => general("the search for an inductive invariant did not settle"),
        _ if broken => general("the property seems to fail on a small instance, but no such run could be confirmed"),
        _ => {
            general("no conjunction of short clauses is an inductive invariant; a state predicate in the spec may help")
        }
    }
}
