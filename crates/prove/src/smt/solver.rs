//! Incremental solving with Z3.

use std::time::{Duration, Instant};

use throng_model::{Control, Rational64, Span};

use super::{Printer, Process, Sexp};
use crate::logic::{Logic, Sort, Term};
use crate::{Options, Stop};

/// How long Z3 may overrun its own time limit before it is killed.
const GRACE: Duration = Duration::from_millis(300);
/// How often in a row Z3 may end or talk nonsense, and be started again.
const MOST_MISHAPS: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Sat,
    Unsat,
    Unknown,
}

/// A stack of assertions about one [`Logic`]. Z3 starts at the first question, and again if it had to be killed.
/// Use a solver on one thread only.
pub struct Solver {
    /// Commands in its `text` are sent with the next question.
    pub printer: Printer,
    options: Options,
    control: Control,
    process: Option<Process>,
    /// The commands that a new process needs, and where each open scope starts in them.
    history: String,
    scopes: Vec<usize>,
    unsent: String,
    limit: Option<Duration>,
    mishaps: u32,
    assumed: Vec<(Term, String)>,
    /// Z3's names for the values of each free sort in the current model.
    elements: Vec<(Sort, Vec<Sexp>)>,
}

impl Solver {
    pub fn new(mut printer: Printer, options: &Options, control: &Control) -> Solver {
        printer.text.insert_str(0, "(set-option :produce-unsat-assumptions true)\n");
        let (options, control) = (options.clone(), control.clone());
        let (history, scopes, unsent, limit, mishaps, assumed, elements) = Default::default();
        Solver { printer, options, control, process: None, history, scopes, unsent, limit, mishaps, assumed, elements }
    }

    pub fn assert(&mut self, logic: &Logic, formula: Term) {
        self.printer.assert(logic, formula);
    }

    pub fn push(&mut self) {
        self.record();
        self.scopes.push(self.history.len());
        self.printer.push();
    }

    pub fn pop(&mut self) {
        self.printer.pop();
        self.record();
        self.history.truncate(self.scopes.pop().expect("a push comes first"));
    }

    fn record(&mut self) {
        self.history += &self.printer.text;
        self.unsent += &self.printer.text;
        self.printer.text.clear();
    }

    /// Sends one command that has a reply, such as `(get-model)`. `None` if Z3 overran `limit`, which is enforced from
    /// outside. A complaint about any command so far ends the method.
    pub fn ask(&mut self, question: &str, limit: Option<Duration>) -> Result<Option<Sexp>, Stop> {
        self.record();
        let mut commands = std::mem::take(&mut self.unsent);
        let mut process = match self.process.take() {
            Some(process) => process,
            None => {
                (commands, self.limit) = (self.history.clone(), None);
                Process::start(&self.options, &self.control)?
            }
        };
        if question.starts_with("(check-sat") && std::mem::replace(&mut self.limit, limit) != limit {
            let milliseconds = limit.map_or(u128::MAX, |limit| limit.as_millis()).clamp(1, u32::MAX.into());
            commands += &format!("(set-option :timeout {milliseconds})\n");
        }
        let asked = Instant::now();
        let reply = process.ask(&format!("{commands}{question}\n"), limit.map(|limit| limit + GRACE))?;
        if reply.is_none() && limit.is_none_or(|limit| asked.elapsed() < limit) {
            self.mishap(failure("Z3 ended without an answer"))?;
        }
        match reply.as_ref().and_then(Sexp::list) {
            // The time limit can also strike in a command that is not a question.
            Some([head, why]) if head.atom() == Some("error") && why.to_string().contains("canceled") => Ok(None),
            Some([head, why, ..]) if head.atom() == Some("error") => Err(failure(&format!("Z3 failed: {why}"))),
            _ => {
                self.process = reply.is_some().then_some(process);
                Ok(reply)
            }
        }
    }

    /// Whether the assertions and the `assumptions`, which may be any formulas, have a model.
    pub fn check(&mut self, logic: &Logic, assumptions: &[Term], limit: Option<Duration>) -> Result<Answer, Stop> {
        self.assumed = assumptions.iter().map(|&term| (term, self.printer.literal(logic, term))).collect();
        self.elements.clear();
        let question = match &self.assumed[..] {
            [] => "(check-sat)".into(),
            all => format!(
                "(check-sat-assuming ({}))",
                all.iter().map(|(_, name)| &name[..]).collect::<Vec<_>>().join(" ")
            ),
        };
        let Some(reply) = self.ask(&question, limit)? else { return Ok(Answer::Unknown) };
        let answer = match reply.atom() {
            Some("sat") => Answer::Sat,
            Some("unsat") => Answer::Unsat,
            Some("unknown") => Answer::Unknown,
            _ => return self.mishap(nonsense()).map(|()| Answer::Unknown),
        };
        self.mishaps = 0;
        Ok(answer)
    }

