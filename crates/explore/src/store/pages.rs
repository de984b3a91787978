//! Large arrays straight from the operating system, and the cache hint that goes with them.
//!
//! Page faults and TLB misses would cost more than the search itself, so big arrays ask for huge pages, and grow by
//! remapping, which neither copies nor holds two versions at once.
#![allow(unsafe_code)]

use std::alloc::{Layout, handle_alloc_error};
use std::marker::PhantomData;

use memmap2::MmapMut;

/// From this size on, one huge page is cheaper than the small ones that it stands for.
const SMALL: usize = 1 << 20;
const HUGE_PAGE: usize = 2 << 20;

/// A type for which every bit pattern is a value. Only this module can name it, so there are no other such types.
pub trait Word: Copy {}
impl Word for u32 {}
impl Word for u64 {}

/// A growable array whose new elements are zero.
pub struct Pages<T: Word> {
    map: MmapMut,
    length: usize,
    elements: PhantomData<T>,
}

fn rounded(bytes: usize) -> usize {
    if bytes <= SMALL { SMALL } else { bytes.next_multiple_of(HUGE_PAGE) }
}

fn exhausted(bytes: usize) -> ! {
    handle_alloc_error(Layout::array::<u8>(bytes).unwrap_or(Layout::new::<u8>()))
}

fn map(bytes: usize) -> MmapMut {
    let map = MmapMut::map_anon(bytes).unwrap_or_else(|_| exhausted(bytes));
    #[cfg(target_os = "linux")]
    if bytes > SMALL {
        // Only advice: without huge pages the search is slower and no less right.
        let _ = map.advise(memmap2::Advice::HugePage);
    }
    map
}

impl<T: Word> Pages<T> {
    pub fn zeroed(length: usize) -> Self {
        Pages { map: map(rounded(length * size_of::<T>())), length, elements: PhantomData }
    }

    /// Appends `count` zeros and returns them.
    #[inline]
    pub fn extend(&mut self, count: usize) -> &mut [T] {
        let start = self.length;
        let bytes = (start + count) * size_of::<T>();
        if bytes > self.map.len() {
            self.reserve(rounded(bytes + bytes / 2));
        }
        self.length += count;
        &mut self[start..]
    }

    #[inline]
    pub fn push(&mut self, value: T) {
        self.extend(1)[0] = value;
    }

    pub fn truncate(&mut self, length: usize) {
        let used = self.length * size_of::<T>();
        self.length = self.length.min(length);
        self.map[self.length * size_of::<T>()..used].fill(0);
    }

    pub fn bytes(&self) -> u64 {
        (self.length * size_of::<T>()) as u64
    }

    #[cold]
    fn reserve(&mut self, bytes: usize) {
        #[cfg(target_os = "linux")]
        if self.map.len() > SMALL {
            // SAFETY: the mapping is anonymous, so all of its new length is backed by zeros, and `&mut self` shows
            // that nothing points into it.
            let moved = unsafe { self.map.remap(bytes, memmap2::RemapOptions::new().may_move(true)) };
            return moved.unwrap_or_else(|_| exhausted(bytes));
        }
        let (mut larger, used) = (map(bytes), self.length * size_of::<T>());
        larger[..used].copy_from_slice(&self.map[..used]);
        self.map = larger;
    }
}

impl<T: Word> Default for Pages<T> {
    fn default() -> Self {
        Pages::zeroed(0)
    }
}

impl<T: Word> std::ops::Deref for Pages<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the mapping is page-aligned and holds at least `length` elements, and any bits are a valid `Word`.
        unsafe { std::slice::from_raw_parts(self.map.as_ptr().cast(), self.length) }
    }
}

impl<T: Word> std::ops::DerefMut for Pages<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `&mut self` makes this the only view of the mapping.
        unsafe { std::slice::from_raw_parts_mut(self.map.as_mut_ptr().cast(), self.length) }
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
}
