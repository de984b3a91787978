//! ArcaSim models, under `check` and `prove`.

use throng_arcasim::{ArcaSim, Options, read};
use throng_model::{Control, Model, Notation, Outcome, Value, Verdict};
use throng_prove::smt::{Printer, Solver};

use crate::fixed_processes::{check, prove, warnings};

const CONSENSUS: &str = include_str!("../../../../examples/early-deciding/consensus.arca");

/// Each process votes once, and a side wins on more than `QUORUM` votes, of which f may be forged.
const VOTE: &str = "
PARAMETER_DECLARATIONS 2 N f
INTEGER_VARIABLES_DECLARATIONS 0
ARITHMETIC_ARRAY_DECLARATIONS 1 R
ENUMERATED_ARRAY_DECLARATIONS 2 V 3 W 3
COUNTER_DECLARATIONS 4 v0 : (= V[x] 0) v1 : (= V[x] 1) w0 : (= W[x] 0) w1 : (= W[x] 1)
ARITHMETIC_ASSERTION (>= f 0) (> N (* 3 f))
TRANSITION_CASES 3
CASE (=> (< V[x] 2) (= Vp[x] V[x])) (= Wp[x] W[x])
CASE (<= R[x] (+ v0 f)) (> (* 2 R[x]) QUORUM) (= Vp[x] V[x]) (= Wp[x] 0)
CASE (<= R[x] (+ v1 f)) (> (* 2 R[x]) QUORUM) (= Vp[x] V[x]) (= Wp[x] 1)
INITIALIZATION (= V[x] 2) (= W[x] 2)
UNSAFE_CONDITION (> w0 0) (> w1 0)";

fn model(text: &str, set: &[(&str, i64)]) -> Model {
    let set: Vec<_> = set.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    let (model, diagnostics) = read("m.arca", text, &Options { merge: set.is_empty(), set, ..Options::default() });
    assert_eq!(diagnostics, []);
    model
}

fn vote(quorum: &str) -> String {
    VOTE.replace("QUORUM", quorum)
}

fn instance_and_length(outcome: &Outcome) -> (Vec<Value>, usize) {
    let violation = outcome.violation.as_ref().unwrap_or_else(|| panic!("{outcome:?}"));
    (violation.parameters.iter().map(|parameter| parameter.1.clone()).collect(), violation.trace.steps.len())
}

#[test]
fn a_state_is_the_multiset_of_the_processes_values() {
    // Two undecided processes vote in 6 ways. Where both agree, each may also learn it: 2 more states for each side.
    let outcome = check(model(&vote("N"), &[("N", 2), ("f", 0)]));
    assert_eq!((outcome.verdict, outcome.statistics.unwrap().distinct), (Verdict::Holds, 10));
}

#[test]
fn a_safe_threshold_is_proved_with_lemmas_over_the_counters() {
    let model = model(&vote("(+ N (* 2 f))"), &[]);
    let outcome = prove(&model);
    assert_eq!((outcome.verdict, warnings(&outcome)), (Verdict::Holds, vec![]));
    let proof = outcome.proof.unwrap();
    assert!(proof.lemmas.iter().any(|lemma| ArcaSim.formula(&model, &lemma.expr).contains("w0")));
    assert!(!proof.obligations.is_empty());
}

#[test]
fn a_weak_threshold_fails_in_the_smallest_instance() {
    let outcome = prove(&model(&vote("N"), &[]));
    assert_eq!(instance_and_length(&outcome), (vec![Value::Int(4), Value::Int(1)], 3));
    let label = outcome.violation.unwrap().trace.steps[2].label.clone().unwrap();
    assert!(ArcaSim.value(&label.arguments[0]).ends_with("2, 3"));
}

#[test]
fn an_empty_proof_says_so() {
    let text = vote("(* 9 N)").replace("(=> (< V[x] 2) (= Vp[x] V[x]))", "(= V[x] 2) (= Vp[x] 0)");
    let findings = [
        "every run stops after at most one step",
        "only case 1 ever fires",
        "`(> w0 0)`, a premise of `safety`, is never reached",
    ];
    let instance = check(model(&text, &[("N", 2), ("f", 0)]));
    for (outcome, extent) in [(prove(&model(&text, &[])), "for any size (proved)"), (instance, "in this instance")] {
        assert_eq!(outcome.verdict, Verdict::Holds);
        let said = warnings(&outcome);
        assert!(findings.iter().all(|finding| said.contains(&format!("{finding} {extent}"))), "{said:?}");
    }
    let unborn = prove(&model(&vote("N").replace("INITIALIZATION", "INITIALIZATION (> v0 0)"), &[]));
    assert_eq!(unborn.diagnostics.iter().map(|warning| warning.code).collect::<Vec<_>>(), ["no-initial-state"]);
}

