//! Simulation, sampling and replay.

use throng_explore::{Options, Simulation, replay, sample};
use throng_model::{Outcome, Value, Verdict};

use crate::{check_with, instance, model, numbers, violation, workers};

const WALK: &str = r"
VARIABLE x
Init == x \in 0..1
Next == x' \in {x + 1, x + 2, 0}
Low == x < 12
Lower == x < 5
Spec == Init /\ [][Next]_x /\ WF_x(Next)
Climbs == <>(x > 3)
Returns == []<>(x # 3)
";

fn simulate(config: &str, seed: u64, threads: usize, tight: bool) -> Outcome {
    let simulation = Some(Simulation { seed, depth: 20, runs: Some(500), ..Simulation::default() });
    check_with(
        WALK,
        &format!("SPECIFICATION Spec {config}"),
        &Options { simulation, tight, ..Options::default() },
        &workers(threads),
    )
}

#[test]
fn a_simulation_depends_on_its_seed_alone() {
    let run = |seed, threads, tight| numbers(&violation(&simulate("INVARIANT Low", seed, threads, tight)).trace);
    assert_eq!(run(1, 1, false), run(1, 3, true));
    assert_ne!(run(1, 1, false), run(2, 1, false));
    assert!(run(1, 1, false).last() >= Some(&12));
}

#[test]
fn a_simulation_that_drops_its_old_values_makes_the_same_runs() {
    let body = r"VARIABLE log  Init == log \in {<<0>>, <<1, 2>>}  Next == \E n \in 1..9 : log' = Append(log, n)
        Rare == Len(log) < 12 \/ \E i \in 8..12 : log[i] # 7";
    let run = |memory| {
        let simulation = Some(Simulation { depth: 12, ..Simulation::default() });
        let control = throng_model::Control { memory, ..workers(2) };
        let outcome = check_with(
            body,
            "INIT Init NEXT Next INVARIANT Rare",
            &Options { simulation, ..Options::default() },
            &control,
        );
        violation(&outcome).trace.steps.clone()
    };
    assert_eq!(run(Some(1 << 20)), run(None));
}

#[test]
fn a_run_goes_on_after_it_has_stuttered() {
    let run = |next: &str| {
        let body = format!("VARIABLE x  Init == x = 0  Next == {next}  Low == x < 9");
        let simulation = Some(Simulation { runs: Some(1), ..Simulation::default() });
        let options = Options { simulation, ..Options::default() };
        numbers(&violation(&check_with(&body, "INIT Init NEXT Next INVARIANT Low", &options, &workers(1))).trace)
    };
    let mut dawdling = run(r"x' \in {x, x + 1}");
    assert!(dawdling.len() > 10);
    dawdling.dedup();
    assert_eq!(dawdling, Vec::from_iter(0..=9));
    assert_eq!(run(r#"x' = IF TLCGet("level") < 3 THEN x ELSE 9"#), [0, 0, 0, 9]);
}

#[test]
fn a_simulation_that_finds_nothing_proves_nothing() {
    let outcome = simulate("INVARIANT Low CONSTRAINT Lower", 1, 2, false);
    let statistics = outcome.statistics.unwrap();
    assert_eq!((outcome.verdict, statistics.runs, statistics.generated), (Verdict::Unknown, 500, 10_000));
}

#[test]
fn a_simulation_finds_fair_loops_only() {
    let outcome = simulate("PROPERTY Climbs", 1, 2, true);
    let trace = &violation(&outcome).trace;
    assert!(trace.loops_to < Some(trace.steps.len() - 1) && numbers(trace).iter().all(|&x| x <= 3), "{trace:?}");
    assert_eq!(simulate("PROPERTY Returns", 1, 2, false).verdict, Verdict::Unknown);
}

#[test]
fn a_sample_is_everything_or_a_spread() {
    let all = sample(&instance(model(WALK, "INIT Init NEXT Next CONSTRAINT Low")), 100, 0, &workers(1));
    assert_eq!((all.states.len(), all.is_complete), (12, true));

    let tree = r"VARIABLE x  Init == x = <<>>  Next == \E bit \in 0..1 : x' = Append(x, bit)";
    let some = sample(&instance(model(tree, "INIT Init NEXT Next")), 100, 0, &workers(1));
    let distinct: std::collections::BTreeSet<_> = some.states.iter().collect();
    assert_eq!((some.states.len(), distinct.len(), some.is_complete), (100, 100, false));
    assert!(some.states.iter().any(|state| matches!(&state[0], Value::Function(path) if path.values.len() > 30)));
}

#[test]
fn replay_refuses_what_is_no_run() {
    let instance = instance(model(WALK, "INIT Init NEXT Next"));
    let replayed = |run: &[i64], loops_to| {
        let states: Vec<_> = run.iter().map(|&x| vec![Value::Int(x)]).collect();
        replay(&instance, &states, loops_to).map(|trace| numbers(&trace)).ok()
    };
    assert_eq!(replayed(&[0, 2, 3], Some(0)), Some(vec![0, 2, 3]));
    assert_eq!([replayed(&[2, 3], None), replayed(&[0, 3], None), replayed(&[0, 2, 3], Some(1))], [None, None, None]);
}
