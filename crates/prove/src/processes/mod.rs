//! Safety for any number of identical processes, whose state is variables and arrays indexed by processes.

mod code;
mod counterexample;
mod cube;
mod decide;
mod encoder;
mod frames;
mod ground;
mod guess;
mod instance;
mod linear;
mod minimise;
mod predecessor;
mod preimage;
mod protocol;
mod refutation;
mod replay;
mod samples;
mod search;
mod table;
mod unroll;
mod vacuity;

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use throng_model::{Control, Diagnostic, Model, Outcome, Proof, Span, Verdict};

use self::ground::Ground;
use self::protocol::Protocol;
use self::search::{Claim, End, Search, Style};
use crate::declared::{self, Lowering, Meaning};
use crate::{Options, Stop, Strategy, System, checker, race};

/// What the hints may cost in all.
const HINT_EFFORT: u64 = 20_000;
/// What each of the first attempts may cost.
const FIRST_EFFORT: u64 = 60_000;
/// After this many searches that could not express what they needed, the method gives up.
const DEAD_ENDS: usize = 16;
const MOST_WORKERS: usize = 8;
/// Most models are settled sooner than this, and then always in the same way.
const HEAD_START: Duration = Duration::from_millis(150);

/// What every strategy works from.
struct Task<'a> {
    system: System,
    lowering: Lowering<'a>,
    protocol: Protocol,
    goals: Vec<Claim>,
    hints: Vec<Claim>,
    options: &'a Options,
    /// No run with fewer processes than this reaches a bad state.
    safe_below: AtomicUsize,
    attempts: AtomicU64,
    dead_ends: AtomicUsize,
}

pub fn prove(model: &Model, options: &Options, control: &Control) -> Result<Outcome, Stop> {
    let task = &Task::new(model, options)?;
    // With a second worker to try other things, the first attempt can go on for ever.
    let mut strategies: Vec<Strategy<Result<Outcome, Stop>>> =
        vec![Box::new(|share| task.work(control.workers > 1, share))];
    for _ in 1..control.workers.min(MOST_WORKERS) {
        strategies.push(Box::new(|share| wait(HEAD_START, share).and_then(|()| task.work(false, share))));
    }
    let settles = |result: &Result<Outcome, Stop>| matches!(result, Ok(_) | Err(Stop::Error(_)));
    let result = race(control, strategies, settles).unwrap_or_else(|mut all| all.swap_remove(0));
    let mut outcome = result.unwrap_or_else(|stop| {
        let mut outcome = Outcome::from(control.must_stop().map_or(stop, Stop::from));
        let safe_below = task.safe_below.load(Ordering::Relaxed);
        let remark = |most| format!("No instance with up to {} reaches a bad state.", processes(most));
        outcome.proof = (safe_below > 1).then(|| Proof { remarks: vec![remark(safe_below - 1)], ..Proof::default() });
        outcome
    });
    let violated = outcome.violation.as_ref().and_then(|violation| violation.property.clone());
    let verdict = |name: &String| match outcome.verdict {
        Verdict::Violated if violated.as_ref() != Some(name) => Verdict::Unknown,
        verdict => verdict,
    };
    outcome.properties =
        model.properties.iter().map(|property| (property.name.clone(), verdict(&property.name))).collect();
    Ok(outcome)
}

