//! Runs register code: looks results up, interprets what is cold, and calls native code for what is hot.

mod hubs;
mod interpret;
mod memo;
mod native;
mod scratch;

use std::ops::ControlFlow;
use std::sync::Arc;

use smallvec::SmallVec;
use throng_eval::{At, Fault, Operand};
use throng_model::Value;

use self::native::Compiled;
pub use self::scratch::Scratch;
use crate::code::{Collection, Function, FunctionId, Instruction, Key, LibraryCall};
use crate::layout::Layout;
use crate::values::{Handle, Items, Universe};
use crate::{Steps, Tier};

/// Compiling an instruction takes as long as interpreting it about this many times.
const HOT: u64 = 1500;
/// A function that is dearer to compile than this, in instructions, must first turn hot.
const MOST_EFFORT_AHEAD: u64 = 1 << 16;
/// Deeper recursion is left to the reference evaluator.
const DEEPEST_RECURSION: u32 = 10_000;
/// Initial states are handed over in batches of this many.
pub const BATCH: usize = 2048;
/// Those that are to be remembered are held back up to this many words.
const HELD_BACK: usize = 1 << 18;

/// The code for one layout, shared by all workers.
pub struct Program {
    pub layout: Arc<Layout>,
    pub universe: Arc<Universe>,
    functions: Vec<Function>,
    compiled: Vec<Compiled>,
    /// How many times its own length a function is interpreted before it is compiled.
    patience: u64,
}

impl Program {
    pub fn new(functions: Vec<Function>, layout: Arc<Layout>, universe: Arc<Universe>, tier: Tier) -> Program {
        let patience = match tier {
            Tier::Native => 0,
            Tier::Adaptive => HOT,
            Tier::Interpreted | Tier::Reference => u64::MAX,
        };
        Program {
            layout,
            universe,
            compiled: functions.iter().map(|_| Compiled::default()).collect(),
            functions,
            patience,
        }
    }

    /// For steps that are made once and take long, which would never turn hot.
    pub fn compile_now(&self, id: FunctionId) {
        let function = &self.functions[id as usize];
        let is_worth_it = self.patience != u64::MAX && function.effort() <= MOST_EFFORT_AHEAD;
        if is_worth_it && self.compiled[id as usize].compile(function, self).is_some() {
            for instruction in &function.code {
                if let Instruction::CallSteps { function, .. } = *instruction {
                    crate::with_stack(|| self.compile_now(function));
                }
            }
        }
    }
}

pub type Sink<'a> = &'a mut dyn FnMut(&Steps) -> ControlFlow<()>;

/// One call of a root. `None` from any method means that the reference evaluator must take over.
pub struct Run<'a> {
    program: &'a Program,
    scratch: &'a mut Scratch,
    out: &'a mut Steps,
    sink: Option<Sink<'a>>,
    /// How many batches the sink has taken.
    handed: u64,
    depth: u32,
    /// Whether the steps being made are to be remembered, and so must be whole.
    is_recording: bool,
    /// Set if a few steps may stand for many that earlier turns have made.
    pub turn: Option<u32>,
}

impl<'a> Run<'a> {
    #[inline]
    pub fn new(program: &'a Program, scratch: &'a mut Scratch, out: &'a mut Steps, sink: Option<Sink<'a>>) -> Self {
        scratch.pushed.clear();
        scratch.outgrown = false;
        Run { program, scratch, out, sink, handed: 0, depth: 0, is_recording: false, turn: None }
    }

    #[inline]
    pub fn value(mut self, root: FunctionId, state: &[u64], next: &[u64]) -> Option<Handle> {
        copy(&mut self.scratch.words, state);
        copy(&mut self.scratch.words[state.len()..], next);
        self.enter(root, &[])
    }

    #[inline]
    pub fn steps(mut self, root: FunctionId, state: &[u64]) -> Option<Handle> {
        copy(&mut self.scratch.words, state);
        copy(self.draft(), state);
        self.draft()[state.len()] = Steps::note(None, 1);
        self.enter(root, &[])
    }

    #[inline]
    fn draft(&mut self) -> &mut [u64] {
        &mut self.scratch.words[2 * self.program.layout.width..]
    }

    #[inline]
    fn enter(&mut self, function: FunctionId, arguments: &[Handle]) -> Option<Handle> {
        match self.program.compiled[function as usize].entry() {
            Some(entry) => entry.call(self, arguments),
            None => self.enter_cold(function, arguments),
        }
    }

