//! What it takes to show that no infinite run is fair.
//!
//! A proof is a list of stages. Each uses what is known of all the steps of a fair run from some point on, and adds
//! to it. In the end no such step is left.

use super::Obligation;
use crate::logic::{Logic, Term};

/// A fair run has `taken` infinitely often, if it has `enabled` for ever (when `strong`: infinitely often).
#[derive(Clone, Copy, Debug)]
pub struct Fairness {
    pub strong: bool,
    /// A closed state formula.
    pub enabled: Term,
    /// Over both states. It holds if it does for some values of its unbound variables, which occur nowhere else.
    pub taken: Term,
}

/// Every term here is closed and about one state.
#[derive(Clone, Debug)]
pub enum Stage {
    /// No step makes one of these false, so at last none changes.
    Persistent(Vec<Term>),
    /// No step raises this number, which is never negative, so at last it stays.
    Rank(Term),
    /// No step leaves one of these regions, or takes the fairness condition with the given index inside it. A weak one
    /// is enabled all over its region. So at last it is not enabled there.
    Starved(Vec<(Term, usize)>),
}

/// `step` holds of every step of every run.
pub fn stage_obligations(logic: &mut Logic, step: &[Term], fairness: &[Fairness], stages: &[Stage]) -> Vec<Obligation> {
    let (mut obligations, mut at_last) = (Vec::new(), Vec::new());
    let mut oblige = |name: String, at_last: &[Term], failure: Term| {
        let facts = vec![
            ("A step between states that satisfy the invariant", step.to_vec()),
            ("What earlier stages show of the late steps of a fair run", at_last.to_vec()),
            ("The claim of this stage fails", vec![failure]),
        ];
        obligations.push(Obligation { name, facts });
    };
    let both = |logic: &mut Logic, term: Term| {
        assert!(logic.free_vars(term).is_empty());
        (term, logic.prime(term))
    };
    for (number, stage) in (1..).zip(stages) {
        let (mut claims, mut gains) = (Vec::new(), Vec::new());
        match stage {
            Stage::Persistent(formulas) => {
                for &formula in formulas {
                    let (before, after) = both(logic, formula);
                    claims.push(logic.implies(before, after));
                    gains.push(logic.equal(before, after));
                }
            }
            &Stage::Rank(rank) => {
                let ((before, after), zero) = (both(logic, rank), logic.int(0));
                claims.extend([logic.less_equal(zero, after), logic.less_equal(after, before)]);
                gains.push(logic.equal(before, after));
            }
            Stage::Starved(regions) => {
                for &(region, index) in regions {
                    let Fairness { strong, enabled, taken } = fairness[index];
                    let (before, after) = both(logic, region);
                    let starves = [after, logic.not(taken), if strong { Term::TRUE } else { enabled }];
                    let starves = logic.and(starves);
                    claims.push(logic.implies(before, starves));
                    let wanting = logic.and([region, enabled]);
                    let (before, after) = both(logic, wanting);
                    gains.extend([logic.not(before), logic.not(after)]);
                }
            }
        }
        let claims = logic.and(claims);
        oblige(format!("stage {number}"), &at_last, logic.not(claims));
        at_last.extend(gains);
    }
    oblige("no fair run".into(), &at_last, Term::TRUE);
    obligations
}
