//! STeP models, under `check` and `prove`.

use fastrand::Rng;
use throng_eval::{Instance, Settings};
use throng_model::{Control, Model, Notation, Outcome, Verdict};
use throng_prove::Options;

pub fn prove(model: &Model) -> Outcome {
    throng_prove::prove(model, &Options { certificate: true, ..Options::default() }, &Control::default())
}

pub fn check(model: Model) -> Outcome {
    throng_explore::check(
        &Instance::new(model, Settings::default()).unwrap().into(),
        &Default::default(),
        &Control::default(),
    )
}

pub fn warnings(outcome: &Outcome) -> Vec<String> {
    outcome.diagnostics.iter().map(|warning| warning.message.clone()).collect()
}

fn read(system: &str, spec: &str) -> Model {
    let (model, diagnostics) = throng_step::read(("m.trans", system), Some(("m.spec", spec)), &Default::default());
    assert!(!diagnostics.iter().any(|one| one.is_error()), "{system}\n{spec}\n{diagnostics:?}");
    model
}

fn model(system: &str, property: &str) -> Model {
    read(&format!("Transition System {system}"), &format!("SPEC PROPERTY p: {property}"))
}

#[test]
fn unbounded_data_has_invariants_rankings_and_counterexamples() {
    let drain = "in start : int where start >= 0  local left, moved : int where left = start /\\ moved = 0
        Transition move Just: enable left > 0 modrel left' >= 0 /\\ left' < left /\\ moved' = moved + left - left'";
    let cases = [
        ("[] (left + moved = start)", Verdict::Holds),
        ("left = 0 ==> [] (moved = start)", Verdict::Holds),
        ("<> [] (left = 0)", Verdict::Holds),
        ("[] (moved < 1000)", Verdict::Violated),
        ("<> (moved > 0)", Verdict::Violated),
    ];
    for (property, verdict) in cases {
        let outcome = prove(&model(drain, property));
        assert_eq!(outcome.verdict, verdict, "{property}: {outcome:?}");
    }
    let ending = model(drain, "<> (left = 0)");
    assert!(throng_step::Step.formula(&ending, &prove(&ending).proof.unwrap().rankings[0].expr).contains("left"));
    let lazy = prove(&model(&drain.replace("Just", "NoFairness"), "<> (left = 0)"));
    assert!(lazy.violation.unwrap().trace.loops_to.is_some());
}

#[test]
fn a_run_that_never_repeats_is_no_proof() {
    let model = model("local x : int where x = 1 Transition up Just: enable x > 0 assign x := x + 1", "<> (x = 0)");
    assert_eq!(prove(&model).verdict, Verdict::Unknown);
}

#[test]
fn only_compassion_forces_a_step_that_is_enabled_now_and_then() {
    for (fairness, verdict) in [("Just", Verdict::Violated), ("Compassionate", Verdict::Holds)] {
        let system = format!(
            "local open, passed : bool where !passed Transition swing Just: assign open := !open
             Transition pass {fairness}: enable open /\\ !passed assign passed := true"
        );
        let model = model(&system, "<> passed");
        assert_eq!((prove(&model).verdict, check(model).verdict), (verdict, verdict), "{fairness}");
    }
}

#[test]
fn idling_is_fair_to_a_transition_that_may_change_nothing() {
    for fairness in ["Just", "Compassionate"] {
        let model =
            model(&format!("local x : [0..1] where x = 0 Transition t {fairness}: modrel x' >= x"), "<> (x = 1)");
        assert_eq!((prove(&model).verdict, check(model).verdict), (Verdict::Violated, Verdict::Violated), "{fairness}");
    }
}

