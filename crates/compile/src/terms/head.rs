//! The kinds of term.

use smallvec::SmallVec;
use throng_model::{ActionId, Native, VariableId};

use crate::values::{Handle, Primitive};

/// A name that is held in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Local {
    /// A bound name, by the number of binders around its own.
    Bound(u32),
    /// A whole variable, before terms are placed on a layout, and in recursive operators.
    Variable(VariableId, Side),
    /// A value that the step under way has given to a slot. Nested steps, as in `ENABLED`, have later stages.
    Assigned { stage: u16, slot: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Side {
    Current,
    Next,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Loop {
    Forall,
    Exists,
    Choose,
    Filter,
    /// The items of a sequence that pass a test.
    Subsequence,
    Map,
    Function,
    /// `\E` in an action: each member is a way on.
    Pick,
    /// `\A` in an action.
    Each,
    /// Takes a step for each member.
    Steps,
}

/// A binder's names are in scope in its last operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Head {
    Constant(Handle),
    /// Gives the state back to the reference evaluator: an error, or something that is not compiled.
    Fail,
    Local(Local),
    /// A field of a packed state.
    Slot(Side, u32),
    /// Whether the operands, which are slots, hold the same bits on both sides.
    Unmoved,
    Primitive(Primitive),
    And,
    Or,
    If,
    /// Evaluates all its operands and is the last.
    After,
    /// Operands: a function, a key, and the new value, which is evaluated only if the function has the key.
    Update,
    /// Operands: a value, the body.
    Let(Local),
    /// Operands: a set, the body.
    Loop(Loop, Local),
    /// Operands: a finite set or a sequence, the first total, the next total.
    Fold {
        item: Local,
        total: Local,
    },
    Recur {
        recursion: u32,
        /// Zero if it has no effect. Otherwise it keeps calls apart.
        call: u32,
    },
    /// A library operator with an effect or an operator among its operands. `call` keeps effects apart.
    Native {
        native: Native,
        call: u32,
    },
    Lambda {
        first: u32,
        arity: u32,
    },
    /// A value's code in a slot's dictionary, shifted, as an integer.
    Code {
        slot: u32,
        shift: u32,
    },
    /// The bitwise or of codes.
    Codes,

    // Actions, until they are sequenced.
    /// `\/` in an action: each operand that holds is a way on.
    Branch,
    /// `x' = e`.
    Assign,
    /// `x' \in S`.
    AssignFrom,
    Mark(ActionId),
    /// `ENABLED`, in the state on this side.
    Enabled(Side),
    Compose,

    // Steps, which add successors. `If`, `After`, `Let` and `Fail` serve as steps too.
    Stop,
    Emit,
    Both,
    /// Operands: the codes of `count` slots from `first` on, or the value of a raw slot; the rest of the step.
    Store {
        first: u32,
        count: u32,
    },
    Label(ActionId),
    /// Operands: in how many ways the rest is reached; the rest.
    Weigh,
}

impl Head {
    pub fn binds(self) -> SmallVec<[Local; 2]> {
        match self {
            Head::Let(local) | Head::Loop(_, local) => [local].into_iter().collect(),
            Head::Fold { item, total } => [item, total].into(),
            Head::Lambda { first, arity } => (first..first + arity).map(Local::Bound).collect(),
            _ => SmallVec::new(),
        }
    }
}
