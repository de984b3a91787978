//! A limit on how deep interned values nest, since they are compared, printed and dropped by recursion once they leave
//! the heap. A value can grow deeper with each step of a search.

use hashbrown::HashMap;
use throng_eval::MAX_NESTING;

use super::{Form, Handle, Heap, Node};

/// A node's depth is kept if finding it took this many looks, so that a shared part is never dear twice.
const WORTH_KEEPING: usize = 256;

#[derive(Default)]
pub struct Nesting {
    depths: HashMap<Handle, usize>,
    pub is_exceeded: bool,
}

impl Nesting {
    pub fn admits(&mut self, heap: &Heap, node: Node) -> bool {
        let admits = self.of_node(heap, node).0 <= MAX_NESTING;
        self.is_exceeded |= !admits;
        admits
    }

    /// The depth, and how many looks it would take to find it again.
    fn of_node(&mut self, heap: &Heap, node: Node) -> (usize, usize) {
        let domain = Handle::from_bits(node.detail).filter(|_| node.form == Form::Function);
        // A function's keys lie one level down, as they do in the set of them.
        let of_keys = domain.map_or((1, 1), |domain| self.of(heap, domain));
        node.items.iter().fold(of_keys, |(depth, looks), &part| {
            let (inner, more) = self.of(heap, part);
            (depth.max(inner + 1), looks + more)
        })
    }

    fn of(&mut self, heap: &Heap, value: Handle) -> (usize, usize) {
        let Some(node) = heap.node(value) else { return (0, 1) };
        if let Some(&depth) = self.depths.get(&value) {
            return (depth, 1);
        }
        let (depth, looks) = crate::with_stack(|| self.of_node(heap, node));
        if looks < WORTH_KEEPING {
            return (depth, looks);
        }
        self.depths.insert(value, depth);
        (depth, 1)
    }
}
