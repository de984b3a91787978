//! What a proof has to show for all sizes, as formulas for the checker.

use hashbrown::HashMap;
use throng_model::Control;

use super::instantiate::Instantiator;
use super::problem::{Duty, DutyKind, Rules};
use super::terms::{Names, fresh_like, replace, with_variables};
use crate::checker::Obligation;
use crate::logic::{Logic, Node, Term};
use crate::{Options, Stop, Transition, Update};

/// An inductive invariant. Each part comes with the places of the lemmas that its proof assumes.
#[derive(Clone, Default)]
pub struct Argument {
    pub lemmas: Vec<(Term, Vec<usize>)>,
    pub duties: Vec<(Duty, Vec<usize>)>,
}

/// That no step makes the lemma false.
pub fn preservation(logic: &mut Logic, rules: &Rules, lemma: Term) -> Duty {
    let after = logic.prime(lemma);
    Duty { kind: DutyKind::Property, bad: logic.not(after), steps: Some(rules.steps.clone()) }
}

/// Whether lemmas may be assumed. A fault of the initial condition reads no state, and comes before every lemma.
pub fn reads_state(logic: &Logic, rules: &Rules, duty: &Duty) -> bool {
    duty.kind == DutyKind::Property
        || duty.kind == DutyKind::Stuck
        || duty.steps.is_some()
        || logic.symbols_in([duty.bad]).iter().any(|symbol| rules.state.contains(symbol))
}

/// Turns claims into obligations that Z3 has refuted once. The checker has the last word.
pub struct Drafter {
    instantiator: Instantiator,
    names: Names,

    drafts: HashMap<(Term, Vec<Term>), Option<Obligation>>,
}

impl Drafter {
    pub fn new(options: &Options, control: &Control) -> Drafter {
        Drafter { instantiator: Instantiator::new(options, control), names: Names::default(), drafts: HashMap::new() }
    }

    /// All the obligations of the argument; `None` if Z3 does not refute one.
    pub fn all(
        &mut self,
        logic: &mut Logic,
        rules: &Rules,
        argument: &Argument,
    ) -> Result<Option<Vec<Obligation>>, Stop> {
        let lemmas = Vec::from_iter(argument.lemmas.iter().map(|(lemma, _)| *lemma));
        let mut all = vec![("init".to_string(), self.initially(logic, rules, &lemmas)?)];
        for (at, (lemma, support)) in argument.lemmas.iter().enumerate() {
            let assumed = Vec::from_iter(support.iter().map(|&place| lemmas[place]));
            all.push((format!("lemma {}", at + 1), self.preserved(logic, rules, *lemma, &assumed)?));
        }
        for (duty, support) in &argument.duties {
            let name = match duty.kind {
                DutyKind::Property => "property",
                DutyKind::Fault(..) => "no evaluation error",
                DutyKind::Misfit(_) => "values fit their sorts",
                DutyKind::Ranking => "ranking",
                DutyKind::Stuck => "a fair action is enabled",
            };
            let assumed = Vec::from_iter(support.iter().map(|&place| lemmas[place]));
            all.push((name.into(), self.duty(logic, rules, duty, &assumed)?));
        }
        Ok(all.into_iter().map(|(name, draft)| Some(Obligation { name, ..draft? })).collect())
    }

    pub fn initially(&mut self, logic: &mut Logic, rules: &Rules, lemmas: &[Term]) -> Result<Option<Obligation>, Stop> {
        let all = logic.and(lemmas.iter().copied());
        let bad = preservation(logic, rules, all).bad;
        self.draft(logic, rules, bad, Some(&rules.init), Vec::new())
    }

    pub fn preserved(
        &mut self,
        logic: &mut Logic,
        rules: &Rules,
        lemma: Term,
        assumed: &[Term],
    ) -> Result<Option<Obligation>, Stop> {
        let (bad, read) = (preservation(logic, rules, lemma).bad, logic.symbols_in([lemma]));
        let touching = rules.steps.iter().filter(|step| read.iter().any(|&symbol| step.writes(symbol)));
        self.draft(logic, rules, bad, Some(&Vec::from_iter(touching.cloned())), [assumed, &[lemma]].concat())
    }

    pub fn duty(
        &mut self,
        logic: &mut Logic,
        rules: &Rules,
        duty: &Duty,
        assumed: &[Term],
    ) -> Result<Option<Obligation>, Stop> {
        let assumed = if reads_state(logic, rules, duty) { assumed } else { &[] };
        self.draft(logic, rules, duty.bad, duty.steps.as_deref(), assumed.to_vec())
    }

