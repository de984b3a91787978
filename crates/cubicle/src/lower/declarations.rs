//! Types, variables, and the sets that make an instance.

use std::collections::{HashMap, HashSet};

use throng_model::{
    Diagnostic, Expr, Formula, Model, Op, Parameter, ParameterId, Span, Type, Value, Variable, VariableId,
};

use super::{
    BOOL, Entity, Lowerer, PROC_VALUES, PROCESSES, Ty, TypeInfo, distinct, set, type_error, unknown, variable,
};
use crate::lexer::Token;
use crate::syntax::{self, File};
use crate::{Options, Parsed};

const DEFAULT_PROCS: u32 = 3;
const MOST_PROCS: u32 = 64;
/// The most indices of an array, and the most variables in one list.
const LONGEST_LIST: usize = 16;

pub fn twice(name: Token) -> Box<Diagnostic> {
    Diagnostic::error("duplicate-name", name.span, format!("`{}` is declared twice", name.text)).into()
}

pub fn all_different(names: &[Token]) -> Parsed<()> {
    short_enough(names)?;
    let repeated = names.iter().enumerate().find(|(at, name)| names[..*at].iter().any(|old| old.text == name.text));
    repeated.map_or(Ok(()), |(_, &name)| Err(twice(name)))
}

fn short_enough(names: &[Token]) -> Parsed<()> {
    let too_long = |name: &Token| Err(type_error(name.span, format!("a list has at most {LONGEST_LIST} names")));
    names.get(LONGEST_LIST).map_or(Ok(()), too_long)
}

impl<'a, 'm> Lowerer<'a, 'm> {
    pub fn declare(file: &'a File<'a>, model: &'m mut Model, diagnostics: &'m mut Vec<Diagnostic>) -> Self {
        let built_in = |name, declared, values| TypeInfo { name, declared, values, ranks: Vec::new() };
        let truths = [("False", Value::Bool(false)), ("True", Value::Bool(true))];
        let types = vec![
            built_in("bool", Type::Bool, truths.iter().map(|(_, value)| value.clone()).collect()),
            built_in("int", Type::Int, Vec::new()),
            built_in("real", Type::Real, Vec::new()),
            built_in("proc", Type::Member(PROC_VALUES), Vec::new()),
        ];
        let mut lowerer = Lowerer {
            model,
            diagnostics,
            reported: HashSet::new(),
            types,
            names: HashMap::from(truths.map(|(name, value)| (name, Entity::Constructor(value, BOOL)))),
            broken: Vec::new(),
            predicates: Vec::new(),
            number_procs: None,
            named_processes: Vec::new(),
            processes_are_ordered: false,
            size: 0,
        };
        let [values, processes] = ["proc", "procs"].map(|name| set(lowerer.add_set(name, Span::NONE), Span::NONE));
        lowerer.assume("a `proc` value need not be a process", processes.binary(Op::SubsetEq, values));
        let capped = file.number_procs.map_or(Ok(()), |number| lowerer.cap_processes(number));
        lowerer.report(capped);
        for (name, constructors) in &file.types {
            let declared = lowerer.declare_type(*name, constructors);
            lowerer.report(declared);
        }
        for variable in &file.variables {
            let declared = lowerer.declare_variable(variable);
            lowerer.broken.extend(declared.is_err().then_some(variable.name.text));
            lowerer.report(declared);
        }
        lowerer
    }

    fn add_set(&mut self, name: &str, span: Span) -> ParameterId {
        self.model.add_parameter(Parameter { name: name.into(), span, declared: None, value: None })
    }

    fn assume(&mut self, name: &str, expr: Expr) {
        self.model.assumptions.push(Formula { name: name.into(), expr });
    }

    fn cap_processes(&mut self, number: Token) -> Parsed<()> {
        let most = number.text.parse().ok().filter(|most| (1..=MOST_PROCS).contains(most));
        let most = most.ok_or_else(|| type_error(number.span, format!("this must be from 1 to {MOST_PROCS}")))?;
        self.number_procs = Some(most);
        let count = Expr::op(Op::Cardinality, [set(PROCESSES, number.span)], number.span);
        let cap = count.binary(Op::LessEqual, Expr::int(most.into(), number.span));
        self.assume(&format!("there are at most {most} processes"), cap);
        Ok(())
    }

