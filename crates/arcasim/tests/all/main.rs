//! What the front end makes of good and bad files. What the models mean is tested with the engines, in `throng-prove`.

use throng_arcasim::{Options, read};
use throng_model::{Diagnostic, Model};

const LAMPS: &str = "\
PARAMETER_DECLARATIONS 1 N
INTEGER_VARIABLES_DECLARATIONS 1 step
ARITHMETIC_ARRAY_DECLARATIONS 1 R
ENUMERATED_ARRAY_DECLARATIONS 2 On 3 Tint 2
COUNTER_DECLARATIONS 1 lit : (= On[x] 1)
ARITHMETIC_ASSERTION (> N 0)
TRANSITION_CASES 1
CASE (= stepp (+ step 1)) (<= R[x] lit) ; déjà vu
(= Onp[x] 1) (= Tintp[x] Tint[x])
INITIALIZATION (= step 0) (= On[x] 0)
UNSAFE_CONDITION (> lit N)";

fn messages(text: &str) -> Vec<(usize, String)> {
    let (model, diagnostics) = read("m.arca", text, &Options::default());
    let line = |one: &Diagnostic| model.sources.get(one.span).map_or(0, |source| source.line_column(one.span.start).0);
    diagnostics
        .iter()
        .map(|one| (line(one), format!("{} {}", one.message, one.help.as_deref().unwrap_or(""))))
        .collect()
}

fn variables(model: &Model) -> Vec<&str> {
    model.variables.iter().map(|variable| variable.name.as_str()).collect()
}

#[test]
fn unreachable_local_states_get_no_counter() {
    let (model, diagnostics) = read("m.arca", LAMPS, &Options::default());
    assert_eq!(diagnostics, []);
    assert_eq!(variables(&model), ["step", "#[On=0 Tint=0]", "#[On=0 Tint=1]", "#[On=1 Tint=0]", "#[On=1 Tint=1]"]);
}

#[test]
fn local_states_that_nothing_tells_apart_are_merged() {
    let (model, _) = read("m.arca", LAMPS, &Options { merge: true, ..Options::default() });
    assert_eq!(variables(&model), ["step", "#[On=0 Tint=0,1]", "#[On=1 Tint=0,1]"]);
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let saved = format!("\u{feff}{}", LAMPS.replace('\n', "\r\n").replace(' ', "\t"));
    let [(plain, _), (model, diagnostics)] = [LAMPS, &saved].map(|text| read("m.arca", text, &Options::default()));
    assert_eq!((variables(&model), diagnostics), (variables(&plain), vec![]));
}

#[test]
fn each_mistake_has_its_line_and_cause() {
    let mistakes = [
        ("(+ step 1)", "(+ stpe 1)", 8, "did you mean `step`?"),
        ("(<= R[x] lit)", "(= Rp[x] R[x])", 8, "`R` is carried from state to state"),
        ("(= step 0)", "(= R[x] 0)", 10, "`R` is carried from state to state"),
        ("(<= R[x] lit)", "(<= (* R[x] N) lit)", 8, "all factors"),
        ("(<= R[x] lit)", "(<= R[y] lit)", 8, "the only index is `x`"),
        ("(<= R[x] lit)", "(<= R lit)", 8, "write `R[x]`"),
        ("(<= R[x] lit)", "(= Np N)", 8, "has no next value"),
        ("(<= R[x] lit)", "(xor true false)", 8, "unknown operator"),
        ("(<= R[x] lit)", "(< (* 4 4611686018427387904 N) 0)", 8, "too large"),
        ("(> lit N)", "(> lit N", 11, "never closed"),
        ("(> lit N)", "(= On[x] 1)", 11, "use a counter"),
        ("(> lit N)", "(> litp N)", 11, "only be used in a case"),
        ("(= On[x] 1)", "(= On[x] N)", 5, "only read enumerated arrays"),
        ("(= On[x] 0)", "(= On[x] 3)", 10, "its values are 0 to 2"),
        ("TRANSITION_CASES 1", "TRANSITION_CASES 2", 7, "announces 2 entries, but has 1"),
        ("1 step", "2 step step", 2, "declared twice"),
        ("ARITHMETIC_ASSERTION (> N 0)", "", 7, "`ARITHMETIC_ASSERTION`"),
        ("Tint 2", "Tint 99999999", 10, "too many combinations"),
        ("(> lit N)", "", 0, "no property"),
    ];
    for (right, wrong, line, cause) in mistakes {
        let found = messages(&LAMPS.replace(right, wrong));
        assert!(matches!(&found[..], [(at, text)] if *at == line && text.contains(cause)), "{wrong}: {found:?}");
    }
}

#[test]
fn too_many_moves_are_refused() {
    let growing = |values| LAMPS.replace("Tint 2", values).replace("(= Tintp[x] Tint[x])", "(>= Tintp[x] Tint[x])");
    assert_eq!(messages(&growing("Tint 60")), []);
    assert!(messages(&growing("Tint 70"))[0].1.contains("too many moves"));
}

#[test]
fn one_run_reports_several_errors() {
    let found = messages(&LAMPS.replace("(> N 0)", "(> M 0)").replace("(> lit N)", "(> dim N) (not)"));
    assert_eq!(found.iter().map(|message| message.0).collect::<Vec<_>>(), [6, 11, 11]);
}

#[test]
fn options_are_checked() {
    let set = |name: &str, value: &str| Options { set: vec![(name.into(), value.into())], ..Options::default() };
    assert_eq!(read("m.arca", LAMPS, &set("N", "3")).0.parameters[0].value.as_ref().unwrap().as_int(), Some(3));
    for options in [set("n", "3"), set("N", "three"), Options { properties: vec!["live".into()], ..Options::default() }]
    {
        assert_eq!(read("m.arca", LAMPS, &options).1[0].code, "option");
    }
}

#[test]
fn broken_files_give_errors_and_no_panic() {
    for (end, _) in LAMPS.char_indices() {
        let cut = read("m.arca", &LAMPS[..end], &Options::default()).1;
        assert!(!cut.is_empty(), "{}", &LAMPS[..end]);
    }
    let deep = LAMPS.replace("(> lit N)", &"(not ".repeat(100_000));
    assert!(messages(&deep)[0].1.contains("deep"));
}
