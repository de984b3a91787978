//! The checker, on systems that are built term by term.

use throng_model::Control;
use throng_prove::checker::{Fairness, Obligation, Stage, certify, discharge, stage_obligations};
use throng_prove::logic::{Logic, Sort, Term};
use throng_prove::{Goal, Options, System, Transition, Update};

/// Clients take a free lock and give it back. Returns the system and the lemma that makes its goal inductive.
fn lock() -> (System, Term) {
    let mut logic = Logic::default();
    let client = logic.free_sort("client");
    let (free, holds) =
        (logic.state_symbol("free", &[], Sort::Bool), logic.state_symbol("holds", &[client], Sort::Bool));
    let [p, q, i] = ["p", "q", "i"].map(|name| logic.fresh_var(name, client));
    let [at_p, at_q, at_i] = [p, q, i].map(|var| logic.var(var));
    let [p_holds, q_holds, i_holds] = [at_p, at_q, at_i].map(|at| logic.apply(holds, &[at]));
    let (is_free, mover) = (logic.apply(free, &[]), logic.equal(at_i, at_p));
    let mut step = |name, guard, taking: bool| {
        let value = logic.ite(mover, Term::bool(taking), i_holds);
        let updates = vec![
            Update { symbol: free, indices: vec![], value: Term::bool(!taking) },
            Update { symbol: holds, indices: vec![i], value },
        ];
        Transition { parameters: vec![p], guard, updates, ..Transition::new(name) }
    };
    let transitions = vec![step("take", is_free, true), step("give", p_holds, false)];
    let (both, same, idle) = (logic.and([p_holds, q_holds]), logic.equal(at_p, at_q), logic.not(p_holds));
    let (exclusive, unheld) = (logic.implies(both, same), logic.implies(is_free, idle));
    let goals = vec![Goal { name: "exclusive".into(), formula: logic.forall(&[p, q], exclusive) }];
    let (init, lemma) = (vec![logic.forall(&[p], idle)], logic.forall(&[p], unheld));
    (System { logic, axioms: vec![], init, transitions, goals }, lemma)
}

#[test]
fn an_invariant_is_confirmed_only_with_its_lemma() {
    let (mut system, lemma) = lock();
    let (options, control) = (Options { certificate: true, ..Options::default() }, Control::default());
    let certificate = certify(&mut system, &[lemma], &options, &control).unwrap();
    assert_eq!(Vec::from_iter(certificate.iter().map(|(name, _)| &name[..])), ["init", "step take", "step give"]);
    assert!(certify(&mut system, &[], &options, &control).is_err());
    assert!(certify(&mut system, &[Term::FALSE], &options, &control).is_err());
}

fn refuted(logic: &mut Logic, facts: Vec<Term>) -> bool {
    let obligation = Obligation { name: "test".into(), facts: vec![("", facts)] };
    discharge(logic, &[obligation], &Options::default(), &Control::default()).is_ok()
}

#[test]
fn an_order_has_no_cycle_but_the_integers_alone_have_gaps() {
    let mut logic = Logic::default();
    for sort in [logic.free_sort("node"), Sort::Int, Sort::Real] {
        let vars = ["a", "b", "c"].map(|name| logic.fresh_var(name, sort));
        let [a, b, c] = vars.map(|var| logic.var(var));
        let chain = vec![logic.less(a, b), logic.less(b, c)];
        let back = logic.less_equal(c, a);
        assert!(!refuted(&mut logic, chain.clone()));
        assert!(refuted(&mut logic, [chain.clone(), vec![back]].concat()));
        if let Sort::Int | Sort::Real = sort {
            let one = logic.number(sort, 1.into());
            let next = logic.add([a, one]);
            let tight = logic.equal(c, next);
            assert_eq!(refuted(&mut logic, [chain, vec![tight]].concat()), sort == Sort::Int);
        }
    }
}

#[test]
fn substitution_does_not_capture() {
    let mut logic = Logic::default();
    let node = logic.free_sort("node");
    let [x, y] = ["x", "y"].map(|name| logic.fresh_var(name, node));
    let [at_x, at_y] = [x, y].map(|var| logic.var(var));
    let same = logic.equal(at_x, at_y);
    let only = logic.forall(&[y], same);
    let only_y = logic.substitute(only, &[x], &[at_y]);
    assert_eq!(logic.free_vars(only_y), [y]);
}

#[test]
fn a_fair_run_is_excluded_only_by_a_true_ranking_and_a_starved_condition() {
    // x counts down to 0 or idles, and a fair run takes a step down for as long as it goes on.
    let mut logic = Logic::default();
    let x = logic.state_symbol("x", &[], Sort::Int);
    let (x, zero) = (logic.apply(x, &[]), logic.int(0));
    let next = logic.prime(x);
    let (falls, positive) = (logic.less(next, x), logic.less(zero, x));
    let step = [logic.less_equal(next, x), logic.less_equal(zero, next)];
    let (rank, starved) = (Stage::Rank(x), Stage::Starved(vec![(Term::TRUE, 0)]));
    let mut is_confirmed = |enabled, stages: &[&Stage]| {
        let stages: Vec<Stage> = stages.iter().copied().cloned().collect();
        let obligations =
            stage_obligations(&mut logic, &step, &[Fairness { strong: false, enabled, taken: falls }], &stages);
        discharge(&mut logic, &obligations, &Default::default(), &Default::default()).is_ok()
    };
    assert!(is_confirmed(Term::TRUE, &[&rank, &starved]));
    assert!(!is_confirmed(Term::TRUE, &[&starved]) && !is_confirmed(Term::TRUE, &[&rank]));
    assert!(!is_confirmed(Term::TRUE, &[&Stage::Rank(zero), &starved]));
    assert!(!is_confirmed(positive, &[&rank, &starved]));
}
