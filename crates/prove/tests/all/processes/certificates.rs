//! A second solver accepts the certificates, and only while they are whole.

use throng_prove::Options;

use super::{BROADCAST, DIRECTORY, TICKET_LOCK, control, read};
use crate::cvc5;

fn scripts(text: &str) -> Vec<String> {
    let outcome =
        throng_prove::prove(&read(text, None), &Options { certificate: true, ..Options::default() }, &control());
    outcome.proof.unwrap().obligations.into_iter().map(|(_, script)| script).collect()
}

#[test]
fn cvc5_accepts_every_obligation() {
    let ordered = "array Top[proc] : bool init (p) { Top[p] = False } unsafe (p q) { Top[p] = True && Top[q] = True }
        transition claim (p) requires { forall_other q. q < p } { Top[p] := True }";
    let all = [TICKET_LOCK, DIRECTORY, BROADCAST, ordered].map(scripts).concat();
    assert_eq!(cvc5::answers(&all), vec!["unsat"; all.len()]);
}

/// The script of a step, without the parts of the invariant at these places as premises.
fn without_premises(script: &str, dropped: &[usize]) -> String {
    let (before, rest) = script.split_once("; The invariant holds before the step\n").unwrap();
    let (premises, after) = rest.split_once("; The step is taken\n").unwrap();
    let mut places = 0..;
    let kept =
        premises.lines().filter(|line| !line.starts_with("(assert") || !dropped.contains(&places.next().unwrap()));
    format!("{before}{}\n{after}", kept.collect::<Vec<_>>().join("\n"))
}

#[test]
fn cvc5_refuses_once_any_lemma_is_removed() {
    let lemmas = super::prove(BROADCAST).proof.unwrap().lemmas.len();
    let steps = &scripts(BROADCAST)[1..];
    // The goal comes first. The lemmas imply it, so it can go without harm.
    let accepted = |dropped: &[usize]| {
        let edited = Vec::from_iter(steps.iter().map(|script| without_premises(script, dropped)));
        cvc5::answers(&edited).iter().all(|answer| answer == "unsat")
    };
    assert!(lemmas > 1 && accepted(&[0]));
    assert!((1..=lemmas).all(|lemma| !accepted(&[0, lemma])));
}