    #[inline(never)]
    fn enter_cold(&mut self, id: FunctionId, arguments: &[Handle]) -> Option<Handle> {
        let (program, function) = (self.program, &self.program.functions[id as usize]);
        let is_hot = self.scratch.memos[id as usize].heat / function.effort() >= program.patience;
        match is_hot.then(|| program.compiled[id as usize].compile(function, program)).flatten() {
            Some(entry) => entry.call(self, arguments),
            None => crate::with_stack(|| self.interpret(id, arguments)),
        }
    }

    /// Native code has already looked the result up if `missed`.
    #[inline]
    fn call(&mut self, id: FunctionId, arguments: &[Handle], missed: bool) -> Option<Handle> {
        let function = &self.program.functions[id as usize];
        let Some(key) = function.key.as_ref().filter(|_| self.scratch.memos[id as usize].is_awake()) else {
            return self.compute(function, id, arguments);
        };
        if !missed && let Some(known) = self.scratch.recall(id, key, arguments) {
            return Handle::from_bits(known as u32);
        }
        let result = self.compute(function, id, arguments)?;
        self.scratch.remember(id, key, arguments, result.bits().into());
        Some(result)
    }

    #[inline]
    fn compute(&mut self, function: &Function, id: FunctionId, arguments: &[Handle]) -> Option<Handle> {
        if !function.is_recursive {
            return self.enter(id, arguments);
        }
        self.depth += 1;
        let result = (self.depth < DEEPEST_RECURSION).then(|| crate::with_stack(|| self.enter(id, arguments)))?;
        self.depth -= 1;
        result
    }

    /// Adds the successors that a function makes of the draft.
    fn call_steps(&mut self, id: FunctionId, arguments: &[Handle], missed: bool) -> Option<Handle> {
        let function = &self.program.functions[id as usize];
        let Some(key) = function.key.as_ref().filter(|_| self.scratch.memos[id as usize].is_awake()) else {
            return self.enter(id, arguments);
        };
        if !missed && let Some(known) = self.scratch.recall(id, key, arguments) {
            return self.replay(key, known);
        }
        if self.sink.is_some() && !self.may_hold_back(id, key, arguments) {
            return self.enter(id, arguments);
        }
        let (width, first, handed) = (self.program.layout.width, self.out.len(), self.handed);
        let earlier = std::mem::replace(&mut self.draft()[width], Steps::note(None, 1));
        let was_recording = std::mem::replace(&mut self.is_recording, true);
        self.enter(id, arguments)?;
        self.is_recording = was_recording;
        if self.handed != handed {
            return Some(Handle::TRUE);
        }
        let records = self.out.records_from(first);
        self.scratch.remember_steps(id, key, arguments, records);
        self.scratch.tidy(self.program);
        records.chunks_exact_mut(width + 1).for_each(|record| record[width] = Steps::joined(earlier, record[width]));
        Some(Handle::TRUE)
    }

    /// Initial states are remembered only once they recur. Since they may be handed over midway all the same, the draft
    /// must have no weight to pass on to them.
    fn may_hold_back(&mut self, id: FunctionId, key: &Key, arguments: &[Handle]) -> bool {
        self.draft()[key.writes.len()] & Steps::WEIGHT == 1
            && self.scratch.random.is_none()
            && self.scratch.recurs(id, key, arguments)
    }

    /// Lays each remembered change over the draft.
    #[inline]
    fn replay(&mut self, key: &Key, mut list: u64) -> Option<Handle> {
        #[inline(always)]
        fn lay(width: usize, draft: &[u64], writes: &[u64], changes: &[u64], out: &mut [u64]) {
            let (draft, writes) = (&draft[..=width], &writes[..width]);
            for (record, change) in out.chunks_exact_mut(width + 1).zip(changes.chunks_exact(width + 1)) {
                (0..width).for_each(|at| record[at] = draft[at] & !writes[at] | change[at]);
                record[width] = Steps::joined(draft[width], change[width]);
            }
        }
        self.hand_over()?;
        let (width, is_long) = (self.program.layout.width, memo::list_parts(list).1 >= hubs::SHORTEST);
        if is_long && let (Some(turn), false) = (self.turn, self.is_recording) {
            let Scratch { hubs, words, remembered, .. } = self.scratch;
            list = hubs.abridge((list, turn), &words[2 * width..], &key.writes, remembered);
        }
        let (start, count) = memo::list_parts(list);
        let (draft, changes) = (&self.scratch.words[2 * width..], &self.scratch.remembered[start..]);
        let out = self.out.extend(count);
        // A known width unrolls the inner loop.
        match width {
            1 => lay(1, draft, &key.writes, changes, out),
            2 => lay(2, draft, &key.writes, changes, out),
            3 => lay(3, draft, &key.writes, changes, out),
            4 => lay(4, draft, &key.writes, changes, out),
            _ => lay(width, draft, &key.writes, changes, out),
        }
        if is_long {
            self.scratch.tidy(self.program);
        }
        Some(Handle::TRUE)
    }

