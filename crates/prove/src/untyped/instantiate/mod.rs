//! Refuting formulas that quantify and count, with a solver that does neither.
//!
//! The solver sees each quantifier as a proposition and each count as a function. Whenever it finds a model, that is
//! read as a finite structure and tested: an instance of a quantifier that is false there, or a [`Fact`] about finite
//! sets, is added. All additions are valid, or name a witness, so how they are chosen need not be trusted.

mod counts;
mod fact;
mod flaws;
mod structure;
mod violations;

use std::time::Duration;

use hashbrown::{HashMap, HashSet};
use throng_model::Control;

pub use self::counts::Counts;
use self::fact::Fact;
use self::flaws::Inspector;
use super::terms::fresh_like;
use crate::logic::{Logic, Node, Sort, Term, Var};
use crate::smt::{Answer, Printer, Solver};
use crate::{Options, Stop};

const ROUNDS: usize = 400;
/// The most terms to ask the solver about.
const LEAVES: usize = 8_000;
const LIMIT: Duration = Duration::from_secs(30);

/// What was added to some formulas.
#[derive(Default)]
pub struct Additions {
    pub facts: Vec<Term>,
    pub instances: Vec<Term>,
    pub refuted: bool,
}

pub struct Instantiator {
    solver: Solver,
    pub counts: Counts,
}

/// One attempt at a refutation.
#[derive(Default)]
struct Attempt {
    additions: Additions,
    formulas: Vec<Term>,
    constants: HashSet<Var>,
    spare: Vec<Term>,
    /// The terms without bound variables whose values make up a model.
    leaves: Vec<Term>,
    /// How many additions led to a term. The early ones are served first, since the others may never end.
    generations: HashMap<Term, u32>,
    /// The quantifiers with the truth values that they must justify.
    polarities: HashSet<(Term, bool)>,
    witnessed: HashSet<Term>,
    instantiated: HashSet<(Term, Vec<Term>)>,
    facts: HashSet<Fact>,
    profiles: HashMap<Term, u128>,
}

enum Addition {
    Instance(Term, Vec<Term>),
    Witness(Term),
    Fact(Fact),
    /// A name for whether a count includes a member, so that the counts in that condition get their facts.
    Mention(Term, Term),
}

impl Instantiator {
    pub fn new(options: &Options, control: &Control) -> Instantiator {
        Instantiator { solver: Solver::new(Printer::ground(), options, control), counts: Counts::default() }
    }

    /// The formulas must have no counts left in them. `spare` has a member of each sort, in case they name none.
    pub fn refute(&mut self, logic: &mut Logic, formulas: &[Term], spare: &[Term]) -> Result<Additions, Stop> {
        let mut attempt = Attempt { spare: spare.to_vec(), ..Attempt::default() };
        self.solver.push();
        spare.iter().for_each(|&member| self.note(logic, &mut attempt, member, true, 0));
        formulas.iter().for_each(|&formula| self.assert(logic, &mut attempt, formula, 0));
        let refuted = self.saturate(logic, &mut attempt);
        self.solver.pop();
        Ok(Additions { refuted: refuted?, ..attempt.additions })
    }

    fn saturate(&mut self, logic: &mut Logic, attempt: &mut Attempt) -> Result<bool, Stop> {
        for _ in 0..ROUNDS {
            match self.solver.check(logic, &[], Some(LIMIT))? {
                Answer::Sat if attempt.leaves.len() < LEAVES => {}
                answer => return Ok(answer == Answer::Unsat),
            }
            let values = self.solver.values(logic, &attempt.leaves)?;
            let additions = Inspector::new(logic, attempt, &self.counts, &values).flaws();
            if additions.is_empty() {
                break;
            }
            additions.into_iter().for_each(|(addition, generation)| self.add(logic, attempt, addition, generation));
        }
        Ok(false)
    }

