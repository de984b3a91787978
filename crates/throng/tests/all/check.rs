//! Verdicts, traces and messages of `throng check`.

use serde_json::json;

use crate::sandbox::{Sandbox, finish};

pub const COUNTER: &str = "CONSTANT Limit
VARIABLE x
Init == x = 0
Up == x < Limit /\\ x' = x + 1
Reset == x = Limit /\\ x' = 0
Next == Up \\/ Reset
Small == x < 3
Tiny == x < 2";
pub const COUNTER_CONFIG: &str = "CONSTANT Limit = 2 INIT Init NEXT Next INVARIANT Small";

pub fn counter() -> Sandbox {
    Sandbox::with_spec(COUNTER, COUNTER_CONFIG)
}

#[test]
fn the_examples_have_the_counts_that_tlc_gives() {
    let sandbox = Sandbox::with_examples();
    for (model, distinct, generated) in [("flood/Flood", 5998, 16443), ("spinlock/SpinLock", 8, 15)] {
        let answer = sandbox.json(&format!("check examples/{model}.tla --no-reduce"));
        assert_eq!(answer["verdict"], "holds");
        assert_eq!(
            (&answer["states"]["distinct"], &answer["states"]["generated"]),
            (&json!(distinct), &json!(generated))
        );
        assert_eq!(answer["warnings"], json!([]));
    }
}

#[test]
fn the_examples_show_three_kinds_of_violation() {
    let sandbox = Sandbox::with_examples();
    let violation = |arguments: &str| sandbox.json(&format!("check examples/{arguments}"))["violation"].take();
    let disagreement = violation("flood/Flood.tla --config examples/flood/RoundTooFew.cfg");
    assert_eq!(disagreement["kind"], "invariant");
    assert_eq!(disagreement["trace"]["states"].as_array().unwrap().len(), 7);
    let starvation = violation("spinlock/SpinLock.tla --config examples/spinlock/Starvation.cfg");
    assert_eq!((&starvation["kind"], &starvation["property"]), (&json!("liveness"), &json!("NoStarvation")));
    assert!(starvation["trace"]["loop"].is_u64());
    assert_eq!(violation("philosophers/Philosophers.tla")["kind"], "deadlock");
    assert!(violation("philosophers/Philosophers.tla --set LeftHanded={1}").is_null());
}

#[test]
fn set_and_property_override_the_configuration() {
    let sandbox = counter();
    assert_eq!(sandbox.json("check M.tla")["properties"], json!([{"name": "Small", "verdict": "holds"}]));
    assert_eq!(sandbox.json("check M.tla --set Limit=9")["violation"]["property"], "Small");
    assert_eq!(
        sandbox.json("check M.tla --property Tiny")["properties"],
        json!([{"name": "Tiny", "verdict": "violated"}])
    );
    assert_eq!(sandbox.list(""), ["M.cfg", "M.tla"]);
}

#[test]
fn continue_counts_every_state_and_shows_each_violation() {
    let answer = counter().json("check M.tla --set Limit=9 --property Small --property Tiny --continue");
    assert_eq!(answer["states"]["distinct"], 10);
    assert_eq!(answer["violation"]["property"], "Tiny");
    assert_eq!(answer["further_violations"][0]["property"], "Small");
}

#[test]
fn a_simulation_finds_a_violation_but_never_holds() {
    let sandbox = counter();
    assert_eq!(sandbox.json("check M.tla --simulate=5 --set Limit=9")["verdict"], "violated");
    assert_eq!(sandbox.json("check M.tla --simulate=5 --set Limit=9 --depth 3")["verdict"], "unknown");
}

#[test]
fn a_trace_shows_only_the_cells_that_change() {
    let definitions = r#"VARIABLES node, pool, queue, owner
Init == /\ node = [p \in 1..2 |-> [up |-> TRUE, term |-> 0]]
        /\ pool = {[to |-> 1], [to |-> 2]} /\ queue = <<7, 8>> /\ owner = (4 :> "a" @@ 5 :> "b")
Take(p) == /\ node' = [node EXCEPT ![p].term = 1]
           /\ pool' = (pool \ {[to |-> p]}) \cup {[to |-> 3]}
           /\ queue' = Tail(queue) /\ owner' = (5 :> "b" @@ 6 :> "c")
Next == \E p \in {2} : Take(p)
Idle == node[2].term = 0"#;
    let text = Sandbox::with_spec(definitions, "INIT Init NEXT Next INVARIANT Idle").run("check M.tla").out;
    let step = r#"State 2: Take(2)
  node[2].term = 1  (was 0)
  pool gains {[to |-> 3]}
  pool loses {[to |-> 2]}
  queue = <<8>>  (was <<7, 8>>)
  owner[6] = "c"  (new)
  owner[4] is gone  (was "a")

"#;
    assert!(text.contains(step), "{text}");
    assert!(text.ends_with("violated: invariant Idle, after 1 step\n"), "{text}");
}

