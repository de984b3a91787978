//! Headless Chromium, driven over its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value as Json, json};

use crate::sandbox::Sandbox;

const FLAGS: &str = "--headless --remote-debugging-pipe --user-data-dir=profile --window-size=1400,900 --disable-gpu \
                     --no-first-run --disable-background-networking --disable-component-update --disable-sync";

pub struct Chromium<'a> {
    sandbox: &'a Sandbox,
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Json,
    calls: u64,
    events: Vec<Json>,
}

impl<'a> Chromium<'a> {
    pub fn start(sandbox: &'a Sandbox) -> Self {
        let mut command = sandbox.program("sh");
        // It reads commands from descriptor 3, and answers on 4.
        command.args(["-c", "exec \"${CHROMIUM:-chromium}\" \"$@\" 3<&0 4>&1 </dev/null >/dev/null 2>&1", "sh"]);
        let is_root = sandbox.path("").metadata().unwrap().uid() == 0;
        command.args(FLAGS.split(' ')).args(is_root.then_some("--no-sandbox"));
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut this = Chromium { sandbox, process, replies, session: json!(""), calls: 0, events: Vec::new() };
        let tab = this.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        this.session =
            this.call("Target.attachToTarget", json!({"targetId": tab, "flatten": true}))["sessionId"].take();
        this.call("Page.enable", json!({}));
        this.call("Network.enable", json!({}));
        this
    }

    /// Shows a file of the sandbox, and returns the addresses of all else that it asked for.
    pub fn open(&mut self, name: &str) -> Vec<Json> {
        let url = format!("file://{}", self.sandbox.path(name).display());
        self.events.clear();
        self.call("Page.navigate", json!({"url": url}));
        while !self.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = self.receive();
            self.events.push(event);
        }
        // Focus is given when a frame is drawn.
        self.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
        let requests = self.events.iter().filter(|event| event["method"] == "Network.requestWillBeSent");
        requests.map(|event| event["params"]["request"]["url"].clone()).filter(|asked| *asked != url).collect()
    }

    pub fn press(&mut self, key: &str) {
        for kind in ["rawKeyDown", "keyUp"] {
            self.call("Input.dispatchKeyEvent", json!({"type": kind, "key": key}));
        }
    }

    /// The text of each visible element that a selector finds.
    pub fn visible(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        let texts = self.evaluate(&format!("{all}.filter(one => one.checkVisibility()).map(one => one.textContent)"));
        serde_json::from_value(texts).unwrap()
    }

    fn evaluate(&mut self, script: &str) -> Json {
        let parameters = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        self.call("Runtime.evaluate", parameters)["result"]["value"].take()
    }

    fn call(&mut self, method: &str, parameters: Json) -> Json {
        self.calls += 1;
        let call = json!({"id": self.calls, "sessionId": self.session, "method": method, "params": parameters});
        self.process.stdin.as_mut().unwrap().write_all(format!("{call}\0").as_bytes()).expect("Chromium runs");
        loop {
            let mut message = self.receive();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn receive(&mut self) -> Json {
        let mut message = Vec::new();
        self.replies.read_until(0, &mut message).unwrap();
        assert_eq!(message.pop(), Some(0), "Chromium has ended; is it on PATH, or named by CHROMIUM?");
        serde_json::from_slice(&message).unwrap()
    }
}

impl Drop for Chromium<'_> {
    fn drop(&mut self) {
        // Waiting closes its pipe, which ends it.
        let _ = self.process.wait();
    }
}
