//! Between a `Model` whose variables have declared types and a [`System`].
//!
//! A parameter without a type is a set, and becomes a free sort. One that is assumed to be a subset of another becomes
//! a predicate on that one's sort, so it may be empty, and values outside it exist.

mod expression;
mod raise;
mod transitions;

use hashbrown::HashMap;
use throng_model::{self as model, Expr, Kind, Model, Op, ParameterId, PropertyKind, Span, Temporal, Type};

pub use expression::Scope;

use crate::logic::{Logic, Sort, Symbol, Term, Var};
use crate::{Goal, Stop, System, Transition};

/// What stands for each name of the model.
#[derive(Clone)]
pub struct Lowering<'m> {
    pub model: &'m Model,
    pub parameters: Vec<Meaning>,
    /// Current-state symbols. An array takes its indices as arguments.
    pub variables: Vec<Symbol>,
    /// Each atom's element.
    pub atoms: HashMap<model::Symbol, Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Value(Symbol),
    /// All the values of a free sort, or those that satisfy a rigid predicate.
    Set(Sort, Option<Symbol>),
}

/// The model's system. Its goals are the invariants and the properties of the form `[]P`; others are left out.
pub fn lower(model: &Model) -> Result<(System, Lowering<'_>), Stop> {
    let mut system = System::default();
    let logic = &mut system.logic;
    let mut lowering = Lowering { model, parameters: vec![], variables: vec![], atoms: HashMap::new() };
    lowering.declare_parameters(logic, &mut system.axioms)?;
    for variable in &model.variables {
        let declared = variable.declared.as_ref().ok_or(Stop::unsupported(variable.span, "this untyped variable"))?;
        let (indices, result) = lowering.signature(logic, declared, &variable.name)?;
        lowering.variables.push(logic.state_symbol(&variable.name, &indices, result));
    }
    for assumption in &model.assumptions {
        system.axioms.push(lowering.formula(logic, &assumption.expr)?);
    }
    let behaviour = model.behaviour.as_ref().ok_or(Stop::unsupported(Span::NONE, "a model without a behaviour"))?;
    system.init.push(lowering.formula(logic, &behaviour.init)?);
    for (variable, &symbol) in model.variables.iter().zip(&lowering.variables) {
        system.init.push(lowering.well_typed(logic, symbol, variable.declared.as_ref())?);
    }
    for formulas in [&mut system.axioms, &mut system.init] {
        *formulas = formulas.iter().flat_map(|&formula| logic.conjuncts(formula)).collect();
    }
    system.transitions = lowering.transitions(logic, &behaviour.next)?;
    for property in &model.properties {
        let predicate = match (property.kind, &property.expr.kind) {
            (PropertyKind::Invariant, _) => &property.expr,
            (_, Kind::Temporal(Temporal::Always, operands)) if !is_temporal(&operands[0]) => &operands[0],
            _ => continue,
        };
        system.goals.push(Goal { name: property.name.clone(), formula: lowering.formula(logic, predicate)? });
    }
    Ok((system, lowering))
}

fn is_temporal(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Temporal(..) | Kind::Prime(_) | Kind::Unchanged(_))
        || expr.children().into_iter().any(is_temporal)
}