#[test]
fn an_error_has_its_place_and_cure() {
    let sandbox = Sandbox::with_spec(&COUNTER.replace("x < Limit", "x < Limt"), COUNTER_CONFIG);
    let error = sandbox.json("check M.tla")["errors"][0].take();
    assert_eq!((&error["file"], &error["line"], &error["column"]), (&json!("M.tla"), &json!(6), &json!(11)));
    let finished = sandbox.run("check M.tla");
    assert!(finished.err.contains("M.tla:6:11") && finished.err.contains("did you mean `Limit`?"), "{finished:?}");
}

#[test]
fn a_missing_constant_shows_the_option_that_supplies_it() {
    let finished = Sandbox::with_spec(COUNTER, "INIT Init NEXT Next").run("check M.tla");
    assert_eq!(finished.status, 2);
    assert!(finished.err.contains("--set Limit="), "{finished:?}");
}

#[test]
fn a_bad_command_line_is_an_error_in_json_too() {
    let sandbox = counter();
    for (arguments, cause) in
        [("--workers 0", "--workers"), ("--set Limit", "N=3"), ("--procs 2", "does not apply to TLA+")]
    {
        let answer = sandbox.json(&format!("check M.tla {arguments}"));
        assert!(answer["errors"][0]["message"].as_str().unwrap().contains(cause), "{answer}");
    }
}

#[test]
fn modules_come_from_the_option_or_the_environment() {
    let sandbox = Sandbox::with_spec("INSTANCE Far\nASSUME Away", "")
        .with("lib/Far.tla", "---- MODULE Far ----\nAway == TRUE\n====");
    assert_eq!(sandbox.run("check M.tla").status, 2);
    assert_eq!(sandbox.run("check M.tla --library lib").status, 0);
    assert_eq!(finish(sandbox.command("check M.tla").env("TLA_LIBRARY", "nowhere:lib")).status, 0);
}

#[test]
fn a_spec_writes_and_runs_only_with_allow_io() {
    let writer = Sandbox::with_spec("INSTANCE Json\nASSUME JsonSerialize(\"out.json\", <<1>>)", "");
    assert!(
        writer.json("check M.tla")["warnings"].as_array().unwrap().iter().any(|one| one["code"] == "write-skipped")
    );
    assert_eq!(writer.list(""), ["M.cfg", "M.tla"]);
    assert_eq!(writer.run("check M.tla --allow-io").status, 0);
    assert_eq!(writer.read("out.json").trim(), "[1]");

    let runner = Sandbox::with_spec("INSTANCE IOUtils\nASSUME IOExec(<<\"touch\", \"ran\">>).exitValue = 0", "");
    assert_eq!((runner.run("check M.tla").status, runner.path("ran").exists()), (2, false));
    assert_eq!((runner.run("check M.tla --allow-io").status, runner.path("ran").exists()), (0, true));
}

#[test]
fn without_a_property_the_verdict_says_what_was_checked() {
    let summary = |sandbox: Sandbox| sandbox.json("check M.tla")["summary"].as_str().unwrap().to_owned();
    assert!(summary(Sandbox::with_spec(COUNTER, "CONSTANT Limit = 2 INIT Init NEXT Next")).starts_with("no deadlock"));
    assert!(summary(Sandbox::with_spec("ASSUME 1 < 2", "")).starts_with("the assumptions"));
}

#[test]
fn a_deeply_nested_value_is_shown_whole() {
    let wrap = "RECURSIVE Wrap(_, _)\nWrap(v, n) == IF n = 0 THEN v ELSE Wrap(<<v>>, n - 1)";
    let definitions =
        format!("VARIABLE x\n{wrap}\nInit == x = Wrap(0, 5000)\nNext == x = Wrap(0, 5000) /\\ x' = Wrap(1, 5000)");
    let text = Sandbox::with_spec(&definitions, "INIT Init NEXT Next").run("check M.tla").out;
    assert!(text.contains("<<<<0>>>>") && text.contains("<<<<1>>>>"));
}
