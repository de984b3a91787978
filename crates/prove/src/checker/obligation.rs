//! What it takes for an invariant to be inductive.

use hashbrown::HashMap;

use crate::System;
use crate::logic::{Logic, Node, Sort, Term, Var};

/// Formulas that must have no model together. Their unbound variables are arbitrary values.
#[derive(Clone, Debug)]
pub struct Obligation {
    pub name: String,
    /// Groups of formulas, each under a heading for the reader.
    pub facts: Vec<(&'static str, Vec<Term>)>,
}

impl Obligation {
    pub fn formulas(&self) -> Vec<Term> {
        self.facts.iter().flat_map(|(_, formulas)| formulas).copied().collect()
    }
}

/// The initial states satisfy the closed state formulas of `invariant`, and each transition keeps them. The `known`
/// formulas are assumed of both states; other obligations must establish them.
pub fn obligations(system: &mut System, invariant: &[Term], known: &[Term]) -> Vec<Obligation> {
    let logic = &mut system.logic;
    let assumed = [&system.axioms, known].concat();
    let parts: Vec<Term> = invariant.iter().flat_map(|&formula| logic.conjuncts(formula)).collect();
    assert!(parts.iter().chain(&assumed).all(|&formula| logic.free_vars(formula).is_empty()));

    // Only one part need fail, so all of them can use the same witnesses.
    let (mut witnesses, mut arguments) = (Pool::new("witness"), Pool::new("argument"));
    let mut claim = |part: Term| match logic[part].clone() {
        Node::Forall(vars, body) => {
            let values = witnesses.take(logic, &vars);
            logic.substitute(body, &vars, &values)
        }
        _ => part,
    };
    let claims: Vec<Term> = parts.iter().copied().map(&mut claim).collect();
    let failure = some_fails(logic, claims.clone());
    let facts = vec![
        ("Assumptions", assumed.clone()),
        ("The state is initial", system.init.clone()),
        ("The invariant fails", vec![failure]),
    ];
    let mut all = vec![Obligation { name: "init".into(), facts }];

    let symbols_of: HashMap<Term, _> = claims.iter().chain(&assumed).map(|&f| (f, logic.symbols_in([f]))).collect();
    for transition in &system.transitions {
        let values = arguments.take(logic, &transition.parameters);
        let step = transition.with_arguments(logic, &values);
        // What reads nothing that the step writes stays as it was.
        let after = |logic: &mut Logic, formulas: &[Term]| -> Vec<Term> {
            let touched = formulas.iter().filter(|&formula| symbols_of[formula].iter().any(|&s| step.writes(s)));
            touched.map(|&formula| step.after(logic, formula)).collect()
        };
        let (claims, still_assumed) = (after(logic, &claims), after(logic, &assumed));
        let facts = vec![
            ("Assumptions, before and after the step", [&assumed[..], &still_assumed].concat()),
            ("The invariant holds before the step", parts.clone()),
            ("The step is taken", vec![step.resolve(logic, step.guard)]),
            ("A part of the invariant that the step touches fails after it", vec![some_fails(logic, claims)]),
        ];
        all.push(Obligation { name: format!("step {}", transition.name), facts });
    }
    all
}

fn some_fails(logic: &mut Logic, claims: Vec<Term>) -> Term {
    let failures: Vec<Term> = claims.into_iter().map(|claim| logic.not(claim)).collect();
    logic.or(failures)
}

/// Variables that nothing else mentions, handed out again and again.
struct Pool {
    name: &'static str,
    vars: HashMap<(Sort, usize), Var>,
}

impl Pool {
    fn new(name: &'static str) -> Pool {
        Pool { name, vars: HashMap::new() }
    }

    /// A different variable for each of `vars`.
    fn take(&mut self, logic: &mut Logic, vars: &[Var]) -> Vec<Term> {
        let mut one = |(at, &var): (usize, &Var)| {
            let sort = logic.var_sort(var);
            let rank = vars[..at].iter().filter(|&&earlier| logic.var_sort(earlier) == sort).count();
            let var = *self.vars.entry((sort, rank)).or_insert_with(|| logic.fresh_var(self.name, sort));
            logic.var(var)
        };
        vars.iter().enumerate().map(&mut one).collect()
    }
}
