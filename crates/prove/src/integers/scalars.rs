//! Makes a [`Question`] of a model: arrays become cells, choices become parameters, and equations are solved.

use hashbrown::HashMap;
use throng_model::{Expr, Model, Span, State, Type, Value};

use super::arithmetic::{conjuncts, few_values, literals, without_quantifiers};
use super::faults::{Use, is_defined};
use super::question::{Cell, Question, reads_next};
use crate::declared::{self, Lowering, Meaning, Scope, flatten};
use crate::logic::{Logic, Node, Role, Symbol, Term, Var, tuples};
use crate::{Stop, Transition};

const CELL_LIMIT: usize = 10_000;
/// A cell with more values than this is treated as an integer.
const FEW: usize = 64;

pub struct Scalars<'m> {
    pub lowering: Lowering<'m>,
    /// For each variable's symbol, its keys with their cells.
    layout: HashMap<Symbol, Vec<(Vec<Term>, Cell)>>,
    /// The cells that keep a known initial value for ever.
    constants: HashMap<Term, Term>,
}

impl<'m> Scalars<'m> {
    /// The question has no goal yet.
    pub fn new(model: &'m Model) -> Result<(Scalars<'m>, Question), Stop> {
        let (mut system, lowering) = declared::lower(model)?;
        let mut this = Scalars { lowering, layout: HashMap::new(), constants: HashMap::new() };
        let logic = &mut system.logic;
        let (mut cells, mut types) = (Vec::new(), Vec::new());
        for (variable, &symbol) in model.variables.iter().zip(&this.lowering.variables) {
            let (indices, element) = flatten(variable.declared.as_ref().expect("`lower` has seen the types"));
            let mut own = Vec::new();
            for key in this.keys(logic, symbol, &indices, variable.span)? {
                let mut cell = Cell::new(logic, &variable.name, logic[symbol].result);
                let typed =
                    this.lowering.member(logic, cell.term, &element.members(variable.span), &Scope::default())?;
                cell.values = few_values(logic, cell.term, typed, FEW);
                types.extend(logic.conjuncts(typed).into_iter().filter(|_| matches!(element, Type::Range(..))));
                cells.push(cell.clone());
                own.push((key, cell));
            }
            this.layout.insert(symbol, own);
        }
        let init = logic.and(system.init.iter().copied());
        let init = this.term(logic, init);
        let transitions: Vec<_> = system.transitions.iter().map(|one| this.transition(logic, one)).collect();
        let is_fixed = |cell: &&Cell| transitions.iter().all(|one| !one.writes(cell.symbol));
        let fixed: Vec<Term> = cells.iter().filter(is_fixed).map(|cell| cell.term).collect();
        for fact in conjuncts(logic, init, true) {
            if let Some((cell, value)) = solved(logic, fact, &fixed).filter(|&(_, value)| logic[value].is_value()) {
                this.constants.entry(cell).or_insert(value);
                types.push(fact);
            }
        }
        let init = logic.evaluate(init, &this.constants);
        system.transitions = system.transitions.iter().map(|one| this.transition(logic, one)).collect();
        // No step leaves a declared type: a relation chooses within it, and an assignment fails outside it.
        system.axioms = system.axioms.iter().map(|&axiom| this.term(logic, axiom)).chain(types).collect();
        (system.init, system.goals) = (conjuncts(logic, init, true), Vec::new());
        let parameter = |meaning: &Meaning| match *meaning {
            Meaning::Value(symbol) if logic[symbol].arguments.is_empty() => Ok(logic.apply(symbol, &[])),
            _ => Err(Stop::unsupported(Span::NONE, "parameters that are no scalars")),
        };
        let parameters = this.lowering.parameters.iter().map(parameter).collect::<Result<_, _>>()?;
        let known = model.hints.iter().map(|hint| this.formula(logic, &hint.expr)).collect::<Result<_, _>>()?;
        Ok((this, Question { system, parameters, cells, known, fairness: None, is_watched: false }))
    }

