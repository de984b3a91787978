//! Generated expressions: the lazy ways of evaluating agree with the plain one, and nothing panics.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::support::evaluate;

/// Fills `$a` and `$b` of a template with smaller expressions, and `$v` with a name that none of them binds.
fn grown(leaves: &'static [&'static str], templates: &'static [&'static str]) -> impl Strategy<Value = String> {
    select(leaves).prop_map(String::from).prop_recursive(3, 12, 2, move |inner| {
        (select(templates), inner.clone(), inner).prop_map(|(template, a, b)| {
            let name = format!("v{}", a.len() + b.len());
            format!("({})", template.replace("$v", &name).replace("$a", &a).replace("$b", &b))
        })
    })
}

fn numbers() -> impl Strategy<Value = String> {
    let templates = &[r"$a \cup $b", r"$a \cap $b", r"$a \ $b", r"{$v \in $a : $v + 1 \in $b}", r"UNION {$a, $b}"];
    grown(&["{}", "{1}", "(0..1)", "{2, 0}", "(2..1)"], templates)
}

fn anything() -> impl Strategy<Value = String> {
    let leaves = &["0", "2", "(-1)", "(2^62)", "TRUE", "\"s\"", "{}", "<<1>>", "Nat", "(1..2)", "[f |-> 1]"];
    let templates = &[
        "$a + $b",
        "$a * $b",
        r"$a \div $b",
        "$a ^ $b",
        "$a = $b",
        r"$a \in $b",
        r"$a \cup $b",
        r"$a \ $b",
        r"$a \cap $b",
        r"$a \X $b",
        "{$a, $b}",
        "<<$a, $b>>",
        "$a[$b]",
        "$a :> $b",
        "$a @@ $b",
        r"$a \o $b",
        "$a (+) $b",
        "[$a -> $b]",
        "SUBSET $a",
        "UNION $a",
        "DOMAIN $a",
        "Seq($a)",
        "Cardinality($a)",
        "SubSeq($a, $b, 2)",
        "[$a EXCEPT ![$b] = @]",
        r"[$v \in $a |-> $b]",
        r"{$v \in $a : $b}",
        r"CHOOSE $v \in $a : $b",
        "ToJson($a)",
        "RandomSubset($a, $b)",
    ];
    grown(leaves, templates)
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_test_by_structure_agrees_with_the_listed_set(
        set in numbers(),
        form in select(&["SUBSET $", "[1..2 -> $]", "[$ -> 0..1]", r"$ \X (0..1)", "[a : $, b : SUBSET $]"][..]),
    ) {
        let (all, some) = (form.replace('$', "(0..2)"), form.replace('$', &set));
        let listed = evaluate(&some).unwrap();
        let law = format!(r"\A e \in ({all}) \cup ({some}) : (e \in ({some})) = (\E m \in {listed} : m = e)");
        prop_assert_eq!(evaluate(&law).unwrap(), "TRUE");
        prop_assert_eq!(evaluate(&format!("Cardinality({some}) = Cardinality({listed})")).unwrap(), "TRUE");
    }

    #[test]
    fn any_expression_has_a_value_that_reads_back_or_an_error_with_a_place(text in anything()) {
        match evaluate(&text) {
            Ok(value) => prop_assert_eq!(evaluate(&value).unwrap(), value),
            Err(error) => prop_assert_ne!(error.diagnostic.span, throng_model::Span::NONE),
        }
    }
}
