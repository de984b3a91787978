//! Checkpoints: after signals, after damage, on a full disk, and from earlier releases.

use std::process::{Child, Stdio};

use serde_json::Value as Json;

use crate::process::signal;
use crate::sandbox::{Sandbox, THRONG, checkout, finish};

/// A cube of this side has `SIDE^3` states, and each has three successors.
const SIDE: u64 = 64;

pub fn cube() -> Sandbox {
    let definitions = r"CONSTANT K  VARIABLES x, y, z
        Init == x = 0 /\ y = 0 /\ z = <<0>>
        Next == \/ x' = (x + 1) % K /\ UNCHANGED <<y, z>>
                \/ y' = (y + 1) % K /\ UNCHANGED <<x, z>>
                \/ z' = <<(z[1] + 1) % K>> /\ UNCHANGED <<x, y>>
        Near == x + y + z[1] < 100";
    Sandbox::with_spec(definitions, &format!("INIT Init NEXT Next CONSTANT K = {SIDE}"))
}

#[track_caller]
pub fn assert_is_whole_cube(json: &Json) {
    let counts = ["distinct", "generated", "depth"].map(|key| json["states"][key].as_u64());
    assert_eq!(
        (counts, &json["verdict"]),
        ([SIDE.pow(3), 3 * SIDE.pow(3) + 1, 3 * SIDE - 2].map(Some), &"holds".into())
    );
}

/// The newest snapshot in a folder, if there is one yet.
pub fn snapshot(sandbox: &Sandbox, folder: &str) -> Option<Json> {
    let text = std::fs::read_to_string(sandbox.path(folder).join("manifest")).ok()?;
    serde_json::from_str::<Json>(text.split_once('\n')?.1).unwrap()["snapshots"].as_array()?.last().cloned()
}

pub fn wait_until_saved(sandbox: &Sandbox, folder: &str, states: u64) {
    while snapshot(sandbox, folder).is_none_or(|saved| saved["counts"]["stored"].as_u64() < Some(states)) {
        std::thread::yield_now();
    }
}