    fn add(&mut self, logic: &mut Logic, attempt: &mut Attempt, addition: Addition, generation: u32) {
        let instance = |logic: &mut Logic, quantifier: Term, values: &[Term]| match logic[quantifier].clone() {
            Node::Forall(vars, body) => logic.substitute(body, &vars, values),
            _ => quantifier,
        };
        let formula = match addition {
            Addition::Instance(quantifier, values) => {
                let body = instance(logic, quantifier, &values);
                attempt.instantiated.insert((quantifier, values));
                attempt.additions.instances.push(logic.implies(quantifier, body));
                // Only the body has a new polarity.
                self.note(logic, attempt, body, true, generation);
                attempt.additions.instances.last()
            }
            Addition::Witness(quantifier) => {
                let names = fresh_like(logic, &bound_by(logic, quantifier));
                let names = logic.vars(&names);
                let body = instance(logic, quantifier, &names);
                attempt.witnessed.insert(quantifier);
                attempt.additions.instances.push(logic.implies(body, quantifier));
                self.note(logic, attempt, body, false, generation);
                attempt.additions.instances.last()
            }
            Addition::Mention(count, member) => {
                let (name, meaning) =
                    (logic.fresh_var("counted", Sort::Bool), self.counts.includes(logic, count, member));
                let name = logic.var(name);
                let definition = logic.equal(name, meaning);
                attempt.instantiated.insert((count, vec![member]));
                attempt.additions.instances.push(definition);
                return self.assert(logic, attempt, definition, generation);
            }
            Addition::Fact(fact) => {
                let (premise, conclusion) = fact.formulas(logic, &mut self.counts);
                let formula = logic.implies(premise, conclusion);
                attempt.facts.insert(fact);
                attempt.additions.facts.push(formula);
                self.assert(logic, attempt, formula, generation);
                if matches!(logic[premise], Node::Forall(..)) {
                    self.add(logic, attempt, Addition::Witness(premise), generation);
                }
                return;
            }
        };
        attempt.formulas.extend(formula);
        formula.into_iter().for_each(|&formula| self.solver.assert(logic, formula));
    }

    fn assert(&mut self, logic: &mut Logic, attempt: &mut Attempt, formula: Term, generation: u32) {
        self.solver.assert(logic, formula);
        attempt.formulas.push(formula);
        self.note(logic, attempt, formula, true, generation);
    }

    /// Records the terms of a formula that is wanted to have the given truth value.
    fn note(&mut self, logic: &mut Logic, attempt: &mut Attempt, formula: Term, truth: bool, generation: u32) {
        attempt.constants.extend(logic.free_vars(formula));
        let mut terms = logic.subterms([formula]);
        // Facts about a count need the size of its sort.
        for term in terms.clone().into_iter().filter(|term| !attempt.generations.contains_key(term)) {
            let counted = self.counts.of(logic, term).map(|counted| logic.var_sort(counted.var));
            terms.extend(counted.map(|sort| self.counts.size(logic, sort)));
        }
        for term in terms {
            let ground = logic.free_vars(term).iter().all(|var| attempt.constants.contains(var));
            if ground
                && attempt.generations.try_insert(term, generation).is_ok()
                && matches!(logic[term], Node::Var(_) | Node::Apply(..) | Node::Forall(..))
            {
                // What is first declared when its value is asked for costs the model.
                self.solver.printer.term(logic, term);
                attempt.leaves.push(term);
                attempt.profiles.extend(
                    self.counts.of(logic, term).map(|_| (term, violations::profile(logic, &self.counts, term))),
                );
            }
        }
        let mut pending = vec![(formula, truth)];
        while let Some((term, truth)) = pending.pop() {
            match logic[term] {
                _ if !logic.has_quantifier(term) || !attempt.polarities.insert((term, truth)) => {}
                Node::Forall(..) => {}
                Node::Not(inner) => pending.push((inner, !truth)),
                Node::And(ref all) | Node::Or(ref all) => pending.extend(all.iter().map(|&one| (one, truth))),
                _ => pending.extend(logic[term].children().iter().flat_map(|&one| [(one, true), (one, false)])),
            }
        }
    }
}

fn bound_by(logic: &Logic, quantifier: Term) -> Vec<Var> {
    if let Node::Forall(vars, _) = &logic[quantifier] { vars.to_vec() } else { Vec::new() }
}
