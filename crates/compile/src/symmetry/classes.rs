//! Which values can meet: classes of places in a model, joined by unification.
//!
//! A class may be used in several ways at once, since a variable may hold a set now and a record later.

use throng_model::Value;

pub type Class = usize;

#[derive(Default)]
pub struct Uses {
    /// What it has as a set.
    pub member: Option<Class>,
    /// What it has as a function with computed keys: those, and its values.
    pub map: Option<(Class, Class)>,
    /// What it has as a function with constant keys.
    pub fields: Vec<(Value, Class)>,
    /// Its numbers, strings and atoms are told apart by more than equality.
    pub is_pinned: bool,
    /// So are all those inside its values.
    pub is_opaque: bool,
    /// Its values may be sets that are never enumerated.
    pub may_be_lazy: bool,
}

#[derive(Default)]
pub struct Classes {
    parents: Vec<Class>,
    uses: Vec<Uses>,
    /// Values that a symmetry must leave as they are.
    pub constants: Vec<(Class, Value)>,
}

impl Uses {
    pub fn parts(&self) -> impl Iterator<Item = Class> {
        let map = self.map.into_iter().flat_map(|(key, value)| [key, value]);
        self.member.into_iter().chain(map).chain(self.fields.iter().map(|field| field.1))
    }

    /// The class of a function's value at `key`.
    pub fn at(&self, key: &Value) -> Option<Class> {
        self.map.map(|map| map.1).or_else(|| self.fields.iter().find(|field| field.0 == *key).map(|field| field.1))
    }
}

impl Classes {
    pub fn fresh(&mut self) -> Class {
        self.parents.push(self.uses.len());
        self.uses.push(Uses::default());
        self.uses.len() - 1
    }

    pub fn root(&self, mut class: Class) -> Class {
        while self.parents[class] != class {
            class = self.parents[class];
        }
        class
    }

    pub fn uses(&self, class: Class) -> &Uses {
        &self.uses[self.root(class)]
    }

    pub fn uses_mut(&mut self, class: Class) -> &mut Uses {
        let root = self.root(class);
        &mut self.uses[root]
    }

    pub fn unify(&mut self, a: Class, b: Class) -> Class {
        let mut pending = vec![(a, b)];
        while let Some((a, b)) = pending.pop() {
            // The older class stays the root. Those of the variables are the oldest, which keeps the chains short.
            let (kept, gone) = (self.root(a).min(self.root(b)), self.root(a).max(self.root(b)));
            if kept == gone {
                continue;
            }
            (self.parents[a], self.parents[b], self.parents[gone]) = (kept, kept, kept);
            let (gone, kept) = (std::mem::take(&mut self.uses[gone]), &mut self.uses[kept]);
            pending.extend(kept.member.zip(gone.member));
            pending.extend(kept.map.zip(gone.map).into_iter().flat_map(|(a, b)| [(a.0, b.0), (a.1, b.1)]));
            (kept.member, kept.map) = (kept.member.or(gone.member), kept.map.or(gone.map));
            for (key, class) in gone.fields {
                match kept.fields.iter().find(|field| field.0 == key) {
                    Some(field) => pending.push((field.1, class)),
                    None => kept.fields.push((key, class)),
                }
            }
            kept.is_pinned |= gone.is_pinned;
            kept.is_opaque |= gone.is_opaque;
            kept.may_be_lazy |= gone.may_be_lazy;
        }
        a
    }

    pub fn member(&mut self, set: Class) -> Class {
        let member = self.uses(set).member.unwrap_or_else(|| self.fresh());
        *self.uses_mut(set).member.insert(member)
    }

    pub fn map(&mut self, function: Class) -> (Class, Class) {
        let map = self.uses(function).map.unwrap_or_else(|| (self.fresh(), self.fresh()));
        *self.uses_mut(function).map.insert(map)
    }

    pub fn field(&mut self, function: Class, key: Value) -> Class {
        self.uses(function).fields.iter().find(|field| field.0 == key).map(|field| field.1).unwrap_or_else(|| {
            let class = self.fresh();
            self.uses_mut(function).fields.push((key, class));
            class
        })
    }

    /// The class of the items of a sequence, or of a string, whose order matters.
    pub fn item(&mut self, sequence: Class) -> Class {
        let (index, item) = self.map(sequence);
        self.pin(sequence);
        self.pin(index);
        item
    }

    pub fn set_of(&mut self, member: Class) -> Class {
        self.with(Uses { member: Some(member), ..Uses::default() })
    }

    pub fn function(&mut self, key: Class, value: Class) -> Class {
        self.with(Uses { map: Some((key, value)), ..Uses::default() })
    }

    pub fn tuple(&mut self, items: impl IntoIterator<Item = Class>) -> Class {
        self.with(Uses { fields: (1..).map(Value::Int).zip(items).collect(), ..Uses::default() })
    }

    pub fn number(&mut self) -> Class {
        self.with(Uses { is_pinned: true, ..Uses::default() })
    }

    pub fn opaque(&mut self) -> Class {
        self.with(Uses { is_opaque: true, ..Uses::default() })
    }

    fn with(&mut self, uses: Uses) -> Class {
        let class = self.fresh();
        self.uses[class] = uses;
        class
    }

    pub fn pin(&mut self, class: Class) {
        self.uses_mut(class).is_pinned = true;
    }

    /// The roots of `starts` and of everything inside them.
    pub fn reachable(&self, starts: impl IntoIterator<Item = Class>) -> Vec<Class> {
        let (mut pending, mut is_met, mut found) = (Vec::from_iter(starts), vec![false; self.uses.len()], Vec::new());
        while let Some(class) = pending.pop().map(|class| self.root(class)) {
            if !std::mem::replace(&mut is_met[class], true) {
                found.push(class);
                pending.extend(self.uses[class].parts());
            }
        }
        found
    }

    /// Draws the conclusions that had to wait for all uses to be known.
    pub fn finish(&mut self, variables: &[Class]) {
        // A constant key of a function that also has computed ones is just one of those keys.
        let has_both = |uses: &Uses| uses.map.is_some() && !uses.fields.is_empty();
        while self.uses.iter().any(has_both) {
            for class in 0..self.uses.len() {
                let Some((keys, values)) = self.uses[class].map else { continue };
                for (key, field) in std::mem::take(&mut self.uses[class].fields) {
                    self.constants.push((keys, key));
                    self.unify(values, field);
                }
            }
        }
        let stored_lazily =
            self.reachable(variables.iter().copied()).into_iter().filter(|&class| self.uses[class].may_be_lazy);
        let opaque = (0..self.uses.len()).filter(|&class| self.uses[class].is_opaque);
        self.reachable(opaque.chain(stored_lazily)).into_iter().for_each(|class| self.pin(class));
    }
}
