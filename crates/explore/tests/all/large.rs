//! Searches that go to disk, are stopped and resumed, or are spread over hosts. Each must agree with a plain one.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use throng_explore::{Checkpoints, Options};
use throng_model::{Control, Diagnostic, Mesh, Outcome, Progress, Span, TraceStep, Verdict};

use crate::{check_with, violation, workers};

/// Steps lead back to all earlier levels, `late` changes its shape, and the members of `P` are interchangeable.
const TORUS: &str = r#"
CONSTANTS P, K
VARIABLES x, y, at, late
vars == <<x, y, at, late>>
Init == x \in 0..3 /\ y = 0 /\ at = [p \in P |-> "a"] /\ late = 0
Mark == IF y < 20 THEN 0 ELSE IF y % 2 = 0 THEN <<{y \div 8}, "far">> ELSE [big |-> 2^40 + (y \div 16)]
Right == x' = (x * 5 + 1) % K /\ UNCHANGED <<y, at, late>>
Up == \E d \in {1, 7} : y' = (y + d) % 40 /\ late' = Mark' /\ UNCHANGED <<x, at>>
Flip == \E p \in P : at' = [at EXCEPT ![p] = IF @ = "a" THEN "b" ELSE "a"] /\ UNCHANGED <<x, y, late>>
Jump == x' = (x + y) % K /\ UNCHANGED <<y, at, late>>
Next == Right \/ Up \/ Flip \/ Jump
Spec == Init /\ [][Next]_vars /\ WF_vars(Up)
Rare == ~(x = K - 1 /\ y = 39 /\ \A p \in P : at[p] = "b")
Early == x # 2
Rarer == ~(x = K - 2 /\ y = 37)
Slow == [][y' # 38 \/ x # 50]_vars
Faulty == x # 60 \/ y # 33 \/ <<1>>[y] = 1
Moves == []<><<y' # y>>_vars
Returns == (x = 1) ~> (x = 2)
Never == (x = K) => (y = 0)
View == <<x, y, at>>
Alike == Permutations(P)
Inside == x + y < K + 30
"#;

const SAFE: [&str; 4] = ["INVARIANT Never", "VIEW View CONSTRAINT Inside", "SYMMETRY Alike", "CHECK_DEADLOCK FALSE"];
const UNSAFE: [&str; 3] = ["INVARIANT Rare", "PROPERTY Slow", "INVARIANT Faulty"];
const TEMPORAL: [&str; 3] = ["PROPERTY Moves", "PROPERTY Returns", "PROPERTY Moves VIEW View"];
const SEVERAL: &str = "INVARIANTS Rare Rarer PROPERTY Slow";

fn run(size: u32, config: &str, options: &Options, control: &Control) -> Outcome {
    let config = format!("SPECIFICATION Spec CONSTANTS P = {{p, q, r, s}} K = {size} {config}");
    check_with(TORUS, &config, options, control)
}

/// Each configuration with its options: with and without reduction, and with layouts that keep widening.
fn variants(configs: &[&'static [&'static str]]) -> Vec<(&'static str, Options)> {
    let options = |at: usize| Options { reduce: at.is_multiple_of(2), tight: at % 3 == 1, ..Options::default() };
    let all = configs.concat().into_iter().enumerate().map(|(at, config)| (config, options(at)));
    all.chain([(SEVERAL, Options { keep_going: true, ..options(1) })]).collect()
}

fn traces(outcome: &Outcome) -> Vec<&[TraceStep]> {
    let violations = outcome.violation.iter().chain(&outcome.further_violations).map(|found| &found.trace);
    violations.chain(&outcome.error_trace).map(|trace| &trace.steps[..]).collect()
}

fn messages(outcome: &Outcome) -> Vec<&str> {
    outcome.diagnostics.iter().map(|diagnostic| &*diagnostic.message).collect()
}

#[track_caller]
fn assert_same(outcome: &Outcome, expected: &Outcome) {
    assert_eq!((messages(outcome), &outcome.unfinished), (messages(expected), &None));
    assert_eq!((outcome.verdict, outcome.statistics), (expected.verdict, expected.statistics));
    assert_eq!((traces(outcome), &outcome.coverage), (traces(expected), &expected.coverage));
}

#[test]
fn a_search_on_disk_gives_the_same_answer() {
    for ((config, options), threads) in variants(&[&SAFE, &UNSAFE, &TEMPORAL]).into_iter().zip([1, 2, 3].repeat(9)) {
        let size = if options.reduce || config.contains("SYMMETRY") { 601 } else { 191 };
        let (expected, capped) =
            (run(size, config, &options, &workers(2)), Control { memory: Some(1 << 20), ..workers(threads) });
        if config.contains("VIEW") {
            // Each view is interned, and the index of those stays in memory.
            assert_same(&run(size, config, &options, &Control { memory: Some(14 << 20), ..capped }), &expected);
            continue;
        }
        assert_same(&run(size, config, &options, &capped), &expected);
        if expected.verdict == Verdict::Holds {
            assert_eq!(run(size, config, &Options { scratch: None, ..options }, &capped).verdict, Verdict::Unknown);
        }
    }
}

