//! Works out how often each edge of a function was taken, from the counts of its blocks.
//!
//! What enters a block also leaves it. That is not quite so for a thread that was still waiting
//! when the run ended, or after an exception, but a count that is slightly off costs only speed.

use crate::llvm::{Block, Function, Opcode};
use std::collections::{BinaryHeap, HashMap, HashSet};

/// The weights of one branch add up to this.
const WHOLE: f64 = (1 << 20) as f64;
/// An edge that leads to hot code gets at least this share, at which no pass takes it for cold.
const LEAST_SHARE: f64 = 1.0 / 500.0;

/// Whether `block` runs whenever its one predecessor does, and so has no probe.
pub(super) fn follows_another(block: Block) -> bool {
    let goes_on = |before: &Block| {
        before.successors().len() == 1 || before.terminator().is(Opcode::LLVMInvoke)
    };
    matches!(&block.predecessors()[..], [before] if goes_on(before))
}

/// The native compiler may have merged such a block away, with its probe.
fn may_have_vanished(block: Block) -> bool {
    block.successors().len() == 1
        && !block.instructions().any(|i| i.is_call() && !i.calls_intrinsic(""))
}

struct Edge {
    ends: [usize; 2],
    count: Option<u64>,
}

/// Blocks are numbered in the order of their function.
pub(super) struct Counts {
    blocks: Vec<Option<u64>>,
    edges: Vec<Edge>,
    /// For each block, the edges that leave it and those that enter it.
    sides: Vec<[Vec<usize>; 2]>,
}

impl Counts {
    pub fn infer(function: Function, counter: impl Fn(u32) -> u64) -> Counts {
        let numbers: HashMap<_, _> = function.blocks().zip(0..).collect();
        let sides = vec![Default::default(); numbers.len()];
        let mut counts = Counts { blocks: Vec::new(), edges: Vec::new(), sides };
        for (from, block) in function.blocks().enumerate() {
            let count = counter(from as u32);
            let is_sure =
                count > 0 || from == 0 || !follows_another(block) && !may_have_vanished(block);
            counts.blocks.push(is_sure.then_some(count));
            let mut seen = HashSet::new();
            for next in block.successors().into_iter().filter(|&next| seen.insert(next)) {
                let ends = [from, numbers[&next]];
                (0..2).for_each(|side| counts.sides[ends[side]][side].push(counts.edges.len()));
                counts.edges.push(Edge { ends, count: next.is_landing_pad().then_some(0) });
            }
        }
        while (0..numbers.len()).fold(false, |changed, block| counts.balance(block) | changed) {}
        counts
    }

    /// Fills in what follows at one block. Returns whether there was anything.
    fn balance(&mut self, block: usize) -> bool {
        let mut changed = false;
        for side in self.sides[block].iter().rev().filter(|side| !side.is_empty()) {
            let known: u64 = side.iter().filter_map(|&edge| self.edges[edge].count).sum();
            let open = side.iter().copied().filter(|&edge| self.edges[edge].count.is_none());
            match (self.blocks[block], &open.collect::<Vec<_>>()[..]) {
                (None, []) => self.blocks[block] = Some(known),
                (Some(count), &[edge]) => {
                    self.edges[edge].count = Some(count.saturating_sub(known))
                }
                (Some(count), open @ [_, ..]) if count <= known => {
                    open.iter().for_each(|&edge| self.edges[edge].count = Some(0));
                }
                _ => continue,
            }
            changed = true;
        }
        changed
    }

    /// An edge that does not follow from the others gets the most that it can have had.
    fn of_edge(&self, edge: usize) -> u64 {
        let Edge { ends, count } = self.edges[edge];
        count.or(ends.iter().filter_map(|&end| self.blocks[end]).min()).unwrap_or(0)
    }

    pub fn of_block(&self, block: usize) -> u64 {
        let entering = || self.sides[block][1].iter().map(|&edge| self.of_edge(edge)).sum();
        self.blocks[block].unwrap_or_else(entering)
    }

