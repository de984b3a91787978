//! Proving formulas that count, with a solver that cannot.
//!
//! Each count becomes an uninterpreted function. Whenever the solver finds a model in which the sizes cannot be those
//! of the sets, a [`Fact`] about finite sets that rules it out is added. Only facts are trusted, not how they are found.

mod fact;
mod violations;

use std::time::Duration;

use hashbrown::{HashMap, HashSet};
use throng_model::Control;

use self::fact::{Counted, Fact, Group};
use self::violations::{Observed, violations};
use super::terms::{Names, fresh_like};
use crate::logic::{Logic, Node, Sort, Symbol, Term, Var, tuples};
use crate::smt::{Answer, Printer, Solver};
use crate::{Options, Stop};

const ROUNDS: usize = 60;
/// The most sets to compare with each other.
const SETS: usize = 40;

pub struct Counting {
    solver: Solver,
    names: Names,
    by_body: HashMap<Term, Symbol>,
    counted: HashMap<Symbol, Counted>,
    /// Facts that earlier proofs needed.
    useful: Vec<Fact>,
}

/// One attempt to refute some formulas.
#[derive(Default)]
struct Attempt {
    /// Members of the free sorts that have a name. The first `original` ones come from the formulas.
    named: Vec<Term>,
    original: usize,
    /// The applications of count functions that are being compared.
    sets: Vec<Term>,
    /// A proposition for each set and each named member.
    memberships: HashMap<(Term, Term), Term>,
    facts: Vec<(Fact, Term)>,
}

impl Counting {
    pub fn new(options: &Options, control: &Control) -> Counting {
        let (names, by_body, counted, useful) = Default::default();
        Counting { solver: Solver::new(Printer::default(), options, control), names, by_body, counted, useful }
    }

    /// The term with a function in place of each count. Counts that differ only in names share theirs.
    pub fn eliminate(&mut self, logic: &mut Logic, term: Term) -> Term {
        logic.rewrite(term, &mut HashMap::new(), &mut |logic, term| {
            let Node::Count(vars, body) = logic[term].clone() else { return term };
            if let Node::Not(inside) = logic[body] {
                let counts = [Term::TRUE, inside].map(|body| logic.count(&vars, body));
                let [all, inside] = counts.map(|count| self.eliminate(logic, count));
                return logic.subtract(all, inside);
            }
            let arguments = logic.vars(&logic.free_vars(term).to_vec());
            let (parameters, standard) = self.names.standardise(logic, term);
            let Node::Count(vars, body) = logic[standard].clone() else { return standard };
            let symbol = *self.by_body.entry(standard).or_insert_with(|| {
                let sorts = Vec::from_iter(parameters.iter().map(|&var| logic.var_sort(var)));
                logic.rigid_symbol(if body == Term::TRUE { "size" } else { "count" }, &sorts, Sort::Int)
            });
            self.counted.insert(symbol, Counted { parameters, var: vars[0], body });
            logic.apply(symbol, &arguments)
        })
    }

    /// The count functions in the formulas, and in the conditions of those.
    fn functions(&self, logic: &Logic, formulas: &[Term]) -> Vec<Symbol> {
        let (mut found, mut terms) = (Vec::new(), formulas.to_vec());
        while !terms.is_empty() {
            let mut new = logic.symbols_in(terms);
            new.retain(|symbol| self.counted.contains_key(symbol) && !found.contains(symbol));
            terms = new.iter().map(|symbol| self.counted[symbol].body).collect();
            found.extend(new);
        }
        found
    }

    /// Facts about finite sets with which the solver refutes the formulas, which have no counts left in them.
    pub fn refute(&mut self, logic: &mut Logic, formulas: &[Term], limit: Duration) -> Result<Option<Vec<Term>>, Stop> {
        let functions = self.functions(logic, formulas);
        let bounds = Vec::from_iter(functions.iter().map(|&function| self.bounds(logic, function)));
        self.solver.push();
        formulas.iter().chain(&bounds).for_each(|&formula| self.solver.assert(logic, formula));
        let facts = self.search(logic, formulas, &functions, limit);
        self.solver.pop();
        Ok(facts?.map(|facts| [bounds, facts].concat()))
    }

