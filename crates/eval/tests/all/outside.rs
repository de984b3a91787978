//! Printing, files and programs, against a host that keeps all in memory.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use throng_eval::{Finished, Host, Settings};
use throng_model::Value;

use crate::support::{evaluate, evaluate_with};

#[derive(Default)]
struct Memory {
    printed: Mutex<Vec<String>>,
    files: Mutex<HashMap<String, Vec<u8>>>,
}

impl Host for Memory {
    fn print(&self, values: &[Value]) {
        self.printed.lock().unwrap().extend(values.iter().map(Value::to_string));
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.files.lock().unwrap().get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn write(&self, path: &str, content: &[u8], append: bool) -> io::Result<()> {
        let mut files = self.files.lock().unwrap();
        let file = files.entry(path.into()).or_default();
        file.truncate(if append { file.len() } else { 0 });
        file.extend(content);
        Ok(())
    }

    fn run(&self, command: &[String], environment: &[(String, String)]) -> io::Result<Finished> {
        Ok(Finished { status: 3, stdout: command.join("|"), stderr: environment[0].1.clone() })
    }
}

fn with(host: &Arc<Memory>, text: &str) -> String {
    let settings = Settings { host: host.clone(), ..Settings::default() };
    evaluate_with(&format!("EXTENDS IOUtils, CSV\n{text}"), settings).unwrap_or_else(|error| error.to_string())
}

#[test]
fn a_constant_prints_once() {
    let host = Arc::default();
    assert_eq!(with(&host, r#"Two == Print("two", 2)  Two + Two"#), "4");
    assert_eq!(*host.printed.lock().unwrap(), ["\"two\"", "2"]);
}

#[test]
fn what_is_written_is_read_back() {
    let host = Arc::default();
    for text in [
        r#"JsonSerialize("a", [k |-> <<1, "é">>]) /\ JsonDeserialize("a") = [k |-> <<1, "é">>]"#,
        r#"ndJsonSerialize("b", <<{1}, {}>>) /\ ndJsonDeserialize("b") = <<<<1>>, <<>>>>"#,
        r#"LET v == {0 :> TLCModelValue("m")} IN IOSerialize(v, "c", FALSE) /\ IODeserialize("c", FALSE) = v"#,
        r#"CSVWrite("%2$s;%1$s", <<1, 2>>, "d") /\ CSVRead(<<"p", "q">>, ";", "d") = <<[p |-> "2", q |-> "1"]>>"#,
        r#"CSVRecords("e") = 0 /\ CSVWriteRecord([p |-> 1], ";", TRUE, "e") /\ CSVRecords("e") = 2"#,
        r#"LET o == [format |-> "TXT", charset |-> "UTF-8", openOptions |-> <<"APPEND">>]
           IN Serialize("x", "f", o).exitValue = 0 /\ Serialize("y", "f", o).exitValue = 0 /\ Deserialize("f", o).stdout = "xy""#,
    ] {
        assert_eq!(with(&host, text), "TRUE", "{text}");
    }
}

#[test]
fn a_saved_file_may_have_a_byte_order_mark_and_a_bad_one_is_named() {
    let host = Arc::<Memory>::default();
    host.write("marked", "\u{feff}[1]\r\n\r\n[2]".as_bytes(), false).unwrap();
    host.write("bad", b"[1,", false).unwrap();
    assert_eq!(with(&host, r#"ndJsonDeserialize("marked")"#), "<<<<1>>, <<2>>>>");
    assert!(with(&host, r#"JsonDeserialize("bad")"#).starts_with("\"bad\" is not JSON"));
    assert_eq!(with(&host, r#"JsonDeserialize("none")"#), "cannot read \"none\": there is no such file");
}

#[test]
fn programs_run_only_where_the_host_lets_them() {
    let text =
        r#"LET r == IOEnvExecTemplate([K |-> 7], <<"p", "%s%%">>, <<"a b">>) IN <<r.exitValue, r.stdout, r.stderr>>"#;
    assert_eq!(with(&Arc::default(), text), r#"<<3, "p|a b%", "7">>"#);
    assert!(evaluate("EXTENDS IOUtils\nIOExec(<<\"p\">>)").unwrap_err().to_string().contains("--allow-io"));
}

#[test]
fn the_seed_decides_the_draws() {
    let draw = |seed| evaluate_with("RandomSubset(9, 1..999)", Settings { seed, ..Settings::default() }).unwrap();
    assert!(draw(1) == draw(1) && draw(1) != draw(2));
}

#[test]
fn templates_pad_cut_and_repeat() {
    let host = Arc::<Memory>::default();
    assert_eq!(with(&host, r#"CSVWrite("%3s|%-3s|%<s|%3$.2S|%%%n", <<1, 22, TLCModelValue("abc")>>, "t")"#), "TRUE");
    assert_eq!(host.read("t").unwrap(), b"  1|22 |22|AB|%\n\n");
    assert_eq!(with(&host, r#"CSVWrite("%5b|%<H", <<12>>, "u")"#), "TRUE");
    assert_eq!(host.read("u").unwrap(), b" true|621\n");
    assert!(with(&host, r#"CSVWrite("%d", <<1>>, "t")"#).starts_with("cannot fill in the template"));
}

#[test]
fn binary_files_are_in_the_format_of_tlc() {
    let host = Arc::<Memory>::default();
    // A tuple of a string, the same again by its number, an interval, and a function on another.
    let string = [3, 0, 0, 0, 9, 255, 255, 255, 255, 0, 0, 0, 1, b'k'];
    let (interval, function) = ([23, 0, 0, 0, 1, 0, 0, 0, 2], [9, 0, 1, 0, 0, 0, 0, 5, 0, 0, 0, 5, 0, 1]);
    let bytes = [&[7, 0, 4][..], &string, &[26, 0, 1], &interval, &function].concat();
    host.write("whole", &bytes, false).unwrap();
    assert_eq!(with(&host, r#"IODeserialize("whole", FALSE)"#), r#"<<"k", "k", {1, 2}, (5 :> TRUE)>>"#);
    for length in 0..bytes.len() {
        host.write("part", &bytes[..length], false).unwrap();
        assert!(with(&host, r#"IODeserialize("part", FALSE)"#).contains("does not hold a value"));
    }
    let trip =
        r#"LET v == [k |-> {<<-1, "é">>}, f |-> 0 :> {}] IN IOSerialize(v, "z", TRUE) /\ IODeserialize("z", TRUE) = v"#;
    assert_eq!(with(&host, trip), "TRUE");
    assert!(with(&host, r#"IOSerialize(2^40, "z", FALSE)"#).starts_with("cannot write"));
}
