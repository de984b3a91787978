//! cvc5, through its Python module, as an independent judge of certificates.

use std::process::Command;

const PROGRAM: &str = r#"
import sys, cvc5
for path in sys.argv[1:]:
    terms = cvc5.TermManager()
    solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)
    parser = cvc5.InputParser(solver, symbols)
    parser.setFileInput(cvc5.InputLanguage.SMT_LIB_2_6, path)
    while not (command := parser.nextCommand()).isNull():
        print(command.invoke(solver, symbols), end="")
"#;

/// What cvc5, with its default options, says to each script.
pub fn answers(scripts: &[String]) -> Vec<String> {
    let (folder, mut python) = (tempfile::tempdir().unwrap(), Command::new("python3"));
    python.args(["-c", PROGRAM]);
    for (number, script) in scripts.iter().enumerate() {
        let path = folder.path().join(format!("{number}.smt2"));
        std::fs::write(&path, script).unwrap();
        python.arg(path);
    }
    let output = python.output().expect("the tests run under scripts/with-solvers");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect()
}