    fn search(
        &mut self,
        logic: &mut Logic,
        formulas: &[Term],
        functions: &[Symbol],
        limit: Duration,
    ) -> Result<Option<Vec<Term>>, Stop> {
        let mut attempt = self.begin(logic, formulas, functions);
        let mut widenings = 0;
        for _ in 0..ROUNDS {
            self.name_memberships(logic, &mut attempt);
            let assumed = Vec::from_iter(attempt.facts.iter().map(|(_, formula)| *formula));
            match self.solver.check(logic, &assumed, Some(limit))? {
                Answer::Unsat => return self.conclude(attempt).map(Some),
                Answer::Sat if !functions.is_empty() => {}
                _ => break,
            }
            let observed = self.observe(logic, &attempt)?;
            let known = |fact: &Fact| attempt.facts.iter().any(|(known, _)| known == fact);
            let found = Vec::from_iter(observed.iter().flat_map(|sort| violations(logic, sort, widenings > 0, &known)));
            if found.is_empty() {
                widenings += 1;
                let Some(&reach) = [attempt.original, attempt.named.len()].get(widenings - 1) else { break };
                self.add_sets(logic, &mut attempt, functions, reach);
            }
            found.into_iter().for_each(|fact| self.add_fact(logic, &mut attempt, fact));
        }
        Ok(None)
    }

    fn begin(&mut self, logic: &mut Logic, formulas: &[Term], functions: &[Symbol]) -> Attempt {
        let mut attempt = Attempt::default();
        let unbound: HashSet<Var> = formulas.iter().flat_map(|&formula| logic.free_vars(formula)).copied().collect();
        for term in logic.subterms(formulas.iter().copied()).into_iter().filter(|_| !functions.is_empty()) {
            match (&logic[term], logic.sort(term)) {
                _ if !logic.free_vars(term).iter().all(|var| unbound.contains(var)) => {}
                (Node::Apply(symbol, _), _) if functions.contains(symbol) => attempt.sets.push(term),
                (Node::Var(_), _) | (Node::Apply(..), Sort::Free(_)) => attempt.named.push(term),
                _ => {}
            }
        }
        for sort in functions.iter().map(|function| logic.var_sort(self.counted[function].var)).collect::<Vec<_>>() {
            if !attempt.named.iter().any(|&name| logic.sort(name) == sort) {
                let any = logic.fresh_var("any", sort);
                attempt.named.push(logic.var(any));
            }
        }
        attempt.sets.retain(|&set| self.counted_by(logic, set).body != Term::TRUE);
        attempt.original = attempt.named.len();
        self.add_sets(logic, &mut attempt, functions, 0);
        let fits = |fact: &&Fact| fact.functions(logic).iter().all(|function| functions.contains(function));
        for fact in Vec::from_iter(self.useful.iter().filter(fits).cloned()) {
            self.add_fact(logic, &mut attempt, fact);
        }
        attempt
    }

    fn counted_by(&self, logic: &Logic, set: Term) -> &Counted {
        let Node::Apply(function, _) = logic[set] else { unreachable!("a set is named by its count") };
        &self.counted[&function]
    }

    /// Compares also the sets whose parameters are among the first `reach` names.
    fn add_sets(&self, logic: &mut Logic, attempt: &mut Attempt, functions: &[Symbol], reach: usize) {
        for &function in functions.iter().filter(|function| self.counted[*function].body != Term::TRUE) {
            let names =
                |sort| attempt.named[..reach].iter().copied().filter(|&name| logic.sort(name) == sort).collect();
            let ranges: Vec<Vec<Term>> = logic[function].arguments.iter().copied().map(names).collect();
            for arguments in tuples(&ranges) {
                let set = logic.apply(function, &arguments);
                attempt.sets.extend((attempt.sets.len() < SETS && !attempt.sets.contains(&set)).then_some(set));
            }
        }
    }

    fn add_fact(&mut self, logic: &mut Logic, attempt: &mut Attempt, fact: Fact) {
        let size = self.size(logic, fact.sort);
        let (formula, witness) = fact.formula(logic, &self.counted, size);
        attempt.named.extend(witness);
        attempt.facts.push((fact, formula));
    }

