//! Rules a goal out without building its product, in passes over the graph that read it in order, on all threads.
//!
//! One pass marks each state with the states of the automaton that can be paired with it. Passes in the other direction
//! then drop the pairs that lead to no cycle, and fair components are sought among the rest. Whatever this does not rule
//! out, be it for an error, is left to the hunt.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::Liveness;
use super::automaton::Automaton;
use super::components::{Quest, allowed_links, common_bans, fair_components};
use super::gauge::Gauge;
use super::goal::{Condition, Goal};
use super::labels::{Labels, Reader};
use super::network::{Link, Network, NodeId, always_postponed, each_move};
use crate::incident::Halt;
use crate::sharing::share;
use crate::store::{NONE, Pages, StateId};

/// A bit for each state of the automaton, and one that says that the first pass has been here.
type Mark = u32;

const MOST_MEMORIES: usize = 31;
const PASSED: Mark = 1 << MOST_MEMORIES;
const LARGEST_BLOCK: StateId = 1 << 18;
pub const WORTH_SHARING: usize = 1 << 10;

/// The pairs that may lie on a cycle that meets a goal.
pub struct Suspects {
    marks: Vec<AtomicU32>,
    /// How many pairs are marked; or zero, once none can lie on a fair cycle.
    count: usize,
    /// The states of the automaton that a cycle can pass. A node is a state, followed by an index into these.
    lasting: Vec<u32>,
    index_bits: u32,
    automaton: Automaton,
    conditions: Vec<Condition>,
}

/// One thread's tools.
#[repr(align(128))]
struct Hand<'a, 'r> {
    reader: &'a mut Reader<'r>,
    automaton: Automaton,
    gauge: Gauge,
    /// States that have gained marks after the pass went by, with those marks.
    late: Pages<[u32; 2]>,
    links: Vec<Link>,
    /// The new marks in this block. They count from the next, so that timing changes nothing.
    trimmed: Vec<(StateId, Mark)>,
}

fn bits(mark: Mark) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(mark), |rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(Mark::trailing_zeros)
}

/// A later state gets no bit, and the first pass gives up at the end of the block in which it meets one.
fn mark_of(memory: u32) -> Mark {
    if (memory as usize) < MOST_MEMORIES { 1 << memory } else { 0 }
}

/// The expanded states, in ranges that each lie within a level.
fn blocks<'a>(labels: &'a Labels) -> impl DoubleEndedIterator<Item = Range<StateId>> + use<'a> {
    let (ends, last) = (&labels.store.level_ends[..], labels.graph.expanded());
    let boundary =
        move |level: usize| level.checked_sub(1).map_or(0, |at| ends.get(at).map_or(last, |&end| end.min(last)));
    (0..=ends.len()).flat_map(move |level| {
        let (start, end) = (boundary(level), boundary(level + 1));
        (start..end)
            .step_by(LARGEST_BLOCK as usize)
            .map(move |first| first..end.min(first.saturating_add(LARGEST_BLOCK)))
    })
}

fn crew<'h, T>(hands: &'h mut [T], block: &Range<StateId>) -> &'h mut [T] {
    if block.len() < WORTH_SHARING { &mut hands[..1] } else { hands }
}

impl Suspects {
    /// `None` if the passes cannot tell.
    pub fn of(liveness: &Liveness, goal: &Goal, readers: &mut [Reader]) -> Option<Suspects> {
        let labels = readers[0].labels;
        let states = labels.graph.expanded() as usize;
        if !Gauge::has_room_for_each_thread(labels.space, (size_of::<Mark>() * states) as u64) {
            return None;
        }
        let initial = labels.store.initial().end as usize;
        let mut suspects = Suspects {
            marks: (0..states).map(|state| AtomicU32::new(Mark::from(state < initial))).collect(),
            count: 0,
            lasting: Vec::new(),
            index_bits: 0,
            automaton: liveness.automaton(goal),
            conditions: liveness.conditions(goal),
        };
        let mut hands: Vec<_> =
            readers.iter_mut().map(|reader| Hand::new(reader, suspects.automaton.clone())).collect();

        let ends_at_prefix = goal.has_prefixes() && liveness.is_machine_closed;
        for block in blocks(labels) {
            let crew = crew(&mut hands, &block);
            share(crew, block, |hand, states| hand.spread(&suspects.marks, states)).ok()?;
            let mut memories = crew.iter().flat_map(|hand| hand.automaton.states.iter().enumerate());
            if memories.any(|(id, memory)| id >= MOST_MEMORIES || ends_at_prefix && memory.is_discharged) {
                return None;
            }
        }
        suspects.keep_lasting();
        if states << suspects.index_bits > NONE as usize / 2 {
            return None;
        }
        // The search for components is a few times dearer for each pair, and has one thread.
        while suspects.count > 0 && suspects.trim(&mut hands).ok()? > suspects.count / 3 + states / 256 {}
        let is_starved = |condition| suspects.never_answer(condition, &mut hands);
        if suspects.count > states / 16 && suspects.conditions.iter().any(is_starved) {
            suspects.count = 0;
        }
        Some(suspects)
    }

