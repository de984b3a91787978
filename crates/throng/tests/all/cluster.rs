//! Several processes on one search.

use std::net::TcpListener;
use std::process::{Child, Stdio};

use serde_json::Value as Json;

use crate::checkpoints::{assert_is_whole_cube, cube, of_format, wait_until_saved};
use crate::sandbox::{Sandbox, THRONG, finish};

/// Adds a file `hosts`, with free ports on loopback.
fn with_hosts(sandbox: Sandbox, count: usize) -> Sandbox {
    // An address for each test keeps the ports that one has found from the others.
    let address = format!("127.{}.{}.1:0", fastrand::u8(1..), fastrand::u8(..));
    let listeners: Vec<_> = (0..count).map(|_| TcpListener::bind(&address).unwrap()).collect();
    let lines = listeners.iter().map(|listener| format!("{}  # a host\r\n\r\n", listener.local_addr().unwrap()));
    sandbox.with("hosts", lines.collect::<String>())
}

fn start(sandbox: &Sandbox, hosts: usize, arguments: &str) -> Vec<Child> {
    let command = |host| sandbox.command(&format!("check {arguments} --hosts hosts --host {host} --json"));
    (0..hosts).map(|host| command(host).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()).collect()
}

fn answers(children: Vec<Child>) -> Vec<Json> {
    let answer = |child: Child| {
        let output = child.wait_with_output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        serde_json::from_slice(&output.stdout).unwrap()
    };
    children.into_iter().map(answer).collect()
}

#[track_caller]
fn assert_has_lost_a_host(json: &Json) {
    assert!(
        json["verdict"] == "error" && json["errors"][0]["message"].as_str().unwrap().starts_with("lost `"),
        "{json}"
    );
}

#[test]
fn all_hosts_give_the_answer() {
    for hosts in [1, 2, 4] {
        let sandbox = with_hosts(cube(), hosts);
        answers(start(&sandbox, hosts, "M.tla")).iter().for_each(assert_is_whole_cube);
        for json in answers(start(&sandbox, hosts, "M.tla --property Near")) {
            assert_eq!(json["violation"]["trace"]["states"].as_array().unwrap().len(), 101);
        }
    }
}

#[test]
fn a_host_that_dies_is_an_error_and_the_search_resumes() {
    let sandbox = with_hosts(cube(), 3);
    let mut children = start(&sandbox, 3, "M.tla --checkpoint saved --checkpoint-every 0.002");
    wait_until_saved(&sandbox, "saved/host-1", 5000);
    let mut victim = children.remove(1);
    victim.kill().and_then(|()| victim.wait()).unwrap();
    answers(children).iter().for_each(assert_has_lost_a_host);
    answers(start(&sandbox, 3, "M.tla --resume saved")).iter().for_each(assert_is_whole_cube);
}

#[test]
#[ignore = "needs `ip`, and user, mount and network namespaces"]
fn a_link_that_is_cut_is_an_error_and_the_search_resumes() {
    let script = r#"set -e; mount -t tmpfs none /run
        ip netns add left; ip netns add right; ip link add near netns left type veth peer name far netns right
        ip -n left address add 10.9.0.1/24 dev near; ip -n right address add 10.9.0.2/24 dev far
        ip -n left link set near up; ip -n right link set far up
        both() {
            ip netns exec left "$0" check M.tla --hosts hosts --host 0 --json $2 > $1-0 &
            ip netns exec right "$0" check M.tla --hosts hosts --host 1 --json $2 > $1-1 &
        }
        both cut "--checkpoint saved --checkpoint-every 0.002"
        until grep -qs '"stored":[0-9]\{4\}' saved/host-1/manifest; do :; done
        ip -n left link set near down; wait
        ip -n left link set near up; both mended "--resume saved"; wait"#;
    let sandbox = cube().with("hosts", "10.9.0.1:7000\n10.9.0.2:7000\n");
    let finished =
        finish(sandbox.program("unshare").args(["--map-root-user", "--mount", "--net", "sh", "-c", script, THRONG]));
    assert_eq!((finished.status, &*finished.err), (0, ""));
    let json = |name| serde_json::from_str::<Json>(&sandbox.read(name)).unwrap();
    ["cut-0", "cut-1"].map(json).iter().for_each(assert_has_lost_a_host);
    ["mended-0", "mended-1"].map(json).iter().for_each(assert_is_whole_cube);
}

#[test]
fn a_host_that_never_comes_is_named() {
    let sandbox = with_hosts(cube(), 2);
    let absent = sandbox.read("hosts").lines().nth(2).unwrap().split(' ').next().unwrap().to_owned();
    let json = &answers(start(&sandbox, 1, "M.tla --join-timeout 0.1"))[0];
    assert!(
        json["errors"][0]["message"].as_str().unwrap().starts_with(&format!("`{absent}` has not joined")),
        "{json}"
    );
}

#[test]
fn a_host_file_must_name_each_machine() {
    let cases = [
        ("0.0.0.0:7000", "does not name one port of one machine"),
        ("127.0.0.1", "is no address and port"),
        ("127.0.0.1:7000\n127.0.0.1:7000", "in line 2 of `hosts`, is there twice"),
        ("# nobody", "names 0 hosts"),
    ];
    for (text, message) in cases {
        let finished = cube().with("hosts", text).run("check M.tla --hosts hosts --host 0");
        assert!(finished.status == 2 && finished.err.contains(message), "{finished:?}");
    }
}

#[test]
fn the_checkpoint_of_another_host_is_refused() {
    let sandbox = with_hosts(of_format(1), 2);
    assert_eq!(finish(sandbox.program("cp").args(["-R", "cluster/host-1/.", "cluster/host-0"])).status, 0);
    let answers = answers(start(&sandbox, 2, "Relay.tla --property Bounded --resume cluster"));
    assert!(answers[0]["errors"][0]["message"].as_str().unwrap().ends_with("the host that wrote it differs"));
    assert_has_lost_a_host(&answers[1]);
}

#[test]
fn format_1_opens() {
    let (sandbox, arguments) = (with_hosts(of_format(1), 2), "Relay.tla --property Bounded");
    let expected = sandbox.json(&format!("check {arguments}"));
    for json in answers(start(&sandbox, 2, &format!("{arguments} --resume cluster"))) {
        assert_eq!((&json["verdict"], &json["states"]), (&expected["verdict"], &expected["states"]));
    }
}
