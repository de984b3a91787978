//! Levels and purity, through definitions.

use throng_eval::Level;

use crate::support::Spec;

#[test]
fn a_level_follows_arguments_and_recursion() {
    let spec = Spec::new(
        r#"First(a, b) == a  Can(A) == ENABLED A
        RECURSIVE Ping(_), Pong(_)  Ping(n) == IF n = 0 THEN x ELSE Pong(n - 1)  Pong(n) == Ping(n)
        A == First(1, x)  B == Can(x' = 1)  C == Ping(1)  D == Pong(1)  E == First(x, 1)'  F == [](x = 0)
        G == LET RECURSIVE f(_), g(_)  f(n) == g(n)  g(n) == IF n = 0 THEN y ELSE f(0) IN f(1)
        H == TLCGet("level")"#,
    );
    use Level::*;
    let levels = ["A", "B", "C", "D", "E", "F", "G", "H"].map(|name| spec.0.level(spec.body(name)));
    assert_eq!(levels, [Constant, State, State, State, Action, Temporal, State, State]);
    assert_eq!([spec.0.is_pure(spec.body("G")), spec.0.is_pure(spec.body("H"))], [true, false]);
}
