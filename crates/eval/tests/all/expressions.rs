//! The values of constant expressions.

use crate::support::table;

#[test]
fn arithmetic_is_exact_or_an_error() {
    table(
        "",
        r"
        <<(-7) \div 2, 7 \div (-2), (-7) % 2, 2^62>> --> <<-4, -4, 1, 4611686018427387904>>
        <<(-1)^1000001, 1^4000000000, 0^5>> --> <<-1, 1, 0>>
        2^63 --> error: overflow
        3037000500 * 3037000500 --> error: overflow
        (-(2^62) * 2) \div (-1) --> error: overflow
        1 \div 0 --> error: division by zero
        1 % (-1) --> error: must be positive
        0^0 --> error: undefined
        1 + TRUE --> error: expected a number, but found TRUE",
    );
}

#[test]
fn values_of_different_kinds_cannot_be_compared() {
    table(
        r#"M == TLCModelValue("m")"#,
        r#"
        1 = "a" --> error: cannot compare 1 with "a"
        <<1, 2>> = <<1, "a">> --> error: 2 and "a" are of different kinds
        <<1, 2>> = <<2, "a">> --> FALSE
        {1, "a"} --> error: cannot compare
        {1} \cup {"a"} --> error: cannot compare
        <<>> \in {{}, {0}} --> error: cannot compare
        "a" \in Nat --> error: another kind
        <<M = 1, M \in Nat, M \in SUBSET {1}, M \in [a : {1}], {1, M}>> --> <<FALSE, FALSE, FALSE, FALSE, {m, 1}>>"#,
    );
}

#[test]
fn one_value_has_one_form() {
    table(
        "",
        r#"
        {<<7, 8>>, [i \in 1..2 |-> 6 + i], 2 :> 8 @@ 1 :> 7} --> {<<7, 8>>}
        {1..2, {2, 1}, (0..2) \ {0}} --> {{1, 2}}
        [{} -> {"a"}] = [{} -> Nat] --> TRUE
        [a |-> 1] = [k \in {"a"} |-> 1] --> TRUE
        ((1..2) :> 5)[{1, 2}] --> 5
        "a b" :> "\"" --> ("a b" :> "\"")"#,
    );
}

#[test]
fn sets_are_listed_in_order() {
    table(
        "",
        r"
        SUBSET (1..3) --> {{}, {1}, {2}, {3}, {1, 2}, {1, 3}, {2, 3}, {1, 2, 3}}
        [1..2 -> BOOLEAN] --> {<<FALSE, FALSE>>, <<FALSE, TRUE>>, <<TRUE, FALSE>>, <<TRUE, TRUE>>}
        [a : {1}, b : {}] --> {}
        Seq({}) --> {<<>>}
        CHOOSE s \in SUBSET (1..60) : Cardinality(s) = 2 --> {1, 2}
        CHOOSE <<a, b>> \in (1..3) \X (1..3) : a > b --> <<2, 1>>
        {a + b : <<a, b>> \in {<<1, 2>>, <<2, 1>>}} --> {3}
        CHOOSE n \in 1..3 : n > 3 --> error: no member of 1..3",
    );
}

#[test]
fn membership_builds_no_set() {
    table(
        r"Positive == {n \in Nat : n > 0}  Of(S) == [a : S, b : SUBSET S]  Rare == {f \in [1..40 -> 0..9] : f[1] = 1}",
        r"
        <<1 \in Positive, 0 \in Positive>> --> <<TRUE, FALSE>>
        [a |-> 1, b |-> {2, 3}] \in Of(Positive) --> TRUE
        <<<<1>>, <<0>>>> \in Seq(Seq(Positive)) --> FALSE
        [i \in 1..40 |-> 1] \in Rare --> TRUE
        <<1, 2>> \in UNION {[1..n -> Positive] : n \in 0..3} --> TRUE
        <<(-1..2) \cap Positive, Positive \cap (-1..2), (-1..2) \ Positive>> --> <<{1, 2}, {1, 2}, {-1, 0}>>
        LET S == (SUBSET (1..60)) \ {{}} IN <<{} \in S, {5} \in S, {{1}, {2}} \subseteq S>> --> <<FALSE, TRUE, TRUE>>
        3 \in [big |-> Positive].big --> TRUE
        1 \in {2} \ (CASE FALSE -> {}) --> FALSE
        1 \in {1, 1 \div 0} --> TRUE",
    );
}

