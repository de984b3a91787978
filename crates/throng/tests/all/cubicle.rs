//! `throng cubicle`.

use crate::sandbox::{Sandbox, THRONG, finish};

const SAFE: &str = "examples/broadcast/broadcast.cub";

#[test]
fn verdict_lines_and_exit_status_are_cubicles() {
    let sandbox = Sandbox::with_examples();
    let safe = sandbox.run(&format!("cubicle -brab 2 -forward-depth 6 -abstr-num 0 2 -nosubtyping -j 1 -quiet {SAFE}"));
    assert_eq!((safe.status, safe.out.trim()), (0, "The system is SAFE"));
    let broken = sandbox.run("cubicle -nocolor examples/broadcast/hasty.cub");
    let trace = "Error trace: Init -> start(#1) -> deliver(#1) -> fall_quiet() -> unsafe[1]\n\nUNSAFE !";
    assert_eq!((broken.status, broken.out.trim().replace("#2", "#1").as_str()), (1, trace));
    assert_eq!(sandbox.run("cubicle -quiet examples/broadcast/hasty.cub").out.trim(), "UNSAFE !");
}

#[test]
fn the_disjuncts_of_unsafe_are_numbered() {
    let model = "type t = A | B | C var X : t init { X = B } unsafe { X = A || X = C } unsafe { X = B }";
    assert!(Sandbox::new().with("m.cub", model).run("cubicle m.cub").out.contains("Init -> unsafe[3]"));
}

#[test]
fn bad_input_exits_with_2() {
    let sandbox = Sandbox::with_examples().with("m.cub", "var X : bool\ninit { X = 1 }").with("n.cub", "var");
    let typing = sandbox.run("cubicle m.cub");
    assert!(typing.err.starts_with("File \"m.cub\", line 2, characters 12-13:typing error: "), "{}", typing.err);
    assert!(sandbox.run("cubicle -type-only n.cub").err.contains(":syntax error"));
    for arguments in ["m.cub", "-type-only n.cub", "absent.cub", "m.txt", "-nonsense m.cub", "-brab"] {
        let finished = sandbox.run(&format!("cubicle {arguments}"));
        assert_eq!((finished.status, finished.out.as_str()), (2, ""), "{arguments}");
    }
    assert_eq!(sandbox.run(&format!("cubicle -type-only {SAFE}")).status, 0);
}

#[test]
fn a_link_named_cubicle_reads_standard_input_and_writes_a_certificate() {
    let sandbox = Sandbox::with_examples();
    std::os::unix::fs::symlink(THRONG, sandbox.path("cubicle")).unwrap();
    let model = std::fs::File::open(sandbox.path(SAFE)).unwrap();
    assert!(finish(sandbox.program(sandbox.path("cubicle")).stdin(model)).out.contains("The system is SAFE"));
    assert_eq!(sandbox.run(&format!("cubicle -trace why -out proofs {SAFE}")).status, 0);
    assert_eq!(sandbox.list("proofs/broadcast_certif")[0], "001-init.smt2");
}
