//! The flags of `throng tlc` that choose which runs are looked at, and what a spec can learn about a random run.

use crate::sandbox::Sandbox;
use crate::tlc::assert_run;

const CLIMB: &str = r#"INSTANCE TLCExt
CONSTANT P
VARIABLES x, seen
Init == x = 0 /\ seen = {}
Up(p) == x' = x + 1 /\ seen' = seen \cup {p}
Next == \E p \in P : Up(p)
Low == x < 4
Wide == x' \in 1..1000000000 /\ \E some \in SUBSET (1..60) : seen' = some
Told == /\ Trace[x + 1].x = x
        /\ IF x = 0 THEN TLCGet("action").name = "Init"
           ELSE TLCGet("action").context.p \in seen /\ TLCGet("stats").behavior.actions.Up = x
Enough == TLCSet("exit", TLCGet("diameter") = 7)
Seven == TLCGet("stats").traces = 7 /\ TLCGet("config").depth = 3 /\ TLCGet("-Dsize") = "big"
Ring == Init /\ [][x' = (x + 1) % 3 /\ seen' = P]_<<x, seen>> /\ WF_x(x' = (x + 1) % 3 /\ seen' = P)
Ends == <>(x = 9)"#;

fn climb(config: &str) -> Sandbox {
    let behaviour =
        if config.contains("NEXT") || config.contains("SPECIFICATION") { "" } else { "INIT Init NEXT Next" };
    Sandbox::with_spec(CLIMB, &format!("CONSTANT P = {{a, b}} {behaviour} {config}"))
}

#[test]
fn levels_bound_a_search() {
    assert_run(climb("INVARIANT Low").run("tlc -dfid 4 M"), 0, "runs of more than 4 states are not searched");
    assert_run(climb("INVARIANT Low").run("tlc -dfid 5 M"), 12, "Invariant Low is violated.");
    let finished = climb("").run("tlc -invlevel 3 M");
    assert!(!finished.out.contains("State 4"));
    assert_run(finished, 12, "State 3");
}

#[test]
fn a_postcondition_may_come_from_any_module() {
    let sandbox = climb("CONSTRAINT Low")
        .with("Post.tla", "---- MODULE Post ----\nEXTENDS TLC\nFew == TLCGet(\"distinct\") = 1\n====");
    assert_run(sandbox.run("tlc -postCondition Post!Few M"), 10, "Postcondition Few");
    assert_run(sandbox.run("tlc -postCondition Post!Many M"), 151, "no definition `Many`");
}

#[test]
fn a_counterexample_is_loaded_and_followed() {
    for format in ["json", "tlc"] {
        let sandbox = climb("INVARIANT Low");
        assert_run(sandbox.run(&format!("tlc -dumpTrace {format} saved M")), 12, "Invariant Low");
        assert_run(sandbox.run(&format!("tlc -loadTrace {format} saved M")), 12, " 5 distinct states");
        let sandbox = climb("SPECIFICATION Ring PROPERTY Ends");
        assert_run(sandbox.run(&format!("tlc -dumpTrace {format} saved M")), 13, "Back to state 2");
        assert_run(sandbox.run(&format!("tlc -loadTrace {format} saved M")), 13, "Back to state 2");
    }
}

#[test]
fn a_postcondition_of_tlc_saves_a_trace() {
    for (format, name) in [("json", "_JsonTrace"), ("tlc", "_TLCTrace")] {
        let config = format!("CONSTANT P = {{a, b}} INIT Init NEXT Next INVARIANT Low POSTCONDITION {name}");
        let sandbox = climb("INVARIANT Low")
            .with("S.tla", format!("---- MODULE S ----\nEXTENDS M, {name}\n===="))
            .with("S.cfg", format!("{config} CONSTANTS {name}File = \"saved\" {name}InputFile = \"\""));
        assert_run(sandbox.run("tlc --allow-io S"), 12, "CounterExample written: saved");
        assert_run(sandbox.run(&format!("tlc -loadTrace {format} saved M")), 12, " 5 distinct states");
    }
}

#[test]
fn shiviz_counts_the_steps_of_each_process() {
    let spec = r#"---- MODULE S ----
        EXTENDS Integers, ShiViz
        VARIABLE pc
        Init == pc = [a |-> 0, b |-> 0]
        Next == pc' = IF pc.a < 2 THEN [pc EXCEPT !.a = @ + 1] ELSE [pc EXCEPT !.b = 1]
        Low == pc.b = 0
        Shown == [event |-> <<Host, Clock>>]
        ===="#;
    let sandbox = climb("").with("S.tla", spec).with("S.cfg", "INIT Init NEXT Next INVARIANT Low ALIAS Shown");
    assert_run(sandbox.run("tlc S"), 12, r#"<<"b", "{\"a\":2,\"b\":1}">>"#);
}

/// Sorting again in each round would take hours.
#[test]
fn a_constant_argument_is_not_computed_in_each_round() {
    let definitions = r"INSTANCE TLC
        Rises(s) == \A i \in 1..3000 : \A j \in 1..i : s[j] <= s[i]
        ASSUME Rises(SortSeq([i \in 1..3000 |-> -i], <))";
    assert_run(Sandbox::with_spec(definitions, "").run("tlc M"), 0, "No error has been found.");
}

#[test]
fn the_depth_of_a_random_run_counts_its_steps() {
    assert_run(climb("INVARIANT Low").run("tlc -simulate num=1 -depth 3 M"), 0, "states generated: 4");
    assert_run(climb("INVARIANT Low").run("tlc -simulate num=1 -depth 4 M"), 12, "Invariant Low");
}

#[test]
fn a_spec_sees_its_random_runs() {
    let sandbox = climb("INVARIANT Told CONSTRAINT Enough POSTCONDITION Seven");
    assert_run(sandbox.run("tlc -Dsize=big -simulate -depth 3 M"), 0, "states generated: 28");
}

#[test]
fn generating_does_not_list_the_steps() {
    assert_run(climb("INIT Init NEXT Wide").run("tlc -generate num=2 -depth 5 M"), 0, "states generated: 12");
}

#[test]
fn random_runs_are_written_to_files() {
    let sandbox = climb("");
    assert_run(sandbox.run("tlc -simulate file=run,num=2 -depth 1 M"), 0, "states generated: 4");
    assert_eq!(sandbox.list(""), ["M.cfg", "M.tla", "run_0_0", "run_0_1"]);
    assert!(sandbox.read("run_0_1").contains("STATE_2 == \n/\\ x = 1\n"));
}

#[test]
fn a_planned_stop_is_no_error() {
    assert_run(climb("").run("tlc -Dtlc2.TLC.stopAfter=0 -simulate M"), 0, "stopped at its time limit");
}
