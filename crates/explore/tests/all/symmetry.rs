//! A reduction changes what is stored and nothing else.

use fastrand::Rng;
use throng_explore::Options;
use throng_model::{Outcome, Verdict};

use crate::{check, check_with, counts, workers};

/// Steps of a process `p` with a partner `q`, on each kind of value. The second list tells processes apart.
const SYMMETRIC: [&str; 12] = [
    r"flag' = [flag EXCEPT ![p] = (@ + 1) % 3] /\ UNCHANGED <<group, boss, link, mail>>",
    r"flag[q] = 1 /\ flag' = [flag EXCEPT ![p] = 2, ![q] = 0] /\ UNCHANGED <<group, boss, link, mail>>",
    r"group' = (group \cup {p}) \ {q} /\ UNCHANGED <<flag, boss, link, mail>>",
    r"group' \in SUBSET (P \ {p}) /\ boss' \in group' /\ UNCHANGED <<flag, link, mail>>",
    r"boss = q /\ boss' = p /\ UNCHANGED <<flag, group, link, mail>>",
    r"flag[p] > 0 /\ boss' = p /\ group' = {r \in P : flag[r] = flag[p]} /\ UNCHANGED <<flag, link, mail>>",
    r"link' = [link EXCEPT ![p] = [r \in P |-> r = q]] /\ UNCHANGED <<flag, group, boss, mail>>",
    r"link[p][q] /\ link' = [r \in P |-> [s \in P |-> link[s][r]]] /\ UNCHANGED <<flag, group, boss, mail>>",
    r"Cardinality(mail) < 2 /\ mail' = mail \cup {[from |-> p, to |-> <<q, 1>>]} /\ UNCHANGED <<flag, group, boss, link>>",
    r"\E m \in mail : m.to[1] = p /\ mail' = mail \ {m} /\ boss' = m.from /\ UNCHANGED <<flag, group, link>>",
    r"mail = {} /\ mail' = {[from |-> p, to |-> <<q, 1>>, seen |-> [r \in group |-> {r, q}]]} /\ UNCHANGED <<flag, group, boss, link>>",
    r"p # q /\ mail = {} /\ mail' = {[from |-> p, to |-> <<q, 2>>, way |-> [r \in {p, q} \X {boss} |-> 0]]} /\ UNCHANGED <<flag, group, boss, link>>",
];
const ASYMMETRIC: [&str; 6] = [
    r"p = One /\ flag' = [flag EXCEPT ![p] = 1] /\ UNCHANGED <<group, boss, link, mail>>",
    r"group # {} /\ boss' = (CHOOSE r \in group : TRUE) /\ UNCHANGED <<flag, group, link, mail>>",
    r"p \in Few /\ group' = {p} /\ UNCHANGED <<flag, boss, link, mail>>",
    r"flag' = [flag EXCEPT ![Other] = 2] /\ UNCHANGED <<group, boss, link, mail>>",
    r"boss' = Partner[p] /\ flag[p] = 1 /\ UNCHANGED <<flag, group, link, mail>>",
    r"ToString(p) = ToString(Other) /\ group' = group \cup {p} /\ UNCHANGED <<flag, boss, link, mail>>",
];
const PROPERTIES: [&str; 8] = [
    r"[](boss \in P)",
    r"[](Cardinality(group) < 3)",
    r"[](\A p, q \in P : link[p][q] /\ link[q][p] => p = q \/ flag[p] < 2)",
    r"[][boss' \in group => group' # {}]_vars",
    r"[]<>(boss \notin group)",
    r"<>[][boss' = boss]_vars",
    r"group = {} => [](Cardinality(mail) < 2)",
    r"[](flag[One] < 2 \/ boss = One)",
];

fn generated(random: &mut Rng, names: [&str; 4]) -> String {
    let mut actions: Vec<_> = (0..2).map(|_| random.choice(SYMMETRIC).unwrap()).collect();
    actions.extend(random.choice(ASYMMETRIC).filter(|_| random.u8(..3) == 0));
    let actions: Vec<_> = actions.iter().map(|action| format!("({action})")).collect();
    let ([one, other, third, fourth], size) = (names, random.usize(3..5));
    let start =
        random.choice([r"flag = [p \in P |-> 0] /\ group = {}", r"flag \in [P -> 0..1] /\ group \in {{}, P}"]).unwrap();
    format!(
        r"
        CONSTANTS a, b, c, d
        VARIABLES flag, group, boss, link, mail
        vars == <<flag, group, boss, link, mail>>
        P == {{{}}}
        One == {one}
        Other == {other}
        Few == {{{one}, {other}}}
        Partner == ({one} :> {other}) @@ ({other} :> {one}) @@ ({third} :> {third}) @@ ({fourth} :> {fourth})
        Init == {start} /\ boss \in P /\ link = [p \in P |-> [q \in P |-> FALSE]] /\ mail = {{}}
        Next == \E p, q \in P : {}
        Spec == Init /\ [][Next]_vars /\ WF_vars(Next)
        Small == Cardinality({{p \in P : flag[p] > 0}}) + Cardinality({{p \in P : \E q \in P : link[p][q]}}) + Cardinality(mail) < 3
        Swaps == Permutations(P)
        Property == {}",
        names[..size].join(", "),
        actions.join(r" \/ "),
        random.choice(PROPERTIES).unwrap()
    )
}