    fn size(&mut self, logic: &mut Logic, sort: Sort) -> Term {
        let var = logic.fresh_var("x", sort);
        let count = logic.count(&[var], Term::TRUE);
        self.eliminate(logic, count)
    }

    /// A count lies between 0 and the size of its sort, which is not empty.
    fn bounds(&mut self, logic: &mut Logic, function: Symbol) -> Term {
        let counted = self.counted[&function].clone();
        let (size, vars) = (self.size(logic, logic.var_sort(counted.var)), fresh_like(logic, &counted.parameters));
        let (arguments, zero) = (logic.vars(&vars), logic.int(0));
        let count = logic.apply(function, &arguments);
        let all = [logic.less_equal(zero, count), logic.less_equal(count, size), logic.less(zero, size)];
        let all = logic.and(all);
        logic.forall(&vars, all)
    }

    fn name_memberships(&mut self, logic: &mut Logic, attempt: &mut Attempt) {
        for (&set, &member) in attempt.sets.iter().flat_map(|set| attempt.named.iter().map(move |name| (set, name))) {
            if logic.var_sort(self.counted_by(logic, set).var) == logic.sort(member) {
                attempt.memberships.entry((set, member)).or_insert_with(|| {
                    let (name, meaning) =
                        (logic.fresh_var("in", Sort::Bool), Group::Counted(set).has(logic, &self.counted, member));
                    let name = logic.var(name);
                    let definition = logic.equal(name, meaning);
                    self.solver.assert(logic, definition);
                    name
                });
            }
        }
        // What is first declared when its value is asked for costs the model.
        attempt.sets.iter().chain(&attempt.named).for_each(|&term| drop(self.solver.printer.term(logic, term)));
    }

    /// What the solver's model says about the sets of each sort.
    fn observe(&mut self, logic: &mut Logic, attempt: &Attempt) -> Result<Vec<Observed>, Stop> {
        let mut sorts = Vec::from_iter(attempt.sets.iter().map(|&set| logic.var_sort(self.counted_by(logic, set).var)));
        sorts.sort_unstable();
        sorts.dedup();
        let sizes = Vec::from_iter(sorts.iter().map(|&sort| self.size(logic, sort)));
        let asked = [&sizes, &attempt.sets, &attempt.named].into_iter().flatten().chain(attempt.memberships.values());
        let asked = Vec::from_iter(asked.copied());
        let values: HashMap<Term, Term> = asked.iter().copied().zip(self.solver.values(logic, &asked)?).collect();
        let number = |term: &Term| if let Node::Int(value) = logic[values[term]] { value } else { 0 };
        let observe = |(sort, size): (Sort, Term)| {
            let mut members: Vec<Term> = Vec::new();
            for name in attempt.named.iter().filter(|&&name| logic.sort(name) == sort) {
                members.extend(members.iter().all(|known| values[known] != values[name]).then_some(name));
            }
            let sets = attempt.sets.iter().filter_map(|set| {
                let inside =
                    members.iter().map(|member| Some(values[attempt.memberships.get(&(*set, *member))?] == Term::TRUE));
                Some((Group::Counted(*set), number(set), inside.collect::<Option<_>>()?))
            });
            let originals = members.iter().filter(|member| attempt.named[..attempt.original].contains(member));
            let singles = originals.map(|&one| (Group::Single(one), 1, members.iter().map(|&it| it == one).collect()));
            Observed { sort, size: number(&size), sets: sets.chain(singles).collect() }
        };
        Ok(sorts.into_iter().zip(sizes).map(observe).collect())
    }

    fn conclude(&mut self, attempt: Attempt) -> Result<Vec<Term>, Stop> {
        let core = if attempt.facts.is_empty() { Vec::new() } else { self.solver.core()? };
        for (fact, _) in attempt.facts.into_iter().filter(|(_, formula)| core.contains(formula)) {
            self.useful.extend((fact.reusable && !self.useful.contains(&fact)).then_some(fact));
        }
        Ok(core)
    }
}
