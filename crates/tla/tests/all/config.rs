use throng_model::{PropertyKind, Type};

use super::*;

const CLOCK: &str = "CONSTANTS N, Ids  VARIABLE t\nInit == t = 0  Next == t' = t + 1  Small == t < N  Ends == <>Small
Later == t + 1  Swaps == {}  Limit == 9";

fn clock(config: &str, options: Options) -> (Model, Vec<Diagnostic>) {
    read_files(&[("M.tla", &*main_module(CLOCK)), ("M.cfg", config)], &options)
}

fn strings(all: &[&str]) -> Vec<String> {
    all.iter().map(|text| text.to_string()).collect()
}

#[test]
fn every_word_is_read() {
    let config = "CONSTANTS N = 3 Ids = {a, b} \\* comment\nINIT Init NEXT Next INVARIANTS Small PROPERTY Ends
(* more *) CONSTRAINT Small ACTION_CONSTRAINTS Next SYMMETRY Swaps VIEW Later ALIAS Later POSTCONDITION Limit
CHECK_DEADLOCK FALSE";
    let Model { search, properties, .. } = accepted(clock(config, Options::default()));
    let kinds: Vec<_> = properties.iter().map(|property| (&*property.name, property.kind)).collect();
    assert_eq!(kinds, [("Small", PropertyKind::Invariant), ("Ends", PropertyKind::Temporal)]);
    assert_eq!([search.constraints.len(), search.action_constraints.len(), search.postconditions.len()], [1; 3]);
    assert!(search.symmetry.is_some() && search.view.is_some() && search.alias.is_some() && !search.check_deadlock);
}

#[test]
fn constants_and_definitions_are_replaced() {
    let body = "CONSTANTS A, B, F(_), G(_, _)\nNone == CHOOSE n : n \\notin Nat  Few == 0..2  Double(n) == 2 * n
ASSUME <<A, B, F(4), G(1, 2), None, {n \\in Nat : n > 0}>>";
    let config = "CONSTANTS A = {-1, 2} B <- Few F <- Double G(1, 1) = x G(1, 2) = \"y\" None = None Nat <- Few";
    let model = accepted(read(body, config));
    assert_eq!(model.overrides[2..], ["None = None", "Nat <- Few"]);
    assert_eq!(assumed(model), [r#"<<{-1, 2}, {0, 1, 2}, 8, "y", None, {1, 2}>>"#]);
}

#[test]
fn set_takes_values_and_expressions() {
    let set = [("N", "Limit + 1"), ("Ids", "{p, q}")].map(|(name, value)| (name.into(), value.into())).into();
    let options = Options { set, assume: strings(&["<<N, Ids>>"]), ..Options::default() };
    assert_eq!(assumed(accepted(clock("CONSTANT N = 3", options))), ["<<10, {p, q}>>"]);
}

#[test]
fn a_chosen_state_predicate_is_an_invariant() {
    let options = Options { properties: strings(&["Small", "Ends"]), ..Options::default() };
    let model = accepted(clock("CONSTANTS N = 1 Ids = {} INVARIANT Init", options));
    let kinds: Vec<_> = model.properties.iter().map(|property| property.kind).collect();
    assert_eq!(kinds, [PropertyKind::Invariant, PropertyKind::Temporal]);
}

#[test]
fn a_proof_frees_constants_and_gets_hints() {
    let options = Options { prove: true, for_all: strings(&["N"]), ..Options::default() };
    let model = accepted(clock("CONSTANT N = 3", options));
    assert!(model.parameters.iter().all(|constant| constant.value.is_none()));
    assert!(matches!(model.parameters[0].declared, Some(Type::Int)));
    assert_eq!(model.hints.iter().map(|hint| &hint.name).collect::<Vec<_>>(), ["Init", "Small"]);
}

#[test]
fn faults_name_their_cure() {
    let only = |config: &str| messages(clock(&format!("CONSTANT Ids = 1 {config}"), Options::default())).join("\n");
    assert_eq!(
        only(""),
        "3: the constant `N` has no value (give it one with `--set N=VALUE`, or with `CONSTANT N = VALUE` in the .cfg)"
    );
    assert_eq!(only("N = 1 INVARIANT Smal"), "1: unknown name `Smal` (did you mean `Small`?)");
    assert_eq!(only("N = 1 INVARAINT Small"), "1: expected `=` or `<-`, found `Small` (did you mean `INVARIANT`?)");
    assert_eq!(only("N = 1 INVARIANT Next"), "1: an invariant cannot be an action");
    assert_eq!(
        only("N = 1 PROPERTY Next"),
        "1: `Next` is an action, not a property (to check every step, use `[][Next]_vars`)"
    );
    assert_eq!(only("N <- Later"), "1: the value of `N` cannot be a state expression");
    assert_eq!(
        only("N = 1 Limt = 2"),
        "1: `Limt` is not in the specification, so its value is not used (did you mean `Limit`?)"
    );
    assert_eq!(only("N = 1 INIT Init INIT Init"), "1: `INIT` is given twice");
}