#[test]
fn interned_values_go_to_disk_too() {
    let body = r"VARIABLE pool  Init == pool = 100..199
        Next == \E m \in 1..15 : pool' = pool \cup {m}
        Sum == Cardinality(pool) < 115";
    let run = |scratch: bool, memory| {
        let options =
            Options { reduce: false, scratch: Options::default().scratch.filter(|_| scratch), ..Options::default() };
        check_with(body, "INIT Init NEXT Next INVARIANT Sum", &options, &Control { memory, ..workers(2) })
    };
    assert_eq!(run(false, Some(6 << 20)).verdict, Verdict::Unknown);
    assert_same(&run(true, Some(6 << 20)), &run(true, None));
}

#[test]
fn a_scratch_folder_that_cannot_be_used_is_an_error() {
    let options = Options { scratch: Some("/no/such/folder".into()), reduce: false, ..Options::default() };
    let outcome = run(191, "", &options, &Control { memory: Some(1 << 20), ..workers(2) });
    assert_eq!(outcome.verdict, Verdict::Error);
    assert!(messages(&outcome)[0].contains("cannot use `/no/such/folder`"));
}

#[test]
fn what_was_found_survives_a_disk_that_fails_at_any_point() {
    let options =
        Options { keep_going: true, tight: true, scratch: Some("/no/such/folder".into()), ..Options::default() };
    let folder = tempfile::tempdir().unwrap();
    run(601, "INVARIANT Early", &saving(&folder, false, &options), &stopping_after(200, 2));
    for cap in (1..40).map(|step| Control { memory: Some(step * 40_000), ..workers(1) }) {
        assert_eq!(violation(&run(601, "INVARIANT Early", &options, &cap)).trace.steps.len(), 1);
        let other = tempfile::tempdir().unwrap();
        let mut resumed = saving(&other, false, &options);
        resumed
            .checkpoints
            .iter_mut()
            .for_each(|all| (all.resume, all.every) = (Some(folder.path().into()), Duration::MAX));
        assert_ne!(run(601, "INVARIANT Early", &resumed, &cap).verdict, Verdict::Holds);
    }
}

/// Stops a run once it has saved so many times.
fn stopping_after(saves: usize, threads: usize) -> Control {
    let (interrupted, count) = (Arc::new(AtomicBool::new(false)), AtomicUsize::new(0));
    let flag = interrupted.clone();
    let progress = move |progress| {
        if matches!(progress, Progress::Saving) && count.fetch_add(1, Relaxed) == saves {
            flag.store(true, Relaxed);
        }
    };
    Control { interrupted, progress: Arc::new(progress), ..workers(threads) }
}

fn saving(folder: &tempfile::TempDir, is_resumed: bool, options: &Options) -> Options {
    let (folder, every) = (folder.path().to_owned(), Duration::ZERO);
    let checkpoints = Checkpoints { resume: is_resumed.then(|| folder.clone()), folder, every, is_optional: false };
    Options { checkpoints: Some(checkpoints), ..options.clone() }
}

#[test]
fn a_search_that_is_stopped_again_and_again_gives_the_same_answer() {
    for (config, options) in variants(&[&SAFE, &UNSAFE, &TEMPORAL]) {
        let (expected, folder) = (run(67, config, &options, &workers(2)), tempfile::tempdir().unwrap());
        let mut attempts = (0..).map(|attempt: usize| {
            let memory = (attempt % 2 == 1 && !config.contains("VIEW")).then_some(1 << 20);
            let control = Control { memory, ..stopping_after(2 << attempt, 1 + attempt % 3) };
            (attempt, run(67, config, &saving(&folder, attempt > 0, &options), &control))
        });
        let (attempt, outcome) = attempts.find(|(_, outcome)| !messages(outcome).concat().contains("resumed")).unwrap();
        assert!(attempt > 0, "{config}");
        assert_same(&outcome, &expected);
    }
}

#[test]
fn the_state_graph_is_saved_too() {
    let (options, folder) =
        (Options { graph: true, coverage: true, ..Options::default() }, tempfile::tempdir().unwrap());
    assert_eq!(run(7, "", &saving(&folder, false, &options), &stopping_after(3, 2)).verdict, Verdict::Unknown);
    let [resumed, plain] = [saving(&folder, true, &options), options].map(|options| run(7, "", &options, &workers(2)));
    assert_eq!(resumed.discoveries, plain.discoveries);
    let [resumed, plain] =
        [resumed, plain].map(|outcome| outcome.graph.map(|graph| (graph.states, graph.edges)).unwrap());
    assert_eq!(resumed, plain);
}

/// To one host, and from it.
type Link = (Sender<Vec<u64>>, Mutex<Receiver<Vec<u64>>>);

/// Hosts that are threads.
#[derive(Debug)]
struct Threads {
    names: Vec<String>,
    index: usize,
    links: Vec<Link>,
}

