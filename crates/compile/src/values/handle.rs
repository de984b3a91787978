//! A value in 32 bits.

use std::num::NonZeroU32;

/// A small value, or the place of a larger one in the [`Heap`](super::Heap). Equal values have equal handles.
///
/// The low bits tell which: `1` an integer, `0010` a Boolean, `0110` a string, `1010` an atom, `00` a node. The next
/// seven hold the letter of a typed atom, so that atoms of different types have different tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(NonZeroU32);

impl Handle {
    pub const FALSE: Handle = Handle::tagged(0, Handle::BOOL);
    pub const TRUE: Handle = Handle::tagged(1, Handle::BOOL);
    /// Not a value: what `Primitive::Peek` gives where there is none.
    pub const ABSENT: Handle = Handle::tagged(0, 0b1110);
    pub const ZERO: Handle = Handle::small(0);
    pub const ONE: Handle = Handle::small(1);

    pub const TAG_MASK: u32 = (1 << Handle::TAG_BITS) - 1;
    const TAG_BITS: u32 = 11;
    pub const BOOL: u32 = 0b0010;
    pub const STRING: u32 = 0b0110;
    pub const ATOM: u32 = 0b1010;

    pub const fn tagged(rank: u32, tag: u32) -> Handle {
        Handle(NonZeroU32::new(rank << Handle::TAG_BITS | tag).unwrap())
    }

    /// A string or an atom, if its rank fits.
    pub fn ranked(rank: u32, tag: u32) -> Option<Handle> {
        (rank < 1 << (31 - Handle::TAG_BITS)).then(|| Handle::tagged(rank, tag))
    }

    /// Unlike a test for the tag `ATOM`, this takes in typed atoms.
    #[inline]
    pub fn is_atom(self) -> bool {
        self.bits() & 0b1111 == Handle::ATOM
    }

    /// `number` must fit in 31 bits.
    pub const fn small(number: i32) -> Handle {
        Handle(NonZeroU32::new((number << 1 | 1) as u32).unwrap())
    }

    #[inline]
    pub fn int(number: i64) -> Option<Handle> {
        (-(1 << 30)..1 << 30).contains(&number).then(|| Handle::small(number as i32))
    }

    #[inline]
    pub fn bool(truth: bool) -> Handle {
        if truth { Handle::TRUE } else { Handle::FALSE }
    }

    #[inline]
    pub fn from_bits(bits: u32) -> Option<Handle> {
        NonZeroU32::new(bits).map(Handle)
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub fn as_int(self) -> Option<i64> {
        (self.bits() & 1 == 1).then_some(i64::from(self.bits() as i32 >> 1))
    }

    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        (self.tag() == Handle::BOOL).then_some(self == Handle::TRUE)
    }

    #[inline]
    pub fn is_node(self) -> bool {
        self.bits() & 0b11 == 0
    }

    #[inline]
    pub fn tag(self) -> u32 {
        self.bits() & Handle::TAG_MASK
    }

    pub fn rank(self) -> usize {
        (self.bits() >> Handle::TAG_BITS) as usize
    }

    /// Whether both are small and of one kind, so that their bits, read as signed, are in the order of their values.
    #[inline]
    pub fn is_like(self, other: Handle) -> bool {
        self.bits() & other.bits() & 1 == 1 || (self.tag() == other.tag() && !self.is_node())
    }
}
