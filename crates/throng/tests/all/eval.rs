//! `throng eval`.

use std::fs::File;

use crate::sandbox::{Sandbox, finish};

#[test]
fn an_expression_prints_its_value() {
    let finished = Sandbox::new().run("eval -1..1");
    assert_eq!((finished.status, finished.out.as_str()), (0, "{-1, 0, 1}\n"));
    assert_eq!(Sandbox::new().json("eval 2^40")["value"], "1099511627776");
}

#[test]
fn an_error_shows_its_place_and_prints_no_value() {
    let finished = Sandbox::new().run("eval 1+Head(<<>>)");
    assert_eq!((finished.status, finished.out.as_str()), (2, ""));
    assert!(finished.err.contains("has no Head") && finished.err.contains("<expression>:1:3"), "{}", finished.err);
}

#[test]
fn a_module_brings_its_definitions_and_constants() {
    let module = "---- MODULE K ----\nEXTENDS Naturals\nCONSTANT N\nTwice == 2 * N\n====";
    let sandbox = Sandbox::new().with("K.tla", module).with("K.cfg", "CONSTANT N = 3");
    assert_eq!(sandbox.run("eval --in K.tla Twice").out, "6\n");
    assert_eq!(sandbox.run("eval Twice --in K --set N=5").out, "10\n");
}

#[test]
fn the_prompt_keeps_definitions_joins_lines_and_goes_on_after_an_error() {
    let input = "A == 5\n-3\nB == Nope\nRECURSIVE F(_)\nF(n) == IF n = 0 THEN A\nELSE F(n - 1)\n\nF(3) +\n1\nA == 7\nA";
    let sandbox = Sandbox::new().with("input", input);
    let finished = finish(sandbox.command("eval").stdin(File::open(sandbox.path("input")).unwrap()));
    assert_eq!((finished.status, finished.out.as_str()), (2, "-3\n6\n7\n"), "{}", finished.err);
    assert!(finished.err.contains("`Nope`"));
}
