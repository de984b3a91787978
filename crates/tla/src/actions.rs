//! Marks the parts of the next-state action that steps are named after.
//!
//! As in TLC, disjunctions, `\E` and definitions are opened, and each part that remains is named after the definition
//! that it stands in, with that definition's arguments.

use hashbrown::HashMap;
use throng_model::{ActionId, Binder, DefinitionId, Expr, Kind, LocalId, Model, Name, Span};

use crate::level::{Level, Levels};
use crate::resolve::Resolver;

struct Marker<'a> {
    model: &'a mut Model,
    instantiated: &'a HashMap<DefinitionId, usize>,
    levels: Levels,
    /// TLC does not open an `\E` over a set that depends on the state, nor an instance.
    as_tlc: bool,
    /// The definitions that were reached: each is either one action, or was opened and marked inside.
    reached: HashMap<DefinitionId, Option<ActionId>>,
}

/// The definition that a part stands in.
struct Owner {
    name: String,
    parameters: Vec<LocalId>,
}

pub fn mark(resolver: &mut Resolver, next: &Expr, as_tlc: bool) -> Expr {
    let (model, instantiated) = (&mut resolver.model, &resolver.instantiated);
    let mut marker = Marker { model, instantiated, levels: Levels::default(), as_tlc, reached: HashMap::new() };
    marker.part(next, &Owner { name: "Action".into(), parameters: Vec::new() })
}

impl Marker<'_> {
    fn is_constant(&mut self, expr: &Expr) -> bool {
        !matches!(expr.kind, Kind::Lambda(..)) && self.levels.of(self.model, expr) == Level::Constant
    }

    fn opens(&mut self, expr: &Expr) -> bool {
        match &expr.kind {
            Kind::Or(_) | Kind::Call(..) => true,
            Kind::Let(values, body) => {
                self.levels.enter_let(self.model, values);
                crate::with_stack(|| self.opens(body))
            }
            Kind::Bind(Binder::Exists, bounds, body) => {
                let mut domains = bounds.iter().flat_map(|bound| &bound.domain);
                (!self.as_tlc || domains.all(|domain| self.is_constant(domain)))
                    && crate::with_stack(|| self.opens(body))
            }
            Kind::Local(..) => self.levels.of(self.model, expr) == Level::Action,
            _ => false,
        }
    }

    fn add(&mut self, name: String, span: Span) -> ActionId {
        self.model.add_action(Name { name, span })
    }

    fn part(&mut self, expr: &Expr, owner: &Owner) -> Expr {
        let span = expr.span;
        let kind = crate::with_stack(|| match (self.opens(expr), &expr.kind) {
            (true, Kind::Or(parts)) => Kind::Or(parts.iter().map(|part| self.part(part, owner)).collect()),
            (true, Kind::Let(values, body)) => Kind::Let(values.clone(), self.part(body, owner)),
            (true, Kind::Bind(binder, bounds, body)) => Kind::Bind(*binder, bounds.clone(), self.part(body, owner)),
            (true, Kind::Call(id, arguments)) => self.call(expr, *id, arguments),
            (true, Kind::Local(local, arguments)) => {
                let action = self.add(self.model[*local].name.clone(), span);
                Kind::Action(action, self.shown(arguments), expr.clone())
            }
            _ => {
                let arguments = owner.parameters.iter().map(|&local| Expr::local(local, span));
                Kind::Action(self.add(owner.name.clone(), self.place(expr)), arguments.collect(), expr.clone())
            }
        });
        Expr::new(kind, span)
    }

    /// Where TLC says that a part is: inside the `LET`s and constant `\E`s that it starts with.
    fn place(&self, expr: &Expr) -> Span {
        let (mut levels, mut expr) = (Levels::default(), expr);
        loop {
            expr = match &expr.kind {
                Kind::Let(values, body) => {
                    levels.enter_let(self.model, values);
                    body
                }
                Kind::Bind(Binder::Exists, bounds, body)
                    if bounds
                        .iter()
                        .flat_map(|bound| &bound.domain)
                        .all(|set| levels.of(self.model, set) == Level::Constant) =>
                {
                    body
                }
                _ => return expr.span,
            };
        }
    }

    /// The arguments, if they all have values before the step is taken.
    fn shown(&mut self, arguments: &[Expr]) -> Vec<Expr> {
        if arguments.iter().all(|argument| self.is_constant(argument)) { arguments.to_vec() } else { Vec::new() }
    }

    fn call(&mut self, call: &Expr, id: DefinitionId, arguments: &[Expr]) -> Kind {
        let definition = self.model[id].clone();
        if self.shown(arguments).len() < arguments.len() {
            return Kind::Action(self.add(definition.name, call.span), Vec::new(), call.clone());
        }
        if !self.reached.contains_key(&id) {
            let is_closed = self.as_tlc && self.instantiated.contains_key(&id);
            if !is_closed && self.opens(&definition.body) {
                self.reached.insert(id, None);
                let owner = Owner { name: definition.name, parameters: definition.parameters };
                self.model.definitions[id.index()].body = self.part(&definition.body, &owner);
            } else {
                let action = self.add(definition.name, self.place(&definition.body));
                self.reached.insert(id, Some(action));
            }
        }
        // A mark inside the definition would also name the steps of other actions that use it as a conjunct.
        match self.reached[&id] {
            Some(action) => Kind::Action(action, arguments.to_vec(), call.clone()),
            None => call.kind.clone(),
        }
    }
}