    fn keys(&self, logic: &mut Logic, array: Symbol, indices: &[&Type], span: Span) -> Result<Vec<Vec<Term>>, Stop> {
        let mut ranges = Vec::new();
        for (index, sort) in indices.iter().zip(logic[array].arguments.clone()) {
            let any = logic.fresh_var("i", sort);
            let any = logic.var(any);
            let inside = self.lowering.member(logic, any, &index.members(span), &Scope::default())?;
            let mut keys =
                few_values(logic, any, inside, CELL_LIMIT).ok_or(Stop::unsupported(span, "an array of this size"))?;
            keys.retain(|&key| logic.evaluate(inside, &HashMap::from([(any, key)])) == Term::TRUE);
            ranges.push(keys);
        }
        Ok(tuples(&ranges))
    }

    /// The term over cells.
    pub fn term(&self, logic: &mut Logic, term: Term) -> Term {
        let term = without_quantifiers(logic, term);
        let term = logic.rewrite(term, &mut HashMap::new(), &mut |logic, term| {
            let Node::Apply(symbol, arguments) = logic[term].clone() else { return term };
            let current = if let Role::Next { current } = logic[symbol].role { current } else { symbol };
            let Some(cells) = self.layout.get(&current) else { return term };
            let read = |logic: &mut Logic, cell: &Cell| match self.constants.get(&cell.term) {
                _ if current != symbol => logic.prime(cell.term),
                constant => *constant.unwrap_or(&cell.term),
            };
            // Outside the domain the value is arbitrary, and `faults` reports the access.
            let first = read(logic, &cells[0].1);
            cells[1..].iter().fold(first, |other, (key, cell)| {
                let same: Vec<Term> = key.iter().zip(&arguments).map(|(&a, &b)| logic.equal(a, b)).collect();
                let (hit, value) = (logic.and(same), read(logic, cell));
                logic.ite(hit, value, other)
            })
        });
        without_quantifiers(logic, term)
    }

    pub fn formula(&self, logic: &mut Logic, expr: &Expr) -> Result<Term, Stop> {
        self.lowering.formula(logic, expr).map(|term| self.term(logic, term))
    }

    pub fn transitions(&self, logic: &mut Logic, action: &Expr) -> Result<Vec<Transition>, Stop> {
        Ok(self.lowering.transitions(logic, action)?.iter().map(|one| self.transition(logic, one)).collect())
    }

    /// A transition that is enabled where evaluating `expr` fails.
    pub fn fault(&self, logic: &mut Logic, expr: &Expr, how: Use) -> Result<Transition, Stop> {
        let defined = is_defined(&self.lowering, logic, expr, &Scope::default(), how)?;
        let (guard, free) = (logic.not(defined), self.lowering.variables.clone());
        Ok(self.transition(logic, &Transition { guard, free, ..Transition::new("fault") }))
    }

    fn transition(&self, logic: &mut Logic, general: &Transition) -> Transition {
        let mut parameters = general.parameters.clone();
        let guard = general.resolve(logic, general.guard);
        let guard = name_choices(logic, guard, &mut parameters);
        let (mut chosen, mut values) = (HashMap::new(), Vec::new());
        for symbol in &self.lowering.variables {
            let update = general.updates.iter().find(|update| update.symbol == *symbol);
            for (key, cell) in &self.layout[symbol] {
                if let Some(update) = update {
                    let value = logic.substitute(update.value, &update.indices, key);
                    values.push((cell, self.term(logic, value)));
                } else if general.free.contains(symbol) {
                    let choice = logic.fresh_var("next", logic.sort(cell.term));
                    parameters.push(choice);
                    values.push((cell, logic.var(choice)));
                    chosen.insert(logic.prime(cell.term), logic.var(choice));
                }
            }
        }
        let guard = self.term(logic, guard);
        let mut guard = logic.evaluate(guard, &chosen);
        while let unknowns = logic.vars(&parameters)
            && let Some((unknown, value)) =
                logic.conjuncts(guard).iter().find_map(|&fact| solved(logic, fact, &unknowns))
        {
            let var = parameters.remove(unknowns.iter().position(|&one| one == unknown).expect("it is one of them"));
            for term in values.iter_mut().map(|(_, value)| value).chain([&mut guard]) {
                *term = logic.substitute(*term, &[var], &[value]);
            }
        }
        let changes =
            |(cell, value): &(&Cell, Term)| *value != cell.term && self.constants.get(&cell.term) != Some(value);
        let updates = values.into_iter().filter(changes).map(|(cell, value)| cell.set(value)).collect();
        Transition { parameters, guard, updates, free: Vec::new(), ..general.clone() }
    }

