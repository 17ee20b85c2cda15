//! The natural loops of a function.

use super::flow::{Flow, spread};
use crate::llvm::{Block, Value};
use std::collections::HashSet;

pub(crate) struct Loop {
    pub header: Block,
    /// In reverse post-order, so the header is first.
    pub blocks: Vec<Block>,
    members: HashSet<Block>,
}

impl Loop {
    /// Outer loops come before those inside them.
    pub fn all(flow: &Flow) -> Vec<Loop> {
        let natural = |&header: &Block| {
            let latches = flow.predecessors(header).filter(|&from| flow.dominates(header, from));
            let mut pending: Vec<_> = latches.collect();
            let mut members = HashSet::from([*pending.first().map(|_| &header)?]);
            while let Some(block) = pending.pop() {
                if members.insert(block) {
                    pending.extend(flow.predecessors(block));
                }
            }
            let blocks = flow.order.iter().copied().filter(|b| members.contains(b)).collect();
            Some(Loop { header, blocks, members })
        };
        let has_back_edge = |&&to: &&Block| flow.predecessors(to).any(|b| flow.is_back_edge(b, to));
        flow.order.iter().filter(has_back_edge).filter_map(natural).collect()
    }

    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    /// The blocks on any way round the loop that meets no such instruction.
    pub fn ways_round_without(&self, flow: &Flow, such: fn(Value) -> bool) -> HashSet<Block> {
        let is_clean = |block: Block| self.contains(block) && !block.instructions().any(such);
        let onward = spread(vec![self.header], is_clean, Block::successors);
        let before = |block| flow.predecessors(block).collect::<Vec<_>>();
        spread(before(self.header), |block| onward.contains(&block), before)
    }

    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| block.size()).sum()
    }
}
