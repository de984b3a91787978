use super::*;

const PARTS: &str = "VARIABLES x, y\nvars == <<x, y>>  Init == x = 0  Next == x' = 1\n";

fn specification(text: &str) -> (Model, Vec<Diagnostic>) {
    read(&format!("{PARTS}{text}"), "SPECIFICATION Spec")
}

fn parts(text: &str) -> Vec<String> {
    let model = accepted(specification(text));
    let behaviour = model.behaviour.as_ref().unwrap();
    [&behaviour.init, &behaviour.next]
        .into_iter()
        .chain(&behaviour.fairness)
        .map(|part| Tla.formula(&model, part))
        .collect()
}

#[test]
fn a_specification_is_split_through_its_definitions() {
    assert_eq!(
        parts("Safe == Init /\\ [][Next]_vars  Fair(A) == WF_x(A)\nSpec == y = 1 /\\ Safe /\\ Fair(Next) /\\ <>Init"),
        ["y = 1 /\\ Init", "Next", "Fair(Next)", "<>Init"]
    );
    assert_eq!(
        parts("Run(A) == Init /\\ [][A]_vars\nSpec == Run(Next)"),
        ["LET A == Next IN Init", "LET A == Next IN A"]
    );
}

#[test]
fn what_a_search_cannot_honour_is_refused() {
    for conjuncts in [
        "",
        "/\\ [][Next]_vars /\\ [][TRUE]_vars",
        "/\\ [][Next]_vars /\\ [](x < 3)",
        "/\\ [][Next]_vars /\\ \\EE z : []z",
    ] {
        assert_eq!(codes(specification(&format!("Spec == Init {conjuncts}"))), ["config-specification"], "{conjuncts}");
    }
    assert_eq!(codes(specification("Spec == Init /\\ [][Next]_x")), ["partial-subscript"]);
}

#[test]
fn a_module_without_variables_needs_no_initial_predicate() {
    assert!(accepted(read("Spec == [][TRUE]_<<>>", "SPECIFICATION Spec")).behaviour.is_none());
}

#[test]
fn without_a_configuration_the_usual_names_are_taken() {
    let fairness = |text: &str| {
        let model = accepted(read_files(&[("M.tla", &*main_module(&format!("{PARTS}{text}")))], &Options::default()));
        model.behaviour.unwrap().fairness.len()
    };
    assert_eq!([fairness(""), fairness("Spec == Init /\\ [][Next]_vars /\\ WF_x(Next)")], [0, 1]);
}

/// The names of the steps from the initial state.
fn labels(as_tlc: bool) -> Vec<String> {
    let body =
        "VARIABLE x\nInit == x = 0  Put(n) == x' = n  Both(n) == Put(n) \\/ (x' = -n)  Guarded == x = 0 /\\ Put(7)
Next == (\\E n \\in {1} : Both(n)) \\/ Guarded \\/ Put(x + 8) \\/ \\E m \\in {x + 9} : Put(m)";
    let files = [("M.tla", &*main_module(body)), ("M.cfg", "INIT Init NEXT Next")];
    let model = accepted(read_files(&files, &Options { as_tlc, ..Options::default() }));
    let instance = throng_eval::Instance::new(model, Default::default()).unwrap();
    let (model, mut labels) = (instance.model(), Vec::new());
    let at = throng_eval::At { state: Some(&[throng_model::Value::Int(0)]), ..Default::default() };
    let found = instance.successors(&model.behaviour.as_ref().unwrap().next, at, &mut |_, label| {
        let label = label.unwrap();
        labels.push(
            label.arguments.iter().fold(model[label.action].name.clone(), |text, value| format!("{text} {value}")),
        );
        std::ops::ControlFlow::Continue(())
    });
    assert!(found.is_ok());
    labels
}

#[test]
fn steps_are_named_after_the_definitions_that_tlc_opens() {
    assert_eq!(labels(true), ["Put 1", "Both 1", "Guarded", "Put", "Next"]);
    assert_eq!(labels(false), ["Put 1", "Both 1", "Guarded", "Put", "Put 9"]);
}
