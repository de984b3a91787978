//! The files that a run writes, and how a model's text appears in each output.

use serde_json::{Value as Json, json};

use crate::check::counter;
use crate::sandbox::Sandbox;

const MIXED: &str = r#"CONSTANT Red
VARIABLE v
Init == v = [n |-> -1, set |-> {TRUE}, seq |-> <<"a">>, map |-> (Red :> 2)]
Bump == v' = [v EXCEPT !.n = 0]
Next == Bump
Negative == v.n < 0"#;

fn trace(format: &str) -> Json {
    let sandbox = Sandbox::with_spec(MIXED, "CONSTANT Red = Red INIT Init NEXT Next INVARIANT Negative");
    assert_eq!(sandbox.run(&format!("check M.tla --trace t.json --trace-format {format}")).status, 1);
    serde_json::from_str(&sandbox.read("t.json")).unwrap()
}

#[test]
fn a_trace_in_itf() {
    let trace = trace("itf");
    assert_eq!(trace["vars"], json!(["v"]));
    let value = json!({"n": {"#bigint": "-1"}, "set": {"#set": [true]}, "seq": ["a"], "map": {"#map": [["Red", {"#bigint": "2"}]]}});
    assert_eq!(trace["states"][0], json!({"#meta": {"index": 0}, "v": value}));
    assert_eq!(trace["states"][1]["#meta"]["action"], "Bump");
}

#[test]
fn a_trace_as_tlc_writes_it() {
    let state = |number: i64| json!([number, {"v": {"n": number - 2, "set": [true], "seq": ["a"], "map": {"Red": 2}}}]);
    let location = json!({"beginLine": 6, "beginColumn": 9, "endLine": 6, "endColumn": 31, "module": "M"});
    let counterexample = json!({"action": [[state(1), {"name": "Bump", "location": location}, state(2)]], "state": [state(1), state(2)]});
    assert_eq!(trace("tlc"), json!({"counterexample": counterexample, "vars": ["v"]}));
}

