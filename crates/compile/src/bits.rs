//! Sets of small numbers that share their parts.
//!
//! Each point of an action has a set of variables or slots that differs little from that of the next point. Were each
//! a copy, time and memory would grow with the square of the number of variables.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smallvec::SmallVec;

const BLOCK: u32 = u128::BITS;
const ARITY: u32 = 4;

/// A tree of blocks of bits. Block 0 is at the root, and block `n + 1` is block `n / ARITY` of child `n % ARITY`.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Bits {
    /// In halves, since a `u128` would pad each set by a third.
    block: [u64; 2],
    /// Absent if all the children are empty, so that equal sets have one form.
    fork: Option<Arc<Fork>>,
}

#[derive(Clone, Default, PartialEq, Eq)]
struct Fork {
    digest: u64,
    children: [Bits; ARITY as usize],
}

impl Bits {
    pub fn is_empty(&self) -> bool {
        self.block == [0; 2] && self.fork.is_none()
    }

    pub fn contains(&self, member: u32) -> bool {
        match below(member) {
            None => self.block[member as usize / 64] >> (member % 64) & 1 == 1,
            Some((child, member)) => self.fork.as_ref().is_some_and(|fork| fork.children[child].contains(member)),
        }
    }

    pub fn insert(&mut self, member: u32) {
        if !self.contains(member) {
            self.flip(member);
        }
    }

    pub fn remove(&mut self, member: u32) {
        if self.contains(member) {
            self.flip(member);
        }
    }

    pub fn union(&self, other: &Bits) -> Bits {
        self.merged(other, |a, b| a | b)
    }

    pub fn intersection(&self, other: &Bits) -> Bits {
        self.merged(other, |a, b| a & b)
    }

    pub fn difference(&self, other: &Bits) -> Bits {
        self.merged(other, |a, b| a & !b)
    }

    /// The members, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        // Block `n` of such a tree is block `first + n * stride` of the whole.
        let mut pending: SmallVec<[(&Bits, u32, u32); 8]> = SmallVec::from_slice(&[(self, 0, 1)]);
        let words = std::iter::from_fn(move || {
            let (tree, first, stride) = pending.pop()?;
            let children = tree.fork.iter().flat_map(|fork| fork.children.iter().zip(1..));
            let children = children.filter(|(child, _)| !child.is_empty());
            pending.extend(children.map(|(child, block)| (child, first + block * stride, stride * ARITY)));
            Some([(tree.block[0], first * BLOCK), (tree.block[1], first * BLOCK + 64)])
        });
        words.flatten().flat_map(|(word, start)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests.take_while(|&rest| rest != 0).map(move |rest| start + rest.trailing_zeros())
        })
    }

    fn flip(&mut self, member: u32) {
        let Some((child, member)) = below(member) else {
            return self.block[member as usize / 64] ^= 1 << (member % 64);
        };
        let fork = Arc::make_mut(self.fork.get_or_insert_default());
        fork.children[child].flip(member);
        fork.digest = digest(&fork.children);
        self.fork.take_if(|fork| fork.children.iter().all(Bits::is_empty));
    }

    /// Combines the sets bit by bit. `merge(0, 0)` must be zero. Parts that are absent or shared are not gone through.
    fn merged(&self, other: &Bits, merge: impl Fn(u64, u64) -> u64 + Copy) -> Bits {
        let kept = |fork: &Arc<Fork>, ours, theirs| (merge(ours, theirs) == 1).then(|| fork.clone());
        let fork = match (&self.fork, &other.fork) {
            (None, None) => None,
            (Some(ours), None) => kept(ours, 1, 0),
            (None, Some(theirs)) => kept(theirs, 0, 1),
            (Some(ours), Some(theirs)) if Arc::ptr_eq(ours, theirs) => kept(ours, 1, 1),
            (Some(ours), Some(theirs)) => {
                let children = std::array::from_fn(|at| ours.children[at].merged(&theirs.children[at], merge));
                let same = [ours, theirs].into_iter().find(|fork| fork.children == children).cloned();
                let is_needed = !children.iter().all(Bits::is_empty);
                same.or_else(|| is_needed.then(|| Arc::new(Fork { digest: digest(&children), children })))
            }
        };
        Bits { block: [0, 1].map(|at| merge(self.block[at], other.block[at])), fork }
    }

    fn words(&self) -> [u64; 3] {
        [self.block[0], self.block[1], self.fork.as_ref().map_or(0, |fork| fork.digest)]
    }
}

impl Hash for Bits {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.words().into_iter().for_each(|word| state.write_u64(word));
    }
}

impl FromIterator<u32> for Bits {
    fn from_iter<I: IntoIterator<Item = u32>>(members: I) -> Bits {
        let mut bits = Bits::default();
        members.into_iter().for_each(|member| bits.insert(member));
        bits
    }
}

/// The child that holds a member, and its number there; `None` if it lies in the root's block.
fn below(member: u32) -> Option<(usize, u32)> {
    let block = (member / BLOCK).checked_sub(1)?;
    Some(((block % ARITY) as usize, block / ARITY * BLOCK + member % BLOCK))
}

fn digest(children: &[Bits]) -> u64 {
    children.iter().flat_map(Bits::words).fold(1, crate::mix)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Bits;

    fn assert_same(bits: &Bits, plain: &BTreeSet<u32>) {
        let mut members: Vec<_> = bits.iter().collect();
        members.sort_unstable();
        assert!(members.iter().eq(plain));
        assert_eq!(bits.is_empty(), plain.is_empty());
        let afresh: Bits = plain.iter().copied().collect();
        assert!(*bits == afresh && bits.words() == afresh.words());
    }

    #[test]
    fn agrees_with_plain_sets_and_has_one_form() {
        let mut random = fastrand::Rng::with_seed(0);
        for limit in [100, 700, 100_000] {
            let numbers: Vec<_> = (0..40).map(|_| random.u32(..limit)).collect();
            let mut sets = vec![(Bits::default(), BTreeSet::new())];
            for _ in 0..3000 {
                let [(mut bits, mut plain), (other, other_plain)] =
                    [(); 2].map(|()| sets[random.usize(sets.len().saturating_sub(20)..sets.len())].clone());
                let member = numbers[random.usize(..numbers.len())];
                assert_eq!(bits.contains(member), plain.contains(&member));
                match random.u32(..10) {
                    0 | 1 => (bits, plain) = (bits.union(&other), &plain | &other_plain),
                    2 => (bits, plain) = (bits.intersection(&other), &plain & &other_plain),
                    3 => (bits, plain) = (bits.difference(&other), &plain - &other_plain),
                    4 | 5 => _ = (bits.remove(member), plain.remove(&member)),
                    _ => _ = (bits.insert(member), plain.insert(member)),
                }
                sets.push((bits, plain));
            }
            // Only now, so that a change to a shared part would show.
            sets.iter().for_each(|(bits, plain)| assert_same(bits, plain));
        }
    }
}
