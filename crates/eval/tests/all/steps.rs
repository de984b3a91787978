//! Generating states.

use std::ops::ControlFlow;

use throng_eval::At;
use throng_model::Value;

use crate::support::{Spec, listed};

/// Each line is an action, `-->`, and the steps that it takes from `x = 0, y = 0`.
fn steps(definitions: &str, lines: &str) {
    for line in lines.lines().skip(1) {
        let (action, expected) = line.split_once(" --> ").unwrap();
        let found = Spec::new(&format!("{definitions}\nNext == {action}")).successors();
        let found = found
            .map_or_else(|error| error.to_string(), |states| if states.is_empty() { "none".into() } else { states });
        assert_eq!(found, expected, "{action}");
    }
}

#[test]
fn each_way_to_satisfy_an_action_is_a_step() {
    steps(
        "Always == TRUE \\/ TRUE",
        r"
        x' \in 1..2 /\ y' \in {x', 5} --> 1,1 1,5 2,2 2,5
        x' \subseteq {1} /\ UNCHANGED y --> {},0 {1},0
        (x = 0 \/ y = 0) /\ UNCHANGED <<x, y>> --> 0,0 0,0
        UNCHANGED <<x, y>> /\ (x = 0 \/ y = 0) --> 0,0
        Always /\ UNCHANGED <<x, y>> --> 0,0
        \E a, b \in 1..2 : x' = a /\ y' = b --> 1,1 2,1 1,2 2,2
        x' \in 1..3 /\ x' = 2 /\ y' = 0 --> 2,0
        x' = 1 /\ UNCHANGED <<x, y>> --> none
        (x = 0 => x' = 1) /\ CASE x' = 1 -> y' = 7 [] OTHER -> FALSE --> 1,7
        \A i \in 1..2 : IF i = 1 THEN x' \in 1..2 ELSE y' = x' --> 1,1 2,2
        [x' = 1 /\ y' = 1]_<<x, y>> --> 1,1 0,0
        <<x' \in 0..1 /\ y' = 0>>_x --> 1,0
        LET f[n \in 0..1] == IF n = 0 THEN x' = 4 ELSE f[0] /\ y' = 5 IN f[1] --> 4,5
        x' = 1 --> the action `Next` gives no value to `y'`
        y' = x' /\ x' = 1 --> `x'` is used before it has a value",
    );
}

#[test]
fn nothing_is_cached_across_choices_or_primes() {
    let definitions = r"
        Pick(a, b) == LET twice == 2 * a IN a \in 1..3 /\ b = twice
        Grows(e) == e' > e
        Total == x + y
        Table(v) == LET f[n \in Nat] == IF n = 0 THEN v ELSE f[n - 1] IN f[2] # f'[2]
        Both(S) == 0 \in S /\ 0 \notin S'
        Alias(S) == Both(S)";
    steps(
        definitions,
        r"
        Pick(x', y') --> 1,2 2,4 3,6
        x' \in -1..1 /\ y' = 0 /\ Grows(x + 1) --> 1,0
        x' \in -1..1 /\ y' \in 0..1 /\ Total' = Total + 1 --> 0,1 1,0
        x' \in 0..1 /\ y' = 0 /\ Table(x) --> 1,0
        x' \in 0..1 /\ y' = 0 /\ Alias({x}) --> 1,0
        LET n == x' + 1 IN x' = 1 /\ y' = n /\ ENABLED (x' = 5 /\ n = 6) /\ n = 2 --> 1,2
        LET on == ENABLED (x = 0 /\ x' = 1) IN x' \in 0..1 /\ y' = <<on, on'>> /\ TRUE --> 0,<<TRUE, TRUE>> 1,<<TRUE, FALSE>>",
    );
}

#[test]
fn composed_actions_pass_through_a_hidden_state() {
    steps(
        r"Up == x' \in {x + 1, x + 2} /\ y' = x",
        r"
        Up \cdot Up --> 2,1 3,1 3,2 4,2
        UNCHANGED y /\ ((x' = 1) \cdot (x' = x + 1)) --> 2,0
        (Up \cdot Up) /\ x' = x + 4 --> 4,2
        x' \in 3..4 /\ y' = 1 /\ (Up \cdot Up) --> 3,1",
    );
}

#[test]
fn a_long_universal_takes_no_depth() {
    steps("", "\n\\A j \\in 1..600000 : j > x /\\ x' = 1 /\\ y' = 2 --> 1,2");
}

#[test]
fn enabled_needs_no_full_assignment() {
    let spec = Spec::new(
        r"On == <<ENABLED (x' = 1), ENABLED (x' \in {}), ENABLED <<x' = 0>>_x, ENABLED <<x' = 1>>_<<x, y>>>>",
    );
    let value = spec.0.value(spec.body("On"), At::state(&spec.initial()[0])).unwrap();
    assert_eq!(value.to_string(), "<<TRUE, FALSE, FALSE, TRUE>>");
}

#[test]
fn initial_states_come_from_unprimed_variables() {
    let spec = Spec::new(r"Is(v, e) == v = e  Init == x \in 1..3 /\ x # 2 /\ (Is(y, x) \/ y = 0)");
    assert_eq!(listed(&spec.initial()), "1,1 1,0 3,3 3,0");
}

#[test]
fn a_step_is_named_and_a_sink_can_stop() {
    let spec = Spec::new(r"Go(n) == x' = n /\ y' = 0  Next == \E n \in 4..9 : Go(n)");
    let mut labels = Vec::new();
    let mut sink = |_, label| {
        labels.extend(label);
        ControlFlow::Break(())
    };
    spec.0.successors(spec.next(), At::state(&spec.initial()[0]), &mut sink).unwrap();
    let named: Vec<_> =
        labels.into_iter().map(|label| (spec.0.model()[label.action].name.as_str(), label.arguments)).collect();
    assert_eq!(named, [("Go", vec![Value::Int(4)])]);
}

#[test]
fn a_model_can_ask_about_its_actions() {
    let spec = Spec::new(
        r#"Go(n) == x' = n /\ y' = 0  Next == \E k \in 1..2 : Go(k)
        Facts == LET last == TLCGet("action") IN
            <<last.name, last.context, last.location.beginLine, {v.name : v \in TLCGet("spec").variables} = {"x", "y"}>>"#,
    );
    let facts = spec.0.value(spec.body("Facts"), At::state(&[Value::Int(2), Value::Int(0)])).unwrap();
    assert_eq!(facts.to_string(), r#"<<"Go", [n |-> 2], 4, TRUE>>"#);
}

#[test]
fn trace_is_a_shortest_run() {
    let spec = Spec::new(r"Next == x' \in {x + 1, x + 2} /\ y' = y  Run == [i \in DOMAIN Trace |-> Trace[i].x]");
    let run = spec.0.value(spec.body("Run"), At::state(&[Value::Int(4), Value::Int(0)])).unwrap();
    assert_eq!(run.to_string(), "<<0, 2, 4>>");
}
