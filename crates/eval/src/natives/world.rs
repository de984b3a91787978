//! What a model can learn about its run and keep between states: `TLCGet` and `TLCSet`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use hashbrown::HashMap;
use parking_lot::{Mutex, RwLock};
use throng_model::{Model, Native, Symbol, Value};

use super::trace::{self, History};
use super::{Call, reflection};
use crate::error::{Brief, Fault, Result};
use crate::values::Access;
use crate::{Host, Settings};

const COUNTS: [&str; 4] = ["distinct", "generated", "queue", "diameter"];

pub struct World {
    pub(super) host: Arc<dyn Host>,
    pub(super) random: Mutex<fastrand::Rng>,
    pub(crate) history: History,
    /// In the order that numbers them in a binary file.
    pub(super) model_values: Mutex<Vec<Symbol>>,
    pub seed: u64,
    /// All threads share them.
    registers: Mutex<BTreeMap<Value, Value>>,
    facts: RwLock<HashMap<String, Value>>,
    exit: AtomicBool,
    start: Instant,
}

impl World {
    pub fn new(Settings { seed, host }: Settings, model: &Model) -> World {
        World {
            host,
            random: Mutex::new(fastrand::Rng::with_seed(seed)),
            history: History::default(),
            model_values: Mutex::new(model.symbols.model_values().to_vec()),
            seed,
            registers: Mutex::default(),
            facts: RwLock::default(),
            exit: AtomicBool::new(false),
            start: Instant::now(),
        }
    }

    pub fn publish(&self, key: &str, value: Value) {
        self.facts.write().insert(key.into(), value);
    }

    pub fn wants_to_exit(&self) -> bool {
        self.exit.load(Relaxed)
    }

    pub(super) fn fact(&self, key: &str) -> Option<Value> {
        self.facts.read().get(key).cloned()
    }
}

pub fn get(call: &Call) -> Result<Value> {
    let key = call.operand(0)?;
    let stored = call.instance.world.registers.lock().get(&key).cloned();
    let found = match &key {
        Value::Str(name) if name.as_str() == "action" => Some(trace::last_action(call)?),
        Value::Str(name) if name.as_str() == "spec" => Some(reflection::specification(call)),
        Value::Str(name) => stored.or_else(|| about_the_run(call, name.as_str())),
        _ => key.natural().map(|_| stored)?,
    };
    match found {
        Some(value) => Ok(value),
        None if call.native == Native::TlcGetOrDefault => call.operand(1),
        None => Err(Fault::new(format!("TLCGet({}) has no value", Brief(&key)))),
    }
}

pub fn set(call: &Call) -> Result<Value> {
    let (world, key, value) = (&call.instance.world, call.operand(0)?, call.value(1)?);
    match key.text() {
        Ok("exit") => drop(world.exit.fetch_or(value == Value::Bool(true), Relaxed)),
        Ok("pause") => {}
        Ok(name) if name.starts_with("-D") => drop(world.registers.lock().insert(key, call.string(&value.to_string()))),
        _ if is_named(&key) || key.natural().is_ok() => drop(world.registers.lock().insert(key, value)),
        _ => return Err(call.misused(0, "a natural number, or a name that starts with \"s:\"")),
    }
    Ok(Value::Bool(true))
}

pub fn is_simulation(call: &Call) -> bool {
    call.instance.world.fact("config").is_some_and(|config| call.field(&config, "mode").is_ok())
}

fn is_named(key: &Value) -> bool {
    matches!(key, Value::Str(name) if name.as_str().starts_with("s:"))
}

fn about_the_run(call: &Call, key: &str) -> Option<Value> {
    let world = &call.instance.world;
    let registers = |wanted: fn(&Value) -> bool| {
        let all = world.registers.lock();
        let chosen = all.iter().filter(|(key, _)| wanted(key));
        Value::function(chosen.map(|(key, value)| (key.clone(), Value::tuple([value.clone()]))))
    };
    Some(match key {
        "level" => Value::Int(call.at.level as i64),
        "duration" => Value::Int(world.start.elapsed().as_secs() as i64),
        "all" => registers(|key| matches!(key, Value::Int(_))),
        "all:named" => registers(is_named),
        "config" | "stats" | "revision" => {
            let published = world.fact(key);
            let published = published.iter().flat_map(Access::function).flat_map(|record| record.pairs());
            let defaults = default_fields(call, key).into_iter().map(|(name, value)| (call.string(name), value));
            Value::function(published.map(|(name, value)| (name.clone(), value.clone())).chain(defaults))
        }
        "-Dtlc2.tool.impl.Tool.cdot" => call.string("true"),
        _ if key.starts_with("-D") => world.fact(key).unwrap_or_else(|| call.string(key)),
        _ => return world.fact(key).or(COUNTS.contains(&key).then_some(Value::Int(0))),
    })
}

/// The fields that a record has unless the engine publishes them.
fn default_fields(call: &Call, record: &str) -> Vec<(&'static str, Value)> {
    let world = &call.instance.world;
    match record {
        "config" => vec![
            ("mode", call.string("bfs")),
            ("deadlock", Value::Bool(call.instance.model().search.check_deadlock)),
            ("worker", Value::Int(1)),
            ("seed", call.string(&world.seed.to_string())),
            ("fingerprint", call.string("0")),
            ("install", call.string("")),
        ],
        "stats" if is_simulation(call) => {
            let runs = world.fact("diameter").unwrap_or(Value::Int(0));
            let behaviour = call.record([("actions", trace::action_counts(call)), ("id", runs.clone())]);
            let numbers =
                ["generated", "duration"].into_iter().filter_map(|key| Some((key, about_the_run(call, key)?)));
            // What TLC gives unless it is told to keep further statistics.
            let unkept = ["distinct", "distinctvalues", "retries"].map(|key| (key, Value::Int(-1)));
            let others =
                [("traces", runs), ("behavior", behaviour), ("actions", call.record([])), ("worker", Value::Int(0))];
            numbers.chain(unkept).chain(others).collect()
        }
        "stats" => {
            let numbers = COUNTS.into_iter().chain(["duration"]);
            let numbers = numbers.filter_map(|key| Some((key, about_the_run(call, key)?)));
            numbers
                .chain([("worker", Value::Int(0)), ("initial", world.fact("initial").unwrap_or(Value::Int(0)))])
                .collect()
        }
        // Specs test this for a TLC that is recent enough, so it is the date of the TLC that throng follows.
        _ => vec![
            ("count", Value::Int(0)),
            ("timestamp", Value::Int(1_775_606_400)),
            ("date", call.string("2026-04-08T00:00:00.0Z")),
            ("tag", call.string(concat!("throng-", env!("CARGO_PKG_VERSION")))),
            ("calver", call.string("2026.04.08.000000")),
        ],
    }
}
