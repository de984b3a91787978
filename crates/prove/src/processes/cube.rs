//! Cubes, and how one is read off a solver's model.

use hashbrown::HashMap;

use super::decide::Valuation;
use super::ground::{Ground, Size, Slots, injections, members};
use super::linear::{Comparison, Sign};
use crate::logic::{Logic, Node, Role, Sort, Term, Var};

/// The states in which some pairwise different processes, put in the place of the slots, satisfy the literals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cube {
    pub slots: usize,
    pub literals: Vec<Term>,
}

impl Cube {
    /// The cube over just the slots that the literals mention.
    pub fn of(ground: &mut Ground, literals: &[Term]) -> Cube {
        let mask = literals.iter().fold(0, |mask, &literal| mask | ground.mask(literal));
        let images: Slots = (0..16).map(|slot| (mask & ((1 << slot) - 1)).count_ones() as u8).collect();
        let literals = literals.iter().map(|&literal| ground.rename(literal, &images)).collect();
        Cube { slots: mask.count_ones() as usize, literals }
    }

    /// The literals for one choice of slots.
    pub fn at<'a>(&'a self, ground: &'a mut Ground, images: &'a [u8], size: Size) -> impl Iterator<Item = Term> + 'a {
        self.literals.iter().map(move |&literal| ground.place(literal, images, size))
    }

    /// Whether it can be seen from the literals alone that this cube contains `other`.
    pub fn contains(&self, ground: &mut Ground, other: &Cube) -> bool {
        let fits =
            |ground: &mut Ground, images: &[u8], literal| other.literals.contains(&ground.rename(literal, images));
        self.slots <= other.slots
            && self.literals.len() <= other.literals.len()
            && self.literals.iter().all(|&literal| ground.mask(literal) != 0 || other.literals.contains(&literal))
            && injections(self.slots, other.slots).iter().any(|at| self.literals.iter().all(|&l| fits(ground, at, l)))
    }

    /// The closed formula that says that no state is in the cube.
    pub fn lemma(&self, ground: &mut Ground) -> Term {
        let (protocol, logic) = (ground.protocol, &mut ground.logic);
        let vars: Vec<Var> = (1..=self.slots).map(|at| logic.fresh_var(&format!("z{at}"), protocol.sort)).collect();
        let processes = logic.vars(&vars);
        let mut facts = Vec::from_iter(processes.iter().map(|&one| logic.apply(protocol.member, &[one])));
        facts.push(logic.distinct(&processes));
        let naming = HashMap::from_iter(ground.slots.iter().copied().zip(processes));
        facts.extend(self.literals.iter().map(|&literal| logic.evaluate(literal, &naming)));
        let all = logic.and(facts);
        let none = logic.not(all);
        logic.forall(&vars, none)
    }
}