    fn declare_type(&mut self, name: Token<'a>, constructors: &[Token<'a>]) -> Parsed<()> {
        if self.types.iter().any(|known| known.name == name.text) {
            return Err(twice(name));
        }
        let atoms: Vec<_> =
            constructors.iter().map(|constructor| self.model.symbols.intern(constructor.text)).collect();
        let values: Vec<Value> = atoms.iter().cloned().map(Value::Atom).collect();
        for (&constructor, value) in constructors.iter().zip(&values) {
            let declared = self.name(constructor, Entity::Constructor(value.clone(), Ty(self.types.len())));
            self.report(declared);
        }
        let declared =
            if atoms.is_empty() { Type::Member(self.add_set(name.text, name.span)) } else { Type::Enumeration(atoms) };
        self.types.push(TypeInfo { name: name.text, declared, values, ranks: Vec::new() });
        Ok(())
    }

    fn name(&mut self, name: Token<'a>, entity: Entity) -> Parsed<()> {
        if self.names.contains_key(name.text) {
            return Err(twice(name));
        }
        self.names.insert(name.text, entity);
        Ok(())
    }

    fn declare_variable(&mut self, syntax: &syntax::Variable<'a>) -> Parsed<()> {
        if let Some(index) = syntax.indices.iter().find(|index| index.text != "proc") {
            return Err(type_error(index.span, "an array can only be indexed by `proc`"));
        }
        short_enough(&syntax.indices)?;
        let type_names = self.types.iter().map(|known| known.name);
        let ty = type_names.clone().position(|name| name == syntax.declared.text);
        let ty = Ty(ty.ok_or_else(|| unknown("type", syntax.declared, type_names))?);
        let (arity, cell) = (syntax.indices.len(), self.types[ty.0].declared.clone());
        let declared = if arity == 0 { cell } else { Type::Array(vec![Type::Member(PROCESSES); arity], cell.into()) };
        let id = self.add_variable(syntax.name.text.into(), syntax.name.span, declared);
        self.name(syntax.name, Entity::Variable { id, ty, arity, constant: syntax.constant })
    }

    pub fn add_variable(&mut self, name: String, span: Span, declared: Type) -> VariableId {
        self.model.add_variable(Variable { name, span, declared: Some(declared) })
    }

    /// Gives the sets their values, unless a proof is wanted. Returns what holds of the variables that the text implies.
    pub fn size_sets(&mut self, options: &Options) -> Parsed<Vec<Expr>> {
        let read = |ids: &[VariableId]| Vec::from_iter(ids.iter().map(|&id| variable(id, self.model[id].span)));
        let named = read(&self.named_processes);
        let mut facts = distinct(&[], &named);
        facts.extend(self.types.iter().flat_map(|info| distinct(&[], &read(&info.ranks))));
        if options.prove {
            return Ok(facts);
        }
        let procs = options.procs.or(self.number_procs).unwrap_or_else(|| {
            let message = format!("no number of processes is given, so the instance has {DEFAULT_PROCS}");
            let help = "choose one with `--procs`, or cover them all with `throng prove`";
            self.diagnostics.push(Diagnostic::warning("default-procs", Span::NONE, message).help(help));
            DEFAULT_PROCS
        });
        let (least, most) = (named.len() as u32, self.number_procs.unwrap_or(MOST_PROCS));
        if !(least..=most).contains(&procs) {
            let message = format!("`--procs` must be from {least} to {most} for this model");
            return Err(Diagnostic::error("option", Span::NONE, message).into());
        }
        for (index, parameter) in self.model.parameters.iter_mut().enumerate() {
            let size = match ParameterId(index as u32) {
                PROC_VALUES => procs + 1,
                PROCESSES => procs,
                _ => procs.max(1),
            };
            parameter.value = Some(Expr::int(1, Span::NONE).binary(Op::Interval, Expr::int(size.into(), Span::NONE)));
        }
        // Without an order, all the ways to number the processes are alike.
        if !self.processes_are_ordered {
            facts.extend(
                named.into_iter().zip(1..).map(|(process, k)| process.binary(Op::Equal, Expr::int(k, Span::NONE))),
            );
        }
        Ok(facts)
    }
}
