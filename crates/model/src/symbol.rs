//! The texts of strings and atoms, ordered by first appearance.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use hashbrown::HashMap;

/// A text with its rank in the model. `CHOOSE` depends on this order.
#[derive(Clone)]
pub struct Symbol(Arc<(u32, Box<str>, Option<u8>)>);

impl Symbol {
    pub fn as_str(&self) -> &str {
        &self.0.1
    }

    /// The place of this text in its table, unless it was computed.
    pub fn rank(&self) -> Option<u32> {
        Some(self.0.0).filter(|&rank| rank != u32::MAX)
    }

    /// The letter of a typed model value, which may be compared only with its like and with untyped ones.
    pub fn atom_type(&self) -> Option<u8> {
        self.0.2
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Symbol {}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) {
            Ordering::Equal
        } else {
            (self.0.0, &self.0.1).cmp(&(other.0.0, &other.0.1))
        }
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// One model's symbols. Symbols of different tables do not mix.
///
/// ```
/// let mut symbols = throng_model::Symbols::default();
/// let (z, a) = (symbols.intern("z"), symbols.intern("a"));
/// assert!(z < a && a < symbols.get("computed"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    table: HashMap<Box<str>, Symbol>,
    model_values: Vec<Symbol>,
    has_typed_atoms: bool,
}

impl Symbols {
    /// A table in which an atom that is named like `A_1` has the type `A`, as a model value of TLA+ does.
    pub fn with_typed_atoms() -> Symbols {
        Symbols { has_typed_atoms: true, ..Symbols::default() }
    }

    fn symbol(&self, rank: u32, text: &str) -> Symbol {
        let letter = if let &[letter, b'_', _, ..] = text.as_bytes() { Some(letter) } else { None };
        Symbol(Arc::new((rank, text.into(), letter.filter(|letter| self.has_typed_atoms && letter.is_ascii()))))
    }

    /// The symbol for a text of the model; a new one ranks after all earlier ones.
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.table.get(text).cloned().unwrap_or_else(|| {
            let symbol = self.symbol(self.table.len() as u32, text);
            self.table.insert(text.into(), symbol.clone());
            symbol
        })
    }

    /// Like `intern`, for a model value of TLA+.
    pub fn intern_model_value(&mut self, text: &str) -> Symbol {
        let symbol = self.intern(text);
        if !self.model_values.contains(&symbol) {
            self.model_values.push(symbol.clone());
        }
        symbol
    }

    /// The model values of TLA+, by first appearance.
    pub fn model_values(&self) -> &[Symbol] {
        &self.model_values
    }

    /// The symbol for a computed text. Those that the model lacks rank last, alphabetically, whatever the timing.
    pub fn get(&self, text: &str) -> Symbol {
        self.table.get(text).cloned().unwrap_or_else(|| self.symbol(u32::MAX, text))
    }

    /// The model's symbols, by rank.
    pub fn ranked(&self) -> Vec<Symbol> {
        let mut symbols: Vec<_> = self.table.values().cloned().collect();
        symbols.sort();
        symbols
    }
}