    /// Whether it is sure that none is on a fair cycle.
    pub fn are_harmless(&self, reader: &mut Reader) -> bool {
        let pairs = &mut Pairs { suspects: self, automaton: &mut self.automaton.clone() };
        let is_suspect = |pairs: &Pairs, node, _: &mut Reader| Ok(pairs.suspects.contains(node));
        self.count == 0
            || fair_components(pairs, reader, &self.conditions, Quest::Any, is_suspect)
                .is_ok_and(|fair| fair.first().is_none())
    }

    fn keep_lasting(&mut self) {
        self.lasting = self.automaton.lasting_states();
        self.index_bits = self.lasting.len().next_power_of_two().ilog2();
        let mask = self.lasting.iter().map(|&memory| mark_of(memory)).sum::<Mark>();
        for mark in self.marks.iter_mut().map(AtomicU32::get_mut) {
            *mark &= mask;
            self.count += mark.count_ones() as usize;
        }
    }

    /// One pass from the back. Returns how many pairs it has dropped.
    fn trim(&mut self, hands: &mut [Hand]) -> Result<usize, Halt> {
        let (before, bans) = (self.count, common_bans(&self.conditions));
        for block in blocks(hands[0].reader.labels).rev() {
            let crew = crew(hands, &block);
            share(crew, block, |hand, states| hand.trim(self, &bans, states))?;
            for (state, kept) in crew.iter_mut().flat_map(|hand| hand.trimmed.drain(..)) {
                let mark = std::mem::replace(self.marks[state as usize].get_mut(), kept);
                self.count -= (mark & !kept).count_ones() as usize;
            }
        }
        Ok(before - self.count)
    }

    /// Whether every link among them leaves the condition unanswered, as it does where one fair action forces progress.
    fn never_answer(&self, condition: &Condition, hands: &mut [Hand]) -> bool {
        let bans = common_bans(&self.conditions);
        let look = |hand: &mut Hand, states| match hand.never_answer(self, &bans, condition, states) {
            Ok(true) => Ok(()),
            _ => Err(()),
        };
        blocks(hands[0].reader.labels).all(|block| share(crew(hands, &block), block, look).is_ok())
    }

    #[inline]
    fn node(&self, state: StateId, memory: u32) -> Option<NodeId> {
        let index = self.lasting.iter().position(|&lasting| lasting == memory)?;
        Some(state << self.index_bits | index as u32)
    }

    #[inline]
    fn pair(&self, node: NodeId) -> (StateId, Option<u32>) {
        (node >> self.index_bits, self.lasting.get(node as usize & ((1 << self.index_bits) - 1)).copied())
    }

    #[inline]
    fn contains(&self, node: NodeId) -> bool {
        let (state, memory) = self.pair(node);
        self.marks[state as usize].load(Relaxed) & memory.map_or(0, mark_of) != 0
    }
}

impl<'a, 'r> Hand<'a, 'r> {
    fn new(reader: &'a mut Reader<'r>, automaton: Automaton) -> Self {
        let (gauge, late, links, trimmed) = Default::default();
        Hand { reader, automaton, gauge, late, links, trimmed }
    }

    #[inline]
    fn watch(&mut self, weight: u64) -> Result<(), Halt> {
        if self.gauge.is_due(weight + std::mem::take(&mut self.reader.strays) * Gauge::SCATTERED) {
            self.gauge = Gauge::relieve(self.reader.labels.space, &mut [&mut self.late])?;
        }
        Ok(())
    }

