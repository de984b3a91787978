//! Instances of quantifiers. Each is valid, or gives a fresh name to a counterexample, so adding it loses no model.

use hashbrown::{HashMap, HashSet};

use crate::logic::{Logic, Node, Sort, Term, Var, tuples};

/// The most instances for one obligation.
const BUDGET: usize = 200_000;

/// Which terms the quantifiers are instantiated with.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Depth {
    /// The unbound variables, and the witnesses of the outermost existentials.
    Witnesses,
    /// Also one other term in each instance: a pointer, or the witness of an inner existential.
    OneOther,
    /// All of those, in any combination.
    AnyOther,
}

impl Depth {
    pub const ALL: [Depth; 3] = [Depth::Witnesses, Depth::OneOther, Depth::AnyOther];
}

#[derive(Default)]
pub struct Instances {
    counterexamples: HashMap<Term, (Vec<Term>, Term)>,
    instances: HashMap<(Term, Vec<Vec<Term>>, Depth), Term>,
}

/// The terms to instantiate with, the witnesses first.
#[derive(Clone, Default)]
struct Universe {
    witnesses: Vec<Term>,
    others: Vec<Term>,
}

impl Instances {
    /// `None` if there would be too many.
    pub fn of(&mut self, logic: &mut Logic, facts: &[Term], depth: Depth) -> Option<Vec<Term>> {
        let unbound: Vec<Var> = facts.iter().flat_map(|&fact| logic.free_vars(fact)).copied().collect();
        let mut universe = Universe { witnesses: logic.vars(&unbound), others: Vec::new() };
        let (_, outermost) = self.saturate(logic, facts, None, depth)?;
        universe.witnesses.extend(outermost);
        universe.witnesses.sort_unstable();
        universe.witnesses.dedup();
        let (found, inner) = self.saturate(logic, facts, Some(&universe), Depth::Witnesses)?;
        if depth == Depth::Witnesses {
            return Some(found);
        }
        let named: HashSet<Term> = universe.witnesses.iter().chain(&inner).copied().collect();
        for term in logic.subterms(facts.iter().chain(&found).copied()) {
            let wanted = matches!(logic.sort(term), Sort::Free(_)) && !matches!(logic[term], Node::Ite(_));
            let unbound = logic.free_vars(term).to_vec();
            if wanted && !universe.witnesses.contains(&term) && logic.vars(&unbound).iter().all(|v| named.contains(v)) {
                universe.others.push(term);
            }
        }
        self.saturate(logic, facts, Some(&universe), depth).map(|(found, _)| found)
    }

    /// Treats each quantifier in the facts, and in what that adds. Returns the additions and the new witnesses.
    fn saturate(
        &mut self,
        logic: &mut Logic,
        facts: &[Term],
        universe: Option<&Universe>,
        depth: Depth,
    ) -> Option<(Vec<Term>, Vec<Term>)> {
        let (mut found, mut witnesses, mut budget) = (Vec::new(), Vec::new(), BUDGET);
        let mut pending: Vec<(Term, bool)> = facts.iter().rev().map(|&fact| (fact, true)).collect();
        let mut seen = HashSet::new();
        while let Some((term, positive)) = pending.pop() {
            if !logic.has_quantifier(term) || !seen.insert((term, positive)) {
                continue;
            }
            match (logic[term].clone(), universe) {
                (Node::Forall(vars, body), _) if !positive => {
                    let (names, instance) = self.counterexample(logic, term, &vars, body);
                    witnesses.extend(names);
                    found.push(logic.implies(instance, term));
                    pending.push((instance, false));
                }
                (Node::Forall(..), None) | (Node::Count(..), _) => {}
                (Node::Forall(vars, body), Some(universe)) => {
                    let ranges: Vec<_> = vars.iter().map(|&var| universe.range(logic, logic.var_sort(var))).collect();
                    let count = ranges.iter().fold(1_usize, |count, range| count.saturating_mul(range.len()));
                    if count > BUDGET && depth == Depth::Witnesses {
                        // Such a quantifier, like a bound on a set's size, is seldom what a proof rests on.
                        continue;
                    }
                    budget = budget.checked_sub(count)?;
                    let instances =
                        *self.instances.entry((term, ranges, depth)).or_insert_with_key(|(_, ranges, _)| {
                            let others =
                                |tuple: &[Term]| tuple.iter().filter(|one| universe.others.contains(one)).count();
                            let wanted =
                                tuples(ranges).into_iter().filter(|t| depth == Depth::AnyOther || others(t) < 2);
                            let instances: Vec<Term> =
                                wanted.map(|tuple| logic.substitute(body, &vars, &tuple)).collect();
                            logic.and(instances)
                        });
                    found.push(logic.implies(term, instances));
                    pending.push((instances, true));
                }
                (Node::Not(inner), _) => pending.push((inner, !positive)),
                (Node::And(all) | Node::Or(all), _) => pending.extend(all.iter().map(|&one| (one, positive))),
                (node, _) => pending.extend(node.children().iter().flat_map(|&one| [(one, true), (one, false)])),
            }
        }
        Some((found, witnesses))
    }

    /// Fresh names for values that falsify `body` if any do, and `body` for them.
    fn counterexample(&mut self, logic: &mut Logic, quantifier: Term, vars: &[Var], body: Term) -> (Vec<Term>, Term) {
        let name = || {
            let names: Vec<Var> = vars.iter().map(|&var| logic.fresh_var("some", logic.var_sort(var))).collect();
            let names = logic.vars(&names);
            let instance = logic.substitute(body, vars, &names);
            (names, instance)
        };
        self.counterexamples.entry(quantifier).or_insert_with(name).clone()
    }
}

impl Universe {
    fn range(&self, logic: &mut Logic, sort: Sort) -> Vec<Term> {
        logic.finite_values(sort).unwrap_or_else(|| {
            self.witnesses.iter().chain(&self.others).copied().filter(|&term| logic.sort(term) == sort).collect()
        })
    }
}