fn start(sandbox: &Sandbox, arguments: &str) -> Child {
    sandbox.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn is_half_written(sandbox: &Sandbox, folder: &str) -> bool {
    let length = sandbox.path(folder).join("log-0").metadata().unwrap().len();
    snapshot(sandbox, folder).is_some_and(|saved| saved["log"]["bytes"].as_u64() < Some(length))
}

#[test]
fn a_run_that_is_killed_resumes_to_the_exact_count() {
    let (sandbox, mut random) = (cube(), fastrand::Rng::with_seed(9));
    let (mut kills, mut half_written) = (0, 0);
    while kills < 20 || half_written < 5 {
        let folder = format!("saved-{kills}");
        let mut child = start(&sandbox, &format!("check M.tla --checkpoint {folder} --checkpoint-every 0.002"));
        wait_until_saved(&sandbox, &folder, random.u64(..SIDE.pow(3) * 3 / 4));
        while kills % 2 == 1 && !is_half_written(&sandbox, &folder) && child.try_wait().unwrap().is_none() {}
        child.kill().and_then(|()| child.wait()).unwrap();
        (kills, half_written) = (kills + 1, half_written + u32::from(is_half_written(&sandbox, &folder)));
        assert_is_whole_cube(&sandbox.json(&format!("check M.tla --resume {folder}")));
        assert!(kills < 200, "hardly a kill came during a checkpoint");
    }
}

const ENDLESS: &str = "check M.tla --set K=100000";

/// An endless search that has been stopped.
fn stopped() -> Sandbox {
    let sandbox = cube();
    assert_eq!(sandbox.json(&format!("{ENDLESS} --checkpoint saved --timeout 0.3"))["unfinished"]["reason"], "time");
    sandbox
}

fn refusal(sandbox: &Sandbox, arguments: &str) -> String {
    let json = sandbox.json(&format!("{arguments} --timeout 20"));
    json["errors"][0]["message"].as_str().unwrap_or_else(|| panic!("{json}")).into()
}

#[test]
fn a_signal_saves_all_that_was_found() {
    for name in ["INT", "TERM"] {
        let sandbox = cube();
        let child =
            sandbox.command(&format!("{ENDLESS} --checkpoint saved --json")).stdout(Stdio::piped()).spawn().unwrap();
        wait_until_saved(&sandbox, "saved", 0);
        assert!(refusal(&sandbox, &format!("{ENDLESS} --resume saved")).starts_with("another run is writing"));
        signal(&child, name);
        let json: Json = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
        assert_eq!(
            (&json["unfinished"]["reason"], &json["warnings"][0]["code"]),
            (&"interrupted".into(), &"checkpoint".into())
        );
        assert_eq!(snapshot(&sandbox, "saved").unwrap()["counts"]["distinct"], json["states"]["distinct"]);
    }
}

#[test]
fn another_search_is_refused_by_name() {
    let (sandbox, resume) = (stopped(), format!("{ENDLESS} --resume saved"));
    let differs = |part: &str| format!("the checkpoint in `saved` is of another search: {part} differs");
    assert_eq!(refusal(&sandbox, "check M.tla --set K=99999 --resume saved"), differs("`--set`"));
    assert_eq!(refusal(&sandbox, &format!("{resume} --continue")), differs("`--continue`"));
    assert!(refusal(&sandbox, &format!("{resume} --property Near")).contains("is of another search"));
    assert_eq!(refusal(&sandbox, &format!("{ENDLESS} --resume elsewhere")), "there is no checkpoint in `elsewhere`");
    assert!(refusal(&sandbox, &format!("{ENDLESS} --checkpoint saved")).contains("a search that has not ended"));

    let text = sandbox.read("M.tla");
    let sandbox = sandbox.with("M.tla", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(sandbox.json(&format!("{resume} --timeout 0.1"))["verdict"], "unknown");
    assert_eq!(refusal(&sandbox.with("M.tla", text.replace("x + 1", "x + 2")), &resume), differs("`M.tla`"));
}

/// Saves a counter whose end is `size`, resumes it with each of the other settings and options, and gives the errors.
fn errors_on_resuming(size: &str, saved: &str, resumed: &[(&str, &str)]) -> Vec<String> {
    let module = format!(
        "---- MODULE M ----\nEXTENDS Integers, Sequences, IOUtils, Json, TLC\nCONSTANT C\nVARIABLE x\nK == atoi(IOEnv.SIZE)\n\
         J == JsonDeserialize(\"size.json\")\nInit == x = 0\nNext == x' = (x + 1) % {size}\n===="
    );
    let sandbox = Sandbox::new().with("M.tla", module).with("M.cfg", "INIT Init NEXT Next CONSTANT C = 1");
    let run = |setting: &str, options: String| {
        std::fs::write(sandbox.path("size.json"), setting).unwrap();
        let mut command = sandbox.command(format!("check M.tla {options}").trim());
        finish(command.env("SIZE", setting).env("OTHER", &options))
            .err
            .lines()
            .find(|line| line.starts_with("error"))
            .unwrap_or("")
            .into()
    };
    let first = run("5", format!("--checkpoint saved {saved}"));
    [first]
        .into_iter()
        .chain(resumed.iter().map(|(setting, more)| run(setting, format!("--resume saved {more}"))))
        .collect()
}

#[test]
fn all_that_a_model_reads_belongs_to_the_search() {
    let differs = |part: &str| format!("error: the checkpoint in `saved` is of another search: {part} differs");
    let inputs =
        [("K", "the value of `K`"), ("J", "the value of `J`"), ("atoi(IOEnv.SIZE)", "the environment's \"SIZE\"")];
    for (size, part) in inputs {
        assert_eq!(errors_on_resuming(size, "", &[("5", "--seed 1"), ("6", "")]), ["", "", &differs(part)]);
    }
    let computed = r#"atoi(IOEnv[IF x < 0 THEN "A" ELSE "SI" \o "ZE"])"#;
    assert_eq!(errors_on_resuming(computed, "", &[("6", "")]), ["", &differs("the environment")]);
    assert_eq!(errors_on_resuming("RandomElement(3..4)", "", &[("5", "--seed 1")]), ["", &differs("the seed")]);
    assert_eq!(
        errors_on_resuming("C", "--set C=2 --set C=3", &[("5", "--set C=3 --set C=2")]),
        ["", &differs("`--set`")]
    );
    assert!(errors_on_resuming("JsonDeserialize(\"size.json\")", "", &[])[0].contains("reads files"));
}

#[test]
fn a_file_with_the_name_of_a_log_is_left_alone() {
    let sandbox = cube().with("log-0", "notes");
    assert!(refusal(&sandbox, "check M.tla --checkpoint .").contains("is in the way"));
    assert_eq!(sandbox.read("log-0"), "notes");
}

#[test]
fn damage_is_refused_by_name() {
    let (mut sandbox, mut random) = (stopped(), fastrand::Rng::with_seed(3));
    for file in ["log-0", "manifest"] {
        let path = format!("saved/{file}");
        let whole = std::fs::read(sandbox.path(&path)).unwrap();
        let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 0x40], &whole[at + 1..]].concat();
        for bytes in
            [flipped(0), flipped(7), flipped(random.usize(..whole.len())), whole[..whole.len() - 9].into(), vec![]]
        {
            sandbox = sandbox.with(&path, bytes);
            let expected = format!("the checkpoint in `saved` is damaged: its `{file}` is not as written");
            assert_eq!(refusal(&sandbox, &format!("{ENDLESS} --resume saved")), expected);
        }
        sandbox = sandbox.with(&path, whole);
    }
    let later = sandbox.read("saved/manifest").replacen("checkpoint 1 ", "checkpoint 99 ", 1);
    assert!(
        refusal(&sandbox.with("saved/manifest", later), &format!("{ENDLESS} --resume saved")).contains("format 99")
    );
}

