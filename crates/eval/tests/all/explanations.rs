//! Why a formula is false, and why a state is a deadlock.

use throng_eval::At;

use crate::support::{Spec, lines};

fn explain(definitions: &str) -> Vec<String> {
    let spec = Spec::new(definitions);
    spec.0.explain(spec.body("Inv"), At::state(&spec.initial()[0])).iter().map(lines).collect()
}

#[test]
fn a_false_invariant_shows_the_conjunct_its_names_and_its_values() {
    let definitions = r"Init == x = <<9, 0, 1>> /\ y = 0
        Agree == \A p, q \in 1..3 : p < q /\ x[p] # 9 => x[p] = x[q]
        Inv == y = 0 /\ Agree";
    assert_eq!(
        explain(definitions),
        ["`x[p] = x[q]` is false\n`x[p]` is 0\n`x[q]` is 1\nwhere p = 2, q = 3\nin `Agree`"]
    );
}

#[test]
fn negations_and_disjunctions_show_every_part() {
    assert_eq!(explain(r"Inv == ~(x = 0 /\ y < 1)"), ["`x = 0` is true\n`x` is 0", "`y < 1` is true\n`y` is 0"]);
    assert_eq!(explain(r"Inv == x # 0 \/ y > 1"), ["`x # 0` is false\n`x` is 0", "`y > 1` is false\n`y` is 0"]);
    assert!(explain("Inv == x = 0").is_empty());
}

#[test]
fn a_large_value_shows_the_part_that_is_wrong() {
    let last = |invariant| {
        let reasons = explain(&format!(r"Init == x = <<[n |-> {{1}}], [n |-> {{7}}]>> /\ y = 0  Inv == {invariant}"));
        reasons[0].lines().last().unwrap().to_owned()
    };
    assert_eq!(last(r"x \in [1..2 -> [n : SUBSET (0..3)]]"), "`x[2].n` contains 7, which is not in 0..3");
    assert_eq!(last(r"x \in [1..3 -> Nat]"), "the domain of `x` is {1, 2}, not {1, 2, 3}");
    assert_eq!(last(r"x = [i \in 1..2 |-> [n |-> {1}]]"), "at `[2].n`, only the left side contains 7");
}

#[test]
fn a_deadlock_shows_what_blocks_each_action() {
    let spec = Spec::new(
        r"Take(p) == p > 0 /\ x = p /\ UNCHANGED <<x, y>>
        Pick == x' \in 1..y /\ y' = y
        Next == Pick \/ \E p \in 1..9 : Take(p)",
    );
    let mut reasons: Vec<_> =
        spec.0.explain_deadlock(spec.next(), At::state(&spec.initial()[0])).iter().map(lines).collect();
    reasons.sort();
    let expected = [
        "`Pick` is blocked: `x' \\in 1..y` is false\n`1..y` is {}",
        "`Take(1)` is blocked: `x = p` is false\n`x` is 0\nwhere p = 1\nthe same conjunct blocks `Take(2)`, `Take(3)`, more",
    ];
    assert_eq!(reasons, expected);
}

#[test]
fn explaining_repeats_no_effect() {
    let spec = Spec::new(r"Inv == TLCSet(1, 5) /\ x = 1  Register == TLCGetOrDefault(1, 0)");
    assert_eq!(spec.0.explain(spec.body("Inv"), At::state(&spec.initial()[0])).len(), 1);
    assert_eq!(spec.0.value(spec.body("Register"), At::default()).unwrap().to_string(), "0");
}
