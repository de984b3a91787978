//! The page of `--report`, as a browser shows it. Run these with `cargo test --test all page:: -- --ignored`.

use crate::chromium::Chromium;
use crate::inputs::FAULTY;
use crate::sandbox::Sandbox;

#[test]
#[ignore = "needs Chromium"]
fn the_arrow_keys_move_through_a_trace_in_each_language() {
    let sandbox = FAULTY.iter().fold(Sandbox::new(), |sandbox, (file, text)| sandbox.with(file, text));
    let mut browser = Chromium::start(&sandbox);
    for model in ["M.tla", "M.cub --procs 2", "M.arca --set N=2", "M.trans"] {
        assert_eq!(sandbox.run(&format!("check {model} --report p.html")).status, 1, "{model}");
        assert!(browser.open("p.html").is_empty());
        assert_eq!(browser.visible("h1"), ["violated M"]);
        assert_eq!(browser.visible(".sources .violated").len(), 1, "{model}");
        assert!(!browser.visible(".s1 mark").is_empty() && browser.visible(".s0 mark").is_empty(), "{model}");
        assert!(browser.visible("svg circle").len() >= 3, "{model}");
        for (key, state) in [("Shift", 1), ("ArrowRight", 2), ("ArrowRight", 3), ("ArrowLeft", 2)] {
            browser.press(key);
            let panels = browser.visible(".panel");
            assert!(matches!(&panels[..], [only] if only.starts_with(&format!("State {state}:"))), "{panels:?}");
        }
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_proof_shows_its_invariant() {
    let sandbox = Sandbox::with_examples();
    let proof = sandbox.json("prove examples/directory/directory.cub --report p.html")["proof"].take();
    let mut browser = Chromium::start(&sandbox);
    browser.open("p.html");
    let (shown, lemmas) = (browser.visible("section pre").concat(), proof["lemmas"].as_array().unwrap());
    assert!(!lemmas.is_empty() && lemmas.iter().all(|lemma| shown.contains(lemma["formula"].as_str().unwrap())));
}

#[test]
#[ignore = "needs Chromium"]
fn markup_in_a_model_is_shown_as_text() {
    let markup = "</pre></style></svg></title><img src=x.png><script>document.write(1)</script>&lt;'";
    let definitions = format!(
        "VARIABLE s\nInit == s = [k \\in {{\"{markup}\"}} |-> 0]\nSet(k) == s' = [s EXCEPT ![k] = 1]\n\
         Next == \\E k \\in DOMAIN s : Set(k)\nZero == s[\"{markup}\"] = 0"
    );
    let sandbox = Sandbox::with_spec(&definitions, "INIT Init NEXT Next INVARIANT Zero");
    assert_eq!(sandbox.run("check M.tla --report p.html").status, 1);
    let mut browser = Chromium::start(&sandbox);
    assert!(browser.open("p.html").is_empty() && browser.visible("img").is_empty());
    for place in [".sources li", ".trace th", ".panel", "svg"] {
        assert!(browser.visible(place).concat().contains(markup), "{place}");
    }
}
