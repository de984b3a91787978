//! Refuting formulas that quantify and count, with a solver that does neither.
//!
//! The solver sees each quantifier as a proposition and each count as a function. Whenever it finds a model, that is
//! read as a finite structure and tested: an instance of a quantifier that is false there, or a [`Fact`] about finite
//! sets, is added. All additions are valid, or name a witness, so how they are chosen need not be trusted.

mod counts;
mod fact;
mod structure;
mod violations;

use std::time::Duration;

use hashbrown::{HashMap, HashSet};
use throng_model::Control;

pub use self::counts::Counts;
use self::fact::{Fact, Group};
use self::structure::Partial;
use self::violations::{Observed, violations};
use super::finite::Evaluator;
use super::terms::fresh_like;
use crate::logic::{Logic, Node, Sort, Term, Var};
use crate::smt::{Answer, Printer, Solver};
use crate::{Options, Stop};

const ROUNDS: usize = 400;
/// The most instances of one quantifier in one round, the most sets to compare, and the most terms to ask about.
const INSTANCES: usize = 24;
const SETS: usize = 24;
const LEAVES: usize = 12_000;
const LIMIT: Duration = Duration::from_secs(30);
/// Instances go on for this many generations before the facts about sets have their turn.
const HEAD_START: u32 = 2;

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
            let additions = self.test(logic, attempt, &values);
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
                let formula = fact.formula(logic, &mut self.counts);
                attempt.facts.insert(fact);
                attempt.additions.facts.push(formula);
                return self.assert(logic, attempt, formula, generation);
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

    /// What the model gets wrong, as far as that is of the earliest generation; each with the generation it begins.
    fn test(&mut self, logic: &mut Logic, attempt: &mut Attempt, values: &[Term]) -> Vec<(Addition, u32)> {
        let mut model = Partial::new(logic, &self.counts, &attempt.leaves, values);
        let relevant = model.relevant(logic, &attempt.formulas);
        let quantifiers =
            Vec::from_iter(relevant.iter().copied().filter(|&term| matches!(logic[term], Node::Forall(..))));
        let holding = Vec::from_iter(quantifiers.iter().copied().filter(|quantifier| model.values[quantifier] == 1));
        let mut names = attempt.names(logic, &relevant, &holding);
        let mut sets = Vec::from_iter(relevant.iter().copied().filter(|&term| self.counts.of(logic, term).is_some()));
        sets.sort_by_key(|set| attempt.generations[set]);
        names.sort_by_key(|name| attempt.generations[name]);
        model.populate(logic, &names);

        let mut found = Vec::new();
        for quantifier in quantifiers {
            let (holds, generation) = (model.values[&quantifier] == 1, attempt.generations[&quantifier]);
            if !attempt.polarities.contains(&(quantifier, holds)) {
                continue;
            }
            if holds {
                found.extend(attempt.false_instances(logic, &model, quantifier));
            } else if !attempt.witnessed.contains(&quantifier) {
                found.push((generation.saturating_sub(HEAD_START), Addition::Witness(quantifier), generation));
            }
        }
        found.extend(sets.iter().flat_map(|&count| attempt.mentions(logic, &self.counts, &model, count)));
        let urgency = found.iter().map(|(urgency, ..)| *urgency).min();
        let mut generations = Vec::from_iter(sets.iter().map(|set| attempt.generations[set]));
        generations.dedup();
        generations.retain(|&generation| urgency.is_none_or(|urgency| generation < urgency));
        // Counting members one by one breaks many facts that do not matter, so it waits.
        let mut turns =
            Vec::from_iter(generations.iter().flat_map(|&it| [(it, false, it), (it + HEAD_START, true, it)]));
        turns.sort_unstable();
        for (_, fine, generation) in turns.into_iter().filter(|turn| urgency.is_none_or(|urgency| turn.0 < urgency)) {
            let early = Vec::from_iter(sets.iter().copied().filter(|set| attempt.generations[set] <= generation));
            let observed = self.observe(logic, attempt, &model, &early, generation);
            let facts = Vec::from_iter(observed.iter().flat_map(|sort| violations(logic, sort, fine, &attempt.facts)));
            if !facts.is_empty() {
                return facts.into_iter().map(|fact| (Addition::Fact(fact), generation + 1)).collect();
            }
        }
        found
            .into_iter()
            .filter(|found| Some(found.0) == urgency)
            .map(|(_, addition, generation)| (addition, generation))
            .collect()
    }

    /// What the model says about the sets of each sort.
    fn observe(
        &self,
        logic: &Logic,
        attempt: &Attempt,
        model: &Partial,
        counts: &[Term],
        generation: u32,
    ) -> Vec<Observed> {
        let mut observed = Vec::new();
        for &size in &attempt.leaves {
            let Some(all) = self.counts.of(logic, size).filter(|counted| counted.body == Term::TRUE) else { continue };
            let sort = logic.var_sort(all.var);
            let members = model.members.get(&sort).map_or(&[][..], Vec::as_slice);
            let mut sets = Vec::new();
            for &count in counts.iter().filter(|&&count| count != size) {
                if self.counts.of(logic, count).is_some_and(|counted| logic.var_sort(counted.var) == sort) {
                    let inside = members.iter().map(|&(member, _)| model.includes(logic, count, member));
                    sets.push((Group::Counted(count), model.values[&count], inside.collect()));
                }
            }
            sets.truncate(SETS);
            let early = members.iter().filter(|(_, name)| attempt.generations[name] <= generation);
            sets.extend(
                early.map(|&(one, name)| (Group::Single(name), 1, members.iter().map(|it| it.0 == one).collect())),
            );
            observed.push(Observed { sort, size: model.values[&size], members: members.len(), sets });
        }
        observed
    }
}

