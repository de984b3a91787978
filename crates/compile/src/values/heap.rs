//! The table of interned values, shared by all workers. Reading takes no lock.
//!
//! Safety: nodes lie in one mapping that never moves. A node is written once, under its shard's lock, before its
//! handle is published by a release store; it is never changed or freed while the heap lives. Handles of nodes are
//! made here alone, and the crate never mixes those of two heaps. A replaced index stays mapped, though its pages
//! may turn to zeros, so a reader that still probes it merely misses and looks again under the lock. The
//! start of the mapping can be replaced by a file with the same contents, while all shards are locked.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use memmap2::{MmapOptions, MmapRaw};
use parking_lot::Mutex;

use super::Handle;
use super::nesting::Nesting;
use crate::mix;

/// In 32-bit words: all that a handle can address. Only touched pages cost memory.
const CAPACITY: usize = 1 << 32;
const HEADER_WORDS: usize = 2;
const SHARD_BITS: u32 = 4;
const CHUNK_WORDS: usize = 1024;
const HUGE_PAGE: usize = 2 << 20;
/// In bytes. From this size on, an index has a mapping of its own.
const LARGE_INDEX: usize = 1 << 19;
/// One new node in this many has its depth measured. Each level is a node, so a value is refused soon past the limit.
const MEASURED_ONE_IN: u64 = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Form {
    /// The items are its members, ascending.
    Set,
    /// A function on `1..n`; otherwise as `Function`.
    Sequence,
    /// The detail is its domain's handle, and the items are its values.
    Function,
    /// The detail is a [`Lazy`](super::Lazy), and the items are its operands.
    Lazy,
    /// The detail numbers a wide integer, a real or a computed string.
    Boxed,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub form: Form,
    pub detail: u32,
    pub items: &'a [Handle],
}

/// Where values go when memory is full.
pub trait Disk {
    /// An empty file that nothing else can reach.
    fn file(&self) -> std::io::Result<File>;

    /// The unit of writing: a multiple of the page size.
    fn piece(&self) -> usize;

    fn write(&self, file: &File, bytes: &[u8], offset: u64) -> std::io::Result<()>;
}

/// Puts the start of a file in the place of some memory.
///
/// # Safety
/// The memory must be whole pages of a mapping that the caller owns, and nothing that points into it may see its
/// contents change. The file must have that many bytes, and no other writer.
pub unsafe fn map_over(start: *mut u8, bytes: usize, file: &File) -> std::io::Result<()> {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_FIXED);
    // SAFETY: the caller's promise.
    let mapped = unsafe { libc::mmap(start.cast(), bytes, access, flags, file.as_raw_fd(), 0) };
    if mapped == libc::MAP_FAILED { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}

pub struct Heap {
    arena: MmapRaw,
    used_words: AtomicUsize,
    index_bytes: AtomicUsize,
    /// The bytes at the start of the arena that a file backs.
    paged: AtomicUsize,
    file: Mutex<Option<File>>,
    nesting: Mutex<Nesting>,
    shards: [Shard; 1 << SHARD_BITS],
}

/// Open addressing; an entry is half a hash above a handle.
enum Index {
    Small(Box<[AtomicU64]>),
    Large(MmapRaw),
}

impl Index {
    fn new(size: usize) -> Option<Index> {
        if size * 8 < LARGE_INDEX {
            return Some(Index::Small(std::iter::repeat_with(AtomicU64::default).take(size).collect()));
        }
        let map = MmapRaw::from(MmapOptions::new().len(size * 8).map_anon().ok()?);
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Some(Index::Large(map))
    }

    #[inline]
    fn entries(&self) -> &[AtomicU64] {
        match self {
            Index::Small(entries) => entries,
            // SAFETY: the mapping is aligned, starts as zeros, and is only ever used as these atomics.
            Index::Large(map) => unsafe { std::slice::from_raw_parts(map.as_ptr().cast(), map.len() / 8) },
        }
    }

    fn retire(&self) {
        if let Index::Large(map) = self {
            // SAFETY: by the module's argument, a reader may see any entry of a replaced index as empty.
            let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }
}

#[derive(Default)]
struct Shard {
    index: AtomicPtr<Index>,
    writer: Apart<Mutex<Writer>>,
}

/// Keeps what writers change off the cache lines that readers use.
#[derive(Default)]
#[repr(align(64))]
struct Apart<T>(T);

#[derive(Default)]
struct Writer {
    #[expect(clippy::vec_box, reason = "readers hold pointers to the indexes")]
    indexes: Vec<Box<Index>>,
    count: usize,
    room: std::ops::Range<usize>,
}

impl Heap {
    pub const FORM_BITS: u32 = 3;

