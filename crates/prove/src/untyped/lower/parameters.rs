//! What each free parameter ranges over, from the assumptions and from its uses.

use hashbrown::HashMap;
use throng_model::{Binder, Expr, Kind, LocalId, Model, Op, ParameterId, Type, Value};

use super::Lowering;
use super::shape::Shape;
use super::symbolic::{Form, Set, Symbolic};
use crate::Stop;
use crate::logic::{Logic, Sort, Term};
use crate::untyped::problem::{Origin, Root, RootName};

/// How many names may lie between a use and the parameter.
const ALIASES: usize = 8;

#[derive(Clone, Debug)]
pub enum Freedom {
    /// The model gives the value, or an assumption does.
    Equal(Expr),
    Number,
    Set,
    /// A non-empty set of subsets of this one.
    Family(Expr),
    Member(Expr),
    /// Nothing computes with it, so it is a value that differs from all others.
    Opaque,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Number,
    Set,
}

pub fn freedoms(model: &Model) -> Vec<Freedom> {
    let uses = Uses::of(model);
    let assumptions = Vec::from_iter(model.assumptions.iter().flat_map(|it| conjuncts(model, &it.expr, ALIASES)));
    let freedom = |(at, parameter): (usize, &throng_model::Parameter)| {
        let id = ParameterId(at as u32);
        if let Some(value) = &parameter.value {
            return Freedom::Equal(value.clone());
        }
        let used = uses.parameters.get(&id).copied();
        match assumptions.iter().find_map(|assumption| assumed(model, id, assumption)) {
            _ if matches!(parameter.declared, Some(Type::Int)) => Freedom::Number,
            Some(Freedom::Equal(_)) if used == Some(Use::Number) => Freedom::Number,
            Some(freedom) => freedom,
            None => used.map_or(Freedom::Opaque, |used| if used == Use::Set { Freedom::Set } else { Freedom::Number }),
        }
    };
    model.parameters.iter().enumerate().map(freedom).collect()
}

/// The conjuncts of a closed formula, through the definitions that have no parameters.
pub fn conjuncts<'a>(model: &'a Model, formula: &'a Expr, depth: usize) -> Vec<&'a Expr> {
    match &formula.kind {
        Kind::And(all) => all.iter().flat_map(|one| conjuncts(model, one, depth)).collect(),
        Kind::Call(id, arguments) if arguments.is_empty() && depth > 0 => conjuncts(model, &model[*id].body, depth - 1),
        _ => vec![formula],
    }
}

fn unaliased<'a>(model: &'a Model, expr: &'a Expr) -> &'a Expr {
    if let [only] = conjuncts(model, expr, ALIASES)[..] { only } else { expr }
}

/// What one assumption says about the kind of a parameter.
fn assumed(model: &Model, id: ParameterId, assumption: &Expr) -> Option<Freedom> {
    let is_it = |expr: &Expr| matches!(unaliased(model, expr).kind, Kind::Parameter(other) if other == id);
    let operands = |expr: &Expr, wanted: Op| match &unaliased(model, expr).kind {
        Kind::Op(op, operands) if *op == wanted => Some(operands.clone()),
        _ => None,
    };
    let numbers = |set: &Expr| {
        let set = operands(set, Op::Difference).map_or(set.clone(), |operands| operands[0].clone());
        [Op::Naturals, Op::Integers].into_iter().any(|op| operands(&set, op).is_some())
    };
    let subset_of = |set: &Expr| match operands(set, Op::Subsets) {
        Some(base) => Freedom::Family(base[0].clone()),
        None if numbers(set) => Freedom::Set,
        None => Freedom::Member(Expr::op(Op::Subsets, [set.clone()], set.span)),
    };
    let plain = |expr: &Expr| !expr.contains(&mut |part| matches!(part.kind, Kind::Local(..)) || is_it(part));
    match &assumption.kind {
        Kind::Op(Op::In, sides) if is_it(&sides[0]) => Some(match operands(&sides[1], Op::Subsets) {
            Some(base) => subset_of(&base[0]),
            None if numbers(&sides[1]) || matches!(sides[1].kind, Kind::Op(Op::Interval, _)) => Freedom::Number,
            None => Freedom::Member(sides[1].clone()),
        }),
        Kind::Op(Op::SubsetEq, sides) if is_it(&sides[0]) => Some(subset_of(&sides[1])),
        Kind::Op(Op::Equal, sides) if is_it(&sides[0]) && !sides[1].contains(&mut |part| is_it(part)) => {
            Some(Freedom::Equal(sides[1].clone()))
        }
        Kind::Bind(Binder::Forall, bounds, body) => {
            let member = bounds.iter().find(|bound| bound.domain.as_ref().is_some_and(is_it))?.pattern.locals()[0];
            let is_member = |expr: &Expr| matches!(expr.kind, Kind::Local(local, _) if local == member);
            let base = body.conjuncts().iter().find_map(|conjunct| match &conjunct.kind {
                Kind::Op(Op::SubsetEq, sides) if is_member(&sides[0]) => Some(sides[1].clone()),
                Kind::Op(Op::In, sides) if is_member(&sides[0]) => Some(operands(&sides[1], Op::Subsets)?[0].clone()),
                _ => None,
            });
            base.filter(plain).map(Freedom::Family)
        }
        _ => None,
    }
}