    /// Room for one successor.
    #[inline]
    fn room(&mut self) -> Option<&mut [u64]> {
        self.hand_over()?;
        Some(self.out.extend(1))
    }

    /// Gives the sink a full batch of initial states.
    #[inline]
    fn hand_over(&mut self) -> Option<()> {
        if let Some(sink) = &mut self.sink
            && self.out.len() >= if self.scratch.random.is_some() { 1 } else { BATCH }
            && (!self.is_recording || self.out.len() * (self.program.layout.width + 1) >= HELD_BACK)
        {
            let flow = sink(self.out);
            self.out.clear();
            self.handed += 1;
            flow.continue_value()?;
        }
        Some(())
    }

    fn encode(&mut self, slot: u32, shift: u32, value: Handle) -> Option<Handle> {
        let code = self.program.layout.slots[slot as usize].code_of(value);
        self.scratch.outgrown = code.is_none();
        Some(Handle::small((code? << shift) as i32))
    }

    fn collect(&mut self, mark: usize, collection: Collection, domain: Handle) -> Option<Handle> {
        let Scratch { operations, pushed, .. } = self.scratch;
        let value = match collection {
            Collection::Set => operations.set(&mut pushed[mark..]),
            Collection::SortedSet => operations.sorted_set(&pushed[mark..]),
            Collection::Sequence => operations.sequence(&pushed[mark..]),
            Collection::Function => operations.function(domain, &pushed[mark..]),
        };
        pushed.truncate(mark);
        value
    }

    fn library(&mut self, call: &LibraryCall, mut arguments: &[Handle]) -> Option<Handle> {
        let (program, at) = (self.program, At { level: self.scratch.level, ..At::default() });
        let passed =
            call.operands.iter().map(|operand| arguments.split_off(..operand.map_or(1, |(_, captured)| captured)));
        let passed: SmallVec<[_; 4]> = passed.collect::<Option<_>>()?;
        let (run, failed) = (&std::cell::RefCell::new(self), &std::cell::Cell::new(false));
        let operators = call.operands.iter().zip(&passed).map(|(operand, captured)| {
            operand.map(|(function, _)| {
                move |values: &[Value]| {
                    let result = run.borrow_mut().call_on_values(function, captured, values);
                    result.ok_or_else(|| failed.set(true)).map_err(|()| Fault::new("left to the reference evaluator"))
                }
            })
        });
        let mut operators: Vec<_> = operators.collect();
        let operands = operators.iter_mut().zip(&passed).map(|(operator, passed)| match operator {
            Some(operator) => Operand::Operator(operator),
            None => Operand::Value(run.borrow().scratch.operations.value(passed[0])),
        });
        let result = program.universe.instance.native(call.native, &mut operands.collect::<Vec<_>>(), at);
        run.borrow().scratch.operations.handle(&result.ok().filter(|_| !failed.get())?)
    }

    fn call_on_values(&mut self, function: FunctionId, captured: &[Handle], values: &[Value]) -> Option<Value> {
        let operations = &self.scratch.operations;
        let values = values.iter().map(|value| operations.settle(operations.handle(value)?));
        let arguments: Items = captured.iter().copied().map(Some).chain(values).collect::<Option<_>>()?;
        let fits = arguments.len() == self.program.functions[function as usize].parameters;
        fits.then(|| self.enter(function, &arguments))?.map(|result| self.scratch.operations.value(result))
    }
}

/// States are a few words long, for which a call of `memcpy` costs more than the copy.
#[inline]
pub fn copy(to: &mut [u64], from: &[u64]) {
    match from.len() {
        0 => {}
        1 => to[0] = from[0],
        length @ 2..=4 => copy_ends::<2>(&mut to[..length], from),
        length @ 5..=8 => copy_ends::<4>(&mut to[..length], from),
        length => to[..length].copy_from_slice(from),
    }
}

#[inline]
fn copy_ends<const HALF: usize>(to: &mut [u64], from: &[u64]) {
    let back = from.len() - HALF;
    to[..HALF].copy_from_slice(&from[..HALF]);
    to[back..back + HALF].copy_from_slice(&from[back..]);
}
