//! What the front end makes of good and bad files.

use throng_model::{Diagnostic, Model, Notation, PropertyKind};
use throng_step::{Options, Step, read};

const PIPE: &str = "\
Module System
macro Size = 2  % the number of slots
type colour = {red, blue}
local slots : array [0..Size-1] of colour where Forall i:[0..Size-1] . slots[i] = red
Module STAGE : (* déjà (* vu *) *)
external in at : int
local done : bool where !done
Transition paint Just:
enable !done
assign slots[at] := blue, done := true
EndModule
Module PIPE :
include A : (STAGE where in at = 0) || B : (STAGE where in at = 1)
EndModule";

const SPEC: &str = "SPEC PROPERTY ends: <> (A.done /\\ B.done)";

fn load(system: &str, spec: &str) -> (Model, Vec<Diagnostic>) {
    read(("m.trans", system), Some(("m.spec", spec)), &Options::default())
}

fn messages((model, diagnostics): (Model, Vec<Diagnostic>)) -> Vec<(usize, String)> {
    let line = |one: &Diagnostic| model.sources.get(one.span).map_or(0, |source| source.line_column(one.span.start).0);
    diagnostics
        .iter()
        .map(|one| (line(one), format!("{} {}", one.message, one.help.as_deref().unwrap_or(""))))
        .collect()
}

#[test]
fn instances_have_their_own_names_however_the_file_is_saved() {
    for text in [PIPE.into(), format!("\u{feff}{}", PIPE.replace('\n', "\r\n").replace(' ', "\t"))] {
        let (model, diagnostics) = load(&text, SPEC);
        assert_eq!(diagnostics, []);
        assert_eq!(model.variables.iter().map(|one| &one.name).collect::<Vec<_>>(), ["slots", "A.done", "B.done"]);
        assert_eq!(model.actions.iter().map(|one| &one.name).collect::<Vec<_>>(), ["A.paint", "B.paint"]);
    }
}

#[test]
fn each_mistake_has_its_line_and_cause_once() {
    let mistakes = [
        ("enable !done", "enable !dome", 9, "did you mean `done`?"),
        ("enable !done", "enable done'", 9, "only be used in `modrel`"),
        ("enable !done", "enable <> done", 9, "temporal operator"),
        ("enable !done", "enable at", 9, "expected a value of type `bool`"),
        ("enable !done", "enable 0 < at < 2", 9, "cannot be chained"),
        ("enable !done", "enable done & done", 9, "found `&`"),
        (":= blue", ":= 1", 10, "`{red, blue}`"),
        ("done := true", "done := true, done := false", 10, "assigned twice"),
        ("done := true", "Size := 3", 10, "expected a variable"),
        ("local done", "in done", 10, "cannot be changed"),
        ("paint Just", "paint Jsut", 8, "did you mean `Just`?"),
        ("array [0..Size-1]", "array [Size..0]", 4, "`[2..0]` is empty"),
        ("array [0..Size-1]", "array [0..99999]", 4, "at most 10000 cells"),
        ("macro Size = 2", "macro Size = Size", 2, "in terms of itself"),
        ("B : (STAGE where in at = 1)", "B : (STAGE where in at = 1) || C : (PIPE)", 13, "includes itself"),
        ("in at = 1", "in ta = 1", 13, "did you mean `at`?"),
    ];
    for (right, wrong, line, cause) in mistakes {
        let found = messages(load(&PIPE.replace(right, wrong), SPEC));
        assert!(matches!(&found[..], [(at, text)] if *at == line && text.contains(cause)), "{wrong}: {found:?}");
    }
}

#[test]
fn one_run_reports_every_error_and_what_else_is_amiss() {
    let system = PIPE.replace("array [0..Size-1]", "array [0..-1]").replace("slots[at]", "slots[at mod Sizes]");
    let system = system.replace("B :", "A :").replace("Just", "").replace("type colour", "local ids : int type colour");
    let (model, diagnostics) = read(("m.trans", &system), None, &Options::default());
    let codes: Vec<_> = diagnostics.iter().map(|one| one.code).collect();
    assert_eq!(codes, ["unconstrained", "empty-range", "unknown-name", "shared-label", "no-fairness", "no-property"]);
    let found = messages((model, diagnostics));
    assert_eq!((found[1].0, found[2].0), (4, 10));
    assert!(found[2].1.ends_with("did you mean `Size`?"));
}

#[test]
fn a_property_needs_the_label_of_a_local() {
    assert!(messages(load(PIPE, "SPEC PROPERTY p: [] done"))[0].1.ends_with("did you mean `A.done`?"));
}

#[test]
fn operators_bind_as_documented() {
    let cases = [
        (
            "A.done ==> B.done --> A.done Until B.done \\/ A.done",
            "[](A.done --> B.done --> A.done Until B.done \\/ A.done)",
        ),
        ("(A.done Awaits B.done) Awaits A.done", "(A.done Awaits B.done) Awaits A.done"),
        ("<> ! slots[0] = red /\\ (-) A.done", "<>(slots[0] != red) /\\ (-)A.done"),
        ("<> slots[(0 - 1) mod Size] = red", "<>(slots[1] = red)"),
        ("Forall i:[0..1] . <> slots[i] = blue", "<>(slots[0] = blue) /\\ <>(slots[1] = blue)"),
    ];
    for (written, meant) in cases {
        let (model, diagnostics) = load(PIPE, &format!("SPEC PROPERTY p: {written}"));
        assert_eq!((Step.formula(&model, &model.properties[0].expr).as_str(), diagnostics), (meant, vec![]));
    }
    assert_eq!(load(PIPE, "SPEC PROPERTY p: A.done ==> slots[0] = blue").0.properties[0].kind, PropertyKind::Invariant);
}

#[test]
fn options_are_checked() {
    let set = |name: &str, value: &str| Options { set: vec![(name.into(), value.into())], ..Options::default() };
    let with = |options| read(("m.trans", PIPE), Some(("m.spec", SPEC)), &options);
    assert!(messages(with(set("Size", "0")))[0].1.contains("`[0..-1]` is empty"));
    assert!(messages(with(set("Sise", "3")))[0].1.ends_with("did you mean `Size`?"));
    assert!(messages(with(Options { properties: vec!["end".into()], ..Options::default() }))[0].1.ends_with("`ends`?"));
}

#[test]
fn broken_files_give_errors_and_no_panic() {
    for (end, _) in PIPE.char_indices() {
        assert!(load(&PIPE[..end], SPEC).1.iter().any(Diagnostic::is_error), "{}", &PIPE[..end]);
    }
    for huge in ["(".repeat(100_000), "1 + ".repeat(100_000) + "1 = 1", "!".repeat(100_000)] {
        assert_eq!(load(PIPE, &format!("SPEC PROPERTY p: {huge}")).1[0].code, "too-deep");
    }
    let doubling: String = (1..60).map(|at| format!("macro m{at} = m{0} /\\ m{0} ", at - 1)).collect();
    let (_, diagnostics) = load(PIPE, &format!("SPEC macro m0 = A.done {doubling} PROPERTY p: [] m59"));
    assert_eq!(diagnostics[0].code, "too-large");
}
