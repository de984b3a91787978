//! What the language means, first of all where Cubicle itself gets it wrong.

use super::{check, failure, prove};

const SAFE: Option<(u32, usize)> = None;

/// Each model comes with the processes and steps of its smallest counterexample.
fn expect(cases: &[(&str, Option<(u32, usize)>)]) {
    for (text, expected) in cases {
        let text = format!("type t = A | B | C\n{text}");
        let outcome = prove(&text);
        assert_eq!(outcome.unfinished, None, "{text}");
        assert_eq!(failure(&outcome), *expected, "{text}");
    }
}

#[test]
fn what_cubicle_wrongly_calls_safe() {
    expect(&[
        ("var X : t var Y : t init { X = B && Y = B } unsafe { not (if X = A then Y = A else Y = C) }", Some((0, 0))),
        (
            "var N : int var M : int init { N = 5 && M = 0 } unsafe { M = 5 && N - M = 0 } transition set () { M := 5 }",
            Some((0, 1)),
        ),
        ("var X : t const K : t init { X = A } unsafe { X = B } transition copy () { X := K }", Some((0, 1))),
        ("number_procs 2 array S[proc] : t init { S[#1] = A && S[#2] = B } unsafe { S[#2] = B }", Some((2, 0))),
        ("var X : t init { X = A } invariant { X = B } unsafe { X = B } transition go () { X := B }", Some((0, 1))),
    ]);
}

#[test]
fn what_cubicle_wrongly_calls_unsafe() {
    expect(&[
        ("var X : t var Y : t init { X = B && Y = C } unsafe { not (if X = A then Y = A else Y = C) }", SAFE),
        (
            "var X : t array S[proc] : t init (z) { (X = A && S[z] = A) || (X = B && S[z] = B) }
             unsafe (p q) { S[p] = A && S[q] = B } unsafe { X = C }",
            SAFE,
        ),
        ("var X : bool var Y : bool var Z : bool init { true } unsafe { X <> Y && Y <> Z && X <> Z }", SAFE),
        ("number_procs 2 array S[proc] : t init (z) { S[z] = A } unsafe { S[#1] = B } unsafe { #1 = #2 }", SAFE),
    ]);
}

#[test]
fn a_universal_guard_covers_every_process() {
    let lock = "var Held : bool var Error : bool array Has[proc] : bool
        init (p) { Held = False && Error = False && Has[p] = False } unsafe { Error = True }
        transition take (p) requires { Held = False } { Held := True; Has[p] := True }
        transition give (p) requires { Has[p] = True } { Held := False; Has[p] := False }";
    expect(&[
        (
            &format!(
                "{lock} transition lost () requires {{ Held = True && forall j. Has[j] = False }} {{ Error := True }}"
            ),
            SAFE,
        ),
        (
            &format!(
                "{lock} transition lost (p) requires {{ Held = True && forall_other j. Has[j] = False }} {{ Error := True }}"
            ),
            Some((1, 2)),
        ),
        // The first run that overlooks a process is impossible, and must not hide the real one.
        (
            &format!(
                "{lock} transition lost () requires {{ Held = True && forall j. Has[j] = False }} {{ Error := True }}
                 transition drop (p q r) requires {{ Has[p] = True }} {{ Has[p] := False }}"
            ),
            Some((3, 3)),
        ),
        (
            "var X : t init { X = A } unsafe { X = B } transition t () requires { forall j. false } { X := B }",
            Some((0, 1)),
        ),
    ]);
}

#[test]
fn quantifiers_and_predicates() {
    let marks = "var X : t array S[proc] : t init (p) { X = A && S[p] = A } transition mark (p) { S[p] := B }";
    expect(&[
        (&format!("{marks} unsafe (p) {{ exists q <> r. S[q] = B && S[r] = B }}"), Some((3, 2))),
        (&format!("{marks} unsafe {{ not (forall q. S[q] <> C) }}"), SAFE),
        (
            &format!(
                "{marks} unsafe {{ X = B }} transition t (p) requires {{ X = C || exists_other q. S[q] = B }} {{ X := B }}"
            ),
            Some((2, 2)),
        ),
        // The predicate's `q` does not capture the argument.
        (
            &format!(
                "{marks} predicate differs(a) {{ exists q. S[q] <> S[a] }} unsafe (q) {{ S[q] = A && differs(q) }}"
            ),
            Some((2, 1)),
        ),
        ("array M[proc, proc] : t init (p q) { M[p, q] = A } unsafe (p) { M[p, p] <> A }", SAFE),
    ]);
}

#[test]
fn values_outside_the_processes() {
    expect(&[
        ("var H : proc init (p) { H <> p } unsafe (p) { H = p }", SAFE),
        (
            "var H : proc var G : proc init (p) { H <> p && G = H } unsafe (p) { G <> H && G <> p } transition t () { G := ? }",
            Some((1, 1)),
        ),
        ("var H : proc init (p) { H <> p } unsafe (p q) { p < H && H < q }", Some((2, 0))),
        ("type d var U : d var V : d var W : d init { true } unsafe { U < V && V < W }", Some((0, 0))),
    ]);
}

#[test]
fn orders_are_arbitrary_but_total() {
    expect(&[
        ("var X : t init { X = A } unsafe { B < X && C < B }", Some((0, 0))),
        ("var X : t init { true } unsafe { A < X && X < B && B < A }", SAFE),
        ("number_procs 2 var X : t init { true } unsafe { #2 < #1 }", Some((2, 0))),
        ("number_procs 2 var X : t init { true } unsafe (p q r) { true }", SAFE),
        ("number_procs 12 array S[proc] : t init (p) { S[p] = A } unsafe (p q r) { S[p] = B }", SAFE),
        ("var X : t init { true } unsafe (p q r) { p < q && q < r && r <= p }", SAFE),
    ]);
}

#[test]
fn updates() {
    expect(&[
        ("var X : t var Y : t init { X = A && Y = B } unsafe { X = Y } transition swap () { X := Y; Y := X }", SAFE),
        ("var X : t init { X = A } unsafe { X = C } transition t () { X := case | X = A : B }", SAFE),
        (
            "var X : t var Y : t init { X = A && Y = B } unsafe { X = B } transition t () { let v = Y in X := v }",
            Some((0, 1)),
        ),
        ("var N : int init { N = 0 } unsafe { 1000 < N && N < 1002 } transition t () { N := ? }", Some((0, 1))),
        ("var N : int const K : int init { N = 0 && 0 < K } unsafe { N < 0 } transition t () { N := N + 2 * K }", SAFE),
        ("var R : real init { R = 0.0 } unsafe { 0.25 < R && R < 0.5 } transition t () { R := ? }", Some((0, 1))),
        (
            "var N : int var M : int init { N = 0 && M = 0 } unsafe { 3 * N = M + 1 && 2 * N = M - 6 }
             transition n () { N := ? } transition m () { M := ? }",
            Some((0, 2)),
        ),
        ("var N : int init { N = 0 } unsafe { N = 5000000000 } transition t () { N := N + 2500000000 }", Some((0, 2))),
    ]);
}

#[test]
fn an_instance_has_one_outside_value_and_as_many_abstract_ones_as_processes() {
    let outcome =
        check("type d var P : proc var D : d array S[proc] : bool init (p) { S[p] = False } unsafe { false }", 3);
    assert_eq!(outcome.statistics.unwrap().distinct, 4 * 3);
}
