//! Register code: the one form that is interpreted at first and compiled to native code once it is hot.

mod body;
mod inputs;
mod outline;
mod steps;
mod values;

pub use outline::{Role, lower};
use throng_model::Native;

use crate::terms::Side;
use crate::values::{Binary, Handle, Primitive};

/// Holds a handle, a cursor or a word of a draft.
pub type Register = u32;
pub type Label = u32;
pub type FunctionId = u32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Register(Register),
    Constant(Handle),
}

/// The successor under construction: the words of a state, then the word that `Steps` keeps beside it.
pub type Draft = smallvec::SmallVec<[Register; 6]>;

#[derive(Debug)]
pub enum Test {
    Truth(Operand),
    /// The primitive is `Equal`, `Less` or `LessEqual`.
    Compare(Primitive, Binary, Operand, Operand),
    /// Whether the two states agree under these masks.
    Unmoved(Box<[u64]>),
}

#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum Collection {
    Set,
    SortedSet,
    Sequence,
    Function,
}

/// A library operator's call. An operator among its operands is a function and the number of arguments it captures.
#[derive(Debug)]
pub struct LibraryCall {
    pub native: Native,
    pub operands: Vec<Option<(FunctionId, usize)>>,
}

/// Any instruction that cannot give its result makes the whole call fail.
#[derive(Debug)]
pub enum Instruction {
    Move {
        to: Register,
        from: Operand,
    },
    Read {
        to: Register,
        side: Side,
        slot: u32,
    },
    Binary {
        to: Register,
        primitive: Primitive,
        entry: Binary,
        a: Operand,
        b: Operand,
    },
    Apply {
        to: Register,
        primitive: Primitive,
        operands: Box<[Operand]>,
    },
    Library {
        to: Register,
        call: Box<LibraryCall>,
        arguments: Box<[Operand]>,
    },
    Call {
        to: Register,
        function: FunctionId,
        arguments: Box<[Operand]>,
    },
    Encode {
        to: Register,
        slot: u32,
        shift: u32,
        value: Operand,
    },
    Join {
        to: Register,
        a: Operand,
        b: Operand,
    },

    Place(Label),
    Jump(Label),
    JumpIf {
        test: Test,
        truth: bool,
        target: Label,
    },
    /// Points a cursor at the first item. While sampling, one that makes a choice starts anywhere.
    Start {
        cursor: Register,
        items: Operand,
        is_choice: bool,
    },
    /// Takes the item of a set or sequence that the cursor, counting from 1, points at, and moves the cursor on.
    Next {
        to: Register,
        items: Operand,
        cursor: Register,
        done: Label,
    },
    Return(Operand),
    Fail,

    /// Notes how many values have been pushed.
    Open {
        mark: Register,
    },
    Push(Operand),
    /// Builds a value from those pushed since the mark. `domain` is that of a function.
    Collect {
        to: Register,
        mark: Register,
        collection: Collection,
        domain: Operand,
    },

    /// Takes the draft that the caller left.
    Receive(Draft),
    /// `to = from & keep | bits`.
    Patch {
        to: Register,
        from: Register,
        keep: u64,
        bits: u64,
    },
    /// `to = from & keep | value >> drop << shift`, where `drop` removes the tag of a code.
    Insert {
        to: Register,
        from: Register,
        keep: u64,
        value: Register,
        drop: u32,
        shift: u32,
    },
    Weigh {
        to: Register,
        from: Register,
        ways: Operand,
    },
    Emit(Draft),
    CallSteps {
        function: FunctionId,
        arguments: Box<[Operand]>,
        draft: Draft,
    },
}

#[derive(Debug, Default)]
pub struct Function {
    /// The arguments arrive in the first registers.
    pub parameters: usize,
    pub registers: usize,
    pub code: Vec<Instruction>,
    /// Where each label is placed.
    pub labels: Vec<usize>,
    pub loops: usize,
    pub key: Option<Key>,
    pub is_recursive: bool,
    pub makes_steps: bool,
}

impl Function {
    /// What compiling it costs, in instructions. Each label may have to pass on each register.
    pub fn effort(&self) -> u64 {
        const FIXED: usize = 12;
        (FIXED + self.code.len() + (self.registers * self.labels.len()).saturating_sub(1 << 15) / 4) as u64
    }

    /// Values that live through many nested loops make register allocation much more than linear.
    pub fn is_tangled(&self) -> bool {
        self.loops > 40 || self.code.len() > 5000
    }
}

/// What a function's results are remembered by: its arguments, and the bits of the states that it reads.
#[derive(Debug)]
pub struct Key {
    /// Masks of words, which are counted through the current state and on through the next.
    pub masks: Vec<(usize, u64)>,
    /// For steps, the bits of each word that they may write.
    pub writes: Vec<u64>,
    /// In words, with two arguments to a word.
    pub length: usize,
    /// A guess at the nanoseconds that a hit saves.
    pub saving: u32,
}

impl Key {
    pub const LONGEST: usize = 24;
}
