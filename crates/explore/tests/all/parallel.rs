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

/// The outcome with one worker and the reference evaluator, once all other ways have been seen to give the same.
fn agreed(config: &str, keep_going: bool) -> Outcome {
    let run = |threads, tier, tight| {
        let options = Options { tier, tight, keep_going, ..Options::default() };
        check_with(GRID, &format!("SPECIFICATION Spec {config}"), &options, &workers(threads))
    };
    let traces = |outcome: &Outcome| {
        let all = outcome.violation.iter().chain(&outcome.further_violations);
        all.map(|found| (found.trace.steps.clone(), found.trace.loops_to)).collect::<Vec<_>>()
    };
    let expected = run(1, Tier::Reference, false);
    for (threads, tier, tight) in [(3, Tier::Reference, true), (2, Tier::Interpreted, true), (5, Tier::Adaptive, false)]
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
    let outcome = agreed("PROPERTY Ends", false);
    assert_eq!((outcome.verdict, counts(&outcome).0), (Verdict::Holds, distinct as u64));
}

#[test]
fn nor_does_a_counterexample() {
    assert_eq!(violation(&agreed("INVARIANT Rare", false)).trace.steps.len(), 7);
}

#[test]
fn nor_does_a_loop_or_the_state_that_stands_for_a_view() {
    let outcome = agreed("INVARIANT Rare PROPERTY Lucky VIEW View", true);
    assert_eq!(outcome.further_violations[0].trace.loops_to, Some(7));
}
