//! The Z3 driver, with Z3 and with programs that misbehave.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use throng_model::Control;
use throng_prove::logic::{Logic, Sort, Term};
use throng_prove::smt::{Answer, Printer, Solver};
use throng_prove::{Options, Stop};

#[test]
fn z3_gives_values_and_cores_whatever_the_names() {
    let mut logic = Logic::default();
    let colour = logic.enumeration("Int", vec!["and".into(), "|) (exit".into()]);
    let symbols = [("1 ;\n", Sort::Int), ("é", colour)].map(|(name, sort)| logic.rigid_symbol(name, &[], sort));
    let [number, paint] = symbols.map(|symbol| logic.apply(symbol, &[]));
    let (value, second) = (logic.int(-3), logic.element(colour, 1));
    let facts = [logic.equal(number, value), logic.equal(paint, second), logic.less(number, value)];
    let mut solver = Solver::new(Printer::default(), &Options::default(), &Control::default());
    solver.push();
    solver.assert(&logic, facts[0]);
    assert_eq!(solver.check(&logic, &facts[1..2], None), Ok(Answer::Sat));
    assert_eq!(solver.values(&mut logic, &[number, paint]), Ok(vec![value, second]));
    assert_eq!(solver.check(&logic, &facts[1..], None), Ok(Answer::Unsat));
    assert_eq!(solver.core(), Ok(vec![facts[2]]));
    solver.pop();
    assert_eq!(solver.check(&logic, &facts[1..], None), Ok(Answer::Sat));
}

/// The answer of a stand-in for Z3 that gives `version` and then runs `script`.
fn answer_of(version: &str, script: &str) -> Result<Answer, Stop> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("z3");
    std::fs::write(&path, format!("#!/bin/sh\nread -r _\necho '(:version \"{version}\")'\n{script}\n")).unwrap();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    let options = Options { z3: Some(path), ..Options::default() };
    let mut solver = Solver::new(Printer::default(), &options, &Control::default());
    solver.check(&Logic::default(), &[Term::TRUE], Some(Duration::from_millis(50)))
}

#[test]
fn a_solver_that_misbehaves_gives_no_answer() {
    for script in ["exec sleep 600", "exit 1", "echo unsatisfied", "echo ')'"] {
        assert_eq!(answer_of("5.5.0", script), Ok(Answer::Unknown), "{script}");
    }
    let complaint = answer_of("5.5.0", "echo '(error \"no\")'; echo unsat; exec sleep 600");
    assert!(matches!(complaint, Err(Stop::Unfinished(_))));
    let Err(Stop::Error(missing)) = answer_of("4.8.12", "echo unsat") else { panic!("an old Z3 was used") };
    assert!(missing.help.unwrap().contains("scripts/install-z3"));
}
