//! CaDiCaL, linked in: clauses, gates, and solving under assumptions.

use cadical_sys::{CaDiCal, Status};
use throng_model::Control;

use crate::Stop;

/// A variable's number, negative for its negation.
pub type Lit = i32;

pub const TRUE: Lit = 1;
pub const FALSE: Lit = -TRUE;

/// The conflicts between two looks at the clock.
const SLICE: i32 = 1000;

/// ```
/// let mut sat = throng_prove::sat::Sat::default();
/// let (a, b) = (sat.fresh(), sat.fresh());
/// let both = sat.and([a, b]);
/// assert_eq!(sat.solve(&[both, -a], &Default::default()), Ok(false));
/// ```
pub struct Sat {
    solver: CaDiCal,
    variables: Lit,
}

impl Default for Sat {
    fn default() -> Sat {
        let mut solver = CaDiCal::new();
        // The questions are many and easy: preparing for a hard one costs more than it saves.
        for option in ["factor", "lucky", "inprocessing", "preprocesslight", "walk", "profile"] {
            solver.set(option, 0);
        }
        solver.set("quiet", 1);
        solver.set("phase", 0);
        solver.clause1(TRUE);
        Sat { solver, variables: TRUE }
    }
}

impl Sat {
    pub fn fresh(&mut self) -> Lit {
        self.variables += 1;
        self.variables
    }

    pub fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        literals.into_iter().for_each(|literal| self.solver.add(literal));
        self.solver.add(0);
    }

    pub fn and(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        let literals: smallvec::SmallVec<[Lit; 8]> = literals.into_iter().filter(|&literal| literal != TRUE).collect();
        match literals[..] {
            [] => TRUE,
            [only] => only,
            _ if literals.contains(&FALSE) => FALSE,
            _ => {
                let gate = self.fresh();
                literals.iter().for_each(|&literal| self.clause([-gate, literal]));
                self.clause(literals.iter().map(|literal| -literal).chain([gate]));
                gate
            }
        }
    }

    pub fn or(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        -self.and(literals.into_iter().map(|literal| -literal))
    }

    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        match (condition, then, otherwise) {
            _ if then == otherwise => then,
            (TRUE, ..) => then,
            (FALSE, ..) => otherwise,
            (_, TRUE, _) => self.or([condition, otherwise]),
            (_, FALSE, _) => self.and([-condition, otherwise]),
            (_, _, TRUE | FALSE) => self.ite(-condition, otherwise, then),
            _ => {
                let gate = self.fresh();
                for (case, value) in [(condition, then), (-condition, otherwise)] {
                    self.clause([-case, -value, gate]);
                    self.clause([-case, value, -gate]);
                }
                gate
            }
        }
    }

    pub fn iff(&mut self, a: Lit, b: Lit) -> Lit {
        if a == b { TRUE } else { self.ite(a, b, -b) }
    }

    /// One literal for each of `count` choices, of which exactly one is true.
    pub fn one_of(&mut self, count: usize) -> Vec<Lit> {
        let choices: Vec<Lit> = (0..count).map(|_| self.fresh()).collect();
        self.clause(choices.iter().copied());
        let mut earlier = FALSE;
        for group in choices.chunks(8) {
            for (at, &choice) in group.iter().enumerate() {
                group[..at].iter().chain([&earlier]).for_each(|&other| self.clause([-other, -choice]));
            }
            if group.last() != choices.last() {
                earlier = self.or(group.iter().copied().chain([earlier]));
            }
        }
        choices
    }

    /// Whether the clauses and the assumptions have a model.
    pub fn solve(&mut self, assumptions: &[Lit], control: &Control) -> Result<bool, Stop> {
        Ok(self.solve_within(assumptions, u64::MAX, control)? == Some(true))
    }

    /// Like `solve`, but `None` once so many conflicts are spent.
    pub fn solve_within(
        &mut self,
        assumptions: &[Lit],
        conflicts: u64,
        control: &Control,
    ) -> Result<Option<bool>, Stop> {
        for spent in (0..conflicts).step_by(SLICE as usize) {
            Stop::poll(control)?;
            assumptions.iter().for_each(|&literal| self.solver.assume(literal));
            self.solver.limit("conflicts", (conflicts - spent).min(SLICE as u64) as i32);
            match self.solver.solve() {
                Status::SATISFIABLE => return Ok(Some(true)),
                Status::UNSATISFIABLE => return Ok(Some(false)),
                Status::UNKNOWN => {}
            }
        }
        Ok(None)
    }

    /// The truth of a literal in the model just found. Adding a clause discards that model.
    pub fn value(&mut self, literal: Lit) -> bool {
        (self.solver.val(literal.abs()) > 0) == (literal > 0)
    }

    /// Whether the refutation just found used this assumption.
    pub fn failed(&mut self, assumption: Lit) -> bool {
        self.solver.failed(assumption)
    }
}
