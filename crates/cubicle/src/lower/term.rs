//! Terms and comparisons.

use throng_model::{Expr, Kind, Op, Rational64, Span, Type, Value, VariableId};

use super::formula::Scope;
use super::{Entity, INT, Lowerer, NAMED_PROCESS, PROC, PROCESSES, REAL, Ty, type_error, unknown, variable};
use crate::Parsed;
use crate::lexer::{Class, Token};
use crate::syntax::{Base, Summand, Term};

#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    pub ty: Ty,
    /// Whether it is certain to be a process, and so may index an array.
    pub is_process: bool,
}

fn typed(expr: Expr, ty: Ty) -> Typed {
    Typed { expr, ty, is_process: false }
}

/// The key of a cell.
pub fn key(mut indices: Vec<Expr>, span: Span) -> Expr {
    if indices.len() == 1 { indices.remove(0) } else { Expr::op(Op::Tuple, indices, span) }
}

fn number(token: Token) -> Parsed<Typed> {
    let exact = |whole: &str, fraction: &str| {
        let digits: i64 = format!("{whole}{fraction}").parse().ok()?;
        Some(Value::Real(Rational64::new(digits, 10_i64.checked_pow(fraction.len() as u32)?).into()))
    };
    let (value, ty) = match token.text.split_once('.') {
        Some((whole, fraction)) => (exact(whole, fraction.trim_end_matches('0')), REAL),
        None => (token.text.parse().ok().map(Value::Int), INT),
    };
    let value = value.ok_or_else(|| type_error(token.span, "this number does not fit in 64 bits"))?;
    Ok(typed(Expr::literal(value, token.span), ty))
}

/// An integer literal as a number of the type `ty`; anything else as it is.
fn widened(term: Typed, ty: Ty) -> Typed {
    match term.expr.as_int() {
        Some(whole) if ty == REAL => {
            typed(Expr::literal(Value::Real(Rational64::from(whole).into()), term.expr.span), ty)
        }
        _ => term,
    }
}

impl Lowerer<'_, '_> {
    pub fn term(&mut self, term: &Term, scope: &Scope) -> Parsed<Typed> {
        let mut sum = self.summand(&term.summands[0], scope)?;
        if term.summands[0].negative {
            sum = typed(Expr::op(Op::Negate, [self.numeric(&sum)?], term.span), sum.ty);
        }
        for summand in &term.summands[1..] {
            let more = widened(self.summand(summand, scope)?, sum.ty);
            let op = if summand.negative { Op::Subtract } else { Op::Add };
            sum = typed(self.numeric(&sum)?.binary(op, self.of_type(more, sum.ty, summand.base.span)?), sum.ty);
        }
        Ok(sum)
    }

    pub fn term_of_type(&mut self, term: &Term, ty: Ty, scope: &Scope) -> Parsed<Expr> {
        let found = self.term(term, scope)?;
        self.of_type(found, ty, term.span)
    }

    fn of_type(&self, term: Typed, ty: Ty, span: Span) -> Parsed<Expr> {
        if term.ty == ty {
            return Ok(term.expr);
        }
        let (found, expected) = (self.types[term.ty.0].name, self.types[ty.0].name);
        let mut error = type_error(span, format!("this has the type `{found}`, where `{expected}` is needed"));
        error.help = term.expr.as_int().filter(|_| ty == REAL).map(|whole| format!("write `{whole}.0`"));
        Err(error)
    }

    fn numeric(&self, term: &Typed) -> Parsed<Expr> {
        match term.ty {
            INT | REAL => Ok(term.expr.clone()),
            ty => Err(type_error(term.expr.span, format!("the type `{}` has no arithmetic", self.types[ty.0].name))),
        }
    }

    fn summand(&mut self, summand: &Summand, scope: &Scope) -> Parsed<Typed> {
        let base = self.base(&summand.base, scope)?;
        let Some(factor) = summand.factor else { return Ok(base) };
        let operand = self.numeric(&base)?;
        let factor = self.of_type(widened(number(factor)?, base.ty), base.ty, factor.span)?;
        Ok(typed(factor.binary(Op::Multiply, operand), base.ty))
    }

    fn base(&mut self, base: &Base, scope: &Scope) -> Parsed<Typed> {
        match (base.head.class, self.names.get(base.head.text)) {
            (Class::Number, _) => number(base.head),
            (Class::Lower | Class::Process, _) => self.lower_name(base.head, scope),
            (_, Some(Entity::Constructor(value, ty))) if base.indices.is_empty() => {
                Ok(typed(Expr::literal(value.clone(), base.span), *ty))
            }
            _ => {
                let (id, ty, _) = self.state_variable(base)?;
                let whole = variable(id, base.head.span);
                if base.indices.is_empty() {
                    return Ok(typed(whole, ty));
                }
                Ok(typed(Expr::op(Op::Apply, [whole, self.cell_key(base, scope)?], base.span), ty))
            }
        }
    }

