//! The shape of a function: block order, dominance, and which blocks are expected to run.

use super::effects;
use crate::llvm::{Block, Function, Opcode, Value};
use petgraph::algo::dominators::simple_fast;
use petgraph::graph::{DiGraph, NodeIndex};
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

pub(crate) struct Flow {
    /// The reachable blocks in reverse post-order.
    pub order: Vec<Block>,
    rank: HashMap<Block, usize>,
    predecessors: Vec<Vec<usize>>,
    /// Most users of a flow never ask.
    dominator: OnceCell<Vec<usize>>,
}

impl Flow {
    pub fn of(function: Function) -> Flow {
        let mut order = Vec::new();
        let mut seen = HashSet::from([function.entry()]);
        let mut stack = vec![(function.entry(), function.entry().successors())];
        while let Some((block, pending)) = stack.last_mut() {
            match pending.pop() {
                Some(next) if seen.insert(next) => stack.push((next, next.successors())),
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();
        let rank: HashMap<_, _> = order.iter().enumerate().map(|(i, &block)| (block, i)).collect();
        let mut predecessors = vec![Vec::new(); order.len()];
        for (index, block) in order.iter().enumerate() {
            block.successors().iter().for_each(|next| predecessors[rank[next]].push(index));
        }
        Flow { order, rank, predecessors, dominator: OnceCell::new() }
    }

    pub fn instructions(&self) -> Vec<Value> {
        self.order.iter().flat_map(|block| block.instructions()).collect()
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank.contains_key(&block)
    }

    /// Every cycle has an edge for which this holds.
    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.rank.get(&from) >= self.rank.get(&to)
    }

    pub fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let indices = self.rank.get(&block).map(|&rank| self.predecessors[rank].as_slice());
        indices.unwrap_or_default().iter().map(|&index| self.order[index])
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (Some(&above), Some(&(mut below))) = (self.rank.get(&above), self.rank.get(&below))
        else {
            return false;
        };
        let dominator = self.dominator.get_or_init(|| dominators(&self.predecessors));
        while below > above {
            below = dominator[below];
        }
        below == above
    }

    /// Whether `value` has been computed whenever `user` runs.
    pub fn is_available(&self, value: Value, user: Value) -> bool {
        if !value.is_instruction() {
            true
        } else if value.block() == user.block() {
            std::iter::successors(value.next(), |i| i.next()).any(|later| later == user)
        } else if value.is(Opcode::LLVMInvoke) {
            let normal = value.block().successors()[0];
            self.predecessors(normal).count() == 1 && self.dominates(normal, user.block())
        } else {
            self.dominates(value.block(), user.block())
        }
    }

    /// The blocks that can be reached without unwinding, taking an unlikely branch, or choosing a
    /// path that must end in an error.
    pub fn warm_blocks(&self) -> HashSet<Block> {
        let mut doomed = HashSet::new();
        for &block in self.order.iter().rev() {
            let mut onward = likely_successors(block).peekable();
            let leads_to_doom =
                onward.peek().is_some() && onward.all(|next| doomed.contains(&next));
            if leads_to_doom || block.instructions().any(effects::is_failure) {
                doomed.insert(block);
            }
        }
        let (mut warm, mut pending) = (HashSet::new(), vec![self.order[0]]);
        while let Some(block) = pending.pop() {
            if warm.insert(block) {
                let has_choice = likely_successors(block).any(|next| !doomed.contains(&next));
                pending.extend(
                    likely_successors(block).filter(|b| !has_choice || !doomed.contains(b)),
                );
            }
        }
        warm
    }
}

fn likely_successors(block: Block) -> impl Iterator<Item = Block> {
    let successors = block.successors().into_iter().enumerate();
    successors.filter(move |&(index, _)| !block.is_unlikely_edge(index)).map(|(_, next)| next)
}

/// The immediate dominator of each block. The entry has itself.
fn dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = predecessors.iter().map(|_| graph.add_node(())).collect();
    for (&to, sources) in nodes.iter().zip(predecessors) {
        sources.iter().for_each(|&from| _ = graph.add_edge(nodes[from], to, ()));
    }
    let tree = simple_fast(&graph, nodes[0]);
    nodes.iter().map(|&node| tree.immediate_dominator(node).map_or(0, NodeIndex::index)).collect()
}

/// The `open` blocks that can be reached from `pending` through open blocks.
pub(crate) fn spread(
    mut pending: Vec<Block>,
    open: impl Fn(Block) -> bool,
    next: impl Fn(Block) -> Vec<Block>,
) -> HashSet<Block> {
    let mut reached = HashSet::new();
    while let Some(block) = pending.pop() {
        if open(block) && reached.insert(block) {
            pending.extend(next(block));
        }
    }
    reached
}