fn bound_by(logic: &Logic, quantifier: Term) -> Vec<Var> {
    if let Node::Forall(vars, _) = &logic[quantifier] { vars.to_vec() } else { Vec::new() }
}

impl Attempt {
    /// The terms whose values make up the structure: members and integers that matter, and the indices of tables.
    fn names(&self, logic: &Logic, relevant: &[Term], holding: &[Term]) -> Vec<Term> {
        let inside =
            logic.subterms(holding.iter().copied()).into_iter().filter(|term| self.generations.contains_key(term));
        let mut names = Vec::new();
        for term in relevant.iter().copied().chain(inside) {
            match (&logic[term], logic.sort(term)) {
                (Node::Var(_) | Node::Apply(..), Sort::Free(_)) | (Node::Var(_), Sort::Int) => names.push(term),
                (Node::Apply(_, arguments), Sort::Int) if arguments.is_empty() => names.push(term),
                _ => {}
            }
            if let Node::Apply(_, arguments) = &logic[term] {
                names.extend(arguments.iter().filter(|&&argument| logic.sort(argument) == Sort::Int));
            }
        }
        let unnamed =
            self.spare.iter().filter(|&&spare| names.iter().all(|&name| logic.sort(name) != logic.sort(spare)));
        [&names[..], &Vec::from_iter(unnamed.copied())].concat()
    }

    /// The members for which the condition of a count reads other counts that the formulas do not mention.
    fn mentions(&self, logic: &Logic, counts: &Counts, model: &Partial, count: Term) -> Vec<(u32, Addition, u32)> {
        let members = counts.of(logic, count).and_then(|counted| model.members.get(&logic.var_sort(counted.var)));
        let mention = |&(value, name): &(i64, Term)| {
            let generation = self.generations[&count].max(self.generations[&name]);
            model.guessed_count.set(false);
            model.includes(logic, count, value);
            let is_new = model.guessed_count.get() && !self.instantiated.contains(&(count, vec![name]));
            is_new.then_some((generation + 1, Addition::Mention(count, name), generation + 1))
        };
        members.into_iter().flatten().filter_map(mention).collect()
    }

    /// The earliest new instances that are false in the model, each with its urgency and generation.
    fn false_instances(&self, logic: &mut Logic, model: &Partial, quantifier: Term) -> Vec<(u32, Addition, u32)> {
        let Node::Forall(vars, body) = logic[quantifier].clone() else { return Vec::new() };
        let mut points = Vec::new();
        Evaluator::new(logic, model).for_all(&vars, &mut |evaluator| {
            model.guessed_count.set(false);
            if !evaluator.holds(body) {
                points.push((Vec::from_iter(vars.iter().map(|&var| evaluator.var(var))), model.guessed_count.get()));
            }
            points.len() < 40 * INSTANCES
        });
        let mut found = Vec::new();
        for (point, guessed) in points {
            let names = vars.iter().zip(point).map(|(&var, value)| model.name(logic, logic.var_sort(var), value));
            let Some(names) = names.collect::<Option<Vec<_>>>() else { continue };
            let generations = names.iter().chain([&quantifier]).filter_map(|name| self.generations.get(name));
            let generation = generations.copied().max().unwrap_or(0);
            let mut late =
                Vec::from_iter(names.iter().filter(|name| self.generations.get(*name).is_some_and(|&it| it > 0)));
            late.sort_unstable();
            late.dedup();
            // An instance that brings a new count brings all the facts about it, and there are many pairs of late names.
            let urgency = match (guessed, late.len()) {
                (_, 2..) => generation + HEAD_START,
                (true, _) => generation,
                _ => generation.saturating_sub(HEAD_START),
            };
            if !self.instantiated.contains(&(quantifier, names.clone())) {
                found.push((urgency, Addition::Instance(quantifier, names), generation + 1));
            }
        }
        found.sort_by_key(|&(urgency, _, generation)| (urgency, generation));
        found.truncate(INSTANCES);
        found
    }
}
