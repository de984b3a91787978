//! The reading end of a stream.

use std::sync::Arc;

use throng_model::{LazySet, Rational64, State, Value};

use super::chunks::{Chunk, chunks};
use super::tag;
use crate::layout::{Dictionary, Layout, Shape, Slot, cell_starts};
use crate::machine::refusal;
use crate::values::{Form, Handle, Items, Lazy, Operations};
use crate::{Stop, Worker};

const WIDEST_CODE: u32 = 20;

/// A packet that no exporter has written.
#[derive(Debug)]
pub struct Malformed;

#[derive(Default)]
pub struct Importer {
    values: Vec<Handle>,
    dictionaries: Vec<Arc<Dictionary>>,
    /// The sender's layout, with this process's handles.
    foreign: Option<Arc<Layout>>,
    translation: Option<Translation>,
}

/// From the sender's layout to `own`.
struct Translation {
    own: Arc<Layout>,
    /// Each slot comes with the one that it goes to, whose word is its group.
    coded: Vec<Chunk<Slot>>,
    raw: Vec<(Slot, Slot)>,
    /// The parts whose shapes differ: the sender's shape and first slot, then the own.
    rebuilt: Vec<(Shape, u32, Shape, u32)>,
}

impl Importer {
    /// The words in each of the sender's rows.
    pub fn width(&self) -> usize {
        self.foreign.as_ref().map_or(1, |layout| layout.width)
    }

    /// In place of a packet: the next rows are this process's own, in the layout that the worker has now.
    pub fn expect_own(&mut self, worker: &Worker) {
        (self.foreign, self.translation) = (Some(worker.parts().0.clone()), None);
    }

    /// Takes in the next packet, and prepares its rows for [`Importer::translate`].
    pub fn absorb(&mut self, worker: &Worker, definitions: &[u32], rows: &mut [u64]) -> Result<(), Malformed> {
        let mut reader = Reader { importer: self, operations: worker.parts().1, words: definitions };
        while let Some(tag) = reader.word() {
            reader.definition(tag).ok_or(Malformed)?;
        }
        let fits = |layout: &&Arc<Layout>| {
            rows.len().is_multiple_of(layout.width) && layout.shapes.len() == worker.parts().0.shapes.len()
        };
        let layout = self.foreign.as_ref().filter(fits).ok_or(Malformed)?;
        for slot in layout.slots.iter().filter(|slot| slot.dictionary.is_none()) {
            for row in rows.chunks_exact_mut(layout.width) {
                slot.write(row, self.value(slot.code(row)).ok_or(Malformed)?.bits());
            }
        }
        Ok(())
    }

    #[inline]
    fn value(&self, reference: u32) -> Option<Handle> {
        if reference & 1 == 1 { Handle::from_bits(reference) } else { self.values.get(reference as usize / 2).copied() }
    }

    /// Repacks rows of the last packet for the worker's layout. After [`Stop::Outgrown`], adapt and ask again.
    #[inline]
    pub fn translate<'a>(
        &mut self,
        worker: &Worker,
        rows: &[u64],
        states: impl Iterator<Item = &'a mut [u64]>,
    ) -> Result<(), Stop> {
        let ((own, operations), Some(foreign)) = (worker.parts(), &self.foreign) else { return Ok(()) };
        if Arc::ptr_eq(foreign, own) {
            rows.chunks_exact(own.width).zip(states).for_each(|(row, state)| crate::run::copy(state, row));
            return Ok(());
        }
        self.translation.take_if(|known| !Arc::ptr_eq(&known.own, own));
        let translation = self.translation.get_or_insert_with(|| Translation::new(foreign, own));
        for (row, state) in rows.chunks_exact(foreign.width).zip(states) {
            if translation.apply(foreign, row, state, operations).is_none() {
                return Err(worker.refuse(foreign.unpack(row, operations).ok_or_else(|| refusal(operations))?.to_vec()));
            }
        }
        Ok(())
    }
}

/// Reads what [`export_state`](super::export_state) has written.
pub fn import_state(worker: &Worker, definitions: &[u32], row: &mut [u64]) -> Result<State, Malformed> {
    let mut importer = Importer::default();
    importer.absorb(worker, definitions, row)?;
    let layout = importer.foreign.filter(|layout| layout.width == row.len()).ok_or(Malformed)?;
    Ok(layout.values(row, worker.parts().1))
}

impl Translation {
    fn new(foreign: &Layout, own: &Arc<Layout>) -> Translation {
        let (mut coded, mut raw, mut rebuilt) = (Vec::new(), Vec::new(), Vec::new());
        let mut parts: Vec<_> = foreign.variables().zip(own.variables()).collect();
        while let Some(((from_shape, from), (to_shape, to))) = parts.pop() {
            match (from_shape, to_shape) {
                (Shape::Split { domain, cells }, Shape::Split { domain: same, cells: own }) if domain == same => {
                    parts.extend(cell_starts(cells, from).zip(cell_starts(own, to)));
                }
                (Shape::Split { .. }, _) | (_, Shape::Split { .. }) => {
                    rebuilt.push((from_shape.clone(), from, to_shape.clone(), to));
                }
                _ => match (foreign.slots[from as usize].clone(), own.slots[to as usize].clone()) {
                    (from, to) if from.dictionary.is_some() => coded.push((from, to.word, to)),
                    pair => raw.push(pair),
                },
            }
        }
        Translation { own: own.clone(), coded: chunks(coded), raw, rebuilt }
    }

