use super::{Function, Opcode, Value, chain, shim};
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMBasicBlockRef;
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    pub fn function(self) -> Function {
        Function(unsafe { LLVMGetBasicBlockParent(self.0) })
    }

    /// Collect these before erasing or moving any.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        chain(unsafe { LLVMGetFirstInstruction(self.0) }, LLVMGetNextInstruction).map(Value)
    }

    pub fn size(self) -> usize {
        self.instructions().filter(|instruction| !instruction.is_inert()).count()
    }

    /// The first instruction before which code may go.
    pub fn start(self) -> Value {
        let is_fixed = |i: &Value| i.is(Opcode::LLVMPHI) || i.is(Opcode::LLVMLandingPad);
        self.instructions().find(|i| !is_fixed(i)).expect("a block has a terminator")
    }

    pub fn terminator(self) -> Value {
        Value(unsafe { LLVMGetBasicBlockTerminator(self.0) })
    }

    pub fn successors(self) -> Vec<Block> {
        let end = self.terminator().0;
        let count = unsafe { LLVMGetNumSuccessors(end) };
        (0..count).map(|i| Block(unsafe { LLVMGetSuccessor(end, i) })).collect()
    }

    /// Each one once.
    pub fn predecessors(self) -> Vec<Block> {
        let mut found = Vec::new();
        for end in Value(unsafe { LLVMBasicBlockAsValue(self.0) }).users() {
            found.extend(Some(end.block()).filter(|block| !found.contains(block)));
        }
        found
    }

    pub fn is_landing_pad(self) -> bool {
        let first = self.instructions().find(|i| !i.is(Opcode::LLVMPHI));
        first.is_some_and(|first| first.is(Opcode::LLVMLandingPad))
    }

    pub fn is_unlikely_edge(self, successor: usize) -> bool {
        let end = self.terminator();
        match end.is(Opcode::LLVMInvoke) {
            true => successor == 1,
            false => unsafe { shim::tweto_is_unlikely(end.0, successor as u32) },
        }
    }

    /// Gives a two-way branch the `weight` of each successor, unless it has weights already.
    pub fn guess_weights(self, weight: impl Fn(Block) -> u32) {
        let end = self.terminator();
        if let (Some(_), None) = (end.condition(), end.metadata("prof"))
            && let [taken, other] = self.successors()[..]
            && weight(taken) != weight(other)
        {
            end.set_weights(weight(taken), weight(other));
        }
    }

    /// Gives each edge the target that `to` returns for its present one, if any. Phis are not
    /// updated: see [`Block::demote`].
    pub fn redirect(self, to: impl Fn(Block) -> Option<Block>) {
        for (index, old) in self.successors().into_iter().enumerate() {
            if let Some(new) = to(old) {
                unsafe { LLVMSetSuccessor(self.terminator().0, index as u32, new.0) };
            }
        }
    }

    /// Moves the values that flow into and out of `blocks` to the stack, so that the blocks can be
    /// copied and their edges changed. SROA brings the values back. The entry must not be among
    /// them, and [`Function::isolate_invokes`] must have run.
    pub fn demote(blocks: &[Block]) {
        if !blocks.is_empty() {
            unsafe { shim::tweto_demote(blocks.as_ptr().cast(), blocks.len()) }
        }
    }

    /// Copies demoted blocks. Edges among them lead to the copies.
    pub fn copy(blocks: &[Block]) -> HashMap<Block, Block> {
        let mut copies = blocks.to_vec();
        let (from, to) = (blocks.as_ptr().cast(), copies.as_mut_ptr().cast());
        unsafe { shim::tweto_copy_blocks(from, blocks.len(), to) };
        blocks.iter().copied().zip(copies).collect()
    }
}
