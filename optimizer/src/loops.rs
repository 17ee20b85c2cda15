//! The natural loops of a function.

use crate::flow::Flow;
use crate::llvm::Block;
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

    pub fn size(&self) -> usize {
        self.blocks.iter().flat_map(|block| block.instructions()).count()
    }
}
