//! TLA+ specs, for all sizes.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use throng_eval::{Instance, Settings};
use throng_model::{
    Control, Kind, Model, Notation, Outcome, Property, PropertyKind, Unfinished, Value, Verdict, ViolationKind,
};
use throng_prove::Options;
use throng_tla::Tla;

#[derive(Clone, Copy)]
pub struct Example {
    pub name: &'static str,
    pub spec: &'static str,
    pub config: &'static str,
    pub free: &'static str,
}

macro_rules! example {
    ($folder:literal, $name:literal, $free:literal) => {
        Example {
            name: $name,
            spec: include_str!(concat!("../../../../examples/", $folder, "/", $name, ".tla")),
            config: include_str!(concat!("../../../../examples/", $folder, "/", $name, ".cfg")),
            free: $free,
        }
    };
}

pub const EXAMPLES: [Example; 4] = [
    example!("locks", "Locks", "Clients,Resources"),
    example!("shards", "Shards", "Servers,Keys,Values"),
    example!("quorums", "Quorums", "Nodes,Values,Quorum"),
    example!("minimum", "Minimum", "N,T"),
];

const FLOOD: Example = example!("flood", "Flood", "N,T,Rounds");

impl Example {
    /// `None` if it has errors.
    fn read(&self, spec: &str, options: throng_tla::Options) -> Option<Model> {
        let (module, config) = (format!("{}.tla", self.name), format!("{}.cfg", self.name));
        let files = [(&module[..], spec), (&config[..], self.config)];
        let (model, diagnostics) = throng_tla::read(Path::new(&module), &files, &options);
        diagnostics.iter().all(|diagnostic| !diagnostic.is_error()).then_some(model)
    }

    pub fn instance(&self, spec: &str) -> Option<Model> {
        self.read(spec, throng_tla::Options::default())
    }

    pub fn general(&self, spec: &str, assume: &[&str]) -> Model {
        let for_all = self.free.split(',').filter(|name| !name.is_empty()).map(String::from).collect();
        let assume = assume.iter().map(|text| text.to_string()).collect();
        self.read(spec, throng_tla::Options { prove: true, for_all, assume, ..Default::default() })
            .expect("it is valid")
    }
}

pub fn check(model: Model, control: &Control) -> Outcome {
    let instance = Instance::new(model, Settings::default()).expect("every constant has a value");
    throng_explore::check(&Arc::new(instance), &throng_explore::Options::default(), control)
}

fn prove(model: &Model) -> Outcome {
    // The deadline only turns a hang into a failure.
    let control = Control { deadline: Some(Instant::now() + Duration::from_secs(300)), ..Control::default() };
    throng_prove::prove(model, &Options { certificate: true, ..Options::default() }, &control)
}

/// Proves `Goal` of a module body that defines `Spec`, for all values of its constants.
fn prove_text(body: &str) -> Outcome {
    let spec = format!("---- MODULE M ----\nEXTENDS Integers, FiniteSets, Sequences\n{body}\n====");
    prove(&Example { name: "M", spec: "", config: "SPECIFICATION Spec PROPERTY Goal", free: "" }.general(&spec, &[]))
}

fn holds(outcome: &Outcome) {
    assert_eq!(outcome.verdict, Verdict::Holds, "{:?} {:?}", outcome.unfinished, outcome.diagnostics);
}

fn smallest(outcome: &Outcome) -> String {
    let violation =
        outcome.violation.as_ref().unwrap_or_else(|| panic!("{:?} {:?}", outcome.verdict, outcome.unfinished));
    Vec::from_iter(violation.parameters.iter().map(|(name, value)| format!("{name}={value}"))).join(" ")
}

fn reason(outcome: &Outcome) -> &str {
    match &outcome.unfinished {
        Some(Unfinished::OutOfMethod(why)) => &why.message,
        other => panic!("{:?} {other:?}", outcome.verdict),
    }
}

