//! Shows that comparisons cannot fail, without making them.
//!
//! A value's skeleton keeps its kinds and its functions' domains, and nothing else. Values are many but skeletons are
//! few, so questions about them are nearly always in the cache.

use super::operations::Task;
use super::{Form, Handle, Items, Operations};

impl Operations {
    /// If true, comparing `value` with any member of `set` is no error.
    #[inline]
    pub(super) fn is_comparable_with_all(&self, value: Handle, set: Handle) -> bool {
        let answer = self.skeleton(value).zip(self.skeleton(set)).and_then(|(value, set)| {
            self.cached(Task::ComparableWithAll as u32, value, set, || {
                Some(Handle::bool(self.items(Form::Set, set)?.iter().all(|&member| self.are_comparable(value, member))))
            })
        });
        answer == Some(Handle::TRUE)
    }

    /// A set's skeleton lists those of its members by handle, and a long sequence's as if it were a set.
    #[inline]
    fn skeleton(&self, value: Handle) -> Option<Handle> {
        let Some(node) = self.heap().node(value) else {
            return Some(if value.as_int().is_some() { Handle::ZERO } else { Handle::tagged(0, value.tag()) });
        };
        self.cached(Task::Skeleton as u32, value, value, || {
            let mut parts = Items::new();
            for &item in node.items {
                let part = crate::with_stack(|| self.skeleton(item))?;
                if node.form == Form::Function || !parts.contains(&part) {
                    parts.push(part);
                }
            }
            match node.form {
                Form::Function => self.heap().intern(Form::Function, node.detail, &parts),
                Form::Sequence if node.items.len() <= 4 => {
                    let parts = node.items.iter().map(|&item| self.skeleton(item)).collect::<Option<Items>>()?;
                    self.heap().intern(Form::Function, node.detail, &parts)
                }
                Form::Set | Form::Sequence => {
                    parts.sort_unstable();
                    self.heap().intern(node.form, 0, &parts)
                }
                Form::Lazy | Form::Boxed => None,
            }
        })
    }

    fn are_comparable(&self, a: Handle, b: Handle) -> bool {
        let (Some(left), Some(right)) = (self.heap().node(a), self.heap().node(b)) else {
            return a == b || a.tag() == Handle::ATOM || b.tag() == Handle::ATOM;
        };
        let parts = |a: &Handle, b: &Handle| crate::with_stack(|| self.are_comparable(*a, *b));
        let domain = |detail| self.skeleton(Handle::from_bits(detail)?);
        let answer = self.cached(Task::Comparable as u32, a, b, || {
            Some(Handle::bool(match (left.form, right.form) {
                (Form::Function, Form::Function) if left.detail == right.detail => {
                    left.items.iter().zip(right.items).all(|(a, b)| parts(a, b))
                }
                (Form::Function, Form::Function) => parts(&domain(left.detail)?, &domain(right.detail)?),
                _ => left.form == right.form && left.items.iter().all(|a| right.items.iter().all(|b| parts(a, b))),
            }))
        });
        answer == Some(Handle::TRUE)
    }
}