    /// Gives the branches of `copy` their weights. `hot` has the numbers of its hot blocks.
    pub fn weigh(&self, copy: Function, hot: &[usize]) {
        let blocks: Vec<_> = copy.blocks().collect();
        let needed = self.ways_to(hot);
        for (number, block) in blocks.iter().enumerate() {
            let (end, leaving) = (block.terminator(), &self.sides[number][0]);
            let total: u64 = leaving.iter().map(|&edge| self.of_edge(edge)).sum();
            if total == 0 || leaving.len() < 2 || end.is(Opcode::LLVMInvoke) {
                continue;
            }
            let mut ways = HashMap::<Block, f64>::new();
            block.successors().into_iter().for_each(|next| *ways.entry(next).or_default() += 1.0);
            let weigh = |&edge: &usize| {
                let next = blocks[self.edges[edge].ends[1]];
                let least = if needed.contains(&edge) { LEAST_SHARE } else { 0.0 };
                let share = (self.of_edge(edge) as f64 / total as f64 / ways[&next]).max(least);
                (next, ((share * WHOLE) as u32).max(1))
            };
            let weights: HashMap<_, _> = leaving.iter().map(weigh).collect();
            end.set_all_weights(&block.successors().iter().map(|b| weights[b]).collect::<Vec<_>>());
        }
    }

    /// The edges on the busiest way from the entry to each of the `goals`. Some are seldom taken, as
    /// the exit of one long loop is on the way to the next.
    fn ways_to(&self, goals: &[usize]) -> HashSet<usize> {
        let onward =
            |block: usize| self.sides[block][0].iter().map(|&edge| (self.of_edge(edge), edge));
        let mut reached_by = HashMap::new();
        let mut pending: BinaryHeap<_> = onward(0).collect();
        while let Some((_, edge)) = pending.pop() {
            let next = self.edges[edge].ends[1];
            if *reached_by.entry(next).or_insert(edge) == edge {
                pending.extend(onward(next));
            }
        }
        let mut needed = HashSet::new();
        for mut block in goals.iter().copied() {
            while let Some(&edge) = reached_by.get(&block).filter(|&&edge| needed.insert(edge)) {
                block = self.edges[edge].ends[0];
            }
        }
        needed
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::flow::Flow;
    use crate::llvm::Module;

    /// The exit of the first loop is rarer than the way to `rare`.
    const TWO_LOOPS: &str = "
        declare void @work()
        define void @test(i1 %a, i1 %b, i1 %c, i1 %d) {
        entry:  br i1 %a, label %first, label %never
        first:  call void @work()
                br i1 %b, label %rare, label %empty
        rare:   call void @work()
                br label %latch
        empty:  br label %latch
        latch:  br i1 %c, label %first, label %second
        second: call void @work()
                br i1 %d, label %second, label %end
        never:  call void @work()
                br label %end
        end:    ret void
        }";

    /// The probe of `empty` has vanished.
    const COUNTERS: [u64; 8] = [1, 1_000_000, 10, 0, 1_000_000, 500_000, 0, 1];

    fn warm_blocks(hot: &[usize]) -> Vec<usize> {
        let function = Module::parse(TWO_LOOPS).unwrap().function("test").unwrap();
        let counts = Counts::infer(function, |block| COUNTERS[block as usize]);
        assert_eq!(counts.of_block(3), 999_990);
        counts.weigh(function, hot);
        let warm = Flow::of(function).warm_blocks();
        function.blocks().enumerate().filter(|it| warm.contains(&it.1)).map(|it| it.0).collect()
    }

    #[test]
    fn a_rare_edge_is_cold_unless_it_leads_to_hot_code() {
        assert_eq!(warm_blocks(&[1, 4]), [0, 1, 3, 4]);
        assert_eq!(warm_blocks(&[1, 4, 5]), [0, 1, 3, 4, 5]);
    }
}