#[test]
fn the_examples_are_proved_and_their_printed_lemmas_pass_check() {
    for example in EXAMPLES {
        let model = example.general(example.spec, &[]);
        let outcome = prove(&model);
        holds(&outcome);
        let (proof, mut named) = (outcome.proof.unwrap(), model.clone());
        named.locals.extend(proof.locals);
        let definitions = proof
            .lemmas
            .iter()
            .map(|it| format!("{} ==\n  {}\n", it.name, Tla.formula(&named, &it.expr).replace('\n', "\n  ")));
        let end = example.spec.rfind("\n====").unwrap();
        let spec = format!("{}\n{}====", &example.spec[..end], definitions.collect::<String>());
        let mut instance = example.instance(&spec).unwrap_or_else(|| panic!("{spec}"));
        assert!(proof.lemmas.len() > 2);
        for lemma in &proof.lemmas {
            let expr = instance.definitions.iter().find(|it| it.name == lemma.name).unwrap().body.clone();
            let temporal = expr.contains(&mut |part| matches!(part.kind, Kind::Temporal(..)));
            let kind = if temporal { PropertyKind::Temporal } else { PropertyKind::Invariant };
            instance.properties.push(Property { name: lemma.name.clone(), kind, expr });
        }
        holds(&check(instance, &Control::default()));
    }
}

#[test]
fn flooding_needs_more_rounds_than_crashes() {
    let outcome = prove(&FLOOD.general(FLOOD.spec, &["Rounds > T"]));
    holds(&outcome);
    assert_eq!(outcome.proof.unwrap().rankings.len(), 1);
    assert_eq!(smallest(&prove(&FLOOD.general(FLOOD.spec, &["Rounds = T /\\ T > 1"]))), "N=4 T=2 Rounds=2");
}

#[test]
fn a_fault_beyond_explicit_search_is_found_and_replayed() {
    let minimum = EXAMPLES[3];
    let outcome = prove(&minimum.general(&minimum.spec.replace("round > T", "round > T \\/ round = 5"), &[]));
    assert_eq!(smallest(&outcome), "N=7 T=5");
    let violation = outcome.violation.unwrap();
    assert_eq!((violation.kind, violation.trace.steps.len()), (ViolationKind::Invariant, 6));
    assert_eq!(violation.trace.steps[5].state[0], Value::Int(5));
}

#[test]
fn cvc5_accepts_a_certificate_that_counts() {
    let minimum = EXAMPLES[3];
    let obligations = prove(&minimum.general(minimum.spec, &[])).proof.unwrap().obligations;
    assert!(obligations.iter().any(|(_, script)| script.contains("count.")));
    let scripts: Vec<String> = obligations.into_iter().map(|(_, script)| script).collect();
    assert_eq!(crate::cvc5::answers(&scripts), vec!["unsat"; scripts.len()]);
}

const VOTE: &str = r"
CONSTANTS Node, Value, Nil
VARIABLES vote, chosen
Quorums == {S \in SUBSET Node : 2 * Cardinality(S) > Cardinality(Node)}
Cast(n, v) == vote[n] = Nil /\ vote' = [vote EXCEPT ![n] = v] /\ UNCHANGED chosen
Choose(v) == (\E Q \in Quorums : \A n \in Q : vote[n] = v) /\ chosen' = chosen \cup {v} /\ UNCHANGED vote
Spec == vote = [n \in Node |-> Nil] /\ chosen = {}
        /\ [][\E v \in Value : Choose(v) \/ \E n \in Node : Cast(n, v)]_<<vote, chosen>>
Goal == [](Cardinality(chosen) <= 1)";

#[test]
fn majorities_meet_but_halves_do_not() {
    holds(&prove_text(VOTE));
    assert_eq!(
        smallest(&prove_text(&VOTE.replace("> Cardinality(Node)", ">= Cardinality(Node)"))),
        "Node=2 Value=2 Nil=Nil"
    );
}