    pub fn new() -> std::io::Result<Heap> {
        let arena = MmapRaw::from(MmapOptions::new().len(CAPACITY * 4).no_reserve_swap().map_anon()?);
        // Small models stay on small pages. The advice may be refused, which only costs time.
        #[cfg(target_os = "linux")]
        let _ = arena.advise_range(memmap2::Advice::HugePage, HUGE_PAGE, arena.len() - HUGE_PAGE);
        let (used_words, index_bytes) = (AtomicUsize::new(CHUNK_WORDS), AtomicUsize::new(0));
        let (paged, file, nesting, shards) = Default::default();
        let heap = Heap { arena, used_words, index_bytes, paged, file, nesting, shards };
        for shard in &heap.shards {
            heap.enlarge(shard, &mut shard.writer.0.lock()).ok_or(std::io::ErrorKind::OutOfMemory)?;
        }
        Ok(heap)
    }

    /// A node's handle is its offset from here, in 32-bit words: its length and form, its detail, its items.
    pub fn base(&self) -> *const u32 {
        self.arena.as_ptr().cast()
    }

    /// What it holds in memory and cannot release.
    pub fn bytes(&self) -> u64 {
        self.pageable_bytes() + self.index_bytes.load(Relaxed) as u64
    }

    pub fn is_full(&self) -> bool {
        self.used_words.load(Relaxed) > CAPACITY
    }

    pub fn pageable_bytes(&self) -> u64 {
        (self.used_words.load(Relaxed) * 4).saturating_sub(self.paged.load(Relaxed)) as u64
    }

    /// Moves the nodes so far to a file, from which the system reads them back when they are touched.
    pub fn page_out(&self, disk: &dyn Disk) -> std::io::Result<()> {
        let (mut file, _writers) = (self.file.lock(), self.shards.each_ref().map(|shard| shard.writer.0.lock()));
        let start = self.paged.load(Relaxed);
        let end = self.used_words.load(Relaxed).min(CAPACITY) * 4 / disk.piece() * disk.piece();
        if start >= end {
            return Ok(());
        }
        let file = match &mut *file {
            Some(file) => file,
            none => none.insert(disk.file()?),
        };
        // SAFETY: the range lies within the mapping, and nobody writes to it while the shards are locked.
        let nodes = unsafe { std::slice::from_raw_parts(self.arena.as_ptr().add(start), end - start) };
        disk.write(file, nodes, start as u64)?;
        // SAFETY: the file now has these very bytes, so readers see no change, and by `Disk` nothing else changes it.
        unsafe { map_over(self.arena.as_mut_ptr(), end, file) }.expect("cannot map a scratch file");
        self.paged.store(end, Release);
        Ok(())
    }

    /// Lets the system have the memory of the nodes that are in the file.
    pub fn release(&self) {
        // SAFETY: these pages are shared with a file, so they come back with the same contents.
        let _ = unsafe {
            self.arena.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, 0, self.paged.load(Acquire))
        };
    }