impl Mesh for Threads {
    fn hosts(&self) -> &[String] {
        &self.names
    }

    fn index(&self) -> usize {
        self.index
    }

    fn exchange(&self, parcels: Vec<Vec<u64>>) -> Result<Vec<Vec<u64>>, Diagnostic> {
        self.links.iter().zip(parcels).for_each(|(link, parcel)| _ = link.0.send(parcel));
        let received = self.links.iter().map(|link| link.1.lock().unwrap().recv());
        received.collect::<Result<_, _>>().map_err(|_| Diagnostic::error("cluster", Span::NONE, "lost a host"))
    }
}

fn on_hosts(hosts: usize, options: &Options, job: impl Fn(usize, &Options) -> Outcome + Sync) -> Vec<Outcome> {
    let (mut senders, mut receivers): (Vec<_>, Vec<_>) = (0..hosts).map(|_| (Vec::new(), Vec::new())).unzip();
    for (from, to) in (0..hosts * hosts).map(|pair| (pair / hosts, pair % hosts)) {
        let (sender, receiver) = channel();
        senders[from].push(sender);
        receivers[to].push(Mutex::new(receiver));
    }
    std::thread::scope(|scope| {
        let threads = senders.into_iter().zip(receivers).enumerate().map(|(index, (senders, receivers))| {
            let names = (0..hosts).map(|host| format!("host {host}")).collect();
            let mesh = Threads { names, index, links: senders.into_iter().zip(receivers).collect() };
            let (options, job) = (Options { cluster: Some(Arc::new(mesh)), ..options.clone() }, &job);
            scope.spawn(move || job(index, &options))
        });
        threads.collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// A cluster meets the states of a level in another order, so it may find another trace, and stop at other counts.
#[track_caller]
fn assert_alike(outcomes: &[Outcome], expected: &Outcome, is_exhaustive: bool) {
    let lengths = |outcome: &Outcome| traces(outcome).iter().map(|trace| trace.len()).collect::<Vec<_>>();
    for outcome in outcomes {
        assert_eq!(
            (outcome.verdict, &outcome.properties, messages(outcome)),
            (expected.verdict, &expected.properties, messages(expected))
        );
        assert_eq!((lengths(outcome), traces(outcome)), (lengths(expected), traces(&outcomes[0])));
        if is_exhaustive {
            assert_eq!((outcome.statistics, &outcome.coverage), (expected.statistics, &expected.coverage));
        }
    }
}

#[test]
fn a_cluster_gives_the_same_answer() {
    for ((config, options), hosts) in variants(&[&SAFE, &UNSAFE]).into_iter().zip([2, 3, 5].repeat(3)) {
        let expected = run(131, config, &options, &workers(2));
        let outcomes = on_hosts(hosts, &options, |host, options| {
            // The hosts differ in their threads, their memory and their layouts.
            let memory = (host == 1 && !config.contains("VIEW")).then_some(1 << 20);
            let options = Options { tight: options.tight && host != 0, ..options.clone() };
            run(131, config, &options, &Control { memory, ..workers(1 + host % 3) })
        });
        assert_alike(&outcomes, &expected, !UNSAFE.contains(&config));
    }
}

#[test]
fn a_cluster_finds_a_deadlock() {
    let body = r"VARIABLE x  Init == x = 0  Next == x # 40 /\ x' \in {(x + 3) % 50, (x * 2) % 50}";
    let check = |options: &Options| check_with(body, "INIT Init NEXT Next", options, &workers(1));
    let outcomes = on_hosts(3, &Options::default(), |_, options| check(options));
    assert_alike(&outcomes, &check(&Options::default()), false);
    assert_eq!(violation(&outcomes[2]).kind, throng_model::ViolationKind::Deadlock);
}

#[test]
fn a_cluster_that_one_host_stops_goes_on_from_its_checkpoints() {
    for (config, options) in variants(&[&SAFE[..2]]) {
        let (expected, folder) = (run(67, config, &options, &workers(2)), tempfile::tempdir().unwrap());
        let attempt = |is_resumed, saves: usize| {
            let control = |host| if host == 1 { stopping_after(saves, 2) } else { workers(1) };
            on_hosts(3, &saving(&folder, is_resumed, &options), |host, options| {
                run(67, config, options, &control(host))
            })
        };
        for outcome in [attempt(false, 5), attempt(true, 6)].concat() {
            assert!(outcome.unfinished.is_some() || outcome.violation.is_some(), "{outcome:?}");
        }
        assert_alike(&attempt(true, usize::MAX), &expected, true);
    }
}

#[test]
fn hosts_with_different_models_do_not_start() {
    let outcomes = on_hosts(2, &Options::default(), |host, options| run(7 + host as u32, "", options, &workers(1)));
    for outcome in outcomes {
        assert_eq!(outcome.verdict, Verdict::Error);
        assert!(messages(&outcome)[0].contains("has been given another search"), "{outcome:?}");
    }
}
