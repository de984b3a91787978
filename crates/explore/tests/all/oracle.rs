//! Random systems and formulas, judged by trying every short lasso against the definitions of the operators.

use fastrand::Rng;
use throng_explore::Options;
use throng_model::{Expr, Kind, Temporal, Verdict};

use crate::{instance, model, numbers, violation, workers};

const STATES: usize = 3;
const LONGEST_LASSO: usize = 6;
/// The operators that TLA+ lacks are defined by a stand-in, whose body the test replaces.
const EXTRA: [(&str, Temporal); 8] = [
    ("Following", Temporal::Next),
    ("Previously", Temporal::Previously),
    ("Historically", Temporal::Historically),
    ("Once", Temporal::Once),
    ("Until", Temporal::Until),
    ("WeakUntil", Temporal::WeakUntil),
    ("Since", Temporal::Since),
    ("WeakSince", Temporal::WeakSince),
];

enum Formula {
    In(Vec<usize>),
    /// `<><<A>>_x`.
    Happens(usize),
    Fair {
        action: usize,
        is_strong: bool,
    },
    Not(Box<Formula>),
    Or(Box<Formula>, Box<Formula>),
    And(Box<Formula>, Box<Formula>),
    Always(Box<Formula>),
    Eventually(Box<Formula>),
    Extra(usize, Vec<Formula>),
}

/// The steps of each action. The last is their union.
type Actions = Vec<Vec<(usize, usize)>>;

fn formula(random: &mut Rng, depth: usize) -> Formula {
    let (choice, coin) = (random.usize(..if depth == 0 { 4 } else { 18 }), random.bool());
    let mut part = || Box::new(formula(random, depth - 1));
    match choice {
        0..=2 => Formula::In(vec![random.usize(..STATES), random.usize(..STATES)]),
        3 if coin => Formula::Happens(random.usize(..4)),
        3 => Formula::Fair { action: random.usize(..4), is_strong: random.bool() },
        4 | 5 => Formula::Not(part()),
        6 | 7 => Formula::Or(part(), part()),
        8 => Formula::And(part(), part()),
        9..=11 => Formula::Always(part()),
        12 | 13 => Formula::Eventually(part()),
        _ => {
            let operator = random.usize(..EXTRA.len());
            Formula::Extra(operator, (0..=operator / 4).map(|_| formula(random, depth - 1)).collect())
        }
    }
}

