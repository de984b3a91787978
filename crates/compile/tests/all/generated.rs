//! Seeded random specs: values, errors and successors must be the reference evaluator's.

use throng_compile::{Options, Tier};

use crate::agreement::{Tally, compare};
use crate::generate::Writer;

/// `THRONG_SEEDS` multiplies the number of specs, for a longer run.
fn run(first_seed: u64, specs: u64, options: Options) -> Tally {
    let factor: u64 = std::env::var("THRONG_SEEDS").map_or(1, |factor| factor.parse().expect("a number"));
    let mut total = Tally::default();
    for seed in first_seed..first_seed + specs * factor {
        let tally = compare(&Writer::new(seed).module(), options, 25);
        total.answers += tally.answers;
        total.errors += tally.errors;
        total.referred += tally.referred;
        total.widenings += tally.widenings;
    }
    // Agreement would mean little if the reference evaluator gave most of the machine's answers too.
    let Tally { answers, errors, referred, .. } = total;
    assert!(
        errors > specs && answers > 3 * errors && referred * 25 < answers,
        "{answers} answers, {errors} errors, {referred} referred"
    );
    total
}

#[test]
fn register_code_agrees() {
    run(0, 300, Options { tier: Tier::Interpreted, ..Options::default() });
}

#[test]
fn native_code_agrees() {
    run(1 << 20, 100, Options { tier: Tier::Native, ..Options::default() });
}

#[test]
fn layouts_that_keep_widening_agree() {
    assert!(run(1 << 21, 100, Options { tight: true, ..Options::default() }).widenings > 100);
}