#[test]
fn a_write_that_fails_leaves_the_last_checkpoint() {
    let sandbox = cube();
    let script = r#"ulimit -f 1000; exec "$0" check M.tla --checkpoint saved --checkpoint-every 0.002"#;
    let finished = finish(sandbox.program("sh").args(["-c", script, THRONG]));
    assert!(finished.status == 2 && finished.err.contains("cannot use `saved` for checkpoints"), "{finished:?}");
    assert_is_whole_cube(&sandbox.json("check M.tla --resume saved"));
    assert!(refusal(&sandbox, "check M.tla --checkpoint M.cfg/saved").starts_with("cannot use `M.cfg/saved`"));
}

#[test]
#[ignore = "needs user and mount namespaces"]
fn a_full_disk_is_an_error() {
    let script = r#"mkdir small && mount -t tmpfs -o size=1m none small
        "$0" check M.tla --checkpoint small/saved --checkpoint-every 0.002; cp -R small/saved saved
        "$0" check M.tla --set K=100000 --memory 100M --scratch small; ls small"#;
    let sandbox = cube();
    let finished = finish(sandbox.program("unshare").args(["--map-root-user", "--mount", "sh", "-c", script, THRONG]));
    assert!(finished.err.contains("cannot use `small/saved` for checkpoints: the disk is full"), "{finished:?}");
    assert!(
        finished.err.contains("cannot use `small`: the disk is full") && finished.out.ends_with("\nsaved\n"),
        "{finished:?}"
    );
    assert_is_whole_cube(&sandbox.json("check M.tla --resume saved"));
}

#[test]
fn tlc_recovers_from_its_folder() {
    let sandbox = cube().with("Endless.cfg", "INIT Init NEXT Next CONSTANT K = 150");
    let mut child = start(&sandbox, "tlc M -config Endless -checkpoint 5 -metadir meta");
    while !sandbox.path("meta").exists() || sandbox.list("meta").is_empty() {}
    let folder = format!("meta/{}", sandbox.list("meta")[0]);
    wait_until_saved(&sandbox, &folder, 0);
    signal(&child, "TERM");
    child.wait().unwrap();
    let finished = sandbox.run(&format!("tlc M -config Endless -recover {folder}"));
    assert!(finished.status == 0 && finished.out.contains(" 3375000 distinct states found"), "{finished:?}");
    assert_eq!((sandbox.run("tlc M -checkpoint 5 -metadir other").status, sandbox.list("other")), (0, vec![]));
    assert_eq!((sandbox.run("tlc M").status, sandbox.path("states").exists()), (0, false));
}

/// A copy of the checkpoints that a release has written. They must never be made anew.
pub fn of_format(version: u32) -> Sandbox {
    let (sandbox, folder) = (Sandbox::new(), format!("crates/throng/tests/checkpoints/format-{version}/."));
    assert_eq!(finish(sandbox.program("cp").arg("-R").arg(checkout().join(folder)).arg(".")).status, 0);
    sandbox
}

#[test]
fn format_1_opens() {
    let sandbox = of_format(1);
    for (folder, options) in [("reduced", "--continue"), ("plain", "--continue --no-reduce --set Last=Nat")] {
        let expected = sandbox.json(&format!("check Relay.tla {options}"));
        let saved = snapshot(&sandbox, folder).unwrap()["counts"]["distinct"].as_u64();
        assert!(Some(50) < saved && saved < expected["states"]["distinct"].as_u64());
        assert_eq!(sandbox.json(&format!("check Relay.tla {options} --resume {folder}")), expected);
    }
}