impl Formula {
    fn text(&self) -> String {
        match self {
            Formula::In(states) => format!(r"(x \in {{{}, {}}})", states[0], states[1]),
            Formula::Happens(action) => format!("(<><<A{action}>>_x)"),
            Formula::Fair { action, is_strong } => format!("{}F_x(A{action})", if *is_strong { 'S' } else { 'W' }),
            Formula::Not(a) => format!("(~{})", a.text()),
            Formula::Or(a, b) => format!(r"({} \/ {})", a.text(), b.text()),
            Formula::And(a, b) => format!(r"({} /\ {})", a.text(), b.text()),
            Formula::Always(a) => format!("([]{})", a.text()),
            Formula::Eventually(a) => format!("(<>{})", a.text()),
            Formula::Extra(operator, parts) => {
                format!("{}({})", EXTRA[*operator].0, parts.iter().map(Formula::text).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

struct Lasso<'a> {
    actions: &'a Actions,
    states: &'a [usize],
    start: usize,
}

impl Lasso<'_> {
    fn state(&self, at: usize) -> usize {
        self.states
            [if at < self.start { at } else { self.start + (at - self.start) % (self.states.len() - self.start) }]
    }

    fn takes(&self, action: usize, at: usize) -> bool {
        self.state(at) != self.state(at + 1) && self.actions[action].contains(&(self.state(at), self.state(at + 1)))
    }

    fn enables(&self, action: usize, at: usize) -> bool {
        self.actions[action].iter().any(|&(from, to)| from == self.state(at) && to != from)
    }

    /// Far enough from `at` for every subformula to have repeated itself.
    fn future(&self, formula: &Formula, at: usize) -> std::ops::Range<usize> {
        fn pasts(formula: &Formula) -> usize {
            match formula {
                Formula::Not(a) | Formula::Always(a) | Formula::Eventually(a) => pasts(a),
                Formula::Or(a, b) | Formula::And(a, b) => pasts(a).max(pasts(b)),
                Formula::Extra(_, parts) => 1 + parts.iter().map(pasts).max().unwrap_or(0),
                _ => 0,
            }
        }
        let period = self.states.len() - self.start;
        at..at.max(self.start + pasts(formula) * period) + period
    }

    fn holds(&self, formula: &Formula, at: usize) -> bool {
        let (mut future, cycle) = (self.future(formula, at), self.start..self.states.len());
        match formula {
            Formula::In(states) => states.contains(&self.state(at)),
            Formula::Happens(action) => future.any(|at| self.takes(*action, at)),
            &Formula::Fair { action, is_strong } => {
                let enabled = cycle.clone().filter(|&at| self.enables(action, at)).count();
                cycle.clone().any(|at| self.takes(action, at)) || enabled < if is_strong { 1 } else { cycle.len() }
            }
            Formula::Not(a) => !self.holds(a, at),
            Formula::Or(a, b) => self.holds(a, at) || self.holds(b, at),
            Formula::And(a, b) => self.holds(a, at) && self.holds(b, at),
            Formula::Always(a) => future.all(|at| self.holds(a, at)),
            Formula::Eventually(a) => future.any(|at| self.holds(a, at)),
            Formula::Extra(operator, parts) => {
                let (a, b) = (|at| self.holds(&parts[0], at), |at| self.holds(&parts[1], at));
                match EXTRA[*operator].1 {
                    Temporal::Next => a(at + 1),
                    Temporal::Previously => at > 0 && a(at - 1),
                    Temporal::Historically => (0..=at).all(a),
                    Temporal::Once => (0..=at).any(a),
                    Temporal::Until => future.find(|&at| b(at) || !a(at)).is_some_and(b),
                    Temporal::WeakUntil => future.find(|&at| b(at) || !a(at)).is_none_or(b),
                    Temporal::Since => (0..=at).rfind(|&at| b(at) || !a(at)).is_some_and(b),
                    _ => (0..=at).rfind(|&at| b(at) || !a(at)).is_none_or(b),
                }
            }
        }
    }
}

/// Whether some lasso that starts with `states`, and has at most `more` further ones, passes the test.
fn some_lasso(actions: &Actions, states: &mut Vec<usize>, more: usize, test: &dyn Fn(&Lasso) -> bool) -> bool {
    let last = states[states.len() - 1];
    let follows = |to: usize| to == last || actions[3].contains(&(last, to));
    (0..states.len()).any(|start| follows(states[start]) && test(&Lasso { actions, states, start }))
        || (0..STATES).filter(|&to| more > 0 && follows(to)).any(|to| {
            states.push(to);
            let is_found = some_lasso(actions, states, more - 1, test);
            states.pop();
            is_found
        })
}

fn text(actions: &Actions, assumed: &[Formula], property: &Formula) -> String {
    let mut text = String::from("VARIABLE x\n");
    for (index, (name, _)) in EXTRA.iter().enumerate() {
        text += &if index < 4 { format!("{name}(a) == <>a\n") } else { format!("{name}(a, b) == a ~> b\n") };
    }
    for (index, steps) in actions[..3].iter().enumerate() {
        let steps: Vec<_> = steps.iter().map(|(from, to)| format!(r"(x = {from} /\ x' = {to})")).collect();
        text += &format!("A{index} == {}\n", steps.join(r" \/ "));
    }
    let assumed: String = assumed.iter().map(|formula| format!(r" /\ {}", formula.text())).collect();
    // The idle disjunct keeps `P` and `[]P` from being plain, and having to hold even where no fair behaviour goes.
    text + &format!("A3 == A0 \\/ A1 \\/ A2\nSpec == x = 0 /\\ [][A3]_x{assumed}\nP == <>FALSE \\/ {}", property.text())
}

/// Returns what kind of answer it confirmed: holds, a loop, or a bad prefix.
fn compare(seed: u64) -> usize {
    let random = &mut Rng::with_seed(seed);
    let mut actions: Actions =
        (0..3).map(|_| (0..2).map(|_| (random.usize(..STATES), random.usize(..STATES))).collect()).collect();
    actions.push(actions.concat());
    let fair = |action| Formula::Fair { action, is_strong: seed >> action & 1 == 1 };
    let mut assumed: Vec<_> = (0..4).filter(|_| random.bool()).map(fair).collect();
    assumed.extend(random.u8(..4).eq(&0).then(|| Formula::Eventually(formula(random, 2).into())));
    let property = formula(random, 3);

    let text = text(&actions, &assumed, &property);
    let mut model = model(&text, "SPECIFICATION Spec PROPERTY P CHECK_DEADLOCK FALSE");
    for definition in &mut model.definitions {
        if let Some(&(_, operator)) = EXTRA.iter().find(|extra| extra.0 == definition.name) {
            let operands = definition.body.children().into_iter().cloned().collect();
            definition.body = Expr::new(Kind::Temporal(operator, operands), definition.body.span);
        }
    }
    let outcome = throng_explore::check(&instance(model), &Options::default(), &workers(1));

    let is_counterexample =
        |lasso: &Lasso| assumed.iter().all(|part| lasso.holds(part, 0)) && !lasso.holds(&property, 0);
    if outcome.verdict == Verdict::Holds {
        assert!(!some_lasso(&actions, &mut vec![0], LONGEST_LASSO - 1, &is_counterexample), "wrongly holds:\n{text}");
        return 0;
    }
    let trace = &violation(&outcome).trace;
    let mut states: Vec<_> = numbers(trace).into_iter().map(|state| state as usize).collect();
    if let Some(start) = trace.loops_to {
        assert!(
            is_counterexample(&Lasso { actions: &actions, states: &states, start }),
            "{states:?} to {start}:\n{text}"
        );
        return 1;
    }
    assert!(
        !some_lasso(&actions, &mut states, 3, &|lasso| lasso.holds(&property, 0)),
        "{states:?} is not bad:\n{text}"
    );
    assert!(some_lasso(&actions, &mut states, 8, &is_counterexample), "{states:?} does not extend:\n{text}");
    2
}

#[test]
fn verdicts_agree_with_the_definitions() {
    let mut kinds = [0; 3];
    (0..1500).for_each(|seed| kinds[compare(seed)] += 1);
    assert!(kinds.iter().all(|&count| count > 100), "{kinds:?}");
}
