use super::*;

fn with_scale(body: &str, config: &str) -> (Model, Vec<Diagnostic>) {
    let scale = "EXTENDS Integers  CONSTANTS K, F(_)  ASSUME K < 0\nUnit == 1  Scaled(n) == F(K * n * Unit)";
    let files = [("M.tla", &*main_module(body)), ("Scale.tla", &*module("Scale", scale)), ("M.cfg", config)];
    read_files(&files, &Options::default())
}

fn values(body: &str, config: &str) -> Vec<String> {
    assumed(accepted(with_scale(body, config)))
}

#[test]
fn substitutions_are_explicit_or_by_name() {
    let body = "K == 2  F(n) == n + 1\nINSTANCE Scale\nI == INSTANCE Scale WITH K <- K + 1, F <- LAMBDA n : -n
ASSUME Scaled(5)  ASSUME I!Scaled(5)";
    assert_eq!(values(body, ""), ["11", "-15"]);
}

#[test]
fn instances_take_parameters_and_see_bound_names() {
    let body = "I(K, F(_)) == INSTANCE Scale\nBy(G(_, _, _)) == G(2, 3, 4)
J(a, b) == INSTANCE Scale WITH K <- a, F <- LAMBDA n : n + b
ASSUME I(3, -.)!Scaled(2)   ASSUME By(J!Scaled)
ASSUME {LET F(n) == n + K  L == INSTANCE Scale IN L!Scaled(10) : K \\in {1, 2}}";
    assert_eq!(values(body, ""), ["-6", "11", "{11, 22}"]);
}

#[test]
fn instances_nest_and_inner_modules_see_what_is_around_them() {
    let body = "Base == 100\n---- MODULE Mid ----\nCONSTANT M
In(k) == INSTANCE Scale WITH K <- k + M, F <- LAMBDA n : n + Base\n====
Out(m) == INSTANCE Mid WITH M <- 10 * m\nASSUME Out(1)!In(2)!Scaled(2)";
    assert_eq!(values(body, ""), ["124"]);
}

#[test]
fn faulty_substitutions_are_explained() {
    assert_eq!(
        messages(with_scale("INSTANCE Scale WITH KK <- 1, F <- 2", "")),
        [
            "3: nothing stands for `K` of module `Scale` (add `WITH K <- ...`)",
            "3: module `Scale` has no constant or variable `KK` (did you mean `K`?)",
            "3: what stands for `F` must take 1 plain argument",
        ]
    );
}

#[test]
fn an_override_inside_an_instance_names_its_module() {
    let body = "INSTANCE Scale WITH K <- 1, F <- LAMBDA n : n\nTen == 10\nASSUME <<Unit, Scaled(1)>>";
    assert_eq!(values(body, "CONSTANT Unit <- Ten"), ["<<10, 1>>"]);
    assert_eq!(values(body, "CONSTANT Unit <- [Scale] Ten"), ["<<10, 10>>"]);
    assert_eq!(values(body, "CONSTANT Unit = [Scale] 3"), ["<<3, 3>>"]);
}

#[test]
fn an_override_of_a_standard_operator_reaches_into_an_instance() {
    let root = module("M", "INSTANCE N WITH C <- 1  Few == 0..2  ASSUME Above");
    let inner = module("N", "EXTENDS Naturals  CONSTANT C  Above == {n \\in Nat : n > C}");
    let files = [("M.tla", &*root), ("N.tla", &*inner), ("M.cfg", "CONSTANT Nat <- Few")];
    assert_eq!(assumed(accepted(read_files(&files, &Options::default()))), ["{2}"]);
}

#[test]
fn an_instance_reaches_what_is_overridden() {
    let root = module("M", "EXTENDS N  Old == INSTANCE N  New == Old!Step + 1  ASSUME Twice");
    let base = module("N", "EXTENDS Naturals  CONSTANT C  Step == C  Twice == 2 * Step");
    let files = [("M.tla", &*root), ("N.tla", &*base), ("M.cfg", "CONSTANTS C = 5  Step <- New")];
    assert_eq!(assumed(accepted(read_files(&files, &Options::default()))), ["12"]);
}

/// Whether the action of a module with variables `a` and `b` is enabled where `x` is 0, 1 and 2.
fn enabled_where(action: &str, substitutions: &str) -> Vec<String> {
    let inner =
        format!("VARIABLES a, b\nvars == <<a, b>>  Put(v, n) == v' = n  Sum == a + b\nCan == ENABLED ({action})");
    let body = format!(
        "VARIABLE x\n{}\nI == INSTANCE In WITH {substitutions}\nCan == I!Can  No == FALSE",
        module("In", &inner)
    );
    truths(&body, "Can")
}

/// The truth of a predicate where `x` is 0, 1 and 2.
fn truths(body: &str, name: &str) -> Vec<String> {
    let model = accepted(read(body, &format!("INIT No NEXT No INVARIANT {name}")));
    let instance = throng_eval::Instance::new(model, Default::default()).unwrap();
    let truth = |x| {
        let at = throng_eval::At { state: Some(&[throng_model::Value::Int(x)]), ..Default::default() };
        instance.truth(&instance.model().properties[0].expr, at).map_or("error".into(), |truth| truth.to_string())
    };
    (0..3).map(truth).collect()
}

#[test]
fn enabled_ranges_over_the_variables_of_its_own_module() {
    for (action, expected) in [
        ("a' = 7 /\\ b' = 8", "true true true"),
        ("<<Put(a, 0) /\\ UNCHANGED b>>_vars", "false true true"),
        ("<<Put(b, 2) /\\ UNCHANGED a>>_vars", "true false true"),
        ("a' \\in 0..1 /\\ (b' = 0 \\/ b' = a' + 1) /\\ Sum' = Sum", "true true false"),
        (
            "\\E n \\in {a} : LET m == n + 1  more == a' + m IN Put(a, m) /\\ IF more > 3 THEN b' = 0 ELSE FALSE",
            "false true true",
        ),
        ("a = 1 /\\ b' > 0", "false error false"),
    ] {
        assert_eq!(enabled_where(action, "a <- x, b <- 2 * x").join(" "), expected, "{action}");
    }
    assert_eq!(enabled_where("a' = 7 /\\ b' = 8", "a <- x, b <- x"), ["true"; 3]);
}

#[test]
fn enabled_of_an_argument_ranges_over_the_variables_of_the_caller() {
    let inner = "VARIABLE a\nCan(step) == ENABLED step\nCannot(step) == ~Can(step)\nOwn == Cannot(a < 2 /\\ a' = 7)";
    let body = format!(
        "VARIABLE x\n{}\nI == INSTANCE In WITH a <- 2 * x\nOwn == I!Own\nOuter == I!Cannot(x < 2 /\\ x' = 1)\nNo == FALSE",
        module("In", inner)
    );
    assert_eq!(truths(&body, "Own"), ["false", "true", "true"]);
    assert_eq!(truths(&body, "Outer"), ["false", "false", "true"]);
}

#[test]
fn a_further_module_that_is_commented_out_is_not_used() {
    let (unused, used) = ("\\*---- MODULE In ----\n\\*Two == 3\n\\*====", module("In", "Two == 2"));
    let text = format!("{}\n{unused}\n{used}\n---- CONFIG M ----\n====", main_module("INSTANCE In\nASSUME Two"));
    assert_eq!(assumed(accepted(throng_tla::read_text(&text, ""))), ["2"]);
}
