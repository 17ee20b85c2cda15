//! Clears the scheduler's `wait_horizon` word wherever control can leave specialised code.
//!
//! The word lets `wait` skip its tests of everything that only the SystemC library can change. That
//! is sound if the word is zero whenever other code has run since it was set. Only specialised code
//! sets it, and control leaves that code in three ways: by a call, by a switch of threads, which is
//! a call to assembly, and by returning from a process's entry. An exception starts in a call, and
//! goes on from a clean-up, in which a destructor may have waited.
//!
//! Left out on purpose: calls that cannot write the kernel's memory, and the plugin's own checks.

use crate::analysis::effects::may_change_the_kernel;
use crate::llvm::{Builder, Function, Opcode, Type, Value};
use std::collections::HashSet;

/// `trees` has, for each entry, the entry and then the clones that it can reach.
pub(crate) fn run(word: Value, trees: &[Vec<Function>]) {
    let is_clearing = |i: &Value| i.is(Opcode::LLVMStore) && i.operand(0).as_integer() == Some(0);
    let uses = word.users().into_iter().filter(|user| user.is_instruction() && !is_clearing(user));
    let users: HashSet<_> = uses.map(|user| user.block().function()).collect();
    let mut exits = HashSet::new();
    // Any other process finds the word zero, and leaves it so.
    for tree in trees.iter().filter(|tree| tree.iter().any(|f| users.contains(f))) {
        exits.extend(tree[0].instructions().into_iter().filter(|i| i.is(Opcode::LLVMRet)));
        exits.extend(
            tree.iter().flat_map(|f| f.calls()).filter(|&call| may_change_the_kernel(call)),
        );
        exits.extend(
            tree.iter().flat_map(|f| f.instructions()).filter(|i| i.is(Opcode::LLVMResume)),
        );
    }
    exits.into_iter().for_each(|exit| Builder::before(exit).store(Type::int(64).zero(), word));
}
