//! What the front end accepts and refuses. What models mean is tested with the prover.

use throng_cubicle::{Cubicle, Options, read};
use throng_model::{Diagnostic, Model, Notation, Rational64, Value};

const HEAD: &str = "type t = A | B\nvar X : t\nvar N : int\nconst K : int\narray S[proc] : t\ninit (p) { S[p] = A }\n";

fn for_proof(text: &str) -> (Model, Vec<Diagnostic>) {
    read("m.cub", text, &Options { prove: true, ..Options::default() })
}

/// Each error as `place: message (help)`.
fn errors(text: &str, options: &Options) -> Vec<String> {
    let (model, diagnostics) = read("m.cub", text, options);
    let describe = |error: &Diagnostic| {
        let help = error.help.as_ref().map_or(String::new(), |help| format!(" ({help})"));
        format!("{}: {}{help}", model.sources.text(error.span), error.message)
    };
    diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).map(describe).collect()
}

#[test]
fn an_error_names_its_place_and_cause() {
    let cases = [
        ("unsafe { X = C }", "C: unknown name `C`"),
        ("unsafe { X = 1 }", "1: this has the type `int`, where `t` is needed"),
        ("unsafe { N + 0.5 = N }", "0.5: this has the type `real`, where `int` is needed"),
        ("unsafe { N-1 = 0 }", "-1: expected an operator, found `-1` (a minus that touches"),
        ("unsafe { X }", "}: expected a comparison such as `=`, found `}`"),
        ("unsafe { S[X] = A }", "X: expected a process variable"),
        ("unsafe { S = A }", "S: `S` takes one index"),
        ("unsafe { S[#1] = A }", "#1: a process has a number only under `number_procs`"),
        ("unsafe { N = 99999999999999999999 }", "99999999999999999999: this number does not fit"),
        ("unsafe (p, q) { true }", ",: expected a parameter or `)`, found `,` (separate"),
        ("unsafe (p p) { true }", "p: `p` is declared twice"),
        ("unsafe (p) { p + 1 = p }", "p: the type `proc` has no arithmetic"),
        ("init { true }", "init: a second `init`"),
        ("var A : bool", "A: `A` is declared twice"),
        ("var Y : boo\nunsafe { Y = True }", "boo: unknown type `boo` (did you mean `bool`?)"),
        ("transition t () { K := 1 }", "K: `K` is a constant"),
        ("transition t () { K := case | _ : 1 }", "K: `K` is a constant"),
        ("transition t () { X := B; X := ? }", "X: `X` is assigned twice"),
        ("transition t (p) { S[p] := ? }", "S[p]: a cell of an array cannot be given any value"),
        ("transition t (p) { S[p] := case | _ : A }", "p: `case` assigns every cell"),
        ("transition t () { S[j] := A }", "j: unknown process variable `j`"),
        ("predicate f() { f() }\nunsafe { f() }", "f: unknown predicate `f`"),
        ("predicate f(a) { S[a] = A }\nunsafe { f(X) }", "a: here `a` is not a process variable"),
        ("transtion t () { }", "transtion: expected a declaration, found `transtion` (did you mean `transition`?)"),
        ("(* (* *)", "(*: this comment is never closed"),
        ("unsafe { X = é }", "é: unexpected character `é`"),
    ];
    for (text, expected) in cases {
        let found = errors(&format!("{HEAD}{text}"), &Options::default());
        assert!(found.len() == 1 && found[0].starts_with(expected), "{text}\n{found:?}");
    }
    assert_eq!(errors("", &Options::default()), [": the model has no `init`"]);
}

#[test]
fn one_run_reports_many_errors() {
    assert_eq!(errors(&format!("{HEAD}unsafe {{ X = }} transition t ( {{ }} unsafe {{"), &Options::default()).len(), 3);
    assert_eq!(
        errors(&format!("{HEAD}transition t () requires {{ Y = A }} {{ Z := A }}"), &Options::default()).len(),
        2
    );
}