    #[inline]
    fn apply(&mut self, foreign: &Layout, row: &[u64], state: &mut [u64], operations: &Operations) -> Option<()> {
        let moved = |from: &Slot, to: &Slot| Some(u64::from(to.code_of(from.read(row))?) << to.shift);
        state.fill(0);
        for chunk in &mut self.coded {
            state[chunk.group] |= chunk.sum(row, moved)?;
        }
        for (from, to) in &self.raw {
            state[to.word] |= moved(from, to)?;
        }
        self.rebuilt.iter().try_for_each(|(from_shape, from, to_shape, to)| {
            self.own.pack_part(to_shape, *to, foreign.part(from_shape, *from, row, operations)?, state, operations)
        })
    }
}

struct Reader<'a> {
    importer: &'a mut Importer,
    operations: &'a Operations,
    words: &'a [u32],
}

impl<'a> Reader<'a> {
    fn word(&mut self) -> Option<u32> {
        self.words.split_off_first().copied()
    }

    fn counted(&mut self) -> Option<&'a [u32]> {
        let count = self.word()?;
        self.words.split_off(..count as usize)
    }

    fn integer(&mut self) -> Option<i64> {
        Some(i64::from(self.word()?) | i64::from(self.word()?) << 32)
    }

    fn value(&mut self) -> Option<Handle> {
        self.word().and_then(|reference| self.importer.value(reference))
    }

    fn list(&mut self) -> Option<Items> {
        self.counted()?.iter().map(|&reference| self.importer.value(reference)).collect()
    }

    /// A set, with the number of its members.
    fn domain(&mut self) -> Option<(Handle, usize)> {
        let domain = self.value()?;
        Some((domain, self.operations.items(Form::Set, domain)?.len()))
    }

    fn definition(&mut self, tag: u32) -> Option<()> {
        let operations = self.operations;
        let value = match tag {
            tag::FORGET => {
                self.importer.values.clear();
                return Some(());
            }
            tag::LAYOUT => return self.layout(),
            tag::CODES => {
                let (number, values) = (self.word()?, self.list()?);
                let dictionary = self.importer.dictionaries.get(number as usize)?;
                return values.iter().try_for_each(|&value| dictionary.code(value).map(drop));
            }
            tag::SET => operations.sorted_set(&self.list()?),
            tag::FUNCTION => {
                let (domain, size) = self.domain()?;
                operations.function(domain, &self.list().filter(|values| values.len() == size)?)
            }
            tag::LAZY => operations.lazy(*Lazy::ALL.get(self.word()? as usize)?, &self.list()?),
            _ => operations.handle(&self.scalar(tag)?),
        };
        self.importer.values.push(value?);
        Some(())
    }

    fn scalar(&mut self, tag: u32) -> Option<Value> {
        let symbols = &self.operations.universe.instance.model().symbols;
        let symbol = |words: &[u32]| {
            Some(symbols.get(&words.iter().map(|&word| char::from_u32(word)).collect::<Option<String>>()?))
        };
        Some(match tag {
            tag::BOOLEAN => Value::Bool(self.word()? != 0),
            tag::INTEGER => Value::Int(self.integer()?),
            tag::REAL => Value::Real(Rational64::new_raw(self.integer()?, self.integer().filter(|&d| d > 0)?).into()),
            tag::STRING => Value::Str(symbol(self.counted()?)?),
            tag::ATOM => Value::Atom(symbol(self.counted()?)?),
            tag::ANYTHING => Value::Lazy(LazySet::Anything.into()),
            _ => return None,
        })
    }

    fn layout(&mut self) -> Option<()> {
        let (width, variables, mut slots) = (self.word()? as usize, self.word()?, Vec::new());
        (self.importer.dictionaries, self.importer.translation) = Default::default();
        let shapes = (0..variables).map(|_| self.shape(&mut slots)).collect::<Option<_>>()?;
        let is_inside = |slot: &Slot| slot.word < width && slot.shift.saturating_add(slot.bits) <= u64::BITS;
        (width > 0 && slots.iter().all(is_inside))
            .then(|| self.importer.foreign = Some(Layout::placed(shapes, slots, width).into()))
    }

    fn shape(&mut self, slots: &mut Vec<Slot>) -> Option<Arc<Shape>> {
        let tag = self.word()?;
        if tag == tag::SPLIT {
            let (domain, size) = self.domain()?;
            let cells = (0..size).map(|_| crate::with_stack(|| self.shape(slots))).collect::<Option<_>>()?;
            return Some(Arc::new(Shape::Split { domain, cells }));
        }
        let (word, shift) = (self.word()? as usize, self.word()?);
        let dictionary = match tag {
            tag::RAW => None,
            tag::CODED => Some(self.dictionary()?),
            _ => return None,
        };
        let bits = dictionary.as_ref().map_or(u32::BITS, |dictionary| dictionary.bits());
        slots.push(Slot { word, shift, bits, dictionary: dictionary.clone() });
        Some(Arc::new(dictionary.map_or(Shape::Raw, Shape::Coded)))
    }

    fn dictionary(&mut self) -> Option<Arc<Dictionary>> {
        let (bits, number) = (self.word().filter(|&bits| bits <= WIDEST_CODE)?, self.word()? as usize);
        let known = &mut self.importer.dictionaries;
        if number == known.len() {
            known.push(Arc::new(Dictionary::new(bits, &[])));
        }
        known.get(number).cloned()
    }
}
