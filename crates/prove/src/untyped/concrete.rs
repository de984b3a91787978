//! From the worlds of a finite instance back to the model's own values and instances.

use std::rc::Rc;

use throng_model::{Control, Expr, Model, SearchSettings, Span, State, Value};

use super::finite::{Evaluator, Ground, Universe, World, size_lists};
use super::lower::{Entry, Form, Part, Pattern, Set, Symbolic, translate};
use super::problem::{Origin, Rules, Translation};
use crate::Stop;
use crate::logic::{Logic, Sort};

/// The most choices of the parameters to list for one list of sizes.
const CHOICES: usize = 300;

pub struct Decoder<'a> {
    pub model: &'a Model,
    pub logic: &'a Logic,
    pub translation: &'a Translation,
}

impl Decoder<'_> {
    pub fn value(&self, world: &World, value: &Symbolic) -> Option<Value> {
        self.decode(&mut Evaluator::new(self.logic, world), value)
    }

    pub fn state(&self, world: &World) -> Option<State> {
        self.translation.variables.iter().map(|variable| self.value(world, variable)).collect()
    }

    /// The model with the world's parameters, and with nothing that shapes a search but its alias.
    pub fn instance(&self, world: &World) -> Option<Model> {
        let mut model = self.model.clone();
        for (id, value) in &self.translation.parameters {
            model.parameters[id.index()].value = Some(Expr::literal(self.value(world, value)?, Span::NONE));
        }
        model.search = SearchSettings { alias: model.search.alias, ..SearchSettings::default() };
        Some(model)
    }

    /// The free parameters; a set is given as its size.
    pub fn parameters(&self, world: &World) -> Vec<(String, Value)> {
        let values =
            self.translation.parameters.iter().filter_map(|(id, value)| Some((*id, self.value(world, value)?)));
        let is_sort = |id| self.translation.rules.domains.iter().any(|domain| domain.origin == Origin::Set(id));
        let shown = |(id, value)| match value {
            Value::Set(members) if is_sort(id) => (self.model[id].name.clone(), Value::Int(members.len() as i64)),
            _ => (self.model[id].name.clone(), value),
        };
        values.map(shown).collect()
    }

    fn decode(&self, evaluator: &mut Evaluator, value: &Symbolic) -> Option<Value> {
        let (_, form) = value.forms().iter().find(|(guard, _)| evaluator.holds(*guard))?;
        Some(match form {
            &Form::Bool(term) => Value::Bool(evaluator.holds(term)),
            &Form::Int(term) => Value::Int(evaluator.value(term)),
            Form::Constant(value) => value.clone(),
            &Form::Member(term) => self.member(evaluator.world, self.logic.sort(term), evaluator.value(term))?,
            Form::Record(fields) => {
                let pairs = fields.iter().map(|(key, field)| Some((key.clone(), self.decode(evaluator, field)?)));
                Value::function(pairs.collect::<Option<Vec<_>>>()?)
            }
            Form::Function(entries) => {
                let mut pairs = Vec::new();
                for Entry { key, part } in entries.iter() {
                    pairs.extend(self.each(evaluator, part, |evaluator| {
                        let mut slots = Vec::from_iter(part.vars.iter().map(|&var| evaluator.var(var))).into_iter();
                        Some((self.key(evaluator.world, key, &mut slots)?, self.decode(evaluator, &part.element)?))
                    })?);
                }
                Value::function(pairs)
            }
            Form::Set(Set::Listed(parts)) => {
                let members = |part: &Part| self.each(evaluator, part, |it| self.decode(it, &part.element));
                Value::set(parts.iter().map(members).collect::<Option<Vec<_>>>()?.concat())
            }
            &Form::Set(Set::Range(low, high)) => {
                Value::set((evaluator.value(low)..=evaluator.value(high)).map(Value::Int))
            }
            Form::Set(Set::Described(_)) => return None,
        })
    }

    /// One item for each tuple that satisfies the part's guard.
    fn each<T>(
        &self,
        evaluator: &mut Evaluator,
        part: &Part,
        item: impl Fn(&mut Evaluator) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        evaluator.for_all(&part.vars, &mut |evaluator| {
            items.extend(evaluator.holds(part.guard).then(|| item(evaluator)));
            true
        });
        items.into_iter().collect()
    }

    fn key(&self, world: &World, pattern: &Pattern, slots: &mut dyn Iterator<Item = i64>) -> Option<Value> {
        match pattern {
            Pattern::Constant(value) => Some(value.clone()),
            Pattern::Slot(Sort::Int) => slots.next().map(Value::Int),
            &Pattern::Slot(sort) => self.member(world, sort, slots.next()?),
            Pattern::Record(fields) => {
                let pairs = fields.iter().map(|(name, field)| Some((name.clone(), self.key(world, field, slots)?)));
                pairs.collect::<Option<Vec<_>>>().map(Value::function)
            }
        }
    }

    fn member(&self, world: &World, sort: Sort, place: i64) -> Option<Value> {
        let domain = self.translation.rules.domain(sort)?;
        match (domain.numbering, domain.origin) {
            (Some(numbering), _) => {
                Some(Value::Int(world.cells[world.universe.offset(numbering.number)? + place as usize]))
            }
            (None, Origin::Set(id)) => {
                Some(Value::Atom(self.model.symbols.get(&format!("{}_{}", self.model[id].name, place + 1))))
            }
            _ => None,
        }
    }
}