const CONFIG: &str = "SPECIFICATION Spec CONSTRAINT Small CHECK_DEADLOCK FALSE CONSTANTS a = a b = b c = c d = d";

#[test]
fn verdicts_and_counts_are_those_of_the_full_search() {
    let (mut reduced, mut violated) = (0, 0);
    for seed in 0..120 {
        let names = [["1", "2", "3", "4"], ["a", "b", "c", "d"], [r#""w""#, r#""x""#, r#""y""#, r#""z""#]][seed % 3];
        let body = generated(&mut Rng::with_seed(seed as u64), names);
        let run = |reduce, tight| {
            let options = Options { reduce, tight, keep_going: true, ..Options::default() };
            check_with(&body, &format!("{CONFIG} PROPERTY Property"), &options, &workers(1 + seed % 2))
        };
        let facts = |outcome: &Outcome| {
            let finite = outcome.violation.as_ref().map(|found| &found.trace).filter(|trace| trace.loops_to.is_none());
            (
                outcome.verdict,
                counts(outcome),
                outcome.coverage.clone(),
                outcome.diagnostics.clone(),
                finite.map(|trace| trace.steps.len()),
            )
        };
        let (full, outcome) = (run(false, false), run(true, seed % 4 > 0));
        assert!(matches!(full.verdict, Verdict::Holds | Verdict::Violated), "{body}\n{:#?}", full.diagnostics);
        assert_eq!(facts(&outcome), facts(&full), "{body}");
        reduced += usize::from(outcome.statistics.unwrap().stored < counts(&full).0);
        violated += usize::from(full.verdict == Verdict::Violated);
    }
    assert!(reduced > 70 && violated > 20, "{reduced} reduced, {violated} violated");
}

/// Under a view, every permutation of a declared symmetry is tried. That is the oracle for sorting and refinement.
#[test]
fn a_declared_symmetry_has_one_state_for_each_orbit() {
    for seed in 0..30 {
        let body = generated(&mut Rng::with_seed(seed), ["a", "b", "c", "d"]);
        let run = |view: &str| {
            let options = Options { tight: seed % 2 == 0, ..Options::default() };
            counts(&check_with(&body, &format!("{CONFIG} SYMMETRY Swaps {view}"), &options, &workers(1)))
        };
        assert_eq!(run(""), run("VIEW vars"), "{body}");
    }
}

fn stored_and_distinct(definitions: &str) -> (u64, u64) {
    let statistics =
        check(&format!("VARIABLE x {definitions}"), "INIT Init NEXT Next CHECK_DEADLOCK FALSE").statistics.unwrap();
    (statistics.stored, statistics.distinct)
}

#[test]
fn graphs_are_counted_up_to_isomorphism() {
    let graphs = r"Init == x = {}  Next == \E p, q \in 1..5 : p # q /\ x' = x \cup {{p, q}}";
    assert_eq!(stored_and_distinct(graphs), (34, 1 << 10));
    let maps = r"Init == x \in [1..5 -> 1..5]  Next == \E p \in 1..5 : x[p] = p /\ x' = x";
    assert_eq!(stored_and_distinct(maps), (47, 3125));
}

#[test]
fn only_names_that_nothing_tells_apart_are_exchanged() {
    let flags = |guard: &str| {
        stored_and_distinct(&format!(
            r"Init == x = [p \in 1..5 |-> 0]  Next == \E p \in 1..5 : {guard} /\ x' = [x EXCEPT ![p] = 1]"
        ))
    };
    assert_eq!(flags("TRUE"), (6, 32));
    assert_eq!(flags(r"(p \in 3..5 \/ x[p] = 0)"), (12, 32));
    assert_eq!([flags("x[1] < 2"), flags("x[p] # p")], [(10, 32); 2]);
    for guard in ["p > 0", "Len(x) = 5", r"(CHOOSE q \in 1..5 : x[q] = x[p]) \in Nat"] {
        assert_eq!(flags(guard), (32, 32), "{guard}");
    }
}
