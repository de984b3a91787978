//! Splits a formula into what an automaton must follow and what only a cycle must meet.

use super::formula::{FALSE, Ltl, TRUE};

/// The most goals that one disjunction inside a conjunction may be multiplied out to.
const MOST_GOALS: usize = 64;

/// If a step meets `trigger` again and again, some step meets `response` again and again. Both are propositional.
/// Weak fairness, strong fairness, `[]<>P` and `<>[]P` all have this form.
#[derive(Clone, Debug)]
pub struct Condition {
    pub trigger: Ltl,
    pub response: Ltl,
}

/// A conjunction that a behaviour may satisfy.
#[derive(Clone, Debug)]
pub struct Goal {
    pub conditions: Vec<Condition>,
    pub rest: Ltl,
}

/// `P`, if the formula is `[]<>P`.
fn recurring(formula: &Ltl) -> Option<&Ltl> {
    let Ltl::Release(never, inner) = formula else { return None };
    let Ltl::Until(meanwhile, body) = &**inner else { return None };
    (**never == FALSE && **meanwhile == TRUE && body.is_propositional()).then_some(body)
}

impl Condition {
    /// Recognises `<>[]P \/ []<>Q \/ []<>R ...`, with any of its parts absent.
    fn of(formula: &Ltl) -> Option<Condition> {
        let (mut trigger, mut responses) = (None, Vec::new());
        for part in formula.clone().operands_of(false) {
            if let Some(response) = recurring(&part) {
                responses.push(response.clone());
            } else if trigger.replace(recurring(&part.negated())?.clone()).is_some() {
                return None;
            }
        }
        Some(Condition { trigger: trigger.unwrap_or(TRUE), response: Ltl::any(responses) })
    }
}

impl Goal {
    pub fn of(formula: Ltl) -> Goal {
        let (mut conditions, mut rest) = (Vec::new(), Vec::new());
        for part in formula.operands_of(true) {
            match Condition::of(&part) {
                Some(condition) => conditions.push(condition),
                None => rest.push(part),
            }
        }
        Goal { conditions, rest: Ltl::all(rest) }
    }

    /// Whether a prefix meets it, if that leaves the automaton discharged.
    pub fn has_prefixes(&self) -> bool {
        self.conditions.is_empty()
    }

    /// Goals whose disjunction is the formula. All that a finite prefix can show comes first, as one goal, so that
    /// one search finds the shortest such prefix.
    pub fn alternatives(formula: Ltl) -> Vec<Goal> {
        let (finite, infinite): (Vec<_>, Vec<_>) = disjuncts(formula).into_iter().partition(Ltl::is_guarantee);
        let finite = Some(Ltl::any(finite)).filter(|formula| *formula != FALSE);
        finite.into_iter().chain(infinite).map(Goal::of).collect()
    }
}

fn disjuncts(formula: Ltl) -> Vec<Ltl> {
    match formula {
        _ if formula.is_guarantee() => vec![formula],
        Ltl::Or(parts) => parts.into_iter().flat_map(disjuncts).collect(),
        Ltl::And(parts) => parts.into_iter().fold(vec![TRUE], |products, part| {
            let mut choices = if Condition::of(&part).is_some() { Vec::new() } else { disjuncts(part.clone()) };
            if choices.is_empty() || products.len() * choices.len() > MOST_GOALS {
                choices = vec![part];
            }
            let pairs = products.iter().flat_map(|a| choices.iter().map(move |b| [a.clone(), b.clone()]));
            pairs.map(Ltl::all).collect()
        }),
        _ => vec![formula],
    }
}
