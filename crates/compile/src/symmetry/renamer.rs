//! Permutes the points in values, and describes values in ways that no permutation changes.

use super::sorts::{MOST_POINTS, PLAIN, Ranks, SortId, Sorts};
use crate::values::{Form, Handle, Items, Operations};

const IMAGE_BITS: u32 = 14;
const SUMMARY_BITS: u32 = 12;

/// Hashes of a value whose points are known only by their colours. A collision costs time and nothing else.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub hash: u64,
    /// The part that each point plays in the value.
    pub roles: [u16; MOST_POINTS],
}

/// A value, a sort and ranks.
type Question = [u64; 2];

/// One worker's direct-mapped caches.
pub struct Caches {
    images: Vec<[u64; 3]>,
    summaries: Vec<(Question, Summary)>,
}

pub struct Renamer<'a> {
    pub sorts: &'a Sorts,
    pub operations: &'a Operations,
    pub caches: &'a mut Caches,
}

#[inline]
pub fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x2d35_8dcc_aa6c_78a5) * u128::from(b ^ 0x9e37_79b9_7f4a_7c15);
    product as u64 ^ (product >> 64) as u64
}

/// The question, and its place in a cache.
#[inline]
fn question(value: Handle, sort: SortId, ranks: &Ranks, size: usize) -> (Question, usize) {
    let ranks = u128::from_le_bytes(*ranks);
    let question = [u64::from(value.bits()) << 32 | u64::from(sort), ranks as u64 | ((ranks >> 64) as u64) << 4];
    (question, (mix(question[0], question[1]).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as usize & (size - 1))
}

impl Caches {
    /// For a few images.
    pub fn small() -> Caches {
        Caches { images: vec![[0; 3]; 16], summaries: Vec::new() }
    }

    pub fn large() -> Caches {
        Caches { images: vec![[0; 3]; 1 << IMAGE_BITS], summaries: vec![Default::default(); 1 << SUMMARY_BITS] }
    }
}

impl Summary {
    /// Adds a part, whose place in the whole has the hash `place`. The order of the parts does not matter.
    #[inline]
    pub fn add(&mut self, part: &Summary, place: u64) {
        let hash = mix(part.hash, place);
        self.hash = self.hash.wrapping_add(hash);
        for (role, part) in self.roles.iter_mut().zip(part.roles) {
            *role = role.wrapping_add(part.wrapping_mul((hash >> 32) as u16 | 1));
        }
    }
}

impl Renamer<'_> {
    /// `None` if the heap is full.
    #[inline]
    pub fn image(&mut self, value: Handle, sort: SortId, permutation: &Ranks) -> Option<Handle> {
        if sort == PLAIN {
            return Some(value);
        }
        if !value.is_node() {
            return Some(
                self.sorts.point(value, sort).map_or(value, |point| self.sorts.points[permutation[point] as usize]),
            );
        }
        self.cached_image(value, sort, false, permutation)
    }

    /// With `is_domain`, the value is the set of keys of a function of this sort.
    #[inline]
    fn cached_image(&mut self, value: Handle, sort: SortId, is_domain: bool, permutation: &Ranks) -> Option<Handle> {
        let (question, place) =
            question(value, sort << 1 | SortId::from(is_domain), permutation, self.caches.images.len());
        let [asked @ .., known] = self.caches.images[place];
        if asked == question {
            return Handle::from_bits(known as u32);
        }
        let image = crate::with_stack(|| self.new_image(value, sort, is_domain, permutation))?;
        self.caches.images[place] = [question[0], question[1], image.bits().into()];
        Some(image)
    }

    fn new_image(&mut self, value: Handle, id: SortId, is_domain: bool, permutation: &Ranks) -> Option<Handle> {
        let (operations, sort) = (self.operations, self.sorts.get(id));
        let node = operations.heap().node(value)?;
        match node.form {
            Form::Set => {
                let member = if is_domain { sort.key } else { sort.member };
                let mut images: Items =
                    node.items.iter().map(|&item| self.image(item, member, permutation)).collect::<Option<_>>()?;
                if images[..] == *node.items { Some(value) } else { operations.set(&mut images) }
            }
            Form::Sequence | Form::Function => {
                let old_domain = operations.pairs(value)?.0;
                let domain =
                    if sort.key == PLAIN { old_domain } else { self.cached_image(old_domain, id, true, permutation)? };
                let (new_keys, mut images) = (operations.items(Form::Set, domain)?, Items::from_slice(node.items));
                for (index, (&key, &item)) in
                    operations.items(Form::Set, old_domain)?.iter().zip(node.items).enumerate()
                {
                    let new_key = self.image(key, sort.key, permutation)?;
                    let place =
                        if new_keys[index] == new_key { index } else { operations.position_in(domain, new_key)? };
                    images[place] = self.image(item, sort.at(key), permutation)?;
                }
                if domain == old_domain && images[..] == *node.items {
                    Some(value)
                } else {
                    operations.function(domain, &images)
                }
            }
            Form::Lazy | Form::Boxed => Some(value),
        }
    }

    /// Whether `other` is the image of `value`. A large image is not built to find out.
    #[inline]
    pub fn maps_to(&mut self, value: Handle, other: Handle, id: SortId, permutation: &Ranks) -> Option<bool> {
        let (operations, sort) = (self.operations, self.sorts.get(id));
        let nodes = operations.heap().node(value).zip(operations.heap().node(other));
        let Some((a, b)) = nodes.filter(|(a, _)| a.items.iter().any(|item| item.is_node())) else {
            return Some(self.image(value, id, permutation)? == other);
        };
        if a.items.len() != b.items.len() {
            return Some(false);
        }
        match (a.form, b.form, operations.pairs(value)) {
            (Form::Set, Form::Set, _) => {
                for (&member, &likely) in a.items.iter().zip(b.items) {
                    let image = self.image(member, sort.member, permutation)?;
                    if image != likely && !b.items.contains(&image) {
                        return Some(false);
                    }
                }
            }
            (_, Form::Sequence | Form::Function, Some((domain, _))) => {
                for (&key, &item) in operations.items(Form::Set, domain)?.iter().zip(a.items) {
                    let key_image = self.image(key, sort.key, permutation)?;
                    if operations.lookup(other, key_image) != Some(self.image(item, sort.at(key), permutation)?) {
                        return Some(false);
                    }
                }
            }
            _ => return Some(value == other && a.form != Form::Set),
        }
        Some(true)
    }

    #[inline]
    pub fn summary(&mut self, value: Handle, sort: SortId, colours: &Ranks) -> Summary {
        let mut summary = Summary { hash: value.bits().into(), ..Summary::default() };
        if sort == PLAIN {
            return summary;
        }
        if !value.is_node() {
            if let Some(point) = self.sorts.point(value, sort) {
                (summary.hash, summary.roles[point]) = (u64::from(colours[point] + 1) << 32, 1);
            }
            return summary;
        }
        let (question, place) = question(value, sort, colours, self.caches.summaries.len());
        if self.caches.summaries[place].0 != question {
            self.caches.summaries[place] =
                (question, crate::with_stack(|| self.new_summary(value, sort, colours)).unwrap_or(summary));
        }
        self.caches.summaries[place].1
    }

    /// `None` for a value without parts.
    fn new_summary(&mut self, value: Handle, sort: SortId, colours: &Ranks) -> Option<Summary> {
        let (operations, sort, mut whole) = (self.operations, self.sorts.get(sort), Summary::default());
        if let Some(members) = operations.items(Form::Set, value) {
            members.iter().for_each(|&member| whole.add(&self.summary(member, sort.member, colours), 1));
            return Some(whole);
        }
        let (domain, values) = operations.pairs(value)?;
        for (&key, &value) in operations.items(Form::Set, domain)?.iter().zip(values) {
            let (value, key) = (self.summary(value, sort.at(key), colours), self.summary(key, sort.key, colours));
            let shared =
                key.roles.iter().zip(value.roles).fold(0u16, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(b)));
            whole.add(&key, value.hash ^ u64::from(shared) << 8);
            whole.add(&value, !key.hash ^ u64::from(shared) << 8);
        }
        Some(whole)
    }
}
