//! Constructs that the generator does not write. Each must be compiled, and agree with the reference evaluator.

use throng_compile::{Options, Tier};

use crate::agreement::compare;

fn assert_compiled(definitions: &str, states: usize) {
    let module = format!(
        "---- MODULE M ----\nEXTENDS Integers, Sequences, FiniteSets, TLC, Bags\nCONSTANTS a, b, nil\nVARIABLES x, y\n{definitions}\n===="
    );
    for tier in [Tier::Interpreted, Tier::Native] {
        let tally = compare(&module, Options { tier, ..Options::default() }, 500);
        assert_eq!(
            (tally.states, tally.errors, tally.referred),
            (states, 0, 0),
            "states, errors, referred in {tier:?}"
        );
    }
}

#[test]
fn composition() {
    assert_compiled(
        r"Init == x = 0 /\ y = 0
          Up == x' \in {(x + 1) % 4, x} /\ y' = x
          Swap == x' = y /\ y' = x
          Next == (Up \cdot Swap) \/ (Swap \cdot (Up \cdot Up))
          StepComposed == Up \cdot Swap",
        12,
    );
}

#[test]
fn an_action_passed_as_an_argument_keeps_its_bound_names() {
    assert_compiled(
        r"Init == x = 1 /\ y = 1
          Then(A) == \E p \in 1..x : A /\ y' = p
          Next == Then(\E q \in 1..(y + 1) : x' = 1 + (q % 3))",
        9,
    );
}

#[test]
fn mutual_recursion_over_the_state() {
    assert_compiled(
        r"RECURSIVE Even(_), Odd(_)
          Even(n) == IF n = 0 THEN y ELSE Odd(n - 1)
          Odd(n) == IF n = 0 THEN ~y ELSE Even(n - 1)
          Init == x = 0 /\ y = TRUE
          Next == x' = (x + 1) % 5 /\ y' = Even(x)
          StepPrimed == Even(x)' = Odd(x)",
        5,
    );
}

#[test]
fn recursion_with_an_operator_argument() {
    assert_compiled(
        r"RECURSIVE Reduce(_, _, _)
          Reduce(Op(_, _), S, total) == IF S = {} THEN total ELSE LET m == CHOOSE m \in S : TRUE IN Reduce(Op, S \ {m}, Op(m, total))
          Init == x = {} /\ y = 0
          Next == \E n \in 1..3 : x' = x \cup {n} /\ y' = Reduce(LAMBDA m, total : (total + m * Cardinality(x)) % 2, x, 0)",
        13,
    );
}

#[test]
fn enabled_with_a_partial_assignment_and_under_a_prime() {
    assert_compiled(
        r"Init == x \in 0..2 /\ y = 0
          Down == x > 0 /\ x' = x - 1
          Next == IF ENABLED Down THEN Down /\ y' = y ELSE x' = 2 /\ y' = 1 - y
          StepStillEnabled == (ENABLED Down)'",
        6,
    );
}

#[test]
fn wide_integers_and_computed_strings() {
    assert_compiled(
        r#"Init == x = 1 /\ y = "s"
           Next == x' = (IF x > 4000000000 THEN 1 ELSE x * 1000) /\ y' = IF x' = 1 THEN "s" ELSE y \o "t"
           HoldsOrder == x < 2000000000 \/ Len(y) > 4"#,
        5,
    );
}

#[test]
fn bags_and_functions_whose_domain_grows() {
    assert_compiled(
        r"Init == x = EmptyBag /\ y = <<>>
          Next == \E m \in {a, b} : /\ BagCardinality(x) < 2 /\ x' = x (+) SetToBag({m})
                                    /\ y' = (m :> BagOfAll(LAMBDA e : e = m, x)) @@ y",
        7,
    );
}

#[test]
fn functions_on_infinite_domains_are_applied_at_one_point() {
    assert_compiled(
        r"Init == x = 0 /\ y = 1
          factorial[n \in Nat] == IF n = 0 THEN 1 ELSE n * factorial[n - 1]
          Next == x' = [n \in Nat |-> (n + 1) % 6][x] /\ y' = factorial[x']
          HoldsType == <<x, y>> \in Nat \X {n \in Nat : n > 0}",
        6,
    );
}

#[test]
fn sampling_does_not_follow_a_value_that_doubles() {
    assert_compiled(r"Init == x = <<0>> /\ y = 0  Next == x' = x \o x /\ y' = y", 9);
}

#[test]
fn a_prime_raises_the_level() {
    let module = r#"---- MODULE M ----
        EXTENDS Integers, TLC
        CONSTANTS a, b, nil
        VARIABLE x
        Init == x = 0
        Next == x' = 1 - x
        StepLevel == TLCGet("level") + 1 = TLCGet("level")'
        ===="#;
    assert_eq!(compare(module, Options::default(), 10).errors, 0);
}

#[test]
fn a_row_of_independent_choices_is_not_multiplied_out() {
    let names: Vec<_> = (2..32).map(|divisor| format!("v{divisor}")).collect();
    let each = |part: &dyn Fn(&str) -> String| names.iter().map(|name| part(name)).collect::<String>();
    let (list, init) = (each(&|name| format!(", {name}")), each(&|name| format!(r" /\ {name} = <<0>>")));
    let step = each(&|name| format!(r" /\ (IF x % {} = 0 THEN {name}' = <<x>> ELSE UNCHANGED {name})", &name[1..]));
    assert_compiled(
        &format!(
            r"VARIABLES z{list}
              Init == x = 0 /\ y = 0 /\ z = 0{init}
              Move == x < 9 /\ x' = x + 1 /\ UNCHANGED <<y, z>>{step}
              Next == <<Move>>_<<x{list}>>
              HoldsEnabled == ENABLED Next"
        ),
        10,
    );
}

#[test]
fn hundreds_of_variables() {
    let all = |part: &dyn Fn(usize) -> String| (0..700).map(part).collect::<String>();
    let (list, init) = (all(&|at| format!(", v{at}")), all(&|at| format!(r" /\ v{at} = {}", at % 2)));
    let turn = all(&|at| format!(r" /\ v{at}' = v{}", (at + 1) % 700));
    let flip =
        all(&|at| if at % 233 == 0 { format!(r" /\ v{at}' = 1 - v{at}") } else { format!(r" /\ v{at}' = v{at}") });
    assert_compiled(
        &format!(
            r"VARIABLES z{list}
              Init == x = 0 /\ y = 0 /\ z = 0{init}
              Turn == x < 3 /\ x' = x + 1{turn} /\ y' = v699' + v0' /\ z' = z
              Flip == z = 0 /\ z' = 1{flip} /\ y' = v466' /\ x' = x
              Next == Turn \/ Flip
              HoldsEnabled == ENABLED <<Flip>>_<<x{list}>>
              StepTurn == Turn"
        ),
        14,
    );
}

#[test]
fn a_large_action_is_tested_for_many_numbers() {
    let steps: String = (0..300).map(|step| format!(r" \/ x + {step} = 3 * k - j")).collect();
    let questions = (0..80).map(|k| {
        format!(
            r"Holds{k} == \E d \in 0..x : (ENABLED Move({k}, {})) = (d = y)  Step{k} == (ENABLED Move({k}, 1))'  ",
            k % 7
        )
    });
    assert_compiled(
        &format!(
            r"Init == x = 0 /\ y = 0
              Move(k, j) == \E d \in 0..x : x' = d /\ y' = j /\ (x' + k) % 3 = y' % 4 /\ (FALSE{steps})
              Next == x' = (x + 1) % 3 /\ y' = (y + 1) % 2
              {}",
            questions.collect::<String>()
        ),
        6,
    );
}

#[test]
fn many_nested_choices() {
    let choices: String =
        (0..60).map(|level| format!(r"\E c{level} \in x..(x + {}) : ", u8::from(level == 30))).collect();
    assert_compiled(&format!(r"Init == x = 0 /\ y = 0  Next == {choices} x' = c30 % 7 /\ y' = c0 + c59"), 14);
}

#[test]
fn each_use_of_a_definition_has_its_effects() {
    assert_compiled(
        r"Count == TLCGet(1)
          RECURSIVE Bump(_)
          Bump(n) == n = 0 \/ (TLCSet(1, Count + 1) /\ Bump(n - 1))
          Init == x = 0 /\ y = 0
          Next == y' = y /\ x' = IF TLCSet(1, 0) /\ Count = 0 /\ Bump(2) /\ Bump(2) THEN Count ELSE 9",
        2,
    );
}
