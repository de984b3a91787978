use super::*;

fn level_errors(body: &str) -> usize {
    codes(read(&format!("VARIABLE x\n{body}"), "")).iter().filter(|code| **code == "level").count()
}

#[test]
fn operands_of_too_high_a_level_are_errors() {
    for body in [
        "A == (x')'",
        "A(e) == e'  B == A(x')",
        "A == LET P(e) == UNCHANGED e IN P(x')",
        "A == ENABLED []x",
        "A == [](x' = x)",
        "A == <>[x' = 1]_x",
        "A == x' = 1 /\\ []x",
        "A == WF_(x')(TRUE)",
        "A == {[]x}",
        "ASSUME x = 1",
    ] {
        assert_eq!(level_errors(body), 1, "{body}");
    }
}

#[test]
fn levels_follow_what_a_definition_does_with_its_arguments() {
    for body in [
        "Can(A) == ENABLED A  B == []Can(x' = 1)",
        "A == LET Can(B) == ENABLED B IN <>Can(x' = 1)",
        "First(a, b) == a  A == First(x, x')'",
        "Always(A) == []A  B == Always([x' = 1]_x)",
    ] {
        assert_eq!(level_errors(body), 0, "{body}");
    }
}