impl Lowering<'_> {
    /// A closed expression as a term.
    pub fn formula(&self, logic: &mut Logic, expr: &Expr) -> Result<Term, Stop> {
        self.term(logic, expr, &Scope::default(), &[])
    }

    /// An action as transitions: one for each of its outermost alternatives.
    pub fn transitions(&self, logic: &mut Logic, action: &Expr) -> Result<Vec<Transition>, Stop> {
        let mut all = Vec::new();
        self.split(logic, action, &Scope::default(), Transition::new("step"), &mut all)?;
        Ok(all)
    }

    fn declare_parameters(&mut self, logic: &mut Logic, axioms: &mut Vec<Term>) -> Result<(), Stop> {
        for (index, parameter) in self.model.parameters.iter().enumerate() {
            let meaning = match (&parameter.declared, self.superset(ParameterId(index as u32))) {
                (Some(declared), _) => {
                    let (indices, result) = self.signature(logic, declared, &parameter.name)?;
                    let symbol = logic.rigid_symbol(&parameter.name, &indices, result);
                    axioms.push(self.well_typed(logic, symbol, Some(declared))?);
                    if let Some(value) = &parameter.value {
                        if !indices.is_empty() {
                            return Err(Stop::unsupported(parameter.span, "an array that is fixed"));
                        }
                        let (name, value) = (logic.apply(symbol, &[]), self.formula(logic, value)?);
                        axioms.push(logic.equal(name, value));
                    }
                    Meaning::Value(symbol)
                }
                (None, Some(sort)) => {
                    Meaning::Set(sort, Some(logic.rigid_symbol(&parameter.name, &[sort], Sort::Bool)))
                }
                (None, None) => Meaning::Set(logic.free_sort(&parameter.name), None),
            };
            if parameter.value.is_some() && matches!(meaning, Meaning::Set(..)) {
                return Err(Stop::unsupported(parameter.span, "a set that is fixed"));
            }
            self.parameters.push(meaning);
        }
        Ok(())
    }

    /// The sort of an earlier set that `subset` is assumed to lie in.
    fn superset(&self, subset: ParameterId) -> Option<Sort> {
        self.model.assumptions.iter().find_map(|assumption| {
            let Kind::Op(Op::SubsetEq, operands) = &assumption.expr.kind else { return None };
            let (Kind::Parameter(inner), Kind::Parameter(outer)) = (&operands[0].kind, &operands[1].kind) else {
                return None;
            };
            match self.parameters.get(outer.index()) {
                Some(&Meaning::Set(sort, _)) if *inner == subset => Some(sort),
                _ => None,
            }
        })
    }

    /// The sorts of the indices, and of the value.
    fn signature(&mut self, logic: &mut Logic, declared: &Type, name: &str) -> Result<(Vec<Sort>, Sort), Stop> {
        let (indices, cell) = flatten(declared);
        let indices = indices.into_iter().map(|index| self.sort(logic, index, name)).collect::<Result<_, _>>()?;
        Ok((indices, self.sort(logic, cell, name)?))
    }

    fn sort(&mut self, logic: &mut Logic, declared: &Type, name: &str) -> Result<Sort, Stop> {
        Ok(match declared {
            Type::Bool => Sort::Bool,
            Type::Int | Type::Range(..) => Sort::Int,
            Type::Real => Sort::Real,
            Type::Member(set) if let Some(&Meaning::Set(sort, _)) = self.parameters.get(set.index()) => sort,
            Type::Enumeration(members) if members.iter().all(|member| !self.atoms.contains_key(member)) => {
                let members = self.with_overlapping(members);
                let names = members.iter().map(ToString::to_string).collect();
                let sort = logic.enumeration(&format!("{name}_type"), names);
                self.atoms.extend(members.iter().cloned().zip(logic.finite_values(sort).unwrap_or_default()));
                sort
            }
            Type::Enumeration(members)
                if let Some(sort) = self.atoms.get(&members[0]).map(|&first| logic.sort(first))
                    && members.iter().all(|one| self.atoms.get(one).is_some_and(|&one| logic.sort(one) == sort)) =>
            {
                sort
            }
            _ => return Err(Stop::unsupported(Span::NONE, &format!("the type of `{name}`"))),
        })
    }

    /// Enumerations that share a member get one sort.
    fn with_overlapping(&self, members: &[model::Symbol]) -> Vec<model::Symbol> {
        let declared = self.model.variables.iter().flat_map(|variable| &variable.declared).map(flatten);
        let types: Vec<&Type> = declared.flat_map(|(indices, cell)| indices.into_iter().chain([cell])).collect();
        let (mut all, mut at) = (members.to_vec(), 0);
        while let Some(member) = all.get(at).cloned() {
            for other in &types {
                if let Type::Enumeration(others) = other
                    && others.contains(&member)
                {
                    all.extend(others.iter().filter(|&one| !all.contains(one)).cloned().collect::<Vec<_>>());
                }
            }
            at += 1;
        }
        all
    }

    /// Every cell of `symbol` has the declared type, where that says more than its sort does.
    fn well_typed(&self, logic: &mut Logic, symbol: Symbol, declared: Option<&Type>) -> Result<Term, Stop> {
        let Some((index_types, cell_type)) = declared.map(flatten) else { return Ok(Term::TRUE) };
        let indices = fresh_indices(logic, symbol);
        let arguments = logic.vars(&indices);
        let (in_domain, cell) = (self.have_types(logic, &arguments, &index_types)?, logic.apply(symbol, &arguments));
        let in_range = self.have_types(logic, &[cell], &[cell_type])?;
        let fact = logic.implies(in_domain, in_range);
        Ok(logic.forall(&indices, fact))
    }

    fn have_types(&self, logic: &mut Logic, terms: &[Term], types: &[&Type]) -> Result<Term, Stop> {
        let mut facts = Vec::new();
        for (&term, declared) in terms.iter().zip(types) {
            let set = match declared {
                Type::Range(low, high) => Expr::op(Op::Interval, [low.clone(), high.clone()], low.span),
                Type::Member(set) => Expr::new(Kind::Parameter(*set), Span::NONE),
                Type::Enumeration(members)
                    if logic.finite_values(logic.sort(term)).is_some_and(|all| all.len() > members.len()) =>
                {
                    Expr::literal(model::Value::set(members.iter().cloned().map(model::Value::Atom)), Span::NONE)
                }
                _ => continue,
            };
            facts.push(self.member(logic, term, &set, &Scope::default())?);
        }
        Ok(logic.and(facts))
    }
}

/// The types of all the indices of a nest of arrays, and of its cells.
pub fn flatten(mut declared: &Type) -> (Vec<&Type>, &Type) {
    let mut indices = Vec::new();
    while let Type::Array(more, cell) = declared {
        indices.extend(more);
        declared = cell;
    }
    (indices, declared)
}

fn fresh_indices(logic: &mut Logic, symbol: Symbol) -> Vec<Var> {
    logic[symbol].arguments.clone().into_iter().map(|sort| logic.fresh_var("i", sort)).collect()
}
