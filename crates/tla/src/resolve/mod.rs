//! Syntax trees to the model's definitions.
//!
//! A module is read once for each instance of it, with its constants and variables standing for what the instance
//! substitutes. The model's definitions are closed, so a definition that is made where bound names are visible (the
//! parameters of `I(p) == INSTANCE M`, or those around a `LET`) takes them as leading parameters: see `frame`.

mod definition;
mod expression;
mod instance;
mod module;
mod overrides;
mod primitives;
mod reference;
mod scope;
mod select;

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use throng_model::{DefinitionId, Diagnostic, Expr, LocalId, Model, ParameterId, Span, VariableId};

use crate::config::Config;
use crate::load::{Loaded, Loader, Origin};

pub use primitives::spelling;
pub use reference::unwrap_lambda;
pub use scope::Target;

use instance::Context;
use overrides::Overrides;
use scope::{Entry, Scope, ScopeId};

/// For each parameter of an operator, how many arguments it takes itself.
pub type Arities = Rc<[usize]>;

pub struct Resolver {
    pub model: Model,
    pub diagnostics: Vec<Diagnostic>,
    /// The specification's own definitions, in the order of the text.
    pub own_definitions: Vec<DefinitionId>,
    /// The definitions that were read under an instance's substitutions, each with the number of that instance.
    pub instantiated: HashMap<DefinitionId, usize>,
    /// By instance, the definitions that stand for those of its variables that are not merely renamed.
    pub substituted: HashMap<usize, HashSet<DefinitionId>>,
    instances: usize,
    /// The model's variables and parameters, by name.
    variables: HashMap<Rc<str>, VariableId>,
    parameters: HashMap<Rc<str>, ParameterId>,
    /// Where variables are declared. In an instance, their meanings do not tell them from constants.
    variable_sites: HashSet<Span>,
    /// Statements that are only level-checked.
    pub theorems: Vec<Expr>,
    /// Whether a name may be given a second meaning, which TLA+ does not allow.
    pub may_shadow: bool,
    modules: HashMap<Rc<str>, Loaded>,
    /// The scopes of the modules without parameters, which all instances share.
    shared: HashMap<Rc<str>, ScopeId>,
    scopes: Vec<Scope>,
    scope: ScopeId,
    /// The names that nested expressions have bound in `scope`, with what they hid.
    trail: Vec<(Rc<str>, Option<Entry>)>,
    /// The bound names around the current expression. A meaning refers to them by position, and a definition made at
    /// some depth is passed that many of them; so each definition can have fresh locals for the same positions.
    frame: Vec<(LocalId, Arities)>,
    context: Context,
    /// The name and origin of the module being read.
    module: (Rc<str>, Origin),
    overrides: Overrides,
}

impl Resolver {
    pub fn new(loader: Loader, config: &Config) -> Resolver {
        Resolver {
            model: loader.model,
            diagnostics: loader.diagnostics,
            own_definitions: Vec::new(),
            instantiated: HashMap::new(),
            substituted: HashMap::new(),
            instances: 0,
            variables: HashMap::new(),
            parameters: HashMap::new(),
            variable_sites: HashSet::new(),
            theorems: Vec::new(),
            may_shadow: false,
            modules: loader.modules,
            shared: HashMap::new(),
            scopes: vec![Scope::default(), primitives::language()],
            scope: ScopeId(0),
            trail: Vec::new(),
            frame: Vec::new(),
            context: Context::default(),
            module: ("".into(), Origin::User),
            overrides: Overrides::new(config),
        }
    }

    /// Reads the root module, and stays in its scope.
    pub fn root(&mut self, name: &Rc<str>) {
        self.model.name = name.to_string();
        self.scope = self.file_module(name).unwrap_or(self.scope);
        // As in TLC, the assumptions of extended modules are checked, and those of instances are not.
        self.model.assumptions = [&self.scopes[self.scope.0].assumptions[..], &self.context.assumptions].concat();
    }

    /// Applies a definition of a loaded module that the specification need not extend.
    pub fn call_in(&mut self, module: &str, name: &str, arguments: Vec<Expr>, span: Span) -> Option<Expr> {
        let meaning = self.file_module(&module.into()).and_then(|scope| self.find_in(scope, name))?;
        (meaning.arities.len() == arguments.len()).then(|| self.call(meaning.target, None, arguments, span))
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Reports an error, and returns an expression to go on with.
    pub fn fail(&mut self, diagnostic: Diagnostic) -> Expr {
        let span = diagnostic.span;
        self.diagnostics.push(diagnostic);
        placeholder(span)
    }
}

fn placeholder(span: Span) -> Expr {
    Expr::bool(true, span)
}

fn first_order(arity: usize) -> Arities {
    std::iter::repeat_n(0, arity).collect()
}

fn count(number: usize, noun: &str) -> String {
    match number {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{number} {noun}s"),
    }
}
