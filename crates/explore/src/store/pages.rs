//! Large arrays straight from the operating system, and the cache hint that goes with them.
//!
//! Page faults and TLB misses would cost more than the search itself, so big arrays ask for huge pages, and grow by
//! remapping, which neither copies nor holds two versions at once. An array that is spilled keeps its form: a scratch
//! file takes the place of its first pages, and the system reads them back when they are touched.
#![allow(unsafe_code)]

use std::alloc::{Layout, handle_alloc_error};
use std::fs::File;
use std::io;
use std::marker::PhantomData;

use bytemuck::Pod;
use memmap2::{MmapMut, MmapOptions};
use throng_compile::{Disk, map_over};

use super::Scratch;

/// Up to this size, a mapping costs more than it saves.
const TINY: usize = 1 << 13;
/// From this size on, one huge page is cheaper than the small ones that it stands for.
const SMALL: usize = 1 << 20;
const HUGE_PAGE: usize = 2 << 20;
/// The address space after a spilled part. Such a mapping cannot grow in place, and untouched pages cost nothing.
const HEADROOM: usize = 32 << 30;

/// A growable array whose new elements are zero.
pub struct Pages<T: Pod> {
    /// The start and the size of `memory`, which is asked for them only when it changes.
    start: *mut u8,
    capacity: usize,
    length: usize,
    memory: Memory,
    /// The file behind the first bytes of the memory, and their number.
    spilled: Option<(File, usize)>,
    elements: PhantomData<T>,
}

// SAFETY: `start` points into `memory`, which the array owns, and it hands out access as a `Vec` would.
unsafe impl<T: Pod + Send> Send for Pages<T> {}
// SAFETY: likewise.
unsafe impl<T: Pod + Sync> Sync for Pages<T> {}

enum Memory {
    Heap(Vec<u64>),
    Map(MmapMut),
}

fn rounded(bytes: usize) -> usize {
    match bytes {
        0..=TINY => bytes.next_multiple_of(256),
        _ if bytes <= SMALL => SMALL,
        _ => bytes.next_multiple_of(HUGE_PAGE),
    }
}

fn exhausted(bytes: usize) -> ! {
    handle_alloc_error(Layout::array::<u8>(bytes).unwrap_or(Layout::new::<u8>()))
}

impl Memory {
    fn zeroed(bytes: usize) -> Memory {
        if bytes <= TINY {
            return Memory::Heap(vec![0; bytes / 8]);
        }
        let map = MmapOptions::new().len(bytes).no_reserve_swap().map_anon().unwrap_or_else(|_| exhausted(bytes));
        #[cfg(target_os = "linux")]
        if bytes > SMALL {
            // Only advice: without huge pages the search is slower and no less right.
            let _ = map.advise(memmap2::Advice::HugePage);
        }
        Memory::Map(map)
    }

    fn start(&mut self) -> *mut u8 {
        match self {
            Memory::Heap(words) => words.as_mut_ptr().cast(),
            Memory::Map(map) => map.as_mut_ptr(),
        }
    }
}

impl<T: Pod> Pages<T> {
    pub fn zeroed(length: usize) -> Self {
        const { assert!(align_of::<T>() <= align_of::<u64>()) };
        let capacity = rounded(length * size_of::<T>());
        let mut memory = Memory::zeroed(capacity);
        Pages { start: memory.start(), capacity, length, memory, spilled: None, elements: PhantomData }
    }

    /// Appends `count` zeros and returns them.
    #[inline]
    pub fn extend(&mut self, count: usize) -> &mut [T] {
        let start = self.length;
        let bytes = (start + count) * size_of::<T>();
        if bytes > self.capacity {
            self.resize(rounded(bytes + bytes / 2));
        }
        self.length += count;
        &mut self[start..]
    }

    #[inline]
    pub fn push(&mut self, value: T) {
        self.extend(1)[0] = value;
    }

    #[inline]
    pub fn get_or_extend(&mut self, index: usize) -> &mut T {
        if index >= self.length {
            self.extend(index + 1 - self.length);
        }
        &mut self[index]
    }

    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        let last = std::mem::replace(self.last_mut()?, T::zeroed());
        self.length -= 1;
        Some(last)
    }

    pub fn truncate(&mut self, length: usize) {
        let (old_length, length) = (self.length, self.length.min(length));
        if (old_length - length) * size_of::<T>() > HUGE_PAGE && !self.is_spilled() {
            self.length = length;
            self.resize(rounded(self.used()));
            self.length = old_length.min(self.capacity / size_of::<T>());
        }
        self[length..].fill(T::zeroed());
        self.length = length;
    }

    pub fn is_spilled(&self) -> bool {
        self.on_disk() > 0
    }

    fn used(&self) -> usize {
        self.length * size_of::<T>()
    }

    fn on_disk(&self) -> usize {
        self.spilled.as_ref().map_or(0, |spilled| spilled.1)
    }

    /// `bytes` must hold the elements.
    #[cold]
    fn resize(&mut self, bytes: usize) {
        #[cfg(target_os = "linux")]
        if let (Memory::Map(map), None, true) = (&mut self.memory, &self.spilled, self.capacity.min(bytes) > SMALL) {
            // SAFETY: the mapping is anonymous, so all of its new length is backed by zeros, and `&mut self` shows
            // that nothing points into it.
            let moved = unsafe { map.remap(bytes, memmap2::RemapOptions::new().may_move(true)) };
            (self.start, self.capacity) = (map.as_mut_ptr(), bytes);
            return moved.unwrap_or_else(|_| exhausted(bytes));
        }
        self.move_to(bytes, self.on_disk()).unwrap_or_else(|_| exhausted(bytes));
    }

    /// Moves to new memory of `bytes`, of which the first `on_disk` are the file's.
    fn move_to(&mut self, bytes: usize, on_disk: usize) -> io::Result<()> {
        assert!(on_disk.max(self.used()) <= bytes);
        let mut memory = Memory::zeroed(bytes);
        let start = memory.start();
        if let (Some((file, mapped)), Memory::Map(_), true) = (&mut self.spilled, &memory, on_disk > 0) {
            // SAFETY: this replaces a part of a mapping that nothing points into yet. The file has that many bytes, and
            // since it has no name, nothing else can change them.
            unsafe { map_over(start, on_disk, file) }?;
            *mapped = on_disk;
        }
        let rest = bytemuck::cast_slice::<T, u8>(self).get(on_disk..).unwrap_or_default();
        // SAFETY: by the assertion, the new memory holds these bytes, and it is apart from the old.
        unsafe { start.add(on_disk).copy_from_nonoverlapping(rest.as_ptr(), rest.len()) };
        (self.start, self.capacity, self.memory) = (start, bytes, memory);
        Ok(())
    }
}