#[derive(Default)]
struct Uses {
    parameters: HashMap<ParameterId, Use>,
    locals: HashMap<LocalId, Use>,
}

impl Uses {
    fn of(model: &Model) -> Uses {
        let behaviour = model.behaviour.iter().flat_map(|behaviour| [&behaviour.init, &behaviour.next]);
        let formulas = model.assumptions.iter().map(|it| &it.expr).chain(model.properties.iter().map(|it| &it.expr));
        let roots = Vec::from_iter(model.definitions.iter().map(|it| &it.body).chain(behaviour).chain(formulas));
        let mut uses = Uses::default();
        for _ in 0..ALIASES {
            let known = uses.locals.len();
            for root in &roots {
                root.contains(&mut |expr| {
                    uses.visit(model, expr);
                    false
                });
            }
            if uses.locals.len() == known {
                break;
            }
        }
        uses
    }

    fn visit(&mut self, model: &Model, expr: &Expr) {
        let mut note = |uses: &mut Uses, expr: &Expr, used: Use| match unaliased(model, expr).kind {
            Kind::Parameter(id) => drop(uses.parameters.try_insert(id, used)),
            Kind::Local(local, _) => drop(uses.locals.try_insert(local, used)),
            _ => {}
        };
        match &expr.kind {
            Kind::Bind(_, bounds, _) => {
                bounds.iter().flat_map(|it| &it.domain).for_each(|set| note(self, set, Use::Set))
            }
            Kind::Op(op, operands) => {
                for (at, operand) in operands.iter().enumerate() {
                    use_by(*op, at).into_iter().for_each(|used| note(self, operand, used));
                }
            }
            Kind::Call(id, arguments) => self.pass_on(model[*id].parameters.iter().zip(arguments), &mut note),
            Kind::Let(values, _) => self.pass_on(values.iter().map(|(local, value)| (local, value)), &mut note),
            _ => {}
        }
    }

    fn pass_on<'a>(
        &mut self,
        names: impl Iterator<Item = (&'a LocalId, &'a Expr)>,
        note: &mut impl FnMut(&mut Uses, &Expr, Use),
    ) {
        for (local, value) in names {
            self.locals.get(local).copied().into_iter().for_each(|used| note(self, value, used));
        }
    }
}

fn use_by(op: Op, position: usize) -> Option<Use> {
    use Op::*;
    match op {
        Add | Subtract | Multiply | Divide | Modulo | Power | Negate | Interval => Some(Use::Number),
        Less | LessEqual | Greater | GreaterEqual => Some(Use::Number),
        SubsetEq | Union | Intersection | Difference | BigUnion | Cardinality | IsFiniteSet => Some(Use::Set),
        Subsets | Functions | Product | Sequences => Some(Use::Set),
        In | Records if position % 2 == 1 => Some(Use::Set),
        _ => None,
    }
}