const RING: &str = r"
CONSTANT N
VARIABLES inbox, leaders
Node == 0..N - 1
Pass(n, id) == inbox' = [inbox EXCEPT ![(n + 1) % N] = @ \cup {id}] /\ UNCHANGED leaders
Step(n) == \/ Pass(n, n)
           \/ \E id \in inbox[n] : IF id = n THEN leaders' = leaders \cup {n} /\ UNCHANGED inbox ELSE id > n /\ Pass(n, id)
Spec == inbox = [n \in Node |-> {}] /\ leaders = {} /\ [][\E n \in Node : Step(n)]_<<inbox, leaders>>
Goal == [](leaders \subseteq {N - 1})";

#[test]
fn a_range_has_an_order_and_successors() {
    holds(&prove_text(RING));
    assert_eq!(smallest(&prove_text(&RING.replace("id > n /\\", ""))), "N=2");
}

const CHORES: &str = r"
CONSTANT N
VARIABLES done, tick
vars == <<done, tick>>
Work(p) == done' = done \cup {p} /\ UNCHANGED tick
Spec == done = {} /\ tick = FALSE /\ [][(\E p \in 1..N : Work(p)) \/ (tick' = ~tick /\ UNCHANGED done)]_vars
        /\ \A p \in 1..N : WF_vars(Work(p))
";

#[test]
fn an_eventuality_needs_the_right_fairness() {
    let spec = format!("{CHORES}Goal == <>(done = 1..N)");
    holds(&prove_text(&spec));
    let outcome = prove_text(&spec.replace("WF_vars(Work(p))", "WF_vars(tick' = ~tick /\\ UNCHANGED done)"));
    assert_eq!(smallest(&outcome), "N=1");
    assert!(outcome.violation.unwrap().trace.loops_to.is_some());
}

#[test]
fn safety_may_be_written_over_time_or_over_steps() {
    for goal in [r"\A p \in 1..N : [](p \in done => [](p \in done))", r"[][done \subseteq done']_vars"] {
        holds(&prove_text(&format!("{CHORES}Goal == {goal}")));
    }
    for goal in [r"[](tick => []tick)", r"\E b \in BOOLEAN : [](tick = b)", r"[][tick => tick']_vars"] {
        assert_eq!(smallest(&prove_text(&format!("{CHORES}Goal == {goal}"))), "N=0", "{goal}");
    }
}

#[test]
fn a_range_may_be_empty() {
    let goal = r"Goal == [](done = 1..N => done # {})";
    assert_eq!(smallest(&prove_text(&format!("{CHORES}{goal}"))), "N=0");
    holds(&prove_text(&format!("{CHORES}ASSUME N > 0\n{goal}")));
}

#[test]
fn what_fails_only_for_large_sizes_never_holds() {
    let outcome = prove_text(&format!("{CHORES}Goal == [](Cardinality(done) < 9)"));
    assert_eq!(smallest(&outcome), "N=9");
}

#[test]
fn an_evaluation_error_is_no_proof() {
    let outcome = prove_text(
        r"CONSTANT N
ASSUME N > 0
VARIABLES at, seen
Spec == at = 1 /\ seen = [p \in 1..N |-> FALSE] /\ [][~seen[at] /\ at' = at + 1 /\ UNCHANGED seen]_<<at, seen>>
Goal == [](at > 0)",
    );
    assert_eq!(outcome.verdict, Verdict::Error);
}

#[test]
fn unknown_names_its_reason() {
    let outcome = prove_text(&format!("{CHORES}ASSUME N < 0\nGoal == []FALSE"));
    assert_eq!(reason(&outcome), "no small instance satisfies the assumptions");
    let outcome = prove_text(&format!("{CHORES}Goal == [](N * N >= N)"));
    assert_eq!(reason(&outcome), "the prover does not handle arithmetic that is not linear");
    assert!(outcome.proof.unwrap().remarks.iter().any(|remark| remark.contains("up to N = 4")));
}