    /// The formula over the model's own variables.
    pub fn restore(&self, logic: &mut Logic, formula: Term) -> Term {
        let cells = self.layout.iter().flat_map(|(&symbol, cells)| cells.iter().map(move |cell| (symbol, cell)));
        let origins = cells.map(|(symbol, (key, cell))| (cell.term, logic.apply(symbol, key))).collect();
        logic.evaluate(formula, &origins)
    }

    /// The model's state, from a value for each cell.
    pub fn state(&self, logic: &Logic, values: &[Term]) -> Option<State> {
        let mut values = values.iter();
        let variable = |symbol| {
            let cells = self.layout[symbol].iter().zip(&mut values);
            self.assemble(logic, &cells.map(|((key, _), &value)| (&key[..], value)).collect::<Vec<_>>())
        };
        self.lowering.variables.iter().map(variable).collect()
    }

    fn assemble(&self, logic: &Logic, cells: &[(&[Term], Term)]) -> Option<Value> {
        if let [([], value)] = cells {
            return self.lowering.constant(logic, *value);
        }
        let row = |row: &[(&[Term], Term)]| {
            let inner: Vec<_> = row.iter().map(|&(key, value)| (&key[1..], value)).collect();
            Some((self.lowering.constant(logic, row[0].0[0])?, self.assemble(logic, &inner)?))
        };
        cells.chunk_by(|a, b| a.0[0] == b.0[0]).map(row).collect::<Option<Vec<_>>>().map(Value::function)
    }

    /// A number for each cell of a state: its value, or the position of that in its sort.
    pub fn numbers(&self, logic: &Logic, state: &[Value]) -> Option<Vec<i64>> {
        let number = |value: &Value| match value {
            Value::Bool(truth) => Some(i64::from(*truth)),
            Value::Int(number) => Some(*number),
            Value::Atom(atom) if let Node::Element(_, at) = logic[*self.lowering.atoms.get(atom)?] => Some(at.into()),
            _ => None,
        };
        let mut numbers = Vec::new();
        for (symbol, value) in self.lowering.variables.iter().zip(state) {
            for (key, _) in &self.layout[symbol] {
                let cell = key.iter().try_fold(value, |array, &index| match array {
                    Value::Function(array) => array.get(&self.lowering.constant(logic, index)?),
                    _ => None,
                });
                numbers.push(number(cell?)?);
            }
        }
        Some(numbers)
    }
}

/// One of the `unknowns` and its value, if `fact` is an equation that gives it.
pub fn solved(logic: &Logic, fact: Term, unknowns: &[Term]) -> Option<(Term, Term)> {
    let [(atom, truth)] = literals(logic, fact, true)[..] else { return None };
    let gives =
        |&(unknown, value): &(Term, Term)| unknowns.contains(&unknown) && !logic.subterms([value]).contains(&unknown);
    match logic[atom] {
        Node::Equal([a, b]) if truth => [(a, b), (b, a)].into_iter().find(gives),
        _ => Some((atom, Term::bool(truth))).filter(gives),
    }
}

/// Turns into parameters the existentials that a guard asserts about the next state.
fn name_choices(logic: &mut Logic, guard: Term, parameters: &mut Vec<Var>) -> Term {
    let mut parts = Vec::new();
    for (part, truth) in literals(logic, guard, true) {
        parts.push(match logic[part].clone() {
            Node::Forall(vars, body) if !truth && reads_next(logic, body) => {
                parameters.extend(vars.iter());
                let witnessed = logic.not(body);
                name_choices(logic, witnessed, parameters)
            }
            _ => logic.equal(part, Term::bool(truth)),
        });
    }
    logic.and(parts)
}
