//! Takes a few short random walks, to see what the states look like before they are packed.

use std::ops::ControlFlow;

use crate::Steps;
use crate::code::FunctionId;
use crate::machine::{INITIAL, NEXT};
use crate::run::{BATCH, Program, Run, Scratch};
use crate::values::Handle;

/// In interpreted instructions, for the initial states and again for the walks.
const EFFORT: u64 = 100_000;
/// In bytes. A value can double with each step, to a size that a search by levels would never reach.
const ROOM: u64 = 1 << 20;
const WALKS: usize = 8;
const LONGEST_WALK: usize = 40;
const KEPT_A_STEP: usize = 3;

/// The root that follows those of the behaviour in a program for sampling.
const CONSTRAINT: FunctionId = NEXT + 1;

pub struct Sample {
    /// The variables' values in some reachable states.
    pub states: Vec<Vec<Handle>>,
    /// Whether the initial condition takes long to go through.
    pub starts_slowly: bool,
}

/// An error only ends a walk: the search will meet it, if it matters.
pub fn take(program: &Program) -> Sample {
    let (width, mut scratch) = (program.layout.width, Scratch::new(program));
    let (mut random, mut steps) = (fastrand::Rng::with_seed(0), Steps::new(width));
    let mut any = |steps: &Steps| steps.state(random.usize(..steps.len())).to_vec();
    let mut initial = first_batch(program, &mut scratch, EFFORT);
    let starts_slowly = initial.len() >= BATCH || scratch.allowance == 0;
    if starts_slowly {
        // The first states are all much alike.
        initial.truncate(1);
        scratch.random = Some(fastrand::Rng::with_seed(0));
        for _ in 0..2 * WALKS {
            let drawn = first_batch(program, &mut scratch, EFFORT / WALKS as u64);
            (0..drawn.len()).for_each(|at| initial.push(drawn.state(at), None, 1));
        }
        scratch.random = None;
    }

    let (mut samples, heap) = (Vec::new(), &program.universe.heap);
    let most_bytes = heap.bytes() + ROOM;
    scratch.allowance = EFFORT;
    for _ in 0..if initial.is_empty() { 0 } else { WALKS } {
        let mut state = any(&initial);
        samples.extend([state.clone(), any(&initial), any(&initial)]);
        for _ in 0..LONGEST_WALK {
            steps.clear();
            if scratch.allowance > 0 && heap.bytes() < most_bytes && is_inside(program, &mut scratch, &state) {
                Run::new(program, &mut scratch, &mut steps, None).steps(NEXT, &state);
            }
            scratch.allowance = scratch.allowance.saturating_sub(steps.len() as u64 / 4);
            let choices: Vec<_> = (0..steps.len().min(KEPT_A_STEP)).map(|_| any(&steps)).collect();
            let Some(next) = choices.iter().find(|&next| *next != state) else { break };
            state = next.clone();
            samples.extend(choices);
        }
    }
    let states = samples.iter().filter_map(|state| program.layout.unpack(state, &scratch.operations));
    Sample { states: states.map(|values| values.to_vec()).collect(), starts_slowly }
}

fn first_batch(program: &Program, scratch: &mut Scratch, effort: u64) -> Steps {
    let (mut full, mut rest) = (None, Steps::new(program.layout.width));
    let mut stop = |batch: &Steps| {
        full = Some(batch.clone());
        ControlFlow::Break(())
    };
    scratch.allowance = effort;
    Run::new(program, scratch, &mut rest, Some(&mut stop)).steps(INITIAL, &vec![0; program.layout.width]);
    full.unwrap_or(rest)
}

fn is_inside(program: &Program, scratch: &mut Scratch, state: &[u64]) -> bool {
    Run::new(program, scratch, &mut Steps::default(), None).value(CONSTRAINT, state, &[]) == Some(Handle::TRUE)
}
