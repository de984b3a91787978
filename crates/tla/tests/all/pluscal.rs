//! The checksums here are those that the translators of TLA+ 1.8 and 1.7.4 give these algorithms.

use super::*;

pub const DEPOT: &str = r#"(* --algorithm Depot
variables stock = 3, log = <<>>, owner \in {"a", "b"}, spare;
define
  Low == \/ stock < 1
         \/ \E a, b \in 1..2 : a + b = stock
end define;
macro note(place, entry) begin
  place[1] := [entry |-> entry, ok |-> /\ entry > 0
                                       /\ stock > 0];
end macro;
procedure refill(amount) variables turns = 0; begin
  top: if amount > 0 then
         call refill(amount - 1); return;
       elsif Low then
         stock := stock + 1 || log := <<>>; (* in (* one *) step *)
         call audit(); goto top;
       else return;
       end if;
end procedure;
procedure audit() begin
  look: assert stock >= 0; return;
end procedure;
fair process clerk \in 1..2 variables turns = 0; begin
  top:+ while turns < 2 do
         either note(log[self], turns + 1);
         or     call refill(turns);
         or     wait:- await ~Low;
         end either;
  count: with step \in {1, 2}, total = turns + step do turns := total; end with;
       end while;
end process;
process boss = 3 begin
  count: print "a \"b\"";
end process;
end algorithm *)"#;
const DEPOT_SUMS: [&str; 2] = ["35b03bd9", "ba98b9bf"];

pub const WALK: &str = r"(* --algorithm Walk {
  variables x = 0, y = 0;
  procedure back(steps = 1) { x := x - steps; return }
  { while (x < 9 /\ y < 9) {
      x := x + 2; x := x + 1; \* needs a label
      if (x > 4) call back(2) else { y := 1; either skip or goto Done };
      with (d \in {0, 1}) y := y + d } } } *)";
const WALK_SUMS: [&str; 2] = ["7cd833d1", "d61525ee"];

pub fn translated(algorithm: &str, sum: &str) -> String {
    let header = format!(r#"\* BEGIN TRANSLATION (chksum(pcal) = "{sum}" /\ chksum(tla) \in STRING)"#);
    format!("{algorithm}\n{header}\nLbl_1 == TRUE\n\\* END TRANSLATION")
}

fn is_stale(algorithm: &str, sum: &str) -> bool {
    let found = messages(read(&translated(algorithm, sum), ""));
    assert!(found.iter().all(|message| message.contains("algorithm has changed")), "{found:?}");
    !found.is_empty()
}

#[test]
fn a_current_translation_is_no_warning() {
    for (algorithm, sums) in [(DEPOT, DEPOT_SUMS), (WALK, WALK_SUMS)] {
        assert_eq!(sums.map(|sum| is_stale(algorithm, sum)), [false; 2]);
        assert!(is_stale(algorithm, "1234"));
    }
}

#[test]
fn comments_and_the_way_of_saving_do_not_count() {
    for (old, new) in [("\n", "\r\n"), ("\n         ", "\n\t "), ("; ", "; (* é *) "), ("await", "when")] {
        assert!(!is_stale(&DEPOT.replace(old, new), DEPOT_SUMS[0]), "{new:?}");
    }
}

#[test]
fn an_edited_algorithm_is_stale() {
    let edits = [
        ("stock = 3", "stock = 4"),
        ("entry > 0", "entry >= 0"),
        ("top:+", "top:"),
        ("process boss", "fair process boss"),
        ("goto top;", ""),
        ("  count: with", "with"),
        ("         \\/ \\E", "        \\/ \\E"),
    ];
    for (old, new) in edits {
        assert!(is_stale(&DEPOT.replace(old, new), DEPOT_SUMS[0]), "{old}");
    }
    assert_eq!(WALK_SUMS.map(|sum| is_stale(&WALK.replace("x + 2", "x + 3"), sum)), [true; 2]);
}

#[test]
fn a_fair_algorithm_has_a_checksum_of_its_own() {
    let fair = WALK.replace("--algorithm", "--fair algorithm");
    assert_eq!(["7c28162a", WALK_SUMS[1], WALK_SUMS[0]].map(|sum| is_stale(&fair, sum)), [false, false, true]);
    assert!(is_stale(WALK, "7c28162a"));
}

#[test]
fn what_cannot_be_read_is_no_warning() {
    for (old, new) in [(":=", "="), ("\\in", "∈"), ("x + 2", "x + 2.5"), ("(*", "(* PlusCal options (version 1.4)")] {
        assert!(!is_stale(&WALK.replace(old, new), "1234"), "{new}");
    }
}

#[test]
fn deep_and_explosive_algorithms_are_given_up() {
    for (open, close) in [("{", "}"), ("if (x) ", ""), ("with (v = 1) ", "")] {
        let body = format!("{}skip{}", open.repeat(20_000), close.repeat(20_000));
        assert!(!is_stale(&format!("(* --algorithm A {{ {{ {body} }} }} *)"), "1234"));
    }
    for body in ["M(a); M(a)", "M(a + a)", "if (a) M(a)"] {
        let define = |n: usize| format!("macro m{}(a) {{ {} }}\n", n + 1, body.replace('M', &format!("m{n}")));
        let macros: String = (0..80).map(define).collect();
        assert!(!is_stale(
            &format!("(* --algorithm A {{ macro m0(a) {{ x := a }} {macros} {{ m80(1) }} }} *)"),
            "1234"
        ));
    }
}

#[test]
fn an_edited_translation_is_stale() {
    // The published check value of CRC-32 is that of "123456789".
    let text = |sum| {
        let header = format!(r#"\* BEGIN TRANSLATION (chksum(pcal) \in STRING /\ chksum(tla) = "{sum}")"#);
        format!("(*\n{header}\n1234\r\n56789\n\\* END TRANSLATION\n*)")
    };
    accepted(read(&text("cbf43926"), ""));
    assert_eq!(codes(read(&text("cbf43927"), "")), ["stale-translation"]);
}
