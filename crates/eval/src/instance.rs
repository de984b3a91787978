//! A model with a value for each parameter, ready to evaluate.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use throng_model::{DefinitionId, Diagnostic, Expr, Kind, Label, Model, Native, ParameterId, State, TraceStep, Value};

use crate::expression::{Constants, Env, Evaluator, Run};
use crate::natives::{self, World};
use crate::{Error, Fault, Host, Level, Levels, Operand, Quiet, relation};

#[derive(Clone)]
pub struct Settings {
    /// Decides every random choice.
    pub seed: u64,
    pub host: Arc<dyn Host>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings { seed: 0, host: Arc::new(Quiet) }
    }
}

/// Where an expression is evaluated: nowhere, in a state, or on a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct At<'a> {
    pub state: Option<&'a [Value]>,
    pub next: Option<&'a [Value]>,
    /// What `TLCGet("level")` gives: 1 in an initial state.
    pub level: u64,
}

impl<'a> At<'a> {
    pub fn state(state: &'a [Value]) -> At<'a> {
        At { state: Some(state), ..At::default() }
    }

    pub fn step(state: &'a [Value], next: &'a [Value]) -> At<'a> {
        At { next: Some(next), ..At::state(state) }
    }
}

/// One instance of a model. Its constants are evaluated when first needed, and only once.
///
/// ```
/// use throng_eval::{At, Instance, Settings};
/// use throng_model::{Expr, Model, Op, Span, Value};
/// let instance = Instance::new(Model::default(), Settings::default()).unwrap();
/// let product = Expr::int(6, Span::NONE).binary(Op::Multiply, Expr::int(7, Span::NONE));
/// assert_eq!(instance.value(&product, At::default()).unwrap(), Value::Int(42));
/// ```
pub struct Instance {
    model: Model,
    /// Stands in for the initial condition where that would enumerate open cells to test a state.
    is_initial: Option<Expr>,
    pub(crate) levels: Mutex<Levels>,
    pub(crate) constants: Constants,
    pub(crate) world: World,
    pub(crate) cancelled: AtomicBool,
}

impl Instance {
    pub fn new(model: Model, settings: Settings) -> Result<Instance, Vec<Diagnostic>> {
        let free = model.parameters.iter().filter(|parameter| parameter.value.is_none());
        let errors = free.map(|parameter| {
            Diagnostic::error("no-value", parameter.span, format!("the constant `{}` has no value", parameter.name))
                .help(format!("give it one with `--set {}=VALUE`", parameter.name))
        });
        let errors: Vec<_> = errors.collect();
        if !errors.is_empty() {
            return Err(errors);
        }
        let plain = Instance::of(model, None, settings.clone());
        if !relation::is_needed(&plain.model) {
            return Ok(plain);
        }
        let rewritten = relation::rewrite(&plain).map_err(|error| vec![*error])?;
        Ok(Instance::of(rewritten.model, Some(rewritten.is_initial), settings))
    }

    fn of(model: Model, is_initial: Option<Expr>, settings: Settings) -> Instance {
        let (constants, world) = (Constants::new(&model), World::new(settings, &model));
        Instance { constants, levels: Mutex::default(), cancelled: AtomicBool::new(false), world, model, is_initial }
    }

    pub fn seed(&self) -> u64 {
        self.world.seed
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// See [`Levels::of`].
    pub fn level(&self, expr: &Expr) -> Level {
        self.levels.lock().of(&self.model, expr)
    }

    /// See [`Levels::is_pure`].
    pub fn is_pure(&self, expr: &Expr) -> bool {
        self.levels.lock().is_pure(&self.model, expr)
    }

    pub fn parameter(&self, id: ParameterId) -> Result<Value, Error> {
        self.value(&Expr::new(Kind::Parameter(id), self.model[id].span), At::default())
    }

    /// The value of a definition that has no parameters, is constant, and evaluates.
    pub fn constant(&self, id: DefinitionId) -> Option<Value> {
        Run::new(self, At::default()).evaluator().constant_definition(id)
    }

    /// The value of a closed expression. It may be a lazy set; see [`crate::settle`].
    pub fn value(&self, expr: &Expr, at: At) -> Result<Value, Error> {
        self.evaluate(expr, at, |evaluator| evaluator.value(expr, &Env::Empty))
    }

    pub fn truth(&self, expr: &Expr, at: At) -> Result<bool, Error> {
        self.evaluate(expr, at, |evaluator| evaluator.truth(expr, &Env::Empty))
    }

    pub fn is_initial(&self, state: &[Value]) -> Result<bool, Error> {
        let init = self.is_initial.as_ref().or(self.model.behaviour.as_ref().map(|behaviour| &behaviour.init));
        init.map_or(Ok(false), |init| self.truth(init, At { level: 1, ..At::state(state) }))
    }

    /// Generates the initial states in a fixed order, each as often as TLC does.
    pub fn initial_states(&self, sink: &mut dyn FnMut(State) -> ControlFlow<()>) -> Result<(), Error> {
        let Some(behaviour) = &self.model.behaviour else { return Ok(()) };
        self.evaluate(&behaviour.init, At::default(), |evaluator| evaluator.initial_states(&behaviour.init, sink))
    }

    /// Generates the steps of `action` from `at.state` in a fixed order, each as often as TLC does.
    pub fn successors(
        &self,
        action: &Expr,
        at: At,
        sink: &mut dyn FnMut(State, Option<Label>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        self.evaluate(action, at, |evaluator| evaluator.successors(action, None, sink))
    }

    /// Like [`Instance::successors`], but each choice is made in an order that `seed` decides. The first step is then a
    /// random one, and costs little however many there are. A step may come more than once.
    pub fn shuffled_successors(
        &self,
        action: &Expr,
        at: At,
        seed: u64,
        sink: &mut dyn FnMut(State, Option<Label>) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        self.evaluate(action, at, |evaluator| evaluator.successors(action, Some(seed), sink))
    }

    /// Why `formula` is false: the conditions that decide it, with the values of their operands and bound names. It is
    /// empty if the formula is not false. Nothing is printed or written.
    pub fn explain(&self, formula: &Expr, at: At) -> Vec<Diagnostic> {
        Run::new(self, at).evaluator().explain(formula)
    }

    /// Which condition blocks each of the actions in `next`, in `at.state`.
    pub fn explain_deadlock(&self, next: &Expr, at: At) -> Vec<Diagnostic> {
        Run::new(self, at).evaluator().explain_deadlock(next)
    }

    pub fn native(&self, native: Native, operands: &mut [Operand], at: At) -> Result<Value, Fault> {
        natives::call(self, native, operands, at)
    }

    /// Tells the model a fact about the run: what `TLCGet(key)` gives for `"distinct"`, `"generated"`, `"queue"`,
    /// `"diameter"`, `"config"` or `"stats"`, or the value of `"CounterExample"`.
    pub fn publish(&self, key: &str, value: Value) {
        self.world.publish(key, value);
    }

    /// Tells the model the step at `index` of the run that is being made or shown. Later steps are forgotten.
    pub fn follow(&self, index: usize, step: TraceStep) {
        self.world.history.follow(index, step);
    }

    /// Whether the model has asked, by `TLCSet("exit", TRUE)`, that the run should end.
    pub fn wants_to_exit(&self) -> bool {
        self.world.wants_to_exit()
    }

    /// Makes every evaluation, running or to come, fail soon.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub(crate) fn evaluate<T>(
        &self,
        expr: &Expr,
        at: At,
        job: impl FnOnce(Evaluator) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        job(Run::new(self, at).evaluator()).map_err(|fault| fault.at(expr.span))
    }
}
