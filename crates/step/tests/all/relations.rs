//! The states and steps that `where` and `modrel` allow, once an instance has solved them.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use fastrand::Rng;
use throng_eval::{At, Instance, Settings};
use throng_model::{Notation, State};
use throng_step::{Options, Step, read};

fn instance(system: &str, property: &str, ints: Option<(i64, i64)>) -> Instance {
    let (system, spec) = (format!("Transition System {system}"), format!("SPEC PROPERTY p: [] ({property})"));
    let (model, diagnostics) =
        read(("m.trans", &system), Some(("m.spec", &spec)), &Options { ints, ..Options::default() });
    assert!(!diagnostics.iter().any(|one| one.is_error()), "{system}: {diagnostics:?}");
    Instance::new(model, Settings::default()).unwrap()
}

fn initial(instance: &Instance) -> Result<BTreeSet<State>, String> {
    let mut states = BTreeSet::new();
    let mut keep = |state| {
        states.insert(state);
        ControlFlow::Continue(())
    };
    instance.initial_states(&mut keep).map_err(|error| error.diagnostic.message).map(|()| states)
}

/// The successors of all the initial states.
fn successors(instance: &Instance) -> Result<BTreeSet<State>, String> {
    let (next, mut states) = (&instance.model().behaviour.as_ref().unwrap().next, BTreeSet::new());
    for state in initial(instance)? {
        let mut keep = |state, _| {
            states.insert(state);
            ControlFlow::Continue(())
        };
        instance.successors(next, At::state(&state), &mut keep).map_err(|error| error.diagnostic.message)?;
    }
    Ok(states)
}

fn shown(states: Result<BTreeSet<State>, String>) -> String {
    let state = |state: &State| state.iter().map(|value| Step.value(value)).collect::<Vec<_>>().join(" ");
    states.map_or_else(|error| error, |states| states.iter().map(state).collect::<Vec<_>>().join("; "))
}

#[test]
fn equations_and_bounds_give_the_next_values() {
    let cases = [
        ("modrel 2 * x' + 1 = 4 * x + 3 /\\ y' = x' - 1", "7 6"),
        ("modrel 2 * x' = x", ""),
        ("modrel x' + y' = x /\\ x' > y' /\\ y' >= 0", "2 1; 3 0"),
        ("modrel x' = 1 \\/ x' = 1000000000", "1 0; 1000000000 0"),
        ("modrel (y = 0 --> x' = 1) /\\ (y != 0 --> x' = 2)", "1 0"),
        ("modrel Exists k:int . (x' = 2 * k /\\ 0 < k /\\ k < x)", "2 0; 4 0"),
        ("assign y := x + 1 modrel x' = y' + 1", "5 4"),
        ("enable y = 0 \\/ x div y = 1 assign x := 9", "9 0"),
        ("modrel x' > x", "nothing bounds the value of `x'`: give the range to try, as in `--ints 0..3`"),
    ];
    for (fields, expected) in cases {
        let system = format!("local x, y : int where x = 3 /\\ y = 0 Transition t: {fields}");
        assert_eq!(shown(successors(&instance(&system, "true", None))), expected, "{fields}");
    }
}

#[test]
fn cells_that_are_not_named_keep_their_values() {
    let cases = [
        ("modrel a[i]' = 2", "[0: 0, 1: 2] 1"),
        ("assign i := 0 modrel a[i]' > 0", "[0: 0, 1: 1] 0; [0: 0, 1: 2] 0"),
        ("modrel a[i]' = 1 /\\ a[1]' = 2", ""),
        ("modrel Forall j:[0..1] . a[j]' = j + 1", "[0: 1, 1: 2] 1"),
        ("modvar i", "[0: 0, 1: 0] 0; [0: 0, 1: 0] 1"),
        ("assign a[i + 1] := 0", "the index into `a` is outside `[0..1]`: it is 2"),
        ("assign a[0] := i + 2", "the new value of `a[0]` is outside `[0..2]`: it is 3"),
    ];
    for (fields, expected) in cases {
        let state = "local a : array [0..1] of [0..2] local i : [0..1] Initially a[0] + a[1] = 0 /\\ i = 1";
        assert_eq!(
            shown(successors(&instance(&format!("{state} Transition t: {fields}"), "true", None))),
            expected,
            "{fields}"
        );
    }
}

#[test]
fn ints_bounds_what_no_equation_fixes() {
    let system = "local x, y : int where x > 0 /\\ y = x + 10";
    assert_eq!(shown(initial(&instance(system, "true", Some((0, 2))))), "1 11; 2 12");
    assert!(shown(initial(&instance(system, "true", None))).contains("--ints"));
}

#[test]
fn many_cells_are_not_enumerated_together() {
    let system =
        "local a : array [0..199] of [0..9] where Forall i:[0..198] . (a[i] < a[i + 1] + 1 /\\ a[i] * a[i] = 49)";
    let instance = instance(system, "true", None);
    let states = initial(&instance).unwrap();
    assert_eq!(states.len(), 3);
    assert!(states.iter().all(|state| instance.is_initial(state).unwrap()));
}

fn formula(random: &mut Rng, depth: u32) -> String {
    let term = |random: &mut Rng| {
        let name = ["x'", "y'", "a[0]'", "a[1]'", "1"][random.usize(..5)];
        match random.u32(..5) {
            0 => format!("{} * {name}", random.i64(-3..=3)),
            1 => format!("{name} + {}", ["x'", "y'", "2"][random.usize(..3)]),
            2 => format!("{name} mod 2"),
            _ => name.into(),
        }
    };
    match random.u32(..if depth == 0 { 1 } else { 6 }) {
        0 => format!("{} {} {}", term(random), ["=", "=", "!=", "<", ">="][random.usize(..5)], term(random)),
        1 => format!("!({})", formula(random, depth - 1)),
        kind => {
            let connective = ["/\\", "/\\", "\\/", "-->"][kind as usize - 2];
            format!("({}) {connective} ({})", formula(random, depth - 1), formula(random, depth - 1))
        }
    }
}

#[test]
fn solving_agrees_with_trying_every_state() {
    let (mut random, ranges) = (Rng::with_seed(4), "local x, y : [-2..2] local a : array [0..1] of [0..1]");
    let everything = initial(&instance(ranges, "true", None)).unwrap();
    let bounds = "x' >= -2 /\\ x' <= 2 /\\ y' + 2 >= 0 /\\ 2 * y' < 5";
    for _ in 0..300 {
        let primed = formula(&mut random, 3);
        let plain = primed.replace('\'', "");
        let start = instance(&format!("{ranges} Initially {plain}"), &plain, None);
        let holds = |state: &&State| start.truth(&start.model().properties[0].expr, At::state(state)).unwrap();
        let expected: BTreeSet<State> = everything.iter().filter(holds).cloned().collect();
        assert_eq!(initial(&start).as_ref(), Ok(&expected), "{plain}");
        assert!(everything.iter().all(|state| start.is_initial(state).unwrap() == expected.contains(state)), "{plain}");
        let state = "local x, y : int local a : array [0..1] of [0..1] Initially x = 0 /\\ y = 0 /\\ a[0] + a[1] = 0";
        let step = instance(&format!("{state} Transition t: modrel ({primed}) /\\ {bounds} modvar a"), "true", None);
        assert_eq!(successors(&step), Ok(expected), "{primed}");
    }
}
