use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const VALID: &str = "CONSTANTS N , F ( _ ) \n VARIABLE x \n ---- MODULE In ---- \n CONSTANT K \n Get == K \n ==== \n \
I ( k ) == INSTANCE In WITH K <- k \n RECURSIVE R ( _ ) \n R ( n ) == IF n = 0 THEN 1 ELSE R ( n - 1 ) \n \
g [ n \\in Nat ] == LET h ( G ( _ ) ) == G ( n ) J == INSTANCE In WITH K <- n IN h ( LAMBDA m : J ! Get ) \n \
Init == /\\ x = [ a |-> { p \\in 1 .. N : l ( p ) :: p > 1 } ] \n A ( q ) == x' = [ x EXCEPT ! . a = @ ] \n \
Next == \\E q \\in { I ( 1 ) ! Get } : A ( q ) \\/ CASE Init ! 1 ! l ( 2 ) -> A ( 1 ) [] OTHER -> UNCHANGED x \n \
Spec == Init /\\ [] [ Next ]_ x /\\ WF_ x ( Next ) \n THEOREM T == Spec => <> TRUE \n <1>1. TRUE OBVIOUS \n <1> QED BY DEF R";
const VALID_CONFIG: &str = "CONSTANTS N = { 1 , a , \"s\" } F <- R Get <- [ In ] N R ( 1 ) = 2 SPECIFICATION Spec INVARIANT Init PROPERTY Spec";

/// The words of `text`, after some were dropped, or replaced by others of them.
fn mutated(text: &'static str) -> impl Strategy<Value = String> {
    let words: Vec<_> = text.split(' ').collect();
    let replacement = prop_oneof![Just(""), prop::sample::select(words.clone())];
    prop::collection::vec((0..words.len(), replacement), 0..4).prop_map(move |edits| {
        let mut words = words.clone();
        edits.into_iter().for_each(|(at, word)| words[at] = word);
        words.join(" ")
    })
}

/// Reads the texts, and requires every message to point into them.
fn survive(body: &str, config: &str) {
    let (model, diagnostics) = read(body, config);
    for span in diagnostics.iter().map(|diagnostic| diagnostic.span) {
        assert!(
            model
                .sources
                .get(span)
                .is_none_or(|source| source.text.get(span.start as usize..span.end as usize).is_some())
        );
    }
    for definition in &model.definitions {
        assert!(!Tla.formula(&model, &definition.body).is_empty());
    }
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_module_is_no_crash(body in mutated(VALID)) {
        survive(&body, VALID_CONFIG);
    }

    #[test]
    fn a_damaged_configuration_is_no_crash(config in mutated(VALID_CONFIG)) {
        survive(VALID, &config);
    }

    #[test]
    fn a_damaged_algorithm_is_no_crash(algorithm in prop_oneof![mutated(pluscal::DEPOT), mutated(pluscal::WALK)]) {
        survive(&pluscal::translated(&algorithm, "0"), "");
    }

    #[test]
    fn noise_is_no_crash(noise in r#"[a-cW_0-2 \n\t(){}\[\]<>"\\/*=!@:.,'|∈é-]{0,40}"#) {
        survive(&format!("A == {noise}"), &noise);
    }
}

#[test]
fn the_undamaged_texts_are_valid() {
    accepted(read(VALID, VALID_CONFIG));
}

#[test]
fn nesting_is_limited() {
    let nested = |open: &str, close: &str, depth| format!("A == {}1{}", open.repeat(depth), close.repeat(depth));
    for (open, close) in [("(", ")"), ("{", "}"), ("-(", ")"), ("", " + 1"), ("", "[1]"), ("IF TRUE THEN 1 ELSE ", "")]
    {
        accepted(read(&nested(open, close, 900), ""));
        assert_eq!(codes(read(&nested(open, close, 50_000), "")), ["too-deep"], "{open}{close}");
    }
    accepted(read(&nested("", " /\\ TRUE", 50_000), ""));
    assert_eq!(codes(read("CONSTANT C", &format!("CONSTANT C = {}", "{".repeat(50_000))))[0], "config-syntax");
}