/// A world for each choice of the parameters with these sizes, the smallest numbers first. Their states mean nothing.
pub fn parameter_choices(
    logic: &mut Logic,
    rules: &Rules,
    sizes: &[i64],
    slack: i64,
    control: &Control,
) -> Result<Vec<World>, Stop> {
    let constants = Rules { state: Vec::new(), ..rules.clone() };
    let universe = Rc::new(Universe::new(logic, &constants, sizes, slack));
    let (mut ground, mut worlds) = (Ground::new(logic, &constants, universe), Vec::new());
    let frame = ground.frame();
    let lookups = Vec::from_iter(rules.domains.iter().filter_map(|domain| Some(domain.numbering?.member)));
    let chosen = Vec::from_iter(rules.rigid.iter().copied().filter(|symbol| !lookups.contains(symbol)));
    while worlds.len() < CHOICES && ground.solve(&[], control)? {
        worlds.push(ground.world(logic, frame));
        ground.block(logic, frame, &chosen);
    }
    worlds.sort_by_key(|world| {
        let numbers = chosen.iter().filter(|&&it| logic[it].result == Sort::Int && logic[it].arguments.is_empty());
        let numbers = Vec::from_iter(numbers.filter_map(|&number| Some(world.cells[world.universe.offset(number)?])));
        (numbers.iter().sum::<i64>(), numbers)
    });
    Ok(worlds)
}

/// One instance of a model.
pub struct SmallModel {
    /// The sum of the sizes of its sorts.
    pub size: i64,
    pub parameters: Vec<(String, Value)>,
    pub model: Model,
}

/// Small instances that satisfy the assumptions, smallest first. It works even if the behaviour cannot be lowered.
pub fn small_models(model: &Model, control: &Control) -> Result<Vec<SmallModel>, Stop> {
    const LARGEST: i64 = 4;
    const OF_ONE_SIZE: usize = 12;
    let constants = || Model { behaviour: None, properties: Vec::new(), hints: Vec::new(), ..model.clone() };
    let (mut logic, translations) =
        translate(model, true, control).or_else(|_| translate(&constants(), true, control))?;
    let mut all = Vec::new();
    for (at, translation) in translations.iter().enumerate() {
        let sorts = translation.rules.domains.len();
        let (slack, wanted) = if sorts == 0 && at == 0 { (LARGEST - 1, CHOICES) } else { (0, OF_ONE_SIZE) };
        for sizes in size_lists(sorts, if sorts > 2 { 2 } else { LARGEST }) {
            for world in parameter_choices(&mut logic, &translation.rules, &sizes, slack, control)?.iter().take(wanted)
            {
                let decoder = Decoder { model, logic: &logic, translation };
                let (size, parameters) = (sizes.iter().sum(), decoder.parameters(world));
                all.extend(decoder.instance(world).map(|model| SmallModel { size, parameters, model }));
            }
        }
    }
    all.sort_by_key(|small| small.size);
    Ok(all)
}

/// `N = 3, T = 1`.
pub fn instance_name(parameters: &[(String, Value)]) -> String {
    Vec::from_iter(parameters.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ")
}
