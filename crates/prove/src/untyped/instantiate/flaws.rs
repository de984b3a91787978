//! What a model gets wrong, and which of that to mend first.
//!
//! Mending brings new terms, and that can go on for ever. So each term has a generation, and early ones are served first.

use hashbrown::HashSet;

use super::fact::Group;
use super::structure::Partial;
use super::violations::{Kind, Observation, Observed, violations};
use super::{Addition, Attempt, Counts};
use crate::logic::{Logic, Node, Sort, Term};
use crate::untyped::finite::Evaluator;

/// The most instances of one quantifier in one round, and the most sets to compare.
const INSTANCES: usize = 24;
const SETS: usize = 20;
/// Instances go on for this many generations before the conditional facts about sets have their turn.
const HEAD_START: u32 = 2;

/// An addition with its urgency, where 0 is the highest, and the generation that it begins.
type Flaw = (u32, Addition, u32);

pub struct Inspector<'a> {
    logic: &'a mut Logic,
    attempt: &'a Attempt,
    counts: &'a Counts,
    model: Partial<'a>,
    /// The quantifiers and the counts that matter in this model.
    quantifiers: Vec<Term>,
    sets: Vec<Term>,
}

impl<'a> Inspector<'a> {
    pub fn new(logic: &'a mut Logic, attempt: &'a Attempt, counts: &'a Counts, values: &[Term]) -> Inspector<'a> {
        let mut model = Partial::new(logic, counts, &attempt.leaves, values);
        let relevant = model.relevant(logic, &attempt.formulas);
        let justified = |term: &Term| attempt.polarities.contains(&(*term, model.values[term] == 1));
        let quantifiers = Vec::from_iter(
            relevant.iter().copied().filter(|it| matches!(logic[*it], Node::Forall(..)) && justified(it)),
        );
        let holding = quantifiers.iter().copied().filter(|quantifier| model.values[quantifier] == 1);
        let inside = logic.subterms(holding).into_iter().filter(|term| attempt.generations.contains_key(term));
        let mut names = names(logic, relevant.iter().copied().chain(inside));
        let unnamed =
            attempt.spare.iter().filter(|&&spare| names.iter().all(|&name| logic.sort(name) != logic.sort(spare)));
        names.extend(Vec::from_iter(unnamed));
        names.sort_by_key(|name| attempt.generations[name]);
        model.populate(logic, &names);
        let is_set = |&term: &Term| counts.of(logic, term).is_some_and(|counted| counted.body != Term::TRUE);
        // A count without parameters may link two others, and those of a member decide which other sets it is in.
        let is_member = |name: &Term| {
            let members = model.members.get(&logic.sort(*name)).into_iter().flatten();
            members.map(|member| &member.0).any(|value| model.values.get(name) == Some(value))
        };
        let of_members = |set: &Term| logic[*set].children().iter().all(is_member);
        let sets = attempt
            .leaves
            .iter()
            .copied()
            .filter(|set| is_set(set) && (relevant.binary_search(set).is_ok() || of_members(set)))
            .collect();
        Inspector { logic, attempt, counts, model, quantifiers, sets }
    }

    /// The most urgent additions, each with the generation that it begins.
    pub fn flaws(&mut self) -> Vec<(Addition, u32)> {
        let mut found = self.about_quantifiers(false);
        found.extend(self.sets.iter().flat_map(|&count| self.mentions(count)));
        let mut generations = Vec::from_iter(self.sets.iter().map(|&set| self.generation_of_set(set)).chain([0]));
        generations.sort_unstable();
        generations.dedup();
        let mut turns = vec![(0, Some((Kind::Evident, 0))), (HEAD_START, None)];
        for generation in generations {
            let delay = if generation < 2 { generation } else { generation + 2 * HEAD_START };
            turns.extend([
                (delay, Some((Kind::Conditional, generation))),
                (delay + HEAD_START, Some((Kind::Fine, generation))),
            ]);
        }
        turns.sort_unstable();
        for (urgency, turn) in turns {
            if found.iter().any(|flaw| flaw.0 <= urgency) {
                break;
            }
            let more = match turn {
                Some((kind, generation)) => self.facts(kind, generation, urgency),
                None => self.about_quantifiers(true),
            };
            found.extend(more);
        }
        let urgency = found.iter().map(|flaw| flaw.0).min();
        found
            .into_iter()
            .filter(|flaw| Some(flaw.0) == urgency)
            .map(|(_, addition, generation)| (addition, generation))
            .collect()
    }

    fn generation(&self, terms: impl IntoIterator<Item = Term>) -> u32 {
        terms.into_iter().filter_map(|term| self.attempt.generations.get(&term)).copied().max().unwrap_or(0)
    }

    /// The sets without parameters come first: they are few, and most proofs need only facts about them.
    fn generation_of_set(&self, count: Term) -> u32 {
        let parameters = self.logic[count].children();
        self.generation(parameters.iter().copied()) + u32::from(!parameters.is_empty())
    }

    /// There are many `pairs` of late members, and few of them matter, so their instances are looked for separately.
    fn about_quantifiers(&mut self, pairs: bool) -> Vec<Flaw> {
        let members =
            self.model.members.iter().flat_map(|(&sort, members)| members.iter().map(move |member| (sort, *member)));
        let late =
            members.filter(|&(_, (_, name))| self.generation([name]) > 0).map(|(sort, (value, _))| (sort, value));
        let (late, mut found) = (HashSet::from_iter(late), Vec::new());
        for quantifier in self.quantifiers.clone() {
            let generation = self.generation([quantifier]);
            if self.model.values[&quantifier] == 1 {
                found.extend(self.false_instances(quantifier, &late, pairs));
            } else if !pairs && !self.attempt.witnessed.contains(&quantifier) {
                found.push((generation.saturating_sub(HEAD_START), Addition::Witness(quantifier), generation));
            }
        }
        found
    }

    fn false_instances(&mut self, quantifier: Term, late: &HashSet<(Sort, i64)>, pairs: bool) -> Vec<Flaw> {
        let Node::Forall(vars, body) = self.logic[quantifier].clone() else { return Vec::new() };
        let (sorts, mut points) = (Vec::from_iter(vars.iter().map(|&var| self.logic.var_sort(var))), Vec::new());
        Evaluator::new(self.logic, &self.model).for_all(&vars, &mut |evaluator| {
            let point = || sorts.iter().copied().zip(vars.iter().map(|&var| evaluator.var(var)));
            let mut lates = point().filter(|member| late.contains(member));
            if lates.next().is_some_and(|first| lates.any(|other| other != first)) == pairs {
                let point = Vec::from_iter(point());
                points.extend((!evaluator.holds(body)).then_some(point));
            }
            points.len() < 10 * INSTANCES
        });
        let mut found = Vec::new();
        for point in points {
            let names = point.into_iter().map(|(sort, value)| self.model.name(self.logic, sort, value));
            let Some(names) = names.collect::<Option<Vec<_>>>() else { continue };
            let generation = self.generation(names.iter().copied().chain([quantifier]));
            let urgency = if pairs { generation.max(HEAD_START) } else { generation.saturating_sub(HEAD_START) };
            if !self.attempt.instantiated.contains(&(quantifier, names.clone())) {
                found.push((urgency, Addition::Instance(quantifier, names), generation + 1));
            }
        }
        found.sort_by_key(|&(urgency, _, generation)| (urgency, generation));
        found.truncate(INSTANCES);
        found
    }

    /// The members for which the condition of a count reads other counts that the formulas do not mention.
    fn mentions(&self, count: Term) -> Vec<Flaw> {
        let members =
            self.counts.of(self.logic, count).and_then(|it| self.model.members.get(&self.logic.var_sort(it.var)));
        let mention = |&(value, name): &(i64, Term)| {
            let generation = self.generation([count, name]);
            self.model.guessed_count.set(false);
            self.counts.has(self.logic, &self.model, count, value);
            let is_new = self.model.guessed_count.get() && !self.attempt.instantiated.contains(&(count, vec![name]));
            is_new.then_some((generation, Addition::Mention(count, name), generation + 1))
        };
        members.into_iter().flatten().filter_map(mention).collect()
    }

    /// Facts about the sets up to `generation`. Evident ones also relate those to the sets of one late parameter.
    fn facts(&self, kind: Kind, generation: u32, urgency: u32) -> Vec<Flaw> {
        let (logic, mut found) = (&*self.logic, Vec::new());
        for &all in &self.attempt.leaves {
            let Some(counted) = self.counts.of(logic, all).filter(|counted| counted.body == Term::TRUE) else {
                continue;
            };
            let sort = logic.var_sort(counted.var);
            let members = self.model.members.get(&sort).map_or(&[][..], Vec::as_slice);
            let observe = |&count: &Term| Observation {
                group: Group::Counted(count),
                size: self.model.values[&count],
                inside: members.iter().map(|member| self.counts.has(logic, &self.model, count, member.0)).collect(),
                profile: self.attempt.profiles[&count],
            };
            let sets = self
                .sets
                .iter()
                .filter(|&&set| self.counts.of(logic, set).is_some_and(|it| logic.var_sort(it.var) == sort));
            let (early, mut late): (Vec<Term>, Vec<Term>) =
                sets.partition(|&&set| self.generation_of_set(set) <= generation);
            let mut observed =
                Observed { sort, size: self.model.values[&all], members: members.len(), sets: Vec::new() };
            observed.sets.extend(early.iter().take(SETS).map(observe));
            let shared = observed.sets.len();
            for &(one, name) in
                members.iter().filter(|member| kind == Kind::Fine && self.generation([member.1]) <= generation)
            {
                let inside = members.iter().map(|member| member.0 == one).collect();
                observed.sets.push(Observation { group: Group::Single(name), size: 1, inside, profile: 0 });
            }
            found.extend(violations(&observed, 0, kind, &self.attempt.facts));
            late.retain(|_| kind == Kind::Evident);
            late.sort_by_key(|&set| logic[set].children());
            for siblings in late.chunk_by(|&a, &b| logic[a].children() == logic[b].children()) {
                observed.sets.splice(shared.., siblings.iter().map(observe));
                found.extend(violations(&observed, shared, kind, &self.attempt.facts));
            }
        }
        found.dedup();
        found.into_iter().map(|fact| (urgency, Addition::Fact(fact), generation.max(1))).collect()
    }
}

/// Of these terms, those whose values make up the structure: members, integer constants, and the indices of tables.
fn names(logic: &Logic, terms: impl Iterator<Item = Term>) -> Vec<Term> {
    let mut names = Vec::new();
    for term in terms {
        match (&logic[term], logic.sort(term)) {
            (Node::Var(_) | Node::Apply(..), Sort::Free(_)) | (Node::Var(_), Sort::Int) => names.push(term),
            (Node::Apply(_, arguments), Sort::Int) if arguments.is_empty() => names.push(term),
            _ => {}
        }
        if let Node::Apply(_, arguments) = &logic[term] {
            names.extend(arguments.iter().filter(|&&argument| logic.sort(argument) == Sort::Int));
        }
    }
    names
}
