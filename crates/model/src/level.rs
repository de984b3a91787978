//! What an expression can depend on.

use crate::Kind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Level {
    #[default]
    Constant,
    State,
    Action,
    Temporal,
}

impl Level {
    pub fn describe(self) -> &'static str {
        ["a constant", "a state expression", "an action", "a temporal formula"][self as usize]
    }
}

impl Kind {
    /// The level of a node whose highest part has the level `parts`. It does not look behind names.
    pub fn level(&self, parts: Level) -> Level {
        match self {
            Kind::Variable(_) | Kind::Enabled(_) => Level::State,
            Kind::Prime(_) | Kind::Unchanged(_) | Kind::Compose(..) => Level::Action,
            Kind::StepOrStutter(..) | Kind::ChangingStep(..) => Level::Action,
            Kind::Temporal(..) => Level::Temporal,
            _ => parts,
        }
    }
}
