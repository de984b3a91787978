//! Wide levels, searched with different numbers of threads and with layouts that widen in the middle of them.

use throng_explore::{Options, Tier};
use throng_model::{Outcome, Verdict};

use crate::{check_with, counts, violation, workers};

/// `late` changes its shape and range when the levels are at their widest.
const GRID: &str = r"
VARIABLES a, b, c, late
Init == a \in 0..5 /\ b \in 0..5 /\ c = 0 /\ late = 0
Mark == IF c < 4 THEN late ELSE IF a % 3 = 0 THEN <<a, b>> ELSE [sum |-> {a + b}]
Next == \/ c < 7 /\ c' = c + 1 /\ late' = Mark /\ \E d \in 0..2 : a' = (a * 3 + d) % 23 /\ b' = (b + a + d) % 19
        \/ c = 7 /\ UNCHANGED <<a, b, c, late>>
Spec == Init /\ [][Next]_<<a, b, c, late>> /\ WF_<<a, b, c, late>>(Next)
Rare == ~(c = 6 /\ a = 20 /\ b > 15)
Ends == <>(c = 7)
Lucky == <>[](a # 22 \/ b # 18)
View == <<a, b, c>>
";

/// Many states share each fan-out of `Stir`, and each value of `kept` has the same initial choices.
const HUBS: &str = r"
VARIABLES kept, phase, p, q
vars == <<kept, phase, p, q>>
Init == kept \in 0..5 /\ phase = 0 /\ (TRUE \/ kept > 3) /\ p \in 0..9 /\ q \in 0..p
Low == p' \in 0..4 /\ \E n \in 0..9 : q' = n \div 2
High == p' \in 5..9 /\ q' \in 0..p'
Stir == phase < 3 /\ phase' = phase + 1 /\ kept' = (kept * p) % 5 /\ (Low \/ High)
Spec == Init /\ [][Stir \/ (phase = 3 /\ UNCHANGED vars)]_vars
Rare == ~(phase = 3 /\ kept = 4 /\ q = 8)
NoFall == [][~(phase = 2 /\ p = 9 /\ q = 9 /\ q' = 7)]_vars
Near == phase < 2 \/ q < 9 \/ q' # 7
";

/// Wide levels with steps within them and back, so that what a property has seen reaches most states late.
const LAPS: &str = r"
VARIABLES lane, at, lap
vars == <<lane, at, lap>>
Init == lane \in 0..2999 /\ at = 0 /\ lap = 0
Run == at < 3 /\ at' = at + 1 /\ UNCHANGED <<lane, lap>>
Swerve == at = 1 /\ lane' = (lane * 7 + 1) % 3000 /\ UNCHANGED <<at, lap>>
Back == at = 3 /\ at' = 0 /\ lane' = (lane + 1) % 3000 /\ UNCHANGED lap
Leave == at = 2 /\ lane = 17 /\ lap' = 1 /\ UNCHANGED <<lane, at>>
Spec == Init /\ [][Run \/ Swerve \/ Back \/ Leave]_vars /\ WF_vars(Run) /\ WF_vars(Back)
Returns == at = 3 ~> at = 0
Passes == []<>(at = 2)
GoesOn == at = 1 ~> at = 2
Stays == []((at = 3 /\ lap = 1) => [](lap = 1))
Leaves == (at = 3 /\ lane = 2999) ~> lap = 1
Avoids == []((at = 3 /\ lane = 2999) => [](lap = 0))
";

/// The outcome with one worker and the reference evaluator, once all other ways have been seen to give the same.
fn agreed(body: &str, config: &str, keep_going: bool) -> Outcome {
    let run = |threads, tier, tight| {
        let options = Options { tier, tight, keep_going, ..Options::default() };
        check_with(body, &format!("SPECIFICATION Spec {config}"), &options, &workers(threads))
    };
    let traces = |outcome: &Outcome| {
        let all = outcome.violation.iter().chain(&outcome.further_violations);
        all.map(|found| (found.trace.steps.clone(), found.trace.loops_to)).collect::<Vec<_>>()
    };
    let expected = run(1, Tier::Reference, false);
    for (threads, tier, tight) in
        [(3, Tier::Reference, true), (2, Tier::Interpreted, true), (5, Tier::Adaptive, false), (2, Tier::Native, false)]
    {
        let outcome = run(threads, tier, tight);
        assert_eq!((outcome.verdict, outcome.statistics), (expected.verdict, expected.statistics));
        assert_eq!((traces(&outcome), &outcome.coverage), (traces(&expected), &expected.coverage));
    }
    expected
}

#[test]
fn counts_do_not_depend_on_threads_or_widening() {
    let mut level: std::collections::BTreeSet<_> = (0..36).map(|n| (n / 6, n % 6, None)).collect();
    let mut distinct = level.len();
    for c in 0..7 {
        let mark = |a, b| (c >= 4).then_some(if a % 3 == 0 { (a, b) } else { (-1, a + b) });
        let steps = |&(a, b, _): &(i32, i32, _)| (0..3).map(move |d| ((a * 3 + d) % 23, (b + a + d) % 19, mark(a, b)));
        level = level.iter().flat_map(steps).collect();
        distinct += level.len();
    }
    let outcome = agreed(GRID, "PROPERTY Ends", false);
    assert_eq!((outcome.verdict, counts(&outcome).0), (Verdict::Holds, distinct as u64));
}

#[test]
fn nor_does_a_counterexample() {
    assert_eq!(violation(&agreed(GRID, "INVARIANT Rare", false)).trace.steps.len(), 7);
}

#[test]
fn nor_does_a_loop_or_the_state_that_stands_for_a_view() {
    let outcome = agreed(GRID, "INVARIANT Rare PROPERTY Lucky VIEW View", true);
    assert_eq!(outcome.further_violations[0].trace.loops_to, Some(7));
}

#[test]
fn a_fan_out_that_states_share_is_counted_for_each() {
    let outcome = agreed(HUBS, "", false);
    // A state has 55 values of `p` and `q` at first, and then 65, which 90 steps reach.
    let (initial, later) = (6 * 55, 5 * 65);
    assert_eq!(counts(&outcome), (initial + 3 * later, 8 * 55 + 90 * (initial + 2 * later) + later, 4));
    assert_eq!(violation(&agreed(HUBS, "INVARIANT Rare", false)).trace.steps.len(), 4);
}

#[test]
fn a_step_to_a_known_state_is_still_judged() {
    assert_eq!(violation(&agreed(HUBS, "PROPERTY NoFall", false)).trace.steps.len(), 4);
    assert_eq!(counts(&agreed(HUBS, "ACTION_CONSTRAINT Near", false)).0, counts(&agreed(HUBS, "", false)).0);
}

#[test]
fn initial_states_that_recur_in_long_runs_come_in_their_order() {
    let body = r"VARIABLES a, b, c
        Spec == a \in 1..3 /\ b \in 1..400 /\ c \in 1..b /\ [][UNCHANGED <<a, b, c>>]_a
        Early == a < 3 \/ c < 399";
    let outcome = agreed(body, "INVARIANT Early", false);
    assert_eq!(counts(&outcome).0, 2 * 400 * 401 / 2 + 399 * 400 / 2);
}

#[test]
fn temporal_properties_of_a_wide_graph_with_cycles() {
    assert_eq!(agreed(LAPS, "PROPERTIES Returns Passes GoesOn Stays", false).verdict, Verdict::Holds);
    assert!(violation(&agreed(LAPS, "PROPERTY Leaves", false)).trace.loops_to.is_some());
    assert!(violation(&agreed(LAPS, "PROPERTY Avoids", false)).trace.loops_to.is_none());
}
