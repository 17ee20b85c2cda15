//! Unrolls a search over an array, a list or a tree: one copy of the loop's body for each state
//! that the search can reach in the snapshot.
//!
//! A state is the values of the loop's variables that start as constants and stay known. Sound
//! because each copy is entered only after comparing those variables with its state, and any other
//! state goes to the original loop. The comparisons fold when the loads in the copies do.

use crate::analysis::flow::Flow;
use crate::analysis::loops::Loop;
use crate::analysis::values::{Evaluator, Facts, Mode};
use crate::llvm::{Block, Builder, Function, Opcode, Value};
use crate::policy::budget;
use crate::world::{Word, World};
use std::collections::HashSet;
use tweto_protocol::Spans;

type State = Vec<Word>;

struct Walk {
    variables: Vec<Value>,
    /// Each state, the first one first, with the indices of those that can follow it.
    states: Vec<(State, Vec<usize>)>,
}

pub(super) fn run(
    world: &World,
    function: Function,
    facts: &Facts,
    watched: &HashSet<Value>,
    written: &Spans,
    room: &mut usize,
) -> bool {
    let flow = Flow::of(function);
    let loops = Loop::all(&flow);
    let (mut taken, mut jobs) = (HashSet::new(), Vec::new());
    for search in &loops {
        let is_simple =
            |b: &Block| b.terminator().is(Opcode::LLVMBr) && watched.contains(&b.start());
        let touched = || search.blocks.iter().flat_map(|block| block.successors());
        if search.size() > budget::SEARCH_LOOP
            || !search.blocks.iter().all(is_simple)
            || touched().any(|block| taken.contains(&block))
        {
            continue;
        }
        let start = Evaluator::new(world, &flow, facts, Mode::Trust);
        let mut explorer = Explorer { world, written, search, start, folds: false };
        let walk = explorer.walk().filter(|_| explorer.folds);
        if let Some(walk) = walk.filter(|walk| walk.states.len() * search.size() <= *room) {
            *room -= walk.states.len() * search.size();
            taken.extend(touched());
            jobs.push((search, walk));
        }
    }
    jobs.iter().for_each(|(search, walk)| unroll(world, search, walk));
    !jobs.is_empty()
}

struct Explorer<'e> {
    world: &'e World<'e>,
    written: &'e Spans,
    search: &'e Loop,
    start: Evaluator<'e>,
    /// Whether a state decides the address of a word that is worth watching.
    folds: bool,
}

impl<'e> Explorer<'e> {
    fn walk(&mut self) -> Option<Walk> {
        let phis = self.search.header.instructions().filter(|i| i.is(Opcode::LLVMPHI));
        let mut variables: Vec<_> =
            phis.filter_map(|phi| Some((phi, self.initial(phi)?))).collect();
        'restart: while !variables.is_empty() {
            self.folds = false;
            let mut states = vec![(variables.iter().map(|v| v.1).collect::<State>(), Vec::new())];
            for index in 0..budget::SEARCH_STATES {
                let Some((state, _)) = states.get(index) else {
                    return Some(Walk {
                        variables: variables.iter().map(|v| v.0).collect(),
                        states,
                    });
                };
                let mut evaluator = self.start.clone();
                variables.iter().zip(state).for_each(|(v, &word)| evaluator.assume(v.0, word));
                for (evaluator, latch) in self.iterations(evaluator)? {
                    let value =
                        |&(phi, _): &(Value, Word)| evaluator.get(along(phi, latch)).single();
                    let Some(next) = variables.iter().map(value).collect::<Option<State>>() else {
                        variables.retain(|variable| value(variable).is_some());
                        continue 'restart;
                    };
                    let known = states.iter().position(|(state, _)| *state == next);
                    let position = known.unwrap_or(states.len());
                    states.extend(known.is_none().then(|| (next, Vec::new())));
                    if !states[index].1.contains(&position) {
                        states[index].1.push(position);
                    }
                }
            }
            return None;
        }
        None
    }

    fn initial(&self, phi: Value) -> Option<Word> {
        let entries = phi.incoming().into_iter().filter(|&(_, from)| !self.search.contains(from));
        let mut values = entries.map(|(value, _)| self.world.word(value));
        let first = values.next()??;
        values.all(|other| other == Some(first)).then_some(first)
    }

    /// Each way through the body and back to the header, trying both sides of unknown conditions.
    fn iterations(&mut self, start: Evaluator<'e>) -> Option<Vec<(Evaluator<'e>, Block)>> {
        let (mut pending, mut ways) = (vec![(start, self.search.header.start())], Vec::new());
        for _ in 0..budget::SEARCH_STEPS {
            let Some((mut evaluator, at)) = pending.pop() else { return Some(ways) };
            let is_choice =
                super::split::chooses_by_condition(at) && at.ty().scalar_bits().is_some();
            let condition = if is_choice { Some(at.operand(0)) } else { at.condition() };
            let outcome = condition.map(|condition| evaluator.get(condition).single());
            if let (Some(condition), Some(None)) = (condition, outcome) {
                for bit in [0, 1] {
                    pending.push((evaluator.clone().assuming(condition, Word::number(bit)), at));
                }
            } else if let Some(next) = at.next() {
                evaluator.forget(at);
                if !at.is(Opcode::LLVMLoad) || self.can_fold(at, &evaluator) {
                    evaluator.step(at);
                }
                pending.push((evaluator, next));
            } else {
                let side = outcome.flatten().map_or(0, |word| usize::from(word.bits == 0));
                let next = at.block().successors()[side];
                if next == self.search.header {
                    ways.push((evaluator, at.block()));
                } else if self.search.contains(next) {
                    let phis = next.instructions().filter(|i| i.is(Opcode::LLVMPHI));
                    let value = |phi| (phi, evaluator.get(along(phi, at.block())).single());
                    for (phi, word) in phis.map(value).collect::<Vec<_>>() {
                        evaluator.forget(phi);
                        word.into_iter().for_each(|word| evaluator.assume(phi, word));
                    }
                    pending.push((evaluator, next.start()));
                }
            }
        }
        None
    }

    fn can_fold(&mut self, load: Value, evaluator: &Evaluator) -> bool {
        let address = evaluator.get(load.operand(0)).single();
        let span = address.and_then(|address| self.world.scalar_at(address, load.ty()));
        let Some(span) = span.filter(|&span| self.world.is_still(span, self.written)) else {
            return false;
        };
        self.folds |= !load.operand(0).is_constant()
            && !self.world.is_read_only(span.start)
            && (self.world.is_stress_test || super::steers(load, &HashSet::new()));
        true
    }
}