/// An array of any type, as far as its memory goes.
pub trait Spill: Send + Sync {
    /// What it holds in memory and cannot release.
    fn bytes(&self) -> u64;

    /// Moves what it holds so far to a scratch file.
    fn spill(&mut self, scratch: &Scratch) -> io::Result<()>;

    /// Lets the system have the memory of the spilled part again.
    fn release(&self);

    /// Has the system clear the pages that it needs to grow by this fraction.
    fn touch_ahead(&self, growth: f64);
}

impl<T: Pod + Send + Sync> Spill for Pages<T> {
    fn bytes(&self) -> u64 {
        self.used().saturating_sub(self.on_disk()) as u64
    }

    fn spill(&mut self, scratch: &Scratch) -> io::Result<()> {
        let (start, end) = (self.on_disk(), self.used() / scratch.piece * scratch.piece);
        if start >= end {
            return Ok(());
        }
        if self.spilled.is_none() {
            self.spilled = Some((scratch.file()?, 0));
        }
        let bytes = &bytemuck::cast_slice(self)[start..end];
        self.spilled.iter().try_for_each(|(file, _)| scratch.write(file, bytes, start as u64))?;
        self.move_to(rounded(end + HEADROOM), end)
    }

    fn release(&self) {
        if let (Memory::Map(map), true) = (&self.memory, self.is_spilled()) {
            // SAFETY: these pages are shared with a file, so they come back with the same contents.
            let _ = unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, 0, self.on_disk()) };
        }
    }

    fn touch_ahead(&self, _growth: f64) {
        #[cfg(target_os = "linux")]
        if let (Memory::Map(map), true) = (&self.memory, self.used() > 2 * HUGE_PAGE && !self.is_spilled()) {
            let bytes = ((self.used() as f64 * _growth) as usize).min(self.capacity - self.used());
            let _ = map.advise_range(memmap2::Advice::PopulateWrite, self.used(), bytes);
        }
    }
}

impl<T: Pod> Default for Pages<T> {
    fn default() -> Self {
        Pages::zeroed(0)
    }
}

impl<T: Pod> std::ops::Deref for Pages<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the memory is aligned for `T` and holds at least `length` elements, and any bits are a valid `Pod`.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.length) }
    }
}

impl<T: Pod> std::ops::DerefMut for Pages<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `&mut self` makes this the only view of the memory.
        unsafe { std::slice::from_raw_parts_mut(self.start.cast(), self.length) }
    }
}

/// Starts loading `all[index]` into the cache. The index may be out of range.
#[inline(always)]
pub fn prefetch<T>(all: &[T], index: usize) {
    let address = all.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing that the program can see, and never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch reads nothing that the program can see, and never faults.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// Starts making the cache lines of `all` this core's own.
#[inline]
pub fn prefetch_to_write<T>(all: &[T]) {
    for offset in (0..size_of_val(all)).step_by(64) {
        let address = all.as_ptr().cast::<u8>().wrapping_add(offset);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as in `prefetch`.
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: as in `prefetch`.
        unsafe {
            std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
        }
        let _ = address;
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn growth_keeps_the_contents_and_adds_zeros() {
        let mut pages = super::Pages::<u64>::default();
        (0..1_000_000).for_each(|value| pages.push(value));
        pages.push(7);
        pages.truncate(1_000_000);
        assert!(pages.extend(1_000_000).iter().all(|&value| value == 0));
        assert!(pages[..1_000_000].iter().copied().eq(0..1_000_000));
    }

    #[test]
    fn a_spilled_array_can_be_read_written_and_grown() {
        use super::Spill;
        let (mut pages, scratch) = (super::Pages::<u32>::default(), super::Scratch::new(std::env::temp_dir(), 0));
        for part in 0..3 {
            (part * 100_000..(part + 1) * 100_000).for_each(|value| pages.push(value));
            pages.spill(&scratch).unwrap();
            pages[5] += 1;
            pages.release();
        }
        assert!(pages.bytes() < 1 << 16);
        assert!(pages.iter().copied().eq((0..300_000).map(|value| if value == 5 { 8 } else { value })));
    }
}
