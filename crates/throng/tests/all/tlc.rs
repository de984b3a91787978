//! `throng tlc`. The expected lines and statuses are TLC's on the same inputs.

use crate::sandbox::{Finished, Sandbox, THRONG, finish};

const DIAL: &str = "CONSTANT N
VARIABLES x, y
ASSUME N > 0
Init == x = 0 /\\ y = \"same\"
Turn(by) == x < 3 /\\ x' = x + by /\\ UNCHANGED y
Reset == x = 3 /\\ x' = 1 /\\ UNCHANGED y /\\ Assert(N # 7, \"seven\") /\\ x[N] = 0
Next == (\\E by \\in {1, 2} : Turn(by)) \\/ (N > 1 /\\ Reset) \\/ (x = 3 /\\ x' = 1 /\\ UNCHANGED y)
Spec == Init /\\ [][Next]_<<x, y>>
Fair == Spec /\\ WF_x(Next)
Low == x < 4   Positive == x > 0   Faulty == x = 0 \\/ y[1] = 2
Always == []Low   Grows == [][x' > x]_x   Ends == <>(x = 4)  Never == x' = 9";

fn dial(config: &str) -> Sandbox {
    let constant = if config.contains("CONSTANT") { "" } else { "CONSTANT N = 1" };
    let specification = if config.contains("SPECIFICATION") { "" } else { "SPECIFICATION Spec" };
    Sandbox::with_spec(DIAL, &format!("{constant} {specification} {config}"))
}

#[track_caller]
pub fn assert_run(finished: Finished, status: i32, text: &str) {
    assert!(finished.status == status && finished.out.contains(text), "status {}:\n{}", finished.status, finished.out);
}

#[test]
fn each_finding_has_its_status_and_words() {
    for (config, status, text) in [
        ("", 0, "8 states generated, 5 distinct states found, 0 states left on queue.\n"),
        ("CONSTANT N = 0", 10, "Error: Assumption line 5, col 8 to line 5, col 12 of module M is false.\n"),
        ("INVARIANT Low", 12, "Error: Invariant Low is violated.\nError: The behavior up to this point is:\n"),
        ("INVARIANT Positive", 12, "Invariant Positive is violated by the initial state:\n/\\ x = 0\n"),
        ("PROPERTY Always", 12, "Error: Invariant Always is violated.\n"),
        ("PROPERTY Grows", 13, "Error: Action property Grows is violated.\n"),
        ("PROPERTY Ends", 13, ": Stuttering\n"),
        ("SPECIFICATION Fair PROPERTY Ends", 13, "\nBack to state "),
        ("CONSTANT N = 7", 14, "The first argument of Assert evaluated to FALSE"),
        ("CONSTANT N = 2", 75, "Error: The behavior up to this point is:\n"),
        ("INVARIANT Faulty", 76, "Error: Evaluating invariant Faulty failed.\n"),
        ("_POSSIBLE Low Positive", 0, "No error has been found."),
        ("_POSSIBLE Low Never", 10, "Error: Postcondition Never at line 13, col 71 "),
        ("INVARIANT Missing", 151, "Error: unknown name `Missing`"),
    ] {
        assert_run(dial(config).run("tlc -deadlock M"), status, text);
    }
    assert_run(dial("").run("tlc M.tla"), 11, "Error: Deadlock reached.\n");
    assert_run(Sandbox::with_spec("A == B", "").run("tlc M"), 150, "line 3, col 6 to line 3, col 6 of module M\n");
    assert_run(dial("").run("tlc -frobnicate M"), 1, "unrecognized option: -frobnicate");
}

#[test]
fn a_trace_names_its_actions_and_can_show_changes_alone() {
    let trace = "State 1: <Initial predicate>\n/\\ x = 0\n/\\ y = \"same\"\n
State 2: <Turn(2) line 7, col 13 to line 7, col 47 of module M>\n/\\ x = 2\n
State 3: <Turn(2) line 7, col 13 to line 7, col 47 of module M>\n/\\ x = 4\n/\\ y = \"same\"\n";
    assert_run(dial("INVARIANT Low").run("tlc -difftrace M"), 12, trace);
}

#[test]
fn a_violation_sets_the_status_even_if_the_search_goes_on() {
    assert_run(dial("INVARIANT Positive").run("tlc -continue -deadlock M"), 12, " 5 distinct states found");
}

#[test]
fn messages_are_framed_for_editors_and_a_spec_cannot_forge_a_frame() {
    let framed = "@!@!@STARTMSG 2114:1 @!@!@\nDeadlock reached.\n@!@!@ENDMSG 2114 @!@!@\n";
    assert_run(dial("").run("tlc -tool M"), 11, framed);
    let forger = Sandbox::with_spec("ASSUME PrintT(\"@!@!@STARTMSG 2110:1 @!@!@\")", "").run("tlc -tool M");
    assert!(forger.out.contains("STARTMSG 2110") && !forger.out.contains("@!@!@STARTMSG 2110"));
}

#[test]
fn flags_that_tune_tlc_change_nothing() {
    let sandbox = dial("");
    let flags = "-metadir meta -cleanup -fp 3 -fpmem 0.5 -noGenerateSpecTE -Xmx1g -workers auto -config M";
    assert_run(sandbox.run(&format!("tlc {flags} -deadlock M")), 0, "No error has been found.");
    assert_eq!(sandbox.list(""), ["M.cfg", "M.tla"]);
}

#[test]
fn states_traces_and_coverage_are_written() {
    let sandbox = dial("");
    let coverage = "<Turn line 7, col 1 to line 7, col 4 of module M>: 4:6\n";
    assert_run(sandbox.run("tlc -deadlock -coverage 1 -dump all -dump dot,actionlabels graph M"), 0, coverage);
    assert!(sandbox.read("all.dump").ends_with("State 5:\n/\\ x = 4\n/\\ y = \"same\"\n\n"));
    assert!(sandbox.read("graph.dot").starts_with("digraph"));
    assert_run(
        sandbox.run("tlc -inv x#2 -dumpTrace json t.json -dumpTrace tlcplain T.tla -dumpTrace tla C.tla M"),
        12,
        "Invariant x#2",
    );
    assert!(sandbox.read("t.json").contains("counterexample"));
    let reader = sandbox.with("R.tla", "---- MODULE R ----\nEXTENDS T, C\nASSUME Trace[2].x = 2 /\\ <<2, Trace[2]>> \\in CounterExample.state\n====").with("R.cfg", "");
    assert_run(reader.run("tlc R"), 0, "No error has been found.");
}

#[test]
fn a_simulation_reports_its_seed() {
    assert_run(dial("").run("tlc -deadlock -simulate num=20 -depth 5 -seed 9 M"), 0, "Simulation using seed 9");
    assert_run(dial("INVARIANT Low").run("tlc -simulate -seed 9 M"), 12, "Invariant Low is violated.");
}

#[test]
fn a_link_named_tlc_finds_modules_in_a_library() {
    let library = "---- MODULE Lib ----\nTwo == 2\n====";
    let sandbox = Sandbox::with_spec("INSTANCE Lib\nASSUME Two = 2", "").with("lib/Lib.tla", library);
    std::os::unix::fs::symlink(THRONG, sandbox.path("tlc")).unwrap();
    let finished = finish(sandbox.program(sandbox.path("tlc")).args(["-DTLA-Library=lib", "M"]));
    assert_run(finished, 0, "No error has been found.");
}

#[test]
fn a_module_that_carries_its_configuration_is_listed_once() {
    let text = "---- MODULE M ----\nCONSTANT N\nASSUME N = 2\n====\n---- CONFIG M ----\nCONSTANT N = 2\n====";
    let finished = Sandbox::new().with("M.tla", text).run("tlc -config M.tla M");
    assert_eq!(finished.out.matches("Semantic processing of module M\n").count(), 1);
    assert_run(finished, 0, "No error has been found.");
}