#[test]
fn a_very_deep_value_ends_as_text() {
    let spec = r"VARIABLE v
        RECURSIVE Wrap(_)
        Wrap(n) == IF n = 0 THEN 7 ELSE {Wrap(n - 1)}
        Init == v = Wrap(1002)
        Next == UNCHANGED v
        Empty == v = {}";
    let sandbox = Sandbox::with_spec(spec, "INIT Init NEXT Next INVARIANT Empty");
    for (format, end) in [("itf", r##"{"#unserializable":"{{7}}"}"##), ("tlc", r#"}}"]"#)] {
        assert_eq!(sandbox.run(&format!("check M.tla --trace t.json --trace-format {format}")).status, 1);
        assert!(sandbox.read("t.json").contains(end), "{format}");
    }
}

#[test]
fn the_state_graph_in_dot() {
    let sandbox = counter();
    assert_eq!(sandbox.run("check M.tla --dot g.dot").status, 0);
    let dot = sandbox.read("g.dot");
    let edges: Vec<_> = dot.lines().filter(|line| line.contains("->")).map(str::trim).collect();
    assert_eq!(edges, [r#"0 -> 1 [label="Up"];"#, r#"1 -> 2 [label="Up"];"#, r#"2 -> 0 [label="Reset"];"#]);
}

#[test]
fn the_page_has_a_row_for_each_process_and_marks_changes() {
    let sandbox = Sandbox::with_examples();
    assert_eq!(sandbox.run("check examples/philosophers/Philosophers.tla --report p.html").status, 1);
    let page = sandbox.read("p.html");
    let counts = ["type=radio", "<th scope=rowgroup", "<mark>", "<svg"].map(|part| page.matches(part).count());
    assert_eq!(counts, [4, 3, 3, 1]);
    assert!(!page.contains("<script") && !page.contains("http:") && !page.contains("https:"));
}

#[test]
fn strings_can_be_processes_or_fields() {
    let definitions = r#"VARIABLES pc, term, lock
Init == pc = [a |-> 0, b |-> 0] /\ term = pc /\ lock = [held |-> FALSE]
Next == FALSE"#;
    let sandbox = Sandbox::with_spec(definitions, "INIT Init NEXT Next");
    assert_eq!(sandbox.run("check M.tla --report p.html").status, 1);
    let page = sandbox.read("p.html");
    assert!(page.contains("rowspan=2>&quot;b&quot;</th>") && page.contains("<th scope=row>lock.held</th>"), "{page}");
}

#[test]
fn a_models_text_stays_text() {
    let hostile = "<b>&lt;\u{1b}[2J\u{9b}1m\u{202e}";
    let definitions = format!(
        "VARIABLE s\nInit == s = \"{hostile}\\\"\" /\\ PrintT(s)\nNext == UNCHANGED s\nEmpty == s = \"\" \\* {hostile}"
    );
    let sandbox = Sandbox::with_spec(&definitions, "INIT Init NEXT Next INVARIANT Empty");
    let text = sandbox.run("check M.tla --continue --report p.html --dot g.dot");
    let json = sandbox.run("check M.tla --json");
    let (page, dot) = (sandbox.read("p.html"), sandbox.read("g.dot"));
    for output in [&text.out, &text.err, &json.out, &json.err, &page, &dot] {
        assert!(!output.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{output:?}");
    }
    assert!(page.contains("&lt;b&gt;&amp;lt;") && !page.contains("<b>"));
    assert!(dot.contains(r#"s = \"<b>&amp;lt;"#) && dot.contains(r#"\\\"\"\l""#), "{dot}");
    assert_eq!(sandbox.json("check M.tla")["violation"]["trace"]["states"][0]["s"], format!("{hostile}\""));
}

#[test]
fn a_file_that_cannot_be_written_is_an_error() {
    let sandbox = counter();
    let before = sandbox.read("M.cfg");
    for path in ["missing/p.html", "./M.cfg"] {
        assert_eq!(sandbox.json(&format!("check M.tla --report {path}"))["errors"][0]["code"], "write");
    }
    assert_eq!(sandbox.read("M.cfg"), before);
}

#[test]
fn an_invariant_is_saved_only_as_a_module() {
    let sandbox = counter();
    assert_eq!(sandbox.json("prove M.tla --save-invariant no-module.tla")["errors"][0]["code"], "write");
    assert_eq!(sandbox.json("prove M.tla --save-invariant Lemmas.tla")["verdict"], "holds");
    let verdict = |limit| {
        sandbox.json(&format!("check Lemmas.tla --config M.cfg --property InductiveInvariant --set Limit={limit}"))["verdict"].take()
    };
    assert_eq!([2, 3].map(verdict), ["holds", "violated"]);
}

#[test]
fn a_certificate_replaces_the_last_one_and_nothing_else() {
    let model = |guard| {
        format!(
            "var Held : bool  array In[proc] : bool
             init (p) {{ Held = False && In[p] = False }}  unsafe (p q) {{ In[p] = True && In[q] = True }}
             transition enter (p) requires {{ {guard} }} {{ Held := True; In[p] := True }}"
        )
    };
    let sandbox = Sandbox::new().with("good.cub", model("Held = False")).with("bad.cub", model("In[p] = False"));
    let sandbox = sandbox.with("proof/mine.smt2", "(check-sat)");
    let obligations =
        sandbox.json("prove good.cub --certificate proof")["proof"]["obligations"].as_array().unwrap().len();
    assert!(obligations > 0);
    assert_eq!(sandbox.list("proof").len(), obligations + 1);
    assert_eq!(sandbox.json("prove bad.cub --certificate proof")["violation"]["parameters"], json!({"procs": 2}));
    assert_eq!(sandbox.list("proof"), ["mine.smt2"]);
}