fn wait(duration: Duration, control: &Control) -> Result<(), Stop> {
    let start = Instant::now();
    while start.elapsed() < duration {
        Stop::poll(control)?;
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

impl<'a> Task<'a> {
    fn new(model: &'a Model, options: &'a Options) -> Result<Task<'a>, Stop> {
        let (mut system, lowering) = declared::lower(model)?;
        let populations = lowering.parameters.iter().filter_map(|&meaning| match meaning {
            Meaning::Set(sort, Some(member)) => Some((sort, member)),
            _ => None,
        });
        let [(sort, member)] = populations.collect::<Vec<_>>()[..] else {
            return Err(Stop::unsupported(Span::NONE, "typed models without exactly one set of processes"));
        };
        if system.goals.len() < model.properties.len() {
            return Err(Stop::unsupported(Span::NONE, "temporal properties of a typed system of processes"));
        }
        let goals = Vec::from_iter(system.goals.iter().map(|goal| goal.formula));
        let hints = model
            .hints
            .iter()
            .map(|hint| lowering.formula(&mut system.logic, &hint.expr))
            .collect::<Result<Vec<_>, _>>()?;
        let protocol = Protocol::new(&mut system, sort, member, &[&goals[..], &hints].concat())?;
        let [goals, hints] =
            [goals, hints].map(|all| all.into_iter().map(|claim| protocol.targets(&mut system.logic, claim)).collect());
        Ok(Task {
            system,
            lowering,
            protocol,
            goals,
            hints,
            options,
            safe_below: 0.into(),
            attempts: 0.into(),
            dead_ends: 0.into(),
        })
    }

    fn ground(&self) -> Ground<'_> {
        Ground::new(self.system.logic.clone(), &self.protocol)
    }

    /// Makes one attempt after another. Each has more effort to spend and other random choices, so that one unlucky
    /// guess, which can lead into an endless chain of lemmas, does not decide the outcome.
    fn work(&self, mut patient: bool, control: &Control) -> Result<Outcome, Stop> {
        while self.dead_ends.load(Ordering::Relaxed) < DEAD_ENDS {
            let number = self.attempts.fetch_add(1, Ordering::Relaxed);
            if number == 1
                && let Some(outcome) = self.try_sizes(3, FIRST_EFFORT / 2, control)?
            {
                return Ok(outcome);
            }
            let effort = if std::mem::take(&mut patient) { u64::MAX } else { FIRST_EFFORT << (number / 2).min(40) };
            let options = Options { seed: self.options.seed.wrapping_add(number), ..self.options.clone() };
            for existential in [number % 4 == 3, number % 4 != 3] {
                let mut search = Search::new(self.ground(), self.style(number, existential), &options, control);
                if let Some(outcome) = self.attempt(&mut search, effort)? {
                    return Ok(outcome);
                }
                let tired = search.effort() > effort;
                self.dead_ends.fetch_add((!tired).into(), Ordering::Relaxed);
                if tired || search.is_outgrown {
                    break;
                }
            }
        }
        let reason = "no invariant was found; a proof may have to count processes, or nest quantifiers more deeply";
        let found = match self.try_sizes(6, 4 * FIRST_EFFORT, control)? {
            None => self.try_unrolling(control)?,
            found => found,
        };
        found.ok_or(Stop::unknown("no-invariant", Span::NONE, reason))
    }

    fn style(&self, attempt: u64, existential: bool) -> Style {
        let named = self.goals.iter().flatten().map(|target| target.parameters.len()).max().unwrap_or(0);
        let most_slots = (named + 1).max(if self.protocol.arithmetic { 4 } else { 5 }) + (attempt as usize / 2).min(3);
        Style {
            existential,
            fixed: None,
            sampling: 4 << (attempt % 3),
            shuffle: attempt > 1,
            observant: attempt % 2 == 1,
            most_slots,
        }
    }

    fn attempt(&self, search: &mut Search, effort: u64) -> Result<Option<Outcome>, Stop> {
        let warnings = self.try_hints(search)?;
        let end = search.prove(&self.goals, effort);
        if !matches!(end, Ok(End::Reached { .. })) {
            self.safe_below.fetch_max(search.sizes_listed(), Ordering::Relaxed);
        }
        let mut outcome = match end? {
            End::Proved => self.conclude(search)?,
            End::Reached { size, run, .. } => self.refute(size, run, &search.control)?,
            End::Unproved { .. } => return Ok(None),
        };
        outcome.diagnostics.splice(..0, warnings);
        Ok(Some(outcome))
    }

    /// Proves the hints that it can, so that their lemmas are at hand. Returns a warning for each of the others.
    fn try_hints(&self, search: &mut Search) -> Result<Vec<Diagnostic>, Stop> {
        let (mut claims, mut hints, mut warnings) = (self.hints.clone(), self.lowering.model.hints.clone(), Vec::new());
        while !claims.is_empty() {
            let (failed, why) = match search.prove(&claims, HINT_EFFORT.saturating_sub(search.effort()) + 500)? {
                End::Proved => break,
                End::Reached { claim, size, .. } => (claim, format!("is false with {}", processes(size))),
                End::Unproved { claim } => (claim, "could not be proved".into()),
            };
            claims.remove(failed);
            let message = format!("this invariant {why}, so it is not used");
            warnings.push(Diagnostic::warning("unproved-invariant", hints.remove(failed).expr.span, message));
        }
        warnings.sort_by_key(|warning| warning.span);
        Ok(warnings)
    }

    /// Has the checker confirm what the search found.
    fn conclude(&self, search: &mut Search) -> Result<Outcome, Stop> {
        let needed = search.minimise(&self.goals)?;
        let mut lemmas = self.protocol.given(&mut search.ground.logic);
        lemmas.extend(needed.iter().map(|&id| search.frames.cubes[id].lemma(&mut search.ground)));
        let mut system = System { logic: search.ground.logic.clone(), ..self.system.clone() };
        let obligations = checker::certify(&mut system, &lemmas, self.options, &search.control)?;
        let assumptions =
            self.lowering.model.assumptions.iter().skip(1).map(|assumption| assumption.name.clone()).collect();
        let mut proof = Proof { obligations, assumptions, ..Proof::default() };
        for &lemma in &lemmas[self.protocol.named.len()..] {
            self.lowering.add_lemma(&system.logic, lemma, &mut proof);
        }
        let diagnostics = self.vacuity(search);
        Ok(Outcome { verdict: Verdict::Holds, proof: Some(proof), diagnostics, ..Outcome::default() })
    }
}

fn processes(count: usize) -> String {
    format!("{count} process{}", if count == 1 { "" } else { "es" })
}