#[test]
fn options_that_do_not_fit_are_refused() {
    let text = "number_procs 2 var X : proc const K : int init { X = #2 } unsafe { K = 0 }";
    let refusal = |options: Options| errors(text, &options).concat();
    for procs in [1, 3] {
        assert!(refusal(Options { procs: Some(procs), ..Options::default() }).contains("from 2 to 2"));
    }
    assert!(
        refusal(Options { set: vec![("X".into(), "#1".into())], ..Options::default() }).contains("no constant `X`")
    );
    assert!(refusal(Options { set: vec![("K".into(), "True".into())], ..Options::default() }).contains("`bool`"));
    assert!(refusal(Options { properties: vec!["unsafe2".into()], ..Options::default() }).contains("no property"));
}

#[test]
fn huge_formulas_are_refused() {
    let doubling = (1..40).map(|n| format!("predicate p{n}() {{ p{0}() && p{0}() }}\n", n - 1)).collect::<String>();
    let chain = (1..2000).map(|n| format!("predicate p{n}() {{ p{}() }}\n", n - 1)).collect::<String>();
    let sums = (1..40).map(|n| format!("predicate p{n}(a) {{ p{}(a + a) }}\n", n - 1)).collect::<String>();
    for text in [
        format!("unsafe {{ {} }}", "(".repeat(100_000)),
        format!("unsafe {{ {} true }}", "not ".repeat(100_000)),
        format!("unsafe {{ {} true }}", "true => ".repeat(100_000)),
        format!("predicate p0() {{ true }} {doubling} unsafe {{ p39() }}"),
        format!("predicate p0() {{ true }} {chain} unsafe {{ p1999() }}"),
        format!("predicate p0(a) {{ a = 0 }} {sums} unsafe {{ p39(N) }}"),
    ] {
        assert_eq!(errors(&format!("{HEAD}{text}"), &Options::default()).len(), 1);
    }
}

#[test]
fn every_prefix_of_a_model_is_read_without_a_panic() {
    let text = include_str!("../../../../examples/directory/directory.cub");
    let is_usable = |end| for_proof(&text[..end]).1.iter().all(|message| !message.is_error());
    let usable = Vec::from_iter((0..=text.len()).map(is_usable));
    assert!(!usable[0] && usable[text.len()]);
}

fn printed(text: &str) -> String {
    let (model, diagnostics) = for_proof(text);
    assert_eq!(diagnostics, []);
    Cubicle.formula(&model, &model.properties[0].expr)
}

#[test]
fn operators_bind_as_in_cubicle() {
    let cases = [
        ("not X = A && N = 1 || N = 2 => N = 3 => N = 4", "((X <> A && N = 1) || N = 2) => (N = 3 => N = 4)"),
        ("if X = A then N = 1 else N = 2 && N = 3", "(if X = A then N = 1 else N = 2) && N = 3"),
        ("N = 0 && forall q. S[q] = A || N - -1 = - 2 * K", "N = 0 && (forall q. S[q] = A || N - -1 = - 2 * K)"),
    ];
    for (written, meant) in cases {
        assert_eq!(printed(&format!("{HEAD}unsafe (p r) {{ {written} }}")), format!("invariant (p r) {{ {meant} }}"));
    }
}

#[test]
fn the_way_a_file_is_saved_does_not_matter() {
    let text = format!("{HEAD}unsafe (p) {{ S[p] = B }}");
    assert_eq!(printed(&format!("\u{feff}(* é (* \u{fffd} *) *){}", text.replace('\n', "\r\n\t"))), printed(&text));
}

#[test]
fn reals_are_printed_as_literals_where_they_can_be() {
    let text = |numerator, denominator| Cubicle.value(&Value::Real(Rational64::new(numerator, denominator).into()));
    assert_eq!([text(2, 1), text(-1, 40), text(1, 3)], ["2.0", "-0.025", "1/3"]);
}
