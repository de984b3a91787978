//! Turns each `Kind::Relation` into ordinary assignments, for one instance.
//!
//! The body is first [expanded](expand) into conjuncts over scalars and array cells. These are then
//! [chosen one by one](schedule), each from an equation or else from a [derived range](range).

mod expand;
mod fold;
mod range;
mod schedule;
mod unknowns;

use hashbrown::HashSet;
use throng_model::{DefinitionId, Diagnostic, Expr, Kind, LocalId, Model, Name, Op, Span, Type, Value, VariableId};

use crate::expression::with_stack;
use crate::{At, Instance};
use expand::Expander;
use schedule::Schedule;
use unknowns::{Sort, Unknown};

/// How many array cells one relation may choose.
const CELL_LIMIT: usize = 10_000;

/// A model without relations.
pub(crate) struct Rewritten {
    pub model: Model,
    /// The initial condition as a test of a given state, which enumerates none of its variables.
    pub is_initial: Expr,
}

fn is_relation(expr: &Expr) -> bool {
    matches!(expr.kind, Kind::Relation(..))
}

/// Only the languages with declared types have relations.
pub(crate) fn is_needed(model: &Model) -> bool {
    model.behaviour.is_some() && model.variables.iter().all(|variable| variable.declared.is_some())
}

/// `plain` is the instance before rewriting, which evaluates the constants.
pub(crate) fn rewrite(plain: &Instance) -> Result<Rewritten, Box<Diagnostic>> {
    let mut model = plain.model().clone();
    let mut rewriter = Rewriter { plain, locals: std::mem::take(&mut model.locals), error: None };
    let mut is_initial = Expr::bool(true, Span::NONE);
    let mut initial_definitions = HashSet::new();
    if let Some(behaviour) = &mut model.behaviour {
        collect_calls(plain.model(), &behaviour.init, &mut initial_definitions);
        is_initial = rewriter.within(&behaviour.init, Role::Test);
        behaviour.init = rewriter.within(&behaviour.init, Role::Initial);
    }
    for (index, definition) in model.definitions.iter_mut().enumerate() {
        let initial = initial_definitions.contains(&DefinitionId(index as u32));
        definition.body = rewriter.within(&definition.body, if initial { Role::Initial } else { Role::Step });
    }
    let steps = model.behaviour.iter_mut().flat_map(|steps| [&mut steps.next].into_iter().chain(&mut steps.fairness));
    let properties = model.properties.iter_mut().map(|property| &mut property.expr);
    for expr in steps.chain(properties).chain(model.cases.iter_mut().map(|case| &mut case.expr)) {
        *expr = rewriter.within(expr, Role::Step);
    }
    model.locals = rewriter.locals;
    rewriter.error.map_or(Ok(Rewritten { model, is_initial }), Err)
}

fn collect_calls(model: &Model, expr: &Expr, called: &mut HashSet<DefinitionId>) {
    expr.contains(&mut |inner| {
        if let Kind::Call(id, _) = inner.kind
            && called.insert(id)
        {
            collect_calls(model, &model[id].body, called);
        }
        false
    });
}

/// What becomes of the listed variables.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Initial,
    Step,
    /// They have their values already.
    Test,
}

struct Rewriter<'a> {
    plain: &'a Instance,
    locals: Vec<Name>,
    error: Option<Box<Diagnostic>>,
}