#[test]
fn a_case_that_only_a_large_instance_takes_is_not_called_dead() {
    let outcome = prove(&model(&vote("(+ N (* 2 f) 40)"), &[]));
    assert_eq!((outcome.verdict, warnings(&outcome)), (Verdict::Holds, vec![]));
}

#[test]
fn the_horn_clauses_are_satisfiable_exactly_if_the_model_is_safe() {
    for (quorum, answer) in [("(+ N (* 2 f))", "sat"), ("N", "unsat")] {
        let mut printer = Printer::default();
        printer.text = throng_prove::horn_clauses(&model(&vote(quorum), &[])).unwrap();
        let reply = Solver::new(printer, &Default::default(), &Control::default()).ask("", None).unwrap();
        assert_eq!(reply.unwrap().atom(), Some(answer));
    }
}

#[test]
fn the_example_holds_and_a_hasty_variant_does_not() {
    let outcome = prove(&model(CONSENSUS, &[]));
    assert_eq!((outcome.verdict, warnings(&outcome)), (Verdict::Holds, vec![]));
    let hasty = CONSENSUS
        .replace("(= L[x] 0) (< Cp[x] 2) (= Pp[x] 1)", "(< Cp[x] 2) (= Pp[x] 1)")
        .replace("(+ down 2)", "(+ down 1)");
    let (parameters, length) = instance_and_length(&prove(&model(&hasty, &[])));
    let [Value::Int(n), Value::Int(f)] = parameters[..] else { panic!("{parameters:?}") };
    assert_eq!(instance_and_length(&check(model(&hasty, &[("N", n), ("f", f)]))).1, length);
}

#[test]
fn each_of_hundreds_of_cases_may_choose_the_next_integer() {
    let case = |at: i64| format!("CASE (= r {at}) (= rp {}) (= Up[x] U[x])\n", at + 2);
    let text = format!(
        "PARAMETER_DECLARATIONS 1 N  INTEGER_VARIABLES_DECLARATIONS 1 r  ARITHMETIC_ARRAY_DECLARATIONS 0
         ENUMERATED_ARRAY_DECLARATIONS 1 U 1  COUNTER_DECLARATIONS 0  ARITHMETIC_ASSERTION (> N 0)
         TRANSITION_CASES 520 {}  INITIALIZATION (= r 0)  UNSAFE_CONDITION (< r 0)",
        String::from_iter((0..520).map(case))
    );
    let outcome = check(model(&text, &[("N", 1)]));
    assert_eq!((outcome.verdict, outcome.statistics.unwrap().distinct), (Verdict::Holds, 261));
    assert!(outcome.diagnostics.iter().any(|one| one.message.starts_with("260 of the 520 cases never fire")));
}

#[test]
fn a_step_may_choose_among_many_moves() {
    let text = "PARAMETER_DECLARATIONS 1 N  INTEGER_VARIABLES_DECLARATIONS 0  ARITHMETIC_ARRAY_DECLARATIONS 0
        ENUMERATED_ARRAY_DECLARATIONS 2 A 2 B 24  COUNTER_DECLARATIONS 1 low : (= B[x] 0)  ARITHMETIC_ASSERTION (> low 0)
        TRANSITION_CASES 1 CASE (>= Ap[x] A[x])  INITIALIZATION (= A[x] 0)  UNSAFE_CONDITION (> low N)";
    // All pairs of the 48 local states, less those of the 46 with B > 0.
    let outcome = check(model(text, &[("N", 2)]));
    assert_eq!((outcome.verdict, outcome.statistics.unwrap().distinct), (Verdict::Holds, 48 * 49 / 2 - 46 * 47 / 2));
}

#[test]
fn an_integer_that_only_some_cases_fix_takes_the_given_range() {
    let text = "PARAMETER_DECLARATIONS 1 N  INTEGER_VARIABLES_DECLARATIONS 1 r  ARITHMETIC_ARRAY_DECLARATIONS 0
        ENUMERATED_ARRAY_DECLARATIONS 1 U 2  COUNTER_DECLARATIONS 0  ARITHMETIC_ASSERTION (> N 0)
        TRANSITION_CASES 2  CASE (= rp 1) (= Up[x] 1)  CASE (= Up[x] 0)
        INITIALIZATION (= r 0) (= U[x] 0)  UNSAFE_CONDITION (< r 0)";
    let mut model = model(text, &[("N", 1)]);
    model.search.ints = Some((0, 2));
    let outcome = check(model);
    assert_eq!((outcome.verdict, outcome.statistics.unwrap().distinct), (Verdict::Holds, 4));
}