impl Ground<'_> {
    /// A cube's literal for one choice of slots, as a ground formula.
    pub fn place(&mut self, literal: Term, images: &[u8], size: Size) -> Term {
        let renamed = self.rename(literal, images);
        match self.logic[renamed] {
            Node::Apply(symbol, _) if symbol == self.protocol.member => Term::TRUE,
            Node::Forall(..) => self.ground(renamed, size),
            _ => renamed,
        }
    }

    /// The literals about the current state that make the formulas true in the model, so that any state with them has
    /// a next state that satisfies the formulas. What they say about processes that are not slots comes second.
    pub fn implicant(&mut self, formulas: &[Term], model: &Valuation) -> (Vec<Term>, Vec<Term>) {
        let mut literals = Vec::new();
        formulas.iter().for_each(|&formula| justify(&mut self.logic, formula, model, &mut literals));
        let (others, mut literals): (Vec<_>, Vec<_>) =
            literals.iter().partition(|&&one| self.logic.has_quantifier(one));
        let is_choice = |&term: &Term| matches!(self.logic[term], Node::Apply(s, _) if matches!(self.logic[s].role, Role::Next { .. }));
        for choice in Vec::from_iter(self.logic.subterms(literals.clone()).into_iter().filter(is_choice)) {
            literals = self.eliminate(literals, choice, model);
        }
        literals.retain(|&literal| literal != Term::TRUE);
        literals = self.without_exclusions(literals);
        literals.sort_unstable();
        literals.dedup();
        (literals, others)
    }

    /// `X = A` replaces the literals `X <> B` that it implies, or that leave no other value.
    fn without_exclusions(&mut self, literals: Vec<Term>) -> Vec<Term> {
        let logic = &mut self.logic;
        let sharpen = |&literal: &Term| {
            let Node::Not(atom) = logic[literal] else { return literal };
            let Node::Equal([a, b]) = logic[atom] else { return literal };
            let cell = if logic[a].is_value() {
                b
            } else if logic[b].is_value() {
                a
            } else {
                return literal;
            };
            let has_value = |&other: &Term| matches!(logic[other], Node::Equal(sides) if sides.contains(&cell) && sides.iter().any(|&side| logic[side].is_value()));
            if let Some(&known) = literals.iter().find(|other| has_value(other)) {
                return known;
            }
            let mut possible = logic.finite_values(logic.sort(cell)).unwrap_or_default();
            possible.retain(|&value| !literals.contains(&logic.differ(cell, value)));
            if let [only] = possible[..] { logic.equal(cell, only) } else { literal }
        };
        literals.iter().map(sharpen).collect()
    }

    /// The literals without a value that the step chooses.
    fn eliminate(&mut self, literals: Vec<Term>, choice: Term, model: &Valuation) -> Vec<Term> {
        if let Some(values) = self.logic.finite_values(self.logic.sort(choice)) {
            let chosen = HashMap::from([(choice, values[model.value(&self.logic, choice).to_integer() as usize])]);
            return literals.into_iter().map(|literal| self.logic.evaluate(literal, &chosen)).collect();
        }
        let (about, mut rest): (Vec<_>, Vec<_>) =
            literals.iter().partition(|&&one| self.logic.subterms([one]).contains(&choice));
        let mut about: Vec<Comparison> = about.into_iter().filter_map(|literal| self.comparison(literal)).collect();
        let derived: Vec<Comparison> = if let Some(equation) = about.iter().find(|one| one.sign == Sign::Zero) {
            about.iter().filter_map(|other| equation.eliminate(other, choice)).collect()
        } else if about.iter().all(|one| one.sign == Sign::NonZero) {
            Vec::new()
        } else {
            for disequality in about.iter_mut().filter(|one| one.sign == Sign::NonZero) {
                let [below, above] = disequality.halves();
                let literal = self.literal(&below);
                *disequality = if model.holds(&self.logic, literal) { below } else { above };
            }
            let pairs = about.iter().enumerate().flat_map(|(at, a)| about[..at].iter().map(move |b| (a, b)));
            pairs.filter_map(|(a, b)| a.eliminate(b, choice)).collect()
        };
        rest.extend(derived.iter().map(|comparison| self.literal(comparison)));
        rest
    }

    /// Literals that follow from one or two of the given ones, and may make a better guess.
    pub fn consequences(&mut self, literals: &[Term]) -> Vec<Term> {
        let comparisons: Vec<Comparison> = literals.iter().filter_map(|&literal| self.comparison(literal)).collect();
        let mut derived = Vec::new();
        for (at, a) in comparisons.iter().enumerate() {
            for b in &comparisons[..at] {
                let simple =
                    |one: &Comparison| one.sum.atoms().count() <= a.sum.atoms().count().max(b.sum.atoms().count());
                derived.extend(a.sum.atoms().filter_map(|&atom| a.eliminate(b, atom)).filter(simple));
            }
        }
        let mut new = Vec::new();
        for comparison in derived {
            let literal = self.literal(&comparison);
            if literal != Term::TRUE && !literals.contains(&literal) && !new.contains(&literal) {
                new.push(literal);
            }
        }
        new
    }

    /// What a claim about the processes that are not slots says about `slot`.
    pub fn claim_about(&mut self, claim: Term, slot: usize, size: Size) -> Option<Term> {
        let Node::Forall(vars, body) = self.logic[claim].clone() else { return None };
        let inner = self.logic.forall(&vars[1..], body);
        let instance = self.logic.substitute(inner, &vars[..1], &[self.slots[slot]]);
        Some(self.ground(instance, size))
    }

    /// A claim about the processes that are not slots, as a literal about all but the `exempt` slots.
    pub fn claim_about_all(&mut self, claim: Term, exempt: u16) -> Option<Term> {
        let Node::Forall(vars, body) = self.logic[claim].clone() else { return None };
        let other = self.logic.var(self.other);
        let cases = Vec::from_iter(members(exempt).map(|slot| self.logic.equal(other, self.slots[slot])).chain([body]));
        let body = self.logic.or(cases);
        Some(self.logic.forall(&vars, body))
    }
}

/// Adds literals that are true in the model and give `formula` the value that it has there.
fn justify(logic: &mut Logic, formula: Term, model: &Valuation, literals: &mut Vec<Term>) {
    let holds = model.holds(logic, formula);
    let reasons = match &logic[formula] {
        Node::Bool(_) => return,
        node @ (Node::And(parts) | Node::Or(parts)) if matches!(node, Node::And(_)) != holds => {
            let deciding = parts.iter().copied().filter(|&part| model.holds(logic, part) == holds).collect::<Vec<_>>();
            // One part decides: the one that adds the fewest literals.
            let options = deciding.into_iter().map(|part| {
                let mut extended = literals.clone();
                justify(logic, part, model, &mut extended);
                extended
            });
            return *literals = options.min_by_key(Vec::len).unwrap_or_default();
        }
        &Node::Ite([condition, then, otherwise]) => {
            vec![condition, if model.holds(logic, condition) { then } else { otherwise }]
        }
        node @ (Node::Not(_) | Node::And(_) | Node::Or(_)) => node.children().to_vec(),
        Node::Equal(sides) if logic.sort(sides[0]) == Sort::Bool => sides.to_vec(),
        _ => {
            let literal = if holds { formula } else { logic.not(formula) };
            return literals.extend((!literals.contains(&literal)).then_some(literal));
        }
    };
    reasons.into_iter().for_each(|reason| justify(logic, reason, model, literals));
}
