//! Writes an expression on one line, with the parentheses that it needs.

use hashbrown::{HashMap, HashSet};
use throng_model::{Binder, Bound, Expr, Kind, LocalId, Model, Op, Pattern, Temporal, Update, Value};

use crate::syntax::lexer;
use crate::syntax::operators::{Fixity, Grouping, Operator};

pub struct Printer<'a> {
    model: &'a Model,
    /// TLA+ has no shadowing, so a bound name must differ from all of these.
    taken: HashSet<String>,
    bound: HashMap<LocalId, String>,
}

pub struct Printed {
    pub text: String,
    shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Closed,
    Operator(&'static Operator),
    /// It reaches as far to the right as it can.
    Open,
}

fn closed(text: impl Into<String>) -> Printed {
    Printed { text: text.into(), shape: Shape::Closed }
}

fn open(text: String) -> Printed {
    Printed { text, shape: Shape::Open }
}

impl Printed {
    fn enclosed_unless(self, is_safe: impl FnOnce(&Operator) -> bool) -> String {
        match self.shape {
            Shape::Closed => self.text,
            Shape::Operator(operator) if is_safe(operator) => self.text,
            _ => format!("({})", self.text),
        }
    }

    fn enclosed(self) -> String {
        self.enclosed_unless(|_| false)
    }
}

impl<'a> Printer<'a> {
    pub fn new(model: &'a Model) -> Printer<'a> {
        let constants = model.parameters.iter().map(|parameter| &parameter.name);
        let variables = model.variables.iter().map(|variable| &variable.name);
        let definitions = model.definitions.iter().map(|definition| &definition.name);
        Printer {
            model,
            taken: constants.chain(variables).chain(definitions).cloned().collect(),
            bound: HashMap::new(),
        }
    }

    pub fn print(&mut self, expr: &Expr) -> Printed {
        crate::with_stack(|| self.kind(&expr.kind))
    }

    fn text(&mut self, expr: &Expr) -> String {
        self.print(expr).text
    }

    fn list(&mut self, all: &[Expr]) -> String {
        all.iter().map(|expr| self.text(expr)).collect::<Vec<_>>().join(", ")
    }

    fn kind(&mut self, kind: &Kind) -> Printed {
        let model = self.model;
        match kind {
            Kind::Literal(value) => literal(value),
            Kind::Parameter(id) => closed(&model[*id].name),
            Kind::Variable(id) => closed(&model[*id].name),
            Kind::Local(local, arguments) => self.apply(&self.name(*local), arguments),
            Kind::Call(id, arguments) => self.apply(&model[*id].name, arguments),
            Kind::Native(native, arguments) => self.apply(native.name(), arguments),
            Kind::Lambda(parameters, body) => self.binding(parameters, |printer| {
                open(format!("LAMBDA {} : {}", printer.names(parameters), printer.text(body)))
            }),
            Kind::Let(values, body) => self.let_in(values, body),
            Kind::Op(op, operands) => self.op(*op, operands),
            Kind::And(all) if all.is_empty() => closed("TRUE"),
            Kind::Or(all) if all.is_empty() => closed("FALSE"),
            Kind::And(all) | Kind::Or(all) if all.len() == 1 => self.print(&all[0]),
            Kind::And(all) => self.apply("/\\", all),
            Kind::Or(all) => self.apply("\\/", all),
            Kind::Implies(a, b) => self.apply("=>", &[a.clone(), b.clone()]),
            Kind::Compose(a, b) => self.apply("\\cdot", &[a.clone(), b.clone()]),
            Kind::If(a, b, c) => open(format!("IF {} THEN {} ELSE {}", self.text(a), self.text(b), self.text(c))),
            Kind::Case(arms, default) => self.case(arms, default.as_ref()),
            Kind::Bind(binder, bounds, body) => self.bind(*binder, bounds, body),
            Kind::RecursiveFunction(local, bounds, body) => self.binding(&[*local], |printer| {
                let ((bounds, body), name) = (printer.bounded(bounds, body), printer.name(*local));
                open(format!("LET {name}[{bounds}] == {} IN {name}", body.text))
            }),
            Kind::Except(function, updates) => {
                let updates: Vec<_> = updates.iter().map(|update| self.update(update)).collect();
                closed(format!("[{} EXCEPT {}]", self.print(function).enclosed(), updates.join(", ")))
            }
            Kind::Prime(operand) => closed(format!("{}'", self.print(operand).enclosed())),
            Kind::Unchanged(operand) => self.apply("UNCHANGED", std::slice::from_ref(operand)),
            Kind::Enabled(operand) => self.apply("ENABLED", std::slice::from_ref(operand)),
            Kind::StepOrStutter(action, v) => closed(format!("[{}]_{}", self.text(action), self.subscript(v))),
            Kind::ChangingStep(action, v) => closed(format!("<<{}>>_{}", self.text(action), self.subscript(v))),
            Kind::Action(_, _, body) | Kind::Relation(_, body) => self.print(body),
            Kind::Temporal(temporal, operands) => self.temporal(*temporal, operands),
        }
    }

    /// A name or an operator symbol, applied to operands.
    fn apply(&mut self, name: &str, operands: &[Expr]) -> Printed {
        let Some(operator) = Operator::named(name).filter(|_| !operands.is_empty()) else {
            return if operands.is_empty() { closed(name) } else { closed(format!("{name}({})", self.list(operands))) };
        };
        // `(a \X b) \X c` is not `a \X b \X c`.
        let on_left =
            |inner: &Operator| inner.before(operator) == Grouping::Left && (inner != operator || name != "\\X");
        let on_right = |inner: &Operator| operator.before(inner) == Grouping::Right;
        let first = self.print(&operands[0]);
        let text = match operator.fixity {
            Fixity::Postfix => format!("{}{name}", first.enclosed()),
            Fixity::Prefix if name.starts_with(char::is_alphabetic) => format!("{name} {}", first.enclosed()),
            Fixity::Prefix => format!("{}{}", name.trim_end_matches('.'), first.enclosed()),
            _ => {
                let rest = operands[1..].iter().map(|operand| self.print(operand).enclosed_unless(on_right));
                let parts: Vec<_> = [first.enclosed_unless(on_left)].into_iter().chain(rest).collect();
                parts.join(&if name == ".." { name.to_string() } else { format!(" {name} ") })
            }
        };
        Printed { text, shape: Shape::Operator(operator) }
    }

    fn op(&mut self, op: Op, operands: &[Expr]) -> Printed {
        match (op, operands) {
            (Op::Not, [operand]) => match &operand.kind {
                Kind::Op(Op::Equal, sides) => self.apply("#", sides),
                Kind::Op(Op::In, sides) => self.apply("\\notin", sides),
                _ => self.apply("~", operands),
            },
            (Op::SetOf, _) => closed(format!("{{{}}}", self.list(operands))),
            (Op::Tuple, _) => closed(format!("<<{}>>", self.list(operands))),
            (Op::Functions, [domain, range]) => closed(format!("[{} -> {}]", self.text(domain), self.text(range))),
            (Op::Apply, [function, key]) => closed(format!("{}{}", self.print(function).enclosed(), self.key(key))),
            (Op::Record | Op::Records, _) => {
                let separator = if op == Op::Record { "|->" } else { ":" };
                let field = |pair: &[Expr]| {
                    format!("{} {separator} {}", self.text(&pair[0]).trim_matches('"'), self.text(&pair[1]))
                };
                closed(format!("[{}]", operands.chunks_exact(2).map(field).collect::<Vec<_>>().join(", ")))
            }
            _ => self.apply(crate::resolve::spelling(op), operands),
        }
    }

    fn key(&mut self, key: &Expr) -> String {
        match &key.kind {
            Kind::Literal(Value::Str(field)) if lexer::is_name(field.as_str()) => format!(".{field}"),
            Kind::Op(Op::Tuple, keys) if keys.len() > 1 => format!("[{}]", self.list(keys)),
            _ => format!("[{}]", self.text(key)),
        }
    }

    fn update(&mut self, update: &Update) -> String {
        let path: String = update.path.iter().map(|key| self.key(key)).collect();
        self.bound.insert(update.old, "@".into());
        format!("!{path} = {}", self.text(&update.value))
    }

    fn subscript(&mut self, subscript: &Expr) -> String {
        let text = self.text(subscript);
        if lexer::is_name(&text) || matches!(subscript.kind, Kind::Op(Op::Tuple, _)) {
            text
        } else {
            format!("({text})")
        }
    }

    fn temporal(&mut self, temporal: Temporal, operands: &[Expr]) -> Printed {
        let mut fairness =
            |prefix| closed(format!("{prefix}{}({})", self.subscript(&operands[1]), self.text(&operands[0])));
        match temporal {
            Temporal::WeakFairness => fairness("WF_"),
            Temporal::StrongFairness => fairness("SF_"),
            Temporal::Always => self.apply("[]", operands),
            Temporal::Eventually => self.apply("<>", operands),
            Temporal::LeadsTo => self.apply("~>", operands),
            Temporal::Unsupported(spelling) => closed(spelling),
            foreign => self.apply(&format!("{foreign:?}"), operands),
        }
    }

    fn case(&mut self, arms: &[(Expr, Expr)], default: Option<&Expr>) -> Printed {
        let mut part = |expr| self.print(expr).enclosed_unless(|_| true);
        let mut arms: Vec<_> =
            arms.iter().map(|(guard, value)| format!("{} -> {}", part(guard), part(value))).collect();
        arms.extend(default.map(|value| format!("OTHER -> {}", part(value))));
        open(format!("CASE {}", arms.join(" [] ")))
    }

    fn name(&self, local: LocalId) -> String {
        let declared = || self.model.locals.get(local.index()).map(|local| local.name.clone());
        self.bound.get(&local).cloned().or_else(declared).unwrap_or_else(|| "x".into())
    }

    fn names(&self, locals: &[LocalId]) -> String {
        locals.iter().map(|&local| self.name(local)).collect::<Vec<_>>().join(", ")
    }

    /// Runs `print` with a free name for each of `locals`.
    fn binding<T>(&mut self, locals: &[LocalId], print: impl FnOnce(&mut Self) -> T) -> T {
        for &local in locals {
            let wish = Some(self.name(local)).filter(|name| lexer::is_name(name)).unwrap_or_else(|| "x".into());
            let mut candidates = [wish.clone()].into_iter().chain((1..).map(|number| format!("{wish}{number}")));
            let name = candidates.find(|name| !self.taken.contains(name)).unwrap_or_default();
            self.taken.insert(name.clone());
            self.bound.insert(local, name);
        }
        let printed = print(self);
        for name in locals.iter().filter_map(|local| self.bound.remove(local)) {
            self.taken.remove(&name);
        }
        printed
    }

    fn bounded(&mut self, bounds: &[Bound], body: &Expr) -> (String, Printed) {
        let locals: Vec<_> = bounds.iter().flat_map(|bound| bound.pattern.locals()).copied().collect();
        self.binding(&locals, |printer| {
            let in_set = |inner: &Operator| inner.low > 5;
            let domain = |bound: &Bound| Some(printer.print(bound.domain.as_ref()?).enclosed_unless(in_set));
            let domains: Vec<_> = bounds.iter().map(domain).collect();
            let is_plain = |index: usize| matches!(bounds.get(index), Some(Bound { pattern: Pattern::Name(_), .. }));
            let write = |(index, bound): (usize, &Bound)| {
                let names = printer.names(bound.pattern.locals());
                let pattern = if is_plain(index) { names } else { format!("<<{names}>>") };
                let shares_domain = is_plain(index) && is_plain(index + 1) && domains[index] == domains[index + 1];
                domains[index]
                    .as_ref()
                    .filter(|_| !shares_domain)
                    .map_or(pattern.clone(), |set| format!("{pattern} \\in {set}"))
            };
            (bounds.iter().enumerate().map(write).collect::<Vec<_>>().join(", "), printer.print(body))
        })
    }

    fn bind(&mut self, binder: Binder, bounds: &[Bound], body: &Expr) -> Printed {
        let (bounds, body) = self.bounded(bounds, body);
        match binder {
            Binder::Forall => open(format!("\\A {bounds} : {}", body.text)),
            Binder::Exists => open(format!("\\E {bounds} : {}", body.text)),
            Binder::Choose => open(format!("CHOOSE {bounds} : {}", body.text)),
            Binder::Filter => closed(format!("{{{bounds} : {}}}", body.text)),
            Binder::Map => closed(format!("{{{} : {bounds}}}", body.enclosed_unless(|inner| inner.name() != "\\in"))),
            Binder::Function => closed(format!("[{bounds} |-> {}]", body.text)),
        }
    }

    fn let_in(&mut self, values: &[(LocalId, Expr)], body: &Expr) -> Printed {
        let locals: Vec<_> = values.iter().map(|&(local, _)| local).collect();
        self.binding(&locals, |printer| {
            let mut text = "LET".to_string();
            for (index, (local, value)) in values.iter().enumerate() {
                let (parameters, body) = crate::resolve::unwrap_lambda(value.clone());
                let name = printer.name(*local);
                let signature = |parameters: String| {
                    if parameters.is_empty() { name.clone() } else { format!("{name}({parameters})") }
                };
                if values[..=index].iter().any(|(_, earlier)| mentions(earlier, *local)) {
                    text.insert_str(3, &format!(" RECURSIVE {}", signature(vec!["_"; parameters.len()].join(", "))));
                }
                text += &printer.binding(&parameters, |printer| {
                    format!(" {} == {}", signature(printer.names(&parameters)), printer.text(&body))
                });
            }
            open(format!("{text} IN {}", printer.text(body)))
        })
    }
}

fn mentions(expr: &Expr, local: LocalId) -> bool {
    matches!(expr.kind, Kind::Local(other, _) if other == local)
        || crate::with_stack(|| expr.children().into_iter().any(|child| mentions(child, local)))
}

fn literal(value: &Value) -> Printed {
    let text = value.to_string();
    let is_closed = !text.starts_with('-') && !matches!(value, Value::Lazy(_) | Value::Real(_));
    if is_closed || lexer::is_name(&text) { closed(text) } else { open(text) }
}