fn along(phi: Value, from: Block) -> Value {
    let edge = phi.incoming().into_iter().find(|&(_, block)| block == from);
    edge.expect("a phi has a value for each predecessor").0
}

fn unroll(world: &World, search: &Loop, walk: &Walk) {
    let (header, function) = (search.header, search.header.function());
    let mut variables = Vec::new();
    for &phi in &walk.variables {
        let slot = Builder::local(function, 8, 8);
        variables.push((
            slot,
            phi.ty(),
            phi.incoming(),
            Builder::before(header.start()).load(phi.ty(), slot),
        ));
    }
    for (&phi, (slot, _, incoming, current)) in walk.variables.iter().zip(&variables) {
        for &(value, from) in incoming.iter().filter(|&&(_, from)| search.contains(from)) {
            let value =
                walk.variables.iter().position(|&v| v == value).map_or(value, |i| variables[i].3);
            Builder::before(from.terminator()).store(value, *slot);
        }
        phi.replace_uses(*current);
    }
    walk.variables.iter().for_each(|phi| phi.erase());
    let entries = header.predecessors().into_iter().filter(|&from| !search.contains(from));
    let entries: Vec<_> = entries.collect();
    Block::demote(&search.blocks);

    let copies: Vec<_> = walk.states.iter().map(|_| Block::copy(&search.blocks)).collect();
    // A linear search is taken to end in each copy as often as in any later one, so that LLVM lays
    // the misses out in a line. Its own guess is that every copy ends half of the searches.
    if walk.states.iter().all(|(_, successors)| successors.len() <= 1) {
        for (later, copy) in copies.iter().rev().enumerate().skip(2) {
            let weight = |next| if copy.values().any(|&b| b == next) { later as u32 } else { 1 };
            copy.values().for_each(|block| block.guess_weights(weight));
        }
    }
    let enter = |index: usize| {
        let block = function.add_block();
        let builder = Builder::at_end(block);
        for (&(slot, ty, ..), &word) in variables.iter().zip(&walk.states[index].0) {
            builder.store(world.constant(word, ty), slot);
        }
        builder.jump(copies[index][&header]);
        block
    };
    for (copy, (_, successors)) in copies.iter().zip(&walk.states) {
        let mut onward = header;
        for &successor in successors {
            let test = function.add_block();
            let builder = Builder::at_end(test);
            let matches = variables.iter().zip(&walk.states[successor].0).map(|(v, &word)| {
                builder.equal(builder.freeze(builder.load(v.1, v.0)), world.constant(word, v.1))
            });
            let all = matches.reduce(|a, b| builder.binary(Opcode::LLVMAnd, a, b));
            builder.branch(all.expect("a walk has a variable"), enter(successor), onward);
            onward = test;
        }
        for block in &search.blocks {
            copy[block].redirect(|next| (next == copy[&header]).then_some(onward));
        }
    }
    let first = enter(0);
    entries.iter().for_each(|from| from.redirect(|next| (next == header).then_some(first)));
}