    /// Each pair is followed once: by the pass if it is marked in time, and else by the thread that marks it.
    fn spread(&mut self, marks: &[AtomicU32], states: Range<StateId>) -> Result<(), Halt> {
        for state in states {
            self.follow(marks, state, marks[state as usize].fetch_or(PASSED, Relaxed))?;
            self.watch(Gauge::NEARBY)?;
            while let Some([state, mark]) = self.late.pop() {
                self.follow(marks, state, mark)?;
                self.watch(Gauge::SCATTERED)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn follow(&mut self, marks: &[AtomicU32], state: StateId, mark: Mark) -> Result<(), Halt> {
        bits(mark).try_for_each(|memory| {
            each_move(&mut self.automaton, (state, memory), self.reader, |_, to, chosen| {
                let (mark, new) = (&marks[to as usize], mark_of(chosen.to));
                if new & !mark.load(Relaxed) != 0 && mark.fetch_or(new, Relaxed) & (PASSED | new) == PASSED {
                    self.late.push([to, new]);
                }
            })
        })
    }

    fn trim(&mut self, suspects: &Suspects, bans: &[usize], states: Range<StateId>) -> Result<(), Halt> {
        for state in states {
            let mark = suspects.marks[state as usize].load(Relaxed);
            let (mut kept, mut before) = (mark, 0);
            while kept != 0 && kept != std::mem::replace(&mut before, kept) {
                for memory in bits(kept) {
                    if !self.may_recur(suspects, bans, (state, memory), kept)? {
                        kept &= !mark_of(memory);
                    }
                }
                self.watch(Gauge::NEARBY)?;
            }
            self.trimmed.extend((kept != mark).then_some((state, kept)));
        }
        Ok(())
    }

    /// False only if the pair leads to no other, and its own loops cannot be fair. `kept` are those left of its state.
    #[inline]
    fn may_recur(
        &mut self,
        suspects: &Suspects,
        bans: &[usize],
        (state, memory): (StateId, u32),
        kept: Mark,
    ) -> Result<bool, Halt> {
        let node = self.load(suspects, bans, (state, memory), kept)?;
        if self.links.is_empty() || self.links.iter().any(|link| link.to != node) {
            return Ok(!self.links.is_empty());
        }
        if always_postponed(&Pairs { suspects, automaton: &mut self.automaton }, &self.links).is_some() {
            return Ok(false);
        }
        for condition in &suspects.conditions {
            if self.leave_unanswered(condition)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn never_answer(
        &mut self,
        suspects: &Suspects,
        bans: &[usize],
        condition: &Condition,
        states: Range<StateId>,
    ) -> Result<bool, Halt> {
        for state in states {
            let mark = suspects.marks[state as usize].load(Relaxed);
            for memory in bits(mark) {
                self.load(suspects, bans, (state, memory), mark)?;
                if !self.leave_unanswered(condition)? {
                    return Ok(false);
                }
                self.watch(Gauge::NEARBY)?;
            }
        }
        Ok(true)
    }

    /// Fills `links` with those that a fair cycle may take from the pair, and returns its node.
    #[inline]
    fn load(
        &mut self,
        suspects: &Suspects,
        bans: &[usize],
        (state, memory): (StateId, u32),
        kept: Mark,
    ) -> Result<NodeId, Halt> {
        let node = suspects.node(state, memory).expect("only lasting states stay marked");
        let is_left = |to: NodeId| match suspects.pair(to) {
            (same, Some(memory)) if same == state => kept & mark_of(memory) != 0,
            _ => suspects.contains(to),
        };
        let pairs = &mut Pairs { suspects, automaton: &mut self.automaton };
        allowed_links((pairs, self.reader), node, is_left, (&suspects.conditions, bans), &mut self.links).map(|()| node)
    }

    /// Whether each of the `links` triggers the condition, and none answers it.
    #[inline]
    fn leave_unanswered(&mut self, Condition { trigger, response }: &Condition) -> Result<bool, Halt> {
        for link in &self.links {
            if self.reader.satisfies(response, link.step)? || !self.reader.satisfies(trigger, link.step)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The product, as far as its automaton's states are lasting.
struct Pairs<'a> {
    suspects: &'a Suspects,
    automaton: &'a mut Automaton,
}

impl Network for Pairs<'_> {
    fn size(&self) -> usize {
        self.suspects.marks.len() << self.suspects.index_bits
    }

    #[inline]
    fn links(&mut self, node: NodeId, reader: &mut Reader, mut visit: impl FnMut(Link)) -> Result<(), Halt> {
        let (state, Some(memory)) = self.suspects.pair(node) else { return Ok(()) };
        each_move(self.automaton, (state, memory), reader, |step, to, chosen| {
            if let Some(to) = self.suspects.node(to, chosen.to) {
                visit(Link { to, step, postponed: chosen.postponed });
            }
        })
    }

    fn postponed(&self, set: u32) -> &[u32] {
        &self.automaton.postponed[set as usize]
    }
}
