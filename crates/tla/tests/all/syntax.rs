use super::*;

const PRELUDE: &str = "CONSTANTS a, b, c, S, F(_, _) VARIABLES x, y\n";

/// How the expression is understood. It starts in the first column.
fn understood(expression: &str) -> String {
    let (model, diagnostics) = read(&format!("{PRELUDE}It ==\n{expression}"), "");
    assert!(diagnostics.iter().all(|found| found.code.starts_with("config")), "{expression}: {diagnostics:?}");
    body_of(&model, "It")
}

fn assert_understood(cases: &[(&str, &str)]) {
    for (written, meant) in cases {
        assert_eq!(understood(written), *meant, "{written}");
        assert_eq!(understood(meant), *meant, "what is printed reads back");
    }
}

#[test]
fn operators_group_by_their_ranges() {
    assert_understood(&[
        ("(a + (b * c))", "a + b * c"),
        ("(a + b) * c", "(a + b) * c"),
        ("a - b - c", "a - b - c"),
        ("a - (b - c)", "a - (b - c)"),
        ("-a * b + c", "-(a * b) + c"),
        ("~a = b /\\ c", "a # b /\\ c"),
        ("SUBSET S \\cup S", "SUBSET S \\cup S"),
        ("x[a].f' + 1", "x[a].f' + 1"),
        ("(S \\X S) \\X S \\times S", "(S \\X S) \\X S \\X S"),
        ("a + IF b THEN 1 ELSE 2 + 3", "a + (IF b THEN 1 ELSE 2 + 3)"),
        ("-(a, b) + -(c)", "a - b + -c"),
        ("+(a, b)", "a + b"),
    ]);
}

#[test]
fn overlapping_ranges_need_parentheses() {
    for expression in ["a /\\ b \\/ c", "a = b = c", "a % b + c", "S \\cup S \\cap S", "a => b => c"] {
        assert_eq!(codes(read(&format!("{PRELUDE}It == {expression}"), "")), ["precedence"], "{expression}");
    }
}

#[test]
fn columns_delimit_bulleted_lists() {
    assert_understood(&[
        ("/\\ \\/ a\n   \\/ b\n/\\ c", "(a \\/ b) /\\ c"),
        ("/\\ a\n/\\ b\n=> c", "a /\\ b => c"),
        ("/\\ a\n/\\ b\n   => c", "a /\\ (b => c)"),
        ("/\\ \\E p \\in S : p\n/\\ b", "(\\E p \\in S : p) /\\ b"),
        ("/\\ a\n/\\ b\n\\/ c", "(a /\\ b) \\/ c"),
        ("\t\\/ a /\\ b\n        \\/ c", "(a /\\ b) \\/ c"),
        ("(*é*) ∨ a ∧ b\r\n      \\/ c", "(a /\\ b) \\/ c"),
    ]);
}

#[test]
fn brackets_are_told_apart() {
    assert_understood(&[
        ("{a \\in S}", "{a \\in S}"),
        ("{<<p, q>> \\in S : p \\in q}", "{<<p, q>> \\in S : p \\in q}"),
        ("{(a \\in p) : p, q \\in S}", "{(a \\in p) : p, q \\in S}"),
        ("[p, q \\in S, <<r, s>> \\in S |-> p]", "[p, q \\in S, <<r, s>> \\in S |-> p]"),
        ("[x \\in S]_<<x, y>>", "[x \\in S]_<<x, y>>"),
        ("[IF |-> 1, g |-> [h : S]]", "[IF |-> 1, g |-> [h : S]]"),
        ("[x EXCEPT !.f[a, b] = @ + 1, ![c] = 0]", "[x EXCEPT !.f[a, b] = @ + 1, ![c] = 0]"),
        ("WF_x(x' = a) /\\ SF_<<x, y>>(<<y' = b>>_y)", "WF_x(x' = a) /\\ SF_<<x, y>>(<<y' = b>>_y)"),
        ("CASE a -> 1 [] b -> 2 [] OTHER -> 3", "CASE a -> 1 [] b -> 2 [] OTHER -> 3"),
    ]);
}