impl Rewriter<'_> {
    fn within(&mut self, expr: &Expr, role: Role) -> Expr {
        if !expr.contains(&mut is_relation) {
            return expr.clone();
        }
        let inner_role = if matches!(expr.kind, Kind::Enabled(_)) { Role::Step } else { role };
        let expr = with_stack(|| expr.map_children(&mut |child| self.within(child, inner_role)));
        let Kind::Relation(variables, body) = &expr.kind else { return expr };
        self.relation(variables, body, role).unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            body.clone()
        })
    }

    fn relation(&mut self, variables: &[VariableId], body: &Expr, role: Role) -> Result<Expr, Box<Diagnostic>> {
        let (mut unknowns, mut arrays, mut tests) = (Vec::new(), Vec::new(), Vec::new());
        for &id in variables {
            let variable = &self.plain.model()[id];
            let declared = variable.declared.as_ref().expect("the variables of a relation have declared types");
            let place = Expr::new(Kind::Variable(id), variable.span);
            let place = if role == Role::Step { place.primed() } else { place };
            if role == Role::Test {
                tests.push(place.binary(Op::In, declared.members(variable.span)));
            } else if matches!(declared, Type::Array(..)) {
                arrays.push((place, self.cells(&variable.name, variable.span, declared, role, &mut unknowns)?));
            } else {
                unknowns.push(self.unknown(place, &variable.name, declared, role)?);
            }
        }
        let body = Expander::new(self, &arrays).run(&Expr::all(tests.into_iter().chain([body.clone()]), body.span));
        Ok(Schedule::new(self, unknowns, &body).finish(&arrays))
    }

    fn unknown(&self, place: Expr, name: &str, declared: &Type, role: Role) -> Result<Unknown, Box<Diagnostic>> {
        let members = declared.members(place.span);
        let domain = match declared {
            Type::Int | Type::Real => members,
            Type::Range(low, high) => Expr::op(Op::Interval, [self.literal(low)?, self.literal(high)?], place.span),
            _ => Expr::literal(Value::Set(self.members(&members)?), place.span),
        };
        let open_by_type = role == Role::Initial && matches!(declared, Type::Int);
        Ok(Unknown { sort: Sort::of(&domain), place, name: name.into(), domain, open_by_type })
    }

    /// A value of the declared type with a new unknown in each cell.
    fn cells(
        &mut self,
        name: &str,
        span: Span,
        declared: &Type,
        role: Role,
        unknowns: &mut Vec<Unknown>,
    ) -> Result<Expr, Box<Diagnostic>> {
        let Type::Array(indices, element) = declared else {
            if unknowns.len() >= CELL_LIMIT {
                let message = format!("with `{name}`, the arrays have more than {CELL_LIMIT} cells");
                return Err(Diagnostic::error("too-large", span, message).into());
            }
            let place = Expr::local(self.fresh(name, span), span);
            unknowns.push(self.unknown(place.clone(), name, declared, role)?);
            return Ok(place);
        };
        let keys = self.members(&Type::keys(indices, span))?;
        let cells = keys.iter().map(|key| Ok((key.clone(), self.cells(name, span, element, role, unknowns)?)));
        let cells = cells.collect::<Result<Vec<_>, Box<Diagnostic>>>()?;
        let old = self.fresh("@", span);
        Ok(fold::array(cells, old, self.placeholder(element, span)?, span))
    }

    /// Any value of a type. It fills the cells that are not yet set, so that an array never mixes kinds of values.
    fn placeholder(&self, declared: &Type, span: Span) -> Result<Value, Box<Diagnostic>> {
        Ok(match declared {
            Type::Int => Value::Int(0),
            Type::Real => range::real(0),
            Type::Range(low, _) => self.constant(low)?,
            Type::Array(indices, element) => {
                let cell = self.placeholder(element, span)?;
                Value::function(self.members(&Type::keys(indices, span))?.iter().map(|key| (key.clone(), cell.clone())))
            }
            _ => self.members(&declared.members(span))?.first().cloned().unwrap_or(Value::Int(0)),
        })
    }

    fn fresh(&mut self, name: &str, span: Span) -> LocalId {
        self.locals.push(Name { name: name.into(), span });
        LocalId(self.locals.len() as u32 - 1)
    }

    fn constant(&self, expr: &Expr) -> Result<Value, Box<Diagnostic>> {
        self.plain.value(expr, At::default()).map_err(|error| error.diagnostic)
    }

    fn literal(&self, expr: &Expr) -> Result<Expr, Box<Diagnostic>> {
        Ok(Expr::literal(self.constant(expr)?, expr.span))
    }

    fn members(&self, set: &Expr) -> Result<throng_model::Set, Box<Diagnostic>> {
        let too_large = |_| Diagnostic::error("too-large", set.span, "this type has too many values to list").into();
        crate::members(&self.constant(set)?).map_err(too_large)
    }
}
