use throng_model::{Outcome, Verdict, ViolationKind};

use crate::{check, counts, numbers, violation};

fn with(specification: &str, property: &str, config: &str) -> Outcome {
    let body = format!(
        r"
        VARIABLE x
        Flip == x < 2 /\ x' = 1 - x
        Leave == x = 1 /\ x' = 2
        Climb == x >= 2 /\ x < 5 /\ x' = x + 1
        Next == Flip \/ Leave \/ Climb
        Low == x < 4
        Spec == x = 0 /\ [][Next]_x /\ {specification}
        P == {property}"
    );
    check(&body, &format!("SPECIFICATION Spec PROPERTY P CHECK_DEADLOCK FALSE {config}"))
}

fn lasso(outcome: &Outcome) -> (Vec<i64>, Option<usize>) {
    assert_eq!(violation(outcome).kind, ViolationKind::Liveness);
    (numbers(&violation(outcome).trace), violation(outcome).trace.loops_to)
}

#[test]
fn without_fairness_a_behaviour_may_stop() {
    assert_eq!(lasso(&with("TRUE", "<>(x = 1)", "")), (vec![0], Some(0)));
    assert_eq!(with("WF_x(Next)", "<>(x = 1)", "").verdict, Verdict::Holds);
}

#[test]
fn weak_fairness_does_not_force_a_flickering_action() {
    let outcome = with(r"WF_x(Flip) /\ WF_x(Leave) /\ WF_x(Climb)", "<>(x = 2)", "");
    assert_eq!(lasso(&outcome), (vec![0, 1], Some(0)));
    let notes: Vec<_> = violation(&outcome).explanation.iter().map(|note| &note.message[..]).collect();
    assert!(
        notes[0].starts_with("`Leave` is disabled at times") && notes[1].starts_with("`Climb` is disabled throughout")
    );
    assert_eq!(with(r"WF_x(Flip) /\ SF_x(Leave)", "<>(x = 2)", "").verdict, Verdict::Holds);
}

#[test]
fn safety_in_disguise_gets_a_shortest_finite_run() {
    assert_eq!(lasso(&with("WF_x(Next)", "x = 0 => [](x < 3)", "")), (vec![0, 1, 2, 3], None));
    assert_eq!(lasso(&with("TRUE", r"\E n \in 2..3 : [](x # n)", "")), (vec![0, 1, 2, 3], None));
    assert_eq!(lasso(&with("TRUE", r"[](x = 1 => [][x' > x]_x)", "")), (vec![0, 1, 0], None));
}

#[test]
fn a_bad_prefix_ends_a_search_without_end() {
    let body = r"VARIABLE x  Spec == x = 0 /\ [][x' \in {x + 1, x + 2}]_x  P == [](x = 1 => [](x # 5))";
    let outcome = check(body, "SPECIFICATION Spec PROPERTY P");
    assert_eq!((lasso(&outcome), counts(&outcome).0 < 100), ((vec![0, 1, 3, 5], None), true));
}

#[test]
fn a_bad_prefix_must_extend_to_a_behaviour() {
    assert_eq!(with("[]<>(x = 0)", "x = 0 => [](x < 3)", "").verdict, Verdict::Holds);
    assert_eq!(lasso(&with("<>(x = 5)", "x = 0 => [](x < 3)", "")), (vec![0, 1, 2, 3], None));
    assert_eq!(with("WF_x(Next)", "x = 0 => [](x < 3)", "CONSTRAINT Low").verdict, Verdict::Holds);
    assert_eq!(violation(&with("[]<>(x = 0)", "[](x < 3)", "")).kind, ViolationKind::Invariant);
}

#[test]
fn an_atom_is_evaluated_only_where_the_formula_needs_it() {
    assert_eq!(with("TRUE", r"[](x = 2 => [](6 \div x > 0))", "").verdict, Verdict::Holds);
    assert_eq!(with("TRUE", r"<>(6 \div x > 9)", "").verdict, Verdict::Error);
}

#[test]
fn a_temporal_quantifier_needs_a_constant_set() {
    let outcome = with("TRUE", r"\E n \in 0..x : <>(x = n)", "");
    assert_eq!((outcome.verdict, outcome.diagnostics[0].code), (Verdict::Error, "temporal-quantifier"));
}

#[test]
fn a_refinement_is_checked_through_definitions() {
    let body = r"
        VARIABLE x
        Tick(v) == v' = (v + 1) % 2
        Clock(v, Fair(_)) == v = 0 /\ [][Tick(v)]_v /\ Fair(v)
        Next == x' = (x + 1) % 4
        Lazy == x = 0 /\ [][Next]_x
        Eager == Lazy /\ WF_x(Next)
        Halved == LET Often(v) == []<><<Tick(v)>>_v IN Clock(x \div 2, Often)";
    assert_eq!(check(body, "SPECIFICATION Eager PROPERTY Halved").verdict, Verdict::Holds);
    assert_eq!(lasso(&check(body, "SPECIFICATION Lazy PROPERTY Halved")), (vec![0], Some(0)));
}

#[test]
fn a_declared_symmetry_changes_the_count_but_not_the_verdict() {
    let body = r"
        CONSTANT P
        VARIABLE owner
        Next == owner' \in P \ {owner}
        Spec == owner \in P /\ [][Next]_owner /\ WF_owner(Next)
        Turns == \A p \in P : []<>(owner = p)
        Swaps == Permutations(P)";
    let two = check(body, "SPECIFICATION Spec PROPERTY Turns SYMMETRY Swaps CONSTANT P = {p, q}");
    assert_eq!((two.verdict, counts(&two).0), (Verdict::Holds, 1));
    let three = check(body, "SPECIFICATION Spec PROPERTY Turns SYMMETRY Swaps CONSTANT P = {p, q, r}");
    assert_eq!(three.verdict, Verdict::Violated);
}

#[test]
fn under_a_view_a_loop_closes_up_to_the_view() {
    let body = r"
        VARIABLE x
        Spec == x = 0 /\ [][x' = x + 1]_x /\ WF_x(x' = x + 1)
        View == x % 3
        Rests == <>[](x % 3 = 0)
        Grows == []<><<x' > x>>_x";
    assert_eq!(check(body, "SPECIFICATION Spec VIEW View PROPERTY Grows").verdict, Verdict::Holds);
    assert_eq!(lasso(&check(body, "SPECIFICATION Spec VIEW View PROPERTY Rests")), (vec![0, 1, 2], Some(0)));
}

#[test]
fn a_faulty_fairness_action_counts_only_where_it_matters_whatever_the_memory() {
    let body = r"VARIABLES x, y
        Next == x < 3 /\ x' = x + 1 /\ y' = y
        Spec == x = 0 /\ y \in 1..20000 /\ [][Next]_<<x, y>> /\ WF_x(Next) /\ WF_x(6 \div (3 - x) > 0 /\ Next)
        Arrives == <>(x = 3)   Passes == <>(x = 4)";
    for (threads, memory) in [(1, None), (32, Some(24 << 20))] {
        let (options, control) = (Default::default(), throng_model::Control { memory, ..crate::workers(threads) });
        let config = |name| format!("SPECIFICATION Spec CHECK_DEADLOCK FALSE PROPERTY {name}");
        let verdict = |name| crate::check_with(body, &config(name), &options, &control).verdict;
        assert_eq!(["Arrives", "Passes"].map(verdict), [Verdict::Holds, Verdict::Error]);
    }
}