    /// Drops the process, and ends the method if that keeps happening.
    fn mishap(&mut self, why: Stop) -> Result<(), Stop> {
        self.process = None;
        self.mishaps += 1;
        if self.mishaps > MOST_MISHAPS { Err(why) } else { Ok(()) }
    }

    /// Ends the dialogue with a question whose answer is `sat`. A solver that calls everything `unsat`, or whose
    /// replies are out of step with the questions, has shown nothing.
    pub fn cross_examine(mut self) -> Result<(), Stop> {
        if self.process.is_none() {
            return Ok(());
        }
        // After a `push`, Z3 skips setting up its tactics.
        let reply = self.ask("(reset-assertions)\n(push)\n(check-sat)", None)?;
        if reply.as_ref().and_then(Sexp::atom) == Some("sat") { Ok(()) } else { Err(nonsense()) }
    }

    /// After `Unsat`, assumptions that suffice for it.
    pub fn core(&mut self) -> Result<Vec<Term>, Stop> {
        let reply = self.ask("(get-unsat-assumptions)", None)?;
        let names = reply.as_ref().and_then(Sexp::list).ok_or_else(nonsense)?;
        let needed = self.assumed.iter().filter(|(_, name)| names.iter().any(|used| used.atom() == Some(name)));
        Ok(needed.map(|&(term, _)| term).collect())
    }

    /// After `Sat`, the values of quantifier-free terms. The elements of a free sort without a fixed size are numbered
    /// as they are met, and the numbers last until the next `check`.
    pub fn values(&mut self, logic: &mut Logic, terms: &[Term]) -> Result<Vec<Term>, Stop> {
        let replies = self.replies(logic, terms)?;
        let value = |(reply, &term): (&Sexp, &Term)| self.value(logic, logic.sort(term), reply);
        replies.iter().zip(terms).map(value).collect::<Option<_>>().ok_or_else(nonsense)
    }

    /// Like `values`, for a [ground](Printer::ground) printer: truth is 1, and a member of an enumeration is its place.
    pub fn numbers(&mut self, logic: &Logic, terms: &[Term]) -> Result<Vec<Rational64>, Stop> {
        let number = |(reply, &term): (&Sexp, &Term)| match logic.sort(term) {
            Sort::Bool => reply.atom()?.parse::<bool>().ok().map(|truth| i64::from(truth).into()),
            Sort::Enum(id) => element_number(reply, logic[id].members.len() as u32).map(|at| i64::from(at).into()),
            _ => reply.number(),
        };
        self.replies(logic, terms)?.iter().zip(terms).map(number).collect::<Option<_>>().ok_or_else(nonsense)
    }

    fn replies(&mut self, logic: &Logic, terms: &[Term]) -> Result<Vec<Sexp>, Stop> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let texts: Vec<_> = terms.iter().map(|&term| self.printer.term(logic, term)).collect();
        if !self.printer.text.is_empty() {
            // A declaration discards Z3's model, so this is a model again, but perhaps another one.
            let assumptions: Vec<_> = self.assumed.iter().map(|&(term, _)| term).collect();
            if self.check(logic, &assumptions, self.limit)? != Answer::Sat {
                return Err(nonsense());
            }
        }
        let reply = self.ask(&format!("(get-value ({}))", texts.join(" ")), None)?;
        let pairs = reply.as_ref().and_then(Sexp::list).filter(|pairs| pairs.len() == terms.len());
        pairs.and_then(|pairs| pairs.iter().map(|pair| pair.list()?.get(1).cloned()).collect()).ok_or_else(nonsense)
    }

    fn value(&mut self, logic: &mut Logic, sort: Sort, value: &Sexp) -> Option<Term> {
        let number = match sort {
            Sort::Bool => return value.atom()?.parse().ok().map(Term::bool),
            Sort::Int | Sort::Real => return Some(logic.number(sort, value.number()?)),
            Sort::Free(id) if self.printer.size(id).is_none() => {
                if self.elements.iter().all(|(known, _)| *known != sort) {
                    self.elements.push((sort, Vec::new()));
                }
                let (_, met) = self.elements.iter_mut().find(|(known, _)| *known == sort)?;
                met.iter().position(|known| known == value).unwrap_or_else(|| {
                    met.push(value.clone());
                    met.len() - 1
                }) as u32
            }
            Sort::Enum(id) | Sort::Free(id) => {
                let size = self.printer.size(id).unwrap_or(logic[id].members.len() as u32);
                element_number(value, size)?
            }
        };
        Some(logic.element(sort, number))
    }
}

fn element_number(name: &Sexp, size: u32) -> Option<u32> {
    name.atom()?.rsplit('.').next()?.parse().ok().filter(|&number| number < size)
}

fn failure(reason: &str) -> Stop {
    Stop::unknown("solver-failed", Span::NONE, reason)
}

fn nonsense() -> Stop {
    failure("Z3 gave an answer that cannot be used")
}
