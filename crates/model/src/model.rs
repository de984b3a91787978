//! A transition system with its properties.

use crate::{Expr, Sources, Span, Symbols, Type};

/// Declares an id type for each of the model's lists, and lets the model be indexed by it.
macro_rules! ids {
    ($($id:ident: $list:ident of $item:ty, $add:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl $id {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl std::ops::Index<$id> for Model {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$list[id.index()]
            }
        }

        impl Model {
            pub fn $add(&mut self, item: $item) -> $id {
                self.$list.push(item);
                $id(self.$list.len() as u32 - 1)
            }
        }
    )*};
}

ids! {
    ParameterId: parameters of Parameter, add_parameter;
    VariableId: variables of Variable, add_variable;
    DefinitionId: definitions of Definition, add_definition;
    LocalId: locals of Name, add_local;
    ActionId: actions of Name, add_action;
}

/// What a front end makes of its input. With a value for each parameter, it describes one instance.
///
/// ```
/// use throng_model::{Model, Span, Variable};
/// let mut model = Model::default();
/// let round = model.add_variable(Variable { name: "round".into(), span: Span::NONE, declared: None });
/// assert_eq!(model[round].name, "round");
/// ```
#[derive(Clone, Debug, Default)]
pub struct Model {
    pub name: String,
    pub sources: Sources,
    pub symbols: Symbols,
    pub parameters: Vec<Parameter>,
    pub variables: Vec<Variable>,
    pub definitions: Vec<Definition>,
    /// Every bound name. Each binder has its own.
    pub locals: Vec<Name>,
    /// The names of the `Kind::Action` marks in `Behaviour::next`.
    pub actions: Vec<Name>,
    /// Constant formulas that the parameters must satisfy.
    pub assumptions: Vec<Formula>,
    /// Absent if there are only assumptions to check.
    pub behaviour: Option<Behaviour>,
    pub properties: Vec<Property>,
    /// State predicates that may be invariants. They are never assumed.
    pub hints: Vec<Formula>,
    /// Parts of a step that no `Kind::Action` mark can name, because one step takes several. Each is given by the
    /// state predicate that says that a step with it is possible.
    pub cases: Vec<Formula>,
    /// The definitions that the configuration replaces, as it writes them. A proof rests on these.
    pub overrides: Vec<String>,
    pub search: SearchSettings,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub name: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub span: Span,
    pub declared: Option<Type>,
    /// A constant expression; absent if the parameter is free.
    pub value: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub span: Span,
    pub declared: Option<Type>,
}

/// A named operator. Its body mentions no local but its own parameters and those that it binds; it may recurse.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub span: Span,
    pub parameters: Vec<LocalId>,
    pub body: Expr,
}

#[derive(Clone, Debug)]
pub struct Formula {
    pub name: String,
    pub expr: Expr,
}

/// `init /\ [][next]_variables /\ fairness`. A behaviour may always stutter.
#[derive(Clone, Debug)]
pub struct Behaviour {
    pub init: Expr,
    pub next: Expr,
    /// Temporal conjuncts: weak and strong fairness, and any others.
    pub fairness: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub name: String,
    pub kind: PropertyKind,
    pub expr: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PropertyKind {
    /// A state predicate that holds in every reachable state.
    Invariant,
    /// A formula that holds of every behaviour.
    Temporal,
}

/// What shapes a search of one instance, and means nothing to a proof.
#[derive(Clone, Debug, Default)]
pub struct SearchSettings {
    pub check_deadlock: bool,
    pub constraints: Vec<Formula>,
    pub action_constraints: Vec<Formula>,
    /// A set of permutations of atoms.
    pub symmetry: Option<Expr>,
    /// States with equal views count as one.
    pub view: Option<Expr>,
    /// A record to show in place of each state of a trace.
    pub alias: Option<Expr>,
    pub postconditions: Vec<Formula>,
    /// The least and greatest value to try for each number that a `Kind::Relation` leaves open.
    pub ints: Option<(i64, i64)>,
}
