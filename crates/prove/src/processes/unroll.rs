//! The shortest run of one instance to a bad state, by unrolling its steps for a solver.

use hashbrown::HashMap;
use throng_model::Control;

use super::decide::{Context, Decider, switch};
use super::ground::{Ground, Size};
use super::instance::{Instance, State};
use crate::logic::{Node, Role, Symbol, Term};
use crate::{Options, Stop};

/// Past this many rules, ordering the independent ones costs more than it saves.
const MOST_ORDERED: usize = 600;

/// A run of fewer than `limit` steps to a state where the ground formula `bad` holds, if there is one.
pub fn shortest(
    ground: &mut Ground,
    instance: &Instance,
    bad: Term,
    limit: usize,
    options: &Options,
    control: &Control,
) -> Result<Option<Vec<State>>, Stop> {
    let size = Size::Exactly(instance.size);
    let (mut decider, mut context, on) =
        (Decider::new(options, control), Context::new(ground, size), switch(&mut ground.logic));
    let (choice, step, order) = step_formulas(ground, instance);
    let mut start = vec![ground.ground(ground.protocol.init, size)];
    if ground.is_ordered() {
        start.extend(ground.slots[..instance.size].windows(2).map(|pair| ground.logic.less(pair[0], pair[1])));
    }
    let start = ground.logic.and(start);
    context.require(ground, on, start);

    let changing = ground.protocol.symbols.iter().filter(|&&s| ground.protocol.transitions.iter().any(|t| t.writes(s)));
    let changing = Vec::from_iter(changing.copied().chain([choice]));
    let (mut now, mut run) = (HashMap::<Symbol, Symbol>::new(), Vec::new());
    for depth in 0..limit {
        let next = HashMap::from_iter(changing.iter().map(|&symbol| (symbol, ground.logic.copy_symbol(symbol, "at"))));
        let mut done = HashMap::new();
        let mut place = |ground: &mut Ground, term| {
            ground.logic.rewrite(term, &mut done, &mut |logic, term| {
                let Node::Apply(symbol, indices) = logic[term].clone() else { return term };
                let (copies, current) =
                    if let Role::Next { current } = logic[symbol].role { (&next, current) } else { (&now, symbol) };
                let copy = copies.get(&current);
                logic.apply(copy.copied().unwrap_or(current), &indices)
            })
        };
        run.push(Vec::from_iter(instance.cells.iter().map(|&cell| place(ground, cell))));
        let bad = place(ground, bad);
        if decider.solve(ground, &mut context, &[on, bad])? {
            let model =
                decider.valuation(ground, &mut context, &[&run.concat(), &ground.slots[..instance.size]].concat())?;
            return instance
                .read(ground, &model, &run)
                .map(Some)
                .ok_or(Stop::unsupported(throng_model::Span::NONE, "numbers this fine"));
        }
        context.exclude(ground, &[on, bad]);
        for formula in [step].into_iter().chain((depth > 0).then_some(order)) {
            let formula = place(ground, formula);
            context.require(ground, on, formula);
        }
        now = next;
    }
    Ok(None)
}

/// A state symbol that says which rule led to a state, the formula of one step, and one that rules out all but one
/// order of two adjacent steps that commute.
fn step_formulas(ground: &mut Ground, instance: &Instance) -> (Symbol, Term, Term) {
    let (size, count) = (Size::Exactly(instance.size), instance.rules.len());
    let sort = ground.logic.enumeration("rule", vec!["rule".into(); count.max(1)]);
    let choice = ground.logic.state_symbol("choice", &[], sort);
    let [last, taken] = [choice, ground.logic.next_symbol(choice)].map(|symbol| {
        let (chosen, rules) = (ground.logic.apply(symbol, &[]), ground.logic.finite_values(sort).unwrap_or_default());
        Vec::from_iter(rules.into_iter().take(count).map(|rule| ground.logic.equal(chosen, rule)))
    });
    let next_cells = Vec::from_iter(instance.cells.iter().map(|&cell| ground.logic.prime(cell)));
    let (mut facts, mut writers) = (vec![ground.logic.or(taken.clone())], vec![Vec::new(); next_cells.len()]);
    let mut footprints = Vec::new();
    for (rule, &taken) in instance.rules.iter().zip(&taken) {
        let guard = ground.ground(rule.bound.guard, size);
        let mut effects = ground.logic.conjuncts(guard).to_vec();
        for cell in rule.written() {
            writers[cell].push(taken);
            let value = rule.bound.resolve(&mut ground.logic, next_cells[cell]);
            let effect = ground.logic.equal(next_cells[cell], value);
            effects.push(ground.ground(effect, size));
        }
        let read =
            ground.logic.subterms(effects.iter().copied().chain(rule.written().map(|cell| instance.cells[cell])));
        footprints.push(Vec::from_iter(instance.cells.iter().map(|cell| read.binary_search(cell).is_ok())));
        facts.extend(effects.into_iter().map(|effect| ground.logic.implies(taken, effect)));
    }
    for ((&cell, next), writers) in instance.cells.iter().zip(next_cells).zip(writers) {
        let kept = ground.logic.equal(next, cell);
        facts.push(ground.logic.or(writers.into_iter().chain([kept])));
    }
    let affects = |a: usize, b: usize| instance.rules[a].written().any(|cell| footprints[b][cell]);
    let order = Vec::from_iter((0..if count <= MOST_ORDERED { count } else { 0 }).map(|first| {
        let may_follow =
            (0..count).filter(|&second| second >= first || affects(first, second) || affects(second, first));
        let follows = ground.logic.or(may_follow.map(|second| taken[second]));
        ground.logic.implies(last[first], follows)
    }));
    (choice, ground.logic.and(facts), ground.logic.and(order))
}
