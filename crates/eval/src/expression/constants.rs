//! The values of parameters and constant definitions, shared by all threads.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::ReentrantMutex;
use throng_model::{DefinitionId, Expr, Kind, LazySet, Model, Value};

use super::states::View;
use super::{Env, Evaluator};
use crate::Level;
use crate::error::Result;
use crate::level::Traits;
use crate::values::{settle, size};

/// The largest lazy set to go through for a constant of which only a part is needed.
const PATIENCE: u64 = 1 << 16;

pub struct Constants {
    parameters: Vec<Constant>,
    definitions: Vec<(OnceLock<Traits>, Constant)>,
    /// Held while one is evaluated, so that its effects happen once.
    turn: ReentrantMutex<()>,
}

#[derive(Default)]
pub struct Constant {
    value: OnceLock<Value>,
    unwieldy: AtomicBool,
    faulty: AtomicBool,
}

impl Constant {
    pub fn known(&self) -> Option<&Value> {
        self.value.get()
    }
}

impl Constants {
    pub fn new(model: &Model) -> Constants {
        Constants {
            parameters: model.parameters.iter().map(|_| Constant::default()).collect(),
            definitions: model.definitions.iter().map(|_| Default::default()).collect(),
            turn: ReentrantMutex::new(()),
        }
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn traits(&self, id: DefinitionId) -> Traits {
        let (instance, model) = (self.run.instance, self.model());
        *instance.constants.definitions[id.index()]
            .0
            .get_or_init(|| instance.levels.lock().traits(model, &model[id].body))
    }

    /// The constant that `expr` names, if it does.
    pub(super) fn constant(&self, expr: &Expr) -> Option<&'a Constant> {
        let constants = &self.run.instance.constants;
        match expr.kind {
            Kind::Parameter(id) => Some(&constants.parameters[id.index()]),
            Kind::Call(id, _) if self.model()[id].parameters.is_empty() && self.traits(id).level == Level::Constant => {
                Some(&constants.definitions[id.index()].1)
            }
            _ => None,
        }
    }

    pub fn constant_definition(&self, id: DefinitionId) -> Option<Value> {
        let name = Expr::new(Kind::Call(id, Vec::new()), self.model()[id].span);
        let constant = self.constant(&name).filter(|constant| !constant.faulty.load(Relaxed))?;
        self.constant_value(constant, &name, &Env::Empty).inspect_err(|_| constant.faulty.store(true, Relaxed)).ok()
    }

    pub(super) fn constant_value(&self, constant: &Constant, name: &Expr, env: &Env) -> Result<Value> {
        if let Some(value) = constant.value.get() {
            return Ok(value.clone());
        }
        let _turn = self.run.instance.constants.turn.lock();
        if let Some(value) = constant.value.get() {
            return Ok(value.clone());
        }
        let patience = self.run.patience.get();
        self.run.patience.set(patience.map(|_| PATIENCE));
        let value = Evaluator { current: View::Absent, next: View::Absent, primed: false, ..*self }.expand(name, env);
        self.run.patience.set(patience);
        let value = for_reuse(value?)?;
        Ok(constant.value.get_or_init(|| value).clone())
    }

    /// The constant's value, if it has a handy one.
    pub(super) fn handy_constant(&self, constant: &Constant, name: &Expr, env: &Env) -> Result<Option<Value>> {
        if constant.value.get().is_none()
            && !constant.unwieldy.load(Relaxed)
            && self.attempt(PATIENCE, || self.constant_value(constant, name, env))?.is_none()
        {
            constant.unwieldy.store(true, Relaxed);
        }
        Ok(constant.value.get().cloned())
    }
}

/// Lists an interval once, so that all functions on it share their domain.
fn for_reuse(value: Value) -> Result<Value> {
    let is_interval = matches!(&value, Value::Lazy(set) if matches!(**set, LazySet::Interval(..)));
    if is_interval && !size(&value).exceeds(1 << 10) { settle(value) } else { Ok(value) }
}