impl Lowering<'_> {
    /// Lowers the assumptions, and returns the values of the free parameters.
    pub fn constants(&mut self) -> Result<Vec<(ParameterId, Symbolic)>, Stop> {
        let mut values = Vec::new();
        for (at, _) in self.model.parameters.iter().enumerate().filter(|(_, it)| it.value.is_none()) {
            values.push((ParameterId(at as u32), self.parameter(ParameterId(at as u32))?));
        }
        for assumption in self.model.assumptions.iter().flat_map(|it| conjuncts(self.model, &it.expr, ALIASES)) {
            if let Kind::Op(Op::SubsetEq, sides) = &assumption.kind
                && let Kind::Parameter(id) = sides[0].kind
                && let Freedom::Set = self.freedoms[id.index()]
            {
                let set = self.set_of(&sides[0], &None)?;
                self.parts(&set)?.iter().for_each(|part| self.number_members(&part.element));
            }
            let truth = self.truth(assumption, &None)?;
            self.pass.axioms.push(truth);
        }
        let bounds = self.domains.iter().filter_map(|domain| Some((domain.bounds()?, true)));
        for ((low, high), inhabited) in Vec::from_iter(bounds.chain(self.empty.iter().map(|&bounds| (bounds, false)))) {
            self.pass.axioms.push(if inhabited {
                self.logic.less_equal(low, high)
            } else {
                self.logic.less(high, low)
            });
        }
        Ok(values)
    }

    pub fn parameter(&mut self, id: ParameterId) -> Result<Symbolic, Stop> {
        if let Some(value) = self.pass.parameters.get(&id) {
            return Ok(value.clone());
        }
        let name = &self.model[id].name;
        let value = match self.freedoms[id.index()].clone() {
            Freedom::Equal(value) => self.value(&value, &None)?,
            Freedom::Opaque => Form::Constant(Value::Atom(self.model.symbols.get(name))).into(),
            Freedom::Number => {
                let logic = &mut self.logic;
                let symbol = *self.numbers.entry(id).or_insert_with(|| logic.rigid_symbol(name, &[], Sort::Int));
                let (number, zero) = (logic.apply(symbol, &[]), logic.int(0));
                self.pass.axioms.push(logic.less_equal(zero, number));
                let layout = super::Layout { tag: None, cases: vec![super::Case::Scalar(symbol)] };
                self.add_rigid_root(RootName::Parameter(id), layout);
                Form::Int(number).into()
            }
            Freedom::Set => {
                let sort = self.sort_for(Origin::Set(id), name);
                Set::Listed([self.comprehension(sort, |_, _| Term::TRUE)].into()).into()
            }
            Freedom::Member(set) => {
                let set = self.set_of(&set, &None)?;
                let (layout, value, member) = self.name_member(&set, name)?;
                self.pass.axioms.push(member);
                self.add_rigid_root(RootName::Parameter(id), layout);
                value
            }
            Freedom::Family(base) => self.family(id, &base)?,
        };
        self.pass.parameters.insert(id, value.clone());
        Ok(value)
    }

    fn family(&mut self, id: ParameterId, base: &Expr) -> Result<Symbolic, Stop> {
        let (base, name) = (self.set_of(base, &None)?, &self.model[id].name);
        let parts = self.parts(&base)?;
        let base = self.listed(parts);
        let mut shape = Shape { set: Some(Box::new(self.member_shape(&base)?)), ..Shape::default() };
        self.settle(&mut shape, false);
        let sort = self.sort_for(Origin::Family(id), name);
        let layout = self.lay_out(&shape, &format!("in_{name}"), &[sort], Logic::rigid_symbol)?;
        let mut part = self.comprehension(sort, |_, _| Term::TRUE);
        let index = self.logic.vars(&part.vars);
        part.element = layout.read(&mut self.logic, &index);
        self.add_rigid_root(RootName::FamilyMember, layout);
        Ok(Set::Listed([part].into()).into())
    }

    pub fn add_rigid_root(&mut self, name: RootName, layout: super::Layout) {
        self.pass.rigid.extend(layout.symbols());
        self.pass.roots.push(Root { name, layout });
    }
}
