//! What an evaluation error tells.

use throng_eval::At;

use crate::support::{Spec, evaluate, lines};

#[test]
fn an_error_has_its_expression_values_and_calls() {
    let spec = Spec::new(r"Item(s, i) == s[i + 1]  All(s) == \A k \in 1..2 : Item(s, k) > 0  Inv == All(<<5, 6>>)");
    let error = spec.0.truth(spec.body("Inv"), At::default()).unwrap_err().diagnostic;
    assert_eq!(spec.0.model().sources.text(error.span), "s[i + 1]");
    let expected =
        "3 is not in the domain of <<5, 6>>\nwhere s = <<5, 6>>, i = 2\nin `Item`\nwhere s = <<5, 6>>, k = 2\nin `All`";
    assert_eq!(lines(&error), expected);
}

#[test]
fn a_failed_assert_is_told_from_other_errors() {
    let failed = evaluate(r#"SelectSeq(<<1>>, LAMBDA n : Assert(n > 1, "too small"))"#).unwrap_err();
    assert_eq!((failed.assertion, failed.to_string().as_str()), (true, "assertion failed: too small"));
    assert!(!evaluate("Assert(1, 2)").unwrap_err().assertion);
}

#[test]
fn a_cancelled_instance_evaluates_nothing() {
    let spec = Spec::new("Two == 1 + 1");
    spec.0.cancel();
    assert_eq!(spec.0.value(spec.body("Two"), At::default()).unwrap_err().to_string(), "the evaluation was cancelled");
}

#[test]
fn a_loop_cannot_nest_values_without_bound() {
    let nest = || evaluate("EXTENDS FiniteSetsExt\nLen(FoldSet(LAMBDA n, inner : <<inner>>, <<>>, 1..4000000))");
    let error = std::thread::Builder::new().stack_size(256 << 20).spawn(nest).unwrap().join().unwrap().unwrap_err();
    assert!(error.to_string().contains("nested more than"), "{error}");
}