    fn draft(
        &mut self,
        logic: &mut Logic,
        rules: &Rules,
        bad: Term,
        steps: Option<&[Transition]>,
        mut assumed: Vec<Term>,
    ) -> Result<Option<Obligation>, Stop> {
        assumed.sort_unstable();
        assumed.dedup();
        let taken = |logic: &mut Logic, bad: Term| {
            let Some(steps) = steps else { return bad };
            let by_step = |step: &Transition| {
                let bad = step.resolve(logic, bad);
                logic.and([step.guard, bad])
            };
            let cases = Vec::from_iter(steps.iter().map(by_step));
            logic.or(cases)
        };
        let key = (taken(logic, bad), [&rules.axioms[..], &assumed].concat());
        if let Some(known) = self.drafts.get(&key) {
            return Ok(known.clone());
        }
        // The exception is named before the steps are put in, so that all of them share its name.
        let bad = with_exception(logic, bad);
        let bad = taken(logic, bad);
        let obligation = self.refuted(logic, rules, bad, assumed)?;
        self.drafts.insert(key, obligation.clone());
        Ok(obligation)
    }

    fn refuted(
        &mut self,
        logic: &mut Logic,
        rules: &Rules,
        bad: Term,
        assumed: Vec<Term>,
    ) -> Result<Option<Obligation>, Stop> {
        let bad = with_variables(logic, bad, &mut Vec::new(), &|_, symbol| rules.is_input(symbol));
        let infinite = [Update { symbol: rules.finite, indices: Vec::new(), value: Term::FALSE }];
        let mut groups = [rules.axioms.clone(), assumed, vec![bad]];
        let counts = logic.subterms(groups.concat()).into_iter().any(|term| matches!(logic[term], Node::Count(..)));
        groups[0].extend(rules.domains.iter().filter(|_| counts).map(|domain| domain.size_axiom(logic)));
        let numberings = numbering_facts(logic, rules, &groups.concat());
        groups[0].extend(numberings);
        for formula in groups.iter_mut().flatten() {
            *formula = replace(logic, *formula, &infinite);
            *formula = self.instantiator.counts.eliminate(logic, *formula);
            *formula = self.names.bound(logic, *formula);
        }
        groups.iter_mut().for_each(|group| group.retain(|&formula| formula != Term::TRUE));

        let members = Vec::from_iter(rules.domains.iter().map(|domain| logic.apply(domain.filler, &[])));
        let additions = self.instantiator.refute(logic, &groups.concat(), &members)?;
        let [axioms, assumed, bad] = groups;
        let facts = vec![
            ("Assumptions, and the numbers of the members of ranges", axioms),
            ("Lemmas that hold in the current state", assumed),
            ("What must not happen", bad),
            ("Facts about finite sets: an inequality that holds of each member holds of the counts", additions.facts),
            ("Instances of the quantifiers, and fresh names for their witnesses", additions.instances),
        ];
        Ok(additions.refuted.then_some(Obligation { name: String::new(), facts }))
    }
}

/// That a universal formula fails, with new names for the values at which it does.
fn with_exception(logic: &mut Logic, failure: Term) -> Term {
    let Node::Not(universal) = logic[failure] else { return failure };
    let Node::Forall(vars, body) = logic[universal].clone() else { return failure };
    let names = fresh_like(logic, &vars);
    let names = logic.vars(&names);
    let instance = logic.substitute(body, &vars, &names);
    logic.not(instance)
}

/// Each member has its own number, and each number that the formulas look up is that of a member if it is in range.
fn numbering_facts(logic: &mut Logic, rules: &Rules, formulas: &[Term]) -> Vec<Term> {
    let (terms, symbols) = (logic.subterms(formulas.iter().copied()), logic.symbols_in(formulas.iter().copied()));
    let unbound = Vec::from_iter(formulas.iter().flat_map(|&formula| logic.free_vars(formula)).copied());
    let mut facts = Vec::new();
    for (domain, numbering) in rules.domains.iter().filter_map(|domain| Some((domain, domain.numbering?))) {
        if symbols.contains(&numbering.number) || symbols.contains(&numbering.member) {
            facts.push(domain.numbering_axiom(logic));
        }
        for &member in &terms {
            let (Node::Apply(symbol, number), Some((low, high))) = (logic[member].clone(), numbering.bounds) else {
                continue;
            };
            if symbol == numbering.member {
                let (inside, again) =
                    (super::terms::between(logic, low, number[0], high), logic.apply(numbering.number, &[member]));
                let same = logic.equal(again, number[0]);
                let fact = logic.implies(inside, same);
                let bound = Vec::from_iter(logic.free_vars(fact).iter().copied().filter(|var| !unbound.contains(var)));
                facts.push(logic.forall(&bound, fact));
            }
        }
    }
    facts
}