#[test]
fn infinite_and_huge_sets_answer_only_what_is_certain() {
    table(
        "",
        r"
        <<Cardinality(SUBSET (1..40)), IsFiniteSet(Nat \ {1}), IsFiniteSet([1..99 -> 1..99])>> --> <<1099511627776, FALSE, TRUE>>
        <<Nat = Nat, Nat = Int, Nat = {}, Seq(1..2) = Seq({1, 2})>> --> <<TRUE, FALSE, FALSE, TRUE>>
        <<SUBSET (1..60) \subseteq SUBSET Nat, SUBSET (1..60) \subseteq SUBSET (1..59), Nat \subseteq Int>> --> <<TRUE, FALSE, TRUE>>
        Nat \cup {1} = Nat --> error: cannot compare
        Cardinality({Nat \cup {1}, Nat}) --> error: cannot compare
        IsFiniteSet(Nat \cap (Int \ Nat)) --> error: cannot tell
        Cardinality(SUBSET (1..70)) --> error: overflow
        \E n \in Nat : n > 1 --> error: infinite set Nat
        \E n : n > 1 --> error: without a set
        [n \in 1..100000000 |-> n] --> error: more than 16777216 members
        {s \in SUBSET (1..50) : 1 \in s} --> error: members to try",
    );
}

#[test]
fn functions_are_applied_point_by_point() {
    table(
        r"fib[n \in Nat] == IF n < 2 THEN n ELSE fib[n - 1] + fib[n - 2]  Twice(f, n) == f[f[n]]",
        r"
        fib[90] --> 2880067194370816120
        fib[-1] --> error: -1 is not in the domain
        Twice([n \in Int |-> n * n], 3) --> 81
        [a \in Nat |-> [b \in Nat |-> a - b]][5][3] --> 2
        [[n \in Nat |-> n] EXCEPT ![2] = @ + 5][2] --> 7
        [n \in {m \in Nat : m > 0} |-> n][0] --> error: not in the domain
        <<DOMAIN fib = Nat, [n \in 0..1 |-> 6 \div n][1]>> --> <<TRUE, 6>>
        LET f[n \in 1..3] == IF n - 1 \in DOMAIN f THEN 2 * f[n - 1] ELSE 1 IN f --> <<1, 2, 4>>
        LET f[n \in 0..60] == IF n < 2 THEN 1 ELSE Twice([k \in Int |-> k], f[n - 1] + f[n - 2]) IN f[60] --> 2504730781961
        LET c[n, k \in 0..60] == IF k \in {0, n} THEN 1 ELSE c[n - 1, k] + c[n - 1, k - 1] IN c[60, 30] --> 118264581564861424",
    );
}

#[test]
fn functions_of_functions_are_lazy_at_each_level() {
    table(
        r"Sum == [a \in Nat |-> [b \in Nat |-> a + b]]
            rows[i \in 0..3] == [j \in 0..2 |-> IF j > 0 THEN rows[i][j - 1] + 1 ELSE IF i = 0 THEN 0 ELSE rows[i - 1][2]]",
        r"
        <<rows[3][2], rows[1]>> --> <<8, (0 :> 2 @@ 1 :> 3 @@ 2 :> 4)>>
        <<[Sum EXCEPT ![1] = 9][1], [Sum EXCEPT ![1][2] = @ * 2][1][2], [Sum EXCEPT ![1][2] = 0][1][3]>> --> <<9, 6, 4>>
        [<<5>> EXCEPT ![1] = [n \in Int |-> @ + n], ![1][0] = 0][1][2] --> 7
        [Sum EXCEPT ![-1] = 0][-1] --> error: not in the domain
        LET f[n \in Nat] == f[n] + 1 IN f[0] --> error: at 0 depends on itself",
    );
}