#[test]
fn a_reachable_range_error_is_an_error_and_an_unreachable_one_is_none() {
    let faults = [
        "assign a[i] := 1, i := i + 1",
        "assign small := i, i := i + 1",
        "assign i := i + 1 + a[i]",
        "assign i := i + 1 + 0 div (2 - i)",
    ];
    for (fault, limit) in faults.into_iter().flat_map(|fault| [(fault, 2), (fault, 3)]) {
        let state = "local a : array [0..1] of [0..1] local small : [0..1] local i : int where i = 0";
        let outcome = prove(&model(&format!("{state} Transition t: enable i < {limit} {fault}"), "[] (i >= 0)"));
        assert_eq!(outcome.verdict, if limit == 2 { Verdict::Holds } else { Verdict::Error }, "{fault}: {outcome:?}");
        assert_eq!(outcome.error_trace.is_some(), limit == 3, "{fault}");
    }
}

#[test]
fn transitions_and_premises_that_no_run_meets_are_named() {
    let system =
        "local x : int where x = 0 Transition up: assign x := x + 1 Transition wrap: enable x < 0 assign x := 0
        Transition rare: enable x = 12 assign x := 1";
    let outcome = prove(&model(system, "x < -5 ==> x = 3"));
    let expected = ["no run takes `wrap`", "`x < -5`, a premise of `p`, is never reached"];
    assert_eq!(warnings(&outcome), expected.map(|finding| format!("{finding} for any values (proved)")));
}

#[test]
fn enumerations_may_share_members() {
    let system = "local a : {off, on} where a = off local b : {off, broken} where b = off Transition t: assign a := on";
    assert_eq!(prove(&model(system, "[] (b != broken /\\ (a = b \\/ a = on))")).verdict, Verdict::Holds);
}

#[test]
fn the_ring_example_holds_unless_a_node_passes_on_smaller_ids() {
    let (ring, spec) = (
        include_str!("../../../../examples/ring/election.trans"),
        include_str!("../../../../examples/ring/election.spec"),
    );
    let outcome = prove(&read(ring, spec));
    assert_eq!((outcome.verdict, warnings(&outcome)), (Verdict::Holds, vec![]));
    let outcome = prove(&read(&ring.replace("link[me] > id[me]", "link[me] != id[me]"), spec));
    assert_eq!(outcome.properties[0], ("greatest_leads".into(), Verdict::Violated));
}

fn pick<'a>(random: &mut Rng, options: &[&'a str]) -> &'a str {
    options[random.usize(..options.len())]
}

fn test(random: &mut Rng) -> &'static str {
    pick(random, &["b", "!b", "x = 0", "x < 2", "x > y", "x = y", "y > 0", "true"])
}

fn temporal(random: &mut Rng, depth: u32) -> String {
    match random.u32(..if depth == 0 { 1 } else { 5 }) {
        0 => format!("({})", test(random)),
        1 | 2 => format!(
            "({} {})",
            pick(random, &["[]", "<>", "[]", "<>", "!", "()", "(-)", "<->", "[-]"]),
            temporal(random, depth - 1)
        ),
        _ => {
            let infix = pick(random, &["==>", "Until", "Awaits", "Since", "Backto", "\\/", "-->"]);
            format!("({} {infix} {})", temporal(random, depth - 1), temporal(random, depth - 1))
        }
    }
}

#[test]
fn prove_and_check_agree_on_random_systems_and_formulas() {
    let (mut random, mut held) = (Rng::with_seed(11), 0);
    let effects = [
        "assign x := (x + 1) mod 3",
        "assign b := !b",
        "assign y := x, b := true",
        "modrel x' >= 0 /\\ x' < x",
        "assign x := y",
    ];
    for _ in 0..30 {
        let transition = |at| {
            let fairness = pick(&mut random, &["NoFairness", "Just", "Just", "Compassionate"]);
            format!(" Transition t{at} {fairness}: enable {} {}", test(&mut random), pick(&mut random, &effects))
        };
        let transitions: String = (0..3).map(transition).collect();
        let system = format!("local x, y : int local b : bool Initially x = 0 /\\ y = 1 {transitions}");
        let property = temporal(&mut random, 3);
        let model = model(&system, &property);
        let (proved, checked) = (prove(&model), check(model).verdict);
        assert_eq!(proved.verdict, checked, "{system}\n{property}\n{proved:?}");
        held += usize::from(checked == Verdict::Holds);
    }
    assert!((5..25).contains(&held), "{held}");
}
