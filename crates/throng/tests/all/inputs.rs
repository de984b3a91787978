//! Files as people save them, and files that no one should have, in all four languages.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use throng::{Input, Palette, Question};

use crate::sandbox::{Sandbox, finish};

/// A model with three states. Its second line ends in a comment, which holds `NOTE`.
struct Sample {
    file: &'static str,
    text: &'static str,
    options: &'static [&'static str],
}

const SAMPLES: [Sample; 4] = [
    Sample {
        file: "M.tla",
        text: "---- MODULE M ----\nEXTENDS Naturals \\* NOTE\nVARIABLE x\nInit == x = 0\nNext ==\n    \\/ x < 2 /\\ x' = x + 1\n    \
               \\/ x' = 0\nSmall == x < 3\n====\n",
        options: &["--property", "Small"],
    },
    Sample {
        file: "M.cub",
        text: "type lamp = Off | On\narray Lamp[proc] : lamp (* NOTE *)\ninit (p) { Lamp[p] = Off }\n\
               unsafe (p q) { Lamp[p] = On && Lamp[q] = On }\ntransition light (p)\n    \
               requires { forall_other q. Lamp[q] = Off } { Lamp[p] := On }\n",
        options: &["--procs", "2", "--no-reduce"],
    },
    Sample {
        file: "M.arca",
        text: "PARAMETER_DECLARATIONS 1\nN ; NOTE\nINTEGER_VARIABLES_DECLARATIONS 0\nARITHMETIC_ARRAY_DECLARATIONS 0\n\
               ENUMERATED_ARRAY_DECLARATIONS 1\nUp 2\nCOUNTER_DECLARATIONS 1\nups : (= Up[x] 1)\nARITHMETIC_ASSERTION\n    \
               (> N 0)\nTRANSITION_CASES 1\nCASE\n(>= ups 0)\n(>= Upp[x] 0)\nINITIALIZATION\n(> N 0)\n(= Up[x] 0)\n\
               UNSAFE_CONDITION\n(> ups N)\n",
        options: &["--set", "N=2"],
    },
    Sample {
        file: "M.trans",
        text: "Transition System\nlocal x : int where x = 0 (* NOTE *)\nTransition up Just:\n    assign x := (x + 1) mod 3\n",
        options: &[],
    },
];

/// The files of a model in each language that fails after two steps.
pub const FAULTY: [(&str, &str); 6] = [
    (
        "M.tla",
        "---- MODULE M ----\nEXTENDS Naturals\nVARIABLE x\nInit == x = 0\nNext == x' = x + 1\nLow == x < 2\n====",
    ),
    ("M.cfg", "INIT Init NEXT Next INVARIANT Low"),
    (
        "M.cub",
        "type lamp = Off | On  array Lamp[proc] : lamp  init (p) { Lamp[p] = Off }
         unsafe (p q) { Lamp[p] = On && Lamp[q] = On }  transition light (p) { Lamp[p] := On }",
    ),
    (
        "M.arca",
        "PARAMETER_DECLARATIONS 1 N  INTEGER_VARIABLES_DECLARATIONS 1 round  ARITHMETIC_ARRAY_DECLARATIONS 0
         ENUMERATED_ARRAY_DECLARATIONS 1 Up 2  COUNTER_DECLARATIONS 1 ups : (= Up[x] 1)  ARITHMETIC_ASSERTION (> N 1)
         TRANSITION_CASES 1 CASE (= roundp (+ round 1)) (= Upp[x] 1)  INITIALIZATION (= round 0) (= Up[x] 0)
         UNSAFE_CONDITION (or (> ups N) (and (> ups 0) (= (+ round ups) (+ N 2))))",
    ),
    ("M.trans", "Transition System  local x : int where x = 0  Transition up Just: assign x := x + 1"),
    ("M.spec", "SPEC  PROPERTY low: [] (x < 2)"),
];

#[test]
fn a_counterexample_from_a_proof_is_explained_in_each_language() {
    let sandbox = FAULTY.iter().fold(Sandbox::new(), |sandbox, (file, text)| sandbox.with(file, text));
    let facts = [
        ("M.tla", "`x < 2` is false; `x` is 2"),
        ("M.cub", "`Lamp[q] = On` is true; `Lamp[q]` is On; where p = 2, q = 1"),
        ("M.arca", "`(= (+ round ups) (+ N 2))` is true; `round` is 2; `ups` is 2; `N` is 2"),
        ("M.trans", "`x < 2` is false; `x` is 2"),
    ];
    for (model, expected) in facts {
        let answer = sandbox.json(&format!("prove {model}"));
        let last = answer["violation"]["explanation"].as_array().unwrap().last().unwrap();
        let parts = [last].into_iter().chain(last["notes"].as_array().unwrap());
        assert_eq!(parts.map(|part| part["message"].as_str().unwrap()).collect::<Vec<_>>().join("; "), expected);
    }
}

impl Sample {
    fn check(&self, file: &str, content: impl AsRef<[u8]>) -> serde_json::Value {
        let sandbox = Sandbox::new().with(file, content);
        serde_json::from_str(&finish(sandbox.command("check --json").arg(file).args(self.options)).out).unwrap()
    }

