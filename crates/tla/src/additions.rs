//! What TLC's flags add to the `.cfg`.

use throng_model::{Definition, Diagnostic, Expr, Formula, Kind, Op, Property, PropertyKind, Span, Value, VariableId};

use crate::load::Loader;
use crate::resolve::Resolver;

const MODULE: &str = "_Flags";

#[derive(Clone, Debug, Default)]
pub struct Additions {
    /// A state at this level is a violation. Initial states are at level 1.
    pub forbidden_level: Option<i64>,
    /// States at this level are checked, and the search goes no further.
    pub last_level: Option<i64>,
    /// A file with a counterexample, which the search is to follow.
    pub trace: Option<(TraceFormat, String)>,
    /// Each is a module, and a definition of it.
    pub postconditions: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug)]
pub enum TraceFormat {
    Json,
    Binary,
}

impl Additions {
    pub(crate) fn load(&self, loader: &mut Loader) {
        if self.forbidden_level.is_some() || self.last_level.is_some() || self.trace.is_some() {
            loader.require(MODULE);
        }
        self.postconditions.iter().for_each(|(module, _)| loader.require(module));
    }

    pub(crate) fn apply(&self, resolver: &mut Resolver) {
        let mut is_before = |level| {
            let expr = resolver.call_in(MODULE, "IsBefore", vec![Expr::int(level, Span::NONE)], Span::NONE)?;
            Some(Formula { name: format!("TLCGet(\"level\") < {level}"), expr })
        };
        let [invariant, constraint] = [self.forbidden_level, self.last_level].map(|level| is_before(level?));
        let property = |Formula { name, expr }| Property { name, kind: PropertyKind::Invariant, expr };
        resolver.model.properties.extend(invariant.map(property));
        resolver.model.search.constraints.extend(constraint);
        resolver.diagnostics.extend(self.last_level.map(|level| {
            Diagnostic::warning("bounded", Span::NONE, format!("runs of more than {level} states are not searched"))
        }));
        if let Some((format, path)) = &self.trace {
            follow(resolver, *format, path);
        }
        for (module, name) in &self.postconditions {
            match resolver.call_in(module, name, Vec::new(), Span::NONE) {
                Some(expr) => resolver.model.search.postconditions.push(Formula { name: name.clone(), expr }),
                None => {
                    let message = format!("module `{module}` has no definition `{name}` without parameters");
                    resolver.diagnostics.push(Diagnostic::error("config-name", Span::NONE, message));
                }
            }
        }
    }
}

fn follow(resolver: &mut Resolver, format: TraceFormat, path: &str) -> Option<()> {
    let span = Span::NONE;
    let reader = match format {
        TraceFormat::Json => "JsonRecording",
        TraceFormat::Binary => "BinaryRecording",
    };
    let body = resolver.call_in(MODULE, reader, vec![Expr::literal(resolver.model.string(path), span)], span)?;
    let (model, mut fields) = (&mut resolver.model, Vec::new());
    for (variable, id) in model.variables.iter().zip(0..) {
        fields.push(Expr::literal(Value::Str(model.symbols.intern(&variable.name)), span));
        fields.push(Expr::new(Kind::Variable(VariableId(id)), span));
    }
    // As a constant definition, the file is read once.
    let recording = model.add_definition(Definition { name: "-loadTrace".into(), span, parameters: Vec::new(), body });
    let arguments = vec![Expr::new(Kind::Call(recording, Vec::new()), span), Expr::op(Op::Record, fields, span)];
    let expr = resolver.call_in(MODULE, "Follows", arguments.clone(), span)?;
    resolver.model.search.constraints.push(Formula { name: "-loadTrace".into(), expr });
    resolver.model.search.view = resolver.call_in(MODULE, "Place", arguments, span);
    // Only the recorded state is wanted, and not a permutation of it.
    resolver.model.search.symmetry = None;
    Some(())
}
