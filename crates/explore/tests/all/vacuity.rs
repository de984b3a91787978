use throng_model::Verdict;

use crate::check;

fn warnings(definitions: &str, config: &str) -> Vec<String> {
    let body = format!(
        r"
        VARIABLE x
        Up == x < 3 /\ x' = x + 1
        Back == x = 3 /\ x' = 0
        Jump == x = 7 /\ x' = 0
        Ring == x = 0 /\ [][Up \/ Back]_x /\ WF_x(Up) /\ WF_x(Back)
        {definitions}"
    );
    let outcome = check(&body, config);
    assert_eq!(outcome.verdict, Verdict::Holds, "{outcome:#?}");
    outcome.diagnostics.iter().map(|warning| format!("{}: {}", warning.code, warning.message)).collect()
}

#[test]
fn a_lively_model_gets_no_warning() {
    let properties = r"I == \A n \in 2..9 : x = n => x > 1  P == (x = 1 ~> x = 0) /\ [][x' = 0 => x = 3]_x";
    assert_eq!(warnings(properties, "SPECIFICATION Ring INVARIANT I PROPERTY P"), [""; 0]);
}

#[test]
fn an_action_that_no_run_takes() {
    let next = r"Spec == x = 0 /\ [][Next]_x";
    assert_eq!(
        warnings(&format!(r"Next == Up \/ Back \/ Jump \/ (x = 8 /\ x' = 1) \/ x' = x  {next}"), "SPECIFICATION Spec"),
        [
            "never-enabled: no run takes `Jump` in this instance",
            "never-enabled: no run takes this part of `Next` in this instance"
        ]
    );
}

#[test]
fn a_premise_that_no_run_meets() {
    let premise = |property: &str| warnings(&format!("P == {property}"), "SPECIFICATION Ring PROPERTY P").join("\n");
    let unreached = |text: &str| format!("vacuous: `{text}`, a premise of `P`, is never reached in this instance");
    assert_eq!(premise(r"[](\A n \in 5..6 : x = n => (x > 7 => FALSE))"), unreached("x = n"));
    assert_eq!(premise(r"[](x > 1 => (x = 0 => FALSE))"), unreached("x = 0"));
    assert_eq!(premise(r"[]~(x > 0 /\ x = 9)"), unreached("x = 9"));
    assert_eq!(premise("x = 9 ~> x = 8"), unreached("x = 9"));
    assert_eq!(premise("[][x' = x + 2 => FALSE]_x"), unreached("x' = x + 2"));
    assert_eq!(
        premise("x = 1 => [](x = 1)"),
        "vacuous: `x = 1`, a premise of `P`, holds in no initial state in this instance"
    );
}

#[test]
fn no_initial_state() {
    let found = warnings(r"Spec == x \in {} /\ [][Up]_x", "SPECIFICATION Spec");
    assert_eq!(found, ["no-initial-state: there is no initial state in this instance, so every property holds"]);
}

#[test]
fn runs_that_all_stop() {
    let found = warnings(r"Spec == x = 0 /\ [][Up]_x", "SPECIFICATION Spec CHECK_DEADLOCK FALSE");
    assert_eq!(found, ["stuck: every run stops after at most 3 steps in this instance"]);
    assert_eq!(warnings(r"Spec == x \in 0..3 /\ [][Up]_x", "SPECIFICATION Spec CHECK_DEADLOCK FALSE"), found);
    assert_eq!(warnings("", "SPECIFICATION Ring CHECK_DEADLOCK FALSE"), [""; 0]);
}

#[test]
fn a_constraint_that_cuts_off_every_fair_behaviour() {
    let found = warnings("Low == x < 3  P == <>(x = 9)", "SPECIFICATION Ring PROPERTY P CONSTRAINT Low");
    assert!(found[0].starts_with("vacuous: the constraint `Low` cuts off every fair behaviour"), "{found:?}");
}
