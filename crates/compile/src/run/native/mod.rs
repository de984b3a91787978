//! Native code: compiling a function with Cranelift, calling it, and the entries through which it calls back.
//!
//! Safety: generated code does what the interpreter does. It gets pointers to one live `Run` and its parts, and as
//! many arguments as its function has parameters. It hands the `Run` back only to the entries below, one at a time.
//! Every address compiled into it (instructions, keys, dictionaries, the heap) is owned by the `Program` that owns
//! the code, and never moves. It follows a handle into the heap only where `translate` has shown it to be a node.
#![allow(unsafe_code)]

mod paths;
mod translate;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, OnceLock};

use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::Module;
use parking_lot::Mutex;

use super::memo::Memo;
use super::{Program, Run};
use crate::Steps;
use crate::code::{Collection, Function, Key, LibraryCall};
use crate::values::{Handle, Operations, Primitive};

#[derive(Clone, Copy)]
pub struct Entry(
    unsafe extern "C" fn(*mut Run, *const Operations, *mut u64, *mut Memo, *const Handle) -> Option<Handle>,
);

impl Entry {
    #[inline]
    pub fn call(self, run: &mut Run, arguments: &[Handle]) -> Option<Handle> {
        let (words, memos) = (run.scratch.words.as_mut_ptr(), run.scratch.memos.as_mut_ptr());
        let operations = &raw const run.scratch.operations;
        // SAFETY: the module's argument; an entry is found only through the program that `run` runs.
        unsafe { self.0(run, operations, words, memos, arguments.as_ptr()) }
    }
}

/// A function's native code, once some worker has made it.
#[derive(Default)]
pub struct Compiled {
    entry: OnceLock<Entry>,
    claimed: AtomicBool,
    memory: Mutex<Option<Box<JITModule>>>,
}

/// With a good register allocator, and with a quick one.
static PROCESSORS: [LazyLock<Option<OwnedTargetIsa>>; 2] =
    [LazyLock::new(|| processor("backtracking")), LazyLock::new(|| processor("single_pass"))];

/// `None` on a processor that Cranelift does not know, where everything is interpreted.
fn processor(allocator: &str) -> Option<OwnedTargetIsa> {
    let mut flags = settings::builder();
    let verify = if cfg!(debug_assertions) { "true" } else { "false" };
    let choices = [("enable_verifier", verify), ("regalloc_algorithm", allocator), ("unwind_info", "false")];
    choices.into_iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
    cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()
}

impl Compiled {
    #[inline]
    pub fn entry(&self) -> Option<Entry> {
        self.entry.get().copied()
    }

    /// The first worker to ask compiles; the others go on interpreting meanwhile.
    pub fn compile(&self, function: &Function, program: &Program) -> Option<Entry> {
        if self.claimed.load(Ordering::Relaxed) || self.claimed.swap(true, Ordering::Relaxed) {
            return None;
        }
        let builder = JITBuilder::with_isa(
            PROCESSORS[usize::from(function.is_tangled())].clone()?,
            cranelift_module::default_libcall_names(),
        );
        let mut memory = self.memory.lock();
        let module = memory.insert(Box::new(JITModule::new(builder)));
        let mut context = module.make_context();
        translate::translate(function, program, &mut context.func, module.target_config());
        let id = module.declare_anonymous_function(&context.func.signature).ok()?;
        let defined = module.define_function(id, &mut context);
        debug_assert!(defined.is_ok(), "{defined:?}");
        defined.ok()?;
        module.finalize_definitions().ok()?;
        // SAFETY: `translate` gave the function the signature of an `Entry`.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(module.get_finalized_function(id)) };
        Some(*self.entry.get_or_init(|| entry))
    }
}

impl Drop for Compiled {
    fn drop(&mut self) {
        if let Some(module) = self.memory.get_mut().take() {
            // SAFETY: the code runs only while its program is borrowed.
            unsafe { module.free_memory() }
        }
    }
}

/// Handles that generated code has laid out on its stack.
#[repr(transparent)]
struct Passed(std::ptr::NonNull<Handle>);

impl Passed {
    fn first(&self, count: u32) -> &[Handle] {
        // SAFETY: only generated code makes a `Passed`, and it passes the count of what it has stored there.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr(), count as usize) }
    }
}

extern "C" fn apply(operations: &Operations, primitive: &Primitive, operands: Passed, count: u32) -> Option<Handle> {
    operations.apply(*primitive, operands.first(count))
}

extern "C" fn library(run: &mut Run, call: &LibraryCall, arguments: Passed, count: u32) -> Option<Handle> {
    run.library(call, arguments.first(count))
}

extern "C" fn call(run: &mut Run, function: u32, arguments: Passed, count: u32) -> Option<Handle> {
    run.call(function, arguments.first(count), true)
}

extern "C" fn call_steps(run: &mut Run, function: u32, arguments: Passed, count: u32) -> Option<Handle> {
    run.call_steps(function, arguments.first(count), true)
}

extern "C" fn replay(run: &mut Run, key: &Key, list: u64) -> Option<Handle> {
    run.replay(key, list)
}

extern "C" fn room(run: &mut Run) -> *mut u64 {
    run.room().map_or(std::ptr::null_mut(), <[u64]>::as_mut_ptr)
}

extern "C" fn encode(run: &mut Run, slot: u32, shift: u32, value: Handle) -> Option<Handle> {
    run.encode(slot, shift, value)
}

extern "C" fn open(run: &mut Run) -> u64 {
    run.scratch.pushed.len() as u64
}

extern "C" fn push(run: &mut Run, value: Handle) {
    run.scratch.pushed.push(value);
}

extern "C" fn collect(run: &mut Run, mark: u64, collection: Collection, domain: Handle) -> Option<Handle> {
    run.collect(mark as usize, collection, domain)
}

extern "C" fn weigh(note: u64, ways: u64) -> u64 {
    Steps::joined(note, ways)
}
