//! What comes with a verdict: invariants, warnings and reasons.

use throng_cubicle::Cubicle;
use throng_model::{Notation, Outcome, Unfinished, Verdict};
use throng_prove::Options;

use super::{BROADCAST, DIRECTORY, TICKET_LOCK, check, control, failure, prove, read};

fn codes(outcome: &Outcome) -> Vec<&str> {
    outcome.diagnostics.iter().map(|diagnostic| diagnostic.code).collect()
}

#[test]
fn a_printed_invariant_can_be_pasted_into_the_model() {
    for text in [TICKET_LOCK, DIRECTORY, BROADCAST] {
        let (mut model, outcome) = (read(text, None), prove(text));
        assert_eq!((outcome.verdict, codes(&outcome)), (Verdict::Holds, vec![]));
        let proof = outcome.proof.unwrap();
        model.locals.extend(proof.locals);
        let lemmas: String = proof.lemmas.iter().map(|lemma| Cubicle.formula(&model, &lemma.expr) + "\n").collect();
        let outcome = prove(&format!("{text}{lemmas}"));
        assert_eq!((outcome.verdict, codes(&outcome)), (Verdict::Holds, vec![]), "{lemmas}");
        if text != TICKET_LOCK {
            assert_eq!(check(&format!("{text}{}", lemmas.replace("invariant", "unsafe")), 2).verdict, Verdict::Holds);
        }
    }
}

#[test]
fn a_broken_example_fails_in_the_smallest_way() {
    assert_eq!(failure(&prove(include_str!("../../../../../examples/broadcast/hasty.cub"))), Some((2, 3)));
    assert_eq!(failure(&prove(&TICKET_LOCK.replace(" Next := Next + 1;", ""))), Some((2, 4)));
    let stale = prove(&DIRECTORY.replace("Owned = True : Payload[c]", "Owned = False : Payload[c]"));
    assert_eq!(failure(&stale), Some((2, 10)));
    assert_eq!(stale.properties, [("unsafe1".into(), Verdict::Unknown), ("unsafe2".into(), Verdict::Violated)]);
}

#[test]
fn a_bug_that_needs_many_processes_is_found() {
    let text = "var N : int array In[proc] : bool init (p) { N = 0 && In[p] = False } unsafe { N = 5 }
        transition join (p) requires { In[p] = False } { In[p] := True; N := N + 1 }";
    assert_eq!(failure(&prove(text)), Some((5, 5)));
}

#[test]
fn a_false_hint_is_reported_and_left_out() {
    let outcome = prove(&format!(
        "{BROADCAST} invariant (p) {{ Phase[p] = Delivered }} invariant (p) {{ Link[p, p] = Arrived }}"
    ));
    assert_eq!((outcome.verdict, codes(&outcome)), (Verdict::Holds, vec!["unproved-invariant"]));
    assert!(outcome.diagnostics[0].message.contains("is false with 1 process,"));
}

#[test]
fn an_empty_proof_is_called_so() {
    let warnings = |text: &str| codes(&prove(&format!("type t = A | B | C array S[proc] : t {text}"))).join(" ");
    let model = "unsafe (p q) { S[p] = C && S[q] = A } transition go (p) requires { S[p] = A } { S[p] := B }";
    assert_eq!(warnings(&format!("init (p) {{ S[p] = B }} {model}")), "stuck never-enabled");
    assert_eq!(warnings(&format!("init (p) {{ S[p] = A && S[p] = B }} {model}")), "no-initial-state");
    assert_eq!(warnings(&format!("init (p) {{ S[p] = A }} {model}")), "vacuous");
    let crowd = "init (p) { S[p] = A } unsafe (p) { S[p] = C } transition rare (p q r s) { S[p] := B }";
    assert_eq!(warnings(crowd), "");
}

#[test]
fn without_a_verdict_it_says_how_far_it_got() {
    let counting =
        "var N : int array In[proc] : bool init (p) { N = 0 && In[p] = False } unsafe (p) { In[p] = True && N = 0 }
        transition join (p) requires { In[p] = False } { In[p] := True; N := N + 1 }
        transition leave (p) requires { In[p] = True } { In[p] := False; N := N - 1 }";
    let outcome = prove(counting);
    assert!(matches!(outcome.unfinished, Some(Unfinished::OutOfMethod(_))), "{outcome:?}");
    let remark = outcome.proof.unwrap().remarks.concat();
    let most = remark.strip_prefix("No instance with up to ").and_then(|rest| rest.split(' ').next()?.parse().ok());
    assert!(most >= Some(6), "{remark}");
}

#[test]
fn z3_is_needed_for_arithmetic_alone() {
    let options = Options { z3: Some("/nonexistent/z3".into()), ..Options::default() };
    let without_z3 = |text| throng_prove::prove(&read(text, None), &options, &control());
    assert_eq!(without_z3(DIRECTORY).verdict, Verdict::Holds);
    let outcome = without_z3(TICKET_LOCK);
    assert_eq!((outcome.verdict, codes(&outcome)), (Verdict::Error, vec!["no-solver"]));
}
