//! What an expression can depend on.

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