    /// The variable that `base` names, its type, and whether it is a constant.
    pub fn state_variable(&self, base: &Base) -> Parsed<(VariableId, Ty, bool)> {
        let name = base.head.text;
        match self.names.get(name) {
            Some(&Entity::Variable { id, ty, arity, constant }) if arity == base.indices.len() => {
                Ok((id, ty, constant))
            }
            Some(Entity::Variable { arity: 0, .. }) => Err(type_error(base.span, format!("`{name}` is not an array"))),
            Some(Entity::Variable { arity: 1, .. }) => Err(type_error(base.span, format!("`{name}` takes one index"))),
            Some(Entity::Variable { arity, .. }) => {
                Err(type_error(base.span, format!("`{name}` takes {arity} indices")))
            }
            Some(Entity::Constructor(..)) => Err(type_error(base.span, format!("`{name}` is a value, not a variable"))),
            None => Err(unknown("name", base.head, self.names.keys().copied())),
        }
    }

    pub fn cell_key(&mut self, base: &Base, scope: &Scope) -> Parsed<Expr> {
        let index = |&index: &Token| match self.lower_name(index, scope)? {
            Typed { expr, is_process: true, .. } => Ok(expr),
            _ => Err(type_error(index.span, format!("here `{}` is not a process variable", index.text))),
        };
        Ok(key(base.indices.iter().map(index).collect::<Parsed<_>>()?, base.span))
    }

    fn lower_name(&mut self, name: Token, scope: &Scope) -> Parsed<Typed> {
        if name.class == Class::Lower {
            return scope.find(name.text).cloned().ok_or_else(|| unknown("process variable", name, scope.names()));
        }
        let most = self
            .number_procs
            .ok_or_else(|| type_error(name.span, "a process has a number only under `number_procs`"))?;
        let k = name.text[1..].parse().ok().filter(|k| (1..=most as usize).contains(k));
        let k = k.ok_or_else(|| type_error(name.span, format!("the processes are `#1` to `#{most}`")))?;
        for new in self.named_processes.len() + 1..=k {
            let id = self.add_variable(format!("{NAMED_PROCESS}{new}"), name.span, Type::Member(PROCESSES));
            self.named_processes.push(id);
        }
        Ok(Typed { expr: variable(self.named_processes[k - 1], name.span), ty: PROC, is_process: true })
    }

    pub fn comparison(&mut self, [left, right]: &[Term; 2], relation: &str, scope: &Scope) -> Parsed<Expr> {
        let (span, first, second) = (left.span.to(right.span), self.term(left, scope)?, self.term(right, scope)?);
        let ty = if first.expr.as_int().is_some() && second.ty == REAL { REAL } else { first.ty };
        let sides = [self.of_type(first, ty, left.span)?, self.of_type(second, ty, right.span)?];
        let op = match relation {
            "=" => return Ok(Expr::op(Op::Equal, sides, span)),
            "<>" => return Ok(Expr::op(Op::Equal, sides, span).negated()),
            "<" => Op::Less,
            "<=" => Op::LessEqual,
            ">" => Op::Greater,
            _ => Op::GreaterEqual,
        };
        self.processes_are_ordered |= ty == PROC;
        Ok(Expr::op(op, sides.map(|side| self.rank(side, ty)), span))
    }

    /// What `<` compares. A finite type has any order at all, which is chosen once, like a constant.
    fn rank(&mut self, term: Expr, ty: Ty) -> Expr {
        let (span, values) = (term.span, self.types[ty.0].values.clone());
        for value in &values[self.types[ty.0].ranks.len()..] {
            let places = Type::Range(Expr::int(1, span), Expr::int(values.len() as i64, span));
            let id = self.add_variable(format!("rank_{value}"), span, places);
            self.types[ty.0].ranks.push(id);
        }
        let is = |value| Expr::op(Op::Equal, [term.clone(), Expr::literal(value, span)], span);
        let ranks = self.types[ty.0].ranks.iter().map(|&id| variable(id, span));
        let mut arms: Vec<(Expr, Expr)> = values.into_iter().map(is).zip(ranks).collect();
        arms.pop().map_or(term, |(_, last)| Expr::new(Kind::Case(arms, Some(last)), span))
    }
}
