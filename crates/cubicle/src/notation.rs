//! Values and formulas in Cubicle's syntax.

use throng_model::{Binder, Bound, Expr, Kind, LocalId, Model, Notation, Op, Rational64, Type, Value};

use crate::lower::NAMED_PROCESS;

/// It prints a claim that no state fits a formula as the `invariant` declaration that says so.
pub struct Cubicle;

impl Notation for Cubicle {
    fn value(&self, value: &Value) -> String {
        let joined = |parts: &mut dyn Iterator<Item = String>| parts.collect::<Vec<_>>().join(", ");
        match value {
            Value::Bool(truth) => if *truth { "True" } else { "False" }.into(),
            Value::Real(real) => decimal(**real).unwrap_or_else(|| real.to_string()),
            Value::Function(array) if array.is_sequence() => {
                format!("[{}]", joined(&mut array.values.iter().map(|cell| self.value(cell))))
            }
            Value::Function(array) => {
                let cell = |(key, cell)| format!("{}: {}", self.value(key), self.value(cell));
                format!("[{}]", joined(&mut array.pairs().map(cell)))
            }
            _ => value.to_string(),
        }
    }

    fn formula(&self, model: &Model, formula: &Expr) -> String {
        let (bounds, body) = match &formula.kind {
            Kind::Bind(Binder::Forall, bounds, body) => (&bounds[..], body),
            _ => (&[][..], formula),
        };
        let (printer, locals) = (Printer(model), locals(bounds));
        let (apart, rest): (Vec<_>, Vec<_>) =
            body.clone().negated().conjuncts().iter().cloned().partition(|c| separates(c, &locals));
        if apart.len() != locals.len() * locals.len().saturating_sub(1) / 2 {
            return printer.formula(formula);
        }
        let names: Vec<&str> = locals.iter().map(|&local| model[local].name.as_str()).collect();
        format!("invariant ({}) {{ {} }}", names.join(" "), printer.formula(&Expr::all(rest, formula.span)))
    }
}

/// A real as a literal, if it has one.
fn decimal(real: Rational64) -> Option<String> {
    let (numerator, denominator) = (i128::from(*real.numer()), i128::from(*real.denom()));
    let places = (1..=18).find(|&places| 10_i128.pow(places) % denominator == 0)?;
    let (scale, sign) = (10_i128.pow(places), if numerator < 0 { "-" } else { "" });
    let digits = numerator.abs() * scale / denominator;
    Some(format!("{sign}{}.{:0width$}", digits / scale, digits % scale, width = places as usize))
}

fn locals(bounds: &[Bound]) -> Vec<LocalId> {
    bounds.iter().flat_map(|bound| bound.pattern.locals()).copied().collect()
}

/// Whether the formula says that two of the locals differ.
fn separates(formula: &Expr, locals: &[LocalId]) -> bool {
    let Kind::Op(Op::Not, inner) = &formula.kind else { return false };
    let is_local = |side: &Expr| matches!(&side.kind, Kind::Local(local, _) if locals.contains(local));
    matches!(&inner[0].kind, Kind::Op(Op::Equal, sides) if sides.iter().all(is_local))
}

struct Printer<'a>(&'a Model);

impl Printer<'_> {
    fn formula(&self, formula: &Expr) -> String {
        let chain = |parts: &[Expr], sign| parts.iter().map(|part| self.operand(part)).collect::<Vec<_>>().join(sign);
        let compare = |sides: &[Expr], sign| format!("{} {sign} {}", self.term(&sides[0]), self.term(&sides[1]));
        match &formula.kind {
            Kind::Literal(Value::Bool(truth)) => truth.to_string(),
            Kind::And(parts) | Kind::Or(parts) if parts.is_empty() => matches!(formula.kind, Kind::And(_)).to_string(),
            Kind::And(parts) => chain(parts, " && "),
            Kind::Or(parts) => chain(parts, " || "),
            Kind::Implies(premise, conclusion) => chain(&[premise.clone(), conclusion.clone()], " => "),
            Kind::If(condition, then, otherwise) => {
                format!("if {} then {} else {}", self.formula(condition), self.formula(then), self.operand(otherwise))
            }
            Kind::Bind(binder, bounds, body) => {
                let keyword = if *binder == Binder::Forall { "forall" } else { "exists" };
                let prefix: String =
                    locals(bounds).iter().map(|&local| format!("{keyword} {}. ", self.0[local].name)).collect();
                prefix + &self.formula(body)
            }
            Kind::Op(Op::Not, inner) => match &inner[0].kind {
                Kind::Op(Op::Equal, sides) if sides.iter().all(is_term) => compare(sides, "<>"),
                Kind::Op(Op::LessEqual, sides) => compare(sides, ">"),
                Kind::Op(Op::In, sides) => format!("(forall any. any <> {})", self.term(&sides[0])),
                Kind::Variable(_) | Kind::Op(Op::Apply, _) => format!("{} = False", self.term(&inner[0])),
                _ => format!("not ({})", self.formula(&inner[0])),
            },
            Kind::Op(Op::In, sides) => format!("(exists some. some = {})", self.term(&sides[0])),
            Kind::Op(Op::Equal, sides) if sides.iter().all(is_term) => compare(sides, "="),
            Kind::Op(Op::Equal | Op::Equivalent, sides) => chain(sides, " <=> "),
            Kind::Op(Op::Less, sides) => compare(sides, "<"),
            Kind::Op(Op::LessEqual, sides) => compare(sides, "<="),
            Kind::Op(Op::Greater, sides) => compare(sides, ">"),
            Kind::Op(Op::GreaterEqual, sides) => compare(sides, ">="),
            _ => format!("{} = True", self.term(formula)),
        }
    }

    fn operand(&self, formula: &Expr) -> String {
        let compound = match &formula.kind {
            Kind::Op(Op::Equal, sides) => !sides.iter().all(is_term),
            Kind::Op(op, _) => *op == Op::Equivalent,
            _ => !is_term(formula),
        };
        if compound { format!("({})", self.formula(formula)) } else { self.formula(formula) }
    }

    fn term(&self, term: &Expr) -> String {
        let terms = |all: &[Expr], sign| all.iter().map(|one| self.term(one)).collect::<Vec<_>>().join(sign);
        match &term.kind {
            Kind::Literal(value) => Cubicle.value(value),
            Kind::Local(local, _) => self.0[*local].name.clone(),
            Kind::Variable(id) => match (self.0[*id].name.strip_prefix(NAMED_PROCESS), &self.0[*id].declared) {
                (Some(k), Some(Type::Member(_))) => format!("#{k}"),
                _ => self.0[*id].name.clone(),
            },
            Kind::Op(Op::Apply, parts) => format!("{}[{}]", self.term(&parts[0]), self.term(&parts[1])),
            Kind::Op(Op::Tuple, parts) => terms(parts, ", "),
            Kind::Op(Op::Add, parts) => terms(parts, " + ").replace("+ -", "- "),
            Kind::Op(Op::Subtract, parts) => terms(parts, " - "),
            Kind::Op(Op::Multiply, parts) => terms(parts, " * "),
            Kind::Op(Op::Negate, parts) => format!("- {}", self.term(&parts[0])),
            _ => self.0.sources.text(term.span).into(),
        }
    }
}

fn is_term(expr: &Expr) -> bool {
    use Op::{Add, Apply, Multiply, Negate, Subtract};
    matches!(
        expr.kind,
        Kind::Literal(_)
            | Kind::Local(..)
            | Kind::Variable(_)
            | Kind::Op(Apply | Add | Subtract | Multiply | Negate, _)
    )
}