    #[inline]
    pub fn node(&self, handle: Handle) -> Option<Node<'_>> {
        // SAFETY: by the module's argument, a node's handle points at a complete node, whose form was a `Form`.
        handle.is_node().then(|| unsafe {
            let start = self.base().add(handle.bits() as usize);
            Node {
                form: std::mem::transmute::<u32, Form>(*start & ((1 << Heap::FORM_BITS) - 1)),
                detail: *start.add(1),
                items: std::slice::from_raw_parts(start.add(HEADER_WORDS).cast(), (*start >> Heap::FORM_BITS) as usize),
            }
        })
    }

    /// Whether it has refused a value for its depth.
    pub fn has_met_too_deep(&self) -> bool {
        self.nesting.lock().is_exceeded
    }

    /// The one handle of this node; `None` if the heap is full, or finds the node nested too deep.
    #[inline]
    pub fn intern(&self, form: Form, detail: u32, items: &[Handle]) -> Option<Handle> {
        let node = Node { form, detail, items };
        let hash = hash(node);
        let shard = &self.shards[hash as usize & ((1 << SHARD_BITS) - 1)];
        // SAFETY: the pointer is to an index that the shard's writer keeps for the life of the heap.
        let index = unsafe { &*shard.index.load(Acquire) };
        self.find(index.entries(), hash, node).ok().or_else(|| self.insert(shard, hash, node))
    }

    /// The node's handle, or else the vacant entry for it.
    #[inline]
    fn find(&self, index: &[AtomicU64], hash: u64, wanted: Node) -> Result<Handle, usize> {
        let mask = index.len() - 1;
        let mut at = (hash >> 32) as usize & mask;
        loop {
            let entry = index[at].load(Acquire);
            let handle = Handle::from_bits(entry as u32).ok_or(at)?;
            if entry >> 32 == hash >> 32
                && let Some(node) = self.node(handle)
                && (node.form, node.detail, node.items.len()) == (wanted.form, wanted.detail, wanted.items.len())
                && node.items.iter().zip(wanted.items).all(|(a, b)| a == b)
            {
                return Ok(handle);
            }
            at = (at + 1) & mask;
        }
    }

    #[inline(never)]
    fn insert(&self, shard: &Shard, hash: u64, node: Node) -> Option<Handle> {
        if (hash >> SHARD_BITS).is_multiple_of(MEASURED_ONE_IN) && !self.nesting.lock().admits(self, node) {
            return None;
        }
        let writer = &mut *shard.writer.0.lock();
        if writer.count * 8 >= writer.indexes.last()?.entries().len() * 5 {
            self.enlarge(shard, writer)?;
        }
        let index = writer.indexes.last()?.entries();
        let vacant = match self.find(index, hash, node) {
            Ok(handle) => return Some(handle),
            Err(vacant) => vacant,
        };
        let words = (HEADER_WORDS + node.items.len()).next_multiple_of(4);
        if writer.room.len() < words {
            let chunk = words.max(CHUNK_WORDS);
            let start = self.used_words.fetch_add(chunk, Relaxed);
            if start + chunk > CAPACITY || node.items.len() >> (32 - Heap::FORM_BITS) != 0 {
                return None;
            }
            writer.room = start..start + chunk;
        }
        let start = writer.room.start;
        writer.room.start += words;
        // SAFETY: these words lie within the mapping, and were handed to this shard alone and to no other node.
        unsafe {
            let place = self.arena.as_mut_ptr().cast::<u32>().add(start);
            place.write((node.items.len() as u32) << Heap::FORM_BITS | node.form as u32);
            place.add(1).write(node.detail);
            place.add(HEADER_WORDS).cast::<Handle>().copy_from_nonoverlapping(node.items.as_ptr(), node.items.len());
        }
        index[vacant].store(hash >> 32 << 32 | start as u64, Release);
        writer.count += 1;
        Handle::from_bits(start as u32)
    }

    fn enlarge(&self, shard: &Shard, writer: &mut Writer) -> Option<()> {
        let old = writer.indexes.last().map_or(&[][..], |index| index.entries());
        let size = (old.len() * if old.len() < 1 << 16 { 4 } else { 2 }).max(64);
        let index = Box::new(Index::new(size)?);
        let entries = index.entries();
        for entry in old.iter().map(|entry| entry.load(Relaxed)).filter(|&entry| entry != 0) {
            let mut at = (entry >> 32) as usize & (size - 1);
            while entries[at].load(Relaxed) != 0 {
                at = (at + 1) & (size - 1);
            }
            entries[at].store(entry, Relaxed);
        }
        self.index_bytes.fetch_add((size - old.len()) * 8, Relaxed);
        writer.indexes.push(index);
        let (index, replaced) = writer.indexes.split_last()?;
        shard.index.store(std::ptr::from_ref::<Index>(index).cast_mut(), Release);
        replaced.last().inspect(|old| old.retire());
        Some(())
    }
}

#[inline]
fn hash(node: Node) -> u64 {
    let (pairs, rest) = node.items.as_chunks::<2>();
    let start = (u64::from(node.detail) << 32 | node.form as u64).wrapping_mul(0xd6e8_feb8_6659_fd93);
    let hash = pairs.iter().fold(start, |hash, [a, b]| mix(hash, u64::from(a.bits()) << 32 | u64::from(b.bits())));
    mix(hash, rest.first().map_or(0, |last| u64::from(last.bits())))
}
