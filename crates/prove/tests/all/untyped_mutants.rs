//! `prove` never says `holds` of a TLA+ spec that `check` refutes.

use std::time::{Duration, Instant};

use throng_model::{Control, Verdict, ViolationKind};

use crate::untyped::{EXAMPLES, check};

const SWAPS: [(&str, &str); 14] = [
    (" = ", " # "),
    (" # ", " = "),
    (r" \in ", r" \notin "),
    (r" \notin ", r" \in "),
    (r" \cup ", r" \cap "),
    (r" \ ", r" \cup "),
    (r" \subseteq ", " # "),
    (r"\E ", r"\A "),
    (r"\A ", r"\E "),
    (" > ", " >= "),
    (" <= ", " >= "),
    (" + 1", " + 2"),
    (r" /\ ", r" \/ "),
    (r"    /\ ", r"    /\ TRUE \/ "),
];
const TRIES: usize = 80;
const MUTANTS: usize = 6;

fn mutant(spec: &str, random: &mut fastrand::Rng) -> Option<String> {
    let (old, new) = SWAPS[random.usize(..SWAPS.len())];
    let (at, _) = random.choice(Vec::from_iter(spec.match_indices(old)))?;
    Some(format!("{}{new}{}", &spec[..at], &spec[at + old.len()..]))
}

/// Running out of time is allowed on both sides: it only skips a mutant.
fn limited() -> Control {
    Control { deadline: Some(Instant::now() + Duration::from_secs(20)), ..Control::default() }
}

#[test]
fn no_refuted_mutant_holds() {
    let mut random = fastrand::Rng::with_seed(6);
    for example in EXAMPLES {
        let is_refuted = |spec: &String| {
            let violation = example.instance(spec).and_then(|mut model| {
                model.search.check_deadlock = false;
                check(model, &limited()).violation
            });
            violation.is_some_and(|violation| violation.kind != ViolationKind::Assumption)
        };
        let mutants = (0..TRIES).filter_map(|_| mutant(example.spec, &mut random));
        let refuted = Vec::from_iter(mutants.filter(is_refuted).take(MUTANTS));
        assert!(!refuted.is_empty(), "{}", example.name);
        for spec in refuted {
            let outcome = throng_prove::prove(&example.general(&spec, &[]), &Default::default(), &limited());
            assert_ne!(outcome.verdict, Verdict::Holds, "{spec}");
        }
    }
}
