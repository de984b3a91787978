//! The symmetry that a model declares: a group of permutations of atoms.

use std::collections::BTreeSet;

use hashbrown::HashSet;
use throng_eval::{At, Error, Fault, Instance};

use crate::values::{Form, Handle, Items, Operations};

const PERMUTE: u32 = 220;

/// Each permutation is a function on the atoms that any of them moves. The identity is left out.
pub struct Group(Vec<Handle>);

impl Group {
    pub fn declared(instance: &Instance, operations: &Operations) -> Result<Option<Group>, Error> {
        let Some(symmetry) = &instance.model().search.symmetry else { return Ok(None) };
        let generators = operations.handle(&instance.value(symmetry, At::default())?);
        let group = generators.and_then(|generators| Group::generated(generators, operations));
        let group = group
            .ok_or_else(|| Fault::new("a symmetry must be a set of permutations of model values").at(symmetry.span))?;
        Ok(Some(group).filter(|group| !group.0.is_empty()))
    }

    fn generated(generators: Handle, operations: &Operations) -> Option<Group> {
        let generators = operations.items(Form::Set, operations.members(generators)?)?;
        let mut atoms = Vec::new();
        for &generator in generators {
            let (domain, images) = operations.pairs(generator)?;
            (operations.set(&mut images.to_vec())? == domain && images.iter().all(|image| image.is_atom()))
                .then_some(())?;
            atoms.extend(images);
        }
        let atoms = operations.set(&mut atoms)?;
        let mut members = vec![operations.function(atoms, operations.items(Form::Set, atoms)?)?];
        let (mut known, mut used) = (members.iter().copied().collect::<HashSet<_>>(), Vec::new());
        let composed = |member, generator| {
            let images = operations.pairs(member)?.1.iter().map(|&atom| image(atom, generator, operations));
            operations.function(atoms, &images.collect::<Option<Items>>()?)
        };
        // A declared set is usually a whole group already, so few of its members add anything.
        for &generator in generators {
            if known.contains(&composed(members[0], generator)?) {
                continue;
            }
            used.push(generator);
            let mut done = 0;
            while let Some(&member) = members.get(done) {
                for &generator in &used {
                    members.extend(Some(composed(member, generator)?).filter(|&product| known.insert(product)));
                }
                done += 1;
            }
        }
        Some(Group(members.split_off(1)))
    }

    pub fn order(&self) -> u64 {
        self.0.len() as u64 + 1
    }

    /// The sets of atoms that the group moves among themselves.
    pub fn blocks(&self, operations: &Operations) -> Option<Vec<Vec<Handle>>> {
        let atoms = operations.items(Form::Set, operations.pairs(*self.0.first()?)?.0)?;
        let block = |&atom: &Handle| {
            let images = self.0.iter().filter_map(|&permutation| operations.lookup(permutation, atom));
            Vec::from_iter(BTreeSet::from_iter(images.chain([atom])))
        };
        Some(Vec::from_iter(BTreeSet::from_iter(atoms.iter().map(block).filter(|block| block.len() > 1))))
    }

    /// The same for all the images of `values`: the least of them, by handles.
    pub fn least_image(&self, values: &[Handle], operations: &Operations) -> Option<Items> {
        let mut least = Items::from_slice(values);
        for &permutation in &self.0 {
            let mut is_less = false;
            for (least, &value) in least.iter_mut().zip(values) {
                let image = image(value, permutation, operations)?;
                if !is_less && image > *least {
                    break;
                }
                is_less |= image < *least;
                *least = image;
            }
        }
        Some(least)
    }
}

fn image(value: Handle, permutation: Handle, operations: &Operations) -> Option<Handle> {
    let Some(node) = operations.heap().node(value) else {
        let moved = value.is_atom().then(|| operations.lookup(permutation, value));
        return Some(moved.flatten().unwrap_or(value));
    };
    operations.cached(PERMUTE, value, permutation, || {
        let one = |value| crate::with_stack(|| image(value, permutation, operations));
        let all = |values: &[Handle]| values.iter().copied().map(one).collect::<Option<Items>>();
        let mut images = all(node.items)?;
        match node.form {
            Form::Set => operations.set(&mut images),
            Form::Sequence => operations.sequence(&images),
            Form::Function => {
                let old_domain = Handle::from_bits(node.detail)?;
                let (domain, keys): (_, Option<Items>) =
                    (image(old_domain, permutation, operations)?, all(operations.items(Form::Set, old_domain)?));
                let mut values = images.clone();
                for (key, image) in keys?.into_iter().zip(images) {
                    values[operations.position_in(domain, key)?] = image;
                }
                operations.function(domain, &values)
            }
            Form::Lazy | Form::Boxed => Some(value),
        }
    })
}