#[test]
fn a_fault_deep_in_a_recursion_comes_up_without_endless_retries() {
    table(
        r"RECURSIVE Pair(_, _)  Pair(n, last) == IF n = 0 THEN <<last>> ELSE LET p == Pair(n - 1, last) IN <<p[1]>>
            nested[n \in Nat] == IF n = 0 THEN <<\E m \in Nat : m > 0>> ELSE <<nested[n - 1][1]>>",
        r"
        Pair(60, 1 \div 0) --> error: division by zero
        nested[60] --> error: infinite set",
    );
}

#[test]
fn except_updates_in_order() {
    table(
        "",
        r#"
        [<<1, 2>> EXCEPT ![1] = @ + 1, ![1] = @ * 5] --> <<10, 2>>
        [[a |-> <<1>>] EXCEPT !.a[1] = @ + 1, !.b = 1 \div 0] --> [a |-> <<2>>]
        [alpha |-> 1].alpah --> error: no field `alpah`"#,
    );
}

#[test]
fn arguments_are_evaluated_only_if_used_and_only_once() {
    table(
        r"First(a, b) == a  RECURSIVE Double(_, _)  Double(v, n) == IF n = 0 THEN v ELSE Double(v + v, n - 1)
            RECURSIVE Grow(_, _)  Grow(S, n) == IF n = 0 THEN S ELSE Grow(S \cup {m \in 0..50 : m - 1 \in S}, n - 1)
            Apply(F(_), v) == F(v)  Pass(F(_), v) == Apply(F, v)",
        r"
        First(1, 1 \div 0) --> 1
        Double(1, 60) --> 1152921504606846976
        Cardinality(Grow({0}, 40)) --> 41
        \E k \in {5} : Pass(LAMBDA v : v + k, 1) = 6 --> TRUE
        LET r == RandomElement(1..1000000) IN r = r --> TRUE",
    );
}

#[test]
fn deep_recursion_gives_an_answer_or_an_error() {
    table(
        r"RECURSIVE Sum(_), Loop(_), Sets(_)  Sum(n) == IF n = 0 THEN 0 ELSE n + Sum(n - 1)
            RECURSIVE Nest(_, _)  Nest(v, n) == IF n = 0 THEN <<v>> # v ELSE Len(v) < 2 /\ Nest(<<v>>, n - 1)
            Loop(n) == Loop(n)  Sets(n) == {n} \cup Sets(n + 1)",
        r"
        Sum(50000) --> 1250025000
        Nest(<<>>, 50000) --> TRUE
        Loop(1) --> error: levels deep
        0 \in Sets(1) --> error: levels deep
        LET f[n \in Nat] == f[n + 1] IN f[0] --> error: levels deep",
    );
}

#[test]
fn only_a_range_that_never_changes_is_kept() {
    table(
        r"Upto(n) == {m : m \in 1..n}",
        r"
        Cardinality({Cardinality({a : a \in Upto(n)}) : n \in 1..40}) --> 40
        Cardinality(UNION {{a : a \in {RandomElement(1..2)}} : n \in 1..400} \cup {a : a \in Upto(1)}) --> 2
        {Cardinality({a : a \in Upto(3)}) : n \in 1..40} --> {3}",
    );
}

#[test]
fn strings_are_sequences_for_four_operators() {
    table(
        "",
        r#"
        <<"ab" \o "c", Len("añb"), Tail("abc"), SubSeq("añbc", 2, 3), SubSeq("a", 2, 1)>> --> <<"abc", 3, "bc", "ñb", "">>
        "a" \o "b" = "ab" --> TRUE
        "a" \o <<1>> --> error: expected a string
        SubSeq(<<1>>, 1, 2) --> error: not within 1..1
        Head(<<>>) --> error: no Head"#,
    );
}

#[test]
fn an_update_needs_a_key_that_can_be_compared() {
    table(
        "",
        r#"[<<1>> EXCEPT ![2] = 3] --> <<1>>
           [<<1>> EXCEPT !.a = 3] --> error: different kinds
           [[a |-> 1] EXCEPT ![1] = 3] --> error: different kinds"#,
    );
}