    fn with_stray_byte_after(&self, text: &str) -> Vec<u8> {
        let (before, after) = self.text.split_once(text).unwrap();
        [before.as_bytes(), text.as_bytes(), b"\xe9", after.as_bytes()].concat()
    }
}

#[test]
fn saving_a_file_differently_changes_nothing() {
    for sample @ Sample { file, text, .. } in &SAMPLES {
        let contents = [
            text.to_string(),
            text.replace('\n', "\r\n"),
            format!("\u{feff}{text}"),
            text.replace("    ", "\t"),
            text.trim_end().to_owned(),
            text.replace("NOTE", "déjà 見た"),
        ];
        let contents = contents.map(String::into_bytes).into_iter().chain([sample.with_stray_byte_after("NOTE")]);
        let renamed = (format!("my spécs/{}", file.to_uppercase()), text.as_bytes().to_vec());
        for (file, content) in contents.map(|content| (file.to_string(), content)).chain([renamed]) {
            let answer = sample.check(&file, &content);
            let found = (&answer["verdict"], &answer["states"]["distinct"]);
            assert_eq!(found, (&json!("holds"), &json!(3)), "{}\n{answer}", content.escape_ascii());
        }
    }
}

#[test]
fn a_stray_byte_outside_a_comment_is_refused_with_its_place() {
    for sample in &SAMPLES {
        let answer = sample.check(sample.file, sample.with_stray_byte_after("\n"));
        let errors = answer["errors"].as_array().unwrap();
        let error = errors.iter().find(|error| error["message"].as_str().unwrap().contains("UTF-8"));
        assert_eq!(error.map(|error| (&error["line"], &error["column"])), Some((&json!(2), &json!(1))), "{answer}");
    }
}

#[test]
fn a_file_over_the_limit_is_refused() {
    for Sample { file, .. } in SAMPLES {
        let sandbox = Sandbox::new();
        std::fs::File::create(sandbox.path(file)).unwrap().set_len(throng::FILE_SIZE_LIMIT + 1).unwrap();
        assert!(sandbox.run(&format!("prove {file}")).err.contains("over the limit of 64 MiB"));
    }
}

#[test]
fn the_option_overrides_the_extension() {
    let sandbox = Sandbox::new().with("model.txt", SAMPLES[1].text);
    assert_eq!(sandbox.json("check model.txt --procs 2")["errors"][0]["code"], "language");
    assert_eq!(sandbox.json("check model.txt --procs 2 --language cubicle")["verdict"], "holds");
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_file_is_read_or_refused_with_messages(
        sample in 0..SAMPLES.len(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..6usize, "[ -~\n\r\té∀\u{0}]{0,3}"), 1..4),
    ) {
        let Sample { file, text, .. } = SAMPLES[sample];
        let mut bytes = text.as_bytes().to_vec();
        for (place, length, insertion) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), insertion.bytes());
        }
        let sandbox = Sandbox::new().with(file, bytes);
        let loaded = throng::load(&Input::new(sandbox.path(file)), Question::Prove);
        let is_usable = loaded.is_usable();
        let report = loaded.answer(|_| throng::Outcome::default());
        prop_assert_eq!(is_usable, report.json()["errors"] == json!([]));
        prop_assert!(is_usable || report.messages(Palette::Plain).contains("error: "));
        prop_assert!(!report.html().contains('\0'));
    }
}

#[test]
fn each_of_many_cases_chooses_its_own_constant() {
    let case = |at: usize| format!("CASE (= r {at}) (= rp {}) (= Upp[x] 0)\n", (at + 2) % 60);
    let text = format!(
        "PARAMETER_DECLARATIONS 1 N  INTEGER_VARIABLES_DECLARATIONS 1 r  ARITHMETIC_ARRAY_DECLARATIONS 0
         ENUMERATED_ARRAY_DECLARATIONS 1 Up 2  COUNTER_DECLARATIONS 1 ups : (= Up[x] 1)  ARITHMETIC_ASSERTION (> N 0)
         TRANSITION_CASES 61 {} CASE (= rp 70) (= Upp[x] 0)
         INITIALIZATION (= r 0) (= Up[x] 0)  UNSAFE_CONDITION (= r 1)",
        (0..60).map(case).collect::<String>()
    );
    let answer = Sandbox::new().with("M.arca", &text).json("check M.arca --set N=2");
    assert_eq!((answer["verdict"].as_str(), answer["states"]["distinct"].as_u64()), (Some("holds"), Some(31)));
}

#[test]
fn the_guard_of_a_choice_may_ask_for_an_integer() {
    let text = |ways: Vec<String>| {
        let relation = ways.join(r" \/ ");
        format!("Transition System  local x : int where x = 0  Transition t Just: modvar x modrel {relation}")
    };
    let way = |at, next: &str| format!(r"(x = {at} /\ (x < 0 \/ (Exists k:int . (k = x + 1))) /\ x' = {next})");
    let many_constants = (0..20).map(|at| way(at, &((at + 1) % 20).to_string())).collect();
    for (ways, states) in [(many_constants, 20), (vec![way(0, "x + 1"), way(1, "x - 1")], 2)] {
        let answer = Sandbox::new().with("M.trans", text(ways)).json("check M.trans");
        assert_eq!((answer["verdict"].as_str(), answer["states"]["distinct"].as_u64()), (Some("holds"), Some(states)));
    }
}
