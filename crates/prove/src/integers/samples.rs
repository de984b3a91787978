//! Reachable states of a few small instances.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use throng_model::{Control, Expr, Kind, Model, Op, Span, State, VariableId};

use super::clauses::Row;
use super::question::{Replacement, pairs};
use super::{Prover, replay, support};
use crate::logic::Term;
use crate::smt::Answer;
use crate::vacuity::Tried;
use crate::{Stop, limited};

/// The greatest parameter of each instance. One of 7 is the first with two Byzantine processes among more than 3t.
const SIZES: [i64; 6] = [2, 3, 4, 4, 5, 7];
pub const ALL_INSTANCES: usize = SIZES.len();
const POINTS_TRIED: usize = 300;
const STATES: usize = 900;
const TIME_PER_INSTANCE: Duration = Duration::from_millis(500);
/// How many initial states the solver picks where they are infinitely many, and from which values.
const STARTS: usize = 48;
const INTS: (i64, i64) = (-1, 4);

/// A value for each parameter.
type Point = Vec<i64>;

#[derive(Default)]
pub struct Samples {
    /// The parameters of each instance, with its states once they are sampled.
    instances: Option<Vec<(Point, Option<Arc<Tried>>)>>,
}

impl Prover<'_> {
    /// The parameters of instance `index` and its sample, or `None` after the last one.
    pub(super) fn tried(&self, index: usize, control: &Control) -> Result<Option<(Point, Arc<Tried>)>, Stop> {
        let mut samples = self.samples.lock().expect("no method panics");
        let instances =
            samples.instances.get_or_insert_with(|| self.points().into_iter().map(|point| (point, None)).collect());
        let count = instances.len();
        let Some((point, tried)) = instances.get_mut(index) else { return Ok(None) };
        if tried.is_none() {
            let instance = replay::instance(self.with_finite_start(control)?, point, INTS)?;
            let alone = Control { workers: 1, ..limited(control, TIME_PER_INSTANCE) };
            let sample = throng_explore::sample(&instance, STATES / count, self.options.seed, &alone);
            Stop::poll(control)?;
            *tried = Some(Arc::new(Tried { instance, sample }));
        }
        Ok(tried.clone().map(|tried| (point.clone(), tried)))
    }

    /// The sample of instance `index` as rows; none after the last instance.
    pub(super) fn rows(&self, index: usize, control: &Control) -> Result<Vec<Row>, Stop> {
        let Some((point, tried)) = self.tried(index, control)? else { return Ok(Vec::new()) };
        let cells = tried.sample.states.iter().filter_map(|state| self.scalars.numbers(&self.base.system.logic, state));
        Ok(cells.map(|cells| [&point[..], &cells].concat()).collect())
    }

    /// For each size, the allowed parameters with the greatest sum, and for a repeated size others at random.
    fn points(&self) -> Vec<Vec<i64>> {
        let (mut random, mut logic) = (Rng::with_seed(self.options.seed), self.base.system.logic.clone());
        let mut points: Vec<Vec<i64>> = Vec::new();
        for (at, size) in SIZES.into_iter().enumerate() {
            let fixed = |parameter: &throng_model::Parameter| parameter.value.as_ref().and_then(Expr::as_int);
            let mut draw =
                || self.model.parameters.iter().map(|one| fixed(one).unwrap_or_else(|| random.i64(0..=size))).collect();
            let mut is_allowed = |point: &Vec<i64>| {
                let values: Vec<Term> = point.iter().map(|&value| logic.int(value)).collect();
                let mut given = Replacement::new(pairs(&self.base.parameters, &values));
                self.base.system.axioms.iter().all(|&axiom| given.apply(&mut logic, axiom) != Term::FALSE)
            };
            let mut drawn: Vec<Vec<i64>> =
                (0..POINTS_TRIED).map(|_| draw()).filter(|point| !points.contains(point)).collect();
            let is_repeat = at > 0 && SIZES[at - 1] == size;
            drawn.sort_by_key(|point| {
                (point.iter().max().map(|most| -most), if is_repeat { 0 } else { -point.iter().sum::<i64>() })
            });
            drawn.dedup();
            points.extend(drawn.into_iter().find(&mut is_allowed));
        }
        points
    }

    /// The model; without parameters, it starts in a few states that the solver picks at random.
    fn with_finite_start(&self, control: &Control) -> Result<Model, Stop> {
        let mut model = self.model.clone();
        if !model.parameters.is_empty() {
            return Ok(model);
        }
        let mut question = self.base.clone();
        let (initial, cells, mut random) = (question.initial(), question.state(), Rng::with_seed(self.options.seed));
        let mut solver = support::solver(&mut question, &[initial], self.options, control);
        let logic = &mut question.system.logic;
        let settled: Vec<Term> = logic
            .conjuncts(initial)
            .iter()
            .filter_map(|&fact| super::scalars::solved(logic, fact, &cells))
            .map(|found| found.0)
            .collect();
        let mut starts: Vec<State> = Vec::new();
        for _ in 0..STARTS {
            let open = question.cells.iter().filter(|cell| !settled.contains(&cell.term));
            let most = random.i64(INTS.0..=INTS.1);
            let wish = |cell: &super::question::Cell| {
                let value = cell.values.as_ref().and_then(|values| random.choice(values)).copied();
                let value = value.unwrap_or_else(|| logic.int(random.i64(INTS.0..=most)));
                logic.equal(cell.term, value)
            };
            let mut wishes: Vec<Term> = open.map(wish).collect();
            let is_forced = wishes.is_empty();
            while solver.check(logic, &wishes, None)? != Answer::Sat {
                let Some(refused) = random.choice(solver.core()?) else { return Ok(model) };
                wishes.retain(|&wish| wish != refused);
            }
            let values = solver.values(logic, &cells)?;
            starts.extend(self.scalars.state(logic, &values));
            if is_forced {
                break;
            }
        }
        let is_at = |state: &State| Expr::all(equations(state), Span::NONE);
        model
            .behaviour
            .iter_mut()
            .for_each(|behaviour| behaviour.init = Expr::any(starts.iter().map(is_at), Span::NONE));
        Ok(model)
    }
}

/// Each variable equals its value.
pub fn equations(state: &State) -> impl Iterator<Item = Expr> {
    let equation = |(id, value): (u32, &throng_model::Value)| {
        Expr::new(Kind::Variable(VariableId(id)), Span::NONE)
            .binary(Op::Equal, Expr::literal(value.clone(), Span::NONE))
    };
    (0..).zip(state).map(equation)
}
