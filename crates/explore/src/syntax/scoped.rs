//! An expression together with the names in scope, so that a part of a definition can stand alone.

use std::rc::Rc;

use throng_eval::{At, Instance, Level};
use throng_model::{Bound, Diagnostic, Expr, Kind, LocalId, Model, Pattern, Span, Value};

/// Names that stand for other names this many times in a row are taken to be a recursion without end.
const LONGEST_CHAIN: usize = 100;
/// The most instances of a quantified temporal formula.
const MOST_INSTANCES: usize = 100_000;

#[derive(Clone)]
pub struct Scoped {
    pub expr: Expr,
    scope: Option<Rc<Frame>>,
}

/// Means what a `Kind::Let` means.
struct Frame {
    bindings: Vec<(LocalId, Expr)>,
    outer: Option<Rc<Frame>>,
}

impl Scoped {
    pub fn new(closed: &Expr) -> Scoped {
        Scoped { expr: closed.clone(), scope: None }
    }

    /// Another expression in the same scope.
    pub fn part(&self, expr: &Expr) -> Scoped {
        Scoped { expr: expr.clone(), scope: self.scope.clone() }
    }

    fn bind(&self, bindings: Vec<(LocalId, Expr)>, body: &Expr) -> Scoped {
        Scoped { expr: body.clone(), scope: Some(Rc::new(Frame { bindings, outer: self.scope.clone() })) }
    }

    fn frames(&self) -> impl Iterator<Item = &Rc<Frame>> {
        std::iter::successors(self.scope.as_ref(), |frame| frame.outer.as_ref())
    }

    /// The expression under the `Let`s that it needs.
    pub fn close(&self) -> Expr {
        self.frames().fold(self.expr.clone(), |body, frame| {
            let binds = |id: LocalId| frame.bindings.iter().any(|binding| binding.0 == id);
            if !body.contains(&mut |inner| matches!(inner.kind, Kind::Local(id, _) if binds(id))) {
                return body;
            }
            Expr::new(Kind::Let(frame.bindings.clone(), body), self.expr.span)
        })
    }

    fn look_up(&self, id: LocalId) -> Option<Scoped> {
        self.frames().find_map(|frame| {
            let (_, value) = frame.bindings.iter().find(|binding| binding.0 == id)?;
            Some(Scoped { expr: value.clone(), scope: Some(Rc::clone(frame)) })
        })
    }

    /// Closes an argument. An operator must stay a `Lambda`.
    fn close_argument(&self) -> Expr {
        match &self.expr.kind {
            Kind::Lambda(names, body) => {
                Expr::new(Kind::Lambda(names.clone(), self.part(body).close()), self.expr.span)
            }
            Kind::Local(id, arguments) if arguments.is_empty() => match self.look_up(*id) {
                Some(value) if matches!(value.expr.kind, Kind::Lambda(..)) => value.close_argument(),
                _ => self.close(),
            },
            _ => self.close(),
        }
    }

    /// What a name, a `Let` or a mark stands for.
    pub fn unfold(&self, model: &Model) -> Option<Scoped> {
        let passed = |names: &[LocalId], arguments: &[Expr]| {
            names.iter().zip(arguments).map(|(&name, argument)| (name, self.part(argument).close_argument())).collect()
        };
        match &self.expr.kind {
            Kind::Action(_, _, body) => Some(self.part(body)),
            Kind::Let(values, body) => Some(self.bind(values.clone(), body)),
            Kind::Call(id, arguments) => {
                let body = &model[*id].body;
                Some(Scoped::new(body).bind(passed(&model[*id].parameters, arguments), body))
            }
            Kind::Local(id, arguments) => {
                let value = self.look_up(*id)?;
                match &value.expr.kind {
                    Kind::Lambda(names, body) => Some(value.bind(passed(names, arguments), body)),
                    _ => arguments.is_empty().then_some(value),
                }
            }
            _ => None,
        }
    }

    /// This expression and all that it stands for in turn.
    pub fn unfoldings(&self, model: &Model) -> impl Iterator<Item = Scoped> {
        std::iter::successors(Some(self.clone()), |scoped| scoped.unfold(model)).take(LONGEST_CHAIN)
    }

    /// The first operator behind all names.
    pub fn core(&self, model: &Model) -> Scoped {
        self.unfoldings(model).last().unwrap_or_else(|| self.clone())
    }

    /// The value, if it needs no state.
    pub fn constant(&self, instance: &Instance) -> Result<Value, Diagnostic> {
        instance.value(&self.close(), At::default()).map_err(|error| *error.diagnostic)
    }

    /// The truth of a formula that depends on no state.
    pub fn constant_truth(&self, instance: &Instance) -> Option<bool> {
        let closed = self.close();
        (instance.level(&closed) == Level::Constant).then(|| instance.truth(&closed, At::default()).ok())?
    }

    /// `body` for each choice of the bound names from their constant sets.
    pub fn instances(&self, bounds: &[Bound], body: &Expr, instance: &Instance) -> Result<Vec<Scoped>, Diagnostic> {
        let refuse = |span: Span, why: &str| {
            Diagnostic::error("temporal-quantifier", span, format!("cannot check this temporal quantifier: {why}"))
                .help("let it range over a small constant set")
        };
        let mut choices = vec![Vec::new()];
        for bound in bounds {
            let domain = bound.domain.as_ref().ok_or_else(|| refuse(self.expr.span, "it has no bound"))?;
            let set = self.part(domain).constant(instance).map_err(|cause| {
                refuse(domain.span, "its set has no constant value").note(cause.span, cause.message)
            })?;
            let members = throng_eval::members(&set).map_err(|_| refuse(domain.span, "it needs a finite set"))?;
            if members.len() * choices.len() > MOST_INSTANCES {
                return Err(refuse(domain.span, "its set is too large"));
            }
            let matches: Option<Vec<_>> = members.iter().map(|member| take_apart(bound, member, domain.span)).collect();
            let matches = matches.ok_or_else(|| refuse(domain.span, "a member does not fit the tuple of names"))?;
            let extend =
                |earlier: &Vec<_>| matches.iter().map(|more| [&earlier[..], more].concat()).collect::<Vec<_>>();
            choices = choices.iter().flat_map(extend).collect();
        }
        Ok(choices.into_iter().map(|bindings| self.bind(bindings, body)).collect())
    }
}

fn take_apart(bound: &Bound, member: &Value, span: Span) -> Option<Vec<(LocalId, Expr)>> {
    let values = match (&bound.pattern, member) {
        (Pattern::Name(_), _) => std::slice::from_ref(member),
        (Pattern::Tuple(names), Value::Function(tuple)) if tuple.is_sequence() && tuple.values.len() == names.len() => {
            &tuple.values
        }
        _ => return None,
    };
    let literals = values.iter().map(|value| Expr::literal(value.clone(), span));
    Some(bound.pattern.locals().iter().copied().zip(literals).collect())
}