#[test]
fn other_spellings_mean_the_same() {
    assert_understood(&[
        ("∀ p ∈ ℕ : ¬(p ≤ a) ⇒ ⟨p⟩ ≠ [q ∈ S ↦ q]", "\\A p \\in Nat : ~(p <= a) => <<p>> # [q \\in S |-> q]"),
        ("a \\land \\lnot b", "a /\\ ~b"),
        ("<<\\b101, \\o17, \\hFF>>", "<<5, 15, 255>>"),
        (r#""tab\t \"q\" \*""#, r#""tab\t \"q\" \\*""#),
        ("lbl :: a + other :: b", "a + b"),
    ]);
}

#[test]
fn printed_bound_names_never_shadow() {
    let model = accepted(read("Early == LET RECURSIVE f(_) f(n) == f(n) IN \\A n \\in {} : f(n)\nn == 1", ""));
    assert_eq!(body_of(&model, "Early"), "LET RECURSIVE f(_) f(n1) == f(n1) IN \\A n1 \\in {} : f(n1)");
}

#[test]
fn operator_symbols_can_be_defined_passed_and_qualified() {
    let body = "---- MODULE Inner ----\na !! b == <<a, b>>\n====\nI == INSTANCE Inner\na ^+ == a + 1
Twice(_ ** _, n) == n ** n\nASSUME <<I!!!(1, 2), 1^+, Twice(+, 4), Twice(-, 4), ^+(5)!2>>";
    assert_eq!(assumed(accepted(read(body, ""))), ["<<<<1, 2>>, 2, 8, 0, 1>>"]);
}

#[test]
fn proofs_are_skipped() {
    let body = "THEOREM Easy == ASSUME NEW n \\in Nat, NEW P(_) PROVE n >= 0
<1> DEFINE double(k) == 2 * k  triple == 3
<1>1. CASE /\\ n = 0
           /\\ TRUE
  <2>a. PICK m \\in Nat : m = n OBVIOUS
  <2> QED BY <2>a, Unknown!1 DEF double, +
<1>2. SUFFICES ASSUME n > 0 PROVE n > 0 PROOF OMITTED
<1>. QED BY ONLY <1>1, <1>2
USE DEF After
After == 7";
    assert_eq!(body_of(&accepted(read(body, "")), "After"), "7");
    assert_eq!(codes(read("THEOREM TRUE\n<1>1. TRUE\nAfter == 7", "")), ["syntax"]);
}

#[test]
fn text_around_modules_is_ignored() {
    let text = format!("notes (* \" \n{}\n? (* \n{}", module("M", "EXTENDS Later\nA == B"), module("Later", "B == 1"));
    assert_eq!(body_of(&accepted(throng_tla::read_text(&text, "")), "A"), "B");
}

#[test]
fn a_run_reports_each_faulty_definition() {
    assert_eq!(
        messages(read("A == (1 +\nB == [a |-> ]\nC == A + B + Nta\nD == /\\ (1\n  )", "")),
        [
            "4: expected `)`, found `==` (either the definition before this one is unfinished, or `=` was meant)",
            "4: expected an expression, found `]`",
            "5: unknown name `Nta` (did you mean `Nat`?)",
            "7: expected `)`, found `)` (all of a list item must stand to the right of its `/\\` or `\\/`)",
        ]
    );
}

#[test]
fn broken_tokens_are_explained() {
    let first = |body| messages(read(body, "")).remove(0);
    assert_eq!(first("A == \"open"), "3: this string has no closing `\"` on its line");
    assert_eq!(first("(* (* nested *)"), "3: this comment has no closing `*)`");
    assert_eq!(first("A == 9223372036854775808"), "3: this number does not fit in 64 bits");
    assert_eq!(first("A == \"caf\u{FFFD}\""), "3: these bytes are not UTF-8; save the file in that encoding");
    assert_eq!(first("A(n) == n != 1"), "3: TLA+ has no `!=` (write `#` or `/=`)");
    assert_eq!(first("A = 1"), "3: expected `==`, found `=` (a definition takes two equals signs)");
    accepted(read("\\* caf\u{FFFD}", ""));
}
