use std::time::Instant;

use throng_explore::Options;
use throng_model::{Control, Unfinished, Verdict, ViolationKind};

use crate::{check, check_with, counts, numbers, violation, workers};

const LADDER: &str = r"
VARIABLE x
Init == x = 0
Step == x < 9 /\ x' = x + 1
Leap == x < 7 /\ x' = x + 3
Next == Step \/ Leap
Spec == Init /\ [][Next]_x
Low == x < 7
Lower == x < 3
Bounded == x <= 9
Gentle == [][x' < 5 \/ x' = x + 1]_x
Short == x' - x < 2
Positive == x > 0 /\ [][Next]_x
Faulty == 6 \div (4 - x) > -9
Shown == [double |-> 2 * x, gain |-> x' - x]
";

fn ladder(config: &str) -> throng_model::Outcome {
    check(LADDER, &format!("SPECIFICATION Spec CHECK_DEADLOCK FALSE {config}"))
}

#[test]
fn counts_states_steps_and_levels() {
    let outcome = ladder("INVARIANT Bounded");
    assert_eq!((outcome.verdict, counts(&outcome)), (Verdict::Holds, (10, 17, 5)));
    assert_eq!((outcome.coverage, outcome.properties), (vec![9, 7], vec![("Bounded".into(), Verdict::Holds)]));
}

#[test]
fn an_invariant_gets_a_shortest_run_with_its_actions() {
    let outcome = ladder("INVARIANTS Bounded Low");
    let found = violation(&outcome);
    assert_eq!((found.kind, found.property.as_deref()), (ViolationKind::Invariant, Some("Low")));
    assert_eq!(numbers(&found.trace), [0, 1, 4, 7]);
    let actions: Vec<_> =
        found.trace.steps.iter().map(|step| step.label.as_ref().map(|label| label.action.0)).collect();
    assert_eq!(actions, [None, Some(0), Some(1), Some(1)]);
    assert_eq!(outcome.properties[0].1, Verdict::Unknown);
}

#[test]
fn a_step_property_is_checked_on_steps_to_known_states() {
    let body = r"VARIABLE x  Spec == x = 0 /\ [][x' = (x + 1) % 3]_x  Rises == [][x' > x]_x";
    let outcome = check(body, "SPECIFICATION Spec PROPERTY Rises");
    assert_eq!(
        (violation(&outcome).kind, numbers(&violation(&outcome).trace)),
        (ViolationKind::Action, vec![0, 1, 2, 0])
    );
}

#[test]
fn a_property_s_state_predicate_speaks_of_initial_states() {
    assert_eq!(numbers(&violation(&ladder("PROPERTY Positive")).trace), [0]);
    assert_eq!(ladder("PROPERTY Spec").verdict, Verdict::Holds);
}

#[test]
fn a_deadlock_is_a_state_without_a_successor() {
    let outcome = check(LADDER, "SPECIFICATION Spec");
    assert_eq!(
        (violation(&outcome).kind, numbers(&violation(&outcome).trace)),
        (ViolationKind::Deadlock, vec![0, 3, 6, 9])
    );
    assert_eq!(check(LADDER, "SPECIFICATION Spec CONSTRAINT Lower").verdict, Verdict::Holds);
}

#[test]
fn a_state_outside_the_constraint_is_checked_but_not_counted() {
    assert_eq!(counts(&ladder("CONSTRAINT Lower INVARIANT Low")), (3, 7, 3));
    assert_eq!(numbers(&violation(&ladder("CONSTRAINT Lower INVARIANT Lower")).trace), [0, 3]);
    assert_eq!(counts(&ladder("ACTION_CONSTRAINT Short")), (10, 17, 10));
}

#[test]
fn going_on_finds_each_violated_property_and_counts_everything() {
    let config = "SPECIFICATION Spec INVARIANTS Low Lower Bounded PROPERTY Gentle";
    let outcome = check_with(LADDER, config, &Options { keep_going: true, ..Options::default() }, &workers(2));
    assert_eq!((outcome.verdict, counts(&outcome)), (Verdict::Violated, (10, 17, 5)));
    assert_eq!(violation(&outcome).property.as_deref(), Some("Lower"));
    let others: Vec<_> = outcome.further_violations.iter().map(|found| found.property.as_deref()).collect();
    assert_eq!(others, [Some("Gentle"), Some("Low"), None]);
    assert!(outcome.properties.contains(&("Bounded".into(), Verdict::Holds)));
}

#[test]
fn an_evaluation_error_comes_with_its_run() {
    let outcome = ladder("INVARIANTS Bounded Faulty");
    assert_eq!((outcome.verdict, numbers(outcome.error_trace.as_ref().unwrap())), (Verdict::Error, vec![0, 1, 4]));
    assert_eq!(outcome.properties[1].1, Verdict::Error);

    let outcome =
        check(r#"VARIABLE x  Init == x = 0  Next == Assert(x < 2, "high") /\ x' = x + 1"#, "INIT Init NEXT Next");
    assert_eq!(
        (violation(&outcome).kind, numbers(&violation(&outcome).trace)),
        (ViolationKind::Assertion, vec![0, 1, 2])
    );
}

#[test]
fn assumptions_come_first_and_postconditions_last() {
    let outcome = check(&format!("ASSUME 1 > 2 {LADDER}"), "SPECIFICATION Spec");
    assert_eq!((violation(&outcome).kind, outcome.statistics), (ViolationKind::Assumption, None));
    for (count, verdict) in [(10, Verdict::Holds), (9, Verdict::Violated)] {
        let body = format!(r#"{LADDER} Counted == TLCGet("distinct") = {count}"#);
        assert_eq!(check(&body, "SPECIFICATION Spec CHECK_DEADLOCK FALSE POSTCONDITION Counted").verdict, verdict);
    }
}

#[test]
fn an_alias_replaces_the_variables() {
    let outcome = ladder("INVARIANT Low ALIAS Shown");
    let trace = &violation(&outcome).trace;
    assert_eq!((trace.variables.join(" "), numbers(trace)), ("double gain".into(), vec![0, 2, 8, 14]));
}

#[test]
fn a_view_merges_states_and_the_run_stays_real() {
    let body = r"VARIABLE x  Init == x = 0  Next == x' \in {x + 4, x + 6}  View == x % 10  NoTwo == x % 10 # 2";
    assert_eq!(counts(&check(body, "INIT Init NEXT Next VIEW View")).0, 5);
    assert_eq!(numbers(&violation(&check(body, "INIT Init NEXT Next VIEW View INVARIANT NoTwo")).trace), [0, 6, 12]);
}

#[test]
fn registers_see_states_in_breadth_first_order() {
    let body = r"
        VARIABLE x
        ASSUME TLCSet(1, <<>>)
        Init == x = 1
        Next == x < 4 /\ x' \in {2 * x, 2 * x + 1}
        Note == TLCSet(1, Append(TLCGet(1), x))
        InOrder == TLCGet(1) = <<1, 2, 3, 4, 5, 6, 7>>";
    let outcome = check(body, "INIT Init NEXT Next INVARIANT Note POSTCONDITION InOrder CHECK_DEADLOCK FALSE");
    assert_eq!(outcome.verdict, Verdict::Holds);
}

#[test]
fn the_graph_has_each_state_and_step() {
    let options = Options { graph: true, coverage: true, ..Options::default() };
    let outcome = check_with(LADDER, "SPECIFICATION Spec CHECK_DEADLOCK FALSE", &options, &workers(2));
    let graph = outcome.graph.unwrap();
    assert_eq!((graph.states.len(), graph.initial, graph.edges.len(), outcome.discoveries), (10, 1, 16, vec![2, 7]));
}

#[test]
fn a_search_without_end_stops_at_its_limits() {
    let body = r"VARIABLES x, y  Init == x = 0 /\ y = 0  Next == \E d \in 0..50 : x' = x + 1 /\ y' = y + d";
    let stopped = |control| {
        let outcome =
            check_with(body, "INIT Init NEXT Next", &Options { scratch: None, ..Options::default() }, &control);
        assert_eq!(outcome.verdict, Verdict::Unknown);
        outcome.unfinished.unwrap()
    };
    assert_eq!(stopped(Control { deadline: Some(Instant::now()), ..workers(2) }), Unfinished::OutOfTime);
    assert_eq!(stopped(Control { memory: Some(200_000), ..workers(2) }), Unfinished::OutOfMemory);

    let control = workers(2);
    let flag = control.interrupted.clone();
    let progress = std::sync::Arc::new(move |_| flag.store(true, std::sync::atomic::Ordering::Relaxed));
    assert_eq!(stopped(Control { progress, ..control }), Unfinished::Interrupted);
}

#[test]
fn a_value_that_nests_ever_deeper_is_refused() {
    for (open, close) in [("<<", ">>"), ("{", "}"), ("[inner |-> ", "]"), ("(", " :> 0)")] {
        let body = format!("VARIABLE x  Init == x = <<>>  Next == x' = {}x{}", open.repeat(20), close.repeat(20));
        let outcome = check(&body, "INIT Init NEXT Next");
        assert_eq!((outcome.verdict, outcome.diagnostics[0].code), (Verdict::Error, "too-deep"), "{open}");
        assert!(outcome.error_trace.is_none() && counts(&outcome).0 >= 5000);
    }
}

#[test]
fn typed_model_values_can_be_compared_only_with_their_like_and_untyped_ones() {
    let definitions = r#"CONSTANTS A, B, None  VARIABLES x, y
        Init == x = None /\ y = None
        Next == x' \in A \cup {None} /\ y' \in B \cup {None}
        Typed == x \in A \cup {None} /\ (x = None \/ \E a \in A : x = a)
        Mixed == x # y \/ x = None   Constant == \A b \in B : x # b   Number == x # 1   Member == x \notin Nat
        T == INSTANCE TLCExt   Made == x # T!TLCModelValue("C_" \o "1")   Named == x # T!TLCModelValue("C_2")
        Alike == x # T!TLCModelValue("A_" \o "3")"#;
    let constants = "CONSTANTS A = {A_1, A_2} None = None B = {B_1} INIT Init NEXT Next";
    for tier in [throng_compile::Tier::Interpreted, throng_compile::Tier::Native] {
        let options = Options { tier, ..Options::default() };
        let verdict =
            |name| check_with(definitions, &format!("{constants} INVARIANT {name}"), &options, &workers(1)).verdict;
        assert_eq!(["Typed", "Alike"].map(verdict), [Verdict::Holds; 2]);
        assert_eq!(["Mixed", "Constant", "Number", "Member", "Made", "Named"].map(verdict), [Verdict::Error; 6]);
    }
}
