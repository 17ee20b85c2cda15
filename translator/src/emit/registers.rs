//! Gives each value of a trace a register, or else a slot on the stack, in one pass.

use super::x86::{Assembler, Operand, RBP, RBX, RDI, RDX, RSI, Register};
use crate::trace::graph::{Instruction, Node, Term, Test};

/// The others are rax and rcx, which any instruction may use, and those that `space.rs` sets.
const FREE: [Register; 9] = [RDX, RBX, RSI, RDI, 8, 9, 10, 11, 12];
/// The slots lie below the registers that the entry has saved.
pub(super) const SAVED_BYTES: i32 = 40;
pub(super) const SLOTS: usize = 64;

fn operands(instruction: &Instruction) -> impl Iterator<Item = Node> + use<> {
    let node = |term| if let Term::Node(node) = term { Some(node) } else { None };
    let all = match *instruction {
        Instruction::Load((base, _), _) => [base, None, None],
        Instruction::Store((base, _), _, value) => [base, node(value), None],
        Instruction::Select(condition, yes, no) => [Some(condition), node(yes), node(no)],
        Instruction::Compute(_, _, left, right)
        | Instruction::Guard(Test::Compare(_, _, left, _, right), _) => {
            [node(left), node(right), None]
        }
        Instruction::Guard(Test::Within(value, ..), _) => [Some(value), None, None],
        Instruction::Guard(Test::Expect(_), _) | Instruction::Nothing => [None; 3],
    };
    all.into_iter().flatten()
}

pub(super) struct Registers<'r> {
    instructions: &'r [Instruction],
    /// The position of each instruction's last use, or its own if it has only an effect. Zero is for
    /// one that is not needed, and so positions count from one here.
    last_uses: Vec<usize>,
    homes: Vec<Option<Operand>>,
    holders: [Option<Node>; FREE.len()],
    slots: [Option<Node>; SLOTS],
}

impl<'r> Registers<'r> {
    pub fn new(instructions: &'r [Instruction]) -> Self {
        let mut last_uses = vec![0; instructions.len()];
        for (position, instruction) in instructions.iter().enumerate().rev() {
            if matches!(instruction, Instruction::Store(..) | Instruction::Guard(..)) {
                last_uses[position] = position + 1;
            }
            if last_uses[position] != 0 {
                for node in operands(instruction) {
                    last_uses[node as usize] = last_uses[node as usize].max(position + 1);
                }
            }
        }
        let homes = vec![None; instructions.len()];
        let (holders, slots) = ([None; FREE.len()], [None; SLOTS]);
        Registers { instructions, last_uses, homes, holders, slots }
    }

    pub fn is_needed(&self, position: usize) -> bool {
        self.last_uses[position] != 0
    }

    pub fn home(&self, node: Node) -> Operand {
        self.homes[node as usize].expect("a value comes before its uses")
    }

    /// A register for the value at `position`. No operand has it, unless that is `first`, at its last
    /// use. Absent if the slots have run out.
    pub fn assign(
        &mut self,
        code: &mut Assembler,
        position: usize,
        first: Option<Node>,
    ) -> Option<Register> {
        let last_use = |node: Node| self.last_uses[node as usize];
        let is_free = |holder: &Option<Node>| holder.is_none_or(|it| last_use(it) <= position);
        let first = first.filter(|&it| last_use(it) == position + 1);
        let reused = self.holders.iter().position(|&it| it.is_some() && it == first);
        let index = match reused.or_else(|| self.holders.iter().position(is_free)) {
            Some(index) => index,
            None => {
                let index = (0..FREE.len()).max_by_key(|&it| self.next_use(it, position))?;
                let slot = self.slots.iter().position(is_free)?;
                let home = Operand::Memory(RBP, None, -SAVED_BYTES - 8 * (slot as i32 + 1));
                code.store(8, home, FREE[index]);
                self.slots[slot] = self.holders[index];
                self.homes[self.holders[index]? as usize] = Some(home);
                index
            }
        };
        self.holders[index] = Some(position as Node);
        self.homes[position] = Some(Operand::Register(FREE[index]));
        Some(FREE[index])
    }

    fn next_use(&self, register: usize, from: usize) -> Option<usize> {
        let node = self.holders[register]?;
        let uses = |at: usize| operands(&self.instructions[at]).any(|it| it == node);
        (from..self.instructions.len()).find(|&at| self.is_needed(at) && uses(at))
    }
}
