use super::*;

#[test]
fn unknown_names_get_suggestions() {
    assert_eq!(
        messages(read("Total == 1\nA == Totl\nB == Len(<<>>)\nC == @", "")),
        [
            "4: unknown name `Totl` (did you mean `Total`?)",
            "5: unknown name `Len` (add `Sequences` to EXTENDS)",
            "6: `@` has a meaning only in a new value of `EXCEPT`",
        ]
    );
}

#[test]
fn misused_names_are_errors() {
    for (body, code) in [
        ("A == 1 A == 2", "duplicate-name"),
        ("A == 1 B == \\E A \\in {} : TRUE", "duplicate-name"),
        ("A == B B == 1", "unknown-name"),
        ("A == A", "unknown-name"),
        ("A(n) == n B == A(1, 2)", "arity"),
        ("A(F(_)) == F(1) B == A(2)", "arity"),
        ("A == LAMBDA n : n", "arity"),
        ("RECURSIVE A(_)", "recursive"),
        ("A == [f |-> 1, f |-> 2]", "duplicate-field"),
        ("A == <<1>> B == A!2", "selector"),
    ] {
        assert_eq!(codes(read(body, "")), [code], "{body}");
    }
}

#[test]
fn recursion_and_operator_arguments_resolve() {
    let body = "RECURSIVE Even(_), Odd(_)
Even(n) == n = 0 \\/ Odd(n - 1)   Odd(n) == n # 0 /\\ Even(n - 1)
sum[n \\in Nat] == IF n = 0 THEN 0 ELSE n + sum[n - 1]
Again(F(_), n) == F(F(n))
Pass(G(_)) == LET Inner(H(_)) == Again(H, 1) IN Inner(G)
ASSUME <<Even(4), sum[4], Pass(LAMBDA n : 3 * n)>>";
    assert_eq!(assumed(accepted(read(body, ""))), ["<<TRUE, 10, 9>>"]);
}

#[test]
fn selectors_reach_parts() {
    let body = "Sum(n) == \\A p \\in {7}, q \\in {8} : part(q, p) :: LET Mix(k) == <<n, p, q, k>> IN {n + p, q}
List == /\\ 1 /\\ 2 /\\ 3
        /\\ [f |-> 4, g |-> 5]
Give(F(_, _, _)) == F(1, 2, 3)
ASSUME Sum(1)!2   ASSUME Sum(1)!(2, 5)!1!<<   ASSUME Sum(1)!part(2, 3)!Mix(4)   ASSUME Give(Sum!@!1!1)
ASSUME List!1!>>   ASSUME List!2!2";
    assert_eq!(assumed(accepted(read(body, ""))), ["{8}", "3", "<<1, 3, 2, 4>>", "3", "3", "5"]);
}

#[test]
fn a_module_must_be_named_like_its_file() {
    assert_eq!(
        messages(read_files(&[("M.tla", &*module("Ring", ""))], &Options::default())),
        ["1: the file `M.tla` holds a module named `Ring` (rename the file to `Ring.tla`, or the module to `M`)"]
    );
}

#[test]
fn missing_and_circular_imports_are_errors() {
    let missing = throng_tla::read_text(&module("M", "EXTENDS Sequence"), "");
    assert_eq!(messages(missing), ["2: cannot find module `Sequence` (did you mean `Sequences`?)"]);
    let files = [("M.tla", &*module("M", "EXTENDS N")), ("N.tla", &*module("N", "INSTANCE M"))];
    assert_eq!(messages(read_files(&files, &Options::default())), ["2: module `M` needs itself: M → N → M"]);
}

#[test]
fn local_definitions_stay_at_home() {
    let files =
        [("M.tla", &*module("M", "EXTENDS N  Own == Shown")), ("N.tla", &*module("N", "LOCAL Own == 1  Shown == Own"))];
    assert_eq!(body_of(&accepted(read_files(&files, &Options::default())), "Own"), "Shown");
}

#[test]
fn java_overrides_warn() {
    assert_eq!(
        codes(read_files(&[("M.tla", &*module("M", "")), ("M.java", "")], &Options::default())),
        ["java-override"]
    );
}

#[test]
fn strings_rank_by_configuration_then_identifiers_then_literals() {
    let body = "CONSTANT C\nASSUME {\"late\", \"early\", \"field\", \"given\"}\nA == [field |-> 1]";
    assert_eq!(assumed(accepted(read(body, "CONSTANT C = \"given\""))), [r#"{"given", "field", "late", "early"}"#]);
}

#[test]
fn an_expression_sees_its_module_and_the_standard_ones() {
    let files = [("M.tla", &*main_module("CONSTANT Unset\nLast == 5"))];
    let text = "Two == 1  Two == Two + 1  Len(<<Last>>) + Two";
    let (model, expr, diagnostics) =
        throng_tla::read_expression(text, Some("M.tla".as_ref()), &files, &Options::default());
    assert_eq!(diagnostics, []);
    let instance = throng_eval::Instance::new(model, Default::default()).unwrap();
    assert_eq!(instance.value(&expr.unwrap(), Default::default()).ok(), Some(throng_model::Value::Int(3)));
}

#[test]
fn a_second_declaration_of_the_same_kind_is_only_a_warning() {
    let (model, diagnostics) = read("CONSTANT N\nCONSTANT N\nASSUME N", "CONSTANT N = 1");
    assert!(matches!(&diagnostics[..], [only] if !only.is_error()), "{diagnostics:?}");
    assert_eq!(assumed(model), ["1"]);
    assert!(codes(read("CONSTANT N\nVARIABLE N", "")).contains(&"duplicate-name"));
    assert!(read("CONSTANT N\nVARIABLE N", "").1.iter().all(Diagnostic::is_error));
}

#[test]
fn two_extended_modules_may_declare_the_same_constant() {
    let (first, second) = (module("A", "CONSTANT N"), module("B", "CONSTANT N\nASSUME N"));
    let text = format!("{}\n{first}\n{second}", module("M", "EXTENDS A, B"));
    let (model, diagnostics) = throng_tla::read_text(&text, "CONSTANT N = 1");
    assert!(!diagnostics.iter().any(Diagnostic::is_error), "{diagnostics:?}");
    assert_eq!(assumed(model), ["1"]);
}
